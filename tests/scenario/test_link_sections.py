import json

import numpy as np
import pytest
from scenes import joint, link, load_quietly, notes_text, robot, simulate

from onorbit import InputError

CRAFT = robot(
    link("bus", 10, (1, 2, 2.5)),
    link("arm", 2, (0.1, 0.2, 0.2), center=(1, 0, 0)),
    link("tip", 0),
    joint("j", "bus", "arm"),
    joint("weld", "arm", "tip", "fixed"),
)
SPIN = {"angular_velocity": (0.3, -0.2, 0.5), "joint_velocities": {"j": 1}}


@pytest.mark.parametrize(
    ("keys", "mass", "inertia", "center"),
    [
        ({"mass": 4}, 4, np.diag([0.2, 0.4, 0.4]), (1, 0, 0)),
        ({"mass_scale": 0.5, "center": [0, 1, 0]}, 1, np.diag([0.05, 0.1, 0.1]), (0, 1, 0)),
        ({"inertia_scale": [2, 1, 1.5]}, 2, np.diag([0.2, 0.2, 0.3]), (1, 0, 0)),
        ({"mass": 3, "inertia": [1, 1, 1], "mass_scale": 2, "inertia_scale": 2}, 6, 4 * np.eye(3), (1, 0, 0)),
        ({"inertia": [2, 3, 4, 0.1, 0.2, 0.3]}, 2, [[2, 0.1, 0.2], [0.1, 3, 0.3], [0.2, 0.3, 4]], (1, 0, 0)),
    ],
)
def test_it_moves_as_if_the_file_had_been_edited(keys, mass, inertia, center):
    edited = robot(link("bus", 10, (1, 2, 2.5)), link("arm", mass, inertia, center), joint("j", "bus", "arm"))
    sims = simulate({"xml": CRAFT, "links": {"arm": keys}, **SPIN}), simulate({"xml": edited, **SPIN})
    for sim in sims:
        sim.advance(2)
    assert sims[0].link("craft::arm").mass == mass
    assert sims[0].joint("craft::j").position == pytest.approx(sims[1].joint("craft::j").position, abs=1e-9)
    assert sims[0].model("craft").momentum.angular == pytest.approx(sims[1].model("craft").momentum.angular, abs=1e-9)


def test_models_of_one_file_stay_apart_and_the_resolved_scenario_loads_back(tmp_path):
    (tmp_path / "craft.urdf").write_text(CRAFT)
    models = [{"name": "a", "file": "craft.urdf", "links": {"bus": {"mass_scale": 2}}}, {"file": "craft.urdf"}]
    (tmp_path / "one.yaml").write_text(json.dumps({"models": models}))
    (tmp_path / "two.yaml").write_text(json.dumps(load_quietly(tmp_path / "one.yaml")._scenario.resolved()))
    assert [model.mass for model in load_quietly(tmp_path / "two.yaml").models.values()] == [22, 12]


def test_an_impossible_inertia_is_repaired_with_a_note():
    assert "impossible" in notes_text(simulate({"xml": CRAFT, "links": {"bus": {"inertia": [1, 1, 5]}}}))


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ({"arn": {"mass": 1}}, r"links\.arn: the model has no link 'arn'. Did you mean 'arm'"),
        ({"tip": {"mass": 1}}, "Give both `mass` and `inertia`"),
        ({"arm": {"mass": -1}}, r"links\.arm\.mass"),
        ({"arm": {"inertia": [1, 2]}}, "has 2 values"),
        ({"arm": {"inertia": [1, 0, 0, 1, 0, 1]}}, "The first three are ixx"),
    ],
)
def test_bad_entries_are_named(links, message):
    with pytest.raises(InputError, match=message):
        simulate({"xml": CRAFT, "links": links})


@pytest.mark.parametrize(("own", "mass"), [({}, 20), ({"mass_scale": 1}, 10)])
def test_a_factor_of_one_beside_a_material_exempts_a_link_from_a_glob(tmp_path, own, mass):
    (tmp_path / "craft.urdf").write_text(robot(link("bus", 10, shape='<sphere radius="1"/>')))
    links = {"*": {"mass_scale": 2}, "bus": {"contact": {"friction": 0.3}, **own}}
    first = load_quietly({"models": [{"file": str(tmp_path / "craft.urdf"), "links": links}]})
    assert [sim.link("craft::bus").mass for sim in (first, load_quietly(first._scenario.resolved()))] == [mass, mass]
