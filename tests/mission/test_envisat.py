"""The example `envisat` flies on its sensors alone.

A twin of the mission lives in another truth: both craft are elsewhere and move otherwise, and the client has other
masses and modes. It is handed the real mission's sensor readings, encoders, fuel gauge and latch switch. If any
controller, filter or phase read a true state or the client's true inertia, the twin's commands would differ.
"""

import copy
from typing import NamedTuple

import numpy as np
import pytest
from scenes import load_quietly

import onorbit
from onorbit.base.notes import Notes
from onorbit.documents.document import read_document

PATH = onorbit.example_path("envisat")
FILTERS = ("stars", "far", "near")
ELLIPSE = {"radial": 40, "cross_track": 30, "phase": 3.14}
THROTTLED = {"models.chaser.thruster_layout.min_impulse": 0}  # or rounding would decide which valve opens first
ANOTHER_TRUTH = {
    "models.client.position": [40, 30, -20],
    "models.client.velocity": [0.01, -0.02, 0.01],
    "models.client.orientation": [0.5, -0.5, 0.5, 0.5],
    "models.client.angular_velocity": [0.002, 0, -0.001],
    "models.client.links.bus": {"mass": 2000, "center": [1, 0.5, -1], "inertia": [9000, 7000, 5000]},
    "models.client.links.array.wing.out_of_plane": 0.2,
    "models.chaser.start": {"client": "client", "position": [10, 200, 50], "velocity": [0.1, 0, 0]},
    "models.chaser.orientation": [0.6, 0, 0.8, 0],
    "models.chaser.angular_velocity": [0.01, 0, 0.02],
    # Its latch closes from anywhere when the real one does.
    "models.chaser.grippers.gripper": {"frame": "hand", "stiffness": [2e3, 5e3], "damping": [200, 500], "angle": 3.2}
    | dict.fromkeys(("distance", "speed", "angular_speed"), 1e6),
    "models.chaser.thruster_layout.plume": None,
    "environment.contacts": False,
    "requirements": [],
    "seed": 2,
}


def shortened():
    """All the phases, but from 120 m, with quick hops, and with only the start of the last burn's turn."""
    phases = {phase["name"]: dict(phase) for phase in copy.deepcopy(read_document(PATH, Notes()).data["phases"])}
    phases["acquire"]["duration"] = 10
    phases["hop"]["set"]["guide"]["transfer"] = {"position": [-45, 0, 0], "time": 120}
    phases["enter"]["set"]["guide"]["transfer"] = {"safety_ellipse": ELLIPSE, "time": 40}
    phases["inspect"]["duration"] = 30
    phases["burn"] |= {"until": [], "timeout": None, "duration": 30}
    start = {"client": "client", "position": [-120, 0, 0]}
    return phases, {"models.chaser.start": start, "models.chaser.orientation": [0, 0, 0, 1]}


class Step(NamedTuple):
    """What the chaser's own sensors gave before a step, and what was commanded for it."""

    gauges: np.ndarray  # the encoders and the propellant
    touch: float
    is_latched: tuple[bool, bool]  # before and after a new phase's commands
    commands: np.ndarray
    phase: str


class Flight(NamedTuple):
    sim: onorbit.Simulation
    steps: list[Step]
    samples: dict[str, list]  # all that each filter was given
    wrenches: np.ndarray  # of the thrusters


def gauge_rows(sim):
    mechanism = sim._engine.mechanism
    return [row for one in mechanism.coordinates for row in (one.position_index, mechanism.model.nq + one.dof)]


def commands(sim, wrenches):
    """The thrusters count by their wrench, since rounding chooses among allocations that are equally good."""
    servos = sim.joint("chaser::elbow")._servos
    gains = [servos.law.gains.ravel(), servos.law.velocity, servos.law.effort, servos.braked]
    setpoints = sim.device("chaser::thrusters").read().setpoint
    return np.concatenate([wrenches @ setpoints, *gains])


@pytest.fixture(scope="module")
def flight():
    phases, start = shortened()
    sim, steps = load_quietly(PATH, start | THROTTLED | {"phases": list(phases.values())}), []
    wrenches = sim.device("chaser::thrusters").wrench_matrix()
    samples = {name: [] for name in FILTERS}
    for name, kept in samples.items():
        take = sim.device(name)._take
        sim.device(name)._take = lambda *batches, take=take, kept=kept: (kept.append(batches), take(*batches))
    gripper, switches = sim.device("chaser_gripper"), []
    sim.attach_controller(lambda _: switches.append(gripper.latched), rate=1 / sim.step)
    while not sim.stop_reason:
        gauges = np.append(sim._engine.scene.state[gauge_rows(sim)], sim.state["chaser::tanks.propellant"])
        touch = np.linalg.norm(sim.device("chaser_touch_sensor").read().force)
        was_latched = gripper.latched
        sim.advance(sim.step)
        steps.append(Step(gauges, touch, (was_latched, switches[-1]), commands(sim, wrenches), sim.mission.phase))
    return Flight(sim, steps, samples, wrenches)


def first_difference(flight, overrides=None):
    """Return the phase in which a twin first commands something else, or None."""
    _, steps, samples, wrenches = flight
    phases, _ = shortened()
    phases["touch"]["until"] = phases["touch"]["until"] | {"of": "log", "measure": "touch"}
    del phases["grip"]["set"]
    twin = load_quietly(PATH, ANOTHER_TRUTH | THROTTLED | {"phases": list(phases.values())} | (overrides or {}))
    for name, kept in samples.items():
        take, left = twin.device(name)._take, iter(kept)
        twin.device(name)._take = lambda *_, take=take, left=left: take(*next(left))

    def latch_if(is_latched):
        if is_latched and not twin.device("chaser_gripper").latched:
            # It has flown blind, and the latch could not bear its speed or so long a lever.
            for model, place in (("client", [0, 0, 0]), ("chaser", [3, 12, 0])):
                twin.state.update({f"{model}.{key}": [0, 0, 0] for key in ("velocity", "angular_velocity")})
                twin.state[f"{model}.position"] = place
            assert twin.device("chaser_gripper").capture("client::rim")

    twin.attach_controller(lambda _: latch_if(step.is_latched[1]), rate=1 / twin.step)
    for step in steps:
        twin._engine.scene.state[gauge_rows(twin)] = step.gauges[:-1]
        twin._engine.moved()
        twin.state["chaser::tanks.propellant"] = step.gauges[-1:]
        twin.log("touch", step.touch)
        latch_if(step.is_latched[0])
        twin.advance(twin.step)
        is_same = np.allclose(commands(twin, wrenches), step.commands, rtol=0, atol=1e-5)
        if not is_same or twin.mission.phase != step.phase:
            return step.phase
    return None


def test_the_chaser_captures_and_detumbles_within_its_limits(flight):
    mission = flight.sim.mission
    assert mission.is_complete
    assert flight.sim.device("chaser_gripper").latched
    # The quick hops are not safe, and the burn is cut short.
    assert {one.name for one in mission.verdicts if one.status != "passed"} <= {"passive safety", "slowed"}
    assert all(one.physical for one in mission.verdicts)


def test_the_client_has_envisat_s_quoted_mass_and_moments():
    matrix = load_quietly(PATH).model("client").dynamics.mass_matrix()
    np.testing.assert_allclose(np.linalg.eigvalsh(matrix), [7828] * 3 + [17023, 124826, 129112])


def test_no_controller_says_that_it_reads_more_than_the_chaser_s_own_gauges(flight):
    for name in read_document(PATH, Notes()).data["control"]:
        assert flight.sim.device(name).reads_true <= {f"{part} of chaser" for part in ("joints", "mass", "thrust")}


def test_in_another_truth_the_same_readings_give_the_same_commands(flight):
    assert first_difference(flight) is None


@pytest.mark.parametrize(
    ("leak", "phase"),
    [
        ({"control.guide.estimates": {"chaser": ["far"], "client": ["far"]}}, "acquire"),  # its own true attitude
        ({"control.guide.estimates": {"chaser": ["stars", "far"]}}, "acquire"),  # the client's true place
        ({"control.detumble.assumed": {}}, "detumble"),  # the client's true inertia
    ],
)
def test_the_twin_shows_up_a_controller_that_reads_the_truth(flight, leak, phase):
    assert first_difference(flight, leak) == phase
