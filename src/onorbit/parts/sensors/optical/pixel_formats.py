"""ROS's image encodings, and SDF's names for them."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

Encoding = Literal["rgb8", "bgr8", "mono8", "mono16", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8"]

_SDF_NAMES = {
    **dict.fromkeys(("r8g8b8", "rgb_int8"), "rgb8"),
    **dict.fromkeys(("b8g8r8", "bgr_int8"), "bgr8"),
    **dict.fromkeys(("l8", "l_int8"), "mono8"),
    **dict.fromkeys(("l16", "l_int16"), "mono16"),
    **{name: name for name in get_args(Encoding)},
}
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in OpenCV


def encoding_of(sdf_name: str) -> str | None:
    return _SDF_NAMES.get(sdf_name.lower())


def no_images(encoding: str, height: int, width: int) -> NDArray[Any]:
    """Return an array of no images, which has their shape and type."""
    channels = (3,) if encoding in ("rgb8", "bgr8") else ()
    return np.empty((0, height, width, *channels), np.uint16 if encoding == "mono16" else np.uint8)


def pixel_bytes(encoding: Encoding) -> int:
    return {"rgb8": 3, "bgr8": 3, "mono16": 2}.get(encoding, 1)


def channels_of(rgb: NDArray[np.uint8], encoding: Encoding) -> NDArray[Any]:
    """Return the encoding's channels, still on a scale to 255."""
    if encoding.startswith("mono"):
        return rgb.astype(np.float32) @ _LUMA
    if encoding.startswith("bayer"):
        mosaic = np.empty(rgb.shape[:2], np.uint8)
        for index, letter in enumerate(encoding.removeprefix("bayer_")[:4]):
            row, column = divmod(index, 2)
            mosaic[row::2, column::2] = rgb[row::2, column::2, "rgb".index(letter)]
        return mosaic
    return rgb if encoding == "rgb8" else np.ascontiguousarray(rgb[..., ::-1])


def digitized(levels: NDArray[Any], encoding: Encoding) -> NDArray[Any]:
    if levels.dtype == np.uint8:
        return levels
    scale, kind = (257, np.uint16) if encoding == "mono16" else (1, np.uint8)
    return (levels.clip(0, 255) * scale + 0.5).astype(kind)
