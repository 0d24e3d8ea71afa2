import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
import pytest
from scenes import LOW_ORBIT, history, joint, limit, link, load_quietly, robot, rotor, simulate, write_scenario

import onorbit
from onorbit.physics import build, guard

BOX = '<box size="0.6 0.6 0.6"/>'
ARM = robot(
    link("base", 20, (2, 3, 4), shape=BOX),
    link("arm", center=(0.3, 0, 0), shape=BOX, shape_at=(0.5, 0, 0)),
    joint("j", "base", "arm", "revolute", (0.5, 0, 0), inner=limit(-1, 1, 5, 0.4) + '<dynamics friction="0.01"/>'),
)


def busy_scene():
    """Contact, friction, limits, a trajectory, a Python controller and drag, all at once."""
    trajectory = {"joints": ["j"], "points": [{"time": 1, "positions": [0.9]}]}
    other = {"xml": ARM, "position": [0.2, 1.0, 0.1], "velocity": [0, -0.2, 0]}
    sim = simulate({"xml": ARM, "trajectories": [trajectory]}, other, orbit={"semi_major_axis": 6700})
    sim.attach_controller(lambda sim: sim.joint("craft1::j").set_effort(-sim.joint("craft::j").position), 25)
    return sim


def bits(sim):
    states = [part.state("world") for part in sim.links.values()]
    return np.concatenate([value for state in states for value in vars(state).values()]).tobytes()


def test_splitting_reading_recording_and_threads_change_no_bit():
    def whole(_):
        sim = busy_scene()
        sim.advance(6)
        return bits(sim)

    sim, rng = busy_scene(), np.random.default_rng(0)
    sim.tap(30)
    for piece in np.diff([0, *sorted(rng.uniform(0, 6, 200)), 6]):
        sim.advance(piece)
        sim.link("craft::arm").wrenches()
    assert sim.time == 6
    assert np.linalg.norm(sim.model("craft").momentum.linear) > 0.5  # they did collide
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(whole, range(2))) == [bits(sim)] * 2


def test_a_long_run_is_the_same_however_it_is_split():
    first, second = (simulate({"xml": ARM, "position": [5, 0, 0]}, orbit=LOW_ORBIT, step=1) for _ in range(2))
    first.advance(2100)
    for seconds in (1023, 1, 1, 1023, 52):
        second.advance(seconds)
        assert second.orbit.altitude > 5e5
    assert bits(first) == bits(second)


def test_advance_stops_at_whole_steps_and_carries_the_rest():
    sim = simulate(rotor())
    times = []
    for _ in range(5):
        sim.advance(0.004)
        times.append(sim.time)
    assert times == [0, 0.01, 0.01, 0.02, 0.02]
    for bad in (-1, float("nan"), float("inf")):
        with pytest.raises(onorbit.InputError):
            sim.advance(bad)


def test_what_is_read_is_a_copy():
    sim = simulate({"xml": ARM, "position": [1, 2, 3]}, orbit=LOW_ORBIT)

    def read():
        base = sim.link("craft::base")
        wrench, momentum = base.wrenches()["gravity_gradient"], sim.model("craft").momentum
        return [
            sim.orbit.position,
            base.state("world").position,
            wrench.force,
            momentum.linear,
            sim.joint("craft::j").axis,
        ]

    before = np.array(read())
    for array in read():
        array[:] = 7
    np.testing.assert_array_equal(read(), before)


def test_unknown_names_list_the_known():
    sim = simulate(ARM)
    with pytest.raises(onorbit.InputError, match="Did you mean 'craft::base'"):
        sim.link("base")
    with pytest.raises(onorbit.InputError, match="world, lvlh, eci"):
        sim.link("craft::base").state("body")


def test_a_tap_outlasts_its_buffer_and_ends_on_the_last_step():
    sim = simulate({"xml": rotor(), "joint_velocities": {"j": 1}})
    samples = history(sim, 200.01, rate=50)
    np.testing.assert_allclose(samples.time, [*np.arange(10001) / 50, 200.01])
    np.testing.assert_allclose(samples.joint_positions[:, 0], samples.time)


CONTROLLERS = """
def push(sim, effort):
    sim.joint("craft::j").set_effort(effort if sim.time < 0.99 else 0)

class Brake:
    def __init__(self, gain):
        self.gain = gain

    def __call__(self, sim):
        wheel = sim.joint("craft1::j")
        wheel.set_effort(-self.gain * wheel.velocity)

def broken(sim):
    if sim.time > 0.45:
        1 / 0
"""


def with_controllers(tmp_path, *controllers):
    (tmp_path / "mine.py").write_text(CONTROLLERS)
    models = rotor(), {"xml": rotor(), "joint_velocities": {"j": 1}}
    return load_quietly(write_scenario(tmp_path, *models, controllers=controllers))


def test_controllers_named_in_the_scenario_run_at_their_own_rates(tmp_path):
    push = {"python": "mine.py:push", "rate": 2, "args": {"effort": 3}}
    sim = with_controllers(tmp_path, push, {"python": "mine.py:Brake", "rate": 10, "args": {"gain": 1}})
    sim.advance(2)
    assert sim.joint("craft::j").velocity == pytest.approx(3 / 0.5)
    assert sim.joint("craft1::j").velocity == pytest.approx((1 - 0.1 / 0.5) ** 20)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"python": "mine.py:psuh"}, "Did you mean 'push'"),
        ({"python": "mine.py:push"}, "cannot be set up.*effort"),
        ({"python": "other.py:push"}, "there is no file"),
        ({"python": "mine.py"}, "file.py:name"),
        ({"python": "mine.py:broken", "rate": 1000}, "step: 0.001"),
    ],
)
def test_a_controller_that_cannot_run_is_refused_at_once(tmp_path, keys, message):
    with pytest.raises(onorbit.InputError, match=rf"controllers\[0\].*{message}"):
        with_controllers(tmp_path, {"rate": 10} | keys)


def test_a_controller_must_be_callable():
    with pytest.raises(onorbit.InputError, match="is not a controller"):
        simulate(rotor()).attach_controller(3, 10)


def test_a_failing_controller_is_reported_with_its_line(tmp_path):
    sim = with_controllers(tmp_path, {"python": "mine.py:broken", "rate": 10})
    with pytest.raises(onorbit.SimulationError, match=r"at 0.5 s: ZeroDivisionError.*mine.py:15"):
        sim.advance(1)


@pytest.mark.parametrize("kind", ["continuous", "prismatic"])
def test_a_diverging_run_names_the_time_the_joint_and_a_mend(kind):
    sim = simulate(rotor(inner='<limit effort="1e300" velocity="1e300" lower="-1e30" upper="1e30"/>', kind=kind))
    wheel = sim.joint("craft::j")
    sim.attach_controller(lambda _: wheel.set_effort(1 - 500 * wheel.velocity), 100)
    for _ in range(2):
        with pytest.raises(onorbit.SimulationError, match=r"diverged at 0.\d+ s: joint 'craft::j'.*lower the gains"):
            sim.advance(10)
    assert np.isfinite(wheel.velocity)


@pytest.mark.skipif(not guard.AVAILABLE, reason="this MuJoCo has no per-thread log handler")
def test_running_out_of_mujoco_memory_raises_and_leaves_the_process_and_folder_alone(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "ARENA_BYTES_PER_LINK", 0)
    messages = []
    for size in range(6_000, 40_000, 2_000):
        monkeypatch.setattr(build, "ARENA_BYTES", size)
        boxes = [{"xml": ARM, "position": [0, 0.7 * n, 0], "velocity": [0, -n, 0]} for n in range(4)]
        try:
            simulate(*boxes).advance(1)
        except onorbit.SimulationError as problem:
            messages.append(str(problem))
        except onorbit.InputError:
            continue
    assert any("stack overflow" in message for message in messages), messages
    assert not list(tmp_path.iterdir())
    with pytest.raises(mujoco.FatalError):  # MuJoCo's own guard is back in place
        mujoco.mj_stateSize(mujoco.MjModel.from_xml_string("<mujoco/>"), -1)


def test_the_loop_runs_without_the_guard(monkeypatch):
    monkeypatch.setattr(guard, "AVAILABLE", False)
    sim = simulate({"xml": rotor(), "joint_velocities": {"j": 1}})
    sim.advance(1)
    assert sim.joint("craft::j").position == pytest.approx(1)


def test_ctrl_c_stops_an_endless_advance_at_a_whole_step():
    sim = simulate({"xml": rotor(), "joint_velocities": {"j": 1e-3}})
    sim.advance(1)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        sim.advance(1e9)
    sim.advance(1)
    assert sim.joint("craft::j").position == pytest.approx(1e-3 * sim.time)
