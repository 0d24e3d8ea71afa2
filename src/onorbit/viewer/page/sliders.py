"""Sliders for joints and thrusters, in a folder for each model."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from onorbit.model.description import SCOPE
from onorbit.results.scene import JointFacts, ThrusterFacts
from onorbit.viewer.sources.source import Source
from onorbit.viewer.timeline import Moment

MAX_SLIDERS = 200  # of each kind
_UNLIMITED = {"rad": math.tau, "m": 2.0}  # how far a slider reaches each way where its joint has no limit


def on_input(control: Any, action: Callable[[Any], object]) -> None:
    """Call `action` with each value that a user gives, in their order. Values that the server sets do not count."""

    async def handle(event: Any) -> None:
        value = event.target.value
        if event.client_id is not None and (isinstance(value, str) or math.isfinite(value)):
            action(value)

    control.on_update(handle)


class Sliders:
    """A joint's slider shows its position until a user moves it. From then on it shows the command."""

    def __init__(self, gui: Any, source: Source) -> None:
        facts, first = source.timeline.scene.facts, source.timeline.at(source.timeline.span[0])
        self._source, self._following = source, dict[int, Any]()
        for row, label in _in_folders(gui, facts.joints, "joints"):
            joint, position = facts.joints[row], float(first.joints[row])
            lower = position - _UNLIMITED[joint.unit] if joint.lower is None else min(joint.lower, position)
            upper = position + _UNLIMITED[joint.unit] if joint.upper is None else max(joint.upper, position)
            slider = _slider(
                gui, label, lower, upper, position, hint=joint.unit, disabled=row not in source.movable_joints
            )
            self._following[row] = slider
            on_input(slider, partial(self._move, row))
        self._thrusters = []
        for row, label in _in_folders(gui, facts.thrusters if source.kind == "live" else (), "thrusters"):
            self._thrusters.append(_slider(gui, label, *facts.thrusters[row].setpoints, 0.0, hint="setpoint"))
            on_input(self._thrusters[-1], partial(source.set_thruster, row))
        if self._thrusters:
            gui.add_button("Stop all thrusters").on_click(self._stop_thrusters)

    def draw(self, moment: Moment) -> None:
        for row, slider in list(self._following.items()):
            if row in self._following:
                slider.value = round(float(moment.joints[row]), 3)

    def _move(self, row: int, position: float) -> None:
        if row in self._source.movable_joints:
            self._following.pop(row, None)
            self._source.set_joint(row, float(position))

    def _stop_thrusters(self, _: object) -> None:
        for row, slider in enumerate(self._thrusters):
            slider.value = 0.0
            self._source.set_thruster(row, 0.0)


def _slider(gui: Any, label: str, lower: float, upper: float, value: float, **style: Any) -> Any:
    lower, upper = math.floor(1000 * lower) / 1000, math.ceil(1000 * upper) / 1000
    return gui.add_slider(label, lower, max(upper, lower + 0.001), 0.001, value, marks=(), **style)


def _in_folders(gui: Any, parts: Sequence[JointFacts | ThrusterFacts], kind: str) -> Iterator[tuple[int, str]]:
    """Yield each part's row and short name, while its model's folder is open."""
    models: dict[str, list[tuple[int, str]]] = {}
    for row, part in enumerate(parts[:MAX_SLIDERS]):
        model, _, name = part.name.partition(SCOPE)
        models.setdefault(model, []).append((row, name or model))
    for model, members in models.items():
        with gui.add_folder(f"{model}: {kind}", expand_by_default=len(parts) <= 24):
            yield from members
