"""How a task-space controller is set up, switched and updated."""

import numpy as np
import pytest
from scenes import simulate

from onorbit.base.errors import InputError
from validation.control_cases import LEVELS
from validation.control_scenes import controlled, hand, motion_of, moved_by, servicer

each_level = pytest.mark.parametrize("level", LEVELS)


@pytest.mark.parametrize(
    ("first", "second"), [("velocity", "force"), ("force", "acceleration"), ("acceleration", "velocity")]
)
def test_switching_is_bumpless(first, second):
    keys = {"type": "task_space", "hand": "hand", "target": moved_by([-0.3, 0.5, 0])}
    sim = simulate(servicer(), control={"a": keys | {"level": first}, "b": keys | {"level": second, "active": False}})
    tap = sim.tap(100)
    sim.advance(3.5)
    sim.device("b").update(active=True)
    assert (sim.device("a").active, sim.device("b").active) == (False, True)
    sim.advance(1)
    speeds = np.linalg.norm(motion_of(sim, tap.drain(), "craft::hand")[340:, 7:10], axis=1)
    np.testing.assert_allclose(speeds, 0.1, atol=1e-3)
    sim.device("b").update(active=False)
    sim.advance(2)
    rates = tap.drain().joint_velocities
    assert np.abs(np.diff(rates, axis=0)).max() < 0.03
    assert np.abs(rates[-1]).max() < 1e-4
    sim.joint("craft::j0").set_velocity(0.1)
    sim.advance(2)
    assert sim.joint("craft::j0").velocity == pytest.approx(0.1, abs=1e-3)


@each_level
def test_splitting_and_reading_change_no_bit(level):
    def run(pieces):
        sim = controlled(level=level, rate=50, target=moved_by([0, 0.2, 0], noise={"position": 1e-4, "angle": 1e-4}))
        for piece in pieces:
            if len(pieces) > 1:
                (
                    sim.device("arm").read(),
                    sim.device("arm").outputs["status"].tap(30),
                    sim.model("craft").dynamics.mass_matrix(),
                )
            sim.advance(piece)
        return hand(sim).position

    assert np.array_equal(run([1.0]), run([0.01, 0.32, 0.67]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"type": "taskspace"}, r"control.arm.type: there is no controller 'taskspace'. Did you mean 'task_space'"),
        ({"hand": "hnd"}, r"scenario.yaml:\d+: control.arm.hand: there is no frame 'hnd'"),
        ({"hand": "base"}, "none of the joints moves it"),
        ({"hand": "lvlh"}, "is no part of 'craft'"),
        ({"model": "x"}, "there is no model 'x'"),
        ({"joints": ["j0", "j9"]}, r"joints\[1\]: there is no moving joint 'j9'"),
        ({"joints": ["j0", "j0"]}, "named twice"),
        ({"rate": 500}, "more than once per step"),
        ({"level": "torque"}, "is not one of the choices"),
        ({"controlled": "all"}, "names no axes"),
        ({"gains": {"bandwidth": 80}}, "gains.bandwidth: is too high"),
        ({"gians": {}}, "Did you mean 'gains'"),
        ({"target": {"frame": "moon"}}, "target.frame: there is no frame 'moon'"),
        ({"target": {"orientation": [0, 0, 0, 0]}}, "not a rotation"),
        ({"target": {"position": [1, 2]}}, "target.position: has too few values"),
        ({"target": {"waypoints": [{"time": 2}, {"time": 1}]}}, r"waypoints\[1\].time: is not after"),
        ({"target": {"circle": {"radius": 1, "period": 9, "start": [0, 0, 2]}}}, "no part in the circle's plane"),
        ({"hands": {"a": "hand"}, "targets": {"b": {}}}, "there is no hand 'b'"),
    ],
)
def test_bad_keys_are_refused_in_place(keys, message):
    with pytest.raises(InputError, match=message):
        controlled(**keys)


def test_two_active_controllers_may_not_share_a_joint():
    keys = {"type": "task_space", "hand": "hand"}
    with pytest.raises(InputError, match=r"control.b: 'a' commands joint 'craft::j0' too"):
        simulate(servicer(), control={"a": keys, "b": keys})


def test_a_refused_update_changes_nothing():
    sim = controlled()
    with pytest.raises(InputError, match=r"arm.level: cannot change during a run"):
        sim.device("arm").update(level="force")
    with pytest.raises(InputError, match=r"arm.gains.bandwidth"):
        sim.device("arm").update(active=False, target={"position": [0, 0, 0]}, gains={"bandwidth": -1})
    assert sim.device("arm").active
    assert sim.device("arm").read().position_error < 1e-12
