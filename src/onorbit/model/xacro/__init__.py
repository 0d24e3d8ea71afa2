"""Expands xacro files with no ROS installed."""
