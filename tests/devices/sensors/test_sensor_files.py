import pytest
from scenes import joint, link, notes_text, robot, simulate
from sensor_scenes import GYRO, WITH_IMU, sensor, specs, two_links

from onorbit.parts.sensors.settings import NoiseKeys


def test_sdf_gives_the_pose_rate_and_noise():
    sim = simulate(WITH_IMU)
    spec = specs(sim)["craft_imu"]
    assert (spec.link, spec.pose.position, spec.rate) == ("craft::base", (1, 2, 3), 20)
    assert spec.settings.angular_velocity_noise == (NoiseKeys(), NoiseKeys(stddev=0.2, bias_mean=0.1), NoiseKeys())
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
    assert found["craft_imu"].settings.linear_acceleration_noise == (NoiseKeys(stddev=0.3),) * 3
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
        == NoiseKeys(stddev=2)
    )
    assert (found["craft_stars"].settings.sun_exclusion, found["craft_count"].settings.resolution) == (1, 3)


@pytest.mark.parametrize(
    ("model", "kind", "text"),
    [
        (two_links(sensor("s", "air_pressure")), "ignored", "type 'air_pressure' are not modelled"),
        (two_links(sensor("s", "force_torque")), "warning", "goes on a joint. Declare it inside a <joint>"),
        (two_links(sensor("s", "contact")), "warning", "has no <collision>"),
        (two_links(sensor("s", "imu", "<update_rate>fast</update_rate>")), "warning", "update_rate"),
        (two_links(sensor("s", "imu", f"<imu>{GYRO.replace('0.2', '-1')}</imu>")), "warning", "stddev: -1.0"),
        (two_links(sensor("s", "imu", f"<imu>{GYRO.replace('gaussian', 'pink')}</imu>")), "warning", "'pink'"),
        (two_links(on_joint=sensor("s", "encoder"), kind="fixed"), "warning", "no slide or hinge"),
        (
            two_links("", "", sensor("s", "force_torque"), "fixed").replace("</model>", "<static>1</static></model>"),
            "warning",
            "static",
        ),
    ],
    ids=range(8),
)
def test_a_file_s_sensor_that_cannot_be_set_up_is_left_out_with_a_note(model, kind, text):
    sim = simulate(model)
    [note] = [note for note in sim.notes if "sensor 's'" in note.text]
    assert not specs(sim)
    assert (note.kind, note.where.file.name, bool(note.where.line)) == (kind, "model0.xml", True)
    assert text in note.text


def test_a_negative_rate_is_no_limit_as_in_gazebo():
    [spec] = specs(simulate(two_links(sensor("s", "imu", "<update_rate>-1</update_rate>")))).values()
    assert spec.rate is None


def test_what_is_not_used_is_noted():
    inner = "<update_rate>30</update_rate><imu><colour>red</colour></imu>"
    inner = inner.replace(
        "<imu>", "<imu><orientation_reference_frame><localization>GRAV_UP</localization></orientation_reference_frame>"
    )
    text = notes_text(simulate(two_links(sensor("imu", "imu", inner))))
    assert "<imu/colour> of the sensor 'imu'" in text
    assert "samples at 33.33 Hz" in text
    assert "not in its GRAV_UP reference frame" in text
