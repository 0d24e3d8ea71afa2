import numpy as np
import pytest
from scenes import four_bar, joint, link, notes_text, robot, rotor, sdf_joint, sdf_link, sdf_model, simulate
from scipy.spatial.transform import Rotation
from sensor_scenes import IMU, PUSH, pushed, read, sensor, specs


@pytest.mark.parametrize("direction", ["child_to_parent", "parent_to_child"])
@pytest.mark.parametrize("frame", ["child", "parent", "sensor"])
@pytest.mark.parametrize("held", ["wall", "beam"])
def test_a_cantilever_loads_its_joint_with_its_weight(frame, direction, held):
    """Holding the child makes MuJoCo's tree run against the joint."""
    turned = Rotation.from_euler("xyz", [0.3, 0.5, 0.7])
    beam = sdf_link("beam", mass=3, center=(0.5, 0, 0)).replace("0.0 0.0 0.0 0 0 0", "1 0 0 0.3 0.5 0.7", 1)
    settings = f"<force_torque><frame>{frame}</frame><measure_direction>{direction}</measure_direction></force_torque>"
    sensor = f'<sensor name="load" type="force_torque"><pose>9 9 9 0 0 1</pose>{settings}</sensor>'
    bolt = sdf_joint("bolt", "wall", "beam", "fixed", xyz=(0, 0.2, 0), inner=sensor)
    sim = pushed(sdf_model(sdf_link("wall", mass=2), beam, bolt, sdf_joint("tie", "world", held, "fixed")))
    point = np.add([1, 0, 0], turned.apply([0, 0.2, 0]))
    force, arm = (-3 * PUSH, turned.apply([0.5, -0.2, 0])) if held == "wall" else (2 * PUSH, -point)
    axes = {"child": turned, "parent": Rotation.identity(), "sensor": turned * Rotation.from_rotvec([0, 0, 1])}[frame]
    expected = axes.inv().apply([force, np.cross(arm, force)]) * (1 if direction == "child_to_parent" else -1)
    found = read(sim, "load")
    assert np.allclose([found.force, found.torque], expected, rtol=0, atol=1e-9)


def test_a_driven_joint_carries_its_effort():
    sim = simulate({"xml": rotor(), "sensors": {"load": {"type": "force_torque", "joint": "j", "frame": "parent"}}})
    sim.joint("craft::j").set_effort(0.3)
    sim.advance(0.5)
    assert read(sim, "load").torque == pytest.approx([0, 0, -0.3], abs=1e-12)


def test_the_free_hinges_of_a_loop_carry_no_torque_and_its_links_obey_newton():
    names = ("drive", "pin", "pivot", "closer")
    sensors = {name: {"type": "force_torque", "joint": name} for name in names}
    sensors["imu"] = {"type": "imu", "link": "rocker", "position": [0, 0.4, 0]}
    sim = simulate({"xml": four_bar(), "angular_velocity": [0.5, -0.3, 0.2], "sensors": sensors}, step=1e-3)
    sim.joint("craft::drive").set_effort(0.5)
    sim.advance(0.3)
    found = {name: read(sim, name) for name in names}
    assert [found[name].torque[2] for name in names] == pytest.approx([-0.5, 0, 0, 0], abs=1e-8)
    assert -found["pivot"].force - found["closer"].force == pytest.approx(
        read(sim, "imu").linear_acceleration, abs=1e-5
    )


def test_a_box_at_rest_weighs_on_its_contacts_and_on_the_floor_s_joint():
    shapes = "".join(
        f'<collision name="{name}"><pose>{x} 0 0 0 0 0</pose>'
        "<geometry><box><size>0.4 1 0.2</size></box></geometry></collision>"
        for name, x in (("left", -0.3), ("right", 0.3))
    )
    up = Rotation.align_vectors([PUSH], [[0, 0, 1]])[0]
    sensors = {"all": {"type": "contact", "position": [0, 0.5, 0]}, "left": {"type": "contact", "collisions": "left"}}
    box = {"xml": sdf_model(sdf_link("box", mass=5, inner=shapes)), "sensors": sensors | IMU}
    floor = robot(
        "<link name='world'/>", link("plate", 7, shape='<box size="3 3 0.2"/>'), joint("leg", "world", "plate", "fixed")
    )
    floor_sensors = {"load": {"type": "force_torque", "joint": "leg"}, "touch": {"type": "contact"}}
    level = {"orientation": up.as_quat()}
    sim = pushed(box | level | {"position": up.apply([0, 0, 0.201])}, {"xml": floor, "sensors": floor_sensors} | level)
    before = read(sim, "all")
    assert (before.touching, before.other_link, before.force.any()) == (False, "", False)
    sim.advance(1)
    found, g = read(sim, "all"), np.linalg.norm(PUSH)
    assert (found.touching, found.other_link) == (True, "craft1::plate")
    assert np.allclose([found.force, found.torque], [[0, 0, 5 * g], [-0.5 * 5 * g, 0, 0]], atol=1e-5)
    assert found.position == pytest.approx([0, -0.5, -0.1], abs=1e-4)
    assert 0 < found.depth < 1e-4
    assert read(sim, "left").force[2] == pytest.approx(5 * g / 2, abs=1e-5)
    assert read(sim, "imu").linear_acceleration == pytest.approx([0, 0, g], abs=1e-6)
    assert sim.device("craft1_touch_sensor").read().force == pytest.approx([0, 0, -5 * g], abs=1e-5)
    assert sim.device("craft1_load_sensor").read().force == pytest.approx([0, 0, -12 * g], abs=1e-5)


def test_a_fixed_joint_in_a_rigid_loop_has_no_load_to_measure():
    bolts = [sdf_joint(a + b, a, b, "fixed", inner=sensor(a + b, "force_torque")) for a, b in ("ab", "bc", "ac")]
    sim = simulate(sdf_model(*map(sdf_link, "abc"), *bolts))
    assert "its load is not determined" in notes_text(sim)
    assert not specs(sim)
