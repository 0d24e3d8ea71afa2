"""Servos and arm controllers on robots that bend."""

import math

import numpy as np
import pytest
from flexible_scenes import plate, rod
from scenes import joint, limit, link, robot, simulate

from onorbit.base.errors import InputError

STEP_ASIDE = {"frame": "world", "offset": {"position": [-0.2, 0.2, 0.1]}}
BEAM = {"length": 3, "bending_stiffness": 2e4, "torsional_stiffness": 2e4, "damping_ratio": 0.01, "max_frequency": 3}


def craft(links, load=40, **keys):
    """An arm of 6 m with a load, a wrist that holds a light pad, and a wing."""
    limits = limit(-3, 3, 300, 1)
    xml = robot(
        link("bus", 900, [500, 700, 820]),
        link("turret", 5, [0.1] * 3),
        rod("upper", 20, 3, 0.1),
        rod("fore", 15, 3, 0.1),
        link("hand", load, [2] * 3),
        link("pad", 1, [0.01] * 3),
        plate("wing"),
        joint("wing_root", "bus", "wing", "fixed", (-1, 0, 0), (0, 0, 2.5)),
        joint("yaw", "bus", "turret", "revolute", (1, 0, 0), axis=(0, 0, 1), inner=limits),
        joint("pitch", "turret", "upper", "revolute", axis=(0, 1, 0), inner=limits),
        joint("elbow", "upper", "fore", "revolute", (3, 0, 0), axis=(0, 1, 0), inner=limits),
        joint("grasp", "fore", "hand", "fixed", (3, 0, 0)),
        joint("wrist", "hand", "pad", "fixed"),
    )
    sensors = {"ft": {"type": "force_torque", "joint": "wrist"}}
    return {"xml": xml, "joint_positions": {"pitch": -0.7, "elbow": 1.4}, "links": links, "sensors": sensors, **keys}


def steered(model, **keys):
    arm = {"type": "task_space", "hand": "pad", "controlled": "position", "target": STEP_ASIDE, **keys}
    return simulate(model, step=0.02, tolerance=1e-4, control={"arm": arm})


def energies(sim, flexible, seconds):
    """The greatest in each quarter of that time."""
    tap = sim.device(f"craft_{flexible}_flexure").outputs["state"].tap(50)
    sim.advance(seconds)
    return [quarter.max() for quarter in np.array_split(tap.drain().energy, 4)]


def test_default_servos_calm_a_beam_and_reach_their_position():
    sim = simulate(craft({"upper": {"beam": BEAM}}, servos={"*": {}}), step=0.02)
    sim.joint("craft::elbow").set_position(1.39)
    assert np.all(np.diff(energies(sim, "upper", 12)) < 0)
    assert sim.joint("craft::elbow").position == pytest.approx(1.39, abs=1e-4)


@pytest.mark.parametrize(
    "keys",
    [
        {"level": "velocity"},
        {"level": "acceleration"},
        {"target": STEP_ASIDE | {"frame": "bus", "position": "hold", "orientation": "hold"}},
        {"jacobian": "fixed_base"},
        {"type": "impedance", "sensor": "ft"},
    ],
)
def test_a_hand_beyond_a_beam_arrives_and_comes_to_rest(keys):
    sim = steered(craft({"upper": {"beam": BEAM}}), **keys)
    own_decay = BEAM["damping_ratio"] * math.tau * sim.model("craft").natural_modes()[0].frequency
    sim.advance(sim.device("arm").read().time_left)
    first, *_, last = energies(sim, "upper", 8)
    assert last < first * math.exp(-2 * own_decay * 6)
    assert sim.device("arm").read().position_error < 5e-4


@pytest.mark.parametrize("level", ["velocity", "acceleration", "force"])
@pytest.mark.parametrize("frequency", [0.2, 0.8, 1.6])
def test_an_arm_does_not_feed_a_wing(level, frequency):
    wing = {"out_of_plane": frequency, "in_plane": 1.3 * frequency, "damping_ratio": 0.003, "count": 1}
    _, second, _, last = energies(steered(craft({"wing": {"wing": wing}}), level=level), "wing", 40)
    assert last < second


def test_the_force_level_is_refused_for_an_arm_that_bends():
    with pytest.raises(InputError, match="needs rigid links, but joint 'craft::pitch' moves one that bends") as caught:
        steered(craft({"upper": {"beam": BEAM}}), level="force")
    assert caught.value.where.line


def test_a_steady_load_leaves_the_beam_s_sag_unless_there_is_an_integral():
    def miss(**keys):
        sim = steered(craft({"fore": {"beam": BEAM | {"damping_ratio": 0.3}}}, root="fixed"), target={}, **keys)
        sim.attach_controller(lambda _: sim.device("craft_pad_link").set_wrench((0, 10, 0), (0, 0, 0)), 25)
        sim.advance(20)
        return sim.device("arm").read().position_error

    sag = 10 * 3**3 / (3 * BEAM["bending_stiffness"])
    assert miss() == pytest.approx(sag, rel=0.01)
    assert miss(gains={"integral": 0.3}) < 0.02 * sag


def test_an_arm_s_reference_is_shaped_as_two_delayed_halves():
    def path(seconds, **keys):
        sim = steered(craft({}, root="fixed"), level="force", **keys)
        start = sim.link("craft::pad").state("world").position
        sim.advance(seconds)
        return sim.link("craft::pad").state("world").position - start

    shaped = path(3, shaping={"type": "zv", "frequency": 0.5})
    assert math.dist(shaped, (path(3) + path(2)) / 2) < 1e-4 < 0.01 < math.dist(shaped, path(3))
    with pytest.raises(InputError, match="needs a `frequency`"):
        path(0, shaping="zvd")


def test_stiff_joints_move_a_latched_load_as_they_would_on_a_rigid_arm():
    def joint_paths(links):
        grippers = {"grip": {"frame": "pad", "distance": 10, "angle": 3}}
        model = craft(links, grippers=grippers, servos={"*": {"mode": "velocity", "p": 1e6, "i": 5e6}})
        load = {"name": "load", "xml": robot(link("body", 200, [20] * 3)), "position": [5.6, 0, 0]}
        arm = {"type": "task_space", "model": "craft", "hand": "pad", "controlled": "position", "target": STEP_ASIDE}
        sim = simulate(model, load, step=0.02, tolerance=1e-4, control={"arm": arm})
        assert sim.device("craft_grip").capture("load::body")
        rows = []
        for _ in range(40):
            sim.advance(0.2)
            rows.append([sim.joint(f"craft::{name}").position for name in ("yaw", "pitch", "elbow")])
        return np.array(rows)

    bent, straight = joint_paths({"upper": {"beam": BEAM | {"bending_stiffness": 1e5}}}), joint_paths({})
    assert np.abs(bent - straight).max() < 0.01 * np.ptp(straight, axis=0).max()
