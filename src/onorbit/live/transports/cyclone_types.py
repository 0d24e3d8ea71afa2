"""ROS 2's types as Cyclone DDS topic types, whose samples stay serialised."""

from typing import Any

from cyclonedds.idl import make_idl_struct, types
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

from onorbit.live.transports.transport import TRIGGER

_RENAMED = {"byte": "uint8", "char": "uint8"}
# ROS 2 on Cyclone starts each request and reply with the client's identity and the call's number.
_CALL = {"client": types.uint64, "call": types.int64}
_NOTHING = {"structure_needs_at_least_one_member": types.uint8}
CALL_END = 20  # bytes, with CDR's header


def _keep_serialized(struct: Any) -> None:
    """Make a sample a holder of `cdr`. A base class cannot, since the wheel would take it for part of the type."""
    struct.__init__ = lambda sample, cdr: setattr(sample, "cdr", cdr)
    struct.serialize = lambda sample, **_: sample.cdr
    struct.deserialize = struct.deserialize_key = staticmethod(lambda cdr: struct(cdr))


class CycloneTypes:
    """Cyclone checks every sample against its type, so it must be told the fields."""

    def __init__(self, store: Typestore) -> None:
        self._store = store
        self._made: dict[str, Any] = {}

    def message(self, type_name: str) -> Any:
        fields = self._store.fielddefs[type_name][1]
        return self._struct(type_name, {name: self._field(field) for name, field in fields})

    def request(self, type_name: str) -> Any:
        return self._struct(f"{type_name}_Request", _CALL | _NOTHING)

    def response(self, type_name: str) -> Any:
        fields = {"success": bool, "message": str} if type_name == TRIGGER else _NOTHING
        return self._struct(f"{type_name}_Response", _CALL | fields)

    def _struct(self, type_name: str, fields: dict[str, Any]) -> Any:
        if type_name not in self._made:
            package, kind, name = type_name.split("/")
            wire_name = f"{package}::{kind}::dds_::{name}_"
            self._made[type_name] = make_idl_struct(name, wire_name, fields, dataclassify=False)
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
