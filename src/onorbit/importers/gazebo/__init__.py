"""The work of the plugins that Gazebo would load for a model."""
