"""The ROS 1 forms of our messages, which are ROS 2 messages in CDR everywhere else."""

import hashlib
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from onorbit.ros.definitions import ROS1_PACKAGES
from onorbit.ros.messages import CONTROLLER_STATE, TRAJECTORY_STATE
from onorbit.ros.wire_types import inner_types

_ADDED_BYTES = {"sensor_msgs/msg/Range": 4}  # ROS 2 put a `variance` at its end


class Ros1Types:
    """Types are named as in ROS 2. Checksums need a store of their own, since a ROS 1 header has one more field."""

    def __init__(self, ros2: Typestore) -> None:
        self._ros2, self._ros1 = ros2, get_typestore(Stores.ROS1_NOETIC)
        self._other_names = {TRAJECTORY_STATE: CONTROLLER_STATE}
        if "reference" in dict(ros2.fielddefs.get(CONTROLLER_STATE, ((), []))[1]):  # ROS 1 has no such layout
            self._other_names[CONTROLLER_STATE] = "onorbit_msgs/msg/Ros2ControllerState"

    def name(self, type_name: str) -> str:
        """Return `package/Name` for `package/msg/Name`."""
        package, _, name = self._renamed(type_name).split("/")
        return f"{package}/{name}"

    def service_checksum(self, type_name: str) -> str:
        """It is that of the request's text and the response's, with checksums in place of the types inside them."""
        parts = []
        for part in (f"{type_name}_Request", f"{type_name}_Response"):
            lines = [line.partition(" ") for line in self.definition(part)[0].partition("=" * 80)[0].splitlines()]
            inner = {self.name(each): self.definition(each)[1] for each in inner_types(self._ros2.fielddefs[part])}
            parts.append("\n".join(f"{inner.get(kind.partition('[')[0], kind)} {rest}" for kind, _, rest in lines))
        return hashlib.md5("".join(parts).encode(), usedforsecurity=False).hexdigest()

    def definition(self, type_name: str) -> tuple[str, str]:
        """Return the text, with those of the types inside it, and the md5sum."""
        self._register(type_name)
        return self._ros1.generate_msgdef(self._renamed(type_name))

    def from_cdr(self, cdr: bytes, type_name: str) -> bytes:
        converted = self._ros2.cdr_to_ros1(cdr, type_name)
        return bytes(converted[: len(converted) - _ADDED_BYTES.get(type_name, 0)])

    def to_cdr(self, data: bytes, type_name: str) -> bytes:
        return bytes(self._ros2.ros1_to_cdr(data + bytes(_ADDED_BYTES.get(type_name, 0)), type_name))

    def _register(self, type_name: str) -> None:
        if self._renamed(type_name) not in self._ros1.fielddefs:
            constants, fields = self._ros2.fielddefs[type_name]
            for inner in inner_types(self._ros2.fielddefs[type_name]):
                self._register(inner)
            self._ros1.register(
                {self._renamed(type_name): (constants, [(name, self._field(kind)) for name, kind in fields])}
            )

    def _renamed(self, type_name: str) -> str:
        package, _, rest = self._other_names.get(type_name, type_name).partition("/")
        return f"{ROS1_PACKAGES.get(package, package)}/{rest}"

    def _field(self, field: Any) -> Any:
        kind, detail = field
        if kind == Nodetype.BASE:
            return field
        return kind, self._renamed(detail) if kind == Nodetype.NAME else (self._field(detail[0]), detail[1])
