import numpy as np
import pytest
import trimesh
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation

from onorbit.base.errors import NOWHERE
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose
from onorbit.model.inertia import checked_inertial, inertial_of_shapes
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Plane, Sphere
from onorbit.model.triangles import triangulate


def test_the_repair_is_the_nearest_possible_inertia():
    random = np.random.default_rng(0)
    from_spreads = np.ones((3, 3)) - np.eye(3)
    for _ in range(300):
        moments, axes, notes = random.uniform(-1, 2, 3), Rotation.random(random_state=random).as_matrix(), Notes()
        spreads, distance = nnls(from_spreads, moments)
        inertial = checked_inertial(1, (0, 0, 0), axes * moments @ axes.T, "a", NOWHERE, notes)
        np.testing.assert_allclose(inertial.inertia, axes * (from_spreads @ spreads) @ axes.T, atol=1e-12)
        assert [note.kind for note in notes] == ["repaired"] * int(distance > 1e-9)


def test_a_plate_needs_no_repair_and_no_mass_has_no_inertia():
    notes, axes = Notes(), Rotation.from_rotvec((1, 2, 3)).as_matrix()
    checked_inertial(1, (0, 0, 0), axes * (0.1, 0.2, 0.3) @ axes.T, "a", NOWHERE, notes)
    assert not list(notes)
    assert not checked_inertial(0, (0, 0, 0), np.eye(3), "a", NOWHERE, notes).inertia.any()
    assert len(list(notes)) == 1


@pytest.mark.parametrize("shape", [Box((1, 2, 3)), Sphere(2), Cylinder(1, 3), Capsule(1, 3), Ellipsoid((1, 2, 3))])
def test_solids_match_trimesh(shape):
    poses = [Pose.from_rpy((1, 2, 3), (0.3, 0.5, 0.7)), Pose((9, 0, 0))]
    mesh = triangulate(shape)
    placed = [mesh.vertices @ pose.rotation.T + pose.position for pose in poses]
    solid = trimesh.util.concatenate([trimesh.Trimesh(vertices, mesh.faces, process=False) for vertices in placed])
    assert solid.is_volume
    # The triangles are inscribed, so the exact shape is slightly larger.
    for one, tolerance in ((mesh, 1e-12), (shape, 6e-3)):
        inertial = inertial_of_shapes([(one, pose, 5.0) for pose in poses])
        assert inertial.mass == pytest.approx(5 * solid.volume, rel=tolerance)
        assert inertial.center == pytest.approx(solid.center_mass)
        np.testing.assert_allclose(inertial.inertia, 5 * solid.moment_inertia, atol=tolerance * inertial.inertia.max())


def test_a_capsule_matches_its_closed_form():
    tube, caps = np.pi * 3, 4 / 3 * np.pi
    across, along = tube * (3 + 9) / 12 + caps * (2 / 5 + 9 / 4 + 9 / 8), tube / 2 + caps * 2 / 5
    assert np.diag(inertial_of_shapes([(Capsule(1, 3), Pose(), 1.0)]).inertia) == pytest.approx((across, across, along))


def test_a_plane_faces_up_and_weighs_nothing():
    mesh = triangulate(Plane((2, 3)))
    sheet = trimesh.Trimesh(mesh.vertices, mesh.faces)
    assert (sheet.area, sheet.face_normals.tolist()) == (6, [[0, 0, 1]] * 2)
    assert inertial_of_shapes([(mesh, Pose(), 1.0)]).mass == 0
