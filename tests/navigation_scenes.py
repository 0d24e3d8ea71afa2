"""A chaser with an IMU, star trackers and sensors of a tumbling client, and the filters that go with them."""

import numpy as np
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

from tests.base_craft import BUS, rockets
from tests.scenes import link, robot, simulate

MOMENTS = np.array([17023.0, 124826.0, 129112.0])
CENTER = (0.8, -0.3, 0.2)
ORBIT = {"semi_major_axis": 7143.0, "eccentricity": 0.05, "inclination": 98.4}
UNBLINDED = {"type": "star_tracker", "sun_exclusion": 0, "earth_exclusion": 0}
ALL_ROUND = {"target": "client", "field_of_view": 6.283, "occlusion": False}
SENSORS = {
    "imu": {
        "type": "imu",
        "rate": 5,
        "position": [0.2, -0.1, 0.3],
        "orientation": [0.5, 0.5, 0.5, 0.5],
        "angular_velocity_noise": {"stddev": 1e-5, "bias_stddev": 1e-4},
        "linear_acceleration_noise": {"stddev": 1e-4, "bias_stddev": 1e-4},
    },
    "stars": UNBLINDED | {"rate": 1, "cross_axis_noise": 2e-5, "roll_noise": 1e-4},
    "stars_behind": UNBLINDED | {"rate": 1, "cross_axis_noise": 2e-5, "roll_noise": 1e-4, "orientation": [0, 0, 1, 0]},
    "radar": ALL_ROUND | {"type": "range_bearing", "rate": 1, "range_noise_growth": 1e-3, "bearing_noise": 1e-3},
    "pose": ALL_ROUND
    | {
        "type": "relative_pose",
        "rate": 1,
        "position": [0.5, 0, 0.4],
        "position_noise": 0.02,
        "orientation_noise": 5e-3,
    },
}
COMMON = {"model": "craft", "rate": 1}
ATTITUDE = COMMON | {"type": "attitude_filter", "imu": "imu", "star_trackers": ["stars", "stars_behind"]}
RELATIVE = COMMON | {"type": "orbit_filter", "sensor": "radar", "attitude": "att", "acceleration_noise": 0}
TUMBLE = COMMON | {"type": "tumble_filter", "sensor": "pose", "attitude": "att", "inertia": list(MOMENTS)}
TUMBLE |= {"acceleration_noise": 0, "angular_acceleration_noise": 0}


def drawn_inertia(random):
    """One that a body can have, with errors of 10 % in its moments and products."""
    while True:
        errors = np.triu(random.normal(0, 0.1, (3, 3)))
        inertia = np.sqrt(np.outer(MOMENTS, MOMENTS)) * expm(errors + np.triu(errors, 1).T)
        least, middle, most = np.linalg.eigvalsh(inertia)
        if most < least + middle:
            return inertia


def encounter(control, seed=1, distance=40.0, sensors=None, center=CENTER, craft=None, **keys):
    """The seed also draws the tumble, of 2 to 3.5°/s, and errors of 10 % in the client's inertia."""
    random = np.random.default_rng(seed)
    axis, inertia = random.normal(size=3), drawn_inertia(random)
    client = {
        "name": "client",
        "xml": robot(link("hull", 7828, MOMENTS, center=center)),
        "links": {"hull": {"inertia": inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]}},
        "orientation": Rotation.random(rng=random).as_quat(),
        "angular_velocity": np.radians(random.uniform(2, 3.5)) * axis / np.linalg.norm(axis),
    }
    fitted = {name: given | (sensors or {}).get(name, {}) for name, given in SENSORS.items()}
    chaser = {"xml": BUS, "thrusters": rockets(), "sensors": fitted, "position": [0, -distance, 0]}
    chaser |= {"angular_velocity": [0.002, -0.004, 0.003]} | (craft or {})
    usual = {"step": 0.1, "orbit": ORBIT, "environment": {"drag": False, "gravity_gradient": True}, "seed": seed}
    return simulate(chaser, client, control=control, **usual | keys)


def normalised_error(sim, name):
    """Return eᵀ·P⁻¹·e of the pose and twist that a filter estimates, and how many numbers those are."""
    errors, covariance = sim.device(name).outputs["errors"].read().errors[:12], sim.device(name).estimate.covariance
    known = np.isfinite(errors)
    return errors[known] @ np.linalg.solve(covariance[np.ix_(known, known)], errors[known]), known.sum()


def closed_loop(**keys):
    beliefs = {"estimates": {"craft": ["att", "far"], "client": ["far", "near"]}}
    beliefs["assumed"] = {"client": {"mass": 7828, "inertia": list(MOMENTS)}}
    target = {"frame": "client", "position": [-3, 0, 0], "speed": 0.3}
    pilot = {"type": "flight", "model": "craft", "active": False, "target": target, **beliefs}
    control = {"att": ATTITUDE, "far": RELATIVE | {"center_sigma": 1}, "near": TUMBLE}
    control = {name: given | {"rate": None} for name, given in control.items()} | {"pilot": pilot}
    until = {"of": "near", "measure": "spin_sigma", "below": 5e-4}
    phases = [{"name": "watch", "until": until}, {"name": "follow", "set": {"pilot": {"active": True}}}]
    return encounter(control, distance=12, phases=phases, **keys)
