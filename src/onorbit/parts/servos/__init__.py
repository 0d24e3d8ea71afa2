"""Joint servos, brakes, trajectories and ros_control's joint controllers."""
