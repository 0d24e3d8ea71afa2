"""What the page shows: a replay, a live run or a posed model. Its methods are called from the server's threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from onorbit.base.events import Event
from onorbit.viewer.timeline import Timeline

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 1000.0)  # that the page offers
PICTURE_WIDTH = 480  # pixels, at most


@dataclass(frozen=True)
class Setpoint:
    """One entry of a device's command, for a slider."""

    folder: str
    title: str  # of its command
    name: str
    limits: tuple[float, float]


@dataclass(frozen=True)
class Commanded:
    """The present command of a setpoint or joint."""

    value: float | None  # of a joint, only while its slider holds it
    by: str = ""  # who commands it, in words
    hand_back: str = ""  # while its slider holds a joint: what giving that up does, in words


@dataclass(frozen=True)
class Commands:
    setpoints: Sequence[Commanded] = ()
    joints: Mapping[int, Commanded] = field(default_factory=dict)  # by row
    controllers: Mapping[str, bool] = field(default_factory=dict)  # whether each is switched on
    faults: Mapping[str, Sequence[str]] = field(default_factory=dict)  # in sentences, by their setpoints' folder


class Source:
    kind: Literal["replay", "live", "model"]
    name: str
    timeline: Timeline
    events: Sequence[Event] = ()  # in order of time
    is_playing: bool = False
    speed: float = 1.0  # times real time
    movable_joints: frozenset[int] = frozenset()
    setpoints: Sequence[Setpoint] = ()
    commands: Commands = Commands()
    cameras: Sequence[str] = ()
    camera: str | None = None  # the one that is shown
    trouble: str = ""  # why the last command was refused

    def now(self) -> float:
        """Return the simulated time to show."""
        return self.timeline.span[1]

    def pass_time(self, seconds: float) -> None:
        """Be told of wall time during which a tab was watching."""

    def set_speed(self, speed: float) -> None:
        self.speed = speed

    def play(self, is_playing: bool) -> None: ...

    def seek(self, time: float) -> None: ...

    def step(self, direction: int) -> None: ...

    def set_joint(self, joint: int, position: float) -> None: ...

    def hand_back(self, joint: int) -> None: ...

    def set_setpoint(self, index: int, value: float) -> None: ...

    def switch_controller(self, name: str, is_on: bool) -> None: ...

    def picture(self, time: float) -> NDArray[np.uint8] | None:
        """Return the chosen camera's latest frame. It is the same object until there is a new one."""
        return None


def displayable(pixels: NDArray[Any], encoding: str) -> NDArray[np.uint8]:
    """Return a small RGB picture. In a depth image, near is bright."""
    stride = -(-pixels.shape[1] // PICTURE_WIDTH)
    pixels = pixels[::stride, ::stride]
    if pixels.dtype.kind == "f":
        seen = np.isfinite(pixels)
        near, far = (pixels[seen].min(), pixels[seen].max()) if seen.any() else (0.0, 1.0)
        pixels = np.where(seen, 255 - 200 * (pixels - near) / max(far - near, 1e-6), 0)
    elif encoding == "mono16":
        pixels = pixels >> 8
    colored = pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)
    return np.array(colored[..., ::-1] if encoding == "bgr8" else colored, np.uint8)
