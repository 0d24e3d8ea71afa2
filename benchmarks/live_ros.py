"""ETS-VII against an rclpy node on Fast DDS, in an isolated network namespace. It needs .ci/install-ros.

Round trips are medians of wall time, and the best of several rounds in which a bare rclpy node takes its turn too.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from timing import verdict

import onorbit

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.live.lab import RCLPY_PYTHON, Lab, UnavailableError, require

LIBRARIES, COMMAND = ("rclpy", "cyclonedds"), "/ets7/effort_controller/command"
OPTIONS = ("--set=step=0.001", "--set=models.0.trajectories=[]", "--rate=1000")
SECONDS, TRIPS, ROUNDS = 60, 5000, 3


def round_trip(library: str | None) -> float:
    with tempfile.TemporaryDirectory() as folder, closing(Lab(folder)) as lab:
        if library:
            lab.simulator(library, "ets7", *OPTIONS, f"--duration={TRIPS / 1000}", f"--lockstep={COMMAND}")
        else:
            # With no multicast here, two nodes meet only if one greets the other, as the simulator does.
            lab.ros2_node("ros2_bare", TRIPS + 1, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        return lab.ros2_node("ros2_echo", TRIPS + 1).result()["median"]


def in_real_time(library: str) -> bool:
    """The run goes on a little longer than the node listens, so that the last command has time to arrive."""
    wanted = 1000 * SECONDS + 1
    with tempfile.TemporaryDirectory() as folder, closing(Lab(folder)) as lab:
        simulator = lab.simulator(library, "ets7", *OPTIONS, f"--duration={SECONDS + 2}", "--paused")
        seen = lab.ros2_node("ros2_echo", wanted).result()
        simulator.finish()
        recorded = len(onorbit.read_recording(lab.folder / "run")[COMMAND].time)
    states_lost = round(1000 * seen["last_stamp"]) + 1 - seen["heard"]
    detail = f"{seen['heard']:,} states heard, {recorded:,} commands recorded"
    is_whole = verdict(f"{library}: messages lost at 1 kHz", abs(states_lost) + abs(wanted - recorded), 0, detail)
    return verdict(f"{library}: wall time over simulated time", seen["span"] / SECONDS, 1.01) and is_whole


def main() -> bool:
    require(RCLPY_PYTHON, "rclpy")
    rounds = [{library: round_trip(library) for library in (None, *LIBRARIES)} for _ in range(ROUNDS)]
    best = {library: min(each[library] for each in rounds) for library in rounds[0]}
    passed = []
    for library in LIBRARIES:
        detail = f"{1e6 * best[library]:.0f} µs against {1e6 * best[None]:.0f} µs"
        passed.append(
            verdict(f"{library}: lockstep round trip over a bare echo", best[library] / best[None], 1.5, detail)
        )
    return all([*passed, *map(in_real_time, LIBRARIES)])


if __name__ == "__main__":
    try:
        sys.exit(not main())
    except UnavailableError as problem:
        print(f"skipped: {problem}")
