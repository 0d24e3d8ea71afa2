"""What users meet: objects that stay valid, taps, controllers of many kinds, refusals and files."""

import collections
import itertools
import threading
from dataclasses import dataclass, field

import numpy as np
import pytest
from scenes import link, load_quietly, robot, rotor, simulate, write_scenario

import onorbit
from onorbit import InputError, SimulationError
from onorbit.snapshots import file as snapshot_file
from onorbit.snapshots.walk import Walk
from tests.snapshots.busy_scene import TETRAHEDRON, busy_scene, play


@pytest.fixture
def sim():
    return simulate({"xml": rotor(), "joint_velocities": {"j": 1.0}})


def angle_after(sim, seconds=1.0):
    sim.advance(seconds)
    return sim.joint("craft::j").position


def test_what_a_user_holds_stays_valid(sim):
    joint, start = sim.joint("craft::j"), sim.snapshot()
    sim.advance(2)
    later = sim.snapshot()
    for snapshot, position in ((start, 0), (later, 2), (start, 0)):
        sim.restore(snapshot)
        assert (sim.time, joint.position) == pytest.approx((position, position))
    joint.set_effort(1)
    assert angle_after(sim) == pytest.approx(2)


def test_dynamics_made_after_the_snapshot_follow_a_restore(tmp_path):
    sim = busy_scene(tmp_path)
    start = sim.snapshot()
    sim.joint("craft::shoulder").set_position(1)
    sim.advance(1)
    revision = sim._engine.revision
    sim.restore(start)
    assert sim._engine.revision > revision


def test_reset_undoes_a_failure_and_drops_what_was_attached(sim):
    sim.attach_controller(lambda sim: sim.joint("craft::j").set_effort(1e6), 10)
    with pytest.raises(SimulationError):
        sim.advance(10)
    with pytest.raises(SimulationError):
        sim.copy().advance(1)
    sim.reset()
    assert angle_after(sim) == pytest.approx(1)


def test_taps_go_back_too_and_later_ones_are_closed(sim):
    earlier = sim.tap(1)
    sim.advance(2)
    snapshot, later = sim.snapshot(), sim.tap(1)
    sim.advance(2)
    earlier.drain()
    sim.restore(snapshot)
    sim.advance(1)
    assert earlier.drain().time == pytest.approx([0, 1, 2, 3])
    assert not later.is_open
    assert later.drain().time == pytest.approx([2, 3, 4])
    assert not any(tap.is_open for tap in sim.copy()._clock._watchers)


def test_a_copy_shares_no_memory_that_can_change(tmp_path):
    sim = busy_scene(tmp_path)
    play(sim, 0, 8, 1.0, True)
    own, twins = Walk(sim).contents, Walk(sim.copy()).contents
    shared = {array.ctypes.data for array, _ in own.arrays} & {array.ctypes.data for array, _ in twins.arrays}
    assert not shared
    assert not {id(row[0]) for row in own.lists + own.mappings} & {id(row[0]) for row in twins.lists + twins.mappings}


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


def local_class():
    class Counting:
        count = 0

        def __call__(self, sim):
            Counting.count += 1
            sim.joint("craft::j").set_effort(Counting.count)

    return Counting()


@pytest.mark.parametrize("seconds", [0, 0.55])
@pytest.mark.parametrize("make", [Slotted, Viewing, lambda: Logging(line for line in "ab"), local_class])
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


def test_what_cannot_be_put_back_is_refused_before_anything_changes(sim):
    steps = iter(range(100))
    sim.attach_controller(lambda _: next(steps), 10)
    snapshot = sim.snapshot()
    sim.advance(1)
    with pytest.raises(InputError, match=r"range_iterator .* cannot be put back"):
        sim.restore(snapshot)
    assert sim.time == 1


def test_a_scenario_whose_controller_cannot_be_captured_runs_and_only_reset_refuses(tmp_path):
    (tmp_path / "own.py").write_text("steps = (n for n in range(99))\ndef control(sim): next(steps)\n")
    sim = load_quietly(write_scenario(tmp_path, rotor(), controllers=[{"python": "own.py:control", "rate": 1}]))
    sim.advance(2)
    with pytest.raises(InputError, match="the generator in control"):
        sim.reset()


def test_wrong_uses_are_refused(sim):
    with pytest.raises(InputError, match="another simulation"):
        sim.copy().restore(sim.snapshot())
    with pytest.raises(InputError, match="load_snapshot"):
        sim.restore("file")
    for deed in ("snapshot", "copy", "reset"):
        twin = sim.copy()
        twin.attach_controller(getattr(onorbit.Simulation, deed), 1)
        with pytest.raises(SimulationError, match="while it advances"):
            twin.advance(1)


def test_a_damaged_file_is_refused(sim, tmp_path):
    path, random = tmp_path / "file", np.random.default_rng(0)
    sim.snapshot().save(path)
    whole = path.read_bytes()
    places = itertools.chain(range(0, 60, 6), random.integers(len(whole), size=20).tolist())
    for damaged in (
        each for at in places for each in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
    ):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"is damaged|is not a snapshot"):
            onorbit.load_snapshot(path)
    for missing in (tmp_path, tmp_path / "none"):
        with pytest.raises(InputError, match="no such file"):
            onorbit.load_snapshot(missing)
    with pytest.raises(InputError, match="cannot be written"):
        sim.snapshot().save(tmp_path / "none" / "file")


def test_another_version_is_refused(sim, tmp_path, monkeypatch):
    sim.snapshot().save(tmp_path / "file")
    versions = snapshot_file._versions() | {"onorbit": "99.0"}
    monkeypatch.setattr(snapshot_file, "_versions", lambda: versions)
    with pytest.raises(InputError, match=f"saved with onorbit {onorbit.__version__}, and this is 99.0"):
        onorbit.load_snapshot(tmp_path / "file")


@pytest.mark.parametrize("name", ["model0.xml", "part.obj"])
def test_changed_model_files_are_refused_but_the_scenario_may_change(tmp_path, name):
    (tmp_path / "part.obj").write_text(TETRAHEDRON)
    scenario = write_scenario(tmp_path, robot(link("base", shape='<mesh filename="part.obj"/>')))
    load_quietly(scenario).snapshot().save(tmp_path / "file")
    scenario.write_text("format: 1")
    assert onorbit.load_snapshot(tmp_path / "file").time == 0
    (tmp_path / name).write_text((tmp_path / name).read_text().replace("0.", "1."))
    with pytest.raises(InputError, match=f"{name} has changed"):
        onorbit.load_snapshot(tmp_path / "file")
    (tmp_path / name).unlink()
    with pytest.raises(InputError, match=f"{name} has gone"):
        onorbit.load_snapshot(tmp_path / "file")
