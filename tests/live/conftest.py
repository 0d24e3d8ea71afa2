import math
import os
import sys
import time
from contextlib import closing, contextmanager
from importlib.machinery import PathFinder
from importlib.util import find_spec

import pytest

from onorbit.live import lockstep, run
from tests.live.craft import write_craft
from tests.live.lab import DEBIAN_PYTHON, PATIENCE, RCLPY_PYTHON, Lab, UnavailableError, require
from tests.live.peers import Peers


@contextmanager
def _needed():
    try:
        yield
    except UnavailableError as problem:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(problem))


@pytest.fixture
def lab(tmp_path):
    with _needed():
        made = Lab(tmp_path)
    with closing(made):
        yield made
    for process in made.processes:
        print(process.popen.args[5:], process.output[-3000:], sep="\n")


@pytest.fixture(scope="session")
def has_ros2():
    with _needed():
        require(RCLPY_PYTHON, "rclpy, control_msgs, controller_manager_msgs, simulation_interfaces")
        require(sys.executable, "cyclonedds")


@pytest.fixture(scope="session")
def has_ros1():
    with _needed():
        require(DEBIAN_PYTHON, "actionlib, rospy, roslaunch, rosbag, sensor_msgs, std_srvs, trajectory_msgs")
        if not (find_spec("netifaces") or PathFinder.find_spec("netifaces", ["/usr/lib/python3/dist-packages"])):
            raise UnavailableError("Debian's netifaces is for another Python: run `pip install netifaces`")


@pytest.fixture
def roscore(has_ros1, lab):
    core, deadline = lab.ros1_tool("roscore"), time.monotonic() + PATIENCE
    while "ROS_MASTER_URI=" not in core.output:
        assert core.popen.poll() is None, core.output
        assert time.monotonic() < deadline, core.output
        time.sleep(0.1)
    return core


@pytest.fixture
def craft(tmp_path):
    return write_craft(tmp_path)


@pytest.fixture
def peers(monkeypatch):
    made = Peers()
    monkeypatch.setattr(run, "choose_library", str)
    monkeypatch.setattr(run, "connect", made.connect)
    monkeypatch.setattr(lockstep, "SETTLE_SECONDS", 0.01)
    return made


@pytest.fixture
def fly(craft, tmp_path):
    def fly(duration, source=craft, **options):
        return run.run_live(
            source, tmp_path / "run", duration, **{"real_time_factor": math.inf, "report": False} | options
        )

    return fly
