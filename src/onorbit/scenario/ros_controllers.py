"""Reads the servos out of a ros_control or ros2_control configuration, such as effort_controllers.yaml."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.scenario.document import Document, read_document
from onorbit.scenario.servo_sections import ModeName, ServoSection
from onorbit.scenario.validation import validate

KeyPath = tuple[str, ...]
_GAIN_KEYS = ("p", "i", "d", "i_clamp")
_ROS2_PARAMETERS = "ros__parameters"
_MODE_OF_WORD: dict[str, ModeName] = {
    "Trajectory": "position",
    "Position": "position",
    "Gripper": "position",
    "Velocity": "velocity",
    "Effort": "effort",
}


def read_ros_controllers(path: Path, notes: Notes) -> dict[str, tuple[ServoSection, Location]]:
    """Return a servo for each joint. Where controllers share a joint, only one could run: the first is taken."""
    document = read_document(path, notes)
    servos: dict[str, tuple[ServoSection, Location]] = {}
    for at, kind in _controllers(document.data, ()):
        where = document.where(at)
        if _ROS2_PARAMETERS in at:  # the manager holds only the type
            at = (*at[: at.index(_ROS2_PARAMETERS) - 1], at[-1], _ROS2_PARAMETERS)
        keys = document.get(at) if isinstance(document.get(at), dict) else {}
        words = kind.rpartition("/")[2] + str(keys.get("interface_name", "")).title()
        mode = next((mode for word, mode in _MODE_OF_WORD.items() if word in words), None)
        joints = keys.get("joints") or keys.get("joint") or []
        if mode is None or not joints:
            notes.add("ignored", f"{kind} is no joint servo", where)
            continue
        used = {"type", "joint", "joints", "pid", "gains", "interface_name"}
        for joint in map(str, joints if isinstance(joints, list) else [joints]):
            used.add(joint)
            if joint in servos:
                notes.add("warning", f"joint '{joint}' has a controller already, so this one is not used for it", where)
            else:
                servos[joint] = _servo(document, at, joint, mode, notes), where
        if unused := [key for key in keys if key not in used]:
            notes.add("ignored", ", ".join(unused), where)
    if not servos:
        mend = "Give each controller a `type`, such as effort_controllers/JointPositionController, and a `joint`."
        raise InputError("holds no joint controller", Location(path), mend)
    return servos


def _controllers(keys: Any, at: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(keys, dict) and isinstance(keys.get("type"), str):
        yield at, keys["type"].strip()
    elif isinstance(keys, dict):
        for key, value in keys.items():
            yield from _controllers(value, (*at, key))


def _servo(document: Document, controller: KeyPath, joint: str, mode: ModeName, notes: Notes) -> ServoSection:
    places = [(*controller, "pid"), (*controller, "gains", joint), (*controller, joint, "pid")]
    places += [(*controller[:depth], "gazebo_ros_control", "pid_gains", joint) for depth in range(len(controller))]
    at = next((place for place in places if document.get(place) is not None), None)
    if at is None or mode == "effort":
        return ServoSection(mode=mode)
    if not isinstance(given := document.get(at), dict):
        raise InputError("is not a set of gains", document.where(at), "Write it like {p: 100, i: 0, d: 10}.")
    gains = {"mode": mode} | {key: given[key] for key in _GAIN_KEYS if key in given}
    if "i_clamp_max" in given:
        gains.setdefault("i_clamp", given["i_clamp_max"])
    if unused := [key for key in given if key not in (*_GAIN_KEYS, "i_clamp_max")]:
        notes.add("ignored", ", ".join(unused), document.where(at))
    data: Any = gains
    for key in reversed(at):
        data = {key: data}
    return validate(ServoSection, replace(document, data=data), at)
