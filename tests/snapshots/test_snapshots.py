"""What users meet: objects that stay valid, taps, copies and refusals."""

import numpy as np
import pytest
from scenes import rotor, simulate

import onorbit
from onorbit import InputError, SimulationError
from onorbit.base.block import Block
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


def test_a_wrench_from_after_the_snapshot_is_gone():
    sim = simulate(rotor(), rotor())
    sim.device("craft1_wheel_link").set_wrench([0, 0, 0])
    snapshot = sim.snapshot()
    sim.device("craft_wheel_link").set_wrench([0, 0, 0], [0, 0, 1])
    assert angle_after(sim) > 0.1
    sim.restore(snapshot)
    assert angle_after(sim) == 0
    sim.device("craft_wheel_link").set_wrench([0, 0, 0], [0, 0, 1])
    sim.advance(1)
    sim.reset()
    sim.device("craft1_wheel_link").set_wrench([0, 0, 0])
    assert angle_after(sim) == 0


def arrays_in(block):
    for name in block._fields:
        value = getattr(block, name)
        yield from arrays_in(value) if isinstance(value, Block) else [value] * isinstance(value, np.ndarray)


def test_a_copy_shares_no_memory_that_a_run_changes(tmp_path):
    sim = busy_scene(tmp_path)
    play(sim, 0, 8, 1.0, True)
    engine = sim.copy()._engine
    arrays = [array for block in (engine.scene, *engine.components) for array in arrays_in(block)]
    before = [array.tobytes() for array in arrays]
    play(sim, 1, 8, 1.0, True)
    assert [array.tobytes() for array in arrays] == before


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
