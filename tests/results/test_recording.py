"""What is recorded, checked through rosbags and against the simulation's own interface."""

import numpy as np
import pytest
from actuator_scenes import BOX, rocket
from rosbags.highlevel import AnyReader
from scenes import write_scenario
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.base.errors import InputError
from onorbit.results.recording import read_recording
from onorbit.results.run import run


def numbers(*parts):
    return np.array([getattr(part, axis) for part in parts for axis in "xyzw" if hasattr(part, axis)])


@pytest.fixture(scope="module")
def last(finished):
    """Each topic's last message, as rosbags decodes it from the definitions in the file."""
    messages = {}
    with AnyReader([finished[1].recording]) as reader:
        assert reader.message_count == finished[1].message_count
        for connection, _, data in reader.messages():
            messages[connection.topic] = message = reader.deserialize(data, connection.msgtype)
            assert bytes(reader.typestore.serialize_cdr(message, connection.msgtype)) == data
    return messages


def test_joint_states(finished, last):
    message = last["/joint_states"]
    assert (message.header.stamp.sec, message.header.stamp.nanosec) == (4, 30_000_000)
    assert message.name == ["-elbow", '@slide,"x"']
    assert message.position.tolist() == [finished[0].joint(f"sat::{name}").position for name in message.name]
    assert message.velocity.tolist() == [finished[0].joint(f"sat::{name}").velocity for name in message.name]


def test_link_and_model_states(finished, last):
    sim, links = finished[0], last["/gazebo/link_states"]
    assert links.name == list(sim.links)
    for name, pose, twist in zip(links.name, links.pose, links.twist, strict=True):
        expected = np.concatenate(list(vars(sim.link(name).state("world")).values()))
        assert np.array_equal(numbers(pose.position, pose.orientation, twist.linear, twist.angular), expected)
    assert last["/gazebo/model_states"].pose == [links.pose[links.name.index("sat::base")]]
    center = sim.model("sat").state("lvlh")
    assert np.array_equal(numbers(last["/centerOfMass/sat"].pose.position), center.position)
    assert np.array_equal(numbers(last["/centerOfMassTwist/sat"].twist.linear), center.velocity)
    wrench, expected = last["/gravityGradient/n1_1"].wrench, sim.link("sat::=1+1").wrenches()["gravity_gradient"]
    assert np.array_equal(numbers(wrench.force, wrench.torque), [*expected.force, *expected.torque])


def test_the_transforms_chain_to_each_link_in_eci(finished, last):
    edges = {each.child_frame_id: each for topic in ("/tf", "/tf_static") for each in last[topic].transforms}
    assert [each.child_frame_id for each in last["/tf_static"].transforms] == ["tool"]
    for name, link in finished[0].links.items():
        frame, position, turn = name.removeprefix("sat::"), np.zeros(3), Rotation.identity()
        while frame != "eci":
            step = Rotation.from_quat(numbers(edges[frame].transform.rotation))
            position, turn = step.apply(position) + numbers(edges[frame].transform.translation), step * turn
            frame = edges[frame].header.frame_id
        assert np.allclose(position, link.state("eci").position, rtol=0, atol=1e-8)
        assert turn.approx_equal(Rotation.from_quat(link.state("eci").orientation), atol=1e-12)


def test_orbit_topics_are_in_kilometres_and_degrees(finished, last):
    orbit = finished[0].orbit
    assert np.allclose(numbers(last["/OrbitPosition"].position) * 1000, orbit.position, rtol=1e-14)
    assert np.allclose(numbers(last["/OrbitPosition"].orientation), orbit.orientation, rtol=0, atol=1e-15)
    assert np.allclose(numbers(last["/OrbitVelocity"]) * 1000, orbit.velocity, rtol=1e-14)
    assert numbers(last["/AtmosphereAngularVelocity"]).tolist() == [0, 0, 7.292115e-5]
    period = 2 * np.pi * np.sqrt(7e6**3 / 3.986004418e14)
    expected = {"Altitude": orbit.altitude / 1000, "AirDensity": orbit.air_density, "DragCoeffient": 2.2}
    expected |= {"SemiMajorAxis": 7000, "Eccentricity": 0.01, "Inclination": 35, "RAAN": 40, "ArgumentOfPerigee": 60}
    expected |= {"Period": period, "TrueAnomaly": 360 * 4.03 / period * 1.01**2 / (1 - 0.01**2) ** 1.5}
    assert {name: last[f"/Orbit{name}"].data for name in expected} == pytest.approx(expected, rel=1e-6, abs=0)


def test_arrays_by_topic_and_field(finished, last):
    recording = read_recording(finished[1].folder)
    links = recording["gazebo/link_states"]
    assert np.allclose(links.time, [*np.arange(41) / 10, 4.03])
    assert links["pose.position"].shape == (42, 4, 3)
    assert links["twist.angular.y"][-1].tolist() == [twist.angular.y for twist in last["/gazebo/link_states"].twist]
    assert links["name"].tolist() == list(links.topic.subjects) == list(finished[0].links)
    assert recording.topics["/gravityGradient/n1_1"].subjects == ("sat::=1+1",)
    assert recording["/tf_static"].time.tolist() == [0]
    with pytest.raises(InputError, match=r"Did you mean 'pose\.position\.x'"):
        links["pose.positon.x"]


def test_topics_and_rates_are_selectable(scenario, tmp_path):
    section = {"topics": "joint_states, /OrbitA*, /momentum/*", "exclude": ["*Density", "*Perigee"], "rate": 2}
    overrides = {"recording": section | {"rates": {"/joint*": 1e4}}, "orbit.publish_rate": 1}
    run(onorbit.load(scenario, overrides=overrides), tmp_path, 2, report=False)
    found = {name: (data.topic.rate, len(data.time)) for name, data in read_recording(tmp_path).read().items()}
    assert found == {"/joint_states": (100, 201), "/OrbitAltitude": (1, 3), "/momentum/sat": (2, 5)}


def test_a_pattern_that_matches_nothing_is_refused_before_a_folder_is_made(scenario, tmp_path):
    with pytest.raises(InputError, match=r"recording.topics: '/joint_state' matches no topic.*/joint_states"):
        run(onorbit.load(scenario, overrides={"recording.topics": ["/joint_state"]}), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_resolved_scenario_repeats_the_run_exactly(scenario, tmp_path):
    first = run(onorbit.load(scenario, overrides={"orbit.inclination": 80}), tmp_path / "a", 1.5, report=False)
    second = run(first.folder / "scenario.yaml", tmp_path / "b", report=False)
    assert "mujoco:" in (first.folder / "scenario.yaml").read_text()
    one, other = (read_recording(each.folder)["/tf"]["transforms.transform"] for each in (first, second))
    assert np.array_equal(one, other)


def test_a_later_format_is_refused(finished, tmp_path):
    marked = b"format\x01\0\0\0"
    (tmp_path / "a.mcap").write_bytes(finished[1].recording.read_bytes().replace(marked + b"1", marked + b"9"))
    with pytest.raises(InputError, match=r"format 9.*Upgrade"):
        read_recording(tmp_path / "a.mcap")


@pytest.mark.parametrize("change", [(b"float64 data", b"float32 data"), (b'"step":0.01', b'"step":0.03')])
def test_a_damaged_description_is_never_misread(finished, tmp_path, change):
    (tmp_path / "a.mcap").write_bytes(finished[1].recording.read_bytes().replace(*change, 1))
    with pytest.raises(InputError, match="damaged in its description"):
        read_recording(tmp_path / "a.mcap")


def test_a_damaged_outcome_costs_no_messages(finished, tmp_path):
    (tmp_path / "a.mcap").write_bytes(finished[1].recording.read_bytes().replace(b'"status"', b'"stbtus"'))
    with pytest.warns(onorbit.OnorbitWarning, match="how the run ended is damaged"):
        recording = read_recording(tmp_path / "a.mcap")
    assert recording.outcome is None
    assert sum(len(piece.time) for piece in recording.pieces()) == finished[1].message_count


def test_pieces_takes_names_and_globs_as_read_does(finished):
    recording = read_recording(finished[1].folder)
    assert {piece.topic.name for piece in recording.pieces("tf*")} == {"/tf", "/tf_static"}
    with pytest.raises(InputError, match="Did you mean '/joint_states'"):
        recording.pieces(["/joint_state"])


@pytest.mark.parametrize("start", [0, 0.33])
def test_recorded_thrust_adds_up_to_the_impulse_though_no_sample_meets_a_pulse(tmp_path, start):
    sim = onorbit.load(write_scenario(tmp_path, {"xml": BOX, "thrusters": [rocket(max_thrust=20, pwm_frequency=10)]}))
    sim.device("craft::thrusters").set([0.25])
    sim.advance(start)
    momentum = sim.model("craft").momentum.linear[0]
    run(sim, tmp_path / "run", 2.07, report=False)
    state = read_recording(tmp_path / "run")["/craft/thruster_state"]
    assert state["thrust"][2:-1, 0] == pytest.approx(0.25 * 20, rel=1e-12)
    gained = sim.model("craft").momentum.linear[0] - momentum
    assert np.diff(state.time) @ state["thrust"][1:, 0] == pytest.approx(gained, rel=1e-12)
