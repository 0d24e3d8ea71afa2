"""Goals, the controller manager and simulation_interfaces, with a test for the peers."""

import math
import random

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.ros.stamps import as_stamp
from tests.live.arm import CONTROLLERS, write_arm
from tests.live.peers import notes
from tests.scenes import link, robot, write_scenario

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")
ARM, HAND = "/arm/follow_joint_trajectory/_action", "/hand/gripper_cmd/_action"
BEST_EFFORT, STRICT = 1, 2
SUCCEEDED, ABORTED = 4, 6


class Operator:
    """Its methods are for `yield from`. Time moves only when it steps."""

    def __init__(self, peers):
        self.peers, self._goals = peers, 0
        peers.listen("/joint_states")

    @property
    def state(self):
        return self.peers.sent["/joint_states"][-1]

    def step(self, seconds):
        yield from self.peers.answer("/step_simulation", steps=round(seconds * 100))

    def manage(self, verb, **content):
        return (yield from self.peers.answer(f"/controller_manager/{verb}_controller", **content)).ok

    def switch(self, start=(), stop=(), strictness=STRICT):
        return self.manage("switch", activate_controllers=start, deactivate_controllers=stop, strictness=strictness)

    def prepare(self, name):
        assert (yield from self.manage("load", name=name))
        assert (yield from self.manage("configure", name=name))

    def listed(self):
        answer = yield from self.peers.answer("/controller_manager/list_controllers")
        return {each.name: each.state for each in answer.controller}

    def send(self, action, **goal):
        """Return a list that will hold the result, or None if the goal is rejected."""
        self._goals += 1
        goal_id = {"uuid": [self._goals] * 16}
        answer = yield from self.peers.answer(f"{action}/send_goal", goal_id=goal_id, goal=goal)
        return self.peers.ask(f"{action}/get_result", goal_id=goal_id) if answer.accepted else None

    def move(self, position, seconds, action=ARM, joint="a", **tolerances):
        point = {"positions": [position], "time_from_start": as_stamp(seconds)}
        return self.send(action, trajectory={"joint_names": [joint], "points": [point]}, **tolerances)


@pytest.fixture
def operate(peers, fly, tmp_path):
    def operate(script, **keys):
        user = Operator(peers)  # it listens before the run first looks for subscribers

        def whole():
            yield from script(user)
            finished.append(True)
            yield from peers.answer("/set_simulation_state", state={"state": 3})

        peers.script, finished = whole(), []
        results = fly(None, write_arm(tmp_path, **keys), paused=True)
        assert finished
        return results[-1]

    return operate


def ending(results):
    return [(each.status, each.result.error_code) for each in results]


def test_a_goal_is_judged_in_simulated_time_by_its_tolerances(operate):
    near = [{"name": "a", "position": 0.01}]

    def script(user):
        # The joint cannot pass 1 rad/s, so at 2 rad/s its error passes 0.25 at 0.25 s.
        result = yield from user.move(2, 1, path_tolerance=[{"name": "a", "position": 0.255}])
        yield from user.step(0.24)
        assert not result
        yield from user.step(0.03)
        assert ending(result) == [(ABORTED, -4)]
        yield from user.step(2)
        assert user.state.position[0] == pytest.approx(0.26, abs=0.011)

        result = yield from user.move(-1, 0.5, goal_tolerance=near, goal_time_tolerance=as_stamp(0.25))
        yield from user.step(0.74)
        assert not result
        yield from user.step(0.01)
        assert ending(result) == [(ABORTED, -5)]

        result = yield from user.move(1, 0.1, goal_tolerance=near)  # with no limit of time
        yield from user.step(4)
        assert ending(result) == [(SUCCEEDED, 0)]

        result = yield from user.move(2.5, 2, goal_tolerance=near, goal_time_tolerance=as_stamp(2))  # beyond its limit
        yield from user.step(4)
        assert ending(result) == [(ABORTED, -5)]
        result = yield from user.move(6, 1, joint="b", goal_tolerance=[{"name": "b", "position": 0.01}])
        yield from user.step(3)
        assert (ending(result), user.state.position[1]) == ([(SUCCEEDED, 0)], pytest.approx(6 - math.tau, abs=1e-3))

    result = operate(script)
    assert "a goal was aborted at 0.2" in notes(result)
    assert len(onorbit.read_recording(result.folder)["/arm/joint_trajectory"].time) == 5


def test_a_goal_ends_when_another_command_a_switch_or_a_reset_takes_its_joints(operate):
    def script(user):
        first = yield from user.move(1, 10)
        yield from user.step(1)
        assert (yield from user.move(math.inf, 1)) is None
        assert (yield from user.move(1, 1, joint="c")) is None
        assert not first
        second = yield from user.move(1, 10, joint="b")
        yield from user.step(3)
        assert (ending(first), user.state.position[0]) == ([(ABORTED, -1)], pytest.approx(0.1, abs=1e-3))
        user.peers.say("/arm/joint_trajectory")
        yield from user.step(0.01)
        third = yield from user.move(1, 10)
        assert (yield from user.switch(stop=["arm"]))
        assert (yield from user.move(1, 10)) is None
        assert (yield from user.switch(["arm"]))
        fourth = yield from user.move(1, 10)
        yield from user.peers.call("/onorbit/reset")
        assert ending(second + third + fourth) == [(ABORTED, -1)] * 3

    operate(script)


@pytest.mark.parametrize(
    ("distribution", "keys", "expected"),
    [
        ("jazzy", "", [False, False, False]),
        ("humble", "", [False, True, False]),
        (
            "jazzy",
            "allow_partial_joints_goal: true, allow_nonzero_velocity_at_trajectory_end: true",
            [True, True, False],
        ),
    ],
)
def test_a_goal_is_rejected_where_the_real_controller_rejects_it(operate, monkeypatch, distribution, keys, expected):
    monkeypatch.setenv("ROS_DISTRO", distribution)

    def script(user):
        def is_accepted(action, names, **fields):
            point = {"positions": [0.1] * len(names), "time_from_start": as_stamp(1), **fields}
            return (yield from user.send(action, trajectory={"joint_names": names, "points": [point]})) is not None

        for action, answers in (
            (ARM, expected),
            ("/craft/trajectory_controller/follow_joint_trajectory/_action", None),
        ):
            found = [
                (yield from is_accepted(action, ["a"])),
                (yield from is_accepted(action, ["a", "b"], velocities=[0, 0.1])),
                (yield from is_accepted(action, ["a", "b"], effort=[0, 1])),
            ]
            assert found == (answers or [True] * 3)
            assert (yield from is_accepted(action, ["b", "a"], velocities=[0, 1e-9]))

    result = operate(script, controllers=CONTROLLERS.replace("allow_partial_joints_goal: true", keys))
    assert "a goal's efforts were not used" in notes(result)


def test_a_manager_has_its_plugins_name_and_answers_for_hardware_and_libraries(operate):
    def script(user):
        def is_ok(service, **content):
            return (yield from user.peers.answer(f"/boss/{service}", **content)).ok

        for name, state, expected in (("system", 3, True), ("system", 2, False), ("other", 3, False)):
            assert (yield from is_ok("set_hardware_component_state", name=name, target_state={"id": state})) == expected
        assert not (yield from is_ok("reload_controller_libraries"))
        assert (yield from is_ok("reload_controller_libraries", force_kill=True))
        assert (yield from user.peers.answer("/boss/list_controllers")).controller == []
        assert (yield from user.move(1, 1)) is None

    operate(script, plugin="<controller_manager_name>boss</controller_manager_name>")


def test_no_random_goal_stalls_or_ends_the_run(operate):
    chance = random.Random(3)
    numbers, whole = (0, 0.1, 0.5, -1, 1e9, 1e300, math.nan), (0, 0, 1, 2, -1, 2**31 - 1, -(2**31))

    def time():
        return {"sec": chance.choice(whole), "nanosec": chance.choice((0, 2**32 - 1))}

    def script(user):
        accepted = 0
        for _ in range(200):
            names = chance.choice((["a"], ["b", "a"], ["a"], ["a", "a"], []))
            points = [{"positions": chance.choices(numbers, k=len(names)), "time_from_start": time()}]
            tolerance = [{"name": chance.choice("abz"), "position": chance.choice(numbers)}]
            trajectory = {"header": {"stamp": time()}, "joint_names": names, "points": points}
            goal = {"trajectory": trajectory, "path_tolerance": tolerance, "goal_time_tolerance": time()}
            accepted += (yield from user.send(ARM, **goal)) is not None
            yield from user.step(0.01)
        assert 10 < accepted < 190

    assert operate(script).end_time == pytest.approx(2)


def test_a_gripper_reaches_its_goal_or_stalls_at_its_effort(operate):
    def script(user):
        result = yield from user.send(HAND, command={"position": 0.05})
        yield from user.step(2)
        assert (result[0].status, result[0].result.reached_goal) == (SUCCEEDED, True)
        result = yield from user.send(HAND, command={"position": 0.1, "max_effort": 3})
        yield from user.step(0.4)
        assert not result
        yield from user.step(3)
        assert (result[0].status, result[0].result.stalled) == (ABORTED, True)
        assert (result[0].result.effort, user.state.effort[2]) == pytest.approx((3, 3))

    operate(script, friction='<dynamics friction="5"/>')


def test_only_active_controllers_drive_joints_and_give_gains_and_a_reset_keeps_them(operate):
    def script(user):
        assert (yield from user.listed()) == dict.fromkeys(["joint_state_broadcaster", "arm", "hand"], "active")
        yield from user.prepare("arm")  # as a spawner does, though it was started
        assert (yield from user.switch(["arm"]))
        for name in ("torques", "speeds", "soft"):
            assert not (yield from user.switch([name], ["arm"]))
            yield from user.prepare(name)
        for verb in ("load", "configure", "unload"):
            assert not (yield from user.manage(verb, name="arm"))
        assert not (yield from user.manage("load", name="nothing"))
        for start, stop in ((["torques"], []), (["speeds"], ["arm"]), (["torques", "soft"], ["arm"]), (["arm"], [])):
            assert not (yield from user.switch(start, stop))
        user.peers.say("/torques/commands", data=[1, 1])
        yield from user.step(1)
        assert user.state.position.tolist() == [0, 0, 0]

        for start, stop in ((["torques", "speeds"], ["arm"]), (["torques"], []), (["nothing"], ["arm"])):
            assert not (yield from user.switch(start, stop, BEST_EFFORT))
            assert (yield from user.listed())["arm"] == "active"
        assert (yield from user.switch(["arm"], ["torques"], BEST_EFFORT))  # there is nothing to do
        assert (yield from user.switch(["torques", "nothing"], ["arm"], BEST_EFFORT))
        user.peers.say("/torques/commands", data=[0.01, 0.02])
        yield from user.step(0.01)
        assert user.state.effort[:2].tolist() == [0.01, 0.02]
        assert (yield from user.switch(["soft"], ["torques"]))
        assert (yield from user.manage("unload", name="torques"))
        states = yield from user.listed()
        yield from user.peers.call("/onorbit/reset")
        assert (yield from user.listed()) == states

        soft, lifted = "/soft/follow_joint_trajectory/_action", [{"name": "a", "position": -1}]
        result = yield from user.move(0.5, 1, soft, path_tolerance=lifted)
        yield from user.step(0.2)
        assert not result
        assert user.state.effort[0] == pytest.approx(7 * (0.1 - user.state.position[0]))
        result = yield from user.move(0.5, 1, soft)
        yield from user.step(0.02)
        assert ending(result) == [(ABORTED, -4)]

    operate(script)


def test_a_brake_outlasts_a_switch_until_a_command(operate):
    def script(user):
        yield from user.prepare("arm")
        yield from user.prepare("torques")
        assert (yield from user.switch(["torques"]))
        user.peers.say("/devices/craft_upper_link/wrench", torque={"x": 1, "y": 1, "z": 1})
        yield from user.step(1)
        assert abs(user.state.position[0]) < 1e-4
        user.peers.say("/torques/commands", data=[1, 0])
        yield from user.step(1)
        assert user.state.position[0] > 0.1

    operate(script, entry={"brakes": ["a"]})


def test_a_craft_with_no_joints_has_a_manager_for_its_broadcasters(peers, fly, tmp_path):
    def script():
        answers.append((yield from peers.answer("/controller_manager/list_controllers")))
        yield from peers.answer("/set_simulation_state", state={"state": 3})

    peers.script, answers = script(), []
    fly(
        None, write_scenario(tmp_path, {"xml": robot(link("base"))}, ros={"controller_manager": "spawner"}), paused=True
    )
    assert [answer.controller for answer in answers] == [[]]


def test_a_spawner_brings_a_controller_in_a_file_of_its_own(operate, tmp_path):
    (tmp_path / "more.yaml").write_text("/**/wrist: {ros__parameters: {joints: [b], interface_name: position}}")
    given = {"wrist.params_file": {"string_array_value": [str(tmp_path / "more.yaml")]}}
    given["wrist.type"] = {"string_value": "forward_command_controller/ForwardCommandController"}

    def script(user):
        assert (yield from user.listed()) == {}
        parameters = [{"name": name, "value": value} for name, value in given.items()]
        yield from user.peers.answer("/controller_manager/set_parameters", parameters=parameters)
        yield from user.prepare("wrist")
        assert (yield from user.switch(["wrist"]))
        yield from user.step(0.01)
        yield from user.peers.call("/onorbit/reset")
        user.peers.say("/wrist/commands", data=[0.3])
        yield from user.step(3)
        assert user.state.position == pytest.approx([0, 0.3, 0], abs=1e-4)

    operate(script, ros={"controller_manager": "spawner"})


def test_the_simulation_is_stopped_stepped_and_its_entities_are_set(operate):
    def script(user):
        def code(service, **content):
            return (yield from user.peers.answer(service, **content)).result.result

        turn = Rotation.from_rotvec([0.3, -0.2, 1])
        pose = {"position": {"x": 5}, "orientation": dict(zip("xyzw", turn.as_quat(), strict=True))}
        assert (yield from code("/set_entity_state", entity="raft", state={"pose": pose})) == 2
        assert (yield from code("/set_entity_state", entity="craft", state={})) == 101
        moving = {"pose": pose, "twist": {"linear": {"y": 0.1}}}
        assert (yield from code("/set_entity_state", entity="craft", state=moving)) == 1
        yield from user.step(2)
        state = (yield from user.peers.answer("/get_entity_state", entity="craft")).state
        assert [state.pose.position.x, state.pose.position.y, state.twist.linear.y] == pytest.approx([5, 0.2, 0.1])
        assert [getattr(state.pose.orientation, axis) for axis in "xyzw"] == pytest.approx(turn.as_quat())
        for pattern, expected in (("^cr", (1, ["craft"])), ("^r", (1, [])), ("(.*)*x", (0, [])), ("[", (4, []))):
            answer = yield from user.peers.answer("/get_entities", filters={"filter": pattern})
            assert (answer.result.result, answer.entities) == expected

        assert (yield from code("/set_simulation_state", state={"state": 2})) == 101
        assert (yield from code("/set_simulation_state", state={"state": 1})) == 1
        assert (yield from code("/step_simulation", steps=1)) == 4
        assert (yield from code("/reset_simulation", scope=1)) == 0
        assert (yield from code("/set_simulation_state", state={"state": 0})) == 1
        assert (yield from user.peers.answer("/get_simulation_state")).state.state == 0
        assert (yield from user.peers.answer("/get_entity_state", entity="craft")).state.pose.position.x == 0

    assert operate(script).reason == "a node asked it to quit"


def test_an_entity_that_is_set_at_rest_behind_the_origin_of_lvlh_stays_there(operate):
    def script(user):
        state = {"header": {"frame_id": "lvlh"}, "pose": {"position": {"y": -20}, "orientation": {"w": 1}}}
        yield from user.step(5)
        yield from user.peers.answer("/set_entity_state", entity="craft", state=state)
        yield from user.step(20)

    result = operate(script, orbit={"semi_major_axis": 7000}, environment={"drag": False})
    centre = onorbit.read_recording(result.folder)["/centerOfMass/craft"]["pose.position"]
    np.testing.assert_allclose(centre[-1], [0, -20, 0], atol=1e-3)
