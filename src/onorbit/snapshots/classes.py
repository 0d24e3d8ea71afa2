"""Classes that cannot be imported, as those of a script or a controller's file, and how to make them again.

cloudpickle would find such a class again in this process, and so let a copy share its variables with the original.
"""

import contextlib
import enum
import inspect
import types
from typing import Any

# Python makes these with the class. From 3.14 on, annotations are a function that holds the class's whole namespace.
_MADE_WITH_IT = ("_abc_impl", "__slotnames__", "__annotate__", "__annotate_func__", "__annotations_cache__")
_DESCRIPTORS = (types.GetSetDescriptorType, types.MemberDescriptorType)
_NEEDED_FIRST = ("__module__", "__doc__", "__slots__")


def members_of(kind: type) -> dict[str, Any]:
    members = {name: value for name, value in vars(kind).items() if not isinstance(value, _DESCRIPTORS)}
    if issubclass(kind, enum.Enum):  # whose members and tables are made with it too
        members = {name: value for name, value in members.items() if not name.endswith("_") or name.endswith("__")}
        members = {name: value for name, value in members.items() if name not in (*kind.__members__, "__new__")}
    return {name: value for name, value in members.items() if name not in _MADE_WITH_IT}


def reduce_class(kind: type) -> tuple[Any, ...]:
    """Return a recipe for pickle. The class is made empty at first, since its members may lead back to it."""
    members, values = members_of(kind), {}
    first = {name: members.pop(name) for name in _NEEDED_FIRST if name in members} | {"__qualname__": kind.__qualname__}
    with contextlib.suppress(NameError):
        members["__annotations__"] = inspect.get_annotations(kind)
    if issubclass(kind, enum.Enum):
        first |= {name: member.value for name, member in kind.__members__.items()}
        values = {name: vars(member) for name, member in kind.__members__.items()}
    bases = vars(kind).get("__orig_bases__", kind.__bases__)
    return new_class, (type(kind), kind.__name__, bases, first), (members, values), None, None, fill_class


def new_class(metaclass: type, name: str, bases: tuple[Any, ...], first: dict[str, Any]) -> type:
    return types.new_class(name, bases, {"metaclass": metaclass}, lambda namespace: namespace.update(first))


def fill_class(kind: Any, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    members, values = state
    for name, value in members.items():
        setattr(kind, name, value)
    for name, attributes in values.items():
        vars(kind[name]).update(attributes)
