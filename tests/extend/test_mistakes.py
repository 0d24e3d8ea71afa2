"""A mistake in a user's part is told with its place, and never becomes a number."""

import os
import signal
import threading

import numpy as np
import pytest
from own_parts import BALL, Spring, both_ways, with_parts
from scenes import LOW_ORBIT, history, rotor

import onorbit
from onorbit import extend


class Faulty(extend.Actuator):
    """Pushes with 2 N, and from 0.5 s on makes the mistake that `fault` numbers."""

    def __init__(self, keys, setup):
        self.body, self.fault, self.table = setup.frame(), setup.command("fault"), np.arange(3.0)

    def evaluate(self, time):
        self.body.force = (2.0, 0, 0)
        if time < 0.5:
            return
        if self.fault.value == 1:
            self.body.force[1] = self.table[int(3 + time)]
        if self.fault.value == 2:
            self.body.torque = self.table[:2]
        if self.fault.value == 3:
            self.body.torque = self.table * np.nan
        if self.fault.value == 4:
            raise ValueError("too far")


@both_ways
@pytest.mark.parametrize("step", [0.01, "auto"])
@pytest.mark.parametrize(
    ("fault", "text"),
    [
        (1, r"IndexError.*test_mistakes.py:\d+"),
        (2, r"`torque` of <Frame craft::ball> has the shape \(3,\), and was given \(2,\).*test_mistakes.py:\d+"),
        (3, r"it set `torque` of <Frame craft::ball> to \[nan, nan, nan\]"),
        (4, r"ValueError: too far.*test_mistakes.py:\d+"),
    ],
)
def test_a_fault_stops_the_run_at_a_state_that_can_be_read(compiled, step, fault, text):
    sim = with_parts(BALL, {"jet": {"type": Faulty, "compiled": compiled}}, step=step)
    sim.device("craft::jet").update(fault=fault)
    with pytest.raises(onorbit.SimulationError, match=f"The part 'craft::jet' failed at 0.5 s: .*{text}"):
        history(sim, 1) if fault % 2 else sim.advance(1)
    assert sim.time == pytest.approx(0.5)
    assert sim.state["craft.velocity"] == pytest.approx([0.5, 0, 0])
    sim.reset()
    sim.advance(1)
    assert sim.state["craft.velocity"] == pytest.approx([1, 0, 0])


class Declared(extend.Force):
    def __init__(self, keys, setup):
        self.body, self.count, self.gains = setup.frame(), 0, np.ones(3)
        self.charge, self.mode = setup.state("charge"), setup.discrete_state("mode", np.zeros(2))


class Remembers(Declared):
    def evaluate(self, time):
        self.count += 1


class ChangesAnArray(Declared):
    def evaluate(self, time):
        self.gains[0] = time


class SetsItsState(Declared):
    def evaluate(self, time):
        self.charge.value = 1.0


class SwitchesAtAStage(Declared):
    def evaluate(self, time):
        self.mode.value[0] = 1.0


class PushesInUpdate(Declared):
    def update(self, time, period):
        self.body.force = (1.0, 0, 0)


class Misspells(Declared):
    def evaluate(self, time):
        self.body.froce = self.gains


class LooksAhead(Declared):
    def evaluate(self, time):
        self.body.force = -self.body.acceleration


@both_ways
@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (Remembers, "`self.count` cannot be assigned after `__init__`"),
        (ChangesAnArray, "read-only"),
        (SetsItsState, "`value` of <State charge> can only be read"),
        (SwitchesAtAStage, "read-only"),
        (PushesInUpdate, "can be set only in `evaluate`"),
        (Misspells, "has no `froce`: it has position"),
        (LooksAhead, "only a Sensor sees accelerations"),
    ],
)
def test_what_would_be_lost_or_depend_on_the_stages_is_refused(kind, text, compiled):
    with pytest.raises(onorbit.OnorbitError, match="cannot be compiled" if compiled else text) as refusal:
        with_parts(BALL, {"part": {"type": kind, "compiled": compiled}}).advance(0.1)
    method = kind.update if kind is PushesInUpdate else kind.evaluate
    assert f"test_mistakes.py:{method.__code__.co_firstlineno + 1}" in str(refusal.value)


def declaring(declare, base=extend.Actuator):
    return type(
        "Mine", (base,), {"__init__": lambda self, keys, setup: declare(setup) and None, "evaluate": lambda *_: None}
    )


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ({}, r"parts.mine.type: is missing"),
        ({"type": "mine.py"}, "does not name a class"),
        ({"type": "mine.py:Mine"}, "there is no file"),
        ({"type": "math:Spring"}, "math has no function or class 'Spring'"),
        ({"type": dict}, "Derive it from onorbit.extend's Force"),
        ({"type": extend.Force}, "would do nothing"),
        ({"type": Spring}, r"parts.mine.stiffness: is missing"),
        ({"type": Spring, "stiffness": True}, "expected a number"),
        ({"type": Spring, "stiffness": 1, "active": False}, "belongs only to a controller"),
        ({"type": Spring, "stiffness": 1, "update_rate": 1000}, "more than once per step"),
        ({"type": declaring(lambda setup: 1 / 0)}, r"ZeroDivisionError.*test_mistakes.py:\d+"),
        ({"type": declaring(lambda setup: setup.joint("k"))}, r"no slide or hinge 'k' \(.*test_mistakes.py:\d+\)"),
        ({"type": declaring(lambda setup: setup.state("a b"))}, "cannot name a state"),
        ({"type": declaring(lambda setup: [setup.state("a"), setup.output("a")])}, "'a' is taken"),
        ({"type": declaring(lambda setup: setup.state("a", np.nan))}, "finite"),
        ({"type": declaring(lambda setup: setup.state("a", np.zeros(20_000)))}, "limit of 32,768 numbers"),
        ({"type": declaring(lambda setup: setup.command("a", 2, limits=(0, 1)))}, "starts outside its limits"),
        ({"type": declaring(lambda setup: setup.command("a"), extend.Force)}, "only an Actuator or a Controller"),
        ({"type": declaring(lambda setup: setup.drive("j", "effort"))}, "only a Controller drives"),
        ({"type": declaring(lambda setup: setup.drive("j", "efort"), extend.Controller)}, "Did you mean 'effort'"),
        ({"type": declaring(lambda setup: setup.frame("lvlh", (1, 0, 0)))}, "cannot be offset"),
    ],
)
def test_a_bad_part_is_refused_as_it_is_loaded(entry, text):
    with pytest.raises(onorbit.InputError, match=text) as refusal:
        with_parts(rotor(), {"mine": entry})
    assert refusal.value.where.key.startswith("models[0].parts.mine")


@pytest.mark.parametrize(
    "keys", [{"model": {"sensors": {"a": {"type": "a.py:A"}}}}, {"control": {"a": {"type": "a.py:A"}}}]
)
def test_a_class_among_the_built_in_kinds_is_sent_to_parts(keys):
    with pytest.raises(onorbit.InputError, match="model's `parts`"):
        with_parts(BALL, {}, **keys)


def test_a_negative_density_is_refused():
    class Hole(extend.Atmosphere):
        def density(self, time, position, altitude):
            return -1e-12

    with pytest.raises(onorbit.SimulationError, match=r"'atmosphere' failed at 0 s: .*negative"):
        with_parts(BALL, {}, orbit=LOW_ORBIT, environment={"atmosphere": {"type": Hole}}).advance(1)


def test_ctrl_c_in_a_plain_part_leaves_a_whole_step(capfd):
    def swinging():
        return with_parts(BALL, {"spring": {"type": Spring, "stiffness": 1}}, {"position": [1, 0, 0]})

    sim, undisturbed = swinging(), swinging()
    sim.advance(0.01)
    for _ in range(10):
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
            sim.advance(1e6)
    undisturbed.advance(sim.time)
    assert np.array_equal(sim.state["craft.position"], undisturbed.state["craft.position"])
    assert not capfd.readouterr().err


class Inherits(Faulty):
    def evaluate(self, time):
        super().evaluate(time)


class Drives(extend.Controller):
    def __init__(self, keys, setup):
        self.fault = setup.drive("jet", "fault")

    def evaluate(self, time):
        self.fault.value = 0.0


class Reads(extend.Sensor):
    def __init__(self, keys, setup):
        self.fault = setup.reading("jet", "fault")

    def evaluate(self, time):
        pass


def test_super_is_refused_in_plain_words():
    with pytest.raises(onorbit.InputError, match=r"`super\(\)` cannot be compiled \(.*test_mistakes.py:\d+"):
        with_parts(BALL, {"jet": {"type": Inherits, "compiled": True}})


def test_a_part_that_is_listed_too_late_is_named_as_such():
    with pytest.raises(onorbit.InputError, match="list that one first"):
        with_parts(BALL, {"gauge": {"type": Reads}, "jet": {"type": Faulty}})


def test_a_command_that_a_controller_overrides_is_a_warning():
    sim = with_parts(BALL, {"jet": {"type": Faulty}, "pilot": {"type": Drives}})
    with pytest.warns(onorbit.OnorbitWarning, match="no effect while 'craft::pilot' drives it"):
        sim.device("craft::jet").update(fault=1)


class Yields(Faulty):
    def evaluate(self, time):
        yield


def test_a_method_that_would_never_run_is_refused():
    with pytest.raises(onorbit.InputError, match="`evaluate` of 'Yields' would never run"):
        with_parts(BALL, {"jet": {"type": Yields}})
