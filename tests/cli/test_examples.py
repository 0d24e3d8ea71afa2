import json

import jsonschema
import pytest
from scenes import load_quietly
from typer.testing import CliRunner

import onorbit
from onorbit.base.notes import Notes
from onorbit.cli.main import app
from onorbit.documents.document import read_document
from onorbit.examples import example_names


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(command("schema"))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_every_example_is_listed_with_what_it_shows():
    listed = command("examples")
    assert {"ets7", "cubesat"} <= set(example_names()) <= set(listed.split())
    assert "ETS-VII moves its arm" in listed


@pytest.mark.parametrize("name", example_names())
def test_a_copied_example_stands_alone_and_meets_the_schema(name, tmp_path, validator):
    command("examples", name, tmp_path / "mine")
    scenario = tmp_path / "mine/scenario.yaml"
    validator.validate(read_document(scenario, Notes()).data)
    sim = load_quietly(scenario)
    assert all(str(tmp_path / "mine") in model["file"] for model in sim._scenario.resolved()["models"])
    assert not [note for note in sim.notes if note.is_warning]


def test_a_copy_overwrites_nothing(tmp_path):
    (tmp_path / "scenario.yaml").write_text("mine")
    with pytest.raises(onorbit.InputError, match="is not empty"):
        command("examples", "ets7", tmp_path)
    assert (tmp_path / "scenario.yaml").read_text() == "mine"


def test_the_cubesat_template_meets_its_requirement():
    sim = load_quietly(onorbit.example_path("cubesat"))
    sim.advance(sim._scenario.duration)
    assert [verdict.status for verdict in sim.mission.verdicts] == ["passed"]
