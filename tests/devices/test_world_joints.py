"""A joint of an SDF world is driven from the entry of its child's model."""

import pytest
from scenes import sdf_joint, sdf_link, simulate

from onorbit import InputError
from onorbit.ros.messages import build_message, ros2_types
from onorbit.ros.table import subscription_table

WORLD = f"""<sdf version="1.11"><world name="w">
<model name="bus">{sdf_link("body", mass=100)}</model>
<model name="dish">{sdf_link("body")}</model>
{sdf_joint("hinge", "bus::body", "dish::body")}
</world></sdf>"""


@pytest.mark.parametrize(
    "keys",
    [
        {"servos": {"hinge": {"target": 0.5}}},
        {"servos": {"*": {"target": 0.5}}},
        {"trajectories": [{"joints": ["hinge"], "points": [{"time": 1, "positions": [0.5]}]}]},
    ],
)
def test_servos_and_trajectories_move_it(keys):
    sim = simulate({"name": "dish", **keys}, world=WORLD)
    sim.advance(4)
    assert sim.joint("hinge").position == pytest.approx(0.5, abs=1e-4)


def test_a_brake_holds_it_against_a_torque():
    sim = simulate({"name": "dish", "brakes": ["hinge"]}, world=WORLD)
    sim.device("dish_body_link").set_wrench(torque=[0, 0, 0.1])
    sim.advance(1)
    assert sim.joint("hinge").position == pytest.approx(0, abs=1e-6)
    assert sim.model("bus").state().angular_velocity[2] == pytest.approx(0.1 / 10.1, rel=1e-4)


@pytest.mark.parametrize(
    ("parent", "child", "owner"),
    [("bus::body", "dish::body", "dish"), ("dish::body", "bus::body", "bus"), ("world", "dish::body", "dish")],
)
def test_it_starts_as_its_childs_entry_says(parent, child, owner):
    world = WORLD.replace(sdf_joint("hinge", "bus::body", "dish::body"), sdf_joint("hinge", parent, child))
    sim = simulate({"name": owner, "joint_positions": {"hinge": 0.5}, "joint_velocities": {"hinge": -0.1}}, world=world)
    sim.advance(2)
    assert sim.joint("hinge").position == pytest.approx(0.3)


@pytest.mark.parametrize("keys", [{"servos": {"hinge": {}}}, {"joint_positions": {"hinge": 0.5}}])
def test_its_parent_does_not_have_it(keys):
    with pytest.raises(InputError, match=r"'bus' has no (moving )?joint 'hinge'"):
        simulate({"name": "bus", **keys}, world=WORLD)


def test_a_ros_controller_takes_it():
    sim = simulate(world=WORLD, ros={"controllers": {"/pointing": {"type": "position", "joint": "hinge"}}})
    subscription = subscription_table(sim)["/pointing/command"]
    subscription.apply(build_message(ros2_types(), subscription.type, {"data": 0.3}))
    sim.advance(4)
    assert sim.joint("hinge").position == pytest.approx(0.3, abs=1e-4)
