"""Contact against closed forms, conservation laws and an integration of its own."""

import numpy as np
import pytest
import trimesh
from contact_scenes import (
    ELASTIC,
    body,
    box,
    collision,
    cylinder,
    dropped,
    energy,
    peak,
    rebound,
    sphere,
    wall,
    watched,
)
from scenes import joint, limit, link, notes_text, robot, rotor, simulate
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

import onorbit

ON_EARTH = {"uniform_gravity": [0, 0, -9.81]}


@pytest.mark.parametrize("seed", range(12))
def test_an_elastic_peak_is_the_closed_form_at_any_step_mass_and_speed(seed):
    random = np.random.default_rng(seed)
    mass, speed, n = 10 ** random.uniform(-1, 4), 10 ** random.uniform(-2.5, 0), random.choice([1, 1.5, 2])
    depth = 10 ** random.uniform(-5, -2.5) * min(1, 10 * speed)
    stiffness = min((n + 1) * mass * speed**2 / 2 / depth ** (n + 1), 1e15)
    depth = ((n + 1) * mass * speed**2 / 2 / stiffness) ** (1 / (n + 1))
    material = {"stiffness": stiffness, "exponent": n, "restitution": 1}
    sim = dropped(None, material, None, mass, speed, step=[0.1, 0.01, 0.001, "auto"][seed % 4])
    assert peak(sim) == pytest.approx(stiffness * depth**n, rel=4e-3)
    assert rebound(sim) == pytest.approx(speed, rel=2e-3)


def test_surfaces_of_different_exponents_act_in_series():
    def depth(force):
        return force / 1e6 + (force / 1e8) ** (2 / 3)

    wanted = brentq(lambda force: force * depth(force) - quad(depth, 0, force)[0] - 0.05, 1, 1e4)
    assert peak(dropped(floor=wall({"stiffness": 1e8, "exponent": 1.5}))) == pytest.approx(wanted, rel=3e-3)


def test_a_law_that_cannot_hold_is_a_warning():
    with pytest.warns(onorbit.OnorbitWarning, match="both flat"):
        dropped(box(0.4, 0.4, 0.4), {"youngs_modulus": 1e9})
    with pytest.warns(onorbit.OnorbitWarning, match="sank almost through"):
        dropped(None, {"stiffness": 100}, wall(None, collision(box(1, 1, 0.002), (0, 0, -0.001))), height=0.005)


def tiles(count, z, size=0.4):
    offsets = (np.arange(count) - (count - 1) / 2) * size / count
    return "".join(collision(box(size / count, size / count, 0.4), (x, y, z)) for x in offsets for y in offsets)


@pytest.fixture(scope="module")
def meshes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meshes")
    trimesh.creation.box([0.4] * 3).export(folder / "cube.stl")
    trimesh.creation.icosphere(1, 0.4).apply_scale([1, 0.8, 0.6]).export(folder / "pebble.stl")
    return {name: f'<mesh filename="{folder / name}.stl"/>' for name in ("cube", "pebble")}


@pytest.mark.parametrize("floor", [None, tiles(2, -0.2, 2), tiles(5, -0.2, 1)], ids=["whole", "in 4", "in 25"])
def test_the_force_does_not_depend_on_how_a_shape_is_cut(floor, meshes):
    for shapes in (sphere(0.2), box(0.4, 0.4, 0.4), cylinder(0.3, 0.4), meshes["cube"], tiles(3, 0)):
        sim = dropped(shapes, {"stiffness": 1e6, "restitution": 0.8}, wall(None, floor))
        assert peak(sim) == pytest.approx(peak(dropped(None, {"stiffness": 1e6, "restitution": 0.8})), rel=0.01), shapes
        assert rebound(sim) == pytest.approx(0.08, rel=0.01), shapes


def test_shapes_that_stand_apart_each_have_their_stiffness():
    feet = collision(sphere(0.2), (0.5, 0, 0)) + collision(sphere(0.2), (-0.5, 0, 0))
    assert peak(dropped(feet)) == pytest.approx(0.1 * np.sqrt(2e6 * 10), rel=3e-3)


@pytest.mark.parametrize("kind", ["elastic", "rough", "damped", "no material"])
@pytest.mark.filterwarnings("ignore:.*could not always be followed")
def test_energy_never_grows_and_momentum_is_kept_in_random_impacts(kind, meshes):
    shapes = sphere(0.3), box(0.6, 0.5, 0.4), cylinder(0.25, 0.6), meshes["pebble"]
    for seed in range(32):
        random, is_flat = np.random.default_rng(seed), seed >= 24
        material = {"friction": 0 if kind == "elastic" else random.uniform(0.1, 1.2)}
        if kind != "no material":
            material |= {"stiffness": 10 ** random.uniform(4, 8), "exponent": random.choice([1, 1.5])}
            material["restitution"] = random.uniform(0, 0.98) if kind == "damped" else 1
        bodies = [(mass, mass * random.uniform(0.04, 0.07, 3)) for mass in 10 ** random.uniform(0, 3, 2)]
        models = [
            body(
                shapes[1 + seed // 2**i % 2 if is_flat else seed // 4**i % 4],
                *bodies[i],
                material,
                position=[*random.uniform(-0.1, 0.1, 2), 0.95 * i],
                orientation=Rotation.from_rotvec(random.normal(size=3) * (1e-3 if is_flat else 9)).as_quat(),
                velocity=np.array([0, 0, -0.3 * i]) + 0.01 * random.normal(size=3),
                angular_velocity=random.normal(size=3) * (0 if is_flat else 0.3),
            )
            for i in range(2)
        ]
        sim, at_stake = watched(*models), 0.5 * 0.3**2 / sum(1 / mass for mass, _ in bodies)
        before, momentum = energy(sim, bodies), sum(model.momentum.linear for model in sim.models.values())
        sim.advance(4)
        gained = (energy(sim, bodies) - before) / at_stake
        assert peak(sim) > 0
        assert abs(gained) < 2e-3 if kind == "elastic" else gained < (2e-3 if kind == "rough" else 0), seed
        assert sum(model.momentum.linear for model in sim.models.values()) == pytest.approx(momentum, abs=1e-7)


@pytest.mark.parametrize("material", [{"stiffness": 1e8, "restitution": 0.5}, {}], ids=["material", "soft"])
@pytest.mark.parametrize("along", [0.02, 0.3, 3])
@pytest.mark.parametrize("friction", [0.3, 1])
def test_a_glancing_ball_slides_or_rolls_off_and_is_not_thrown(material, along, friction):
    ball = body(sphere(0.5), 10, [1] * 3, material | {"friction": friction}, position=[-1, 0, 0.5137])
    straight, glancing = (simulate(ball | {"velocity": [speed, 0, -0.1]}, wall()) for speed in (0, along))
    straight.advance(0.5), glancing.advance(0.5)
    assert rebound(glancing) == pytest.approx(rebound(straight), abs=3e-4)
    wanted = max(5 / 7 * along, along - friction * (0.1 + rebound(straight)))
    assert glancing.model("craft").state().velocity[0] == pytest.approx(wanted, abs=1e-3 if material else 3e-3)


@pytest.mark.parametrize("shape", ["box", "cylinder", "cube"])
@pytest.mark.parametrize("slope", [0.45, 0.55])
def test_friction_sticks_up_to_its_limit_and_then_slides_by_coulombs_law(shape, slope, meshes):
    shapes = {"box": box(0.4, 0.4, 0.4), "cylinder": cylinder(0.3, 0.4), **meshes}
    block = body(shapes[shape], material={"stiffness": 1e6, "friction": 0.5}, position=[0, 0, 0.2])
    sim = watched(block, wall(), environment={"uniform_gravity": [6 * slope, 8 * slope, -10]})
    sim.advance(1)
    first = sim.model("craft").state()
    sim.advance(1)
    last = sim.model("craft").state()
    assert last.position[2] == pytest.approx(0.2 - 1e-4, abs=2e-5)
    assert last.velocity - first.velocity == pytest.approx(max(slope - 0.5, 0) * np.array([6, 8, 0]), abs=2e-3)
    assert slope > 0.5 or np.linalg.norm(last.position - first.position) < 1e-6
    assert "could not" not in notes_text(sim)


def test_light_fingers_hold_a_heavy_body_without_creep():
    pads = [link(name, 0.02, [1e-5] * 3, shape=box(0.04, 0.01, 0.04)) for name in ("left", "right")]
    slides = [
        joint(name, "world", name, "prismatic", (0, 0.055 * side, 0), axis=(0, -side, 0), inner=limit(-0.1, 0.1))
        for name, side in (("left", 1), ("right", -1))
    ]
    hand = {"xml": robot('<link name="world"/>', *pads, *slides), "servos": {"*": {"mode": "effort", "target": 300}}}
    hand["links"] = {"*": {"contact": {"stiffness": 1e6, "friction": 0.4}}}
    sim = watched(hand, body(box(0.1, 0.1, 0.1), 20), environment=ON_EARTH)
    sim.advance(0.2)
    height = sim.model("craft1").state().position[2]
    sim.advance(0.5)
    assert sim.model("craft1").state().position[2] == pytest.approx(height, abs=1e-6)
    assert sim.joint("craft::left").position + sim.joint("craft::right").position == pytest.approx(6e-4, rel=1e-3)


@pytest.mark.parametrize("material", [None, {"stiffness": 1e11}], ids=["soft", "material"])
@pytest.mark.parametrize(("speed", "step"), [(1.5, 0.1), (8, 0.01), (300, 0.01), (8, "auto")])
def test_a_small_fast_ball_does_not_pass_through_a_thin_panel(material, speed, step):
    panel = wall(None, collision(box(3, 3, 0.004), (0, 0, -0.002)))
    assert 0 <= rebound(dropped(None, material, panel, 0.1, speed, 0.005, step=step)) <= 0.51 * speed


def test_skimming_a_material_takes_no_substeps_and_still_meets_a_low_bump():
    floor = collision(box(20, 20, 1), (0, 0, -0.5)) + collision(sphere(0.0055), (1.013, 0, 0))
    sim = watched(body(sphere(0.01), material=ELASTIC, position=[-2, 0, 0.015], velocity=[3, 0, 0]), wall(None, floor))
    sim.advance(0.9)
    assert (sim._engine.integrator.most_substeps, peak(sim)) == (1, 0)
    sim.advance(0.2)
    assert rebound(sim) > 0


def test_a_spinning_blade_does_not_pass_through_a_wire():
    blade = body(box(4, 0.005, 0.1), 10, [1, 13, 13], angular_velocity=[0, 0, 5])
    sim = watched(blade, body(cylinder(0.002, 1), position=[0, 1.9, 0], root="fixed"))
    sim.advance(0.5)
    assert sim.model("craft").state().angular_velocity[2] < 2


@pytest.mark.parametrize("material", [None, ELASTIC], ids=["soft", "material"])
@pytest.mark.parametrize("shape", [sphere(0.2), box(0.4, 0.4, 0.4), cylinder(0.2, 0.4)])
def test_shapes_that_are_put_into_each_other_stay_but_go_no_deeper(material, shape):
    sim = watched(body(shape, material=material, position=[0, 0, 0.15]), wall())
    for height in (0.15, 0.1):
        sim.advance(0.5)
        assert sim.model("craft").state().position[2] == pytest.approx(height, abs=1e-12)
        sim.state["craft.position"] = [0, 0, 0.1]
    sim.state["craft.velocity"] = [0, 0, -0.1]
    sim.advance(0.5)
    assert rebound(sim) == pytest.approx(0.1 if material else 0.0135, abs=2e-3)
    sim.state["craft.velocity"] = [0, 0, 0.2]
    sim.advance(1)
    sim.state["craft.velocity"] = [0, 0, -0.1]
    sim.advance(2)
    assert sim.model("craft").state().position[2] > 0.2  # once out, it meets the true surface


def test_an_impact_goes_on_with_the_same_bits_from_a_copy(meshes):
    block = body(meshes["cube"], material={"stiffness": 1e4, "friction": 0.3}, position=[0, 0, 0.201])
    sim = watched(block | {"velocity": [0.2, 0, -0.1], "angular_velocity": [0.01, 0, 0.2]}, wall())
    sim.advance(0.04)
    twin = sim.copy()
    sim.advance(0.3), twin.advance(0.1), twin.advance(0.2)
    assert (sim.model("craft").state().velocity == twin.model("craft").state().velocity).all()


@pytest.mark.parametrize("restitution", [0.5, 1])
def test_a_load_on_the_floor_does_not_change_an_impact_on_its_wall(restitution):
    material = {"stiffness": 1e5, "restitution": restitution, "friction": 0}
    corner = collision(box(4, 4, 1), (0, 0, -0.5)) + collision(box(1, 4, 2), (1, 0, 1))
    ball = body(sphere(0.1), material=material, position=[0.35, 0, 0.1], velocity=[0.1, 0, 0])
    sim = simulate(ball, wall(None, corner), environment=ON_EARTH)
    sim.advance(1)
    assert sim.model("craft").state().velocity[0] == pytest.approx(-0.1 * restitution, rel=2e-3)


@pytest.mark.parametrize("slope", [0.03, 0.3, 0.7])
def test_a_groove_has_the_stiffness_of_one_pair_along_the_way_out(slope):
    normal = np.array([np.sin(slope), 0, np.cos(slope)])
    sides = [collision(box(2, 2, 0.2), -0.1 * normal * [side, 1, 1], (0, side * slope, 0)) for side in (1, -1)]
    ball = body(sphere(0.2), material=ELASTIC | {"friction": 0}, position=[0, 0, 0.31], velocity=[0, 0, -0.1])
    sim = watched(ball, wall(None, "".join(sides)))
    sim.advance(2)
    assert (peak(sim) * np.cos(slope), rebound(sim)) == pytest.approx((0.1 * np.sqrt(1e7), 0.1), rel=3e-3)


def test_a_block_slides_over_seams_and_separate_models_are_separate_shapes():
    block = body(box(0.1, 0.1, 0.1), material={"stiffness": 1e5, "friction": 0}, position=[-0.08, 0.3, 0.05])
    sim = simulate(block | {"velocity": [0.02, 0, 0]}, wall(None, tiles(2, -0.2, 2)), environment=ON_EARTH)
    sim.advance(8)
    assert sim.model("craft").state().velocity[0] == pytest.approx(0.02, rel=1e-2)
    halves = [wall(None, collision(box(1, 1, 1), (x, 0, -0.5))) for x in (-0.5, 0.5)]
    sim = watched(body(box(0.4, 0.4, 0.2), material=ELASTIC, position=[0, 0, 0.11], velocity=[0, 0, -0.1]), *halves)
    sim.advance(0.5)
    assert peak(sim) == pytest.approx(0.1 * np.sqrt(2e7), rel=3e-3)


def test_a_cylinder_that_is_pushed_off_rolls_at_two_thirds_of_its_speed():
    lying = {"position": [0, 0, 0.1], "orientation": [0.5**0.5, 0, 0, 0.5**0.5], "velocity": [0.3, 0, 0]}
    roller = body(cylinder(0.1, 0.4), 10, [0.1, 0.1, 0.05], {"stiffness": 1e5, "friction": 0.3}, **lying)
    sim = simulate(roller, wall(), environment={"uniform_gravity": [0, 0, -1]})
    sim.advance(3)
    assert sim.model("craft").state().velocity[0] == pytest.approx(0.2, rel=1e-3)
    assert not sim.notes


def test_a_load_that_a_joints_limit_decides_is_marked():
    slide = joint("j", "world", "base", "prismatic", inner=limit(0, 1))
    pad = robot('<link name="world"/>', link("base", 0.1, shape=sphere(0.1)), slide)
    hammer = body(sphere(0.1), 500, None, {"stiffness": 1e7}, position=[0, 0, 0.21], velocity=[0, 0, -0.1])
    measures = {"contact_force": "craft", "force": "craft::j"}
    demands = [{"name": name, "measure": name, "of": of, "below": 1e9} for name, of in measures.items()]
    sim = simulate(pad, hammer, requirements=demands)
    sim.advance(0.5)
    assert [verdict.physical for verdict in sim.mission.verdicts] == [False, False]


def test_blocks_that_touch_apart_from_each_other_each_follow_their_own_law():
    """Each is an island of the solver, which has copies of the rows. A joint's friction puts them out of order."""
    masses, frictions, down = (10.0, 200.0, 3.0), (0.1, 0.6, 0.2), np.array([3.0, 0, -10])
    blocks = [
        body(box(1, 1, 0.2), mass, None, {"stiffness": 1e5, "restitution": 0.1, "friction": friction})
        | {"position": [0, 3 * place, 0.1 - 10 * mass / 1e5]}
        for place, (mass, friction) in enumerate(zip(masses, frictions, strict=True))
    ]
    wheel = rotor(0.5, '<dynamics friction="2"/>')
    sim = simulate(
        *blocks, {"xml": wheel, "joint_velocities": {"j": 10}}, wall(), environment={"uniform_gravity": down}
    )
    sim.advance(1)
    before = [sim.models[name].state().velocity[0] for name in ("craft", "craft1", "craft2")]
    sim.advance(1)
    after = [sim.models[name].state().velocity[0] for name in ("craft", "craft1", "craft2")]
    assert np.subtract(after, before) == pytest.approx([2, 0, 1], abs=1e-3)
    assert sim.joint("craft3::j").velocity == pytest.approx(2, rel=1e-4)
