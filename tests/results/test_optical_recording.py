import base64
import csv
import io
import re

import numpy as np
import pytest
import trimesh
from PIL import Image
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.results.exports.tables import export
from onorbit.results.topic_choice import choose_topics
from tests.optical_scenes import box, fan, thing, visual
from tests.scenes import link, robot, sdf_link, sdf_model, simulate, write_scenario

SMALL = {"link": "body", "width": 31, "height": 20, "rate": 10}
SENSORS = {
    "rgbd": {"type": "rgbd_camera", "format": "bgr8", "position": [0, 0.1, 0], **SMALL},
    "grey": {"type": "camera", "format": "mono16", **SMALL},
    "lidar": {"type": "lidar", "link": "body", "horizontal": fan(50, 1), "vertical": fan(5, 0.2)},
    "laser": {"type": "lidar", "link": "body", "horizontal": fan(90, 1), "topic": "scan"},
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    target = thing(visual(box(1, 1, 1), (2.5, 0, 0), rgba=(0.9, 0.5, 0.1, 1)), velocity=[0.1, 0, 0])
    folder = tmp_path_factory.mktemp("optical")
    sim = onorbit.load(write_scenario(folder, thing(sensors=SENSORS), target, recording={"also": "/craft/rgbd/points"}))
    return sim, onorbit.run(sim, folder / "run", 4.0)


def last_messages(path):
    with AnyReader([path]) as reader:
        raw = {connection.topic: (data, connection.msgtype) for connection, _, data in reader.messages()}
        return {topic: reader.deserialize(*found) for topic, found in raw.items()}


def test_another_reader_finds_what_the_devices_measure(recorded):
    sim, result = recorded
    messages, camera, lidar = (
        last_messages(result.recording),
        *map(sim.device, ("craft_rgbd_sensor", "craft_lidar_sensor")),
    )
    image, info = messages["/craft/rgbd/image_raw"], messages["/craft/rgbd/camera_info"]
    assert (image.encoding, image.step, image.header.stamp.sec) == ("bgr8", 93, 4)
    assert np.array_equal(image.data.reshape(20, 31, 3), camera.read().pixels)
    assert info.header == image.header
    assert np.array_equal(info.p.reshape(3, 4)[:, :3], camera.info.matrix)
    assert messages["/craft/rgbd/depth/image_raw"].data.view("<f4").reshape(20, 31)[10, 15] == pytest.approx(2.4)

    cloud, scan = messages["/craft/lidar/points"], messages["/craft/lidar/scan"]
    assert [(field.name, field.offset) for field in cloud.fields][2:] == [("z", 8), ("intensity", 12), ("ring", 16)]
    np.testing.assert_array_equal(cloud.data.view("<f4").reshape(5, 50, 5)[..., :3], lidar.points(lidar.read()))
    hit = np.isfinite(scan.ranges)
    angles = scan.angle_min + scan.angle_increment * np.flatnonzero(hit)
    assert hit.sum() == 10
    np.testing.assert_allclose(scan.ranges[hit] * np.cos(angles), 2.4, rtol=1e-6)


def test_tf_takes_a_depth_cloud_from_the_optical_frame_to_the_target(recorded):
    messages = last_messages(recorded[1].recording)
    cloud = messages["/craft/rgbd/points"]
    [pose] = [one.transform for one in messages["/tf_static"].transforms if one.child_frame_id == cloud.header.frame_id]
    points = cloud.data.view("<f4").reshape(-1, 3)
    turn = Rotation.from_quat([getattr(pose.rotation, axis) for axis in "xyzw"])
    x, y, z = (turn.apply(points[np.isfinite(points[:, 0])]) + [getattr(pose.translation, axis) for axis in "xyz"]).T
    np.testing.assert_allclose(x, 2.4, rtol=1e-6)
    assert 0.4 < np.abs([y, z]).max() <= 0.5


def test_reading_back_and_exporting(recorded):
    sim, result = recorded
    recording, grey = onorbit.read_recording(result.folder), sim.device("craft_grey_sensor").read().pixels
    assert np.array_equal(recording["/craft/grey/image_raw"]["pixels"][-1], grey)
    points = recording["/craft/lidar/points"]["points"]
    assert points.shape == (41, 5, 50, 3)
    folder, _ = export(result.folder, topics=["/craft/*/*", "/scan"])

    def last_row(stem):
        return list(csv.DictReader((folder / f"{stem}.csv").read_text().splitlines()))[-1]

    def last_image(stem):
        with Image.open(folder / last_row(stem)["file"]) as image:
            return np.asarray(image)

    assert np.array_equal(last_image("craft.grey.image_raw"), grey)
    assert np.array_equal(last_image("craft.rgbd.image_raw"), sim.device("craft_rgbd_sensor").read().pixels[..., ::-1])
    assert last_image("craft.rgbd.depth.image_raw")[10, 15] == pytest.approx(2.4)
    exported = trimesh.load(folder / last_row("craft.lidar.points")["file"]).vertices
    assert np.array_equal(exported, points[-1][np.isfinite(points[-1, ..., 0])])
    assert float(last_row("scan")["ranges[45]"]) == pytest.approx(2.4, rel=1e-3)
    assert float(last_row("craft.rgbd.camera_info")["k[2]"]) == 15


def test_the_report_shows_frames_from_the_whole_run(recorded):
    page = recorded[1].report.read_text()
    shown = re.findall(r'alt="(\S+) at ([\d.]+) s[^"]*" src="data:image/jpeg;base64,([^"]+)"', page)
    assert {topic for topic, _, _ in shown} == {
        *(f"/craft/rgbd/{name}" for name in ("image_raw", "depth/image_raw", "points")),
        *("/craft/grey/image_raw", "/craft/lidar/points", "/scan"),
    }
    colour = [(time, data) for topic, time, data in shown if topic == "/craft/rgbd/image_raw"]
    assert (len(colour), colour[0][0], colour[-1][0]) == (8, "0", "4")
    red, green, blue = Image.open(io.BytesIO(base64.b64decode(colour[0][1]))).getpixel((15, 10))
    assert red > green > blue


def optical_topics(sim):
    return [topic.name for topic, _ in choose_topics(sim) if topic.sensor_qos]


def test_a_model_files_camera_is_recorded_only_when_asked_for():
    model = sdf_model(sdf_link("body", inner='<sensor name="cam" type="camera"><topic>nav/image</topic></sensor>'))
    assert optical_topics(simulate(model)) == []
    assert optical_topics(simulate(model, recording={"also": "/nav/image"})) == ["/nav/image"]
    asked = simulate({"xml": model, "sensors": {"cam": {"record": True}}})
    assert optical_topics(asked) == ["/nav/image", "/nav/camera_info"]


def test_a_gazebo_ros_plugins_names_are_kept():
    plugin = """<plugin name="p" filename="libgazebo_ros_camera.so"><cameraName>head/left</cameraName>
    <imageTopicName>/head/left/rect</imageTopicName><frameName>left_optical_frame</frameName></plugin>"""
    model = robot(link("body"), f'<gazebo reference="body"><sensor name="cam" type="camera">{plugin}</sensor></gazebo>')
    sim = simulate({"xml": model, "sensors": {"cam": {"record": True}}})
    found = {topic.name: topic.constants["header"]["frame_id"] for topic, _ in choose_topics(sim) if topic.sensor_qos}
    assert found == dict.fromkeys(("/head/left/rect", "/head/left/camera_info"), "left_optical_frame")


def test_the_inspector_circles_its_target_and_keeps_it_in_view():
    sim = onorbit.load(onorbit.example_path("inspection"), {"step": 1})
    camera, lidar = sim.device("inspector_camera_sensor"), sim.device("inspector_lidar_sensor")
    assert np.isfinite(lidar.read().ranges).sum() > 500
    start, bearings = sim.model("inspector").state("lvlh").position, []
    for _ in range(12):
        state = sim.link("inspector::body").state("lvlh")
        ahead, left, up = Rotation.from_quat(state.orientation).inv().apply(-state.position)
        column, row, _ = camera.info.matrix @ (-left, -up, ahead) / ahead
        assert 300 < column < 500
        assert 90 < row < 510
        bearings.append(np.arctan2(state.position[1], state.position[0]))
        sim.advance(sim._scenario.duration / 12)
    assert (np.diff(np.unwrap([*bearings, bearings[0]])) < 0).all()
    np.testing.assert_allclose(sim.model("inspector").state("lvlh").position, start, atol=0.02)


def test_the_pr2_records_none_of_its_cameras_unasked_and_can_read_each(shared):
    sim = simulate({"file": str(shared / "models/sdf_pr2/pr2.sdf")}, allow_missing_meshes=True)
    assert optical_topics(sim) == []
    cameras = [device for device in sim.devices.values() if "image" in device.outputs]
    assert len(cameras) == 10
    assert {camera.read().encoding for camera in cameras} == {"rgb8", "mono8", "bayer_bggr8"}
