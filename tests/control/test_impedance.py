"""A hand that yields to the force at its wrist."""

import numpy as np
import pytest
from scenes import history, joint, link, robot
from scipy.spatial.transform import Rotation

from onorbit.base.errors import InputError
from validation.control_cases import LEVELS
from validation.control_scenes import arm, controlled, motion_of, servicer

PAD_MASS = 0.2


def compliant(*others, root="free", sensor=None, sensor_name="ft", **keys):
    pad = link("pad", PAD_MASS, (1e-4,) * 3, shape='<sphere radius="0.02"/>')
    parts = [*arm(), pad, joint("wrist", "hand", "pad", "fixed", (0, 0, 0.05))]
    model = servicer(parts, root=root, sensors={"ft": {"type": "force_torque", "joint": "wrist", **(sensor or {})}})
    return controlled(model, *others, **{"type": "impedance", "hand": "pad", "sensor": sensor_name, **keys})


def pushed(sim, seconds, force=(0, 0, 0), torque=(0, 0, 0)):
    """Return the times, and the pad's shift and turn in its first axes."""
    sim.attach_controller(lambda _: sim.device("craft_pad_link").set_wrench(force, torque), 20)
    samples = history(sim, seconds)
    pad = motion_of(sim, samples, "craft::pad")
    back = Rotation.from_quat(pad[0, 3:7]).inv()
    return samples.time, back.apply(pad[:, :3] - pad[0, :3]), (back * Rotation.from_quat(pad[:, 3:7])).as_rotvec()


def test_a_push_rings_the_hand_as_a_mass_on_a_spring():
    mass, damping, stiffness, force = 50, 30, 50, 2.0
    terms = {"mass": mass, "damping": damping, "stiffness": stiffness}
    sim = compliant(root="fixed", gains={"bandwidth": 20}, impedance=terms)
    time, shift, _ = pushed(sim, 10, force=(0, 0, force))
    decay = damping / (2 * (mass + PAD_MASS))
    ring = np.sqrt(stiffness / (mass + PAD_MASS) - decay**2)
    expected = (
        force / stiffness * (1 - np.exp(-decay * time) * (np.cos(ring * time) + decay / ring * np.sin(ring * time)))
    )
    np.testing.assert_allclose(shift[:, 2], expected, atol=0.03 * force / stiffness)


@pytest.mark.parametrize(
    "sensor",
    [
        {"frame": "parent", "measure_direction": "parent_to_child"},
        {"frame": "sensor", "orientation": [0.5, 0.5, 0.5, 0.5], "rate": 50},
    ],
)
def test_each_axis_has_its_stiffness_however_the_sensor_is_set(sensor):
    sim = compliant(root="fixed", sensor=sensor, impedance={"stiffness": [250, 500, 1000], "angular_stiffness": 100})
    _, shift, turn = pushed(sim, 6, force=(2, 3, -4), torque=(0, 0, 0.1))
    np.testing.assert_allclose(shift[-1], [2 / 250, 3 / 500, -4 / 1000], atol=3e-5)
    np.testing.assert_allclose(turn[-1], [0, 0, 0.1 / 100], atol=1e-5)


@pytest.mark.parametrize("level", LEVELS)
def test_it_finds_a_wall_and_presses_with_the_force_asked_for(level):
    pad = compliant().link("craft::pad").state("world")
    face = pad.position + Rotation.from_quat(pad.orientation).apply([0, 0, 0.08])
    slab = robot(link("wall", shape='<box size="0.5 0.5 0.1"/>'))
    wall = {"xml": slab, "root": "fixed", "position": face, "orientation": pad.orientation}
    terms = {"stiffness": [500, 500, 0], "damping": 400, "force": [0, 0, 5]}
    sim = compliant(wall, root="fixed", level=level, impedance=terms)
    tap = sim.device("arm").outputs["status"].tap()
    sim.advance(12)
    forces = tap.drain().force
    np.testing.assert_allclose(forces[-100:], 5, atol=0.05)
    assert np.linalg.norm(sim.link("craft::pad").state("world").position - pad.position) == pytest.approx(
        0.01, abs=1e-3
    )


def test_it_feels_the_very_readings_that_the_sensor_gives():
    sim = compliant(sensor={"force_noise": {"stddev": 0.1, "bias_stddev": 0.2, "precision": 0.01}})
    for seconds in (0.5, 40.46, 0.01):  # across a refill of its table of noise
        sim.advance(seconds)
        reading = np.linalg.norm(sim.device("craft_ft_sensor").read().force)
        sim.advance(0.01)
        assert sim.device("arm").read().force == pytest.approx(reading, rel=1e-12)


def test_it_feels_a_late_sensors_reading_only_once_that_arrives():
    sim = compliant(sensor={"force_noise": 0.1, "rate": 10, "latency": 0.13})
    for seconds, measured in ((0.52, 0.3), (0, 0.4)):
        sim.advance(seconds)
        sample = sim.device("craft_ft_sensor").read()
        sim.advance(0.01)
        assert sample.time == pytest.approx(measured)
        assert sim.device("arm").read().force == pytest.approx(np.linalg.norm(sample.force), rel=1e-12)


def test_with_nothing_to_press_on_it_stops_at_the_end_of_its_travel():
    sim = compliant(max_shift=0.05, impedance={"stiffness": 0, "force": [0, 0, 10]})
    sim.advance(6)
    assert sim.device("arm").read().position_error == pytest.approx(0.05, abs=1e-4)
    sim.device("arm").update(impedance={"stiffness": 500, "force": [0, 0, 0]})
    sim.advance(4)
    assert sim.device("arm").read().position_error < 1e-4


def test_the_sensor_must_be_one_that_carries_the_hand():
    with pytest.raises(InputError, match=r"sensor: there is no force-torque sensor 'fx'. Did you mean 'craft::ft'"):
        compliant(sensor_name="fx")
    with pytest.raises(InputError, match="does not hang from"):
        compliant(hand="l4")
