import math

import pytest
from scenes import joint, limit, link, notes_text, robot, simulate

from onorbit import InputError, OnorbitWarning

NAMES = ["c", "a", "b"]
ROTORS = robot(
    '<link name="world"/>',
    *(link(f"wheel_{name}", 0.5, [0.5] * 3) for name in "abcd"),
    *(joint(name, "world", f"wheel_{name}", "revolute", inner=limit(-2, 2)) for name in "bc"),
    joint("a", "world", "wheel_a"),
    joint("d", "world", "wheel_d", inner='<mimic joint="c"/>'),
)


def exported(names=NAMES, **keys):
    sim = simulate(ROTORS)
    return sim, sim.add_profile("base", "craft").export_joint("rotors", names, **keys)


def test_each_joint_has_its_own_mode_and_offset():
    sim, device = exported(position_offsets=[10, 20, 30], timeout=math.inf)
    assert device.command(
        position=[10.5, None, None], velocity=[None, math.nan, 0.1], effort=[None, 0.25, None], names=NAMES
    )
    sim.advance(8)
    got = device.read()
    assert got.position[:2] == pytest.approx([10.5, 20 + 0.5 * 0.5 * 8**2], abs=1e-4)
    assert got.velocity == pytest.approx([0, 4, 0.1], abs=1e-4)
    assert (got.time, got.effort[1], got.invalid_command) == (8, 0.25, False)
    assert sim.joint("craft::c").position == pytest.approx(0.5, abs=1e-4)


def test_a_position_is_brought_within_the_limits():
    sim, device = exported(["b"], ignore_joint_names=True, timeout=20)
    device.command(position=[50], names=["anything"])
    sim.advance(15)
    assert [*device.read().position, *device.read().effort] == pytest.approx([2, 0], abs=1e-2)


@pytest.mark.parametrize(("keys", "seconds"), [({}, 1.0), ({"timeout": 0.25}, 0.25), ({"timeout": 1e-6}, 0.01)])
def test_a_command_lapses(keys, seconds):
    sim, device = exported(["a"], ignore_joint_names=True, **keys)
    sim.advance(0.3)
    device.command(effort=[0.5])
    sim.advance(3)
    assert [*device.read().velocity, *device.read().effort] == pytest.approx([seconds, 0])


def test_a_controller_renews_its_command_in_time():
    sim, device = exported(["a"], ignore_joint_names=True)
    sim.attach_controller(lambda sim: sim.time > 2.5 or device.command(effort=[0.5]), rate=1)
    sim.advance(6)
    assert device.read().velocity == pytest.approx([3])


def test_a_lapse_leaves_a_later_command_from_elsewhere_alone():
    sim, device = exported(["a", "b"], ignore_joint_names=True)
    device.command(effort=[0.5, 0.01])
    sim.joint("craft::a").set_effort(0.5)
    sim.advance(2)
    assert device.read().effort.tolist() == [0.5, 0]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ({"effort": [1, 1, 1], "velocity": [None, None, 1]}, "'b' was given velocity and effort"),
        ({"effort": [1, 1, math.nan]}, "'b' was given nothing"),
        ({}, "'c' was given nothing"),
        ({"effort": [1, 1]}, "size of 2, but the device's is 3"),
        ({"effort": [[1, 1, 1]]}, "size of 1 × 3"),
        ({"effort": [1, 1, math.inf]}, "infinite"),
        ({"effort": [1, 1, "hard"]}, "not a list of numbers"),
        ({"effort": [1, 1, 1], "names": None}, "has no names"),
        ({"effort": [1, 1, 1], "names": "cab"}, "must name"),
        ({"effort": [1, 1, 1], "names": sorted(NAMES)}, "must name"),
    ],
)
def test_an_invalid_command_applies_nothing_until_a_reset(command, cause):
    sim, device = exported()
    device.command(effort=[2, 2, 2], names=NAMES)
    with pytest.warns(OnorbitWarning, match=cause):
        assert not device.command(**{"names": NAMES} | command)
    assert not device.command(effort=[1, 1, 1], names=NAMES)
    sim.advance(0.1)
    assert (device.state, device.read().invalid_command) == ("INVALID_JOINT_COMMAND", True)
    assert cause in device.error
    assert cause in notes_text(sim)
    assert not device.read().velocity.any()
    device.reset()
    assert device.command(effort=[1, 1, 1], names=NAMES)
    assert (device.state, device.error, device.read().effort.tolist()) == ("RUNNING", None, [1, 1, 1])


def test_a_joint_with_several_coordinates_gives_them_all():
    sim = simulate(robot('<link name="world"/>', link("puck"), joint("table", "world", "puck", "planar")))
    profile = sim.add_profile("base", "craft")
    assert profile.export_joint("all", ["table"]).joint_names == ("table/x", "table/y", "table/yaw")
    assert profile.export_joint("turn", ["craft::table/yaw"]).joint_names == ("craft::table/yaw",)


@pytest.mark.parametrize(
    ("names", "keys", "message"),
    [
        (["craft::aa"], {}, "joint_names: 'craft' has no moving joint 'craft::aa'. Did you mean 'craft::a'"),
        (["a", "craft::a"], {}, "listed twice"),
        (["d"], {}, "mimics"),
        ([], {}, "no joints"),
        (NAMES, {"position_offsets": [1]}, "position_offsets: .* list of 3"),
        (NAMES, {"rate": 0}, "rate: 0 is not a rate"),
    ],
)
def test_bad_exports(names, keys, message):
    with pytest.raises(InputError, match=message):
        exported(names, **keys)
