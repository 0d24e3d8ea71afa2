# ..noetic
string hardware_interface
string[] resources
