"""Parts from files and notebooks: what is run is always the code as it stands."""

import sys

import numpy as np
import pytest
from own_parts import BALL, both_ways, with_parts
from scenes import write_scenario

import onorbit
from onorbit import extend
from onorbit.custom import compiling

PUSH = """
from __future__ import annotations
from dataclasses import dataclass

import laws
from laws import doubled
from pydantic import PositiveFloat

from onorbit import extend


class Push(extend.Force):
    class Keys(extend.Keys):
        scale: PositiveFloat = 1.0
        axis: str = "x"

    def __init__(self, keys: Keys, setup: extend.Setup) -> None:
        self.body = setup.frame()

    def evaluate(self, time: float) -> None:
        self.body.force[0 if self.keys.axis == "x" else 1] = self.keys.scale * doubled(laws.force())
"""
LAWS = "NEWTONS = {}\n\ndef force():\n    return NEWTONS\n\ndef doubled(value):\n    return 2 * value\n"


def project(folder, newtons, compiled):
    folder.mkdir(exist_ok=True)
    (folder / "push.py").write_text(PUSH)
    (folder / "laws.py").write_text(LAWS.format(newtons))
    return write_scenario(folder, {"xml": BALL, "parts": {"push": {"type": "push.py:Push", "compiled": compiled}}})


def velocity(sim):
    sim.advance(1)
    return sim.state["craft.velocity"]


@both_ways
def test_an_edit_to_a_helper_module_is_seen_and_leaves_earlier_simulations_alone(tmp_path, compiled):
    before = onorbit.load(project(tmp_path, 1.0, compiled))
    after = onorbit.load(project(tmp_path, 3.0, compiled))
    elsewhere = onorbit.load(project(tmp_path / "other", 5.0, compiled))
    assert [velocity(sim)[0] for sim in (before, after, elsewhere)] == pytest.approx([1, 3, 5])


def test_other_values_of_the_keys_share_one_compilation(tmp_path):
    path = project(tmp_path, 1.5, True)
    onorbit.load(path)
    count = len(compiling._compiled)
    assert velocity(onorbit.load(path, {"models.0.parts.push.scale": 2})) == pytest.approx([3, 0, 0])
    assert len(compiling._compiled) == count
    assert velocity(onorbit.load(path, {"models.0.parts.push.axis": "y"})) == pytest.approx([0, 1.5, 0])


def test_a_part_belongs_to_its_simulation_alone_and_is_in_the_saved_scenario(tmp_path, monkeypatch):
    result = onorbit.run(project(tmp_path, 1.0, False), tmp_path / "run", 1, report=False)
    saved = (result.folder / "scenario.yaml").read_text()
    assert f"type: {tmp_path / 'push.py'}:Push" in saved
    assert "scale: 1.0" in saved
    monkeypatch.chdir("/")
    assert velocity(onorbit.load(result.folder / "scenario.yaml"))[0] == pytest.approx(1)
    assert not velocity(with_parts(BALL, {})).any()


CELL = """
import numpy as np
from onorbit import extend

def shaped(force):
    return np.clip(force, -LIMITS, LIMITS)

class Push(extend.Force):
    compiled = True
    NEWTONS = 100.0

    def __init__(self, keys, setup):
        self.body = setup.frame()

    def evaluate(self, time):
        self.body.force = shaped(self.NEWTONS * np.ones(3))
"""


def test_a_notebook_s_cell_compiles_and_its_globals_are_read_at_each_load():
    scope = {"__name__": "__main__", "LIMITS": np.full(3, 2.0)}
    exec(compile(CELL, "<cell 1>", "exec"), scope)
    assert velocity(with_parts(BALL, {"push": scope["Push"]})) == pytest.approx([1, 1, 1])
    scope["LIMITS"][1] = 4
    assert velocity(with_parts(BALL, {"push": scope["Push"]})) == pytest.approx([1, 2, 1])


RECIPE = """
from __future__ import annotations
from onorbit.base.kernel import Callback
from onorbit.base.vec import Vec, store
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import STAGE, Scene

class Pull(Load):
    {fields}

    def hooks(self):
        return [Hook(STAGE, pull_links)]

@Callback
def pull_links(scene: Scene, pull: Pull) -> None:
    store(pull.wrenches[1], 0, scene.bodies.mass[1] * Vec(pull.acceleration, 0, 0))
"""


@pytest.mark.parametrize("fields", ["acceleration: float", "unused: float = 7.0; acceleration: float"])
def test_a_force_written_against_the_first_release_s_internals_still_runs_even_in_a_cell(fields, monkeypatch):
    from onorbit.forces.registry import FORCES

    scope = {"__name__": "__main__"}
    exec(compile(RECIPE.format(fields=fields), "<cell 1>", "exec"), scope)
    monkeypatch.setitem(FORCES, "pull", lambda context: scope["Pull"](acceleration=0.25))
    assert velocity(with_parts(BALL, {}))[0] == pytest.approx(0.25)


def test_opening_a_snapshot_pins_no_helper_module(tmp_path):
    onorbit.load(project(tmp_path, 1.0, False)).snapshot().save(tmp_path / "a.snapshot")
    onorbit.load(project(tmp_path / "other", 5.0, False))
    sys.modules.pop("laws")  # as in a new process
    assert velocity(onorbit.load_snapshot(tmp_path / "a.snapshot"))[0] == pytest.approx(1)
    assert velocity(onorbit.load(project(tmp_path, 3.0, False)))[0] == pytest.approx(3)
    assert velocity(onorbit.load_snapshot(tmp_path / "a.snapshot"))[0] == pytest.approx(3)
    assert velocity(onorbit.load(project(tmp_path / "other", 5.0, False)))[0] == pytest.approx(5)


TABLED = """
import math
from pathlib import Path

from onorbit import extend


class Tabled(extend.Force):
    class Keys(extend.Keys):
        table: Path
        gain: float = 2
        limit: float = math.inf

    def __init__(self, keys, setup):
        import reader

        self.body, self.newtons = setup.frame(), reader.read(keys.table)

    @staticmethod
    def halved(value, gain):
        return value * gain**-1

    def evaluate(self, time):
        self.body.force[0] = min(self.halved(self.newtons, self.keys.gain), self.keys.limit)
"""


@both_ways
def test_a_part_finds_its_files_from_any_folder_and_again_from_its_saved_scenario(tmp_path, compiled):
    (tmp_path / "tabled.py").write_text(TABLED)
    (tmp_path / "reader.py").write_text("def read(path):\n    return float(path.read_text())\n")
    (tmp_path / "newtons.txt").write_text("8")
    part = {"type": "tabled.py:Tabled", "table": "newtons.txt", "compiled": compiled}
    path = write_scenario(tmp_path, {"xml": BALL, "parts": {"push": part}})
    onorbit.run(path, duration=0.1, out=tmp_path / "run", report=False)
    for scenario in (path, tmp_path / "run" / "scenario.yaml"):
        assert velocity(onorbit.load(scenario))[0] == pytest.approx(2)


class Differences(extend.Sensor):
    def __init__(self, keys, setup):
        self.last, self.change = setup.discrete_state("last", np.zeros(20)), setup.discrete_state("change", [0, 0])

    def update(self, time, period):
        before = self.last.value
        self.last.value = np.arange(20) * time
        self.change.value = (self.last.value - before)[1:3] / period


@both_ways
def test_a_value_that_was_read_outlives_an_assignment(compiled):
    sim = with_parts(BALL, {"rate": {"type": Differences, "compiled": compiled}})
    sim.advance(0.1)
    assert sim.state["craft::rate.change"] == pytest.approx([1, 2])


def test_a_class_that_no_saved_scenario_can_name_is_noted():
    class Local(Differences):
        pass

    assert any("cannot be run again" in str(note) for note in with_parts(BALL, {"rate": {"type": Local}}).notes)
