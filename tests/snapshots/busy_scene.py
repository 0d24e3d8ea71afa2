"""Scenes with every kind of state, and what a user might do to them.

A fresh process runs this file too, and so does onorbit 0.1, to write files of format 1.
"""

import hashlib
import json
import math
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import stonefish_samples as stonefish
from scenes import LOW_ORBIT, joint, limit, link, load_quietly, robot, write_scenario

import onorbit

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


HOLDER = """
import numpy as np


class Holder:
    \"""It holds all sorts of the simulation's own objects.\"""

    def __init__(self):
        self.held = None

    def __call__(self, sim):
        if self.held is None:
            wheels, hand = sim.device("craft::wheels"), sim.device("craft_hand_link").outputs["motion"]
            eye = sim.device("craft_eye_sensor").outputs["scan"]
            self.taps = [hand.tap(7), wheels.outputs["state"].tap(3), eye.tap()]
            self.all, self.push = sim.tap(4), sim.joint("bot::j").set_effort
            self.held = sim.link("craft::hand"), sim.model("craft").dynamics, sim.orbit, sim.mission, sim.joints, hand
            self.last = wheels.read(), hand.read(), self.held[0].state(), self.all.drain()
        link, dynamics, orbit, mission, joints, output = self.held
        total = link.state().position.sum() + dynamics.mass_matrix().sum() + orbit.altitude + len(mission.history)
        total += joints["craft::elbow"].position + self.last[0].speed.sum() + self.last[1].velocity.sum()
        total += self.last[2].position.sum() + self.last[3].altitude.sum() + self.last[3].links.sum()
        if sim.time % 1 < 0.1:
            total += sum(len(batch := tap.drain().time) + batch.sum() for tap in self.taps)
            self.last = self.last[0], output.read(), link.state(), self.all.drain()
        sim.device("craft_base_link").set_wrench([0, 0, 1e-3 * np.sin(1e3 * total)])
"""


def write_controlled_scene(folder, **keys):
    """In a cabin: the standard controllers, propellers, a servo's watchdog and a profile."""
    (folder / "holder.py").write_text(HOLDER)
    craft = robot(
        link("base", 20, (1, 1.2, 1.4), shape=BALL),
        *(link(name, 1, center=(0.15, 0, 0)) for name in ("upper", "lower", "hand")),
        joint("shoulder", "base", "upper", "revolute", (0.3, 0, 0), inner=limit(-2, 2, 20, 3)),
        joint("elbow", "upper", "lower", "revolute", (0.3, 0, 0), inner=limit(-2, 2, 20, 3)),
        joint("wrist", "lower", "hand", "revolute", (0.3, 0, 0), inner=limit(-2, 2, 20, 3)),
    )
    fan = {"type": "propeller", "diameter": 0.1, "max_input": 900, "watchdog": 0.6}
    fan |= {
        "rotor": {"type": "first_order", "time_constant": 0.05},
        "thrust": {"type": "fluid_dynamics", "forward": 0.2},
    }
    axes = np.eye(3).tolist()
    jets = [{"name": f"jet{n}", "direction": (-1) ** n * np.eye(3)[n // 2], "max_thrust": 2} for n in range(6)]
    eye = {"type": "lidar", "link": "base", "position": [0, 0, 1], "rate": 3, "horizontal": {"samples": 4}}
    flyer = {
        "xml": craft,
        "joint_positions": {"shoulder": -0.6, "elbow": 1.2},
        "thrusters": [
            *({"name": f"fan{n}", "direction": axes[n], **fan} for n in range(2)),
            *(jet | {"min_impulse": 0.03} for jet in jets),
        ],
        "wheels": [
            {"name": f"w{n}", "axis": axes[n], "inertia": 0.02, "max_torque": 0.5, "max_speed": 200} for n in range(3)
        ],
        "sensors": {
            "feel": {"type": "force_torque", "joint": "wrist", "rate": 25, "force_noise": {"stddev": 0.01}},
            "eye": eye,
        },
    }
    servo = '<actuator name="s" type="servo"><controller position_gain="1" velocity_gain="0.5" max_torque="10"/>'
    servo += '<joint name="j"/><watchdog timeout="0.4"/></actuator>'
    bot = stonefish.robot(stonefish.solid("link", "arm"), stonefish.joint("j", "base", "arm"), servo)
    bot = {"name": "bot", "xml": stonefish.scenario(stonefish.MATERIALS, bot), "position": [9, 0, 0]}
    base, arm = {"model": "craft", "active": False}, {"hand": "hand", "controlled": ["x", "y", "rz"]}
    defaults = {
        "orbit": LOW_ORBIT,
        "environment": {"medium": "air"},
        "controllers": [{"python": "holder.py:Holder", "rate": 4}],
        "control": {
            "fly": {"type": "flight", "model": "craft", "torque_from": "wheels"},
            "point": {"type": "attitude", **base},
            "calm": {"type": "rate_damping", "torque_from": "wheels", **base},
            "yield": {"type": "impedance", "model": "craft", "sensor": "feel", **arm},
            "reach": {"type": "task_space", "level": "force", "gains": {"integral": 0.5}, **base, **arm},
        },
        "profiles": {"flyer": {"model": "craft", "links": {"tip": {"from_frame": "hand", "to_frame": "base"}}}},
        "phases": [
            {
                "name": "miss",
                "until": {"of": "fly", "measure": "time_left", "above": 1e9},
                "timeout": 3,
                "on_timeout": "on",
            },
            {"name": "on", "until": {"of": "craft", "measure": "speed", "below": 9}, "settle": 1e5},
        ],
        "requirements": [{"name": "near", "measure": "distance", "of": "craft::hand", "below": 2, "during": ["on"]}],
    }
    return write_scenario(folder, flyer, bot, **defaults | keys)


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
    times, motions = sim.time + np.array([1.0, 2.5]), np.array([[[size], [0], [0]], [[0], [0], [0]]])
    [controllers] = [one for kind, one in sim._parts.kept.items() if kind.__name__ == "JointControllers"]
    points = SimpleNamespace(start=sim.time, times=times, motions=motions, derivatives_given=np.array([2, 2]))
    controllers.follow([row], points)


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
    lambda sim, size: sim.device("craft::thrusters").set([2, size]),
)


def _push_export(sim, size):
    if "own" not in sim.profiles:
        own = sim.add_profile("own", "bot", prefix_device_with_name=False)
        own.export_link("far", "arm", "craft::base", relative_velocity=True, rate=5)
    sim.profile("own").far_dev.timeout = size
    sim.profile("own").far_dev.set_wrench([0, 0, size])


def _aim(name, **keys):
    return lambda sim, size: sim.device(name).update(active=True, target={"position": [size, 0.1, 0], **keys})


CONTROL_DEEDS = (
    _aim("fly", noise={"position": 1e-3}, speed=0.2),
    _aim("fly", frame="bot::base", axes="lvlh"),
    _aim("yield", frame="craft::base"),
    _aim("reach", frame="craft::base"),
    lambda sim, size: sim.device("fly").update(
        target={"waypoints": [{"time": n, "position": [size, n, 0]} for n in (3, 9)]}
    ),
    lambda sim, size: sim.device("fly").update(target={"circle": {"radius": size, "period": 30}}),
    lambda sim, size: sim.device("fly").update(
        facing={"frame": "bot::arm", "axis": [1, 0, 0]} if size > 0.5 else False
    ),
    lambda sim, size: sim.device("fly").update(gains={"bandwidth": size}),
    lambda sim, size: sim.device("point").update(active=True, target={"orientation": [0, 0, 0.6, 0.8]}),
    lambda sim, size: sim.device("calm").update(active=True),
    lambda sim, size: sim.device("yield").update(impedance={"force": [size, 0, 0]}, gains={"bandwidth": 3 + size}),
    lambda sim, size: sim.device("reach").update(active=False),
    lambda sim, size: sim.device("craft::thrusters").fail("jet0", "stuck", size),
    lambda sim, size: sim.device("craft::thrusters").repair("jet0"),
    lambda sim, size: sim.device("craft::wheels").set_speeds([400 * size, 0, 1]),
    lambda sim, size: sim.device("bot::servos").set(["bot/j", "none"], velocities=[size, 0]),
    lambda sim, size: sim.profile("flyer").tip_dev.set_wrench([size, 0, 0]),
    _push_export,
)


def play(sim, seed, rounds, seconds, is_busy):
    """Advance by random times, with random deeds between. Return a digest of all that could be read on the way."""
    random, digest = np.random.default_rng(seed), hashlib.sha256()
    for _ in range(rounds):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", onorbit.OnorbitWarning)
            deeds = DEEDS if "craft_grip" in sim.devices else CONTROL_DEEDS
            for deed in random.permutation(len(deeds))[: 4 * is_busy]:
                deeds[deed](sim, random.uniform(0.1, 1))
            sim.advance(random.uniform(0, seconds))
        data, mission = sim._engine.data, sim.mission
        digest.update(data.qpos.tobytes() + data.qvel.tobytes())
        digest.update(repr((sim.time, mission.history, mission.verdicts, sim.summary_lines(), [*sim.devices])).encode())
        digest.update(repr([note.text for note in sim.notes if note.kind == "warning"]).encode())
        digest.update(repr([link.mass for link in sim.links.values()]).encode())
    for device in sim.devices.values():
        for output in device.outputs.values():
            for value in vars(output.read()).values():
                digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.hexdigest()


if __name__ == "__main__":
    print(json.dumps([play(onorbit.load_snapshot(path), *how) for path, how in json.loads(sys.argv[1])]))
