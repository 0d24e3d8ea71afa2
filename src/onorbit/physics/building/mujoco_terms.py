"""Poses and constraint stiffness in MuJoCo's terms."""

from typing import Any

from onorbit.base.pose import Pose, Quaternion

# A violated constraint recovers as a critically damped spring: (time constant in s, damping ratio). Runge-Kutta
# needs substeps no longer than the time constant, and half of it where the force switches on and off.
SWITCHING_RESPONSE = (0.02, 1.0)  # contacts, limits and friction
LASTING_RESPONSE = (0.01, 1.0)  # loops, mimic joints and screws

# MuJoCo's default impedance lets a light finger sink centimetres under its own servo's force, and lets friction creep.
IMPEDANCE = (0.9999, 0.9999, 0.001, 0.5, 2.0)
CONTACT_IMPEDANCE = (0.99, 0.9999, 0.001, 0.5, 2.0)
FRICTION_FIRMNESS = 100.0  # against that of the normal force


def real_first(orientation: Quaternion) -> Quaternion:
    x, y, z, w = orientation
    return w, x, y, z


def pose_keys(pose: Pose) -> dict[str, Any]:
    return {"pos": pose.position, "quat": real_first(pose.orientation)}
