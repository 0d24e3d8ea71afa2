import numpy as np
import pytest
import trimesh

from onorbit.base.errors import InputError
from tests.scenes import LOW_ORBIT, notes_text, simulate
from tests.stonefish_samples import MATERIALS, OCEAN, frame, joint, mesh, read, robot, scenario, solid, write


def test_includes_arguments_parameters_and_arithmetic(tmp_path):
    inner = frame("world_transform", "$(arg at)") + '<mass value="${2 * $(param /cargo/mass) + sqrt($(arg n))}"/>'
    write(tmp_path, solid(name="$(arg name)", inner=inner), name="kit/parts/crate.scn")
    passed = '<arg name="name" value="crate${$(arg n) / 2}"/><arg name="at" value="$(arg place)"/>'
    write(tmp_path, f'<include file="parts/crate.scn">{passed}</include>', name="kit/outer.scn")
    include = '<include file="$(find kit)/outer.scn"><arg name="n" value="4"/></include>'
    args = {"place": [1, 2, 3], "cargo": {"mass": 5}, "spare": 1}
    world, notes = read(tmp_path, include, include, args=args, packages={"kit": tmp_path / "kit"})
    assert [model.name for model in world.models] == ["crate2", "crate21"]
    assert (world.models[0].pose.position, world.models[0].links[0].inertial.mass) == ((1, 2, 3), 12)
    assert "no $(arg) or $(param) named spare" in notes


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ('<include file="scene.scn"/>', "cycle: scene.scn -> scene.scn"),
        ('<include file="gone.scn"/>', "cannot find 'gone.scn'"),
        (solid(name="$(arg who)"), r"\$\(arg who\) has no value"),
        (solid(name="$(env HOME)"), "cannot fill in"),
        (solid(name="${1 + }"), "ends too soon"),
        (solid(name="${open(1)}"), "'open' is not known"),
        ('<robot name="r"/>', "has no <base_link>"),
        (robot(solid("link", "loose")), "no chain of joints"),
        (robot(joint("j", "base", "hand")), "'hand', which is no link"),
        (robot('<actuator name="s" type="servo"><joint name="j"/></actuator>'), "'j', which is no joint"),
        ('<contact name="c"><first_body name="a"/><second_body name="b"/></contact>', "there is no body 'a'"),
    ],
)
def test_faults_name_their_file_and_line(tmp_path, part, message):
    with pytest.raises(InputError, match=rf"scene.scn:\d+.*{message}"):
        read(tmp_path, part)


@pytest.mark.parametrize(("copies", "value", "message"), [(2, "x", "more includes"), (1, "$(arg a)$(arg a)", "grows")])
def test_includes_cannot_multiply_without_end(tmp_path, copies, value, message):
    for level in range(30):
        include = f'<include file="{level + 1}.scn"><arg name="a" value="{value}"/></include>'
        write(tmp_path, include * copies, name=f"{level}.scn")
    write(tmp_path, name="30.scn")
    with pytest.raises(InputError, match=message):
        read(tmp_path, '<include file="0.scn"><arg name="a" value="x"/></include>')


@pytest.mark.parametrize(
    ("environment", "name", "density", "current"),
    [
        ('<ocean enabled="true" waves="0"/>', "water", 1000, (0, 0, 0)),
        ('<ocean><current type="uniform"><velocity xyz="1 2 0"/></current></ocean>', "water", 1000, (1, 2, 0)),
        ('<atmosphere><wind type="uniform"><velocity xyz="3 0 0"/></wind></atmosphere>', "air", 1.0, (3, 0, 0)),
        ('<ocean enabled="false"/>', "vacuum", 0, (0, 0, 0)),
    ],
)
def test_the_world_names_its_medium(tmp_path, environment, name, density, current):
    medium = read(tmp_path, f"<environment>{environment}</environment>")[0].medium
    assert (medium.name, medium.density, medium.current, medium.up) == (name, density, current, (0, 0, -1))


def test_an_ocean_does_not_go_into_orbit_but_its_robot_does():
    file = scenario(OCEAN, MATERIALS, solid("static", "floor", "plane", ""), robot())
    with pytest.raises(InputError, match="the world has an ocean"):
        simulate(world=file, orbit=LOW_ORBIT)
    assert "the world's gravity" in notes_text(simulate(world=file, orbit=LOW_ORBIT, environment={"medium": "vacuum"}))
    assert list(simulate(file, orbit=LOW_ORBIT).links) == ["craft::base"]
    with pytest.raises(InputError, match="holds a world"):
        simulate(scenario(MATERIALS, robot(), robot(name="other")))


def test_what_is_not_modelled_or_not_known_is_listed(tmp_path):
    parts = (
        '<sensor name="sonar" type="fls"><specs beams="9"/></sensor><comm name="modem" type="acoustic_modem"/>',
        '<actuator name="fin" type="rudder"/>',
        solid("link", "l", inner='<mas value="1"/>' + frame("origin", "0 0 1 0"), material="Stel"),
        joint("j", "base", "l", "fixed"),
    )
    _, notes = read(tmp_path, '<environment><ocean><waves height="1"/></ocean></environment>', robot(*parts))
    for kind, word in (
        *(("ignored", word) for word in ("sonar", "acoustic")),
        *(("warning", word) for word in ("<mas>", "rudder", "waves")),
        ("repaired", "was read as '0 0 1'"),
        ("repaired", "'Stel' is not defined"),
    ):
        assert any(line.startswith(kind) and word in line for line in notes.splitlines()), word


def test_joints_place_their_children_in_any_order():
    turned = frame("origin", "1 0 0", f"0 0 {np.pi / 2}") + '<axis xyz="2 0 0"/><limits min="1" max="-1"/>'
    sliding = frame("origin", "2 0 0") + '<axis xyz="1 0 0"/><limits min="0" max="0.5"/><damping value="3"/>'
    parts = joint("b", "l1", "l2", "prismatic", sliding), joint("a", "base", "l1", inner=turned)
    links = solid("link", "l2"), solid("link", "l1"), frame("world_transform", "0 0 5")
    sim = simulate(world=scenario(MATERIALS, robot(*parts, *links, keys='fixed="true"')), environment={"medium": "air"})
    assert sim.link("bot::l2").state("world").position == pytest.approx([1, 2, 5])
    assert sim.joint("bot::a").axis == pytest.approx([0, 1, 0])
    slide, turn = (one.axes[0] for one in sim.model("bot")._description.joints[:2])
    assert (slide.upper, slide.damping, turn.upper) == (0.5, 3, np.inf)
    sim.advance(0.2)
    assert sim.link("bot::base").state("world").position == pytest.approx([0, 0, 5])


def test_a_missing_mesh_is_reported_in_the_data_folder(tmp_path):
    (tmp_path / "data" / "rov").mkdir(parents=True)
    hull = '<physical><mesh filename="rov/hull.obj"/></physical><material name="Water"/>'
    with pytest.raises(InputError, match=r"looked for \S*data.rov.hull\.obj"):
        read(tmp_path, f'<dynamic name="rov" type="model">{hull}{frame("world_transform")}</dynamic>')


def test_a_mesh_in_the_data_folder_may_differ_in_case(tmp_path):
    (tmp_path / "data/rov").mkdir(parents=True)
    trimesh.creation.box((1, 2, 3)).export(tmp_path / "data/rov/Hull.obj")
    world, _ = read(tmp_path, solid(kind="model", size="", inner=mesh("ROV\\hull.OBJ")))
    assert world.models[0].links[0].inertial.mass == pytest.approx(600)
