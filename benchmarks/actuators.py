"""What 12 firing rockets, their tank and 4 driven wheels add to a step, against MuJoCo's bare RK4 step."""

import itertools
import json
import sys
import tempfile
from pathlib import Path

from timing import bare_steps, best_times, load, verdict

import onorbit

STEPS, ROUNDS = 1000, 60
ENVIRONMENT = {"environment.drag": False}

BOX = """<robot name="box"><link name="bus"><inertial><mass value="300"/>
<inertia ixx="40" iyy="50" izz="60" ixy="0" ixz="0" iyz="0"/></inertial></link></robot>"""


def equipment() -> dict[str, object]:
    """The dearest kinds: PWM out of phase with the steps, a lag, and a tank that shifts the principal axes."""
    rockets = []
    for axis, sign, side in itertools.product(range(3), (1, -1), (1, -1)):
        direction, position = [0, 0, 0], [0, 0, 0]
        direction[axis], position[(axis + 1) % 3] = sign, side
        valve = {"max_thrust": 10, "pwm_frequency": 9, "min_impulse": 0.01, "rise_time": 0.01, "specific_impulse": 220}
        rockets.append({"name": f"r{len(rockets)}", "position": position, "direction": direction, **valve})
    wheels = [
        {"name": f"w{x}{y}", "axis": [x, y, 1], "inertia": 0.1, "max_torque": 0.2, "max_speed": 600}
        for x, y in itertools.product((1, -1), repeat=2)
    ]
    tanks = [{"name": "tank", "propellant": 100, "position": [0.1, 0.2, 0.3], "radius": 0.3}]
    return {"thrusters": rockets, "wheels": wheels, "tanks": tanks}


def added_cost(path: Path) -> tuple[float, str]:
    plain = load(path, ENVIRONMENT)
    equipped = load(path, ENVIRONMENT | {f"models.0.{key}": value for key, value in equipment().items()})
    [model] = equipped.models
    equipped.device(f"{model}::thrusters").set([0.3] * 12)
    equipped.device(f"{model}::wheels").set_torques([0.01, -0.01, -0.01, 0.01])
    jobs = {
        "bare": bare_steps(equipped, STEPS),
        "without": lambda: plain.advance(STEPS * plain.step),
        "with": lambda: equipped.advance(STEPS * equipped.step),
    }
    times = best_times(jobs, ROUNDS)
    detail = ", ".join(f"{name} {seconds / STEPS * 1e6:.2f} µs" for name, seconds in times.items())
    return (times["with"] - times["without"]) / times["bare"], detail


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "box.urdf").write_text(BOX)
        box = Path(folder) / "box.yaml"
        box.write_text(json.dumps({"orbit": {"semi_major_axis": 6928.137}, "models": [{"file": "box.urdf"}]}))
        costs = {"ETS-VII": added_cost(onorbit.example_path("ets7")), "one body": added_cost(box)}
    met = [verdict(f"added / bare mj_step, {name}", cost, 0.15, detail) for name, (cost, detail) in costs.items()]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
