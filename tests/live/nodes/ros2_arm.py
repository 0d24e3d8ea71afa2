"""Does what a spawner and MoveIt do: starts a trajectory controller, and sends it goals. Or dies during one."""

import math
import os
import sys
from pathlib import Path

from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory, GripperCommand
from control_msgs.msg import JointTolerance, JointTrajectoryControllerState
from controller_manager_msgs import srv
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from ros2_client import LATCHED, Client, report, seconds
from sensor_msgs.msg import JointState
from simulation_interfaces.srv import GetEntitiesStates
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectoryPoint

role, name = sys.argv[1:3]
client, found = Client(role), {}


def manage(kind, service, **fields):
    return client.call(kind, f"/controller_manager/{service}", **fields)


def listed():
    return {each.name: each for each in manage(srv.ListControllers, "list_controllers").controller}


def done(future):
    client.until(future.done)
    return future.result()


def send(position, time, feedback=None, **fields):
    goal = FollowJointTrajectory.Goal(**fields)
    point = JointTrajectoryPoint(positions=[position] * len(joints), velocities=[0.0] * len(joints))
    point.time_from_start = Duration(sec=time)
    goal.trajectory.joint_names, goal.trajectory.points = joints[::-1], [point]
    return done(action.send_goal_async(goal, feedback))


def ending(handle):
    ended = done(handle.get_result_async())
    return [ended.status, ended.result.error_code]


def positions_after(time):
    end = seconds(states[-1].header.stamp) + time
    client.until(lambda: seconds(states[-1].header.stamp) >= end)
    return [states[-1].position[states[-1].name.index(joint)] for joint in joints]


action = ActionClient(client.node, FollowJointTrajectory, f"/{name}/follow_joint_trajectory")
if role == "spawner":
    client.node.create_publisher(String, "/robot_description", LATCHED).publish(
        String(data=Path(sys.argv[3]).read_text())
    )
    found["before"] = list(listed())
    parameters = AsyncParameterClient(client.node, "/controller_manager")
    client.until(parameters.services_are_ready)
    [kind] = done(parameters.get_parameters([f"{name}.type"])).values
    assert done(parameters.set_parameters([Parameter(f"{name}.type", value=kind.string_value)])).results[0].successful
    for each in ("joint_state_broadcaster", name):
        assert manage(srv.LoadController, "load_controller", name=each).ok
        assert manage(srv.ConfigureController, "configure_controller", name=each).ok
        assert manage(srv.SwitchController, "switch_controller", activate_controllers=[each], strictness=2).ok
joints = [each.partition("/")[0] for each in listed()[name].claimed_interfaces]
client.until(action.server_is_ready)
if role == "spawner":
    assert send(0.0, 10000).accepted
    report(**found)
    os._exit(0)

states = client.listen(JointState, "/joint_states", 1)
controller_states = client.listen(JointTrajectoryControllerState, f"/{name}/controller_state", 1)
client.until(lambda: states and controller_states)
found["joints"], found["malformed"] = (
    joints,
    [send(math.nan, 1).accepted, done(action.send_goal_async(FollowJointTrajectory.Goal())).accepted],
)

feedback, tight = [], [JointTolerance(name=joint, position=1e-3) for joint in joints]
found["reached"] = ending(send(0.1, 4, feedback.append, goal_tolerance=tight))
found["feedback"] = [
    [seconds(each.feedback.desired.time_from_start), each.feedback.desired.positions[0]] for each in feedback
]
found["positions"], found["reference"] = positions_after(0.5), controller_states[-1].reference.positions[0]
found["missed"] = ending(send(1.9, 1, path_tolerance=[JointTolerance(name=joints[0], position=0.05)]))

first, second = send(1.0, 2000), send(-1.9, 400)
found["preempted"] = ending(first)
positions_after(3)
assert done(second.cancel_goal_async()).goals_canceling
found["canceled"], found["held"] = ending(second), [positions_after(3), positions_after(3)]

assert manage(srv.SwitchController, "switch_controller", deactivate_controllers=[name], strictness=2).ok
found["after"], found["accepted_when_inactive"] = (
    {key: each.state for key, each in listed().items()},
    send(0.0, 1).accepted,
)
[hardware] = manage(srv.ListHardwareComponents, "list_hardware_components").component
found["hardware"] = [hardware.plugin_name, hardware.state.label, hardware.command_interfaces[0].name]
found["entities"] = client.call(GetEntitiesStates, "/get_entities_states").entities
found["nodes"] = sorted(client.node.get_node_names())
if name == "arm":
    manage(srv.LoadController, "load_controller", name="hand")
    manage(srv.ConfigureController, "configure_controller", name="hand")
    manage(srv.SwitchController, "switch_controller", activate_controllers=["hand"])
    hand, grip = ActionClient(client.node, GripperCommand, "/hand/gripper_cmd"), GripperCommand.Goal()
    grip.command.position = 0.05
    client.until(hand.server_is_ready)
    assert done(done(hand.send_goal_async(grip)).get_result_async()).result.reached_goal
report(**found)
