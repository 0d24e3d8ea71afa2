"""Plays a recorded run."""

import os

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.results.events import list_events
from onorbit.results.pictures import IMAGE
from onorbit.viewer.recorded import read_run
from onorbit.viewer.sources.source import SPEEDS, Source, displayable
from onorbit.viewer.timeline import Gatherer, Series

MAX_PICTURE_BYTES = 200_000_000  # of one camera; past that, frames are left out
USUAL_SECONDS = 60  # a longer run is sped up to fit
_FASTEST = 1e9  # stands for an infinite speed


class Replay(Source):
    kind = "replay"

    def __init__(self, run: str | os.PathLike[str], speed: float | None = None) -> None:
        if speed is not None and not speed > 0:
            raise InputError(f"{speed:g} is not a speed", mend="Give a positive multiple of real time.")
        self.timeline, self._recording = read_run(run)
        self.name, self.is_playing = self._recording.info.name, True
        self.events = list_events(self._recording)
        self.cameras = [topic.name for topic in self._recording.topics.values() if topic.type == IMAGE]
        self._time, end = self.timeline.span
        needed = max(1.0, (end - self._time) / USUAL_SECONDS)
        self.speed = speed or next((offered for offered in SPEEDS if offered >= needed), SPEEDS[-1])
        self._reel: tuple[str | None, Series | None] = (None, None)
        self._shown: tuple[tuple[str, int] | None, NDArray[np.uint8] | None] = (None, None)

    def now(self) -> float:
        return self._time

    def pass_time(self, seconds: float) -> None:
        if self.is_playing:
            end = self.timeline.span[1]
            self._time = min(self._time + min(self.speed, _FASTEST) * seconds, end)
            if self._time == end:
                self.is_playing = False

    def play(self, is_playing: bool) -> None:
        start, end = self.timeline.span
        if is_playing and self._time >= end:
            self._time = start
        self.is_playing = is_playing

    def seek(self, time: float) -> None:
        self.is_playing, self._time = False, float(np.clip(time, *self.timeline.span))

    def step(self, direction: int) -> None:
        self.seek(self.timeline.sample_beside(self._time, direction))

    def picture(self, time: float) -> NDArray[np.uint8] | None:
        if (camera := self.camera) is None:
            return None
        if self._reel[0] != camera:
            frames = Gatherer(MAX_PICTURE_BYTES)
            for piece in self._recording.pieces([camera]):
                encoding = str(piece.texts["encoding"])
                frames.add(piece.time, np.array([displayable(each, encoding) for each in piece["pixels"]]))
            self._reel = camera, frames.series()
        if (reel := self._reel[1]) is None:
            return None
        if (key := (camera, reel.index(time))) != self._shown[0]:
            self._shown = key, np.asarray(reel.held(time), np.uint8)
        return self._shown[1]
