"""Gravity as the moving origin feels it: on each link, the force m·(g(r + ρ) − g(r)) and its own gradient torque."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, cross, dot, load, store
from onorbit.environment.gravity import acceleration as field_at
from onorbit.orbit.constants import EARTH_RADIUS, J2, MU
from onorbit.orbit.reference import OrbitStates
from onorbit.parts.kind import DeviceContext
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import PLAN, STAGE, Scene, expect_event, inertia_times
from onorbit.physics.timetable import ORBIT_POSITION, vector


class Gravity(Load):
    mu: float  # 0 where the scenario has no gravity but the origin is powered
    with_j2: bool
    with_force: bool
    with_torque: bool
    shortfall_channel: int  # of g(r) less the origin's acceleration; −1 if the origin falls freely

    @property
    def source(self) -> str:
        return "gravity_gradient"

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _pull), *[Hook(PLAN, _expect_burn)] * (self.shortfall_channel >= 0)]


def make_gravity(context: DeviceContext) -> Gravity | None:
    environment, orbit = context.environment, context.timetable.orbit
    has_field, with_j2 = environment.gravity != "none", environment.gravity == "j2"
    with_force = environment.relative_motion and (has_field or orbit.powered)
    with_torque = environment.gravity_gradient and has_field
    if orbit.is_free_space or not (with_force or with_torque):
        return None

    def shortfall(_times: NDArray[np.float64], states: OrbitStates) -> NDArray[np.float64]:
        return (field_at(states.position, with_j2) if has_field else 0.0) - states.acceleration

    return Gravity(
        mu=MU if has_field else 0.0,
        with_j2=with_j2,
        with_force=with_force,
        with_torque=with_torque,
        shortfall_channel=context.timetable.add(3, shortfall) if orbit.powered else -1,
    )


@Callback
def _pull(scene: Scene, gravity: Gravity) -> None:
    bodies = scene.bodies
    r = vector(scene.timetable, ORBIT_POSITION)
    per_r_squared = 1.0 / dot(r, r)
    per_r_cubed = per_r_squared * math.sqrt(per_r_squared)
    common = vector(scene.timetable, gravity.shortfall_channel) if gravity.shortfall_channel >= 0 else Vec(0, 0, 0)
    if gravity.with_j2:
        common -= _oblateness(r)
    for body in range(1, bodies.mass.size):
        rho = load(bodies.center[body], 0)
        # Encke's form: exact, and free of the cancellation in g(r + ρ) − g(r). |R|² = |r|²(1 + q).
        q = dot(rho, rho + 2.0 * r) * per_r_squared
        cube = (1.0 + q) * math.sqrt(1.0 + q)
        tide = gravity.mu * per_r_cubed / cube  # μ/|R|³
        if gravity.with_force:
            acceleration = tide * (q * (3.0 + q * (3.0 + q)) / (1.0 + cube) * r - rho) + common
            if gravity.with_j2:
                acceleration += _oblateness(r + rho)
            store(gravity.wrenches[body], 0, bodies.mass[body] * acceleration)
        if gravity.with_torque:
            torque = 3.0 * tide * per_r_squared / (1.0 + q) * cross(r + rho, inertia_times(bodies, body, r + rho))
            store(gravity.wrenches[body], 3, torque)


@Callback
def _expect_burn(scene: Scene, gravity: Gravity) -> None:
    """A powered origin's acceleration may jump wherever the timetable has an edge."""
    expect_event(scene, scene.timetable.edges[scene.timetable.piece + 1])


@inlined
def _oblateness(r: Vec) -> Vec:
    """The acceleration that J2 adds."""
    squared = dot(r, r)
    scale = -1.5 * J2 * MU * EARTH_RADIUS**2 / (squared * squared * math.sqrt(squared))
    return scale * ((1.0 - 5.0 * r.z * r.z / squared) * r + Vec(0, 0, 2.0 * r.z))
