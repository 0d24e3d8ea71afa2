"""The device through which a latch is armed, released and read."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.stateful import saved
from onorbit.parts.arguments import refuse_unknown_commands
from onorbit.parts.device import Device, Switch
from onorbit.parts.frames.anchors import Anchor, scene_frames
from onorbit.parts.grippers import latch as law
from onorbit.parts.grippers.keys import GripperKeys, ModelGripperKeys
from onorbit.parts.kind import DeviceContext, Kind
from onorbit.parts.names import flat_name
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.topics import (
    BOOL,
    NUMBERS,
    Fields,
    RosNames,
    Subscription,
    Topic,
)
from onorbit.physics.clock import Clock

_GAPS = ("distance", "angle", "speed", "angular_speed")


@dataclass(frozen=True)
class GripperSample:
    """The last four are against the last target, and NaN before there has been one."""

    time: Any
    armed: Any
    latched: Any
    distance: Any
    angle: Any
    speed: Any
    angular_speed: Any


class Gripper(Device):
    _switches = ("capture",)
    _saved = saved(target="_target", latch="_latch")

    def __init__(
        self,
        scoped_name: str,
        clock: Clock,
        at: Anchor,
        keys: GripperKeys,
        weld: int,
        frames: Mapping[str, Anchor],
        latches: list[law.Latch],
    ) -> None:
        """`latches` is shared by all grippers of the scene, and each adds its own."""
        super().__init__(flat_name(scoped_name), {"state": LoopOutput(clock, None, self._make_probe, _as_samples)})
        self._scoped_name, self._ros_name = scoped_name, ("", self.name)
        self._engine, self._frames, self._latches = clock.engine, frames, latches
        self._target: str | None = None
        model, data = clock.engine.mechanism.model, clock.engine.data
        welds = law.Welds(
            first_body=model.eq_obj1id,
            second_body=model.eq_obj2id,
            geometry=model.eq_data,
            is_active=data.eq_active.view(np.uint8),
            shape_body=model.geom_bodyid,
            shape_type=model.geom_contype,
            shape_affinity=model.geom_conaffinity,
            rigid_group=model.body_weldid,
        )
        self._latch = law.Latch(
            target_pose=np.zeros(7),
            welds=welds,
            weld=weld,
            body=at.body,
            pose=np.array([*at.pose.position, *at.pose.orientation]),
            tolerances=np.array([getattr(keys, gap) for gap in _GAPS]),
            ignores_roll=keys.ignore_roll,
            own_type=model.geom_contype.copy(),
            own_affinity=model.geom_conaffinity.copy(),
            gap=np.zeros(law.GAP_SIZE),
        )
        self._engine.attach(self._latch)
        latches.append(self._latch)

    @property
    def target(self) -> str | None:
        """What it holds, waits for, or last did."""
        return self._target

    @property
    def latched(self) -> bool:
        return self._latch.status == law.LATCHED

    def capture(self, target: str) -> bool:
        """Latch onto a link or frame now, or else at the first step within tolerance. Return whether it has."""
        if self.latched and target != self.target:
            raise InputError(f"'{self.name}' holds '{self.target}'", mend="Release it before capturing another.")
        if not self.latched:
            self._arm(target)
            self._engine.moved()
        return self.latched

    def release(self) -> None:
        """Let go, or stop waiting for the target."""
        latch, welds = self._latch, self._latch.welds
        own = welds.rigid_group[welds.shape_body] == welds.rigid_group[latch.body]
        welds.shape_type[own], welds.shape_affinity[own] = latch.own_type[own], latch.own_affinity[own]
        latch.status, welds.is_active[latch.weld] = law.OPEN, False
        for other in self._latches:  # one on the same links may still hold
            is_beside = welds.rigid_group[other.body] == welds.rigid_group[latch.body]
            if is_beside and other.status == law.LATCHED and (bits := other.target_bits):
                welds.shape_type[own] &= bits
                welds.shape_affinity[own] &= ~bits
        self._engine.moved()

    def _prepare(self, keys: Mapping[str, Any]) -> Callable[[], None]:
        """Check a mission phase's command, and return what gives it."""
        refuse_unknown_commands(keys, ("capture", "release"))
        if not isinstance(keys.get("release", True), bool):
            raise KeyProblem("expected true or false", "Write `release: true`, or remove it.", ["release"])
        if (target := keys.get("capture")) is not None:
            self._find_target(str(target))
        elif not keys.get("release"):
            raise KeyProblem("gives no command", "Write `capture: TARGET` or `release: true`.")

        def give() -> None:
            if target != self.target or keys.get("release"):
                self.release()
            if target is not None:
                self.capture(str(target))

        return give

    def _as_switch(self, name: str, target: str | None, where: Location) -> Switch:
        """It starts open, but reports the gap to its target."""
        if (target := target or self.target) is None:
            raise InputError(f"'{self.name}' has nothing to capture", where, "Give a `target`.")
        self.release()
        self._arm(target, where)
        self.release()
        return Switch(partial(self._grip, target), lambda: self._latch.status != law.OPEN)

    def _grip(self, target: str, closes: bool) -> None:
        if not closes or self.target != target:
            self.release()
        if closes:
            self.capture(target)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        topic = partial(Topic, subjects=(self.name,), source=self.outputs["state"])
        yield topic(f"{ros.prefix}/latched", BOOL, "latched", lambda state: {"data": state.latched})
        yield topic(f"{ros.prefix}/gap", NUMBERS, "gripper_gap", _gap_fields, {"data": [0.0] * len(_GAPS)})

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield Subscription(f"{ros.prefix}/capture", "std_msgs/msg/String", self._take_message)

    def _take_message(self, message: Any) -> None:
        if target := message.data.strip():
            self.capture(target)
        else:
            self.release()

    def _arm(self, target: str, where: Location = NOWHERE) -> None:
        anchor, latch = self._find_target(target, where), self._latch
        of_its_model = self._owners(self._latch.welds.shape_body) == self._owners(anchor.body)
        latch.status, latch.target_body = law.ARMED, anchor.body
        latch.target_pose[:] = *anchor.pose.position, *anchor.pose.orientation
        latch.target_bits = latch.own_type[of_its_model].max(initial=0)
        self._target = target

    def _find_target(self, target: str, where: Location = NOWHERE) -> Anchor:
        if not isinstance(target, str) or (anchor := self._frames.get(target)) is None:
            raise InputError(f"there is no link or frame '{target}'", where, list_choices(str(target), self._frames))
        if self._owners(anchor.body) == self._owners(self._latch.body):
            raise InputError(f"'{target}' is on the model of '{self.name}' itself", where, "Name another model's.")
        return anchor

    def _owners(self, bodies: Any) -> Any:
        mechanism = self._engine.mechanism
        return np.array([*(link.model for link in mechanism.links.values()), -1])[mechanism.body_links[bodies]]

    def _make_probe(self) -> law.LatchProbe:
        return law.LatchProbe(width=1 + law.GAP_SIZE, latch=self._latch)


def _as_samples(time: Array, rows: Array) -> GripperSample:
    distance, angle, speed, angular_speed = rows[:, 1:].T
    return GripperSample(
        time, rows[:, 0] == law.ARMED, rows[:, 0] == law.LATCHED, distance, angle, speed, angular_speed
    )


def _gap_fields(state: GripperSample) -> Fields:
    return {"data": np.column_stack([getattr(state, name) for name in _GAPS])}


def _build(context: DeviceContext) -> None:
    if not context.mechanism.spare_welds:
        return
    latches: list[law.Latch] = []
    frames, welds = scene_frames(context.mechanism), iter(context.mechanism.spare_welds)
    for craft in context.entries:
        prefix = craft.placement.scoped("")
        for name, keys in craft.keys.grippers.items():
            at = partial(craft.where, "grippers", name)
            if not name.strip():
                raise InputError("is not a gripper's name", at(), "Give a name that is not blank.")
            if (anchor := frames.get(prefix + keys.frame.removeprefix(prefix))) is None:
                own = [known.removeprefix(prefix) for known in frames if known.startswith(prefix)]
                cause = f"'{craft.name}' has no link or frame '{keys.frame}'"
                raise InputError(cause, at("frame"), list_choices(keys.frame, own))
            anchor = replace(anchor, pose=anchor.pose @ keys.offset)
            gripper = Gripper(prefix + name, context.clock, anchor, keys, next(welds), frames, latches)
            if keys.target is not None:
                gripper._arm(keys.target, at("target"))
            context.add(gripper, at())


GRIPPERS = Kind(_build, ModelGripperKeys, welds=lambda keys: len(keys.grippers))
