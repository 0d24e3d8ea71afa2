"""The message definitions, and messages built from plain data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from onorbit.ros.definitions import DEFAULT_DISTRIBUTION, definitions

CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"
TRAJECTORY_STATE = "onorbit_msgs/msg/TrajectoryState"  # ROS 1's layout of that, under a name that misleads no ROS 2
_OF_SERVICES = ("controller_manager_msgs", "simulation_interfaces")


def ros2_types() -> Typestore:
    """Return a store with every type that a recorded topic can have."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for file, text in definitions(DEFAULT_DISTRIBUTION, "*/*.msg").items():
        if file.parent.name not in _OF_SERVICES:
            store.register(get_types_from_msg(text, f"{file.parent.name}/msg/{file.stem}"))
    return store


def types_from_definitions(definitions: Mapping[str, str]) -> Typestore:
    """Return a store of the types that a recording defines, so that old recordings outlive changes to ours."""
    store = get_typestore(Stores.EMPTY)
    for name, definition in definitions.items():
        store.register(get_types_from_msg(definition, name))
    return store


def number_type(ros_name: str) -> np.dtype[Any]:
    return np.dtype({"byte": "uint8", "char": "uint8"}.get(ros_name, ros_name)).newbyteorder("<")


def build_message(store: Typestore, type_name: str, content: Mapping[str, Any]) -> object:
    """Return a message from nested mappings and lists.

    A field that is left out is zero or empty, and one that the type lacks is passed over.
    """
    fields = store.fielddefs[type_name][1]
    return store.types[type_name](**{name: _build_field(store, field, content.get(name)) for name, field in fields})


def as_cdr(store: Typestore, type_name: str, content: Any) -> bytes:
    """Serialise a message, or what `build_message` makes one of."""
    message = build_message(store, type_name, content) if isinstance(content, Mapping) else content
    return bytes(store.serialize_cdr(message, type_name, little_endian=True))


def _build_field(store: Typestore, field: Any, content: Any) -> Any:
    kind, detail = field
    if kind == Nodetype.NAME:
        return build_message(store, detail, content or {})
    if kind == Nodetype.BASE:
        default = "" if detail[0] == "string" else 0
        return default if content is None else content
    item, length = detail
    if content is None:
        content = [None] * (length if kind == Nodetype.ARRAY else 0)
    is_numeric = item[0] == Nodetype.BASE and item[1][0] != "string"
    if is_numeric and isinstance(content, np.ndarray):
        return np.ascontiguousarray(content, number_type(item[1][0]))
    items = [_build_field(store, item, each) for each in content]
    return np.array(items, number_type(item[1][0])) if is_numeric else items
