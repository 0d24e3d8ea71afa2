"""The shapes that Stonefish builds from a few numbers or a picture, as meshes."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location
from onorbit.model.shapes import Mesh
from onorbit.model.triangles import without_collapsed

TORUS_SEGMENTS, TUBE_SEGMENTS = 48, 24
CHORD_SEGMENTS = 20
MAX_TERRAIN_SIDE = 257  # points: a larger height map is thinned
MAX_TERRAIN_PIXELS = 80_000_000

_NACA_THICKNESS = (0.2969, -0.1260, -0.3516, 0.2843, -0.1036)  # of √x, x, x², x³ and x⁴, for a closed trailing edge


def torus(major_radius: float, minor_radius: float) -> Mesh:
    """About y. Its vertices run tube by tube."""
    around = np.linspace(0, 2 * np.pi, TORUS_SEGMENTS, endpoint=False)[:, None]
    tube = np.linspace(0, 2 * np.pi, TUBE_SEGMENTS, endpoint=False)
    radii = major_radius + minor_radius * np.cos(tube)
    points = np.broadcast_arrays(radii * np.cos(around), minor_radius * np.sin(tube), radii * np.sin(around))
    grid = np.arange(TORUS_SEGMENTS * TUBE_SEGMENTS).reshape(TORUS_SEGMENTS, TUBE_SEGMENTS)
    return Mesh(np.stack(points, axis=-1).reshape(-1, 3), _grid_faces(np.pad(grid, (0, 1), "wrap")))


def torus_pieces(mesh: Mesh) -> tuple[NDArray[np.float64], ...]:
    """Convex arcs, which leave the hole open."""
    tubes = mesh.vertices.reshape(TORUS_SEGMENTS, TUBE_SEGMENTS, 3)
    arcs = (tubes.take(range(first, first + 3), axis=0, mode="wrap") for first in range(0, TORUS_SEGMENTS, 2))
    return tuple(arc.reshape(-1, 3) for arc in arcs)


def wing(base_chord: float, tip_chord: float, length: float, naca: str) -> Mesh:
    """A four-digit NACA profile, with its nose to +x and its top to −z, that runs from the origin along y."""
    camber, crest, thickness = int(naca[0]) / 100, int(naca[1]) / 10, min(max(int(naca[2:]), 1), 40) / 100
    x = (1 - np.cos(np.linspace(0, np.pi, CHORD_SEGMENTS + 1))) / 2
    half = 5 * thickness * (np.column_stack([np.sqrt(x), x, x**2, x**3, x**4]) @ _NACA_THICKNESS)
    curvature = camber / np.where(x < crest, crest, 1 - crest) ** 2 if crest else np.zeros_like(x)
    # The profile is in the complex plane: the chord is real, and the thickness stands square on the camber line.
    line = x + 1j * (bool(crest) * camber - curvature * (x - crest) ** 2)
    offset = 1j * half * np.exp(1j * np.arctan(2 * curvature * (crest - x)))
    outline = np.concatenate([line + offset, (line - offset)[-2:0:-1]])
    count = len(outline)
    ends = [
        np.column_stack([chord * (0.5 - outline.real), np.full(count, y), -chord * outline.imag])
        for chord, y in ((base_chord, 0.0), (tip_chord, length))
    ]
    upper = np.arange(CHORD_SEGMENTS + 1)
    lower = -upper % count
    rings = np.arange(count + 1) % count + np.array([[0], [count]])
    grids = (rings, np.array([lower, upper]), count + np.array([upper, lower]))
    faces = np.concatenate([_grid_faces(grid) for grid in grids])
    return Mesh(np.concatenate(ends), without_collapsed(faces))


def terrain(picture: Path, spacing: tuple[float, float], height: float, where: Location) -> Mesh:
    """White is highest, and up is −z. The deepest point is at z = 0."""
    from PIL import Image

    try:
        with Image.open(picture) as image:
            if min(image.size) < 2 or image.width * image.height > MAX_TERRAIN_PIXELS:
                raise ValueError(f"it must have from 2 × 2 to {MAX_TERRAIN_PIXELS:,} pixels")
            is_16_bit = image.mode.startswith("I")
            pixels = np.asarray(image if is_16_bit else image.convert("L"))
    except (OSError, ValueError, Image.DecompressionBombError) as problem:
        raise InputError(f"cannot read the height map {picture}: {problem}", where, "Give a grey PNG.") from None
    rows, columns = (np.linspace(0, size - 1, min(size, MAX_TERRAIN_SIDE)).round().astype(int) for size in pixels.shape)
    z = height * (float(pixels.min()) - pixels[np.ix_(rows, columns)]) / (65535 if is_16_bit else 255)
    x, y = np.meshgrid(spacing[0] * (columns - columns[-1] / 2), spacing[1] * (rows - rows[-1] / 2))
    return Mesh(np.stack([x, y, z], axis=-1).reshape(-1, 3), _grid_faces(np.arange(z.size).reshape(z.shape).T))


def _grid_faces(grid: NDArray[np.int64]) -> NDArray[np.int32]:
    """Two triangles for each cell of a table of vertex numbers. They face along (across a row) × (down a column)."""
    first, right, far, below = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack([first, right, far, first, far, below], axis=-1).reshape(-1, 3).astype(np.int32)
