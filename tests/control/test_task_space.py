"""Task-space control on a servicer whose base floats."""

import numpy as np
import pytest
from scenes import LOW_ORBIT, history, joint, limit, link, robot, simulate
from scipy.spatial.transform import Rotation

from validation.control_cases import CHECKS, LEVELS, turn_since_start
from validation.control_scenes import arm, controlled, hand, motion_of, moved_by, servicer

each_level = pytest.mark.parametrize("level", LEVELS)


def seen_from(sim, observer, name):
    near, far = hand(sim, observer), hand(sim, name)
    back = Rotation.from_quat(near.orientation).inv()
    return back.apply(far.position - near.position), back * Rotation.from_quat(far.orientation)


@pytest.mark.parametrize("check", CHECKS)
def test_control_meets_its_validation_cases(check):
    for case in check():
        print(case)
        assert case.error <= case.limit, case


@each_level
def test_a_hand_follows_a_frame_on_a_tumbling_craft_while_its_own_base_spins(level):
    start = hand(simulate(servicer()))
    parts = link("body", 400, (40, 50, 70)), link("grip", 0), joint("g", "body", "grip", "fixed", (0, 0.2, 0))
    other = {"xml": robot(*parts), "position": start.position, "orientation": start.orientation}
    other["angular_velocity"] = [0.02, 0.01, 0.03]
    target = {"frame": "craft1::grip", "offset": {"position": [0, 0, -0.1]}}
    own = servicer(angular_velocity=[0, 0.005, 0.01])
    sim = controlled(own, other, level=level, target=target, scene={"orbit": LOW_ORBIT})
    sim.advance(10)
    position, attitude = seen_from(sim, "craft1::grip", "craft::hand")
    assert np.linalg.norm(position - [0, 0, -0.1]) < 1e-4
    assert attitude.magnitude() < 1e-4
    assert sim.device("arm").read().position_error == pytest.approx(np.linalg.norm(position - [0, 0, -0.1]))


@each_level
def test_a_target_on_its_own_light_base_is_met(level):
    light = servicer() | {"xml": robot(link("base", 10, (2, 2, 2)), *arm())}
    sim = controlled(light, level=level, target={"frame": "base", "position": [0.7, 0.3, 1.1], "orientation": "hold"})
    sim.advance(9)
    np.testing.assert_allclose(seen_from(sim, "craft::base", "craft::hand")[0], [0.7, 0.3, 1.1], atol=1e-5)


@each_level
def test_two_hands_move_at_once(level):
    two = servicer(arm("a", (0, 0.4, 0.5)), arm("b", (0, -0.4, 0.5)), prefixes=("a", "b"))
    hands = {"left": "ahand", "right": {"frame": "bhand", "controlled": "position"}}
    sim = controlled(two, level=level, hands=hands)
    left, right = hand(sim, "craft::ahand"), hand(sim, "craft::bhand")
    sim.device("arm").update(targets={"right": {"position": right.position + np.array([-0.2, -0.2, 0.1])}})
    samples = history(sim, 7)
    np.testing.assert_allclose(hand(sim, "craft::bhand").position - right.position, [-0.2, -0.2, 0.1], atol=1e-4)
    assert np.abs(motion_of(sim, samples, "craft::ahand")[:, :3] - left.position).max() < 2e-4
    assert turn_since_start(motion_of(sim, samples, "craft::base")) > 0.005


@pytest.mark.parametrize("root", ["fixed", "lvlh", "mounted"])
def test_any_kind_of_base_will_do(root):
    models = [servicer(root=root)]
    if root == "mounted":
        models = [servicer(mount="bus::bus"), {"name": "bus", "xml": robot(link("bus", 50, (9, 9, 9)))}]
    sim = controlled(*models, level="force", target={"position": [0.8, 0.3, 1.0]}, scene={"orbit": LOW_ORBIT})
    sim.advance(8)
    np.testing.assert_allclose(sim.link("craft::hand").state("lvlh").position, [0.8, 0.3, 1.0], atol=1e-5)


@each_level
def test_slides_and_mimic_joints_are_driven(level):
    follows = limit() + '<mimic joint="lift" multiplier="-1"/>'
    urdf = robot(
        link("base", 30, (4, 4, 4)),
        *(link(name, center=(0.2, 0, 0)) for name in ("post", "boom", "level", "hand")),
        joint("slew", "base", "post", xyz=(0, 0, 0.3)),
        joint("lift", "post", "boom", "revolute", axis=(0, 1, 0), inner=limit(-1, 1, 50, 1)),
        joint("keep", "boom", "level", "revolute", (0.6, 0, 0), axis=(0, 1, 0), inner=follows),
        joint("reach", "level", "hand", "prismatic", (0.3, 0, 0), axis=(1, 0, 0), inner=limit(-0.4, 0.4, 50, 1)),
    )
    sim = controlled(urdf, level=level, controlled="position", target={"position": [1, 0.15, 0.45]})
    sim.advance(8)
    assert sim.device("arm").joints == ("craft::slew", "craft::lift", "craft::reach")
    np.testing.assert_allclose(hand(sim).position, [1, 0.15, 0.45], atol=1e-5)


@each_level
def test_a_free_axis_is_left_alone(level):
    start = Rotation.from_quat(hand(simulate(servicer())).orientation)
    goal = start * Rotation.from_rotvec([0.3, 0, 0]) * Rotation.from_rotvec([0, 0, 2.0])
    target = moved_by(
        [-0.1, 5, 0], orientation=goal.as_quat(), speed=5, acceleration=5, angular_speed=1, angular_acceleration=1
    )
    sim = controlled(level=level, controlled=["x", "z", "rx", "ry"], target=target)
    before = hand(sim).position
    sim.advance(7)
    found = Rotation.from_quat(hand(sim).orientation)
    np.testing.assert_allclose(found.apply([0, 0, 1]), goal.apply([0, 0, 1]), atol=1e-4)
    np.testing.assert_allclose((hand(sim).position - before)[[0, 2]], [-0.1, 0], atol=1e-4)
    assert (found * goal.inv()).magnitude() > 1.5
    assert sim.device("arm").read().angle_error < 1e-4


@each_level
def test_reactionless_motion_keeps_a_light_base_still(level):
    turns = {}
    for reactionless in (False, True):
        sim = controlled(
            level=level, controlled="position", reactionless=reactionless, target=moved_by([-0.27, -0.03, -0.19])
        )
        turns[reactionless] = turn_since_start(motion_of(sim, history(sim, 8), "craft::base"))
        assert sim.device("arm").read().position_error < 1e-4
        assert sim.device("arm").read().base_turn == pytest.approx(turns[reactionless], rel=0.05, abs=1e-4)
    assert turns[False] > 100 * turns[True]


def test_the_force_level_is_khatibs_operational_space_law():
    sim = controlled(
        servicer(joint_velocities={"j0": 0.1, "j2": -0.2, "j4": 0.1}), level="force", controlled="position"
    )
    dynamics = sim.model("craft").dynamics
    sim.advance(0.05)
    mass, bias, rates = dynamics.generalized_mass_matrix(), dynamics.generalized_bias_forces(), dynamics.velocity[6:]
    jacobian = dynamics.generalized_jacobian("hand")[:3]
    sim.advance(0.01)
    efforts = np.array([sim.joint(name).effort for name in dynamics.joints])
    # Less the bias and the damping of the null space, what is left must be Jᵀ·force.
    rest = efforts - bias + mass @ (20 * rates)
    assert np.abs(rest).max() > 1
    np.testing.assert_allclose(jacobian.T @ np.linalg.lstsq(jacobian.T, rest)[0], rest, atol=1e-9)


@each_level
def test_friction_and_damping_are_allowed_for(level):
    rubbing = servicer(arm(inner='<dynamics friction="0.3" damping="2"/>'))
    sim = controlled(rubbing, level=level, target=moved_by([-0.1, 0.1, 0]))
    sim.advance(6)
    assert sim.device("arm").read().position_error < 5e-4


def test_the_integral_overcomes_a_steady_push():
    errors = []
    for integral in (0, 2):
        sim = controlled(servicer(root="fixed"), level="force", gains={"integral": integral})
        for _ in range(40):
            sim.device("craft_l4_link").set_wrench([0, 0, 1], [0, 0, 0])
            sim.advance(0.1)
        errors.append(sim.device("arm").read().position_error)
    assert errors[0] > 1e-4 > 100 * errors[1]


@each_level
def test_a_hand_that_has_latched_its_target_does_not_chase_it(level):
    start = hand(simulate(servicer()))
    client = {"xml": robot(link("body", 50, (5, 5, 5))), "position": start.position, "orientation": start.orientation}
    gripping = servicer(grippers={"grip": {"frame": "hand", "target": "craft1::body"}})
    sim = controlled(gripping, client, level=level, target={"frame": "craft1::body", "position": [0, 0, 0.02]})
    angles = history(sim, 10).joint_positions
    assert sim.device("craft_grip").latched
    assert np.abs(angles - angles[0]).max() < 1e-3
    sim.device("craft_grip").release()
    sim.advance(5)
    assert sim.device("arm").read().position_error < 1e-4
