"""Slosh inside the step loop: a share of the propellant is a mass on a spring, or the bob of a spherical pendulum.

Its link keeps that mass at its place of rest. So the link is given back the force that would carry it there, and takes
the true force of the spring or the rod. Both follow the propellant that is left.
"""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.block import Continuous, Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, norm, store, transposed_times
from onorbit.model.actuators import SpringSlosh, Tank
from onorbit.parts.mounts import Mounted, table
from onorbit.parts.tanks.keys import HYDRAZINE_DENSITY
from onorbit.parts.tanks.law import Propellant
from onorbit.parts.tanks.liquid import AXIS, DAMPING_RATIO, HEIGHT, RADIUS, VISCOSITY, pendulum_of
from onorbit.physics import inner_motion as inner
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import NOTHING, Hook
from onorbit.physics.inner_motion import InnerMotion, Vibration
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import LOCATED, SOLVED, STAGE, SUBSTEP, WEIGHED, Scene, angular_velocity
from onorbit.physics.step_error import amplitude_of, easing_for

LEAST_SWING = 1e-6  # m, or rad of a pendulum: less need not be followed
LEAST_GRAVITY = 1e-4  # m/s²: about what surface tension is worth in a tank of a metre

_FRACTION, _FREQUENCY, _RATIO = range(3)  # the columns of `springs`
MASS, LENGTH, _WALL, _REST, SHIFT, SPEED, _ROD, _FELT, _POINT_SIZE = 0, 1, 2, 3, 6, 9, 12, 15, 16  # those of `points`


class Slosh(InnerMotion):
    """One row per tank that sloshes. Vectors are in its link's axes."""

    _saved_as = "slosh"

    offsets: Continuous  # from rest: in m for a spring, and of its direction for a pendulum
    offsets_derivative: Floats = NOTHING
    offsets_scale: Floats = NOTHING
    rates: Continuous
    rates_derivative: Floats = NOTHING
    rates_scale: Floats = NOTHING
    gravities: Discrete[Floats]  # what each hinge felt as the substep began, which only its damping follows
    strays: Discrete[Floats]  # when each mass first left its tank: 0 until then, and −1 once that has been told
    propellant: Propellant
    tanks: Ints
    springs: FloatRows  # zeros for a pendulum
    spring_reaches: Floats  # m: how far a spring's mass can go and still be in its tank. Zero for a pendulum
    points: FloatRows  # at this stage

    def hooks(self) -> Sequence[Hook]:
        hooks = [Hook(WEIGHED, _weigh), Hook(LOCATED, _carry), Hook(STAGE, _push), Hook(SOLVED, _follow)]
        return [*hooks, Hook(SUBSTEP, _feel)]

    def new_warnings(self, mechanism: Mechanism) -> Sequence[str]:
        texts = []
        for row in (row for row, time in enumerate(self.strays.tolist()) if time > 0):
            why = "So shallow a liquid is a long pendulum, which holds only for small swings"
            if reach := self.spring_reaches[row]:
                why = (
                    f"That is taken to be {reach:.3g} m from its centre, and a spring holds only for small swings. "
                    "Check the tank's `radius` and the slosh's `frequency`, or give it a `shape`"
                )
            tank = f"a tank of '{mechanism.link_name(self.bodies[row])}'"
            texts.append(f"at {self.strays[row]:.4g} s the slosh in {tank} swung past the tank's wall. {why}")
            self.strays[row] = -1.0
        return texts

    def vibrations(self, model: mujoco.MjModel, data: mujoco.MjData) -> Sequence[Vibration]:
        found = []
        for row, (body, point) in enumerate(zip(self.bodies.tolist(), self.points, strict=True)):
            if point[MASS] > 0:
                twists, rod, root = inner.link_jacobian(model, data, body), point[_ROD:][:3], math.sqrt(point[MASS])
                moving = twists[:3] + np.cross(twists[3:].T, point[_REST:][:3] + point[SHIFT:][:3]).T
                coupling, own = root * (np.eye(3) - np.outer(rod, rod)) @ moving, self.rates[3 * row :][:3]
                frequencies = np.full(0 if point[LENGTH] else 3, self.springs[row, _FREQUENCY])
                found.append(Vibration("slosh", body, coupling, frequencies, own, 1 / (root * (point[LENGTH] or 1))))
        return found


def make_slosh(tanks: Sequence[Mounted[Tank]], propellant: Propellant, engine: Engine) -> Slosh | None:
    if not (rows := [row for row, tank in enumerate(tanks) if tank.part.slosh]):
        return None
    model, sloshes = engine.mechanism.model, [tanks[row].part.slosh for row in rows]
    springs = [
        (s.mass_fraction, s.frequency, s.damping_ratio) if isinstance(s, SpringSlosh) else (0, 0, 0) for s in sloshes
    ]
    return Slosh(
        **inner.host_fields(propellant.bodies[rows].tolist(), engine.wrench_sources, model.nv),
        offsets=np.zeros(3 * len(rows)),
        rates=np.zeros(3 * len(rows)),
        gravities=np.full(len(rows), LEAST_GRAVITY),
        strays=np.zeros(len(rows)),
        propellant=propellant,
        tanks=np.array(rows, np.int64),
        springs=table(springs, 3),
        spring_reaches=np.array([_spring_reach(tanks[row].part) for row in rows]),
        points=np.zeros((len(rows), _POINT_SIZE)),
    )


def _spring_reach(tank: Tank) -> float:
    """A tank with no `radius` is taken to be the ball that its first load of hydrazine would fill."""
    if not isinstance(tank.slosh, SpringSlosh):
        return 0.0
    return tank.radius or math.cbrt(tank.propellant / HYDRAZINE_DENSITY / (4 / 3 * math.pi))


@Callback
def _weigh(scene: Scene, slosh: Slosh) -> None:
    for row in range(slosh.tanks.size):
        point, inertia = slosh.points[row], slosh.inertia
        _place(slosh, row)
        clear(inertia)
        for axis in (Vec(1, 0, 0), Vec(0, 1, 0), Vec(0, 0, 1)):
            _add_along(inertia, -point[MASS], load(point, _REST), axis)
        if point[LENGTH]:  # along its rod, the bob still goes with the link
            _add_along(inertia, point[MASS], load(point, _REST) + load(point, SHIFT), load(point, _ROD))
        inner.add_inertia(scene, slosh.bodies[row], inertia, slosh.twists)


@inlined
def _place(slosh: Slosh, row: int) -> None:
    point, liquid = slosh.points[row], slosh.propellant.liquids[slosh.tanks[row]]
    kilograms = max(slosh.propellant.kilograms[slosh.tanks[row]], 0.0)
    rest = load(slosh.propellant.positions[slosh.tanks[row]], 0)
    share, shift, speed = slosh.springs[row, _FRACTION], load(slosh.offsets, 3 * row), load(slosh.rates, 3 * row)
    if liquid[RADIUS]:
        (share, length, bob, _, point[_WALL]), up = pendulum_of(liquid, kilograms), load(liquid, AXIS)
        rod = (shift - up) / norm(shift - up) if norm(shift - up) else -up
        rest, shift, speed = rest + bob * up, length * (rod + up), length * (speed - dot(speed, rod) * rod)
        point[LENGTH] = length
        store(point, _ROD, rod)
    point[MASS] = share * kilograms
    store(point, _REST, rest)
    store(point, SHIFT, shift)
    store(point, SPEED, speed)


@inlined
def _add_along(inertia: FloatRows, mass: float, at: Vec, direction: Vec) -> None:
    turning = cross(at, direction)
    for row, share in enumerate((direction.x, direction.y, direction.z, turning.x, turning.y, turning.z)):
        accumulate(inertia[row], 0, mass * share * direction)
        accumulate(inertia[row], 3, mass * share * turning)


@Callback
def _carry(scene: Scene, slosh: Slosh) -> None:
    for row in range(slosh.tanks.size):
        body, point = slosh.bodies[row], slosh.points[row]
        mass, rest, shift = point[MASS], load(point, _REST), load(point, SHIFT)
        spin = transposed_times(scene.bodies.rotation[body], angular_velocity(scene.bodies, body))
        beyond = load(point, SPEED) + cross(spin, shift)
        angular = cross(rest + shift, beyond) + cross(shift, cross(spin, rest))
        inner.write_momenta(scene, body, slosh.inner[row], mass * shift, mass * beyond, mass * angular)


@Callback
def _push(scene: Scene, slosh: Slosh) -> None:
    _react(scene, slosh, False)


@Callback
def _follow(scene: Scene, slosh: Slosh) -> None:
    _react(scene, slosh, True)


@routine
def _react(scene: Scene, slosh: Slosh, is_solved: bool) -> None:
    for body in slosh.bodies:
        clear(slosh.wrenches[body])
    for row in range(slosh.tanks.size):
        body, point = slosh.bodies[row], slosh.points[row]
        gravity = inner.gravity_on(scene, body, slosh.gravity_rows)
        rest = load(point, _REST)
        shift = load(point, SHIFT)
        speed = load(point, SPEED)
        felt, spin_rate, spin = inner.felt_motion(scene, body, gravity, is_solved)
        at_rest = felt + cross(spin_rate, rest) + cross(spin, cross(spin, rest))
        carried = at_rest + cross(spin_rate, shift) + cross(spin, cross(spin, shift) + 2.0 * speed)
        frequency, ratio, unit = slosh.springs[row, _FREQUENCY], slosh.springs[row, _RATIO], 1.0
        if point[LENGTH]:  # `pull` is the acceleration that its rod or its spring gives it
            unit, rod, liquid = point[LENGTH], load(point, _ROD), slosh.propellant.liquids[slosh.tanks[row]]
            frequency, ratio = math.sqrt(slosh.gravities[row] / unit), liquid[DAMPING_RATIO]
            if math.isnan(ratio):
                ratio = point[_WALL] * math.sqrt(
                    liquid[VISCOSITY] / math.sqrt(slosh.gravities[row] * liquid[RADIUS] ** 3)
                )
            pull = (dot(carried, rod) - dot(speed, speed) / unit) * rod - 2.0 * ratio * frequency * speed
            point[_FELT] = norm(at_rest)
        else:
            pull = -frequency * (frequency * shift + 2.0 * ratio * speed)
        force, torque = at_rest - pull, cross(rest, at_rest) - cross(rest + shift, pull)
        mass, wrench = point[MASS], slosh.wrenches[body]
        inner.write_reaction(scene, body, wrench, slosh.inner[row], mass * force, mass * torque, gravity, is_solved)
        if is_solved:
            store(slosh.offsets_derivative, 3 * row, speed / unit)
            store(slosh.rates_derivative, 3 * row, (pull - carried) / unit)
            scale = easing_for(ratio) * amplitude_of(
                norm(speed) / unit, norm(pull - carried) / unit, frequency, LEAST_SWING
            )
            slosh.rates_scale[3 * row : 3 * row + 3] = min(scale, 1.0)
            slosh.offsets_scale[3 * row : 3 * row + 3] = min(scale / frequency, 1.0)


@Callback
def _feel(scene: Scene, slosh: Slosh) -> None:
    for row in range(slosh.tanks.size):
        slosh.gravities[row] = max(slosh.points[row, _FELT], LEAST_GRAVITY)
        point, liquid = slosh.points[row], slosh.propellant.liquids[slosh.tanks[row]]
        if point[MASS] > 0 and not slosh.strays[row]:
            shift, up = load(point, SHIFT), load(liquid, AXIS)
            is_outside = 0 < slosh.spring_reaches[row] < norm(shift)
            if liquid[HEIGHT]:  # a sphere's bob cannot leave it
                is_outside = norm(cross(shift, up)) > liquid[RADIUS] or dot(shift, up) > liquid[HEIGHT]
            if is_outside:
                slosh.strays[row] = scene.time
