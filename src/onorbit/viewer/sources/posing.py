"""A model or scenario at time 0, whose joints can be posed with no physics."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import mujoco
import numpy as np

from onorbit.base.notes import Notes
from onorbit.model.files import read_description
from onorbit.model.resources import Resources
from onorbit.results.describe import run_name
from onorbit.scenario.lone_model import lone_scenario
from onorbit.scenario.scenario import is_launch_file
from onorbit.simulation import Simulation, load
from onorbit.viewer.sources.sampling import Sampling
from onorbit.viewer.sources.source import Source
from onorbit.viewer.timeline import JOINTS, LINKS, Series


def pose_scenario(path: Path) -> "Posing":
    """Looking at a scenario runs none of its Python controllers."""
    return Posing(load(path, {} if is_launch_file(path) else {"controllers": []}), run_name(path))


def pose_model(
    path: Path, args: Mapping[str, str], packages: Mapping[str, Path], search_paths: Sequence[Path]
) -> "Posing":
    """Put a model or world in free space."""
    description = read_description(path, Resources(packages, search_paths, allow_missing_meshes=True), Notes(), args)
    notes = Notes()
    sim = Simulation(lone_scenario(path, description, args, packages, search_paths, notes), notes)
    notes.issue_warnings()
    return Posing(sim, path.name)


class Posing(Source):
    kind = "model"

    def __init__(self, sim: Simulation, name: str) -> None:
        engine = sim._engine
        self.name, self.timeline, self._mechanism = name, Sampling(sim).timeline, engine.mechanism
        self.timeline.sources = ()  # loads belong to the first pose only
        self._data, self._lock = mujoco.MjData(self._mechanism.model), threading.Lock()
        for part in ("qpos", "mocap_pos", "mocap_quat"):
            getattr(self._data, part)[:] = getattr(engine.data, part)
        coordinates = enumerate(self._mechanism.coordinates)
        self.movable_joints = frozenset(row for row, each in coordinates if each.ball_part < 0 and not each.axis.mimic)

    def set_joint(self, joint: int, position: float) -> None:
        mechanism, data, series = self._mechanism, self._data, self.timeline.series
        with self._lock:
            joints = series[JOINTS].held(0.0).copy()
            for row, coordinate in enumerate(mechanism.coordinates):
                leader, gain, offset = mechanism.leader_of(row)
                if leader == joint:
                    data.qpos[coordinate.position_index] = joints[row] = gain * position + offset
            mujoco.mj_kinematics(mechanism.model, data)
            bodies = [link.body for link in mechanism.links.values()]
            links = np.hstack([data.xpos[bodies], np.roll(data.xquat[bodies], -1, axis=1)])
            series[JOINTS], series[LINKS] = Series(np.zeros(1), joints[None]), Series(np.zeros(1), links[None])
