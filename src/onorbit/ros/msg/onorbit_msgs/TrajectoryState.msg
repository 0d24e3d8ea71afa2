# What ROS 1 calls control_msgs/JointTrajectoryControllerState. `error` is `desired` less `actual`.
std_msgs/Header header
string[] joint_names
trajectory_msgs/JointTrajectoryPoint desired
trajectory_msgs/JointTrajectoryPoint actual
trajectory_msgs/JointTrajectoryPoint error
