"""Describes a simulation that is about to run, well enough to run it again."""

import math
import platform
from collections.abc import Sequence
from datetime import datetime
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from onorbit.base.versions import installed_versions
from onorbit.model.description import FLEXURES
from onorbit.results.flexible_craft import flexible_craft, has_flexure, scoped_pieces
from onorbit.results.run_info import ModelInfo, RunInfo
from onorbit.simulation import Simulation

_FIRST_KEYS = (
    "format",
    "duration",
    "step",
    "fixed_step",
    "tolerance",
    "seed",
    "orbit",
    "environment",
    "world",
    "models",
)


def describe_run(sim: Simulation, duration: float | None) -> RunInfo:
    scenario, context = sim._scenario, sim._parts
    orbit = scenario.orbit.orbit
    versions = installed_versions() | {"python": platform.python_version()}
    resolved = scenario.resolved() | {"duration": duration, "seed": scenario.seed, "versions": versions}
    placements = context.mechanism.placements
    held = {each.name for each in placements if each.root in ("fixed", "lvlh") or each.description.static}
    return RunInfo(
        name=run_name(Path(scenario.path)),
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        epoch=None if orbit.is_free_space else orbit.epoch.isoformat(),
        medium=context.environment.medium.name,
        start_time=sim.time,
        duration=duration,
        step=sim.step,
        seed=scenario.seed,
        versions=versions,
        scenario=_as_yaml(_in_reading_order(resolved)),
        variants=tuple(scenario.keys.compare),
        models=tuple(
            ModelInfo(
                name=name,
                mass=model.mass,
                links=len(model._description.links) - len(model._description.pieces()),
                joints=sum(joint.kind not in ("fixed", *FLEXURES) for joint in model._description.joints),
                is_held=name in held,
            )
            for name, model in sim.models.items()
        ),
        joint_units=dict(zip(sim.names.joints, sim.names.joint_units, strict=True)),
        wrench_sources=sim.names.wrench_sources,
        notes=tuple((note.kind, str(note)) for note in sim.notes),
        _crafts=tuple(flexible_craft(sim)) if has_flexure(sim) else (),
        _pieces=scoped_pieces(sim),
        _limits=_limits(sim),
        _logs_events=True,
    )


def _limits(sim: Simulation) -> dict[str, dict[str, float]]:
    efforts = zip(sim.names.joints, sim._parts.servos.law.effort_limits.tolist(), strict=True)
    limits = {"joint_states": {joint: limit for joint, limit in efforts if math.isfinite(limit)}}
    for device in sim._parts.devices.values():
        for quantity, own in device._limits().items():
            limits.setdefault(quantity, {}).update(own)
    return limits


def run_name(path: Path) -> str:
    """A file that is only called `scenario` is known by its folder."""
    return (path.absolute().parent.name if path.stem == "scenario" else "") or path.stem


def _in_reading_order(scenario: dict[str, Any]) -> dict[str, Any]:
    def led_by(keys: Sequence[str], section: dict[str, Any]) -> dict[str, Any]:
        return {key: section[key] for key in keys if key in section} | section

    models = [led_by(("name", "file", "args"), model) for model in scenario["models"]]
    return led_by(_FIRST_KEYS, scenario | {"models": models})


class _AsWrittenByHand(SafeRepresenter):
    """A key on each line, in the given order, and no anchors."""

    def represent_mapping(self, tag: Any, mapping: Any, flow_style: Any = None) -> Any:
        return super().represent_mapping(tag, list(mapping.items()), flow_style=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _as_yaml(data: object) -> str:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.Representer, yaml.default_flow_style, yaml.width = _AsWrittenByHand, None, 1000
    yaml.dump(data, text)
    return text.getvalue()
