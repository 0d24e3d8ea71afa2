"""The controls beside the 3D view."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from onorbit.viewer.bending import MAGNIFICATIONS
from onorbit.viewer.page import backdrop, bodies, grid, marks
from onorbit.viewer.page.events import Events
from onorbit.viewer.page.inputs import Dial, on_input
from onorbit.viewer.page.plots import Plot
from onorbit.viewer.page.sliders import Sliders
from onorbit.viewer.page.status import status_html
from onorbit.viewer.sources.source import SPEEDS, Source
from onorbit.viewer.timeline import CONTACTS, Moment, Timeline
from onorbit.viewer.viewpoint import Axes, Viewpoint

_AXES: dict[str, Axes] = {"LVLH": "lvlh", "Inertial": "inertial", "Followed body": "body"}
_ORIGIN = "The origin"
_TIME_STEP = 0.01  # s, of the slider


class Panel:
    """`ticked` overrides the tick boxes' defaults, and `reframe` points the tabs' cameras anew."""

    def __init__(
        self, gui: Any, source: Source, viewpoint: Viewpoint, ticked: Mapping[str, bool], reframe: Callable[[], None]
    ) -> None:
        self._source, facts = source, source.timeline.scene.facts
        _start_afresh(gui)
        self._status = gui.add_html("")
        self._parts: list[_Player | _CameraView | Sliders | Plot] = []
        if source.kind != "model":
            self._parts.append(_Player(gui, source))
        if source.cameras:
            self._parts.append(_CameraView(gui, source))
        tabs = gui.add_tab_group()
        if facts.joints or source.setpoints:
            with tabs.add_tab("Drive" if source.kind == "live" else "Joints"):
                self._parts.append(Sliders(gui, source))
        with tabs.add_tab("View"):
            self._add_viewpoint(gui, viewpoint, reframe)
            if facts.bends and source.kind != "model":
                _add_magnification(gui, source.timeline)
            boxes = _tick_boxes(source).items()
            self._boxes = {label: gui.add_checkbox(label, ticked.get(label, is_on)) for label, is_on in boxes}
        if source.kind != "model":
            with tabs.add_tab("Plots"):
                self._parts.append(Plot(gui, source.timeline, source.kind == "live"))

    @property
    def viewpoint(self) -> Viewpoint:
        return Viewpoint(_AXES.get(self._axes.value, "lvlh"), self._link_rows.get(self._follow.value))

    @property
    def shown(self) -> dict[str, bool]:
        return {label: box.value for label, box in self._boxes.items()}

    def draw(self, moment: Moment, sunlit: float, legend: Sequence[tuple[str, str]]) -> None:
        self._status.content = status_html(self._source, moment, sunlit, legend)
        for part in self._parts:
            part.draw(moment)

    def _add_viewpoint(self, gui: Any, viewpoint: Viewpoint, reframe: Callable[[], None]) -> None:
        links, has_time = self._source.timeline.scene.facts.links, self._source.kind != "model"
        axes = next(label for label, axes in _AXES.items() if axes == viewpoint.axes)
        self._axes = gui.add_dropdown("Watch from", list(_AXES), initial_value=axes, visible=has_time)
        self._link_rows = {
            link.name: row for row, link in enumerate(links) if not link.is_piece or row == viewpoint.followed
        }
        followed = _ORIGIN if viewpoint.followed is None else links[viewpoint.followed].name
        self._follow = gui.add_dropdown("Follow", [_ORIGIN, *self._link_rows], initial_value=followed)
        on_input(self._follow, lambda _: reframe())
        gui.add_button("Fit the view").on_click(lambda _: reframe())


class _Player:
    """Time, events, play, step and speed."""

    def __init__(self, gui: Any, source: Source) -> None:
        self._source, start = source, source.timeline.span[0]
        self._time = Dial(gui.add_slider("Time (s)", start, self._end, _TIME_STEP, start, marks=()), source.seek)
        self._events = Events(gui, source, self._time.slider)
        self._play = gui.add_button("Play")
        self._play.on_click(lambda _: source.play(not source.is_playing))
        steps = gui.add_button_group("Step", ("Back", "Forward"))
        steps.on_click(lambda _: source.step(-1 if steps.value == "Back" else 1))
        offered = {*SPEEDS, source.speed, math.inf} if source.kind == "live" else {*SPEEDS, source.speed}
        speeds = {_speed_label(speed): speed for speed in sorted(offered)}
        choice = gui.add_dropdown("Speed", list(speeds), initial_value=_speed_label(source.speed))
        on_input(choice, lambda label: source.set_speed(speeds.get(label, source.speed)))

    @property
    def _end(self) -> float:
        start, end = self._source.timeline.span
        return max(end, start + _TIME_STEP)

    def draw(self, moment: Moment) -> None:
        self._play.label = "Pause" if self._source.is_playing else "Play"
        self._time.slider.max = self._end
        self._time.show(min(round(moment.time, 3), self._end))
        self._events.draw()


class _CameraView:
    """A window of its own over the 3D view, so that it stays in sight beside any tab of the panel."""

    def __init__(self, gui: Any, source: Source) -> None:
        self._source, source.camera = source, source.cameras[0]
        self._picture: object = None
        on_input(gui.add_dropdown("Camera", [*source.cameras, "None"]), self._choose)
        self._window = gui.add_panel()
        with self._window.add_tab("Picture"):
            self._image = gui.add_image(np.zeros((3, 4, 3), np.uint8), format="jpeg")
        self._window.float(x=8, y=-8, width=240)

    def draw(self, moment: Moment) -> None:
        self._window.visible = self._source.camera is not None
        if (picture := self._source.picture(moment.time)) is not None and picture is not self._picture:
            self._image.image = self._picture = picture

    def _choose(self, name: str) -> None:
        self._source.camera = name if name in self._source.cameras else None


def _add_magnification(gui: Any, timeline: Timeline) -> None:
    factors = {f"{factor:g} ×": factor for factor in sorted({*MAGNIFICATIONS, timeline.magnification})}

    def choose(label: str) -> None:
        timeline.magnification = factors.get(label, timeline.magnification)

    on_input(gui.add_dropdown("Magnify bending", list(factors), initial_value=f"{timeline.magnification:g} ×"), choose)


def _start_afresh(gui: Any) -> None:
    gui.reset()
    gui.set_panel_label("onorbit")
    gui.configure_theme(
        dark_mode=True, show_logo=False, show_share_button=False, control_width="large", brand_color=(70, 140, 230)
    )
    gui.main_panel.dock_right()


def _speed_label(speed: float) -> str:
    return "As fast as it goes" if speed == math.inf else f"{speed:g} ×"


def _tick_boxes(source: Source) -> dict[str, bool]:
    """Return those that the source has a use for, each with its default."""
    timeline, facts = source.timeline, source.timeline.scene.facts
    is_run = source.kind != "model"
    boxes = [  # a label, whether it is offered, and whether it is ticked
        (bodies.VISUALS, True, True),
        (bodies.SOLIDS, True, False),
        (bodies.INERTIAS, True, not any(link.seen for link in timeline.scene.shapes)),
        (bodies.LINK_NAMES, True, False),
        (bodies.LINK_AXES, True, not is_run),
        (bodies.LVLH_AXES, True, False),
        (bodies.WORLD_AXES, True, False),
        (marks.TRAILS, is_run, True),
        (bodies.PLUMES, is_run and bool(facts.thrusters), True),
        (marks.CONTACT_FORCES, is_run and CONTACTS in timeline.series, True),
        *((marks.load_label(each), is_run, False) for each in timeline.sources),
        (marks.HITS, is_run and facts.air_spin is not None, False),
        (backdrop.SKY, facts.has_earth, True),
        (grid.GRID, not facts.has_earth, True),
        (backdrop.SHADOWS, True, True),
    ]
    return {label: is_ticked for label, is_offered, is_ticked in boxes if is_offered}
