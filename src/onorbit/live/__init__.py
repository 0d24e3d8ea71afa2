"""Runs that keep to the wall clock while others take part: ROS nodes, a page in the browser, or both."""
