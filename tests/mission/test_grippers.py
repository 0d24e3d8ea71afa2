import numpy as np
import pytest
from scenes import history, joint, limit, link, robot, simulate
from scipy.spatial.transform import Rotation

import onorbit
from validation import capture_cases

BODY = robot(link("base", 10, (1, 2, 2.5)))


def test_momentum_and_the_joined_spin_meet_their_closed_forms():
    for case in capture_cases.cases():
        print(case)
        assert case.error <= case.limit, case


def pair(other, **gripper):
    sim = simulate({"xml": BODY, "grippers": {"hand": {"frame": "base", **gripper}}}, {"xml": BODY, **other})
    return sim, sim.device("craft_hand")


@pytest.mark.parametrize(
    ("target", "gripper", "latches"),
    [
        ({"position": [0.019, 0, 0]}, {}, True),
        ({"position": [0.021, 0, 0]}, {}, False),
        ({"position": [1.01, 0, 0]}, {"position": [1, 0, 0]}, True),
        ({"orientation": Rotation.from_rotvec([0, 0, 0.11]).as_quat()}, {}, False),
        ({"orientation": Rotation.from_rotvec([0, 0, 2]).as_quat()}, {"ignore_roll": True}, True),
        ({"orientation": Rotation.from_rotvec([0.11, 0, 0]).as_quat()}, {"ignore_roll": True}, False),
        ({"velocity": [0, 0.049, 0]}, {}, True),
        ({"velocity": [0, 0.051, 0]}, {}, False),
        ({"angular_velocity": [0.11, 0, 0]}, {}, False),
    ],
)
def test_it_latches_only_within_every_tolerance(target, gripper, latches):
    _, hand = pair(target, **gripper)
    assert np.isnan(hand.read().distance)
    assert hand.capture("craft1::base") == latches
    assert (hand.read().latched, hand.read().armed) == (latches, not latches)


def relative_pose(motions):
    back = Rotation.from_quat(motions[:, 0, 3:7]).inv()
    turn = (back * Rotation.from_quat(motions[:, 1, 3:7])).as_rotvec()
    return np.hstack([back.apply(motions[:, 1, :3] - motions[:, 0, :3]), turn])


@pytest.mark.parametrize("seed", range(4))
def test_it_holds_the_pose_that_it_found_with_no_jump(seed):
    rng = np.random.default_rng(seed)
    first, second = (
        {"xml": BODY, "position": rng.normal(size=3), "orientation": Rotation.random(rng=rng).as_quat()} for _ in "ab"
    )
    hand = {"frame": "base", "position": rng.normal(size=3), "distance": 10, "angle": 4, "target": "craft1::base"}
    sim = simulate(first | {"grippers": {"hand": hand}, "angular_velocity": [0.002, 0, 0.003]}, second)
    poses = relative_pose(history(sim, 30).links)
    assert sim.device("craft_hand").latched
    np.testing.assert_allclose(poses - poses[0], 0, atol=1e-4)
    np.testing.assert_allclose(poses[-1], poses[0], atol=1e-8)


def test_it_takes_one_target_lets_go_and_takes_another():
    ball = robot(link("base", 10, shape='<sphere radius="0.5"/>'))
    keys = {"frame": "base", "target": "craft1::base", "distance": 1.01, "speed": 1}
    others = {"xml": ball, "position": [0, 1.002, 0]}, {"xml": ball, "position": [0, -3, 0]}
    sim = simulate({"xml": ball, "position": [0, 0, 0], "grippers": {"hand": keys}}, *others)
    hand, pull = sim.device("craft_hand"), sim.device("craft_base_link")
    with pytest.raises(onorbit.InputError, match="Release it"):
        hand.capture("craft2::base")
    pull.set_wrench([0, -2, 0])
    sim.advance(1)
    assert sim.model("craft1").momentum.linear[1] < -0.9  # pulled, which only the latch can do
    hand.release()
    left = sim.model("craft1").momentum.linear
    assert not hand.capture("craft2::base")
    pull.set_wrench([0, -2, 0])
    sim.advance(20)
    assert hand.latched
    np.testing.assert_allclose(sim.model("craft1").momentum.linear, left, atol=1e-12)
    assert np.linalg.norm(sim.model("craft2").momentum.linear) > 0.3


def test_shapes_that_overlap_do_not_fight_the_latch_and_touch_again_after_it():
    ball = robot(link("base", 10, shape='<sphere radius="0.5"/>'))
    keys = {"frame": "base", "target": "craft1::base", "distance": 1}
    sim = simulate({"xml": ball, "grippers": {"hand": keys}}, {"xml": ball, "position": [0.995, 0, 0]})
    sim.advance(1)
    assert sim.device("craft_hand").read().distance == pytest.approx(0.995, abs=1e-9)
    sim.device("craft_hand").release()
    sim.advance(1)
    assert sim.device("craft_hand").read().distance == pytest.approx(0.995, abs=1e-9)
    sim.state["craft1.velocity"] = [-0.1, 0, 0]
    sim.advance(1)
    assert sim.device("craft_hand").read().distance > 0.995


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"frame": "bsae"}, "frame: .*Did you mean 'base'"),
        ({"target": "craft1::bsae"}, "target: .*Did you mean 'craft1::base'"),
        ({"target": "craft::base"}, "target: .*itself"),
        ({"orientation": [0, 0, 0, 0]}, "orientation: is not a rotation"),
    ],
)
def test_a_bad_gripper_is_refused(keys, message):
    with pytest.raises(onorbit.InputError, match=message):
        pair({}, **keys)


@pytest.mark.parametrize(("push", "holds"), [(30, True), (60, False)])
def test_fingers_hold_a_body_by_friction_up_to_coulombs_limit(push, holds):
    """Two fingers press with 20 N each and μ = 1, so they can pass on 40 N."""
    pad = '<box size="0.04 0.01 0.04"/>'
    parts = ['<link name="world"/>', link("palm", 2), joint("lift", "world", "palm", "prismatic", inner=limit())]
    for name, side in (("left", 1), ("right", -1)):
        slide = joint(
            name,
            "palm",
            f"{name}_pad",
            "prismatic",
            (0, 0.04 * side, 0),
            axis=(0, -side, 0),
            inner=limit(0, 0.03, 20, 5),
        )
        parts += [link(f"{name}_pad", 0.02, [1e-5] * 3, shape=pad), slide]
    sim = simulate(robot(*parts), robot(link("bar", 40, (3, 3, 1), shape='<box size="0.03 0.05 0.5"/>')))
    for name in ("left", "right"):
        sim.joint(f"craft::{name}").set_position(0.03, effort=20)
    sim.advance(1)
    sim.joint("craft::lift").set_effort(push)
    sim.advance(0.1)
    slip = sim.joint("craft::lift").velocity - sim.model("craft1").state("world").velocity[2]
    assert slip == pytest.approx(0 if holds else ((push - 40) / 2.04 - 40 / 40) * 0.1, abs=1e-3, rel=0.05)


def test_a_link_does_not_touch_its_target_until_its_last_gripper_lets_go():
    ball = robot(link("base", 10, shape='<sphere radius="0.1"/>'))
    keys = {"frame": "base", "position": [0.19, 0, 0], "target": "craft1::base"}
    target = {"xml": ball, "position": [0.19, 0, 0], "sensors": {"skin": {"type": "contact"}}}
    sim = simulate({"xml": ball, "grippers": {"left": keys, "right": keys}}, target)
    for name, touches in (("craft_left", False), ("craft_right", True)):
        sim.advance(0.1)
        sim.device(name).release()
        sim.state["craft1.velocity"] = sim.state["craft.velocity"] - [0.1, 0, 0]
        sim.advance(0.01)
        assert sim.device("craft1_skin_sensor").read().touching == touches


def test_a_blank_name_and_a_release_that_is_text_are_refused():
    with pytest.raises(onorbit.InputError, match="not a gripper's name"):
        simulate({"xml": BODY, "grippers": {"": {"frame": "base"}}})
    phase = {"name": "hold", "set": {"craft_hand": {"capture": "craft1::base", "release": "never"}}}
    with pytest.raises(onorbit.InputError, match="release: expected true or false"):
        simulate({"xml": BODY, "grippers": {"hand": {"frame": "base"}}}, BODY, phases=[phase])
