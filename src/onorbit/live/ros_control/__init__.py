"""What ros_control and ros2_control offer beside topics: the controller manager, and actions."""
