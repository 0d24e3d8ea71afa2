"""Does what a spawner and MoveIt do, through actionlib. Debian has no control_msgs, so they are defined here."""

import json
import time
from types import SimpleNamespace

import actionlib
import rospy
from actionlib_msgs.msg import GoalStatus
from genpy.dynamic import generate_dynamic
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

PATIENCE = 200  # s
NAME = "control_msgs/FollowJointTrajectory"
CODES = "SUCCESSFUL INVALID_GOAL INVALID_JOINTS OLD_HEADER_TIMESTAMP PATH_TOLERANCE_VIOLATED GOAL_TOLERANCE_VIOLATED"
TEXTS = {
    JointTrajectory._type: JointTrajectory._full_text,
    GoalStatus._type: GoalStatus._full_text,
    "control_msgs/JointTolerance": "string name;float64 position;float64 velocity;float64 acceleration",
    f"{NAME}Goal": "trajectory_msgs/JointTrajectory trajectory;JointTolerance[] path_tolerance;"
    "JointTolerance[] goal_tolerance;duration goal_time_tolerance",
    f"{NAME}Result": "".join(f"int32 {code}={-number};" for number, code in enumerate(CODES.split()))
    + "int32 error_code;string error_string",
    f"{NAME}Feedback": "Header header;string[] joint_names;"
    + ";".join(f"trajectory_msgs/JointTrajectoryPoint {name}" for name in ("desired", "actual", "error")),
    f"{NAME}ActionGoal": f"Header header;actionlib_msgs/GoalID goal_id;{NAME}Goal goal",
    f"{NAME}ActionResult": f"Header header;actionlib_msgs/GoalStatus status;{NAME}Result result",
    f"{NAME}ActionFeedback": f"Header header;actionlib_msgs/GoalStatus status;{NAME}Feedback feedback",
    "manager/Switch": "int32 BEST_EFFORT=1;int32 STRICT=2;string[] start_controllers;string[] stop_controllers;"
    "int32 strictness;bool start_asap;float64 timeout",
    "manager/Ok": "bool ok",
    "manager/Nothing": "",
    "manager/Claim": "string hardware_interface;string[] resources",
    "manager/State": "string name;string state;string type;Claim[] claimed_resources",
    "manager/States": "State[] controller",
}
WHOLE = f"{NAME}ActionGoal action_goal\n{NAME}ActionResult action_result\n{NAME}ActionFeedback action_feedback"
for name, text in TEXTS.items():
    WHOLE += f"\n{'=' * 80}\nMSG: {name}\n" + (text if "\n" in text else text.replace(";", "\n"))
TYPES = generate_dynamic(f"{NAME}Action", WHOLE)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def manage(service, md5sum, request, response, **fields):
    kind = SimpleNamespace(
        _type=service, _md5sum=md5sum, _request_class=TYPES[request], _response_class=TYPES[response]
    )
    return rospy.ServiceProxy(f"/controller_manager/{service}", kind)(**fields)


def listed():
    answer = manage("list_controllers", "1341feb2e63fa791f855565d0da950d8", "manager/Nothing", "manager/States")
    return {each.name: each for each in answer.controller}


def switch(**fields):
    md5sum = "b29a7abc673b2c54c14b54e50f8d06a5"
    return manage("switch_controller", md5sum, "manager/Switch", "manager/Ok", strictness=2, **fields).ok


def send(position, seconds, feedback=None, **fields):
    point = JointTrajectoryPoint(
        positions=[position] * len(joints), velocities=[0] * len(joints), time_from_start=rospy.Duration(seconds)
    )
    goal = TYPES[f"{NAME}Goal"](trajectory=JointTrajectory(joint_names=joints[::-1], points=[point]), **fields)
    return action.send_goal(goal, feedback_cb=feedback)


def ending(handle):
    until(handle.get_result)
    return [handle.get_goal_status(), handle.get_result().error_code]


def positions_after(seconds):
    end = states[-1].header.stamp + rospy.Duration(seconds)
    until(lambda: states[-1].header.stamp >= end)
    return [states[-1].position[states[-1].name.index(joint)] for joint in joints]


rospy.wait_for_service("/controller_manager/switch_controller", PATIENCE)
rospy.init_node("planner")
[(name, controller)] = [each for each in listed().items() if each[1].claimed_resources and each[1].state == "running"][
    :1
]
joints, states, feedback = controller.claimed_resources[0].resources, [], []
rospy.Subscriber("/joint_states", JointState, states.append, queue_size=1)
action, Tolerance = (
    actionlib.ActionClient(f"/{name}/follow_joint_trajectory", TYPES[f"{NAME}Action"]),
    TYPES["control_msgs/JointTolerance"],
)
assert action.wait_for_server()
until(lambda: states)
assert switch(stop_controllers=[name])
found = {"stopped": [listed()[name].state, ending(send(0, 1))]}
assert switch(start_controllers=[name])
found["malformed"] = ending(send(float("nan"), 1))

tight = {
    "goal_tolerance": [Tolerance(name=joint, position=1e-3) for joint in joints],
    "goal_time_tolerance": rospy.Duration(2),
}
found["reached"] = ending(send(0.1, 4, lambda _, each: feedback.append(each), **tight))
found["feedback"] = [[each.desired.time_from_start.to_sec(), each.desired.positions[0]] for each in feedback]
found["positions"] = positions_after(0.5)
found["missed"] = ending(send(1.9, 1, path_tolerance=[Tolerance(name=joints[0], position=0.05)]))
first, second = send(1, 2000), send(-1.9, 400)
found["preempted"] = ending(first)
positions_after(3)
second.cancel()
found["canceled"], found["held"] = ending(second), [positions_after(3), positions_after(3)]
print("RESULT", json.dumps(found))
