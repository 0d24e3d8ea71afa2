"""Where a controlled frame should be. A control law reads the rows of its `guidance`."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np

from onorbit.base.block import FloatRows
from onorbit.control.standard import guidance as g
from onorbit.control.standard.context import ControlContext, below
from onorbit.control.standard.frame import Frame
from onorbit.control.standard.motion import MOTION_SIZE
from onorbit.control.standard.navigation_noise import noise_key
from onorbit.control.standard.path_table import make_path
from onorbit.control.standard.target_keys import TargetKeys

REFERENCE_FRAMES = ("world", "lvlh")


@dataclass(frozen=True)
class Limits:
    """Of an approach, relative to the target's frame."""

    speed: float = 0.1
    acceleration: float = 0.05
    turn_rate: float = 0.2
    turn_acceleration: float = 0.1


class Target:
    """It starts by holding the pose in `default_frame`. Make it before attaching the law that follows it.

    Set `guidance.controlled` to leave axes free. `rows` lets several targets write into one table.
    """

    def __init__(
        self,
        context: ControlContext,
        name: str,
        own: Frame,
        period: int,
        *,
        model: str | None = None,
        default_frame: str = "lvlh",
        limits: Limits | None = None,
        rows: FloatRows | None = None,
    ) -> None:
        self._context, self._model, self._default_frame = context, model, default_frame
        frame = context.frame(default_frame, model)
        self.guidance = g.Guidance(
            held=np.zeros(g.MEMORY_SIZE),
            period=period,
            own=own,
            frame=frame,
            axes=frame,
            path=make_path(TargetKeys(), holds_by_default=True),
            limits=np.array(astuple(limits or Limits()), float),
            controlled=np.ones(6),
            noise=np.zeros(4),
            noise_key=noise_key(context.parts.seed, name),
            rows=np.zeros((g.ROW_COUNT, MOTION_SIZE)) if rows is None else rows,
        )
        context.parts.engine.attach(self.guidance)

    def switch(self, on: bool) -> None:
        """Once on, it approaches the target anew from where the controlled frame is."""
        self.guidance.held[[g.IS_ON, g.STAGE]] = on, g.FRESH

    def prepare(self, keys: TargetKeys) -> Callable[[], None]:
        """Check the keys now, and return what makes them the target."""
        name = keys.frame or self._default_frame
        with below("frame"):
            frame = self._context.frame(name, self._model)
        with below("axes"):
            axes = self._context.frame(keys.axes, self._model) if keys.axes else frame
        path = make_path(keys, holds_by_default=keys.frame is None or name in REFERENCE_FRAMES)
        limits = np.array([getattr(keys, key) or math.nan for key in vars(Limits())])

        def apply() -> None:
            guidance = self.guidance
            guidance.frame, guidance.axes, guidance.path = frame, axes, path
            np.copyto(guidance.limits, limits, where=~np.isnan(limits))
            if keys.noise:
                guidance.noise[:] = list(dict(keys.noise).values())
            if guidance.held[g.STAGE] != g.FRESH:
                guidance.held[g.STAGE] = g.CHANGED

        return apply
