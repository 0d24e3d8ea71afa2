"""The Earth, the Sun and their light in the browser: the cameras' sky, painted on a box that is far away."""

import math
import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, as_vector
from onorbit.environment.sun import sun_position, sunlit_fraction
from onorbit.results.scene import SceneFacts
from onorbit.viewer.page.sight import Sight, place, placed
from onorbit.viewer.painter import Painter, pinhole_rays
from onorbit.viewer.timeline import Moment

SKY, SHADOWS = "Earth and Sun", "Shadows"
REMOTENESS = 3000  # of the box's faces, in sizes of the scene
FACE_PIXELS = 768
_SUNLIGHT, _HEADLIGHT, _AMBIENT = 3.2, 0.9, 0.55  # in the browser's units
_OVERLAP = 1.004  # of the faces, so that no seam shows
_REST = 4  # times as long as painting took
_QUARTER = math.pi / 2
_FACES = [
    Pose.from_rpy((0, 0, 0), rpy)
    for rpy in [*((0, n * _QUARTER, 0) for n in range(4)), (_QUARTER, 0, 0), (-_QUARTER, 0, 0)]
]


class Backdrop:
    """The box turns with lvlh, so the horizon stays right between two paintings."""

    def __init__(self, canvas: Any, facts: SceneFacts, size: float, has_sky: bool) -> None:
        self._canvas, self._facts, self._reach, self._has_sky = canvas, facts, REMOTENESS * size, has_sky
        canvas.configure_environment_map(None)
        canvas.configure_default_lights(False)
        canvas.add_light_ambient("/ambient", intensity=_AMBIENT)
        self._sun = canvas.add_light_directional("/sun", intensity=0.0, cast_shadow=True)
        self._box = canvas.add_frame("/sky", show_axes=False)
        self._faces: list[Any] = []
        self._wanted: Moment | None = None
        self.sunlit = 1.0  # the share of the Sun's disc that is in view

    def draw(self, sight: Sight) -> None:
        facts, moment, view_from_world = self._facts, sight.moment, Pose(orientation=sight.view.orientation).inverse()
        place(self._box, view_from_world @ Pose(orientation=moment.orbit.orientation))
        self._box.visible = sight.shown.get(SKY, True)
        self._wanted = moment if self._has_sky and self._box.visible else None
        if facts.medium == "vacuum" and self._has_sky:
            sun, position = sun_position(facts.epoch, np.array([moment.time])), np.array([moment.orbit.position])
            towards, strength = (sun - position)[0], _SUNLIGHT
            self.sunlit = float(sunlit_fraction(position, sun)[0]) if facts.has_earth else 1.0
        else:
            towards, strength = np.add(facts.up, (0.3, -0.4, 0.1)), _SUNLIGHT / 2
        self._sun.position = view_from_world.rotate(as_vector(towards / np.linalg.norm(towards)))
        self._sun.intensity, self._sun.cast_shadow = round(strength * self.sunlit, 2), sight.shown[SHADOWS]

    def keep_painting(self, stop: threading.Event, is_watched: Callable[[], bool]) -> None:
        """For a thread of its own, since a painting takes many frames' time."""
        painter, painted, rest = None, None, 0.0
        while not stop.wait(rest + 0.05):
            moment, rest = self._wanted, 0.0
            if moment is None or moment.time == painted or not is_watched():
                continue
            if painter is None:
                pixels = FACE_PIXELS if self._facts.medium == "vacuum" else 16
                painter = Painter(self._facts, [], pinhole_rays(pixels, pixels, _OVERLAP), Notes())
            began, lvlh = perf_counter(), Pose(orientation=moment.orbit.orientation)
            images = [painter.paint(moment, lvlh @ face, moment.links) for face in _FACES if not stop.is_set()]
            if stop.is_set():
                return
            self._show(images)
            painted, rest = moment.time, min(_REST * (perf_counter() - began), 5.0)
            if not self._facts.has_earth:
                return

    def _show(self, images: list[Any]) -> None:
        side = 2 * _OVERLAP * self._reach
        style = {"format": "jpeg", "jpeg_quality": 92, "cast_shadow": False, "receive_shadow": False}
        for number, (face, image) in enumerate(zip(_FACES, images, strict=True)):
            if number == len(self._faces):
                where = placed(face @ Pose((0.0, 0.0, self._reach)))
                self._faces.append(self._canvas.add_image(f"/sky/face{number}", image, side, side, **style, **where))
            elif not np.array_equal(self._faces[number].image, image):
                self._faces[number].image = image


def add_headlight(client: Any) -> None:
    """Give a tab a light at its camera, so that shapes can be made out in eclipse."""
    lamp = client.scene.add_light_directional("/headlight", intensity=_HEADLIGHT)

    async def follow(camera: Any) -> None:
        lamp.position = camera.position - camera.look_at

    lamp.position = client.camera.position - client.camera.look_at
    client.camera.on_update(follow)
