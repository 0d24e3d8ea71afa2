"""How joints are commanded: ROS 1's <transmission> and ROS 2's <ros2_control>."""

from collections.abc import Iterable
from dataclasses import replace

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import Notes
from onorbit.model.description import Hardware, Joint, JointInterface, Model
from onorbit.model.xml.tree import Element, location_of, written_name
from onorbit.model.xml.values import are_zeros, parse_number

_COMMANDS = {
    "position": ("position",),
    "velocity": ("velocity",),
    "effort": ("effort",),
    "PositionJointInterface": ("position",),
    "VelocityJointInterface": ("velocity",),
    "EffortJointInterface": ("effort",),
    "PosVelJointInterface": ("position", "velocity"),
    "JointStateInterface": (),
}


def apply_interfaces(model: Model, robot: Element, notes: Notes) -> Model:
    """Return `model` with its interfaces, and with the initial positions that ros2_control gives."""
    joints = {joint.name: joint for joint in model.joints}
    commands: dict[str, list[str]] = {}
    reductions: dict[str, float] = {}
    blocks: dict[str, tuple[tuple[str, ...], Hardware]] = {}
    for transmission in (*robot.iterfind("transmission"), *robot.iterfind("ros2_control/transmission")):
        driven = list(_movable(transmission, joints, notes))
        if len(driven) > 1:
            text = f"transmission '{transmission.get('name')}' couples several joints; each is driven by itself"
            notes.add("warning", text, location_of(transmission))
        for name, element in driven:
            named = element.findall("hardwareInterface") or transmission.findall("actuator/hardwareInterface")
            commands.setdefault(name, []).extend(_commands(((one.text or "", one) for one in named), notes))
            reductions[name] = _reduction(transmission) if len(driven) == 1 else 1.0
    for block in robot.iterfind("ros2_control"):
        for name, element in _movable(block, joints, notes):
            listed = ((one.get("name", ""), one) for one in element.iterfind("command_interface"))
            commands.setdefault(name, []).extend(_commands(listed, notes))
            states = tuple(one.get("name", "").strip() for one in element.iterfind("state_interface"))
            blocks[name] = states, _hardware(block)
            joints[name] = _with_initial_position(joints[name], element, notes)
        for other in block:
            if other.tag not in ("joint", "transmission", "hardware"):
                notes.add("ignored", f"<{written_name(other.tag)}> in <ros2_control> is not read", location_of(other))
    interfaces = tuple(
        JointInterface(name, tuple(dict.fromkeys(kinds)), reductions.get(name, 1.0), *blocks.get(name, ((), None)))
        for name, kinds in commands.items()
    )
    return replace(model, joints=tuple(joints.values()), interfaces=interfaces)


def _hardware(block: Element) -> Hardware:
    parameters = tuple((one.get("name", ""), (one.text or "").strip()) for one in block.iterfind("hardware/param"))
    plugin = block.findtext("hardware/plugin", "").strip()
    return Hardware(block.get("name", ""), block.get("type", "system"), plugin, parameters)


def _movable(block: Element, joints: dict[str, Joint], notes: Notes) -> Iterable[tuple[str, Element]]:
    for element in block.iterfind("joint"):
        name, where = element.get("name", "").strip(), location_of(element)
        if name not in joints:
            notes.add("warning", f"<{block.tag}> names no joint: '{name}'. {list_choices(name, joints)}", where)
        elif joints[name].kind not in ("revolute", "prismatic"):
            notes.add("ignored", f"<{block.tag}> cannot drive the {joints[name].kind} joint '{name}'", where)
        else:
            yield name, element


def _commands(named: Iterable[tuple[str, Element]], notes: Notes) -> Iterable[str]:
    for text, element in named:
        name = text.strip().rpartition("/")[2]
        if name not in _COMMANDS:
            notes.add(
                "warning", f"the interface '{name}' is ignored. {list_choices(name, _COMMANDS)}", location_of(element)
            )
        yield from _COMMANDS.get(name, ())


def _reduction(transmission: Element) -> float:
    element = next(transmission.iter("mechanicalReduction", "mechanical_reduction"), None)
    if element is None:
        return 1.0
    reduction = parse_number(element.text, location_of(element))
    if reduction == 0:
        raise InputError("the mechanical reduction is zero", location_of(element), "Give 1 for a direct drive.")
    return reduction


def _with_initial_position(joint: Joint, element: Element, notes: Notes) -> Joint:
    for parameter in element.iter("param"):
        name, owner, where = parameter.get("name"), parameter.getparent(), location_of(parameter)
        text = (parameter.text or "").strip()
        is_position = (owner.tag, owner.get("name")) == ("state_interface", "position")
        if text and ((name == "initial_value" and is_position) or name == "initial_position"):
            joint = replace(joint, axes=(replace(joint.axes[0], initial_position=parse_number(text, where)),))
        elif name != "initial_value" or not are_zeros(text):
            notes.add("ignored", f"ros2_control's parameter '{name}' is not used", where)
    return joint
