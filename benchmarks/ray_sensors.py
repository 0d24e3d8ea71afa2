"""Lidar scans and camera frames against Embree's bare time for the same rays.

Bare is a compiled loop of rtcIntersect1 and rtcOccluded1 on rays made beforehand, in one static scene with Embree's
default flags. Ours is a whole `read()` on one thread, with the model in a new pose each time.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import trimesh
from timing import best_times, load, verdict

import onorbit
from onorbit.base.kernel import kernel
from onorbit.base.vec import load as vector
from onorbit.rays.embree import LIBRARY, Device, first_hit, is_blocked

MODEL = """<robot name="{0}"><link name="body"><inertial><mass value="10"/>
<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>{1}</link></robot>"""
SCENARIO = """
environment: {drag: false, contacts: false}
models:
  - {name: rock, file: rock.urdf, angular_velocity: [0.02, 0.01, 0.03]}
  - name: eye
    file: eye.urdf
    position: [-1.44, -1.08, 0]   # the Sun is 66° from the line of sight
    orientation: [0, 0, 0.31622777, 0.9486833]
"""
SENSORS = """    sensors:
      camera: {type: camera, link: body, width: 640, height: 480, horizontal_fov: 0.8}
      lidar:
        type: lidar
        link: body
        horizontal: {samples: 720, min_angle: -0.45, max_angle: 0.45}
        vertical: {samples: 64, min_angle: -0.3, max_angle: 0.3}
      ring:
        type: lidar
        link: body
        horizontal: {samples: 720}
        vertical: {samples: 64, min_angle: -0.4, max_angle: 0.4}
"""


def rock() -> trimesh.Trimesh:
    """81,920 triangles, with bumps that shade each other."""
    ball = trimesh.creation.icosphere(6)
    x, y, z = ball.vertices.T
    ball.vertices *= (1 + 0.06 * np.sin(14 * x + 3 * z) * np.sin(12 * y) + 0.04 * np.sin(17 * z))[:, None]
    return ball


@kernel
def cast(scene: int, origins: Any, directions: Any, distances: Any) -> None:
    for ray in range(len(distances)):
        distances[ray] = first_hit(scene, vector(origins[ray], 0), vector(directions[ray], 0), np.inf)[0]


@kernel
def cast_shadows(scene: int, origins: Any, sun: Any, blocked: Any) -> None:
    for ray in range(len(blocked)):
        blocked[ray] = is_blocked(scene, vector(origins[ray], 0), vector(sun, 0), np.inf)


def bare(mesh: trimesh.Trimesh, device: Any, rays: Any, sun: Any = None) -> tuple[Any, str]:
    """Return the job for a sensor's rays as things stand, and what they meet."""
    device.read()
    pose = device._scenery.visible_links("visual").pose[0]
    corners = (mesh.triangles - mesh.bounds.mean(axis=0) - pose[9:]) @ pose[:9].reshape(3, 3)
    owner = Device()
    scene = owner.add_scene(corners)
    LIBRARY.rtcSetSceneFlags(scene, 0)
    LIBRARY.rtcCommitScene(scene)
    directions = rays.reshape(-1, 3)
    origins, distances = np.zeros_like(directions), np.empty(len(directions), np.float32)
    cast(scene, origins, directions, distances)
    met = f"{np.isfinite(distances).mean():.0%} of {len(distances):,} rays hit"
    if sun is None:
        return lambda owner=owner: cast(scene, origins, directions, distances), met
    points = (directions * distances[:, None]).reshape(rays.shape)
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    # A face that is turned from the Sun needs no shadow ray.
    starts = np.ascontiguousarray(points[normals @ sun > 0] * np.float32(0.9999))
    blocked = np.empty(len(starts), bool)

    def job(owner: Device = owner) -> None:
        cast(scene, origins, directions, distances)
        cast_shadows(scene, starts, sun, blocked)

    job()
    return job, f"{met}, {len(starts):,} shadow rays of which {blocked.mean():.0%} are blocked"


def moving(sim: onorbit.Simulation, device: Any) -> Callable[[], None]:
    def job() -> None:
        sim.advance(sim.step)
        device.read()

    job()
    return job


def wall_times(jobs: dict[str, Callable[[], None]], rounds: int = 30) -> dict[str, float]:
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - began)
    return best


def main(folder: Path) -> bool:
    mesh = rock()
    mesh.export(folder / "rock.stl")
    visual = '<visual><geometry><mesh filename="rock.stl"/></geometry></visual>'
    for name, text in {"rock.urdf": MODEL.format("rock", visual), "eye.urdf": MODEL.format("eye", "")}.items():
        (folder / name).write_text(text)
    (folder / "blind.yaml").write_text(SCENARIO)
    (folder / "scenario.yaml").write_text(SCENARIO + SENSORS)

    numba.config.NUMBA_NUM_THREADS = 1
    sim, passed = load(folder / "scenario.yaml"), []
    for name, title in (("lidar", "720 × 64 scan, all on the model"), ("ring", "720 × 64 scan, all round")):
        lidar = sim.device(f"eye_{name}_sensor")
        job, met = bare(mesh, lidar, lidar._beams)
        best = best_times({"ours": moving(sim, lidar), "bare": job})
        passed.append(verdict(title, best["ours"] / best["bare"], 1.5, f"{best['ours'] * 1e3:.2f} ms; {met}"))

    camera = sim.device("eye_camera_sensor")
    one_thread = moving(sim, camera)
    job, met = bare(mesh, camera, camera._rays, camera._renderer.lit_scene.lighting.sun.copy())
    best = best_times({"ours": one_thread, "bare": job})
    passed.append(verdict("640 × 480 frame", best["ours"] / best["bare"], 1.5, f"{best['ours'] * 1e3:.1f} ms; {met}"))

    numba.config.NUMBA_NUM_THREADS = 2
    twin = load(folder / "scenario.yaml")
    twin.advance(sim.time)
    best = wall_times({"two": moving(twin, twin.device("eye_camera_sensor")), "one": one_thread})
    passed.append(verdict("frame on two threads / one, wall time", best["two"] / best["one"], 0.9))

    unread, blind = load(folder / "scenario.yaml"), load(folder / "blind.yaml")
    best = best_times({"unread": lambda: unread.advance(50), "blind": lambda: blind.advance(50)})
    passed.append(verdict("steps with unread sensors / with none", best["unread"] / best["blind"], 1.05))
    return all(passed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
