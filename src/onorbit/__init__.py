"""A simulator for robots that work in orbit."""
