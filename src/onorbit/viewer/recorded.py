"""A run's folder as a timeline."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from onorbit.base.errors import InputError, Location
from onorbit.orbit.constants import KILOMETRE
from onorbit.results.recording import Recording, TopicData, read_recording
from onorbit.results.scene import ThrusterFacts
from onorbit.results.scene_file import read_scene
from onorbit.viewer.timeline import (
    CONTACTS,
    JOINTS,
    LINKS,
    MAX_VALUES,
    ORBIT,
    THRUST,
    VELOCITY,
    Array,
    Series,
    Timeline,
)

# By a topic's quantity: its series, and a piece's values for that.
_WHOLE: dict[str, tuple[str, Callable[[TopicData], Array]]] = {
    "link_states": (LINKS, lambda data: data["pose"]),
    "orbit_pose": (ORBIT, lambda data: np.hstack([KILOMETRE * data["position"], data["orientation"]])),
    "orbit_velocity": (VELOCITY, lambda data: KILOMETRE * np.column_stack([data[axis] for axis in "xyz"])),
    "joint_states": (JOINTS, lambda data: data["position"]),
    "hardest_contacts": (CONTACTS, lambda data: data["data"].reshape(len(data.time), -1, 6)),
}
_WHOLE_ONLY_FROM = {JOINTS: "/joint_states"}  # profiles and controllers have joint states of their own


def read_run(run: str | os.PathLike[str]) -> tuple[Timeline, Recording]:
    recording = read_recording(run)
    scene = read_scene(recording.path.parent)
    links = [link.name for link in scene.facts.links]
    series: dict[str, Series | None] = {}
    for topic in recording.topics.values():
        if topic.quantity in _WHOLE:
            key, values = _WHOLE[topic.quantity]
            if key not in series and _WHOLE_ONLY_FROM.get(key, topic.name) == topic.name:
                if key == LINKS and list(topic.subjects) != links:
                    mend = "Keep the files of each run in a folder of their own."
                    raise InputError("and the scene beside it are of different runs", Location(recording.path), mend)
                series[key] = Series.of((piece.time, values(piece)) for piece in recording.pieces([topic.name]))
    if series.get(LINKS) is None:
        mend = "Record /gazebo/link_states, as a run does by default."
        raise InputError("holds no poses of links to show", Location(recording.path), mend)
    series[THRUST] = _thrust(recording, scene.facts.thrusters)
    for source in recording.info.wrench_sources:
        series[source] = _gathered(recording, source, "wrench", links, (6,))
    if series.get(ORBIT) is None:
        scene = replace(scene, facts=scene.facts.model_copy(update={"is_free_space": True}))
    found = {key: each for key, each in series.items() if each}
    return Timeline(scene, found, tuple(each for each in recording.info.wrench_sources if each in found)), recording


def _thrust(recording: Recording, thrusters: Sequence[ThrusterFacts]) -> Series | None:
    """Samples can all fall between a rocket's pulses, so its duty stands for those."""
    names = [each.name for each in thrusters]
    thrust, setpoints = (_gathered(recording, "thruster_state", path, names, ()) for path in ("thrust", "setpoint"))
    if thrust and setpoints:
        times, duties = setpoints.rows
        for column, each in enumerate(thrusters):
            for time, setpoint in each.faults:
                duties[times >= time, column] = setpoint
            if each.is_pulsed and duties[:, column].any():
                thrust.rows[1][:, column] = each.top_thrust * duties[:, column]
    return thrust


def _gathered(
    recording: Recording, quantity: str, path: str, subjects: Sequence[str], row: tuple[int, ...]
) -> Series | None:
    """Join topics that each hold some of the subjects, at the times of the densest. The others' values are zero."""
    columns = {subject: column for column, subject in enumerate(subjects)}
    names = [t.name for t in recording.topics.values() if t.quantity == quantity and {*t.subjects} <= columns.keys()]
    found: dict[str, Series | None] = {}
    for piece in recording.pieces(names) if names else ():
        name, share = piece.topic.name, MAX_VALUES * len(piece.topic.subjects) / len(subjects)
        found[name] = Series.of(_followed_by(found.get(name), piece, path), share)
    rows = {name: series.rows for name, series in found.items() if series}
    if not rows:
        return None
    times = max((times for times, _ in rows.values()), key=len)
    joined = np.zeros((len(times), len(subjects), *row))
    for name, (known, values) in rows.items():
        held = values[np.maximum(np.searchsorted(known, times, "right") - 1, 0)]
        joined[:, [columns[each] for each in recording.topics[name].subjects]] = held.reshape(len(times), -1, *row)
    return Series(times, joined)


def _followed_by(earlier: Series | None, piece: TopicData, path: str) -> Iterator[tuple[Array, Array]]:
    if earlier:
        yield earlier.rows
    yield piece.time, piece[path]
