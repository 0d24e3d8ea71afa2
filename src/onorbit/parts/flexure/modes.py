"""Cantilever modes inside the step loop, as hybrid coordinates.

With a and α the accelerations of the link's frame, η̈ + 2ζω η̇ + ω² η = −L·(a, α). The modes shift the link's mass by the
moment p = Σ Lₜ η and carry the angular momentum h = Σ Lᵣ η̇. The link feels −p̈ and −(ḣ + p × a), with the derivatives
taken in the inertial frame. That is −L η̈ and the terms with which a tumbling craft keeps its energy and momentum.

A named point has six dofs, which rows of the solver tie to Φη. The modes give way to their force λ by ΦΦᵀλ, and in
the axes of that matrix this is just a row's softness.
"""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.block import Continuous, FloatRows, Floats, FloatTables, IntRows, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, load, store, transposed_times
from onorbit.physics import constraint_rows as solver
from onorbit.physics import inner_motion as inner
from onorbit.physics.constraint_rows import ConstraintRows, constraint_rows
from onorbit.physics.derivative import locate
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import NOTHING, Hook, expect_nothing
from onorbit.physics.inner_motion import InnerMotion, Vibration, along
from onorbit.physics.mechanism import LinkBody
from onorbit.physics.scene import AFTER_STEP, LOCATED, PLAN, SOLVED, STAGE, WEIGHED, Scene, angular_velocity
from onorbit.physics.step_error import amplitude_of, easing_for

LEAST_SWING = 1e-7  # m: a smaller vibration need not be followed
TIE_RATE = 10.0  # 1/s at which a point comes back from any drift
LEAST_SOFTNESS = 1e-9  # of a tie, times its link's mass

_EQUALITY, TIED_DOF, _AT = range(3)  # the columns of `ties`


class ModeLaw(InnerMotion):
    _saved_as = "modes"

    coordinates: Continuous
    coordinates_derivative: Floats = NOTHING
    coordinates_scale: Floats = NOTHING
    rates: Continuous
    rates_derivative: Floats = NOTHING
    rates_scale: Floats = NOTHING
    starts: Ints  # of each host's modes, and of its ties
    tie_starts: Ints
    frequencies: Floats
    damping_ratios: Floats
    participation: FloatRows
    least_swings: Floats  # per host, mass-normalised
    removed: FloatTables  # per host: −LᵀL

    rows: ConstraintRows
    ties: IntRows  # one for each dof of a point
    shapes: FloatRows  # (tie, its host's mode): Φ
    axes: FloatRows  # (tie, its host's tie): Uᵀ, whose rows are the eigenvectors of ΦΦᵀ
    turned_shapes: FloatRows  # UᵀΦ
    softness: Floats

    def hooks(self) -> Sequence[Hook]:
        placing = [Hook(AFTER_STEP, _place_points, is_early=True), Hook(PLAN, expect_nothing)] if len(self.ties) else []
        return [Hook(WEIGHED, _weigh), Hook(LOCATED, _carry), Hook(STAGE, _push), Hook(SOLVED, _follow), *placing]

    def place_points(self, state: Floats, position_count: int) -> None:
        """Put the named points where the modes have them, in a flat state."""
        for host in range(self.bodies.size):
            own, ties = slice(*self.starts[host : host + 2]), slice(*self.tie_starts[host : host + 2])
            shapes = self.shapes[ties, : own.stop - own.start]
            state[self.ties[ties, _AT]] = shapes @ self.coordinates[own]
            state[position_count + self.ties[ties, TIED_DOF]] = shapes @ self.rates[own]

    def vibrations(self, model: mujoco.MjModel, data: mujoco.MjData) -> Sequence[Vibration]:
        found = []
        for host, body in enumerate(self.bodies.tolist()):
            own, ties = slice(*self.starts[host : host + 2]), range(*self.tie_starts[host : host + 2])
            coupling = self.participation[own] @ inner.link_jacobian(model, data, body)
            tied = {self.ties[tie, TIED_DOF]: self.shapes[tie, : len(coupling)] for tie in ties}
            found.append(Vibration("modes", body, coupling, self.frequencies[own], self.rates[own], ties=tied))
        return found


def make_mode_law(links: Sequence[LinkBody], engine: Engine) -> ModeLaw:
    mechanism, model = engine.mechanism, engine.mechanism.model
    modes = [link.link.modes for link in links if link.link.modes]
    starts, tie_starts = (np.cumsum([0, *(each.shapes.shape[axis] for each in modes)]) for axis in range(2))
    count, widest = tie_starts[-1], max(max(each.shapes.shape) for each in modes)
    ties = np.zeros((count, 3), np.int64)
    shapes, axes, turned = np.zeros((3, count, widest))
    softness = np.zeros(count)
    for link, each, first in zip(links, modes, tie_starts, strict=False):
        scoped = mechanism.placements[link.model].scoped
        dofs = [dof for joint in each.joints for dof in mechanism.flexures[scoped(joint)]]
        for tie, dof in enumerate(dofs, first):
            joint = model.dof_jntid[dof]
            [equality] = np.flatnonzero((model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & (model.eq_obj1id == joint))
            ties[tie] = equality, dof, model.jnt_qposadr[joint]
        own, (values, vectors) = slice(first, first + len(dofs)), np.linalg.eigh(each.shapes.T @ each.shapes)
        shapes[own, : len(each.shapes)], turned[own, : len(each.shapes)] = each.shapes.T, (each.shapes @ vectors).T
        axes[own, : len(dofs)], softness[own] = vectors.T, np.maximum(values, LEAST_SOFTNESS / link.link.inertial.mass)
    return ModeLaw(
        **inner.host_fields([link.body for link in links], engine.wrench_sources, model.nv),
        coordinates=np.zeros(starts[-1]),
        rates=np.zeros(starts[-1]),
        starts=starts,
        tie_starts=tie_starts,
        frequencies=np.concatenate([each.frequencies for each in modes]),
        damping_ratios=np.concatenate([each.damping_ratios for each in modes]),
        participation=np.vstack([each.participation for each in modes]),
        least_swings=np.array([LEAST_SWING * math.sqrt(link.link.inertial.mass) for link in links]),
        removed=np.array([-each.participation.T @ each.participation for each in modes]),
        rows=constraint_rows(engine.data),
        ties=ties,
        shapes=shapes,
        axes=axes,
        turned_shapes=turned,
        softness=softness,
    )


@inlined
def _summed(law: ModeLaw, host: int, values: Floats) -> tuple[Vec, Vec]:
    """Return Σ L × values: its translations, and its rotations."""
    moving, turning = Vec(0, 0, 0), Vec(0, 0, 0)
    for mode in range(law.starts[host], law.starts[host + 1]):
        moving += values[mode] * load(law.participation[mode], 0)
        turning += values[mode] * load(law.participation[mode], 3)
    return moving, turning


@Callback
def _weigh(scene: Scene, law: ModeLaw) -> None:
    inertia = law.inertia
    for host in range(law.bodies.size):
        p, _ = _summed(law, host, law.coordinates)
        for row in range(6):
            for column in range(6):
                inertia[row, column] = law.removed[host, row, column]
        for axis, crossed in enumerate((Vec(0, -p.z, p.y), Vec(p.z, 0, -p.x), Vec(-p.y, p.x, 0))):
            accumulate(inertia[3 + axis], 0, crossed)
            accumulate(inertia[axis], 3, -crossed)
        inner.add_inertia(scene, law.bodies[host], inertia, law.twists)


@Callback
def _carry(scene: Scene, law: ModeLaw) -> None:
    for host in range(law.bodies.size):
        body = law.bodies[host]
        p, _ = _summed(law, host, law.coordinates)
        p_rate, h = _summed(law, host, law.rates)
        spin = transposed_times(scene.bodies.rotation[body], angular_velocity(scene.bodies, body))
        inner.write_momenta(scene, body, law.inner[host], p, p_rate + cross(spin, p), h)


@Callback
def _push(scene: Scene, law: ModeLaw) -> None:
    _react(scene, law, False)


@Callback
def _follow(scene: Scene, law: ModeLaw) -> None:
    _react(scene, law, True)
    for host in range(law.bodies.size):
        for mode in range(law.starts[host], law.starts[host + 1]):
            frequency, rate = law.frequencies[mode], law.rates[mode]
            amplitude = amplitude_of(rate, law.rates_derivative[mode], frequency, law.least_swings[host])
            law.coordinates_derivative[mode] = rate
            law.rates_scale[mode] = easing_for(law.damping_ratios[mode]) * amplitude
            law.coordinates_scale[mode] = law.rates_scale[mode] / frequency


@routine
def _react(scene: Scene, law: ModeLaw, is_solved: bool) -> None:
    changes = law.rates_derivative
    for host in range(law.bodies.size):
        body, gravity = law.bodies[host], inner.gravity_on(scene, law.bodies[host], law.gravity_rows)
        felt, spin_rate, spin = inner.felt_motion(scene, body, gravity, is_solved)
        for mode in range(law.starts[host], law.starts[host + 1]):
            frequency = law.frequencies[mode]
            elastic = frequency * (frequency * law.coordinates[mode] + 2.0 * law.damping_ratios[mode] * law.rates[mode])
            changes[mode] = -elastic - along(law.participation[mode], felt, spin_rate)
        if law.tie_starts[host] < law.tie_starts[host + 1]:
            if is_solved:
                _take_ties(scene, law, host)
            else:
                _write_ties(scene, law, host)
        (p, _), (p_rate, h) = _summed(law, host, law.coordinates), _summed(law, host, law.rates)
        p_acceleration, h_rate = _summed(law, host, changes)
        force = -(p_acceleration + cross(spin, 2.0 * p_rate + cross(spin, p)) + cross(spin_rate, p))
        torque = -(h_rate + cross(spin, h) + cross(p, felt))
        clear(law.wrenches[body])
        inner.write_reaction(scene, body, law.wrenches[body], law.inner[host], force, torque, gravity, is_solved)


@routine
def _write_ties(scene: Scene, law: ModeLaw, host: int) -> None:
    dofs, first, body = scene.dofs, law.starts[host], law.bodies[host]
    inner.find_twists(scene, body, law.twists)
    for tie in range(law.tie_starts[host], law.tie_starts[host + 1]):
        row, wanted = solver.first_row_of(law.rows, law.ties[tie, _EQUALITY], solver.EQUALITIES), 0.0
        jacobian = solver.column(law.rows, solver.JACOBIAN)[row * dofs.velocity.size :][: dofs.velocity.size]
        clear(jacobian)
        moving, turning = Vec(0, 0, 0), Vec(0, 0, 0)
        for mode in range(first, law.starts[host + 1]):
            share = law.turned_shapes[tie, mode - first]
            wanted += share * (law.rates_derivative[mode] + _recovery(law.coordinates[mode], law.rates[mode]))
            moving += share * load(law.participation[mode], 0)
            turning += share * load(law.participation[mode], 3)
        for number in range(law.tie_starts[host + 1] - law.tie_starts[host]):
            other, share = law.ties[law.tie_starts[host] + number], law.axes[tie, number]
            jacobian[other[TIED_DOF]] = share
            wanted -= share * _recovery(dofs.position[other[_AT]], dofs.velocity[other[TIED_DOF]])
        dof = scene.bodies.last_dof[body]
        while dof >= 0:
            jacobian[dof], dof = along(law.twists[dof], moving, turning), dofs.parent[dof]
        solver.column(law.rows, solver.WANTED)[row] = wanted
        solver.set_softness(law.rows, row, law.softness[tie])


@inlined
def _recovery(position: float, rate: float) -> float:
    return TIE_RATE * (TIE_RATE * position + 2.0 * rate)


@routine
def _take_ties(scene: Scene, law: ModeLaw, host: int) -> None:
    first, force, torque = law.starts[host], Vec(0, 0, 0), Vec(0, 0, 0)
    for tie in range(law.tie_starts[host], law.tie_starts[host + 1]):
        row = solver.first_row_of(law.rows, law.ties[tie, _EQUALITY], solver.EQUALITIES)
        for mode in range(first, law.starts[host + 1]):
            pull = law.turned_shapes[tie, mode - first] * solver.column(law.rows, solver.FORCE)[row]
            law.rates_derivative[mode] -= pull
            force += pull * load(law.participation[mode], 0)
            torque += pull * load(law.participation[mode], 3)
    force, torque = inner.in_world(scene, law.bodies[host], force, torque)
    store(law.inner[host], inner.CONSTRAINED, force)
    store(law.inner[host], inner.CONSTRAINED + 3, torque)


@Callback
def _place_points(scene: Scene, law: ModeLaw) -> None:
    """They follow modes that have been set."""
    if not scene.is_moved:
        return
    for host in range(law.bodies.size):
        for tie in range(law.tie_starts[host], law.tie_starts[host + 1]):
            position, rate = 0.0, 0.0
            for mode in range(law.starts[host], law.starts[host + 1]):
                share = law.shapes[tie, mode - law.starts[host]]
                position, rate = position + share * law.coordinates[mode], rate + share * law.rates[mode]
            scene.state[law.ties[tie, _AT]] = position
            scene.state[scene.dofs.position.size + law.ties[tie, TIED_DOF]] = rate
    locate(scene)
