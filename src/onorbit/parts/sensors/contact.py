"""A contact sensor: what touches a link's collision shapes, and how hard."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from onorbit.base.arrays import Array
from onorbit.base.block import Floats, Int32s, Ints
from onorbit.base.errors import InputError, list_choices
from onorbit.base.kernel import Callback, clear
from onorbit.base.keys import Keys, as_list
from onorbit.base.vec import Vec, accumulate, cross, load, store, transposed_times, turn
from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads.joint_cuts import WRENCH_UNITS
from onorbit.parts.loads.solver_loads import SolverLoads, is_physical, solver_loads
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NO_AXIS_NOISE, AxisNoise
from onorbit.parts.topics import (
    BOOL,
    WRENCH,
    RosNames,
    Topic,
    wrench_fields,
)
from onorbit.physics.contact_list import ContactList, contact_force, contact_list, touching_shapes
from onorbit.physics.mechanism import LinkBody
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

_FORCE, _TORQUE, _POSITION, _DEPTH, _OTHER, _PHYSICAL, _WIDTH = 0, 3, 6, 9, 10, 11, 12
_FROM_URDF = re.compile(r"(?:.*_fixed_joint_lump__)?(.*)_collision(?:_\d+)?")  # how Gazebo renames a URDF's shapes


class ContactKeys(Keys):
    collisions: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """The names of the link's collision shapes that it feels. By default it feels all."""
    force_noise: AxisNoise = NO_AXIS_NOISE
    """In N, for all three axes or for each."""
    torque_noise: AxisNoise = NO_AXIS_NOISE
    """In N·m, for all three axes or for each."""


@dataclass(frozen=True)
class ContactSample:
    """Vectors are in the sensor's frame."""

    time: float
    touching: bool
    force: Array  # on the link, of all contacts together
    torque: Array  # about the sensor
    position: Array  # the centre of pressure; NaN if nothing touches
    depth: float  # the deepest overlap
    other_link: str  # the one that presses hardest, or ""
    physical: bool = True  # False while a contact with no material presses


class ContactProbe(Probe):
    _added_columns = 1

    body: int
    pose: Floats  # of the sensor in the body: position, then orientation
    sensed: Ints  # by geom, 1 or 0
    loads: SolverLoads
    geom_bodies: Int32s
    contacts: ContactList
    wrench: Floats  # scratch

    @property
    def measure(self) -> Callback:
        return _measure


class Contact(SensorDevice):
    _loads = tuple(WRENCH_UNITS)

    def __init__(self, spec: SensorSpec[ContactKeys], context: DeviceContext) -> None:
        mechanism, model = context.mechanism, context.mechanism.model
        sections = mechanism.sections_with(spec.link)
        chosen = _chosen_collisions(sections, spec)
        is_own = np.isin(model.geom_bodyid, [section.body for section in sections])
        sensed = (is_own & np.isin([one.name for one in mechanism.collisions], list(chosen))).astype(np.int64)
        if not is_own.any():
            text = f"the sensor '{spec.scoped_name}' feels nothing: contacts are off, or nothing else is solid"
            context.notes.add("info", text, spec.where)
        self._mechanism = mechanism
        self._noisy = spec.stream.channels([*spec.settings.force_noise, *spec.settings.torque_noise])

        def make_probe() -> ContactProbe:
            return ContactProbe(
                width=_WIDTH,
                body=spec.body,
                pose=np.array([*spec.true_pose.position, *spec.true_pose.orientation]),
                sensed=sensed,
                loads=solver_loads(context.engine),
                geom_bodies=model.geom_bodyid,
                contacts=contact_list(context.engine.data),
                wrench=np.zeros(6),
            )

        output = LoopOutput(context.clock, spec.rate, make_probe, self._convert)
        output._units = WRENCH_UNITS | {"position": "m", "depth": "m"}
        super().__init__(spec, {"contact": output})

    def _convert(self, time: Any, rows: Any) -> ContactSample:
        read = self._noisy(time, rows[:, :_POSITION])
        others, places = np.unique(rows[:, _OTHER].astype(int), return_inverse=True)
        names: Any = np.array([self._mechanism.link_name(body) if body else "" for body in others], str)[places]
        wrench = read[:, :_TORQUE], read[:, _TORQUE:]
        place = rows[:, _POSITION:_DEPTH], rows[:, _DEPTH]
        return ContactSample(time, rows[:, _OTHER] > 0, *wrench, *place, names, rows[:, _PHYSICAL] > 0)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        yield self._topic("", WRENCH, "contact", wrench_fields)
        yield self._topic("/touching", BOOL, "touching", lambda batch: {"data": batch.touching})


def _chosen_collisions(sections: Sequence[LinkBody], spec: SensorSpec[ContactKeys]) -> set[str]:
    link, names = sections[0].link, [collision.name for section in sections for collision in section.link.collisions]
    if not names:
        raise InputError(f"link '{link.name}' has no <collision> to be touched", spec.where, "Give it one.")
    chosen: set[str] = set()
    for name in spec.settings.collisions:
        if name in names:
            chosen.add(name)
        elif renamed := _FROM_URDF.fullmatch(name):  # one that had no name is called after its link
            chosen.update([renamed[1]] if renamed[1] in names else names)
        else:
            mend = list_choices(name, filter(None, names))
            raise InputError(f"link '{link.name}' has no collision '{name}'", spec.where, mend)
    return chosen or set(names)


@Callback
def _measure(scene: Scene, probe: ContactProbe) -> None:
    row, contacts, wrench = probe.rows[next_row(scene, probe)], probe.contacts, probe.wrench
    clear(row)
    origin, axes = load(scene.bodies.position[probe.body], 0), scene.bodies.rotation[probe.body]
    pressure, hardest, row[_PHYSICAL] = 0.0, 0.0, 1.0
    for index in range(contacts.count[0]):
        record = contacts.numbers[index]
        first, second = touching_shapes(contacts, index)
        if not (probe.sensed[first] or probe.sensed[second]):
            continue
        contact_force(scene.model, scene.data, index, wrench.ctypes.data)
        if wrench[0] <= 0:
            continue
        sign, other = (-1.0, second) if probe.sensed[first] else (1.0, first)
        force = transposed_times(axes, sign * transposed_times(record[contacts.frame_at :], load(wrench, 0)))
        arm = transposed_times(axes, load(record, contacts.position_at) - origin) - load(probe.pose, 0)
        accumulate(row, _FORCE, force)
        accumulate(row, _TORQUE, cross(arm, force))
        accumulate(row, _POSITION, wrench[0] * arm)
        pressure += wrench[0]
        row[_PHYSICAL] *= is_physical(scene, probe.loads, first, second)
        row[_DEPTH] = max(row[_DEPTH], -record[contacts.distance_at])
        if wrench[0] > hardest:
            hardest, row[_OTHER] = wrench[0], probe.geom_bodies[other]
    store(row, _POSITION, load(row, _POSITION) / pressure if pressure else Vec(np.nan, np.nan, np.nan))
    for at in (_FORCE, _TORQUE, _POSITION):
        store(row, at, turn(-load(probe.pose, 3), probe.pose[6], load(row, at)))


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    return {
        "collisions": sdf.texts("contact", "collision"),
        "topic": sdf.text("contact/topic"),
        **{f"{name}_noise": sdf.axis_noise(f"contact/{name}") for name in ("force", "torque")},
    }


CONTACT = SensorKind(ContactKeys, _from_sdf, Contact)
