"""Reads the controllers out of a ros_control or ros2_control configuration, such as effort_controllers.yaml."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.documents.ros2_parameters import ParameterFiles
from onorbit.documents.validation import KeysT, validate
from onorbit.model.description import Plugin
from onorbit.model.sdf.elements import find_all
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.ros_names import absolute_name, is_ros_name
from onorbit.parts.servos.hardware import command_interfaces, has_external_manager
from onorbit.parts.servos.keys import GripperActionKeys, ModeName, RosControllerKeys, ServoKeys
from onorbit.parts.servos.ros_controllers import (
    MANAGER,
    ConfiguredController,
    ControllerFile,
    ControllerFiles,
    missing_interface,
    start_first,
)
from onorbit.parts.servos.servos import MODES

KeyPath = tuple[str, ...]
_GAIN_KEYS = ("p", "i", "d", "i_clamp")
_STANDARD_PACKAGE = re.compile(
    r"(position|velocity|effort|pos_vel(_acc)?)_controllers"
    r"|(joint_trajectory|forward_command|parallel_gripper_action)_controller"
)
_JOINT_STATES = re.compile(r".*/JointState(Controller|Broadcaster)")
_TYPE_OF_WORD = {
    "Trajectory": "trajectory",
    "Gripper": "gripper",
    "Position": "position",
    "Velocity": "velocity",
    "Effort": "effort",
}
_INTERFACES_OF_PACKAGE: dict[str, list[str]] = {
    **{f"{mode}_controllers": [mode] for mode in MODES},
    "pos_vel_controllers": ["position", "velocity"],
    "pos_vel_acc_controllers": ["position", "velocity"],
    "parallel_gripper_action_controller": ["position"],
}
_ALLOWANCES = ("allow_partial_joints_goal", "allow_nonzero_velocity_at_trajectory_end")
_UNFOLLOWED = {  # upstream's parameters that change a controller's motion, and the values with which they do not
    ("interpolation_method",): "splines",
    ("allow_integration_in_goal_trajectories",): False,
    ("cmd_timeout",): 0,
    ("command_joints",): [],
    ("speed_scaling", "initial_scaling_factor"): 1,
    ("speed_scaling", "state_interface"): "",
    ("constraints", "decelerate_on_cancel"): False,
    ("stop_trajectory_duration",): 0,
    ("velocity_ff",): {},
    ("max_velocity_interface",): "",
}


def _build(context: DeviceContext) -> None:
    files = context.kept[ControllerFiles] = ControllerFiles()
    for craft in context.crafts:
        if isinstance(craft.keys.servos, str):
            files[craft.name] = _named_file(craft, context)
        elif (plugin := _ros2_plugin(craft)) and not has_external_manager(craft, context):
            try:
                files[craft.name] = _plugins_file(plugin, craft, context)
            except InputError as problem:
                if not context.inputs.is_sealed:  # a snapshot has told of it, or is from before such files were read
                    context.notes.add("warning", f"the plugin has no controllers: {problem}", plugin.settings.where)


def _named_file(craft: Craft, context: DeviceContext) -> ControllerFile:
    path, notes, namespace = context.file_at(*craft.at, "servos"), context.notes, _namespace(craft)
    documents = [context.inputs.document(path, notes, for_rosparam=True)]
    found = read_ros_controllers(documents, namespace, notes)
    if not any(each.keys.joint_names for each in found):
        mend = "Give each controller a `type`, such as effort_controllers/JointPositionController, and a `joint`."
        raise InputError("holds no joint controller", Location(path), mend)
    if has_external_manager(craft, context):
        raise InputError("is for the external controller manager to read", craft.where("servos"), "Remove it.")
    if context.keys.ros.controller_manager == "spawner":
        found = [each.unloaded() for each in found]
    found = start_first(found, command_interfaces(craft), notes, "warning")
    return ControllerFile(documents, found, namespace, _manager(_ros2_plugin(craft)), False)


def _plugins_file(plugin: Plugin, craft: Craft, context: DeviceContext) -> ControllerFile:
    notes, documents, offered = context.notes, [], command_interfaces(craft)
    for named in find_all(plugin.settings, "parameters"):
        locate = partial(context.resources.locate, named.text, Path(named.where.file or ".").parent, named.where)
        documents.append(context.inputs.document(context.inputs.get(("plugin", craft.name, named.text), locate), notes))
    _note_unused(plugin, craft, notes)
    namespace, waits = _namespace(craft), context.keys.ros.controller_manager == "spawner"
    found = read_ros_controllers(documents, namespace, notes)
    found = [each for each in found if each.name.rpartition("/")[0] == namespace] or found
    found = [each.unloaded() if waits or missing_interface(each.keys, offered) else each for each in found]
    return ControllerFile(documents, start_first(found, offered, notes, "info"), namespace, _manager(plugin), True)


def _note_unused(plugin: Plugin, craft: Craft, notes: Notes) -> None:
    for unused in find_all(plugin.settings, "position_proportional_gain"):
        notes.add("ignored", "the plugin's <position_proportional_gain>", unused.where)
    for unused in find_all(plugin.settings, "hold_joints"):
        if unused.text.strip().lower() in ("false", "0"):
            notes.add("warning", "on ROS, joints with no controller are held in spite of <hold_joints>", unused.where)
    for rule in (rule for ros in find_all(plugin.settings, "ros") for rule in find_all(ros, "remapping")):
        if not rule.text.partition(":=")[0].strip().endswith("robot_description"):
            notes.add("warning", "the plugin's <remapping> is not used. Put it in `ros.remap`", rule.where)
    for other in _ros2_plugins(craft)[1:]:
        text = "only a model's first ros2_control plugin is read. Give that one this one's <parameters> too"
        notes.add("warning", text, other.settings.where)


def _ros2_plugins(craft: Craft) -> list[Plugin]:
    plugins = craft.placement.description.plugins
    return [each for each in plugins if each.role == "ros_control" and "ros2" in each.filename.lower()]


def _ros2_plugin(craft: Craft) -> Plugin | None:
    return next(iter(_ros2_plugins(craft)), None)


def _manager(plugin: Plugin | None) -> str:
    for named in find_all(plugin.settings, "controller_manager_name") if plugin else ():
        if "/" not in (name := named.text.strip()) and is_ros_name(name):
            return name
    return MANAGER


def _namespace(craft: Craft) -> str:
    if (plugin := _ros2_plugin(craft)) is None:
        return ""
    named = (one.text for ros in find_all(plugin.settings, "ros") for one in find_all(ros, "namespace"))
    return absolute_name(next(named, craft.keys.robot_namespace or "")).rstrip("/")


def read_ros_controllers(documents: Sequence[Document], namespace: str, notes: Notes) -> list[ConfiguredController]:
    """`namespace` is what ROS 2's wildcards stand for."""
    parameters = ParameterFiles(documents)
    if parameters.sections:
        places = [_ros2_section(parameters, name, kind) for name, kind in _ros2_types(parameters, namespace).items()]
    else:
        places = [(document, at) for document in documents for at in _typed_keys(document.data, ())]
    return [found for document, at in places if (found := read_controller(document, at, notes))]


def _ros2_types(parameters: ParameterFiles, namespace: str) -> dict[str, tuple[str, Location]]:
    """A controller's type stands under its name in the manager's section, or else in its own."""
    found = {}
    for section in parameters.sections:
        space = section.namespace_given(namespace)
        for key, (value, where) in section.values.items():
            if key[-1] == "type" and len(key) <= 2 and isinstance(value, str):
                name = key[0] if len(key) == 2 else section.node
                if "*" not in name and ("/" in value or section.node == MANAGER):
                    found[f"{space}/{name}"] = value, where
    return found


def _ros2_section(parameters: ParameterFiles, name: str, kind: tuple[str, Location]) -> tuple[Document, KeyPath]:
    return parameters.of_node(name, {("type",): kind}), (name.lstrip("/"),)


def read_controller(document: Document, at: KeyPath, notes: Notes) -> ConfiguredController | None:
    """Read the controller whose `type` is under `at`, unless onorbit has nothing to put in its place."""
    given, where = document.get(at), document.where(at)
    kind, name = str(given["type"]).strip(), absolute_name("/".join(at))
    words = kind.rpartition("/")[2] + str(given.get("interface_name", "")).title()
    our_type = next((our_type for word, our_type in _TYPE_OF_WORD.items() if word in words), None)
    joints = given.get("joints") or given.get("joint")
    if our_type is None or not joints or kind.endswith("Broadcaster"):
        if not _JOINT_STATES.fullmatch(kind):
            only_reads = re.search("State|Sensor|Broadcaster", kind)
            notes.add("ignored" if only_reads else "warning", f"{kind} is no joint servo", where)
        if is_ros_name(name) and (_JOINT_STATES.fullmatch(kind) or kind.endswith("Broadcaster")):
            return ConfiguredController(name, RosControllerKeys(type="broadcaster", plugin=kind), {}, where)
        return None
    if our_type == "gripper" and isinstance(joints, list):
        our_type = "position"
    if not _STANDARD_PACKAGE.fullmatch(kind.partition("/")[0]):
        notes.add("warning", f"{kind} is not run: a plain {our_type} controller takes its place", where)
    if not is_ros_name(name):
        raise InputError(f"'{name}' is not a ROS name", where, "Use letters, digits and _, beginning with a letter.")
    interfaces = _interfaces(kind, given)
    data = {"type": our_type, "joints" if isinstance(joints, list) else "joint": joints}
    data |= {"plugin": kind, "interfaces": interfaces}
    joint_names = _validated(RosControllerKeys, data, document, at).joint_names
    used = {"type", "joint", "joints", "interface_name", "command_interfaces", "state_interfaces"}
    if our_type == "trajectory" and isinstance(given.get("constraints"), dict):
        data["constraints"] = _constraints(document, (*at, "constraints"), joint_names, notes)
        used.add("constraints")
    if our_type == "trajectory":
        data |= {key: given[key] for key in _ALLOWANCES if key in given}
        used.update(_ALLOWANCES)
    if our_type == "gripper":
        data["gripper"] = {key: given[key] for key in GripperActionKeys.model_fields if key in given}
        used.update(data["gripper"])
    keys = _validated(RosControllerKeys, data, document, at)
    # Only on an effort interface are a controller's own gains efforts. On a velocity interface they are in 1/s, and
    # would make a far too soft servo. On a position interface upstream does not use them.
    has_own_gains = interfaces in (None, ["effort"])
    used.update(("pid", "gains", *joint_names) if has_own_gains else ())
    if unused := [key for key in given if key not in used]:
        notes.add("ignored", ", ".join(unused), where)
    for key, harmless in _UNFOLLOWED.items():
        if document.get((*at, *key)) not in (None, harmless):
            text = f"{'.'.join(key)} is not used, so the motion may differ from the real controller's"
            notes.add("warning", text, document.where((*at, *key)))
    if interfaces == ["velocity"] and keys.mode == "position" and (given.get("gains") or given.get("pid")):
        text = "a position servo takes the place of its gains on a velocity interface, so its lag may differ"
        notes.add("warning", text, where)
    servos = {}
    for joint in joint_names:
        places = [(*at, "pid"), (*at, "gains", joint), (*at, joint, "pid")] if has_own_gains else []
        if interfaces != ["velocity"] or our_type == "velocity":
            places += [(*at[:depth], "gazebo_ros_control", "pid_gains", joint) for depth in reversed(range(len(at)))]
        servos[joint] = _servo(document, places, keys.mode, notes)
    return ConfiguredController(name, keys, servos, where)


def _interfaces(kind: str, given: dict[str, Any]) -> list[str] | None:
    """Return None if nothing tells."""
    if (of_package := _INTERFACES_OF_PACKAGE.get(kind.partition("/")[0])) is not None:
        return of_package
    listed = given.get("command_interfaces") or given.get("interface_name")
    return [mode for mode in MODES if mode in (listed if isinstance(listed, list) else [listed])] or None


def _constraints(document: Document, at: KeyPath, joints: Sequence[str], notes: Notes) -> dict[str, Any]:
    def picked(at: KeyPath, keys: Sequence[str], others: Sequence[str] = ()) -> Any:
        if not isinstance(given := document.get(at), dict):
            return given
        if unused := [key for key in given if key not in (*keys, *others)]:
            notes.add("ignored", ", ".join(unused), document.where(at))
        return {key: given[key] for key in keys if key in given}

    by_joint = {joint: picked((*at, joint), ("trajectory", "goal")) for joint in joints if document.get((*at, joint))}
    return {**picked(at, ("goal_time", "stopped_velocity_tolerance"), joints), "joints": by_joint}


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
