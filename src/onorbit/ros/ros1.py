"""The ROS 1 forms of our messages, which are ROS 2 messages in CDR everywhere else."""

from collections.abc import Iterator
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

ROS1_PACKAGES = {"stonefish_ros2": "stonefish_ros"}
_ADDED_BYTES = {"sensor_msgs/msg/Range": 4}  # ROS 2 put a `variance` at its end


def ros1_name(type_name: str) -> str:
    """Return `package/Name` for `package/msg/Name`."""
    return _renamed(type_name).replace("/msg/", "/")


class Ros1Types:
    """Types are named as in ROS 2. Checksums need a store of their own, since a ROS 1 header has one more field."""

    def __init__(self, ros2: Typestore) -> None:
        self._ros2, self._ros1 = ros2, get_typestore(Stores.ROS1_NOETIC)

    def definition(self, type_name: str) -> tuple[str, str]:
        """Return the text, with those of the types inside it, and the md5sum."""
        self._register(type_name)
        return self._ros1.generate_msgdef(_renamed(type_name))

    def from_cdr(self, cdr: bytes, type_name: str) -> bytes:
        converted = self._ros2.cdr_to_ros1(cdr, type_name)
        return bytes(converted[: len(converted) - _ADDED_BYTES.get(type_name, 0)])

    def to_cdr(self, data: bytes, type_name: str) -> bytes:
        return bytes(self._ros2.ros1_to_cdr(data + bytes(_ADDED_BYTES.get(type_name, 0)), type_name))

    def _register(self, type_name: str) -> None:
        if _renamed(type_name) not in self._ros1.fielddefs:
            constants, fields = self._ros2.fielddefs[type_name]
            for inner in _inner_types(self._ros2, type_name):
                self._register(inner)
            self._ros1.register({_renamed(type_name): (constants, [(name, _field(kind)) for name, kind in fields])})


def _inner_types(store: Typestore, type_name: str) -> Iterator[str]:
    """Yield the message types of a type's own fields."""
    field: Any
    for _, field in store.fielddefs[type_name][1]:
        kind, detail = field if field[0] in (Nodetype.BASE, Nodetype.NAME) else field[1][0]
        if kind == Nodetype.NAME:
            yield detail


def _renamed(type_name: str) -> str:
    package, _, rest = type_name.partition("/")
    return f"{ROS1_PACKAGES.get(package, package)}/{rest}"


def _field(field: Any) -> Any:
    kind, detail = field
    if kind == Nodetype.BASE:
        return field
    return kind, _renamed(detail) if kind == Nodetype.NAME else (_field(detail[0]), detail[1])
