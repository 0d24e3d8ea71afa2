"""Hold, latency, dropouts, bias and misalignment, which every kind of sensor has."""

import numpy as np
import pytest
from scenes import link, notes_text, robot, simulate, write_scenario
from scipy.spatial.transform import Rotation
from sensor_scenes import read, two_links

import onorbit

CUBE = robot(link("base", shape='<box size="1 1 1"/>'))


def drifting(kind="odometry", **keys):
    """It moves at 1 m/s, so a position tells when it was measured."""
    return {"xml": CUBE, "velocity": [1, 0, 0], "sensors": {"s": {"type": kind, "rate": 2, **keys}}}


def tapped(sim, rate=None):
    return next(iter(sim.device("craft_s_sensor").outputs.values())).tap(rate)


@pytest.mark.parametrize("step", [0.01, "auto"])
@pytest.mark.parametrize("latency", [0, 0.2, 1.3])
def test_every_reader_gets_a_sample_when_it_arrives_and_not_before(latency, step):
    sim = simulate(drifting(hold=True, latency=latency), step=step)
    tap, seen = tapped(sim), []
    sim.attach_controller(lambda sim: seen.append((sim.time, read(sim, "s"), tap.drain().time.tolist())), 10)
    sim.advance(4)
    for now, sample, arrived in seen:
        measured = np.floor(2 * (now - latency) + 1e-9) / 2
        assert (sample.time, sample.position[0]) == pytest.approx((max(measured, 0),) * 2)
        assert arrived == pytest.approx([measured] if measured >= 0 and abs(now - latency - measured) < 1e-9 else [])


def test_a_late_sample_has_the_noise_of_its_time_and_a_slow_tap_has_some():
    prompt, late = (simulate(drifting(position_noise=0.1, **keys)) for keys in ({}, {"latency": 1}))
    taps = tapped(prompt), tapped(late, 1)
    prompt.advance(5)
    late.advance(6)
    assert np.array_equal(taps[0].drain().position[::2], taps[1].drain().position)


def test_a_start_that_is_set_is_what_the_first_sample_sees():
    sim = simulate(drifting(hold=True))
    sim.state["craft.position"] = [7, 0, 0]
    sim.advance(0.3)
    assert read(sim, "s").position[0] == pytest.approx(7)


def test_dropouts_come_in_spells_at_their_probability_however_a_run_is_split():
    keys = {"rate": 100, "dropout_probability": 0.2, "dropout_duration": 0.05, "outages": [[100, 150]]}
    times = []
    for pieces in (1, 7):
        tap = tapped(sim := simulate(drifting(**keys), step=0.01))
        for _ in range(pieces):
            sim.advance(140 / pieces)
        times.append(tap.drain().time)
    assert np.array_equal(*times)
    assert read(sim, "s").time == times[0][-1] < 100
    assert len(times[0]) / 10_000 == pytest.approx(0.8, abs=0.03)
    assert set(np.unique(np.rint(times[0] * 100) // 5, return_counts=True)[1]) == {5}


@pytest.mark.parametrize(
    "keys", [{"kind": "imu", "angular_velocity_noise": 1}, {"kind": "star_tracker"}, {"kind": "lidar"}]
)
def test_snapshots_copies_and_files_keep_the_samples_that_are_under_way(keys, tmp_path):
    sim = simulate(drifting(latency=1.2, dropout_probability=0.3, **keys) | {"angular_velocity": [0, 0, 0.1]})
    sim.advance(2.1)
    (snapshot := sim.snapshot()).save(tmp_path / "moment")
    twins = [sim.copy(), onorbit.load_snapshot(tmp_path / "moment")]

    def future(sim):
        with tapped(sim) as tap:
            sim.advance(3)
            return repr(tap.drain()), repr(read(sim, "s"))

    expected = future(sim)
    sim.restore(snapshot)
    assert [future(each) for each in (sim, *twins)] == [expected] * 3


def test_a_recording_has_the_samples_that_arrived_under_the_time_of_their_measurement(tmp_path):
    client = {"xml": CUBE, "name": "client", "position": [20, 0, 0]}
    craft = drifting("relative_pose", target="client", latency=0.7, outages=[[1, 2]], position_noise_growth=1e-9)
    craft["sensors"]["r"] = {"type": "range_bearing", "target": "client", "rate": 1, "max_range": 19}
    onorbit.run(write_scenario(tmp_path, craft, client, duration=4), tmp_path / "out")
    recording = onorbit.read_recording(tmp_path / "out")
    pose = recording["/craft/s"]
    assert pose.time.tolist() == [0, 0.5, 2, 2.5, 3]
    assert pose["pose.pose.position"][:, 0] == pytest.approx(20 - pose.time)
    assert recording["/craft/r"]["vector"][[0, 2], 0] == pytest.approx([np.nan, 18], nan_ok=True)
    assert "Range and bearing: range" in (tmp_path / "out/report.html").read_text()


def test_bias_and_misalignment_are_in_the_reading_and_not_in_its_frame():
    spin, error, mount = np.array([0, 0, 0.3]), [0.02, -0.01, 0.03], Rotation.from_rotvec([1, 0.5, 0])
    keys = {"orientation": mount.as_quat(), "misalignment": error, "bias": {"angular_velocity": [1e-3, 0, -2e-3]}}
    sim = simulate(drifting("imu", **keys) | {"angular_velocity": spin})
    expected = (mount * Rotation.from_rotvec(error)).inv().apply(spin) + np.array([1e-3, 0, -2e-3])
    assert read(sim, "s").angular_velocity == pytest.approx(expected)
    [(_, _, pose)] = sim.device("craft_s_sensor")._fixed_frames()
    assert pose.orientation == pytest.approx(mount.as_quat())


def test_a_misaligned_lidar_and_force_torque_sensor_read_in_their_true_axes():
    wall = {"xml": robot(link("base", shape='<box size="2 50 50"/>')), "name": "wall", "position": [11, 0, 0]}
    beam = {"horizontal": {"samples": 1, "min_angle": 0, "max_angle": 0}, "range": {"max": 50}}
    sim = simulate(drifting("lidar", misalignment=[0, 0, 0.2], bias=0.5, **beam), wall)
    assert read(sim, "s").ranges.item() == pytest.approx(10 / np.cos(0.2) + 0.5)
    sensors = {name: {"type": "force_torque", "joint": "wrist"} for name in "ab"}
    sensors["b"]["misalignment"] = [0.1, 0, 0]
    sim = simulate({"xml": two_links(), "sensors": sensors})
    sim.joint("craft::wrist").set_effort(2)
    assert read(sim, "b").torque == pytest.approx(Rotation.from_rotvec([-0.1, 0, 0]).apply(read(sim, "a").torque))


def test_a_latency_between_steps_is_rounded_with_a_warning():
    assert "the latency is 0.01 s" in notes_text(simulate(drifting(latency=0.013), step=0.01))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"latency": 1, "rate": None}, "latency: needs the sensor's `rate`"),
        ({"latency": 1e9}, "latency: is over the limit"),
        ({"dropout_probability": 5}, "dropout_probability"),
        ({"dropout_duration": 5}, "needs `dropout_probability`"),
        ({"outages": [[5, 2]]}, "does not end after it starts"),
        ({"misalignment": [0, 2, 0]}, "Give radians"),
        ({"kind": "gps", "misalignment": [0, 0.1, 0]}, "changes nothing"),
        ({"bias": 1}, "bias: does not say of what"),
        ({"bias": {"positon": 1}}, "position"),
        ({"kind": "gps", "bias": {"vertical_position": [1, 2, 3]}}, "Give one number"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, message):
    with pytest.raises(onorbit.InputError, match=message):
        simulate(drifting(**keys))
