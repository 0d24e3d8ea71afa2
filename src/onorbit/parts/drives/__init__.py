"""Joint drives: the motor, the gearbox and the brake between a servo and its link."""
