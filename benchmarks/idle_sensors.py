"""Sensors that nobody reads or records cost nothing: the same scene is stepped with and without them."""

import itertools
import sys
import tempfile
from pathlib import Path

from timing import best_times, load, verdict

import onorbit
from onorbit.parts.sensors.registry import SENSOR_TYPES, load_kind

STEPS = 5000
COPIES = 10
WITH_TARGET = ("range_bearing", "relative_pose")
LIMIT = 1.03  # what two runs of one job differ by

BODY = """<inertial><mass value="10"/><inertia ixx="1" iyy="2" izz="2.5" ixy="0" ixz="0" iyz="0"/></inertial>
<collision><geometry><box size="1 1 1"/></geometry></collision>"""
ROBOT = f"""<robot name="craft"><link name="base">{BODY}</link><link name="arm">{BODY}</link>
<joint name="hinge" type="continuous"><parent link="base"/><child link="arm"/><origin xyz="2 0 0"/></joint></robot>"""
SCENARIO = """
orbit: {semi_major_axis: 6928.137, inclination: 35}
environment: {drag: false}
models: [{name: craft, file: craft.urdf, angular_velocity: [0.1, 0.2, 0.3]}]
"""


def every_sensor() -> dict[str, dict[str, object]]:
    def needs(name: str) -> dict[str, str]:
        kind = load_kind(name)
        return {"joint": "hinge"} if kind.on_joint else {"target": "craft::arm"} if name in WITH_TARGET else {}

    copies = itertools.product(SENSOR_TYPES, range(COPIES))
    return {f"{name}{copy}": {"type": name, "rate": 100} | needs(name) for name, copy in copies}


def main() -> int:
    sensors = every_sensor()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "craft.urdf").write_text(ROBOT)
        (path := Path(folder, "scenario.yaml")).write_text(SCENARIO)
        bare, idle = load(path), load(path, {"models.craft.sensors": sensors})
        tapped = load(path, {"models.craft.sensors": {"imu": {"type": "imu", "angular_velocity_noise": 1e-4}}})
    tap = tapped.device("craft_imu_sensor").outputs["imu"].tap()

    def run(sim: onorbit.Simulation) -> None:
        sim.advance(STEPS * sim.step)

    jobs = {"bare": lambda: run(bare), "idle": lambda: run(idle), "tapped": lambda: (run(tapped), tap.drain())}
    times = best_times(jobs, rounds=40)
    print(f"     a noisy IMU sampled at every step: {times['tapped'] / times['bare']:.3g}")
    detail = f"{1e6 * times['bare'] / STEPS:.3g} µs a step with none"
    return int(not verdict(f"{len(sensors)} idle sensors against none", times["idle"] / times["bare"], LIMIT, detail))


if __name__ == "__main__":
    sys.exit(main())
