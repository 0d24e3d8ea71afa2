"""`type: path`: OnOrbitROS's Custom Path, from YAML, CSV or a CCSDS OEM."""

import math
import os
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import Keys
from onorbit.base.pose import Quaternion, Vector
from onorbit.base.text_files import read_text
from onorbit.environment.gravity import acceleration
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.path import Leg, PathOrbit
from onorbit.orbit.time_scales import J2000, seconds_between
from onorbit.scenario.orbits.path_points.csv_table import read_csv
from onorbit.scenario.orbits.path_points.legs import TIME_RESOLUTION, attitudes_of, checked_spline, join
from onorbit.scenario.orbits.path_points.points import MAX_FILE_BYTES, MAX_MAGNITUDE, Points, Stamp, check_line_count
from onorbit.scenario.orbits.types.keys import DatedKeys, OrbitContext
from onorbit.scenario.orbits.types.values import Date, parse_date


def _allow_date(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    try:
        return handler(given)
    except ValidationError:
        if isinstance(given, float):
            raise
        return parse_date(given)


class PointKeys(Keys):
    time: Annotated[float, WrapValidator(_allow_date, json_schema_input_type=float | Date)]
    """In s, or a date."""
    position: Vector
    """In km in eci."""
    velocity: Vector | None = None
    """In km/s in eci. By default it follows from the nearest points."""
    acceleration: Vector | None = None
    """In km/s² in eci. By default it follows from the nearest points."""
    orientation: Quaternion | None = None
    """Of lvlh in eci, as a quaternion x, y, z, w. By default the motion defines it."""

    def stamp(self) -> Stamp:
        return Stamp(0.0, self.time) if isinstance(self.time, datetime) else Stamp(self.time)

    def row(self) -> list[float]:
        absent = (math.nan,) * 3
        motion = (*self.position, *(self.velocity or absent), *(self.acceleration or absent))
        return [*(KILOMETRE * value for value in motion), *(self.orientation or (math.nan,) * 4)]


class PathKeys(DatedKeys):
    points: tuple[PointKeys, ...] | None = None
    """Timed positions, which splines join."""
    file: str | None = None
    """A CSV or CCSDS OEM file that holds the points."""
    free_fall: bool = False
    """Take the path as that of a coasting satellite, and not as driven by thrust."""

    def build(self, context: OrbitContext) -> PathOrbit:
        segments = self._segments(context)
        epoch, shift = self._start(segments[0], context)
        legs: list[Leg] = []
        for points in segments:
            times = points.times_since(epoch) - shift
            start = max(times[0], points.usable[0].since(epoch)) if points.usable[0] else times[0]
            stop = min(times[-1], points.usable[1].since(epoch)) if points.usable[1] else times[-1]
            join(legs, Leg(float(start), float(stop), checked_spline(points, times)), points.where(0), context.notes)
        if legs[0].start > TIME_RESOLUTION or legs[-1].stop <= 0:
            cause = f"is outside the path, which runs from {legs[0].start:.10g} s to {legs[-1].stop:.10g} s after it"
            raise context.error("time_start", cause, "Remove it to start at the first point.")
        # Only an OEM has several segments, and it has no attitudes.
        attitudes = attitudes_of(segments[0], segments[0].times_since(epoch) - shift)
        try:
            orbit = PathOrbit(legs, attitudes, epoch, powered=not self.free_fall)
        except ValueError:
            mend = "Give them closer together."
            raise InputError("the orientations cannot be joined", context.where(), mend) from None
        self._note_if_coasting(orbit, context)
        return orbit

    def _segments(self, context: OrbitContext) -> list[Points]:
        if self.file is not None and self.points is None:
            segments = _read_file(Path(self.file), context)
        elif self.points is not None and self.file is None:
            values = np.array([point.row() for point in self.points])
            stamps = [point.stamp() for point in self.points]
            segments = [Points(stamps, values, lambda index: context.where("points", index))]
        else:
            raise context.error("points", "a path takes either points or file", "Give one of them.")
        for points in segments:
            if len(points.stamps) < 2:
                raise InputError("a path needs at least two points", points.where(0), "Add more.")
            for index, stamp in enumerate(points.stamps):
                if (stamp.date is None) != (points.stamps[0].date is None):
                    raise InputError("mixes dates with seconds", points.where(index), "Give every time in one way.")
            numbers = np.column_stack([points.values, [stamp.seconds for stamp in points.stamps]])
            sizes = np.nanmax(np.abs(numbers), axis=1)
            if sizes.max() > MAX_MAGNITUDE:
                raise InputError("holds an impossibly large number", points.where(int(sizes.argmax())), "Check it.")
        return segments

    def _start(self, points: Points, context: OrbitContext) -> tuple[datetime, float]:
        """Return the date of time 0, and the seconds to take from the points' times."""
        first = points.stamps[0]
        if first.date is None:
            if first.seconds <= 0 < points.stamps[-1].seconds:
                return self.time_start or J2000, 0.0
            context.notes.add("warning", f"the run's time 0 is this point, at {first.seconds:.10g} s", points.where(0))
            return self.time_start or J2000, first.seconds
        date = first.date
        seconds = max(stamp.since(date) for stamp in (first, points.usable[0] or first))
        rough = date + timedelta(seconds=seconds)  # a second late if a leap second lies between
        return self.time_start or rough + timedelta(seconds=seconds - seconds_between(date, rough)), 0.0

    def _note_if_coasting(self, orbit: PathOrbit, context: OrbitContext) -> None:
        if "free_fall" in self.model_fields_set:
            return
        position, _, own = orbit.motion(np.linspace(0.0, orbit.stop, 100))
        gravity = acceleration(position, j2=context.gravity == "j2")
        miss = np.linalg.norm(own - gravity, axis=1)
        if 1e-6 < miss.max() < 0.01 * np.linalg.norm(gravity, axis=1).min():
            text = f"the path is powered, so free models feel up to {miss.max():.2g} m/s²; if it coasts, set this true"
            context.notes.add("info", text, context.where("free_fall"))


def _text_of(path: Path, context: OrbitContext) -> str:
    if not os.path.isfile(path):
        raise context.error("file", f"there is no file {path}", "Give the path of a CSV or OEM file.")
    return read_text(path, MAX_FILE_BYTES, context.notes)


def _read_file(path: Path, context: OrbitContext) -> list[Points]:
    text = context.inputs.get(("text", path), lambda: _text_of(path, context))
    check_line_count(text, Location(path))
    if "CCSDS_OEM_VERS" not in text[:10_000]:
        return read_csv(text, path, context.notes)
    from onorbit.scenario.orbits.path_points.oem import read_oem

    return read_oem(text, path, context.notes)
