"""`type: kepler`: OnOrbitROS's Simple Orbit."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from onorbit.orbit.constants import EARTH_RADIUS, KILOMETRE, MU
from onorbit.orbit.kepler import KeplerOrbit, j2_rates, mean_motion
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.orbit.time_scales import J2000, seconds_between
from onorbit.scenario.orbits.types.keys import DatedKeys, OrbitContext
from onorbit.scenario.orbits.types.values import MAX_DISTANCE, Date, Degrees

MAX_PRECESSION = 0.01  # of the mean motion


def _allow_j2(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    return "j2" if isinstance(given, str) and given.strip().lower() == "j2" else handler(given)


Rate = Annotated[Degrees, WrapValidator(_allow_j2, json_schema_input_type=Literal["j2"] | float | str)]


class KeplerKeys(DatedKeys):
    """Elements that hold at `time_pass_perigee`. Either date defaults to the other, and both to J2000."""

    semi_major_axis: float | None = None
    """In km from the Earth's centre."""
    eccentricity: float = Field(0.0, ge=0)
    """From 0, a circle, to below 1."""
    inclination: Degrees = 0.0
    """From 0 to 180 degrees. Arithmetic with pi, such as pi/3, is in radians."""
    right_ascension_ini: Degrees = 0.0
    """Of the ascending node, in degrees, at `time_pass_perigee`."""
    argument_of_perigee_ini: Degrees = 0.0
    """In degrees, at `time_pass_perigee`."""
    mean_anomaly_ini: Degrees = 0.0
    """In degrees, at `time_pass_perigee`."""
    time_pass_perigee: Date | None = None
    """The date at which the elements hold. By default, `time_start`."""
    angular_velocity: float | None = Field(None, exclude=True)
    """The mean motion in rad/s. It is only checked against `semi_major_axis`, which sets it."""
    rate_of_right_ascension: Rate = 0.0
    """The node's precession in deg/s, or j2 to compute it."""
    rate_argument_of_perigee: Rate = 0.0
    """The perigee's precession in deg/s, or j2 to compute it."""

    def build(self, context: OrbitContext) -> ReferenceOrbit:
        orbit = self._ellipse(context)
        if context.gravity.has_fine_terms:
            text = (
                "a kepler orbit does not fall through environment.gravity, so the models stay on it and feel only "
                "that field's gradient. Set `type: numerical` to fall through it"
            )
            context.notes.add("warning", text, context.where())
        elif context.gravity.j2 and self._lacks_precession():
            text = (
                "this kepler orbit does not precess, though environment.gravity is j2, so the models stay on it and "
                "feel only J2's gradient. Set `type: numerical` to fall through that field, or set "
                "rate_of_right_ascension and rate_argument_of_perigee to j2 for its mean drift"
            )
            context.notes.add("warning", text, context.where())
        return orbit

    def _lacks_precession(self) -> bool:
        """J2 does not turn the plane of a polar or an equatorial orbit, so there the perigee's rate is enough."""
        keeps_its_plane = abs(math.remainder(self.inclination, 90)) < 1e-9
        return not (self.rate_of_right_ascension or (keeps_its_plane and self.rate_argument_of_perigee))

    def _ellipse(self, context: OrbitContext) -> KeplerOrbit:
        axis = self._checked_axis(context)
        if not 0 <= self.inclination <= 180 + 1e-9:
            raise context.error("inclination", f"{self.inclination:g}° is out of range", "Give 0 to 180 degrees.")
        mu = context.gravity.mu or MU
        rate, inclination = mean_motion(axis, mu), math.radians(self.inclination)
        if self.angular_velocity is not None and not math.isclose(self.angular_velocity, rate, rel_tol=1e-3):
            text = f"{self.angular_velocity:.6g} rad/s contradicts semi_major_axis, whose {rate:.6g} rad/s is used"
            context.notes.add("warning", text, context.where("angular_velocity"))
        j2_node_rate, j2_perigee_rate = j2_rates(axis, self.eccentricity, inclination)
        node_rate = self._rate("rate_of_right_ascension", j2_node_rate, rate, context)
        perigee_rate = self._rate("rate_argument_of_perigee", j2_perigee_rate, rate, context)
        epoch = self.time_start or self.time_pass_perigee or J2000
        elapsed = seconds_between(self.time_pass_perigee or epoch, epoch)
        return KeplerOrbit(
            axis,
            self.eccentricity,
            inclination,
            right_ascension=_advanced(self.right_ascension_ini, node_rate * elapsed),
            argument_of_perigee=_advanced(self.argument_of_perigee_ini, perigee_rate * elapsed),
            mean_anomaly=_advanced(self.mean_anomaly_ini, rate * elapsed),
            node_rate=node_rate,
            perigee_rate=perigee_rate,
            epoch=epoch,
            mu=mu,
        )

    def _checked_axis(self, context: OrbitContext) -> float:
        """Return the semi-major axis in metres."""
        axis, radius = self.semi_major_axis, EARTH_RADIUS / KILOMETRE
        if axis is None:
            raise context.error("semi_major_axis", "is missing", "Give it in km from the Earth's centre.")
        if self.eccentricity >= 1:
            raise context.error("eccentricity", f"{self.eccentricity:g} is not an ellipse", "Give less than 1.")
        if axis > MAX_DISTANCE:
            mend = f"Give kilometres, not metres: {axis / KILOMETRE:.10g}."
            raise context.error("semi_major_axis", f"{axis:.10g} km is too far away to orbit the Earth", mend)
        if axis < radius:
            mend = f"It counts from the Earth's centre: add {radius} km to an altitude."
            raise context.error("semi_major_axis", f"{axis:.10g} km puts the perigee inside the Earth", mend)
        if (perigee := axis * (1 - self.eccentricity)) < radius:
            cause = f"{self.eccentricity:g} puts the perigee {radius - perigee:.1f} km inside the Earth"
            mend = f"Keep it below {1 - radius / axis:.4g}, or raise semi_major_axis."
            raise context.error("eccentricity", cause, mend)
        return axis * KILOMETRE

    def _rate(self, key: str, from_j2: float, orbit_rate: float, context: OrbitContext) -> float:
        """Return a precession rate in rad/s."""
        if (given := getattr(self, key)) == "j2":
            return from_j2
        if abs(given) > (limit := math.degrees(MAX_PRECESSION * orbit_rate)):
            cause = f"{given:g} deg/s is above 1 % of the mean motion ({limit:.3g} deg/s)"
            raise context.error(key, cause, "Give degrees per second, not per day, or j2 to compute it.")
        return math.radians(given)


def _advanced(degrees: float, turned: float) -> float:
    return math.remainder(math.radians(math.remainder(degrees, 360)) + turned, math.tau)
