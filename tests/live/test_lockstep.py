"""Time that waits for a node, and a node that lets it down."""

import math
import random
import time

import numpy as np
import pytest

import onorbit
from onorbit.live.transports.transport import Message
from onorbit.ros.messages import as_cdr
from tests.live.craft import EFFORT, THRUST
from tests.live.nodes.laws import RATE, servo_law
from tests.live.peers import notes
from tests.scenes import load_quietly

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")
STATES = "/joint_states"


def close_loop(peers, law=None):
    """Return the list of laws, of which the last answers."""
    laws = [law or servo_law()]
    peers.talkers.add(EFFORT)
    peers.listen(STATES, lambda state: peers.say(EFFORT, data=laws[-1](state.position[0])))
    return laws


def test_lockstep_repeats_whatever_the_delays_pauses_and_resets(peers, fly, craft):
    laws, chance, receive = close_loop(peers), random.Random(1), peers.receive
    peers.receive = lambda timeout: receive(timeout) if chance.random() < 0.3 else []

    def script():
        yield from peers.until(lambda: len(peers.sent[STATES]) > 10)
        yield from peers.call("/onorbit/pause")
        peers.listen(STATES)  # must not make the controller hear a state twice
        peers.say("/onorbit/step", data=7)
        time.sleep(0.06)
        yield from peers.call("/onorbit/step")
        peers.say("/onorbit/resume")
        yield from peers.until(lambda: peers.stamps(STATES)[-1] > 1)
        yield from peers.call("/onorbit/reset")
        laws.append(servo_law())

    peers.script = script()
    first, second = fly(2, lockstep=EFFORT, rate=RATE)
    sim, law = load_quietly(craft), servo_law()
    sim.attach_controller(lambda _: sim.joint("craft::j").set_effort(law(sim.joint("craft::j").position)), RATE)
    tap = sim.tap(10)
    sim.advance(2)
    expected = tap.drain().joint_positions
    assert (first.status, first.reason, second.status) == ("stopped", "it was reset", "completed")
    assert second.folder == first.folder / "reset-1"
    assert np.array_equal(onorbit.read_recording(first.folder)[STATES]["position"][:11], expected[:11])
    assert np.array_equal(onorbit.read_recording(second.folder)[STATES]["position"], expected)


def test_an_input_that_is_waited_for_still_takes_its_second_type(peers, fly):
    def answer(_state):
        kind = peers.stand_ins[THRUST]
        peers.inbox.append(Message(THRUST, as_cdr(peers.store, kind, {"setpoints": [0.5, 0]}), kind))

    peers.talkers.add(THRUST)
    peers.listen(STATES, answer)
    [result] = fly(0.3, lockstep=THRUST, rate=10)
    assert peers.stand_ins[THRUST] == "cola2_msgs/msg/Setpoints"
    assert onorbit.read_recording(result.folder)[THRUST]["data"][:3].tolist() == [[0.5, 0]] * 3


def test_a_silent_node_costs_one_timeout_and_can_come_back(peers, fly):
    def answer(state):
        if not 3 < len(peers.sent[STATES]) < 9:
            peers.say(EFFORT, data=[len(peers.sent[STATES])])

    peers.talkers.add(EFFORT)
    peers.listen(STATES, answer)
    [result] = fly(0.2, lockstep=[EFFORT], timeout=1)
    assert notes(result) == (
        f"{EFFORT}: lockstep went on without it at 0.03 s: no command came within 1 s. Its last command holds"
    )
    commands = onorbit.read_recording(result.folder)[EFFORT]
    assert commands["data"][:, 0].tolist() == [1, 2, 3, *range(9, 21)]
    assert commands.time == pytest.approx((commands["data"][:, 0] - 1) / 100)


def test_a_node_that_leaves_is_not_waited_for(peers, fly):
    peers.talkers.add(EFFORT)
    peers.listen(STATES, lambda _: peers.talkers.clear() if peers.sent[STATES][1:] else peers.say(EFFORT, data=[1]))
    [result] = fly(0.1, lockstep=EFFORT, timeout=math.inf)
    assert "at 0.01 s: its publisher has left" in notes(result)


def test_a_node_that_never_comes(peers, fly):
    [result] = fly(0.05, lockstep=EFFORT, timeout=0.05)
    assert "no node both published it and subscribed to a topic within 0.05 s" in notes(result)
