"""Joint servos, trajectories and Python controllers."""
