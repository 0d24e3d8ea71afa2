"""`type: path`: OnOrbitROS's Custom Path, from YAML, CSV or a CCSDS OEM."""

import math
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import Keys
from onorbit.base.notes import Notes
from onorbit.base.pose import Quaternion, Vector
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.path import Leg, PathOrbit
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.orbit.time_scales import J2000, seconds_between
from onorbit.scenario.orbits.files import SNIFFED_LENGTH, text_of
from onorbit.scenario.orbits.path_points.ballistics import Arcs, compare_with_free_fall, note_contradicting_velocities
from onorbit.scenario.orbits.path_points.csv_table import read_csv
from onorbit.scenario.orbits.path_points.legs import TIME_RESOLUTION, attitudes_of, checked_spline, join
from onorbit.scenario.orbits.path_points.points import MAX_MAGNITUDE, Points, Stamp, check_line_count
from onorbit.scenario.orbits.types.keys import DatedKeys, OrbitContext
from onorbit.scenario.orbits.types.values import Date, parse_date

BRIEF_BURNS = 0.01  # of an ephemeris's time. A station's fortnight often holds a reboost
SPARSE_ARC = 1.0  # rad between the points of an orbit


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
    satellite: str | None = None
    """Which object of an OEM that holds several: its OBJECT_NAME or OBJECT_ID."""
    free_fall: bool | None = None
    """Take the path as that of a coasting satellite, and not as driven by thrust. By default, a ballistic OEM is."""

    def build(self, context: OrbitContext) -> PathOrbit:
        segments = self._segments(context)
        epoch, shift = self._start(segments[0], context)
        legs: list[Leg] = []
        for points in segments:
            times = points.times_since(epoch) - shift
            start = max(times[0], points.usable[0].since(epoch)) if points.usable[0] else times[0]
            stop = min(times[-1], points.usable[1].since(epoch)) if points.usable[1] else times[-1]
            join(legs, Leg(float(start), float(stop), checked_spline(points, times)), points.where(0), context.notes)
            note_contradicting_velocities(points, times, context.notes)
        if legs[0].start > TIME_RESOLUTION or legs[-1].stop <= 0:
            cause = f"is outside the path, which runs from {legs[0].start:.10g} s to {legs[-1].stop:.10g} s after it"
            raise context.error("time_start", cause, "Remove it to start at the first point.")
        # Only an OEM has several segments, and it has no attitudes.
        attitudes = attitudes_of(segments[0], segments[0].times_since(epoch) - shift)
        try:
            orbit = PathOrbit(legs, attitudes, epoch, powered=True)
        except ValueError:
            mend = "Give them closer together."
            raise InputError("the orientations cannot be joined", context.where(), mend) from None
        orbit.powered = not self._coasts(legs, context)
        return orbit

    def as_built(self, orbit: ReferenceOrbit, context: OrbitContext) -> Self:
        return self.model_copy(update={"free_fall": not orbit.powered})

    def _coasts(self, legs: list[Leg], context: OrbitContext) -> bool:
        arcs = compare_with_free_fall(legs)
        if self.file and not arcs.looks_ballistic and compare_with_free_fall(legs, is_earth_fixed=True).looks_ballistic:
            text = "the points look like an orbit in Earth-fixed axes, but are read as inertial"
            context.notes.add("warning", f"{text}. Give them in eci, or in an OEM as ITRF", Location(Path(self.file)))
        if arcs.looks_ballistic and arcs.angle.max() > SPARSE_ARC:
            text = f"its points are up to {arcs.angle.max() / math.tau:.2g} orbits apart, so it strays between them"
            context.notes.add("warning", f"{text}. Give at least 20 for each orbit", context.where())
        if self.free_fall is not None:
            return self.free_fall
        return _coasts_by_default(arcs, _is_oem(self._text(context)), context.where("free_fall"), context.notes)

    def _text(self, context: OrbitContext) -> str:
        if self.file is None:
            return ""
        path = Path(self.file)
        return context.inputs.get(("text", path), lambda: text_of(path, context))

    def _read_file(self, path: Path, context: OrbitContext) -> list[Points]:
        check_line_count(text := self._text(context), Location(path))
        if not _is_oem(text):
            return read_csv(text, path, context.notes)
        from onorbit.scenario.orbits.path_points.oem import read_oem

        return read_oem(text, path, self.satellite, context.where("satellite"), context.notes)

    def _segments(self, context: OrbitContext) -> list[Points]:
        if self.file is not None and self.points is None:
            segments = self._read_file(Path(self.file), context)
        elif self.points is not None and self.file is None:
            values = np.array([point.row() for point in self.points])
            stamps = [point.stamp() for point in self.points]
            segments = [Points(stamps, values, lambda index: context.where("points", index))]
        else:
            raise context.error("points", "a path takes either points or file", "Give one of them.")
        if self.satellite is not None and not _is_oem(self._text(context)):
            raise context.error(
                "satellite", "picks from an OEM or from element sets, and this is neither", "Remove it."
            )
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


def _is_oem(text: str) -> bool:
    return "CCSDS_OEM_VERS" in text[:SNIFFED_LENGTH]


def _coasts_by_default(arcs: Arcs, is_oem: bool, where: Location, notes: Notes) -> bool:
    """Only an OEM does, if it is ballistic but for brief burns. Tell of whatever may not be meant."""
    burns = arcs.is_powered
    thrust = ""
    if burns.any():
        thrust = f"{arcs.miss[burns].sum():.3g} m/s, first after {arcs.start[burns][0]:.0f} s"
    if is_oem and arcs.share(burns) <= BRIEF_BURNS:
        if thrust:
            text = f"the ephemeris is taken as coasting, so its burns ({thrust}) take every model with them"
            notes.add(
                "warning", f"{text}. Set free_fall to true to accept that, or to false to drive the origin", where
            )
        else:
            notes.add("info", "the ephemeris is ballistic, so it is taken as coasting", where)
        return True
    if arcs.looks_ballistic or arcs.share(burns) < 0.5:
        text = "the path looks ballistic" + (f" (it departs from that by {thrust})" if thrust else "")
        text += ", but is taken as powered: free models drift off wherever the scenario's gravity differs from its own"
        notes.add("warning", f"{text}. Set free_fall to true if it coasts, or to false", where)
    return False
