"""Thrusters, wheels and CMGs, as things that give a wrench."""
