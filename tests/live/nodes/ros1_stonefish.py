"""Uses Stonefish's ROS 1 types, with the checksums that genpy gives their upstream definitions."""

import json
import struct
import time
from types import SimpleNamespace

import rospy
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger


def serialized(type_name, md5sum, content=None):
    made = type("Serialized", (rospy.AnyMsg,), {"_type": type_name, "_md5sum": md5sum})()
    made._buff = content
    return made


rospy.wait_for_service("/stonefish_simulator/enable_currents", 200)
rospy.init_node("pilot")
setpoints = [
    serialized("cola2_msgs/Setpoints", "d13a8e7b230df87e00dd540874a14b59", bytes(16) + struct.pack("<Id", 1, value))
    for value in (1, 3)
]
for message in (setpoints[0], Float64MultiArray(data=[2]), String("4"), setpoints[1]):
    publisher, deadline = rospy.Publisher("/setpoints", type(message), queue_size=5), time.monotonic() + 200
    while not publisher.get_num_connections():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    publisher.publish(message)
    time.sleep(0.3)
    publisher.unregister()
    time.sleep(0.3)

request = serialized("stonefish_ros/RespawnRequest", "*", struct.pack("<I3s7d", 3, b"bot", 1, 2, 30, 0, 0, 0, 1))
Respawn = SimpleNamespace(
    _type="stonefish_ros/Respawn",
    _md5sum="4dd68abb2191666666d42e4d2cd55f30",
    _request_class=type(request),
    _response_class=rospy.AnyMsg,
)
respawned = rospy.ServiceProxy("/stonefish_simulator/respawn_robot", Respawn)(request)._buff[0]
print("RESULT", json.dumps([rospy.ServiceProxy("/stonefish_simulator/enable_currents", Trigger)().success, respawned]))
