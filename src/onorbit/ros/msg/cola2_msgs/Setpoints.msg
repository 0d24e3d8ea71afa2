# One setpoint for each thruster, in the order of their declaration.
std_msgs/Header header
float64[] setpoints
