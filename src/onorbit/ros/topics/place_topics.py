"""The orbit, the magnetic field and the Sun at each model's centre of mass."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from onorbit.base.arrays import Array
from onorbit.environment import local
from onorbit.environment.igrf import covers
from onorbit.orbit.constants import MU
from onorbit.orbit.elements import elements_from_state
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import topic_parts
from onorbit.parts.topics import NUMBER, NUMBERS, Fields, Topic
from onorbit.physics.samples import POSITION, VELOCITY, SampleNames, Samples

_IN_WORLD = {"header": {"frame_id": "world"}}
# Each topic's prefix, message, field and constants, by its quantity.
_TOPICS = {
    local.magnetic_field: ("magneticField", "sensor_msgs/msg/MagneticField", "magnetic_field", _IN_WORLD),
    local.sun_direction: ("sunDirection", "geometry_msgs/msg/Vector3Stamped", "vector", _IN_WORLD),
    local.eclipse_fraction: ("eclipseFraction", NUMBER, "data", {}),
}


def place_topics(names: SampleNames, context: DeviceContext, duration: float) -> Iterator[Topic]:
    orbit, gravity = context.timetable.orbit, context.environment.gravity

    def values(quantity: Callable[..., Array], field: str, model: int, samples: Samples) -> Fields:
        return {field: quantity(orbit, samples.time, samples.orbit[:, POSITION] + samples.models[:, model, POSITION])}

    def elements(model: int, samples: Samples) -> Fields:
        motion = samples.orbit + samples.models[:, model]
        found = elements_from_state(motion[:, POSITION], motion[:, VELOCITY], gravity.mu or MU)
        return {"data": np.column_stack(list(vars(found).values()))}

    if orbit.is_free_space:
        return
    for index, (model, part) in enumerate(zip(names.models, topic_parts(names.models), strict=True)):
        altitude = partial(values, partial(local.altitude, gravity), "data", index)
        can_burn = bool(context.mechanism.placements[index].description.actuators.thrusters)
        yield Topic(f"/altitude/{part}", NUMBER, "own_altitude", altitude, {}, (model,), recorded_by_default=can_burn)
        listed = f"/orbitElements/{part}", NUMBERS, "own_elements", partial(elements, index), {"data": [0.0] * 7}
        yield Topic(*listed, (model,), recorded_by_default=False)
    is_wanted = "magnetic" in names.wrench_sources
    for quantity, (prefix, message, field, constants) in _TOPICS.items():
        if quantity is local.magnetic_field and not covers(orbit.epoch, 0.0, duration):
            continue
        for index, (model, part) in enumerate(zip(names.models, topic_parts(names.models), strict=True)):
            row = f"/{prefix}/{part}", message, quantity.__name__, partial(values, quantity, field, index), constants
            yield Topic(*row, (model,), recorded_by_default=is_wanted)
