"""A small arm, and a way to look at its topics."""

from scenes import joint, limit, link, robot

from onorbit.ros.messages import ros2_types
from onorbit.ros.serializer import Serializer
from onorbit.ros.table import topic_table

ROS2 = ros2_types()
ARM = robot(
    link("base", 100, (10, 10, 10)),
    link("upper"),
    link("lower"),
    joint("a", "base", "upper", "revolute", inner=limit(-2, 2)),
    joint("b", "upper", "lower", "continuous", axis=(1, 0, 0)),
)


def newest(sim, name):
    topic = topic_table(sim)[name]
    tap = (topic.source or sim).tap(100)
    tap.close()
    return ROS2.deserialize_cdr(Serializer(ROS2, topic)(tap.drain())[-1].tobytes(), topic.type)
