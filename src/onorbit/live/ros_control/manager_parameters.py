"""A controller manager's parameter services. A spawner waits for all six before it sets one parameter."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from onorbit.base.errors import InputError
from onorbit.live.peer_warnings import PeerWarnings
from onorbit.live.ros_control.goals import Content
from onorbit.live.wire import Respond, RosWire

_MAX_NAMES = 200  # in one request; further ones get no answer
_KINDS = {bool: (1, "bool_value"), int: (2, "integer_value"), str: (4, "string_value")}


class ManagerParameters:
    """`read` returns them all. `give` takes a controller's name, its `type` or `params_file`, and the texts."""

    def __init__(
        self,
        wire: RosWire,
        node: str,
        read: Callable[[], Mapping[str, bool | int | str]],
        give: Callable[[str, str, list[str]], None],
        peer_warnings: PeerWarnings,
    ) -> None:
        self._node, self._read, self._give, self._peer_warnings = node, read, give, peer_warnings
        works: dict[str, Callable[[Any], Content]] = {
            "list_parameters": self._list,
            "get_parameters": lambda asked: {"values": self._values(asked)},
            "get_parameter_types": lambda asked: {"types": [each.get("type", 0) for each in self._values(asked)]},
            "describe_parameters": lambda asked: {"descriptors": self._values(asked)},
            "set_parameters": lambda asked: {"results": map(self._set, asked.parameters[:_MAX_NAMES])},
            "set_parameters_atomically": lambda _: {"result": {"reason": "Set them one by one."}},
        }
        for name, work in works.items():
            kind = f"rcl_interfaces/srv/{name.title().replace('_', '')}"
            wire.serve(f"{node}/{name}", kind, partial(_answer, work), node)

    def _list(self, request: Any) -> Content:
        prefixes = tuple(f"{prefix}." for prefix in request.prefixes) or ""
        return {"result": {"names": [name for name in self._read() if f"{name}.".startswith(prefixes)]}}

    def _values(self, request: Any) -> list[dict[str, Any]]:
        """Each does for a ParameterValue and for a ParameterDescriptor."""
        known, found = self._read(), [{"name": name} for name in request.names[:_MAX_NAMES]]
        for each in (each for each in found if each["name"] in known):
            kind, field = _KINDS[type(known[each["name"]])]
            each |= {"type": kind, field: known[each["name"]]}
        return found

    def _set(self, parameter: Any) -> Content:
        (controller, _, key), value = parameter.name.partition("."), parameter.value
        if key not in ("type", "params_file"):
            self._peer_warnings.add(f"{self._node}: ignored a parameter", parameter.name)
            return {"successful": True}
        try:
            self._give(controller, key, [value.string_value] if value.string_value else list(value.string_array_value))
        except InputError as problem:
            return {"successful": False, "reason": str(problem)}
        return {"successful": True}


def _answer(work: Callable[[Any], Content], request: Any, respond: Respond) -> None:
    respond(work(request))
