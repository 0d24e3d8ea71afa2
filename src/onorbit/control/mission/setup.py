"""Builds the mission from a scenario's phases and requirements, once every device can be read."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from onorbit.base.errors import InputError, list_choices
from onorbit.base.keys import KeyPath, KeyProblem
from onorbit.control.mission.conditions import ConditionReader
from onorbit.control.mission.keys import JointCommandKeys
from onorbit.control.mission.mission import Mission, Phase
from onorbit.control.mission.requirement import Requirement
from onorbit.documents.validation import validate
from onorbit.parts.kind import DeviceContext

Action = Callable[[], object]


def set_up_mission(context: DeviceContext, duration: float | None) -> Mission:
    conditions, names = ConditionReader(context), [phase.name for phase in context.keys.phases]
    phases = []
    for index, keys in enumerate(context.keys.phases):
        at = ("phases", index)
        actions = [_action(context, name, given, (*at, "set", name)) for name, given in keys.set.items()]
        until, abort_if = (
            [conditions.read(condition, (*at, key, number)) for number, condition in enumerate(getattr(keys, key))]
            for key in ("until", "abort_if")
        )
        on_timeout, on_abort = (None if to is None else names.index(to) for to in (keys.on_timeout, keys.on_abort))
        phases.append(
            Phase(keys.name, actions, until, keys.settle, keys.duration, keys.timeout, on_timeout, abort_if, on_abort)
        )
    requirements = [
        Requirement(
            keys.name, conditions.read(keys, ("requirements", index)), keys.during, keys.when == "end", context.notes
        )
        for index, keys in enumerate(context.keys.requirements)
    ]
    return Mission(context.clock, phases, requirements, duration)


def _action(context: DeviceContext, name: str, given: Mapping[str, Any], at: KeyPath) -> Action:
    """Check a phase's command now, and return what gives it."""
    if name in context.joints:
        return _joint_command(context, name, at)
    settable = {key: device for key, device in context.devices.items() if device._takes_commands}
    if name not in settable:
        mend = list_choices(name, [*settable, *context.joints])
        raise InputError(f"there is no controller, gripper, actuator or joint '{name}'", context.where(*at), mend)
    with context.blaming(*at):
        try:
            return settable[name]._prepare(given)
        except InputError as problem:
            raise KeyProblem(": ".join(filter(None, (problem.where.key, problem.cause))), problem.mend) from None


def _joint_command(context: DeviceContext, name: str, at: KeyPath) -> Action:
    joint, row = context.joints[name], context.mechanism.joints[name].coordinates[-1]
    keys = validate(JointCommandKeys, context.document, at)
    can_brake = keys.brake and not context.mechanism.coordinates[row].axis.mimic
    if not can_brake and (cause := context.servos.why_not_drivable(row)):
        raise InputError(cause, context.where(*at))
    if keys.position is not None:
        return partial(joint.set_position, keys.position, velocity=keys.velocity or 0.0, effort=keys.effort or 0.0)
    if keys.velocity is not None:
        return partial(joint.set_velocity, keys.velocity, effort=keys.effort or 0.0)
    if keys.effort is not None:
        return partial(joint.set_effort, keys.effort)
    return joint.brake if keys.brake else joint.release
