"""What URDF allows where, so that everything the reader passes over is reported."""

import re

from onorbit.base.notes import Notes
from onorbit.model.xml.spelling import lookalike
from onorbit.model.xml.tree import Element, location_of, written_name
from onorbit.model.xml.values import are_zeros

# tag: (its attributes, its children). A child marked * may repeat. Children with no entry are checked elsewhere.
_VOCABULARY = {
    "robot": ("name version", "link* joint* material* transmission* ros2_control* gazebo* onorbit_ray_matrix"),
    "link": ("name type", "inertial visual* collision*"),
    "inertial": ("", "origin mass inertia"),
    "origin": ("xyz rpy quat_xyzw", ""),
    "mass": ("value", ""),
    "inertia": ("ixx ixy ixz iyy iyz izz", ""),
    "visual": ("name", "origin geometry material"),
    "collision": ("name", "origin geometry"),
    "geometry": ("", "box sphere cylinder capsule mesh"),
    "box": ("size", ""),
    "sphere": ("radius", ""),
    "cylinder": ("radius length", ""),
    "capsule": ("radius length", ""),
    "mesh": ("filename scale", ""),
    "material": ("name", "color texture"),
    "color": ("rgba", ""),
    "texture": ("filename", ""),
    "joint": ("name type", "origin parent child axis limit dynamics mimic"),
    "parent": ("link", ""),
    "child": ("link", ""),
    "axis": ("xyz", ""),
    "limit": ("lower upper effort velocity", ""),
    "dynamics": ("damping friction", ""),
    "mimic": ("joint multiplier offset", ""),
}
_KNOWN_TAGS = {"transmission", "ros2_control", "gazebo", *_VOCABULARY}
_KNOWN_ATTRIBUTES = {name for attributes, _ in _VOCABULARY.values() for name in attributes.split()} - {"name", "type"}
_NOT_SIMULATED = {
    "safety_controller": "only <limit> bounds a joint",
    "calibration": "joints need no homing",
    "sensor": "only sensors inside <gazebo> are read",
}
# What other simulators add to URDF, by which they would move, hold or load a body: Drake, MuJoCo, PyBullet and others.
_MECHANICAL = re.compile(
    r"stiffness|spring|damping|friction|armature|inertia|gear_ratio|constraint|bushing|loop|equality|tendon|actuator"
    r"|joint|parent|contact|restitution|collision_filter|mimic",
    re.IGNORECASE,
)


def note_unread(element: Element, notes: Notes) -> None:
    """Note what is unknown at and below `element`. What looks like a mistake, or like mechanics, is a warning."""
    attributes, children = (names.split() for names in _VOCABULARY[element.tag])
    for name in element.attrib:
        if name not in attributes and not name.startswith(("{xsi}", "{xml}")):
            what = f"the attribute '{written_name(name)}' of <{element.tag}>"
            acts = bool(_MECHANICAL.search(name)) and not are_zeros(element.get(name))
            _note(what, lookalike(name, attributes), name in _KNOWN_ATTRIBUTES, acts, element, notes)
    if stray := " ".join("".join([element.text or "", *(child.tail or "" for child in element)]).split()):
        what = f"the text '{stray[:40]}' in <{element.tag}>"
        notes.add("ignored" if children else "warning", f"{what} is ignored", location_of(element))
    seen = set()
    for child in element:
        if child.tag in children and child.tag in seen:
            notes.add("warning", f"only the first <{child.tag}> in a <{element.tag}> is used", location_of(child))
        elif child.tag in children or f"{child.tag}*" in children:
            seen.add(child.tag)
            if child.tag in _VOCABULARY:
                note_unread(child, notes)
        elif child.tag in _NOT_SIMULATED:
            notes.add("ignored", f"<{child.tag}> is ignored: {_NOT_SIMULATED[child.tag]}", location_of(child))
        elif child.tag == "origin" and all(map(are_zeros, child.attrib.values())):  # as Onshape's exporter writes
            notes.add("ignored", f"an <origin> of zero in <{element.tag}> has no effect", location_of(child))
        else:
            meant = lookalike(child.tag, (name.rstrip("*") for name in children))
            is_misplaced = child.tag in _KNOWN_TAGS and child.tag != "material"
            _note(f"<{written_name(child.tag)}> in <{element.tag}>", meant, is_misplaced, _acts(child), child, notes)


def _acts(unknown: Element) -> bool:
    """An exporter's element that holds only zeros does nothing."""
    values = (text for one in unknown.iter() for text in (one.text or "", *one.attrib.values()))
    tags = (one.tag for one in (unknown.iter() if unknown.tag == "mujoco" else [unknown]))
    return any(map(_MECHANICAL.search, tags)) and not all(map(are_zeros, values))


def _note(what: str, meant: str | None, is_misplaced: bool, acts: bool, element: Element, notes: Notes) -> None:
    if meant:
        notes.add("warning", f"{what} is ignored. Did you mean '{meant}'?", location_of(element))
    elif is_misplaced:
        notes.add("warning", f"{what} is ignored: it belongs in another element", location_of(element))
    elif acts:
        notes.add("warning", f"{what} is not part of URDF, and does not act here", location_of(element))
    else:
        notes.add("ignored", f"{what} is not part of URDF", location_of(element))
