"""Thrusters, tanks, wheels and groups of servos. A `*_law` module is the compiled part of its device."""
