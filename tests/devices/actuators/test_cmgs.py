import math

import numpy as np
import pytest
from actuator_scenes import wheel
from cmg_scenes import BUS, COSINE, INERTIA, REAL_GIMBAL, ROTOR, SINE, cmg, pyramid
from scenes import history, joint, link, robot, simulate, write_scenario

import onorbit
from onorbit import InputError, OnorbitWarning
from validation.rotor_cases import CHECKS


def craft(*cmgs, step=0.01, **keys):
    sim = simulate({"xml": BUS, "cmgs": list(cmgs), **keys}, step=step)
    return sim, sim.device("craft::cmgs")


@pytest.mark.parametrize("check", CHECKS)
def test_rotors_agree_with_their_independent_source(check):
    for case in check():
        assert case.error <= case.limit, case


def test_a_gimbal_turns_its_rotor_right_handedly_at_no_more_than_its_top_rate():
    sim, cmgs = craft(cmg(), root="fixed")
    with pytest.warns(OnorbitWarning, match="clamped"):
        cmgs.set_rates([3])
    sim.advance(2)
    cluster = cmgs.outputs["cluster"].read()
    assert (cmgs.read().angle[0], cmgs.read().rate[0]) == pytest.approx((1, 0.5))
    assert cluster.momentum == pytest.approx([ROTOR * math.cos(1), ROTOR * math.sin(1), 0])
    assert cluster.torque == pytest.approx([0.5 * ROTOR * math.sin(1), -0.5 * ROTOR * math.cos(1), 0])


def test_the_singularity_measure_is_that_of_the_working_gimbals():
    sim, cmgs = craft(*pyramid())

    def measure():
        return cmgs.outputs["cluster"].read().singularity_measure

    assert measure() == pytest.approx(4 * COSINE**2 * SINE / (4 / 3) ** 1.5)
    cmgs.fail("c0", "stuck")
    assert measure() == pytest.approx(2 * COSINE**2 * SINE)
    cmgs.repair("c0")
    sim.state["craft::cmgs.angle"] = [-math.pi / 2, 0, math.pi / 2, 0]
    assert measure() == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize(
    ("keys", "rate"),
    [
        ({"time_constant": 0.4}, 0.5 * (1 - math.exp(-1 / 0.4))),
        ({"max_gimbal_acceleration": 0.2}, 0.2),
        ({"gimbal_inertia": 4, "max_gimbal_torque": 1}, 0.25),
    ],
)
def test_a_real_gimbal_takes_time_to_reach_its_rate(keys, rate):
    sim, cmgs = craft(cmg(**keys), root="fixed", step=0.1)
    cmgs.set_rates([0.5])
    sim.advance(1)
    assert cmgs.read().rate[0] == pytest.approx(rate, rel=1e-4)


def test_a_motor_bears_the_gyroscopic_torque_of_the_craft_s_turn():
    _, cmgs = craft(cmg(), angular_velocity=[0, 0.01, 0])
    assert cmgs.read().gimbal_torque == pytest.approx([-0.01 * ROTOR])


@pytest.mark.parametrize("step", [0.01, "auto"])
@pytest.mark.parametrize("keys", [{}, {"max_gimbal_acceleration": 0.2}, REAL_GIMBAL])
def test_a_gimbal_comes_to_rest_at_its_stop_and_can_leave_it(keys, step):
    sim, cmgs = craft(cmg(gimbal_limits=[-1, 1.234], **keys), root="fixed", step=step)
    cmgs.set_rates([0.5])
    tap = cmgs.outputs["state"].tap(100)
    sim.advance(12)
    batch = tap.drain()
    assert batch.angle.max() == pytest.approx(1.234, abs=1e-9) == batch.angle[-1, 0]
    assert np.abs(np.diff(batch.rate[:, 0])).max() <= 0.01 * keys.get("max_gimbal_acceleration", math.inf) + 1e-9
    cmgs.set_rates([-0.5])
    sim.advance(15)
    assert cmgs.read().angle == pytest.approx([-1])


def test_the_stop_catches_a_gimbal_that_its_motor_cannot_hold():
    weak = cmg(gimbal_limits=[-0.5, 0.5], gimbal_inertia=0.1, max_gimbal_torque=0.1)
    sim, cmgs = craft(weak, angular_velocity=[0, 0.05, 0])
    tap = cmgs.outputs["state"].tap()
    sim.advance(3)
    batch = tap.drain()
    assert batch.rate.max() > 0.5
    assert batch.angle.max() == pytest.approx(0.5, abs=1e-5)
    assert np.abs(batch.gimbal_torque).max() == 0.1


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_faults_begin_on_time_and_end_with_a_repair(step):
    faults = {"a": {"type": "stuck", "time": 2}, "b": {"type": "runaway", "time": 3, "rate": -0.4}}
    sim, cmgs = craft(*(cmg(name, fault=fault) for name, fault in faults.items()), step=step)
    cmgs.set_rates([0.1, 0.1])
    sim.advance(5)
    assert cmgs.read().angle == pytest.approx([0.2, 0.3 - 0.8])
    cmgs.repair("a")
    cmgs.fail("b", "runaway")
    sim.advance(1)
    assert cmgs.read().angle == pytest.approx([0.3, 0], abs=1e-12)


def test_a_dead_rotor_gives_its_momentum_to_the_craft():
    sim, cmgs = craft(cmg(spin_down_time=100, fault={"type": "dead"}), step="auto")
    cmgs.set_rates([0.5])
    sim.advance(100)
    assert cmgs.read().rotor_momentum == pytest.approx([ROTOR / math.e])
    assert sim.link("craft::base").state().angular_velocity == pytest.approx(
        [ROTOR * (1 - 1 / math.e) / INERTIA[0], 0, 0]
    )
    assert sim._engine.long_steps.longest > 100


@pytest.mark.parametrize("seed", range(4))
def test_any_cmgs_and_wheels_on_any_links_keep_the_momentum_with_no_help(seed):
    random = np.random.default_rng(seed)
    xml = robot(link("base", 50, (4, 5, 6)), link("arm", 5, (1, 1, 1)), joint("j", "base", "arm", xyz=(0, 1, 0)))
    kinds = [{}, {"gimbal_inertia": 0.05, "max_gimbal_torque": 0.2}, {"time_constant": 0.2, "gimbal_limits": [-1, 1]}]
    cmgs = [
        cmg(f"c{index}", link=str(random.choice(["base", "arm"])), gimbal_axis=g, spin_axis=np.cross(g, other), **keys)
        | {"momentum": 2, "spin_down_time": 5}
        for index, (keys, (g, other)) in enumerate(zip(kinds * 2, random.normal(size=(6, 2, 3)), strict=True))
    ]
    cmgs[1]["fault"] = {"type": "dead", "time": 2}
    wheels = [wheel(speed=40, friction=0.01, viscous_friction=1e-4)]
    sim = simulate({"xml": xml, "cmgs": cmgs, "wheels": wheels, "angular_velocity": random.normal(size=3) / 10})
    sim.device("craft::cmgs").set_rates(random.uniform(-0.5, 0.5, 6))
    momentum = history(sim, 5).momentum[:, 0, 3:]
    assert np.abs(momentum - momentum[0]).max() < 1e-6
    assert sim.momentum_error.angular < 1e-4


@pytest.mark.parametrize("step", [0.05, "auto"])
def test_a_light_craft_that_is_reopened_again_and_again_goes_on_alike(tmp_path, step):
    cmgs = pyramid(momentum=2, gimbal_limits=[-1, 1])
    cmgs[0] |= {"gimbal_inertia": 0.01, "fault": {"type": "dead", "time": 1}}
    wheels = [wheel(speed=2, friction=0.01, static_imbalance=1e-4)]
    whole, hopping = (craft(*cmgs, xml=robot(link("base")), wheels=wheels, step=step)[0] for _ in range(2))
    for rates in np.random.default_rng(1).uniform(0, 0.5, (5, 4)):
        for sim in (whole, hopping):
            sim.device("craft::cmgs").set_rates(rates)
            sim.advance(1)
        hopping.snapshot().save(tmp_path / "file")
        hopping = onorbit.load_snapshot(tmp_path / "file")
    assert hopping._engine.scene.state.tobytes() == whole._engine.scene.state.tobytes()


def test_a_run_with_cmgs_is_recorded_and_reported(tmp_path):
    phases = [{"name": "turn", "set": {"craft::cmgs": {"rates": {"c[02]": 0.1}}}}]
    path = write_scenario(tmp_path, {"xml": BUS, "cmgs": pyramid()}, duration=2, phases=phases)
    onorbit.run(path, out=tmp_path / "run")
    recording = onorbit.read_recording(tmp_path / "run")
    assert recording["/craft/cmg_states"]["position"][-1] == pytest.approx([0.2, 0, 0.2, 0])
    assert recording["/craft/cmg_states/momentum"]["data"][-1] == pytest.approx(
        [0, 0, 2 * ROTOR * SINE * math.sin(0.2)]
    )
    assert "CMG singularity measure" in (tmp_path / "run/report.html").read_text()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"spin_axis": [1, 0, 1]}, r"spin_axis.*is at 45° to `gimbal_axis`"),
        ({"momentum": 0}, "momentum"),
        ({"gimbal_limits": [1, -1]}, "no room"),
        ({"gimbal_limits": [1, 2]}, "do not hold the first angle"),
        ({"max_gimbal_torque": 1}, "massless gimbal"),
        ({"link": "bas"}, "no link of its model"),
        ({"name": "twin"}, "used twice"),
        ({"fault": {"type": "stuck", "rate": 0.1}}, r"fault.rate.*has no rate"),
        ({"fault": {"type": "runaway", "rate": 1}}, "within ±0.5"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        craft(cmg("twin"), cmg() | keys)


@pytest.mark.parametrize(
    "arguments", [("x", "dead"), ("c", "broken"), ("c", "runaway", math.nan), ("c", "runaway", "1")]
)
def test_a_bad_fault_is_refused(arguments):
    with pytest.raises(InputError):
        craft(cmg())[1].fail(*arguments)
