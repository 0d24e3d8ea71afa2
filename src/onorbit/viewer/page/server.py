"""Serves the page on loopback, and keeps it up to date from threads of its own."""

import atexit
import contextlib
import io
import math
import socket
import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any, Self, cast

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.viewer.aim import Aim
from onorbit.viewer.page.backdrop import REMOTENESS, Backdrop
from onorbit.viewer.page.bodies import Bodies
from onorbit.viewer.page.marks import Marks
from onorbit.viewer.page.panel import Panel
from onorbit.viewer.page.sight import Sight
from onorbit.viewer.sources.source import Source
from onorbit.viewer.viewpoint import AXES, Axes, Viewpoint, link_named, usual_subject

HOST, USUAL_PORT = "127.0.0.1", 8080
_FRAME_SECONDS, _DETAIL_SECONDS = 1 / 30, 1 / 6  # between poses, and between marks and controls
_REST = 3  # times as long as a frame took, at least, which leaves the interpreter to the physics
_FIELD_OF_VIEW = math.radians(42)  # vertical


def import_viser() -> Any:
    try:
        import viser
    except ModuleNotFoundError:
        mend = "Install the extra `view`: run `pip install '.[view]'` in onorbit's folder, or `pip install viser`."
        raise InputError("the view in a browser needs viser", mend=mend) from None
    return viser


class Viewer:
    """A context manager. A tab gets only the newest state of each thing, so one that lags holds nothing up."""

    def __init__(self, source: Source, port: int | None = None, axes: str = "lvlh", follow: str | None = None) -> None:
        if axes not in AXES:
            raise InputError(f"'{axes}' is no frame to watch from", mend=list_choices(axes, AXES))
        scene = source.timeline.scene
        viewpoint = Viewpoint(
            cast(Axes, axes), link_named(scene.facts, follow) if follow else usual_subject(scene.facts)
        )
        self._source, self._stop = source, threading.Event()
        self._failure: Exception | None = None
        self._server = server = _start_server(port)
        self.url = f"http://{HOST}:{server.get_port()}"
        aim = Aim(source.timeline, viewpoint, np.linspace(*source.timeline.span, 12))
        self._size = size = aim.size
        self._bodies, self._marks = Bodies(server.scene, scene, size), Marks(server.scene, source.timeline, size)
        has_sky = source.kind != "model" or scene.facts.has_earth
        self._backdrop = Backdrop(server.scene, scene.facts, size, has_sky)
        self._panel = Panel(server.gui, source, viewpoint, self._reframe)
        self._point(server.initial_camera, aim, 1.2)
        server.on_client_connect(self._welcome)
        self._draw(self._sight(), with_details=True)
        jobs = (self._keep_drawing, lambda: self._backdrop.keep_painting(self._stop, lambda: source.is_watched))
        self._threads = [threading.Thread(target=self._guarded, args=(job,), daemon=True) for job in jobs]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
        atexit.unregister(self._server.stop)
        with contextlib.redirect_stdout(io.StringIO()):
            self._server.stop()

    def raise_if_failed(self) -> None:
        if self._failure:
            raise self._failure

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as problem:
            self._failure = problem

    def _keep_drawing(self) -> None:
        rest, details_due, drawn = 0.0, 0.0, None
        while not self._stop.wait(rest):
            source, began = self._source, perf_counter()
            sight = self._sight()
            source.is_watched = bool(self._server.get_clients())
            if source.is_watched:
                # At rest, only the controls are kept up.
                state = (sight.moment.time, sight.viewpoint, sight.shown, sight.moment.links.tobytes())
                if with_details := began >= details_due:
                    details_due = began + _DETAIL_SECONDS
                if state != drawn:
                    self._draw(sight, with_details)
                    drawn = state if with_details else None
                elif with_details:
                    self._panel.draw(sight.moment, self._backdrop.sunlit, self._marks.legend)
            spent = perf_counter() - began
            rest = max(_FRAME_SECONDS - spent, min(_REST * spent, 0.5)) if source.is_watched else _DETAIL_SECONDS

    def _sight(self) -> Sight:
        timeline, viewpoint = self._source.timeline, self._panel.viewpoint
        moment = timeline.at(self._source.now())
        return Sight(moment, viewpoint, viewpoint.in_world(timeline, moment), self._panel.shown)

    def _draw(self, sight: Sight, with_details: bool) -> None:
        with self._server.atomic():
            self._bodies.draw(sight)
            self._backdrop.draw(sight)
            if with_details:
                self._marks.draw(sight)
                self._panel.draw(sight.moment, self._backdrop.sunlit, self._marks.legend)

    def _point(self, camera: Any, aim: Aim, aspect: float) -> None:
        half_height = 0.85 * math.tan(_FIELD_OF_VIEW / 2)
        pose, distance = aim.camera(aspect * half_height, half_height)
        camera.position, camera.look_at = pose.position, pose.transform((0.0, 0.0, distance))
        camera.fov, camera.near, camera.far = _FIELD_OF_VIEW, self._size / 50, 3 * REMOTENESS * self._size

    def _welcome(self, client: Any) -> None:
        client.camera.max_orbit_distance = REMOTENESS * self._size / 2
        self._backdrop.light_from(client)

    def _reframe(self) -> None:
        aim = Aim(self._source.timeline, self._panel.viewpoint, [self._source.now()])
        for client in self._server.get_clients().values():
            self._point(client.camera, aim, client.camera.aspect)


def _start_server(port: int | None) -> Any:
    viser = import_viser()

    class PrivateServer(viser.ViserServer):  # type: ignore[name-defined]
        def request_share_url(self, verbose: bool = True) -> None:
            """viser would open a tunnel to a public host for any page that asks."""

    if port:
        try:
            socket.create_server((HOST, port)).close()
        except OSError as problem:
            cause = f"port {port} cannot be used: {(problem.strerror or '').partition(' (')[0]}"
            raise InputError(cause, mend="Choose another with --port, or leave it out.") from None
    with contextlib.redirect_stdout(io.StringIO()):  # its banner
        server = PrivateServer(HOST, USUAL_PORT if port is None else port, label="onorbit", verbose=False)
    look = {"control_width": "large", "brand_color": (70, 140, 230)}
    server.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False, **look)
    server.gui.main_panel.dock_right()
    return server
