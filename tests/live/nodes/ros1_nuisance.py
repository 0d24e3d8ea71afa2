"""Floods the run with commands, and then freezes with its subscriptions open."""

import os
import signal
import time

import rospy
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

rospy.wait_for_service("/onorbit/resume", 200)
rospy.init_node("nuisance")
efforts = rospy.Publisher("/craft/effort_controller/command", Float64MultiArray, queue_size=10_000)
heard = [rospy.Subscriber("/eye/image_raw", Image), rospy.Subscriber("/joint_states", JointState)]
while not all(each.get_num_connections() for each in (efforts, *heard)):
    time.sleep(0.01)
for number in range(10_000):
    efforts.publish(Float64MultiArray(data=[0.001]))
    if number == 1000:
        rospy.ServiceProxy("/onorbit/resume", Trigger)()
os.kill(os.getpid(), signal.SIGSTOP)
