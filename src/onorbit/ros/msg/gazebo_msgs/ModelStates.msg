# One entry for each model, in the world frame.
string[] name
geometry_msgs/Pose[] pose
geometry_msgs/Twist[] twist
