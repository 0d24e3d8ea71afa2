# One entry for each thruster. Thrust is in N and torque in N m.
std_msgs/Header header
float64[] setpoint
float64[] rpm
float64[] thrust
float64[] torque
