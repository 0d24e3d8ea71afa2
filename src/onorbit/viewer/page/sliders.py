"""Sliders for joints and thrusters, in a folder for each model."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from onorbit.model.description import SCOPE
from onorbit.results.scene import JointFacts, ThrusterFacts
from onorbit.viewer.page.inputs import Dial, on_input
from onorbit.viewer.sources.source import Source
from onorbit.viewer.timeline import Moment

MAX_SLIDERS = 200  # of each kind
_MAX_UNFOLDED = 24  # with more sliders of a kind, their folders start closed
_UNLIMITED = {"rad": math.tau, "m": 2.0}  # how far a slider reaches each way where its joint has no limit


class Sliders:
    """A joint's slider shows its position until a user moves it. From then on it shows the command."""

    def __init__(self, gui: Any, source: Source) -> None:
        facts, first = source.timeline.scene.facts, source.timeline.at(source.timeline.span[0])
        self._source = source
        self._joints: dict[int, Dial] = {}
        self._commands: dict[int, float] = {}  # by joint
        units = {joint.unit for joint in facts.joints}
        for row, name in _in_folders(gui, facts.joints, f"joints ({' or '.join(sorted(units))})"):
            joint, position = facts.joints[row], float(first.joints[row])
            lower = position - _UNLIMITED[joint.unit] if joint.lower is None else min(joint.lower, position)
            upper = position + _UNLIMITED[joint.unit] if joint.upper is None else max(joint.upper, position)
            slider = _slider(gui, name if len(units) == 1 else f"{name} ({joint.unit})", lower, upper, position)
            slider.disabled = row not in source.movable_joints
            self._joints[row] = Dial(slider, partial(self._move, row))
        self._thrusters = []
        for row, name in _in_folders(gui, facts.thrusters if source.kind == "live" else (), "thruster setpoints"):
            self._thrusters.append(_slider(gui, name, *facts.thrusters[row].setpoints, 0.0))
            on_input(self._thrusters[-1], partial(source.set_thruster, row))
        if self._thrusters:
            gui.add_button("Stop all thrusters").on_click(self._stop_thrusters)

    def draw(self, moment: Moment) -> None:
        for row, dial in self._joints.items():
            dial.show(self._commands.get(row, round(float(moment.joints[row]), 3)))

    def _move(self, row: int, position: float) -> None:
        if row in self._source.movable_joints:
            self._commands[row] = position
            self._source.set_joint(row, position)

    def _stop_thrusters(self, _: object) -> None:
        for row, slider in enumerate(self._thrusters):
            slider.value = 0.0
            self._source.set_thruster(row, 0.0)


def _slider(gui: Any, label: str, lower: float, upper: float, value: float) -> Any:
    lower, upper = math.floor(1000 * lower) / 1000, math.ceil(1000 * upper) / 1000
    return gui.add_slider(label, lower, max(upper, lower + 0.001), 0.001, value, marks=())


def _in_folders(gui: Any, parts: Sequence[JointFacts | ThrusterFacts], kind: str) -> Iterator[tuple[int, str]]:
    """Yield each part's row and short name, while its model's folder is open."""
    models: dict[str, list[tuple[int, str]]] = {}
    for row, part in enumerate(parts[:MAX_SLIDERS]):
        model, _, name = part.name.partition(SCOPE)
        models.setdefault(model, []).append((row, name or model))
    for model, members in models.items():
        with gui.add_folder(f"{model}: {kind}", expand_by_default=len(parts) <= _MAX_UNFOLDED):
            yield from members
