"""A model's control moment gyroscopes, as one device."""

import math
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.events import ActuatorFault
from onorbit.base.names import look_up
from onorbit.base.pose import Pose
from onorbit.parts.actuator_group import ActuatorGroup
from onorbit.parts.cmgs import samples
from onorbit.parts.cmgs.keys import CmgKeys, Fault, ModelCmgKeys
from onorbit.parts.cmgs.law import DEAD, RUNAWAY, STUCK, WORKING, CmgLaw
from onorbit.parts.commands import Cautions, Command, Setpoints
from onorbit.parts.device import StateView
from onorbit.parts.gyrostat import nutations_of, turning_jacobian
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.mounts import Mounted, bodies_of, carriers_of, mount, table
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.plant_share import PlantShare, table_input
from onorbit.parts.ranges import check_ranges
from onorbit.parts.topics import (
    JOINT_STATE,
    NUMBER,
    NUMBERS,
    Fields,
    RosNames,
    Subscription,
    Topic,
    joint_constants,
    signal_fields,
)
from onorbit.parts.wheels.law import WheelLaw
from onorbit.physics.engine import Engine

TIME_CONSTANT = 0.05  # s, by default, of a gimbal that cannot change its rate at once
_FAULTS = {"stuck": STUCK, "runaway": RUNAWAY, "dead": DEAD}


@dataclass(frozen=True)
class Cmg:
    name: str
    link: str
    pose: Pose
    where: Location
    keys: CmgKeys


@dataclass(frozen=True)
class CmgRig:
    """A model's CMGs as the rest of the package sees them."""

    rows: range  # in `law`, in the order of the device's `names`
    law: CmgLaw  # shared by all models


class Cmgs(ActuatorGroup):
    """Vectors are in the order of `names`, and a mapping gives some by name. A command holds until the next."""

    def __init__(self, craft: Craft, rig: CmgRig, context: DeviceContext) -> None:
        self._rig, self._engine, law, rows = rig, context.engine, rig.law, rig.rows
        width, root = len(samples.GIMBAL_UNITS) * len(rows), context.mechanism.links[craft.placement.root_link].body
        gimbals = partial(samples.GimbalProbe, width=width, cmgs=law, first=rows.start)
        whole = partial(
            samples.ClusterProbe, width=samples.CLUSTER_WIDTH, cmgs=law, first=rows.start, stop=rows.stop, root=root
        )
        state = LoopOutput(context.clock, None, gimbals, samples.as_cmg_sample)
        cluster = LoopOutput(context.clock, None, whole, samples.as_cluster_sample)
        state._units, cluster._units = samples.GIMBAL_UNITS, samples.CLUSTER_UNITS
        topics = {"state": "cmg_states", "commands": "cmg_rates"}
        super().__init__(craft, "cmgs", [cmg.name for cmg in craft.keys.cmgs], state, topics)
        self.outputs = {"state": state, "cluster": cluster}
        rates = Command(
            "rate",
            "rad/s",
            self.names,
            np.outer(law.max_rates[rows], (-1, 1)),
            engine=context.engine,
            cautions=Cautions(self.name, context.notes),
            table=law.command,
            rows=rows,
            claims=[f"the CMGs of '{craft.name}'"] * len(rows),
            title="gimbal rates",
        )
        self.commands = {"rates": rates}

    def set_rates(self, rates: Setpoints) -> None:
        """Turn each gimbal at this rate against its link, in rad/s."""
        self.commands["rates"].set(rates)

    def fail(self, cmg: str, fault: Fault, rate: float | None = None) -> None:
        """Make a CMG deaf to commands: stuck, dead, or a runaway at `rate`, which is its highest unless given."""
        law, row = self._rig.law, self._row(cmg)
        law.fault[row], law.fault_rate[row] = _fault_of(fault, rate, law.max_rates[row])
        self._engine.commanded()
        self._on_fault()

    def repair(self, cmg: str) -> None:
        self._rig.law.fault[self._row(cmg)] = WORKING
        self._engine.commanded()
        self._on_fault()

    def _faults(self) -> Iterator[ActuatorFault]:
        law = self._rig.law
        return (
            self._fault(row, law.fault[row], law.fault_rate[row]) for row in self._rig.rows if law.fault[row] != WORKING
        )

    def _planned_faults(self) -> Iterator[tuple[float, ActuatorFault]]:
        for tick, row, fault, rate in self._rig.law.planned_faults.tolist():
            if int(row) in self._rig.rows:
                yield tick * self._engine.scene.step, self._fault(int(row), int(fault), rate)

    def _fault(self, row: int, fault: int, rate: float) -> ActuatorFault:
        state = {STUCK: "stuck", RUNAWAY: f"running away at {rate:g} rad/s", DEAD: "dead"}[fault]
        return ActuatorFault(self._subjects[self._rig.rows.index(row)], "CMG", state)

    def _row(self, name: str) -> int:
        return look_up(str(name), dict(zip(self.names, self._rig.rows, strict=True)), "CMG")

    def _state(self) -> dict[str, StateView]:
        law, rows = self._rig.law, slice(self._rig.rows.start, self._rig.rows.stop)
        views = {
            "angle": StateView(law.angle[rows], law.limits[rows, 0], law.limits[rows, 1]),
            "rotor_momentum": StateView(law.rotor_momentum[rows], 0.0),
        }
        return views | ({"inertial_rate": StateView(law.inertial_rate[rows])} if law.time_constants[rows].any() else {})

    def _plant_share(self) -> PlantShare:
        """A CMG that has a fault is no input."""
        law, rows = self._rig.law, self._rig.rows
        inputs = {
            f"rates[{name}]": table_input(law.demand, row, law.command[row])
            for name, row in zip(self.names, rows, strict=True)
            if law.fault[row] == WORKING
        }
        return PlantShare(super()._plant_share().states, inputs)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        name, model, state, cluster = self._topic_names["state"], self._craft.name, *self.outputs.values()
        constants = joint_constants([f"{model}/{cmg}" for cmg in self.names])
        yield Topic(name, JOINT_STATE, "cmg_states", _message_fields, constants, self._subjects, source=state)
        axes, momentum = tuple(map(self._craft.placement.scoped, "xyz")), partial(signal_fields, "momentum")
        yield Topic(f"{name}/momentum", NUMBERS, "cmg_momentum", momentum, {"data": [0.0] * 3}, axes, source=cluster)
        measure = partial(signal_fields, "singularity_measure")
        yield Topic(f"{name}/singularity_measure", NUMBER, "cmg_singularity", measure, {}, (model,), source=cluster)

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield Subscription(self._topic_names["commands"], NUMBERS, lambda message: self.set_rates(message.data))


def _message_fields(batch: samples.CmgSample) -> Fields:
    return {"position": batch.angle, "velocity": batch.rate, "effort": batch.gimbal_torque}


def _fault_of(fault: str, rate: float | None, max_rate: float, where: Location = NOWHERE) -> tuple[int, float]:
    """Return its number, and the rate that the gimbal is then held at."""
    number = look_up(str(fault), _FAULTS, "fault", where)
    if rate is None:
        return number, max_rate if number == RUNAWAY else 0.0
    if number != RUNAWAY:
        raise InputError(f"a {fault} gimbal has no rate", where, "Remove it, or make the fault a `runaway`.")
    if not (isinstance(rate, Real) and abs(rate) <= max_rate):
        cause = f"the gimbal cannot run away at {reprlib.repr(rate)}"
        raise InputError(cause, where, f"Give a rate within ±{max_rate:g} rad/s.")
    return number, rate


def _declared(craft: Craft) -> list[Cmg]:
    root = craft.placement.description.canonical_link
    cmgs = [
        Cmg(keys.name, keys.link or root, Pose(keys.position), craft.where("cmgs", index), keys)
        for index, keys in enumerate(craft.keys.cmgs)
    ]
    check_ranges(cmgs)
    return cmgs


def _planned_faults(spans: Sequence[tuple[Craft, range]], step: float) -> Iterator[tuple[float, ...]]:
    for craft, rows in spans:
        for index, keys in enumerate(craft.keys.cmgs):
            if fault := keys.fault:
                where = craft.where("cmgs", index, "fault", "rate")
                yield (
                    round(fault.time / step),
                    rows[index],
                    *_fault_of(fault.type, fault.rate, keys.max_gimbal_rate, where),
                )


def _make_law(cmgs: Sequence[Mounted[Cmg]], planned_faults: Array, engine: Engine) -> CmgLaw:
    keys, carriers, bodies, count = [cmg.part.keys for cmg in cmgs], carriers_of(cmgs), bodies_of(cmgs), len(cmgs)

    def each(key: str, otherwise: float = 0.0) -> Array:
        return np.array([getattr(one, key) or otherwise for one in keys], float)

    gimbal_axes = _unit(each("gimbal_axis"))
    spin_axes = _unit(np.cross(np.cross(gimbal_axes, each("spin_axis")), gimbal_axes))
    inertias, accelerations = each("gimbal_inertia"), each("max_gimbal_acceleration", math.inf)
    torques, must_lag = each("max_gimbal_torque", math.inf), (inertias > 0) | (accelerations < math.inf)
    spins = [
        engine.data.xmat[body].reshape(3, 3).T @ turning_jacobian(engine, body) @ engine.data.qvel for body in bodies
    ]
    with_wheels = [body for one in engine.components if isinstance(one, WheelLaw) for body in one.bodies]
    return CmgLaw(
        angle=each("gimbal_angle"),
        inertial_rate=(inertias > 0) * np.sum(gimbal_axes * spins, axis=1),
        rotor_momentum=each("momentum"),
        command=np.zeros(count),
        demand=np.zeros(count),
        fault=np.full(count, WORKING),
        fault_rate=np.zeros(count),
        planned_faults=planned_faults,
        carriers=carriers,
        nutations=nutations_of(carriers, engine),
        has_wheels=np.isin(carriers.bodies, with_wheels).astype(np.int64),
        bodies=bodies,
        gimbal_axes=gimbal_axes,
        spin_axes=spin_axes,
        full_momenta=each("momentum"),
        inertias=inertias,
        time_constants=np.where(each("time_constant") > 0, each("time_constant"), must_lag * TIME_CONSTANT),
        spin_down_times=each("spin_down_time"),
        limits=table([one.gimbal_limits or (-math.inf, math.inf) for one in keys], 2),
        max_rates=each("max_gimbal_rate"),
        max_accelerations=accelerations,
        max_torques=torques,
        brakings=np.minimum(accelerations, torques / each("gimbal_inertia", 1.0)),
        motor_torques=np.zeros(count),
    )


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _build(context: DeviceContext) -> None:
    cmgs, spans = mount(map(_declared, context.crafts), context)
    if cmgs:
        law = _make_law(cmgs, table(list(_planned_faults(spans, context.step)), 4), context.engine)
        context.engine.attach(law)
        for craft, rows in spans:
            context.add(Cmgs(craft, CmgRig(rows, law), context))


CMGS = Kind(_build, ModelCmgKeys)
