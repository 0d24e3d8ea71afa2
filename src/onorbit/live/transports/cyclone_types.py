"""ROS 2's types as Cyclone DDS topic types, whose samples stay serialised."""

from typing import Any

from cyclonedds.idl import make_idl_struct, types
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

_RENAMED = {"byte": "uint8", "char": "uint8"}
# ROS 2 on Cyclone starts each request and reply with the client's identity and the call's number.
_CALL = {"client": types.uint64, "call": types.int64}
CALL_END = 20  # bytes, with CDR's header


def _keep_serialized(struct: Any) -> None:
    """Make a sample a holder of `cdr`. A base class cannot, since the wheel would take it for part of the type."""
    struct.__init__ = lambda sample, cdr: setattr(sample, "cdr", cdr)
    struct.serialize = lambda sample, **_: sample.cdr
    struct.deserialize = struct.deserialize_key = staticmethod(lambda cdr: struct(cdr))


def wire_name(type_name: str) -> str:
    package, kind, name = type_name.split("/")
    return f"{package}::{kind}::dds_::{name}_"


class CycloneTypes:
    """Cyclone checks every sample against its type, so it must be told the fields."""

    def __init__(self, store: Typestore) -> None:
        self._store = store
        self._made: dict[str, Any] = {}

    def message(self, type_name: str) -> Any:
        fields = {name: self._field(field) for name, field in self._store.fielddefs[type_name][1]}
        return self._struct(type_name, _CALL | fields if type_name.endswith(("_Request", "_Response")) else fields)

    def _struct(self, type_name: str, fields: dict[str, Any]) -> Any:
        if type_name not in self._made:
            name = type_name.rpartition("/")[2]
            self._made[type_name] = make_idl_struct(name, wire_name(type_name), fields, dataclassify=False)
            _keep_serialized(self._made[type_name])
        return self._made[type_name]

    def _field(self, field: Any) -> Any:
        kind, detail = field
        if kind == Nodetype.NAME:
            return self.message(detail)
        if kind == Nodetype.BASE:
            name = detail[0]
            return {"string": str, "bool": bool}.get(name) or getattr(types, _RENAMED.get(name, name))
        item = self._field(detail[0])
        return types.array[item, detail[1]] if kind == Nodetype.ARRAY else types.sequence[item]
