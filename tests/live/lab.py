"""Processes that share one isolated network namespace. Whoever makes it stays outside, and starts no ROS itself."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]
RCLPY_PYTHON, DEBIAN_PYTHON = REPOSITORY / ".venv-rclpy/bin/python", Path("/usr/bin/python3")
PATIENCE = 300  # s: only so that a hang ends


class UnavailableError(Exception):
    pass


class Process:
    def __init__(self, command, environment, folder, log, others):
        self._log, self._others = log, others
        with log.open("w") as file:
            self.popen = subprocess.Popen(
                command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.STDOUT,
                start_new_session=True,
            )  # fmt: skip

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def finish(self, status=0):
        """Wait for it to end, unless one that it may be waiting for fails."""
        deadline = time.monotonic() + PATIENCE
        while self.popen.poll() is None:
            assert time.monotonic() < deadline, self.output
            for other in self._others:
                assert other is self or other.popen.poll() in (None, 0), other.output
            time.sleep(0.05)
        assert self.popen.returncode == status, self.output
        if status:
            self._others.remove(self)
        return self.output

    def result(self):
        """What a node printed last, as JSON."""
        return json.loads(self.finish().rpartition("RESULT ")[2].splitlines()[0])

    def interrupt(self):
        self.popen.send_signal(signal.SIGINT)
        return self.finish(128 + signal.SIGINT)


class Lab:
    def __init__(self, folder):
        self.folder, self.processes, self._watched = Path(folder), [], []
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("ROS", "CYCLONE", "FAST"))}
        self.environment = kept | {"ROS_HOME": str(self.folder / "ros_home"), "PYTHONUNBUFFERED": "1"}
        try:
            self._holder = subprocess.Popen(
                [HERE / "isolated", "sh", "-c", "echo ready; exec cat"],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            )  # fmt: skip
        except OSError as problem:
            raise UnavailableError(f"no network namespace can be made: {problem}") from None
        if (line := self._holder.stdout.readline().strip()) != "ready":
            self.close()
            raise UnavailableError(f"no isolated network namespace can be made: {line}")

    def start(self, *command, **environment):
        user = [] if os.geteuid() == 0 else ["--user", "--preserve-credentials"]
        enter = ["nsenter", f"--target={self._holder.pid}", *user, "--net", "--mount", f"--wd={self.folder}"]
        log = self.folder / f"process{len(self.processes)}.log"
        self.processes.append(
            Process([*enter, *map(str, command)], self.environment | environment, self.folder, log, self._watched)
        )
        self._watched.append(self.processes[-1])
        return self.processes[-1]

    def python(self, library, *arguments, **environment):
        """Start a Python that has onorbit and this library."""
        if library != "rclpy":
            return self.start(sys.executable, *arguments, **environment)
        ours = os.pathsep.join([str(REPOSITORY / "src"), sysconfig.get_path("purelib")])
        return self.start(RCLPY_PYTHON, *arguments, PYTHONPATH=ours, **environment)

    def simulator(self, library, scenario, *options, **environment):
        ros = "--ros1" if library == "rospy" else "--ros2"
        return self.python(library, "-m", "onorbit", "run", scenario, ros, "--out=run", *options, **environment)

    def ros2_node(self, name, *arguments, **environment):
        return self.start(RCLPY_PYTHON, HERE / "nodes" / f"{name}.py", *arguments, **environment)

    def ros1_node(self, name, *arguments):
        return self.start(DEBIAN_PYTHON, HERE / "nodes" / f"{name}.py", *arguments, ROS_HOSTNAME="localhost")

    def ros1_tool(self, name, *arguments):
        """It starts further tools, which an activated virtual environment must not run."""
        path = f"/usr/bin:{self.environment['PATH']}"
        return self.start(DEBIAN_PYTHON, f"/usr/bin/{name}", *arguments, ROS_HOSTNAME="localhost", PATH=path)

    def listening_addresses(self, process):
        lines = self.start("ss", "-Hlntup").finish().splitlines()
        return {line.split()[4].rpartition(":")[0] for line in lines if f"pid={process.popen.pid}," in line}

    def close(self):
        for process in self.processes:
            if process.popen.poll() is None:
                process.popen.send_signal(signal.SIGINT)  # roscore then ends its master
                try:
                    process.popen.wait(3)
                except subprocess.TimeoutExpired:
                    os.killpg(process.popen.pid, signal.SIGKILL)
                    process.popen.wait()
        self._holder.communicate()


def require(python, module):
    try:
        subprocess.run([python, "-c", f"import {module}"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        raise UnavailableError(f"{python} has no {module}: run .ci/install-ros, or install the ros2 extra") from None
