"""What our stand-in for OnOrbitROS's `multi_laser_scan` macro leaves in a robot."""

from dataclasses import replace

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.model.description import Model, RayMatrix
from onorbit.model.xml.tree import Element, location_of
from onorbit.model.xml.values import parse_number


def apply_ray_matrix(model: Model, robot: Element, notes: Notes) -> Model:
    """Set the drag rays, and drop the empty link that carried them in Gazebo."""
    element = robot.find("onorbit_ray_matrix")
    if element is None:
        return model
    # The element's own location is inside our macro, which the user has never seen.
    file = location_of(robot).file

    def positive(name: str, *, whole: bool = False) -> float:
        where = Location(file, key=f"multi_laser_scan's {name}")
        value = parse_number(element.get(name), where)
        if value <= 0 or (whole and not value.is_integer()):
            raise InputError(f"cannot be {value:g}", where, f"Give a positive {'whole number' if whole else 'length'}.")
        return value

    counts = int(positive("num_lasers_x", whole=True)), int(positive("num_lasers_z", whole=True))
    model = replace(model, ray_matrix=RayMatrix(counts, (positive("offset_x"), positive("offset_z"))))
    name = element.get("reference_link")
    carrier = next((link for link in model.links if link.name == name), None)
    if carrier is None or name == model.canonical_link or any(joint.parent == name for joint in model.joints):
        return model
    if carrier.inertial.mass or carrier.visuals or carrier.collisions:
        return model
    notes.add("info", f"link '{name}' only carries the drag rays, so it and its joint are dropped", carrier.where)
    links = tuple(link for link in model.links if link is not carrier)
    return replace(model, links=links, joints=tuple(joint for joint in model.joints if joint.child != name))
