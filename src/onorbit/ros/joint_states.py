"""The parts of a sensor_msgs/JointState topic, which joints, servos, wheels and encoders all have."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from onorbit.physics.samples import Samples

JOINT_STATE = "sensor_msgs/msg/JointState"
_FIELDS = ("position", "velocity", "effort")


def joint_constants(names: Sequence[str], fields: Sequence[str] = _FIELDS) -> dict[str, Any]:
    """The other fields stay empty."""
    return {"name": names, **dict.fromkeys(fields, [0.0] * len(names))}


def device_joint_fields(batch: Any) -> Mapping[str, ArrayLike]:
    return {field: getattr(batch, field) for field in _FIELDS}


def joint_fields(rows: slice | list[int], samples: Samples) -> Mapping[str, ArrayLike]:
    return {
        "position": samples.joint_positions[:, rows],
        "velocity": samples.joint_velocities[:, rows],
        "effort": samples.joint_efforts[:, rows],
    }
