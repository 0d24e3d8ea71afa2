import json
import subprocess
import sys

import numpy as np
import pytest
from scenes import (
    joint,
    link,
    load_quietly,
    notes_text,
    robot,
    sdf_joint,
    sdf_link,
    sdf_model,
    simulate,
    write_scenario,
)

from onorbit.base.errors import InputError
from onorbit.devices.sensors.settings import Noise

GYRO = (
    '<angular_velocity><y><noise type="gaussian"><stddev>0.2</stddev><bias_mean>0.1</bias_mean></noise></y>'
    '<z><noise type="none"><stddev>9</stddev></noise></z></angular_velocity>'
)


def sensor(name, kind, inner=""):
    return f'<sensor name="{name}" type="{kind}">{inner}</sensor>'


def two_links(on_base="", on_tool="", on_joint="", kind="revolute"):
    links = sdf_link("base", inner=on_base), sdf_link("tool", (1, 0, 0), inner=on_tool)
    return sdf_model(*links, sdf_joint("wrist", "base", "tool", kind, xyz=(0, 0.5, 0), inner=on_joint))


WITH_IMU = two_links(sensor("imu", "imu", f"<pose>1 2 3 0 0 0</pose><update_rate>20</update_rate><imu>{GYRO}</imu>"))


def specs(sim):
    return {name.removesuffix("_sensor"): one._spec for name, one in sim.devices.items() if name.endswith("_sensor")}


def test_sdf_gives_the_pose_rate_and_noise():
    sim = simulate(WITH_IMU)
    spec = specs(sim)["craft_imu"]
    assert (spec.link, spec.pose.position, spec.rate) == ("craft::base", (1, 2, 3), 20)
    assert spec.settings.angular_velocity_noise == (Noise(), Noise(stddev=0.2, bias_mean=0.1), Noise())
    assert not sim.notes


def test_a_gazebo_block_gives_old_style_noise_and_its_plugin_s_names():
    noise = "<imu><noise><type>gaussian</type><accel><stddev>0.3</stddev></accel></noise></imu>"
    ros = "<ros><namespace>/demo</namespace><remapping>~/out:=inertial</remapping></ros><frame_name>chip</frame_name>"
    plugin = f'<plugin name="p" filename="libgazebo_ros_imu_sensor.so">{ros}</plugin>'
    touch = sensor(
        "touch", "contact", "<contact><collision>base_fixed_joint_lump__pad_collision_1</collision></contact>"
    )
    blocks = (
        f'<gazebo reference="pad">{sensor("imu", "imu", noise + plugin)}{touch}</gazebo>'
        f'<gazebo reference="bolt">{sensor("load", "force_torque")}</gazebo>'
    )
    pad = link("pad", shape='<sphere radius="1"/>')
    found = specs(simulate(robot(link("base"), pad, joint("bolt", "base", "pad", "fixed"), blocks)))
    assert (found["craft_imu"].topic, found["craft_imu"].frame_id) == ("/demo/inertial", "chip")
    assert found["craft_imu"].settings.linear_acceleration_noise == (Noise(stddev=0.3),) * 3
    assert (found["craft_load"].joint, found["craft_touch"].link) == ("craft::bolt", "craft::pad")


def test_sdf_gives_a_receiver_a_star_tracker_and_an_encoder():
    noise = '<noise type="gaussian"><stddev>2</stddev></noise>'
    gps = sensor("gps", "navsat", f"<navsat><velocity_sensing><vertical>{noise}</vertical></velocity_sensing></navsat>")
    settings = f"<star_tracker><roll>{noise}</roll><sun_exclusion>1</sun_exclusion></star_tracker>"
    stars = f'<sensor name="stars" type="custom" gz:type="star_tracker">{settings}</sensor>'
    found = specs(
        simulate(two_links(gps, stars, sensor("count", "encoder", "<encoder><resolution>3</resolution></encoder>")))
    )
    assert (
        found["craft_gps"].settings.vertical_velocity_noise
        == found["craft_stars"].settings.roll_noise
        == Noise(stddev=2)
    )
    assert (found["craft_stars"].settings.sun_exclusion, found["craft_count"].settings.resolution) == (1, 3)


def test_the_scenario_adjusts_adds_and_switches_off_and_its_resolved_copy_gives_the_same(tmp_path):
    sensors = {
        "imu": {"rate": 50, "link": "tool", "angular_velocity_noise": {"stddev": 0.7}},
        "extra": {"type": "imu", "joint": "craft::wrist", "position": [0, 0, 1], "angular_velocity_noise": [1, 2, 3]},
    }
    path = write_scenario(tmp_path, {"xml": WITH_IMU, "sensors": sensors}, {"xml": WITH_IMU, "sensors": {"imu": False}})
    sim = load_quietly(path)
    found = specs(sim)
    assert list(found) == ["craft_imu", "craft_extra"]
    assert (found["craft_imu"].rate, found["craft_imu"].link) == (50, "craft::tool")
    assert found["craft_imu"].settings.angular_velocity_noise[1] == Noise(stddev=0.7, bias_mean=0.1)
    assert (found["craft_extra"].link, found["craft_extra"].pose.position) == ("craft::tool", (0, 0.5, 1))
    path.write_text(json.dumps(sim.scenario.resolved()))
    again, reseeded = load_quietly(path), load_quietly(path, {"seed": 1, "models.craft.sensors.imu": "off"})
    assert (list(specs(again)), list(specs(reseeded))) == (list(found), ["craft_extra"])
    first, second, third = (one.device("craft_extra_sensor").read().angular_velocity for one in (sim, again, reseeded))
    assert (first == second).all()
    assert (first != third).all()


def test_sensors_of_one_name_are_told_apart_by_their_links():
    imu = sensor("imu", "imu")
    assert list(specs(simulate(two_links(imu, imu)))) == ["craft_base_imu", "craft_tool_imu"]
    assert list(specs(simulate({"xml": two_links(imu, imu), "sensors": {"base::imu": False}}))) == ["craft_tool_imu"]
    nested = sdf_model(
        sdf_link("base", inner=sensor("arm_imu", "imu")), f'<model name="arm">{sdf_link("hand", inner=imu)}</model>'
    )
    assert list(specs(simulate(nested))) == ["craft_arm_imu", "craft_arm_hand_imu"]


def test_copies_of_a_model_have_their_own_noise():
    sim = simulate(WITH_IMU, WITH_IMU)
    assert (
        sim.device("craft_imu_sensor").read().angular_velocity[1]
        != sim.device("craft1_imu_sensor").read().angular_velocity[1]
    )


@pytest.mark.parametrize(
    ("model", "kind", "text"),
    [
        (two_links(sensor("s", "magnetometer")), "ignored", "type 'magnetometer' are not modelled"),
        (two_links(sensor("s", "force_torque")), "warning", "goes on a joint. Declare it inside a <joint>"),
        (two_links(sensor("s", "contact")), "warning", "has no <collision>"),
        (two_links(sensor("s", "imu", "<update_rate>fast</update_rate>")), "warning", "update_rate"),
        (two_links(sensor("s", "imu", "<update_rate>-1</update_rate>")), "warning", "rate: -1.0 is not allowed"),
        (two_links(sensor("s", "imu", f"<imu>{GYRO.replace('0.2', '-1')}</imu>")), "warning", "stddev: -1.0"),
        (two_links(sensor("s", "imu", f"<imu>{GYRO.replace('gaussian', 'pink')}</imu>")), "warning", "'pink'"),
        (two_links(on_joint=sensor("s", "encoder"), kind="fixed"), "warning", "no slide or hinge"),
        (
            two_links("", "", sensor("s", "force_torque"), "fixed").replace("</model>", "<static>1</static></model>"),
            "warning",
            "static",
        ),
    ],
    ids=range(9),
)
def test_a_file_s_sensor_that_cannot_be_set_up_is_left_out_with_a_note(model, kind, text):
    sim = simulate(model)
    [note] = [note for note in sim.notes if "sensor 's'" in note.text]
    assert not specs(sim)
    assert (note.kind, note.where.file.name, bool(note.where.line)) == (kind, "model0.xml", True)
    assert text in note.text


def test_what_is_not_used_is_noted():
    inner = "<update_rate>30</update_rate><imu><colour>red</colour></imu>"
    inner = inner.replace(
        "<imu>", "<imu><orientation_reference_frame><localization>GRAV_UP</localization></orientation_reference_frame>"
    )
    text = notes_text(simulate(two_links(sensor("imu", "imu", inner))))
    assert "<imu/colour> of the sensor 'imu'" in text
    assert "samples at 33.33 Hz" in text
    assert "not in its GRAV_UP reference frame" in text


@pytest.mark.parametrize(
    ("sensors", "key", "text"),
    [
        ({"imy": {"rate": 1}}, "imy", "Did you mean 'imu'"),
        ({"imy": False}, "imy", "no sensor 'imy'"),
        ({"imu": None}, "imu", "write false"),
        ({"imu": 3}, "imu", "keys and values"),
        ({"imu": {"rat": 1}}, "imu.rat", "Did you mean 'rate'"),
        ({"imu": {"rate": 0}}, "imu.rate", "not allowed"),
        ({"imu": {"link": "tol"}}, "imu.link", "Did you mean 'tool'"),
        ({"imu": {"link": "tool", "joint": "wrist"}}, "imu.link", "cannot go with"),
        ({"imu": {"orientation": [0, 0, 0, 0]}}, "imu.orientation", "not a rotation"),
        ({"imu": {"angular_velocity_noise": {"stdev": 1}}}, "imu.angular_velocity_noise.stdev", "'stddev'"),
        ({"imu": {"angular_velocity_noise": [1, 2]}}, "imu.angular_velocity_noise", "too few"),
        ({"imu": {"angular_velocity_noise": True}}, "imu.angular_velocity_noise", "True"),
        (
            {"imu": {"orientation_noise": {"dynamic_bias_stddev": 1}}},
            "imu.orientation_noise.dynamic_bias_correlation_time",
            "missing",
        ),
        ({"new": {"type": "gsp"}}, "new.type", "Did you mean 'gps'"),
        ({"new": {"type": "encoder"}}, "new", "Name its `joint`"),
        ({"new": {"type": "encoder", "link": "tool"}}, "new.link", "goes on a joint"),
        ({"new": {"type": "star_tracker", "sun_exclusion": 30}}, "new.sun_exclusion", "Give radians"),
    ],
)
def test_a_scenario_s_fault_names_its_key(sensors, key, text):
    with pytest.raises(InputError, match=text) as raised:
        simulate({"xml": WITH_IMU, "sensors": sensors})
    assert (raised.value.where.file.name, raised.value.where.key) == ("scenario.yaml", f"models[0].sensors.{key}")


def test_a_fixed_joint_in_a_rigid_loop_has_no_load_to_measure():
    bolts = [sdf_joint(a + b, a, b, "fixed", inner=sensor(a + b, "force_torque")) for a, b in ("ab", "bc", "ac")]
    sim = simulate(sdf_model(*map(sdf_link, "abc"), *bolts))
    assert "its load is not determined" in notes_text(sim)
    assert not specs(sim)


def test_an_encoder_on_a_joint_with_two_axes_gives_both():
    second = "<axis2><xyz>1 0 0</xyz></axis2>" + sensor("count", "encoder")
    sim = simulate({"xml": two_links(on_joint=second, kind="universal"), "joint_positions": {"wrist": [0.1, 0.2]}})
    assert np.array_equal(sim.device("craft_count_sensor").read().position, [0.1, 0.2])


def test_a_scene_loads_only_the_kinds_that_it_has(tmp_path):
    code = "import onorbit, sys; onorbit.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, write_scenario(tmp_path, WITH_IMU)]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    loaded = {name.removeprefix("onorbit.devices.sensors.") for name in modules}
    assert "imu" in loaded
    assert "gps" not in loaded
    assert not [name for name in loaded if name.startswith("optical")]
