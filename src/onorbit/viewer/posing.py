"""A model or scenario at time 0, whose joints can be posed with no physics."""

import json
import os
import tempfile
import threading
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes, OnorbitWarning
from onorbit.model.description import World
from onorbit.model.files import read_description
from onorbit.model.resources import Resources
from onorbit.scenario.scenario import is_launch_file, read_scenario
from onorbit.simulation import Simulation, load
from onorbit.viewer.sampling import Sampling
from onorbit.viewer.source import Source
from onorbit.viewer.timeline import JOINTS, LINKS, Series


def load_still(path: Path) -> Simulation:
    """Looking at a scenario runs none of its Python."""
    return load(path, {} if is_launch_file(path) else {"controllers": []})


def load_alone(
    path: Path, args: Mapping[str, str], packages: Mapping[str, Path], search_paths: Sequence[Path]
) -> Simulation:
    """Put a model or world in free space. A missing mesh only warns, so that the rest can be looked at."""
    description = read_description(path, Resources(packages, search_paths, allow_missing_meshes=True), Notes(), args)
    entry, notes = {"file": os.path.abspath(path), "args": args}, Notes()
    keys: dict[str, Any] = {"world": entry} if isinstance(description, World) else {"models": [entry]}
    keys |= {"packages": packages, "search_paths": search_paths, "allow_missing_meshes": True}
    with tempfile.TemporaryDirectory() as folder:
        alone = Path(folder, "scenario.yaml")
        alone.write_text(json.dumps(keys, default=str, ensure_ascii=False), encoding="utf-8")
        try:
            sim = Simulation(read_scenario(alone, {}, notes), notes)
        except InputError as problem:
            if problem.where.file == alone:
                problem.where = Location(path)
            raise
    for note in notes:
        if note.is_warning and note.where.file != alone:
            warnings.warn(str(note), OnorbitWarning, stacklevel=2)
    return sim


class Posing(Source):
    kind = "model"

    def __init__(self, sim: Simulation, name: str) -> None:
        self.name, self.timeline, self._mechanism = name, Sampling(sim).timeline, sim._parts.mechanism
        self.timeline.sources = ()  # loads belong to the first pose only
        self._data, self._lock = mujoco.MjData(self._mechanism.model), threading.Lock()
        for part in ("qpos", "mocap_pos", "mocap_quat"):
            getattr(self._data, part)[:] = getattr(sim._engine.data, part)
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
