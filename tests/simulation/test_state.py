"""The state by name: what is set is what is then read, and what the motion goes on from."""

import math

import numpy as np
import pytest
from scenes import LOW_ORBIT, four_bar, joint, limit, link, robot, sdf_joint, sdf_link, sdf_model, simulate
from scipy.spatial.transform import Rotation

import onorbit

ARM = robot(
    link("base", 10, (1, 2, 2.5), center=(0.1, 0, 0)),
    link("arm", 2, center=(0.5, 0, 0)),
    link("twin", 1, center=(0.2, 0, 0)),
    joint("j", "base", "arm", "revolute", (1, 0, 0), inner=limit(-2, 2)),
    joint("k", "base", "twin", xyz=(-1, 0, 0), inner='<mimic joint="j" multiplier="-0.5" offset="0.1"/>'),
)
PARTS = {
    "wheels": [{"name": "z", "axis": [0, 0, 1], "inertia": 0.01, "max_torque": 1, "max_speed": 600}],
    "tanks": [{"name": "fuel", "propellant": 3, "position": [0, 0.5, 0]}],
}


def flat(state):
    return np.hstack(list(state.values()))


def test_it_lists_models_joints_and_parts():
    sim = simulate({"xml": ARM, **PARTS}, {"xml": robot(link("post")), "root": "fixed"})
    assert list(sim.state) == [
        *(f"craft.{field}" for field in ("position", "orientation", "velocity", "angular_velocity")),
        *(f"craft::{name}.{field}" for name in "jk" for field in ("position", "velocity")),
        "craft::tanks.propellant",
        "craft::wheels.momentum",
    ]
    sim.state["craft::tanks.propellant"][0] = 0  # a copy
    assert sim.model("craft").mass == 16
    assert "craft::j.effort" not in sim.state


@pytest.mark.parametrize("seed", range(5))
def test_what_is_set_is_read_back(seed):
    random, sim = np.random.default_rng(seed), simulate({"xml": ARM, **PARTS}, orbit=LOW_ORBIT)
    sim.advance(1)
    wanted = {f"craft.{field}": random.normal(size=3) for field in ("position", "velocity", "angular_velocity")}
    wanted |= {"craft::j.position": random.uniform(-2, 2), "craft::j.velocity": random.normal()}
    wanted |= {"craft::tanks.propellant": random.uniform(0, 5, 1), "craft::wheels.momentum": random.normal(size=1)}
    turn = Rotation.random(rng=random)
    sim.state.update(wanted | {"craft.orientation": turn.as_quat()})
    for name, value in wanted.items():
        assert sim.state[name] == pytest.approx(value, abs=1e-12)
    state = sim.model("craft").state()
    assert (Rotation.from_quat(state.orientation) * turn.inv()).magnitude() < 1e-12
    assert state.velocity == pytest.approx(wanted["craft.velocity"], abs=1e-12)
    assert sim.joint("craft::k").position == pytest.approx(0.1 - 0.5 * wanted["craft::j.position"])
    assert sim.model("craft").mass == pytest.approx(13 + wanted["craft::tanks.propellant"][0])


def test_a_state_carries_over_to_another_simulation_of_the_same_craft():
    first, second = (
        simulate({"xml": ARM, "joint_velocities": {"j": 0.4}, "angular_velocity": [0.1, 0.2, 0]}),
        simulate(ARM),
    )
    first.advance(1)
    second.state.update(first.state)
    for sim in (first, second):
        sim.advance(2)
    assert flat(second.state) == pytest.approx(flat(first.state), abs=1e-7)


def test_an_offset_that_is_set_follows_clohessy_and_wiltshire():
    sim = simulate(robot(link("ball")), orbit=LOW_ORBIT, step=1, environment={"drag": False})
    sim.state["craft.position"] = [0, 0, 10]
    sim.advance(1000)
    assert sim.state["craft.position"][2] == pytest.approx(
        10 * math.cos(1000 * (3.986004418e14 / 6928137.0**3) ** 0.5), abs=1e-4
    )


@pytest.mark.parametrize("ends", [("a", "b"), ("b", "a")])
def test_a_ball_joint_takes_a_rotation_vector(ends):
    sim = simulate(sdf_model(sdf_link("a"), sdf_link("b"), sdf_joint("ball", *ends, "ball")))
    sim.state.update({"craft::ball.position": [0.3, -0.2, 0.5], "craft::ball.velocity": [1, 2, 3]})
    parent, child = (Rotation.from_quat(sim.link(f"craft::{end}").state().orientation) for end in ends)
    assert (parent.inv() * child).as_rotvec() == pytest.approx([0.3, -0.2, 0.5])
    assert sim.joint("craft::ball").velocity == pytest.approx([1, 2, 3])


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("craft::j.postion", 1, "Did you mean 'craft::j.position'"),
        ("craft::j.position", 3, "outside the limits"),
        ("craft::j.position", math.nan, "finite"),
        ("craft::j.velocity", 1, "is braked"),
        ("craft::k.position", 1, "mimics"),
        ("craft.velocity", [1, 2], r"shape \(3,\)"),
        ("craft.orientation", [0, 0, 0, 0], "not a rotation"),
        ("craft::tanks.propellant", [-1], "cannot be below 0"),
        ("craft1::drive.position", 1, "closed loop"),
    ],
)
def test_a_bad_value_changes_nothing(name, value, text):
    sim = simulate({"xml": ARM, "brakes": "j", **PARTS}, {"xml": four_bar(), "position": [9, 0, 0]})
    before = flat(sim.state)
    with pytest.raises(onorbit.InputError, match=text):
        sim.state.update({"craft::wheels.momentum": [1], "craft.position": [1, 2, 3], name: value})
    assert np.array_equal(flat(sim.state), before)
