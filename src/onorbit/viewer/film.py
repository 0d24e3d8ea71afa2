"""A run as a video, a GIF or one picture, with no display."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose
from onorbit.base.replacing import replacing
from onorbit.model.description import Material, Visual
from onorbit.rays.visible_links import VisibleLink
from onorbit.viewer import plumes
from onorbit.viewer.aim import Aim
from onorbit.viewer.bending import checked_magnification, magnification_text
from onorbit.viewer.encoders import encoder_for
from onorbit.viewer.overlays import draw_caption, draw_lines
from onorbit.viewer.painter import Painter, pinhole_rays
from onorbit.viewer.recorded import read_run
from onorbit.viewer.timeline import Moment, Timeline, pose_of
from onorbit.viewer.trails import Trails
from onorbit.viewer.viewpoint import Viewpoint, chosen_viewpoint

FRAME_RATE = 20  # Hz; a GIF counts in hundredths of a second
USUAL_SECONDS = 12  # a longer run is sped up to this
MAX_SIDE, MAX_FRAMES = 4096, 72_000
_HALF_WIDTH = math.tan(math.radians(30))
_PLUME_LEVELS = (-1.0, -0.5, 0.3, 0.6, 1.0)  # shapes cannot grow, so each of these is a link of its own
_REVERSED = Pose(orientation=(0.0, 0.0, 1.0, 0.0))


@dataclass(frozen=True)
class Shot:
    size: tuple[int, int] | None = None  # pixels; None suits the format
    start: float | None = None  # s, simulated; also the time of a still
    end: float | None = None
    speed: float | None = None  # times real time
    axes: str = "lvlh"
    follow: str | None = None
    azimuth: float | None = None  # None finds a side with a clear view
    elevation: float | None = None
    zoom: float = 1.0
    magnification: float = 1.0  # of bending

    def __post_init__(self) -> None:
        if self.size and not all(16 <= side <= MAX_SIDE for side in self.size):
            raise InputError("a picture cannot have that size", mend=f"Give 16 to {MAX_SIDE} pixels a side.")
        for name, value in (("speed", self.speed), ("zoom", self.zoom)):
            if value is not None and not 1e-6 <= value <= 1e9:
                raise InputError(f"{value:g} is not a {name}", mend="Give a positive number, from 1e-6 to 1e9.")
        if not math.isfinite((self.azimuth or 0) + (self.elevation or 0)):
            raise InputError("the camera's angles are not finite", mend="Give them in degrees.")


def film(
    run: str | os.PathLike[str], path: Path, shot: Shot, progress: Callable[[float, float], None] | None = None
) -> int:
    """Write the kind of file that the suffix names, and return how many frames it has."""
    encoder, (timeline, _) = encoder_for(path), read_run(run)
    timeline.magnification = checked_magnification(shot.magnification, timeline.scene)
    warning = magnification_text(shot.magnification)
    viewpoint = chosen_viewpoint(timeline.scene.facts, shot.axes, shot.follow)
    times, size = _times(timeline, shot, encoder.is_still), shot.size or encoder.usual_size
    if len(times) * size[0] * size[1] > encoder.max_pixels:
        mend = "Raise --speed, lower --size, choose a part with --start and --end, or write an MP4."
        raise InputError(f"{len(times):,} frames of this size are too many for one GIF", Location(path), mend)

    def frames() -> Iterator[Image.Image]:
        for moment, frame in _frames(timeline, viewpoint, times, shot, size):
            lines = [] if encoder.is_still else [f"{moment.time:,.1f} s  {moment.phase or ''}"]
            if caption := "\n".join(filter(None, [*lines, warning])):
                draw_caption(frame, caption)
            if progress and not encoder.is_still:
                progress(moment.time - times[0], times[-1] - times[0])
            yield frame

    with replacing(path) as temporary:
        encoder.write(frames(), temporary, size, FRAME_RATE)
    return len(times)


def _times(timeline: Timeline, shot: Shot, is_still: bool) -> Array:
    first, last = timeline.span
    start, end = first if shot.start is None else shot.start, last if shot.end is None else shot.end
    if not first <= start <= end <= last:
        mend = f"Give times from {first:g} to {last:g} s, with the start before the end."
        raise InputError(f"the run has no part from {start:g} to {end:g} s", mend=mend)
    speed = shot.speed or max(1.0, (end - start) / USUAL_SECONDS)
    if (count := 1 if is_still else round((end - start) / speed * FRAME_RATE) + 1) > MAX_FRAMES:
        raise InputError(f"{count:,} frames are more than the limit of {MAX_FRAMES:,}", mend="Raise --speed.")
    return np.linspace(start, end, count)


def _frames(
    timeline: Timeline, viewpoint: Viewpoint, times: Array, shot: Shot, size: tuple[int, int]
) -> Iterator[tuple[Moment, Image.Image]]:
    scene, (width, height), notes, trails = timeline.scene, size, Notes(), Trails(timeline)
    half_height = _HALF_WIDTH * height / width
    camera, distance = Aim(timeline, viewpoint, times).camera(_HALF_WIDTH, half_height, shot.azimuth, shot.elevation)
    camera @= Pose((0.0, 0.0, distance * (1 - 1 / shot.zoom)))
    painter = Painter(scene.facts, _visible_links(timeline), pinhole_rays(width, height, _HALF_WIDTH), notes)
    notes.issue_warnings()
    since = float(times[0]) if len(times) > 1 else None  # a picture shows all that led to it
    for moment in map(timeline.at, times):
        in_world = viewpoint.in_world(timeline, moment) @ camera
        poses = _poses(timeline, moment, out_of_sight=in_world @ Pose((0.0, 0.0, -1e7)))
        frame = Image.fromarray(painter.paint(moment, in_world, poses))
        paths = (trails.until(moment.time, viewpoint.axes == "lvlh", since) - in_world.position) @ in_world.rotation
        draw_lines(frame, paths, painter.can_see(paths), trails.colors, _HALF_WIDTH)
        yield moment, frame


def _visible_links(timeline: Timeline) -> list[VisibleLink]:
    """The links, the slices of those that have modes, and then each thruster's plume at each level."""
    scene, glow = timeline.scene, Material((*plumes.COLOR, 0.7))
    lengths = [abs(level) * full for full in plumes.full_lengths(scene) for level in _PLUME_LEVELS]
    shapes = {length: (Visual(plumes.plume_mesh(length), material=glow),) for length in set(lengths)}
    visuals = [*timeline.bending.whole, *timeline.bending.slices, *(shapes[length] for length in lengths)]
    return [VisibleLink(row, 0, seen) for row, seen in enumerate(visuals) if seen]


def _poses(timeline: Timeline, moment: Moment, out_of_sight: Pose) -> Array:
    """A row for each visible link. Of a thruster's plumes, only the one nearest to its strength is in sight."""
    thrusters, strengths = timeline.scene.facts.thrusters, plumes.strengths(timeline.scene, moment.thrust)
    rows = np.tile([*out_of_sight.position, *out_of_sight.orientation], (len(thrusters), len(_PLUME_LEVELS), 1))
    for thruster, levels, strength in zip(thrusters, rows, strengths, strict=True):
        if strength:
            pose = pose_of(moment.links[thruster.link]) @ thruster.pose @ (_REVERSED if strength < 0 else Pose())
            misses = np.where(np.sign(_PLUME_LEVELS) == np.sign(strength), np.abs(strength - _PLUME_LEVELS), np.inf)
            levels[misses.argmin()] = *pose.position, *pose.orientation
    return np.vstack([moment.links, moment.slices, rows.reshape(-1, 7)])
