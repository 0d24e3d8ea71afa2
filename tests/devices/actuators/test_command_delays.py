"""Commands that act some time after they are given."""

import numpy as np
import pytest
from actuator_scenes import BOX, rocket, wheel
from scenes import LOW_ORBIT, rotor, simulate

import onorbit

CMG = {"name": "c", "gimbal_axis": [0, 0, 1], "spin_axis": [0, 1, 0], "momentum": 1, "max_gimbal_rate": 1}
PARTS = {
    "xml": BOX,
    "wheels": [wheel()],
    "cmgs": [CMG],
    "thrusters": [rocket(max_thrust=2)],
    "magnetorquers": [{"name": "m", "axis": [1, 0, 0], "max_dipole": 10}],
}


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_each_kind_acts_after_its_delay_and_another_model_at_once(step):
    delays = {"all": 0.3, "thrusters": 0.5}
    other = PARTS | {"name": "prompt", "position": [9, 0, 0]}
    sim = simulate(PARTS | {"command_delay": delays}, other, orbit=LOW_ORBIT, step=step)
    sim.advance(20)
    before = {model: sim.state[f"{model}::wheels.momentum"][0] for model in sim.models}
    for model in ("craft", "prompt"):
        sim.device(f"{model}::wheels").set_torques([0.01])
        sim.device(f"{model}::cmgs").set_rates([0.1])
        sim.device(f"{model}::thrusters").set([0.5])
        sim.device(f"{model}::magnetorquers").set_dipoles([4])
    sim.advance(0.25)
    assert [sim.device(f"{model}::magnetorquers").read().dipole[0] for model in ("craft", "prompt")] == [0, 4]
    twin = sim.copy()
    for each in (sim, twin):
        each.advance(0.75)
        assert each.device("craft::magnetorquers").read().dipole[0] == 4
        for model, late, later in (("craft", 0.3, 0.5), ("prompt", 0, 0)):
            gained = each.state[f"{model}::wheels.momentum"][0] - before[model]
            assert gained == pytest.approx(0.01 * (1 - late))
            assert each.state[f"{model}::cmgs.angle"][0] == pytest.approx(0.1 * (1 - late))
            assert each.device(f"{model}::thrusters").read().impulse[0] == pytest.approx(1 - later)


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_a_pulse_is_late_and_fires_once(step):
    sim = simulate(PARTS | {"command_delay": 0.4}, step=step)
    sim.advance(5)
    sim.device("craft::thrusters").pulse([0.125])
    impulses = []
    for seconds in (0.4, 0.1, 30):
        sim.advance(seconds)
        impulses.append(sim.device("craft::thrusters").read().impulse[0])
    assert impulses == pytest.approx([0, 0.2, 0.25])


def test_a_joint_waits_where_it_is_for_its_first_command():
    sim = simulate({"xml": rotor(), "root": "fixed", "command_delay": {"servos": 0.2}}, step=0.01)
    [(name, joint)] = sim.joints.items()
    sim.state[f"{name}.position"] = 1.0
    joint.set_effort(1)
    sim.advance(1)
    assert joint.velocity == pytest.approx(0.8 / 0.5)
    sim.state.update({f"{name}.position": 1.0, f"{name}.velocity": 0.0})
    joint.set_position(2)
    sim.advance(0.2)
    assert joint.position == pytest.approx(1, abs=1e-12)
    sim.advance(5)
    assert joint.position == pytest.approx(2, abs=1e-3)


def test_a_standard_controller_is_delayed_too():
    wheels = [wheel(name, axis=axis) for name, axis in zip("xyz", np.eye(3), strict=True)]
    craft = {"xml": BOX, "wheels": wheels, "angular_velocity": [0, 0, 0.1], "command_delay": 0.5}
    sim = simulate(craft, control={"damp": {"type": "rate_damping", "model": "craft"}}, step=0.01)
    sim.advance(0.5)
    assert sim.state["craft.angular_velocity"][2] == pytest.approx(0.1, abs=1e-12)
    sim.advance(0.1)
    assert sim.state["craft.angular_velocity"][2] < 0.0999


@pytest.mark.parametrize(
    ("delay", "message"), [({"wheels": 1}, "has no wheels"), (1e6, "limit"), (-1, "command_delay")]
)
def test_a_delay_that_cannot_work_is_refused(delay, message):
    with pytest.raises(onorbit.InputError, match=message):
        simulate({"xml": BOX, "command_delay": delay})
