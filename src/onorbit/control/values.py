"""The kinds of value that controllers' keys take."""

import math
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from onorbit.base.keys import KeyProblem, near_unit_length
from onorbit.base.pose import Quaternion, Vector, as_unit_quaternion

LARGEST = 1e9

Axis = Literal["x", "y", "z", "rx", "ry", "rz"]
AXES: tuple[Axis, ...] = get_args(Axis)
_SHORT_AXES = {"pose": AXES, "position": AXES[:3], "orientation": AXES[3:]}


def _spelt_out(given: Any) -> Any:
    if isinstance(given, str) and given not in _SHORT_AXES:
        raise KeyProblem(f"'{given}' names no axes", "Give pose, position, orientation or a list such as [x, y, rz].")
    return _SHORT_AXES[given] if isinstance(given, str) else given


def _of_unit_length(vector: Vector) -> Vector:
    if (length := math.hypot(*vector)) < 1 / LARGEST:
        raise KeyProblem("has no direction", "Give a vector that is not zero, such as [0, 0, 1].")
    return vector[0] / length, vector[1] / length, vector[2] / length


def as_switched(given: Any) -> Any:
    """For a section that may be left out: true gives its defaults, and false leaves it out."""
    return {} if given is True else None if given is False else given


Hertz = Annotated[float, Field(ge=1e-4, le=1e4)]
Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Amount = Annotated[float, Field(ge=0, le=LARGEST)]
Positive = Annotated[float, Field(ge=1 / LARGEST, le=LARGEST)]
Triple = tuple[Number, Number, Number]
Direction = Annotated[Triple, AfterValidator(_of_unit_length)]
Orientation = Annotated[Quaternion, near_unit_length(2), AfterValidator(as_unit_quaternion)]
Axes = Annotated[
    tuple[Axis, ...],
    BeforeValidator(_spelt_out, json_schema_input_type=Literal["pose", "position", "orientation"] | list[Axis]),
    Field(min_length=1),
]
