"""The natural modes of an assembled craft, for small motions about its present pose."""

from collections import Counter
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.model.actuators import SpringSlosh
from onorbit.parts.flexure.beam_law import mass_matrix
from onorbit.physics.engine import Engine
from onorbit.physics.inner_motion import InnerMotion, Vibration

SHIFT = 1e-6  # (rad/s)²: added to each eigenvalue, so that a linkage's free motions leave the problem definite


@dataclass(frozen=True)
class NaturalMode:
    frequency: float  # Hz, undamped
    part: str  # the link, tank's link or joint that holds most of its strain energy
    kind: str  # of that part: modes, beam, slosh or spring
    base_share: float  # of its energy that the base's recoil would take: how strongly the base excites and feels it


@dataclass(frozen=True)
class CoupledMode(NaturalMode):
    """With what a controller of the base needs to know."""

    damping_ratio: float  # its parts', weighted by their strain energy
    recoil: Array  # the base's, linear and then angular about the centre of mass. Its square is share / (1 − share)
    moves_links: bool  # against the base, and not only mass inside them


def has_flexure(engine: Engine) -> bool:
    return bool(engine.mechanism.flexures) or any(isinstance(each, InnerMotion) for each in engine.components)


def natural_modes(engine: Engine, model_index: int) -> list[NaturalMode]:
    return [NaturalMode(m.frequency, m.part, m.kind, m.base_share) for m in coupled_modes(engine, model_index)]


def coupled_modes(engine: Engine, model_index: int) -> list[CoupledMode]:
    """The base is free, if it floats. A joint is locked, unless it has a flexible drive, or a spring and no servo.

    A free craft that it has latched goes along, as if the latch were rigid. Closed loops and mimic joints hold.
    """
    from scipy.linalg import eigh, null_space

    mechanism, dofs, assembly = engine.mechanism, engine.scene.dofs, Assembly(engine, model_index)
    model, nv = mechanism.model, mechanism.model.nv
    roots, following = _with_latched(engine, assembly)
    is_carried = np.isin(model.body_rootid, roots)
    movers = [each for each in engine.vibrations() if is_carried[each.body]]
    coupling = np.vstack([np.zeros((0, nv)), *(each.coupling for each in movers)])
    # The mass matrix has lost what moves inside the links. A pendulum stays locked, having no spring of its own.
    mass = np.block(
        [[mass_matrix(model, engine.data) + coupling.T @ coupling, coupling.T], [coupling, np.eye(len(coupling))]]
    )
    mass[:, :nv] = mass[:, :nv] @ following
    mass[:nv] = following.T @ mass[:nv]
    motions, stiffness, losses, parts, first = [], [], [], [], nv

    def add(motion: dict[int, float], spring: float, loss: tuple[float, float], part: str, kind: str) -> None:
        """The damping ratio that it has at a frequency ω is loss[0] + loss[1]·ω."""
        motions.append(np.bincount(list(motion), list(motion.values()), len(mass)))
        stiffness.append(spring)
        losses.append(loss)
        parts.append((part, kind))

    for name, link in mechanism.links.items():
        if (beam := link.link.beam) and is_carried[link.body]:
            for dof in (dof for section in beam.section_names(name)[1:] for dof in mechanism.flexures[section]):
                add({dof: 1.0}, dofs.joint_stiffness[dof], (beam.damping_ratio, 0.0), name, "beam")
    for one in (mechanism.coordinates[row] for row in assembly.rows):
        is_free = not dofs.is_braked[one.dof] and dofs.stiffness[one.dof] == one.axis.stiffness
        if (gearbox := one.axis.drive and one.axis.drive.stiffness) or (one.axis.stiffness and is_free):
            add({one.dof: 1.0}, (gearbox or 0.0) + one.axis.stiffness, (0.0, 0.0), one.name, "spring")
    for mover in movers:
        for number, frequency in enumerate(mover.frequencies):
            riding = {dof: shares[number] for dof, shares in mover.ties.items()}
            loss = 0.0, _damping_ratio(engine, mover, number) / frequency
            add({first + number: 1.0} | riding, frequency**2, loss, mechanism.link_name(mover.body), mover.name)
        first += len(mover.coupling)
    if not motions:
        return []
    ties, loose = _closures(engine, is_carried)
    for dof in sorted(loose - set(np.flatnonzero(np.any(motions, axis=0)).tolist())):
        add({dof: 1.0}, dofs.joint_stiffness[dof], (0.0, 0.0), mechanism.link_name(model.dof_bodyid[dof]), "spring")
    basis, base = np.array(motions).T, assembly.dofs[: 6 * assembly.floats]
    rigid, shared = mass[np.ix_(base, base)], mass[base] @ basis
    # With translation first, the Cholesky factor parts the centre of mass's motion from the turn about it.
    recoil = np.linalg.solve(np.linalg.cholesky(rigid), shared)
    free, springs = basis.T @ mass @ basis - recoil.T @ recoil, np.diag(stiffness)
    if len(ties):  # the shift gives a linkage's free motions a stiffness
        if not (allowed := null_space(ties @ basis[:nv], 1e-9)).size:
            return []
        shifted, shapes = eigh(allowed.T @ free @ allowed, allowed.T @ (springs + SHIFT * free) @ allowed)
        shifted, shapes = shifted[is_sprung := shifted * SHIFT < 0.5], allowed @ shapes[:, is_sprung]
        compliances = shifted / (1 - SHIFT * shifted)
    else:
        compliances, shapes = eigh(free, springs)
    modes = []
    for compliance, shape in zip(compliances[::-1].tolist(), shapes.T[::-1], strict=True):
        energies: Counter[tuple[str, str]] = Counter()
        for part, energy in zip(parts, shares := stiffness * shape**2, strict=True):
            energies[part] += energy
        moved = float(np.sum((recoil @ shape) ** 2))
        if compliance > 1e-14 * compliances[-1]:
            modes.append(
                CoupledMode(
                    compliance**-0.5 / (2 * np.pi),
                    *max(energies, key=energies.__getitem__),
                    moved / (moved + compliance),
                    float(shares @ losses @ (1.0, compliance**-0.5)),
                    recoil @ shape / compliance**0.5,
                    bool(shares @ basis[:nv].any(axis=0) > 1e-6),
                )
            )
    return modes


def _closures(engine: Engine, is_carried: NDArray[np.bool_]) -> tuple[Array, set[int]]:
    """Return the rows that loops and mimic joints hold at zero, and the dofs in them that nothing else holds."""
    model, data, dofs = engine.mechanism.model, engine.data, engine.scene.dofs
    rows, loose = [np.zeros((0, model.nv))], set[int]()
    for row in sorted(set(range(model.neq)) - set(engine.mechanism.spare_welds)):
        ends = model.eq_obj1id[row], model.eq_obj2id[row]
        if model.eq_type[row] == mujoco.mjtEq.mjEQ_WELD and is_carried[[*ends]].any():
            jacobians = np.zeros((2, 2, 3, model.nv))
            for jacobian, body in zip(jacobians, ends, strict=True):
                mujoco.mj_jac(model, data, jacobian[0], jacobian[1], data.xpos[ends[1]], body)
            rows.append((jacobians[0] - jacobians[1]).reshape(6, -1))
            is_free = (dofs.stiffness == dofs.joint_stiffness) & (dofs.is_braked == 0)
            loose.update(np.flatnonzero(rows[-1].any(axis=0) & is_free).tolist())
        elif model.eq_type[row] == mujoco.mjtEq.mjEQ_JOINT and ends[1] >= 0 and is_carried[model.jnt_bodyid[ends[0]]]:
            rows.append(np.bincount(model.jnt_dofadr[[*ends]], (1.0, -model.eq_data[row, 1]), model.nv)[None])
            loose.add(int(model.jnt_dofadr[ends[0]]))
    return np.vstack(rows), loose - set(engine.mechanism.riding_dofs)


def _with_latched(engine: Engine, assembly: Assembly) -> tuple[list[int], Array]:
    """Return the roots of all that moves with it, and the matrix that gives the latched roots' rates from the rest."""
    model, data, latches = engine.mechanism.model, engine.data, engine.mechanism.spare_welds
    roots, following = list(assembly.roots), np.eye(model.nv)
    pairs = [(model.eq_obj1id[row], model.eq_obj2id[row]) for row in latches if model.eq_obj2id[row]]
    for holder, held in [*pairs, *(pair[::-1] for pair in pairs)] * len(pairs):  # one latch may lead to another
        root = int(model.body_rootid[held])
        if model.body_rootid[holder] in roots and root not in roots and model.body_dofnum[root] == 6:
            jacobians, own = np.zeros((2, 2, 3, model.nv)), model.body_dofadr[root] + np.arange(6)
            for jacobian, body in zip(jacobians, (holder, held), strict=True):
                mujoco.mj_jac(model, data, jacobian[0], jacobian[1], data.xpos[held], body)
            ours, theirs = jacobians.reshape(2, 6, -1)
            following[own] += np.linalg.solve(theirs[:, own], (ours - theirs) @ following)
            roots.append(root)
    return roots, following


def _damping_ratio(engine: Engine, mover: Vibration, number: int) -> float:
    link = engine.mechanism.links[engine.mechanism.link_name(mover.body)]
    if mover.name == "modes" and link.link.modes:
        return float(link.link.modes.damping_ratios[number])
    sloshes = (tank.slosh for tank in engine.mechanism.placements[link.model].description.actuators.tanks)
    springs = (each for each in sloshes if isinstance(each, SpringSlosh))
    return min((each.damping_ratio for each in springs if each.frequency == mover.frequencies[number]), default=0.0)
