import json
import math

import numpy as np
import pytest

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.model.description import World
from onorbit.model.files import read_description
from onorbit.model.resources import Resources


def model(name, body=""):
    return f'<model name="{name}"><link name="a"/>{body}</model>'


def positions(world):
    return np.array([one.pose.position for one in world.models])


def test_fields_and_step(sdf):
    empty = sdf.world("")
    assert (empty.gravity, empty.step, empty.models) == ((0, 0, -9.8), None, ())
    profiles = "<physics><max_step_size>1</max_step_size></physics>"
    profiles += '<physics default="1"><max_step_size>0.02</max_step_size><gravity>0 0 -1</gravity></physics>'
    world = sdf.world(f"{profiles}<wind><linear_velocity>1 2 3</linear_velocity></wind>", "1.5")
    assert (world.gravity, world.wind, world.step) == ((0, 0, -1), (1, 2, 3), 0.02)


@pytest.mark.parametrize(
    "uris",
    [
        ("model://sun", "model://ground_plane"),
        [f"https://fuel.gazebosim.org/1.0/OpenRobotics/models/{name}" for name in ("Sun", "Ground Plane")],
    ],
)
def test_the_sun_and_the_ground_are_built_in(sdf, uris):
    world = sdf.world("".join(f"<include><uri>{uri}</uri></include>" for uri in uris) + model("orbitReference"))
    found = [(one.name, one.static, one.marks_lvlh) for one in world.models]
    assert found == [("ground_plane", True, False), ("orbitReference", False, True)]


def test_joints_between_models_belong_to_the_world(sdf):
    ends = "<parent>dock</parent><child>b</child>"
    reaching = '<joint name="grip" type="ball"><parent>a</parent><child>b::a</child></joint>'
    world = sdf.world(
        f'{model("a", reaching)}{model("b", "<pose>0 3 0 0 0 0</pose>")}<frame name="dock"/>'
        f'<joint name="j" type="revolute">{ends}<pose>1 0 0 0 0 0</pose></joint>'
    )
    found = [(joint.name, joint.parent, joint.child, joint.pose.position) for joint in world.joints]
    assert found == [("j", None, "b::a", (1, 3, 0)), ("a::grip", "a::a", "b::a", (0, 3, 0))]
    assert world.models[0].joints == ()


def test_merging_into_a_world_gives_top_level_models(sdf):
    sdf.write_sdf("pair.sdf", f'<model name="pair">{model("a")}{model("b", "<pose>1 0 0 0 0 0</pose>")}</model>')
    world = sdf.world('<include merge="true"><uri>pair.sdf</uri><pose>0 0 5 0 0 0</pose></include>')
    assert [(one.name, one.pose.position) for one in world.models] == [("a", (0, 0, 5)), ("b", (1, 0, 5))]


def test_a_saved_state_places_models_and_joints(sdf):
    hinge = '<joint name="j" type="revolute"><parent>a</parent><child>b</child><pose>-1 0 0 0 0 0</pose></joint>'
    arm = model("arm", f'<pose>9 9 9 0 0 0</pose><link name="b"><pose>1 0 0 0 0 0</pose></link>{hinge}')
    state = f"""<state><deletions><name>gone</name></deletions><insertions>{model("new")}</insertions>
        <model name="arm"><pose>0 0 2 0 0 1</pose>
        <link name="a"><pose>0 0 2 0 0 1</pose><velocity>1 0 0 0 0 0</velocity></link>
        <link name="b"><pose>{math.cos(1.5)} {math.sin(1.5)} 2 0 0 1.5</pose></link></model></state>"""
    world = sdf.world(arm + model("gone") + state, "1.6")
    assert [(one.name, one.pose.position) for one in world.models] == [("arm", (0, 0, 2)), ("new", (0, 0, 0))]
    assert world.models[0].joints[0].axes[0].initial_position == pytest.approx(0.5)
    assert "velocities" in sdf.noted("warning")


def population(sdf, distribution, region=""):
    body = f"{model('can')}<pose>10 0 0 0 0 0</pose>{region}<distribution>{distribution}</distribution>"
    return sdf.world(f'<population name="p">{body}</population>', "1.5")


def test_a_grid_population_is_centred_on_its_pose(sdf):
    world = population(sdf, "<type>grid</type><rows>2</rows><cols>3</cols><step>1 2 0</step>")
    assert world.models[5].name == "can_clone_5"
    assert positions(world).tolist() == [[x, y, 0] for y in (-1, 1) for x in (9, 10, 11)]


@pytest.mark.parametrize("kind", ["random", "uniform", "linear-y"])
def test_a_population_fills_its_box_the_same_way_each_time(sdf, kind):
    region = "<box><size>2 4 6</size></box><model_count>20</model_count>"
    first, second = (positions(population(sdf, f"<type>{kind}</type>", region)) for _ in range(2))
    assert (first == second).all()
    assert len(np.unique(first, axis=0)) == 20
    assert (np.abs(first - (10, 0, 0)) <= (1, 2, 3)).all()


def test_a_huge_population_is_refused(sdf):
    with pytest.raises(InputError, match="limit of 10,000"):
        population(sdf, "", "<box/><model_count>1e15</model_count>")


def test_sdf_through_xacro(sdf):
    body = '<xacro:property name="x" value="2"/>' + model("m", "<pose>${x * 2} 0 0 0 0 0</pose>")
    path = sdf.write("m.sdf.xacro", f'<sdf version="1.9" xmlns:xacro="http://www.ros.org/wiki/xacro">{body}</sdf>')
    assert sdf.read(path).pose.position == (4, 0, 0)


def test_public_files_match_their_reference_values(shared):
    root = shared / "models"
    entries = [one for one in json.loads((root / "index.json").read_text()) if one["format"] == "sdf"]
    assert entries
    for entry in entries:
        resources = Resources({}, [root / folder for folder in entry.get("model_path", [])], allow_missing_meshes=True)
        found = read_description(root / entry["entry"], resources, Notes())
        if isinstance(found, World):
            links = {f"{m.name}::{link.name}": (m.pose @ link.pose).position for m in found.models for link in m.links}
        else:
            links = {link.name: link.pose.position for link in found.links}
        for name, position in entry.get("expect", {}).get("link_positions", {}).items():
            assert links[name] == pytest.approx(position, abs=1e-8), (entry["name"], name)


def test_onorbitros_worlds_mark_lvlh(shared):
    files = list((shared / "models" / "onorbitros").glob("*/worlds/*"))
    assert files
    for file in files:
        notes = Notes()
        world = read_description(file, Resources(), notes)
        assert [one.marks_lvlh for one in world.models] == [True]
        assert not any(note.is_warning for note in notes)
