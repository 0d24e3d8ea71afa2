"""One off-centre impact with friction between two free craft, in onorbit and integrated by SciPy.

A chaser's spherical tip strikes a tank on a tumbling target obliquely. The tip slides along a curve and then sticks.
Both craft start with their principal axes along the world's, and the centre of mass at their origin.
"""

from typing import Any

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

import onorbit
from tests.scenes import link, robot, simulate

MATERIAL = {"stiffness": 1e6, "restitution": 0.6, "friction": 0.3}
DURATION = 0.06  # s. They touch from 5 ms to 57 ms, so free flight is little of it
CHASER = {"mass": 1500.0, "moments": [900.0, 700.0, 1100.0], "radius": 0.05, "center": [2.0, 0.4, -0.3]}
CHASER |= {"position": [0.0, 0.0, 0.0], "velocity": [0.1, 0.04, -0.03], "angular_velocity": [0.004, -0.003, 0.002]}
TARGET = {"mass": 410.0, "moments": [160.0, 210.0, 290.0], "radius": 0.4, "center": [-0.6, 0.35, 0.25]}
TARGET |= {"position": [3.0505, 0.05, -0.55], "velocity": [0.0, 0.0, 0.0], "angular_velocity": [0.02, -0.01, 0.015]}
CRAFT = CHASER, TARGET
START = np.array([[one["velocity"], one["angular_velocity"]] for one in CRAFT])

# {"peak": the largest whole force in N, "velocities": each craft's final linear and angular one, in the world's axes}
Outcome = dict[str, Any]


def differences(found: Outcome, wanted: Outcome) -> tuple[float, float]:
    """Return the relative error of the peak, and the worst of a velocity as a share of its change."""
    errors = np.linalg.norm(np.subtract(found["velocities"], wanted["velocities"]), axis=-1)
    changes = np.linalg.norm(wanted["velocities"] - START, axis=-1)
    return abs(found["peak"] / wanted["peak"] - 1), float((errors / changes).max())


def scene(**keys: Any) -> onorbit.Simulation:
    models = []
    for one in CRAFT:
        shape = f'<sphere radius="{one["radius"]}"/>'
        xml = robot(link("base", one["mass"], one["moments"], shape=shape, shape_at=one["center"]))
        models.append({"xml": xml} | {key: one[key] for key in ("position", "velocity", "angular_velocity")})
    models[0]["links"] = {"base": {"contact": MATERIAL}}
    peak = {"name": "peak", "measure": "contact_force", "of": "craft", "below": 1e9}
    return simulate(*models, requirements=[peak], **keys)


def outcome_of(sim: onorbit.Simulation) -> Outcome:
    states = [model.state("world") for model in sim.models.values()]
    velocities = [[state.velocity, state.angular_velocity] for state in states]
    return {"peak": sim.mission.verdicts[0].value, "velocities": np.array(velocities)}


def hysteresis() -> float:
    """The d of F = k·δ·(1 + d·δ̇/v) that gives the restitution head on."""
    e = MATERIAL["restitution"]
    return brentq(lambda d: np.log((1 + d) / (1 - d * e)) - d * (1 + e), 1e-3, 1 / e - 1e-9, xtol=1e-14)


def _geometry(state: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the depth, the normal, the chaser's velocity past the target there, and each craft's arm and axes."""
    rows = state.reshape(2, 13)
    axes = Rotation.from_quat(rows[:, 3:7]).as_matrix()
    tip, tank = (row[:3] + turn @ one["center"] for row, turn, one in zip(rows, axes, CRAFT, strict=True))
    distance = np.linalg.norm(tank - tip)
    depth, normal = CHASER["radius"] + TARGET["radius"] - distance, (tank - tip) / distance
    arms = tip + (CHASER["radius"] - depth / 2) * normal - rows[:, :3]
    own, other = rows[:, 7:10] + np.cross(rows[:, 10:], arms)
    return depth, normal, own - other, arms, axes


def integrated(creep: float = 1e-7) -> Outcome:
    """Newton's and Euler's equations, with Coulomb's friction smoothed below the speed `creep`.

    The outcome also has the speed of `impact`, and the `slips` at even times from first touch to parting.
    """

    def force(state: np.ndarray, impact: float) -> np.ndarray:
        depth, normal, velocity, *_ = _geometry(state)
        closing = velocity @ normal
        pushing = MATERIAL["stiffness"] * max(depth, 0) * max(1 + d * closing / impact, 0)
        slip = velocity - closing * normal
        return pushing * (normal + MATERIAL["friction"] * slip / np.sqrt(slip @ slip + creep**2))

    def rates(_: float, state: np.ndarray, impact: float) -> np.ndarray:
        on_target, (*_, arms, axes), found = force(state, impact), _geometry(state), []
        for one, row, arm, turn, own in zip(
            CRAFT, state.reshape(2, 13), arms, axes, (-on_target, on_target), strict=True
        ):
            spin, inertia = row[10:], turn * one["moments"] @ turn.T
            turning = [*(row[6] * spin + np.cross(spin, row[3:6])), -spin @ row[3:6]]
            torque = np.cross(arm, own) - np.cross(spin, inertia @ spin)
            found += [row[7:10], 0.5 * np.array(turning), own / one["mass"], np.linalg.solve(inertia, torque)]
        return np.concatenate(found)

    def surface(_: float, state: np.ndarray, __: float) -> float:
        return _geometry(state)[0]

    d, time, impact, pieces = hysteresis(), 0.0, np.inf, []
    state = np.ravel([[*one["position"], 0, 0, 0, 1, *one["velocity"], *one["angular_velocity"]] for one in CRAFT])
    for surface.direction in (1, -1, 1):  # the approach, the impact and the parting
        surface.terminal = True
        keys = {"events": surface, "args": (impact,), "dense_output": True, "rtol": 1e-9, "atol": 1e-11}
        pieces.append(solve_ivp(rates, (time, DURATION), state, "BDF", **keys))
        time, state = pieces[-1].t[-1], pieces[-1].y[:, -1]
        if len(pieces) == 1:
            impact = np.dot(*_geometry(state)[1:3])
    touching = pieces[1].sol(np.linspace(*pieces[1].t[[0, -1]], 2001)).T
    return {
        "peak": max(np.linalg.norm(force(each, impact)) for each in touching),
        "velocities": state.reshape(2, 13)[:, 7:].reshape(2, 2, 3),
        "impact": float(impact),
        "slips": np.array([np.linalg.norm(np.cross(*_geometry(each)[1:3])) for each in touching[::20]]),
    }
