"""`step: auto`, and the brakes that let a parked arm take long steps."""

import numpy as np
import pytest
from scenes import LOW_ORBIT, angle_between, history, joint, limit, link, load_quietly, robot, rotor, simulate

import onorbit

BALL = robot(link("base", shape='<sphere radius="0.05"/>'))
ARM = robot(
    link("base", 50, (4, 5, 6)),
    link("upper", 5, center=(0.5, 0, 0)),
    link("lower", 3, center=(0.4, 0, 0)),
    joint("shoulder", "base", "upper", xyz=(0.5, 0, 0)),
    joint("elbow", "upper", "lower", xyz=(1, 0, 0), axis=(0, 1, 0)),
)
TUMBLING = {"xml": ARM, "position": [3, 4, 5], "angular_velocity": [0.02, 0.05, -0.03]}


def long_steps(sim):
    return sim._engine.long_steps


def test_samples_from_inside_long_steps_match_a_fixed_run():
    automatic, fixed = (simulate(TUMBLING, orbit=LOW_ORBIT, step=step) for step in ("auto", 0.01))
    first, second = history(automatic, 100, rate=10), history(fixed, 100, rate=10)
    np.testing.assert_array_equal(first.time, second.time)
    np.testing.assert_allclose(first.links, second.links, rtol=0, atol=1e-7)
    assert long_steps(automatic).count < 100
    assert "automatic steps" in automatic.summary_lines()[0]


def test_the_error_follows_the_tolerance():
    def attitude(**keys):
        sim = simulate(TUMBLING, **keys)
        sim.advance(200)
        return sim.link("craft::lower").state("world").orientation

    exact = attitude(step=0.01)
    errors = [angle_between(attitude(step="auto", tolerance=tolerance), exact) for tolerance in (1e-5, 1e-8, 1e-11)]
    assert errors[0] > 30 * errors[1] > 900 * errors[2]
    assert errors[2] < 1e-8


def test_stops_are_exact_and_change_no_bit():
    whole, split = (simulate(TUMBLING, orbit=LOW_ORBIT, step="auto") for _ in range(2))
    whole.advance(1500)
    split.advance(1)
    split.tap(3)
    for time in [*np.sort(np.random.default_rng(0).uniform(1, 1500, 100)), 1500]:
        split.advance(time - split.time)
        assert split.time == pytest.approx(time, abs=1e-9)
        assert split.orbit.position is not None
    np.testing.assert_array_equal(*(sim.link("craft::lower").state("world").position for sim in (whole, split)))


def test_commands_between_ticks_act_from_their_own_time():
    sim = simulate(rotor(0.5), step="auto")
    for seconds, effort in ((7.123456, 1), (0.003, -2), (0.001, 0), (20, 0)):
        sim.advance(seconds)
        sim.joint("craft::j").set_effort(effort)
    assert sim.joint("craft::j").velocity == pytest.approx((0.003 - 2 * 0.001) / 0.5, rel=1e-9)


def test_steps_land_on_controller_ticks_waypoints_and_lapses():
    blip = [{"time": time, "efforts": [effort]} for time, effort in ((300, 0), (300.05, 1), (300.1, 0))]
    trajectory = {"joints": ["j"], "interpolation": "linear", "points": blip}
    sim = simulate({"xml": rotor(0.5), "trajectories": [trajectory]}, {"xml": BALL, "position": [9, 0, 0]}, step="auto")
    seen = []
    sim.attach_controller(lambda sim: seen.append(sim.time), 1 / 70)
    sim.advance(100)
    sim.device("craft1_base_link").set_wrench([0.01, 0, 0])
    sim.advance(400)
    assert seen == pytest.approx(np.arange(0, 500, 70))
    assert sim.joint("craft::j").velocity == pytest.approx(0.05 / 0.5, rel=1e-9)
    assert sim.model("craft1").momentum.linear[0] == pytest.approx(0.01, rel=1e-9)
    assert long_steps(sim).ticks_spanned > 49_900


@pytest.mark.parametrize("seed", range(6))
def test_a_small_ball_from_far_away_does_not_tunnel(seed):
    rng = np.random.default_rng(seed)
    distance, speed = rng.uniform(20, 300), rng.uniform(0.1, 3)
    sim = simulate(BALL, {"xml": BALL, "position": [-distance, 0, 0], "velocity": [speed, 0, 0]}, step="auto")
    sim.advance(2 * distance / speed)
    assert sim.model("craft").state("world").velocity[0] > speed / 2
    assert long_steps(sim).ticks_spanned > 0.98 * sim.time / 0.01


def test_a_ball_that_starts_at_rest_and_is_pushed_does_not_tunnel():
    sim = simulate(BALL, {"xml": BALL, "position": [-50, 0, 0]}, step="auto")
    sim.advance(500)
    pushed = sim.device("craft1_base_link")
    pushed.timeout = 1000
    pushed.set_wrench([0.01, 0, 0])
    sim.advance(200)
    assert sim.model("craft").state("world").velocity[0] > 0.5


def test_a_joint_limit_is_met_as_with_fixed_steps():
    model = {"xml": rotor(1, limit(-1, 1), "revolute"), "joint_velocities": {"j": 0.01}}
    automatic, fixed = (history(simulate(model, step=step), 300, rate=1) for step in ("auto", 0.01))
    np.testing.assert_allclose(automatic.joint_positions, fixed.joint_positions, atol=1e-6)


def test_an_armed_gripper_does_not_miss_a_passing_target():
    hand = {"frame": "base", "target": "craft1::base", "speed": 1}
    body = robot(link("base"))
    passing = {"xml": body, "position": [-100, 0.01, 0], "velocity": [0.5, 0, 0]}
    sim = simulate({"xml": body, "grippers": {"hand": hand}}, passing, step="auto")
    sim.advance(300)
    assert sim.device("craft_hand").latched


def test_a_brake_stops_a_joint_keeps_momentum_and_gives_way_to_a_command():
    sim = simulate(TUMBLING | {"joint_velocities": {"shoulder": 0.3, "elbow": -0.2}})
    sim.advance(1)
    shoulder, before = sim.joint("craft::shoulder"), sim.model("craft").momentum
    parked = shoulder.position
    shoulder.brake()
    sim.joint("craft::elbow").set_position(1)
    np.testing.assert_allclose(sim.model("craft").momentum, before, atol=1e-12)
    sim.advance(10)
    assert shoulder.position == pytest.approx(parked, abs=1e-14)
    np.testing.assert_allclose(sim.model("craft").momentum, before, atol=1e-4)
    shoulder.set_position(0)
    sim.advance(5)
    assert shoulder.position == pytest.approx(0, abs=1e-3)


def test_a_braked_arm_with_friction_and_a_mimic_joint_flies_as_one_rigid_body():
    def craft(kind):
        rub, mimic = '<dynamics friction="0.1" damping="50"/>', '<mimic joint="a"/>' * (kind != "fixed")
        joints = [
            joint("a", "base", "one", kind, (1, 0, 0), inner=rub),
            joint("b", "base", "two", kind, (0, 1, 0), inner=mimic),
        ]
        return TUMBLING | {"xml": robot(link("base", 9, (1, 2, 2.5)), link("one"), link("two"), *joints)}

    braked = simulate(craft("continuous") | {"brakes": "*", "servos": {"*": {}}}, step="auto")
    rigid = simulate(craft("fixed"), step="auto")
    np.testing.assert_allclose(history(braked, 300, 1).links, history(rigid, 300, 1).links, atol=1e-7)
    assert long_steps(braked).count < 200


def test_bad_brakes_are_refused():
    trajectory = {"joints": ["j"], "points": [{"time": 1, "positions": [1]}]}
    with pytest.raises(onorbit.InputError, match="follows a trajectory"):
        simulate({"xml": rotor(), "brakes": ["j"], "trajectories": [trajectory]})
    with pytest.raises(onorbit.InputError, match="no moving joint 'k'"):
        simulate({"xml": rotor(), "brakes": "k"})


def test_drag_read_inside_a_long_step_is_that_of_a_fixed_run():
    parked = {"models.0.trajectories": [], "models.0.brakes": "*", "models.0.angular_velocity": [0.001, 0.002, 0]}
    runs = (load_quietly(onorbit.example_path("ets7"), parked | {"step": step}) for step in ("auto", 0.05))
    automatic, fixed = (history(sim, 600, rate=1).wrenches["drag"][..., :3].sum(axis=1) for sim in runs)
    assert (np.linalg.norm(automatic - fixed, axis=1) / np.linalg.norm(fixed, axis=1)).max() < 0.02
