"""Steps, commands and resets a paused run: through its topics, and through its services if told to."""

import struct
import sys

from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from ros2_client import LATCHED, PATIENCE, Client, report, seconds
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Empty, Float64MultiArray, String, UInt32
from std_srvs import srv

client = Client("operator")
paused, descriptions = (
    client.listen(Bool, "/onorbit/paused", LATCHED),
    client.listen(String, "/robot_description", LATCHED),
)
states = client.listen(JointState, "/joint_states")
client.until(lambda: paused and descriptions and states)
found = {"paused": paused[-1].data, "description": descriptions[0].data, "replies": []}


def wait_for(time):
    client.until(lambda: seconds(states[-1].header.stamp) == time)


step = client.publisher(UInt32, "/onorbit/step")
step.publish(UInt32(data=0))  # which does nothing, and once it is acknowledged no message is lost
assert step.wait_for_all_acked(Duration(seconds=PATIENCE))
step.publish(UInt32(data=7))
wait_for(0.07)

# A best-effort publisher, which first sends what is no message, then a wrong one, and then a right one.
efforts = client.publisher(Float64MultiArray, "/craft/effort_controller/command", qos_profile_sensor_data)
while not states[-1].effort[0]:
    efforts.publish(b"\0\1\0\0" + struct.pack("<III", 0, 0, 2**31))
    efforts.publish(Float64MultiArray(data=[float("nan"), 1.0]))
    efforts.publish(Float64MultiArray(data=[0.25]))
    now = seconds(states[-1].header.stamp)
    step.publish(UInt32(data=1))
    wait_for(round(now + 0.01, 9))
found["effort"] = states[-1].effort[0]

client.insist(client.publisher(Empty, "/onorbit/reset"), Empty(), lambda: seconds(states[-1].header.stamp) == 0)
found["effort_after_reset"] = states[-1].effort[0]

if sys.argv[1] == "services":
    client.call(srv.Trigger, "/onorbit/pause")
    for name in ("step", "reset"):
        reply = client.call(srv.Trigger, f"/onorbit/{name}")
        found["replies"].append([reply.success, reply.message])
    client.call(srv.Empty, "/gazebo/unpause_physics")
else:
    client.insist(client.publisher(Empty, "/onorbit/resume"), Empty(), lambda: not paused[-1].data)
client.until(lambda: not paused[-1].data and seconds(states[-1].header.stamp) > 0.1)
report(**found)
