"""Reads roslaunch XML into a scenario. No node is started and no command is run."""
