"""The report's headline altitude, against the ellipse that follows a kick."""

import re

import pytest
from base_craft import BUS, rockets
from scenes import load_quietly, write_scenario

from onorbit.results.run import run

RADIUS, MU = 7.1e6, 3.986004418e14


@pytest.mark.parametrize(("kick", "can_burn"), [(60, True), (60, False), (0, True)])
def test_the_references_altitude_is_not_given_as_that_of_a_craft_that_has_left_it(kick, can_burn, tmp_path):
    axis = 1 / (2 / RADIUS - ((MU / RADIUS) ** 0.5 - kick) ** 2 / MU)
    craft = {"xml": BUS, "velocity": [0, -kick, 0], "thrusters": rockets()[:can_burn]}
    keys = {"orbit": {"semi_major_axis": RADIUS / 1e3, "publish_rate": 0.1}, "recording": {"rate": 0.1}}
    result = run(load_quietly(write_scenario(tmp_path, craft, duration=3200, step=2, **keys)), tmp_path / "run")
    cards = dict(re.findall("<dt>(Altitude.*?)</dt><dd>(.*?)</dd>", result.report.read_text(encoding="utf-8")))
    own = {"Altitude of craft": f"{(2 * axis - RADIUS - 6378137) / 1e3:.0f} to 722 km"} if kick and can_burn else {}
    assert cards == own | {"Altitude of the reference" if kick else "Altitude": "722 km"}
