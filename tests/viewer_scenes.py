"""A small craft with a red arm, for the viewer's tests."""

import threading
from concurrent.futures import Future
from contextlib import contextmanager

from scenes import joint, limit, link, robot, write_scenario

import onorbit
from onorbit.live.playback import Playback
from onorbit.viewer.page.viewer import Viewer
from onorbit.viewer.sources.live import Live
from onorbit.viewer.sources.replay import Replay

BALL = robot(link("ball", 10, shape='<sphere radius="0.5"/>'))
SCRIPT = "<script>window.hacked=1</script><img src=x onerror=window.hacked=1>"
_ESCAPED = SCRIPT.replace("<", "&lt;")


def visual(shape, color, at="0 0 0", texture=""):
    material = f'<material name="{color}{texture}"><color rgba="{color} 1"/>'
    material += f'<texture filename="{texture}"/></material>' if texture else "</material>"
    return f'<visual><origin xyz="{at}"/><geometry>{shape}</geometry>{material}</visual>'


def craft():
    """The arm points along +z at first, and turns about x. It and its joint have hostile names."""
    base = link("base", 1000, [1000] * 3, inner=visual('<box size="0.4 0.4 0.4"/>', "0.5 0.5 0.5"))
    arm = link(_ESCAPED, inner=visual('<box size="0.3 0.3 1.6"/>', "1 0 0", "0 0 1"))
    return robot(base, arm, joint(_ESCAPED, "base", _ESCAPED, "revolute", axis=(1, 0, 0), inner=limit(-3, 3)))


def swinging(folder, **keys):
    """The arm turns from straight up to 2.5 rad in 2 s."""
    points = [{"time": 0, "positions": [0]}, {"time": 2, "positions": [2.5]}]
    trajectory = {"joints": [SCRIPT], "interpolation": "linear", "points": points}
    return write_scenario(folder, {"xml": craft(), "trajectories": [trajectory]}, duration=2, **keys)


def replay_of(scenario, folder, duration=None):
    return Replay(onorbit.run(scenario, folder / "run", duration, report=False).folder)


def red_height(pixels):
    """Return how far up the picture the red pixels' middle is, from 0 to 1, or None if there are hardly any."""
    red, green, blue = pixels[..., :3].astype(int).transpose(2, 0, 1)
    rows = ((red > 50) & (red > 2 * green) & (red > 2 * blue)).nonzero()[0]
    return 1 - rows.mean() / len(pixels) if len(rows) > 20 else None


class Running:
    """A live run on a page. Its own thread takes the page's turns, and steps only as far as the test says."""

    def __init__(self, sim, viewer):
        self.viewer, self._sim, self._playback = viewer, sim, Playback(1.0, is_paused=True)
        self._take_turn, self.is_over = viewer.watch(sim, self._playback), False

    def keep_turning(self):
        while not self.is_over:
            self._take_turn(0.05)

    def call(self, function):
        """In the run's thread."""
        result = Future()
        self.viewer._display.source._requests.put(lambda: result.set_result(function()))
        return result.result(timeout=120)

    def advance_to(self, time):
        def advance():
            self._sim.advance(time - self._sim.time)
            self.viewer._display.source.seek(time + 1)  # to the present

        self.call(advance)


@contextmanager
def running(sim):
    with Viewer(port=0) as viewer:
        run = Running(sim, viewer)
        (thread := threading.Thread(target=run.keep_turning)).start()
        try:
            yield run
        finally:
            run.is_over = True
            thread.join()
        viewer.raise_if_failed()


class Watched(Live):
    """A paused run whose loop the test turns."""

    def __init__(self, sim):
        super().__init__(sim, Playback(1.0, is_paused=True), lambda: True)

    def step_once(self):
        self.step(1)
        self.take_turn(0)
        steps = self._playback.steps_left
        self._sim.advance(steps * self._sim.step)
        self._playback.stepped(steps, self._sim.time)
        while self.now() < self._sim.time:
            self.take_turn(0.01)
