"""When a viewed run ends, its page stays only for somebody at a terminal."""

import fcntl
import os
import pty
import shlex
import subprocess
import sys
import termios
from contextlib import contextmanager

from viewer_scenes import swinging

PATIENCE = 200  # s; only a failure waits this long


@contextmanager
def on_a_terminal(script, folder):
    """Yield the process and the terminal's other end."""
    words = [sys.executable, "-m", "onorbit", "run", str(swinging(folder)), "--view", "--port=0", "--duration=0.1"]
    desktop = {"DISPLAY": ":99", "BROWSER": "echo browsing %s"}
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["env", "--default-signal=INT", "sh", "-c", script.format(shlex.join(words))],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=folder,
        env=os.environ | desktop,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    try:
        with open(ours, "r+b", buffering=0) as terminal:
            yield process, terminal
    finally:
        process.kill()
        process.wait()


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        seen += terminal.read(4096)
    return seen


def test_a_typed_run_opens_its_page_and_stays_as_a_replay_until_ctrl_c(tmp_path):
    with on_a_terminal("exec {}", tmp_path) as (process, terminal):
        said = read_until(terminal, b"as a replay")
        assert b"browsing http://127.0.0.1:" in said
        assert b"Completed at 0.1 s" in said
        terminal.write(b"\x03")
        assert process.wait(PATIENCE) == 0


def test_a_script_goes_on_by_itself(tmp_path):
    with on_a_terminal("{} && echo went on", tmp_path) as (_, terminal):
        assert b"as a replay" not in read_until(terminal, b"went on")
