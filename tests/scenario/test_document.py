import json
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import Field

from onorbit.base.errors import InputError
from onorbit.base.keys import Keys
from onorbit.base.notes import Notes
from onorbit.documents.document import parse_override, read_document
from onorbit.documents.validation import validate

SCENARIO = """\
step: 1e-3
models:
  - name: chaser
    position: [0, -5, 0]
  - {name: v1.2, gains: {a: 1}}
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
ALIAS_CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60))


class Wheel(Keys):
    type: Literal["wheel"]
    wheel: float = 0.0


class Jet(Keys):
    type: Literal["jet"]


class Craft(Keys):
    name: str
    position: tuple[float, float, float] = (0, 0, 0)
    gains: dict[str, float] = Field(default_factory=dict)
    frame: Literal["lvlh", "world"] = "lvlh"
    device: Annotated[Wheel | Jet, Field(discriminator="type")] | None = None


class Top(Keys):
    step: Annotated[float, Field(gt=0)] | Literal["auto"] = 0.01
    models: tuple[Craft, ...] = ()
    lead: str | Craft = ""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "s.yaml").write_bytes(text.encode(encoding))
        return read_document(tmp_path / "s.yaml", Notes())

    return read


def test_scalars(read):
    data = read("a: [1e-3, 1E3, -.5, 010, '7', 1:30, 2024-01-02, no, True, ~, !degrees 60]\n1: x").data
    assert data == {"a": [0.001, 1000, -0.5, "010", "7", "1:30", "2024-01-02", "no", True, None, "deg(60)"], "1": "x"}


def test_files_as_people_save_them(read):
    clean = read(SCENARIO).data
    assert read(SCENARIO.replace("\n", "\t\r\n\t\r\n"), "utf-16").data == clean
    assert read(SCENARIO.replace(": ", ":\t"), "utf-8-sig").data == clean
    assert read(SCENARIO.replace(" ", "\u00a0")).data == clean
    assert read(f"---\n{SCENARIO}---\n").data == clean
    clean["text"] = "a/b \N{ROCKET}\t\u00a0"
    assert read(json.dumps(clean, indent="\t")).data == clean
    assert read(json.dumps(clean, separators=(",", ":"), ensure_ascii=False)).data == clean


def test_merged_values_are_independent_copies(read):
    document = read("a: &a {x: [1], y: 2}\nb: &b {y: 3, z: 4}\nc: {z: 5, <<: [*a, *b]}")
    changed = document.with_overrides({"c.x.0": 9}).data
    assert (changed["a"]["x"], changed["c"]) == ([1], {"x": [9], "y": 2, "z": 5})
    assert document.data["c"]["x"] == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", r":3: the key 'a' was already given on line 1"),
        ("a:\n\tb: 1", r":2: is indented with a tab"),
        ("a: 1\n<<<<<<< HEAD\nb: 2", r":2: holds an unresolved merge conflict"),
        ("a: [1, 2\nb: 3", "from line 1"),
        ("a: !!python/object/apply:os.getcwd []", "tag"),
        ("a: &a [*a]", "anchor"),
        ("a: {{ x }}", "plain text"),
        ("a: {*: {}}", "quotes round one that begins with"),
        ("a:\n  *_joint: {}", r'write "\*_joint" in quotes'),
        ("a: 1\n---\nb: 2", "second YAML document"),
        ("a: \x07", "control character"),
        ("# nothing", "is empty"),
        ("- 1", "keys and values"),
        pytest.param(BOMB, "200,000 values", id="bomb"),
        pytest.param(ALIAS_CHAIN, "50 levels", id="chain"),
        pytest.param("a: " + "[" * 100_000, "50 levels", id="deep"),
        pytest.param("#" * 2_000_001, "2 MB", id="large"),
    ],
)
def test_refused_files(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_where_falls_back_to_the_parent(read):
    document = read(SCENARIO)
    assert str(document.where(["models", 0, "position"])).endswith("s.yaml:4: models[0].position")
    assert str(document.where(["models", 1, "file"])).endswith("s.yaml:5: models[1].file")


def test_overrides(read):
    changes = {"models.chaser.position": np.ones(3), "models.v1.2.gains.b": 2, "models[0].name": "c", "x.y": Path("/p")}
    data = read(SCENARIO).with_overrides(changes).data
    assert data["models"] == [{"name": "c", "position": [1, 1, 1]}, {"name": "v1.2", "gains": {"a": 1, "b": 2}}]
    assert data["x"] == {"y": "/p"}
    assert read(SCENARIO).with_overrides({"x": range(2)}).data["x"] == [0, 1]
    assert parse_override("a.b = [1e-3, x=y]") == ("a.b", [0.001, "x=y"])
    with pytest.raises(InputError, match="KEY=VALUE"):
        parse_override("a.b")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("models.chasr.name", "x", "Did you mean 'chaser'"),
        ("step.size", 1, "single value"),
        ("a..b", 1, "not a key"),
        ("stpe", 1, r"\(override\): stpe: unknown key. Did you mean 'step'"),
        ("step", -1, "step: -1 is not allowed. It must be greater than 0"),
        ("step", float("nan"), "step: nan is not allowed"),
        ("step", True, "step: expected a number"),
        ("step", "0,1", "decimal point"),
        ("models.0.position.1", False, r"models\[0\].position\[1\]: expected a number"),
        ("models.1.gains.a", True, r"models\[1\].gains.a: expected a number"),
        ("step", "fast", "Give a number, or 'auto'"),
        ("models", {"name": "a"}, "models: expected a list.* Begin each item with '- '"),
        ("models.0.position", [1], r"position: has too few values: \[1\]. Give 3"),
        ("models.0.position", [1, 2, 3, 4], "has 4 values. Give at most 3"),
        ("models.0.frame", "wrld", "Did you mean 'world'"),
        ("models.0", {}, r"models\[0\].name: is missing"),
        ("models.0.device", {"type": "whel"}, "device.type: 'whel' .* Did you mean 'wheel'"),
        ("models.0.device", {"type": "wheel", "wheel": "x"}, "device.wheel: expected a number"),
        ("lead", {"name": "a", "frme": 1}, "lead.frme: unknown key"),
    ],
)
def test_faults_name_the_key_and_the_mend(read, key, value, message):
    with pytest.raises(InputError, match=message):
        validate(Top, read(SCENARIO).with_overrides({key: value}))


def test_validates_part_of_a_document(read):
    assert validate(Craft, read(SCENARIO), ["models", 0]).position == (0, -5, 0)
    with pytest.raises(InputError, match=r"s.yaml:4: models\[0\].position\[1\]: expected a number, but found 'x'"):
        validate(Craft, read(SCENARIO.replace("-5", "x")), ["models", 0])


@pytest.mark.parametrize("value", ["*x*", "*", "[/tf, *x]"])
def test_a_bare_pattern_gets_a_hint_to_quote_it(value, tmp_path):
    with pytest.raises(InputError, match="quotes"):
        parse_override(f"recording.topics={value}")
    (tmp_path / "s.yaml").write_text(f"brakes: {value}\n")
    with pytest.raises(InputError, match=r"pattern.*quotes"):
        read_document(tmp_path / "s.yaml", Notes())
