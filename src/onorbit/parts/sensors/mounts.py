"""Finds the link or joint that a sensor is on, and its pose there."""

from dataclasses import dataclass

from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import IDENTITY, Pose, as_unit_quaternion
from onorbit.model.description import SCOPE, Joint, Model
from onorbit.parts.sensors.keys import SensorKeys
from onorbit.parts.sensors.requests import SensorRequest


@dataclass(frozen=True)
class Mount:
    """Names are local to the model."""

    link: str
    joint: str | None
    pose: Pose  # in the link's frame


def find_mount(request: SensorRequest, on_joint: bool) -> Mount:
    model, declared, keys = request.craft.placement.description, request.declared, request.keys or SensorKeys()
    if keys.link is not None and (on_joint or keys.joint is not None):
        mend = "Name its `joint` instead." if on_joint else "Give one of the two."
        cause = "this sensor goes on a joint" if on_joint else "cannot go with `joint`"
        raise InputError(cause, request.where("link"), mend)
    link = _known(request, "link", keys.link, [link.name for link in model.links])
    joint = _known(request, "joint", keys.joint, [joint.name for joint in model.joints if joint.child])
    if link is None and joint is None:
        link, joint = (declared.link, declared.joint) if declared else (model.canonical_link, None)
    if on_joint and joint is None:
        mend = "Declare it inside a <joint>." if request.keys is None else "Name its `joint`."
        raise InputError("this sensor goes on a joint", request.where(), mend)
    link, host = (link or "", IDENTITY) if joint is None else _joint_frame(model, joint)

    own = declared.pose if declared else IDENTITY
    if declared and (link, joint, keys.position, keys.orientation) == (declared.link, declared.joint, None, None):
        return Mount(link, joint, own)
    if declared and declared.joint:
        own = _joint_frame(model, declared.joint)[1].inverse() @ own
    orientation = as_unit_quaternion(keys.orientation) if keys.orientation else own.orientation
    return Mount(link, joint, host @ Pose(keys.position or own.position, orientation))


def _known(request: SensorRequest, key: str, name: str | None, known: list[str]) -> str | None:
    """A name may be given with its model's before it."""
    if name is None or name in known:
        return name
    if (local := name.removeprefix(f"{request.craft.name}{SCOPE}")) in known:
        return local
    raise InputError(f"the model has no {key} '{name}'", request.where(key), list_choices(local, known))


def _joint_frame(model: Model, name: str) -> tuple[str, Pose]:
    """Return a joint's child, and the joint's pose in it."""
    joint: Joint = next(joint for joint in model.joints if joint.name == name)
    child = next(link for link in model.links if link.name == joint.child)
    return child.name, child.pose.inverse() @ joint.pose
