import importlib.metadata
import subprocess

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.model.description import Collision, Link, Model
from onorbit.model.meshes.convex import prepare_collisions
from onorbit.model.shapes import Box, Cylinder, Mesh, Plane, Sphere
from onorbit.model.triangles import triangulate


def revolved(*profile):
    solid = trimesh.creation.revolve(np.array(profile, dtype=float), sections=24)
    return Mesh(np.array(solid.vertices), solid.faces.astype(np.int32))


def bracket():
    outline = np.array([(0, 0), (4, 0), (4, 1), (1, 1), (1, 4), (0, 4)], dtype=float)
    solid = trimesh.creation.extrude_triangulation(outline, np.array([(0, 1, 2), (0, 2, 3), (0, 3, 4), (0, 4, 5)]), 1)
    return Mesh(np.array(solid.vertices), solid.faces.astype(np.int32))


def model_of(**meshes):
    return Model("m", tuple(Link(name, collisions=(Collision(mesh),)) for name, mesh in meshes.items()))


def test_one_warning_names_the_links_that_hulls_change():
    harmless = {
        "cube": triangulate(Box((1, 1, 1))),
        "ball": triangulate(Sphere(1e-3)),
        "boom": triangulate(Cylinder(0.01, 30)),
        "sheet": triangulate(Plane((1, 5))),
        "tank": revolved((0, 0), (1, 0), (1, 2), (0, 2), (0, 1.9), (0.9, 1.9), (0.9, 0.1), (0, 0.1)),
        "speck": Mesh(np.zeros((3, 3)), np.array([[0, 1, 2]], dtype=np.int32)),
    }
    changed = {"open_cone": revolved((0, 0), (1, 1)), "flat_ring": revolved((1, 0), (2, 0)), "bracket": bracket()}
    notes = Notes()
    prepare_collisions(model_of(**harmless, **changed), False, notes)
    (note,) = notes
    assert [name for name in harmless | changed if f" {name} (" in note.text] == list(changed)
    assert "`decompose: true`" in note.text


def test_decomposition_is_true_repeatable_and_cached(tmp_path, monkeypatch):
    pytest.importorskip("coacd")
    monkeypatch.setenv("ONORBIT_CACHE", str(tmp_path))
    notes = Notes()

    def pieces():
        links = prepare_collisions(model_of(a=bracket(), b=triangulate(Box((1, 1, 1)))), ["a"], notes).links
        assert not links[1].collisions[0].pieces
        return [piece.tolist() for piece in links[0].collisions[0].pieces]

    first = pieces()
    assert sum(ConvexHull(piece).volume for piece in first) == pytest.approx(7, rel=0.1)  # the hull's is 11.5
    with monkeypatch.context() as patch:
        patch.delattr(subprocess, "run")
        assert pieces() == first
    (file,) = (tmp_path / "convex").iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert pieces() == first
    monkeypatch.setenv("ONORBIT_CACHE", str(file))  # Nothing can be written under a file.
    assert pieces() == first
    assert not list(notes)


def test_refusals(monkeypatch):
    def absent(name):
        raise importlib.metadata.PackageNotFoundError(name)

    with pytest.raises(InputError, match="Did you mean 'cone'"):
        prepare_collisions(model_of(cone=bracket()), ["cones"], Notes())
    monkeypatch.setattr(importlib.metadata, "version", absent)
    with pytest.raises(InputError, match=r"pip install '\.\[decompose\]'"):
        prepare_collisions(model_of(cone=bracket()), True, Notes())
