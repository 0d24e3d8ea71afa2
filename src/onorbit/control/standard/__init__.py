"""The controllers that a scenario sets up under `control`. They run inside the step loop."""
