import numpy as np
import pytest
from scenes import LOW_ORBIT, joint, link, load_quietly, robot, sdf_link, sdf_model, simulate, write_scenario

from onorbit.results.recording import read_recording
from onorbit.results.run import run
from onorbit.ros.table import topic_table

ARM = robot(link("base"), link("arm", shape='<sphere radius="0.5"/>'), joint("j", "base", "arm", xyz=(0, 0.2, 0)))
SENSORS = {
    "imu": {"type": "imu", "rate": 50, "position": [1, 2, 3], "angular_velocity_noise": [0.1, 0.2, 0.3]},
    "gps": {"type": "gps", "rate": 2, "topic": "fix", "vertical_position_noise": 3, "vertical_velocity_noise": 0.5},
    "stars": {"type": "star_tracker", "frame_id": "head"},
    "load": {"type": "force_torque", "joint": "j", "frame": "parent", "force_noise": 0.1},
    "touch": {"type": "contact", "link": "arm"},
    "count": {"type": "encoder", "joint": "j", "resolution": 0.01},
}


def static_transforms(sim):
    topic = topic_table(sim)["/tf_static"]
    rows = zip(topic.constants["transforms"], topic.values(None)["transforms.transform"], strict=True)
    return {row["child_frame_id"]: (row["header"]["frame_id"], pose[:3]) for row, pose in rows}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    craft = {"xml": ARM, "joint_velocities": {"j": 0.3}, "sensors": SENSORS}
    folder = tmp_path_factory.mktemp("sensors")
    sim = load_quietly(write_scenario(folder, craft, orbit=LOW_ORBIT, environment={"drag": False}, duration=1))
    return sim, read_recording(run(sim, folder / "run").recording)


@pytest.mark.parametrize(
    ("name", "topic", "fields"),
    [
        ("imu", "/craft/imu", {"orientation": "orientation"}),
        ("gps", "/fix", {"altitude": "altitude"}),
        ("gps", "/fix/velocity", {"twist.twist.linear": "velocity"}),
        ("stars", "/craft/stars", {"quaternion": "orientation"}),
        ("stars", "/craft/stars/valid", {"data": "valid"}),
        ("load", "/craft/load", {"wrench.force": "force", "wrench.torque": "torque"}),
        ("touch", "/craft/touch", {"wrench.force": "force"}),
        ("touch", "/craft/touch/touching", {"data": "touching"}),
        ("count", "/craft/count", {"position": "position", "velocity": "velocity"}),
    ],
)
def test_the_last_message_is_what_the_device_reads(recorded, name, topic, fields):
    sim, recording = recorded
    sample = sim.device(f"craft_{name}_sensor").read()
    for path, field in fields.items():
        np.testing.assert_array_equal(recording[topic][path][-1], getattr(sample, field))


def test_messages_have_their_rates_units_covariances_and_frames(recorded):
    sim, recording = recorded
    imu, fix = recording["/craft/imu"], recording["/fix"]
    assert (len(imu.time), len(fix.time)) == (51, 3)
    assert imu["angular_velocity_covariance"][0] == pytest.approx(np.diag([0.01, 0.04, 0.09]).ravel())
    assert fix["latitude"][-1] == np.degrees(sim.device("craft_gps_sensor").read().latitude)
    assert (fix["status.status"][0], fix["position_covariance"][0, 8], fix["position_covariance_type"][0]) == (0, 9, 2)
    assert recording["/fix/velocity"]["twist.covariance"][0, 14] == 0.25
    assert recording["/craft/count"].texts["name"] == ("j",)
    frames = static_transforms(sim)
    assert (frames["imu"], frames["load"], frames["head"]) == (
        ("base", (1, 2, 3)),
        ("base", pytest.approx((0, 0.2, 0))),
        ("base", (0, 0, 0)),
    )
    for topic in ("/craft/imu", "/fix", "/fix/velocity", "/craft/load", "/craft/touch", "/craft/count"):
        assert recording[topic].texts["header.frame_id"] in frames


def test_copies_of_a_model_get_their_own_topics_and_frames():
    sensors = (
        '<sensor name="a" type="imu"><topic>/imu data</topic></sensor>'
        '<sensor name="b" type="imu"><gz_frame_id>base</gz_frame_id></sensor>'
    )
    sim = simulate(*[sdf_model(sdf_link("base", inner=sensors))] * 2)
    found = {name: t.constants["header"]["frame_id"] for name, t in topic_table(sim).items() if t.quantity == "imu"}
    assert found == {
        "/craft/imu_data": "craft/a",
        "/craft/b": "craft/base",
        "/craft1/imu_data": "craft1/a",
        "/craft1/b": "craft1/base",
    }
    assert list(static_transforms(sim)) == ["craft/a", "craft1/a"]


def test_an_imus_last_message_has_the_means_of_what_it_reads(recorded):
    sim, recording = recorded
    for field in ("angular_velocity", "linear_acceleration"):  # which hardly change in this scene
        now = getattr(sim.device("craft_imu_sensor").read(), field)
        assert recording["/craft/imu"][field][-1] == pytest.approx(now, abs=1e-6)
