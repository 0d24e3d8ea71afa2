string name
string state
string type
controller_manager_msgs/HardwareInterfaceResources[] claimed_resources  # ..noetic
bool is_async  # jazzy..
uint16 update_rate  # jazzy..
string[] claimed_interfaces  # humble..
string[] required_command_interfaces  # humble..
string[] required_state_interfaces  # humble..
bool is_chainable  # humble..
bool is_chained  # humble..
string[] exported_state_interfaces  # jazzy..
string[] reference_interfaces  # humble..
controller_manager_msgs/ChainConnection[] chain_connections  # humble..
