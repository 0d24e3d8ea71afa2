"""The orbit that OnOrbitROS's publisher node would read from its parameters."""

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import Notes
from onorbit.importers.launch.draft import Draft
from onorbit.importers.launch.nodes import Node
from onorbit.importers.launch.parameters import Parameters, key_path
from onorbit.scenario.orbits.files import ONORBITROS_SPELLINGS
from onorbit.scenario.orbits.types.keys import OrbitKeys
from onorbit.scenario.orbits.types.registry import ORBIT_TYPES, load_orbit_type


def write_orbit(node: Node, parameters: Parameters, draft: Draft, notes: Notes) -> None:
    """The keys in the node's namespace are taken, and then its private ones."""
    is_fixed = node.type.startswith("fix")
    known = list(load_orbit_type("fixed").model_fields) if is_fixed else _keys_of_every_type()
    draft.set(("orbit",), {"type": "fixed"} if is_fixed else {}, node.where)
    for space in map(key_path, (node.namespace, node.name)):
        given = parameters.document.get(space)
        for key, value in given.items() if isinstance(given, dict) else ():
            where = parameters.document.where((*space, key))
            if key in known:
                draft.set(("orbit", key), value, where)
            elif space and isinstance(value, int | float | str):  # the root namespace is everyone's
                notes.add("warning", f"is no key of this orbit, and is ignored. {list_choices(key, known)}", where)
    if all(key in OrbitKeys.model_fields for key in draft.document.data["orbit"]):
        parameters.raise_if_unreadable(node.name)
        if not is_fixed:
            mend = f'Load an orbit file into {node.namespace}, with <rosparam command="load" file="..."/>.'
            raise InputError("the orbit's publisher has no orbit among its parameters", node.where, mend)
    if node.namespace != "/":
        draft.set(("ros", "orbit_namespace"), node.namespace, node.where)


def _keys_of_every_type() -> list[str]:
    keys = [key for name in ORBIT_TYPES for key in load_orbit_type(name).model_fields]
    return list(dict.fromkeys([*keys, *ONORBITROS_SPELLINGS]))
