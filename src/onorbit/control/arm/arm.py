"""What the task-space law knows and remembers."""

import math

from onorbit.base.block import Discrete, FloatRows, Floats, FloatTables, IntRows, Ints
from onorbit.control.arm.bending import Bending
from onorbit.control.arm.least_squares import Problem
from onorbit.devices.dynamics.equations import Equations
from onorbit.parts.servos.law import ServoLaw
from onorbit.physics.hooks import Component

BY_VELOCITY, BY_ACCELERATION, BY_FORCE = range(3)

IDLE, STARTING, RUNNING, STOPPING = range(4)  # its stages

# The columns of `Arm.joints`. A joint's unit is 1 rad, or the arm's length for a slide.
UNIT, LOWER, UPPER, DAMPING, FRICTION, STIFFNESS, REST = range(7)
# The places in `Arm.gains`.
BANDWIDTH, DAMPING_RATIO, INTEGRAL, POSTURE_GAIN, SINGULAR_THRESHOLD, JOINT_SPEED = range(6)


class Arm(Component):
    """One or several arms of one base. Lengths are divided by `length`, so that one threshold suits any size."""

    # These are named as its status has them, and the last three come only from an impedance controller.
    active: Discrete[float] = 0.0
    least_singular_value: Discrete[float] = math.inf  # until it first runs, so that none takes it for a singularity
    limited: Discrete[float] = 0.0
    base_turn: Discrete[float] = 0.0
    force: Discrete[float] = 0.0
    torque: Discrete[float] = 0.0
    deflection: Discrete[float] = 0.0

    stage: Discrete[int] = IDLE
    reaction_turn: Discrete[Floats]
    integrals: Discrete[FloatRows]  # of each hand's error
    commanded_rates: Discrete[Floats]  # the rest of this group are per joint
    last_accelerations: Discrete[Floats]
    posture: Discrete[Floats]
    last_positions: Discrete[Floats]
    last_reactions: Discrete[FloatRows]

    period: int
    level: int
    counts_base: bool  # if not, it believes that the base is fixed
    estimates_base: bool  # so the base's twist comes in jumps
    length: float
    gains: Discrete[Floats]  # a bandwidth of NaN is left to the law
    usual_bandwidth: float
    servos: ServoLaw
    servo_rows: Ints
    joints: FloatRows
    hand_bodies: Ints
    guides: FloatTables  # per hand, the rows of its guidance
    task_axes: IntRows  # (hand, axis) for each controlled axis
    still_axes: Ints  # the base's axes about which the arm may not turn it
    equations: Equations
    bending: Bending
    problem: Problem
    # Scratch, from here on.
    bandwidth: float = 0.0
    strength: float = math.inf  # rad/s² or arm lengths/s² of its weakest joint, while it is laden
    positions: Floats
    rates: Floats
    jacobian: FloatRows
    generalized: FloatTables  # of the hand, and of the link that carries its target
    metric: FloatRows
    demand: Floats  # a hand's, in world axes
    carrier_bias: Floats  # likewise

    def forget(self) -> None:
        self.limited = self.base_turn = self.force = self.torque = self.deflection = 0.0
        for memory in (self.reaction_turn, self.integrals, self.last_accelerations, self.last_reactions):
            memory[:] = 0.0
