import math

import numpy as np
import pytest
import trimesh

from onorbit.model.description import Material
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Sphere


def link(sdf, body, version="1.11"):
    return sdf.model(f'<link name="a">{body}</link>', version).links[0]


def collision(shape, extra=""):
    return f'<collision name="c"><geometry>{shape}</geometry>{extra}</collision>'


def material_of(sdf, body):
    return link(sdf, f'<visual name="v"><geometry><box/></geometry>{body}</visual>').visuals[0].material


def test_the_specifications_defaults(sdf):
    found = link(sdf, "".join(collision(f"<{tag}/>") for tag in ("box", "sphere", "cylinder", "capsule", "ellipsoid")))
    assert (found.inertial.mass, found.inertial.inertia.tolist()) == (1, np.eye(3).tolist())
    shapes = [Box((1, 1, 1)), Sphere(1), Cylinder(1, 1), Capsule(0.5, 1), Ellipsoid((1, 1, 1))]
    assert [one.shape for one in found.collisions] == shapes


@pytest.mark.parametrize(("stated", "scale"), [("", 1), ("<mass>4</mass>", 0.1)])
def test_automatic_inertia_of_two_cubes(sdf, stated, scale):
    cubes = collision("<box/>") + collision("<box/>", "<pose>4 0 0 0 0 0</pose><density>30</density>")
    found = link(sdf, f'<inertial auto="true"><density>10</density>{stated}</inertial>{cubes}').inertial
    assert (found.mass, *found.center) == pytest.approx((40 * scale, 3, 0, 0))
    np.testing.assert_allclose(found.inertia, scale * np.diag(40 / 6 + np.array([0, 120, 120])), atol=1e-12)


def test_a_cone_has_the_inertia_of_a_true_one(sdf):
    cone = collision("<cone><radius>2</radius><length>3</length></cone>")
    found = link(sdf, f'<inertial auto="true"/>{cone}').inertial
    mass = 1000 * math.pi * 4
    assert (found.mass, *found.center) == pytest.approx((mass, 0, 0, -0.75))
    across = mass * (3 / 20 * 4 + 3 / 80 * 9)
    assert np.diag(found.inertia) == pytest.approx([across, across, 0.3 * mass * 4], rel=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_a_polyline_is_a_closed_prism(sdf, seed):
    rng = np.random.default_rng(seed)
    angles, radii = np.linspace(0, (-1) ** seed * 2 * np.pi, 20, endpoint=False), rng.uniform(0.2, 2, 20)
    outline = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    points = "".join(f"<point>{x} {y}</point>" for x, y in [*outline, outline[0]])
    shape = link(sdf, collision(f"<polyline>{points}<height>2</height></polyline>")).collisions[0].shape
    mesh = trimesh.Trimesh(shape.vertices, shape.faces)
    area = (radii * np.roll(radii, 1)).sum() * math.sin(math.tau / 20) / 2
    perimeter = np.linalg.norm(outline - np.roll(outline, 1, axis=0), axis=1).sum()
    assert mesh.is_volume
    assert (mesh.volume, mesh.area) == pytest.approx((2 * area, 2 * area + 2 * perimeter))


@pytest.mark.parametrize("normal", [(0, 0, 1), (0, 0, -1), (0.6, 0, -0.8), (0, 1, 0)])
def test_a_plane_faces_along_its_normal(sdf, normal):
    [found] = link(sdf, collision("<plane><normal>{} {} {}</normal></plane>".format(*normal))).collisions
    assert found.pose.rotate((0, 0, 1)) == pytest.approx(normal)


def test_a_mesh_is_found_beside_the_file_that_names_it(sdf):
    mesh = collision("<mesh><uri>cube.stl</uri><scale>1 2 3</scale></mesh>")
    file = sdf.write_sdf("part/model.sdf", f'<model name="part"><link name="a">{mesh}</link></model>')
    trimesh.creation.box().export(file.parent / "cube.stl")
    [found] = sdf.model("<include><uri>model://part</uri></include>").links[0].collisions
    assert np.ptp(found.shape.vertices, axis=0) == pytest.approx((1, 2, 3))


def test_shapes_of_zero_size(sdf):
    found = link(sdf, collision("<sphere><radius>0</radius></sphere>") + collision("<box><size>1 2 0</size></box>"))
    assert [one.shape for one in found.collisions] == [Box((1, 2, 1e-4))]
    assert "flat" in sdf.noted("repaired")


@pytest.mark.parametrize(
    ("surface", "frictions"),
    [
        ("<friction><ode><mu>0.3</mu></ode><bullet><friction>2</friction></bullet></friction>", [0.3]),
        ("<friction><bullet><friction>2</friction></bullet></friction>", [2]),
        ("<friction><ode><mu>-1</mu></ode></friction>", [100]),
        ("<contact><collide_bitmask>0xffff</collide_bitmask></contact>", [1]),
        ("<contact><collide_bitmask>0x00</collide_bitmask></contact>", []),
        ("<contact><collide_without_contact>1</collide_without_contact></contact>", []),
    ],
)
def test_surfaces(sdf, surface, frictions):
    found = link(sdf, collision("<box/>", f"<surface>{surface}</surface>"))
    assert [one.friction for one in found.collisions] == frictions


def test_a_link_overrides_its_models_self_collide(sdf):
    model = sdf.model(
        '<self_collide>1</self_collide><link name="a"/><link name="b"><self_collide>0</self_collide></link>'
    )
    assert [one.self_collide for one in model.links] == [True, False]


def test_colours(sdf):
    assert material_of(sdf, "") is None
    plain = "<material><ambient>0 1 0 1</ambient><diffuse>1 0 0</diffuse></material><transparency>0.25</transparency>"
    assert material_of(sdf, plain) == Material((1, 0, 0, 0.75))
    saved = "<material><script><name>Gazebo/Blue</name></script><diffuse>0 0 0 1</diffuse></material>"
    assert material_of(sdf, saved) == Material((0, 0, 1, 1))


def test_textures(sdf):
    texture = sdf.write("materials/textures/foil.png", "")
    pbr = "<material><pbr><metal><albedo_map>materials/textures/foil.png</albedo_map></metal></pbr></material>"
    assert material_of(sdf, pbr) == Material((1, 1, 1, 1), texture)
    script = "material Foil2\n{\n diffuse 0 0 0\n}\nmaterial Foil\n{\n diffuse 1 .5 0\n texture foil.png\n}\n"
    sdf.write("materials/scripts/bus.material", script)
    ogre = "<material><script><uri>materials/scripts</uri><name>Foil</name></script></material>"
    assert material_of(sdf, ogre) == Material((1, 0.5, 0, 1), texture)


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("<inertail><mass>5</mass></inertail>", "did you mean 'inertial'"),
        ('<pose relative-to="b"/>', "did you mean 'relative_to'"),
        ('<inertial><mass value="5"/></inertial>', "unknown attribute 'value'"),
        ("<inertial><mass>5</mass></inertial>", "default of 1 kg·m²"),
        ("<pose><x>1</x></pose>", "unknown element <x>"),
        ("<pose/><pose/>", "only the first"),
        ("<kinematic>true</kinematic>", "not modelled"),
        (collision("<box>1 2 3</box>"), "text directly inside <box>"),
        (collision("<box/>", '<pose relative_to="m"/>'), "there is no frame 'm'"),
        (collision("<heightmap/>"), "left out"),
    ],
)
def test_what_is_passed_over_gives_a_warning(sdf, body, warning):
    link(sdf, body)
    assert warning in sdf.noted("warning")


def test_remarks_are_grouped_and_defaults_get_none(sdf):
    body = "<kinematic>0</kinematic><velocity_decay><linear>0.0</linear></velocity_decay><battery name='b'/>"
    sdf.model("".join(f'<link name="l{index}">{body}</link>\n' for index in range(30)))
    assert sdf.noted("ignored") == "<battery> in <link> is not modelled (in 30 places)"
    assert not sdf.noted("warning")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<inertial><mass>-1</mass></inertial>", "mass of -1"),
        ("<inertial><mass>NaN</mass></inertial>", "NaN"),
        ('<inertial auto="true"/>', "no collision shape"),
        ("<pose>1 2 3</pose>", "expected 6 numbers"),
        ('<pose rotation_format="quat_xyzw">0 0 0 0 0 0 0</pose>', "quaternion is zero"),
        ('<pose rotation_format="wxyz">0 0 0 1 0 0 0</pose>', "rotation_format"),
        ('<pose relative_to="a"/>', "cycle: a -> a"),
        ('<pose relative_to="b"/>', "relative_to is 'b'"),
        ("<self_collide>maybe</self_collide>", "true or false"),
        (collision("<sphere><radius>-1</radius></sphere>"), "negative"),
        (collision("<cilinder/>"), "Did you mean 'cylinder'"),
        (collision("<polyline/>"), "no area"),
    ],
)
def test_bad_links(sdf, body, message):
    assert message in sdf.refusal(f'<link name="a">{body}</link>')
