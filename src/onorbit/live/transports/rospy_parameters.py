"""Puts a launch file's parameters on ROS 1's parameter server."""

import rospy

from onorbit.base.notes import Notes
from onorbit.simulation import Simulation


def set_parameters(sim: Simulation) -> None:
    """One by one, as roslaunch does, so that others in the same namespace stay."""
    if (read := sim._scenario.ros_parameters) is None:
        return
    for name, value in read(notes := Notes()).items():
        if name != "/use_sim_time":  # the run's clock is always the simulated one
            rospy.set_param(name, value)
    sim._notes.extend(notes)
    notes.issue_warnings()
