"""A model's reaction wheels: their keys, and the one device that they make."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from onorbit.base.arrays import Array
from onorbit.base.kernel import Callback
from onorbit.base.keys import Keys
from onorbit.base.notes import Notes
from onorbit.model.actuators import Wheel
from onorbit.model.description import Model
from onorbit.parts.actuator_group import ACTUATOR_LIST, ActuatorGroup, Direction, Name, Triple
from onorbit.parts.commands import Cautions, Command, Setpoints, SideEffect
from onorbit.parts.device import StateView
from onorbit.parts.gyrostat import spin_in_link
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.mounts import mount, pointing
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.plant_share import PlantShare, table_input
from onorbit.parts.ranges import check_ranges
from onorbit.parts.topics import (
    JOINT_STATE,
    NUMBERS,
    Fields,
    RosNames,
    Subscription,
    Topic,
    joint_constants,
)
from onorbit.parts.wheels.imbalance import Imbalance, make_imbalance, start_on_the_mean
from onorbit.parts.wheels.law import BY_SPEED, BY_TORQUE, STRIBECK, WheelLaw, make_wheels, wheel_speed
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

MAX_TILT = 0.1  # rad, of a wheel's principal axis: the model of imbalance holds only while that is small


class WheelKeys(Keys):
    _with_synonyms = ("link", "max_torque", "max_speed")

    name: Name
    """What samples call it."""
    link: str | None = None
    """The link that carries it. By default it is the root link."""
    axis: Direction
    """In the link's frame. A positive torque speeds the wheel up about it."""
    inertia: PositiveFloat
    """About its axis, in kg·m². It comes on top of the link's."""
    max_torque: PositiveFloat
    """In N·m."""
    max_speed: PositiveFloat
    """Against its link, in rad/s."""
    speed: float = 0.0
    """At time 0, against its link, in rad/s."""
    position: Triple = (0.0, 0.0, 0.0)
    """Of its hub in the link's frame, in m. It matters only with a static imbalance, or on a beam."""
    friction: NonNegativeFloat = 0.0
    """Coulomb friction, in N·m."""
    static_friction: NonNegativeFloat = 0.0
    """The torque that breaks it away from rest, in N·m, if that is more than `friction`."""
    stribeck_speed: PositiveFloat = 1.0
    """At which 1/e of the static friction's excess is left, in rad/s."""
    viscous_friction: NonNegativeFloat = 0.0
    """In N·m·s/rad."""
    static_imbalance: NonNegativeFloat = 0.0
    """Its mass times the distance of that from its axis, in kg·m. A datasheet's 1 g·cm is 1e-5."""
    dynamic_imbalance: NonNegativeFloat = 0.0
    """Its product of inertia, in kg·m². A datasheet's 1 g·cm² is 1e-7."""
    imbalance_phases: tuple[float, float] = (0.0, 0.0)
    """The angles of the static and the dynamic imbalance about its axis at time 0, in rad."""


class ModelWheelKeys(Keys):
    wheels: Annotated[tuple[WheelKeys, ...], *ACTUATOR_LIST] = ()
    """Reaction wheels."""


@dataclass(frozen=True)
class WheelSample:
    """One value for each wheel, about its axis."""

    time: Array
    speed: Array  # rad/s, against its link
    torque: Array  # N·m of its motor through the last step, after its limits
    momentum: Array  # N·m·s, with what its link's own spin gives it


@dataclass(frozen=True)
class WheelRig:
    """A model's wheels as the rest of the package sees them."""

    parts: tuple[Wheel, ...]  # as they were declared, in the order of the device's `names`
    rows: range  # in `law`
    law: WheelLaw  # shared by all models


class Wheels(ActuatorGroup):
    """Vectors are in the order of `names`, and a mapping gives some by name. A command holds until the next."""

    def __init__(self, craft: Craft, rig: WheelRig, context: DeviceContext) -> None:
        self._rig, law = rig, rig.law
        make_probe = functools.partial(_WheelProbe, width=3 * len(rig.rows), wheels=law, first=rig.rows.start)
        state = LoopOutput(context.clock, None, make_probe, _as_sample)
        state._units = {"speed": "rad/s", "torque": "N·m", "momentum": "N·m·s"}
        topics = {"state": "wheel_states", "commands": "wheel_torques"}
        super().__init__(craft, "wheels", [wheel.name for wheel in rig.parts], state, topics)
        cautions = Cautions(self.name, context.notes)
        modes = ("torque", "N·m", law.max_torques, BY_TORQUE), ("speed", "rad/s", law.max_speeds, BY_SPEED)
        self.commands = {
            f"{quantity}s": Command(
                quantity,
                unit,
                self.names,
                np.outer(tops[rig.rows], (-1, 1)),
                engine=context.engine,
                cautions=cautions,
                table=law.command,
                rows=rig.rows,
                claims=[f"the wheels of '{craft.name}'"] * len(rig.rows),
                also=[SideEffect(law.mode, mode)],
                title=f"wheel {quantity}s",
            )
            for quantity, unit, tops, mode in modes
        }

    def set_torques(self, torques: Setpoints) -> None:
        """Drive each wheel with this torque. Its link feels the opposite."""
        self.commands["torques"].set(torques)

    def set_speeds(self, speeds: Setpoints) -> None:
        """Bring each wheel to this speed as fast as its torque allows, and keep it there."""
        self.commands["speeds"].set(speeds)

    def _limits(self) -> dict[str, dict[str, float]]:
        return {"wheel_states": dict(zip(self._subjects, (part.max_speed for part in self._rig.parts), strict=True))}

    def _state(self) -> dict[str, StateView]:
        return {"momentum": StateView(self._rig.law.momentum[self._rig.rows.start : self._rig.rows.stop])}

    def _plant_share(self) -> PlantShare:
        """A wheel that follows a speed keeps the torque that it has."""
        law, rows = self._rig.law, self._rig.rows
        torques = np.where(law.mode == BY_TORQUE, law.command, law.torque)
        inputs = {
            f"torques[{name}]": table_input(law.torque, row, torques[row])
            for name, row in zip(self.names, rows, strict=True)
        }
        return PlantShare(super()._plant_share().states, inputs, [law.frictions[rows.start : rows.stop, :STRIBECK]])

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        constants = joint_constants([f"{self._craft.name}/{wheel}" for wheel in self.names], ("velocity", "effort"))
        name, source = self._topic_names["state"], self.outputs["state"]
        yield Topic(name, JOINT_STATE, "wheel_states", _message_fields, constants, self._subjects, source=source)

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield Subscription(self._topic_names["commands"], NUMBERS, lambda message: self.set_torques(message.data))


def _message_fields(batch: WheelSample) -> Fields:
    return {"velocity": batch.speed, "effort": batch.torque}


def _describe(model: Model, craft: Craft, _notes: Notes) -> Model:
    wheels = model.actuators.wheels + tuple(
        Wheel(
            **wheel.model_dump(exclude={"link", "axis", "position"}),
            link=wheel.link or model.canonical_link,
            pose=pointing(wheel.position, wheel.axis),
            where=craft.where("wheels", index),
        )
        for index, wheel in enumerate(craft.keys.wheels)
    )
    check_ranges(wheels, _conflicts)
    return replace(model, actuators=replace(model.actuators, wheels=wheels))


def _conflicts(wheel: Wheel) -> Iterator[tuple[str, str]]:
    if abs(wheel.speed) > wheel.max_speed:
        yield f"starts at {wheel.speed:g} rad/s, past its max_speed", f"Give up to {wheel.max_speed:g} rad/s."
    if 0 < wheel.static_friction < wheel.friction:
        yield "has less static friction than Coulomb friction", f"Give {wheel.friction:g} N·m or more, or leave it out."
    if wheel.dynamic_imbalance > MAX_TILT * wheel.inertia:
        yield (
            f"has a dynamic imbalance of over {MAX_TILT:.0%} of its inertia",
            "Give it in kg·m², where 1 g·cm² is 1e-7.",
        )


def _build(context: DeviceContext) -> None:
    wheels, spans = mount((craft.placement.description.actuators.wheels for craft in context.crafts), context)
    if wheels:
        context.engine.attach(law := make_wheels(wheels, context.engine))
        if imbalance := make_imbalance(wheels, law):
            context.engine.attach(imbalance)
        for craft, rows in spans:
            context.add(Wheels(craft, WheelRig(craft.placement.description.actuators.wheels, rows, law), context))


def _start(context: DeviceContext) -> None:
    for component in context.engine.components:
        if isinstance(component, Imbalance):
            start_on_the_mean(component, context.engine)


class _WheelProbe(Probe):
    wheels: WheelLaw
    first: int

    @property
    def measure(self) -> Callback:
        return _measure


def _as_sample(time: Array, rows: Array) -> WheelSample:
    return WheelSample(time, *np.split(rows, 3, axis=1))


@Callback
def _measure(scene: Scene, probe: _WheelProbe) -> None:
    sample, count, wheels = probe.rows[next_row(scene, probe)], probe.width // 3, probe.wheels
    for index in range(count):
        row = probe.first + index
        sample[index] = wheel_speed(wheels, row, spin_in_link(scene.bodies, wheels.bodies[row]))
        sample[count + index], sample[2 * count + index] = wheels.torque[row], wheels.momentum[row]


WHEELS = Kind(_build, ModelWheelKeys, describe=_describe, start=_start)
