"""ETS-VII's manoeuvre in onorbit and in Basilisk's MuJoCo module, taking turns: the cost of a step, and the error.

Both fly the example's model and gains around a point-mass Earth, by fourth-order Runge-Kutta at 10 ms, with gravity
and continuous PD servos evaluated at every stage. Neither has drag or records anything. The wait before the
manoeuvre is cut to 10 s.

- onorbit also gives each link its own gradient torque, holds the servos to their effort and speed limits, and keeps
  its collision shapes and joint limits.
- Basilisk has `NBodyGravity` on each body, which is a force at its centre of mass and no torque. Its servos are
  MuJoCo's position actuators, with interpolators for the three that move. Its model has no shapes and no limits, and
  its integrator has its default settings.
- Its servos have no input for a velocity, so their position is commanded ahead by d/p times that velocity, which
  gives the same effort.

Each is compared with the whole physics, and Basilisk also with the physics that it models.
The first run installs Basilisk from PyPI into `.venv-basilisk`.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio
import xacrodoc
from helpers import orbiting_reference
from helpers.peers import BASILISK, python_with
from timing import load, verdict

import onorbit

HERE = Path(__file__).parent

BASE, JOINTS = "base_link", [f"joint{number}" for number in range(1, 7)]
P, D = np.array([2000, 3000, 2000, 1000, 500, 50]), np.array([200, 500, 250, 80, 50, 4])
KNOTS = np.array([0, 10, 32.6, 72, 94.6, 110])  # s
POSES = np.outer([0, 0, 1, 1, 0, 0], [0, 0.2638, -0.3207, 0.0568, 0, 0])
SPEEDS = np.diff(POSES, axis=0) / np.diff(KNOTS)[:, None]
JUMP = 1e-6  # s in which Basilisk's command jumps, since its interpolator has no steps
TURN = 2  # s of flight that each side takes in turn


def as_mjcf(urdf: str) -> str:
    """The chain of links, as Pinocchio reads it, with a position actuator on each joint."""

    def words(values: Any) -> str:
        return " ".join(map(repr, np.ravel(values).tolist()))

    model, bodies = pinocchio.buildModelFromXML(urdf, pinocchio.JointModelFreeFlyer()), ""
    data = model.createData()
    pinocchio.forwardKinematics(model, data, pinocchio.neutral(model))
    for index in range(model.njoints - 1, 0, -1):
        pose, inertia, name = model.jointPlacements[index], model.inertias[index], model.names[index]
        moments = inertia.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        joint = (
            f'<joint name="{name}" axis="{words(data.joints[index].S.ravel()[3:])}"/>' if index > 1 else "<freejoint/>"
        )
        bodies = (
            f'<body name="{f"after_{name}" if index > 1 else BASE}" pos="{words(pose.translation)}" '
            f'xyaxes="{words(pose.rotation.T[:2])}">{joint}<inertial pos="{words(inertia.lever)}" '
            f'mass="{inertia.mass!r}" fullinertia="{words(moments)}"/>{bodies}</body>'
        )
    servos = "".join(
        f'<position name="{j}" joint="{j}" kp="{p}" kv="{d}"/>' for j, p, d in zip(JOINTS, P, D, strict=True)
    )
    return f'<mujoco><option gravity="0 0 0"/><worldbody>{bodies}</worldbody><actuator>{servos}</actuator></mujoco>'


def led_commands() -> dict[str, list[list[float]]]:
    """The (time, position) points of each joint that moves."""
    times = np.column_stack([KNOTS[:-1] + JUMP / 2, KNOTS[1:] - JUMP / 2]).ravel()
    led = np.stack([POSES[:-1] + D / P * SPEEDS, POSES[1:] + D / P * SPEEDS], axis=1).reshape(len(times), -1)
    return {name: np.column_stack([times, own]).tolist() for name, own in zip(JOINTS, led.T, strict=True) if own.any()}


def efforts(time: float, inside: float, positions: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    piece = np.searchsorted(KNOTS, inside) - 1
    return P * (POSES[piece] + SPEEDS[piece] * (time - KNOTS[piece]) - positions) + D * (SPEEDS[piece] - velocities)


def worst_angle(found: dict[float, Any], reference: dict[float, np.ndarray]) -> float:
    chords = (
        min(np.linalg.norm(q - reference[time]), np.linalg.norm(q + reference[time])) for time, q in found.items()
    )
    return 4 * np.arcsin(max(chords) / 2)


def main() -> bool:
    path = onorbit.example_path("ets7")
    points = [{"time": time, "positions": pose} for time, pose in zip(KNOTS.tolist(), POSES.tolist(), strict=True)]
    overrides = {
        "environment.drag": False,
        "models.ets7.servos": {name: {"p": int(p), "d": int(d)} for name, p, d in zip(JOINTS, P, D, strict=True)},
        "models.ets7.trajectories": [{"joints": JOINTS, "interpolation": "linear", "points": points}],
    }
    sim, urdf = load(path, overrides), xacrodoc.XacroDoc.from_file(path.parent / "ets7.urdf.xacro").to_urdf_string()
    base = sim.link(f"ets7::{BASE}")
    first, origin = base.state("eci"), (sim.orbit.position, sim.orbit.velocity)
    own_spin = pinocchio.Quaternion(first.orientation).toRotationMatrix().T @ first.angular_velocity
    case = {
        "mjcf": as_mjcf(urdf),
        "base": BASE,
        "step": sim.step,
        "mu": orbiting_reference.MU,
        "commands": led_commands(),
    }
    case |= {name: value.tolist() for name, value in (vars(first) | {"own_spin": own_spin}).items()}

    attitudes: dict[str, dict[float, Any]] = {"onorbit": {}, "Basilisk": {}}
    seconds: dict[str, list[float]] = {"onorbit": [], "Basilisk": []}
    command = [python_with(*BASILISK), HERE / "helpers" / "basilisk_flight.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as basilisk:
        print(json.dumps(case), file=basilisk.stdin, flush=True)
        for stop in range(TURN, int(KNOTS[-1]) + 1, TURN):
            print(stop, file=basilisk.stdin, flush=True)
            answer = json.loads(basilisk.stdout.readline())
            began = time.process_time()
            sim.advance(TURN)
            seconds["onorbit"].append(time.process_time() - began)
            seconds["Basilisk"].append(answer["seconds"])
            attitudes["onorbit"][stop], attitudes["Basilisk"][stop] = (
                base.state("eci").orientation,
                answer["orientation"],
            )

    start = (
        np.concatenate([np.zeros(3), first.orientation, np.zeros(6)]),
        np.concatenate([np.zeros(3), own_spin, np.zeros(6)]),
    )
    times = sorted({*KNOTS.tolist(), *attitudes["onorbit"]})
    whole, forces_only = (orbiting_reference.fly(urdf, origin, start, times, efforts, own) for own in (True, False))
    errors = {name: worst_angle(found, whole) for name, found in attitudes.items()}
    print(f"Basilisk's worst attitude error: {errors['Basilisk']:.2g} rad,", end=" ")
    print(f"or {worst_angle(attitudes['Basilisk'], forces_only):.2g} rad if links have no gradient torque of their own")

    ours, theirs = (np.median(seconds[name]) / TURN * sim.step * 1e6 for name in ("onorbit", "Basilisk"))
    detail = f"onorbit {ours:.1f} µs, Basilisk {theirs:.1f} µs, so {theirs / ours:.2f} times as fast"
    return all(
        [
            verdict("onorbit's worst attitude error in rad", errors["onorbit"], 1e-6),
            verdict("step / Basilisk's", ours / theirs, 1 / 2.5, detail),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
