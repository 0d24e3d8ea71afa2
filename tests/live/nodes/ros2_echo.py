"""Answers each joint state with a command. Reports how many it heard, and the median time from one to the next."""

import statistics
import sys
import time
from itertools import pairwise

from ros2_client import Client, report, seconds
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, Float64MultiArray

client, wanted, times = Client("echo"), int(sys.argv[1]), []
last = [None]
efforts = client.publisher(Float64MultiArray, "/ets7/effort_controller/command", 1000)
resume = client.publisher(Empty, "/onorbit/resume")


def answer(state):
    times.append(time.perf_counter())
    efforts.publish(Float64MultiArray(data=[0.0] * len(state.name)))
    last[0] = state


time.sleep(1)  # for both ends to finish matching
client.node.create_subscription(JointState, "/joint_states", answer, 1000)
client.until(lambda: times)
client.insist(resume, Empty(), lambda: len(times) > 1)
client.until(lambda: len(times) == wanted or (len(times) > 1 and time.perf_counter() > times[-1] + 5))
gaps = [after - before for before, after in pairwise(times[1:])]
report(heard=len(times), median=statistics.median(gaps), span=sum(gaps), last_stamp=seconds(last[0].header.stamp))
