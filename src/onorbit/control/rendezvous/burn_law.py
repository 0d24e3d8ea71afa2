"""Gives a Δv while the pilot's law holds the attitude, and keeps watch on the coast that lies ahead.

The Δv so far is counted as an ideal accelerometer would: each rocket's impulse over the mass. Both craft's states
come only from tracked frames, in a scene that may be a believed one.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Discrete, Floats, Ints
from onorbit.base.kernel import Callback, call, clear, kernel, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times
from onorbit.control import motion as m
from onorbit.control.base.actuation import strength, survey_actuators
from onorbit.control.base.allocators.allocator import FORCE, TORQUE
from onorbit.control.base.pilot_law import Pilot
from onorbit.control.base.stack import holds, in_base
from onorbit.control.frame import TrackedFrame, is_known, locate_frame
from onorbit.control.rendezvous.coast import Field, closest_approach
from onorbit.parts.thrusters.rocket_law import Rockets
from onorbit.parts.thrusters.valve import MAX_THRUST
from onorbit.physics.hooks import Hook
from onorbit.physics.inner_motion import LINEAR, MOMENT
from onorbit.physics.scene import TICK, Scene
from onorbit.physics.timetable import ORBIT_POSITION, ORBIT_VELOCITY, vector

COASTING, BY_ENGINE, BY_THRUSTERS = range(3)
PUSH_SHARE = 0.7  # of the thrusters' force along their weakest axis: the rest holds the attitude


class Burner(Pilot):
    """The law of the `rendezvous` controller. Its status reads the first six fields by their names."""

    burns_left: Discrete[float] = 0.0
    next_burn: Discrete[float] = math.inf
    delta_v: Discrete[float] = 0.0
    delta_v_left: Discrete[float] = 0.0
    client_distance: Discrete[float] = math.nan
    passive_safety: Discrete[float] = math.nan
    stage: Discrete[int] = COASTING
    ignition: Discrete[float] = 0.0
    to_gain: Discrete[Floats]  # in world, as is the next
    aim: Discrete[Floats]  # of the engine
    counted: Discrete[Floats]  # the impulse of each of `rows`
    client: TrackedFrame
    base_frame: TrackedFrame
    field: Field
    horizon: float  # orbits
    watch_period: int
    rockets: Rockets
    rows: Ints  # the craft's own, among the rockets
    engines: Ints  # likewise
    can_push: bool  # without the engine
    pointing_tolerance: float
    tolerance: float
    least_impulses: Floats  # N·s, by stage, as is the next
    taper_times: Floats  # s: the thrust is what would give the rest in this time
    least_throttle: float
    pair: Floats  # scratch, as are the next three
    engine_wrench: Floats  # at full thrust, in the base's axes and about the centre of mass
    base: Floats  # its motion in world
    own: Floats  # that of the controlled frame

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _burn, self.period), *super().hooks(), Hook(TICK, _watch, self.watch_period)]


@routine
def _navigate(scene: Scene, law: Burner) -> bool:
    """Fill `base`, `own`, `pair` and `engine_wrench`. Tell whether the client's place is known."""
    stack, bodies, table = law.actuation.stack, scene.bodies, scene.timetable
    call(law.actuation.weigh, scene, stack)
    base = locate_frame(scene, law.base_frame)
    m.write_motion(law.base, base)
    m.write_motion(law.own, locate_frame(scene, law.guidance.own))
    arm = m.rotate(base, in_base(scene, stack, load(stack.center, 0) - load(bodies.position[stack.base], 0)))
    velocity = base.velocity + cross(base.spin, arm) + m.rotate(base, load(stack.joint_momentum, 0)) / stack.mass
    for host in range(scene.inner_bodies.size):  # slosh and modes, of which a believed scene has none
        if holds(stack, scene.inner_bodies[host]):
            arm += load(scene.inner[host], MOMENT) / stack.mass
            velocity += load(scene.inner[host], LINEAR) / stack.mass
    client = locate_frame(scene, law.client)
    store(law.pair, 0, vector(table, ORBIT_POSITION) + client.position)
    store(law.pair, 3, vector(table, ORBIT_VELOCITY) + client.velocity)
    store(law.pair, 6, base.position + arm - client.position)
    store(law.pair, 9, velocity - client.velocity)
    force, torque = Vec(0, 0, 0), Vec(0, 0, 0)
    for row in law.engines:
        body, own = law.rockets.nozzle_bodies[row], law.rockets.ratings[row, MAX_THRUST] * _direction(scene, law, row)
        nozzle = load(bodies.position[body], 0) + times(bodies.rotation[body], load(law.rockets.nozzles[row], 0))
        force, torque = force + own, torque + cross(in_base(scene, stack, nozzle - load(stack.center, 0)), own)
    store(law.engine_wrench, FORCE, force)
    store(law.engine_wrench, TORQUE, torque)
    return is_known(law.client)


@kernel
def navigate(scene: Scene, law: Burner) -> tuple[bool, float]:
    """As `_navigate`. Also return the acceleration of a burn without the engine."""
    survey_actuators(scene, law.actuation)
    return _navigate(scene, law), PUSH_SHARE * strength(law.actuation, FORCE)


@routine
def _direction(scene: Scene, law: Burner, row: int) -> Vec:
    """Of a rocket's force, in the base's axes."""
    axes = scene.bodies.rotation[law.rockets.nozzle_bodies[row]]
    return in_base(scene, law.actuation.stack, times(axes, load(law.rockets.unit_wrenches[row], 0)))


@Callback
def _watch(scene: Scene, law: Burner) -> None:
    law.client_distance = law.passive_safety = math.nan
    if _navigate(scene, law):
        law.client_distance = norm(load(law.pair, 6))
        law.passive_safety = closest_approach(law.field, law.pair, 0.0, law.horizon)


@Callback
def _burn(scene: Scene, law: Burner) -> None:
    clear(law.added_wrench)
    if not law.active or law.stage == COASTING:
        return
    _navigate(scene, law)
    base, mass, impulse = m.read_motion(law.base), law.actuation.stack.mass, Vec(0, 0, 0)
    for index in range(law.rows.size):
        row = law.rows[index]
        impulse += (law.rockets.impulse[row] - law.counted[index]) * _direction(scene, law, row)
        law.counted[index] = law.rockets.impulse[row]
    halfway = m.predicted(base, Vec(0, 0, 0), Vec(0, 0, 0), -law.actuation.period / 2)  # it may be turning
    left = load(law.to_gain, 0) - m.rotate(halfway, impulse) / mass
    store(law.to_gain, 0, left)
    law.delta_v_left = norm(left)
    if scene.time < law.ignition:
        return
    law.delta_v += norm(impulse) / mass
    close_enough = max(law.tolerance, law.least_impulses[law.stage] / mass)
    if law.stage == BY_ENGINE:
        _fire_engine(scene, law, base, dot(left, load(law.aim, 0)), close_enough)
    elif norm(left) <= close_enough:
        law.stage = COASTING
    else:
        wanted = m.shortened(left / law.taper_times[BY_THRUSTERS], PUSH_SHARE * strength(law.actuation, FORCE))
        store(law.added_wrench, FORCE, mass * m.unrotate(base, wanted))


@routine
def _fire_engine(scene: Scene, law: Burner, base: m.Motion, left: float, close_enough: float) -> None:
    force, commands, throttle = load(law.engine_wrench, FORCE), law.rockets.commands, 0.0
    if left <= close_enough:
        law.stage = BY_THRUSTERS if law.can_push else COASTING
    elif dot(m.rotate(base, force), load(law.aim, 0)) >= math.cos(law.pointing_tolerance) * norm(force):
        wanted = law.actuation.stack.mass * left / law.taper_times[BY_ENGINE]
        throttle = min(max(wanted / norm(force), law.least_throttle), 1.0)
    store(law.added_wrench, TORQUE, (-throttle) * load(law.engine_wrench, TORQUE))
    for row in law.engines:  # it must not go on firing if this law stops for want of navigation
        command = law.rockets.command_rows[row]
        commands.setpoint[command], commands.expiry_tick[command] = throttle, scene.tick + 2.0 * law.period
