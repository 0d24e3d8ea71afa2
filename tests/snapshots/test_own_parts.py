"""Users' parts and logged signals in snapshots, files and resumed runs."""

import importlib
import signal
import sys

import numpy as np
import pytest
from own_parts import BALL, both_ways
from scenes import load_quietly, write_scenario

import onorbit
from tests.results.test_resuming import content, interrupted, order, with_saboteur

PARTS = """
from __future__ import annotations

import numpy as np
from onorbit import extend

SCALE: float = 0.5


def scaled(value: float) -> float:
    return SCALE * value


class Shaker(extend.Actuator):
    update_rate: float = 20.0

    class Keys(extend.Keys):
        table: str | None = None
        gain: float = 1.0

    def __init__(self, keys: Shaker.Keys, setup: extend.Setup) -> None:
        self.base, self.noise = setup.frame(), setup.random(3)
        self.level, self.count = setup.state("level", np.zeros(3)), setup.discrete_state("count")
        self.push = setup.command("push", 1.0)
        self.table = np.loadtxt(keys.table) if keys.table else np.ones(3)

    def evaluate(self, time: float) -> None:
        self.level.derivative = self.noise.value + self.push.value * self.table - self.level.value
        self.base.force = scaled(self.keys.gain + self.count.value) * self.level.value

    def update(self, time: float, period: float) -> None:
        self.count.value += 1


def watch(sim):
    sim.log("level", sim.state["craft::shaker.level"])
    if sim.time > 3:
        sim.log("late", sim.time)
"""


def scenario_with(folder, source="parts.py", model=None, **keys):
    (folder / "parts.py").write_text(PARTS)
    shaker = {"type": f"{source}:Shaker"} | (model or {})
    return write_scenario(folder, {"xml": BALL, "parts": {"shaker": shaker}}, **keys)


def ending(sim):
    sim.advance(0.53)
    return np.hstack(list(sim.state.values())).tobytes()


@both_ways
def test_a_part_from_a_file_goes_on_without_that_file(tmp_path, compiled):
    sim = load_quietly(scenario_with(tmp_path, model={"compiled": compiled, "gain": 2}))
    from_start = ending(sim)
    sim.device("craft::shaker").update(push=-3)
    snapshot, twin = sim.snapshot(), sim.copy()
    snapshot.save(tmp_path / "file")
    (tmp_path / "parts.py").unlink()
    expected = ending(sim)
    sim.restore(snapshot)
    opened = onorbit.load_snapshot(tmp_path / "file")
    opened.snapshot().save(tmp_path / "again")
    assert [ending(each) for each in (sim, twin, opened, onorbit.load_snapshot(tmp_path / "again"))] == [expected] * 4
    opened.reset()
    assert ending(opened) == from_start


def test_an_imported_part_with_other_states_is_refused(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "shaker_package.py").write_text(PARTS)
    load_quietly(scenario_with(tmp_path, "shaker_package")).snapshot().save(tmp_path / "file")
    (tmp_path / "shaker_package.py").write_text(PARTS.replace('state("level"', 'state("height"'))
    importlib.reload(sys.modules["shaker_package"])
    with pytest.raises(onorbit.InputError, match=r"does not fit.*level.*craft::shaker.*height"):
        onorbit.load_snapshot(tmp_path / "file")


def test_a_table_that_has_changed_since_is_told(tmp_path):
    (table := tmp_path / "table.txt").write_text("1 2 3")
    load_quietly(scenario_with(tmp_path, model={"table": str(table)})).snapshot().save(tmp_path / "file")
    table.write_text("1 3 2")
    with pytest.warns(onorbit.OnorbitWarning, match="'craft::shaker' now has other numbers in `table`"):
        onorbit.load_snapshot(tmp_path / "file")


@pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")
def test_a_resumed_run_has_the_part_and_every_logged_value(tmp_path):
    controllers = [{"python": "parts.py:watch", "rate": 10}, with_saboteur(tmp_path)]
    low = {"name": "low", "of": "log", "measure": "level", "below": 9}
    scenario = scenario_with(tmp_path, duration=6, seed=0, controllers=controllers, requirements=[low])
    whole = onorbit.run(scenario, tmp_path / "whole", report=False).folder
    interrupted(scenario, tmp_path / "cut")
    order(scenario, signal.SIGINT, 4)
    assert onorbit.resume(tmp_path / "cut", report=False, check=False).status == "interrupted"
    onorbit.resume(tmp_path / "cut", report=False)
    assert content(tmp_path / "cut") == content(whole)
    assert {"/log/level", "/log/late", "/craft/shaker/count"} <= {topic for topic, _, _ in content(whole)[0]}
