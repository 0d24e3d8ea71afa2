"""Builds the mission from a scenario's phases and requirements, once every device can be read."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from onorbit.base.errors import InputError, list_choices
from onorbit.base.section import KeyProblem
from onorbit.control.mission.mission import Mission, Phase
from onorbit.control.mission.requirement import Requirement
from onorbit.devices.context import DeviceContext
from onorbit.scenario.mission_measures import ConditionReader, KeyPath
from onorbit.scenario.mission_sections import JointCommandSection
from onorbit.scenario.scenario import Scenario
from onorbit.scenario.validation import validate


def set_up_mission(scenario: Scenario, context: DeviceContext) -> Mission:
    conditions, names = ConditionReader(scenario, context), [phase.name for phase in scenario.keys.phases]
    phases = []
    for index, keys in enumerate(scenario.keys.phases):
        at = ("phases", index)
        actions = [_action(scenario, context, name, given, (*at, "set", name)) for name, given in keys.set.items()]
        until = [conditions.read(condition, (*at, "until", number)) for number, condition in enumerate(keys.until)]
        on_timeout = None if keys.on_timeout is None else names.index(keys.on_timeout)
        phases.append(Phase(keys.name, actions, until, keys.settle, keys.duration, keys.timeout, on_timeout))
    requirements = [
        Requirement(keys.name, conditions.read(keys, ("requirements", index)), keys.during, keys.when == "end")
        for index, keys in enumerate(scenario.keys.requirements)
    ]
    return Mission(context.clock, phases, requirements, scenario.duration)


def _action(
    scenario: Scenario, context: DeviceContext, name: str, given: Mapping[str, Any], at: KeyPath
) -> Callable[[], object]:
    """Check a phase's command now, and return what gives it."""
    if name in context.joints:
        return _joint_command(scenario, context, name, at)
    settable: dict[str, Any] = {key: device for key, device in context.devices.items() if hasattr(device, "prepare")}
    if name not in settable:
        mend = list_choices(name, [*settable, *context.joints])
        raise InputError(f"there is no controller, gripper, actuator or joint '{name}'", scenario.where(*at), mend)
    try:
        return settable[name].prepare(given)
    except KeyProblem as problem:
        raise InputError(problem.cause, scenario.where(*at, *problem.key), problem.mend) from None
    except InputError as problem:
        cause = ": ".join(filter(None, (problem.where.key, problem.cause)))
        raise InputError(cause, scenario.where(*at), problem.mend) from None


def _joint_command(scenario: Scenario, context: DeviceContext, name: str, at: KeyPath) -> Callable[[], object]:
    joint, given = (
        context.joints[name],
        validate(JointCommandSection, scenario.document, at).model_dump(exclude_none=True),
    )
    if given.pop("brake", None):
        if given:
            raise InputError("cannot be both braked and driven", scenario.where(*at), "Keep one.")
        return joint.brake
    if cause := context.servos.why_not_drivable(context.mechanism.joints[name].coordinates[-1]):
        raise InputError(cause, scenario.where(*at))
    # The first that is given is followed, and the others are fed forward.
    return partial(getattr(joint, f"set_{next(iter(given))}"), **given) if given else joint.release
