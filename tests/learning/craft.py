"""A craft with every kind of actuator, and a ball for it to capture."""

from scenes import joint, limit, link, robot

LIMIT = limit(-1, 2, effort=4, velocity=3)
CRAFT = {
    "xml": robot(
        link("base", 20, (2, 3, 4), shape='<box size="0.5 0.5 0.5"/>'),
        *(link(name, center=(0.3, 0, 0)) for name in "abc"),
        joint("ja", "base", "a", "revolute", (0.5, 0, 0), inner=LIMIT),
        joint("jb", "a", "b", "revolute", (0.5, 0, 0), axis=(0, 1, 0), inner=LIMIT),
        joint("jc", "b", "c", "revolute", (0.5, 0, 0), inner=LIMIT),
    ),
    "thrusters": [
        {"name": "aft", "direction": [1, 0, 0], "max_thrust": 2, "watchdog": 0.05},
        {"name": "side", "direction": [0, 1, 0], "max_thrust": 1, "position": [0.2, 0, 0]},
    ],
    "wheels": [{"name": "yaw", "axis": [0, 0, 1], "inertia": 0.02, "max_torque": 0.2, "max_speed": 600}],
    "grippers": {"hand": {"frame": "c", "distance": 10, "angle": 3.2, "speed": 10, "angular_speed": 10}},
    "sensors": {
        "imu": {"type": "imu", "angular_velocity_noise": {"stddev": 0.01, "bias_stddev": 0.1}},
        "eye": {"type": "camera", "width": 8, "height": 6, "position": [0.3, 0, 0]},
    },
}
BALL = {"xml": robot(link("ball", shape='<sphere radius="0.2"/>')), "position": [3, 0, 0]}
ACTIONS = {
    "craft::ja": "position",
    "craft::jb": {"mode": "velocity", "range": [-1, 2]},
    "craft::jc": "effort",
    "craft::thrusters": "setpoint",
    "craft::wheels": "torque",
}
OBSERVATIONS = {"arm": {"joints": "craft::*"}, "base": {"frame": "craft::base"}, "wheel": {"device": "craft::wheels"}}
SCATTER = {"craft::j*": {"position": 0.3, "velocity": 0.1}, "craft1": {"position": 0.5, "angular_velocity": 0.1}}
IMU = {"imu": {"device": "craft_imu_sensor", "fields": "angular_velocity"}}


def play(env, action, limit=200):
    env.reset(seed=0)
    rewards = []
    for _ in range(limit):
        _, reward, terminated, truncated, info = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            break
    return rewards, terminated, truncated, info
