"""Control moment gyroscopes."""
