import math

import numpy as np
import pytest
from base_craft import TURNED, base, rockets, statuses, wheels
from cmg_scenes import BUS, INERTIA, REAL_GIMBAL, ROTOR, TRAP, cmg, held_against, pyramid
from scenes import angle_between, load_quietly, simulate

import onorbit
from onorbit import InputError
from onorbit.results.variants import load_variants


def fly(controller, **craft):
    control = {"c": {"type": "attitude", "model": "craft", **controller}}
    return simulate({"xml": BUS, "cmgs": pyramid(), **craft}, step=0.05, control=control)


def cluster(sim):
    return sim.device("craft::cmgs").outputs["cluster"].read()


@pytest.mark.parametrize("gimbal", [{}, REAL_GIMBAL, {"max_gimbal_acceleration": 0.05}])
def test_it_slews_on_cmgs(gimbal):
    sim = fly({"target": {"orientation": TURNED}}, cmgs=pyramid(**gimbal))
    assert statuses(sim, 1100).tracking_angle_error.max() < 0.002
    assert angle_between(base(sim).orientation, TURNED) < 1e-5


def test_only_the_escape_gets_past_an_elliptic_singularity():
    trapped, free = (held_against([1, 0, 0], pyramid(), steering={"escape": each}) for each in (False, True))
    errors = [statuses(sim, 80).angle_error.max() for sim in (trapped, free)]
    assert cluster(trapped).momentum[0] == pytest.approx(TRAP, rel=1e-3)
    assert errors[0] == pytest.approx((80 - TRAP) ** 2 / 2 / INERTIA[0], rel=0.05)
    assert cluster(free).momentum[0] == pytest.approx(80, rel=0.02)
    assert errors[1] < 1e-3


@pytest.mark.parametrize("seed", range(4))
def test_it_gathers_most_of_what_the_cluster_can_hold_in_any_direction(seed):
    direction = np.random.default_rng(seed).normal(size=3)
    torque = direction / np.linalg.norm(direction)
    sim = held_against(torque, pyramid(**REAL_GIMBAL))
    assert statuses(sim, 2.7 * ROTOR).angle_error.max() < 0.005
    assert cluster(sim).momentum == pytest.approx(2.7 * ROTOR * torque, abs=1)


def test_a_full_cluster_stays_full_and_says_so():
    sim = held_against([0, 0, 2], pyramid())
    sim.advance(100)
    assert statuses(sim, 20).saturated.all()
    assert sim.device("craft::cmgs").read().angle == pytest.approx([math.pi / 2] * 4, abs=1e-3)


def test_null_motion_leaves_the_neighbourhood_of_a_singularity_with_no_torque():
    sim = fly({}, cmgs=pyramid([0.45, -0.45, 0.45, -0.45]))
    before = cluster(sim)
    assert statuses(sim, 60).angle_error.max() < 1e-5
    assert cluster(sim).singularity_measure > 2 * before.singularity_measure
    assert cluster(sim).momentum == pytest.approx(before.momentum, abs=1e-3)


def test_the_others_take_over_from_a_gimbal_at_its_stop():
    cmgs = pyramid()
    cmgs[0]["gimbal_limits"] = [-0.1, 0.1]
    sim = held_against([0, 0, 1], cmgs)
    assert not statuses(sim, 40).saturated.any()
    assert sim.device("craft::cmgs").read().angle[0] == pytest.approx(0.1)


@pytest.mark.parametrize("fault", [{"type": "stuck"}, {"type": "runaway", "rate": 0.01}, {"type": "dead"}])
def test_a_known_fault_is_made_up_for_at_once(fault):
    cmgs = pyramid(spin_down_time=200)
    cmgs[0]["fault"] = fault
    known, unknown = (held_against([0, 0, 0.01], cmgs, detect_faults=each) for each in (True, False))
    errors = [statuses(sim, 30).angle_error.max() for sim in (known, unknown)]
    assert errors[0] < min(1e-5, errors[1])


def test_a_scissored_pair_turns_one_axis():
    pair = [cmg(f"c{side}", gimbal_axis=[1, 0, 0], spin_axis=[0, side, 0]) for side in (1, -1)]
    goal = [0, 0, math.sin(0.1), math.cos(0.1)]
    sim = fly({"controlled": ["rz"], "target": {"orientation": goal}}, cmgs=pair)
    sim.advance(200)
    assert angle_between(base(sim).orientation, goal) < 1e-5
    assert not [note for note in sim.notes if note.is_warning]


@pytest.mark.parametrize("kind", ["attitude", "flight"])
def test_thrusters_unload_them(kind):
    sim = fly({"type": kind, "unloading": 0.02}, cmgs=pyramid([0.3] * 4), thrusters=rockets())
    stored = cluster(sim).momentum
    assert statuses(sim, 50).angle_error.max() < 1e-5
    assert cluster(sim).momentum == pytest.approx(stored / math.e, rel=2e-3, abs=1e-6)


def test_rate_damping_stores_a_spin_in_them():
    sim = fly({"type": "rate_damping"}, angular_velocity=[0.01, 0, 0])
    sim.advance(60)
    assert np.linalg.norm(base(sim).angular_velocity) < 1e-8
    assert np.linalg.norm(cluster(sim).momentum) == pytest.approx(0.01 * INERTIA[0])


@pytest.mark.parametrize("used", ["cmgs", "wheels"])
def test_with_both_kinds_it_turns_one_and_allows_for_the_momentum_of_the_other(used):
    target = {"orientation": [math.sin(0.1), 0, 0, math.cos(0.1)], "angular_speed": 1e-3, "angular_acceleration": 1e-5}
    both = {"cmgs": pyramid([0.1] * 4), "wheels": wheels(speed=300, max_speed=2000)}
    sim = fly({"torque_from": used, "target": target}, **both)
    assert statuses(sim, 150).tracking_angle_error.max() < 2e-6
    assert (sim.device("craft::cmgs").read().angle == 0.1).all() == (used == "wheels")
    assert sim.device("craft::wheels").read().torque.any() == (used == "wheels")


def test_a_snapshot_in_the_middle_of_an_escape_goes_on_alike(tmp_path):
    sim = held_against([1, 0, 0], pyramid(**REAL_GIMBAL))
    sim.advance(TRAP + 1)
    assert sim.device("c")._actuation.wheels.escaping >= 0
    sim.snapshot().save(tmp_path / "moment")
    opened = onorbit.load_snapshot(tmp_path / "moment")
    for each in (sim, opened):
        each.advance(10)
    assert (opened.device("craft::cmgs").read().angle == sim.device("craft::cmgs").read().angle).all()


def test_switched_off_it_stops_the_gimbals():
    sim = held_against([1, 0, 0], pyramid())
    sim.advance(5)
    sim.device("c").update(active=False)
    sim.advance(1)
    assert not sim.device("craft::cmgs").read().rate.any()


@pytest.mark.parametrize(
    ("keys", "message"), [({"torque_from": "cmgs"}, "no CMGs"), ({"steering": {}}, "steers no CMGs")]
)
def test_keys_for_cmgs_need_cmgs(keys, message):
    with pytest.raises(InputError, match=message):
        fly(keys, cmgs=[], wheels=wheels())


def test_the_station_passes_through_a_singularity_that_traps_plain_steering():
    sim = load_quietly(onorbit.example_path("station"))
    tap, trapped = sim.device("station::cmgs").outputs["cluster"].tap(2), load_variants(sim)["trapped"]
    sim.advance(900)
    trapped.advance(350)
    assert tap.drain().singularity_measure.min() < 0.05
    assert [verdict.status for verdict in sim.mission.verdicts] == ["passed"] * 3
    assert trapped.mission.verdicts[0].value > 50 * sim.mission.verdicts[0].value
