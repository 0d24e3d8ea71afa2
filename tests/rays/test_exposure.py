"""The struck surface against closed forms, convex hulls and a brute-force grid of rays."""

import gc
import math
import subprocess
import sys
import weakref

import numpy as np
import pytest
import trimesh
from numba.core.caching import NullCache
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from onorbit.base.kernel import Callback, kernel
from onorbit.base.pose import Pose
from onorbit.base.vec import load
from onorbit.forces.stream import recast
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Sphere
from onorbit.model.triangles import triangulate
from onorbit.rays.embree import Device, first_hit
from onorbit.rays.geometry import Geometry, Instance, enclose, find_ahead, place
from onorbit.rays.surface import surface_of
from validation.drag_scenes import craft, relative_error, shape, struck, words
from validation.drag_scenes import load as load_scene

UPWIND = np.array([0.0, 1.0, 0.0])


@pytest.fixture
def mesh_shape(tmp_path):
    def write(*meshes, **placing):
        whole = trimesh.util.concatenate([trimesh.Trimesh(m.vertices, m.faces, process=False) for m in meshes])
        file = tmp_path / f"{len(list(tmp_path.iterdir()))}.stl"
        whole.export(file)
        return shape(f'<mesh filename="{file}"/>', **placing)

    return write


def block(size, at=(0, 0, 0), turn=None):
    mesh = triangulate(Box(size))
    return Mesh((turn.apply(mesh.vertices) if turn else mesh.vertices) + at, mesh.faces)


def outline(point_sets, cells=1000):
    """The force and torque per unit pressure on the union of convex hulls, from a fine grid across the wind."""
    flat = [points[:, [0, 2]] for points in point_sets]
    low, high = np.min(np.vstack(flat), axis=0), np.max(np.vstack(flat), axis=0)
    x, z = (low + (np.arange(cells)[:, None] + 0.5) / cells * (high - low)).T
    covered = np.zeros((cells, cells), bool)
    for points in flat:
        covered |= np.logical_and.reduce([(a * x + c)[:, None] < -b * z for a, b, c in ConvexHull(points).equations])
    area = covered.mean() * np.prod(high - low)
    centre = np.array([covered.sum(axis=1) @ x, 0, covered.sum(axis=0) @ z]) / covered.sum()
    return -area * UPWIND, np.cross(centre, -area * UPWIND)


def assert_within_two_percent(found, expected):
    assert relative_error(found[0], expected[0]) < 0.02
    assert relative_error(found[1], expected[1]) < 0.02


@pytest.mark.parametrize(
    ("solid", "area"),
    [
        (Sphere(0.5), lambda d: math.pi / 4),
        (Ellipsoid((1, 2, 3)), lambda d: math.pi * np.linalg.norm(d * (6, 3, 2))),
        (Cylinder(0.3, 2), lambda d: 1.2 * math.hypot(d[0], d[1]) + 0.09 * math.pi * abs(d[2])),
        (Capsule(0.3, 2), lambda d: 1.2 * math.hypot(d[0], d[1]) + 0.09 * math.pi),
    ],
)
def test_round_shapes_have_their_true_outline(solid, area):
    areas = surface_of(solid).triangles[:, :3]
    for direction in [*np.eye(3), *Rotation.random(50, rng=1).apply(UPWIND)]:
        assert np.maximum(areas @ direction, 0).sum() == pytest.approx(area(direction), rel=0.002)


def test_shapes_without_area_have_no_surface():
    line = Mesh(np.array([(0, 0, 0), (1, 1, 1), (2, 2, 2.0)]), np.array([(0, 1, 2)], np.int32))
    empty = Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int32))
    assert [surface_of(each) for each in (Sphere(0.0), Box((0, 0, 1)), line, empty)] == [None] * 4


@pytest.mark.parametrize("seed", range(6))
def test_a_convex_mesh_shows_the_area_of_its_hull(seed, mesh_shape):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(8 * 3**seed, 3)) * rng.uniform(0.05, 2, 3) + (1, 0, 2)
    points = Rotation.random(rng=rng).apply(points)
    # The faces come in no particular winding.
    force, torque = struck(load_scene([craft(mesh_shape(Mesh(points, ConvexHull(points).simplices)))]))
    assert relative_error(force, -ConvexHull(points[:, [0, 2]]).volume * UPWIND) < 0.003
    assert relative_error(torque, outline([points])[1]) < 0.005


@pytest.mark.parametrize("as_one_mesh", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_overlapping_boxes_count_once(seed, as_one_mesh, mesh_shape):
    rng = np.random.default_rng(seed)
    count = 2 + 4 * seed
    turns = Rotation.random(count, rng=rng) if seed % 2 else Rotation.identity(count)
    boxes = list(zip(rng.uniform(0.05, 2, (count, 3)), rng.uniform(-0.5, 1.5, (count, 3)), turns, strict=True))
    meshes = [block(*each) for each in boxes]
    separate = [shape(f'<box size="{words(size)}"/>', at, turn.as_euler("xyz")) for size, at, turn in boxes]
    simulation = load_scene([craft(*([mesh_shape(*meshes)] if as_one_mesh else separate))])
    assert_within_two_percent(struck(simulation), outline([mesh.vertices for mesh in meshes]))


@pytest.mark.parametrize("seed", range(8))
def test_overlapping_round_shapes_count_once(seed):
    """With an even seed, the wind runs along some of the cylinders and across the others."""
    rng, shapes, corners = np.random.default_rng(seed), [], []
    for index in range(3 + 2 * seed):
        radius, length, at = rng.uniform(0.1, 0.7), rng.uniform(0.05, 2), rng.uniform(-0.5, 1.5, 3)
        angles = rng.uniform(-3, 3, 3) if seed % 2 else (math.pi / 2 * rng.integers(2), 0, 0)
        solid = Cylinder(radius, length) if index % 3 else Sphere(radius)
        tag = f'cylinder length="{length}"' if index % 3 else "sphere"
        shapes.append(shape(f'<{tag} radius="{radius}"/>', at, angles))
        corners.append(Rotation.from_euler("xyz", angles).apply(triangulate(solid).vertices) + at)
    assert_within_two_percent(struck(load_scene([craft(*shapes)])), outline(corners, 400))


@pytest.mark.parametrize("geometry", ['<box size="1 2 3"/>', '<sphere radius="1"/>', "mesh"])
def test_coincident_shapes_count_once(geometry, mesh_shape):
    placing = {"at": (1, 0, 2), "rpy": (0.3, 0.2, 0.9)}
    one = mesh_shape(block((1, 2, 3)), **placing) if geometry == "mesh" else shape(geometry, **placing)
    alone, thrice = (np.hstack(struck(load_scene([craft(*[one] * count)]))) for count in (1, 3))
    assert relative_error(thrice, alone) < 0.002


def test_coplanar_faces_within_a_mesh_count_once(mesh_shape):
    turn = Rotation.from_euler("xyz", (0.2, 0.1, 0.3))
    meshes = [block((2, 1, 2), turn.apply((x, 0, 1)), turn) for x in (0, 0.3)]
    found = struck(load_scene([craft(mesh_shape(*meshes))]))
    assert_within_two_percent(found, outline([mesh.vertices for mesh in meshes]))


@pytest.mark.parametrize("faces", [[(0, 1, 2)], [(0, 2, 1)], [(0, 1, 2), (0, 2, 1)]])
def test_an_open_mesh_has_two_sides(faces, mesh_shape):
    sheet = Mesh(np.array([(0, 0, 0), (3, 1, 0), (0, 0, 2.0)]), np.array(faces))
    assert relative_error(np.hstack(struck(load_scene([craft(mesh_shape(sheet))]))), (0, -3, 0, 2, 0, -3)) < 1e-4


def test_a_rippled_sheet_seen_edge_on_shows_its_ripples(mesh_shape):
    ridges = np.array([(x, row * 0.1, 0.01 * (row % 2)) for row in range(41) for x in (0, 1.0)])
    sheet = Mesh(ridges, np.arange(80)[:, None] + (0, 1, 2))
    assert relative_error(struck(load_scene([craft(mesh_shape(sheet))]))[0], -0.01 * UPWIND) < 0.02


def test_wind_passes_through_a_ring(mesh_shape):
    ring = trimesh.creation.torus(2, 0.25, major_sections=96, minor_sections=32)
    force, _ = struck(load_scene([craft(mesh_shape(ring, rpy=(math.pi / 2, 0, 0)))]))
    assert relative_error(force, -2 * math.pi * UPWIND) < 0.005


@pytest.mark.parametrize("away", [0, 400, 20e3])
def test_a_thin_boom_within_a_mesh_keeps_its_torque_far_from_the_origin(away, mesh_shape):
    boom = triangulate(Cylinder(0.01, 11))
    both = mesh_shape(block((3, 3, 3)), Mesh(boom.vertices + np.array([0, 0, 6]), boom.faces))
    simulation = load_scene(
        [craft(shape('<sphere radius="1"/>'), position=(9, 0, 0)), craft(both, position=(0, 0, away))]
    )
    assert_within_two_percent(struck(simulation, "m1::base"), (-9.2 * UPWIND, (1.3, 0, 0)))


@kernel
def _hit(scene, numbers):
    return first_hit(scene, load(numbers, 0), load(numbers, 3), 10.0)


def test_a_ray_reports_its_distance_triangle_and_weights():
    device = Device()
    near = np.array([(0, 0, 1), (2, 0, 1), (0, 4, 1.0)])
    scene = device.add_scene(np.array([near * (1, 1, 3), near]))
    assert _hit(scene, np.array([0.5, 2, -1, 0, 0, 1])) == pytest.approx((2, 1, 0.25, 0.5))
    assert _hit(scene, np.array([5, 2, -1, 0, 0, 1.0]))[1] == -1


def test_embree_is_released_with_its_geometry():
    geometry = Geometry([Instance(surface_of(Capsule(1.0, 1.0)), 0, Pose())])
    device = weakref.ref(geometry._device)
    del geometry
    gc.collect()
    assert device() is None


@kernel
def _ahead(geometry, positions, rotations, direction, found):
    place(geometry, positions, rotations)
    enclose(geometry)
    return find_ahead(geometry, load(positions[0], 0), 0.5, load(direction, 0), found)


@pytest.fixture(scope="module")
def private_copies():
    """A hook that is compiled here holds copies of the same routines, which must serve no other caller."""
    hook = Callback(recast.function)
    hook._cache = NullCache()
    return hook, hook.address


@pytest.mark.parametrize("count", [1, 2, 7, 300])
def test_the_tree_finds_just_the_parts_that_are_ahead(count, private_copies):
    positions = np.random.default_rng(count).uniform(-4, 4, (count, 3))
    cube, found = surface_of(Box((1, 1, 1))), np.zeros(count, np.int64)
    geometry = Geometry([Instance(cube, body, Pose()) for body in range(count)])
    total = _ahead(geometry, positions, np.tile(np.eye(3).ravel(), (count, 1)), UPWIND, found)
    miss = positions - positions[0]
    miss[:, 1] = np.minimum(miss[:, 1], 0)
    assert sorted(found[:total]) == np.flatnonzero(np.linalg.norm(miss, axis=1) < 0.5 + math.sqrt(0.75)).tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_embree_starts_no_thread_when_one_scene_follows_another():
    """Such a thread would spin, and take a core from a sweep's other workers."""
    code = """
import os, numpy
from onorbit.rays.embree import Device
before = len(os.listdir("/proc/self/task"))
for _ in range(3):
    Device().add_scene(numpy.random.default_rng(0).random((3000, 3, 3)))
assert len(os.listdir("/proc/self/task")) == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)
