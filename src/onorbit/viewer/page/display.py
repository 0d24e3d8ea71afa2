"""One source on the page, which threads of its own keep up to date while a tab is watching."""

import math
import threading
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any

import numpy as np

from onorbit.viewer.aim import Aim
from onorbit.viewer.page.backdrop import REMOTENESS, Backdrop
from onorbit.viewer.page.bodies import Bodies
from onorbit.viewer.page.grid import Grid
from onorbit.viewer.page.marks import Marks
from onorbit.viewer.page.panel import Panel
from onorbit.viewer.page.server import Server
from onorbit.viewer.page.sight import Sight
from onorbit.viewer.sources.source import Source
from onorbit.viewer.viewpoint import Viewpoint

_FRAME_SECONDS, _DETAIL_SECONDS = 1 / 30, 1 / 6  # between poses, and between marks and controls
# In times as long as a frame took. It leaves the interpreter to the physics, most of all where that is not paced.
_REST, _UNPACED_REST = 3, 19
_LONGEST_REST = 0.5  # s
_FIELD_OF_VIEW = math.radians(42)  # vertical
_REACH = 0.22  # of axes and arrows, in distances of the first camera, so that they fit in its view
_FILLED = {"replay": 0.85, "model": 0.85, "live": 0.65}  # of the view; a live subject needs room to move
_USUAL_ASPECT = 1.2  # of the 3D view, until a tab tells its own


class Display:
    """A tab gets only the newest state of each thing, so nothing piles up for one that lags."""

    def __init__(self, server: Server, source: Source, viewpoint: Viewpoint, ticked: Mapping[str, bool]) -> None:
        self.source, self._viser, self._is_watched = source, server.viser, server.is_watched
        self.failure: Exception | None = None
        timeline, canvas = source.timeline, server.viser.scene
        aim = Aim(timeline, viewpoint, np.linspace(*timeline.span, 12))
        self._size = size = aim.size
        has_sky = source.kind != "model" or timeline.scene.facts.has_earth
        with self._viser.atomic():
            canvas.reset()
            reach = _REACH * self._point(self._viser.initial_camera, aim, _USUAL_ASPECT)
            self._bodies, self._marks = Bodies(canvas, timeline, reach), Marks(canvas, timeline, size, reach)
            self._backdrop = Backdrop(canvas, timeline.scene.facts, size, has_sky)
            self._grid = Grid(canvas, aim.floor, size)
            self.panel = Panel(self._viser.gui, source, viewpoint, ticked, self._reframe)
            self._draw(self._sight(), with_details=True)
        self._stop = threading.Event()
        jobs = (self._keep_drawing, lambda: self._backdrop.keep_painting(self._stop, self._is_watched))
        self._threads = [threading.Thread(target=self._guarded, args=(job,), daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def keep_inside_sky(self, client: Any) -> None:
        client.camera.max_orbit_distance = REMOTENESS * self._size / 2

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as problem:
            self.failure = problem

    def _keep_drawing(self) -> None:
        rest, details_due, drawn, last_frame = 0.0, 0.0, None, None
        while not self._stop.wait(rest):
            began = perf_counter()
            if not self._is_watched():
                rest, last_frame = _DETAIL_SECONDS, None
                continue
            self.source.pass_time(0.0 if last_frame is None else began - last_frame)
            sight, last_frame = self._sight(), began
            if with_details := began >= details_due:
                details_due = began + _DETAIL_SECONDS
            # A posed model changes while its time stands still.
            poses = sight.moment.links.tobytes(), sight.moment.slices.tobytes()
            state = (sight.moment.time, sight.viewpoint, sight.shown, poses)
            if state != drawn:
                self._draw(sight, with_details)
                drawn = state if with_details else None
            elif with_details:
                self._draw_panel(sight)
            spent = perf_counter() - began
            multiple = _UNPACED_REST if self.source.speed == math.inf and self.source.is_playing else _REST
            rest = max(_FRAME_SECONDS - spent, min(multiple * spent, _LONGEST_REST))

    def _sight(self) -> Sight:
        timeline, viewpoint = self.source.timeline, self.panel.viewpoint
        moment = timeline.at(self.source.now())
        return Sight(moment, viewpoint, viewpoint.in_world(timeline, moment), self.panel.shown)

    def _draw(self, sight: Sight, with_details: bool) -> None:
        with self._viser.atomic():
            self._bodies.draw(sight)
            self._backdrop.draw(sight)
            if with_details:
                self._marks.draw(sight)
                self._grid.draw(sight)
                self._draw_panel(sight)

    def _draw_panel(self, sight: Sight) -> None:
        self.panel.draw(sight.moment, self._backdrop.sunlit, self._grid.legend + self._marks.legend)

    def _point(self, camera: Any, aim: Aim, aspect: float) -> float:
        """Return the camera's distance."""
        half_height = _FILLED[self.source.kind] * math.tan(_FIELD_OF_VIEW / 2)
        pose, distance = aim.camera(aspect * half_height, half_height)
        camera.position, camera.look_at = pose.position, pose.transform((0.0, 0.0, distance))
        camera.fov, camera.near, camera.far = _FIELD_OF_VIEW, self._size / 50, 3 * REMOTENESS * self._size
        return distance

    def _reframe(self) -> None:
        aim = Aim(self.source.timeline, self.panel.viewpoint, [self.source.now()])
        for client in self._viser.get_clients().values():
            self._point(client.camera, aim, client.camera.aspect)
