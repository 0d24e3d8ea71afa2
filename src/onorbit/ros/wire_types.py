"""Every type that a live run may send or take, with the parts of services and actions, as its peers lay them out."""

from collections.abc import Callable, Iterator
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from onorbit.ros.definitions import ROS1, definitions

TRIGGER, EMPTY_SERVICE = "std_srvs/srv/Trigger", "std_srvs/srv/Empty"
CANCEL_GOAL = "action_msgs/srv/CancelGoal"

_PARAMETERS = "rcl_interfaces/Parameter[] parameters"
_STANDARD_SERVICES = {
    TRIGGER: "---\nbool success\nstring message",
    EMPTY_SERVICE: "---",
    CANCEL_GOAL: "action_msgs/GoalInfo goal_info\n---\nint8 return_code\naction_msgs/GoalInfo[] goals_canceling",
    **{
        f"rcl_interfaces/srv/{name}": f"{request}\n---\n{response}"
        for name, request, response in (
            ("ListParameters", "string[] prefixes\nuint64 depth", "rcl_interfaces/ListParametersResult result"),
            ("GetParameters", "string[] names", "rcl_interfaces/ParameterValue[] values"),
            ("GetParameterTypes", "string[] names", "uint8[] types"),
            ("DescribeParameters", "string[] names", "rcl_interfaces/ParameterDescriptor[] descriptors"),
            ("SetParameters", _PARAMETERS, "rcl_interfaces/SetParametersResult[] results"),
            ("SetParametersAtomically", _PARAMETERS, "rcl_interfaces/SetParametersResult result"),
        )
    },
}
_PARTS = {"msg": [""], "srv": ["_Request", "_Response"], "action": ["_Goal", "_Result", "_Feedback"]}
_CHANGING_PACKAGES = ("control_msgs", "controller_manager_msgs", "simulation_interfaces")  # even within a distribution
_UUID, _HEADER = "unique_identifier_msgs/msg/UUID", "std_msgs/msg/Header"
_STATUS = "actionlib_msgs/msg/GoalStatus"

Installed = Callable[[str], str | None]  # gives the definition of a type as it is installed, if it is


def wire_types(distribution: str, installed: Installed = lambda _: None) -> Typestore:
    store, found = get_typestore(Stores.ROS2_JAZZY), dict[str, Any]()
    texts = {f"{f.parent.name}/{f.suffix[1:]}/{f.stem}": text for f, text in definitions(distribution).items()}

    def add(name: str, text: str) -> None:
        theirs = installed(name) if name.startswith(_CHANGING_PACKAGES) else None
        found[name] = _parsed(text if theirs is None else theirs)
        for inner in inner_types(found[name]) if theirs else ():
            if inner not in (*texts, *found, *store.fielddefs):
                add(inner, installed(inner) or "")

    for name, text in (texts | _STANDARD_SERVICES).items():
        kind = name.split("/")[1]
        for part, part_text in zip(_PARTS[kind], text.split("---"), strict=True):
            if kind == "action" and distribution == ROS1:
                add(actionlib_type(name, part[1:]), part_text)
            else:
                add(name + part, part_text)
        if kind == "action":
            found |= {name: ([], _fields(fields)) for name, fields in _wrappers(name, distribution)}
    store.register(found)
    if distribution == "humble":
        store.fielddefs["rmw_dds_common/msg/Gid"] = _parsed("char[24] data")
    return store


def actionlib_type(action: str, part: str) -> str:
    return action.replace("/action/", "/msg/") + part


def inner_types(definition: Any) -> Iterator[str]:
    """Yield the message types of a type's own fields."""
    for _, field in definition[1]:
        kind, detail = field if field[0] in (Nodetype.BASE, Nodetype.NAME) else field[1][0]
        if kind == Nodetype.NAME:
            yield detail


def _parsed(text: str) -> Any:
    [(constants, fields)] = get_types_from_msg(text, "any/msg/Type").values()
    return constants, fields or _fields({"structure_needs_at_least_one_member": "uint8"})


def _fields(types: dict[str, str]) -> list[Any]:
    return [
        (name, (Nodetype.NAME, kind) if "/" in kind else (Nodetype.BASE, (kind, 0))) for name, kind in types.items()
    ]


def _wrappers(action: str, distribution: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the types in which an action's goal, result and feedback travel."""
    if distribution == ROS1:
        goal = {"goal_id": "actionlib_msgs/msg/GoalID"}
        for part, about in (("Goal", goal), ("Result", {"status": _STATUS}), ("Feedback", {"status": _STATUS})):
            fields = {"header": _HEADER, **about, part.lower(): actionlib_type(action, part)}
            yield actionlib_type(action, f"Action{part}"), fields
    else:
        yield f"{action}_SendGoal_Request", {"goal_id": _UUID, "goal": f"{action}_Goal"}
        yield f"{action}_SendGoal_Response", {"accepted": "bool", "stamp": "builtin_interfaces/msg/Time"}
        yield f"{action}_GetResult_Request", {"goal_id": _UUID}
        yield f"{action}_GetResult_Response", {"status": "int8", "result": f"{action}_Result"}
        yield f"{action}_FeedbackMessage", {"goal_id": _UUID, "feedback": f"{action}_Feedback"}
