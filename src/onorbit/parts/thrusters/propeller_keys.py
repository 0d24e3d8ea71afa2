"""The keys of a propeller's `rotor` and `thrust`."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat

from onorbit.base.keys import Keys


class ZeroOrderKeys(Keys):
    type: Literal["zero_order"] = "zero_order"
    """The rotor's speed is its input, at once."""


class FirstOrderKeys(Keys):
    type: Literal["first_order"]
    """The rotor's speed follows its input with a lag."""
    time_constant: NonNegativeFloat
    """Of that lag, in s."""


class YoergerKeys(Keys):
    type: Literal["yoerger"]
    """The input u is a torque, and the speed ω in rad/s has the rate beta·u − alpha·ω|ω|."""
    alpha: PositiveFloat
    """Of the quadratic loss, in 1/rad."""
    beta: PositiveFloat
    """The acceleration for a unit of input, in rad/s²."""


class BessaKeys(Keys):
    type: Literal["bessa"]
    """The input u is a voltage, and the rotor's torque is u·kt/rm − kv1·ω − kv2·ω|ω|."""
    jmsp: PositiveFloat
    """The inertia of motor, shaft and propeller, in kg·m²."""
    kv1: NonNegativeFloat
    """The linear loss, in N·m per rad/s."""
    kv2: NonNegativeFloat
    """The quadratic loss, in N·m per (rad/s)²."""
    kt: PositiveFloat
    """The motor's torque constant, in N·m/A."""
    rm: PositiveFloat
    """The resistance of its winding, in Ω."""


class MechanicalPiKeys(Keys):
    type: Literal["mechanical_pi"]
    """A PI loop holds the speed to the input, against the fluid's torque."""
    inertia: PositiveFloat
    """Of the rotor, in kg·m²."""
    kp: PositiveFloat
    """In N·m for each rad/s of error."""
    ki: NonNegativeFloat
    """In N·m for each rad of integrated error."""
    integral_limit: NonNegativeFloat
    """Of the integrated error, in rad."""


class QuadraticKeys(Keys):
    type: Literal["quadratic"]
    """The thrust goes with the square of the speed, and there is no torque."""
    forward: PositiveFloat
    """In N per (rad/s)²."""
    reverse: NonNegativeFloat | None = None
    """The same for a negative speed. By default it is `forward`."""
    deadband: tuple[float, float] = (0.0, 0.0)
    """The lower and upper end of ω|ω| between which there is no thrust, in (rad/s)²."""


class InterpolationKeys(Keys):
    type: Literal["linear_interpolation"]
    """The thrust comes from a table, which is level beyond its ends, and there is no torque."""
    speeds: tuple[float, ...]
    """In rad/s, rising."""
    thrusts: tuple[float, ...]
    """In N, one for each speed."""


class FluidDynamicsKeys(Keys):
    type: Literal["fluid_dynamics"]
    """Thrust and torque depend on the fluid's density and on the speed through it."""
    forward: PositiveFloat
    """The thrust coefficient: at rest, the thrust over ρ·D⁴·n², with n in turns per second."""
    reverse: NonNegativeFloat | None = None
    """The same when it pushes backwards. By default it is `forward`."""
    torque: NonNegativeFloat = 0.0
    """The torque coefficient: at rest, the torque over ρ·D⁵·n²."""


RotorKeys = ZeroOrderKeys | FirstOrderKeys | YoergerKeys | BessaKeys | MechanicalPiKeys
ThrustKeys = QuadraticKeys | InterpolationKeys | FluidDynamicsKeys
