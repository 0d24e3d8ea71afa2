"""What the task-space law knows and remembers."""

from onorbit.base.block import FloatRows, Floats, FloatTables, IntRows, Ints
from onorbit.base.kernel import inlined
from onorbit.control.arm.least_squares import Problem
from onorbit.control.latches import Latches
from onorbit.devices.dynamics.equations import Equations
from onorbit.parts.servos.law import ServoLaw
from onorbit.physics.hooks import Component

BY_VELOCITY, BY_ACCELERATION, BY_FORCE = range(3)

# `held`. What is reported comes first, and the last three of that only from an impedance controller.
IS_ACTIVE, LEAST_SINGULAR_VALUE, IS_LIMITED, BASE_TURN, FORCE, TORQUE, DEFLECTION, STAGE, REACTION_TURN = range(9)
HEADER_SIZE = REACTION_TURN + 3
IDLE, STARTING, RUNNING, STOPPING = range(4)
# Then, for each joint: the rate commanded, the last acceleration, the posture, and its last position and
# column of the reaction.
RATE, PUSH, POSTURE, LAST_POSITION, LAST_REACTION = range(5)
JOINT_SIZE = LAST_REACTION + 3
# Then six integrals of the error for each hand.

# The columns of `Arm.joints`. A joint's unit is 1 rad, or the arm's length for a slide.
UNIT, LOWER, UPPER, DAMPING, FRICTION, STIFFNESS, REST = range(7)
# The places in `Arm.gains`.
BANDWIDTH, DAMPING_RATIO, INTEGRAL, POSTURE_GAIN, SINGULAR_THRESHOLD, JOINT_SPEED = range(6)


@inlined
def slot(joint: int) -> int:
    """Where a joint's part of `held` starts."""
    return HEADER_SIZE + JOINT_SIZE * joint


class Arm(Component):
    """One or several arms of one base. Lengths are divided by `length`, so that one threshold suits any size."""

    period: int
    level: int
    counts_base: bool  # if not, it believes that the base is fixed
    length: float
    gains: Floats
    servos: ServoLaw
    servo_rows: Ints
    joints: FloatRows
    hand_bodies: Ints
    guides: FloatTables  # per hand, the rows of its guidance
    task_axes: IntRows  # (hand, axis) for each controlled axis
    still_axes: Ints  # the base's axes about which the arm may not turn it
    latches: Latches
    equations: Equations
    problem: Problem
    # Scratch, from here on.
    positions: Floats
    rates: Floats
    jacobian: FloatRows
    generalized: FloatTables  # of the hand, and of the link that carries its target
    metric: FloatRows
    demand: Floats  # a hand's, in world axes

    @property
    def joint_memory(self) -> FloatRows:
        return self.held[HEADER_SIZE : HEADER_SIZE + JOINT_SIZE * self.rates.size].reshape(-1, JOINT_SIZE)
