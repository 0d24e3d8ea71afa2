"""Base controllers on craft that bend and slosh: default gains, input shaping and notches."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.base.errors import InputError
from tests.base_craft import INERTIA, MASS, base, fly, rockets, statuses, wheels
from tests.flexible_scenes import rod
from tests.scenes import joint, link, notes_text, robot

ACTUATORS = {
    "wheels": ({"thrusters": [], "wheels": wheels(max_torque=10, inertia=0.1)}, {}),
    "slow wheels": ({"thrusters": [], "wheels": wheels(max_torque=10, inertia=0.1)}, {"rate": 5}),
    "throttled": ({}, {}),
    "pulsed": ({"thrusters": rockets(pwm_frequency=10, rise_time=0.02)}, {}),
    "slowly pulsed": ({"thrusters": rockets(pwm_frequency=2)}, {}),
}
HOLD = {"frame": "world"}
OPEN_LOOP = {"bandwidth": 1e-6}
ANGLE, SPEED, ACCELERATION = 0.3, 0.06, 0.09
SLEW = HOLD | {"orientation": Rotation.from_rotvec([0, 0, ANGLE]).as_quat()}
SLEW |= {"angular_speed": SPEED, "angular_acceleration": ACCELERATION}


def mode(frequency, share, damping_ratio=0.0, axis=5):
    """It has this free-free frequency and damping ratio, and holds this share of the mass or of an inertia."""
    participation = np.eye(6)[axis] * math.sqrt(share * (MASS, MASS, MASS, *INERTIA)[axis])
    root = math.sqrt(1 - share)
    return {"frequency": frequency * root, "damping_ratio": damping_ratio * root, "participation": participation}


def flexible(*modes, actuators="wheels", kind="attitude", step=0.01, **keys):
    craft, rate = ACTUATORS[actuators]
    craft = craft | {"orientation": [0, 0, 0, 1], "links": {"base": {"modes": list(modes)}} if modes else {}}
    target = {} if kind == "rate_damping" else {"target": HOLD}
    return fly({"type": kind, **target, **rate, **keys}, craft, step=step)


def growth(sim, seconds, device="craft_base_flexure"):
    """The vibration's greatest energy in the last fifth of that time, over that in the first."""
    tap = sim.device(device).outputs["state"].tap(1 / sim.step)
    sim.advance(seconds)
    fifths = np.array_split(tap.drain().energy, 5)
    return fifths[-1].max() / fifths[0].max()


def rung(sim, seconds):
    sim.state["craft_base_flexure.rates"] = [0.003]
    return growth(sim, seconds)


def ringing_after_slew(sim, frequency, share):
    """The amplitude with which the base swings, from the energy of a free mode. The slew has ended by then."""
    sim.advance(sim.device("c").read().time_left + 0.05)
    [position], [rate] = sim.state["craft_base_flexure.coordinates"], sim.state["craft_base_flexure.rates"]
    return math.hypot(position, rate / (math.tau * frequency)) * math.sqrt(share / INERTIA[2])


def plain_ringing(frequency, share):
    """g·|A(ω)| / ω, where A is the spectrum of two parabolic pulses of acceleration, one forwards and one back."""
    omega, ramp = math.tau * frequency, 1.5 * SPEED / ACCELERATION
    x = omega * ramp / 2
    spectrum = SPEED * 3 * (math.sin(x) - x * math.cos(x)) / x**3 * 2 * math.sin(omega * ANGLE / SPEED / 2)
    return share / (1 - share) * abs(spectrum) / omega


@pytest.mark.parametrize("actuators", ACTUATORS)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.85])
def test_default_gains_let_a_lightly_damped_mode_die_away(actuators, share):
    for frequency in (0.05, 0.3, 1.3, 3.5, 8.3, 13.6):
        sim = flexible(mode(frequency, share, 0.003), actuators=actuators, step=0.02 if "pulsed" in actuators else 0.01)
        seconds = min(max(20, 30 / frequency), 200)
        own_decay = 0.003 * math.tau * frequency  # of which feedback must leave 60 %
        assert rung(sim, seconds) < math.exp(-2 * 0.6 * own_decay * 0.8 * seconds), frequency


@pytest.mark.parametrize(("kind", "axis"), [("flight", 0), ("rate_damping", 5)])
def test_so_do_those_of_the_position_and_of_rate_damping(kind, axis):
    for frequency in (0.1, 1.3, 1.7, 8):
        assert rung(flexible(mode(frequency, 0.8, 0.003, axis), actuators="slowly pulsed", kind=kind), 60) < 1


@pytest.mark.parametrize("actuators", ["slow wheels", "pulsed"])
@pytest.mark.parametrize("frequency", [0.1, 0.5, 1.3, 3])
def test_the_reaction_that_is_fed_forward_does_not_feed_a_beam(actuators, frequency):
    xml = robot(link("base", MASS, INERTIA), rod("boom", 10, 3), joint("root", "base", "boom", "fixed", (0.5, 0, 0)))
    stiffness = (math.tau * frequency / 3.516) ** 2 * 10 * 3**3
    beam = {"length": 3, "bending_stiffness": stiffness, "torsional_stiffness": 1e3, "damping_ratio": 0.005}
    craft, rate = ACTUATORS[actuators]
    craft = craft | {"xml": xml, "links": {"boom": {"beam": beam | {"max_frequency": 7 * frequency}}}}
    sim = fly({"type": "attitude", "target": HOLD, **rate}, craft | {"angular_velocity": [0, 0, 0.002]})
    assert growth(sim, max(15, 6 / frequency), "craft_boom_flexure") < 0.7


def test_a_mode_that_the_base_barely_feels_leaves_the_gains_alone():
    def drift(*modes):
        sim = flexible(*modes, actuators="throttled")
        sim.attach_controller(lambda _: sim.device("craft_base_link").set_wrench((0, 0, 0), (0, 0, 0.1)), 20)
        return statuses(sim, 20).angle_error.max()

    assert drift(mode(0.05, 0.01)) == pytest.approx(drift(), rel=0.01)
    assert drift(mode(0.05, 0.5, axis=0)) == pytest.approx(drift(), rel=0.01)  # which only a force excites
    assert drift(mode(0.05, 0.5)) > 20 * drift()


def test_a_bandwidth_that_is_given_is_kept_with_a_warning():
    sim = flexible(mode(3.5, 0.5, 0.003), actuators="slow wheels", gains={"bandwidth": 1})
    assert "at 1 rad/s, the loop answers too late for the mode of 'craft::base' at 3.5 Hz" in notes_text(sim)
    assert rung(sim, 10) > 10
    sim = flexible(mode(0.2, 0.5), gains={"bandwidth": 0.2})
    assert not sim.notes
    sim.device("c").update(gains={"bandwidth": 1})
    [note] = sim.notes
    assert note.is_warning
    assert "comes near the mode of 'craft::base' at 0.2 Hz" in note.text


def test_the_modes_are_found_anew_with_what_has_been_latched():
    """Closed form: a mode that holds m of a free mass M rings at its clamped frequency over √(1 − m / M)."""
    hand = {"grippers": {"hand": {"frame": "base"}}, "links": {"base": {"modes": [mode(0.5, 0.5, axis=0)]}}}
    other = {"name": "other", "xml": robot(link("body", 3 * MASS, INERTIA))}
    sim = fly({"type": "flight", "shaping": "zv", "gains": {"position_bandwidth": 1e-6}}, hand, [other])
    move = {"position": [0.5, 0, 0], "speed": 0.05, "acceleration": 0.015}
    assert sim.device("craft_hand").capture("other::body")
    sim.advance(2)
    [found] = sim.model("craft").natural_modes()
    assert found.frequency == pytest.approx(0.5 * math.sqrt(0.5 / (1 - 0.5 / 4)))
    sim.device("c").update(target=move)
    assert sim.device("c").read().time_left == pytest.approx(15 + 0.5 / found.frequency, abs=0.01)


@pytest.mark.parametrize("frequency", [0.3, 0.52])
def test_a_plain_slew_rings_as_the_closed_form_says(frequency):
    sim = flexible(mode(frequency, 0.4), gains=OPEN_LOOP, target=SLEW)
    assert ringing_after_slew(sim, frequency, 0.4) == pytest.approx(plain_ringing(frequency, 0.4), rel=0.005)


@pytest.mark.parametrize(("shaper", "order"), [("zv", 1), ("zvd", 2)])
@pytest.mark.parametrize("ratio", [0.7, 0.9, 1.0, 1.2])
def test_a_shaped_slew_leaves_the_closed_form_s_share_of_that(shaper, order, ratio):
    sim = flexible(mode(0.3, 0.4), gains=OPEN_LOOP, target=SLEW, shaping={"type": shaper, "frequency": 0.3 / ratio})
    assert sim.device("c").read().time_left == pytest.approx(6 + order * ratio / 0.3 / 2)
    share = ringing_after_slew(sim, 0.3, 0.4) / plain_ringing(0.3, 0.4)
    assert share == pytest.approx(abs(math.cos(math.pi * ratio / 2)) ** order, abs=0.002)


def test_a_shaper_allows_for_damping():
    def left(shaping):
        return ringing_after_slew(
            flexible(mode(0.3, 0.4, 0.1), gains=OPEN_LOOP, target=SLEW, shaping=shaping), 0.3, 0.4
        )

    given = {"type": "zv", "frequency": 0.3}
    assert max(left(given | {"damping_ratio": 0.1}), left("zv")) < 0.01 * left(given)


@pytest.mark.parametrize("actuators", ["wheels", "pulsed"])
@pytest.mark.parametrize("shaper", ["zv", "zvd"])
def test_shaping_finds_the_modes_that_ring_with_the_loop_closed(actuators, shaper):
    def energy_left(**keys):
        slew = SLEW | {"angular_acceleration": 0.04, "angular_speed": 0.03, "orientation": [0.1, 0, 0.1, 0.98995]}
        sim = flexible(mode(0.35, 0.2, 0.003), mode(0.6, 0.1, 0.003, 3), actuators=actuators, target=slew, **keys)
        sim.advance(sim.device("c").read().time_left)
        return sim.device("craft_base_flexure").read().energy

    assert energy_left(shaping=shaper) < 0.1**2 * energy_left()


@pytest.mark.parametrize(
    "target",
    [
        {"position": [1, 0.5, 0], "orientation": SLEW["orientation"]},
        {"waypoints": [{"time": 20, "position": [1, 0.5, 0], "orientation": SLEW["orientation"]}]},
    ],
)
def test_a_shaped_move_is_followed_from_a_moving_start_and_arrives(target):
    moving = {"velocity": [0, 0, 0.02], "angular_velocity": [0.01, 0, 0]}
    shaping = {"frequency": [0.2, 0.5], "damping_ratio": 0.05}
    sim = fly({"type": "flight", "shaping": shaping, "target": HOLD | target}, moving)
    status = statuses(sim, sim.device("c").read().time_left + 0.1)
    assert status.tracking_error.max() < 1e-4
    assert status.tracking_angle_error.max() < 1e-4
    np.testing.assert_allclose(base(sim, "world").position, [1, 0.5, 0], atol=1e-4)
    np.testing.assert_allclose(base(sim, "world").orientation, SLEW["orientation"], atol=1e-4)


def test_waypoints_are_shaped_too():
    def left(**keys):
        target = HOLD | {"waypoints": [{"time": 4, "orientation": [0, 0, 0.05, 0.99875]}]}
        return ringing_after_slew(flexible(mode(0.3, 0.4), gains=OPEN_LOOP, target=target, **keys), 0.3, 0.4)

    assert left(shaping="zv") < 0.002 * left()


def test_a_stream_of_targets_is_followed_as_without_shaping():
    def streamed(**keys):
        sim = fly({"type": "flight", **keys})
        for _ in range(100):
            sim.advance(0.2)
            sim.device("c").update(target={"position": [0.3, 0, 0]})
        return base(sim).position

    np.testing.assert_allclose(streamed(shaping={"frequency": 0.1}), streamed(), atol=1e-9)


@pytest.mark.parametrize("frequency", [0.7, 1.0, 1.2, 3.0])
def test_a_notch_passes_what_its_transfer_function_says(frequency):
    """A faint loop on a base that a mode swings: its torque is the base's rate times k·I·|N|."""
    k, omega = 1e-3, math.tau * frequency
    notch = {"frequency": 1.0, "width": 0.6, "depth": 0.2}
    sim = flexible(mode(frequency, 0.3), kind="rate_damping", gains={"bandwidth": k}, notch=notch, step=0.005, rate=200)
    sim.state["craft_base_flexure.coordinates"] = [1e-3]
    sim.advance(8)
    tap = sim.device("c").outputs["status"].tap(200)
    sim.advance(2)
    status, s = tap.drain(), 1j * omega / math.tau
    expected = abs((s**2 + 0.12 * s + 1) / (s**2 + 0.6 * s + 1))
    assert status.torque.max() / status.spin_error.max() / (k * INERTIA[2]) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("notch", [True, {"frequency": 2.1}])
def test_a_notch_calms_a_mode_that_the_loop_would_feed(notch):
    craft = {"thrusters": rockets(rise_time=0.3), "links": {"base": {"modes": [mode(2.1, 0.5, 0.001)]}}}
    plain, notched = (
        fly({"type": "attitude", "rate": 5, "gains": {"bandwidth": 0.3}, **keys}, craft, step=0.02)
        for keys in ({}, {"notch": notch})
    )
    assert rung(plain, 60) > 2
    assert rung(notched, 60) < 1


@pytest.mark.parametrize("actuators", ["wheels", "slow wheels", "pulsed"])
@pytest.mark.parametrize("mistuning", [0.8, 1, 1.25])
def test_default_gains_are_stable_with_a_notch_on_or_beside_a_mode(actuators, mistuning):
    for frequency in (0.1, 0.6, 1.6):
        sim = flexible(mode(frequency, 0.6, 0.003), actuators=actuators, notch={"frequency": frequency * mistuning})
        assert rung(sim, 60) < 1, frequency


def test_copies_and_files_go_on_with_the_same_bits(tmp_path):
    sim = flexible(mode(0.3, 0.4, 0.01), actuators="pulsed", shaping="zvd", notch=True)
    sim.advance(2)
    sim.device("c").update(gains={"bandwidth": 0.1}, target=SLEW)  # which moves the shaper's poles
    sim.advance(3)
    moment = sim.snapshot()
    moment.save(tmp_path / "moment")

    def ending(one):
        one.advance(4)
        one.device("c").update(gains={"bandwidth": 0.3}, target=HOLD | {"orientation": [0, 0, 0, 1]})
        one.advance(4)
        return one._engine.scene.state.tobytes()

    copy = sim.copy()
    first = ending(sim)
    sim.restore(moment)
    assert first == ending(sim) == ending(copy) == ending(onorbit.load_snapshot(tmp_path / "moment"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"shaping": "ei"}, "zvd"),
        ({"shaping": {"damping_ratio": 0.1}}, "goes only with `frequency`"),
        ({"shaping": {"frequency": [1, 2, 3, 4, 5]}}, "frequency"),
        ({"notch": {"frequency": 3}, "rate": 5}, "too high for a controller that runs at 5 Hz"),
        ({"notch": {"frequency": 1, "depth": 1}}, "depth"),
    ],
)
def test_bad_keys_are_refused_with_their_line(keys, words):
    with pytest.raises(InputError, match=words) as caught:
        flexible(**keys)
    assert caught.value.where.line


def test_on_a_rigid_craft_the_automatic_keys_change_nothing_and_say_so():
    plain, sim = flexible(target=SLEW), flexible(target=SLEW, shaping=True, notch=True)
    assert notes_text(sim).count("finds no mode") == 2
    assert statuses(sim, 8).angle_error.tobytes() == statuses(plain, 8).angle_error.tobytes()
