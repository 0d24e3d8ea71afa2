"""One craft with hinged panels, slosh and wheels, in onorbit and in Basilisk's native effectors, taking turns.

A hub carries two panels on sprung and damped hinges, a half-full spherical tank and four wheels. It starts with a slow
tumble in free space, under a steady force in its own axes, and its wheels have steady torques. So the panels ring, the
liquid swings and the hub turns far. Both step by fourth-order Runge-Kutta at 10 ms, and record nothing.

- onorbit has URDF hinges with springs, `slosh: {shape: sphere}` and `wheels`, with its default error control.
- Basilisk has `HingedRigidBodyStateEffector`, `SphericalPendulum` and balanced wheels. Its pendulum is given the mass
  and length that onorbit finds for the tank, and the rest of the liquid goes into its hub. Neither is damped.

The slosh is a pendulum because three of Basilisk's linear springs are three masses, and not onorbit's one.
The first run installs Basilisk from PyPI into `.venv-basilisk`.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from helpers.peers import BASILISK, python_with
from scipy.spatial.transform import Rotation
from timing import verdict

import onorbit

DURATION, TURN, STEP = 200, 4, 0.01  # s: in all, that each side takes in turn, and of a step
MASS, MOMENTS, SPIN = 750.0, [900.0, 800.0, 600.0], [0.02, -0.015, 0.03]
FORCE = [40.0, 25.0, 200.0]  # at the hub's origin, and askew to the tank so that the liquid swings
PROPELLANT, TANK = 260.0, [0.02, -0.01, 0.1]
PANEL = {"mass": 60.0, "moments": [20.0, 80.0, 100.0], "arm": 2.0, "stiffness": 500.0, "damping": 4.0}  # 0.2 Hz
HINGES = {"left": ([-1.0, 0.1, 0.2], 0.0), "right": ([1.0, -0.1, 0.2], np.pi)}  # each one's place and yaw
AXES = np.array([[1, 1, 1], [-1, 1, 1], [-1, -1, 1], [1, -1, 1]]) / np.sqrt(3)
WHEELS = [
    {"axis": axis, "inertia": 0.12, "speed": speed}
    for axis, speed in zip(AXES.tolist(), (100.0, -50.0, 80.0, 20.0), strict=True)
]
TORQUES = [0.1, -0.05, -0.15, 0.08]


def urdf() -> str:
    def link(name: str, mass: float, moments: list[float], x: float) -> str:
        inertia = 'ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"'.format(*moments)
        inertial = f'<origin xyz="{x} 0 0"/><mass value="{mass}"/><inertia {inertia}/>'
        return f'<link name="{name}"><inertial>{inertial}</inertial></link>'

    parts = [link("hub", MASS, MOMENTS, 0)]
    for name, (place, yaw) in HINGES.items():
        parts += [
            link(f"{name}_panel", PANEL["mass"], PANEL["moments"], -PANEL["arm"]),
            f'<joint name="{name}" type="continuous"><parent link="hub"/><child link="{name}_panel"/>'
            f'<origin xyz="{" ".join(map(str, place))}" rpy="0 0 {yaw}"/><axis xyz="0 1 0"/>'
            f'<dynamics damping="{PANEL["damping"]}"/></joint>',
            f'<gazebo reference="{name}"><springStiffness>{PANEL["stiffness"]}</springStiffness></gazebo>',
        ]
    return f'<robot name="craft">{"".join(parts)}</robot>'


def our_craft() -> onorbit.Simulation:
    slosh, limits = {"shape": "sphere", "radius": 0.5, "damping_ratio": 0}, {"max_torque": 1, "max_speed": 1000}
    model = {
        "name": "craft",
        "angular_velocity": SPIN,
        "tanks": [{"name": "fuel", "propellant": PROPELLANT, "position": TANK, "slosh": slosh}],
        "wheels": [{"name": f"wheel{number}", **each, **limits} for number, each in enumerate(WHEELS)],
    }
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "craft.urdf")).write_text(urdf())
        sim = onorbit.load({"step": STEP, "models": [model | {"file": str(path)}]})
    sim.device("craft::wheels").set_torques(TORQUES)
    sim.device("craft_hub_link").timeout = 2 * DURATION
    sim.device("craft_hub_link").set_wrench(FORCE)
    return sim


def their_craft(bob: float, length: float) -> dict[str, Any]:
    def of_point(mass: float, at: np.ndarray) -> np.ndarray:
        return mass * (at @ at * np.eye(3) - np.outer(at, at))

    still = PROPELLANT - bob  # at the tank's centre
    center = still * np.array(TANK) / (MASS + still)
    inertia = np.diag(MOMENTS) + of_point(MASS, center) + of_point(still, TANK - center)
    inertia += sum(each["inertia"] * np.outer(each["axis"], each["axis"]) for each in WHEELS)
    return {
        "step": STEP,
        "mass": MASS + still,
        "center": center.tolist(),
        "inertia": inertia.tolist(),
        "spin": SPIN,
        "force": FORCE,
        "panels": [
            PANEL | {"hinge": place, "axes": Rotation.from_euler("z", yaw).as_matrix().T.tolist()}
            for place, yaw in HINGES.values()
        ],
        "pendulum": {"mass": bob, "length": length, "pivot": TANK},
        "wheels": WHEELS,
        "torques": TORQUES,
    }


def main() -> bool:
    sim = our_craft()
    tank = sim.device("craft_fuel_tank")
    case = their_craft(tank.read().slosh_mass, length := tank.read().length)
    seconds, sizes, differences = [], [], []
    command = [python_with(*BASILISK), Path(__file__).parent / "helpers" / "basilisk_effectors.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as basilisk:
        print(json.dumps(case), file=basilisk.stdin, flush=True)
        for stop in range(TURN, DURATION + 1, TURN):
            print(stop, file=basilisk.stdin, flush=True)
            answer = json.loads(basilisk.stdout.readline())
            began = time.process_time()
            sim.advance(TURN)
            seconds.append((time.process_time() - began, answer["seconds"]))
            attitude = Rotation.from_quat(sim.link("craft::hub").state("world").orientation)
            hinges = np.array([sim.joint(f"craft::{name}").position for name in HINGES])
            rod = tank.read().displacement / length - (0, 0, 1)
            sizes.append((attitude.magnitude(), np.abs(hinges).max(), np.arccos(-rod[2])))
            turn = (attitude.inv() * Rotation.from_mrp(answer["attitude"])).magnitude()
            differences.append((turn, np.abs(hinges - answer["hinges"]).max(), np.linalg.norm(rod - answer["rod"])))

    passes = [
        verdict(f"worst difference of {name} in rad", worst, 1e-6, f"it moves by {size:.2g} rad")
        for name, worst, size in zip(
            ("the attitude", "a hinge", "the pendulum"), np.max(differences, axis=0), np.max(sizes, axis=0), strict=True
        )
    ]
    ours, theirs = np.median(seconds, axis=0) / TURN * STEP * 1e6
    detail = f"onorbit {ours:.1f} µs, Basilisk {theirs:.1f} µs, so {theirs / ours:.2f} times as fast"
    return all([*passes, verdict("step / Basilisk's", ours / theirs, 1 / 2, detail)])


if __name__ == "__main__":
    sys.exit(not main())
