import numpy as np
import pytest
from scenes import history, limit, notes_text, rotor, simulate

import onorbit
from onorbit.parts.servos.trajectory import Track, Waypoint


def follower(interpolation, points, **keys):
    trajectory = {"joints": ["j"], "interpolation": interpolation, "points": points}
    return simulate({"xml": rotor(1e-3, limit(-2, 2, velocity=3), "revolute"), "trajectories": [trajectory], **keys})


@pytest.mark.parametrize(
    ("interpolation", "shape"),
    [("linear", [1, 0]), ("cubic", [-2, 3, 0, 0]), ("quintic", [6, -15, 10, 0, 0, 0])],
)
def test_trajectories_have_their_textbook_shape(interpolation, shape):
    points = [{"time": 1.005, "positions": [0]}, {"time": 3.005, "positions": [1]}]
    samples = history(follower(interpolation, points, servos={"j": {"p": 100, "d": 1}}), 4)
    expected = np.polyval(shape, np.clip((samples.time - 1.005) / 2, 0, 1))
    np.testing.assert_allclose(samples.joint_positions[:, 0], expected, atol=4e-4)


def test_a_trajectory_meets_the_derivatives_that_it_is_given_until_a_command_replaces_it():
    points = [
        {"time": 2, "positions": [0.5], "velocities": [0.3], "accelerations": [-0.2]},
        {"time": 4, "positions": [1]},
    ]
    sim = follower("quintic", points, servos={"j": {"p": 100, "d": 1}})
    sim.advance(2)
    wheel = sim.joint("craft::j")
    assert (wheel.position, wheel.velocity) == pytest.approx((0.5, 0.3), abs=1e-4)
    wheel.set_position(0.4)
    sim.advance(3)
    assert wheel.position == pytest.approx(0.4)


@pytest.mark.parametrize(("interpolation", "derivatives"), [("linear", 1), ("cubic", 2), ("quintic", 3)])
def test_a_piece_meets_random_end_conditions(interpolation, derivatives):
    ends = np.random.default_rng(derivatives).normal(size=(2, 3))
    track = Track.through([Waypoint(1, *ends[0]), Waypoint(3.7, *ends[1], interpolation)])
    piece = np.polynomial.Polynomial(track.coefficients[0])
    for order in range(derivatives):
        np.testing.assert_allclose(piece.deriv(order)([0, 2.7]), ends[:, order])


def test_an_effort_trajectory_gives_its_impulse():
    sim = follower("linear", [{"time": 1, "efforts": [1e-3]}, {"time": 2, "efforts": [0]}])
    sim.advance(2)
    assert sim.joint("craft::j").velocity == pytest.approx(1, rel=1e-12)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([{"time": 1, "positions": [3]}], r"points\[0\]: 3 is outside the limits"),
        ([{"time": 1, "positions": [1, 1]}], r"positions: has 2 values"),
        ([{"time": 2, "positions": [1]}, {"time": 1, "positions": [1]}], r"points\[1\]: 1 s is not after"),
        ([{"time": 1, "positions": [1], "velocities": [1]}], "cannot be met by linear"),
        ([{"time": 1, "positions": [1]}, {"time": 2}], "is missing"),
    ],
)
def test_a_bad_trajectory_is_refused(points, message):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+: .*{message}"):
        follower("linear", points)


def test_a_trajectory_that_is_too_fast_warns():
    assert "whose limit is 3" in notes_text(follower("linear", [{"time": 0.1, "positions": [1]}]))
