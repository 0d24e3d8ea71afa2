"""Sliders for joints and for all that devices take as commands, in folders for each model."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from onorbit.base.errors import list_names
from onorbit.model.description import SCOPE
from onorbit.viewer.page.inputs import Dial, on_input
from onorbit.viewer.page.status import note_html
from onorbit.viewer.sources.source import Commanded, Source
from onorbit.viewer.timeline import Moment

MAX_SLIDERS = 200  # of each kind
_MAX_UNFOLDED = 24  # with more sliders of a kind, their folders start closed
_UNLIMITED = {"rad": math.tau, "m": 2.0}  # how far a slider reaches each way where its joint has no limit
_UNCOMMANDED = Commanded(None)


class Sliders:
    """A setpoint's slider shows its present command. A joint's shows its position, unless the slider holds it."""

    def __init__(self, gui: Any, source: Source) -> None:
        self._gui, self._source = gui, source
        self._joints: dict[int, Dial] = {}
        self._hand_backs: dict[int, Any] = {}  # buttons, by joint
        self._setpoints: dict[int, Dial] = {}
        self._joint_folders: list[_Folder] = []
        self._setpoint_folders: list[_Folder] = []
        self._controllers: dict[str, Any] = {}  # tick boxes
        self._switched = source.commands.controllers
        self._add_controllers()
        self._add_joints()
        self._add_setpoints()

    def draw(self, moment: Moment) -> None:
        commands = self._source.commands
        if commands.controllers != self._switched:  # or a click that is still on its way would be undone
            self._switched = commands.controllers
            for name, box in self._controllers.items():
                box.value = commands.controllers[name]
        for row, dial in self._joints.items():
            held = commands.joints.get(row, _UNCOMMANDED)
            dial.show(round(float(moment.joints[row]), 3) if held.value is None else held.value)
            if button := self._hand_backs.get(row):
                button.label, button.visible = f"Overridden: {held.hand_back}", bool(held.hand_back)
        for index, dial in self._setpoints.items():
            dial.show(round(commands.setpoints[index].value or 0.0, _decimals(dial.slider)))
        for folder in self._joint_folders:
            folder.draw(commands.joints)
        for folder in self._setpoint_folders:
            folder.draw(dict(enumerate(commands.setpoints)), commands.faults.get(folder.title, ()))

    def _add_controllers(self) -> None:
        if controllers := self._source.commands.controllers:
            with self._gui.add_folder("Controllers", expand_by_default=len(controllers) <= _MAX_UNFOLDED):
                for name, is_on in controllers.items():
                    self._controllers[name] = box = self._gui.add_checkbox(name, is_on)
                    on_input(box, partial(self._source.switch_controller, name))

    def _add_joints(self) -> None:
        gui, source = self._gui, self._source
        joints, first = source.timeline.scene.facts.joints, source.timeline.at(source.timeline.span[0])
        units = {joint.unit for joint in joints}
        title, scoped = f"joints ({' or '.join(sorted(units))})", (joint.name.partition(SCOPE) for joint in joints)
        labels = [(f"{model}: {title}", name or model) for model, _, name in scoped]
        for row, name in _in_folders(gui, labels, self._joint_folders):
            joint, position = joints[row], float(first.joints[row])
            lower = position - _UNLIMITED[joint.unit] if joint.lower is None else min(joint.lower, position)
            upper = position + _UNLIMITED[joint.unit] if joint.upper is None else max(joint.upper, position)
            slider = _slider(gui, name if len(units) == 1 else f"{name} ({joint.unit})", lower, upper, position)
            slider.disabled = row not in source.movable_joints
            self._joints[row] = Dial(slider, partial(self._move, row))
            if row in source.commands.joints:
                self._hand_backs[row] = button = gui.add_button("", color="orange", visible=False)
                button.on_click(partial(self._hand_back, row))

    def _add_setpoints(self) -> None:
        gui, source = self._gui, self._source
        by_title: dict[str, list[int]] = {}
        labels = [(each.folder, each.name) for each in source.setpoints]
        for index, name in _in_folders(gui, labels, self._setpoint_folders):
            setpoint, value = source.setpoints[index], source.commands.setpoints[index].value or 0.0
            (lower, upper), reach = setpoint.limits, 10 * max(abs(value), 1.0)
            lower = min(upper, 0.0) - reach if math.isinf(lower) else lower
            upper = max(lower, 0.0) + reach if math.isinf(upper) else upper
            self._setpoints[index] = Dial(_slider(gui, name, lower, upper, value), partial(source.set_setpoint, index))
            by_title.setdefault(setpoint.title, []).append(index)
        for title, indices in by_title.items():
            if len(indices) > 1:
                gui.add_button(f"Zero the {title}").on_click(partial(self._zero, indices))

    def _move(self, row: int, position: float) -> None:
        if row in self._source.movable_joints:
            self._source.set_joint(row, position)

    def _hand_back(self, row: int, _event: object) -> None:
        self._source.hand_back(row)

    def _zero(self, indices: Sequence[int], _event: object) -> None:
        for index in indices:
            lower, upper = self._source.setpoints[index].limits
            self._source.set_setpoint(index, min(max(0.0, lower), upper))


@dataclass(frozen=True)
class _Folder:
    """The note beneath a folder's sliders. Above them, a change in its height would move them under the pointer."""

    title: str
    note: Any
    names: Mapping[int, str]  # of its sliders, by index

    def draw(self, commands: Mapping[int, Commanded], faults: Sequence[str] = ()) -> None:
        by_commander: dict[str, list[str]] = {}
        for index, name in self.names.items():
            if by := commands.get(index, _UNCOMMANDED).by:
                by_commander.setdefault(by, []).append(name)
        lines = [
            f"Commanded by {by}" + (f": {list_names(names)}." if len(names) < len(self.names) else ".")
            for by, names in by_commander.items()
        ]
        self.note.content = note_html([*lines, *faults])


def _decimals(slider: Any) -> int:
    return round(-math.log10(slider.step))


def _slider(gui: Any, label: str, lower: float, upper: float, value: float) -> Any:
    """It moves in thousandths, or finer where its range is below a tenth."""
    per_unit = 1000 if not 0 < upper - lower < 0.1 else 10 ** (2 - math.floor(math.log10(upper - lower)))
    lower, upper = math.floor(per_unit * lower) / per_unit, math.ceil(per_unit * upper) / per_unit
    return gui.add_slider(label, lower, max(upper, lower + 1 / per_unit), 1 / per_unit, value, marks=())


def _in_folders(gui: Any, labels: Sequence[tuple[str, str]], made: list[_Folder]) -> Iterator[tuple[int, str]]:
    """Given each slider's folder and name, yield its index and name while that folder is open."""
    folders: dict[str, dict[int, str]] = {}
    for index, (folder, name) in enumerate(labels[:MAX_SLIDERS]):
        folders.setdefault(folder, {})[index] = name
    for folder, names in folders.items():
        with gui.add_folder(folder, expand_by_default=len(labels) <= _MAX_UNFOLDED):
            yield from names.items()
            made.append(_Folder(folder, gui.add_html(""), names))
