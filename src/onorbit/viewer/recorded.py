"""A run's folder as a timeline."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location
from onorbit.orbit.constants import KILOMETRE
from onorbit.parts.topics import FLEXURE_SIGNAL
from onorbit.results.recording import Recording, read_recording
from onorbit.results.scene_file import read_scene
from onorbit.results.topic_data import RecordedTopic, TopicData
from onorbit.viewer.timeline import (
    CONTACTS,
    DEFLECTIONS,
    JOINTS,
    LINKS,
    MAX_VALUES,
    ORBIT,
    ROTATIONS,
    THRUST,
    VELOCITY,
    Gatherer,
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
_BENDS = (DEFLECTIONS, ROTATIONS)

Parts = list[tuple[Sequence[str], Gatherer]]  # of one series: each topic's subjects and values


def read_run(run: str | os.PathLike[str]) -> tuple[Timeline, Recording]:
    recording = read_recording(run)
    scene = read_scene(recording.path.parent)
    links, parts = [link.name for link in scene.facts.links], _read_parts(recording, len(scene.facts.links))
    series = {key: parts[key][0][1].series() for key, _ in _WHOLE.values() if key in parts}
    if series.get(LINKS) is None:
        mend = "Record /gazebo/link_states, as a run does by default."
        raise InputError("holds no poses of links to show", Location(recording.path), mend)
    if list(parts[LINKS][0][0]) != links:
        mend = "Keep the files of each run in a folder of their own."
        raise InputError("and the scene beside it are of different runs", Location(recording.path), mend)
    series[THRUST] = _joined(parts.get(THRUST, []), [each.name for each in scene.facts.thrusters], ())
    for key in _BENDS:
        series[key] = _joined(
            parts.get(key, []), [f"{links[each.link]}.{key}" for each in scene.facts.modal_links], (3,)
        )
    for source in recording.info.wrench_sources:
        series[source] = _joined(parts.get(source, []), links, (6,))
    if series.get(ORBIT) is None:
        scene = replace(scene, facts=scene.facts.model_copy(update={"is_free_space": True}))
    found = {key: each for key, each in series.items() if each}
    sources = tuple(each for each in recording.info.wrench_sources if each in found)
    return Timeline(scene, found, sources, recording.outcome.phases if recording.outcome else ()), recording


def _read_parts(recording: Recording, link_count: int) -> dict[str, Parts]:
    """In one pass. The topics of the whole scene come first in a recording, before any device's of the same kind."""
    parts: dict[str, Parts] = {}
    uses: dict[str, list[tuple[Gatherer, Callable[[TopicData], Array]]]] = {}

    def want(topic: RecordedTopic, key: str, values: Callable[[TopicData], Array], share: float = 1.0) -> None:
        parts.setdefault(key, []).append((topic.subjects, gatherer := Gatherer(share * MAX_VALUES)))
        uses.setdefault(topic.name, []).append((gatherer, values))

    joints = tuple(recording.info.joint_units)
    for topic in recording.topics.values():
        if topic.quantity in _WHOLE:
            key, values = _WHOLE[topic.quantity]
            if key not in parts and (key != JOINTS or topic.subjects == joints):
                want(topic, key, values)
        elif topic.quantity in recording.info.wrench_sources:
            want(topic, topic.quantity, itemgetter("wrench"), 1 / link_count)
        elif topic.quantity == "thruster_state":
            want(topic, THRUST, itemgetter("thrust"))
        elif topic.quantity == FLEXURE_SIGNAL and (key := topic.subjects[0].rpartition(".")[2]) in _BENDS:
            want(topic, key, itemgetter("data"), 1 / 8)
    for piece in recording.pieces(uses):
        for gatherer, values in uses[piece.topic.name]:
            gatherer.add(piece.time, values(piece))
    return parts


def _joined(parts: Parts, subjects: Sequence[str], row: tuple[int, ...]) -> Series | None:
    """Join topics that each hold some of the subjects, at the times of the densest. The others' values are zero."""
    columns = {subject: column for column, subject in enumerate(subjects)}
    found = [(own, *series.rows) for own, part in parts if {*own} <= columns.keys() and (series := part.series())]
    if not found:
        return None
    times = max((known for _, known, _ in found), key=len)
    joined = np.zeros((len(times), len(subjects), *row))
    for own, known, values in found:
        held = values[np.maximum(np.searchsorted(known, times, "right") - 1, 0)]
        joined[:, [columns[each] for each in own]] = held.reshape(len(times), -1, *row)
    return Series(times, joined)
