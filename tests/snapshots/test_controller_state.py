"""A Python controller's own state is kept, or what cannot be is named."""

import array
import collections
import functools
import threading
from dataclasses import dataclass, field

import numpy as np
import pytest
from scenes import load_quietly, rotor, write_scenario

import onorbit
from onorbit import InputError
from tests.snapshots.busy_scene import angle_after


@dataclass(slots=True)
class Slotted:
    count: int = 0
    seen: collections.OrderedDict = field(default_factory=collections.OrderedDict)
    legacy: np.random.RandomState = field(default_factory=lambda: np.random.RandomState(0))

    def __call__(self, sim):
        self.count += 1
        self.seen[self.count] = self.legacy.normal()
        sim.joint("craft::j").set_effort(sum(self.seen.values()))


class Viewing:
    def __init__(self):
        self.table, self.lock = np.zeros((3, 4), order="F"), threading.Lock()
        self.row, self.counts = self.table[1, ::-1], collections.Counter()

    def __call__(self, sim):
        self.row[0] += 0.1
        self.counts["calls"] += 1
        self.since = getattr(self, "since", sim.time)
        sim.joint("craft::j").set_effort(self.table[1, 3] + self.counts["calls"] + self.since)


class Logging:
    def __init__(self, log=None):
        self.count, self.log = 0, log

    def __getstate__(self):
        return {"count": self.count}

    def __call__(self, sim):
        self.count += 1
        sim.joint("craft::j").set_effort(self.count)


class Unusual:
    def __init__(self):
        self.masked, self.typed = np.ma.array([1.0, 2.0], mask=[False, True]), array.array("d")
        self.owning = np.recarray(1, [("count", float)])
        self.owning.count = 0
        self.halved = functools.cache(lambda value: value / 2)

    def __call__(self, sim):
        self.masked[len(self.typed) % 2] = len(self.typed)
        self.owning.count += 1
        self.typed.append(self.masked.sum())
        sim.joint("craft::j").set_effort(self.halved(sum(self.typed)) + self.owning.count[0])


def local_class():
    class Counting:
        count = 0

        def __call__(self, sim):
            Counting.count += 1
            sim.joint("craft::j").set_effort(Counting.count)

    return Counting()


@pytest.mark.parametrize("seconds", [0, 0.55])
@pytest.mark.parametrize("make", [Slotted, Viewing, Unusual, lambda: Logging(line for line in "ab"), local_class])
def test_a_controllers_own_state_is_kept(sim, tmp_path, make, seconds):
    sim.attach_controller(make(), 10)
    sim.advance(seconds)
    snapshot, twin = sim.snapshot(), sim.copy()
    expected = angle_after(sim)
    snapshot.save(tmp_path / "file")
    sim.restore(snapshot)
    assert [angle_after(each) for each in (twin, sim, onorbit.load_snapshot(tmp_path / "file"))] == [expected] * 3


def test_a_variable_that_a_controller_only_reads_is_the_callers(sim):
    effort = 0.0
    sim.attach_controller(lambda sim: sim.joint("craft::j").set_effort(effort), 10)
    start = sim.snapshot()
    for effort in (1.0, 2.0):
        sim.restore(start)
        assert angle_after(sim) == pytest.approx(1 + effort)


def test_what_cannot_be_captured_is_named(sim):
    controller = Viewing()
    controller.steps = [(step for step in range(3))]
    sim.attach_controller(controller, 10)
    for deed in (sim.snapshot, sim.copy):
        with pytest.raises(InputError, match=r"cannot hold the generator in Viewing.*__getstate__"):
            deed()


def test_what_cannot_be_put_back_is_refused_before_anything_changes(sim, tmp_path):
    steps = iter(range(100))
    sim.attach_controller(lambda _: next(steps), 10)
    snapshot = sim.snapshot()
    sim.advance(1)
    with pytest.raises(InputError, match=r"range_iterator .* cannot be put back"):
        sim.restore(snapshot)
    assert sim.time == 1
    with pytest.raises(InputError, match="cannot be put back"):
        snapshot.save(tmp_path / "file")


def test_a_scenario_whose_controller_cannot_be_captured_runs_and_only_reset_refuses(tmp_path):
    (tmp_path / "own.py").write_text("steps = (n for n in range(99))\ndef control(sim): next(steps)\n")
    sim = load_quietly(write_scenario(tmp_path, rotor(), controllers=[{"python": "own.py:control", "rate": 1}]))
    sim.advance(2)
    with pytest.raises(InputError, match="the generator in control"):
        sim.reset()
