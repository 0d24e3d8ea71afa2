"""Chooses a task-space controller's joints, and lays out its law."""

from collections.abc import Sequence

import numpy as np

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.control.arm import arm as a
from onorbit.control.arm.bending import flexure_dofs, watch_bending
from onorbit.control.arm.keys import TaskSpaceKeys
from onorbit.control.arm.law import ArmLaw
from onorbit.control.arm.least_squares import empty_problem
from onorbit.control.frame import TrackedFrame
from onorbit.control.guidance import guidance
from onorbit.control.motion import MOTION_SIZE
from onorbit.control.values import AXES, Axis
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.model.description import SCOPE
from onorbit.parts.grippers.latch import Latch
from onorbit.parts.kind import DeviceContext

LEVELS = {"velocity": a.BY_VELOCITY, "acceleration": a.BY_ACCELERATION, "force": a.BY_FORCE}
BANDWIDTHS = {"velocity": 4.0, "acceleration": 6.0, "force": 10.0}  # rad/s, where the rate allows
DEFAULT_PHASE = 0.2  # the most of a default bandwidth × the period
LEAST_LENGTH = 0.01  # m: an arm shorter than this has no length to speak of, and counts as 1 m


def rows_for(parts: DeviceContext, assembly: Assembly, hand: TrackedFrame) -> list[int]:
    """Return the coordinates that lead to a hand, or to the latches if it is a payload or the floating base."""
    if assembly.carries(hand.body) and ((rows := assembly.rows_that_move(hand.body)) or not assembly.floats):
        return rows
    return rows_to_latches(parts, assembly)


def rows_to_latches(parts: DeviceContext, assembly: Assembly) -> list[int]:
    """Where only other craft have grippers, those may take hold of any link."""
    grippers = [each.body for each in parts.engine.components if isinstance(each, Latch)]
    if own := [body for body in grippers if assembly.carries(body)]:
        return sorted({row for body in own for row in assembly.rows_that_move(body)})
    return assembly.rows if grippers else []


def choose_joints(
    parts: DeviceContext, assembly: Assembly, model: str, names: Sequence[str] | None, hands: Sequence[TrackedFrame]
) -> list[int]:
    """Return servo rows: those named, or else all that can be driven between the base and the hands."""
    if names is None:
        moving = {row for hand in hands for row in rows_for(parts, assembly, hand)}
        return sorted(row for row in moving if _why_not(parts, row) is None)
    known, rows = {coordinate.name: row for row, coordinate in enumerate(parts.mechanism.coordinates)}, []
    for index, name in enumerate(names):
        row = known.get(name, known.get(f"{model}{SCOPE}{name}"))
        if row is None:
            mend = list_choices(f"{model}{SCOPE}{name}", [key for key in known if known[key] in assembly.rows])
            raise KeyProblem(f"there is no moving joint '{name}'", mend, ["joints", index])
        cause = _why_not(parts, row) or (row in rows and f"'{name}' is named twice")
        if cause or row not in assembly.rows:
            raise KeyProblem(cause or f"'{name}' cannot move a part of '{model}'", "Remove it.", ["joints", index])
        rows.append(row)
    return rows


def _why_not(parts: DeviceContext, row: int) -> str | None:
    coordinate = parts.mechanism.coordinates[row]
    if not (coordinate.axis.effort_limit > 0 and coordinate.axis.speed_limit > 0):
        return f"'{coordinate.name}' is allowed no effort or no speed"
    return parts.servos.why_not_drivable(row)


def refuse_efforts_into_flexure(parts: DeviceContext, rows: Sequence[int]) -> None:
    """At first a joint moves only the root of what bends, so efforts that suit the whole link would shake it."""
    mechanism = parts.mechanism
    model, driven = mechanism.model, {mechanism.coordinates[row].dof: mechanism.coordinates[row].name for row in rows}
    for dof in flexure_dofs(mechanism):
        while dof >= 0 and dof not in driven:
            dof = int(model.dof_parentid[dof])
        if dof >= 0:
            cause = f"`force` needs rigid links, but joint '{driven[dof]}' moves one that bends"
            raise KeyProblem(cause, "Use `velocity` or `acceleration`.", ["level"])


def lay_out(
    parts: DeviceContext,
    assembly: Assembly,
    keys: TaskSpaceKeys,
    rows: Sequence[int],
    hands: Sequence[tuple[TrackedFrame, Sequence[Axis]]],
    period: int,
) -> ArmLaw:
    coordinates, count = [parts.mechanism.coordinates[row] for row in rows], len(rows)
    length = max(_length(parts, assembly, rows, frame) for frame, _ in hands)
    length = length if length > LEAST_LENGTH else 1.0
    joints = [
        (unit, axis.lower, axis.upper, axis.damping, axis.friction, axis.stiffness, axis.rest_position)
        for axis, unit in ((coordinate.axis, length if coordinate.unit == "m" else 1.0) for coordinate in coordinates)
    ]
    task_axes = [(hand, index) for hand, (_, axes) in enumerate(hands) for index in range(6) if AXES[index] in axes]
    still_axes = [index for index in range(3) if AXES[index] in keys.reactionless]
    equations = assembly.equations(rows)
    return ArmLaw(
        reaction_turn=np.zeros(3),
        integrals=np.zeros((len(hands), 6)),
        commanded_rates=np.zeros(count),
        last_accelerations=np.zeros(count),
        posture=np.zeros(count),
        last_positions=np.zeros(count),
        last_reactions=np.zeros((count, 3)),
        period=period,
        level=LEVELS[keys.level],
        counts_base=keys.jacobian == "generalized",
        estimates_base=any(assembly.carries(body) for body in _estimated_roots(parts, keys)),
        length=length,
        gains=np.zeros(6),
        usual_bandwidth=min(BANDWIDTHS[keys.level], DEFAULT_PHASE / (period * parts.step)),
        servos=parts.servos.law,
        servo_rows=np.array(rows, np.int64),
        joints=np.array(joints, float),
        hand_bodies=np.array([frame.body for frame, _ in hands], np.int64),
        guides=np.zeros((len(hands), guidance.ROW_COUNT, MOTION_SIZE)),
        task_axes=np.array(task_axes, np.int64),
        still_axes=np.array(still_axes, np.int64),
        equations=equations,
        bending=watch_bending(parts.engine, assembly, equations.ties, period, is_wanted=keys.level != "force"),
        problem=empty_problem(len(still_axes), len(still_axes) + len(task_axes), count),
        positions=np.zeros(count),
        rates=np.zeros(count),
        jacobian=np.zeros((6, equations.bias.size)),
        generalized=np.zeros((2, 6, count)),
        metric=np.zeros((count, count)),
        demand=np.zeros(6),
        carrier_bias=np.zeros(6),
    )


def _estimated_roots(parts: DeviceContext, keys: TaskSpaceKeys) -> list[int]:
    mechanism = parts.mechanism
    return [mechanism.links[one.root_link].body for one in mechanism.placements if one.name in keys.estimates]


def _length(parts: DeviceContext, assembly: Assembly, rows: Sequence[int], hand: TrackedFrame) -> float:
    """The distance from joint to joint, and on to the hand."""
    data, coordinates = parts.engine.data, parts.mechanism.coordinates
    joints = sorted(coordinates[row].mujoco_joint for row in rows_for(parts, assembly, hand) if row in rows)
    if not (assembly.carries(hand.body) and assembly.rows_that_move(hand.body)):
        return float(np.linalg.norm(np.diff(data.xanchor[joints], axis=0), axis=1).sum())
    tip = data.xpos[hand.body] + data.xmat[hand.body].reshape(3, 3) @ hand.pose[:3]
    return float(np.linalg.norm(np.diff([*data.xanchor[joints], tip], axis=0), axis=1).sum())
