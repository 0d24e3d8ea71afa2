"""The example `flexible`, with its variants."""

import pytest
from scenes import load_quietly

import onorbit
from onorbit.results.variants import load_variants


@pytest.fixture(scope="module")
def verdicts():
    sim = load_quietly(onorbit.example_path("flexible"))
    runs = {"shaped": sim, **load_variants(sim)}
    for run in runs.values():
        run.advance(100)
    return {name: {verdict.name: verdict for verdict in run.mission.verdicts} for name, run in runs.items()}


def test_the_shaped_moves_meet_every_requirement(verdicts):
    assert [verdict.status for verdict in verdicts["shaped"].values()] == ["passed"] * 5


def test_plain_moves_load_the_craft_twice_as_hard_and_leave_the_wings_ringing(verdicts):
    for name in ("wings at rest", "wing root", "shoulder"):
        assert verdicts["plain"][name].status == "failed"
        assert verdicts["plain"][name].value > 2 * verdicts["shaped"][name].value


def test_a_rigid_model_misses_the_ringing_and_understates_the_wing_s_load(verdicts):
    assert verdicts["rigid"]["wings at rest"].value < 1e-3 * verdicts["plain"]["wings at rest"].value
    assert verdicts["rigid"]["wing root"].value < 0.8 * verdicts["plain"]["wing root"].value
