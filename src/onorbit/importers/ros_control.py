"""Reads the controllers out of a ros_control or ros2_control configuration, such as effort_controllers.yaml."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.documents.inputs import Inputs
from onorbit.documents.validation import KeysT, validate
from onorbit.parts.kind import DeviceContext, Kind
from onorbit.parts.ros_names import absolute_name, is_ros_name
from onorbit.parts.servos.keys import ModeName, RosControllerKeys, ServoKeys
from onorbit.parts.servos.ros_controllers import ConfiguredController, ControllerFiles, mode_of

KeyPath = tuple[str, ...]
_GAIN_KEYS = ("p", "i", "d", "i_clamp")
_ROS2_PARAMETERS = "ros__parameters"
_STANDARD_PACKAGE = re.compile(
    r"(position|velocity|effort|pos_vel(_acc)?)_controllers|(joint_trajectory|forward_command)_controller"
)
_TYPE_OF_WORD = {
    "Trajectory": "trajectory",
    "Position": "position",
    "Gripper": "position",
    "Velocity": "velocity",
    "Effort": "effort",
}


def _build(context: DeviceContext) -> None:
    context.kept[ControllerFiles] = ControllerFiles(
        (craft.name, read_ros_controllers(context.file_at(*craft.at, "servos"), context.notes, context.inputs))
        for craft in context.entries
        if isinstance(craft.keys.servos, str)
    )


def read_ros_controllers(path: Path, notes: Notes, inputs: Inputs | None = None) -> list[ConfiguredController]:
    document = (inputs or Inputs()).document(path, notes, for_rosparam=True)
    found = [read_controller(document, at, notes) for at in _typed_keys(document.data, ())]
    if not any(found):
        mend = "Give each controller a `type`, such as effort_controllers/JointPositionController, and a `joint`."
        raise InputError("holds no joint controller", Location(path), mend)
    return [controller for controller in found if controller]


def read_controller(document: Document, at: KeyPath, notes: Notes) -> ConfiguredController | None:
    """Read the controller whose `type` is under `at`, unless it drives no joints."""
    kind, where = str(document.get((*at, "type"))).strip(), document.where(at)
    if _ROS2_PARAMETERS in at:  # the manager holds only the type
        at = (*at[: max(at.index(_ROS2_PARAMETERS) - 1, 0)], at[-1], _ROS2_PARAMETERS)
    given = document.get(at) if isinstance(document.get(at), dict) else {}
    words = kind.rpartition("/")[2] + str(given.get("interface_name", "")).title()
    our_type = next((our_type for word, our_type in _TYPE_OF_WORD.items() if word in words), None)
    joints = given.get("joints") or given.get("joint")
    if our_type is None or not joints:
        notes.add(
            "ignored" if re.search("State|Sensor|Broadcaster", kind) else "warning", f"{kind} is no joint servo", where
        )
        return None
    if not _STANDARD_PACKAGE.fullmatch(kind.partition("/")[0]):
        notes.add("warning", f"{kind} is not run: a plain {our_type} controller takes its place", where)
    name = absolute_name("/".join(key for key in at if key != _ROS2_PARAMETERS).replace("*", ""))
    if not is_ros_name(name):
        raise InputError(f"'{name}' is not a ROS name", where, "Use letters, digits and _, beginning with a letter.")
    listed = {"joints" if isinstance(joints, list) else "joint": joints}
    keys = _validated(RosControllerKeys, {"type": our_type, **listed}, document, at)
    # The gains of a controller that commands velocities are in 1/s, and would make a far too soft servo.
    by_velocity = kind.startswith("velocity_controllers/") or given.get("command_interfaces") == ["velocity"]
    used = {"type", "joint", "joints", "interface_name", *keys.joint_names, *(() if by_velocity else ("pid", "gains"))}
    if unused := [key for key in given if key not in used]:
        notes.add("ignored", ", ".join(unused), where)
    servos = {}
    for joint in keys.joint_names:
        places = [(*at, "pid"), (*at, "gains", joint), (*at, joint, "pid")] if not by_velocity else []
        if not by_velocity or our_type == "velocity":
            places += [(*at[:depth], "gazebo_ros_control", "pid_gains", joint) for depth in reversed(range(len(at)))]
        servos[joint] = _servo(document, places, mode_of(keys), notes)
    return ConfiguredController(name, keys, servos, where)


def _typed_keys(keys: Any, at: KeyPath) -> Iterator[KeyPath]:
    if isinstance(keys, dict) and isinstance(keys.get("type"), str):
        yield at
    elif isinstance(keys, dict):
        for key, value in keys.items():
            yield from _typed_keys(value, (*at, key))


def _servo(document: Document, places: list[KeyPath], mode: ModeName, notes: Notes) -> ServoKeys:
    at = next((place for place in places if document.get(place) is not None), None)
    if at is None or mode == "effort":
        return ServoKeys(mode=mode)
    if not isinstance(given := document.get(at), dict):
        raise InputError("is not a set of gains", document.where(at), "Write it like {p: 100, i: 0, d: 10}.")
    gains = {"mode": mode} | {key: given[key] for key in _GAIN_KEYS if key in given}
    if "i_clamp_max" in given:
        gains.setdefault("i_clamp", given["i_clamp_max"])
    if gains.get("i") and "i_clamp" not in gains:
        text = "ROS 1 would not use `i`, for want of an `i_clamp`, but here it acts. `i_clamp: 0` does as ROS 1 does"
        notes.add("info", text, document.where(at))
    if unused := [key for key in given if key not in (*_GAIN_KEYS, "i_clamp_max")]:
        notes.add("ignored", ", ".join(unused), document.where(at))
    clamp = gains.get("i_clamp")
    acting = [key for key in unused if given[key] and key.startswith(("ff_velocity", "feedforward", "u_clamp"))]
    if gains.get("i") and isinstance(clamp, int | float):
        bounds = {"i_clamp_min": -abs(clamp), "i_clamp_max": abs(clamp)}
        acting += [key for key, bound in bounds.items() if given.get(key, bound) != bound]
    if acting:
        notes.add(
            "warning", f"the servo does not use {', '.join(acting)}, so its effort may differ", document.where(at)
        )
    return _validated(ServoKeys, gains, document, at)


def _validated(section: type[KeysT], data: Any, document: Document, at: KeyPath) -> KeysT:
    """Check `data` as if it stood at `at`, so that a fault names the user's line."""
    for key in reversed(at):
        data = {key: data}
    return validate(section, replace(document, data=data), at)


ROS_CONTROL = Kind(_build)
