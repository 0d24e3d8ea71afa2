import subprocess
import sys

import cv2
import numba
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import onorbit
from onorbit import InputError, example_path
from tests.optical_scenes import box, facing, thing, visual, watch
from tests.scenes import LOW_ORBIT, notes_text, sdf_link, sdf_model, simulate
from validation.optical_cases import CHECKS, EPOCH, sun_direction

SMALL = {"type": "camera", "width": 33, "height": 25}
FREE_SPACE = {"type": "fixed", "time_start": EPOCH.isoformat()}


def test_only_its_own_depth_image_becomes_points(tmp_path):
    _, camera = watch(tmp_path, SMALL | {"type": "rgbd"})
    with pytest.raises(InputError, match="no depth image of 'craft_eye_sensor'"):
        camera.points(camera.read())


@pytest.mark.parametrize("check", CHECKS)
def test_against_independent_answers(tmp_path, check):
    for case in check(tmp_path):
        assert case.error <= case.limit, case


def sunlit(folder, sensor, *visuals, slant=0.0):
    """Look at things with the Sun behind the camera, or to one side of that."""
    placed = {"orientation": (facing(-sun_direction()) * Rotation.from_euler("z", slant)).as_quat()}
    return watch(folder, SMALL | sensor, thing(*visuals, **placed), eye=thing(**placed), orbit=FREE_SPACE)[1]


def wall(rgba, x=2):
    return visual(box(0.01, 50, 50), (x, 0, 0), rgba=rgba)


@pytest.mark.parametrize(("slant", "exposure"), [(0, 1), (1, 1), (1, 0.25), (2, 1)])
def test_brightness_is_the_root_of_lamberts_law(tmp_path, slant, exposure):
    camera = sunlit(tmp_path, {"ambient": 0, "exposure": exposure}, wall((0.8, 0.4, 0.2, 1)), slant=slant)
    light = exposure * max(np.cos(slant), 0) / 0.9959**2  # the Sun's distance that day, in au
    assert np.abs(camera.read().pixels - 255 * np.sqrt(light) * np.array([0.8, 0.4, 0.2])).max() < 0.6


def test_a_translucent_surface_is_blended_and_a_clear_one_left_out(tmp_path):
    pane, clear = visual(box(0.01, 0.5, 0.5), (1, 0, 0), rgba=(1, 0, 0, 0.25)), wall((0, 1, 0, 0), 0.5)
    pixels = sunlit(tmp_path, {"ambient": 1}, pane, clear, wall((0, 0, 1, 1)), slant=3).read().pixels
    assert pixels[12, 16].tolist() == [64, 0, 191]


def test_the_clip_planes_cut_by_depth(tmp_path):
    walls = wall((1, 0, 0, 1), 1), wall((0, 1, 0, 1), 2)
    for clip, colour, depth in (({"near": 1.02}, 1, 1.995), ({"far": 1}, 0, 0.995)):
        camera = sunlit(tmp_path, {"type": "rgbd_camera", "clip": clip}, *walls)
        assert (camera.read().pixels.argmax(axis=2) == colour).all()
        np.testing.assert_allclose(camera.outputs["depth"].read().pixels, depth, atol=2e-5)
    assert np.isinf(sunlit(tmp_path, {"type": "depth", "clip": {"far": 0.9}}, *walls).read().pixels).all()


def test_a_camera_sees_out_of_its_housing(tmp_path):
    target = thing(visual('<sphere radius="0.5"/>', (2, 0, 0)))
    _, bare = watch(tmp_path, SMALL, target, orbit=FREE_SPACE)
    _, housed = watch(tmp_path, SMALL, target, eye=thing(visual(box(0.4, 0.4, 0.4))), orbit=FREE_SPACE)
    assert bare.read().pixels.any()
    assert np.array_equal(bare.read().pixels, housed.read().pixels)


@pytest.mark.parametrize(
    "lens",
    [
        {"intrinsics": {"fx": 300, "fy": 280, "cx": 150, "cy": 130}},
        {"distortion": {"k1": -0.3, "k2": 0.1, "k3": 0.01, "p1": 0.01, "p2": -0.02}},
        *({"projection": kind, "horizontal_fov": 2} for kind in ("stereographic", "equidistant", "equisolid_angle")),
        {"projection": "orthographic", "horizontal_fov": 2},
    ],
)
def test_opencv_projects_a_ball_to_where_it_is_drawn(tmp_path, lens):
    right, down, ahead = 0.7, -0.5, 2.0
    ball = thing(visual('<sphere radius="0.04"/>', (ahead, -right, -down)))
    sensor = {"type": "rgbd_camera", "width": 320, "height": 240, "ambient": 100, **lens}
    _, camera = watch(tmp_path, sensor, ball, orbit=FREE_SPACE)
    info, weights = camera.info, camera.read().pixels[..., 0].astype(float)
    weights[:, :180] = 0  # the Sun is ahead
    project = cv2.projectPoints if info.distortion_model == "plumb_bob" else cv2.fisheye.projectPoints
    expected = project(np.array([[[right, down, ahead]]]), np.zeros(3), np.zeros(3), info.matrix, info.distortion)[0]
    centroid = [np.average(axis, weights=weights) for axis in np.mgrid[:240, :320][::-1]]
    np.testing.assert_allclose(centroid, expected.ravel(), atol=0.1)
    points = camera.points(camera.outputs["depth"].read())
    distances = np.linalg.norm(points[np.isfinite(points[..., 0])] - (right, down, ahead), axis=1)
    np.testing.assert_allclose(distances, 0.04, atol=1e-5)


def test_pixels_that_no_lens_reaches_are_black(tmp_path):
    pixels = sunlit(tmp_path, {"distortion": {"k1": -0.6}}, wall((1, 1, 1, 1))).read().pixels
    assert (pixels[0, 0].tolist(), pixels[12, 16].tolist()) == ([0, 0, 0], [255, 255, 255])


def test_encodings_agree_with_opencv(tmp_path):
    def image(encoding):
        return sunlit(tmp_path, {"format": encoding}, wall((0.7, 0.4, 0.1, 1))).read().pixels

    rgb = image("rgb8")
    assert np.array_equal(image("bgr8"), rgb[..., ::-1])
    for encoding, scale in (("mono8", 1), ("mono16", 257)):
        np.testing.assert_allclose(image(encoding) / scale, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), atol=0.6)
    for pattern in ("RGGB", "BGGR", "GBRG", "GRBG"):
        mosaic = image(f"bayer_{pattern.lower()}8")
        np.testing.assert_allclose(cv2.cvtColor(mosaic, getattr(cv2, f"COLOR_Bayer{pattern}2RGB")), rgb, atol=1)


def test_noise_is_a_share_of_full_scale_and_belongs_to_the_tick(tmp_path):
    camera = sunlit(tmp_path, {"noise": 0.02, "ambient": 0}, wall((0.5, 0.5, 0.5, 1)))
    pixels = camera.read().pixels
    assert (pixels.mean(), pixels.std()) == pytest.approx((128, 5.1), abs=0.3)
    assert np.array_equal(camera.read().pixels, pixels)


def test_threads_and_other_sensors_change_nothing(monkeypatch):
    frames = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        sim = onorbit.load(example_path("inspection"))
        if threads > 1:
            sim.device("inspector_lidar_sensor").read()
        frames.append(sim.device("inspector_camera_sensor").read().pixels)
    assert np.array_equal(*frames)


def test_the_earth_is_below_and_lights_what_faces_it(tmp_path):
    orbit = LOW_ORBIT | {"time_start": EPOCH.isoformat()}  # at noon
    down, up = ({"orientation": facing(way).as_quat()} for way in ((-1, 1e-9, 0), (1, 0, 0)))
    assert watch(tmp_path, SMALL, eye=thing(**down), orbit=orbit)[1].read().pixels.max(axis=2).min() > 50
    assert np.median(watch(tmp_path, SMALL, eye=thing(**up), orbit=orbit)[1].read().pixels) == 0
    _, camera = watch(tmp_path, SMALL | {"ambient": 0}, thing(wall((1, 1, 1, 1))), orbit=orbit)
    earthshine = 0.3 * (6378.137 / 6928.137) ** 2 / 0.9959**2
    assert camera.read().pixels[12, 16, 0] == pytest.approx(255 * np.sqrt(earthshine), abs=1)


def test_the_sun_is_drawn_where_it_is(tmp_path):
    eye = thing(orientation=facing(sun_direction()).as_quat())
    _, camera = watch(
        tmp_path, SMALL | {"width": 201, "height": 201, "horizontal_fov": 0.04}, eye=eye, orbit=FREE_SPACE
    )
    disc = camera.read().pixels[..., 0] > 128
    assert np.sqrt(disc.sum() / np.pi) / camera.info.matrix[0, 0] == pytest.approx(0.00467, rel=0.02)
    np.testing.assert_allclose(np.argwhere(disc).mean(axis=0), 100, atol=1)


def test_sdf_settings():
    settings = """<update_rate>5</update_rate><camera><horizontal_fov>1</horizontal_fov>
    <image><width>40</width><height>30</height><format>L8</format></image><clip><near>0.2</near><far>7</far></clip>
    <depth_camera><clip><far>3</far></clip></depth_camera><distortion><k1>0.1</k1><p2>0.01</p2></distortion>
    <lens><intrinsics><fx>50</fx><fy>51</fy><cx>20</cx><cy>14</cy><s>0</s></intrinsics></lens>
    <save enabled="true"><path>/frames</path></save></camera>"""
    sensor = f'<sensor name="s" type="rgbd_camera">{settings}</sensor>'
    sim = simulate(sdf_model(sdf_link("body", inner=sensor)), thing(wall((1, 1, 1, 1), 5)))
    camera = sim.device("craft_s_sensor")
    assert camera.info.matrix.tolist() == [[50, 0, 20], [0, 51, 14], [0, 0, 1]]
    assert camera.info.distortion.tolist() == [0.1, 0, 0, 0.01, 0]
    image = camera.read()
    assert (image.pixels.shape, image.encoding, camera.outputs["image"].rate) == ((30, 40), "mono8", 5)
    assert image.pixels.all()
    assert np.isinf(camera.outputs["depth"].read().pixels).all()
    assert "<camera/save/path>" in notes_text(sim)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"horizontal_fov": 3.5}, "too wide for the pinhole"),
        ({"horizontal_fov": 60}, "horizontal_fov"),
        ({"width": 10000, "height": 10000}, "limit of 33,554,432 pixels"),
        ({"width": 0}, "width"),
        ({"format": "jpeg"}, "rgb8"),
        ({"clip": {"near": 2, "far": 1}}, "clip.far: is not beyond"),
        ({"projection": "equidistant", "distortion": {"k1": 1}}, "only for the pinhole"),
    ],
)
def test_bad_settings_are_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        watch(tmp_path, SMALL | keys)


def test_nothing_is_built_for_sensors_that_nobody_reads():
    program = """import sys, onorbit
from onorbit.ros.table import topic_table
sim = onorbit.load(onorbit.example_path("inspection"))
topic_table(sim), sim.advance(200)
sys.exit(", ".join({"onorbit.rays.visible_links", "onorbit.rays.rendering", "PIL"} & sys.modules.keys()) or None)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
