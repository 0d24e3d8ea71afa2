"""Builds the mission from a scenario's phases and requirements, once every device can be read."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from onorbit.base.errors import InputError, list_choices
from onorbit.base.keys import KeyPath, KeyProblem
from onorbit.base.names import names_matching
from onorbit.control.mission.conditions import ConditionReader
from onorbit.control.mission.keys import JointCommandKeys
from onorbit.control.mission.mission import Mission, Phase
from onorbit.control.mission.requirement import Requirement
from onorbit.documents.validation import validate
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.joint import Joint

Action = Callable[[], object]


def set_up_mission(context: DeviceContext, duration: float | None) -> Mission:
    conditions, names = ConditionReader(context), [phase.name for phase in context.keys.phases]
    phases = []
    for index, keys in enumerate(context.keys.phases):
        at = ("phases", index)
        actions = [one for name in keys.set for one in _actions(context, name, keys.set, (*at, "set", name))]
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


def _actions(context: DeviceContext, name: str, commands: Mapping[str, Mapping[str, Any]], at: KeyPath) -> list[Action]:
    """Check one of a phase's commands now, and return what gives it."""
    settable = {key: device for key, device in context.devices.items() if device._takes_commands}
    if name in context.joints or (name not in settable and names_matching(name, context.joints)):
        return _joint_commands(context, name, commands.keys() - {name}, at)
    if name not in settable:
        mend = list_choices(name, [*settable, *context.joints])
        raise InputError(f"there is no controller, gripper, actuator or joint '{name}'", context.where(*at), mend)
    with context.blaming(*at):
        try:
            return [settable[name]._prepare(commands[name])]
        except InputError as problem:
            raise KeyProblem(": ".join(filter(None, (problem.where.key, problem.cause))), problem.mend) from None


def _joint_commands(context: DeviceContext, pattern: str, others: Collection[str], at: KeyPath) -> list[Action]:
    """A glob passes over the joints that the phase names, and over those that cannot take the command."""
    keys, causes = validate(JointCommandKeys, context.document, at), {}
    for name in names_matching(pattern, context.joints):
        row = context.mechanism.joints[name].coordinates[-1]
        can_brake = keys.brake and not context.mechanism.coordinates[row].axis.mimic
        causes[name] = "" if can_brake else context.servos.why_not_drivable(row) or ""
    if all(causes.values()):
        raise InputError(next(iter(causes.values())), context.where(*at))
    return [
        _joint_command(context.joints[name], keys) for name, cause in causes.items() if not (cause or name in others)
    ]


def _joint_command(joint: Joint, keys: JointCommandKeys) -> Action:
    if keys.position is not None:
        return partial(joint.set_position, keys.position, velocity=keys.velocity or 0.0, effort=keys.effort or 0.0)
    if keys.velocity is not None:
        return partial(joint.set_velocity, keys.velocity, effort=keys.effort or 0.0)
    if keys.effort is not None:
        return partial(joint.set_effort, keys.effort)
    return joint.brake if keys.brake else joint.release
