import math

import numpy as np
import pytest
from actuator_scenes import BOX, craft, rocket, wheel
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scenes import load_quietly, rotor, simulate, write_scenario

import onorbit
from onorbit.ros.definitions import DEFINITIONS_FOLDER
from onorbit.ros.messages import build_message, ros2_types
from onorbit.ros.table import subscription_table, topic_table

TYPES = ros2_types()
FAN = {"name": "fan", "type": "propeller", "direction": [0, 1, 0], "diameter": 0.1, "max_input": math.tau}


def send(sim, topic, **content):
    subscription = subscription_table(sim)[topic]
    wire = TYPES.serialize_cdr(build_message(TYPES, subscription.type, content), subscription.type)
    subscription.apply(TYPES.deserialize_cdr(wire, subscription.type))
    return subscription.type


@pytest.mark.parametrize(
    ("package", "name", "md5"),
    [
        ("cola2_msgs", "Setpoints", "d13a8e7b230df87e00dd540874a14b59"),
        ("stonefish_ros", "ThrusterState", "93e0b03a2fe79ac1fe95ccde2413a6a6"),
        ("stonefish_ros2", "ThrusterState", "93e0b03a2fe79ac1fe95ccde2413a6a6"),
    ],
)
def test_definitions_have_the_checksums_that_ros_1_nodes_expect(package, name, md5):
    store, full = get_typestore(Stores.ROS1_NOETIC), f"{package}/msg/{name}"
    store.register(get_types_from_msg((DEFINITIONS_FOLDER / package / f"{name}.msg").read_text(), full))
    assert store.generate_msgdef(full)[1] == md5


def test_thrusters_take_either_message():
    sim = craft(thrusters=[rocket()])
    assert send(sim, "/craft/thruster_setpoints", data=[0.5]) == "std_msgs/msg/Float64MultiArray"
    with pytest.raises(onorbit.InputError, match="wrong number"):
        send(sim, "/craft/thruster_setpoints", data=[1, 1])
    assert sim.device("craft::thrusters").read().setpoint == [0.5]
    sim = craft(thrusters=[rocket()], ros_subscriber={"thrusters": "cmd", "thrusters_type": "cola2_msgs/Setpoints"})
    assert send(sim, "/cmd", setpoints=[0.25]) == "cola2_msgs/msg/Setpoints"
    assert sim.device("craft::thrusters").read().setpoint == [0.25]


def test_a_urdf_robot_gets_stonefishs_servo_topics(tmp_path):
    topics = {"ros_publisher": {"servos": "/state"}, "ros_subscriber": {"servos": "/desired"}}
    sim = load_quietly(write_scenario(tmp_path, {"xml": rotor(), "servos": {"j": {}}, **topics}))
    send(sim, "/desired", name=["craft/j"], position=[0.4])
    with pytest.raises(onorbit.InputError, match="NaN"):
        send(sim, "/desired", name=["craft/j"], position=[1], effort=[math.nan])
    state = onorbit.read_recording(onorbit.run(sim, tmp_path / "run", 2, report=False).folder)["/state"]
    assert state.texts["name"] == ("craft/j",)
    assert state["position"][-1] == pytest.approx([0.4], abs=1e-4)


def test_copies_of_a_robot_get_topics_of_their_own():
    keys = {"xml": BOX, "thrusters": [rocket()], "ros_publisher": {"thrusters": "/state"}}
    table = topic_table(simulate(keys, keys | {"name": "second craft"}))
    found = [name for name, topic in table.items() if topic.quantity == "thruster_state"]
    assert found == ["/craft/state", "/second_craft/state"]


def test_a_run_records_and_reports_its_actuators(tmp_path):
    thrusters = [rocket("<b>", specific_impulse=10), FAN | {"thrust": {"type": "quadratic", "forward": 1}}]
    keys = {"xml": BOX, "thrusters": thrusters, "tanks": [{"name": "t", "propellant": 1}], "wheels": [wheel()]}
    sim = load_quietly(write_scenario(tmp_path, keys))
    send(sim, "/craft/thruster_setpoints", data=[0.5, -1])
    send(sim, "/craft/wheel_torques", data=[0.1])
    result = onorbit.run(sim, tmp_path / "run", 1)
    recording = onorbit.read_recording(result.folder)
    state = recording["/craft/thruster_state"]
    assert state.topic.type == "stonefish_ros2/msg/ThrusterState"
    last = np.array([state[field][-1] for field in ("setpoint", "rpm", "thrust")])
    assert last == pytest.approx(np.array([[0.5, -1], [0, -60], [1, 0]]))
    assert recording["/craft/propellant"]["data"][-1] == pytest.approx([1 - 1 / 98.0665])
    assert recording["/craft/wheel_states"]["velocity"][-1] == pytest.approx([10.04])
    assert np.abs(recording["/momentum/craft"]["twist.angular"]).max() < 1e-12
    page = result.report.read_text()
    assert all(title in page for title in ("Propellant", "Wheel speed", "Propeller speed", "&lt;b&gt;"))
    assert "<b>" not in page


def test_a_topic_that_is_taken_gets_a_number_and_can_be_remapped():
    model = {"xml": rotor(), "servos": {"j": {}}, "ros_publisher": {"servos": "/joint_states"}}
    sim = simulate(model)
    with pytest.warns(onorbit.OnorbitWarning, match="the later has /joint_states_2"):
        assert topic_table(sim)["/joint_states_2"].quantity == "servo_states"
    swapped = simulate(model, ros={"remap": {"/joint_states": "/all_joints", "/joint_states_2": "/joint_states"}})
    assert topic_table(swapped)["/joint_states"].quantity == "servo_states"
    assert not any("two things" in note.text for note in swapped.notes)
