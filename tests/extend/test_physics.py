"""Users' own parts against closed forms and conservation laws, as plain Python and compiled."""

import math

import numpy as np
import pytest
from own_parts import BALL, Spring, both_ways, with_parts
from scenes import LOW_ORBIT, history, joint, limit, link, robot, rotor
from scipy.spatial.transform import Rotation

import onorbit
from onorbit import InputError, extend

WHEEL = {"name": "z", "axis": [0, 0, 1], "inertia": 0.01, "max_torque": 1, "max_speed": 600}


@both_ways
@pytest.mark.parametrize("step", [0.01, "auto"])
def test_an_undamped_spring_keeps_its_amplitude(compiled, step):
    spring = {"type": Spring, "stiffness": 2 * math.pi**2, "compiled": compiled}  # 0.5 Hz
    sim = with_parts(BALL, {"spring": spring}, {"position": [1, 0, 0]}, step=step)
    samples = history(sim, 60, 10)
    position, velocity = samples.links[:, 0, 0], samples.links[:, 0, 7]
    assert np.abs(np.hypot(position, velocity / math.pi) - 1).max() < 1e-6
    assert position == pytest.approx(np.cos(math.pi * samples.time), abs=2e-6)
    assert step != "auto" or "automatic steps of up to" in sim.summary_lines()[0]


class Strut(extend.Force):
    """A spring between two offset points, which keeps account of its energy."""

    class Keys(extend.Keys):
        offsets: tuple[tuple[float, float, float], tuple[float, float, float]]

    def __init__(self, keys, setup):
        self.ends = [setup.frame(name, at) for name, at in zip(("ball", "other::ball"), keys.offsets, strict=True)]
        self.work = setup.state("work")

    def evaluate(self, time):
        for index, end in enumerate(self.ends):
            end.force = 3.0 * (self.ends[1 - index].position - end.position)
            self.work.derivative += np.sum(end.force * end.velocity)


@pytest.mark.parametrize("seed", range(4))
def test_forces_at_offset_points_keep_momentum_and_do_the_work_that_energy_says(seed):
    random = np.random.default_rng(seed)
    moments, center = np.array([0.3, 0.4, 0.5]), random.normal(0, 0.2, 3)

    def thrown():
        motion = dict(zip(("position", "velocity", "angular_velocity"), random.normal(0, 0.5, (3, 3)), strict=True))
        return motion | {"orientation": Rotation.random(rng=random).as_quat()}

    strut = {"type": Strut, "offsets": random.normal(0, 0.3, (2, 3)), "compiled": seed > 0}
    sim = with_parts(
        robot(link("ball", 2, moments, center)), {"strut": strut}, thrown(), [thrown() | {"name": "other"}], step=0.002
    )

    def totals():
        linear, angular, energy = np.zeros(3), np.zeros(3), 0.0
        for state in (model.state("world") for model in sim.models.values()):
            turn = Rotation.from_quat(state.orientation)
            spin = turn.apply(moments * turn.inv().apply(state.angular_velocity))
            linear, angular = linear + 2 * state.velocity, angular + spin + 2 * np.cross(state.position, state.velocity)
            energy += state.velocity @ state.velocity + spin @ state.angular_velocity / 2
        return [*linear, *angular, energy - sim.state["craft::strut.work"]]

    first = totals()
    sim.advance(3)
    assert abs(sim.state["craft::strut.work"]) > 1e-3
    assert totals() == pytest.approx(first, abs=1e-8)


class Motor(extend.Actuator):
    """A DC motor with its current as a state: L i' = u − R i − k ω."""

    def __init__(self, keys, setup):
        self.shaft, self.current = setup.joint("j"), setup.state("current", unit="A")
        self.voltage = setup.command("voltage", unit="V", limits=(-24, 24))

    def evaluate(self, time):
        self.current.derivative = (self.voltage.value - 3.0 * self.current.value - self.shaft.velocity) / 1.0
        self.shaft.effort = self.current.value


@both_ways
def test_a_motor_s_current_is_integrated_with_its_joint(compiled):
    sim = with_parts(rotor(0.5), {"motor": {"type": Motor, "compiled": compiled}})
    with pytest.warns(onorbit.OnorbitWarning, match="clamped"):
        sim.device("craft::motor").update(voltage=30)
    sim.advance(1.5)
    # The poles are at −1 and −2.
    assert sim.joint("craft::j").velocity == pytest.approx(24 * (1 - 2 * math.exp(-1.5) + math.exp(-3)), abs=1e-7)
    assert sim.device("craft::motor").read().voltage == 24


class Pulse(extend.Force):
    def __init__(self, keys, setup):
        self.body = setup.frame()

    def evaluate(self, time):
        if 100.3 <= time < 100.6:
            self.body.force = (0, 4.0, 0)


@pytest.mark.parametrize("step", [0.1, "auto"])
def test_a_pulse_between_two_ticks_is_exact_and_no_long_step_misses_it(step):
    sim = with_parts(BALL, {"pulse": {"type": Pulse, "compiled": True}}, step=step)
    sim.advance(200)
    assert sim.state["craft.velocity"] == pytest.approx([0, 0.6, 0], abs=1e-12)


class Accelerometer(extend.Sensor):
    """It has a lag of 0.1 s, and holds a sample of that."""

    update_rate = 5

    def __init__(self, keys, setup):
        self.case, self.filtered = setup.frame("wheel", (2, 0, 0)), setup.state("filtered", np.zeros(3))
        self.held, self.noisy = setup.discrete_state("held", np.zeros(3)), setup.output("noisy", noise=0.1)
        self.raw = setup.output("raw", 3)

    def evaluate(self, time):
        self.raw.value = self.case.rotation.T @ self.case.acceleration
        self.filtered.derivative = (self.raw.value - self.filtered.value) / 0.1

    def update(self, time, period):
        self.held.value = self.filtered.value


@both_ways
def test_a_sensor_sees_accelerations_at_every_stage(compiled):
    sim = with_parts(rotor(), {"meter": {"type": Accelerometer, "compiled": compiled}}, {"joint_velocities": {"j": 3}})
    meter = sim.device("craft::meter")
    with meter.outputs["state"].tap(100) as tap:
        sim.advance(10)
    samples = tap.drain()
    assert samples.raw == pytest.approx(np.tile([-18, 0, 0], (1001, 1)))
    assert samples.filtered[:, 0] == pytest.approx(-18 * (1 - np.exp(-samples.time / 0.1)), abs=1e-5)
    assert np.array_equal(samples.held, samples.filtered[np.arange(1001) // 20 * 20])
    assert samples.noisy.std() == pytest.approx(0.1, rel=0.1)
    assert meter.outputs["state"].rate == 5


class Pid(extend.Controller):
    def __init__(self, keys, setup):
        self.shaft, self.integral = setup.joint("j"), setup.state("integral")
        self.goal, self.effort = setup.command("goal", 1.0), setup.drive("j", "effort")

    def evaluate(self, time):
        self.integral.derivative = self.goal.value - self.shaft.position
        self.effort.value = self.integral.value - 3 * self.shaft.position - 3 * self.shaft.velocity


def test_a_joint_that_a_controller_drives_takes_no_other_mode_until_that_is_off():
    sim = with_parts(rotor(1.0), {"pid": {"type": Pid}})
    shaft = sim.joint("craft::j")
    with pytest.raises(InputError, match="'craft::pid' drives joint 'craft::j' by effort"):
        shaft.set_position(0.5)
    sim.advance(2)
    assert shaft.position == pytest.approx(1 - 5 * math.exp(-2))
    sim.device("craft::pid").update(active=False)
    shaft.set_position(0.5)
    sim.advance(10)
    assert shaft.position == pytest.approx(0.5)


@both_ways
def test_a_controller_is_continuous_and_can_be_switched(compiled):
    sim = with_parts(rotor(1.0), {"pid": {"type": Pid, "compiled": compiled}})
    sim.advance(2)
    shaft = sim.joint("craft::j")
    assert shaft.position == pytest.approx(1 - math.exp(-2) * (1 + 2 + 2), abs=1e-9)  # a triple pole at −1
    sim.device("craft::pid").update(active=False)
    speed, integral = shaft.velocity, sim.state["craft::pid.integral"]
    sim.advance(1)
    assert (shaft.velocity, shaft.effort, sim.state["craft::pid.integral"]) == (speed, 0, integral)
    sim.device("craft::pid").update(active=True, goal=-1)
    sim.advance(30)
    assert shaft.position == pytest.approx(-1)


def test_a_controller_cannot_pass_a_joint_s_effort_limit():
    sim = with_parts(rotor(1.0, limit(effort=0.001), "revolute"), {"pid": Pid})
    assert history(sim, 2).joint_efforts.max() == 0.001


class Detumble(extend.Controller):
    def __init__(self, keys, setup):
        self.spin, self.torques = setup.reading("gyro", "angular_velocity"), setup.drive("wheels", "torques")

    def evaluate(self, time):
        self.torques.value = 0.25 * self.spin.value[2:]


def detumbling(**keys):
    craft = {"wheels": [WHEEL], "sensors": {"gyro": {"type": "imu", "rate": 10}}, "angular_velocity": [0, 0, 1]}
    return with_parts(BALL, {"detumble": Detumble}, craft, **keys)


def test_a_controller_holds_a_sensor_s_samples_and_drives_wheels_however_the_run_is_read():
    sim, read_often = detumbling(), detumbling()
    sim.advance(2)
    for _ in range(50):
        history(read_often, 0.04)
    before = now = 1.0
    for _ in range(20):  # each sample takes away a tenth of the mean over the period before it
        before, now = now, now - 0.1 * (before + now) / 2
    assert sim.state["craft.angular_velocity"][2] == pytest.approx(now)
    assert np.array_equal(np.hstack(list(sim.state.values())), np.hstack(list(read_often.state.values())))


def test_only_one_controller_at_a_time_has_an_actuator():
    damping = {"type": "rate_damping", "torque_from": "wheels"}
    with pytest.raises(onorbit.InputError, match="'damping' commands the wheels of 'craft' too"):
        detumbling(control={"damping": damping})
    sim = detumbling(control={"damping": damping | {"active": False}})
    sim.device("damping").update(active=True)
    assert not sim.device("craft::detumble").active


class Jitter(extend.Force):
    update_rate = 20

    def __init__(self, keys, setup):
        self.body, self.draw = setup.frame(), setup.random(3)

    def evaluate(self, time):
        self.body.force = self.draw.value


def test_random_numbers_are_normal_hold_through_their_period_and_follow_the_seed():
    def forces(seed):
        sim = with_parts(BALL, {"jitter": {"type": Jitter, "compiled": True}}, seed=seed)
        samples = history(sim, 100)
        drawn = samples.wrenches["craft::jitter"][:-1, 0, :3]
        assert sim.state["craft.velocity"] == pytest.approx(drawn.sum(axis=0) * 0.01 / 2)
        return drawn

    first = forces(1)
    assert np.array_equal(first, first[::5].repeat(5, axis=0))
    assert np.cov(first[::5].T) == pytest.approx(np.eye(3), abs=0.1)
    assert np.array_equal(first, forces(1))
    assert not np.isin(first, forces(2)).any()


class Storm(extend.Atmosphere):
    """Air that thickens towards 1e-9 kg/m³ with a lag of 10 s, whatever the height."""

    def __init__(self, keys, setup):
        self.share = setup.state("share")

    def evaluate(self, time):
        self.share.derivative = (1 - self.share.value) / 10

    def density(self, time, position, altitude):
        return 1e-9 * self.share.value if altitude > 1.1e6 else -1.0


@both_ways
def test_an_atmosphere_with_a_state_drags_and_is_recorded(compiled):
    orbit = {"semi_major_axis": 7600, "drag_coefficient": 2, "atmosphere_angular_velocity": 0}
    environment = {"atmosphere": {"type": Storm, "compiled": compiled}}
    sim = with_parts(robot(link("ball", 2, shape='<sphere radius="0.5"/>')), {}, orbit=orbit, environment=environment)
    samples = history(sim, 20, 1)
    expected = 1e-9 * (1 - np.exp(-samples.time / 10))
    assert samples.air_density == pytest.approx(expected, rel=1e-9, abs=1e-24)
    assert sim.orbit.air_density == pytest.approx(expected[-1], rel=1e-9, abs=0)
    drag = np.linalg.norm(samples.wrenches["drag"][:, 0, :3], axis=1)
    assert drag == pytest.approx(expected * 3.986004418e14 / 7.6e6 * math.pi * 0.25, rel=0.01)


class Lookout(extend.Sensor):
    def __init__(self, keys, setup):
        self.frames = tuple(setup.frame(name) for name in ("eci", "lvlh", "arm"))
        self.rows = setup.output("rows", (3, 13))

    def evaluate(self, time):
        for row, frame in enumerate(self.frames):
            self.rows.value[row] = np.concatenate(
                (frame.position, frame.orientation, frame.velocity, frame.angular_velocity)
            )


@both_ways
def test_frames_show_the_orbit_and_the_links(compiled):
    arm = robot(link("base", 10), link("arm"), joint("j", "base", "arm", xyz=(1, 0, 0)))
    sim = with_parts(
        arm, {"eye": {"type": Lookout, "compiled": compiled}}, {"joint_velocities": {"j": 1}}, orbit=LOW_ORBIT
    )
    sim.advance(2)
    eci, lvlh, link_row = sim.device("craft::eye").read().rows
    assert [*eci[:3], *eci[7:10]] == pytest.approx([*-sim.orbit.position, *-sim.orbit.velocity])
    assert lvlh[3:7] == pytest.approx(sim.orbit.orientation)
    assert link_row == pytest.approx(np.hstack(list(vars(sim.link("craft::arm").state("world")).values())))


def test_a_force_torque_sensor_feels_a_part_s_push():
    class Push(extend.Force):
        def __init__(self, keys, setup):
            self.tip = setup.frame("wheel", (0, 2, 0))

        def evaluate(self, time):
            self.tip.force = (0, 0, 5.0)

    sim = with_parts(rotor(), {"push": Push}, {"sensors": {"wrist": {"type": "force_torque", "joint": "j"}}})
    sample = sim.device("craft_wrist_sensor").read()
    assert [*sample.force, *sample.torque] == pytest.approx([0, 0, 5, 10, 0, 0])
