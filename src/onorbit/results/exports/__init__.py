"""A recording as tables, picture files or a ROS 1 bag."""
