# The status of a standard controller: one value for each name, in SI units and radians.
std_msgs/Header header
string[] names
float64[] values
