"""Thrusters in the syntax with <rotor_dynamics> and <thrust_model>, and in the older one with only <specs>."""

import math
from dataclasses import replace

import numpy as np

from onorbit.base.errors import InputError
from onorbit.model import actuators
from onorbit.model.actuators import FluidThrust, PiRotor, Propeller, QuadraticThrust, Rotor, TableThrust, ThrustModel
from onorbit.model.inertia import solid_moments
from onorbit.model.shapes import Mesh
from onorbit.model.stonefish.geometry import Library
from onorbit.model.stonefish.node import Node

THRUSTERS = ("thruster", "propeller", "simple_thruster")
UNLIMITED_THRUST = 1e6  # N
NOMINAL_DIAMETER = 0.1  # m, of a thruster whose thrust does not depend on it


def read_thruster(
    actuator: Node, kind: str, link: str, watchdog: float | None, library: Library
) -> tuple[Propeller, Mesh | None]:
    """Also return its propeller's mesh."""
    specs, blades = actuator.child("specs"), actuator.child("propeller")
    mesh = library.files.mesh(blades.child("mesh"), is_needed=False) if blades.child("mesh") else None
    right_handed = blades.flag("right", True)
    diameter = blades.size("diameter", NOMINAL_DIAMETER if kind == "simple_thruster" else None)
    is_modern = kind == "thruster" and (specs.has("max_setpoint") or not specs.has("max_rpm"))
    inverted = specs.flag("inverted_setpoint" if is_modern else "inverted", False)
    if kind != "propeller" and library.has_ocean is False:
        actuator.warn(f"with no ocean, Stonefish's '{actuator.name}' has no thrust. Here it works in any fluid")

    def made(max_input: float, rotor: Rotor, thrust: ThrustModel) -> Propeller:
        pose = actuator.child("origin").pose
        bare = Propeller(actuator.name, link, pose, diameter, max_input, rotor, thrust, right_handed, inverted)
        return replace(bare, fluid="air" if kind == "propeller" else "water", watchdog=watchdog, where=actuator.where)

    if kind == "simple_thruster":
        lower, upper = _thrust_limits(specs)
        limits = (-upper, -lower) if inverted else (lower, upper)  # the setpoint is limited before it is inverted
        simple = made(max(map(abs, limits)), actuators.InstantRotor(), TableThrust(limits, limits))
        return replace(simple, normalized=False, right_handed=True), mesh
    if not is_modern:
        forward, torque = specs.number("thrust_coeff"), specs.number("torque_coeff")
        if kind == "propeller":
            thrust = FluidThrust(forward, forward, torque, actuators.AIR_THRUST_SLOPE, 0.0)
        else:
            thrust = FluidThrust(forward, specs.number("thrust_coeff_backward", forward), torque)
        return made(specs.size("max_rpm") * math.tau / 60, PiRotor(), thrust), mesh
    max_input = specs.size("max_setpoint")
    if not specs.has("normalized_setpoint"):
        text = f'setpoints run to ±{max_input:g}, as in Stonefish. With normalized_setpoint="true" they run to ±1'
        actuator.notes.add("info", text, specs.where)
    thruster = made(max_input, _rotor(actuator, mesh, library), _thrust(actuator.child("thrust_model")))
    return replace(thruster, normalized=specs.flag("normalized_setpoint", False), max_speed=2 * max_input), mesh


def _thrust_limits(specs: Node) -> tuple[float, float]:
    for names in (("lower_thrust_limit", "upper_thrust_limit"), ("lower_limit", "upper_limit")):
        if all(map(specs.has, names)):
            if "lower_limit" in names:
                specs.warn("these limits hold, though Stonefish reads only lower_thrust_limit and upper_thrust_limit")
            if (lower := specs.number(names[0])) < (upper := specs.number(names[1])):
                return lower, upper
    return -UNLIMITED_THRUST, UNLIMITED_THRUST


def _rotor(actuator: Node, mesh: Mesh | None, library: Library) -> Rotor:
    dynamics = actuator.child("rotor_dynamics")

    def values(*tags: str) -> list[float]:
        return [dynamics.child(tag).number("value") for tag in tags]

    match dynamics.choice("type", ("zero_order", "first_order", "yoerger", "bessa", "mechanical_pi")):
        case "zero_order":
            return actuators.InstantRotor()
        case "first_order":
            return actuators.LagRotor(*values("time_constant"))
        case "yoerger":
            return actuators.YoergerRotor(*values("alpha", "beta"))
        case "bessa":
            return actuators.BessaRotor(*values("jmsp", "kv1", "kv2", "kt", "rm"))
    if stated := dynamics.child("rotor_inertia", "propeller_inertia"):
        inertia = stated.size("value")
        if stated.tag == "propeller_inertia":
            stated.warn("this inertia holds, as in Stonefish's manual. Stonefish reads only <rotor_inertia>")
    else:
        volume, _, covariance = solid_moments(mesh) if mesh else (0.0, None, np.zeros((3, 3)))
        if not volume:
            mend = 'Give <rotor_inertia value="..."/>, in kg·m².'
            raise InputError("the rotor's inertia needs a closed mesh of the propeller", dynamics.where, mend)
        mass = library.materials.density(actuator.child("propeller")) * volume
        inertia = mass * float(covariance[1, 1] + covariance[2, 2])
    kp, ki = values("kp", "ki")
    return PiRotor(inertia, kp, ki, dynamics.child("ilimit", "ilim").number("value"))


def _thrust(model: Node) -> ThrustModel:
    kind = model.choice("type", ("quadratic", "deadband", "linear_interpolation", "fluid_dynamics"))
    if kind == "linear_interpolation":
        speeds, thrusts = model.child("input").numbers("value"), model.child("output").numbers("value")
        if len(speeds) != len(thrusts):
            cause = f"<input> has {len(speeds)} values and <output> has {len(thrusts)}"
            raise InputError(cause, model.where, "Give one thrust for each speed.")
        return TableThrust(speeds, thrusts)
    coefficient = model.child("thrust_coeff")
    if coefficient.has("value") and (kind == "quadratic" or not coefficient.has("forward")):
        forward = reverse = coefficient.number("value")
    else:
        forward = coefficient.number("forward")
        reverse = coefficient.number("reverse", forward)
    if kind == "fluid_dynamics":
        return FluidThrust(forward, reverse, model.child("torque_coeff").number("value"))
    if kind == "quadratic":
        return QuadraticThrust(forward, reverse)
    return QuadraticThrust(forward, reverse, *map(model.child("deadband").number, ("lower", "upper")))
