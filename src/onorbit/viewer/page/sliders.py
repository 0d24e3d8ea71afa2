"""Sliders for joints and for all that devices take as commands, in folders for each model."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from onorbit.model.description import SCOPE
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
        title, scoped = (
            f"joints ({' or '.join(sorted(units))})",
            (joint.name.partition(SCOPE) for joint in facts.joints),
        )
        for row, name in _in_folders(gui, [(f"{model}: {title}", name or model) for model, _, name in scoped]):
            joint, position = facts.joints[row], float(first.joints[row])
            lower = position - _UNLIMITED[joint.unit] if joint.lower is None else min(joint.lower, position)
            upper = position + _UNLIMITED[joint.unit] if joint.upper is None else max(joint.upper, position)
            slider = _slider(gui, name if len(units) == 1 else f"{name} ({joint.unit})", lower, upper, position)
            slider.disabled = row not in source.movable_joints
            self._joints[row] = Dial(slider, partial(self._move, row))
        by_title: dict[str, dict[int, Any]] = {}
        for index, name in _in_folders(gui, [(each.folder, each.name) for each in source.setpoints]):
            setpoint = source.setpoints[index]
            (lower, upper), reach = setpoint.limits, 10 * max(abs(setpoint.value), 1.0)
            lower = min(upper, 0.0) - reach if math.isinf(lower) else lower
            upper = max(lower, 0.0) + reach if math.isinf(upper) else upper
            by_title.setdefault(setpoint.title, {})[index] = slider = _slider(gui, name, lower, upper, setpoint.value)
            on_input(slider, partial(source.set_setpoint, index))
        for title, sliders in by_title.items():
            if len(sliders) > 1:
                gui.add_button(f"Zero the {title}").on_click(partial(self._zero, sliders))

    def draw(self, moment: Moment) -> None:
        for row, dial in self._joints.items():
            dial.show(self._commands.get(row, round(float(moment.joints[row]), 3)))

    def _move(self, row: int, position: float) -> None:
        if row in self._source.movable_joints:
            self._commands[row] = position
            self._source.set_joint(row, position)

    def _zero(self, sliders: Mapping[int, Any], _event: object) -> None:
        for index, slider in sliders.items():
            slider.value = min(max(0.0, slider.min), slider.max)
            self._source.set_setpoint(index, slider.value)


def _slider(gui: Any, label: str, lower: float, upper: float, value: float) -> Any:
    """It moves in thousandths, or finer where its range is below a tenth."""
    per_unit = 1000 if not 0 < upper - lower < 0.1 else 10 ** (2 - math.floor(math.log10(upper - lower)))
    lower, upper = math.floor(per_unit * lower) / per_unit, math.ceil(per_unit * upper) / per_unit
    return gui.add_slider(label, lower, max(upper, lower + 1 / per_unit), 1 / per_unit, value, marks=())


def _in_folders(gui: Any, labels: Sequence[tuple[str, str]]) -> Iterator[tuple[int, str]]:
    """Given each slider's folder and name, yield its index and name while that folder is open."""
    folders: dict[str, list[tuple[int, str]]] = {}
    for index, (folder, name) in enumerate(labels[:MAX_SLIDERS]):
        folders.setdefault(folder, []).append((index, name))
    for folder, members in folders.items():
        with gui.add_folder(folder, expand_by_default=len(labels) <= _MAX_UNFOLDED):
            yield from members
