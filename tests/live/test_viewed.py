"""A run that is on ROS and in the browser at once."""

import math

import numpy as np
import pytest

import onorbit
from onorbit.live.run import record_live
from onorbit.live.settings import Settings
from onorbit.viewer.page.viewer import Viewer
from tests.live.craft import EFFORT

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")


@pytest.fixture
def viewer():
    with Viewer(port=0) as viewer:
        yield viewer


def test_the_page_and_ros_share_one_pause_and_the_page_follows_a_reset(peers, craft, viewer, tmp_path):
    def announced():
        return [state.data for state in peers.sent["/onorbit/paused"]]

    def script():
        page = viewer._display.source
        page.step(1)
        yield from peers.until(lambda: page.now() == pytest.approx(0.1))
        assert (yield from peers.call("/onorbit/step")) == (True, "Paused at 0.11 s.")
        page.seek(0.05)
        yield from peers.until(lambda: page.now() == 0.05)
        yield from peers.call("/onorbit/resume")
        yield from peers.until(lambda: page.is_playing and page.now() > 0.11)
        page.play(False)
        yield from peers.until(lambda: announced() == [True, False, True])
        yield from peers.call("/onorbit/reset")
        page = viewer._display.source
        assert (page.now(), page.is_playing) == (0, False)
        page.set_speed(math.inf)
        page.play(True)

    peers.script = script()
    settings = Settings("ros2", paused=True)
    first, second = record_live(craft, tmp_path / "run", 100, settings, report=False, watch=viewer.watch)
    assert (first.status, second.status) == ("stopped", "completed")
    assert announced() == [True, False, True, False]


def test_watching_changes_no_bit_of_a_lockstep_run(peers, craft, viewer, tmp_path):
    peers.talkers.add(EFFORT)
    peers.listen("/joint_states", lambda state: peers.say(EFFORT, data=[1 - state.position[0]]))
    positions = []
    for name, watch in (("alone", None), ("watched", viewer.watch)):
        peers.inbox.clear()
        [result] = record_live(
            craft, tmp_path / name, 1, Settings("ros2", lockstep=[EFFORT]), report=False, watch=watch
        )
        positions.append(onorbit.read_recording(result.folder)["/joint_states"]["position"])
    assert positions[0][-1] > 0.1
    assert np.array_equal(*positions)
