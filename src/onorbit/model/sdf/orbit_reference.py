"""OnOrbitROS turns the model named `orbitReference` with lvlh. It may be a mere marker, or a whole station."""

from dataclasses import replace

from onorbit.model.description import Model
from onorbit.model.shapes import Box, Cylinder, Shape, Sphere

NAME = "orbitReference"
# In m. The stock marker is a box of 1 mm, drawn as one of 10 cm.
_MARKER_COLLISION, _MARKER_VISUAL = 0.01, 0.1


def as_orbit_reference(model: Model) -> Model:
    if model.name != NAME:
        return model
    link, *others = model.links
    is_bare = (
        not (others or model.sensors)
        and all(_fits(one.shape, _MARKER_COLLISION) for one in link.collisions)
        and all(_fits(one.shape, _MARKER_VISUAL) for one in link.visuals)
    )
    return replace(model, rides_lvlh=True, marks_lvlh=is_bare)


def _fits(shape: Shape, width: float) -> bool:
    match shape:
        case Box(size):
            return max(size) <= width
        case Sphere(radius):
            return 2 * radius <= width
        case Cylinder(radius, length):
            return max(2 * radius, length) <= width
    return False
