"""Arms and bases with default gains, once a latch has given them a load or a foothold."""

import math
import warnings
from pathlib import Path

import numpy as np
import pytest
from scenes import angle_between, joint, limit, link, notes_text, robot, simulate
from scipy.spatial.transform import Rotation

import onorbit
from tests.control.test_flexible_arm import BEAM, STEP_ASIDE
from tests.control.test_flexible_arm import craft as bending_craft
from validation.control_scenes import BENT, arm, controlled, servicer

CANADARM = Path("/work/shared/models/canadarm2/canadarm_description")
ANYWHERE = {"distance": 100, "angle": 4}
MODULE = robot(link("body", 10000, (2e4, 4e4, 4e4), (0, 0, 2.5)))
STATION = robot(link("truss", 4e5, (1e8, 7e7, 1.6e8)))
GEARS = {"*": {"gear_ratio": 100, "motor_inertia": 4e-4, "stiffness": 3e4, "damping": 30}}


def crane(**keys):
    """An arm of 8 m, whose joints give 400 N·m and 0.1 rad/s."""
    limits = dict.fromkeys(range(7), limit(-3, 3, 400, 0.1))
    xml = robot(link("base", keys.pop("mass", 20), keys.pop("inertia", (2, 2, 2))), *arm(scale=4, limits=limits))
    return {"xml": xml, "joint_positions": {f"j{n}": angle for n, angle in enumerate(BENT)}, **keys}


def canadarm(**keys):
    if not CANADARM.is_dir():
        pytest.skip("Canadarm2's files are not here")
    names = ("Base_Joint", "Shoulder_Roll", "Shoulder_Yaw", "Elbow_Pitch", "Wrist_Pitch", "Wrist_Yaw", "Wrist_Roll")
    pose = dict(zip(names, (0.2, 1.2, 0.7, 1.5, 0.6, 1.2, 0.1), strict=True))
    return {"file": str(CANADARM / "models/urdf/SSRMS_Canadarm2.urdf.xacro"), "joint_positions": pose, **keys}


ARMS = {"crane": (crane, "base", "hand"), "canadarm": (canadarm, "Base_SSRMS", "EE_SSRMS")}


def pose_of(sim, name, shift=(0, 0, 0), turn=(0, 0, 0), frame="world"):
    """Return a link's pose in a frame, moved along and about that frame's axes."""
    state, origin, back = sim.link(name).state("world"), np.zeros(3), Rotation.identity()
    if frame != "world":
        seen = sim.link(frame).state("world")
        origin, back = seen.position, Rotation.from_quat(seen.orientation).inv()
    orientation = Rotation.from_rotvec(turn) * back * Rotation.from_quat(state.orientation)
    position = back.apply(state.position - origin) + shift
    return {"frame": frame, "position": position.tolist(), "orientation": orientation.as_quat().tolist()}


def miss(sim, name, target):
    now = pose_of(sim, name, frame=target["frame"])
    return math.dist(now["position"], target["position"]), angle_between(now["orientation"], target["orientation"])


def holding_module(model, end, **keys):
    at = pose_of(simulate(model), f"craft::{end}")
    module = {"name": "module", "xml": MODULE, "position": at["position"], "orientation": at["orientation"]}
    control = {"arm": {"type": "task_space", "model": "craft", "hand": "module::body", "rate": 20, **keys}}
    grippers = model.get("grippers") or {"grip": {"frame": end}}
    return simulate(model | {"grippers": grippers}, module, control=control, step=0.05, tolerance=1e-5)


def berth(sim, settle=30):
    assert sim.device("craft_grip").capture("module::body")
    target = pose_of(sim, "module::body", (-1.0, 0.8, 0.5), (0.1, 0, 0.15))
    sim.device("arm").update(target=target)
    sim.advance(sim.device("arm").read().time_left + settle)
    assert "lost" not in notes_text(sim)
    return miss(sim, "module::body", target)


@pytest.mark.parametrize(
    ("kind", "level"), [("crane", "velocity"), ("crane", "acceleration"), ("crane", "force"), ("canadarm", "velocity")]
)
def test_an_arm_berths_ten_tonnes(kind, level):
    make, _, end = ARMS[kind]
    sim = holding_module(make(root="fixed"), end, level=level)
    unladen = sim.device("arm").gains["bandwidth"]
    assert max(berth(sim)) < 1e-3
    assert sim.device("arm").gains["bandwidth"] < unladen / 4


def test_a_light_craft_moves_a_heavy_load_through_gearboxes_and_a_soft_latch():
    grippers = {"grip": {"frame": "hand", "stiffness": [2e5, 1e5], "damping": [1e4, 2e4]}}
    sim = holding_module(crane(mass=1600, inertia=(900, 1100, 1100), drives=GEARS, grippers=grippers), "hand")
    assert sim.device("craft_grip").capture("module::body")
    target = pose_of(sim, "module::body", (-0.5, 0.4, 0.3), (0.1, 0, 0.1), "craft::base")
    sim.device("arm").update(target=target)
    sim.advance(sim.device("arm").read().time_left + 80)
    assert max(miss(sim, "module::body", target)) < 1e-3


@pytest.mark.parametrize(("kind", "root"), [("crane", "fixed"), ("crane", "free"), ("canadarm", "free")])
def test_an_arm_walks_end_over_end(kind, root):
    make, foot, head = ARMS[kind]
    ends = {"foot": foot, "head": head}
    model = make(root="free", grippers={end: {"frame": name, **ANYWHERE} for end, name in ends.items()})
    common = {"type": "task_space", "model": "craft", "rate": 20, "active": False}
    control = {end: {**common, "hand": name} for end, name in ends.items()}
    station = {"name": "station", "xml": STATION, "root": root, "position": [0, 0, -3]}
    sim = simulate(model, station, control=control, step=0.05, tolerance=1e-5)
    assert sim.device("craft_foot").capture("station::truss")
    start = pose_of(sim, f"craft::{foot}", frame="station::truss")
    for moving, standing in [("head", "foot"), ("foot", "head")] * 2:
        target = pose_of(sim, f"craft::{ends[moving]}", (1.0, 0.5, 0), (0, 0, 0.2), "station::truss")
        sim.device(moving).update(active=True, target=target)
        sim.advance(sim.device(moving).read().time_left + 10)
        assert max(miss(sim, f"craft::{ends[moving]}", target)) < 1e-3
        assert sim.device(f"craft_{moving}").capture("station::truss")
        sim.advance(1)
        sim.device(f"craft_{standing}").release()
    assert miss(sim, f"craft::{foot}", start) == pytest.approx((2 * math.hypot(1, 0.5), 0.4), abs=2e-3)


def test_a_load_beyond_a_beam_comes_to_rest():
    model = bending_craft({"upper": {"beam": BEAM}}, grippers={"grip": {"frame": "pad", **ANYWHERE}})
    load = {"name": "load", "xml": robot(link("body", 200, [20] * 3)), "position": [5.6, 0, 0]}
    keys = {"type": "task_space", "model": "craft", "hand": "pad", "controlled": "position", "target": STEP_ASIDE}
    sim = simulate(model, load, step=0.02, tolerance=1e-4, control={"arm": keys})
    assert sim.device("craft_grip").capture("load::body")
    sim.advance(sim.device("arm").read().time_left)
    tap = sim.device("arm").outputs["status"].tap(10)
    sim.advance(30)
    swings = [part.max() for part in np.array_split(tap.drain().position_error, 3)]
    assert swings[0] > swings[1] > swings[2]
    assert swings[2] < 2e-3


def test_default_servos_follow_the_load_and_given_ones_do_not():
    wheel = robot(link("world", 0), link("a", 1, [2] * 3), joint("j", "world", "a", "revolute", inner=limit(effort=50)))
    load = {"name": "load", "xml": robot(link("body", 1, [998] * 3))}
    for keys in ({"p": 70, "d": 9}, {}):
        sim = simulate({"xml": wheel, "servos": {"j": keys}, "grippers": {"grip": {"frame": "a"}}}, load, step=0.01)
        servo, at_first = sim.joint("craft::j"), sim.joint("craft::j").gains
        assert sim.device("craft_grip").capture("load::body")
        servo.set_position(0.005)
        sim.advance(1)
        assert (servo.gains == at_first) == bool(keys)
    rate = math.sqrt(servo.gains["p"] / 1000)
    assert servo.position == pytest.approx(0.005 * (1 - (1 + rate) * math.exp(-rate)), rel=1e-3)  # critically damped
    sim.device("craft_grip").release()
    sim.advance(0.1)
    assert servo.gains == at_first


def test_a_copy_goes_on_with_the_same_bits():
    wheels = [{"name": "w", "axis": [0, 0, 1], "inertia": 0.1, "max_torque": 1, "max_speed": 600, "speed": 300}]
    sim = holding_module(crane(mass=1600, inertia=(900, 1100, 1100), wheels=wheels), "hand", level="acceleration")
    sim.device("craft_grip").capture("module::body")
    sim.device("arm").update(target=pose_of(sim, "module::body", (0.1, 0, 0)))
    sim.advance(2)
    twin = sim.copy()
    for each in (sim, twin):
        each.advance(2)
    assert pose_of(sim, "craft::hand") == pose_of(twin, "craft::hand")


def stack_in_a_burn(offset, gains=None, **keys):
    """A chaser holds a client five times its mass, and burns with an engine that misses their centre of mass."""
    jets = [
        {"position": np.roll([0, side, 0], axis), "direction": np.roll([sense, 0, 0], axis), "max_thrust": 44}
        for axis in range(3)
        for side in (0.8, -0.8)
        for sense in (1, -1)
    ]
    jets = [{"name": f"jet{number}", "pwm_frequency": 4, **jet} for number, jet in enumerate(jets)]
    engine = {"name": "main", "position": [-1, offset, 0], "direction": [1, 0, 0], "max_thrust": 500}
    bus, boom = link("bus", 1500, (900, 1000, 1200)), link("boom", 50, (1, 60, 60), (2, 0, 0))
    xml = robot(bus, boom, joint("j", "bus", "boom", "revolute", (1, 0, 0), inner=limit(effort=176)))
    grippers = {"grip": {"frame": "boom", "position": [8, 0, 0], "target": "client::body"}}
    client = {"name": "client", "xml": robot(link("body", 7800, (17e3, 125e3, 129e3))), "position": [9, 0, 0]}
    chaser = {"xml": xml, "thrusters": [*jets, engine], "grippers": grippers, **keys}
    sim = simulate(chaser, client, step=0.05, control={"hold": {"type": "attitude", "model": "craft", "gains": gains}})
    sim.attach_controller(lambda sim: sim.device("craft::thrusters").set({"main": 1}), 1)
    return sim


@pytest.mark.parametrize("keys", [{"brakes": "*"}, {"servos": {"*": {}}}, {"brakes": "*", "drives": GEARS}])
def test_attitude_hold_keeps_a_latched_stack_through_a_burn(keys):
    sim = stack_in_a_burn(0.005, **keys)
    tap = sim.device("hold").outputs["status"].tap(1)
    sim.advance(400)
    errors, k = tap.drain().angle_error, sim.device("hold").gains["bandwidth"]
    inertia = 129e3 + 1260 + 50 * 3**2 + 7800 * 9**2 - (50 * 3 + 7800 * 9) ** 2 / 9350
    assert errors.max() < 500 * 0.005 / (inertia * k**2) < 0.02  # what the stiffness alone would leave
    assert errors[-20:].max() < 0.5 * errors.max()


def warnings_of(sim, seconds):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", onorbit.OnorbitWarning)
        sim.advance(seconds)
    return [str(each.message) for each in caught]


def test_a_loop_that_has_lost_its_target_warns_once():
    (text,) = warnings_of(stack_in_a_burn(0.005, {"bandwidth": 0.002}, brakes="*"), 250)
    assert "'hold' has lost its target" in text
    assert "rad from its reference" in text
    far = controlled(controlled="position", target={"frame": "world", "position": [4, 0, 0], "speed": 0.5})
    (text,) = warnings_of(far, 35)
    assert "'arm' has lost its target" in text
    assert "m from its reference" in text


def test_a_payload_s_target_waits_for_the_latch():
    sim = holding_module(crane(root="fixed"), "hand", target={"frame": "world", "offset": {"position": [0.3, 0, 0]}})
    hand = pose_of(sim, "craft::hand")
    target = pose_of(sim, "module::body", Rotation.from_quat(hand["orientation"]).apply([0.3, 0, 0]))
    (text,) = warnings_of(sim, 12)
    assert "no latch joins" in text
    assert max(miss(sim, "craft::hand", hand)) < 1e-9
    assert sim.device("craft_grip").capture("module::body")
    assert warnings_of(sim, 80) == []
    assert max(miss(sim, "module::body", target)) < 1e-3


def berthing_on_estimates(module=MODULE, mass=9000):
    """A floating crane, which knows its own attitude and the module's pose only as they are written."""
    model = crane(mass=1600, inertia=(900, 1100, 1100), grippers={"grip": {"frame": "hand"}})
    at = pose_of(simulate(model), "craft::hand")
    pose = {key: at[key] for key in ("position", "orientation")}
    arm = {"type": "task_space", "model": "craft", "hand": "module::body", "rate": 20, "estimates": {"module": "seen"}}
    arm["assumed"] = {"module": {"mass": mass, "inertia": [2e4, 4e4, 4e4], "center": [0, 0, 2.3]}}
    control = {"seen": {"type": "estimate", "model": "module"}, "arm": arm}
    sim = simulate(model, {"name": "module", "xml": module, **pose}, control=control, step=0.05, tolerance=1e-5)
    sim.device("seen").write(**pose | {"position": np.add(pose["position"], [0, 0.01, 0])})
    assert sim.device("craft_grip").capture("module::body")
    return sim


def test_a_payload_is_berthed_on_estimates_and_misses_by_their_error():
    sim = berthing_on_estimates()
    target = pose_of(sim, "module::body", (-0.5, 0.4, 0.3), frame="craft::base")
    sim.device("arm").update(target=target)
    sim.advance(sim.device("arm").read().time_left + 30)
    found = pose_of(sim, "module::body", frame="craft::base")["position"]
    assert np.subtract(found, target["position"]) == pytest.approx([0, -0.01, 0], abs=1e-3)
    assert "lost" not in notes_text(sim)


def test_default_gains_and_limits_follow_the_assumed_load_and_not_the_true_one():
    def chosen(*given):
        sim = berthing_on_estimates(*given)
        sim.advance(0.1)
        sim.device("arm").update(target=pose_of(sim, "craft::hand", (0.5, 0, 0)))
        return [
            sim.device("arm").read().time_left,
            *sim.device("arm").gains.values(),
            sim.joint("craft::j1").gains["p"],
        ]

    usual = chosen()
    assert chosen(robot(link("body", 100, (20, 40, 40)))) == pytest.approx(usual, rel=1e-3)
    assert chosen(MODULE, 90)[-1] < 0.7 * usual[-1]


@pytest.mark.parametrize("level", ["acceleration", "force"])
def test_an_arm_stows_its_payload_whatever_the_errors_and_jumps_of_its_base_s_estimate(level):
    model = servicer(grippers={"grip": {"frame": "hand"}}, angular_velocity=[0.02, 0.03, 0])
    at = pose_of(simulate(model), "craft::hand")
    load = {"name": "load", "xml": robot(link("body", 300, (60, 80, 100), (0, 0.1, 0.6))), "position": at["position"]}
    arm = {"type": "task_space", "model": "craft", "hand": "load::body", "level": level, "rate": 20}
    control = {"own": {"type": "estimate", "model": "craft"}, "arm": arm | {"estimates": {"craft": "own"}}}
    sim = simulate(model, load | {"orientation": at["orientation"]}, control=control, step=0.05)
    random, misses = np.random.default_rng(1), []

    def navigate(sim):
        own = sim.link("craft::base").state("world")
        velocity, spin = own.velocity + random.normal(0, 0.01, 3), own.angular_velocity
        sim.device("own").write(
            position=own.position + 5, orientation=own.orientation, velocity=velocity, angular_velocity=spin
        )

    sim.attach_controller(navigate, rate=5)
    assert sim.device("craft_grip").capture("load::body")
    target = pose_of(sim, "load::body", (-0.15, 0.2, 0.1), (0, 0.2, 0.1), "craft::base")
    sim.device("arm").update(target=target)
    for _ in range(20):
        sim.advance(1)
        misses.append(max(miss(sim, "load::body", target)))
    assert max(misses[-8:]) < 1e-4
