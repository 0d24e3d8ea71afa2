"""Gravity. The field is defined in the orbit layer, since numerical orbits fall through the same one."""

from onorbit.orbit.gravity_field import acceleration

__all__ = ["acceleration"]
