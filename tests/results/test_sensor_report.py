import numpy as np
import pytest
from actuator_scenes import BOX
from scenes import LOW_ORBIT, joint, link, load_quietly, robot, write_scenario

from onorbit.results.recording import read_recording
from onorbit.results.report.sensors import sensor_sections
from onorbit.results.run import run

ARM = robot(link("base", 100, [50] * 3, shape='<box size="1 1 1"/>'), link("arm"), joint("j", "base", "arm"))


def charts_of(folder, model, **keys):
    result = run(load_quietly(write_scenario(folder, model, duration=2, **keys)), folder / "run")
    assert "<h2>Sensors</h2>" in result.report.read_text(encoding="utf-8")
    (section,) = sensor_sections(read_recording(result.folder))
    return {chart.title: {curve.label: curve.y for curve in chart.curves} for chart in section.charts}


def test_each_kind_is_plotted(tmp_path):
    sensors = {"imu": {"type": "imu"}, "gps": {"type": "gps"}, "pad": {"type": "contact"}}
    sensors |= {"load": {"type": "force_torque", "joint": "j"}, "count": {"type": "encoder", "joint": "j"}}
    sensors["stars"] = {"type": "star_tracker", "sun_exclusion": 0, "earth_exclusion": 0}
    model = {"xml": ARM, "sensors": sensors, "frame": "world", "angular_velocity": [0, 0, 0.1]}
    charts = charts_of(tmp_path, model | {"joint_velocities": {"j": 0.3}}, orbit=LOW_ORBIT)
    kinds = list(dict.fromkeys(title.partition(":")[0] for title in charts))
    assert kinds == ["IMU", "GPS", "Star tracker", "Encoder", "Force-torque", "Contact"]
    assert charts["IMU: angular velocity"]["imu z"] == pytest.approx(np.degrees(0.1))
    assert charts["Star tracker: turn since its first reading"]["stars"][-1] == pytest.approx(np.degrees(0.2))
    assert charts["Encoder: position"]["j"][-1] == pytest.approx(0.6)
    assert charts["GPS: altitude"]["gps"][0] == pytest.approx(LOW_ORBIT["semi_major_axis"] - 6378.137, abs=0.01)
    assert not charts["Contact: is touching"]["pad"].any()


def test_many_sensors_share_their_charts_and_one_with_no_reading_says_so(tmp_path):
    sensors = {f"imu{n}": {"type": "imu", "position": [n, 0, 0]} for n in range(40)} | {"gps": {"type": "gps"}}
    charts = charts_of(tmp_path, {"xml": BOX, "sensors": sensors, "angular_velocity": [0, 0, 0.1]})
    assert list(charts) == ["IMU: specific force", "IMU: angular velocity", "GPS: has a fix"]
    assert [values[-1] for values in charts["IMU: specific force"].values()] == pytest.approx(0.1**2 * np.arange(40))
    assert not charts["GPS: has a fix"]["gps"].any()
