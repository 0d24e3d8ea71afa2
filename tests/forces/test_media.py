import itertools

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from onorbit.base.errors import InputError
from onorbit.forces.fluid.ellipsoid import added_volumes
from onorbit.forces.fluid.solids import outline_of
from onorbit.model.inertia import solid_moments
from onorbit.model.shapes import Box, Mesh
from tests.scenes import (
    LOW_ORBIT,
    joint,
    link,
    load_quietly,
    notes_text,
    numbers,
    robot,
    sdf_joint,
    sdf_link,
    sdf_model,
    simulate,
    write_scenario,
)
from validation.media_cases import CHECKS, WATER, G, body, box, sphere

DOWN = [0, 0, -G]


def water(gravity=DOWN, **fluid):
    return {"medium": "water", "uniform_gravity": gravity, "fluid": fluid}


def solid(shape, xyz=(0, 0, 0), name="hull"):
    return f'<collision name="{name}"><pose>{numbers(xyz)} 0 0 0</pose><geometry>{shape}</geometry></collision>'


def poses(sim):
    return np.array([[*one.state("world").position, *one.state("world").orientation] for one in sim.links.values()])


def arm():
    return robot(
        link("base", 30, (1, 2, 2.5), (0.05, 0, 0.02), '<box size="0.6 0.4 0.2"/>'),
        link("upper", 2, (0.05, 0.05, 0.01), (0, 0, 0.3), '<cylinder radius="0.05" length="0.5"/>', (0, 0, 0.3)),
        link("paddle", 0.3, (0.01, 0.01, 0.01), (0.2, 0, 0), '<box size="0.3 0.02 0.2"/>', (0.25, 0, 0)),
        joint("a", "base", "upper", xyz=(0.2, 0, 0.1), axis=(0, 1, 0)),
        joint("b", "upper", "paddle", xyz=(0, 0, 0.7), axis=(0.6, 0, 0.8)),
    )


FLAILING = {"velocity": [0.3, -0.1, 0.2], "angular_velocity": [0.5, 0.2, -0.4], "joint_velocities": {"a": 1, "b": -2}}


@pytest.mark.parametrize("check", CHECKS)
def test_media_agree_with_closed_forms(check):
    for case in check():
        assert case.error <= case.limit, case


@pytest.mark.parametrize("seed", range(6))
def test_a_tilted_box_displaces_what_is_under_the_surface(seed):
    random = np.random.default_rng(seed)
    size, turn = random.uniform(0.2, 1, 3), Rotation.random(rng=random)
    level = random.uniform(-0.1, 0.1)
    corners = turn.apply(np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size)
    wet, dry = corners[corners[:, 2] < level], corners[corners[:, 2] >= level]
    cuts = [a + (b - a) * (level - a[2]) / (b[2] - a[2]) for a in wet for b in dry]
    hull = ConvexHull([*wet, *cuts])
    tetrahedra = hull.points[hull.simplices] - wet[0]
    center = wet[0] + np.average(tetrahedra.sum(axis=1) / 4, axis=0, weights=abs(np.linalg.det(tetrahedra)))
    lift = body(box(*size), 1.0, start={"orientation": turn.as_quat()}, surface=level)[1].wrenches()["buoyancy"]
    assert lift.force == pytest.approx([0, 0, WATER * G * hull.volume], abs=1e-8)
    assert lift.torque == pytest.approx(np.cross(center, lift.force), abs=1e-8)


def test_a_tilted_cylinder_floats_as_the_closed_form_says():
    radius, length, level, tilt = 0.2, 2.0, 0.3, 0.4
    shape = f"<cylinder><radius>{radius}</radius><length>{length}</length></cylinder>"
    start = {"orientation": Rotation.from_euler("y", tilt).as_quat()}
    lift = body(shape, 1.0, start=start, surface=level)[1].wrenches()["buoyancy"]
    wet, slope = length / 2 + level / np.cos(tilt), np.tan(tilt)
    across, along = radius**2 * slope / (4 * wet), (wet - length) / 2 + (radius * slope) ** 2 / (8 * wet)
    assert lift.force[2] == pytest.approx(WATER * G * np.pi * radius**2 * wet)
    assert -lift.torque[1] / lift.force[2] == pytest.approx(across * np.cos(tilt) + along * np.sin(tilt), abs=1e-5)


def test_a_tilted_ellipsoid_displaces_what_random_points_say():
    start, radii = {"orientation": Rotation.from_euler("xy", [0.5, 0.9]).as_quat()}, (0.5, 0.2, 0.3)
    lift = body(f"<ellipsoid><radii>{numbers(radii)}</radii></ellipsoid>", 1, start=start, surface=0.1)[1].wrenches()
    directions = np.random.default_rng(0).normal(size=(400_000, 3))
    ball = (
        directions
        / np.linalg.norm(directions, axis=1)[:, None]
        * np.random.default_rng(1).random((400_000, 1)) ** (1 / 3)
    )
    points = Rotation.from_quat(start["orientation"]).apply(ball * radii)
    under = points[points[:, 2] < 0.1]
    force = [0, 0, WATER * G * 4 / 3 * np.pi * np.prod(radii) * len(under) / len(points)]
    assert lift["buoyancy"].force == pytest.approx(force, rel=5e-3, abs=1e-9)
    assert lift["buoyancy"].torque == pytest.approx(np.cross(under.mean(axis=0), force), abs=0.7)


def test_a_chain_of_spheres_moves_as_a_heavier_one_does_in_vacuum():
    def chain(extra, **keys):
        moments = "".join(f"<i{axis * 2}>{0.01 * (1 + index / 2)}</i{axis * 2}>" for index, axis in enumerate("xyz"))
        links = [
            f'<link name="l{n}"><pose>{n} {n * n / 4} 0 0 0 0</pose>{solid(sphere(0.1))}'
            f"<inertial><mass>{0.05 + extra}</mass><inertia>{moments}</inertia></inertial></link>"
            for n in range(4)
        ]
        kinds = ("ball", "revolute", "prismatic")
        joints = [sdf_joint(f"j{n}", f"l{n}", f"l{n + 1}", kind, (-0.5, 0, 0.1)) for n, kind in enumerate(kinds)]
        start = FLAILING | {"joint_velocities": {"j0": [1, -0.5, 0.3], "j1": 1, "j2": 0.1}}
        sim = simulate({"xml": sdf_model(*links, *joints), **start}, tolerance=1e-12, **keys)
        sim.advance(3)
        return sim

    wet = chain(0, environment=water([0, 0, 0], drag_coefficient=0, current=[0.4, 0, -0.2]))
    assert poses(wet) == pytest.approx(poses(chain(WATER * 2 / 3 * np.pi * 0.1**3)), abs=1e-9)
    assert wet.link("craft::l1").mass == 0.05


def test_ideal_flow_keeps_the_impulse_of_robot_and_fluid():
    sim = simulate({"xml": arm(), **FLAILING}, environment=water([0, 0, 0], drag_coefficient=0), step=0.002)

    def impulse():
        total = sim.model("craft").momentum.linear
        for part in sim.model("craft")._description.links:
            state, hull = sim.link(f"craft::{part.name}").state("world"), part.collisions[0]
            turn = Rotation.from_quat(state.orientation).as_matrix()
            velocity = state.velocity + np.cross(state.angular_velocity, turn @ hull.pose.position)
            total = total + WATER * turn @ added_volumes(outline_of(hull.shape))[0] @ turn.T @ velocity
        return total

    before, own = impulse(), sim.model("craft").momentum.linear
    sim.advance(3)
    assert impulse() == pytest.approx(before, abs=1e-6)
    assert np.abs(sim.model("craft").momentum.linear - own).max() > 1


def test_the_reported_wrenches_are_what_changes_the_momentum():
    sim = simulate({"xml": arm(), **FLAILING}, environment=water(surface=0.3), step=1e-5)
    momenta, force = [], None
    for _ in range(3):
        momenta.append(sim.model("craft").momentum.linear)
        if len(momenta) == 2:
            force = sum(wrench.force for one in sim.links.values() for wrench in one.wrenches().values())
        sim.advance(1e-5)
    assert (momenta[2] - momenta[0]) / 2e-5 == pytest.approx(force, rel=1e-5)


def test_a_current_is_the_same_as_moving_the_other_way():
    current = np.array([0.5, -0.3, 0.1])
    still = simulate({"xml": arm(), **FLAILING}, environment=water())
    carried = simulate(
        {"xml": arm(), **FLAILING, "velocity": FLAILING["velocity"] + current}, environment=water(current=current)
    )
    for sim in (still, carried):
        sim.advance(1)
    assert poses(carried) == pytest.approx(poses(still) + np.append(current, np.zeros(4)), abs=1e-5)


def test_reading_and_splitting_change_no_bit():
    runs = [simulate({"xml": arm(), **FLAILING}, environment=water(surface=0.5)) for _ in range(2)]
    runs[0].advance(2)
    for _ in range(20):
        runs[1].link("craft::paddle").wrenches()
        runs[1].advance(0.1)
    assert np.array_equal(poses(runs[0]), poses(runs[1]))


def test_a_swung_rod_meets_the_drag_of_strip_theory():
    shape = '<cylinder radius="0.02" length="1"/>'
    rod = robot(
        '<link name="world"/>',
        link("rod", 1, shape=shape, shape_at=(0, 0, 0.5)),
        joint("j", "world", "rod", axis=(1, 0, 0)),
    )
    sim = simulate({"xml": rod, "joint_velocities": {"j": 2}}, environment=water())
    assert sim.link("craft::rod").wrenches()["fluid_drag"].torque[0] == pytest.approx(
        -WATER / 2 * 0.04 * 4 / 4, rel=0.02
    )


def test_a_hair_sinks_at_its_terminal_speed_with_the_default_step():
    side, density = 2e-5, 8000
    mass = density * side**2
    start = {"velocity": [0, 0, -3]}
    sim, hair = body(box(1, side, side), mass, (mass * side**2 / 6, mass / 12, mass / 12), start=start)
    sim.advance(2)
    speed = np.sqrt(2 * (density - WATER) * side * G / WATER)
    assert hair.state("world").velocity == pytest.approx([0, 0, -speed], abs=1e-3 * speed)
    assert any("delayed by up to 0.0002 s" in line and "craft::body" in line for line in sim.summary_lines())


def test_a_light_flap_on_a_fast_body_settles_where_a_short_step_puts_it():
    flap = link("flap", 1e-5, [1e-10] * 3, (0.002, 0, 0), '<box size="0.004 0.0002 0.004"/>', (0.002, 0, 0))
    craft = robot(link("base", 1e4), flap, joint("j", "base", "flap"))
    start = {"xml": craft, "velocity": [-5, 0, 0], "joint_positions": {"j": 1}}
    coarse, fine = (simulate(start, environment=water([0, 0, 0]), step=step) for step in (0.01, 1e-5))
    coarse.advance(3)
    fine.advance(0.1)
    assert coarse.joint("craft::j").position == pytest.approx(fine.joint("craft::j").position, abs=1e-4)


def test_a_plate_that_strikes_the_surface_shares_its_momentum_with_the_water():
    start = {"position": [0, 0, 0.03], "velocity": [0, 0, -1]}
    sim = simulate(
        {"xml": sdf_model(sdf_link("body", mass=100, inner=solid(box(0.5, 0.5, 0.04)))), **start},
        environment=water([0, 0, 0], surface=0, drag_coefficient=0),
        step=1e-4,
    )
    sim.advance(0.2)
    added = WATER * added_volumes(outline_of(Box((0.5, 0.5, 0.04))))[0][2, 2]
    assert sim.link("craft::body").state("world").velocity[2] == pytest.approx(-100 / (100 + added), rel=2e-3)


def test_a_sheet_of_foam_settles_on_the_surface():
    start = {"position": [0, 0, 0.05], "orientation": [0.05, 0, 0, 1]}
    sim, sheet = body(box(0.5, 0.5, 0.01), 0.025, (5e-4, 5e-4, 1e-3), start=start, surface=0.0)
    sim.advance(10)
    assert sheet.state("world").position[2] == pytest.approx(0.005 - 1e-4, abs=2e-5)


def test_a_balloon_rests_against_a_ceiling_and_a_stone_on_the_floor():
    def wall(height):
        return {
            "xml": sdf_model(sdf_link("wall", inner=solid(box(9, 9, 1)))),
            "root": "fixed",
            "position": [0, 0, height],
        }

    def ball(mass, x):
        return {"xml": sdf_model(sdf_link("ball", mass=mass, inner=solid(sphere(0.1)))), "position": [x, 0, 0]}

    sim = simulate(ball(0.01, 0), ball(10, 1), wall(1.5), wall(-1.5), environment=water())
    sim.advance(5)
    heights = [sim.link(f"{name}::ball").state("world").position[2] for name in ("craft", "craft1")]
    assert heights == pytest.approx([0.9, -0.9], abs=2e-3)


def lift_of(*shapes):
    sim = simulate(
        {"xml": sdf_model(sdf_link("body", inner="".join(shapes))), "velocity": [1, 0, 0]}, environment=water()
    )
    wrenches = sim.link("craft::body").wrenches()
    volume = wrenches["buoyancy"].force[2] / (WATER * G)
    return (
        volume,
        -wrenches["buoyancy"].torque[1] / (WATER * G * volume),
        -wrenches["fluid_drag"].force[0] / (WATER / 2),
    )


def test_overlapping_shapes_count_once():
    cube = box(1, 1, 1)
    assert lift_of(solid(cube), solid(cube, (0.5, 0, 0), "b")) == pytest.approx((1.5, 0.25, 1), rel=5e-3)
    assert lift_of(solid(cube), solid(cube, name="twin")) == pytest.approx((1, 0, 1), abs=1e-9)
    assert lift_of(solid(cube), solid(sphere(0.3), name="inside")) == pytest.approx((1, 0, 1), abs=1e-9)
    assert lift_of(solid(cube), solid(cube, (1, 0, 0), "flush")) == pytest.approx((2, 0.5, 1), abs=1e-9)


def test_meshes_that_are_open_flat_or_inside_out_get_a_sound_outline():
    cube = outline_of(Box((1.0, 2.0, 3.0))).mesh
    for faces, volume in ((cube.faces[:, ::-1], 6), (cube.faces[2:], 6), (cube.faces[:1], 0)):
        vertices, numbering = np.unique(faces, return_inverse=True)
        outline = outline_of(Mesh(cube.vertices[vertices], numbering.reshape(-1, 3)))
        assert solid_moments(outline.mesh)[0] == pytest.approx(volume, abs=1e-2)
        assert np.linalg.det(outline.mesh.vertices[outline.mesh.faces]).sum() > 0
        assert np.isfinite(added_volumes(outline)).all()


@pytest.mark.parametrize("trim", ["model", "links", {"craft": "model"}])
def test_a_trimmed_robot_stays_where_it_is(trim):
    bent = {"xml": arm(), "joint_positions": {"a": 0.7, "b": 1}, "orientation": [0.1, 0.2, 0.3, 0.927]}
    held = {"servos": {"a": {"p": 1e3}, "b": {"p": 1e2}}} if trim != "links" else {}
    sim = simulate(bent | held, environment=water(trim=trim))
    wrenches = [(one, one.wrenches()) for one in sim.links.values()]
    assert sum(w["buoyancy"].force + w["weight"].force for _, w in wrenches) == pytest.approx(np.zeros(3), abs=1e-9)
    before = poses(sim)
    sim.advance(2)
    assert poses(sim) == pytest.approx(before, abs=1e-9 if trim == "links" else 0.02)
    assert sim.model("craft").mass == pytest.approx(32.3)


def test_a_flooded_shell_carries_its_water_along():
    sim, shell = body(sphere(0.1), 0.1, gravity=0.0, start={"velocity": [1, 0, 0]}, trim="links")
    drag = shell.wrenches()["fluid_drag"].force[0]
    sim.advance(1)
    inertia = 1.5 * WATER * 4 / 3 * np.pi * 0.1**3
    assert shell.state("world").velocity[0] == pytest.approx(1 / (1 - drag / inertia), rel=1e-6)


def test_cabin_air_turns_with_lvlh_and_keeps_the_atmosphere_out():
    ball = sdf_model(sdf_link("ball", inner=solid(sphere(0.2))))
    models = {"xml": ball, "position": [0, 20, 0]}, {"xml": ball, "velocity": [0, 0, 1]}
    sim = simulate(*models, orbit=LOW_ORBIT, environment={"medium": "air"})
    resting, moving = (sim.link(f"{name}::ball").wrenches() for name in ("craft", "craft1"))
    assert np.linalg.norm(resting["fluid_drag"].force) < 1e-15
    assert np.linalg.norm(moving["fluid_drag"].force) == pytest.approx(0.5 * 1.204 * 0.5 * np.pi * 0.04, rel=0.02)
    assert not moving["drag"].force.any()
    assert resting["gravity_gradient"].force.any()
    assert "buoyancy" not in moving


def test_a_worlds_gravity_acts_in_a_fluid_and_is_dropped_in_vacuum():
    model = sdf_model(sdf_link("ball", mass=9, inner=solid(sphere(0.1)))).removeprefix('<sdf version="1.11">')
    world = f'<sdf version="1.11"><world name="w"><gravity>0 0 -3</gravity>{model.removesuffix("</sdf>")}</world></sdf>'
    wet, dry = simulate(world=world, environment={"medium": "water"}), simulate(world=world)
    assert wet.link("craft::ball").wrenches()["weight"].force == pytest.approx([0, 0, -27])
    assert "weight" not in dry.link("craft::ball").wrenches()
    assert "the world's gravity" in notes_text(dry)
    assert "the world's gravity" not in notes_text(wet)


def test_uniform_gravity_in_vacuum_is_free_fall():
    sim = simulate(robot(link("ball")), environment={"uniform_gravity": DOWN})
    sim.advance(2)
    assert sim.link("craft::ball").state("world").position == pytest.approx([0, 0, -2 * G])


def test_the_resolved_scenario_gives_the_same_run(tmp_path):
    first = load_quietly(write_scenario(tmp_path, arm(), environment=water(density=998, surface=0.2, trim="model")))
    (tmp_path / "again").mkdir()
    resolved = first._scenario.resolved()
    second = load_quietly(write_scenario(tmp_path / "again", *resolved.pop("models"), **resolved))
    for sim in (first, second):
        sim.advance(0.5)
    assert np.array_equal(poses(first), poses(second))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"orbit": LOW_ORBIT, "environment": {"medium": "water"}}, "environment.medium: water cannot be in orbit"),
        ({"orbit": LOW_ORBIT, "environment": {"uniform_gravity": DOWN}}, "nothing has weight in orbit"),
        ({"orbit": LOW_ORBIT, "environment": {"medium": "air", "fluid": {"surface": 0}}}, "has no surface"),
        ({"environment": {"medium": "watr"}}, "Did you mean 'water'"),
        ({"environment": water(density=0)}, "fluid.density"),
        ({"environment": water(trim={"crft": "links"})}, "Did you mean 'craft'"),
    ],
)
def test_what_makes_no_sense_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        simulate(arm(), **keys)


def test_a_link_with_no_shape_is_told_of():
    assert "no shape" in notes_text(simulate(robot(link("ghost")), environment=water()))


@pytest.mark.parametrize("trim", ["links", "model"])
def test_trim_counts_the_propellant(trim):
    tank = {"name": "fuel", "propellant": 5, "position": [0.1, 0.05, 0]}
    ball = robot(link("base", 10, shape='<sphere radius="0.2"/>'))
    sim = simulate({"xml": ball, "tanks": [tank]}, environment=water(trim=trim))
    before = poses(sim)
    sim.advance(2)
    assert poses(sim) == pytest.approx(before, abs=1e-9)
