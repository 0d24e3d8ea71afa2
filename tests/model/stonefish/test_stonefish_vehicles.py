"""Stonefish's own vehicles, unchanged."""

from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from tests.scenes import simulate

GIRONA = "sf_girona500_eca/stonefish_ros/data/scenarios/girona500_eca.scn"
BLUEROV = "sf_bluerov2/stonefish_bluerov2/scenarios/bluerov2_tank.scn"
CONSOLE = "sf_console_test/Data/console_test.scn"
DENSITIES = {"Neutral": 1000, "Fiberglass": 1500, "Aluminium": 2710}


def dive(shared, file, **environment):
    return simulate(world={"file": str(shared / "models" / file)}, environment=environment)


def weighed(body, data):
    if body.get("type") == "compound":
        return sum(weighed(part, data) for part in body if part.tag.endswith("_part"))
    if (stated := body.find("mass")) is not None:
        return float(stated.get("value"))
    mesh, wall = trimesh.load_mesh(data / body.find("physical/mesh").get("filename")), body.find("physical/thickness")
    volume = mesh.volume if wall is None else mesh.area * float(wall.get("value"))
    return volume * DENSITIES[body.find("material").get("name")]


@pytest.mark.parametrize(
    ("file", "robot_file", "data", "name", "thrusters", "servos"),
    [
        (GIRONA, "girona500_eca.scn", "..", "girona500", 5, 6),
        (BLUEROV, "bluerov2.scn", "../data", "bluerov2", 8, 0),
        (CONSOLE, "girona500auv_console.scn", ".", "GIRONA500", 5, 0),
    ],
)
def test_masses_follow_the_rules_and_leave_them_just_afloat(shared, file, robot_file, data, name, thrusters, servos):
    sim, folder = dive(shared, file, fluid={"surface": 10}), (shared / "models" / file).parent
    links = [body for body in ElementTree.parse(folder / robot_file).find("robot") if body.tag.endswith("link")]
    for body in links:
        assert sim.link(f"{name}::{body.get('name')}").mass == pytest.approx(weighed(body, folder / data), rel=1e-4)
    lift = -sum(sim.link(f"{name}::{body.get('name')}").wrenches()["buoyancy"].force[2] for body in links)
    assert 1 < lift / (9.81 * sim.model(name).mass) < 1.06
    actuators = sim.model(name)._description.actuators
    assert (len(actuators.thrusters), len(actuators.servos)) == (thrusters, servos)


# Every surge thruster here is inverted or left-handed, so a negative setpoint pushes along its x.
@pytest.mark.parametrize(
    ("file", "name", "ahead", "to_starboard"),
    [
        (GIRONA, "girona500", [-1, -1, 0, 0, 0], [-1, 1, 0, 0, 0]),
        (CONSOLE, "GIRONA500", [-1, -1, 0, 0, 0], [-1, 1, 0, 0, 0]),
        (BLUEROV, "bluerov2", [-1, -1, 1, 1, 0, 0, 0, 0], [1, -1, -1, 1, 0, 0, 0, 0]),
    ],
)
def test_they_surge_north_and_yaw_east(shared, file, name, ahead, to_starboard):
    def after(setpoints, seconds):
        sim = dive(shared, file, fluid={"current": [0, 0, 0]}, contacts=False)
        sim.device(f"{name}::thrusters").set(setpoints)
        sim.advance(seconds)
        state = sim.model(name).state("world")
        return state.velocity, Rotation.from_quat(state.orientation).as_euler("xyz")[2]

    velocity, yaw = after(0.5 * np.array(ahead), 3)
    assert velocity[0] > 0.15
    assert max(abs(velocity[1]), abs(yaw)) < 0.05
    velocity, yaw = after(0.3 * np.array(to_starboard), 2)
    assert yaw > 0.05
    assert np.linalg.norm(velocity[:2]) < 0.05


def test_gironas_arm_swings_to_starboard_and_the_hull_to_port(shared):
    sim = dive(shared, GIRONA)
    sim.device("girona500::servos").set(["girona500/eca_5emicro_manipulator/joint1"], [0.8])
    sim.advance(2)
    hull, hand = (sim.link(f"girona500::{name}").state("world") for name in ("Vehicle", "ECAEndEffector"))
    turn = Rotation.from_quat(hull.orientation)
    reach = 0.1065 + 0.23332 + 0.103
    assert turn.inv().apply(hand.position - hull.position)[1] == pytest.approx(reach * np.sin(0.8) - 0.011, abs=0.01)
    assert turn.as_euler("xyz")[2] < 0
