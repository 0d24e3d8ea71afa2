"""What a sweep's report says of its demands and inputs, and how it behaves in a browser."""

import pytest
from lxml import html
from report_pages import Page
from scenes import link, robot, write_scenario

import onorbit
from onorbit.campaign.reporting.outcomes import grouped_reasons
from onorbit.campaign.reporting.units import unit_of

SPEEDS = [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 4, 5]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    phases = [{"name": "out", "duration": 1}, {"name": "on", "duration": 1}]
    near = {"measure": "distance", "of": "craft"}
    demands = [
        {"name": "early", **near, "below": 1, "during": ["out"]},
        {"name": "late", **near, "below": 50, "when": "end"},
        {"name": "swept", **near, "below": 50, "when": "end", "during": ["on"]},
    ]
    scenario = write_scenario(folder, robot(link("base")), duration=2, phases=phases, requirements=demands)
    grid = {"requirements.swept.below": [60, 70], "models.craft.velocity.0": SPEEDS}
    return onorbit.sweep({"scenario": str(scenario), "grid": grid}, folder / "out", workers=1).report


def test_each_demand_keeps_its_qualifiers_and_has_its_unit(report):
    rows = html.parse(report).xpath("//details[starts-with(summary, 'Requirements')]//tr[td]")
    assert [(row[1].text, row[5].text) for row in rows] == [
        ("distance of craft to lvlh ≤ 1 m during out", "m"),
        ("distance of craft to lvlh ≤ 50 m at the end", "m"),
        ("as requirements.swept.below sets it, at the end of on", "m"),
    ]


def test_a_point_tells_its_run_and_the_tables_fit(browser, report):
    page = Page(browser, report)
    shown = page.point_at(page.plot("Requirement: early, worst value"), 0.95, 0.05)
    assert shown == [
        "Did not succeed",
        "run",
        "7",
        "models.craft.velocity.0",
        "5 m/s",
        "Requirement: early, worst value",
        "5 m",
    ]
    page.check_and_close()


@pytest.mark.parametrize(
    ("key", "unit"),
    [
        ("models.0.angular_velocity.2", "rad/s"),
        ("models.0.orientation", ""),
        ("models.0.faults.0.time", "s"),
        ("models.0.joint_positions.elbow", "rad or m"),
        ("models.0.links.mass.mass", "kg"),
        ("models.0.links.mass.mass_scale", ""),
        ("models.0.links.bus.inertia", "kg·m²"),
        ("models.0.args.position", ""),
        ("models.0.wheels.0.viscous_friction", "N·m·s/rad"),
        ("models.0.sensors.gyro.rate", "Hz"),
        ("orbit.semi_major_axis", "km"),
        ("orbit.inclination", "deg"),
        ("orbit.rate_of_right_ascension", "deg/s"),
        ("control.hold.rate", "Hz"),
        ("duration", "s"),
        ("control.far.acceleration_noise", "m/s per √s"),
        ("models.0.sensors.radar.bearing_noise_growth", "rad per m"),
        ("models.0.sensors.radar.growth_exponent", ""),
        ("models.0.sensors.eye.noise", ""),
        ("models.0.grippers.hand.stiffness.1", "N/m and N·m/rad"),
    ],
)
def test_the_unit_of_a_key(key, unit):
    model = {"sensors": {"gyro": {"type": "imu"}, "radar": {"type": "range_bearing"}, "eye": {"type": "camera"}}}
    control = {"hold": {"type": "attitude"}, "far": {"type": "orbit_filter"}}
    scenario = {"orbit": {"type": "kepler"}, "models": [model], "control": control}
    assert unit_of(tuple(int(part) if part.isdigit() else part for part in key.split(".")), scenario) == unit


def test_warnings_that_differ_only_in_their_numbers_count_as_one_and_each_run_once():
    found = [(0, "at 170 s it is 1.4 m off"), (0, "at 190 s it is 2 m off"), (3, "at 5 s it is 9 m off"), (3, "other")]
    assert grouped_reasons(found) == [("at 170 s it is 1.4 m off", "0, 3", 2), ("other", "3", 1)]
