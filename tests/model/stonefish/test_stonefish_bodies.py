import numpy as np
import pytest
import trimesh
from PIL import Image

from onorbit.base.errors import InputError
from tests.scenes import notes_text, simulate
from tests.stonefish_samples import MATERIALS, OCEAN, frame, mesh, read, scenario, solid, write


def only_link(folder, body):
    return read(folder, body)[0].models[0].links[0]


def position(sim, name):
    return sim.link(f"{name}::{name}").state("world").position


@pytest.mark.parametrize(
    ("kind", "size", "volume"),
    [
        ("box", 'xyz="1 2 3"', 6),
        ("box", 'xyz="1 2 3" thickness="0.1"', 1.1 * 2.1 * 3.1 - 0.9 * 1.9 * 2.9),
        ("box", 'xyz="1 2 3" thickness="1.5"', 6),
        ("sphere", 'radius="1" thickness="0.2"', 4 / 3 * np.pi * (1.1**3 - 0.9**3)),
        ("cylinder", 'radius="1" height="2" thickness="0.2"', np.pi * (1.1**2 * 2.2 - 0.9**2 * 1.8)),
        ("torus", 'major_radius="1" minor_radius="0.2"', 2 * np.pi**2 * 0.04),
        ("torus", 'major_radius="1" minor_radius="0.2" thickness="0.02"', 2 * np.pi**2 * (0.21**2 - 0.19**2)),
    ],
)
def test_mass_is_density_times_the_volume_of_the_wall(tmp_path, kind, size, volume):
    link = only_link(tmp_path, solid(kind=kind, size=size))
    assert link.inertial.mass == pytest.approx(100 * volume)
    assert link.wetted[0].volume == pytest.approx(volume)


def test_a_torus_lies_about_y_and_a_wing_runs_along_it(tmp_path):
    ring = only_link(tmp_path, solid(kind="torus", size='major_radius="1" minor_radius="0.2"'))
    assert np.diag(ring.inertial.inertia) / ring.inertial.mass == pytest.approx([0.525, 1.03, 0.525], rel=5e-3)
    wing = only_link(tmp_path, solid(kind="wing", size='base_chord="1" tip_chord="1" length="3" naca="2412"'))
    assert wing.inertial.mass == pytest.approx(100 * 3 * 0.681 * 0.12, rel=0.01)
    assert wing.inertial.center == pytest.approx((0.08, 1.5, -0.016), abs=3e-3)
    for link in (ring, wing):
        surface = trimesh.Trimesh(link.collisions[0].shape.vertices, link.collisions[0].shape.faces)
        assert surface.is_volume


def test_meshes_weigh_what_trimesh_says(tmp_path):
    shape = trimesh.creation.cone(0.5, 2.0)
    shape.export(tmp_path / "cone.obj")
    filled = only_link(
        tmp_path, solid(kind="model", size="", inner=mesh("cone.obj", frame("origin", "1 0 0")))
    ).inertial
    assert filled.mass == pytest.approx(100 * shape.volume)
    assert filled.center == pytest.approx(shape.center_mass + np.array([1, 0, 0]), abs=1e-7)
    assert filled.inertia == pytest.approx(100 * shape.moment_inertia, abs=1e-5)
    trimesh.creation.box((1, 2, 3)).export(tmp_path / "box.stl")
    shell = only_link(tmp_path, solid(kind="model", size="", inner=mesh("box.stl", '<thickness value="0.001"/>')))
    thin = only_link(tmp_path, solid(size='xyz="1 2 3" thickness="0.001"')).inertial
    assert shell.inertial.mass == pytest.approx(100 * 22 * 0.001)
    assert shell.inertial.inertia == pytest.approx(thin.inertia, rel=1e-5, abs=1e-12)


def test_stated_mass_inertia_and_centre(tmp_path):
    own = np.array([13, 10, 5]) / 12
    assert np.diag(only_link(tmp_path, solid(inner='<mass value="6"/>')).inertial.inertia) == pytest.approx(6 * own)
    moved = only_link(tmp_path, solid(inner='<mass value="6"/>' + frame("cg", "0 0 1")))
    assert np.diag(moved.inertial.inertia) == pytest.approx(600 * own)
    assert (moved.inertial.center, moved.wetted[0].center) == ((0, 0, 1), (0, 0, 0))
    stated = only_link(tmp_path, solid(inner='<inertia xyz="2 3 4"/>' + frame("cg", rpy=f"0 0 {np.pi / 2}"))).inertial
    assert (stated.mass, *np.diag(stated.inertia)) == pytest.approx((600, 3, 2, 4))


def test_a_compound_adds_up_its_parts(tmp_path):
    hull = solid("external_part", "hull", inner=frame("compound_transform", "1 0 0"), keys='buoyant="false"')
    inside = frame("origin", "0 1 0") + frame("compound_transform", rpy=f"0 0 {np.pi / 2}") + '<mass value="600"/>'
    ballast = solid("internal_part", "ballast", "sphere", 'radius="0.1"', inside, material="Undefined")
    world, notes = read(tmp_path, f'<dynamic name="it" type="compound">{ballast}{hull}</dynamic>')
    link = world.models[0].links[0]
    assert (link.inertial.mass, *link.inertial.center) == pytest.approx((1200, 0, 0, 0))
    assert link.inertial.inertia[2, 2] == pytest.approx(250 + 2.4 + 1200)
    assert [one.name for one in (*link.collisions, *link.visuals)] == ["hull", "hull"]
    assert [(part.volume > 0, part.has_drag) for part in link.wetted] == [(False, True), (True, False)]
    assert "Undefined" not in notes


def test_physics_modes_in_the_ocean():
    def ball(mode, x):
        place = frame("world_transform", f"{x} 0 10")
        return solid(name=mode, kind="sphere", size='radius="0.5"', inner=place, keys=f'physics="{mode}"')

    modes = ("submerged", "floating", "surface", "disabled")
    world = scenario(OCEAN, MATERIALS, *(ball(mode, 2 * x) for x, mode in enumerate(modes)))
    sim = simulate(world=world, environment={"fluid": {"drag_coefficient": 0}})
    sim.advance(0.1)
    falls = [(position(sim, mode)[2] - 10) / (9.81 * 0.1**2 / 2) for mode in modes]
    assert falls == pytest.approx([-925 / 612.5, -925 / 100, 1, 0])


def test_stated_drag_coefficients_are_in_the_bodys_frame():
    hydrodynamics = '<hydrodynamics quadratic_drag="0.3 2 2" viscous_drag="0.01 0 0"/>'
    inner = frame("origin", rpy=f"0 0 {np.pi / 2}") + frame("world_transform", "0 0 9") + hydrodynamics
    sim = simulate({"name": "it", "velocity": [2, 0, 0]}, world=scenario(OCEAN, MATERIALS, solid(inner=inner)))
    expected = -1025 * (0.3 * 3 * 4 / 2 + 0.01 * 16 * 2)
    assert sim.link("it::it").wrenches()["fluid_drag"].force == pytest.approx([expected, 0, 0], abs=1e-6)


def stone(xyz):
    return solid(
        name="stone", kind="sphere", size='radius="0.2"', inner=frame("world_transform", xyz), material="Steel"
    )


def test_a_stone_sinks_along_z_onto_a_plane():
    floor = solid("static", "floor", "plane", "", frame("world_transform", "0 0 3"))
    sim = simulate(world=scenario(OCEAN, MATERIALS, floor, stone("0 0 1")))
    sim.advance(3)
    assert position(sim, "stone") == pytest.approx([0, 0, 2.8], abs=1e-3)


def test_a_stone_rests_inside_a_pool_and_on_a_terrain(tmp_path):
    room = trimesh.creation.box((4, 4, 4))
    room.invert()
    room.export(tmp_path / "pool.obj")
    pixels = np.full((80, 60), 255, np.uint8)
    pixels[20:60, 15:45], pixels[0, 0] = 51, 0
    Image.fromarray(pixels).save(tmp_path / "bed.png")
    size, picture = 'scalex="0.1" scaley="0.1" height="1"', '<height_map filename="bed.png"/>'
    for ground, depth in (
        (solid("static", "pool", "model", "", mesh("pool.obj") + frame("world_transform", "0 0 2")), 3.8),
        (solid("static", "bed", "terrain", size, picture + frame("world_transform", "0 0 3")), 2.6),
    ):
        sim = simulate(world={"file": str(write(tmp_path, OCEAN, MATERIALS, ground, stone("0.3 0.1 2")))})
        sim.advance(3)
        assert position(sim, "stone")[2] == pytest.approx(depth, abs=5e-3)
        assert "convex hull" not in notes_text(sim)


def animated(curve, playback):
    points = ((0, "0 0 0", 0), (1, "1 0 0", 1), (3, "1 4 0", 0))
    keys = "".join(f'<keypoint time="{t}" xyz="{xyz}" rpy="0 0 {yaw}"/>' for t, xyz, yaw in points)
    path = f'<trajectory type="{curve}" playback="{playback}">{keys}</trajectory>'
    return solid("animated", size='xyz="0.4 0.4 0.4"', inner=path, keys='collisions="true"')


@pytest.mark.parametrize("curve", ["pwl", "spline", "catmull-rom"])
@pytest.mark.parametrize(
    ("playback", "later"), [("onetime", (1, 4, 0)), ("repeat", (1, 0, 0)), ("boomerang", (1, 2, 0))]
)
def test_an_animated_body_passes_its_key_points(curve, playback, later):
    sim = simulate(world=scenario(OCEAN, MATERIALS, animated(curve, playback)), environment={"animations": True})
    sim.advance(1)
    assert position(sim, "it") == pytest.approx([1, 0, 0], abs=1e-9)
    assert sim.link("it::it").state("world").orientation == pytest.approx([0, 0, np.sin(0.5), np.cos(0.5)])
    sim.advance(3)
    if curve == "pwl" or playback != "boomerang":
        assert position(sim, "it") == pytest.approx(later, abs=1e-9)


def test_an_animated_body_waits_until_it_is_played_and_then_pushes_others():
    world = scenario(MATERIALS, animated("pwl", "onetime"), stone("0.8 0 0"))
    held, played = simulate(world=world), simulate(world=world, environment={"animations": True})
    for sim in (held, played):
        sim.advance(0.9)
    assert not position(held, "it").any()
    assert "environment.animations" in notes_text(held)
    assert position(played, "it") == pytest.approx([0.9, 0, 0], abs=1e-9)
    assert position(played, "stone")[0] > 1.2


def test_glue_holds_a_body_up():
    glue = '<glue name="g"><first_body name="post"/><second_body name="stone"/></glue>'
    sim = simulate(world=scenario(OCEAN, MATERIALS, solid("static", "post"), stone("5 0 1"), glue))
    sim.advance(1)
    assert position(sim, "stone") == pytest.approx([5, 0, 1])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (solid(kind="cube"), "'cube' is no type of <dynamic>"),
        (solid(size='xyz="1 0 1"'), "a box has a side of 0"),
        (solid(size='xyz="1,5 1 1"'), "use no commas"),
        (solid(kind="sphere", size=""), "a <dimensions> is missing"),
        (solid(kind="model", size="", inner=mesh("gone.obj")), "cannot find 'gone.obj'"),
        (solid(keys='buoyant="maybe"'), "<dynamic buoyant> is 'maybe'. Write true or false"),
        (solid(name="a::b"), "holds '::'"),
        ('<dynamic name="it" type="compound"/>', "has no <external_part>"),
        (solid("static", kind="terrain", size="", inner='<height_map filename="scene.scn"/>'), "<dimensions>"),
    ],
)
def test_a_faulty_body_is_refused_at_its_line(tmp_path, body, message):
    with pytest.raises(InputError, match=f"scene.scn:5.*{message}"):
        read(tmp_path, body)
