"""A simulation that is dropped frees its memory with no help from the garbage collector."""

import gc
import subprocess
import sys
import weakref

import psutil
import pytest
from own_parts import Spring, with_parts
from scenes import link, load_quietly, robot, rotor, simulate

import onorbit
from tests.snapshots.busy_scene import write_controlled_scene

BOX = robot(link("box", 10, (1, 2, 2.5), shape='<box size="1 1 1"/>'))
DIVERGING = {"xml": BOX, "position": [9, 0, 0], "angular_velocity": [1e5, 6e4, 3e4]}


@pytest.fixture(autouse=True)
def _no_collector():
    gc.disable()
    yield
    gc.enable()


def watch(sim):
    """Every view of MuJoCo's arrays keeps its data alive, so this tells when the last has gone."""
    return weakref.ref(sim._engine.data)


def example(name):
    return load_quietly(onorbit.example_path(name))


class Holder:
    def __init__(self, sim):
        self.joint, self.device = next(iter(sim.joints.values())), next(iter(sim.devices.values()))

    def __call__(self, sim):
        sim.log("angle", self.joint.position)


def recorded(folder):
    onorbit.run(sim := example("capture"), folder / "run", 0.1)
    return sim


def with_cameras(folder):
    onorbit.run(sim := example("inspection"), folder / "run", 0.1, report=False)
    return sim


def copied(_folder):
    (twin := example("capture").copy()).reset()
    return twin


def reopened(folder):
    example("cubesat").snapshot().save(folder / "kept.snapshot")
    return onorbit.load_snapshot(folder / "kept.snapshot")


def with_a_controller_that_holds_handles(_folder):
    sim = example("cubesat")
    sim.attach_controller(Holder(sim), 10)
    sim.tap(10)
    sim.restore(sim.snapshot())
    sim.advance(0.2)
    return sim


def with_a_controller_from_a_file(folder):
    (folder / "hold.py").write_text("def hold(sim):\n    sim.joint('craft::j').set_effort(1)")
    sim = simulate(rotor(), controllers=[{"python": f"{folder}/hold.py:hold", "rate": 10}])
    sim.advance(1)
    sim.reset()
    return sim


def with_a_part_in_plain_python(_folder):
    (sim := with_parts(BOX, {"spring": {"type": Spring, "stiffness": 1}})).advance(0.1)
    return sim


def diverged(_folder):
    sim = simulate(DIVERGING)
    for _ in range(2):
        with pytest.raises(onorbit.SimulationError):
            sim.advance(1)
    return sim


@pytest.mark.parametrize(
    "make",
    [
        *(recorded, with_cameras, copied, reopened, diverged),
        *(with_a_controller_that_holds_handles, with_a_controller_from_a_file, with_a_part_in_plain_python),
    ],
)
def test_it_is_freed_at_once(make, tmp_path_factory):
    make(tmp_path_factory.mktemp("first"))  # libraries keep the frames under which they are imported, or compile
    sim = make(tmp_path_factory.mktemp("second"))
    data = watch(sim)
    del sim
    assert data() is None


def test_a_joint_that_is_kept_can_still_be_read_and_then_frees_the_rest():
    for _ in range(2):  # the first may compile
        sim = simulate({"xml": rotor(), "joint_velocities": {"j": 0.5}})
        sim.advance(2)
        joint, data = sim.joint("craft::j"), watch(sim)
        del sim
        assert joint.position == pytest.approx(1)
        del joint
    assert data() is None


def test_whatever_is_kept_stays_whole(tmp_path):
    def flown():
        sim = load_quietly(path)
        sim.advance(0.5)
        return sim

    path = write_controlled_scene(tmp_path)
    whole = flown()
    for name, device in whole.devices.items():
        for key, output in device.outputs.items():
            read = flown().device(name).outputs[key].read
            assert repr(read()) == repr(output.read())
    mission, state, snapshot = flown().mission, flown().state, flown().snapshot()
    assert (mission.verdicts, repr(dict(state))) == (whole.mission.verdicts, repr(dict(whole.state)))
    snapshot.save(tmp_path / "kept.snapshot")
    assert onorbit.load_snapshot(tmp_path / "kept.snapshot").time == 0.5


def test_a_controller_that_holds_its_simulation_can_read_it_to_the_last():
    class Logger:
        def __call__(self, sim):
            self.sim = sim

        def __del__(self):
            times.append(self.sim.time)

    sim, times = simulate(BOX), []
    sim.attach_controller(Logger(), 1)
    sim.advance(2)
    del sim
    gc.collect()
    assert times == [2]


def test_a_small_scene_reserves_little_address_space():
    kept = [simulate(BOX)]
    before = psutil.Process().memory_info().vms
    kept += [simulate(BOX) for _ in range(20)]
    assert psutil.Process().memory_info().vms - before < 20 * 40 * 2**20


def test_one_that_outlives_its_module_goes_quietly(tmp_path):
    (tmp_path / "box.urdf").write_text(BOX)
    script = """import warnings, onorbit
warnings.showwarning = lambda *_: None  # which keeps this script's names to the very end
sim = onorbit.load({"models": [{"file": "box.urdf"}]})"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True).stderr == b""
