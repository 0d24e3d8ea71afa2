"""A model's tanks, as one device."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.kernel import Callback, copy
from onorbit.model.actuators import Tank
from onorbit.parts.commands import TopicNames
from onorbit.parts.device import Device, LoopOutput
from onorbit.parts.mounts import Mounted, carriers_of, table
from onorbit.parts.tanks.law import FRAME_SIZE, Propellant
from onorbit.physics.clock import Clock
from onorbit.physics.engine import Engine
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


@dataclass(frozen=True)
class TankSample:
    time: Array
    propellant: Array  # kg in each tank


class Tanks(Device):
    def __init__(
        self, name: str, declared: Sequence[Tank], rows: range, law: Propellant, topics: TopicNames, clock: Clock
    ) -> None:
        self._declared, self.names, self._topics = tuple(declared), tuple(tank.name for tank in declared), topics
        make_probe = functools.partial(_TankProbe, width=len(rows), propellant=law, first=rows.start)
        super().__init__(name, {"state": LoopOutput(clock, None, make_probe, TankSample)})


def fill_tanks(tanks: Sequence[Mounted[Tank]], engine: Engine) -> Propellant:
    model, carriers = engine.mechanism.model, carriers_of(tanks)
    bodies, links = carriers.bodies, engine.mechanism.body_links[carriers.bodies]
    loads = np.array([tank.part.propellant for tank in tanks], float)
    offsets = table([(t.part.position or model.body_ipos[t.body]) - model.body_ipos[t.body] for t in tanks], 3)
    inertias = [_dry_inertia(model, body) for body in bodies]
    frames = [
        _principal_frame(inertia, model.body_mass[body], loads[own], offsets[own])
        for body, inertia, own in zip(bodies, inertias, np.split(carriers.members, carriers.starts[1:-1]), strict=False)
    ]
    upstream = []
    for index, tank in enumerate(tanks):
        upstream.append((tank.body, index))
        while upstream[-1][0]:
            upstream.append((model.body_parentid[upstream[-1][0]], index))
    model.body_bvhadr[bodies] = -1  # these bounding boxes are in the inertial frame, which will move
    return Propellant(
        state=loads.copy(),
        held=table(frames, FRAME_SIZE).ravel(),
        carriers=carriers,
        first_loads=loads,
        offsets=offsets,
        gyrations=np.array([0.4 * tank.part.radius**2 for tank in tanks], float),
        links=links,
        dry_masses=model.body_mass[bodies],
        dry_link_masses=engine.link_masses[links],
        dry_centers=model.body_ipos[bodies],
        dry_inertias=table(inertias, 9),
        inertias=table(inertias, 9),
        upstream=np.array(upstream, np.int64).reshape(-1, 2),
        dry_subtree_masses=model.body_subtreemass.copy(),
        link_masses=engine.link_masses,
        subtree_masses=model.body_subtreemass,
        centers=model.body_ipos,
        orientations=model.body_iquat,
        geoms=np.flatnonzero(np.isin(model.geom_bodyid, bodies)),
        body_short_cuts=model.body_sameframe,
        geom_short_cuts=model.geom_sameframe,
    )


def _dry_inertia(model: mujoco.MjModel, body: int) -> Array:
    axes = np.empty((3, 3))
    mujoco.mju_quat2Mat(axes.reshape(9), model.body_iquat[body])
    return axes @ np.diag(model.body_inertia[body]) @ axes.T


def _principal_frame(dry_inertia: Array, dry_mass: float, loads: Array, offsets: Array) -> list[float]:
    """Of a link with full tanks. Terms that are the same about every axis turn none, and are left out."""
    moment = loads @ offsets
    products = (loads * offsets.T) @ offsets - np.outer(moment, moment) / (dry_mass + loads.sum() or 1.0)
    axes, quaternion = np.linalg.eigh(dry_inertia - products)[1], np.empty(4)
    axes *= np.sign(np.linalg.det(axes))
    mujoco.mju_mat2Quat(quaternion, axes.ravel())
    return [*quaternion, *axes.T.ravel()]


class _TankProbe(Probe):
    propellant: Propellant
    first: int

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: _TankProbe) -> None:
    copy(probe.propellant.state[probe.first : probe.first + probe.width], probe.rows[next_row(scene, probe)])
