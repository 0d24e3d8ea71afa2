import numba
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from onorbit import InputError
from tests.optical_scenes import beams, box, fan, thing, visual, watch
from tests.scenes import joint, link, notes_text, robot, sdf_link, sdf_model, simulate

LIDAR = {"type": "lidar", "horizontal": fan(41, 0.5), "vertical": fan(21, 0.4)}
ONE_BEAM = {"type": "lidar", "horizontal": fan(1, 0)}
WALL = thing(visual(box(0.2, 50, 50)), position=[3.1, 0, 0])

DISTANCES = {  # from a point to the surface, negative inside
    box(0.6, 0.8, 1): lambda p: (np.abs(p) - (0.3, 0.4, 0.5)).max(axis=-1),
    '<sphere radius="0.5"/>': lambda p: np.linalg.norm(p, axis=-1) - 0.5,
    '<cylinder radius="0.4" length="1"/>': lambda p: np.maximum(np.hypot(*p.T[:2]) - 0.4, np.abs(p[:, 2]) - 0.5),
    '<capsule radius="0.3" length="0.8"/>': lambda p: np.linalg.norm(p - p.clip(-0.4, 0.4) * (0, 0, 1), axis=1) - 0.3,
}


@pytest.mark.parametrize("shape", DISTANCES)
def test_points_lie_on_the_near_side_of_each_primitive_in_any_pose(tmp_path, shape):
    body, in_body, eye, mount = Rotation.random(4, rng=len(shape))
    looking, shift = eye * mount, np.array([0.1, -0.2, 0.05])
    origin = eye.apply(shift) + np.array([5, 6, 7])
    centre = origin + looking.apply((2, 0.1, 0))
    target = thing(
        visual(shape, (1, 2, 3), in_body.as_euler("xyz")),
        position=centre - body.apply((1, 2, 3)),
        orientation=body.as_quat(),
    )
    sensor = LIDAR | {"position": shift, "orientation": mount.as_quat()}
    _, lidar = watch(tmp_path, sensor, target, eye=thing(position=[5, 6, 7], orientation=eye.as_quat()))
    assert lidar.read().ranges.shape == (21, 41)
    points = lidar.points(lidar.read()).reshape(-1, 3).astype(float)
    points = points[np.isfinite(points[:, 0])]

    def distance(seen):
        return DISTANCES[shape]((body * in_body).inv().apply(origin + looking.apply(seen) - centre))

    assert len(points) > 100
    # A beam can enter a cylinder's end in the sliver between its facets and its true side.
    assert np.quantile(np.abs(distance(points)), 0.99) < 1e-6
    assert (distance(0.99 * points) > 0).all()


def test_a_mesh_agrees_with_a_search_of_every_triangle(tmp_path):
    mesh = trimesh.creation.torus(0.6, 0.25, 12, 8)
    mesh.apply_transform(trimesh.transformations.euler_matrix(0.4, 1, 0)).apply_translation((2, 0, 0))
    mesh.export(tmp_path / "ring.stl")
    _, lidar = watch(tmp_path, LIDAR, thing(visual('<mesh filename="ring.stl"/>')))
    rays, (a, b, c) = beams(lidar).reshape(-1, 1, 3), mesh.triangles.transpose(1, 0, 2)
    systems = np.stack(np.broadcast_arrays(rays, a - b, a - c), axis=-1)
    reach, u, v = np.moveaxis(np.linalg.solve(systems, a[..., None])[..., 0], -1, 0)
    expected = np.where((u >= 0) & (v >= 0) & (u + v <= 1), reach, np.inf).min(axis=1)
    np.testing.assert_allclose(lidar.read().ranges.ravel(), expected, atol=2e-5)


def test_intensity_is_the_cosine_of_incidence(tmp_path):
    _, lidar = watch(tmp_path, LIDAR, WALL)
    np.testing.assert_allclose(lidar.read().intensities, beams(lidar)[..., 0], atol=1e-6)


def test_it_follows_moving_links(tmp_path):
    slider = link("slider", inner=visual(box(0.2, 1, 1)))
    arm = robot(
        '<link name="world"/>',
        slider,
        joint(
            "j",
            "world",
            "slider",
            "prismatic",
            (2.1, 0, 0),
            axis=(1, 0, 0),
            inner='<limit lower="-9" upper="9" effort="1" velocity="9"/>',
        ),
    )
    sim, lidar = watch(tmp_path, ONE_BEAM, {"xml": arm, "joint_velocities": {"j": 0.5}})
    tap = lidar.outputs["scan"].tap()
    sim.advance(1)
    scans = tap.drain()
    np.testing.assert_allclose(scans.ranges[:, 0, 0], 2 + 0.5 * np.linspace(0, 1, 11), atol=1e-6)
    assert tap.drain().ranges.shape == (0, 1, 1)


def test_what_is_nearer_than_the_least_range_is_seen_through(tmp_path):
    veil = thing(visual(box(0.01, 1, 1), (0.2, 0, 0)))
    for reach, expected in (({"min": 0.1}, 0.195), ({"min": 0.3}, 3), ({"min": 0.3, "max": 2.9}, np.inf)):
        _, lidar = watch(tmp_path, ONE_BEAM | {"range": reach}, veil, WALL)
        assert lidar.read().ranges[0, 0] == pytest.approx(expected)


def test_it_sees_out_of_its_own_housing_but_not_out_of_another_model(tmp_path):
    housing = visual(box(1, 1, 1)) + visual('<sphere radius="0.7"/>')
    _, lidar = watch(tmp_path, LIDAR, WALL, eye=thing(housing))
    np.testing.assert_allclose(lidar.read().ranges, 3 / beams(lidar)[..., 0], rtol=1e-6)
    _, lidar = watch(tmp_path, ONE_BEAM, WALL, eye=thing(housing, visual(box(0.2, 1, 1), (2, 0, 0))))
    assert lidar.read().ranges[0, 0] == pytest.approx(1.9)
    _, lidar = watch(tmp_path, ONE_BEAM, WALL, thing(housing))
    assert lidar.read().ranges[0, 0] == pytest.approx(0.5)


def test_a_doubled_sheet_on_its_own_craft_has_no_holes(tmp_path):
    (tmp_path / "sheet.obj").write_text("v 1 -9 -9\nv 1 9 -9\nv 1 0 9\nf 1 2 3\nf 3 2 1\n")
    _, lidar = watch(tmp_path, LIDAR, eye=thing(visual('<mesh filename="sheet.obj"/>')))
    assert np.isfinite(lidar.read().ranges).all()


def test_noise_and_resolution(tmp_path):
    sensor = {"type": "lidar", "horizontal": fan(4000, 3), "noise": {"mean": 0.1, "stddev": 0.02}}
    sim, lidar = watch(tmp_path, sensor | {"range": {"max": 6, "resolution": 0.005}}, WALL)
    found, cosines = lidar.read().ranges[0], np.cos(lidar.azimuths)
    errors = (found - 3 / cosines)[cosines > 0.6]
    assert (errors.mean(), errors.std()) == pytest.approx((0.1, 0.02), abs=0.002)
    assert np.isinf(found[cosines < 0.5]).all()
    assert found[np.isfinite(found)].max() == 6
    steps = found[np.isfinite(found)] / 0.005
    np.testing.assert_allclose(steps, steps.round(), atol=1e-3)
    assert (lidar.read().ranges[0] == found).all()
    sim.advance(0.1)
    assert (lidar.read().ranges[0] != found).any()


def test_threads_change_nothing(tmp_path, monkeypatch):
    scans = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        sensor = {"type": "lidar", "horizontal": fan(723, 1), "vertical": fan(67, 1)}
        scans.append(watch(tmp_path, sensor, thing(visual('<sphere radius="1"/>', (2, 0, 0))))[1].read().ranges)
    assert np.array_equal(*scans)


@pytest.mark.parametrize(("kind", "block", "expected"), [("ray", "ray", 1.5), ("gpu_lidar", "lidar", 1.9)])
def test_sdf_settings_and_the_shapes_that_each_type_sees(kind, block, expected):
    scan = "<samples>5</samples><resolution>2</resolution><min_angle>0</min_angle><max_angle>0.09</max_angle>"
    settings = f"<scan><horizontal>{scan}</horizontal></scan><range><min>0.2</min><max>9</max></range>"
    sensor = f'<sensor name="s" type="{kind}"><{block}>{settings}</{block}></sensor>'
    target = robot(link("body", shape=box(1, 1, 1), inner=visual(box(0.2, 1, 1))))
    sim = simulate(sdf_model(sdf_link("body", inner=sensor)), {"xml": target, "position": [2, 0, 0]})
    lidar = sim.device("craft_s_sensor")
    np.testing.assert_allclose(lidar.read().ranges[0], expected / np.cos(np.arange(10) / 100), rtol=1e-6)
    assert "not recorded unless" in notes_text(sim)


def test_a_model_with_no_visuals_is_seen_by_its_collision_shapes(tmp_path):
    _, lidar = watch(tmp_path, ONE_BEAM, {"xml": robot(link("body", shape=box(1, 1, 1))), "position": [2, 0, 0]})
    assert lidar.read().ranges[0, 0] == pytest.approx(1.5)


def test_a_single_beam_looks_ahead_unless_it_is_given_an_angle(tmp_path):
    assert watch(tmp_path, {"type": "lidar", "horizontal": {"samples": 1}})[1].azimuths.tolist() == [0]
    assert watch(tmp_path, {"type": "lidar", "horizontal": {"samples": 1, "min_angle": 1}})[1].azimuths.tolist() == [1]


def test_an_empty_scene_gives_no_returns(tmp_path):
    assert np.isinf(watch(tmp_path, LIDAR)[1].read().ranges).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"range": {"min": 2, "max": 1}}, "range.max: is not beyond"),
        ({"horizontal": fan(60000, 1), "vertical": fan(100, 1)}, "limit of 4,194,304 beams"),
        ({"horizontal": fan(10, -1)}, "max_angle: is less than"),
        ({"horizontal": fan(10, 90)}, "min_angle"),
        ({"vertical": {"samples": 16}}, "several rows but no angles"),
    ],
)
def test_bad_settings_are_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        watch(tmp_path, LIDAR | keys)
