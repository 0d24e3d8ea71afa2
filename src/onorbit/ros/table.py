"""The one topic table, which recordings and transports share. A new family of topics is one more name here."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from onorbit.base.errors import InputError
from onorbit.base.notes import OnorbitWarning
from onorbit.ros.names import unique
from onorbit.ros.topic import Subscription, Topic
from onorbit.ros.topics import (
    actuator_topics,
    contact_topics,
    control_topics,
    controller_topics,
    gripper_topics,
    optical_topics,
    profile_topics,
    sensor_topics,
)
from onorbit.ros.topics.body_topics import gazebo_topics, joint_topics, model_topics, wrench_topics
from onorbit.ros.topics.orbit_topics import orbit_topics
from onorbit.ros.topics.transform_topics import transform_topics
from onorbit.simulation import Simulation

Row = TypeVar("Row", Topic, Subscription)

_FAMILIES = (
    controller_topics,
    actuator_topics,
    sensor_topics,
    optical_topics,
    profile_topics,
    gripper_topics,
    control_topics,
)
_WITH_INPUTS = (controller_topics, actuator_topics, profile_topics, gripper_topics, control_topics)


def topic_table(sim: Simulation) -> dict[str, Topic]:
    """Return every topic that the simulation offers, by name."""
    descriptions = {name: model._description for name, model in sim.models.items()}
    table = _by_name(
        sim,
        (
            *joint_topics(sim.names),
            *transform_topics(sim.names, descriptions, sim.devices.values()),
            *gazebo_topics(sim.names),
            *orbit_topics(sim._scenario.orbit),
            *model_topics(sim.names),
            *wrench_topics(sim.names),
            *(topic for family in _FAMILIES for topic in family.topics(sim)),
        ),
    )
    # A user's own contact sensor may have taken the name.
    return table | {name: row for name, row in _by_name(sim, contact_topics.topics(sim)).items() if name not in table}


def subscription_table(sim: Simulation) -> dict[str, Subscription]:
    """Return every input that the simulation takes, by name."""
    return _by_name(sim, (row for family in _WITH_INPUTS for row in family.subscriptions(sim)))


def _by_name(sim: Simulation, rows: Iterable[Row]) -> dict[str, Row]:
    """A model's file may ask for a name that is taken, such as /joint_states, and must still run unchanged."""
    rows, remap, table = list(rows), sim._scenario.keys.ros.remap, dict[str, Row]()
    wanted = [row.name for row in rows]
    for given, name in zip(rows, unique(wanted, wanted), strict=True):
        if name != given.name and name not in remap:
            text = f"two things ask for the topic {given.name}, so the later has {name}. `ros.remap` can rename either"
            if all(note.text != text for note in sim.notes):
                sim._parts.notes.add("warning", text)
                warnings.warn(text, OnorbitWarning, stacklevel=2)
        row = replace(given, name=remap.get(name, name))
        if table.setdefault(row.name, row) is not row:
            raise InputError(f"two things use the topic {row.name}", mend="Change `ros.remap`.")
    return table
