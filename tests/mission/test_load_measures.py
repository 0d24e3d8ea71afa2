import warnings

import numpy as np
import pytest
from load_scenes import BALL, BOOM, SPHERE, hitting, peak_force
from scenes import joint, link, robot, rotor, sdf_joint, sdf_link, sdf_model, simulate
from sensor_scenes import PUSH, pushed

import onorbit

STIFFNESS = 1e5
SOFT = {"measure": "contact_force", "of": "craft"}


def requirements(*conditions):
    """Each keeps its highest value, unless it has `above`."""
    return [{"name": str(at)} | ({} if "above" in one else {"below": 1e9}) | one for at, one in enumerate(conditions)]


def values(sim, seconds):
    sim.advance(seconds)
    return [verdict.value for verdict in sim.mission.verdicts]


def marks(sim):
    return [note for note in sim.notes if "not physical" in note.text]


@pytest.mark.parametrize("name", ["root", "hub"])
def test_a_spinning_boom_pulls_on_its_fixed_and_its_moving_joint(name):
    arm = link("boom", 3, center=(2, 0, 0.5))
    hub = joint("hub", "world", "bus")
    mount = joint("root", "bus", "boom", "fixed", xyz=(1, 0, 0))
    craft = {"xml": robot('<link name="world"/>', link("bus"), arm, hub, mount), "joint_velocities": {"hub": 2}}
    of, pull = {"of": f"craft::{name}"}, 3 * 2**2 * 3
    asked = requirements(
        of | {"measure": "force"},
        of | {"measure": "force", "along": [-5, 0, 0]},
        of | {"measure": "force", "across": [1, 1, 0]},
        of | {"measure": "torque", "along": [0, 1, 0]},
        of | {"measure": "torque", "across": [0, 1, 0]},
    )
    sim = simulate(craft, requirements=asked)
    assert values(sim, 1) == pytest.approx([pull, -pull, pull / 2**0.5, 0.5 * pull, 0], abs=1e-9)
    assert sim.mission.verdicts[1].demand == f"force of {of['of']} along [-5, 0, 0] ≤ 1e+09 N"
    assert all(verdict.physical for verdict in sim.mission.verdicts)


@pytest.mark.parametrize("kind", ["fixed", "ball"])
def test_a_world_s_own_joint_carries_the_weight_of_its_model(kind):
    model = f'<model name="load"><pose>5 0 0 0 0 0</pose>{sdf_link("mass", mass=7)}</model>'
    world = f'<sdf version="1.11"><world name="w">{model}{sdf_joint("tie", "world", "load::mass", kind)}</world></sdf>'
    sim = pushed(world=world, requirements=requirements({"measure": "force", "of": "tie", "along": [0, 0, 1]}))
    assert values(sim, 0.1) == pytest.approx([-7 * PUSH[2]])


def test_a_device_s_vector_and_a_frame_s_offset_are_resolved_too():
    sensors = {"imu": {"type": "imu"}}
    asked = requirements(
        {"measure": "linear_acceleration", "of": "craft_imu_sensor", "along": [0, 1, 0]},
        {"measure": "distance", "of": "craft", "to": "world", "across": [1, 0, 0]},
    )
    sim = pushed({"xml": BALL, "root": "fixed", "position": [9, 3, 4], "sensors": sensors}, requirements=asked)
    assert values(sim, 0.1) == pytest.approx([PUSH[1], 5])


def test_an_impact_s_load_is_the_same_at_the_contact_the_interface_and_the_joint():
    idle = {"xml": BALL, "position": [0, 9, 0]}
    seen = {"of": "craft::boom", "to": "craft1"}
    asked = requirements(
        SOFT | {"to": "craft1"},
        SOFT | {"to": "craft2"},
        seen | {"measure": "interface_force", "along": [0, -1, 0]},
        seen | {"measure": "interface_torque", "along": [0, 0, -1]},
        {"measure": "interface_torque", "of": "craft::bus", "to": "craft1"},
        {"measure": "interface_force", "of": "craft1", "to": "craft", "along": [1, 0, 0]},
        seen | {"measure": "interface_force", "to": "craft2"},
        {"measure": "torque", "of": "craft::root", "along": [0, 0, -1]},
    )
    turned = hitting(STIFFNESS, orientation=[0, 0, 0.5**0.5, 0.5**0.5])
    sim = simulate(BOOM, turned, idle, requirements=asked)
    assert values(sim, 0.3) == pytest.approx(peak_force(STIFFNESS) * np.array([1, 0, 1, 3, 4, 1, 0, 3]), rel=0.01)
    assert all(verdict.physical for verdict in sim.mission.verdicts)
    assert not marks(sim)


@pytest.mark.parametrize(
    "condition",
    [
        SOFT,
        {"measure": "interface_force", "of": "craft", "to": "craft1"},
        {"measure": "torque", "of": "craft::root"},
        {"measure": "force", "of": "craft_cell_sensor"},
        {"measure": "force", "of": "craft_pad_sensor"},
    ],
)
@pytest.mark.parametrize("stiffness", [None, STIFFNESS])
def test_a_load_from_links_with_no_material_is_marked_once(condition, stiffness):
    sensors = {"cell": {"type": "force_torque", "joint": "root"}, "pad": {"type": "contact", "link": "boom"}}
    touching = {"measure": "touching", "of": "craft_pad_sensor"}
    sim = simulate(
        {"xml": BOOM, "sensors": sensors}, hitting(stiffness), requirements=requirements(condition, touching)
    )
    with warnings.catch_warnings(action="error"):
        sim.advance(0.5)
        assert [note.kind for note in marks(sim)] == ["warning"] * (stiffness is None)
        load, touched = sim.mission.verdicts
    assert load.value > 1
    assert load.physical == ("not physical" not in str(load)) == (stiffness is not None)
    assert "physical" not in load.demand
    assert (touched.value, touched.physical) == (1, True)
    assert sim.copy().mission.verdicts[0] == load
    sim.reset()
    assert not marks(sim)


def test_a_soft_contact_elsewhere_leaves_a_joint_s_load_physical():
    away = [{"xml": BALL, "position": [4, 0, 9]}, hitting(position=[4, 0.99, 9])]
    sim = simulate(BOOM, *away, requirements=requirements({"measure": "force", "of": "craft::root"}))
    sim.advance(0.3)
    assert sim.model("craft1").state().velocity[1] < 0
    assert sim.mission.verdicts[0].physical
    assert not marks(sim)


def test_a_rigid_latch_s_catch_is_not_physical():
    gripper = {"hand": {"frame": "boom", "position": [3, 1.2, 0], "target": "craft1", "speed": 1}}
    asked = requirements(
        {"measure": "force", "of": "craft::root"},
        {"measure": "force", "of": "craft_hand"},
        {"measure": "interface_force", "of": "craft", "to": "craft1"},
        {"measure": "distance", "of": "craft_hand"},
        {"measure": "force", "of": "craft::root", "when": "end"},
    )
    sim = simulate({"xml": BOOM, "grippers": gripper}, hitting(gap=0.25), requirements=asked)
    at_joint, *others = values(sim, 1)[:3]
    assert at_joint > 1
    assert others == pytest.approx([at_joint] * 2)
    assert [verdict.physical for verdict in sim.mission.verdicts] == [False, False, False, True, True]


def test_an_interface_has_a_sprung_latch_s_load_from_either_side():
    hand = {"frame": "boom", "position": [3, 1.2, 0], "target": "craft1", "speed": 1, "stiffness": [800, 50]}
    asked = requirements(
        {"measure": "interface_force", "of": "craft::boom", "to": "craft1", "along": [0, -1, 0]},
        {"measure": "interface_torque", "of": "craft::bus", "to": "craft1", "along": [0, 0, -1]},
        {"measure": "interface_force", "of": "craft1", "to": "craft", "along": [0, 1, 0]},
        {"measure": "force", "of": "craft_hand", "along": [0, -1, 0]},
        {"measure": "torque", "of": "craft::root", "along": [0, 0, -1]},
    )
    sim = simulate(
        {"xml": BOOM, "grippers": {"hand": hand | {"damping": [0, 0]}}}, hitting(gap=0.2), requirements=asked
    )
    assert values(sim, 0.15) == pytest.approx(peak_force(800) * np.array([1, 4, 1, 1, 3]), rel=0.01)
    assert not marks(sim)


def test_an_ideal_brake_s_stop_is_not_physical():
    phases = [{"name": "spin", "duration": 0.1}, {"name": "stop", "set": {"craft::j": {"brake": True}}}]
    asked = requirements({"measure": "torque", "of": "craft::j"})
    sim = simulate({"xml": rotor(), "joint_velocities": {"j": 1}}, phases=phases, requirements=asked)
    assert values(sim, 1)[0] > 1
    assert not sim.mission.verdicts[0].physical


LOOP = sdf_model(*map(sdf_link, "abc"), *(sdf_joint(a + b, a, b, "fixed") for a, b in ("ab", "bc", "ac")))


@pytest.mark.parametrize(
    ("model", "condition", "cause"),
    [
        (BOOM, {"measure": "force", "of": "craft::rot"}, "of: there is no joint or device.*craft::root"),
        (BOOM, {"measure": "force", "of": "craft::root", "to": "craft1"}, "to: means nothing"),
        (BOOM, {"measure": "force", "of": "craft::root", "along": [0, 0, 0]}, "along: has no direction"),
        (BOOM, {"measure": "force", "of": "craft::root", "along": [1, 0, 0], "across": [1, 0, 0]}, "cannot go with"),
        (BOOM, SOFT | {"across": [1, 0, 0]}, "across: needs a vector"),
        (BOOM, {"measure": "interface_force", "of": "craft"}, "to: is missing"),
        (BOOM, {"measure": "interface_force", "of": "craft::boom", "to": "craft::bus"}, "to: .* itself"),
        (BOOM, {"measure": "interface_force", "of": "lvlh", "to": "craft"}, "of: 'lvlh' is on no model"),
        ({"xml": BOOM, "root": "free"}, {"measure": "force", "of": "craft::stand"}, "of: .* carries nothing"),
        (LOOP, {"measure": "torque", "of": "craft::bc"}, "of: .* loop of fixed joints"),
    ],
)
def test_a_load_that_cannot_be_measured_is_refused(model, condition, cause):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+.*{cause}"):
        simulate(model, robot(link("base", shape=SPHERE)), requirements=requirements(condition))
