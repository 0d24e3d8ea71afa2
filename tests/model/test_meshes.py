import re

import numpy as np
import pytest
import trimesh
from urdf_samples import write

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.model import limits
from onorbit.model.context import ReadContext
from onorbit.model.meshes.reader import read_mesh
from onorbit.model.resources import Resources

BOX = trimesh.creation.box((1, 2, 3))
COLLADA = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="f" count="12">0 0 0 100 0 0 100 200 0 0 200 0</float_array><technique_common>
<accessor source="#f" count="4" stride="3"><param name="X" type="float"/><param name="Y" type="float"/>
<param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount><p>0 1 2 3</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node name="near"><instance_geometry url="#g"/></node>
<node name="far"><translate>0 0 500</translate>
<node><rotate>0 0 1 90</rotate><instance_geometry url="#g"/></node></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def load(path, scale=(1, 1, 1), context=None, for_collision=True, **options):
    context = context or ReadContext(Resources(), Notes())
    return read_mesh(
        path.name, scale, [path.parent], Location("r.urdf", 4), context, for_collision=for_collision, **options
    )


def bounds(mesh):
    return np.array([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)])


@pytest.mark.parametrize("scale", [(2, 1, 1), (-2, 1, 1), (-2, -1, 1)])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.STL", lambda: b"solid" + BOX.export(file_type="stl")[5:] + b"\n"),
        ("a.stl", lambda: BOX.export(file_type="stl_ascii").replace("\n", "\r\n").encode("utf-16")),
        ("a.obj", lambda: BOX.export(file_type="obj").replace(" ", "\t").encode("utf-8-sig")),
        ("a.stl", lambda: BOX.export(file_type="stl")[:80] + bytes([6, 0, 0, 0]) + BOX.export(file_type="stl")[84:]),
        ("a.stl", lambda: BOX.export(file_type="stl") + bytes(100)),
        ("a.stl", lambda: BOX.export(file_type="stl_ascii").replace(".", ",").replace("solid", "solid vertex a b c")),
        ("a.obj", lambda: BOX.export(file_type="obj").replace("\n", " # remark\n")),
        ("a.dae", lambda: BOX.export(file_type="dae")),
        ("a.glb", lambda: BOX.export(file_type="glb")),
        ("a.gltf", lambda: trimesh.exchange.gltf.export_gltf(BOX.scene(), embed_buffers=True)["model.gltf"]),
    ],
)
def test_every_format_gives_a_closed_outward_box(tmp_path, name, content, scale):
    mesh = load(write(tmp_path / name, content()), scale)
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert solid.is_watertight
    assert solid.volume == pytest.approx(12)
    assert solid.extents == pytest.approx((2, 2, 3))


def test_collada_units_and_nodes_apply_but_its_up_axis_does_not(tmp_path):
    path = write(tmp_path / "a.dae", COLLADA)
    np.testing.assert_allclose(bounds(load(path)), [(-2, 0, 0), (1, 2, 5)], atol=1e-6)
    np.testing.assert_allclose(bounds(load(path, submesh="far")), [(-2, 0, 5), (0, 1, 5)], atol=1e-6)
    np.testing.assert_allclose(bounds(load(path, submesh="far", center_submesh=True))[1], (1, 0.5, 0), atol=1e-6)
    with pytest.raises(InputError, match="Did you mean 'far'"):
        load(path, submesh="farr")


def test_collada_that_names_no_scene_shows_its_first(tmp_path):
    text = COLLADA.replace('<scene><instance_visual_scene url="#s"/></scene>', "")
    assert len(load(write(tmp_path / "a.dae", text)).faces) == 4


ELL = ["0 0 0", "0 2 0", "0 2 1", "0 1 1", "0 1 2", "0 0 2"]  # three unit squares
DART = ["0 0 0", "0 3 0", "0 1 1", "0 0 3"]  # two triangles of 1.5


@pytest.mark.parametrize("way_round", [1, -1])
@pytest.mark.parametrize("outlines", [[ELL], [DART], [DART, ELL]])
@pytest.mark.parametrize("name", ["a.obj", "a.dae"])
def test_concave_faces_keep_their_notches_from_whichever_corner(tmp_path, name, outlines, way_round):
    points, faces = [], []
    for outline in outlines:
        for first in range(len(outline)):
            faces.append(len(points) + np.roll(np.arange(len(outline)), first)[::way_round])
            points += [f"{len(faces)}{point[1:]}" for point in outline]
    if name == "a.obj":
        text = "".join(f"v {point}\n" for point in points) + "vt 0 0\n"
        text += "".join(f"f {' '.join(f'{index + 1}/1' for index in face)}\n" for face in faces)
    else:
        text = re.sub(r'count="12">[^<]*', f'count="{3 * len(points)}">{" ".join(points)}', COLLADA)
        text = text.replace('count="4"', f'count="{len(points)}"').replace('"0.01"', '"1"')
        text = text.replace("<vcount>4", f"<vcount>{' '.join(str(len(face)) for face in faces)}")
        text = text.replace("<p>0 1 2 3", f"<p>{' '.join(map(str, np.concatenate(faces)))}")
    mesh = load(write(tmp_path / name, text), submesh="near" if name == "a.dae" else None)
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert solid.area == pytest.approx(3 * len(faces))
    assert solid.area_faces @ solid.face_normals == pytest.approx((3 * len(faces) * way_round, 0, 0))


def test_obj_indices_count_back_from_their_own_line(tmp_path):
    objects = (f"o at{z}\nv 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nvn 0 0 1\nf -3//-1 -2//-1 -1//-1\n" for z in (1, 2))
    mesh = load(write(tmp_path / "a.obj", "".join(objects)))
    assert sorted(mesh.vertices[mesh.faces, 2].tolist()) == [[1, 1, 1], [2, 2, 2]]


@pytest.mark.parametrize("face", ["-4 -2 -1", "-5 -2 -1", "-0 -2 -1", "1 2 3 4", "1 2 3 4 5"])
def test_an_obj_face_beyond_the_vertices_is_refused(tmp_path, face):
    with pytest.raises(InputError, match="names a vertex that is not there"):
        load(write(tmp_path / "a.obj", f"v 0 0 0\nv 1 0 0\nv 0 1 0\nf {face}\n"))


def test_an_obj_comment_is_never_continued(tmp_path):
    mesh = load(write(tmp_path / "a.obj", "# C:\\cad\\\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 9 9 9\nf 1 2 \\\n3\n"))
    np.testing.assert_array_equal(bounds(mesh), [(0, 0, 0), (1, 1, 0)])


def test_a_face_that_goes_round_a_hole_leaves_it_open(tmp_path):
    points = "".join(f"v {x} {y} 0\n" for x, y in ("00", "30", "33", "03", "11", "12", "22", "21"))
    outline = [1, 2, 3, 4, 1, 5, 6, 7, 8, 5]
    for first in range(len(outline)):
        mesh = load(write(tmp_path / "a.obj", f"{points}f {' '.join(map(str, np.roll(outline, first)))}\n"))
        assert trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).area == pytest.approx(3 * 3 - 1)


@pytest.mark.parametrize("trailer", [b" " * 50, b"Exported by CAD\r\n".ljust(100, b"\0"), b"\xff" * 50, bytes(50)])
def test_what_follows_an_stl_s_triangles_is_not_taken_for_more(tmp_path, trailer):
    assert len(load(write(tmp_path / "a.stl", BOX.export(file_type="stl") + trailer)).faces) == 12


def test_a_gltf_buffer_has_an_escaped_name(tmp_path):
    files = trimesh.exchange.gltf.export_gltf(BOX.scene(), merge_buffers=True)
    path = write(tmp_path / "a.gltf", files["model.gltf"].replace(b"gltf_buffer.bin", b"my%20part.bin"))
    with pytest.raises(InputError, match=r"its file 'my%20part\.bin' is not found"):
        load(path)
    write(tmp_path / "My Part.bin", files["gltf_buffer.bin"])
    assert len(load(path).faces) == 12


@pytest.mark.parametrize("content", [b"link".ljust(80), bytes(84), "solid link\nendsolid link\n"])
def test_an_empty_stl_is_left_out(tmp_path, content):
    context = ReadContext(Resources(), Notes())
    assert load(write(tmp_path / "a.STL", content), context=context) is None
    assert [note.text for note in context.notes] == ["left out a.STL, which holds no triangles"]


def test_gltf_nodes_apply(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(BOX, transform=trimesh.transformations.translation_matrix((0, 10, 0)))
    mesh = load(write(tmp_path / "a.glb", scene.export(file_type="glb")))
    np.testing.assert_allclose(bounds(mesh), [(-0.5, 9, -1.5), (0.5, 11, 1.5)])


@pytest.mark.parametrize("keyword", ["o", "g"])
def test_obj_parts_and_colours(tmp_path, keyword):
    write(tmp_path / "a.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n")
    parts = f"{keyword} low\nusemtl red\nf 1 2 3\n{keyword} high\nusemtl blue\nf 1 2 4\n"
    path = write(tmp_path / "a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 7\n" + parts)
    assert len(load(path).faces) == 2
    high = load(path, submesh="high")
    assert (high.vertices.max(), high.face_colors.tolist()) == (7, [[0, 0, 255, 255]])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.stl", None, "cannot find 'a.stl'"),
        ("a.stl", BOX.export(file_type="stl")[:300], "cut short"),
        ("a.stl", BOX.export(file_type="stl_ascii")[:600], "cut short"),
        ("a.stl", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 nan 0\nf 1 2 3\n", "not a finite number"),
        ("a.obj", "v 0 0 0\n", "no triangles"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 0 1 2\n", "counts from 1"),
        ("a.obj", "v 0 0 0\nv 1,5 0 0\nv 0 1 0\nf 1 2 3\n", "decimals need a point"),
        ("a.dae", COLLADA[:500], "cannot read"),
        ("a.dae", COLLADA.replace("0 1 2 3", "0 1 2 9"), "cannot read"),
        ("a.glb", "junk", "cannot read"),
        ("a.step", "", "no mesh format"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_bad_mesh_stops_only_a_collision(tmp_path, name, content, expected):
    path = tmp_path / name if content is None else write(tmp_path / name, content)
    with pytest.raises(InputError, match=f"r.urdf:4: .*{expected}.*allow_missing_meshes"):
        load(path)
    for allowed, for_collision in ((False, False), (True, True)):
        context = ReadContext(Resources(allow_missing_meshes=allowed), Notes())
        assert load(path, context=context, for_collision=for_collision) is None
        context.missing_meshes.report("r", context.notes)
        assert [expected in note.text for note in context.notes] == [True]


def test_a_mesh_is_read_and_counted_once(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRIANGLES", 20)
    path, context = write(tmp_path / "a.stl", BOX.export(file_type="stl")), ReadContext(Resources(), Notes())
    assert load(path, context=context) is load(path, context=context)
    with pytest.raises(InputError, match="limit of 20 triangles"):
        load(path, (2, 2, 2), context)
