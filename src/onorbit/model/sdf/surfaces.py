"""<surface>: a collision's friction, what it says of its material, and whether it makes contact at all."""

from onorbit.base.errors import InputError
from onorbit.model.context import Reading
from onorbit.model.description import Settings
from onorbit.model.sdf import elements as xml

NEVER_SLIPS = 100.0  # stands for the negative coefficient that means infinite friction in Gazebo Classic

_ALL_BITS = 0xFFFF
_MATERIAL_PATHS = (  # a later one holds over an earlier
    ("stiffness", "surface/contact/bullet/kp"),
    ("damping", "surface/contact/bullet/kd"),
    ("stiffness", "surface/contact/ode/kp"),
    ("damping", "surface/contact/ode/kd"),
    ("restitution", "surface/bounce/restitution_coefficient"),
    ("stiffness", "kp"),  # these two are a <gazebo> block's
    ("damping", "kd"),
)


def stated_material(element: Settings) -> tuple[Settings, ...]:
    found = ((quantity, xml.find(element, path)) for quantity, path in _MATERIAL_PATHS)
    return tuple(Settings(quantity, one.text, where=one.where) for quantity, one in found if one and one.text)


def surface_friction(collision: Settings, default: float, reading: Reading) -> float:
    friction = xml.find_or_empty(collision, "surface/friction")
    stated = friction_of(xml.find_or_empty(friction, "bullet"), "friction", "friction2", default, reading)
    return friction_of(xml.find_or_empty(friction, "ode"), "mu", "mu2", stated, reading)


def friction_of(element: Settings, first_tag: str, second_tag: str, default: float, reading: Reading) -> float:
    """Reduce the coefficients for two directions to one."""
    stated = [xml.number(element, tag, default) for tag in (first_tag, second_tag) if xml.text(element, tag)]
    if not stated:
        return default
    if stated[0] != stated[-1]:
        problem = f"friction is the same in every direction: <{first_tag}> is used, and <{second_tag}> is not"
        reading.remark("warning", problem, element.where)
    if stated[0] < 0:
        reading.remark("repaired", f"negative friction means no slip, and is read as {NEVER_SLIPS:g}", element.where)
        return NEVER_SLIPS
    return stated[0]


def makes_contact(collision: Settings, reading: Reading) -> bool:
    contact = xml.find_or_empty(collision, "surface/contact")
    written = xml.text(contact, "collide_bitmask")
    try:
        mask = int(written, 16 if written.lower().startswith("0x") else 10) if written else _ALL_BITS
    except ValueError:
        raise InputError(f"<collide_bitmask> is '{written}'", contact.where, "Give a number such as 0xFFFF.") from None
    if mask == 0 or xml.flag(contact, "collide_without_contact"):
        reading.remark("ignored", "a collision that exerts no force is left out", collision.where)
        return False
    if mask not in (1, 0xFF) and mask & _ALL_BITS != _ALL_BITS:  # each has been the default
        reading.remark("warning", "<collide_bitmask> is not modelled, so the shape touches all others", contact.where)
    return True
