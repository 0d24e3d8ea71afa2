"""Rockets, wheels and propellers against closed forms, conservation laws and a wheel on a real joint."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from tests.scenes import LOW_ORBIT, MEAN_MOTION, angle_between, history, joint, link, robot, simulate
from validation.case import Case

G0 = 9.80665


def cases() -> Iterator[Case]:
    for check in CHECKS:
        yield from check()


def rocket_equation() -> Iterator[Case]:
    dry, propellant, thrust, exhaust, seconds = 40.0, 60.0, 4900.0, 220 * G0, 30
    sim = simulate(
        {
            "xml": robot(link("base", dry, (5, 6, 7))),
            "thrusters": [{"name": "main", "direction": [1, 0, 0], "max_thrust": thrust, "specific_impulse": 220}],
            "tanks": [{"name": "tank", "propellant": propellant}],
        }
    )
    sim.device("craft::thrusters").set([1])
    sim.advance(seconds)
    state, gain = sim.model("craft").state("world"), exhaust * math.log(1 + propellant / dry)
    error = abs(state.velocity[0] / gain - 1)
    yield Case("Speed after burning 60 % of the mass, to a dry tank", "Tsiolkovsky's equation", error, 1e-6, "relative")
    flow = thrust / exhaust
    distance = exhaust * propellant / flow - gain * dry / flow + gain * (seconds - propellant / flow)
    yield Case("Distance in that flight", "its integral", abs(state.position[0] / distance - 1), 1e-6, "relative")


def clohessy_wiltshire_hop() -> Iterator[Case]:
    """Two radial pulses, each shorter than a step and half an orbit apart, move a craft 100 m along the track."""
    mass, thrust, steps = 100.0, 50.0, 20000
    step, kick = math.pi / MEAN_MOTION / steps, 100 * MEAN_MOTION / 4
    craft = {
        "xml": robot(link("base", mass)),
        "position": [0, -100, 0],
        "thrusters": [{"name": "down", "direction": [-1, 0, 0], "max_thrust": thrust}],
    }
    sim = simulate(craft, orbit=LOW_ORBIT, step=step, environment={"drag": False})
    for wait in (steps, 1):
        sim.device("craft::thrusters").pulse([mass * kick / thrust])
        sim.advance(wait * step)
    state = sim.model("craft").state("lvlh")
    # Those equations are linear: a point 100 m along y is above the circle, and drifts by 2 cm in this time.
    yield Case("Miss after a 100 m radial hop", "Clohessy-Wiltshire", float(np.linalg.norm(state.position)), 0.03, "m")
    yield Case("Speed left after it", "Clohessy-Wiltshire", float(np.linalg.norm(state.velocity)), 2e-5, "m/s")


def _wheel(name: str, axis: object, **keys: float) -> dict[str, object]:
    return {"name": name, "axis": axis, "inertia": 0.02, "max_torque": 0.2, "max_speed": 600, **keys}


def momentum_exchange() -> Iterator[Case]:
    axes = [[1, 1, 1], [-1, 1, 1], [-1, -1, 1], [1, -1, 1]]
    wheels = [_wheel(f"w{index}", axis, speed=100 * index) for index, axis in enumerate(axes)]
    sim = simulate({"xml": robot(link("base", 50, (4, 5, 7))), "angular_velocity": [0.1, -0.05, 0.2], "wheels": wheels})
    sim.device("craft::wheels").set_torques([0.2, -0.1, 0.05, -0.15])
    momentum = history(sim, 100, rate=10).momentum[:, 0, 3:]
    error = float(np.abs(momentum - momentum[0]).max() / np.linalg.norm(momentum[0]))
    yield Case("Momentum of a tumbling craft as four wheels spin up", "its conservation", error, 1e-8, "relative")


def precession() -> Iterator[Case]:
    """A rocket couple across a wheel's axis, from the rate at which the craft follows it without nodding."""
    stored, torque, seconds = 0.02 * 500, 0.1, 100
    pair = [
        {"name": f"r{side}", "position": [0, 0, side], "direction": [0, -side, 0], "max_thrust": torque / 2}
        for side in (1, -1)
    ]
    wheels = [_wheel("w", [0, 0, 1], speed=500)]
    craft = {"xml": robot(link("base", 10, (1, 1, 1))), "thrusters": pair, "wheels": wheels}
    sim = simulate(craft | {"angular_velocity": [0, torque / stored, 0]})
    sim.device("craft::thrusters").set([1, 1])
    sim.advance(seconds)
    expected = Rotation.from_rotvec([0, torque / stored * seconds, 0]).as_quat()
    error = angle_between(sim.link("craft::base").state("world").orientation, expected)
    yield Case("Precession under a steady torque, through 1 rad", "torque / momentum", error, 1e-9, "rad")


def wheel_on_a_joint() -> Iterator[Case]:
    spin, speed, torque = [0.3, -0.2, 0.1], 10.0, 0.05
    jointed = robot(
        link("base", 50, (4, 5, 7)), link("rim", 2, (0.1, 0.1, 0.2)), joint("axle", "base", "rim", axis=(0, 0, 1))
    )
    real = simulate({"xml": jointed, "angular_velocity": spin, "joint_velocities": {"axle": speed}}, step=0.001)
    real.joint("craft::axle").set_effort(torque)
    wheels = [_wheel("w", [0, 0, 1], inertia=0.2, speed=speed)]
    ours = simulate({"xml": robot(link("base", 52, (4.1, 5.1, 7))), "angular_velocity": spin, "wheels": wheels})
    ours.device("craft::wheels").set_torques([torque])
    for sim in (real, ours):
        sim.advance(20)
    error = angle_between(*(sim.link("craft::base").state("world").orientation for sim in (real, ours)))
    yield Case(
        "Attitude of a tumbling craft with a driven wheel", "onorbit, with the wheel on a hinge", error, 1e-8, "rad"
    )


def shifting_propellant() -> Iterator[Case]:
    """An off-centre tank drains through an off-centre rocket, so the centre of mass and the principal axes move."""
    dry, moments, loaded, radius, thrust, flow, seconds = 30.0, np.diag([3.0, 4, 6]), 20.0, 0.2, 5.0, 0.5, 20
    tank, nozzle, axis = np.array([0.3, -0.2, 0.4]), np.array([-0.5, 0, 0.1]), np.array([1.0, 0, 0])
    rocket = {"name": "r", "position": nozzle, "direction": axis, "max_thrust": thrust}
    sim = simulate(
        {
            "xml": robot(link("base", dry, moments)),
            "thrusters": [rocket | {"specific_impulse": thrust / flow / G0}],
            "tanks": [{"name": "t", "propellant": loaded, "position": tank, "radius": radius}],
        }
    )
    sim.device("craft::thrusters").set([1])
    sim.advance(seconds)

    def spin_rate(time: float, spin: np.ndarray) -> np.ndarray:
        left = loaded - flow * time
        apart = dry * left / (dry + left) * (tank @ tank * np.eye(3) - np.outer(tank, tank))
        inertia = moments + 0.4 * left * radius**2 * np.eye(3) + apart
        shrinking = flow * (0.4 * radius**2 * np.eye(3) + apart * dry / (left * (dry + left)))  # −dI/dt
        arm = nozzle - left / (dry + left) * tank
        torque = np.cross(arm, thrust * axis - flow * np.cross(spin, arm))  # the gas takes its nozzle's velocity along
        in_the_line = flow * np.cross(dry / (dry + left) * tank, arm)  # the momentum of what is on its way there
        return np.linalg.solve(inertia, torque + shrinking @ spin - np.cross(spin, inertia @ spin + in_the_line))

    expected = solve_ivp(spin_rate, (0, seconds), np.zeros(3), "DOP853", rtol=1e-12, atol=1e-14).y[:, -1]
    state = sim.link("craft::base").state("world")
    spin = Rotation.from_quat(state.orientation).inv().apply(state.angular_velocity)
    error = float(np.linalg.norm(spin - expected) / np.linalg.norm(expected))
    yield Case("Spin after half an off-centre tank is burnt", "SciPy, on Euler's equations", error, 1e-4, "relative")


def bollard_pull() -> Iterator[Case]:
    diameter, speed = 0.18, 100.0
    propeller = {
        "name": "p",
        "type": "propeller",
        "direction": [1, 0, 0],
        "diameter": diameter,
        "max_input": speed,
        "rotor": {"type": "first_order", "time_constant": 0.1},
        "thrust": {"type": "fluid_dynamics", "forward": 0.48, "torque": 0.05},
    }
    sim = simulate(
        {"xml": robot(link("base")), "root": "fixed", "thrusters": [propeller]}, environment={"medium": "water"}
    )
    density = sim._scenario.environment.medium.density
    sim.device("craft::thrusters").set([1])
    sim.advance(5)
    sample, scale = sim.device("craft::thrusters").read(), density * (speed / math.tau) ** 2 * diameter**4
    error = max(abs(sample.thrust[0] / (0.48 * scale) - 1), abs(sample.torque[0] / (-0.05 * scale * diameter) - 1))
    yield Case("A propeller's thrust and torque at rest in water", "Stonefish's formulas", error, 1e-12, "relative")


CHECKS = (
    rocket_equation,
    clohessy_wiltshire_hop,
    momentum_exchange,
    precession,
    wheel_on_a_joint,
    shifting_propellant,
    bollard_pull,
)
