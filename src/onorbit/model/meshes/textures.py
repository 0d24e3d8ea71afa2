"""Decodes a texture's image."""

import io
import warnings

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import Location
from onorbit.base.notes import Notes
from onorbit.model.shapes import Texture

MAX_TEXTURE_PIXELS = 8192**2
# Pillow would hand PostScript to another program.
_FORMATS = ("PNG", "JPEG", "BMP", "TGA", "TIFF", "GIF", "WEBP", "DDS", "PPM")


def read_texture(texture: Texture, where: Location, notes: Notes) -> NDArray[np.uint8] | None:
    """Return (rows, columns, 3) red, green and blue, or None and a warning. Transparent parts are white."""
    from PIL import Image

    try:
        source = io.BytesIO(texture) if isinstance(texture, bytes) else texture
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=_FORMATS) as image:
            if image.width * image.height > MAX_TEXTURE_PIXELS:
                raise ValueError(f"it has more than the limit of {MAX_TEXTURE_PIXELS:,} pixels")
            if image.mode.startswith("I"):  # Pillow would clip 16-bit grey at 255
                return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
            if image.has_transparency_data:
                backed = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
                return np.asarray(backed.convert("RGB"))
            return np.asarray(image.convert("RGB"))
    except Exception as problem:  # Pillow raises whatever a damaged file trips.
        cause = "it is in no known image format" if isinstance(problem, Image.UnidentifiedImageError) else problem
        notes.add("warning", f"cameras leave out a texture: {cause}", where)
        return None
