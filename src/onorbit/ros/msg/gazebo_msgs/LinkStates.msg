# One entry for each link, in the world frame.
string[] name
geometry_msgs/Pose[] pose
geometry_msgs/Twist[] twist
