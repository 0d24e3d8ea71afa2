"""The controls beside the 3D view."""

import html
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.geodetic import altitude
from onorbit.viewer.page import backdrop, bodies, marks
from onorbit.viewer.page.plots import Plot
from onorbit.viewer.page.sliders import Sliders, on_input
from onorbit.viewer.sources.source import Source
from onorbit.viewer.timeline import CONTACTS, Moment
from onorbit.viewer.viewpoint import Axes, Viewpoint

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0, 1000.0)
_AXES: dict[str, Axes] = {"LVLH": "lvlh", "Inertial": "inertial", "Followed body": "body"}
_ORIGIN = "The origin"


class Panel:
    def __init__(self, gui: Any, source: Source, viewpoint: Viewpoint, reframe: Callable[[], None]) -> None:
        self._source, facts = source, source.timeline.scene.facts
        self._picture: object = None
        self._status = gui.add_html("")
        if source.kind != "model":
            self._add_transport(gui)
        tabs = gui.add_tab_group()
        self._sliders = self._plot = self._image = None
        if facts.joints or (facts.thrusters and source.kind == "live"):
            with tabs.add_tab("Drive" if source.kind == "live" else "Joints"):
                self._sliders = Sliders(gui, source)
        with tabs.add_tab("View"):
            axes = next(label for label, axes in _AXES.items() if axes == viewpoint.axes)
            self._axes = gui.add_dropdown("Watch from", list(_AXES), initial_value=axes, visible=source.kind != "model")
            self._follow_options = [_ORIGIN, *(link.name for link in facts.links)]
            followed = _ORIGIN if viewpoint.followed is None else facts.links[viewpoint.followed].name
            self._follow = gui.add_dropdown("Follow", self._follow_options, initial_value=followed)
            gui.add_button("Fit the view").on_click(lambda _: reframe())
            on_input(self._follow, lambda _: reframe())
            self._boxes = {label: gui.add_checkbox(label, is_on) for label, is_on in _tick_boxes(source).items()}
        if source.kind != "model":
            with tabs.add_tab("Plots"):
                self._plot = Plot(gui, source.timeline)
        if source.cameras:
            source.camera = source.cameras[0]
            choice = gui.add_dropdown("Camera", [*source.cameras, "None"])
            on_input(choice, lambda name: setattr(source, "camera", name if name in source.cameras else None))
            self._image = gui.add_image(np.zeros((3, 4, 3), np.uint8), format="jpeg")

    @property
    def viewpoint(self) -> Viewpoint:
        row = self._follow_options.index(self._follow.value) - 1 if self._follow.value in self._follow_options else -1
        return Viewpoint(_AXES.get(self._axes.value, "lvlh"), None if row < 0 else row)

    @property
    def shown(self) -> dict[str, bool]:
        return {label: box.value for label, box in self._boxes.items()}

    def draw(self, moment: Moment, sunlit: float, legend: list[tuple[str, str]]) -> None:
        source = self._source
        if source.kind != "model":
            start, end = source.timeline.span
            self._play.label = "Pause" if source.is_playing else "Play"
            self._time.max, self._time.value = max(end, start + 0.01), round(moment.time, 3)
        self._status.content = _status(source, moment, sunlit, legend)
        if self._sliders:
            self._sliders.draw(moment)
        if self._plot:
            self._plot.draw(moment.time)
        if self._image:
            self._image.visible = source.camera is not None
            if (picture := source.picture(moment.time)) is not None and picture is not self._picture:
                self._image.image = self._picture = picture

    def _add_transport(self, gui: Any) -> None:
        source, (start, end) = self._source, self._source.timeline.span
        self._time = gui.add_slider("Time (s)", start, max(end, start + 0.01), 0.01, start, marks=())
        on_input(self._time, source.seek)
        self._play = gui.add_button("Pause" if source.is_playing else "Play")
        self._play.on_click(lambda _: source.play(not source.is_playing))
        steps = gui.add_button_group("Step", ("Back", "Forward"))
        steps.on_click(lambda _: source.step(-1 if steps.value == "Back" else 1))
        speeds = {_speed_label(s): s for s in sorted({*SPEEDS, source.speed, *[math.inf] * (source.kind == "live")})}
        speed = gui.add_dropdown("Speed", list(speeds), initial_value=_speed_label(source.speed))
        on_input(speed, lambda label: setattr(source, "speed", speeds.get(label, source.speed)))


def _speed_label(speed: float) -> str:
    return "As fast as it goes" if speed == math.inf else f"{speed:g} ×"


def _tick_boxes(source: Source) -> dict[str, bool]:
    facts, is_model = source.timeline.scene.facts, source.kind == "model"
    boxes = {bodies.VISUALS: True, bodies.SOLIDS: False, bodies.INERTIAS: False, bodies.LINK_AXES: is_model}
    boxes |= {bodies.LVLH_AXES: False, bodies.WORLD_AXES: False, backdrop.SHADOWS: True}
    if not is_model:
        boxes |= {marks.TRAILS: True} | ({bodies.PLUMES: True} if facts.thrusters else {})
        boxes |= {marks.CONTACT_FORCES: True} if CONTACTS in source.timeline.series else {}
        boxes |= {marks.load_label(each): False for each in source.timeline.sources}
        boxes |= {marks.HITS: False} if facts.air_spin is not None else {}
    return boxes | ({backdrop.SKY: True} if facts.has_earth else {})


def _status(source: Source, moment: Moment, sunlit: float, legend: list[tuple[str, str]]) -> str:
    facts = source.timeline.scene.facts
    if source.kind == "model":
        mass = sum(link.mass for link in facts.links if not facts.models[link.model].marks_lvlh)
        parts = [f"{len(facts.links)} links", f"{mass:,.6g} kg"]
    else:
        is_past = source.kind == "live" and moment.time < source.timeline.span[1] and not source.is_playing
        parts = ["looking back" if is_past else source.kind, f"{moment.time:,.2f} s"]
    if facts.has_earth:
        height = altitude(np.array([moment.orbit.position]))[0] / KILOMETRE
        parts += [f"{height:,.0f} km", "sunlit" if sunlit == 1 else "penumbra" if sunlit else "in eclipse"]
    lines = [f"<b>{html.escape(source.name)}</b>", " · ".join(parts)]
    lines += [f'<span style="color:{color}">➜ {html.escape(text)}</span>' for color, text in legend]
    lines += [f'<span style="color:#ff8787">{html.escape(source.trouble)}</span>'] * bool(source.trouble)
    style = "padding:0 .75em .6em;font-size:.85em;overflow-wrap:anywhere"
    return f'<div id="status" style="{style}">{"<br>".join(lines)}</div>'
