"""Sends a paused run a malformed command and a trajectory, and steps and resets it through its services."""

import json
import time

import rospy
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Empty, Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

PATIENCE = 200  # s


class CutShort(Float64MultiArray):
    def serialize(self, buffer):
        buffer.write(b"\xff\xff\xff")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def send(topic, message):
    publisher = rospy.Publisher(topic, type(message), queue_size=1)
    until(publisher.get_num_connections)
    publisher.publish(message)


def call(name):
    reply = rospy.ServiceProxy(f"/onorbit/{name}", Trigger)()
    return [reply.success, reply.message]


rospy.wait_for_service("/onorbit/step", PATIENCE)
rospy.init_node("operator")
states = []
rospy.Subscriber("/joint_states", JointState, states.append)
until(lambda: states)
image = rospy.wait_for_message("/eye/image_raw", Image)
info = rospy.wait_for_message("/eye/camera_info", CameraInfo)
found = {"image": [image.height, image.width, len(image.data)], "center": [info.K[2], info.K[5]], "step": call("step")}

send("/craft/effort_controller/command", CutShort())
point = JointTrajectoryPoint(positions=[0.3], time_from_start=rospy.Duration(0.5))
send("/craft/trajectory_controller/command", JointTrajectory(joint_names=["j"], points=[point]))
rospy.ServiceProxy("/gazebo/unpause_physics", Empty)()
until(lambda: abs(states[-1].position[0] - 0.3) < 1e-3 and rospy.get_time() > 0.5)
found |= {"pause": call("pause")[0], "reset": call("reset")}
until(lambda: states[-1].header.stamp.is_zero())
found |= {"position": states[-1].position[0], "description": rospy.get_param("/robot_description")}
print("RESULT", json.dumps(found))
