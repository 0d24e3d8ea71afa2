"""A scene with every kind of state at once, and what a user might do to it. A fresh process runs this file too."""

import hashlib
import json
import math
import sys
import warnings

import numpy as np
from scenes import joint, limit, link, load_quietly, robot, write_scenario

import onorbit
from onorbit.parts.servos.joint_controllers import JointControllers, TimedPoints

BALL = '<sphere radius="0.2"/>'
TETRAHEDRON = "v 0 0 0\nv 0.4 0 0\nv 0 0.4 0\nv 0 0 0.4\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
TLE = [
    "1 25544U 98067A   08264.51782528 -.00002182  00000-0 -11606-4 0  2927",
    "2 25544  51.6416 247.4627 0006703 130.5360 325.0288 15.72125391563537",
]

CONTROLLER = """
import collections, random
import numpy as np

calls = 0
memory = {"sum": np.zeros(2)}


class Jitter:
    made = []

    def __init__(self):
        self.numpy, self.plain = np.random.default_rng(1), random.Random(2)
        self.recent, self.tap = collections.deque(maxlen=3), None

    def __call__(self, sim):
        global calls
        calls += 1
        self.tap = self.tap or sim.device("craft_imu_sensor").outputs["imu"].tap(20)
        self.recent.append(self.tap.drain().angular_velocity.sum())
        self.made.append(calls)
        memory["sum"] += self.numpy.normal(), self.plain.random()
        total = memory["sum"].sum() + sum(self.recent) + calls + len(self.made)
        sim.device("craft::wheels").set_torques([0.01 * np.sin(total)])
"""


def write_busy_scene(folder, **keys):
    (folder / "jitter.py").write_text(CONTROLLER)
    (folder / "part.obj").write_text(TETRAHEDRON)
    mesh = '<mesh filename="part.obj"/>'
    craft = robot(
        link("base", 50, (4, 5, 6), shape=mesh),
        *(link(name, 2, center=(0.2, 0, 0)) for name in ("upper", "lower", "flap", "dish")),
        link("hand", 1, shape='<sphere radius="0.05"/>'),
        joint("shoulder", "base", "upper", "revolute", (0.5, 0, 0), inner=limit(-2, 2, 50)),
        joint("elbow", "upper", "lower", "revolute", (0.5, 0, 0), inner=limit(-2, 2, 50)),
        joint("wrist", "lower", "hand", "fixed", (0.5, 0, 0)),
        joint("hinge", "base", "flap", "revolute", (0, 0.5, 0), inner=limit(0.4, 0.9, 50)),  # it starts outside
        joint("gimbal", "base", "dish", xyz=(0, -0.5, 0)),
    )
    rocket = {"direction": [1, 0, 0], "max_thrust": 1, "specific_impulse": 50}
    lidar = {"type": "lidar", "link": "base", "position": [0, 0, 1], "range": {"min": 0.1, "max": 50}, "noise": 0.01}
    chaser = {
        "xml": craft,
        "joint_velocities": {"hinge": 0.05},
        "servos": {"shoulder": {"p": 40, "i": 5, "d": 15}, "elbow": {}},
        "grippers": {"grip": {"frame": "hand", "distance": 2, "angle": 3.1, "speed": 2, "angular_speed": 5}},
        "tanks": [{"name": "fuel", "propellant": 3, "position": [0.1, 0.2, 0.1]}],
        "thrusters": [
            {"name": "a", "pwm_frequency": 3, "rise_time": 0.02, "watchdog": 0.9, **rocket},
            {"name": "b", "position": [0, 0.1, 0], "watchdog": 0.5, **rocket},
        ],
        "faults": [{"thruster": "b", "type": kind, "time": time} for kind, time in (("stuck", 3), ("dead", 3.4))],
        "wheels": [{"name": "w", "axis": [0, 0, 1], "inertia": 0.01, "max_torque": 0.1, "max_speed": 300}],
        "sensors": {
            "imu": {"type": "imu", "link": "base", "angular_velocity_noise": {"stddev": 1e-3, "bias_stddev": 1e-3}},
            "touch": {"type": "contact", "link": "base"},
            "lidar": lidar | {"horizontal": {"samples": 16, "min_angle": -1, "max_angle": 1}},
        },
    }
    ball = robot(link("ball", 3, shape=BALL))
    wall = robot(
        '<link name="world"/>', link("wall", shape='<box size="30 1 30"/>'), joint("j", "world", "wall", "fixed")
    )
    defaults = {
        "orbit": {"type": "tle", "lines": TLE},
        "environment": {"solar_pressure": True, "rays": {"geometry": "collision"}},
        "controllers": [{"python": "jitter.py:Jitter", "rate": 2}],
        "control": {"arm": {"type": "task_space", "model": "craft", "hand": "hand", "active": False, "rate": 5}},
        "phases": [
            {"name": "wait", "duration": 2},
            {"name": "reach", "set": {"arm": {"active": True}}, "duration": 2},
            {"name": "drift", "set": {"arm": {"active": False}}, "duration": 1e5},
        ],
        "requirements": [{"name": "slow", "measure": "angular_speed", "of": "craft", "below": 0.2}],
    }
    models = [chaser, {"xml": ball, "position": [2.2, 0, 0]}, {"xml": ball, "position": [8, 0, 0]}]
    return write_scenario(folder, *models, {"xml": wall, "position": [0, 60, 0]}, **defaults | keys)


def busy_scene(folder, **keys):
    return load_quietly(write_busy_scene(folder, **keys))


def angle_after(sim, seconds=1.0):
    sim.advance(seconds)
    return sim.joint("craft::j").position


def _export(sim):
    if "own" not in sim.profiles:
        sim.add_profile("own", "craft").export_joint("dish", ["gimbal"], ignore_joint_names=True, timeout=0.7)
    return sim.profile("own").dish_dev


def _attach_closure(sim, size):
    count, seen = 0, []

    def remember():
        nonlocal count
        count += 1

    def controller(sim):
        remember()
        seen.append(sim.joint("craft::hinge").position)
        sim.joint("craft::hinge").set_effort(0.01 * size * math.sin(count + sum(seen)))

    sim.attach_controller(controller, 1)


def _follow(sim, size):
    row = sim.joint("craft::elbow")._joint.coordinates[0]
    points = TimedPoints(
        sim.time, sim.time + np.array([1.0, 2.5]), np.array([[[size], [0], [0]], [[0], [0], [0]]]), np.array([2, 2])
    )
    sim._parts.kept[JointControllers].follow([row], points)


def _bounce(sim, size):
    sim.device("craft3").set_pose([20, 5 + size, 0])
    sim.device("craft2").set_pose([20, 4.2 + size, 0], velocity=[0, 0.5, 0.1])


DEEDS = (
    lambda sim, size: sim.device("craft::thrusters").set([size, size]),
    lambda sim, size: sim.device("craft::thrusters").pulse([size, 0]),
    lambda sim, size: sim.device("craft::thrusters").fail("a", "dead"),
    lambda sim, size: sim.device("craft::thrusters").repair("a"),
    lambda sim, size: sim.device("craft_upper_link").set_wrench([0, size, 0]),
    lambda sim, size: sim.device("craft1_ball_link").set_wrench([0, 0, 0.1 * size]),
    lambda sim, size: sim.device("craft_grip").capture("craft1::ball"),
    lambda sim, size: sim.device("craft_grip").release(),
    lambda sim, size: sim.joint("craft::shoulder").brake(),
    lambda sim, size: sim.joint("craft::shoulder").set_position(size),
    lambda sim, size: _export(sim).command(velocity=[size]),
    lambda sim, size: _export(sim).command(velocity=[size, size]),
    lambda sim, size: _export(sim).reset(),
    lambda sim, size: sim.tap(10),
    _attach_closure,
    _follow,
    _bounce,
)


def play(sim, seed, rounds, seconds, is_busy):
    """Advance by random times, with random deeds between. Return a digest of all that could be read on the way."""
    random, digest = np.random.default_rng(seed), hashlib.sha256()
    for _ in range(rounds):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", onorbit.OnorbitWarning)
            for deed in random.permutation(len(DEEDS))[: 4 * is_busy]:
                DEEDS[deed](sim, random.uniform(0.1, 1))
            sim.advance(random.uniform(0, seconds))
        scene, mission = sim._engine.scene, sim.mission
        digest.update(scene.state.tobytes())
        digest.update(repr((sim.time, mission.history, mission.verdicts, sim.summary_lines(), [*sim.devices])).encode())
        digest.update(repr([link.mass for link in sim.links.values()]).encode())
    for device in sim.devices.values():
        for output in device.outputs.values():
            for value in vars(output.read()).values():
                digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.hexdigest()


if __name__ == "__main__":
    print(json.dumps([play(onorbit.load_snapshot(path), *how) for path, how in json.loads(sys.argv[1])]))
