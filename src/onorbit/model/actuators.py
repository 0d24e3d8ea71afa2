"""The thrusters, tanks, wheels and servos that a model declares, and their topics.

Links and joints are named as in the model. Every actuator acts along the x axis of its `pose`, which is in its
link's frame. Numbers are SI, and a rotor's speed ω is in rad/s. Their ranges are checked when a scene is set up.
Parts marked "Stonefish" say how its XML maps onto the fields.
"""

import math
from dataclasses import dataclass
from typing import Literal

from onorbit.base.errors import NOWHERE, Location
from onorbit.base.pose import IDENTITY, Pose, Vector


@dataclass(frozen=True)
class InstantRotor:
    """ω = u, the rotor's input. Stonefish: `zero_order`."""


@dataclass(frozen=True)
class LagRotor:
    """time_constant · ω̇ = u − ω. Stonefish: `first_order`."""

    time_constant: float


@dataclass(frozen=True)
class YoergerRotor:
    """ω̇ = beta · u − alpha · ω|ω|, where u is a torque. Stonefish: `yoerger`."""

    alpha: float
    beta: float


@dataclass(frozen=True)
class BessaRotor:
    """jmsp · ω̇ = u · kt / rm − kv1 · ω − kv2 · ω|ω|, where u is a voltage. Stonefish: `bessa`."""

    jmsp: float
    kv1: float
    kv2: float
    kt: float
    rm: float


@dataclass(frozen=True)
class PiRotor:
    """inertia · ω̇ = kp · (u − ω) + ki · ∫(u − ω) − the fluid's torque, with the integral within ±integral_limit.

    Stonefish: `mechanical_pi`, with <kp>, <ki>, <ilimit> (<ilim> in its manual) and <rotor_inertia>
    (<propeller_inertia> in its manual). With no inertia given it takes that of the propeller's mesh about x.
    The defaults are the fixed values that go with `<specs max_rpm>`.
    """

    inertia: float = 1.0
    kp: float = 8.0
    ki: float = 3.0
    integral_limit: float = 2.0  # rad


@dataclass(frozen=True)
class QuadraticThrust:
    """With s = ω|ω|: forward · (s − upper) above the dead band, reverse · (s − lower) below it. No torque.

    Stonefish: `deadband`, and `quadratic`, whose <thrust_coeff value> gives both coefficients.
    """

    forward: float
    reverse: float
    lower: float = 0.0  # (rad/s)²
    upper: float = 0.0


@dataclass(frozen=True)
class TableThrust:
    """Linear between the points and level beyond them. No torque. Stonefish: `linear_interpolation`."""

    speeds: tuple[float, ...]  # rising
    thrusts: tuple[float, ...]


@dataclass(frozen=True)
class FluidThrust:
    """With n in turns per second, positive when it pushes forward, and v the speed through the fluid along x:

    thrust = ρ D³ |n| (k D n + thrust_slope · v), where k is `forward` or `reverse` by the sign of n
    torque = ∓ρ D⁴ |n| (torque · D n + torque_slope · v), with − for a right hand

    Stonefish: `fluid_dynamics`, and a `thruster` with `<specs thrust_coeff torque_coeff>`, whose one coefficient serves
    both ways unless it has `thrust_coeff_backward`. Its `propeller`, for air, has AIR_THRUST_SLOPE and torque_slope 0.
    """

    forward: float
    reverse: float
    torque: float
    thrust_slope: float | None = None  # None is −forward
    torque_slope: float | None = None  # None is −torque


AIR_THRUST_SLOPE = -0.095 / 0.8

Rotor = InstantRotor | LagRotor | YoergerRotor | BessaRotor | PiRotor
ThrustModel = QuadraticThrust | TableThrust | FluidThrust


@dataclass(frozen=True)
class Propeller:
    """The rotor's input is u = setpoint × max_input, negated if `inverted`. Positive ω turns about +x, and pushes
    a right-handed propeller's link along +x and a left-handed one's along −x.

    Stonefish: a `thruster` (fluid "water") or a `propeller` (fluid "air"); `right_handed` is <propeller right>.
    - `<specs max_setpoint inverted_setpoint normalized_setpoint>`: max_input = max_setpoint, max_speed = twice that,
      and `normalized` is false unless it says otherwise.
    - `<specs max_rpm inverted>`: max_input = max_rpm · 2π / 60, rotor = PiRotor(), and a FluidThrust.
    - A `simple_thruster` is commanded in newtons: InstantRotor(), TableThrust(limits, limits), normalized=False,
      right_handed=True, and max_input the larger of the limits' sizes.
    """

    name: str
    link: str
    pose: Pose
    diameter: float
    max_input: float
    rotor: Rotor
    thrust: ThrustModel
    right_handed: bool = True
    inverted: bool = False
    normalized: bool = True  # if not, the setpoint is u itself, within ±max_input
    max_speed: float = math.inf  # of the rotor
    fluid: Literal["air", "water", "any"] | None = None  # what it was made for; None is the scenario's medium
    watchdog: float | None = None  # s with no command, after which the setpoint is 0. Stonefish: <watchdog timeout> > 0
    where: Location = NOWHERE


@dataclass(frozen=True)
class Plume:
    """A rocket's exhaust, as a point source. The gas that is not reflected sticks."""

    gamma: float
    limit_angle: float  # rad
    specular: float = 0.0
    diffuse: float = 0.0


@dataclass(frozen=True)
class Rocket:
    """Pushes its link along +x. Its setpoint, from 0 to 1, is its throttle, or its duty if it has a `pwm_frequency`."""

    name: str
    link: str
    pose: Pose
    max_thrust: float
    pwm_frequency: float | None = None  # Hz
    min_impulse: float = 0.0  # N·s
    rise_time: float = 0.0  # to 90 % of a change in thrust
    specific_impulse: float | None = None  # s
    tank: str | None = None  # with none it never runs dry, and no mass changes
    watchdog: float | None = None
    where: Location = NOWHERE
    plume: Plume | None = None  # with none its exhaust strikes nothing


@dataclass(frozen=True)
class SpringSlosh:
    mass_fraction: float
    frequency: float  # rad/s
    damping_ratio: float


@dataclass(frozen=True)
class PendulumSlosh:
    """The liquid lies at the bottom of a sphere or an upright cylinder."""

    radius: float
    height: float | None  # None for a sphere
    axis: Vector  # unit, from the bottom to the top
    density: float
    viscosity: float  # kinematic
    damping_ratio: float | None  # None: that of a bare wall

    @property
    def capacity(self) -> float:
        return self.density * math.pi * self.radius**2 * (self.height or 4 / 3 * self.radius)


@dataclass(frozen=True)
class Tank:
    """A uniform ball of propellant, whose mass comes on top of its link's."""

    name: str
    link: str
    propellant: float  # kg
    position: Vector | None = None  # in the link's frame; None is its centre of mass
    radius: float = 0.0
    where: Location = NOWHERE
    slosh: SpringSlosh | PendulumSlosh | None = None
    blow_down: tuple[float, float] = (1.0, 1.0)  # the first pressure over the last, and the polytropic exponent

    @property
    def pose(self) -> Pose:
        return Pose(self.position or (0.0, 0.0, 0.0))


@dataclass(frozen=True)
class Wheel:
    """A reaction wheel. Its link's inertial includes all of it but for `inertia`, which is about its axis."""

    name: str
    link: str
    inertia: float
    max_torque: float
    max_speed: float
    pose: Pose = IDENTITY
    speed: float = 0.0  # at time 0, against the link
    friction: float = 0.0  # N·m, as is the next
    static_friction: float = 0.0
    stribeck_speed: float = 1.0
    viscous_friction: float = 0.0
    static_imbalance: float = 0.0  # kg·m
    dynamic_imbalance: float = 0.0  # kg·m²
    imbalance_phases: tuple[float, float] = (0.0, 0.0)
    where: Location = NOWHERE


@dataclass(frozen=True)
class Servo:
    """Stonefish: a `servo`, with the attributes of its <controller> as they stand.

    The gains have no unit. Each of Stonefish's steps h changes the joint's speed by position_gain · error / h +
    velocity_gain · speed error, as far as `max_torque` allows.
    """

    name: str
    joint: str
    position_gain: float = 1.0
    velocity_gain: float = 1.0
    max_torque: float = math.inf  # N·m or N
    max_velocity: float = math.inf  # also where Stonefish's is absent or not positive
    initial_position: float | None = None  # <initial position>: the first target. None holds the joint where it starts
    watchdog: float | None = None  # s with no command, after which a velocity command becomes 0
    where: Location = NOWHERE


@dataclass(frozen=True)
class JointMotor:
    """MJCF: the actuators of a joint, as a servo with gains in its units. It starts with the command `target`."""

    joint: str
    mode: Literal["position", "velocity", "effort"]
    target: float
    p: float = 0.0
    d: float = 0.0
    where: Location = NOWHERE


@dataclass(frozen=True)
class ActuatorTopics:
    """Stonefish: the `servos` and `thrusters` attributes of a robot's one <ros_publisher> or <ros_subscriber>."""

    servos: str | None = None
    thrusters: str | None = None
    where: Location = NOWHERE


@dataclass(frozen=True)
class Actuators:
    """Thrusters and servos are in the order of their declaration, which is their order in messages."""

    thrusters: tuple[Propeller | Rocket, ...] = ()
    tanks: tuple[Tank, ...] = ()
    wheels: tuple[Wheel, ...] = ()
    servos: tuple[Servo, ...] = ()
    published: ActuatorTopics = ActuatorTopics()
    subscribed: ActuatorTopics = ActuatorTopics()
    motors: tuple[JointMotor, ...] = ()
