"""What the step loop adds to a beam's springs: one damping ratio for all its modes, and each one's error scale.

The modes are those of the beam clamped at its root, with all that it carries at the start. Its hinges' own dampers are
in proportion to their springs, and reach that ratio only at the top frequency. The rest is added here.
"""

from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.block import Continuous, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import NOTHING, Component, Hook
from onorbit.physics.scene import LOCATED, SETTLED, STAGE, Scene, couple
from onorbit.physics.step_error import amplitude_of, easing_for

LEAST_SWING = 1e-7  # m: a smaller vibration need not be followed
LEAST_SHARE = 0.03  # of the beam's whole vibration: a weaker mode is followed as if it had that
MARGIN = 1.02  # on the top frequency, so that a mode that was asked for is among those that are kept


class BeamLaw(Component):
    _saved_as = "beam"

    rates: Continuous  # a copy of each mode's rate, so that its error is judged against its own amplitude
    rates_derivative: Floats = NOTHING
    rates_scale: Floats = NOTHING
    dofs: Ints
    projections: FloatRows  # (mode, dof): φᵀM
    frequencies: Floats
    damping: Floats  # what each mode lacks, per unit of modal mass
    damping_ratio: float
    least_swing: float

    def hooks(self) -> Sequence[Hook]:
        return [
            *[Hook(LOCATED, _declare_damping), Hook(STAGE, _damp)] * bool(self.damping_ratio),
            Hook(SETTLED, _watch),
        ]


def make_beam_law(dofs: Sequence[int], damping_ratio: float, top_frequency: float, engine: Engine) -> BeamLaw:
    from scipy.linalg import eigh

    model, own = engine.mechanism.model, np.array(dofs, np.int64)
    mass, stiffness = mass_matrix(model, engine.data)[np.ix_(own, own)], engine.scene.dofs.joint_stiffness[own]
    compliances, shapes = eigh(mass, np.diag(stiffness))  # this way round, the lowest modes keep their digits
    count = max(1, int(np.sum(compliances * (MARGIN * top_frequency) ** 2 > 1)))
    frequencies = compliances[::-1][:count] ** -0.5
    engine.scene.dofs.is_watched[own] = engine.scene.has_couplings = True
    return BeamLaw(
        rates=np.zeros(count),
        dofs=own,
        projections=np.ascontiguousarray((mass @ shapes[:, ::-1][:, :count] * frequencies).T),
        frequencies=frequencies,
        damping=2 * damping_ratio * frequencies * (1 - frequencies / top_frequency),
        damping_ratio=damping_ratio,
        least_swing=LEAST_SWING * model.body_subtreemass[model.dof_bodyid[own[0]]] ** 0.5,
    )


def mass_matrix(model: mujoco.MjModel, data: mujoco.MjData) -> FloatRows:
    matrix = np.zeros((model.nv, model.nv))
    matrix[np.repeat(np.arange(model.nv), model.M_rownnz), model.M_colind] = data.M
    return matrix + np.tril(matrix, -1).T


@inlined
def _projected(beam: BeamLaw, mode: int, values: Floats) -> float:
    total = 0.0
    for place in range(beam.dofs.size):
        total += beam.projections[mode, place] * values[beam.dofs[place]]
    return total


@Callback
def _declare_damping(scene: Scene, beam: BeamLaw) -> None:
    """Once the beam has bent far or shed its load, what is added may be stiff. It is never more than this."""
    per_stiffness = max(beam.damping[0], 0.0) / beam.frequencies[0] ** 2
    for dof in beam.dofs:
        couple(scene.dofs, dof, per_stiffness * scene.dofs.joint_stiffness[dof], 0.0)


@Callback
def _damp(scene: Scene, beam: BeamLaw) -> None:
    for mode in range(beam.frequencies.size):
        force = beam.damping[mode] * _projected(beam, mode, scene.dofs.velocity)
        for place in range(beam.dofs.size):
            scene.dofs.force[beam.dofs[place]] -= force * beam.projections[mode, place]


@Callback
def _watch(scene: Scene, beam: BeamLaw) -> None:
    largest = 0.0
    for mode in range(beam.frequencies.size):
        rate, change = _projected(beam, mode, scene.dofs.velocity), _projected(beam, mode, scene.dofs.acceleration)
        beam.rates_derivative[mode] = change
        beam.rates_scale[mode] = amplitude_of(rate, change, beam.frequencies[mode], beam.least_swing)
        largest = max(largest, beam.rates_scale[mode])
    for mode in range(beam.frequencies.size):
        beam.rates_scale[mode] = easing_for(beam.damping_ratio) * max(beam.rates_scale[mode], LEAST_SHARE * largest)
