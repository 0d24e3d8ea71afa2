"""Sets the brakes that a model starts with."""

from fnmatch import fnmatchcase

from onorbit.base.errors import InputError, list_choices
from onorbit.parts.kind import DeviceContext
from onorbit.scenario.scenario import Scenario


def set_up_brakes(scenario: Scenario, context: DeviceContext) -> None:
    """A glob passes over the joints that follow a trajectory, and naming one is an error."""
    servos, joints = context.servos, context.mechanism.joints_by_model()
    with servos.commanding():
        for model, index in context.entries.items():
            for number, pattern in enumerate(scenario.keys.models[index].brakes):
                own, where = joints[model], scenario.where("models", index, "brakes", number)
                if not (matches := [name for name in own if name == pattern or fnmatchcase(name, pattern)]):
                    raise InputError(f"'{model}' has no moving joint '{pattern}'", where, list_choices(pattern, own))
                for name in matches:
                    rows = own[name].coordinates
                    cause = servos.why_not_brakable(rows)
                    if any(map(servos.is_on_trajectory, rows)):
                        cause = f"joint '{name}' follows a trajectory, so it cannot start braked"
                    if not cause:
                        servos.brake(rows)
                    elif name == pattern:
                        raise InputError(cause, where)
