"""The variants that a scenario's `compare` names. Each is run after it, into a folder of its own."""

from contextlib import suppress
from dataclasses import replace

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.control.python_controller import exit_ends_the_run
from onorbit.results.recording import Recording, read_recording
from onorbit.results.run_folder import VARIANT_NAME
from onorbit.scenario.scenario import scenario_of
from onorbit.simulation import Simulation

MAX_VARIANTS = 7  # with the scenario itself, as many as a chart has colours


def load_variants(sim: Simulation) -> dict[str, Simulation]:
    """Load them all first, so that a fault in one is told before anything has run."""
    scenario, variants = sim._scenario, {}
    if len(scenario.keys.compare) > MAX_VARIANTS:
        cause = f"has more variants than the limit of {MAX_VARIANTS}"
        raise InputError(cause, scenario.where("compare"), "Run the others by themselves, with --set.")
    alone = {key: value for key, value in scenario.document.data.items() if key != "compare"}
    for name, overrides in scenario.keys.compare.items():
        if not VARIANT_NAME.fullmatch(name):
            raise InputError("cannot name a folder", scenario.where("compare", name), "Use letters, digits, _ and -.")
        changes = [(key, value, scenario.where("compare", name, key)) for key, value in overrides.items()]
        document, notes = replace(scenario.document, data=alone).with_values(changes), Notes()
        if document.get(["compare"]):
            raise InputError("a variant has no variants of its own", document.where(["compare"]), "Remove this key.")
        variants[name] = Simulation(scenario_of(document, notes), notes)
        with exit_ends_the_run():
            variants[name].advance(sim.time)
    return variants


def read_variants(recording: Recording) -> dict[str, Recording]:
    """One that was not run, or has been moved away, is passed over."""
    variants = {}
    for name in filter(VARIANT_NAME.fullmatch, recording.info.variants):
        with suppress(InputError):
            variants[name] = read_recording(recording.path.parent / name)
    return variants
