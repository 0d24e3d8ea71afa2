"""Every force, by the name of its source."""

from collections.abc import Callable, Iterator

import numpy as np

from onorbit.base.errors import list_names
from onorbit.forces.drag import make_drag
from onorbit.forces.gravity import make_gravity
from onorbit.forces.solar_pressure import make_solar_pressure
from onorbit.model.actuators import Rocket
from onorbit.parts.kind import DeviceContext, Kind
from onorbit.physics.hooks import Component, Load

# Each returns None if the force is switched off or has nothing to act on.
FORCES: dict[str, Callable[[DeviceContext], Load | None]] = {
    "gravity_gradient": make_gravity,
    "drag": make_drag,
    "solar_pressure": make_solar_pressure,
}


def _build(context: DeviceContext) -> None:
    for force in _forces(context):
        context.engine.attach(force)


def _forces(context: DeviceContext) -> Iterator[Component]:
    """Those of a medium are there only where they act, and only then are their modules loaded."""
    yield from filter(None, (make(context) for make in FORCES.values()))
    medium = context.environment.medium
    if any(medium.gravity):
        from onorbit.forces.weight import Weight

        if links := [name for name, one in context.mechanism.links.items() if one.link.is_weightless]:
            context.notes.add(
                "warning", f"the weight of {list_names(links)} acts, though its file switches gravity off"
            )
        yield Weight(gravity=np.array(medium.gravity))
    if medium.density:
        from onorbit.forces.fluid.loads import fluid_components

        yield from fluid_components(context)
    if any(placement.description.animation for placement in context.mechanism.placements):
        from onorbit.forces.animation import playbacks

        yield from playbacks(context)


def _build_plumes(context: DeviceContext) -> None:
    thrusters = (each for craft in context.crafts for each in craft.placement.description.actuators.thrusters)
    if any(isinstance(each, Rocket) and each.plume for each in thrusters):
        from onorbit.forces.plume.setup import build_plumes

        build_plumes(context)


SURROUNDINGS = Kind(_build)
PLUMES = Kind(_build_plumes)  # it follows the thrusters
