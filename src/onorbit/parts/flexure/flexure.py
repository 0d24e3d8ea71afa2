"""The device through which a flexible link is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, call, clear, copy, inlined
from onorbit.base.pose import IDENTITY
from onorbit.base.vec import accumulate, load, quaternion_product, rotation_vector, store, times, transposed_times
from onorbit.parts.device import Device, StateView
from onorbit.parts.flexure.beam_law import BeamLaw, make_beam_law
from onorbit.parts.flexure.modes import TIED_DOF, ModeLaw, make_mode_law
from onorbit.parts.kind import DeviceContext, Kind
from onorbit.parts.loads.joint_cuts import CutProbe, JointCut, cut_probe
from onorbit.parts.names import flat_name
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.topics import FLEXURE_SIGNAL, RosNames, Topic, signal_topics
from onorbit.physics.mechanism import LinkBody
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

_DEFLECTION, _ROTATION, _ENERGY, _ROOT, _PHYSICAL, _COORDINATES = 0, 3, 6, 7, 13, 14  # of a row
_UNITS = {"deflection": "m", "rotation": "rad", "energy": "J", "force": "N", "torque": "N·m", "coordinates": "√kg·m"}


@dataclass(frozen=True)
class FlexureSample:
    """Vectors are in the link's axes."""

    time: Any
    deflection: Any  # of the tip
    rotation: Any
    energy: Any  # of its vibration against its root
    force: Any  # on what holds its root
    torque: Any  # about the link's origin
    physical: Any
    coordinates: Any  # of its modes, or of those of a beam that are followed


class _RootProbe(Probe):
    root: CutProbe
    measure_root: int  # the address of its hook


class _ModesProbe(_RootProbe):
    law: ModeLaw
    host: int
    tip_shapes: FloatRows  # (mode, 6)

    @property
    def measure(self) -> Callback:
        return _measure_modes


class _BeamProbe(_RootProbe):
    law: BeamLaw
    position_indices: Ints
    body: int
    tip_body: int
    tip: Floats

    @property
    def measure(self) -> Callback:
        return _measure_beam


class Flexure(Device):
    _loads = ("force", "torque")

    def __init__(self, link: LinkBody, kind: type[_RootProbe], count: int, context: DeviceContext, **own: Any) -> None:
        def make_probe() -> Probe:
            parent = int(context.mechanism.model.body_parentid[link.body])
            root = cut_probe(context.engine, JointCut(link.body, parent, link.body, IDENTITY, IDENTITY.position))
            root.allocate(1)
            return kind(width=_COORDINATES + count, root=root, measure_root=root.measure.address, **own)

        output = LoopOutput(context.clock, None, make_probe, _as_sample)
        output._units = _UNITS
        super().__init__(flat_name(link.link.name, "flexure"), {"state": output})
        self._link, self._ros_name, self._count = link.link.name, ("", self.name), count
        self._modes = (own["law"], own["host"]) if link.link.modes else None

    def _state(self) -> dict[str, StateView]:
        if self._modes is None:
            return {}
        law, host = self._modes
        own = slice(*law.starts[host : host + 2])
        return {"coordinates": StateView(law.coordinates[own]), "rates": StateView(law.rates[own])}

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        sizes = dict.fromkeys(_UNITS, 3) | {"energy": 0, "coordinates": self._count}
        return signal_topics(self.outputs["state"], sizes, FLEXURE_SIGNAL, self._link, ros)


def _as_sample(time: Array, rows: Array) -> FlexureSample:
    deflection, rotation, energy, force, torque, physical, coordinates = np.hsplit(
        rows, [_ROTATION, _ENERGY, _ROOT, _ROOT + 3, _PHYSICAL, _COORDINATES]
    )
    return FlexureSample(time, deflection, rotation, energy[:, 0], force, torque, physical[:, 0] > 0, coordinates)


@inlined
def _kinetic_share(scene: Scene, dof: int, body: int) -> float:
    """Return a dof's row of ½ vᵀ M v, for the motion of all that hangs from a body against that body."""
    dofs, other, at, total = scene.dofs, dof, scene.dofs.diagonal[dof], 0.0
    while other != scene.bodies.last_dof[body]:
        total += (0.5 if other == dof else 1.0) * dofs.inertia[at] * dofs.velocity[other]
        other, at = dofs.parent[other], at - 1
    return total * dofs.velocity[dof]


@Callback
def _measure_modes(scene: Scene, probe: _ModesProbe) -> None:
    row, law, first = probe.rows[next_row(scene, probe)], probe.law, probe.law.starts[probe.host]
    clear(row)
    for number in range(len(probe.tip_shapes)):
        position, rate = law.coordinates[first + number], law.rates[first + number]
        accumulate(row, _DEFLECTION, position * load(probe.tip_shapes[number], 0))
        accumulate(row, _ROTATION, position * load(probe.tip_shapes[number], 3))
        row[_ENERGY] += 0.5 * (rate**2 + (law.frequencies[first + number] * position) ** 2)
        row[_COORDINATES + number] = position
    for tie in range(law.tie_starts[probe.host], law.tie_starts[probe.host + 1]):
        row[_ENERGY] += _kinetic_share(scene, law.ties[tie, TIED_DOF], law.bodies[probe.host])
    probe.root.count = 0
    call(probe.measure_root, scene, probe.root)
    copy(probe.root.rows[0], row[_ROOT:])


@Callback
def _measure_beam(scene: Scene, probe: _BeamProbe) -> None:
    row, law, bodies, dofs = probe.rows[next_row(scene, probe)], probe.law, scene.bodies, scene.dofs
    clear(row)
    tip = load(bodies.position[probe.tip_body], 0) + times(bodies.rotation[probe.tip_body], load(probe.tip, 0))
    tip = transposed_times(bodies.rotation[probe.body], tip - load(bodies.position[probe.body], 0))
    root, end = bodies.quaternion[probe.body], bodies.quaternion[probe.tip_body]
    imaginary, real = quaternion_product(-load(root, 1), root[0], load(end, 1), end[0])
    store(row, _DEFLECTION, tip - load(probe.tip, 0))
    store(row, _ROTATION, rotation_vector(imaginary, real))
    for place in range(law.dofs.size):
        dof, angle = law.dofs[place], dofs.position[probe.position_indices[place]]
        row[_ENERGY] += 0.5 * dofs.joint_stiffness[dof] * angle**2 + _kinetic_share(scene, dof, probe.body)
        for mode in range(law.frequencies.size):
            row[_COORDINATES + mode] += law.projections[mode, place] * angle
    probe.root.count = 0
    call(probe.measure_root, scene, probe.root)
    copy(probe.root.rows[0], row[_ROOT:])


def _build(context: DeviceContext) -> None:
    mechanism, engine = context.mechanism, context.engine
    if modal := [link for link in mechanism.links.values() if link.link.modes]:
        engine.attach(law := make_mode_law(modal, engine))
        for host, link in enumerate(modal):
            assert link.link.modes
            shapes = link.link.modes.tip_shapes
            context.add(Flexure(link, _ModesProbe, len(shapes), context, law=law, host=host, tip_shapes=shapes))
    for name, link in mechanism.links.items():
        if (beam := link.link.beam) and (sections := beam.section_names(name))[1] in mechanism.flexures:
            dofs = [dof for section in sections[1:] for dof in mechanism.flexures[section]]
            engine.attach(bending := make_beam_law(dofs, beam.damping_ratio, beam.top_frequency, engine))
            places = {"body": link.body, "tip_body": mechanism.links[sections[-1]].body}
            arrays = {"position_indices": engine.scene.dofs.position_index[dofs], "tip": np.array([beam.length, 0, 0])}
            context.add(Flexure(link, _BeamProbe, bending.rates.size, context, law=bending, **places, **arrays))


FLEXURE = Kind(_build)
