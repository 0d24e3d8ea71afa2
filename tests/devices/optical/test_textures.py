import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from tests.optical_scenes import box, facing, find_marker, thing, visual, watch, write_marker
from tests.scenes import notes_text, sdf_link, sdf_model

CAMERA = {"type": "camera", "width": 160, "height": 120, "ambient": 1}
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)

# A square at x = 2 that faces the eye, from its top left corner anticlockwise. The formats count v upwards.
CORNERS, UVS = [(2, 1, 1), (2, 1, -1), (2, -1, -1), (2, -1, 1)], [(0, 1), (0, 0), (1, 0), (1, 1)]
COLLADA = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_images><image id="i"><init_from>{image}</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="s"><surface type="2D"><init_from>i</init_from></surface></newparam>
<newparam sid="t"><sampler2D><source>s</source></sampler2D></newparam>
<technique sid="c"><lambert><diffuse><texture texture="t" texcoord="UV"/></diffuse></lambert></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="pa" count="12">2 1 1 2 1 -1 2 -1 -1 2 -1 1</float_array><technique_common>
<accessor source="#pa" count="4" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
</technique_common></source>
<source id="u"><float_array id="ua" count="8">1 1 1 0 0 0 0 1</float_array><technique_common>
<accessor source="#ua" count="4" stride="2"><param name="S"/><param name="T"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="k"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#u" offset="1"/><vcount>4</vcount><p>0 3 1 2 2 1 3 0</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><instance_geometry url="#g"><bind_material><technique_common>
<instance_material symbol="k" target="#m"/></technique_common></bind_material></instance_geometry></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


def write_square(folder, suffix, image="quarters.png"):
    Image.fromarray(QUARTERS).save(folder / "quarters.png")
    path = folder / f"square.{suffix}"
    if suffix == "obj":
        (folder / "square.mtl").write_text(f"newmtl m\nmap_Kd -bm 1 {image}\n")
        points = [f"v {x} {y} {z}" for x, y, z in CORNERS] + [f"vt {u} {v}" for u, v in UVS]
        path.write_text("\n".join(["mtllib square.mtl", *points, "usemtl m", "f 1/1 2/2 3/3 4/4"]))
    elif suffix == "dae":
        path.write_text(COLLADA.format(image=image))
    else:
        material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(QUARTERS))
        skin = trimesh.visual.TextureVisuals(UVS, material)
        trimesh.Trimesh(CORNERS, [(0, 1, 2), (0, 2, 3)], visual=skin, process=False).export(path)
    return path.name


def quarters(camera):
    return (camera.read().pixels[[[45], [75]], [65, 95]] > 128) * 255


def mesh(name, scale="1 1 1", **keys):
    return thing(visual(f'<mesh filename="{name}" scale="{scale}"/>', **{"rgba": None} | keys))


@pytest.mark.parametrize("suffix", ["obj", "dae", "glb"])
def test_a_mesh_shows_its_texture_upright_and_a_mirrored_one_mirrored(tmp_path, suffix):
    name = write_square(tmp_path, suffix)
    assert np.array_equal(quarters(watch(tmp_path, CAMERA, mesh(name))[1]), QUARTERS)
    assert np.array_equal(quarters(watch(tmp_path, CAMERA, mesh(name, "1 -1 1"))[1]), QUARTERS[:, ::-1])


@pytest.mark.parametrize("suffix", ["obj", "dae"])
@pytest.mark.parametrize("written", ["./quarters.png", r"C:\Users\Art Work\quarters.png", "../maps/quarters.png"])
def test_a_texture_is_found_however_its_path_is_written(tmp_path, suffix, written):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "maps").mkdir()
    name = write_square(tmp_path / "meshes", suffix, written)
    if "maps" in written:
        (tmp_path / "meshes/quarters.png").rename(tmp_path / "maps/quarters.png")
    assert np.array_equal(quarters(watch(tmp_path, CAMERA, mesh(f"meshes/{name}"))[1]), QUARTERS)


@pytest.mark.parametrize("suffix", ["obj", "dae"])
def test_a_missing_or_damaged_texture_is_noted_and_the_mesh_still_drawn(tmp_path, suffix):
    sim, camera = watch(tmp_path, CAMERA, mesh(write_square(tmp_path, suffix, "gone.png")))
    assert camera.read().pixels[60, 80].all()
    assert "'gone.png' is not found" in notes_text(sim)
    (tmp_path / "torn.png").write_bytes((tmp_path / "quarters.png").read_bytes()[:45])
    sim, camera = watch(tmp_path, CAMERA, mesh(write_square(tmp_path, suffix, "torn.png")))
    assert "texture" not in notes_text(sim)
    assert camera.read().pixels[60, 80].all()
    assert "cameras leave out a texture" in notes_text(sim)


@pytest.mark.parametrize(
    ("normal", "top"),
    [((1, 0, 0), 2), ((-1, 0, 0), 2), ((0, 1, 0), 2), ((0, -1, 0), 2), ((0, 0, 1), 0), ((0, 0, -1), 0)],
)
def test_a_marker_is_unmirrored_and_turned_as_in_gazebo_on_each_face_of_a_box(tmp_path, normal, top):
    turn = facing(-np.array(normal) + (0, 1e-9, 0))
    eye = thing(position=np.multiply(normal, 2), orientation=turn.as_quat())
    _, camera = watch(tmp_path, CAMERA, thing(visual(box(0.8, 0.8, 0.8), texture=write_marker(tmp_path))), eye=eye)
    right, down, ahead = find_marker(camera.read().pixels, camera.info, 0.6)[1][:, 1]
    np.testing.assert_allclose(turn.apply((ahead, -right, -down)), np.eye(3)[top] * (normal[2] or 1), atol=0.1)


@pytest.mark.parametrize(
    ("shape", "turn", "expected"),
    [
        ("<plane><size>2 2</size></plane>", "1.5708 0 -1.5708", QUARTERS),
        ("<sphere><radius>0.8</radius></sphere>", "1.5708 0 1.5708", QUARTERS),
        ("<ellipsoid><radii>0.8 0.7 0.9</radii></ellipsoid>", "0 0 0", QUARTERS),
        ("<capsule><radius>0.8</radius><length>0.5</length></capsule>", "0 0 -1.5708", QUARTERS),
        ("<cylinder><radius>0.8</radius><length>2</length></cylinder>", "0 0 -1.5708", QUARTERS[::-1, ::-1]),
        ("<cylinder><radius>0.8</radius><length>0.1</length></cylinder>", "0 -1.5708 0", QUARTERS),
    ],
)
def test_other_sdf_primitives_show_an_albedo_map_unmirrored(tmp_path, shape, turn, expected):
    Image.fromarray(QUARTERS).save(tmp_path / "quarters.png")
    material = "<material><pbr><metal><albedo_map>quarters.png</albedo_map></metal></pbr></material>"
    seen = f'<visual name="v"><pose>2 0 0 {turn}</pose><geometry>{shape}</geometry>{material}</visual>'
    assert np.array_equal(quarters(watch(tmp_path, CAMERA, sdf_model(sdf_link("body", inner=seen)))[1]), expected)


def test_a_fine_pattern_far_away_averages_out(tmp_path):
    Image.fromarray(np.indices((1024, 1024)).sum(axis=0) % 2 == 0).save(tmp_path / "chequer.png")
    wall = thing(visual(box(0.1, 3, 3), (2, 0, 0), texture="chequer.png"))
    plain = thing(visual(box(0.1, 3, 3), (2, 0, 0), rgba=(0.5, 0.5, 0.5, 1)))
    frames = [watch(tmp_path, CAMERA, seen)[1].read().pixels for seen in (wall, plain)]
    np.testing.assert_allclose(*frames, atol=1)


def test_a_gltf_image_that_cannot_be_found_is_noted(tmp_path):
    text = (tmp_path / write_square(tmp_path, "gltf")).read_text()
    scene = json.loads(text) | {"images": [{"uri": "quarters.png"}]}
    (tmp_path / "square.gltf").write_text(json.dumps(scene))
    assert np.array_equal(quarters(watch(tmp_path, CAMERA, mesh("square.gltf"))[1]), QUARTERS)
    (tmp_path / "quarters.png").unlink()
    assert "'quarters.png' is not in" in notes_text(watch(tmp_path, CAMERA, mesh("square.gltf"))[0])
