"""How a device declares its ROS topics. Recordings and live transports both work from these rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from onorbit.parts.outputs import Output
from onorbit.physics.samples import Samples

Fields = Mapping[str, ArrayLike]

BOOL, NUMBER, NUMBERS = (f"std_msgs/msg/{name}" for name in ("Bool", "Float64", "Float64MultiArray"))
JOINT_STATE, WRENCH = "sensor_msgs/msg/JointState", "geometry_msgs/msg/WrenchStamped"
STATUS_QUANTITY = "control_status"  # of a topic whose subjects name the fields of a controller's status
ERRORS_QUANTITY = "estimate_errors"  # its subjects name the errors, which are followed by their sigmas
# The quantities of plain numbers, which the report plots as they are.
SIGNAL, DRIVE_SIGNAL, FLEXURE_SIGNAL, TANK_SIGNAL, LOGGED = "signal", "drive", "flexure", "tank", "logged"
PLUME_SIGNAL = "impingement"  # `plume` is the wrench's
_JOINT_FIELDS = ("position", "velocity", "effort")


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    quantity: str  # what it holds, whatever its name: readers find it by this
    values: Callable[[Any], Mapping[str, ArrayLike]]  # the fields that change, named as `Layout` names them
    constants: Mapping[str, Any] = field(default_factory=dict)  # the rest, with each list at its length
    subjects: tuple[str, ...] = ()  # the true names of the links, joints or models in it, in its order
    rate: float | None = None  # Hz; None leaves it to the recorder or transport
    latched: bool = False  # sent once, and kept for those who come late
    source: Output[Any] | None = None  # whose batches `values` is given; None for the general `Samples`
    recorded_by_default: bool = True  # if not, only a pattern other than a bare * selects it
    sensor_qos: bool = False  # live, only the newest messages matter
    as_recorded: Callable[[Any, Any], Any] | None = None  # given the batch before, or None, changes one for a recording
    unit: str = ""  # of a SIGNAL
    aliases: tuple[str, ...] = ()  # further names, as a Gazebo plugin gives them. They are recorded only on request


@dataclass(frozen=True)
class StandIn:
    """A second type that an input's publishers may use."""

    type: str
    content: Callable[[Any], Mapping[str, Any]]  # the fields of the message that one of these stands for


@dataclass(frozen=True)
class Subscription:
    """An input. `apply` gets a message, always in its ROS 2 form, between steps, and drops it by InputError."""

    name: str
    type: str
    apply: Callable[[Any], None]
    stand_in: StandIn | None = None


@dataclass(frozen=True)
class RosNames:
    """What things are called in ROS, as a device needs it for its topics."""

    prefix: str  # of its own topics, from its `_ros_name`
    frames: Mapping[str, str]  # by scoped link
    joints: Mapping[str, str]  # by scoped coordinate


def joint_constants(names: Sequence[str], fields: Sequence[str] = _JOINT_FIELDS) -> dict[str, Any]:
    """Of a JointState. The other fields stay empty."""
    return {"name": names, **dict.fromkeys(fields, [0.0] * len(names))}


def device_joint_fields(batch: Any) -> Fields:
    return {field: getattr(batch, field) for field in _JOINT_FIELDS}


def joint_fields(rows: slice | list[int], samples: Samples) -> Fields:
    return {
        "position": samples.joint_positions[:, rows],
        "velocity": samples.joint_velocities[:, rows],
        "effort": samples.joint_efforts[:, rows],
    }


def wrench_fields(batch: Any) -> Fields:
    return {"wrench.force": batch.force, "wrench.torque": batch.torque}


def signal_fields(field: str, batch: Any) -> Fields:
    values = getattr(batch, field)
    return {"data": values.reshape(len(values), -1) if values.ndim > 1 else values}


def signal_topics(
    output: Output[Any], sizes: Mapping[str, int], quantity: str, subject: str, ros: RosNames
) -> Iterator[Topic]:
    """One for each of these fields, with the length of its vector or 0 for a number."""
    for name, size in sizes.items():
        kind, zeros = (NUMBERS, {"data": [0.0] * size}) if size else (NUMBER, {})
        values, subjects = partial(signal_fields, name), (f"{subject}.{name}",)
        yield Topic(
            f"{ros.prefix}/{name}", kind, quantity, values, zeros, subjects, source=output, unit=output._units[name]
        )
