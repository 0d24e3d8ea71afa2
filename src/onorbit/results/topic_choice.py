"""Which topics a run records, and how often."""

import warnings
from collections.abc import Sequence

from onorbit.base.errors import InputError
from onorbit.base.notes import OnorbitWarning
from onorbit.parts.topics import Topic
from onorbit.results.mcap.framing import MAX_CHANNELS
from onorbit.ros.selection import match_topics
from onorbit.ros.table import topic_table
from onorbit.simulation import Simulation

Choice = Sequence[tuple[Topic, float]]  # topics, each with its rate in Hz


def choose_topics(sim: Simulation) -> Choice:
    """Return the topics that the scenario's `recording` section asks for."""
    section, table = sim._scenario.recording, topic_table(sim)
    names = match_topics(section.topics, table, sim._scenario.where("recording", "topics"))
    excluded = set(match_topics(section.exclude, table, sim._scenario.where("recording", "exclude")))
    rates = {
        name: rate
        for pattern, rate in section.rates.items()
        for name in match_topics([pattern], table, sim._scenario.where("recording", "rates"))
    }
    asked_for = set(match_topics([pattern for pattern in section.topics if pattern.strip("/ ") != "*"], table))
    for index, pattern in enumerate(section.also):
        try:
            found = match_topics([pattern], table)
        except InputError:
            where = sim._scenario.where("recording", "also", index)
            warnings.warn(f"{where}: onorbit has no topic {pattern} to record", OnorbitWarning, stacklevel=2)
        else:
            asked_for.update(found)
            names += [name for name in found if name not in names]
    topics = [table[name] for name in names if name not in excluded]
    topics = [topic for topic in topics if topic.recorded_by_default or topic.name in asked_for]
    if len(topics) > MAX_CHANNELS:
        cause = f"{len(topics)} topics are more than the {MAX_CHANNELS} that MCAP allows"
        raise InputError(cause, sim._scenario.where("recording"), "Leave some out with recording.exclude.")
    return [(topic, rates.get(topic.name) or topic.rate or section.rate) for topic in topics]
