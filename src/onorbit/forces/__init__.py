"""Loads on links, each a hook of the step loop."""
