"""The device through which a latch is armed, released and read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.base.keys import KeyProblem
from onorbit.parts.arguments import refuse_unknown_commands
from onorbit.parts.device import Device, LoopOutput
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.grippers import latch as law
from onorbit.parts.names import flat_name
from onorbit.physics.clock import Clock


@dataclass(frozen=True)
class Tolerance:
    distance: float  # m
    angle: float  # rad
    speed: float  # m/s
    angular_speed: float  # rad/s
    ignores_roll: bool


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
    def __init__(
        self,
        scoped_name: str,
        clock: Clock,
        at: Anchor,
        tolerance: Tolerance,
        weld: int,
        frames: Mapping[str, Anchor],
        latches: list[law.Latch],
    ) -> None:
        """`latches` is shared by all grippers of the scene, and each adds its own."""
        super().__init__(flat_name(scoped_name), {"state": LoopOutput(clock, None, self._make_probe, _as_samples)})
        self._scoped_name = scoped_name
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
        held = np.zeros(law.HELD_SIZE)
        held[law.TARGET_BODY] = -1
        self._latch = law.Latch(
            held=held,
            welds=welds,
            weld=weld,
            body=at.body,
            pose=np.array([*at.pose.position, *at.pose.orientation]),
            tolerances=np.array([tolerance.distance, tolerance.angle, tolerance.speed, tolerance.angular_speed]),
            ignores_roll=tolerance.ignores_roll,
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
        return bool(self._latch.held[law.STATE] == law.LATCHED)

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
        latch.held[law.STATE], welds.is_active[latch.weld] = law.OPEN, False
        for other in self._latches:  # one on the same links may still hold
            is_beside = welds.rigid_group[other.body] == welds.rigid_group[latch.body]
            if is_beside and other.held[law.STATE] == law.LATCHED and (bits := int(other.held[law.TARGET_BITS])):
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

    def _watch(self, target: str, where: Location = NOWHERE) -> None:
        """Open, and report the gap to a target without waiting to latch onto it."""
        self.release()
        self._arm(target, where)
        self.release()

    def _arm(self, target: str, where: Location = NOWHERE) -> None:
        anchor, held = self._find_target(target, where), self._latch.held
        of_its_model = self._owners(self._latch.welds.shape_body) == self._owners(anchor.body)
        bits = self._latch.own_type[of_its_model].max(initial=0)
        held[:] = law.ARMED, anchor.body, *anchor.pose.position, *anchor.pose.orientation, bits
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
