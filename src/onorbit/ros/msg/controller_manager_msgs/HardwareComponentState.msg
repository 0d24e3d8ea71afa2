# humble..
string name
string type
bool is_async  # jazzy..
uint16 rw_rate  # jazzy..
string class_type  # ..jazzy
string plugin_name  # jazzy..
lifecycle_msgs/State state
controller_manager_msgs/HardwareInterface[] command_interfaces
controller_manager_msgs/HardwareInterface[] state_interfaces
