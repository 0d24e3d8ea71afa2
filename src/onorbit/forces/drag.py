"""Drag: −½ ρ C_D A |v| v on each struck patch, with v its own velocity through air that turns with the Earth."""

from collections.abc import Sequence

from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, cross, load, norm, store
from onorbit.forces.air_column import AirColumn, altitude, density, pole_channel, pole_now
from onorbit.forces.stream import Stream, expect_recast, load_body, recast, withhold
from onorbit.forces.stream_setup import coefficients, stream_fields
from onorbit.parts.kind import DeviceContext
from onorbit.physics.hooks import Hook
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import AFTER_STEP, PLAN, STAGE, Bodies, Scene, angular_velocity, point_velocity
from onorbit.physics.timetable import ORBIT_POSITION, ORBIT_VELOCITY, vector

FAR = 300e3  # m from the reference, beyond which its column of air no longer stands in for NRLMSIS
THIN = 1000e3  # m: above this altitude drag is too slight for that to matter


class Drag(Stream):
    _saved_as = "drag"

    air: AirColumn
    air_spin: float  # rad/s about the Earth's axis
    pole_channel: int
    factor: float  # on ρ C_D A v²
    minds_strays: bool  # until it has warned of one. It changes no motion, so snapshots leave it and the next two out
    stray_body: int = 0
    stray_time: float = 0.0

    @property
    def source(self) -> str:
        return "drag"

    def hooks(self) -> Sequence[Hook]:
        return [
            Hook(AFTER_STEP, _face_the_wind),
            Hook(AFTER_STEP, recast),
            Hook(STAGE, _drag),
            Hook(PLAN, expect_recast),
        ]

    def new_warnings(self, mechanism: Mechanism) -> Sequence[str]:
        if not (self.minds_strays and self.stray_body):
            return ()
        self.minds_strays = False
        return [
            f"at {self.stray_time:.6g} s '{mechanism.link_name(self.stray_body)}' is over {FAR / 1e3:.0f} km from the "
            "reference, whose latitude and local time NRLMSIS is given, so its drag may be far off. Give it a scenario "
            "with an `orbit` of its own"
        ]


def make_drag(context: DeviceContext) -> Drag | None:
    environment, orbit = context.environment, context.timetable.orbit
    coefficient = coefficients(context, "drag_coefficient", environment.drag_coefficient)
    if not environment.drag or not any(coefficient.values()) or orbit.is_free_space or orbit.is_frozen:
        return None
    if (fields := stream_fields(context, coefficient)) is None:
        return None
    air = AirColumn(environment, context.timetable)
    fields["pole_channel"] = pole_channel(environment, context.timetable)
    spin, factor = environment.atmosphere_angular_velocity, environment.dynamic_pressure_factor
    return Drag(air=air, air_spin=spin, factor=factor, minds_strays=environment.atmosphere.is_costly, **fields)


@Callback
def _face_the_wind(scene: Scene, drag: Drag) -> None:
    position, velocity = vector(scene.timetable, ORBIT_POSITION), vector(scene.timetable, ORBIT_VELOCITY)
    pole = pole_now(scene.timetable, drag.pole_channel)
    for model in range(drag.anchor_body.size):
        body = drag.anchor_body[model]
        through_air = _through_air(drag.air_spin * pole, scene.bodies, body, position, velocity)
        place = load(scene.bodies.center[body], 0)
        speed, height = norm(through_air), altitude(position + place, pole)
        if drag.minds_strays and not drag.stray_body and height < THIN and norm(place) > FAR:
            drag.stray_body, drag.stray_time = body, scene.time
        has_air = height <= drag.air.top or scene.air_densities.size > 0
        store(drag.source_direction[model], 0, (1.0 / speed if speed and has_air else 0.0) * through_air)


@Callback
def _drag(scene: Scene, drag: Drag) -> None:
    bodies, table = scene.bodies, scene.timetable
    position, velocity = vector(table, ORBIT_POSITION), vector(table, ORBIT_VELOCITY)
    pole = pole_now(table, drag.pole_channel)
    reference_height, air_spin = altitude(position, pole), drag.air_spin * pole
    for model in range(drag.anchor_body.size):
        anchor, given = drag.anchor_body[model], scene.air_densities
        height = altitude(position + load(bodies.center[anchor], 0), pole)
        air = given[anchor] if given.size else density(drag.air, table, height, reference_height)
        k = drag.factor * drag.coefficient[model] * air
        if k == 0.0:
            withhold(drag, model)
            continue
        for index in range(drag.first_body[model], drag.first_body[model + 1]):
            body = drag.body[index]
            through_air = _through_air(air_spin, bodies, body, position, velocity)
            spin = angular_velocity(bodies, body) - air_spin
            load_body(drag, bodies, index, k, through_air, spin)


@inlined
def _through_air(air_spin: Vec, bodies: Bodies, body: int, origin_eci: Vec, origin_velocity: Vec) -> Vec:
    """The velocity of a body's centre of mass."""
    center = load(bodies.center[body], 0)
    return origin_velocity + point_velocity(bodies, body, center) - cross(air_spin, origin_eci + center)
