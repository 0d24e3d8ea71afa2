"""From any moment, a restored, copied or loaded simulation goes on with the same bits as the original."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import link, load_quietly, robot, simulate

import onorbit
from onorbit.examples import example_names, example_path
from tests.snapshots import busy_scene as scene


def check_continuations(sim, folder, seed, moments, seconds, is_busy):
    """Return the files that were saved, each with how to go on from it and what that must give."""
    random, cases, snapshots = np.random.default_rng(seed), [], []
    from_start = scene.play(sim, seed, 2, seconds, is_busy)
    for moment in range(moments):
        scene.play(sim, [seed, moment], 1, seconds, is_busy)
        how = [int(random.integers(2**32)), 3, seconds, is_busy]
        snapshot, twin = sim.snapshot(), sim.copy()
        with ThreadPoolExecutor(1) as pool:
            twins_future = pool.submit(scene.play, twin, *how)
            expected = scene.play(sim, *how)
        assert twins_future.result() == expected
        snapshot.save(path := folder / f"{seed}-{moment}.snapshot")
        cases.append((str(path), how, expected))
        snapshots.append(snapshot)
        sim.restore(snapshot)
        assert sim.time == snapshot.time
    for moment in random.permutation(moments):
        sim.restore(snapshots[moment])
        assert scene.play(sim, *cases[moment][1]) == cases[moment][2]
    for each in (sim, twin):
        each.reset()
        assert scene.play(each, seed, 2, seconds, is_busy) == from_start
    return cases


def test_every_example_and_a_busy_scene_go_on_bit_for_bit(tmp_path):
    cases = []
    for seed, step in enumerate([0.01, "auto"] * 2):
        (folder := tmp_path / f"busy{seed}").mkdir()
        cases += check_continuations(scene.busy_scene(folder, step=step), tmp_path, seed, 5, 2.0, True)
        controlled = load_quietly(scene.write_controlled_scene(folder, step=step))
        cases += check_continuations(controlled, tmp_path, 5 + seed, 3, 1.0, True)
    for seed, (name, step) in enumerate(((name, step) for name in example_names() for step in (None, "auto")), 10):
        sim = load_quietly(example_path(name), step and {"step": step})
        seconds = min(sim._scenario.duration / 20, 10)
        cases += check_continuations(sim, tmp_path, seed, 1, seconds / 4 if name == "humanoid" else seconds, False)

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, scene.__file__, json.dumps([case[:2] for case in cases])]
    fresh = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert fresh.returncode == 0, fresh.stderr
    assert json.loads(fresh.stdout) == [expected for _, _, expected in cases]


@pytest.mark.parametrize("step", [0.01, "auto"])
@pytest.mark.parametrize("write", [scene.write_busy_scene, scene.write_controlled_scene])
def test_no_state_is_left_undeclared(tmp_path, write, step):
    """A simulation that is opened from a file again and again knows nothing but what was declared."""
    whole, hopping = (load_quietly(write(tmp_path, step=step)) for _ in range(2))
    for seed in range(25):
        assert scene.play(hopping, seed, 1, 0.8, seed % 4 > 0) == scene.play(whole, seed, 1, 0.8, seed % 4 > 0)
        hopping.snapshot().save(tmp_path / "file")
        hopping = onorbit.load_snapshot(tmp_path / "file")
        assert differing_arrays(hopping._engine.mechanism.model, whole._engine.mechanism.model) == []


def differing_arrays(model, other):
    arrays = [name for name in dir(model) if isinstance(getattr(model, name), np.ndarray)]
    return [name for name in arrays if getattr(model, name).tobytes() != getattr(other, name).tobytes()]


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_the_step_in_which_a_tank_runs_dry_is_kept(step):
    rocket = {"name": "jet", "direction": [1, 0, 0], "position": [0, 0.1, 0], "max_thrust": 7, "specific_impulse": 3}
    sim = simulate(
        {"xml": robot(link("base")), "tanks": [{"name": "fuel", "propellant": 0.031}], "thrusters": [rocket]}, step=step
    )
    sim.device("craft::thrusters").set([1])
    while sim.device("craft::tanks").read().propellant[0]:
        sim.advance(sim.step)
    assert scene.play(sim.copy(), 0, 1, 1.0, False) == scene.play(sim, 0, 1, 1.0, False)


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_snapshots_and_copies_leave_the_run_as_it_is(tmp_path, step):
    plain, watched = (scene.busy_scene(tmp_path, step=step) for _ in range(2))
    for seed in range(8):
        watched.copy().advance(1)
        watched.restore(watched.snapshot())
        assert scene.play(watched, seed, 1, 2.0, True) == scene.play(plain, seed, 1, 2.0, True)


@pytest.mark.parametrize("kind", ["kepler", "numerical"])
def test_a_long_step_under_way_and_the_next_stretch_of_the_orbit_are_kept(kind):
    craft = {"xml": robot(link("base", 10, (1, 2, 2.5), shape=scene.BALL)), "angular_velocity": [0.01, 0.02, 0]}
    sim = simulate(craft, step="auto", orbit={"type": kind, "semi_major_axis": 6900})
    sim.advance(1000.1234)
    assert sim._engine.long_steps.last_tick > sim._engine.scene.tick + 1
    snapshot, twin = sim.snapshot(), sim.copy()
    expected = scene.play(sim, 0, 4, 60, False)
    assert sim.time > 1024
    sim.restore(snapshot)
    assert scene.play(sim, 0, 4, 60, False) == scene.play(twin, 0, 4, 60, False) == expected
