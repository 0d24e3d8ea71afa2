"""The scenario's own values, which dispersions lie around, and the look-up of dotted keys in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyPath, KeyProblem
from onorbit.campaign.planning.dispersions import is_vector
from onorbit.model.description import SCOPE, Inertial
from onorbit.physics.mechanism import Mechanism
from onorbit.scenario.keys.link import INERTIAL_KEYS, LinkKeys

if TYPE_CHECKING:
    from onorbit.simulation import Simulation

EACH = "*"
INHERITED = "inherited"  # by model and link: the mass properties that it has from an entry under another name


@dataclass(frozen=True)
class Found:
    key: str  # as it was written, with each pattern filled in
    place: KeyPath  # which is the same for every spelling
    value: Any  # None where the scenario has none
    vector: list[float] | None = None  # the list that the key is a component of


def nominal_values(sim: "Simulation") -> dict[str, Any]:
    """Return the resolved scenario, with the values that it leaves to defaults and to model files."""
    from onorbit.scenario.links import inertial_patterns  # the driver of a sweep has no need of the engine

    scenario = sim._scenario
    tree = scenario.resolved()
    in_world = {model.name for model in scenario.world.models} if scenario.world else set()
    from_files = (name for name in sim.models if name not in in_world)
    settable = [key for key in sim.joints if not _mimics(sim._parts.mechanism, key)]
    for entry, keys in zip(tree["models"], scenario.keys.models, strict=True):
        name = next(from_files) if keys.file else str(keys.name)
        if keys.file:
            entry.setdefault("position", [0.0] * 3)
            entry.setdefault("orientation", [0.0, 0.0, 0.0, 1.0])
        for key in ("velocity", "angular_velocity"):
            entry.setdefault(key, [0.0] * 3)
        for key in ("drag_coefficient", "reflectivity_coefficient"):
            entry.setdefault(key, getattr(scenario.environment, key))
        prefix = name + SCOPE
        joints = {key.removeprefix(prefix): sim.joints[key] for key in settable if key.startswith(prefix)}
        entry["joint_positions"] = {key: np.asarray(joint.position).tolist() for key, joint in joints.items()}
        entry["joint_velocities"] = {key: np.asarray(joint.velocity).tolist() for key, joint in joints.items()}
        links, given = sim.models[name]._description.links, entry.get("links") or {}
        sections = {section for link in links if link.beam for section in link.beam.section_names(link.name)[1:]}
        patterns = inertial_patterns(next(craft for craft in sim._parts.crafts if craft.name == name))
        in_force = {link: keys.links[pattern] for link, pattern in patterns.items()}
        entry["links"] = {
            link.name: given.get(link.name, {})
            | _link_values(link.beam.whole if link.beam else link.inertial, in_force.get(link.name, LinkKeys()))
            for link in links
            if link.inertial.mass > 0 and link.name not in sections
        }
        inherited = {link: in_force[link].inertial_changes for link, pattern in patterns.items() if pattern != link}
        tree.setdefault(INHERITED, []).append(inherited)
    return tree


def inherited_with(tree: dict[str, Any], found: Found) -> dict[str, Any]:
    """Return the keys to set with this one. A link's own mass properties replace a glob's, and so must repeat them."""
    match found.place:
        case ("models", int(model), "links", link, key, *rest) if key in INERTIAL_KEYS and INHERITED in tree:
            entry = found.key.rsplit(".", 1 + len(rest))[0]
            return {f"{entry}.{name}": value for name, value in tree[INHERITED][model].get(link, {}).items()}
    return {}


def _mimics(mechanism: Mechanism, joint: str) -> bool:
    return any(mechanism.coordinates[row].axis.mimic for row in mechanism.joints[joint].coordinates)


def _link_values(inertial: Inertial, keys: LinkKeys) -> dict[str, Any]:
    scale = keys.inertia_scale
    tensor = inertial.inertia / (keys.mass_scale * np.sqrt(np.outer(scale, scale)))
    return {
        "mass": inertial.mass / keys.mass_scale,
        "mass_scale": keys.mass_scale,
        "center": list(inertial.center),
        "inertia": tensor[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)].tolist(),
        "inertia_scale": scale[0] if len(set(scale)) == 1 else list(scale),
    }


def look_up(tree: Any, key: str) -> list[Found]:
    """Return what a dotted key names: one thing, or for `*` one for each entry there."""
    found = list(_walk(tree, re.sub(r"\[(-?\d+)\]", r".\1", key.strip()).split("."), (), ()))
    if not found:
        raise KeyProblem(f"`{EACH}` matches nothing in the scenario", "Check the keys before it.")
    return found


def _walk(node: Any, parts: list[str], passed: tuple[str, ...], place: KeyPath) -> Iterator[Found]:
    children = _children(node)
    if parts[0] == EACH:
        steps = [(name, 1) for name in (_item_names(node) if isinstance(node, list) else children)]
    else:  # existing names may hold dots
        starts = ((".".join(parts[:length]), length) for length in range(len(parts), 0, -1))
        steps = [next((start for start in starts if start[0] in children), (parts[0], 1))]
        if steps[0][0] not in children and (isinstance(node, list) or (passed[-1:] == ("links",) and children)):
            raise KeyProblem(f"the scenario has no '{parts[0]}' there", list_choices(parts[0], children))
    for name, length in steps:
        key = children.get(name, name)
        child = node[key] if name in children else None
        if rest := parts[length:]:
            yield from _walk(child, rest, (*passed, name), (*place, key))
        else:
            yield Found(".".join((*passed, name)), (*place, key), child, node if is_vector(node) else None)


def _children(node: Any) -> dict[str, str | int]:
    """Return the key or index that each name stands for. A list's item answers to its name and to its index."""
    if isinstance(node, list):
        by_name = {name: index for index, name in enumerate(_item_names(node))}
        return {**by_name, **{str(index): index for index in range(len(node))}}
    return {key: key for key in node} if isinstance(node, dict) else {}


def _item_names(items: list[Any]) -> list[str]:
    return [str(item.get("name", index) if isinstance(item, dict) else index) for index, item in enumerate(items)]
