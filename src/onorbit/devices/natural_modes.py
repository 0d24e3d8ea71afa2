"""The natural modes of an assembled craft, for small motions about its present pose."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from onorbit.devices.dynamics.assembly import Assembly
from onorbit.parts.flexure.beam_law import mass_matrix
from onorbit.physics.engine import Engine


@dataclass(frozen=True)
class NaturalMode:
    frequency: float  # Hz, undamped
    part: str  # the link, tank's link or joint that holds most of its strain energy
    kind: str  # of that part: modes, beam, slosh or spring
    base_share: float  # of its energy that the base's recoil would take: how strongly the base excites and feels it


def natural_modes(engine: Engine, model_index: int) -> list[NaturalMode]:
    """The base is free, if it floats. A joint is locked, unless it has a flexible drive, or a spring and no servo."""
    from scipy.linalg import eigh

    mechanism, dofs, assembly = engine.mechanism, engine.scene.dofs, Assembly(engine, model_index)
    model, nv = mechanism.model, mechanism.model.nv
    movers = [each for each in engine.vibrations() if assembly.carries(each.body)]
    coupling = np.vstack([np.zeros((0, nv)), *(each.coupling for each in movers)])
    # The mass matrix has lost what moves inside the links. A pendulum stays locked, having no spring of its own.
    mass = np.block(
        [[mass_matrix(model, engine.data) + coupling.T @ coupling, coupling.T], [coupling, np.eye(len(coupling))]]
    )
    motions, stiffness, parts, first = [], [], [], nv

    def add(motion: dict[int, float], spring: float, part: str, kind: str) -> None:
        motions.append(np.bincount(list(motion), list(motion.values()), len(mass)))
        stiffness.append(spring)
        parts.append((part, kind))

    for name, link in mechanism.links.items():
        if link.link.beam and assembly.carries(link.body):
            for dof in (
                dof for section in link.link.beam.section_names(name)[1:] for dof in mechanism.flexures[section]
            ):
                add({dof: 1.0}, dofs.joint_stiffness[dof], name, "beam")
    for one in (mechanism.coordinates[row] for row in assembly.rows):
        is_free = not dofs.is_braked[one.dof] and dofs.stiffness[one.dof] == one.axis.stiffness
        if (gearbox := one.axis.drive and one.axis.drive.stiffness) or (one.axis.stiffness and is_free):
            add({one.dof: 1.0}, (gearbox or 0.0) + one.axis.stiffness, one.name, "spring")
    for mover in movers:
        for number, frequency in enumerate(mover.frequencies):
            riding = {dof: shares[number] for dof, shares in mover.ties.items()}
            add({first + number: 1.0} | riding, frequency**2, mechanism.link_name(mover.body), mover.name)
        first += len(mover.coupling)
    if not motions:
        return []
    basis, base = np.array(motions).T, assembly.dofs[: 6 * assembly.floats]
    rigid, shared = mass[np.ix_(base, base)], mass[base] @ basis
    recoil = np.linalg.solve(rigid, shared)
    compliances, shapes = eigh(basis.T @ mass @ basis - shared.T @ recoil, np.diag(stiffness))
    modes = []
    for compliance, shape in zip(compliances[::-1].tolist(), shapes.T[::-1], strict=True):
        energies: Counter[tuple[str, str]] = Counter()
        for part, energy in zip(parts, stiffness * shape**2, strict=True):
            energies[part] += energy
        moved = float(shape @ shared.T @ recoil @ shape)
        if compliance > 1e-14 * compliances[-1]:
            modes.append(
                NaturalMode(
                    compliance**-0.5 / (2 * np.pi),
                    *max(energies, key=energies.__getitem__),
                    moved / (moved + compliance),
                )
            )
    return modes
