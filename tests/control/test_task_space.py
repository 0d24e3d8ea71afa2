"""Task-space control on a servicer whose base floats."""

import numpy as np
import pytest
from scenes import LOW_ORBIT, history, joint, limit, link, robot, simulate
from scipy.spatial.transform import Rotation

from onorbit.base.errors import InputError
from validation.control_cases import CHECKS, LEVELS, turn_since_start
from validation.control_scenes import arm, controlled, motion_of, servicer

each_level = pytest.mark.parametrize("level", LEVELS)


def hand(sim, name="craft::hand"):
    return sim.link(name).state("world")


def moved_by(shift, **keys):
    return {"frame": "world", "position": hand(simulate(servicer())).position + shift, **keys}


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
        [-0.1, 5, 0], orientation=goal.as_quat(), speed=5, acceleration=5, turn_rate=1, turn_acceleration=1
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
@pytest.mark.parametrize("scale", [0.1, 1, 8])
def test_an_arm_of_any_size_comes_to_rest_short_of_what_it_cannot_reach_and_comes_back(level, scale):
    strong = dict.fromkeys(range(7), limit(-3, 3, 100 * scale**2, 1.5))
    model = servicer() | {
        "xml": robot(link("base", 200, np.multiply(scale**2, (60, 70, 80))), *arm(scale=scale, limits=strong))
    }
    sim = controlled(model, level=level)
    home, quick = hand(sim).position, {"speed": 0.5 * scale, "acceleration": 0.5 * scale}
    sim.device("arm").update(target={"position": home + scale * np.array([3, 0, 1]), **quick})
    samples = history(sim, 20, rate=20)
    assert np.linalg.norm(hand(sim).position - home) > 0.2 * scale
    assert np.abs(samples.joint_velocities).max() <= 1.5
    assert np.abs(samples.joint_velocities[-20:]).max() < 0.02
    sim.device("arm").update(target={"position": home, "orientation": motion_of(sim, samples, "craft::hand")[0, 3:7]})
    sim.advance(12)
    assert np.linalg.norm(hand(sim).position - home) < 1e-3 * scale


@each_level
def test_it_starts_from_a_singular_pose(level):
    sim = controlled(servicer(joint_positions={"j3": 1e-3}), level=level, target={"position": [0.4, 0, 2.1]})
    samples = history(sim, 15)
    assert np.abs(samples.joint_velocities).max() <= 1.5
    assert sim.device("arm").read().position_error < 1e-3


@each_level
def test_other_joints_take_over_from_one_at_its_limit(level):
    target = moved_by([-0.1, 0.5, 0])
    free = history(controlled(level=level, target=target), 9).joint_positions[:, 0]
    sim = controlled(servicer(arm(limits={0: limit(-3, 0.15, 100, 1.5)})), level=level, target=target)
    held = history(sim, 9).joint_positions[:, 0]
    assert free.max() > 0.2
    assert 0.13 < held.max() < 0.15
    assert sim.device("arm").read().position_error < 1e-4


@each_level
@pytest.mark.parametrize("seed", range(2))
def test_wild_targets_keep_every_limit(level, seed):
    rng = np.random.default_rng(seed)
    bounds = dict.fromkeys(range(7), limit(-1.6, 1.6, 30, 0.6))
    sim = controlled(servicer(arm(limits=bounds)), level=level)
    for _ in range(3):
        pose = {"position": rng.normal(0, 1.5, 3), "orientation": Rotation.random(rng=rng).as_quat()}
        sim.device("arm").update(
            target=pose | dict.fromkeys(("speed", "acceleration", "turn_rate", "turn_acceleration"), 20)
        )
        samples = history(sim, 5)
        assert np.abs(samples.joint_positions).max() < 1.6
        assert np.abs(samples.joint_velocities).max() <= 0.6 * (1 + 1e-3)
        assert np.abs(samples.joint_efforts).max() <= 30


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


@pytest.mark.parametrize(
    ("first", "second"), [("velocity", "force"), ("force", "acceleration"), ("acceleration", "velocity")]
)
def test_switching_is_bumpless(first, second):
    keys = {"type": "task_space", "hand": "hand", "target": moved_by([-0.3, 0.5, 0])}
    sim = simulate(servicer(), control={"a": keys | {"level": first}, "b": keys | {"level": second, "active": False}})
    tap = sim.tap(100)
    sim.advance(3.5)
    sim.device("b").update(active=True)
    assert (sim.device("a").active, sim.device("b").active) == (False, True)
    sim.advance(1)
    speeds = np.linalg.norm(motion_of(sim, tap.drain(), "craft::hand")[340:, 7:10], axis=1)
    np.testing.assert_allclose(speeds, 0.1, atol=1e-3)
    sim.device("b").update(active=False)
    sim.advance(2)
    rates = tap.drain().joint_velocities
    assert np.abs(np.diff(rates, axis=0)).max() < 0.03
    assert np.abs(rates[-1]).max() < 1e-4
    sim.joint("craft::j0").set_velocity(0.1)
    sim.advance(2)
    assert sim.joint("craft::j0").velocity == pytest.approx(0.1, abs=1e-3)


@each_level
def test_splitting_and_reading_change_no_bit(level):
    def run(pieces):
        sim = controlled(level=level, rate=50, target=moved_by([0, 0.2, 0], noise={"position": 1e-4, "angle": 1e-4}))
        for piece in pieces:
            if len(pieces) > 1:
                (
                    sim.device("arm").read(),
                    sim.device("arm").outputs["status"].tap(30),
                    sim.model("craft").dynamics.mass_matrix(),
                )
            sim.advance(piece)
        return hand(sim).position

    assert np.array_equal(run([1.0]), run([0.01, 0.32, 0.67]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"type": "taskspace"}, r"control.arm.type: there is no controller 'taskspace'. Did you mean 'task_space'"),
        ({"hand": "hnd"}, r"scenario.yaml:\d+: control.arm.hand: there is no frame 'hnd'"),
        ({"hand": "base"}, "none of the joints moves it"),
        ({"hand": "lvlh"}, "is no part of 'craft'"),
        ({"model": "x"}, "there is no model 'x'"),
        ({"joints": ["j0", "j9"]}, r"joints\[1\]: there is no moving joint 'j9'"),
        ({"joints": ["j0", "j0"]}, "named twice"),
        ({"rate": 500}, "more than once per step"),
        ({"level": "torque"}, "is not one of the choices"),
        ({"controlled": "all"}, "names no axes"),
        ({"gains": {"bandwidth": 80}}, "gains.bandwidth: is too high"),
        ({"gians": {}}, "Did you mean 'gains'"),
        ({"target": {"frame": "moon"}}, "target.frame: there is no frame 'moon'"),
        ({"target": {"orientation": [0, 0, 0, 0]}}, "not a rotation"),
        ({"target": {"position": [1, 2]}}, "target.position: has too few values"),
        ({"target": {"waypoints": [{"time": 2}, {"time": 1}]}}, r"waypoints\[1\].time: is not after"),
        ({"target": {"circle": {"radius": 1, "period": 9, "start": [0, 0, 2]}}}, "no part in the circle's plane"),
        ({"hands": {"a": "hand"}, "targets": {"b": {}}}, "there is no hand 'b'"),
    ],
)
def test_bad_keys_are_refused_in_place(keys, message):
    with pytest.raises(InputError, match=message):
        controlled(**keys)


def test_two_active_controllers_may_not_share_a_joint():
    keys = {"type": "task_space", "hand": "hand"}
    with pytest.raises(InputError, match=r"control.b: 'a' commands joint 'craft::j0' too"):
        simulate(servicer(), control={"a": keys, "b": keys})


def test_a_refused_update_changes_nothing():
    sim = controlled()
    with pytest.raises(InputError, match=r"arm.level: cannot change during a run"):
        sim.device("arm").update(level="force")
    with pytest.raises(InputError, match=r"arm.gains.bandwidth"):
        sim.device("arm").update(active=False, target={"position": [0, 0, 0]}, gains={"bandwidth": -1})
    assert sim.device("arm").active
    assert sim.device("arm").read().position_error < 1e-12
