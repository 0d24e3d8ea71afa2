"""Writes each contact's law into the rows of MuJoCo's solver, so that friction is solved with all other constraints.

A material's normal force follows from the state. Its row is made so soft that no acceleration changes its force, and
the tangents so firm that they stick. The solver's cone is then Coulomb's disc.

With no material, MuJoCo's own soft contact stays. Its cone is convex, and so would lift a sliding shape by μ times the
slip. That is taken off the normal row again, which is de Saxcé's correction.
"""

import math
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from onorbit.base.block import Discrete
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.physics import constraint_rows as solver
from onorbit.physics.constraint_rows import ConstraintRows, column, constraint_rows, set_softness
from onorbit.physics.contact.faces import DEPTH, SHARE, Faces, depth_of, make_faces, share_forces
from onorbit.physics.contact.lone import LoneContact, make_lone_contact, solve_alone
from onorbit.physics.contact.materials import (
    Materials,
    elastic_law,
    hysteresis_of,
    is_physical,
    materials_of,
)
from onorbit.physics.contact.patches import Patches, keep_corners, make_patches, replace_points
from onorbit.physics.contact.touches import (
    IMPACT_SPEED,
    NO_CURVATURE,
    PHASE,
    Touches,
    find_pair,
    no_touches,
    remember,
)
from onorbit.physics.contact_list import ContactList, contact_list, normal_row, touching_shapes
from onorbit.physics.derivative import locate
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.mujoco_calls import mj_mulJacVec
from onorbit.physics.runge_kutta import substep_length
from onorbit.physics.scene import AFTER_SUBSTEP, COLLIDED, CONSTRAINED, STAGE, Scene

CONTRAST = 1e6  # by which a material's normal row is softer, and its tangents are firmer, than the bodies are mobile
APART = -1e20  # m/s²: a row that wants this has no force
LEAST_SHARE = 1e-7
LEAST_SPEED = 1e-9  # m/s
LIFT_TOLERANCE, LIFT_SHARE = 1e-4, 1e-6  # m/s², and of the lift

_LIFT, _LAST_LIFT, _LAST_MISS = range(3)  # among a contact's spare numbers: a soft one's lift, and its last try


class ContactLaw(Component):
    _saved_as = "contacts"

    touches: Discrete[Touches]
    told_doubts: Discrete[int] = 0
    found: ContactList
    rows: ConstraintRows
    materials: Materials
    patches: Patches
    faces: Faces
    lone: LoneContact
    has_lift: bool = False

    def hooks(self) -> Sequence[Hook]:
        remembering = Hook(AFTER_SUBSTEP, _remember, is_early=True)
        patching = [Hook(COLLIDED, _patch)] if self.materials.is_given.any() else []
        return [*patching, Hook(STAGE, _write_rows), Hook(CONSTRAINED, _finish_solve), remembering]

    def new_warnings(self, mechanism: Mechanism) -> Iterator[str]:
        if self.touches.doubt_count <= self.told_doubts:
            return
        doubts = self.touches.doubts
        for which in np.argsort(doubts[:, 0], kind="stable")[self.told_doubts : self.touches.doubt_count]:
            time, *geoms = doubts[which]
            first, second = (mechanism.link_name(mechanism.model.geom_bodyid[int(geom)]) for geom in geoms)
            if which == NO_CURVATURE:
                cause = "are both flat, so Hertz's law took half the thinner's thickness for a radius. Give a `radius`"
            else:
                cause = "sank almost through each other, so their force is not to be trusted. Raise the `stiffness`"
            yield f"at {time:.6g} s, '{first}' and '{second}' {cause}"
        self.told_doubts = self.touches.doubt_count


def make_contact_law(mechanism: Mechanism, data: mujoco.MjData) -> ContactLaw:
    return ContactLaw(
        touches=no_touches(mechanism.model.ngeom, mechanism.model.nv),
        found=contact_list(data),
        rows=constraint_rows(data),
        materials=materials_of(mechanism, data),
        patches=make_patches(mechanism.model, data),
        lone=make_lone_contact(data),
        faces=make_faces(mechanism.model, data, bool(mechanism.has_material.any())),
    )


@Callback
def _remember(scene: Scene, law: ContactLaw) -> None:
    if law.found.count[0] or law.touches.count:
        has_changed = remember(scene, law.touches, law.found, law.rows, law.materials)
        if law.found.count[0] and (keep_corners(law.patches, law.found, law.touches, law.materials) or has_changed):
            locate(scene)  # as a restore would


@Callback
def _patch(scene: Scene, law: ContactLaw) -> None:
    if law.found.count[0]:
        replace_points(scene, law.patches, law.found, law.touches, law.materials)
        share_forces(law.faces, law.found, law.touches, law.materials)


@Callback
def _write_rows(scene: Scene, law: ContactLaw) -> None:
    found, law.has_lift, scene.is_softly_pressed = law.found, False, law.found.count[0] > 0
    scene.is_lone_contact = False
    for contact in range(found.count[0]):
        (a, b), row = touching_shapes(found, contact), normal_row(found, contact)
        found.numbers[contact, found.spare_at + _LIFT], depth = math.nan, depth_of(found, law.touches, contact)
        if row < 0:
            continue
        if depth <= 0:
            column(law.rows, solver.WANTED)[row] = APART
        elif is_physical(law.materials, a, b):
            scene.is_softly_pressed = False
            _prescribe(scene, law, contact, _normal_force(scene, law, contact))
        else:
            _write_soft(law, contact, depth, law.materials.safe_depth[a] + law.materials.safe_depth[b])


@inlined
def _has_friction(law: ContactLaw, contact: int) -> bool:
    row, subjects = normal_row(law.found, contact), solver.whole_column(law.rows, solver.SUBJECT)
    return row + 1 < solver.row_count(law.rows, solver.ALL) and subjects[row + 1] == contact


@inlined
def _write_soft(law: ContactLaw, contact: int, depth: float, safe_depth: float) -> None:
    row, record, wanted = normal_row(law.found, contact), law.found.numbers[contact], column(law.rows, solver.WANTED)
    spare, gains = record[law.found.spare_at :], column(law.rows, solver.GAINS)[4 * row :]
    closing = -column(law.rows, solver.VELOCITY)[row]
    wanted[row] = gains[1] * closing + gains[0] * gains[2] * depth
    if closing > 0:  # enough to stop short of where thin shapes would pass through each other
        wanted[row] = max(wanted[row], closing**2 / max(safe_depth - depth, 0.1 * safe_depth))
    if _has_friction(law, contact):
        spare[_LIFT], law.has_lift = record[law.found.friction_at] * math.hypot(wanted[row + 1], wanted[row + 2]), True
        wanted[row] -= spare[_LIFT]


@inlined
def _normal_force(scene: Scene, law: ContactLaw, contact: int) -> float:
    (a, b), row = touching_shapes(law.found, contact), normal_row(law.found, contact)
    marks, closing = law.found.numbers[contact, law.found.friction_at :], -column(law.rows, solver.VELOCITY)[row]
    if marks[SHARE] < LEAST_SHARE:
        return 0.0
    pair, (force, slope, damping) = find_pair(law.touches, a, b), elastic_law(law.materials, a, b, marks[DEPTH])
    struck = law.touches.memories[pair, IMPACT_SPEED] if pair >= 0 else 0.0
    if not struck:  # a gentle impact shows in no error estimate
        frequency = math.sqrt(slope * column(law.rows, solver.MOBILITY)[row])
        scene.needed_substep = min(scene.needed_substep, 0.5 * PHASE / frequency)
    damping += force * hysteresis_of(law.materials, a, b) / max(struck, closing, LEAST_SPEED)
    return marks[SHARE] * (force + damping * closing)


@inlined
def _prescribe(scene: Scene, law: ContactLaw, contact: int, force: float) -> None:
    rows, row, record = law.rows, normal_row(law.found, contact), law.found.numbers[contact]
    wanted, mobility = column(rows, solver.WANTED), column(rows, solver.MOBILITY)[row]
    scene.is_lone_contact = row == 0 and solver.row_count(rows, solver.ALL) == (3 if _has_friction(law, contact) else 1)
    law.lone.force, law.lone.friction = max(force, 0.0), record[law.found.friction_at]
    set_softness(rows, row, CONTRAST * mobility)
    wanted[row] = force * CONTRAST * mobility if force > 0 else APART
    if _has_friction(law, contact):
        friction = record[law.found.friction_at]
        record[law.found.cone_at] = friction / CONTRAST
        for tangent in range(row + 1, row + 3):  # a slip ends within the substep, if friction can end it
            set_softness(rows, tangent, mobility / CONTRAST)
            wanted[tangent] = -column(rows, solver.VELOCITY)[tangent] / substep_length(scene)
        wanted[row] -= friction * math.hypot(wanted[row + 1], wanted[row + 2])


@Callback
def _finish_solve(scene: Scene, law: ContactLaw) -> None:
    if scene.is_lone_contact:
        solve_alone(scene, law.lone, law.rows)
    elif law.has_lift:
        _correct_lift(scene, law)


@routine
def _correct_lift(scene: Scene, law: ContactLaw) -> None:
    """Bring each lift to μ times the slip that the solver has left, by Anderson's iteration."""
    found, wanted, reached = law.found, column(law.rows, solver.WANTED), column(law.rows, solver.SCRATCH)
    mj_mulJacVec(scene.model, scene.data, reached.ctypes.data, scene.dofs.acceleration.ctypes.data)
    along, square, is_off = 0.0, 0.0, False
    for contact in range(found.count[0]):
        row, spare = normal_row(found, contact), found.numbers[contact, found.spare_at :]
        if not math.isnan(spare[_LIFT]):
            slip = math.hypot(reached[row + 1] - wanted[row + 1], reached[row + 2] - wanted[row + 2])
            miss = reached[row] = found.numbers[contact, found.friction_at] * slip - spare[_LIFT]
            is_off |= abs(miss) > LIFT_TOLERANCE + LIFT_SHARE * spare[_LIFT]
            along, square = along + miss * (miss - spare[_LAST_MISS]), square + (miss - spare[_LAST_MISS]) ** 2
    if not is_off:
        return
    mixing = along / square if scene.solver_runs > 1 and square > 0 else 0.0
    for contact in range(found.count[0]):
        row, spare = normal_row(found, contact), found.numbers[contact, found.spare_at :]
        if not math.isnan(spare[_LIFT]):
            plain = spare[_LIFT] + reached[row]
            lift = max(plain - mixing * (plain - spare[_LAST_LIFT]), 0.0)
            wanted[row] -= lift - spare[_LIFT]
            spare[_LIFT], spare[_LAST_LIFT], spare[_LAST_MISS] = lift, plain, reached[row]
    scene.is_unsettled = True
