"""Gravity as the moving origin feels it: on each link, the force m·(g(r + ρ) − g(r)) and its own gradient torque.

The central term is exact for each link. So is J2 about eci's z, if that is all. In a fuller field the rest is found for
each tree's centre of mass, and its links feel the gradient about that.
"""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Floats
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, store, times
from onorbit.environment.gravity import THIRD_BODIES, GravityField
from onorbit.environment.harmonics import Harmonics, harmonic_pull
from onorbit.orbit.reference import OrbitStates
from onorbit.parts.kind import DeviceContext
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import PLAN, STAGE, Scene, expect_event, inertia_times
from onorbit.physics.sparse_channels import sparsely
from onorbit.physics.timetable import ORBIT_POSITION, Timetable, TimetableWriter, value, vector

NEAR = 1000.0  # m: up to here, the fine terms' gradient at the reference gives them to about 1e-10 m/s²
_ERROR = 1e-10  # m/s²: of their interpolation in time
_NUDGE = 1.0  # m

# The field's channels: the Earth's axes, the fine terms and their gradient at the reference, and the third bodies.
_POLE, _MERIDIAN, _FINE, _FINE_X, _FINE_Y, _PLACES = 0, 3, 6, 9, 12, 14


class Gravity(Load):
    mu: float  # 0 where the scenario has no gravity but the origin is powered
    oblateness: float  # −3/2 J2 μ R²
    with_force: bool
    with_torque: bool
    shortfall_channel: int  # of g(r) less the origin's acceleration; −1 if the origin falls freely
    field_channel: int  # −1 for a point mass, with or without J2 about eci's z
    harmonics: Harmonics
    third_mus: Floats

    @property
    def source(self) -> str:
        return "gravity_gradient"

    def hooks(self) -> Sequence[Hook]:
        pulling = Hook(STAGE, _pull if self.field_channel < 0 else _pull_in_full_field)
        return [pulling, *[Hook(PLAN, _expect_burn)] * (self.shortfall_channel >= 0)]


def make_gravity(context: DeviceContext) -> Gravity | None:
    environment, timetable, orbit = context.environment, context.timetable, context.timetable.orbit
    field = environment.gravity
    with_force = environment.relative_motion and (field.mu > 0 or orbit.powered)
    with_torque = environment.gravity_gradient and field.mu > 0
    if orbit.is_free_space or not (with_force or with_torque):
        return None

    def shortfall(times: Array, states: OrbitStates) -> Array:
        return field.at(orbit.epoch, times).acceleration(states.position) - states.acceleration

    is_full = field.has_fine_terms or (field.has_true_pole and field.j2)
    return Gravity(
        mu=field.mu,
        oblateness=-1.5 * field.j2 * field.mu * field.radius**2,
        with_force=with_force,
        with_torque=with_torque,
        shortfall_channel=timetable.add(3, shortfall) if orbit.powered else -1,
        field_channel=_add_channels(field, timetable) if is_full else -1,
        harmonics=field.harmonics or Harmonics(0.0, field.radius, np.zeros((1, 1, 2))),
        third_mus=np.array([THIRD_BODIES[name][0] for name in field.third_bodies], float),
    )


def _add_channels(field: GravityField, timetable: TimetableWriter) -> int:
    def channels(times: Array, positions: Array) -> Array:
        now = field.at(timetable.orbit.epoch, times)
        fine = now.fine_terms(positions)
        # The gradient is symmetric and has no trace, so five of its entries give the rest.
        by_x, by_y = ((now.fine_terms(positions + _NUDGE * axis) - fine) / _NUDGE for axis in np.eye(3)[:2])
        return np.hstack([now.axes[:, :, 2], now.axes[:, :, 0], fine, by_x, by_y[:, 1:], *now.third_places])

    tolerances = np.full(_PLACES + 3 * len(field.third_bodies), np.inf)
    tolerances[_FINE:_FINE_X], tolerances[_FINE_X:_PLACES] = _ERROR, _ERROR / NEAR
    return timetable.add(len(tolerances), sparsely(channels, timetable.orbit, 256.0, tolerances), shared_as="gravity")


@Callback
def _pull(scene: Scene, gravity: Gravity) -> None:
    bodies = scene.bodies
    r = vector(scene.timetable, ORBIT_POSITION)
    per_r_squared = 1.0 / dot(r, r)
    per_r_cubed = per_r_squared * math.sqrt(per_r_squared)
    common = vector(scene.timetable, gravity.shortfall_channel) if gravity.shortfall_channel >= 0 else Vec(0, 0, 0)
    if gravity.oblateness:
        common -= _j2_acceleration(gravity, r, Vec(0, 0, 1))
    for body in range(1, bodies.mass.size):
        rho = load(bodies.center[body], 0)
        difference, steepness = _central(gravity.mu * per_r_cubed, per_r_squared, r, rho)
        if gravity.with_force:
            acceleration = difference + common
            if gravity.oblateness:
                acceleration += _j2_acceleration(gravity, r + rho, Vec(0, 0, 1))
            store(gravity.wrenches[body], 0, bodies.mass[body] * acceleration)
        if gravity.with_torque:
            store(gravity.wrenches[body], 3, steepness * cross(r + rho, inertia_times(bodies, body, r + rho)))


@inlined
def _central(strength: float, per_r_squared: float, r: Vec, rho: Vec) -> tuple[Vec, float]:
    """Return g(r + ρ) − g(r) and 3μ/|R|⁵, given μ/|r|³. Encke's form is exact, and free of their cancellation."""
    q = dot(rho, rho + 2.0 * r) * per_r_squared  # |R|² = |r|²(1 + q)
    cube = (1.0 + q) * math.sqrt(1.0 + q)
    tide = strength / cube
    return tide * (q * (3.0 + q * (3.0 + q)) / (1.0 + cube) * r - rho), 3.0 * tide * per_r_squared / (1.0 + q)


@Callback
def _pull_in_full_field(scene: Scene, gravity: Gravity) -> None:
    bodies, table, first = scene.bodies, scene.timetable, gravity.field_channel
    r, pole, fine_x = vector(table, ORBIT_POSITION), vector(table, first + _POLE), vector(table, first + _FINE_X)
    fine_y = Vec(fine_x.y, value(table, first + _FINE_Y), value(table, first + _FINE_Y + 1))
    fine_z = Vec(fine_x.z, fine_y.z, -fine_x.x - fine_y.y)
    per_r_squared = 1.0 / dot(r, r)
    strength, common = gravity.mu * per_r_squared * math.sqrt(per_r_squared), -_j2_acceleration(gravity, r, pole)
    if gravity.shortfall_channel >= 0:
        common += vector(table, gravity.shortfall_channel)
    root, center, extra, by_x, by_y, by_z = -1, r, r, r, r, r
    for body in range(1, bodies.mass.size):
        if bodies.root[body] != root:
            root, center = bodies.root[body], load(bodies.subtree_center[bodies.root[body]], 0)
            extra = common + _j2_acceleration(gravity, r + center, pole)
            by_x, by_y, by_z = _j2_gradient(gravity, r + center, pole)
            if dot(center, center) < NEAR**2:
                extra += center.x * fine_x + center.y * fine_y + center.z * fine_z
                by_x, by_y, by_z = by_x + fine_x, by_y + fine_y, by_z + fine_z
            elif gravity.with_force:
                extra += _fine_terms(gravity, table, r + center, pole) - vector(table, first + _FINE)
        rho = load(bodies.center[body], 0)
        (difference, steepness), arm, at = _central(strength, per_r_squared, r, rho), rho - center, r + rho
        if gravity.with_force:
            acceleration = difference + extra + arm.x * by_x + arm.y * by_y + arm.z * by_z
            store(gravity.wrenches[body], 0, bodies.mass[body] * acceleration)
        if gravity.with_torque:  # about each principal axis, the difference of the other moments times a cross term
            axes, moments, along = bodies.principal_axes[body], load(bodies.principal_inertia[body], 0), steepness * at
            a, b, c = times(axes, Vec(1, 0, 0)), times(axes, Vec(0, 1, 0)), times(axes, Vec(0, 0, 1))
            on_a = dot(a, at) * along + a.x * by_x + a.y * by_y + a.z * by_z
            on_b = dot(b, at) * along + b.x * by_x + b.y * by_y + b.z * by_z
            torque = (moments.z - moments.y) * dot(on_b, c) * a + (moments.x - moments.z) * dot(on_a, c) * b
            store(gravity.wrenches[body], 3, torque + (moments.y - moments.x) * dot(on_a, b) * c)


@routine
def _fine_terms(gravity: Gravity, table: Timetable, position: Vec, pole: Vec) -> Vec:
    meridian = vector(table, gravity.field_channel + _MERIDIAN)
    east = cross(pole, meridian)
    own = harmonic_pull(gravity.harmonics, Vec(dot(meridian, position), dot(east, position), dot(pole, position)))
    total = own.x * meridian + own.y * east + own.z * pole
    for row in range(gravity.third_mus.size):
        earth = -vector(table, gravity.field_channel + _PLACES + 3 * row)
        per_squared = 1.0 / dot(earth, earth)
        strength = gravity.third_mus[row] * per_squared * math.sqrt(per_squared)
        total += _central(strength, per_squared, earth, position)[0]
    return total


@Callback
def _expect_burn(scene: Scene, gravity: Gravity) -> None:
    """A powered origin's acceleration may jump wherever the timetable has an edge."""
    expect_event(scene, scene.timetable.edges[scene.timetable.piece + 1])


@inlined
def _j2_acceleration(gravity: Gravity, r: Vec, pole: Vec) -> Vec:
    squared, height = dot(r, r), dot(r, pole)
    scale = gravity.oblateness / (squared * squared * math.sqrt(squared))
    return scale * ((1.0 - 5.0 * height * height / squared) * r + 2.0 * height * pole)


@inlined
def _j2_gradient(gravity: Gravity, r: Vec, pole: Vec) -> tuple[Vec, Vec, Vec]:
    per_squared, height = 1.0 / dot(r, r), dot(r, pole)
    scale, sine_squared = gravity.oblateness * per_squared**2 * math.sqrt(per_squared), height * height * per_squared
    by_r = scale * per_squared * ((35.0 * sine_squared - 5.0) * r - 10.0 * height * pole)
    by_pole, level = scale * (2.0 * pole - 10.0 * height * per_squared * r), scale * (1.0 - 5.0 * sine_squared)
    return (
        r.x * by_r + pole.x * by_pole + Vec(level, 0, 0),
        r.y * by_r + pole.y * by_pole + Vec(0, level, 0),
        r.z * by_r + pole.z * by_pole + Vec(0, 0, level),
    )
