"""Frames into a file, by its suffix."""

import functools
import math
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from onorbit.base.errors import InputError, Location, list_choices

Frames = Iterator[Image.Image]
Size = tuple[int, int]


@dataclass(frozen=True)
class Encoder:
    write: Callable[[Frames, Path, Size, int], None]  # is also given the frame rate
    usual_size: Size
    is_still: bool = False
    max_pixels: float = math.inf  # of all frames


def encoder_for(path: Path) -> Encoder:
    match suffix := path.suffix.lower():
        case ".png" | ".jpg" | ".jpeg":
            return Encoder(functools.partial(_still, "PNG" if suffix == ".png" else "JPEG"), (1280, 720), is_still=True)
        case ".gif":
            return Encoder(_gif, (640, 360), max_pixels=1e9)  # Pillow holds every frame until the last
        case ".mp4":
            return Encoder(functools.partial(_mp4, _find_ffmpeg()), (1280, 720))
    raise InputError(
        "has no picture's or video's suffix", Location(path), list_choices(suffix, (".mp4", ".gif", ".png", ".jpg"))
    )


def _still(kind: str, frames: Frames, path: Path, size: Size, rate: int) -> None:
    next(frames).save(path, kind, optimize=True, quality=92)


def _gif(frames: Frames, path: Path, size: Size, rate: int) -> None:
    indexed = (frame.quantize(method=Image.Quantize.FASTOCTREE) for frame in frames)
    next(indexed).save(path, "GIF", save_all=True, append_images=indexed, duration=1000 // rate, loop=0)


def _mp4(ffmpeg: str, frames: Frames, path: Path, size: Size, rate: int) -> None:
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*size), "-r", str(rate), "-i", "-"]
    # Players want 4:2:0 colour, which needs even sides.
    target = ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", "-movflags", "+faststart", "-f", "mp4"]
    command = [ffmpeg, "-v", "error", "-y", *source, *target, f"file:{path.absolute()}"]
    with tempfile.TemporaryFile() as log:
        with suppress(BrokenPipeError), subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as process:
            assert process.stdin is not None
            for frame in frames:
                process.stdin.write(frame.tobytes())
        if process.wait():
            log.seek(0)
            raise OSError(f"ffmpeg says: {log.read()[-500:].decode(errors='replace').strip()}")


def _find_ffmpeg() -> str:
    if found := shutil.which("ffmpeg"):
        return found
    try:
        from imageio_ffmpeg import get_ffmpeg_exe

        return str(get_ffmpeg_exe())
    except (ImportError, RuntimeError):
        mend = "Put it on PATH, or run `pip install imageio-ffmpeg`. A GIF needs neither."
        raise InputError("an MP4 needs the program ffmpeg", mend=mend) from None
