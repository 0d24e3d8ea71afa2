"""A user's part inside the step loop: fills its table of numbers, calls it, and applies what it has set."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Block, Continuous, Discrete, FloatRows, Floats, IntRows, Ints
from onorbit.base.kernel import Callback, call, clear, inlined
from onorbit.base.vec import Vec, accumulate, cross, load, store, turn
from onorbit.custom.handles import DONE, NOT_RUN, STATUS, TIME
from onorbit.parts.frames.point_motion import ORIENTATION, POSITION, REAL_PART, WIDTH, Point, follow, position_of
from onorbit.parts.frames.relative_motion import follow_end
from onorbit.parts.sensors.random_access import normal
from onorbit.physics.derivative import derivative
from onorbit.physics.hooks import NOTHING, Hook, Load
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import AFTER_STEP, HEALTHY, PART_FAILED, PLAN, SOLVED, STAGE, TICK, Scene, expect_event

# A frame's record is a `Point.motion`, and then these.
ROTATION, MASS, FORCE, TORQUE, FRAME_SIZE = WIDTH, WIDTH + 9, WIDTH + 10, WIDTH + 13, WIDTH + 16
JOINT_POSITION, JOINT_VELOCITY, JOINT_ACCELERATION, JOINT_EFFORT, JOINT_SIZE = range(5)

TIME_NUDGE = 1e-15  # of the time: a few roundings, so that a law that jumps at a tick is on the step's side of it
MAX_CALLS = 3  # a call that Ctrl-C cuts short is made again


class FrameFollower(Block):
    point: Point
    record: Floats
    link: int  # or −1
    link_masses: Floats
    is_at_center: bool
    centers: FloatRows  # of mass, in each body's frame: a tank moves them
    has_rotation: bool = True  # these two are left out for compiled code that never names them
    has_motion: bool = True  # the orientation, velocities and accelerations


class OwnLaw(Load):
    """The component of one user's part. A place is an index into `numbers`, which is the part's table."""

    state: Continuous
    state_derivative: Floats = NOTHING
    discrete: Discrete[Floats]  # discrete states, commands and readings
    is_active: Discrete[bool] = True
    last_update: Discrete[int] = -1
    salt: Discrete[int] = 0  # of its random numbers
    has_failed: Discrete[bool] = False
    is_reported: Discrete[bool] = False  # after that it is left out, so that the rest can still be read

    numbers: Floats
    state_places: IntRows  # in `numbers`: of each state, and of its derivative
    discrete_places: Ints
    result_places: Ints  # of all that `evaluate` sets
    checked_places: Ints  # of those that must be finite
    followers: Ints  # the addresses of `FrameFollower`s
    follow: int  # the address of `follow_frame`
    pushed: IntRows  # (body, the start of its frame's record)
    joints: IntRows  # (position index, dof, the start of its record)
    random: IntRows  # (place, key)
    evaluate: int = 0  # the addresses of the user's methods
    update: int = 0  # if it has none
    period: int  # ticks
    longest_step: float
    is_sensor: bool
    is_controller: bool

    @property
    def source(self) -> str | None:
        return vars(self).get("name") if self.pushed.size else None

    def hooks(self) -> Sequence[Hook]:
        hooks = [Hook(SOLVED if self.is_sensor else STAGE, _evaluate_stage), Hook(PLAN, _expect_update)]
        if self.update:  # a sensor's sample belongs to the end of a step, and a command to the start of one
            hooks.append(Hook(AFTER_STEP if self.is_sensor else TICK, _update, self.period))
        # Thrusters and wheels take their commands before the step.
        return [*hooks, Hook(TICK, _evaluate_stage)] if self.is_controller else hooks


class OwnProbe(Probe):
    law: OwnLaw
    places: Ints

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def follow_frame(scene: Scene, frame: FrameFollower) -> None:
    point, record = frame.point, frame.record
    if frame.is_at_center:
        store(point.pose, POSITION, load(frame.centers[point.body], 0))
    if point.body < 0:
        follow_end(scene, point)
    elif frame.has_motion:
        follow(scene, point)
    else:
        store(record, POSITION, position_of(scene.bodies, point))
    if frame.has_rotation:
        imaginary, real = load(record, ORIENTATION), record[REAL_PART]
        store(record, ROTATION, turn(-imaginary, real, Vec(1, 0, 0)))
        store(record, ROTATION + 3, turn(-imaginary, real, Vec(0, 1, 0)))
        store(record, ROTATION + 6, turn(-imaginary, real, Vec(0, 0, 1)))
    record[MASS] = frame.link_masses[frame.link] if frame.link >= 0 else 0.0


@Callback
def _evaluate_stage(scene: Scene, law: OwnLaw) -> None:
    numbers, bodies = law.numbers, scene.bodies
    for row in range(len(law.pushed)):
        store(law.wrenches[law.pushed[row, 0]], 0, Vec(0, 0, 0))
        store(law.wrenches[law.pushed[row, 0]], 3, Vec(0, 0, 0))
    if not _call(scene, law, law.evaluate):
        clear(law.state_derivative)
        return
    for row in range(len(law.state_places)):
        law.state_derivative[row] = numbers[law.state_places[row, 1]]
    for row in range(len(law.pushed)):
        body, at = law.pushed[row, 0], law.pushed[row, 1]
        force, arm = load(numbers, at + FORCE), load(numbers, at + POSITION) - load(bodies.center[body], 0)
        accumulate(law.wrenches[body], 0, force)
        accumulate(law.wrenches[body], 3, load(numbers, at + TORQUE) + cross(arm, force))
    for row in range(len(law.joints)):
        scene.dofs.force[law.joints[row, 1]] += numbers[law.joints[row, 2] + JOINT_EFFORT]


@Callback
def _update(scene: Scene, law: OwnLaw) -> None:
    if law.last_update == scene.tick:  # as when something is moved between two steps
        return
    law.last_update = scene.tick
    if law.is_sensor:
        derivative(scene)
    if _call(scene, law, law.update):
        for row in range(law.discrete.size):
            law.discrete[row] = law.numbers[law.discrete_places[row]]


@Callback
def _expect_update(scene: Scene, law: OwnLaw) -> None:
    if law.is_active:
        expect_event(scene, scene.time + law.longest_step)
        if law.update or law.random.size:
            expect_event(scene, (scene.tick + law.period - scene.tick % law.period) * scene.step)


@inlined
def _call(scene: Scene, law: OwnLaw, function: int) -> bool:
    """Return whether there are results to apply. After a failure the table is left as it was, to be explained."""
    numbers = law.numbers
    if law.has_failed and not law.is_reported:
        scene.failure = PART_FAILED
    if scene.failure != HEALTHY or law.has_failed:
        return False
    for _ in range(MAX_CALLS):
        _fill(scene, law)
        if not law.is_active:
            return False
        call(function, numbers.ctypes.data, 0)
        if numbers[STATUS] != NOT_RUN:
            break
    is_sound = numbers[STATUS] == DONE
    for place in law.checked_places:
        is_sound &= math.isfinite(numbers[place])
    if not is_sound:
        scene.failure, law.has_failed = PART_FAILED, True
    return is_sound


@inlined
def _fill(scene: Scene, law: OwnLaw) -> None:
    numbers, dofs = law.numbers, scene.dofs
    numbers[STATUS] = NOT_RUN
    numbers[TIME] = scene.time * (1.0 + math.copysign(TIME_NUDGE, scene.piece_time - scene.time))
    for place in law.result_places:
        numbers[place] = 0.0
    for row in range(len(law.state_places)):
        numbers[law.state_places[row, 0]] = law.state[row]
    for row in range(law.discrete.size):
        numbers[law.discrete_places[row]] = law.discrete[row]
    for follower in law.followers:
        call(law.follow, scene, follower)
    for row in range(len(law.joints)):
        dof, at = law.joints[row, 1], law.joints[row, 2]
        numbers[at + JOINT_POSITION] = dofs.position[law.joints[row, 0]]
        numbers[at + JOINT_VELOCITY], numbers[at + JOINT_ACCELERATION] = dofs.velocity[dof], dofs.acceleration[dof]
    for row in range(len(law.random)):
        numbers[law.random[row, 0]] = normal(np.uint64(law.random[row, 1] ^ law.salt), scene.tick // law.period)


@Callback
def _measure(scene: Scene, probe: OwnProbe) -> None:
    row = probe.rows[next_row(scene, probe)]
    for column in range(probe.width):
        row[column] = math.nan if probe.law.has_failed else probe.law.numbers[probe.places[column]]
