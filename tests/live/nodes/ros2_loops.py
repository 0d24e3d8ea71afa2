"""Closes a servo loop and a thruster loop until the time given, and looks at the camera's images."""

import sys
import zlib

from geometry_msgs.msg import PoseStamped
from laws import servo_law, thruster_law
from rclpy.qos import qos_profile_sensor_data
from ros2_client import Client, report, seconds
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64MultiArray

client, servo, thrusters, stamps = Client("loops"), servo_law(), thruster_law(), []
efforts = client.publisher(Float64MultiArray, "/craft/effort_controller/command")
thrust = client.publisher(Float64MultiArray, "/thrust")
clocks, images = client.listen(Clock, "/clock"), client.listen(Image, "/eye/image_raw")
lenses = client.listen(CameraInfo, "/eye/camera_info", qos_profile_sensor_data)


def on_joints(state):
    stamps.append(seconds(state.header.stamp))
    efforts.publish(Float64MultiArray(data=servo(state.position[0])))


def on_pose(state):
    thrust.publish(Float64MultiArray(data=thrusters(state.pose.position.x)))


client.node.create_subscription(JointState, "/joint_states", on_joints, 10)
client.node.create_subscription(PoseStamped, "/centerOfMass/craft", on_pose, 10)
client.until(lambda: stamps and stamps[-1] == float(sys.argv[1]))
seen = {seconds(image.header.stamp): [image.height, image.width, zlib.crc32(image.data)] for image in images}
report(
    stamps=stamps, clocks=[seconds(each.clock) for each in clocks], images=seen, widths=[each.width for each in lenses]
)
