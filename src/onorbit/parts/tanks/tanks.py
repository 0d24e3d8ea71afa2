"""A model's tanks: how they are filled, and the one device that they make."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.kernel import Callback, copy
from onorbit.base.notes import Notes
from onorbit.model.actuators import PendulumSlosh, Tank
from onorbit.model.description import Model
from onorbit.parts.actuator_group import ActuatorGroup
from onorbit.parts.device import StateView
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.mounts import Mounted, bodies_of, carriers_of, mount, table
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.plant_share import PlantShare
from onorbit.parts.ranges import check_ranges
from onorbit.parts.tanks.contents import Contents
from onorbit.parts.tanks.keys import ModelTankKeys
from onorbit.parts.tanks.law import FRAME_SIZE, Propellant
from onorbit.parts.tanks.liquid import AXIS, LIQUID_SIZE, RADIUS, liquid_row, pendulum_of
from onorbit.parts.tanks.slosh import make_slosh
from onorbit.parts.topics import (
    NUMBERS,
    Fields,
    RosNames,
    Topic,
)
from onorbit.physics.clock import Clock
from onorbit.physics.engine import Engine
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


@dataclass(frozen=True)
class TankSample:
    time: Array
    propellant: Array  # kg in each tank


class Tanks(ActuatorGroup):
    def __init__(self, craft: Craft, rows: range, law: Propellant, clock: Clock) -> None:
        self._law, self._rows = law, slice(rows.start, rows.stop)
        make_probe = functools.partial(_TankProbe, width=len(rows), propellant=law, first=rows.start)
        tanks = craft.placement.description.actuators.tanks
        names = [tank.name for tank in tanks]
        self._capacities = np.array([t.slosh.capacity if isinstance(t.slosh, PendulumSlosh) else np.inf for t in tanks])
        state = LoopOutput(clock, None, make_probe, TankSample)
        state._units = {"propellant": "kg"}
        super().__init__(craft, "tanks", names, state, {"state": "propellant"})

    def _state(self) -> dict[str, StateView]:
        return {"propellant": StateView(self._law.kilograms[self._rows], lowest=0.0, highest=self._capacities)}

    def _plant_share(self) -> PlantShare:
        """The propellant stays what it is."""
        return PlantShare()

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        name, zeros, source = self._topic_names["state"], {"data": [0.0] * len(self.names)}, self.outputs["state"]
        yield Topic(name, NUMBERS, "propellant", _message_fields, zeros, self._subjects, source=source)


def _message_fields(batch: TankSample) -> Fields:
    return {"data": batch.propellant}


def _describe(model: Model, craft: Craft, _notes: Notes) -> Model:
    """No file declares tanks. They go in the description, where a fluid's trim finds their mass."""

    def local(link: str) -> str:  # a beam finds its tanks by this name
        return link if link in model.names else link.removeprefix(craft.placement.scoped(""))

    tanks = tuple(
        Tank(
            **tank.model_dump(include={"name", "propellant", "position", "radius"}),
            link=local(tank.link or model.canonical_link),
            where=craft.where("tanks", index),
            slosh=tank.slosh and tank.slosh.described,
            blow_down=(tank.blow_down.ratio, tank.blow_down.exponent) if tank.blow_down else (1.0, 1.0),
        )
        for index, tank in enumerate(craft.keys.tanks)
    )
    check_ranges(tanks)
    return replace(model, actuators=replace(model.actuators, tanks=tanks))


def _build(context: DeviceContext) -> None:
    tanks, spans = mount((craft.placement.description.actuators.tanks for craft in context.crafts), context)
    if tanks:
        context.kept[Propellant] = law = fill_tanks(tanks, context.engine)
        context.engine.attach(law)
        if slosh := make_slosh(tanks, law, context.engine):
            context.engine.attach(slosh)
        for craft, rows in spans:
            context.add(Tanks(craft, rows, law, context.clock))
            for row, tank in ((row, tanks[row].part) for row in rows):
                if tank.slosh or tank.blow_down[0] > 1:
                    context.add(Contents(craft.placement.scoped(tank.name), row, law, slosh, context.clock), tank.where)


def fill_tanks(tanks: Sequence[Mounted[Tank]], engine: Engine) -> Propellant:
    model, carriers = engine.mechanism.model, carriers_of(tanks)
    bodies, links = carriers.bodies, engine.mechanism.body_links[carriers.bodies]
    loads = np.array([tank.part.propellant for tank in tanks], float)
    offsets = table([(t.part.position or model.body_ipos[t.body]) - model.body_ipos[t.body] for t in tanks], 3)
    liquids = table([liquid_row(tank.part.slosh) for tank in tanks], LIQUID_SIZE)
    inertias = [_dry_inertia(model, body) for body in bodies]
    frames = [
        _principal_frame(
            inertia,
            model.body_mass[body],
            [mass for row in own for mass in _masses(liquids[row], loads[row], offsets[row])],
        )
        for body, inertia, own in zip(bodies, inertias, np.split(carriers.members, carriers.starts[1:-1]), strict=False)
    ]
    upstream = []
    for index, tank in enumerate(tanks):
        upstream.append((tank.body, index))
        while upstream[-1][0]:
            upstream.append((model.body_parentid[upstream[-1][0]], index))
    model.body_bvhadr[bodies] = -1  # these bounding boxes are in the inertial frame, which will move
    return Propellant(
        kilograms=loads.copy(),
        principal_axes=table(frames, FRAME_SIZE),
        carriers=carriers,
        first_loads=loads,
        offsets=offsets,
        gyrations=np.array([0.4 * tank.part.radius**2 for tank in tanks], float),
        liquids=liquids,
        blow_downs=table([(ratio ** (1 / n), n) for ratio, n in (tank.part.blow_down for tank in tanks)], 2),
        bodies=bodies_of(tanks),
        positions=model.body_ipos[bodies_of(tanks)] + offsets,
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
        body_same_frames=model.body_sameframe,
        geom_same_frames=model.geom_sameframe,
    )


def _dry_inertia(model: mujoco.MjModel, body: int) -> Array:
    axes = np.empty((3, 3))
    mujoco.mju_quat2Mat(axes.reshape(9), model.body_iquat[body])
    return axes @ np.diag(model.body_inertia[body]) @ axes.T


def _masses(liquid: Array, load: float, offset: Array) -> list[tuple[float, Array]]:
    """Return the point masses that a tank's propellant is, each with its offset."""
    if not liquid[RADIUS]:
        return [(load, offset)]
    (share, _, bob, rest, _), axis = pendulum_of(liquid, load), liquid[AXIS:][:3]
    return [(share * load, offset + bob * axis), ((1 - share) * load, offset + rest * axis)]


def _principal_frame(dry_inertia: Array, dry_mass: float, masses: Sequence[tuple[float, Array]]) -> list[float]:
    """Of a link with full tanks. Terms that are the same about every axis turn none, and are left out."""
    loads, offsets = map(np.array, zip(*masses, strict=True))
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
    copy(probe.propellant.kilograms[probe.first : probe.first + probe.width], probe.rows[next_row(scene, probe)])


TANKS = Kind(_build, ModelTankKeys, describe=_describe)
