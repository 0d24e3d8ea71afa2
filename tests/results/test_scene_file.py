import io
import json
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image
from scenes import link, load_quietly, robot, write_scenario
from viewer_scenes import visual

import onorbit
from onorbit.results.scene import scene_of
from onorbit.results.scene_file import SCENE, read_scene, write_scene
from onorbit.viewer.gltf import glb_of


@pytest.fixture
def sim(tmp_path):
    trimesh.creation.icosphere(2).export(tmp_path / "ball.stl")
    Image.new("RGB", (4, 4), "blue").save(tmp_path / "skin.png")
    mesh = '<mesh filename="ball.stl"/>'
    shapes = [mesh, '<box size="1 2 3"/>', '<cylinder radius="0.1" length="2"/>', '<sphere radius="0.3"/>']
    visuals = "".join(visual(shape, "1 0.5 0", "0 1 0", "skin.png" * ("box" in shape)) for shape in shapes)
    model = robot(link("body", shape=mesh, inner=visuals))
    sim = load_quietly(write_scenario(tmp_path, model, {"xml": model, "position": [9, 0, 0]}))
    write_scene(sim, tmp_path)
    return sim


def test_a_scene_reads_back_without_its_files(sim, tmp_path):
    written, skin = scene_of(sim), (tmp_path / "skin.png").read_bytes()
    for name in ("ball.stl", "skin.png"):
        (tmp_path / name).unlink()
    read = read_scene(tmp_path)
    (ball, *primitives), (first_ball, *first_primitives) = read.shapes[0].seen, written.shapes[0].seen
    assert read.facts == written.facts
    assert [(k.shape, k.pose, k.material.color) for k in primitives] == [
        (k.shape, k.pose, k.material.color) for k in first_primitives
    ]
    assert primitives[0].material.texture == skin
    assert ball.shape.vertices[ball.shape.faces] == pytest.approx(first_ball.shape.vertices[first_ball.shape.faces])
    assert read.shapes[1].seen[0].shape is ball.shape


def test_another_library_reads_the_browsers_meshes(sim, tmp_path):
    data = glb_of(read_scene(tmp_path).shapes[0].seen, sim._notes)
    parts = trimesh.load(io.BytesIO(data), "glb")
    assert parts.bounds == pytest.approx(np.array([(-1, 0, -1.5), (1, 2, 1.5)]))
    textures = [part.visual.material.baseColorTexture for part in parts.geometry.values()]
    assert [texture.getpixel((0, 0)) for texture in textures if texture] == [(0, 0, 255)]


def rewrite(folder, change):
    with zipfile.ZipFile(folder / SCENE) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(index := json.loads(members["scene.json"]))
    with zipfile.ZipFile(folder / SCENE, "w") as archive:
        for name, data in (members | {"scene.json": json.dumps(index)}).items():
            archive.writestr(name, data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda index: index.update(format=2), "Upgrade onorbit"),
        (lambda index: index.pop("facts"), "damaged"),
        (lambda index: index["shapes"].pop(), "damaged"),
        (lambda index: index["facts"]["models"][0].update(root=7), "damaged"),
        (lambda index: index["shapes"][0]["seen"][0].update(pose=[1]), "damaged"),
        (lambda index: (mesh := index["shapes"][0]["seen"][0]["shape"]).update(faces=mesh["vertices"]), "damaged"),
    ],
)
def test_a_wrong_scene_is_refused(sim, tmp_path, change, message):
    rewrite(tmp_path, change)
    with pytest.raises(onorbit.InputError, match=message):
        read_scene(tmp_path)


def test_a_damaged_file_gives_a_message_or_the_same_scene(sim, tmp_path):
    whole, facts, random = (tmp_path / SCENE).read_bytes(), read_scene(tmp_path).facts, np.random.default_rng(0)
    for at in [*random.integers(len(whole), size=60), *range(len(whole) - 200, len(whole))]:
        (tmp_path / SCENE).write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] * bool(at % 5))
        try:
            outcome = read_scene(tmp_path).facts
        except onorbit.InputError as problem:
            outcome = problem.where.file
        assert outcome in (facts, tmp_path / SCENE)


def test_a_scene_that_cannot_be_written_only_warns(sim, tmp_path):
    with pytest.warns(onorbit.OnorbitWarning, match="cannot be replayed"):
        write_scene(sim, tmp_path / "missing")
