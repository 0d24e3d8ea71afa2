import dataclasses

import numpy as np
import pytest
from scenes import (
    LOW_ORBIT,
    joint,
    link,
    robot,
    simulate,
)
from sensor_scenes import BALL, WITH_IMU, read

from onorbit import InputError
from validation.sensor_cases import CHECKS, NO_DRAG


@pytest.mark.parametrize("check", CHECKS)
def test_sensors_agree_with_their_independent_source(check):
    for case in check():
        assert case.error <= case.limit, case


def test_reading_and_tapping_change_nothing_and_a_read_equals_its_sample():
    noise = {"stddev": 0.1, "bias_stddev": 0.1, "dynamic_bias_stddev": 0.1, "dynamic_bias_correlation_time": 9}
    sensors = {
        "imu": {"type": "imu", "link": "arm", "angular_velocity_noise": noise, "orientation_noise": noise},
        "gps": {"type": "gps", "horizontal_position_noise": noise},
        "stars": {"type": "star_tracker", "roll_noise": noise},
        "load": {"type": "force_torque", "joint": "j", "force_noise": noise},
        "touch": {"type": "contact", "link": "arm", "force_noise": noise},
        "count": {"type": "encoder", "joint": "j", "position_noise": noise},
    }
    arm = robot(link("base"), link("arm", shape='<sphere radius="0.5"/>'), joint("j", "base", "arm", xyz=(0, 0.2, 0)))

    def start(sensors):
        craft = {"xml": arm, "velocity": [0.5, 0, 0], "angular_velocity": [0.1, 0.2, 0.3], "sensors": sensors}
        return simulate(craft, {"xml": BALL, "position": [1.02, 0, 0]}, orbit=LOW_ORBIT, environment=NO_DRAG, seed=7)

    tapped, polled, bare = start(sensors), start(dict(reversed(sensors.items()))), start({})
    taps = {name: next(iter(tapped.device(f"craft_{name}_sensor").outputs.values())).tap() for name in sensors}
    tapped.advance(0.4)
    bare.advance(0.4)
    batches = {name: tap.drain() for name, tap in taps.items()}
    assert batches["touch"].touching.any()
    for tick in range(41):
        polled.advance(0.01 if tick else 0)
        for name, batch in batches.items():
            for field, value in dataclasses.asdict(read(polled, name)).items():
                if name != "imu" or field == "orientation":  # the rest of a tapped IMU's are means
                    np.testing.assert_array_equal(value, getattr(batch, field)[tick], f"{name}.{field}")
    for sim in (tapped, polled):
        assert (sim.link("craft::arm").state("world").velocity == bare.link("craft::arm").state("world").velocity).all()
    assert all(len(tap.drain().time) == 0 for tap in taps.values())


def test_a_tap_at_no_rate_is_refused():
    with pytest.raises(InputError, match="rate"):
        simulate(WITH_IMU).device("craft_imu_sensor").outputs["imu"].tap(0)
