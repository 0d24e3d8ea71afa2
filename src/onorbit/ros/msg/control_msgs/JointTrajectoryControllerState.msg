# A trajectory controller's joints. `error` is what is wanted less what they do.
std_msgs/Header header
string[] joint_names
trajectory_msgs/JointTrajectoryPoint desired  # ..noetic
trajectory_msgs/JointTrajectoryPoint actual  # ..noetic
trajectory_msgs/JointTrajectoryPoint reference  # humble..
trajectory_msgs/JointTrajectoryPoint feedback  # humble..
trajectory_msgs/JointTrajectoryPoint error
trajectory_msgs/JointTrajectoryPoint output  # humble..
trajectory_msgs/JointTrajectoryPoint desired  # humble..humble
trajectory_msgs/JointTrajectoryPoint actual  # humble..humble
string[] multi_dof_joint_names  # humble..
trajectory_msgs/MultiDOFJointTrajectoryPoint multi_dof_reference  # humble..
trajectory_msgs/MultiDOFJointTrajectoryPoint multi_dof_feedback  # humble..
trajectory_msgs/MultiDOFJointTrajectoryPoint multi_dof_error  # humble..
trajectory_msgs/MultiDOFJointTrajectoryPoint multi_dof_output  # humble..
trajectory_msgs/MultiDOFJointTrajectoryPoint multi_dof_desired  # humble..humble
trajectory_msgs/MultiDOFJointTrajectoryPoint multi_dof_actual  # humble..humble
float64 speed_scaling_factor  # jazzy..
