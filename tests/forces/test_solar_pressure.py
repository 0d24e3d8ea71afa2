import math

import numpy as np
import pytest

from onorbit.environment.sun import sun_position, sunlit_fraction
from onorbit.orbit.time_scales import J2000
from validation.drag_cases import BALL
from validation.drag_scenes import craft, load, relative_error, shape

FULL = 1361 / 299792458 / 0.98333**2 * 1.3 * math.pi / 4  # N on BALL, early in January


def light(simulation, name="m0::base"):
    return simulation.link(name).wrenches()["solar_pressure"]


def test_it_is_off_by_default():
    assert not light(load([craft(BALL)])).force.any()


def test_reflectivity_scales_it_and_free_space_has_no_eclipse():
    simulation = load([craft(BALL)], orbit={"type": "fixed"}, solar_pressure=True, reflectivity_coefficient=2)
    assert np.linalg.norm(light(simulation).force) == pytest.approx(FULL * 2 / 1.3, rel=0.003)


def test_each_model_has_its_own_reflectivity():
    own = {30: {"reflectivity_coefficient": 1.9}, -20: {}, 10: {"reflectivity_coefficient": 0}}
    models = [craft(BALL, position=(x, 0, 0)) | keys for x, keys in own.items()]
    simulation = load(models, orbit={"type": "fixed"}, solar_pressure=True)
    found = [np.linalg.norm(light(simulation, f"m{index}::base").force) * 1.3 / FULL for index in range(3)]
    assert found == pytest.approx([1.9, 1.3, 0], rel=0.003)


def test_it_fades_through_the_penumbra_and_returns():
    simulation, shares = load([craft(BALL)], 800, step=1, solar_pressure=True, drag=False), []
    for _ in range(2000):
        simulation.advance(3)
        position = simulation.link("m0::base").state("eci").position
        shares.append(sunlit_fraction(position[None], sun_position(J2000, np.array([simulation.time])))[0])
        assert np.linalg.norm(light(simulation).force) / FULL == pytest.approx(shares[-1], abs=0.003)
    assert (min(shares), shares[-1]) == (0, 1)
    assert any(0.1 < share < 0.9 for share in shares)


def test_one_craft_shades_another_from_the_sun():
    sun = sun_position(J2000, np.zeros(1))[0]
    to_sun = sun / np.linalg.norm(sun)
    screen = craft(shape('<sphere radius="0.25"/>'), position=30 * to_sun)
    simulation = load([craft(BALL), screen], solar_pressure=True)
    assert relative_error(light(simulation).force, -0.75 * FULL * to_sun) < 0.01
    assert relative_error(light(simulation, "m1::base").force, -0.25 * FULL * to_sun) < 0.003
