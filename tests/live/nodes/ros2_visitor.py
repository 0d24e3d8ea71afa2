"""Looks at a run that has no ROS behind it, tries a service, and leaves a topic unheard."""

import time

from control_msgs.msg import JointTrajectoryControllerState
from controller_manager_msgs.srv import ListControllers
from ros2_client import Client, report
from std_msgs.msg import Float64

client = Client("visitor")
client.node.create_client(ListControllers, "/controller_manager/list_controllers")
states = client.listen(JointTrajectoryControllerState, "/arm/controller_state")
client.until(lambda: states and "onorbit" in client.node.get_node_names())
first = client.publisher(Float64, "/hand/command")
second = client.publisher(Float64, "/hand/command")
client.node.destroy_publisher(second)
time.sleep(0.5)
report(
    nodes=sorted(client.node.get_node_names()),
    inputs=[name for name, _ in client.node.get_subscriber_names_and_types_by_node("onorbit", "/")],
    state=[states[0].joint_names, list(states[0].feedback.positions), states[0].speed_scaling_factor],
)
