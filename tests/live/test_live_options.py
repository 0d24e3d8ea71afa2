"""Options and settings that a live run refuses."""

import sys
from importlib.util import find_spec

import pytest

import onorbit
from onorbit.cli.main import main
from onorbit.live.transports.connect import choose_library
from onorbit.live.transports.dds_settings import domain_id


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (["--paused"], "--paused is for a live run. Add --view, --ros2 or --ros1."),
        (["--view", "--rate=5"], "--rate is for a run on ROS. Add --ros2 or --ros1."),
        (["--ros2", "--port=8000"], "--port is for the browser"),
        (["--ros1", "--ros2"], "not to both"),
        (["--ros1", "--transport=rclpy"], "Give --ros2"),
        (["--ros2", "--timeout=1"], "--timeout is for lockstep"),
        (["--ros2", "--real-time-factor=0"], "0 is not a real-time factor"),
        (["--ros2", "--real-time-factor=nan"], "nan is not a real-time factor"),
        (["--ros2", "--rate=1000"], "set `step: 0.001`"),
        (["--ros2", "--rate=-1"], "is not a rate"),
        (["--ros2", "--duration=-1"], "cannot last"),
        (["--ros2", "--lockstep=/thrusts"], "Did you mean '/thrust'?"),
    ],
)
@pytest.mark.skipif(not find_spec("cyclonedds"), reason="Cyclone DDS has no wheel for this Python")
def test_bad_options_are_refused(peers, craft, tmp_path, monkeypatch, capsys, options, told):
    monkeypatch.setattr(sys, "argv", ["onorbit", "run", str(craft), f"--out={tmp_path / 'run'}", *options])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert told in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("transport", "mend"), [("ros2", r"pip install '\.\[ros2\]'"), ("ros1", "apt install")])
def test_a_missing_library_says_how_to_install_it(monkeypatch, transport, mend):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for library in ("rclpy", "cyclonedds", "rospy"):
        monkeypatch.setitem(sys.modules, f"onorbit.live.transports.{library}_transport", None)
    with pytest.raises(onorbit.InputError, match=mend):
        choose_library(transport)


@pytest.mark.parametrize("text", ["233", "-1", "one", "1.0", "²"])
def test_a_bad_domain_is_refused(monkeypatch, text):
    monkeypatch.setenv("ROS_DOMAIN_ID", text)
    with pytest.raises(onorbit.InputError, match="from 0 to 232"):
        domain_id()
