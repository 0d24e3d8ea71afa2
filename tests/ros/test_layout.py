import numpy as np
import pytest

from onorbit.ros.layout import Layout
from onorbit.ros.messages import build_message, ros2_types, types_from_definitions

TYPES = ros2_types()


def serialized(type_name, content):
    return bytes(TYPES.serialize_cdr(build_message(TYPES, type_name, content), type_name))


@pytest.mark.parametrize("seed", range(16))
def test_batches_equal_rosbags_byte_for_byte_whatever_the_padding(seed):
    random, kind = np.random.default_rng(seed), "sensor_msgs/msg/JointState"
    names = ["é" * random.integers(3) + "j" * random.integers(9) for _ in range(random.integers(1, 5))]
    constants = {"header": {"frame_id": "f" * seed}, "name": names}
    position, effort = random.normal(size=(2, 5, len(names)))
    layout = Layout(TYPES, kind, serialized(kind, constants | {"position": position[0], "effort": effort[0]}))

    messages = layout.write(5, {"position": position, "effort": effort})

    for message, *row in zip(messages, position, effort, strict=True):
        assert message.tobytes() == serialized(kind, constants | dict(zip(("position", "effort"), row, strict=True)))
    assert np.array_equal(layout.read(messages)["effort"], effort)
    assert layout.texts == {"header.frame_id": "f" * seed, "name": tuple(names)}


def test_fixed_arrays_and_narrow_numbers():
    kind = "sensor_msgs/msg/NavSatFix"
    covariance = np.arange(18.0).reshape(2, 9)
    layout = Layout(TYPES, kind, serialized(kind, {}))
    messages = layout.write(2, {"status": [[-1, 8], [2, 300]], "position_covariance": covariance, "altitude": 5.5})
    expected = {"status": {"status": 2, "service": 300}, "position_covariance": covariance[1], "altitude": 5.5}
    assert messages[1].tobytes() == serialized(kind, expected)


def test_a_written_definition_reads_back_as_the_same_type():
    kind = "gazebo_msgs/msg/LinkStates"
    read_back = types_from_definitions({kind: TYPES.generate_msgdef(kind, ros_version=2)[0]})
    assert read_back.hash_rihs01(kind) == TYPES.hash_rihs01(kind)
