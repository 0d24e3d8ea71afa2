"""Where a controlled frame should be. A control law reads the rows of its `guidance`."""

import numpy as np

from onorbit.base.block import FloatRows, Floats, take_arrays
from onorbit.base.stateful import Saved, Stateful, fill_absent, saved
from onorbit.control.context import ControlContext, below
from onorbit.control.frame import TrackedFrame, room_for_frame
from onorbit.control.guidance import course as c
from onorbit.control.guidance import guidance as g
from onorbit.control.guidance.keys import TargetKeys
from onorbit.control.guidance.path import make_path
from onorbit.control.guidance.shaper import Shaper
from onorbit.control.motion import MOTION_SIZE
from onorbit.parts.commands import Change

DEFAULT_FRAME = "lvlh"
HOLDING_FRAMES = ("world", "lvlh")  # in these, a pose that is left out is held
LIMITS = ("speed", "acceleration", "angular_speed", "angular_acceleration")  # in the order of `Course.limits`


class Target(Stateful):
    """It starts by holding its pose. Attach its `guidance` before the law that follows it.

    `name` chooses its noise, `controlled` is as in `Guidance`, and `rows` lets several targets write into one table.
    """

    _saved = saved(guidance="guidance")

    def __init__(
        self,
        context: ControlContext,
        name: str,
        own: TrackedFrame,
        period: int,
        *,
        model: str,
        controlled: Floats,
        shaper: Shaper,
        rows: FloatRows | None = None,
    ) -> None:
        self._context, self._model = context, model
        frame, path = context.frame(DEFAULT_FRAME), make_path(TargetKeys(), holds_by_default=True)
        self.guidance = g.Guidance(
            progress=c.no_progress(),
            last_frame=np.zeros(MOTION_SIZE),
            last_reference=np.zeros(MOTION_SIZE),
            period=period,
            own=own,
            frame=frame,
            axes=frame,
            course=c.Course(
                path=path,
                limits=np.array(c.USUAL_LIMITS),
                is_given=np.zeros(len(LIMITS), np.int64),
                shaper=shaper,
            ),
            controlled=controlled.copy(),
            noise=np.zeros(4),
            noise_key=g.noise_key(context.parts.seed, name),
            rows=np.zeros((g.ROW_COUNT, MOTION_SIZE)) if rows is None else rows,
        )

    def _make_room(self, state: Saved) -> None:
        guidance, given = self.guidance, state["guidance"]
        guidance.frame, guidance.axes = (
            room_for_frame(given[key], self._context.estimates, self._context.parts.engine) for key in ("frame", "axes")
        )
        guidance.course.path = make_path(TargetKeys(), holds_by_default=True)
        fill_absent(given["course"]["path"], drift=np.zeros(6))
        take_arrays(guidance.course.path, given["course"]["path"])

    def switch(self, on: bool) -> None:
        """Once on, it approaches the target anew from where the controlled frame is."""
        self.guidance.is_on, self.guidance.progress.stage = on, c.FRESH

    def prepare(self, keys: TargetKeys) -> Change:
        """Check the keys now, and return what makes them the target."""
        name, guidance = keys.frame or DEFAULT_FRAME, self.guidance
        with below("frame"):
            frame = self._context.frame(name, self._model)
        with below("axes"):
            axes = self._context.frame(keys.axes, self._model) if keys.axes else frame
        path = make_path(keys, holds_by_default=name in HOLDING_FRAMES)
        limits = {place: limit for place, key in enumerate(LIMITS) if (limit := getattr(keys, key))}

        def apply() -> None:
            guidance.frame, guidance.axes, guidance.course.path = frame, axes, path
            for place, limit in limits.items():
                guidance.course.limits[place], guidance.course.is_given[place] = limit, True
            if keys.noise:
                guidance.noise[:] = list(dict(keys.noise).values())
            if guidance.progress.stage != c.FRESH:
                guidance.progress.stage = c.CHANGED

        return apply
