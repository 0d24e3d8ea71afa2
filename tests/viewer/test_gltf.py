import json

import numpy as np
import pytest
from PIL import Image

from onorbit.base.notes import Notes
from onorbit.model.description import Material, Visual
from onorbit.model.shapes import Box, Mesh
from onorbit.viewer.gltf import glb_of

BOX = Box((1, 2, 3))


def unpacked(*visuals):
    """Return the file's tree, and for each patch its material and its attributes."""
    data = glb_of(visuals, Notes())
    length = int.from_bytes(data[12:16], "little")
    tree, binary = json.loads(data[20 : 20 + length]), data[28 + length :]

    def values(accessor):
        count, width = accessor["count"], int(accessor["type"][-1])
        start = tree["bufferViews"][accessor["bufferView"]]["byteOffset"]
        return np.frombuffer(binary, "<f4", count * width, start).reshape(count, width)

    return tree, [
        (
            tree["materials"][patch["material"]],
            {k: values(tree["accessors"][i]) for k, i in patch["attributes"].items()},
        )
        for mesh in tree["meshes"]
        for patch in mesh["primitives"]
    ]


def test_dark_colours_and_opacity_are_kept():
    _, patches = unpacked(*(Visual(BOX, material=Material((0.03, 0.05, 1, opacity))) for opacity in (1, 0.4)))
    assert [material["alphaMode"] for material, _ in patches] == ["OPAQUE", "BLEND"]
    factors = [material["pbrMetallicRoughness"]["baseColorFactor"] for material, _ in patches]
    np.testing.assert_allclose(factors, [(1, 1, 1, 1), (1, 1, 1, 0.4)])
    attributes = patches[0][1]
    assert set(attributes) == {"POSITION", "NORMAL", "COLOR_0"}
    assert attributes["COLOR_0"] ** (1 / 2.2) == pytest.approx(np.tile((0.03, 0.05, 1), (36, 1)))
    assert (attributes["NORMAL"] * attributes["POSITION"]).sum(axis=1).min() == pytest.approx(0.5)


def test_textures_lie_the_right_way_up_and_small_ones_stay_sharp(tmp_path):
    uvs = np.array([[(0, 0), (1, 0.25), (0, 2)]], np.float32)
    mesh, visuals = Mesh(np.eye(3), np.array([(0, 1, 2)], np.int32), None, None, uvs), []
    for side in (64, 65):
        Image.new("RGB", (side, side), "blue").save(tmp_path / f"{side}.png")
        visuals.append(Visual(mesh, material=Material(texture=tmp_path / f"{side}.png")))
    tree, patches = unpacked(*visuals)
    for (material, attributes), enlarging in zip(patches, (9728, 9729), strict=True):  # nearest, linear
        texture = tree["textures"][material["pbrMetallicRoughness"]["baseColorTexture"]["index"]]
        assert tree["samplers"][texture["sampler"]]["magFilter"] == enlarging
        np.testing.assert_array_equal(attributes["TEXCOORD_0"], uvs[0])
