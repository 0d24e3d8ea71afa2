import math
from datetime import UTC, datetime

import numpy as np
import pymsis
import pytest

from onorbit.environment.atmosphere import Nrlmsis, Ussa76
from onorbit.environment.gravity import NAMED_FIELDS
from onorbit.environment.sun import ASTRONOMICAL_UNIT, SUN_RADIUS, sun_position, sunlit_fraction
from onorbit.orbit.constants import EARTH_RADIUS, J2, MU
from onorbit.orbit.time_scales import J2000
from validation.orbit_cases import USSA76_TABLE


def test_gravity_is_the_gradient_of_the_potential():
    def potential(position):
        radius = np.linalg.norm(position, axis=-1)
        return MU / radius * (1 - J2 * (EARTH_RADIUS / radius) ** 2 * (1.5 * (position[..., 2] / radius) ** 2 - 0.5))

    position = np.random.default_rng(0).uniform(4e6, 8e6, (20, 3))
    gradient = (potential(position[:, None] + 50 * np.eye(3)) - potential(position[:, None] - 50 * np.eye(3))) / 100
    np.testing.assert_allclose(NAMED_FIELDS["j2"].at(J2000, np.zeros(20)).acceleration(position), gradient, atol=1e-8)


def test_ussa76_meets_its_table_over_the_equator():
    position = np.outer(EARTH_RADIUS + 1000.0 * np.array(list(USSA76_TABLE)), [0.6, 0.8, 0])
    density = Ussa76().density(position, J2000, np.zeros(len(position)))
    np.testing.assert_allclose(density, list(USSA76_TABLE.values()), rtol=5e-3)


def test_ussa76_falls_smoothly_and_ends_at_1000_km():
    air = Ussa76()
    slope = np.diff(np.log(air.density_at(np.arange(0, 1e6, 7.0))))
    assert slope.max() < 0
    assert np.abs(np.diff(slope) / slope[1:]).max() < 0.02
    assert air.density_at([-5e6, 1000001, 4e8]).tolist() == [air.density_at(0), 0, 0]


def test_nrlmsis_is_asked_about_the_right_place(monkeypatch):
    monkeypatch.setattr(pymsis.msis, "get_f107_ap", lambda *_, **__: pytest.fail("looked for indices"))
    # At noon on 2000-01-01, Greenwich is at right ascension 280.46°.
    angle, noon = math.radians(280.46 + 30), datetime(2000, 1, 1, 12, tzinfo=UTC)
    position = (EARTH_RADIUS + 4e5) * np.array([[math.cos(angle), math.sin(angle), 0]])
    wanted = pymsis.calculate(np.datetime64("2000-01-01T12"), 30, 0, 400, [180], [140], [[15] * 7])[0, 0]
    assert Nrlmsis(180, 140, 15).density(position, noon, np.zeros(1))[0] == pytest.approx(wanted, rel=1e-3, abs=0)


def test_sun_follows_the_almanacs_short_formula():
    days = np.linspace(0, 9000, 41)
    anomaly = np.radians(357.528 + 0.9856003 * days)
    # The mean longitude's rate is less the precession, so that the equinox stays that of J2000.
    longitude = np.radians(280.460 + 0.9856091 * days + 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly))
    tilt, distance = math.radians(23.439), 1.00014 - 0.01671 * np.cos(anomaly) - 0.00014 * np.cos(2 * anomaly)
    wanted = distance * [np.cos(longitude), math.cos(tilt) * np.sin(longitude), math.sin(tilt) * np.sin(longitude)]
    np.testing.assert_allclose(sun_position(J2000, days * 86400) / ASTRONOMICAL_UNIT, wanted.T, atol=3e-4)


@pytest.mark.parametrize("distance", [7e6, 4.2e7, 1.45e9])
def test_sunlit_fraction_matches_rays_to_the_suns_disc(distance):
    sun = np.array([ASTRONOMICAL_UNIT, 0, 0])
    y, z = np.mgrid[-1:1:201j, -1:1:201j].reshape(2, -1)
    disc = sun + SUN_RADIUS * np.column_stack([0 * y, y, z])[y**2 + z**2 <= 1]
    for offset in np.linspace(-1.2, 1.2, 9):
        angle = math.asin(EARTH_RADIUS / distance) + offset * SUN_RADIUS / ASTRONOMICAL_UNIT
        position = distance * np.array([-math.cos(angle), math.sin(angle), 0])
        rays = disc - position
        clear = np.linalg.norm(np.cross(position, rays), axis=1) > EARTH_RADIUS * np.linalg.norm(rays, axis=1)
        assert sunlit_fraction(position[None], sun[None])[0] == pytest.approx(clear.mean(), abs=5e-3)
