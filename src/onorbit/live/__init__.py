"""Runs that talk to ROS 2 and ROS 1 nodes while they go."""
