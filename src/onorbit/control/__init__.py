"""What commands the devices: trajectories, standard and Python controllers, and missions."""
