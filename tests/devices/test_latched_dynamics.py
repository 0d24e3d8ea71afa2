"""A robot's dynamics with what it has latched, against Pinocchio with the payload as a fixed link."""

import numpy as np
import pytest
from scenes import joint, link, robot, simulate
from scipy.spatial.transform import Rotation

from onorbit.base.errors import InputError
from tests.devices.test_dynamics import Reference
from validation.control_scenes import BENT, arm

ANYWHERE = {"distance": 100, "angle": 4, "speed": 100, "angular_speed": 100}
BUS = link("base", 200, (60, 70, 80))


def close(found, expected):
    """A latch gives by about a millionth."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4 * np.abs(expected).max())


def latched(seed, holder="craft", gripper=(), **keys):
    """Return a robot that swings a latched box about, and the same as one tree."""
    random = np.random.default_rng(seed)
    box = link("box", 300, (40, 50, 70), random.normal(size=3) / 3)
    craft = {"xml": robot(BUS, *arm()), "joint_positions": {f"j{n}": angle for n, angle in enumerate(BENT)}}
    other = {"name": "load", "xml": robot(box), "position": random.normal(size=3), **keys}
    other["orientation"] = Rotation.random(random_state=seed).as_quat()
    frame, target = ("hand", "load::box") if holder == "craft" else ("box", "craft::hand")
    (craft if holder == "craft" else other)["grippers"] = {"grip": {"frame": frame, **ANYWHERE, **dict(gripper)}}
    sim = simulate(craft, other, step=0.01)
    assert sim.device(f"{holder}_grip").capture(target)
    hand, held = (sim.link(name).state("world") for name in ("craft::hand", "load::box"))
    back = Rotation.from_quat(hand.orientation).inv()
    turn = (back * Rotation.from_quat(held.orientation)).as_euler("xyz")
    fixing = joint("grasp", "hand", "box", "fixed", back.apply(held.position - hand.position), turn)
    for number, rate in enumerate(random.uniform(-0.3, 0.3, 7)):
        sim.joint(f"craft::j{number}").set_velocity(rate)
    sim.advance(0.6)
    for number in range(7):
        sim.joint(f"craft::j{number}").release()
    sim.advance(0.2)
    return sim, robot(BUS, *arm(), box, fixing)


@pytest.mark.parametrize(("seed", "holder"), [(0, "craft"), (1, "craft"), (2, "load")])
def test_a_payload_counts_as_a_link_until_it_is_released(seed, holder):
    sim, tree = latched(seed, holder)
    dynamics, reference = sim.model("craft").dynamics, Reference(sim, tree, "base")
    close(dynamics.mass_matrix(), reference.mass_matrix())
    close(dynamics.bias_forces(), reference.bias_forces())
    close(dynamics.momentum_matrix(), reference.momentum_matrix())
    close(dynamics.jacobian("load::box"), reference.jacobian("box"))
    close(dynamics.bias_acceleration("load::box"), reference.bias_acceleration("box"))
    sim.device(f"{holder}_grip").release()
    close(dynamics.mass_matrix(), Reference(sim, robot(BUS, *arm()), "base").mass_matrix())
    with pytest.raises(InputError, match="moves no frame 'load::box'"):
        dynamics.jacobian("load::box")


def test_a_latch_that_lets_its_target_turn_gives_no_payload():
    sim, _ = latched(0, gripper={"freedom": "ball"})
    close(sim.model("craft").dynamics.mass_matrix(), Reference(sim, robot(BUS, *arm()), "base").mass_matrix())


def test_an_anchor_and_not_momentum_moves_the_base():
    sim, _ = latched(3, root="fixed")
    dynamics, reference = sim.model("craft").dynamics, Reference(sim, robot(BUS, *arm()), "base")
    held, mass = reference.jacobian("hand"), reference.mass_matrix()
    system = np.block([[mass, held.T], [held, np.zeros((6, 6))]])
    efforts = np.arange(7.0)
    sides = [*(np.r_[np.zeros(6), efforts] - reference.bias_forces()), *-reference.bias_acceleration("hand")]
    accelerations = np.linalg.solve(system, sides)[6:13]
    close(dynamics.generalized_mass_matrix() @ accelerations + dynamics.generalized_bias_forces(), efforts)
    close(dynamics.generalized_jacobian("base") @ reference.u[6:], reference.u[:6])


def test_a_wheel_s_momentum_is_in_the_bias():
    wheels = [{"name": "w", "axis": [0, 0, 1], "inertia": 0.1, "max_torque": 1, "max_speed": 600, "speed": 300}]
    sim = simulate({"xml": robot(BUS, *arm()), "wheels": wheels, "angular_velocity": [0.1, -0.2, 0]})
    dynamics, reference = sim.model("craft").dynamics, Reference(sim, robot(BUS, *arm()), "base")
    close(dynamics.rotor_momentum(), [0, 0, 30])
    close(
        dynamics.bias_forces() - reference.bias_forces(), np.r_[0, 0, 0, np.cross([0.1, -0.2, 0], [0, 0, 30]), [0] * 7]
    )


def test_a_latch_keeps_its_pose_when_a_stiff_servo_changes_its_mode():
    craft = {"xml": robot(BUS, *arm()), "joint_positions": {"j3": 1.5}, "servos": {"j6": {"p": 1e5, "d": 1e3}}}
    load = {"name": "load", "xml": robot(link("box", 300, (40, 50, 70))), "position": [1, 0, 1]}
    sim = simulate(craft | {"grippers": {"grip": {"frame": "hand", **ANYWHERE}}}, load)
    assert sim.device("craft_grip").capture("load::box")
    sim.joint("craft::j6").release()
    sim.advance(0.1)
    assert sim.link("load::box").state("world").position == pytest.approx([1, 0, 1], abs=1e-9)
