import math
from pathlib import Path

import numpy as np
import pytest
from flexible_scenes import on_bus, rod
from scenes import joint, link, load_quietly, robot, write_scenario
from scipy import stats
from scipy.spatial.transform import Rotation

from onorbit import InputError
from onorbit.campaign.planning.keys import SweepKeys
from onorbit.campaign.planning.nominal import look_up, nominal_values
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.campaign.running.mirror import changed
from onorbit.documents.document import Document
from onorbit.documents.validation import validate

TURNED = Rotation.from_rotvec([0.5, 1, -1])
NOMINAL = {
    "x": 10.0,
    "zero": 0.0,
    "v": [0.0, 3.0, 4.0],
    "q": TURNED.as_quat().tolist(),
    "models": [{"name": "a", "position": [1.0, 2.0, 3.0], "links": {"l1": {"mass": 1.0}, "l2": {"mass": 100.0}}}],
}


def plan(**keys):
    document = Document(Path("/study/sweep.yaml"), {"scenario": "s.yaml", "runs": 5} | keys)
    return SweepPlan(document, validate(SweepKeys, document), NOMINAL)


def draws(key, count=1500, **dispersion):
    made = plan(vary={key: dispersion})
    return np.array([made.inputs(run)[key] for run in range(count)])


def assert_follows(values, cdf):
    assert stats.kstest(values, cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("dispersion", "expected"),
    [
        ({"type": "normal", "sigma": 2}, stats.norm(10, 2)),
        ({"type": "normal", "sigma": 2, "mean": -1, "truncate": 1.5}, stats.truncnorm(-1.5, 1.5, -1, 2)),
        ({"type": "normal", "sigma": 0.05, "mode": "relative"}, stats.norm(10, 0.5)),
        ({"type": "normal", "sigma": 1, "mean": 2, "mode": "offset"}, stats.norm(12, 1)),
        ({"type": "uniform", "low": 1, "high": 4}, stats.uniform(1, 3)),
        ({"type": "uniform", "within": 2}, stats.uniform(8, 4)),
        ({"type": "uniform", "low": -0.1, "high": 0.3, "mode": "relative"}, stats.uniform(9, 4)),
        ({"type": "triangular", "low": 1, "peak": 2, "high": 5}, stats.triang(0.25, 1, 4)),
        ({"type": "log_uniform", "low": 0.01, "high": 50}, stats.loguniform(0.01, 50)),
        ({"type": "log_normal", "sigma": 0.4}, stats.lognorm(0.4, scale=10)),
    ],
)
def test_numbers_follow_scipys_distributions(dispersion, expected):
    assert_follows(draws("x", **dispersion), expected.cdf)


def test_components_are_independent():
    values = draws("v", type="normal", sigma=[1, 2, 0.5])
    assert_follows(((values - NOMINAL["v"]) / [1, 2, 0.5]).ravel(), stats.norm.cdf)
    assert np.corrcoef(values.T) == pytest.approx(np.eye(3), abs=0.1)


def test_choices_keep_their_weights_and_integers_their_ends():
    picked = draws("x", type="choice", values=["a", "b", "c"], weights=[1, 0, 3]).tolist()
    assert "b" not in picked
    assert stats.binomtest(picked.count("a"), len(picked), 0.25).pvalue > 1e-3
    assert set(draws("x", 100, type="integer", low=-1, high=2)) == {-1, 0, 1, 2}


def test_a_disc_is_filled_evenly_and_its_axis_has_a_range_of_its_own():
    axis = np.array([2, -1, 2]) / 3
    offsets = draws("v", 600, type="disc", radius=0.1, axis=[2, -1, 2]) - NOMINAL["v"]
    assert offsets @ axis == pytest.approx(0, abs=1e-14)
    assert_follows(np.sum(offsets**2, axis=1), stats.uniform(0, 0.1**2).cdf)
    assert_follows(offsets @ [0.5**0.5, 0, -(0.5**0.5)], stats.semicircular(0, 0.1).cdf)
    velocities = draws("v", 600, type="disc", radius=0.04, axis=[0, 0, -5], along=[0.05, 0.1])
    assert_follows(-velocities[:, 2], stats.uniform(0.05, 0.05).cdf)
    assert_follows(velocities[:, 1], stats.semicircular(3, 0.04).cdf)


def test_an_orientation_can_be_bounded_about_each_of_its_own_axes():
    drawn = draws("q", 600, type="orientation", about_each_axis=[0.07, 0.02, 0])
    turns = (TURNED.inv() * Rotation.from_quat(drawn)).as_rotvec()
    assert_follows((turns[:, :2] / [0.07, 0.02]).ravel(), stats.uniform(-1, 2).cdf)
    assert turns[:, 2] == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize(
    ("dispersion", "cause"),
    [
        ({"type": "disc", "radius": 1, "axis": [0, 0, 0]}, "axis: has no direction"),
        ({"type": "disc", "radius": 1, "axis": [0, 0, 1], "along": [2, 1]}, "along: is out of order"),
        ({"type": "orientation", "within": 1, "about_each_axis": 1}, "about_each_axis: cannot go with `within`"),
    ],
)
def test_a_spatial_dispersion_that_means_nothing_is_refused(dispersion, cause):
    with pytest.raises(InputError, match=cause):
        plan(vary={"v": dispersion})


def test_directions_and_balls_are_filled_evenly():
    sphere = draws("v", 600, type="direction")
    assert np.linalg.norm(sphere, axis=1) == pytest.approx(5)
    for axis in np.eye(3):
        assert_follows(sphere @ axis, stats.uniform(-5, 10).cdf)
    cone = draws("v", 600, type="direction", within=0.3, length=1)
    assert_follows(cone @ [0, 0.6, 0.8], stats.uniform(math.cos(0.3), 1 - math.cos(0.3)).cdf)
    ball = draws("v", 600, type="ball", radius=2)
    assert_follows(np.linalg.norm(ball - NOMINAL["v"], axis=1), lambda radius: (radius / 2) ** 3)


def test_orientations_are_spread_evenly_or_about_the_nominal():
    anywhere = Rotation.from_quat(draws("q", 600, type="orientation"))
    reference = Rotation.random(3000, np.random.default_rng(0))
    assert stats.ks_2samp((TURNED * anywhere).magnitude(), reference.magnitude()).pvalue > 1e-3
    near = TURNED.inv() * Rotation.from_quat(draws("q", 600, type="orientation", within=0.5))
    assert_follows(near.magnitude(), lambda angle: (angle - np.sin(angle)) / (0.5 - math.sin(0.5)))
    normal = TURNED.inv() * Rotation.from_quat(draws("q", 600, type="orientation", sigma=0.1))
    assert_follows(normal.as_rotvec().ravel(), stats.norm(0, 0.1).cdf)


def test_a_draw_depends_only_on_the_seed_the_run_and_the_key():
    x = {"x": {"type": "normal", "sigma": 1}}
    longer = plan(runs=50, vary={"v": {"type": "ball", "radius": 1}} | x)
    assert plan(vary=x).inputs(3)["x"] == longer.inputs(3)["x"] != plan(seed=1, vary=x).inputs(3)["x"]
    assert len({longer.job(run).changes[0].value for run in range(50)}) == 50


def test_a_bare_grid_has_every_combination_and_keeps_the_seed():
    made = plan(runs=None, grid={"x": ["a", "b"], "zero": {"low": 0.1, "high": 10, "count": 3, "log": True}})
    found = [tuple(made.inputs(run).values()) for run in range(made.keys.count)]
    assert found == [(x, y) for x in "ab" for y in (0.1, 1, 10)]
    assert [change.key for change in made.job(0).changes] == ["x", "zero"]


def test_patterns_and_components_reach_what_the_file_leaves_out():
    vary = {
        "models.*.links.*.mass": {"type": "uniform", "within": 0.1, "mode": "relative"},
        "models.0.links.l1.mass": {"type": "choice", "values": [7]},
        "models.a.position[1]": {"type": "choice", "values": [-5]},
    }
    scenario = Document(Path("/study/s.yaml"), {"models": [{"name": "a"}]})
    model = changed(scenario, plan(vary=vary).job(0).changes).data["models"][0]
    assert model["position"] == [1, -5, 3]
    assert model["links"] == {"l1": {"mass": 7}, "l2": {"mass": pytest.approx(100, abs=10)}}


def test_a_pattern_passes_over_joints_that_mimic_and_links_with_no_mass(tmp_path):
    follower = joint("k", "a", "c", inner='<mimic joint="j"/>')
    hand = link("hand", 0), joint("wrist", "c", "hand", "fixed")
    craft = robot(*map(link, "abc"), joint("j", "a", "b"), follower, *hand)
    nominal = nominal_values(load_quietly(write_scenario(tmp_path, craft)))
    assert [found.key for found in look_up(nominal, "models.*.joint_positions.*")] == ["models.craft.joint_positions.j"]
    assert [found.place[3] for found in look_up(nominal, "models.craft.links.*.mass")] == ["a", "b", "c"]


def test_a_flexible_link_is_varied_about_its_whole_mass_and_its_own_keys(tmp_path):
    beam = {"length": 5, "bending_stiffness": 2e4, "torsional_stiffness": 1e4}
    craft = {"xml": on_bus(rod("part", 20, 5)), "links": {"part": {"beam": beam}}}
    nominal = nominal_values(load_quietly(write_scenario(tmp_path, craft)))
    assert [found.value for found in look_up(nominal, "models.craft.links.*.mass")] == [900, 20]
    assert look_up(nominal, "models.craft.links.part.beam.torsional_stiffness")[0].value == 1e4


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"vary": {"x": {"type": "normall"}}}, "Did you mean 'normal'"),
        ({"vary": {"x": {"type": "uniform", "low": 1}}}, "`low` and `high`"),
        ({"vary": {"x": {"type": "uniform", "low": 2, "high": 1}}}, "out of order"),
        ({"vary": {"y": {"type": "normal", "sigma": 1}}}, "vary.y: has no number in the scenario"),
        ({"vary": {"zero": {"type": "normal", "sigma": 1, "mode": "relative"}}}, "is zero"),
        ({"vary": {"v": {"type": "normal", "sigma": [1, 2]}}}, "lists of 2 and 3"),
        ({"vary": {"x": {"type": "orientation", "within": 0.1}}}, "not a list of 4"),
        ({"vary": {"q": {"type": "orientation", "within": 30}}}, "less than or equal to 3.14"),
        ({"vary": {"models.a.links.l3.mass": {"type": "normal", "sigma": 1}}}, "Known: l1, l2"),
        ({"vary": {"y.*": {"type": "normal", "sigma": 1}}}, "matches nothing"),
        ({"grid": {"x": [1]}, "vary": {"x": {"type": "normal", "sigma": 1}}}, "swept twice"),
        ({"grid": {"models.0.position": [1], "models.a.position": [2]}}, "swept twice"),
        ({"grid": {"v.1": [1]}, "vary": {"v": {"type": "ball", "radius": 1}}}, "grid.v.1: is part of v"),
        ({"grid": {key: {"low": 0, "high": 1, "count": 10**5} for key in "abc"}}, "over the limit of 100,000"),
        ({"format": 2, "new_key": 1}, "upgrade onorbit"),
        ({"runs": None}, "runs: is missing"),
        ({"metrics": [{"name": "m", "measure": "speed", "of": "a", "below": 1}]}, "has no bound"),
    ],
)
def test_bad_sweeps_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        plan(**keys)


def test_a_scenario_is_told_from_a_sweep():
    with pytest.raises(InputError, match="is a scenario, not a sweep"):
        validate(SweepKeys, Document(Path("s.yaml"), {"duration": 1, "models": []}))


@pytest.mark.parametrize(
    ("key", "mass", "center"),
    [("mass_scale", 13, 0), ("mass", 12.12, 0), ("center.0", 12, 0.1), ("inertia_scale", 12, 0)],
)
def test_varying_one_link_keeps_what_a_glob_gave_it(tmp_path, key, mass, center):
    craft = {"xml": robot(link("a", 10), link("b", 1), joint("j", "a", "b")), "links": {"*": {"mass_scale": 1.2}}}
    path = write_scenario(tmp_path, craft)
    vary = {f"models.craft.links.a.{key}": {"type": "uniform", "low": 0.1, "high": 0.1 + 1e-12, "mode": "offset"}}
    document = Document(tmp_path / "sweep.yaml", {"scenario": path.name, "runs": 1, "vary": vary})
    swept = SweepPlan(document, validate(SweepKeys, document), nominal_values(load_quietly(path)))
    sim = load_quietly(path, overrides={change.key: change.value for change in swept.job(0).changes})
    inertials = [one.inertial for one in sim.models["craft"]._description.links]
    assert [one.mass for one in inertials] == pytest.approx([mass, 1.2])
    assert inertials[0].center[0] == pytest.approx(center)
