import numpy as np
import pytest
import trimesh
from scenes import load_quietly
from scipy.spatial import ConvexHull

from onorbit.examples import example_path
from onorbit.examples.projects import copy_example
from onorbit.model.meshes.partition import exact_pieces
from onorbit.model.shapes import Mesh

STRAIGHT_IN = {"models.servicer.position": [-0.05, 0, 0], "models.servicer.velocity": [0.1, 0, 0]}


def peak_load(start, path=None, **changes):
    sim = load_quietly(path or example_path("docking"), start | {k.replace("__", "."): v for k, v in changes.items()})
    sim.advance(12)
    assert sim.device("servicer_latch").latched
    assert not sim.notes
    return sim.mission.verdicts[0].value


def test_it_docks_within_its_requirements_from_a_copy(tmp_path):
    sim = load_quietly(copy_example("docking", tmp_path, "{}"))
    sim.advance(240)
    assert sim.device("servicer_latch").read().mated
    assert [(verdict.status, verdict.physical) for verdict in sim.mission.verdicts] == [("passed", True)] * 4
    gap = sim.link("client::cone").state("world").position - sim.link("servicer::bus").state("world").position
    assert np.linalg.norm(gap) == pytest.approx(0.84, abs=0.005)


@pytest.mark.parametrize("start", [{}, STRAIGHT_IN])
def test_the_peak_load_depends_neither_on_the_step_nor_on_how_the_cone_is_made(start):
    coarse = peak_load(start, step=0.1)
    assert peak_load(start, step=0.001) == pytest.approx(coarse, rel=0.02)
    as_mesh = peak_load(start, step=0.1, models__client__args__cone="mesh", models__client__decompose=True)
    assert as_mesh == pytest.approx(coarse, rel=0.05)


@pytest.mark.parametrize(
    "solid",
    [
        trimesh.creation.annulus(0.4, 0.5, 0.1, sections=24),
        trimesh.creation.torus(1, 0.2, 8, 6),
        trimesh.creation.box(),
    ],
)
def test_exact_pieces_hold_every_point_of_a_solid_and_no_other(solid):
    pieces = exact_pieces(Mesh(np.array(solid.vertices), np.array(solid.faces, np.int32)))
    planes = [ConvexHull(piece).equations for piece in pieces]
    for offset, count in ((-1e-5, 1), (1e-5, 0)):
        points = solid.triangles_center + offset * solid.face_normals
        holders = sum((points @ each[:, :3].T + each[:, 3]).max(axis=1) < 1e-9 for each in planes)
        assert (np.minimum(holders, 1) == count).all()
    assert sum(ConvexHull(piece).volume for piece in pieces) == pytest.approx(solid.volume)
    assert exact_pieces(Mesh(np.array(solid.vertices), np.array(solid.faces[1:], np.int32))) is None
