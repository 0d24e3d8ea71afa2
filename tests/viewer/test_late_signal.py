import subprocess
import sys

WAITING = """
import signal, time
import onorbit
from onorbit.live.episode import Playback
from onorbit.viewer.sources.live import Live

live = Live(onorbit.load(onorbit.example_path("ets7")), Playback(1.0, True), lambda: False)
live.take_turn(0)
signal.signal(signal.SIGALRM, lambda *_: time.sleep(0.4))
signal.setitimer(signal.ITIMER_REAL, 0.1)
live.take_turn(0.3)
"""


def test_a_paused_run_wakes_though_a_signal_outlasts_its_wait():
    """Or Ctrl-C on a busy machine would hang it."""
    subprocess.run([sys.executable, "-c", WAITING], check=True, timeout=120)
