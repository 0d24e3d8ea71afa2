"""The libraries that reach ROS, behind one interface."""
