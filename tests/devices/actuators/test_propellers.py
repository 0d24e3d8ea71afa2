import math
from dataclasses import replace

import numpy as np
import pytest
from actuator_scenes import WATER, as_declared
from scenes import link, notes_text, robot
from scipy.integrate import solve_ivp

from onorbit import InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.environment.medium import Medium
from onorbit.model.actuators import (
    Actuators,
    BessaRotor,
    FluidThrust,
    InstantRotor,
    LagRotor,
    PiRotor,
    Propeller,
    QuadraticThrust,
    Rocket,
    TableThrust,
    YoergerRotor,
)

D = 0.2
PLAIN = Propeller("p", "base", IDENTITY, D, 100.0, InstantRotor(), FluidThrust(0.5, 0.3, 0.05))
BARGE = robot(link("base", 1e12, [1e12] * 3))


def running(setpoint, medium=WATER, seconds=0.01, keys=None, **changes):
    sim = as_declared(Actuators((replace(PLAIN, **changes),)), medium, BARGE, **keys or {})
    sim.device("craft::thrusters").set([setpoint])
    sim.advance(seconds)
    return sim, sim.device("craft::thrusters").read()


@pytest.mark.parametrize("seed", range(10))
def test_thrust_and_torque_follow_the_advance_ratio(seed):
    random = np.random.default_rng(seed)
    setpoint, speed, current = random.uniform(-1, 1, 3)
    right, inverted = (bool(bit) for bit in random.integers(2, size=2))
    medium, keys = replace(WATER, current=(current, 0.3, 0.0)), {"velocity": [speed, 0, 0.2]}
    sim, sample = running(setpoint, medium, keys=keys, right_handed=right, inverted=inverted)
    omega = 100 * setpoint * (-1 if inverted else 1)
    n = omega / math.tau * (1 if right else -1)
    advance = (speed - current) / (n * D)
    thrust = 1000 * D**4 * n * abs(n) * ((0.5 if n > 0 else 0.3) - 0.5 * advance)
    torque = 1000 * D**5 * n * abs(n) * 0.05 * (1 - advance) * (-1 if right else 1)
    assert [sample.speed[0], sample.thrust[0], sample.torque[0]] == pytest.approx([omega, thrust, torque])
    assert sample.impulse[0] == pytest.approx(0.01 * thrust)
    assert sim.model("craft").momentum.angular[0] == pytest.approx(0.01 * torque)


def test_an_offset_propeller_pushes_and_turns_its_link():
    sim, sample = running(1, pose=Pose.from_rpy([2, 0, 0], [0, 0, math.pi / 2]))
    linear, angular = sim.model("craft").momentum
    assert 100 * linear == pytest.approx([0, sample.thrust[0], 0], abs=1e-6)
    assert 100 * angular == pytest.approx([0, sample.torque[0], 2 * sample.thrust[0]], abs=1e-6)


@pytest.mark.parametrize(
    ("model", "thrusts"),
    [
        (QuadraticThrust(2e-3, 1e-3), [-10, -0.1, 0.2, 20]),
        (QuadraticThrust(2e-3, 1e-3, -400, 50), [-9.6, 0, 0.1, 19.9]),
        (TableThrust((-50, 0, 20, 200), (-7, 0, 2, 20)), [-7, -1.4, 1, 10]),
    ],
)
def test_thrust_curves(model, thrusts):
    for right in (True, False):
        sim, _ = running(0, thrust=model, right_handed=right)
        thrusters, sign = sim.device("craft::thrusters"), 1 if right else -1
        for setpoint, thrust in zip((-1, -0.1, 0.1, 1), thrusts, strict=True):
            thrusters.set([setpoint])
            assert thrusters.read().thrust[0] == pytest.approx(sign * thrust)
        assert thrusters.thrust_limits[0] == pytest.approx([sign * thrusts[0], sign * thrusts[-1]])


def pi_rate(speed, integral):
    return (0.2 * (60 - speed) + 0.1 * min(integral, 30) - 1000 * D**5 * 0.05 * (speed / math.tau) ** 2) / 0.05


@pytest.mark.parametrize(
    ("rotor", "rate"),
    [
        (LagRotor(0.3), lambda speed, _: (60 - speed) / 0.3),
        (YoergerRotor(0.04, 2), lambda speed, _: 2 * 60 - 0.04 * speed**2),
        (BessaRotor(0.5, 0.3, 0.02, 4, 2), lambda speed, _: (60 * 4 / 2 - 0.3 * speed - 0.02 * speed**2) / 0.5),
        (PiRotor(0.05, 0.2, 0.1, 30), pi_rate),
    ],
)
def test_rotors_spin_up_as_their_equations_say(rotor, rate):
    sim, sample = running(0.6, seconds=0.5, rotor=rotor)
    solution = solve_ivp(lambda _, y: [rate(*y), 60 - y[0]], (0, 0.5), [0, 0], rtol=1e-10, atol=1e-10)
    assert sample.speed[0] == pytest.approx(solution.y[0, -1], rel=1e-6)
    thrusters = sim.device("craft::thrusters")
    thrusters.set([-1])
    sim.advance(60)
    assert thrusters.read().thrust[0] == pytest.approx(thrusters.thrust_limits[0, 0], rel=1e-3)


@pytest.mark.parametrize("rotor", [InstantRotor(), LagRotor(0.2), YoergerRotor(0.04, 2), PiRotor(0.05, 0.2, 1, 300)])
def test_the_steady_thrust_of_a_partial_setpoint_is_what_the_rotor_settles_at(rotor):
    sim, sample = running(0.4, seconds=20, rotor=rotor)
    [member] = sim.device("craft::thrusters")._rig.members
    assert member.steady_thrust(0.4) == pytest.approx(sample.thrust[0], rel=1e-6)


@pytest.mark.parametrize("rotor", [LagRotor(1e-5), PiRotor(1e-5, 1, 0.5, 20), YoergerRotor(50, 5000)])
def test_a_rotor_far_quicker_than_the_step_settles_and_is_noted(rotor):
    sim, sample = running(1, seconds=30, rotor=rotor)
    assert sample.speed[0] == pytest.approx(100, rel=1e-4)
    assert "quicker than a step" in notes_text(sim)


def test_a_rotor_stops_at_its_highest_speed_and_raw_setpoints_are_not_scaled():
    _, sample = running(50, seconds=5, rotor=YoergerRotor(0, 10), max_speed=200, normalized=False)
    assert (sample.setpoint[0], sample.speed[0]) == (50, 200)
    with pytest.raises(InputError, match="nothing slows"):
        running(0, rotor=YoergerRotor(0, 10))


@pytest.mark.parametrize("thrust", [PLAIN.thrust, QuadraticThrust(1, 1), TableThrust((0, 100), (0, 5))])
def test_no_thrust_in_vacuum_or_out_of_the_water(thrust):
    sim, sample = running(1, Medium(), thrust=thrust)
    assert (sample.speed[0], sample.thrust[0], sample.torque[0]) == (100, 0, 0)
    assert "no thrust in vacuum" in notes_text(sim)
    sea = replace(WATER, up=(0.0, 0.0, -1.0), surface=0.0)
    assert running(1, sea, thrust=thrust, pose=Pose((0, 0, -0.01)))[1].thrust[0] == 0
    assert running(1, sea, thrust=thrust, pose=Pose((0, 0, 0.01)))[1].thrust[0] > 0


def test_an_air_propeller_works_above_the_water_and_a_water_one_weakly_in_air():
    air, sea = Medium("air", 1.204), replace(WATER, surface=-1.0)
    in_air = running(1, air)[1].thrust[0]
    assert in_air == pytest.approx(running(1)[1].thrust[0] * 1.204e-3)
    assert running(1, sea, fluid="air")[1].thrust[0] == pytest.approx(in_air / 1.204)  # Stonefish's air is 1 kg/m³
    assert running(1, air, fluid="water", thrust=QuadraticThrust(1, 1))[1].thrust[0] == pytest.approx(12.04)


def test_propellers_and_rockets_share_one_vector():
    rocket = Rocket("r", "base", IDENTITY, 3.0)
    sim = as_declared(
        Actuators((rocket, replace(PLAIN, thrust=QuadraticThrust(1e-3, 1e-3)), replace(rocket, name="s"))), WATER
    )
    thrusters = sim.device("craft::thrusters")
    thrusters.set([0.5, -1, 1])
    sim.advance(0.01)
    assert thrusters.read().thrust == pytest.approx([1.5, -10, 3])
    assert thrusters.setpoint_limits.tolist() == [[0, 1], [-1, 1], [0, 1]]
    with pytest.raises(InputError, match="0 for a propeller"):
        thrusters.pulse([0, 1, 0])
