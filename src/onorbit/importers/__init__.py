"""Other tools' projects: launch files, ros_control, Gazebo plugins and Rock profiles."""
