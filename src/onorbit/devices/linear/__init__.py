"""The linear model of a simulation about its present state."""
