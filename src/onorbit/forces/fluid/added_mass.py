"""The inertia of the fluid that a solid drags along, by Kirchhoff's equations.

With A the added mass and ν the twist through the fluid, both in the solid's frame, the wrench is −A ν̇ − ν ×* A ν.
A grows with the share that is under the surface, which adds the slam −Ȧ ν on the way in.
The part that grows with the joints' accelerations goes into the mass matrix, so no body is too light for it.
A load that is too stiff even for the shortest substeps adds the inertia that implicit Euler would, and says so.
"""

from collections.abc import Callable, Sequence

from onorbit.base.block import Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, store, times
from onorbit.forces.fluid.immersion import Immersion, add_wrench, to_solid
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.mujoco_calls import mj_factorM
from onorbit.physics.scene import LOCATED, SOLVED, STAGE, Scene

SHORTEST_SUBSTEP = 2e-4  # s that the loads may ask for
MAX_DECAY = 1.5  # rate × step: Runge-Kutta is stable up to 2.78
MAX_PHASE = 1.0  # rad of bobbing per step
MAX_SWING = 1.5  # rad of swinging per step: Runge-Kutta is stable up to 2.8
TINY_MASS = 1e-30  # kg
SPIN_MARGIN = 2.0  # drag acts on a solid's skin, which is further out than its volume


class AddedMass(Load):
    """One row per solid, in its frame. A pair of tensors is the 3 × 3 for turning, and then the one for moving."""

    _saved_as = "added mass"

    immersion: Immersion
    tensors: FloatRows  # when all of it is under
    extremes: FloatRows  # its least and its greatest added mass
    dry_inertia: FloatRows  # its share of its rigid body's: three moments, then the mass
    gyration: FloatRows  # m², about each axis
    damping: Floats  # the drag's
    specific_weight: Floats  # ρ g × the share of its outline that displaces

    last_dof: Ints  # that moves it, or −1
    row_starts: Ints  # of each dof in the mass matrix
    row_dofs: Ints
    joins_previous: Ints  # whether a dof shares a ball with the one before it

    was_implicit: Discrete[Ints]  # whether it has ever been given that inertia, for the run's summary
    acting: FloatRows  # scratch: the tensors as they are in the mass matrix now
    motions: FloatRows  # scratch, per dof
    accelerations: FloatRows  # scratch, per body

    @property
    def source(self) -> str:
        return "added_mass"

    def hooks(self) -> Sequence[Hook]:
        return [Hook(LOCATED, _add_inertia), Hook(STAGE, _push_by_velocity), Hook(SOLVED, _report_reaction)]

    def steered_bodies(self) -> Sequence[int]:
        return list(self.immersion.body)

    def summary_lines(self, link_name: Callable[[int], str]) -> list[str]:
        names = dict.fromkeys(f"'{link_name(body)}'" for body in self.immersion.body[self.was_implicit > 0])
        text = f"The fluid's loads were at times too stiff to follow, and were delayed by up to {SHORTEST_SUBSTEP:g} s"
        return [f"{text}: on {', '.join(names)}."] if names else []


@Callback
def _add_inertia(scene: Scene, added: AddedMass) -> None:
    for solid in range(added.last_dof.size):
        if _find_acting(added, solid) and added.last_dof[solid] >= 0:
            _add_to_matrix(scene, added, solid)
    mj_factorM(scene.model, scene.data)


@routine
def _find_acting(added: AddedMass, solid: int) -> bool:
    """Tell whether there is any."""
    acting, immersion, dry, step = added.acting[solid], added.immersion, added.dry_inertia[solid], SHORTEST_SUBSTEP
    for entry in range(18):
        acting[entry] = immersion.wet[solid] * added.tensors[solid, entry]
    least, most = added.extremes[solid, 0], added.extremes[solid, 1]
    damping = added.damping[solid] + 2.0 * most * _wetting_rate(immersion, solid)
    stiffness = added.specific_weight[solid] * immersion.waterplane[solid]
    needed = max(step * damping / MAX_DECAY, stiffness * (step / MAX_PHASE) ** 2)
    # Munk's moment swings a body about broadside, as a spring would.
    least, most, velocity = immersion.wet[solid] * least, immersion.wet[solid] * most, load(immersion.twist[solid], 3)
    munk = dot(velocity, velocity) * (most - least) * (dry[3] + most) / max(dry[3] + least, TINY_MASS)
    total = 0.0
    for axis in range(3):
        turning, moving = 4 * axis, 9 + 4 * axis
        moment = max(SPIN_MARGIN * needed * added.gyration[solid, axis], munk * (step / MAX_SWING) ** 2)
        if moment > acting[turning] + dry[axis] or needed > acting[moving] + dry[3]:
            added.was_implicit[solid] = 1
        acting[turning], acting[moving] = max(acting[turning], moment - dry[axis]), max(acting[moving], needed - dry[3])
        total += acting[turning] + acting[moving]
    return total > 0


@inlined
def _wetting_rate(immersion: Immersion, solid: int) -> float:
    """The share of it that goes under in a second. On the way out the fluid keeps its momentum, so that is zero."""
    sinking = -dot(load(immersion.twist[solid], 3), to_solid(immersion, solid, load(immersion.up, 0)))
    return max(sinking, 0.0) * immersion.waterplane[solid] / immersion.volume[solid]


@routine
def _add_to_matrix(scene: Scene, added: AddedMass, solid: int) -> None:
    """Add Jᵀ A J. A dof's row lists the dofs from the root down to itself."""
    first, stop = added.row_starts[added.last_dof[solid]], added.row_starts[added.last_dof[solid] + 1]
    acting, motions = added.acting[solid], added.motions
    for depth in range(stop - first):
        dof = added.row_dofs[first + depth]
        turning, moving = _in_solid_frame(scene, added.immersion, solid, scene.dofs.motion[dof])
        store(motions[depth], 0, turning)
        store(motions[depth], 3, moving)
        angular, linear, row = times(acting, turning), times(acting[9:], moving), added.row_starts[dof]
        for other in range(depth + 1):
            scene.dofs.inertia[row + other] += dot(angular, load(motions[other], 0)) + dot(
                linear, load(motions[other], 3)
            )


@Callback
def _push_by_velocity(scene: Scene, added: AddedMass) -> None:
    """Apply the wrench as it would be if no dof were accelerating."""
    dofs, immersion = scene.dofs, added.immersion
    clear(added.accelerations)
    spin, velocity, base_spin, base_velocity = Vec(0, 0, 0), Vec(0, 0, 0), Vec(0, 0, 0), Vec(0, 0, 0)
    for dof in range(dofs.body.size):
        body = dofs.body[dof]
        if dof == 0 or body != dofs.body[dof - 1]:
            carrier = scene.bodies.twist[scene.bodies.parent[body]]
            spin, velocity = load(carrier, 0), load(carrier, 3)
        if not added.joins_previous[dof]:
            base_spin, base_velocity = spin, velocity
        turning, moving = dofs.velocity[dof] * load(dofs.motion[dof], 0), dofs.velocity[dof] * load(dofs.motion[dof], 3)
        accumulate(added.accelerations[body], 0, cross(base_spin, turning))
        accumulate(added.accelerations[body], 3, cross(base_spin, moving) + cross(base_velocity, turning))
        spin, velocity = spin + turning, velocity + moving
    clear(added.wrenches)
    _react(scene, added)
    for solid in range(immersion.body.size):
        tensors, wet = added.tensors[solid], immersion.wet[solid]
        spin, velocity = load(immersion.twist[solid], 0), load(immersion.twist[solid], 3)
        angular, linear = wet * times(tensors, spin), wet * times(tensors[9:], velocity)
        force = cross(linear, spin) + wet * times(tensors[9:], cross(load(immersion.flow[solid], 0), spin))
        force -= _wetting_rate(immersion, solid) * times(tensors[9:], velocity)
        add_wrench(
            immersion, scene.bodies, solid, added.wrenches, force, cross(angular, spin) + cross(linear, velocity)
        )


@Callback
def _report_reaction(scene: Scene, added: AddedMass) -> None:
    """The mass matrix has applied this part already. It completes the wrench for those who read it."""
    dofs = scene.dofs
    clear(added.accelerations)
    for dof in range(dofs.body.size):
        for part in range(6):
            added.accelerations[dofs.body[dof], part] += dofs.motion[dof, part] * dofs.acceleration[dof]
    _react(scene, added)


@routine
def _react(scene: Scene, added: AddedMass) -> None:
    """Add −A ν̇, given each body's acceleration against its parent."""
    accelerations, immersion = added.accelerations, added.immersion
    for body in range(1, len(accelerations)):
        for part in range(6):
            accelerations[body, part] += accelerations[scene.bodies.parent[body], part]
    for solid in range(immersion.body.size):
        turning, moving = _in_solid_frame(scene, immersion, solid, accelerations[immersion.body[solid]])
        acting = added.acting[solid]
        add_wrench(immersion, scene.bodies, solid, added.wrenches, -times(acting[9:], moving), -times(acting, turning))


@inlined
def _in_solid_frame(scene: Scene, immersion: Immersion, solid: int, motion: Floats) -> tuple[Vec, Vec]:
    """Of a twist or its rate, which MuJoCo takes at the centre of the tree."""
    arm = load(immersion.origin[solid], 0) - load(
        scene.bodies.subtree_center[scene.bodies.root[immersion.body[solid]]], 0
    )
    turning = load(motion, 0)
    return to_solid(immersion, solid, turning), to_solid(immersion, solid, load(motion, 3) + cross(turning, arm))
