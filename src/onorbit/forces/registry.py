"""Every force, by the name of its source."""

from collections.abc import Callable, Iterator

from onorbit.forces.context import ForceContext
from onorbit.forces.drag import make_drag
from onorbit.forces.gravity import make_gravity
from onorbit.forces.solar_pressure import make_solar_pressure
from onorbit.physics.hooks import Load

# Each returns None if the force is switched off or has nothing to act on.
FORCES: dict[str, Callable[[ForceContext], Load | None]] = {
    "gravity_gradient": make_gravity,
    "drag": make_drag,
    "solar_pressure": make_solar_pressure,
}


def make_forces(context: ForceContext) -> Iterator[Load]:
    yield from filter(None, (make(context) for make in FORCES.values()))
