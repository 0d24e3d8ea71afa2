import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import simulate
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.environment.atmosphere import Nrlmsis, Ussa76
from onorbit.orbit.time_scales import J2000
from validation.drag_cases import BALL, cases
from validation.drag_scenes import (
    EARTH_RADIUS,
    EARTH_RATE,
    box,
    craft,
    link,
    load,
    pressure,
    relative_error,
    shape,
    struck,
    wind,
    words,
)

PLATE = box((2, 0.1, 2))


def drag(simulation, name="m0::base"):
    return simulation.link(name).wrenches()["drag"]


def joined(name, shapes, kind="fixed", at=(0, 0, 0), axis=(1, 0, 0)):
    ends = f'<parent link="base"/><child link="{name}"/><origin xyz="{words(at)}"/><axis xyz="{words(axis)}"/>'
    limit = '<limit lower="-99" upper="99" effort="1" velocity="999"/>'
    return f'{link(name, shapes)}<joint name="to_{name}" type="{kind}">{ends}{limit}</joint>'


def test_the_validation_cases_hold():
    assert [case for case in cases() if not case.error <= case.limit] == []


def test_the_manuals_factor_halves_drag():
    force = drag(load([craft(PLATE)], dynamic_pressure_factor=0.25)).force
    assert relative_error(force, (0, -2 * pressure(), 0)) < 0.005


def test_the_orbits_coefficient_and_still_air_are_honoured():
    orbit = {"semi_major_axis": 6578.137, "drag_coefficient": 1.0, "atmosphere_angular_velocity": 0}
    simulation = load([craft(PLATE)], orbit={"eccentricity": 0, "inclination": 0, **orbit})
    expected = simulation.orbit.air_density * 2 * simulation.orbit.velocity[1] ** 2
    assert relative_error(drag(simulation).force, (0, -expected, 0)) < 1e-4


@pytest.mark.parametrize("default", [0, 2.2])
def test_each_model_has_its_own_coefficient_in_a_constant_atmosphere(default):
    orbit = {"semi_major_axis": 9000, "drag_coefficient": default, "atmosphere_angular_velocity": 0}
    own = {30: {"drag_coefficient": 3.5}, -20: {}, 10: {"drag_coefficient": 0}, -40: {"drag_coefficient": 1}}
    models = [craft(PLATE, position=(0, 0, z)) | keys for z, keys in own.items()]
    simulation = load(models, orbit=orbit, atmosphere={"type": "constant", "density": 1.4e-12})
    simulation.advance(0.05)
    assert simulation.orbit.air_density == 1.4e-12
    per_coefficient = 0.5 * 1.4e-12 * 4 * 3.986004418e14 / 9e6
    found = [np.linalg.norm(drag(simulation, f"m{index}::base").force) / per_coefficient for index in range(4)]
    assert found == pytest.approx([3.5, default, 0, 1], rel=1e-6)


@pytest.mark.parametrize(
    "keys",
    [
        {"drag": False},
        {"altitude": 1001},
        {"atmosphere": {"type": "constant", "density": 0}},
        {"orbit": {"type": "fixed"}},
        {"orbit": {"type": "fixed", "pos_x": 6600}},
    ],
)
def test_no_air_or_no_drag_gives_no_force(keys):
    simulation = load([craft(PLATE)], **keys)
    simulation.advance(0.05)
    assert not drag(simulation).force.any()


def test_a_link_without_shapes_feels_nothing():
    assert not drag(load([craft()])).force.any()


def test_drag_stops_above_the_atmosphere_and_returns():
    orbit = {"semi_major_axis": 7378.137, "eccentricity": 0.01, "inclination": 0}
    simulation = load([craft(BALL)], orbit=orbit, step=1)
    for _ in range(12):
        simulation.advance(600)
        if simulation.orbit.altitude > 1e6:
            assert not drag(simulation).force.any()
        else:
            assert np.linalg.norm(struck(simulation)[0]) == pytest.approx(math.pi / 4, rel=0.005)


@pytest.mark.parametrize(("geometry", "areas"), [("visual", (4, 9)), ("collision", (1, 9))])
def test_either_kind_of_shape_stands_in_for_the_other(geometry, areas):
    both = craft(PLATE, box((1, 1, 1), tag="collision"))
    other = craft(box((3, 1, 3), tag="collision" if geometry == "visual" else "visual"), position=(0, 0, 9))
    simulation = load([both, other], rays={"geometry": geometry})
    assert [-struck(simulation, f"m{index}::base")[0][1] for index in (0, 1)] == pytest.approx(areas, rel=1e-3)


@pytest.mark.parametrize("atmosphere", [Ussa76(), Nrlmsis(150, 150, 4)])
def test_each_model_meets_the_density_at_its_own_place(atmosphere):
    keys = "ussa76" if isinstance(atmosphere, Ussa76) else {"type": "nrlmsis", "f107": 150, "f107a": 150, "ap": 4}
    orbit = {"semi_major_axis": 6678, "eccentricity": 0, "inclination": 70, "mean_anomaly_ini": 40}
    places = [(0, 0, 0), (-90e3, 0, 0), (-35e3, 5e3, 0), (8e3, 0, 20e3), (45e3, 0, 0)]
    simulation = load([craft(BALL, position=place) for place in places], orbit=orbit, step=0.1, atmosphere=keys)
    simulation.advance(100)
    for name, each in simulation.links.items():
        density = atmosphere.density(each.state("eci").position[None], J2000, np.array([100.0]))[0]
        velocity = wind(simulation, name)
        expected = -1.1 * density * math.pi / 4 * np.linalg.norm(velocity) * velocity
        assert relative_error(drag(simulation, name).force, expected) < 0.015


def test_each_patch_has_its_own_velocity():
    """The law summed over a fine grid on a box's faces. What the spin adds is compared alone."""
    size, at, turn = np.array([3.0, 1, 2]), np.array([0.5, -1, 2]), Rotation.from_euler("xyz", (0.4, 0.7, -0.3))
    attitude, grid = Rotation.random(rng=3), (np.arange(60) + 0.5) / 60 - 0.5

    def both_ways(spin):
        shapes = box(size, at, turn.as_euler("xyz"))
        simulation = load([craft(shapes, frame="world", orientation=attitude.as_quat(), angular_velocity=spin)])
        total = np.zeros(6)
        for axis, side in np.ndindex(3, 2):
            face = np.insert(np.stack(np.meshgrid(grid, grid), -1).reshape(-1, 2), axis, side - 0.5, axis=1)
            points = attitude.apply(turn.apply(face * size) + at)
            area = (attitude * turn).apply(np.eye(3)[axis]) * (2 * side - 1) * size.prod() / size[axis] / len(face)
            velocity = wind(simulation) + np.cross(np.subtract(spin, (0, 0, EARTH_RATE)), points)
            forces = -1.1 * simulation.orbit.air_density * np.maximum(velocity @ area, 0)[:, None] * velocity
            total += np.append(forces.sum(axis=0), np.cross(points, forces).sum(axis=0))
        return np.array([np.append(drag(simulation).force, drag(simulation).torque), total])

    still, spinning = both_ways((0, 0, 0)), both_ways((0.5, -0.8, 0.3))
    assert relative_error(*still) < 1e-4
    assert relative_error(*(spinning - still)) < 0.002


def test_a_rotor_that_turns_far_within_a_step_keeps_its_drag():
    simulation = load([craft(BALL, angular_velocity=(0, 0, 300))], gravity="none")
    simulation.advance(0.2)
    speed = simulation.link("m0::base").state("world").velocity[1]
    assert speed == pytest.approx(-pressure() * math.pi / 4 / 100 * 0.2, rel=0.01)


def test_a_sliding_link_is_shaded_and_loaded_at_its_own_point():
    slider = joined("slider", PLATE, "prismatic", at=(-2.5, -1, 0))
    simulation = load([craft(box((2, 0.5, 2)), more=slider, joint_velocities={"to_slider": 0.5})], gravity="none")
    for _ in range(200):
        simulation.advance(0.05)
        offset = simulation.joint("m0::to_slider").position - 2.5
        shown = math.copysign(min(abs(offset), 2), offset)
        # The wind swings by 0.012 rad meanwhile, and the craft's frame with it.
        force, torque = struck(simulation, "m0::slider")
        assert np.linalg.norm(force) == pytest.approx(2 * abs(shown), abs=0.08)
        assert torque[2] == pytest.approx(-2 * shown * (1 - abs(shown) / 2), abs=0.08)


@pytest.mark.parametrize("upwind", [3, 400])
def test_a_passing_craft_shades_another(upwind):
    passing = craft(PLATE, position=(0, upwind, -6), velocity=(0, 0, 1))
    simulation = load([craft(box((1.5, 1, 2)), root="lvlh"), passing], gravity="none")
    for _ in range(170):
        simulation.advance(0.07)
        x, _, z = simulation.link("m1::base").state("lvlh").position
        covered = min(1.75 - abs(x), 1.5) * max(2 - abs(z), 0)
        assert np.linalg.norm(struck(simulation)[0]) == pytest.approx(3 - covered, abs=0.06)


def test_a_mostly_hidden_craft_keeps_its_accuracy():
    simulation = load([craft(box((3, 1, 3))), craft(box((4, 1, 4)), position=(0.65, 400, 0.65))])
    assert relative_error(struck(simulation)[0], (0, 2.85**2 - 9, 0)) < 0.02


def test_the_manuals_macro_sets_the_spacing_and_misses_nothing(tmp_path):
    call = (
        '<xacro:include filename="$(find orbit_robot_pkg)/urdf/laser_scan.xacro"/>'
        '<xacro:multi_laser_scan x="0" y="2" z="1" roll="0" pitch="0" yaw="-1.5708" visualize="true" samples="1" '
        'min_angle="0" max_angle="0" length_ray="6" num_lasers_x="2" num_lasers_z="2" offset_x="0.02" offset_z="0.02" '
        'offset_model_sensor="2" model_name="robot" reference_link="base"/>'
    )
    body = link("base", box((3, 1, 3)), box((3, 1, 3), (1.23, 2, 0.77)))
    namespace = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
    (tmp_path / "craft.xacro").write_text(f'<robot name="craft" {namespace}>{body}{call}</robot>')
    orbit = f"{{semi_major_axis: {EARTH_RADIUS / 1000 + 200}, eccentricity: 0, inclination: 0}}"
    (tmp_path / "scenario.yaml").write_text(f"orbit: {orbit}\nmodels: [{{name: m0, file: craft.xacro}}]")
    simulation = onorbit.load(tmp_path / "scenario.yaml")
    assert relative_error(struck(simulation)[0], (0, 1.77 * 2.23 - 18, 0)) < 0.001
    assert any(note.kind == "info" and "0.02 m by 0.02 m" in note.text for note in simulation.notes)


def test_splitting_reading_and_threads_change_no_bit():
    def run(pieces):
        arm = joined("arm", shape('<cylinder radius="0.2" length="3"/>'), "revolute", at=(0.5, 1, 0))
        first = craft(PLATE, more=arm, joint_velocities={"to_arm": 0.3}, angular_velocity=(0.1, 0, 0.05))
        simulation = load([first, craft(BALL, position=(1, 9, 0))], solar_pressure=True)
        for _ in range(pieces):
            simulation.advance(6 / pieces)
            drag(simulation)
        each = simulation.link("m0::arm")
        return np.hstack([each.state("world").velocity, *(wrench.torque for wrench in each.wrenches().values())])

    alone = run(1)
    with ThreadPoolExecutor(2) as pool:
        assert all(np.array_equal(result, alone) for result in pool.map(run, (7, 600)))


def test_an_endless_plane_neither_feels_nor_shades():
    plane = '<visual name="v"><geometry><plane><normal>0 1 0</normal><size>9 9</size></plane></geometry></visual>'
    wall = f'<model name="wall"><static>true</static><pose>0 5 0 0 0 0</pose><link name="l">{plane}</link></model>'
    world = f'<sdf version="1.7"><world name="w">{wall}</world></sdf>'
    orbit = {"semi_major_axis": 6578.137}
    simulation = simulate({"name": "m0", "xml": craft(PLATE)["urdf"]}, world=world, orbit=orbit)
    assert not drag(simulation, "wall::l").force.any()
    assert relative_error(struck(simulation)[0], (0, -4, 0)) < 1e-4
