"""Small craft with sensors that cast no rays."""

import numpy as np
from scenes import link, robot, sdf_joint, sdf_link, sdf_model, simulate

from validation.sensor_cases import NO_DRAG

BALL = robot(link("base", 4, shape='<sphere radius="0.5"/>'))
IMU = {"imu": {"type": "imu"}}
PUSH = np.array([0.3, -0.2, 0.5])  # m/s²
GYRO = (
    '<angular_velocity><y><noise type="gaussian"><stddev>0.2</stddev><bias_mean>0.1</bias_mean></noise></y>'
    '<z><noise type="none"><stddev>9</stddev></noise></z></angular_velocity>'
)


def read(sim, name):
    return sim.device(f"craft_{name}_sensor").read()


def pushed(*models, **keys):
    """World accelerates by PUSH, so all that is fixed in it has a weight."""
    start = np.array([7000.0, 0, 0])
    points = [
        {"time": t, "position": start + PUSH * t**2 / 2e3, "velocity": PUSH * t / 1e3, "acceleration": PUSH / 1e3}
        | {"orientation": [0, 0, 0, 1]}
        for t in (0, 100)
    ]
    environment = NO_DRAG | {"gravity": "none"}
    return simulate(*models, orbit={"type": "path", "points": points}, environment=environment, **keys)


def sensor(name, kind, inner=""):
    return f'<sensor name="{name}" type="{kind}">{inner}</sensor>'


def two_links(on_base="", on_tool="", on_joint="", kind="revolute"):
    links = sdf_link("base", inner=on_base), sdf_link("tool", (1, 0, 0), inner=on_tool)
    return sdf_model(*links, sdf_joint("wrist", "base", "tool", kind, xyz=(0, 0.5, 0), inner=on_joint))


WITH_IMU = two_links(sensor("imu", "imu", f"<pose>1 2 3 0 0 0</pose><update_rate>20</update_rate><imu>{GYRO}</imu>"))


def specs(sim):
    return {name.removesuffix("_sensor"): one._spec for name, one in sim.devices.items() if name.endswith("_sensor")}
