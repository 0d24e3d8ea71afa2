"""What users meet: objects that stay valid, taps, copies and refusals."""

import pkgutil

import pytest

import onorbit
from onorbit import InputError, SimulationError
from onorbit.snapshots import kinds
from onorbit.snapshots.walk import Walk
from tests.snapshots.busy_scene import angle_after, busy_scene, play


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
    assert not any(tap.is_open for tap in sim.copy()._clock.watchers)


def test_a_copy_shares_no_memory_that_can_change(tmp_path):
    sim = busy_scene(tmp_path)
    play(sim, 0, 8, 1.0, True)
    own, twins = Walk(sim).contents, Walk(sim.copy()).contents
    shared = {array.ctypes.data for array, _ in own.arrays} & {array.ctypes.data for array, _ in twins.arrays}
    assert not shared
    assert not {id(row[0]) for row in own.lists + own.mappings} & {id(row[0]) for row in twins.lists + twins.mappings}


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


def test_what_is_left_alone_by_name_is_still_there():
    for name in kinds._CONSTANT_BY_NAME:
        assert kinds.is_constant(pkgutil.resolve_name(name))
    assert pkgutil.resolve_name(kinds._KEEPING_CACHES + "camera")
