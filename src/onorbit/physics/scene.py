"""What every hook sees: the clock, the flat state, the reference orbit and views of MuJoCo's arrays."""

import math

from onorbit.base.block import Block, Discrete, FloatRows, Floats, FloatTables, Int32s, IntRows, Ints
from onorbit.base.kernel import call, inlined, routine
from onorbit.base.vec import Vec, cross, load, times, transposed_times
from onorbit.physics.timetable import Timetable

# The phases of a step at which hooks run.
TICK = 0  # before a step: set commands, which then hold through it
PLACE = 1  # at every stage, before the bodies are located: write prescribed motion into the state
STAGE = 2  # at every stage: write forces and rates. Also run to observe, so it may change nothing else
SOLVED = 3  # at every stage, once accelerations are known: correct forces and solve again
AFTER_STEP = 4  # at the start and after each step, with the bodies located: events
SAMPLE = 5  # after those, with forces and accelerations known: read only
LOCATED = 6  # each time the bodies have been located, before STAGE: add to the mass matrix
PLAN = 7  # before a step of many ticks: bring `next_event` forward to when this component next needs a tick
SETTLED = 8  # at every stage, once no force will be corrected any more: write rates
SUBSTEP = 9  # as SAMPLE, at the start of each substep and so after the step's commands. It may be run twice for one
CONSTRAINED = 10  # each time the solver has run: rewrite its rows, and set `is_unsettled` to have it run again
AFTER_SUBSTEP = 11  # at the start and after each substep, with the bodies located: events that cannot wait for a tick
COLLIDED = 12  # each time contacts have been found, before they become rows of the solver: change their list
WEIGHED = 13  # each time the mass matrix has been made, before it is factored: add to it. No velocity is known yet
PHASE_COUNT = 14

STIFF_RATE = 300.0  # 1/s
INNER_SIZE = 21  # of a row of `inner`

# Why a run stopped.
HEALTHY, DIVERGED, ENGINE_TROUBLE, PART_FAILED = range(4)


class Bodies(Block):
    """One row per MuJoCo body, in world axes. Row 0 is the world. Rotations are 3 × 3, row by row."""

    parent: Int32s
    root: Int32s
    last_dof: Ints  # the nearest that moves it, or −1
    mass: Floats
    principal_inertia: FloatRows
    position: FloatRows  # of the link's frame
    rotation: FloatRows
    quaternion: FloatRows  # w, x, y, z
    center: FloatRows  # of mass
    principal_axes: FloatRows
    subtree_center: FloatRows
    twist: FloatRows  # angular, then linear velocity at the root's subtree centre
    stored_momentum: FloatRows  # angular, of the wheels that spin inside it: written at each stage and step
    stored_torque: FloatRows  # what those wheels exert on it, likewise
    load: FloatRows  # scratch: force, then torque about the root's subtree centre


class Dofs(Block):
    """One row per degree of freedom."""

    body: Int32s
    parent: Int32s  # or −1
    is_angular: Ints
    position_index: Ints  # or −1 for a part of a ball
    may_ring: Ints  # whether a force of unknown stiffness acts on it
    is_braked: Discrete[Ints]
    motion: FloatRows  # the twist of a unit velocity
    motion_rate: FloatRows
    position: Floats  # MuJoCo's qpos, longer by one for each quaternion
    velocity: Floats
    acceleration: Floats
    force: Floats  # all that hooks apply
    effort: Floats  # the servos' share of `force`
    constraint_force: Floats
    jolt: Discrete[FloatRows]  # the accelerations and efforts that stand for a brake's impulse, until `jolt_end`
    solver_guess: Discrete[Floats]
    inertia: Floats  # MuJoCo's sparse mass matrix M
    diagonal: Ints  # where each one's own entry is in that
    factors: Floats  # MuJoCo's of M, and the inverse of their diagonal
    inverse_pivots: Floats
    spare: Floats  # scratch, for those three
    mobility: Floats  # the acceleration under a unit force of its own, at the first pose
    damping: Discrete[Floats]  # of joints and servos together, from which the fastest mode is found
    stiffness: Discrete[Floats]
    joint_damping: Floats  # the joints' share, which MuJoCo applies
    joint_stiffness: Floats
    # What a hook's dampers and springs between this dof and others are worth to it, for the implicit method.
    coupled_damping: Floats
    coupled_stiffness: Floats
    is_watched: Ints  # a component judges its vibration, and lets what is too fast to matter be damped
    servo_damping: Floats  # what servos have at this stage: none while saturated, and any amount at a speed limit
    slope: Floats  # by how much a servo's force falls for each unit of acceleration, in this stage's solve


class Scene(Block):
    model: int  # the addresses of mjModel and mjData
    data: int
    engine_warnings: Int32s
    bodies: Bodies
    dofs: Discrete[Dofs]
    scalar_coordinates: IntRows  # (position index, dof) of each slide, hinge and free translation
    quaternions: IntRows  # (position index, first dof) of each ball and free rotation
    timetable: Timetable
    wrenches: FloatTables  # (source, body, 6): force, then torque about the centre of mass
    inner: FloatRows  # of mass that moves inside a link: see inner_motion.py
    inner_bodies: Ints
    air_densities: Floats  # empty, unless an early STAGE hook gives them for each body. Row 0 is at the origin

    hooks: IntRows  # (function address, component address, period in ticks), sorted by phase
    phase_starts: Ints
    unplanned_periods: Ints  # of the TICK and AFTER_STEP hooks of components that have no PLAN hook

    state: Floats  # positions, velocities, then each component's continuous state
    rate: Floats  # the derivative of `state`
    scale: Floats  # a component's state is allowed the tolerance times this, or times its own size
    # In an implicit stage, stiff forces act not at `state` but at `state + lead + reach * rate`, and `lead_time` later.
    lead: Floats
    reach: float = 0.0  # s. It is zero in any other evaluation, and `lead` then means nothing
    lead_time: float = 0.0
    has_slopes: bool = False  # whether any of `dofs.slope` is not zero
    has_couplings: bool = False  # whether any hook ever calls `couple`
    is_at_limit: bool = False  # a servo is, and may leave it for a moment that no error estimate would show
    is_softly_pressed: bool = False  # shapes touch at this stage, and none of them has a material
    needed_substep: float = math.inf  # s: a stage that meets something fast may refuse a longer substep
    is_lone_contact: bool = False  # the only constraint at this stage, which a CONSTRAINED hook solves for itself
    is_unsettled: bool = False
    solver_runs: int = 0  # so far in this solve
    is_stepping: bool = False  # the evaluation is a stage, and so may leave a guess for the next
    is_moved: bool = False  # hooks are run for a state that was set, or for shapes that have just become solid
    is_full: bool = False  # a buffer must be emptied before the next substep

    step: float
    tick: Discrete[int] = 0
    fraction: Discrete[float] = 0.0  # of the next tick: automatic steps can stop between two
    last_step: Discrete[float] = 0.0  # s between the last two runs of the AFTER_STEP hooks
    last_step_tick: Discrete[int] = 0
    next_event: float = 0.0  # s
    time: float = 0.0  # of the stage that is being evaluated
    piece_time: float = 0.0  # `time` nudged into the step, to pick the right piece of what jumps or kinks there
    horizon: Discrete[float]  # s within which a limit on a rate is to be met: the substep, or the reach
    stable_substep: Discrete[float] = math.inf  # s: the longest at which the explicit method is stable
    longest_substep: Discrete[float] = math.inf  # s: a TICK hook may shorten it for that step
    next_substep: Discrete[float] = math.inf  # s: an AFTER_SUBSTEP hook may shorten it
    jolt_end: Discrete[float] = -1.0  # s
    fastest_rate: Discrete[float] = 0.0  # 1/s
    failure: int = HEALTHY


@routine
def run_hooks(scene: Scene, phase: int) -> None:
    for row in range(scene.phase_starts[phase], scene.phase_starts[phase + 1]):
        period = scene.hooks[row, 2]
        if period == 1 or scene.tick % period == 0:
            call(scene.hooks[row, 0], scene, scene.hooks[row, 1])


@inlined
def any_hook_due(scene: Scene, phase: int) -> bool:
    due = False
    for row in range(scene.phase_starts[phase], scene.phase_starts[phase + 1]):
        due |= scene.tick % scene.hooks[row, 2] == 0
    return due


@inlined
def expect_event(scene: Scene, time: float) -> None:
    """In a PLAN hook: end the step no later than this. The present time asks for a step of one tick."""
    scene.next_event = min(scene.next_event, time)


@inlined
def couple(dofs: Dofs, dof: int, damping: float, stiffness: float) -> None:
    """In a LOCATED hook. A coupling that is not stiff for the dof is left out, as it would only add error."""
    mobility = dofs.mobility[dof]
    if damping * mobility > STIFF_RATE or stiffness * mobility > STIFF_RATE**2:
        dofs.coupled_damping[dof] += damping
        dofs.coupled_stiffness[dof] += stiffness if dofs.position_index[dof] >= 0 else 0.0


@inlined
def angular_velocity(bodies: Bodies, body: int) -> Vec:
    return load(bodies.twist[body], 0)


@inlined
def point_velocity(bodies: Bodies, body: int, point_world: Vec) -> Vec:
    arm = point_world - load(bodies.subtree_center[bodies.root[body]], 0)
    return load(bodies.twist[body], 3) + cross(angular_velocity(bodies, body), arm)


@inlined
def inertia_times(bodies: Bodies, body: int, vector_world: Vec) -> Vec:
    """Multiply by the body's inertia about its centre of mass, in world axes."""
    moments, own = load(bodies.principal_inertia[body], 0), transposed_times(bodies.principal_axes[body], vector_world)
    return times(bodies.principal_axes[body], Vec(moments.x * own.x, moments.y * own.y, moments.z * own.z))
