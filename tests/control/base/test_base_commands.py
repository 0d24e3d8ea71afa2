"""How base controllers are set up, switched and commanded."""

from types import SimpleNamespace as Fields

import numpy as np
import pytest

from onorbit.base.errors import InputError
from onorbit.ros.table import subscription_table
from tests.base_craft import (
    ARMED_BUS,
    BLADES,
    GOAL,
    ON_OFF,
    TURNED,
    base,
    fans,
    fly,
    rockets,
    wheels,
)
from tests.scenes import LOW_ORBIT, angle_between, history


def test_one_takes_over_from_another_and_the_last_closes_the_valves():
    control = {"c": {"type": "flight", "target": GOAL}, "d": {"type": "rate_damping", "active": False}}
    sim = fly({}, control=control)
    sim.advance(3)
    sim.device("d").update(active=True)
    sim.advance(1)
    assert not sim.device("c").active
    assert sim.device("craft::thrusters").read().thrust.any()
    sim.device("d").update(active=False)
    sim.advance(0.1)
    assert not sim.device("craft::thrusters").read().thrust.any()


def test_splitting_reading_and_copying_change_no_bit():
    def start():
        craft = {
            "xml": ARMED_BUS,
            "thrusters": rockets(**ON_OFF),
            "wheels": wheels(),
            "joint_velocities": {"shoulder": 0.1},
        }
        return fly({"type": "flight", "target": GOAL | {"noise": {"position": 0.01}}}, craft, orbit=LOW_ORBIT)

    whole, split = start(), start()
    whole.advance(12)
    history(split, 3.35, rate=20)
    split.device("c").read()
    split = split.copy()
    split.advance(8.65)
    np.testing.assert_array_equal(split._engine.scene.state, whole._engine.scene.state)


@pytest.mark.parametrize(
    ("controller", "craft", "message"),
    [
        ({"type": "flight"}, {"thrusters": [], "wheels": wheels()}, "has no thrusters"),
        ({"type": "attitude"}, {"thrusters": []}, "has no wheels or thrusters"),
        ({"type": "attitude", "torque_from": "wheels"}, {}, "has no wheels"),
        ({"type": "attitude", "unloading": 0.1}, {}, "turns no wheels"),
        ({"type": "flight", "thrusters": ["t0", "x*"]}, {}, r"thrusters\[1\]: there is no thruster 'x\*'"),
        ({"type": "attitude", "thrusters": "t0"}, {"wheels": wheels()}, "fires no thrusters"),
        ({"type": "attitude", "target": {"frame": "eci"}}, {}, "Write `world`"),
        ({"type": "attitude", "facing": "craft"}, {}, "like {frame: client}"),
        ({"type": "attitude", "rate": 1e-12}, {}, "control.c.rate: 1e-12 is not a rate"),
        ({"type": "attitude"}, {"root": "fixed"}, "does not float"),
        ({"type": "attitude", "controlled": "pose"}, {}, "type: flight"),
        ({"type": "attitude", "link": "tip"}, {"xml": ARMED_BUS}, "not fixed to the base"),
        ({"type": "attitude", "gains": {"bandwidth": 50}}, {}, "too high"),
        ({"type": "attitude", "facing": {"frame": "nowhere"}}, {}, "no frame 'nowhere'"),
        ({"type": "attitude", "facing": {"frame": "lvlh", "axis": [0, 0, 0]}}, {}, "no direction"),
        ({"type": "flight", "controlled": "position", "facing": {"frame": "lvlh"}}, {}, "does not turn"),
        ({"type": "flight"}, {"thrusters": fans(thrust=BLADES)}, "give no thrust"),
        ({"type": "rate_damping", "frame": "nowhere"}, {}, "no frame 'nowhere'"),
    ],
)
def test_bad_keys_are_refused(controller, craft, message):
    with pytest.raises(InputError, match=message):
        fly(controller, craft)


def test_one_controller_can_push_while_another_turns():
    control = {
        "c": {"type": "flight", "controlled": "position", "target": {"position": GOAL["position"]}},
        "d": {"type": "attitude", "target": {"orientation": TURNED}},
    }
    sim = fly({}, {"wheels": wheels(), "thrusters": rockets(watchdog=0.01)}, control=control)
    sim.advance(150)
    np.testing.assert_allclose(base(sim).position, GOAL["position"], atol=1e-5)
    assert angle_between(base(sim).orientation, TURNED) < 1e-5


def test_it_runs_with_automatic_steps():
    sim = fly({"type": "flight", "target": GOAL}, step="auto", orbit=LOW_ORBIT)
    sim.advance(100)
    np.testing.assert_allclose(base(sim).position, GOAL["position"], atol=1e-4)


def test_a_target_comes_over_its_topic():
    sim = fly({"type": "flight"})
    inputs = subscription_table(sim)
    point, turn = Fields(x=1, y=0, z=0), Fields(**dict(zip("xyzw", TURNED, strict=True)))
    inputs["/control/c/target"].apply(
        Fields(header=Fields(frame_id="lvlh"), pose=Fields(position=point, orientation=turn))
    )
    sim.advance(80)
    np.testing.assert_allclose(base(sim).position, [1, 0, 0], atol=1e-4)
    assert angle_between(base(sim).orientation, TURNED) < 1e-4


def test_two_controllers_may_not_turn_one_axis_even_with_other_actuators():
    control = {"c": {"type": "attitude"}, "d": {"type": "rate_damping", "active": False}}
    sim = fly({}, {"wheels": wheels()}, control=control)
    sim.device("d").update(active=True)
    assert not sim.device("c").active
