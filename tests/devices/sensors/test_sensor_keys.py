import json
import subprocess
import sys

import pytest
from scenes import load_quietly, sdf_link, sdf_model, simulate, write_scenario
from sensor_scenes import WITH_IMU, sensor, specs, two_links

from onorbit import InputError
from onorbit.parts.sensors.settings import NoiseKeys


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
    assert found["craft_imu"].settings.angular_velocity_noise[1] == NoiseKeys(stddev=0.7, bias_mean=0.1)
    assert (found["craft_extra"].link, found["craft_extra"].pose.position) == ("craft::tool", (0, 0.5, 1))
    path.write_text(json.dumps(sim._scenario.resolved()))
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


def test_a_bare_noise_may_be_quoted_as_any_number_may():
    sim = simulate({"xml": WITH_IMU, "sensors": {"imu": {"angular_velocity_noise": "1e-5"}}})
    assert specs(sim)["craft_imu"].settings.angular_velocity_noise == (NoiseKeys(stddev=1e-5),) * 3


def test_a_scene_loads_only_the_kinds_that_it_has(tmp_path):
    code = "import onorbit, sys; onorbit.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, write_scenario(tmp_path, WITH_IMU)]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    loaded = {name.removeprefix("onorbit.parts.sensors.") for name in modules}
    assert "imu" in loaded
    assert "gps" not in loaded
    assert not [name for name in loaded if name.startswith("optical")]
