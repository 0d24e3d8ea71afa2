"""Makes a device of each gripper in the scenario."""

from dataclasses import replace

from onorbit.base.errors import InputError, list_choices
from onorbit.model.description import SCOPE
from onorbit.parts.frames.anchors import scene_frames
from onorbit.parts.kind import DeviceContext
from onorbit.scenario.scenario import Scenario


def count_grippers(scenario: Scenario) -> int:
    return sum(len(model.grippers) for model in scenario.keys.models)


def set_up_grippers(scenario: Scenario, context: DeviceContext) -> None:
    if not count_grippers(scenario):
        return
    from onorbit.parts.grippers.gripper import Gripper, Tolerance
    from onorbit.parts.grippers.latch import Latch

    latches: list[Latch] = []
    frames, welds = scene_frames(context.mechanism), iter(context.mechanism.spare_welds)
    for model, index in context.entries.items():
        prefix = f"{model}{SCOPE}"
        for name, keys in scenario.keys.models[index].grippers.items():
            at = ("models", index, "grippers", name)
            if not name.strip():
                raise InputError("is not a gripper's name", scenario.where(*at), "Give a name that is not blank.")
            if (anchor := frames.get(prefix + keys.frame.removeprefix(prefix))) is None:
                own = [known.removeprefix(prefix) for known in frames if known.startswith(prefix)]
                cause = f"'{model}' has no link or frame '{keys.frame}'"
                raise InputError(cause, scenario.where(*at, "frame"), list_choices(keys.frame, own))
            tolerance = Tolerance(keys.distance, keys.angle, keys.speed, keys.angular_speed, keys.ignore_roll)
            anchor = replace(anchor, pose=anchor.pose @ keys.offset)
            gripper = Gripper(prefix + name, context.clock, anchor, tolerance, next(welds), frames, latches)
            if keys.target is not None:
                gripper._arm(keys.target, scenario.where(*at, "target"))
            context.add(gripper, scenario.where(*at))
