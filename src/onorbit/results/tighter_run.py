"""The second run of `--verify`: its simulation, and the comparison of its end with the first run's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.pose import angle_between
from onorbit.base.verdicts import Verdict
from onorbit.results.run_result import RunResult
from onorbit.results.verification import Verification
from onorbit.scenario.keys.top_level import LEAST_TOLERANCE, tolerance_in_force
from onorbit.simulation import Simulation
from onorbit.snapshots.packing import pack, unpack

TIGHTER_RUN = "verify"  # its folder, inside the run's
TIGHTENING = 100

_MODEL_UNITS = {"position": "m", "orientation": "rad", "velocity": "m/s", "angular_velocity": "rad/s"}


@dataclass(frozen=True)
class Baseline:
    """What is needed of the first run's simulation. It is plain data, so that a checkpoint can hold it."""

    tolerance: float
    states: dict[str, list[float]]


def tighter_twin(sim: Simulation, is_as_loaded: bool) -> Simulation:
    """One that its user may have advanced, commanded or given controllers has to be copied."""
    scenario, where = sim._scenario, sim._scenario.where("tolerance")
    if (tolerance := tolerance_in_force(scenario.keys)) <= LEAST_TOLERANCE:
        mend = f"Verify a run with {TIGHTENING * LEAST_TOLERANCE:g} or more."
        raise InputError(f"{tolerance:g} is as tight as it can be, so there is nothing to verify against", where, mend)
    if TIGHTER_RUN in scenario.keys.compare:
        cause = "is the name of the folder that verifying writes"
        raise InputError(cause, scenario.where("compare", TIGHTER_RUN), "Rename this variant.")
    changes = {"tolerance": max(float(f"{tolerance / TIGHTENING:.12g}"), LEAST_TOLERANCE), "compare": {}}
    document = scenario.document.with_values((key, value, where) for key, value in changes.items())
    scenario = replace(scenario, document=document, keys=scenario.keys.model_copy(update=changes))
    if not is_as_loaded:
        return unpack(pack(sim.snapshot(), is_for_file=False) | {"scenario": scenario}, Simulation)
    notes = Notes()
    notes.extend(sim.notes)
    return Simulation(scenario, notes)


def baseline_of(sim: Simulation) -> Baseline:
    states = {name: np.ravel(value).tolist() for name, value in {"time": sim.time, **sim.state}.items()}
    return Baseline(tolerance_in_force(sim._scenario.keys), states)


def compare_runs(baseline: Baseline, first: RunResult, second: RunResult, twin: Simulation) -> Verification:
    """`twin` is the simulation of the `second`, at its end."""
    keys = twin._scenario.keys
    requirements: dict[str, float | None] = {}
    states: dict[str, float] = {}
    if second.status == "failed":
        disagreements = [f"the run failed at the tighter tolerance: {second.reason}"]
    else:
        pairs = list(zip(first.verdicts, second.verdicts, strict=False))[: len(keys.requirements)]
        requirements = {one.name: _value_moved(one, other) for one, other in pairs}
        disagreements = list(_changes(pairs, first, second))
        ends = baseline_of(twin).states
        states = {name: _state_moved(name, values, ends[name], twin) for name, values in baseline.states.items()}
    return Verification(
        tolerance=baseline.tolerance,
        tighter_tolerance=tolerance_in_force(keys),
        requirements=requirements,
        states=states,
        units={name: _unit(name, twin) for name in states},
        disagreements=tuple(disagreements),
    )


def _changes(pairs: Sequence[tuple[Verdict, Verdict]], first: RunResult, second: RunResult) -> Iterator[str]:
    for one, other in pairs:
        if one.status != other.status:
            yield f"the requirement '{one.name}' goes from {one.status} to {other.status}"
    before, after = ({verdict.name for verdict in run.verdicts[len(pairs) :]} for run in (first, second))
    for name in sorted(before ^ after):
        yield f"the phase '{name}' fails only at the {'tighter' if name in after else 'looser'} tolerance"


def _value_moved(one: Verdict, other: Verdict) -> float | None:
    if one.value is None or other.value is None:
        return None
    return 0.0 if one.value == other.value else abs(one.value - other.value)  # either may be infinite


def _state_moved(name: str, one: list[float], other: list[float], sim: Simulation) -> float:
    owner, _, field = name.rpartition(".")
    if field == "orientation" and owner in sim.models:
        return float(angle_between(one, other))
    return math.dist(one, other)


def _unit(name: str, sim: Simulation) -> str:
    """A device declares none for its state."""
    owner, _, field = name.rpartition(".")
    if joint := sim._engine.mechanism.joints.get(owner):
        units = dict.fromkeys(sim._engine.mechanism.coordinates[row].unit for row in joint.coordinates)
        return " and ".join(unit + "/s" * (field == "velocity") for unit in units)
    if owner in sim.models:
        return _MODEL_UNITS.get(field, "")
    return "s" if name == "time" else ""
