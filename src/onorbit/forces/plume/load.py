"""Plumes inside the step loop: each jet's responses times its thrust, as the wrench `plume`."""

from collections.abc import Sequence

from onorbit.base.block import Continuous, Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import accumulate, cross, dot, load, norm, transposed_times
from onorbit.forces.plume.cast import FORCE, NEAREST, PRESSURE, TORQUE
from onorbit.forces.plume.jets import Jets, follow, place_source
from onorbit.parts.thrusters.rocket_law import Rockets
from onorbit.parts.thrusters.valve import LAG, MAX_THRUST, STEP_DECAY
from onorbit.physics.hooks import NOTHING, Hook, Load, expect_nothing
from onorbit.physics.scene import AFTER_SUBSTEP, PLAN, STAGE, TICK, Scene
from onorbit.rays.geometry import ORIGIN, place

SHORTEST_SUBSTEP = 1e-3  # s: so that a rotor in a plume cannot stall the run
FADED = 2e-3  # s of full thrust: a tail-off that has less to give keeps the responses that it has


class Plumes(Load):
    _saved_as = "plumes"
    _is_judged = False

    impulse: Continuous  # by entry of `bodies`, as are the next two: the integral of the force's size
    impulse_derivative: Floats = NOTHING
    pressure: Discrete[Floats]  # the highest on it, with each jet at its greatest thrust in the step
    peak_pressure: Discrete[Floats]  # since time 0
    thrust: Discrete[Floats]  # by jet, as are the next two: the mean over the step
    top_thrust: Discrete[Floats]  # the greatest within it
    is_followed: Discrete[Ints]
    jets: Discrete[Jets]
    rockets: Rockets
    rocket_rows: Ints  # by jet
    bodies: Ints  # those that have parts
    owners: Ints  # by part: its entry of `bodies`
    links: Ints  # by entry: a number that the sections of one beam share
    resultants: FloatRows  # scratch, by that number

    @property
    def source(self) -> str:
        return "plume"

    def hooks(self) -> Sequence[Hook]:
        # Steps are long only while every valve is shut, and the rockets see to that.
        return [Hook(TICK, _ignite), Hook(AFTER_SUBSTEP, _keep_up), Hook(STAGE, _push), Hook(PLAN, expect_nothing)]


@Callback
def _ignite(scene: Scene, plumes: Plumes) -> None:
    """Take the thrusts that the rockets have planned for this step."""
    rockets, is_placed = plumes.rockets, False
    for jet in range(plumes.thrust.size):
        row = plumes.rocket_rows[jet]
        thrust, full, was_followed = rockets.thrust[row], rockets.ratings[row, MAX_THRUST], plumes.is_followed[jet]
        tank, highest = rockets.tanks[row], rockets.valves.highest[row]
        top = full * highest * (rockets.pressures[tank] if tank >= 0 else 1.0) if thrust else 0.0
        tail = top * rockets.ratings[row, LAG]  # the impulse that is left if the valve is shut
        is_shut = rockets.valves.level[row] <= (1.0 + 1e-9) * highest * rockets.ratings[row, STEP_DECAY]
        has_faded = is_shut and thrust * scene.step <= tail < FADED * full
        plumes.is_followed[jet] = top > 0.0 and not has_faded
        plumes.thrust[jet], plumes.top_thrust[jet] = thrust, top
        if plumes.is_followed[jet] and not was_followed:
            _follow(scene, plumes, jet, is_placed)
            is_placed = True
    _add_pressures(plumes)


@Callback
def _keep_up(scene: Scene, plumes: Plumes) -> None:
    is_placed = False
    for jet in range(plumes.thrust.size):
        if plumes.is_followed[jet]:
            _follow(scene, plumes, jet, is_placed)
            is_placed = True
    if is_placed:
        _add_pressures(plumes)


@inlined
def _follow(scene: Scene, plumes: Plumes, jet: int, is_placed: bool) -> None:
    if not is_placed:
        place(plumes.jets.caster.exposure.geometry, scene.bodies.position, scene.bodies.rotation)
    scene.next_substep = min(scene.next_substep, max(follow(plumes.jets, scene.bodies, jet), SHORTEST_SUBSTEP))


@routine
def _add_pressures(plumes: Plumes) -> None:
    """The peaks of several plumes on one part are added, wherever on it they lie. That can only overstate."""
    clear(plumes.pressure)
    for part in range(plumes.owners.size):
        owner, total = plumes.owners[part], 0.0
        for jet in range(plumes.thrust.size):
            total += plumes.top_thrust[jet] * plumes.jets.responses[jet, part, PRESSURE]
        plumes.pressure[owner] = max(plumes.pressure[owner], total)
        plumes.peak_pressure[owner] = max(plumes.peak_pressure[owner], total)


@Callback
def _push(scene: Scene, plumes: Plumes) -> None:
    jets, wrenches, centers = plumes.jets, plumes.wrenches, scene.bodies.center
    for body in plumes.bodies:
        clear(wrenches[body])
    for jet in range(plumes.thrust.size):
        thrust, frame = plumes.thrust[jet], jets.frame
        if not thrust:
            continue
        place_source(jets, scene.bodies, jet)
        for part in range(plumes.owners.size):
            response, body = jets.responses[jet, part], plumes.bodies[plumes.owners[part]]
            if response[NEAREST]:
                force = thrust * transposed_times(frame, load(response, FORCE))
                torque = thrust * transposed_times(frame, load(response, TORQUE))
                accumulate(wrenches[body], 0, force)
                accumulate(wrenches[body], 3, torque + cross(load(frame, ORIGIN) - load(centers[body], 0), force))
    _write_impulse_rates(plumes)


@inlined
def _write_impulse_rates(plumes: Plumes) -> None:
    """Each section of a beam counts along the whole link's force, so that their number does not matter."""
    resultants, bodies = plumes.resultants, plumes.bodies
    clear(resultants)
    for entry in range(bodies.size):
        accumulate(resultants[plumes.links[entry]], 0, load(plumes.wrenches[bodies[entry]], 0))
    for entry in range(bodies.size):
        whole, own = load(resultants[plumes.links[entry]], 0), load(plumes.wrenches[bodies[entry]], 0)
        plumes.impulse_derivative[entry] = dot(own, whole) / norm(whole) if dot(whole, whole) else 0.0
