"""Latches that give way, break, retract and push off, against closed forms."""

import numpy as np
import pytest
from contact_scenes import BODIES, REDUCED, SPRUNG, body, docked, energy, sphere
from scenes import joint, link, robot, simulate
from scipy.spatial.transform import Rotation

import onorbit

TURNED = Rotation.from_rotvec([0.4, -0.9, 0.3])


def seen(sim):
    """The target's position and turn in the craft's frame."""
    own, other = (sim.model(name).state("world") for name in ("craft", "craft1"))
    back = Rotation.from_quat(own.orientation).inv()
    return back.apply(other.position - own.position), back * Rotation.from_quat(other.orientation)


@pytest.mark.parametrize("freedom", ["none", "hinge", "ball"])
@pytest.mark.parametrize("seed", range(2))
def test_undamped_it_keeps_the_energy_that_its_wrench_implies(freedom, seed):
    random = np.random.default_rng(seed)
    moving = {"velocity": 0.3 * random.normal(size=3), "angular_velocity": 0.5 * random.normal(size=3)}
    sim, hand = docked(SPRUNG | {"freedom": freedom, "angle": 4, "orientation": TURNED.as_quat()}, moving)
    before = energy(sim, BODIES)
    for _ in range(5):
        sim.advance(0.77)
        own, other, read = sim.model("craft").state("world"), sim.model("craft1").state("world"), hand.read()
        stored = 0.5 * read.force @ read.force / 2000 + 0.5 * read.torque @ read.torque / 300
        assert energy(sim, BODIES) + stored == pytest.approx(before, rel=1e-4)
        assert 30 * own.velocity + 60 * other.velocity == pytest.approx(60 * moving["velocity"], abs=1e-8)


@pytest.mark.parametrize("springs", [{}, {"stiffness": [1e6, 1e5], "damping": [1e4, 1e3]}], ids=["rigid", "sprung"])
def test_a_hinge_and_a_ball_leave_their_freedom_and_no_more(springs):
    for keys, spin in (({"freedom": "hinge", "axis": [2, 0, 0]}, [0.5, 0.2, 0]), ({"freedom": "ball"}, [0, 0.5, 0])):
        sim, _ = docked(springs | keys, {"angular_velocity": spin})
        sim.advance(2)
        position, turn = seen(sim)
        assert position == pytest.approx([1, 0, 0], abs=1e-5)
        assert turn.as_rotvec() == pytest.approx([1, 0, 0] if keys["freedom"] == "hinge" else [0, 1, 0], abs=0.02)
        assert keys["freedom"] == "ball" or np.linalg.norm(turn.as_rotvec()[1:]) < 1e-5
    sim, _ = docked(springs | {"freedom": "ball", "free_damping": 2}, {"angular_velocity": [0.5, 0, 0]})
    sim.advance(2)
    assert sim.device("craft_hand").read().angular_speed == pytest.approx(0.5 * np.exp(-4 * (1 / 4 + 1 / 9)), rel=1e-4)


@pytest.mark.parametrize("keys", [{}, {"stiffness": [1e6, 1e5], "damping": [1e4, 2e3]}], ids=["rigid", "sprung"])
def test_its_wrench_is_the_weight_that_it_carries_and_a_sensor_agrees(keys):
    arm = robot(link("base"), link("tip", 0), joint("wrist", "base", "tip", "fixed", (1, 0, 0)))
    hand = {
        "frame": "tip",
        "orientation": TURNED.as_quat(),
        "target": "craft1::base",
        "distance": 9,
        "angle": 4,
        **keys,
    }
    craft = {"xml": arm, "root": "fixed", "grippers": {"hand": hand}}
    craft["sensors"] = {"ft": {"type": "force_torque", "joint": "wrist"}}
    load = {"xml": robot(link("base", 5)), "position": [1.3, 0.2, 0], "orientation": [0.6, 0, 0, 0.8]}
    sim = simulate(craft, load, environment={"uniform_gravity": [0, 0, -10]})
    sim.advance(2)
    read, felt, wanted = sim.device("craft_hand").read(), sim.device("craft_ft_sensor").read(), [0, 0, -50, -10, 15, 0]
    assert [*TURNED.apply(read.force), *TURNED.apply(read.torque)] == pytest.approx(wanted, abs=0.01)
    assert [*felt.force, *felt.torque] == pytest.approx(wanted, abs=0.01)
    assert read.physical


def test_a_rigid_latch_says_that_its_load_at_capture_is_not_physical():
    _, hand = docked({}, {"velocity": [0.04, 0, 0]})
    assert hand.latched
    assert not hand.read().physical


@pytest.mark.parametrize("step", [0.5, 0.001, "auto"])
@pytest.mark.parametrize(("limit", "breaks"), [(15, True), (19.8, True), (20.2, False)])
def test_it_breaks_at_its_load_and_keeps_the_energy_that_it_held(step, limit, breaks):
    sim, hand = docked(SPRUNG | {"breaking_load": [limit, None]}, {"velocity": [0.1, 0, 0]}, step=step)
    sim.advance(2)
    assert (hand.read().broken, hand.latched) == (breaks, not breaks)
    if breaks:
        assert hand.read().speed ** 2 == pytest.approx(0.1**2 - limit**2 / 2000 / REDUCED, abs=2e-5)
        assert not hand.read().force.any()


def test_a_rigid_latch_breaks_under_a_torque():
    sim, hand = docked({"breaking_load": [None, 1]}, {"angular_velocity": [0.1, 0, 0]})
    sim.advance(1)
    assert hand.read().broken


@pytest.mark.parametrize("keys", [{}, {"freedom": "ball"}, {"freedom": "hinge"}, {"ignore_roll": True}])
def test_it_retracts_to_a_hard_mate(keys):
    retraction = {"position": [0, 0, -0.2], "speed": 0.05, "angular_speed": 0.1}
    gripper = {"stiffness": [2e4, 3e3], "damping": [900, 200], "distance": 0.2, "angle": 1, "retraction": retraction}
    start = {"position": [1.1, 0.05, 0], "orientation": Rotation.from_rotvec([0.1, 0, 0.3]).as_quat()}
    phases = [{"name": "wait", "duration": 1}]
    phases += [
        {"name": "in", "set": {"craft_hand": {"retract": True}}, "until": {"of": "craft_hand", "measure": "mated"}}
    ]
    sim, hand = docked(gripper | keys, start | {"angular_velocity": [0, 0.05, 0]}, phases=phases)
    tap = hand.outputs["state"].tap()
    sim.advance(60)
    position, turn = seen(sim)
    assert hand.read().mated
    assert position == pytest.approx([1, 0, -0.2], abs=1e-3)
    assert turn.as_rotvec() == pytest.approx([0, 0, 0.3 * keys.get("ignore_roll", 0)], abs=2e-3)
    samples = tap.drain()
    assert 0.04 < samples.speed.max() < 0.051


@pytest.mark.parametrize("keys", [{}, SPRUNG])
@pytest.mark.parametrize("step", [0.5, "auto"])
def test_a_push_off_spring_gives_its_energy_once(keys, step):
    sim, hand = docked(keys | {"push_off": {"stiffness": 500, "stroke": 0.04, "direction": [3, 0, 0]}}, step=step)
    sim.advance(1)
    assert hand.read().speed == 0
    hand.release()
    assert hand.read().force == pytest.approx([-20, 0, 0])
    sim.advance(3)
    hand.release()
    sim.advance(1)
    assert hand.read().speed == pytest.approx(0.04 * np.sqrt(500 / REDUCED), rel=1e-4)


def test_one_that_needs_contact_waits_for_it_and_breaking_frees_no_energy():
    hand = {"frame": "base", "target": "craft1::base", "distance": 1, "speed": 1, "needs_contact": True, **SPRUNG}
    craft = body(sphere(0.2), 40, None, {"stiffness": 1e4}, grippers={"hand": hand | {"breaking_load": [12, None]}})
    sim = simulate(craft, body(sphere(0.2), 40, position=[0.5, 0, 0], velocity=[-0.1, 0, 0]))
    sim.advance(0.99)
    assert not sim.device("craft_hand").latched
    sim.advance(0.04)
    assert sim.device("craft_hand").latched
    sim.advance(2)
    assert sim.device("craft_hand").read().broken
    assert sim.device("craft_hand").read().speed == pytest.approx(0.5 * 0.08, rel=0.02)


@pytest.mark.parametrize("wrist", [0, 1e-3])
@pytest.mark.parametrize("holder", [{"brakes": "*"}, {"drives": {"j": {"brake_torque": 2000}}, "brakes": "*"}, {}])
def test_a_latch_a_brake_and_friction_hold_a_heavy_load_on_a_light_wrist(wrist, holder):
    friction = "" if holder else '<dynamics friction="2000"/>'
    arm = robot(
        link("base", 1000, [500] * 3),
        link("tip", wrist, [1e-7] * 3),
        joint("j", "base", "tip", axis=(1, 0, 0), inner=friction),
    )
    hand = {"frame": "tip", "target": "craft1::base", "distance": 9}
    load = {"xml": robot(link("base", 100, [20] * 3)), "position": [0, 1, 0]}
    craft = {"xml": arm, "root": "fixed", "grippers": {"hand": hand}, **holder}
    sim = simulate(craft, load, environment={"uniform_gravity": [0, 0, -10]})
    sim.advance(10)
    assert sim.model("craft1").state().position == pytest.approx([0, 1, 0], abs=1e-4)
    assert not holder or sim.joint("craft::j").effort == pytest.approx(1000, rel=1e-4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stiffness": [-1, 1]}, r"yaml:\d+: .*stiffness"),
        ({"stiffness": 5}, "stiffness"),
        ({"damping": [1, 1]}, "damping: means nothing to a rigid latch"),
        ({"retraction": {}}, "retraction: means nothing"),
        ({"free_damping": 1}, "needs a `freedom`"),
        ({"axis": [1, 0, 0]}, "belongs to `freedom: hinge`"),
        ({"freedom": "hinge", "axis": [0, 0, 0]}, "axis"),
        ({"breaking_load": [0, 1]}, "breaking_load"),
        ({"needs_contact": True}, "no shape that could touch"),
    ],
)
def test_an_impossible_latch_is_refused(keys, message):
    with pytest.raises(onorbit.InputError, match=message):
        docked(keys)


def test_only_a_latch_with_a_retraction_retracts():
    with pytest.raises(onorbit.InputError, match="cannot retract"):
        docked({})[1].retract()


@pytest.mark.parametrize("step", [0.1, 0.001])
def test_the_load_that_breaks_a_rigid_latch_is_seen(step):
    hand = {"frame": "base", "target": "craft1::base", "breaking_load": [300, None]}
    craft, held = (
        {"xml": robot(link("base", 1000)), "grippers": {"hand": hand}},
        body(sphere(0.2), material={"stiffness": 1e8}),
    )
    demand = {"name": "load", "measure": "force", "of": "craft_hand", "below": 250}
    sim = simulate(
        craft,
        held,
        body(sphere(0.2), 200, position=[0.4234, 0, 0], velocity=[-0.1, 0, 0]),
        step=step,
        requirements=[demand],
    )
    sim.advance(1)
    assert sim.mission.verdicts[0].value == pytest.approx(300, rel=0.01)


def test_a_stiff_damper_on_a_light_wrist_is_followed():
    """The wrist is on a damper, in series with the latch's: the load slows as if by one of 50 N·m·s/rad."""
    arm = robot(
        '<link name="world"/>',
        link("base", 0.01, [1e-5] * 3),
        joint("j", "world", "base", inner='<dynamics damping="75"/>'),
    )
    hand = {"frame": "base", "target": "craft1::base", "stiffness": [1e3, 1e-6], "damping": [100, 150]}
    load = {"xml": robot(link("base", 200, [100] * 3)), "angular_velocity": [0, 0, 0.05]}
    sim = simulate({"xml": arm, "grippers": {"hand": hand}}, load)
    sim.advance(2)
    assert sim.model("craft1").state().angular_velocity[2] == pytest.approx(
        0.05 * np.exp(-1), abs=200 * 1e-6
    )  # a step each
    assert sim.joint("craft::j").velocity == pytest.approx(
        2 / 3 * sim.model("craft1").state().angular_velocity[2], rel=1e-3
    )
    assert not sim.notes
