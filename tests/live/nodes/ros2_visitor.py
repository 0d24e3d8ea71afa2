"""Looks at a run that has no ROS behind it, and tries a service."""

from control_msgs.msg import JointTrajectoryControllerState
from controller_manager_msgs.srv import ListControllers
from ros2_client import Client, report

client = Client("visitor")
client.node.create_client(ListControllers, "/controller_manager/list_controllers")
states = client.listen(JointTrajectoryControllerState, "/arm/controller_state")
client.until(lambda: states and "onorbit" in client.node.get_node_names())
report(
    nodes=sorted(client.node.get_node_names()),
    inputs=[name for name, _ in client.node.get_subscriber_names_and_types_by_node("onorbit", "/")],
    state=[states[0].joint_names, list(states[0].feedback.positions), states[0].speed_scaling_factor],
)
