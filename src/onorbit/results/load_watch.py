"""Follows a recorded run's loads at every substep: between links, in joints, and as devices declare them."""

from collections.abc import Iterator, Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.events import Event
from onorbit.control.mission.measure import size_of
from onorbit.parts.device import Device
from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads import impacts as columns
from onorbit.parts.loads.impacts import watch_impacts
from onorbit.parts.loads.joint_cuts import WRENCH_UNITS
from onorbit.parts.loads.joint_peaks import watch_joint_peaks
from onorbit.physics.hooks import Component
from onorbit.results.event_watch import LatchChanges
from onorbit.results.run_info import Impact, LoadPeak, PairLoad, RunLoads


class _DevicePeaks:
    def __init__(self, device: Device, rate: float) -> None:
        output = next(iter(device.outputs.values()))
        self.name, self.units = device.name, {field: output._units.get(field, "") for field in device._loads}
        self.tap = output._finest_tap(rate)
        self.peaks = np.zeros((len(self.units), 3))  # size, its time, and 1 if it is physical
        self._flags, self._changes = device._latch_flags, LatchChanges(device.name)

    def gather(self) -> list[Event]:
        if not len((batch := self.tap.drain()).time):
            return []
        is_physical = np.broadcast_to(getattr(batch, "physical", True), batch.time.shape)
        for field, peak in zip(self.units, self.peaks, strict=True):
            sizes = np.nan_to_num(np.abs(size_of(field)(batch)), posinf=0.0)
            if sizes[at := np.argmax(sizes)] > peak[0]:
                peak[:] = sizes[at], batch.time[at], is_physical[at]
        return self._changes.events(batch.time, {field: getattr(batch, field) for field in self._flags})


class LoadWatch:
    """Inside a long step it looks at the recording's rate, since it is the samples there that cost time."""

    def __init__(self, context: DeviceContext, rate: float) -> None:
        self._engine = engine = context.engine
        self._devices = [_DevicePeaks(device, rate) for device in context.devices.values() if device._loads]
        self.events: list[Event] = []  # of latches. Whoever takes them empties it
        self._impacts, (self._joint_names, self._joints) = watch_impacts(engine), watch_joint_peaks(context, rate)
        self._attached: list[Component] = [self._impacts] if engine.mechanism.model.ngeom else []
        self._attached += [self._joints] if self._joint_names else []
        for component in self._attached:
            engine.attach(component)

    @staticmethod
    def is_needed(context: DeviceContext) -> bool:
        return bool(context.mechanism.model.ngeom) or any(device._loads for device in context.devices.values())

    def gather(self) -> None:
        for device in self._devices:
            self.events += device.gather()

    def progress(self) -> list[Array]:
        """For a checkpoint, just after `gather`."""
        return [values.copy() for values in self._arrays]

    def resume(self, progress: Sequence[Array]) -> None:
        self.gather()  # the samples that new taps take at once, which an unbroken run does not have
        self.events.clear()
        for values, earlier in zip(self._arrays, progress, strict=True):
            values[...] = earlier

    def close(self, sample_now: bool) -> None:
        for device in self._devices:
            device.tap.close(sample_now)
        self.gather()
        for component in self._attached:
            self._engine.detach(component)

    def result(self) -> RunLoads:
        impacts, links = self._impacts, list(self._engine.mechanism.links)

        def pair_load(row: Array) -> PairLoad:
            first, second, peak, time, impulse, soft, _ = row.tolist()
            return PairLoad((links[int(first)], links[int(second)]), peak, time, impulse, not soft)

        pairs = impacts.pairs[: int(impacts.totals[columns.PAIR_COUNT])]
        joints = zip(self._joint_names, self._joints.peaks, strict=True)
        return RunLoads(
            pairs=tuple(map(pair_load, pairs)),
            has_more_pairs=bool(impacts.totals[columns.HAS_MORE_PAIRS]),
            impacts=tuple(Impact(pair_load(row), *points.T.tolist()) for row, points in impacts.hardest_so_far()),
            impact_count=int(pairs[:, columns.COUNT].sum()),
            joints=tuple(peak for name, rows in joints for peak in _named(name, WRENCH_UNITS, rows)),
            devices=tuple(peak for one in self._devices for peak in _named(one.name, one.units, one.peaks)),
        )

    @property
    def _arrays(self) -> list[Array]:
        return [*self._impacts.arrays, self._joints.peaks, *(device.peaks for device in self._devices)]


def _named(subject: str, units: dict[str, str], peaks: Array) -> Iterator[LoadPeak]:
    for (field, unit), (size, time, physical) in zip(units.items(), peaks.tolist(), strict=True):
        yield LoadPeak(subject, field, unit, size, time, bool(physical) or not size)
