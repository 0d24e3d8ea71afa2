import numpy as np
import pytest
from scenes import LOW_ORBIT, link, robot, simulate
from scipy.spatial.transform import Rotation

MU = 3.986004418e14


def pull(position):
    return -MU * position / np.linalg.norm(position, axis=-1, keepdims=True) ** 3


@pytest.mark.parametrize("seed", range(5))
def test_a_link_feels_what_its_point_masses_would(seed):
    rng = np.random.default_rng(seed)
    half = rng.normal(0, 2, (4, 3))
    points = np.vstack([half, -half])  # of 1 kg each; symmetric, so the third moments vanish
    inertia = np.sum(points**2) * np.eye(3) - points.T @ points
    attitude = Rotation.random(rng=rng)
    craft = {"xml": robot(link("base", 8, inertia)), "frame": "world", "orientation": attitude.as_quat()}
    orbit = {"semi_major_axis": 9000, "eccentricity": 0.2, "inclination": 70, "mean_anomaly_ini": rng.uniform(0, 360)}
    sim = simulate(craft | {"position": (offset := rng.normal(0, 3e4, 3))}, orbit=orbit)
    arms = attitude.apply(points)
    forces = pull(sim.orbit.position + offset + arms) - pull(sim.orbit.position)
    wrench = sim.link("craft::base").wrenches()["gravity_gradient"]
    np.testing.assert_allclose(wrench.force, forces.sum(axis=0), rtol=1e-7)
    np.testing.assert_allclose(wrench.torque, np.cross(arms, forces).sum(axis=0), rtol=1e-6, atol=1e-13)


@pytest.mark.parametrize(
    ("keys", "force", "torque"),
    [
        ({"orbit": LOW_ORBIT}, True, True),
        ({"orbit": LOW_ORBIT, "environment": {"gravity_gradient": False}}, True, False),
        ({"orbit": LOW_ORBIT, "environment": {"relative_motion": False}}, False, True),
        ({"orbit": LOW_ORBIT, "environment": {"gravity": "none"}}, False, False),
        ({"environment": {"gravity": "j2"}}, False, False),
        ({"orbit": {"type": "fixed", "pos_x": 7000}}, True, True),
    ],
)
def test_each_part_of_gravity_can_be_switched_off(keys, force, torque):
    sim = simulate(
        {"xml": robot(link("base", 1, (1, 2, 2.5))), "position": [9, 0, 0], "orientation": [0, 0, 0.6, 0.8]}, **keys
    )
    wrench = sim.link("craft::base").wrenches()["gravity_gradient"]
    assert (wrench.force.any(), wrench.torque.any()) == (force, torque)


@pytest.mark.parametrize("free_fall", [False, True])
def test_a_body_drops_from_a_hovering_path_which_then_ends_the_run(free_fall):
    points = [{"time": time, "position": [7000, 0, 0], "velocity": [0, 0.001, 0]} for time in (0, 2.005)]
    points[1]["position"][1] = 0.002005
    sim = simulate(robot(link("base")), orbit={"type": "path", "points": points, "free_fall": free_fall})
    sim.advance(10)
    assert sim.time == 2
    assert sim.stop_reason
    drop = sim.link("craft::base").state("world").position[0]
    assert drop == pytest.approx(0 if free_fall else -MU / 7e6**2 * 2**2 / 2, rel=1e-5)
