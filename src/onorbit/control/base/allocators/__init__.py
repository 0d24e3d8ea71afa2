"""Thrusters and wheels, as things that give a wrench."""
