"""Grippers and docking ports, which latch onto other models at run time."""
