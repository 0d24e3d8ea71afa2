"""Modes and beams against closed forms and conservation laws."""

import numpy as np
import pytest
import trimesh
from scipy.integrate import quad
from scipy.optimize import brentq, fsolve

import onorbit
from onorbit.model.triangles import area_vectors, triangulate
from tests.contact_scenes import body, box, collision, cylinder, peak, sphere, watched
from tests.flexible_scenes import BUS, on_bus, plate, rod, spectrum_peak, whole_energy
from tests.scenes import LOW_ORBIT, joint, link, load_quietly, notes_text, robot, simulate, write_scenario

ROOTS = np.array([1.8751040687, 4.6940911330, 7.8547574382, 10.9955407349, 14.1371683910])
BEAM = {"length": 5, "bending_stiffness": [2e4, 2e5], "torsional_stiffness": 1e5}
WING = {"out_of_plane": 0.3, "in_plane": 0.7, "torsion": 1.1}
MODE = {"frequency": 0.5, "participation": [0, 0, 6, 0, -28, 0]}
ON_EARTH = {"uniform_gravity": [0, 0, -10]}


def clamped(part, flexure, *others, environment=None, step=0.01, **keys):
    craft = {"xml": on_bus(part, *others, xyz=(0, 0, 0)), "root": "fixed", "links": {"part": flexure}, **keys}
    sim = simulate(craft, environment=environment or {}, step=step)
    return sim, sim.device("craft_part_flexure")


def frequencies(sim):
    return np.array([mode.frequency for mode in sim.model("craft").natural_modes()])


def tip(length, mass=0, **keys):
    return link("tip", mass, **keys), joint("end", "part", "tip", "fixed", (length, 0, 0))


@pytest.mark.parametrize(("top", "count"), [(None, 3), (1, 1), (22, 4), (50, 5)])
def test_a_cantilevers_frequencies_are_right_up_to_the_one_that_was_asked_for(top, count):
    sim, _ = clamped(rod("part", 20, 5, 1e-4), {"beam": BEAM | {"bending_stiffness": [2e3, 1e9], "max_frequency": top}})
    wanted = ROOTS**2 * np.sqrt(2e3 / 4 / 5**4) / (2 * np.pi)
    assert frequencies(sim)[:count] == pytest.approx(wanted[:count], rel=5e-3)
    assert not sim.joints


def test_a_beam_with_a_load_rings_at_its_frequency_and_its_damping_ratio():
    def misfit(x):  # for a point mass five times the beam's
        return 1 + np.cos(x) * np.cosh(x) + 5 * x * (np.cos(x) * np.sinh(x) - np.sin(x) * np.cosh(x))

    rate = brentq(misfit, 0.1, 1.8) ** 2 * np.sqrt(2e4 / 4 / 5**4)
    keys, gravity = {"beam": BEAM | {"damping_ratio": 0.02, "max_frequency": 3}}, {"uniform_gravity": [0, 0, -0.01]}
    sim, beam = clamped(rod("part", 20, 5), keys, *tip(5, 100, inertia=[1e-3] * 3), environment=gravity)
    tap = beam.outputs["state"].tap()
    sim.advance(20)
    read, sag = tap.drain(), -(1 * 5**3 / 3 + 0.2 * 5**3 / 8) / 2e4
    wanted = sag * (1 - np.exp(-0.02 * rate * read.time) * np.cos(rate * 0.9998 * read.time - 0.02))
    assert read.deflection[:, 2] == pytest.approx(wanted, abs=0.01 * abs(sag))


def test_a_beam_bends_far_as_the_elastica_does_and_its_root_carries_the_load():
    def length(angle):  # under a tip load with P·L²/EI = 2
        return quad(lambda s: 2 * s * angle / np.sqrt(4 * (np.sin(angle) - np.sin(angle * (1 - s**2)))), 0, 1)[0]

    angle = fsolve(lambda a: length(a[0]) - 1, 0.8)[0]
    keys = {"beam": BEAM | {"damping_ratio": 0.7, "max_frequency": 200}}
    sim, beam = clamped(rod("part", 0.02, 5, 1e-4), keys, *tip(5, 160, inertia=[0.1] * 3), environment=ON_EARTH)
    sim.advance(15)
    read, reach = beam.read(), 5 * np.sqrt(np.sin(angle))
    assert (read.rotation[1], 5 + read.deflection[0]) == pytest.approx((angle, reach), rel=3e-3)
    assert [*read.force, *read.torque] == pytest.approx([0, 0, -1600, 0, 1600 * reach, 0], rel=3e-3, abs=1e-3)


def test_what_is_mounted_on_a_beam_rides_where_it_sits():
    thruster = {"name": "jet", "link": "part", "position": [5, 0, 0], "direction": [0, 0, 1], "max_thrust": 2}
    keys = {
        "thrusters": [thruster],
        "sensors": {"star": {"type": "star_tracker", "link": "part", "position": [5, 0, 0]}},
    }
    sim, beam = clamped(rod("part", 20, 5), {"beam": BEAM | {"damping_ratio": 0.5, "max_frequency": 3}}, **keys)
    sim.device("craft::thrusters").set([1])
    sim.advance(5)
    assert beam.read().deflection[2] == pytest.approx(2 * 5**3 / 3 / 2e4, rel=1e-4)
    assert 2 * sim.device("craft_star_sensor").read().orientation[1] == pytest.approx(-2 * 5**2 / 2 / 2e4, rel=1e-4)


def test_a_beams_shapes_bend_with_it_and_keep_their_surface(tmp_path):
    trimesh.creation.icosphere(2).apply_scale([2.5, 0.2, 0.2]).export(tmp_path / "spindle.stl")
    lying, middle = (0, np.pi / 2, 0), (2.5, 0, 0)
    for shape in (
        collision(box(5, 0.1, 0.2), middle),
        collision(cylinder(0.1, 5), middle, lying),
        collision(box(5, 0.1, 0.2), middle, (0, 0, 0.1)),
        collision(f'<mesh filename="{tmp_path}/spindle.stl"/>', middle),
    ):
        rigid, bent = (
            simulate({"xml": robot(rod("part", 20, 5, inner=shape)), "links": {"part": keys}})
            for keys in ({}, {"beam": BEAM})
        )
        seen = [
            sum(
                np.abs(area_vectors(mesh.vertices[mesh.faces]) @ one.pose.rotation[2]).sum()
                for each in sim._engine.mechanism.links.values()
                for one in each.link.collisions
                for mesh in [triangulate(one.shape)]
            )
            for sim in (rigid, bent)
        ]
        assert seen[1] == pytest.approx(seen[0])
        assert bent.model("craft").dynamics.mass_matrix() == pytest.approx(
            rigid.model("craft").dynamics.mass_matrix(), abs=1e-9
        )
    craft = {"xml": on_bus(rod("part", 20, 5, shape=box(5, 0.1, 0.1), shape_at=middle), xyz=(0, 0, 0)), "root": "fixed"}
    craft |= {"links": {"part": {"beam": BEAM | {"damping_ratio": 0.5, "max_frequency": 3}}}}
    craft["sensors"] = {"skin": {"type": "contact", "link": "part"}}
    prop = body(sphere(0.1), position=[4.999, 0, -0.15 - 0.5 * 200 * 5**3 / 8 / 2e4], root="fixed")
    sim = watched(craft, prop, environment=ON_EARTH)
    sim.advance(5)
    assert peak(sim) > 0
    assert sim.device("craft_skin_sensor").read().force[2] == pytest.approx(0.5 * 3 / 8 * 200, rel=0.05)


@pytest.mark.parametrize("step", [0.5, 0.01, "auto"])
def test_the_stepper_neither_damps_nor_shifts_a_mode(step):
    sim, wing = clamped(
        plate("part"), {"modes": [MODE, {"frequency": 7, "participation": [0, 1, 0, 0, 0, 3]}]}, step=step
    )
    sim.state["craft_part_flexure.coordinates"] = [0.1, 1e-4]
    before = wing.read().energy
    sim.advance(20)
    assert wing.read().coordinates == pytest.approx([0.1, 1e-4], rel=1e-4)
    assert wing.read().energy == pytest.approx(before, rel=1e-5)


def test_a_free_craft_rings_at_the_frequency_that_it_lists():
    sim = simulate({"xml": on_bus(plate("part")), "links": {"part": {"modes": [MODE]}}})
    sim.state["craft_part_flexure.coordinates"] = [1e-3]
    tap = sim.device("craft_part_flexure").outputs["state"].tap()
    sim.advance(60)
    read = tap.drain()
    assert [spectrum_peak(read.time, read.coordinates[:, 0], 0.5, 1.5)] == pytest.approx(frequencies(sim), rel=1e-3)
    assert frequencies(sim)[0] > 0.6


def test_a_wing_sags_as_a_plate_and_not_at_all_in_free_fall():
    keys = {"wing": WING | {"count": 4, "damping_ratio": 0.7}, "points": {"corner": [6.5, 1, 0]}}
    sim, wing = clamped(plate("part"), keys, environment={"uniform_gravity": [0, 0, -0.01]})
    sim.advance(20)
    sag = -0.01 * ROOTS[0] ** 4 / 8 / (2 * np.pi * 0.3) ** 2
    assert (wing.read().deflection[2], sim.link("craft::corner").state("world").position[2]) == pytest.approx(
        (sag, sag), rel=1e-3
    )
    assert [*wing.read().force, *wing.read().torque] == pytest.approx([0, 0, -0.6, 0, 2.1, 0], abs=1e-4)
    assert frequencies(sim)[:4] == pytest.approx([0.3, 0.7, 1.1, 0.3 * (ROOTS[1] / ROOTS[0]) ** 2])
    tank = {"name": "t", "propellant": 50, "slosh": {"mass_fraction": 0.5, "frequency": 0.1}}
    far = {"xml": on_bus(plate("part")), "links": {"part": {"wing": WING}}, "position": [2e5, 0, 0], "tanks": [tank]}
    sim = simulate(far, orbit=LOW_ORBIT)
    sim.advance(5)
    assert np.abs(sim.device("craft_part_flexure").read().deflection).max() < 1e-5
    assert np.abs(sim.device("craft_t_tank").read().displacement).max() < 1e-4


def test_a_child_and_a_thruster_ride_on_a_modes_shape():
    mode = MODE | {"damping_ratio": 0.3, "shapes": {"tip": [0, 0, 0.25, 0, -0.05, 0]}}
    thruster = {"name": "jet", "link": "tip", "direction": [0, 0, 1], "max_thrust": 0.1}
    sim, wing = clamped(plate("part"), {"modes": [mode]}, *tip(6.5, 8, inertia=[40] * 3), thrusters=[thruster])
    mass = 1 + 8 * 0.25**2 + 40 * 0.05**2
    assert frequencies(sim) == pytest.approx([0.5 / np.sqrt(mass)])
    sim.device("craft::thrusters").set([1])
    sim.advance(1)
    rate, decay = np.pi / np.sqrt(mass), 0.3 * np.pi / mass
    ringing = np.sqrt(rate**2 - decay**2)
    wanted = 0.025 / np.pi**2 * (1 - np.exp(-decay) * (np.cos(ringing) + decay / ringing * np.sin(ringing)))
    assert wing.read().coordinates == pytest.approx([wanted], rel=1e-4)
    assert sim.link("craft::tip").state("world").position[2] == pytest.approx(0.25 * wanted, rel=1e-4)


def tumbler(seed, ratio=0.0, riding=False, **keys):
    random = np.random.default_rng(seed)
    boom = rod("boom", 20, 5), joint("b", "bus", "boom", "fixed", (-1, 0, 0.3), (0, 0.3, 2.8))
    camera = [link("camera", 3, center=(0, 0.1, 0.1)), joint("c", "part", "camera", "fixed", (6, 0.5, 0))] * riding
    links = {"part": {"wing": WING | {"count": 1, "damping_ratio": ratio}}}
    links["boom"] = {"beam": BEAM | {"bending_stiffness": [2e3, 3e3], "damping_ratio": ratio, "max_frequency": 1}}
    sloshes = {"mass_fraction": 0.5, "frequency": 0.15}, {"shape": "sphere", "radius": 0.4}
    tanks = [
        {
            "name": name,
            "propellant": 120,
            "position": random.normal(size=3) / 3,
            "slosh": slosh | {"damping_ratio": ratio},
        }
        for name, slosh in zip("ab", sloshes, strict=True)
    ]
    craft = {
        "xml": on_bus(plate("part"), *boom, *camera, rpy=random.normal(size=3) / 3),
        "links": links,
        "tanks": tanks,
    }
    return simulate(
        craft | {"angular_velocity": 0.06 * random.normal(size=3), "velocity": random.normal(size=3) / 100}, **keys
    )


@pytest.mark.parametrize(("seed", "riding", "seconds"), [(0, False, 600), (1, True, 30)])
def test_a_tumbling_craft_with_all_of_them_keeps_its_energy_and_momentum(seed, riding, seconds):
    sim = tumbler(seed, riding=riding)
    energy, momentum = whole_energy(sim), sim.model("craft").momentum
    sim.advance(seconds)
    size = np.linalg.norm(momentum.angular)
    print(whole_energy(sim) / energy - 1, sim.momentum_error, size)
    assert whole_energy(sim) == pytest.approx(energy, rel=1e-5)
    assert np.ravel(sim.model("craft").momentum) == pytest.approx(np.ravel(momentum), abs=1e-8 * size)
    assert sim.momentum_error.angular < 1e-6 * size  # so the correction hides no fault
    assert not sim.notes


def test_a_flexible_craft_goes_on_with_the_same_bits_from_a_file(tmp_path):
    sim = tumbler(2, 0.01, True)
    sim.advance(0.5)
    sim.snapshot().save(tmp_path / "s")
    twin = onorbit.load_snapshot(tmp_path / "s")
    sim.advance(0.5), twin.advance(0.2), twin.advance(0.3)
    assert (sim.link("craft::camera").state().position == twin.link("craft::camera").state().position).all()


def test_an_ideal_brake_leaves_the_modes_their_momentum():
    xml = robot(BUS, plate("part"), joint("j", "bus", "part", xyz=(1, 0, 0), axis=(0, 1, 0)))
    sim = simulate({"xml": xml, "links": {"part": {"wing": WING}}, "joint_velocities": {"j": 0.01}})
    sim.advance(0.1)
    before = sim.model("craft").momentum
    sim.joint("craft::j").brake()
    assert np.ravel(sim.model("craft").momentum) == pytest.approx(np.ravel(before), abs=1e-9)
    assert sim.device("craft_part_flexure").read().energy > 0.01


TABLE = "mode,frequency,damping_ratio,tx,ty,tz,rx,ry,rz,end.tx,end.ty,end.tz,end.rx,end.ry,end.rz\n"
TABLE += "1,0.5,0.02,0,0,6,0,-28,0,0,0,0.25,0,0,0\n"


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeffWing modes\r\n" + TABLE.replace(",", ";").replace("0.", "0,").replace("\n", "\r\n"),
        TABLE.replace("frequency", "Freq (rad/s)")
        .replace("0.5", repr(np.pi))
        .replace("damping_ratio", "Damping [%]")
        .replace("0.02", "2.0D0")
        .replace(",tx", ",T1"),
    ],
)
def test_a_table_gives_the_same_modes_and_a_runs_own_scenario_finds_it(text, tmp_path):
    (tmp_path / "wing.csv").write_text(text, encoding="utf-8")
    craft = {"xml": on_bus(plate("part")), "links": {"part": {"modes": "wing.csv", "points": {"end": [6, 0, 0]}}}}
    onorbit.run(write_scenario(tmp_path, craft, duration=0.1), tmp_path / "run", report=False)
    modes = load_quietly(tmp_path / "run/scenario.yaml")._engine.mechanism.links["craft::part"].link.modes
    assert [*modes.frequencies, *modes.damping_ratios] == pytest.approx([np.pi, 0.02])
    assert [*modes.participation[0], *modes.shapes[0]] == pytest.approx([*MODE["participation"], 0, 0, 0.25, 0, 0, 0])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"modes": [MODE, MODE | {"frequency": 2}]}, r"yaml:\d+: .*mode 2 \(2 Hz\).* % of its"),
        ({"modes": [MODE | {"participation": [0, 0, 6, 0, 28, 0]}]}, "mode 1 .*taken together"),
        ({"modes": [MODE | {"frequency": 0}]}, "frequency"),
        ({"modes": [MODE | {"damping_ratio": 2}]}, "damping_ratio"),
        ({"modes": [MODE | {"shapes": {"nose": [0] * 6}}]}, "'nose', which is no point or child link"),
        ({"modes": [MODE], "points": {"nose": [1, 0, 0]}}, "no shape at 'nose'"),
        ({"modes": [MODE], "points": {"bus": [1, 0, 0]}}, "has a 'bus' already"),
        ({"modes": [MODE], "beam": BEAM}, "cannot go with `modes`"),
        ({"points": {"nose": [1, 0, 0]}}, "needs `modes` or `wing`"),
        ({"beam": BEAM | {"max_frequency": 9000}}, "more than 24 sections"),
        ({"beam": BEAM | {"bending_stiffness": [1, -1]}}, "bending_stiffness"),
        ({"modes": TABLE.replace("0.5", "-1")}, "wing.csv:2: its frequency is -1"),
        ({"modes": TABLE.replace("-28", "x")}, "wing.csv:2: ry: 'x' is not a number"),
        ({"modes": TABLE.replace(",rz,", ",")}, "wing.csv:1: has no column rz"),
        ({"modes": TABLE.replace(",6,", ",9,"), "points": {"end": [6, 0, 0]}}, "wing.csv:2: with mode 1"),
    ],
)
def test_impossible_flexure_is_refused(keys, message, tmp_path):
    if isinstance(keys.get("modes"), str):
        (tmp_path / "wing.csv").write_text(keys["modes"])
        keys = keys | {"modes": "wing.csv"}
    with pytest.raises(onorbit.InputError, match=message):
        load_quietly(write_scenario(tmp_path, {"xml": on_bus(plate("part")), "links": {"part": keys}}))


def test_a_link_that_is_no_uniform_beam_is_a_warning_and_a_wing_needs_a_root():
    assert "as a uniform beam" in notes_text(
        simulate({"xml": on_bus(plate("part")), "links": {"part": {"beam": BEAM}}})
    )
    with pytest.raises(onorbit.InputError, match="which edge is the root"):
        simulate({"xml": on_bus(plate("part", gap=-3)), "links": {"part": {"wing": WING}}})


def test_every_point_of_a_fixed_wing_sags_with_its_plate():
    places = {"near": [2.0, 0, 0], "middle": [3.5, 0.5, 0], "far": [6.5, -1, 0]}
    keys = {"wing": {"out_of_plane": 1, "damping_ratio": 0.7, "count": 3}, "points": places}
    sim, _ = clamped(plate("part"), keys, environment={"uniform_gravity": [0, 0, -1]})
    sim.advance(6)
    out = (np.array([place[0] for place in places.values()]) - 0.5) / 6
    wanted = -(ROOTS[0] ** 4) / (2 * np.pi) ** 2 * out**2 * (6 - 4 * out + out**2) / 24
    root = sim.link("craft::part").state().position
    assert [(sim.link(f"craft::{name}").state().position - root)[2] for name in places] == pytest.approx(wanted, 0.01)


@pytest.mark.parametrize(("width", "product"), [(2, 1e-6), (2, -1e-3), (1.99, 0.01), (0, 1e-7)])
def test_rounding_in_a_wings_inertia_does_not_turn_its_span_or_its_normal(width, product):
    xml = plate("part", 40, 2, width or 0.01, 0).replace('ixy="0.0"', f'ixy="{product * bool(width)}"')
    xml = xml if width else link("part", 40, [1e-3, 40 / 3, 40 / 3], (1, 0, 0)).replace('iyz="0.0"', f'iyz="{product}"')
    assert f'"{product}"' in xml
    keys = {"wing": {"out_of_plane": 1, "damping_ratio": 0.7}, "points": {"left": [2, 1, 0], "right": [2, -1, 0]}}
    sim, _ = clamped(xml, keys, environment={"uniform_gravity": [0, 0, -1]})
    sim.advance(6)
    root = sim.link("craft::part").state().position
    sags = [(sim.link(f"craft::{name}").state().position - root)[2] for name in ("left", "right")]
    assert sags == pytest.approx([-(ROOTS[0] ** 4) / (2 * np.pi) ** 2 / 8] * 2, rel=0.01)


def test_a_wheel_on_a_named_point_takes_its_torque():
    wheel = {"name": "wheel", "link": "end", "axis": [0, 0, 1], "inertia": 0.01, "max_torque": 1, "max_speed": 600}
    links = {"part": {"wing": WING, "points": {"end": [6.5, 0, 0]}}}
    sim = simulate({"xml": on_bus(plate("part")), "links": links, "wheels": [wheel], "angular_velocity": [0.1, 0, 0]})
    sim.device("craft::wheels").set_torques([0.1])
    sim.advance(0.5)
    assert sim.device("craft::wheels").read().speed == pytest.approx([5], rel=0.01)


@pytest.mark.parametrize("name", ["part", "craft::part"])
def test_a_tank_on_a_beam_is_at_its_middle_by_default(name):
    craft = {"xml": on_bus(rod("part", 20, 5), xyz=(0, 0, 0)), "links": {"part": {"beam": BEAM}}}
    sim = simulate(craft | {"tanks": [{"name": "fuel", "link": name, "propellant": 80}]})
    offset = sim.model("craft").state().position - sim.link("craft::bus").state().position
    assert offset == pytest.approx([100 * 2.5 / 1000, 0, 0], abs=1e-9)


def test_the_energy_of_an_undamped_wing_with_a_load_is_constant():
    sim, wing = clamped(plate("part"), {"wing": WING}, *tip(6.5, 100, inertia=[5, 5, 5]))
    sim.state["craft_part_flexure.coordinates"] = [0.05, 0, 0, 0, 0, 0]
    tap = wing.outputs["state"].tap()
    sim.advance(5)
    assert tap.drain().energy == pytest.approx(0.5 * (2 * np.pi * 0.3 * 0.05) ** 2, rel=2e-3)


def test_a_beams_energy_follows_the_pose_of_what_it_carries():
    forearm = rod("forearm", 30, 4), joint("elbow", "part", "forearm", "continuous", (5, 0, 0), axis=(0, 0, 1))
    keys = {"joint_positions": {"elbow": 3}, "environment": {"uniform_gravity": [0, 0, -0.01]}}
    sim, beam = clamped(rod("part", 20, 5), {"beam": BEAM | {"max_frequency": 3}}, *forearm, **keys)
    sim.state["craft::elbow.position"] = 0.0
    names, tap = [name for name in sim.links if "bus" not in name], beam.outputs["state"].tap()

    def potential():
        return sum(0.01 * sim.link(name).mass * center_height(sim, name) for name in names)

    first = potential()
    for _ in range(10):
        sim.advance(0.2)
        assert tap.drain().energy[-1] == pytest.approx(first - potential(), rel=1e-3, abs=1e-6)


def center_height(sim, name):
    return sim._engine.data.xipos[sim._engine.mechanism.links[name].body, 2]


def test_a_beam_that_is_sunk_into_its_host_does_not_strike_it():
    host = {"name": "host", "xml": robot(link("bus", 500, shape=box(1, 1, 1))), "root": "fixed"}
    boom = {"xml": robot(rod("part", 20, 5, shape=box(5, 0.1, 0.1), shape_at=(2.5, 0, 0))), "mount": "host::bus"}
    boom["links"] = {"part": {"beam": BEAM | {"damping_ratio": 0.7, "max_frequency": 3}}}
    sim = simulate(host, boom, environment={"uniform_gravity": [0, 0, -1]})
    sim.advance(3)
    assert sim.device("craft1_part_flexure").read().force == pytest.approx([0, 0, -20], abs=0.01)


@pytest.mark.parametrize(("kind", "root"), [("fixed", 22.3733), ("ball", 15.4182)])
def test_a_beam_that_is_held_at_both_ends_lists_that_frequency(kind, root):
    inertia = "<inertia><ixx>0.01</ixx><iyy>41.672</iyy><izz>41.672</izz></inertia>"
    xml = f"""<sdf version="1.9"><model name="craft"><link name="bus"/>
        <link name="part"><inertial><pose>2.5 0 0 0 0 0</pose><mass>20</mass>{inertia}</inertial></link>
        <joint name="near" type="fixed"><parent>bus</parent><child>part</child></joint>
        <joint name="far" type="{kind}"><pose>5 0 0 0 0 0</pose><parent>bus</parent><child>part</child></joint>
        </model></sdf>"""
    sim = simulate({"xml": xml, "root": "fixed", "links": {"part": {"beam": BEAM}}})
    assert frequencies(sim)[0] == pytest.approx(root * np.sqrt(2e4 / 4 / 5**4) / (2 * np.pi), rel=5e-3)


def test_a_mimic_joint_adds_its_inertia_to_a_flexible_drive():
    wheels = (link(name, 1, [2, 2, 2]) for name in "ab")
    joints = joint("j", "bus", "a"), joint("k", "bus", "b", inner='<mimic joint="j" multiplier="2"/>')
    drive = {"gear_ratio": 100, "motor_inertia": 1e-4, "stiffness": 300}
    sim = simulate({"xml": robot(BUS, *wheels, *joints), "root": "fixed", "drives": {"j": drive}})
    assert frequencies(sim) == pytest.approx([np.sqrt(300 / (2 + 4 * 2)) / (2 * np.pi)], rel=1e-6)
