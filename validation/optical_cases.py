"""Lidars and cameras against geometry, OpenCV and closed forms."""

import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import erfa
import numpy as np
from scipy.spatial.transform import Rotation

from tests.optical_scenes import (
    beams,
    box,
    facing,
    fan,
    find_marker,
    sphere_ranges,
    thing,
    visual,
    watch,
    write_marker,
)
from validation.case import Case

EARTH_RADIUS, MU = 6378137.0, 3.986004418e14
FAR_AWAY = np.array([12e3, -16e3, 0.0])  # 20 km from the origin
EPOCH = datetime(2026, 3, 20, 12, tzinfo=UTC)


def cases() -> Iterator[Case]:
    for check in CHECKS:
        with tempfile.TemporaryDirectory() as folder:
            yield from check(Path(folder))


def sun_direction() -> np.ndarray:
    earth = erfa.epv00(*erfa.dtf2d("TT", *EPOCH.timetuple()[:6]))[0]["p"]
    return -earth / np.linalg.norm(earth)


def ranges(folder: Path) -> Iterator[Case]:
    centre, radius = np.array([2.5, 0.1, -0.2]), 0.5
    ball = thing(visual(f'<sphere radius="{radius}"/>', rpy=(0.3, 0.2, 0.1)), position=FAR_AWAY + centre)
    sensor = {"type": "lidar", "horizontal": fan(181, 0.4), "vertical": fan(61, 0.4)}
    _, lidar = watch(folder, sensor, ball, eye=thing(position=FAR_AWAY))
    found, expected = lidar.read().ranges, sphere_ranges(beams(lidar), centre, radius)
    inside = np.isfinite(sphere_ranges(beams(lidar), centre, 0.995 * radius))
    error = float(np.abs(found[inside] - expected[inside]).max())
    yield Case("Lidar on a sphere 2 m away, both 20 km from the origin", "geometry", error, 1e-6, "m")


def depths(folder: Path) -> Iterator[Case]:
    turn = Rotation.from_euler("yz", (0.3, -0.4))
    wall = thing(visual(box(0.2, 20, 20)), position=FAR_AWAY + np.array([2.1, 0, 0]), orientation=turn.as_quat())
    _, camera = watch(folder, {"type": "depth_camera"}, wall, eye=thing(position=FAR_AWAY))
    rows, columns = np.mgrid[:480, :640]
    right, down, ahead = np.tensordot(np.linalg.inv(camera.info.matrix), [columns, rows, np.ones_like(rows)], 1)
    normal = turn.apply((1, 0, 0))
    expected = (2.1 * normal[0] - 0.1) / np.tensordot(normal, [ahead, -right, -down], 1)
    error = float(np.abs(camera.read().pixels - expected).max())
    yield Case("Depth of a slanted wall 2 m away, 20 km from the origin", "geometry and CameraInfo", error, 1e-5, "m")


def marker(folder: Path) -> Iterator[Case]:
    random, errors = np.random.default_rng(5), []
    plate = visual(box(0.01, 0.32, 0.32), (0.005, 0, 0), texture=write_marker(folder))
    for trial in range(6):
        offset = np.array([2.0, *random.uniform(-0.5, 0.5, 2)])
        turn = Rotation.from_euler("xyz", random.uniform(-1, 1, 3) * (3, 0.5, 0.5))
        lens = {"distortion": {"k1": -0.25, "k2": 0.08, "p1": 0.002, "p2": -0.001}} if trial % 2 else {}
        target = thing(plate, position=FAR_AWAY + offset, orientation=turn.as_quat())
        _, camera = watch(folder, {"type": "camera", "noise": 0.005, **lens}, target, eye=thing(position=FAR_AWAY))
        position, _ = find_marker(camera.read().pixels, camera.info, 0.24)
        errors.append(np.linalg.norm(position - (-offset[1], -offset[2], offset[0])) / np.linalg.norm(offset))
    name = "Position of a 0.24 m ArUco marker 2 m away, the worst of 6 poses at 640 × 480"
    yield Case(name, "OpenCV's detector and solvePnP", 100 * float(max(errors)), 1.0, "%")


def shadow(folder: Path) -> Iterator[Case]:
    """A screen, out of view, shades half of a wall that the camera faces squarely."""
    slant, distance, gap, edge = 0.6, 2.0, 3.0, 1.9
    turn = facing(-sun_direction()) * Rotation.from_euler("z", slant)
    wall = visual(box(0.2, 10, 10), (distance + 0.1, 0, 0))
    screen = visual(box(1e-6, 2, 10), (distance - gap, edge + 1, 0))
    placed = {"orientation": turn.as_quat()}
    orbit = {"type": "fixed", "time_start": EPOCH.isoformat()}
    _, camera = watch(folder, {"type": "camera"}, thing(wall, screen, **placed), eye=thing(**placed), orbit=orbit)
    row, ((focal, _, centre), *_) = camera.read().pixels[240, :, 0].astype(float), camera.info.matrix
    shaded = np.flatnonzero(row < (row.min() + row.max()) / 2)
    expected = centre - focal * (edge - gap * np.tan(slant)) / distance
    yield Case(
        "Edge of a shadow", "the Sun by ERFA, and geometry", float(abs(shaded[-1] + 0.5 - expected)), 0.7, "pixel"
    )


def eclipse(folder: Path) -> Iterator[Case]:
    """At the equinox an equatorial orbit passes through the middle of the shadow."""
    radius, sun = 7e6, sun_direction()
    orbit = {"semi_major_axis": radius / 1e3, "inclination": 0, "time_start": EPOCH.isoformat()}
    placed = {"orientation": facing(-sun).as_quat()}
    carrier = thing(visual(box(0.1, 1, 1), (1, 0, 0)), **placed)
    sim, camera = watch(
        folder, {"type": "camera", "width": 4, "height": 4, "ambient": 0}, eye=carrier, orbit=orbit, step=0.1
    )
    angle = np.arctan2(sun[1], sun[0]) + np.pi - np.arcsin(EARTH_RADIUS / radius)
    expected = angle / np.sqrt(MU / radius**3)
    sim.advance(expected - 10)
    tap = camera.outputs["image"].tap(10)
    sim.advance(20)
    frames = tap.drain()
    light = frames.pixels[:, 2, 2, 0].astype(float) ** 2
    error = abs(frames.time[np.argmax(light < light[0] / 2)] - expected)
    yield Case("Time at which half of the sunlight is gone", "a cylindrical shadow", float(error), 0.7, "s")


def limb(folder: Path) -> Iterator[Case]:
    """With the Sun behind it, the Earth is an even dark disc within a ring of glowing air."""
    radius = 4.2e7
    orbit = {"type": "fixed", "pos_x": -radius / 1e3, "time_start": EPOCH.isoformat()}
    sensor = {"type": "camera", "width": 2000, "height": 1, "horizontal_fov": 0.4}
    _, camera = watch(folder, sensor, orbit=orbit)
    row, focal = camera.read().pixels[0], camera.info.matrix[0, 0]
    width = np.count_nonzero((row == row[800]).all(axis=1))
    error = abs(width - 2 * focal * np.tan(np.arcsin(EARTH_RADIUS / radius)))
    yield Case("Width of the Earth from 42,000 km, about 1,500 pixels", "geometry", float(error), 2.0, "pixel")


CHECKS = (ranges, depths, marker, shadow, eclipse, limb)
