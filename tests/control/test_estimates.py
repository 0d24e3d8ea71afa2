"""Controllers that believe estimates and assumed masses, and targets that move."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from onorbit import InputError, OnorbitWarning
from tests.base_craft import ARMED_BUS, BUS, INERTIA, MASS, base, fly
from tests.scenes import angle_between, link, robot, simulate

CLIENT = {"name": "client", "xml": robot(link("hull", 500, (300, 400, 500))), "position": [6, 0, 0]}
ASSUMED = {"client": {"mass": 450, "inertia": [280, 420, 480]}}
WRITTEN = {"own": {"type": "estimate", "model": "craft"}, "other": {"type": "estimate", "model": "client"}}
BELIEFS = {"estimates": {"craft": "own", "client": "other"}, "assumed": ASSUMED}
UNTURNED = [0, 0, 0, 1]


def believer(controller, craft=None, client=None, **keys):
    control = {"c": {"model": "craft", **BELIEFS, **controller}, **WRITTEN}
    return fly({}, craft, [CLIENT | (client or {})], control=control, **keys)


def navigate(sim, seconds, shift=(0, 0, 0), turn=(0, 0, 0)):
    """A user's filter, whose estimate of the craft is off by a shift and a turn."""
    for _ in range(round(seconds / 0.1)):
        own = base(sim, "world")
        orientation = (Rotation.from_rotvec(turn) * Rotation.from_quat(own.orientation)).as_quat()
        rates = {"velocity": own.velocity, "angular_velocity": own.angular_velocity}
        sim.device("own").write(position=own.position + shift, orientation=orientation, **rates)
        sim.advance(0.1)


def test_a_craft_settles_off_its_goal_by_the_errors_of_both_estimates():
    sim = believer({"type": "flight", "target": {"frame": "client", "position": [-5, 0, 0]}})
    sim.device("other").write(position=[6, 0.5, 0], orientation=UNTURNED)
    navigate(sim, 80, shift=(0, 0, 0.2), turn=(0.1, 0, 0))
    assert base(sim).position == pytest.approx([1, 0.5, -0.2], abs=2e-3)
    assert angle_between(base(sim).orientation, Rotation.from_rotvec([-0.1, 0, 0]).as_quat()) < 1e-3
    assert sim.device("c").read().position_error < 2e-3
    assert sim.device("own").outputs["errors"].read().errors[:6] == pytest.approx([0, 0, 0.2, 0.1, 0, 0], abs=1e-4)
    sim.device("own").update(active=False)  # the controller coasts on it, but its last errors are no longer true
    assert np.isnan(sim.device("own").outputs["errors"].read().errors).all()


@pytest.mark.parametrize(
    "controller",
    [
        {"type": "flight", "target": {"frame": "client", "position": [-4, 1, 0]}},
        {"type": "attitude", "facing": {"frame": "client"}},
        {"type": "rate_damping", "frame": "client"},
        {"type": "task_space", "hand": "tip", "controlled": ["y"], "target": {"frame": "client"}},
    ],
    ids=lambda one: one["type"],
)
def test_what_a_controller_does_depends_on_no_true_state_and_no_true_mass(controller):
    def flown(craft, client):
        sim = believer(controller, {"xml": ARMED_BUS, **craft}, client)
        sim.device("own").write(position=[0, 0, 0], orientation=UNTURNED, angular_velocity=[0, 0.01, 0])
        sim.device("other").write(position=[6, 1, 0], orientation=UNTURNED, angular_velocity=[0, 0, 0.02])
        sim.advance(3)
        assert sim.device("c").reads_true == {"joints of craft", "mass of craft"}
        turn = Rotation.from_quat(craft.get("orientation", UNTURNED)).inv()
        return [*turn.apply(base(sim).angular_velocity), sim.joint("craft::shoulder").position]

    elsewhere = {"position": [3, -20, 1], "velocity": [0.1, 0, 0], "orientation": [0.5, 0.5, 0.5, 0.5]}
    heavy = {"xml": robot(link("hull", 5000, (900, 800, 700))), "position": [0, 9, 0], "angular_velocity": [1, 0, 0]}
    usual = flown({}, {})
    assert np.abs(usual).max() > 1e-3
    assert flown(elsewhere, heavy) == pytest.approx(usual, abs=1e-7)


def test_it_waits_for_estimates_and_so_do_phases():
    until = {"of": "craft", "to": "client", "measure": "distance", "below": 3, "believed_by": "c"}
    phases = [{"name": "far", "until": until}, {"name": "near"}]
    sim = believer({"type": "flight", "target": {"frame": "client"}}, phases=phases)
    sim.advance(1)
    assert np.isnan(sim.device("c").read().position_error)
    navigate(sim, 1)
    assert sim.device("c").read().position_error == np.inf
    assert sim.mission.phase == "far"
    assert not base(sim).velocity.any()
    sim.device("other").write(position=[2, 0, 0], orientation=UNTURNED)
    navigate(sim, 0.3)
    assert sim.mission.phase == "near"


def test_an_estimate_coasts_from_its_stamp_and_counts_from_its_observer():
    sim = simulate(
        {"xml": BUS, "position": [1, 0, 0]},
        CLIENT,
        control={"e": {"type": "estimate", "model": "client", "gives": "position", "observer": "craft"}},
    )
    sim.advance(2)
    sim.device("e").write(position=[5, 0, 0], velocity=[0, 1, 0], stamp=1.5, covariance=[4] * 12)
    sim.device("e").write(position=[9, 9, 9], stamp=1.0)
    assert sim.device("e").estimate.position == pytest.approx([5, 0.5, 0])
    assert sim.device("e").outputs["errors"].read().errors[:3] == pytest.approx([0, 0.5, 0])
    assert (sim.device("e").read().age, sim.device("e").read().position_sigma) == pytest.approx((0.5, 12**0.5))
    for bad in ({"stamp": 9}, {"covariance": [1, 2]}, {"orientation": UNTURNED}, {"velocity": [np.nan] * 3}):
        with pytest.raises(InputError):
            sim.device("e").write(position=[0, 0, 0], **bad)


@pytest.mark.parametrize("is_forgotten_at_once", [False, True])
def test_a_latched_client_rides_on_the_gripper_with_its_assumed_inertia(is_forgotten_at_once):
    spinning = {"angular_velocity": [0, 0, 0.01]}
    gripper = {"grippers": {"hand": {"frame": "base", "position": [6, 0, 0]}}, **spinning}
    sim = believer({"type": "rate_damping", "active": False}, gripper, {"velocity": [0, 0.06, 0], **spinning})
    sim.device("other").write(position=[6, 0, 0], orientation=UNTURNED)
    if is_forgotten_at_once:
        sim.device("own").write(position=[0, 0, 0], orientation=UNTURNED, **spinning)
    assert sim.device("craft_hand").capture("client")
    sim.device("other").update(active=not is_forgotten_at_once)
    navigate(sim, 20)
    inertia = INERTIA[2] + 480 + 6**2 * MASS * 450 / (MASS + 450)
    assert sim.device("c").read().momentum == pytest.approx(0.01 * inertia, rel=1e-4)
    copy = sim.copy()
    assert copy.device("c").read() == sim.device("c").read()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"estimates": {"clint": "other"}}, "there is no model 'clint'"),
        ({"estimates": {"client": "own"}}, "'own' estimates no frame of 'client'"),
        ({"estimates": {"client": "nav"}}, "there is no estimator 'nav'"),
        ({"assumed": {"client": {"mass": 1, "inertia": [1, 1, -1]}}}, "not positive"),
        ({"assumed": {"client::bus": ASSUMED["client"]}}, "there is no model or link"),
        ({"target": {"velocity": [1, 0, 0], "circle": {"radius": 1, "period": 9}}}, "cannot go with"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        believer({"type": "flight", **keys})


@pytest.mark.parametrize("period", [0.1, 0.5, 60])
def test_a_streamed_target_with_its_velocity_is_followed_without_lag(period):
    sim, velocity, spin = fly({"type": "flight"}), np.array([0.3, 0, 0]), np.array([0, 0, 0.02])
    for _ in range(round(120 / period)):
        pose = {"position": velocity * sim.time, "orientation": Rotation.from_rotvec(spin * sim.time).as_quat()}
        sim.device("c").update(target=pose | {"velocity": velocity, "angular_velocity": spin})
        sim.advance(period)
    assert base(sim).position == pytest.approx(120 * velocity, abs=1e-3)
    assert angle_between(base(sim).orientation, Rotation.from_rotvec(120 * spin).as_quat()) < 1e-3


def test_latching_a_craft_that_is_not_known_earns_a_warning():
    sim = believer({"type": "rate_damping"}, {"grippers": {"hand": {"frame": "base", "position": [6, 0, 0]}}})
    navigate(sim, 1)
    assert sim.device("craft_hand").capture("client")
    with pytest.warns(OnorbitWarning, match="at 1 s 'client::hull' was latched while its pose was not known"):
        sim.advance(11)
