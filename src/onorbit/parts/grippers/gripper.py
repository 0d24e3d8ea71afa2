"""The device through which a latch is armed, released and read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.base.kernel import Callback
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Pose
from onorbit.base.stateful import saved
from onorbit.base.vec import store, turn
from onorbit.parts.arguments import refuse_unknown_commands
from onorbit.parts.device import Device, Switch
from onorbit.parts.frames.anchors import Anchor, moved_by, scene_frames
from onorbit.parts.grippers import latch as law
from onorbit.parts.grippers.keys import GripperKeys, ModelGripperKeys
from onorbit.parts.grippers.setup import gripper_pose, make_latch, make_springs, share_welds
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.loads.solver_loads import SolverLoads, bears_solver_load, mark_loaded_trees, solver_loads
from onorbit.parts.names import flat_name
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.topics import (
    BOOL,
    NUMBERS,
    WRENCH,
    Fields,
    RosNames,
    Subscription,
    Topic,
    signal_fields,
    wrench_fields,
)
from onorbit.physics.clock import Clock
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

_GAPS = ("distance", "angle", "speed", "angular_speed")
_UNITS = dict(zip((*_GAPS, "force", "torque"), ("m", "rad", "m/s", "rad/s", "N", "N·m"), strict=True))
_STATUS, _GAP, _FORCE, _TORQUE, _PHYSICAL, _MATED, _BROKEN, _WIDTH = 0, 1, 5, 8, 11, 12, 13, 14


@dataclass(frozen=True)
class GripperSample:
    """The four gaps are against the last target, and NaN before there has been one."""

    time: Any
    armed: Any
    latched: Any
    distance: Any
    angle: Any
    speed: Any
    angular_speed: Any
    force: Any = None  # on the gripper, in its frame
    torque: Any = None  # about its origin
    physical: Any = True  # not while the solver decides the load of a rigid latch
    mated: Any = False
    broken: Any = False  # since it was last armed


class Gripper(Device):
    _switches = ("capture",)
    _loads = ("force", "torque")
    _latch_flags = ("latched", "mated", "broken")
    _saved = saved(target="_target", latch="_latch", springs="_springs")

    def __init__(
        self, scoped_name: str, clock: Clock, keys: GripperKeys, latch: law.Latch, frames: Mapping[str, Anchor]
    ) -> None:
        state = LoopOutput(clock, None, self._make_probe, _as_samples)
        state._units, state._only_by_name = _UNITS, ("force", "torque", "physical", "mated", "broken")
        super().__init__(flat_name(scoped_name), {"state": state})
        self._scoped_name, self._ros_name = scoped_name, ("", self.name)
        self._engine, self._frames, self._keys, self._latch = clock.engine, frames, keys, latch
        self._target: str | None = None
        self._springs = make_springs(keys, latch)
        self._engine.scene.has_couplings |= self._springs is not None
        for component in filter(None, (latch, self._springs)):
            self._engine.attach(component)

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
        law.open_latch(self._engine.scene.bodies, self._latch)
        self._engine.moved()

    def retract(self) -> None:
        """Draw the target in to a hard mate, now or as soon as it has latched."""
        if self._keys.retraction is None:
            raise InputError(f"'{self.name}' cannot retract", mend="Give it a `retraction`.")
        self._latch.wants_retraction = True
        self._engine.moved()

    def _prepare(self, keys: Mapping[str, Any]) -> Callable[[], None]:
        """Check a mission phase's command, and return what gives it."""
        refuse_unknown_commands(keys, ("capture", "release", "retract"))
        for key in ("release", "retract"):
            if not isinstance(keys.get(key, True), bool):
                raise KeyProblem("expected true or false", f"Write `{key}: true`, or remove it.", [key])
        if keys.get("retract") and self._keys.retraction is None:
            raise KeyProblem("needs a `retraction`", "Give the gripper one.", ["retract"])
        if (target := keys.get("capture")) is not None:
            self._find_target(str(target))
        elif not (keys.get("release") or keys.get("retract")):
            raise KeyProblem("gives no command", "Write `capture: TARGET` or `release: true`.")

        def give() -> None:
            if target not in (None, self.target) or keys.get("release"):
                self.release()
            if target is not None:
                self.capture(str(target))
            if keys.get("retract"):
                self.retract()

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
        frame = {"header.frame_id": self.name}
        yield topic(f"{ros.prefix}/wrench", WRENCH, "latch_wrench", wrench_fields, frame)
        for field in ["mated"] * bool(self._keys.retraction) + ["broken"] * any(self._keys.breaking_load):
            yield topic(f"{ros.prefix}/{field}", BOOL, field, partial(signal_fields, field))

    def _fixed_frames(self) -> Sequence[tuple[str, str, Pose]]:
        return [(self._engine.mechanism.link_name(self._latch.body), self.name, gripper_pose(self._latch))]

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield Subscription(f"{ros.prefix}/capture", "std_msgs/msg/String", self._take_message)
        if self._keys.retraction:
            yield Subscription(f"{ros.prefix}/retract", "std_msgs/msg/Empty", lambda _: self.retract())

    def _take_message(self, message: Any) -> None:
        if target := message.data.strip():
            self.capture(target)
        else:
            self.release()

    def _arm(self, target: str, where: Location = NOWHERE) -> None:
        anchor, latch = self._find_target(target, where), self._latch
        latch.status, latch.target_body, latch.is_broken = law.ARMED, anchor.body, False
        latch.target_pose[:] = *anchor.pose.position, *anchor.pose.orientation
        self._target = target

    def _find_target(self, target: str, where: Location = NOWHERE) -> Anchor:
        if not isinstance(target, str) or (anchor := self._frames.get(target)) is None:
            raise InputError(f"there is no link or frame '{target}'", where, list_choices(str(target), self._frames))
        if self._latch.welds.model[anchor.body] == self._latch.welds.model[self._latch.body]:
            raise InputError(f"'{target}' is on the model of '{self.name}' itself", where, "Name another model's.")
        return anchor

    def _make_probe(self) -> "LatchProbe":
        return LatchProbe(width=_WIDTH, latch=self._latch, loads=solver_loads(self._engine))


class LatchProbe(Probe):
    _added_columns = _WIDTH - _FORCE

    latch: law.Latch
    loads: SolverLoads

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: LatchProbe) -> None:
    row, latch = probe.rows[next_row(scene, probe)], probe.latch
    law.find_gap(scene.bodies, latch, row[_GAP:])
    force, torque, _ = law.latch_wrench(scene, latch)
    frame, real = law.attitude(scene.bodies, latch.body, latch.pose)
    store(row, _FORCE, turn(-frame, real, force))
    store(row, _TORQUE, turn(-frame, real, torque))
    row[_STATUS], row[_PHYSICAL] = latch.status, True
    if latch.welds.is_active[latch.own_welds[0]]:
        mark_loaded_trees(scene, probe.loads)
        row[_PHYSICAL] = not bears_solver_load(scene, probe.loads, latch.body, 0)
    row[_MATED], row[_BROKEN] = latch.springs == law.MATED, latch.is_broken


def _as_samples(time: Array, rows: Array) -> GripperSample:
    armed, latched = (rows[:, _STATUS] == status for status in (law.ARMED, law.LATCHED))
    wrench, flags = (rows[:, _FORCE:_TORQUE], rows[:, _TORQUE:_PHYSICAL]), rows[:, _PHYSICAL:].T > 0
    return GripperSample(*(time, armed, latched, *rows[:, _GAP:_FORCE].T, *wrench, *flags))


def _gap_fields(state: GripperSample) -> Fields:
    return {"data": np.column_stack([getattr(state, name) for name in _GAPS])}


def _build(context: DeviceContext) -> None:
    if not context.mechanism.spare_welds:
        return
    frames, welds = scene_frames(context.mechanism), share_welds(context.engine)
    spares = iter(context.mechanism.spare_welds)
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
            anchor = moved_by(anchor, keys.offset, context.mechanism)
            if keys.needs_contact and welds.rigid_group[anchor.body] not in welds.rigid_group[welds.shape_body]:
                mend = "Give its link a <collision>, and leave `environment.contacts` on."
                raise InputError(f"'{keys.frame}' has no shape that could touch", at("needs_contact"), mend)
            latch = make_latch(keys, anchor, welds, [next(spares) for _ in range(keys.weld_count)])
            gripper = Gripper(prefix + name, context.clock, keys, latch, frames)
            if keys.target is not None:
                gripper._arm(keys.target, at("target"))
            context.add(gripper, at())


def _weld_count(craft: Craft) -> int:
    return sum(one.weld_count for one in craft.keys.grippers.values())


GRIPPERS = Kind(_build, ModelGripperKeys, welds=_weld_count)
