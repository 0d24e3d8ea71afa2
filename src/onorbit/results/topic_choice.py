"""Which topics a run records, and how often."""

import warnings
from collections.abc import Sequence
from functools import partial

from onorbit.base.errors import InputError
from onorbit.base.notes import OnorbitWarning
from onorbit.parts.log import LOG_PREFIX
from onorbit.parts.topics import Topic
from onorbit.results.mcap.framing import MAX_CHANNELS
from onorbit.ros.selection import match_topics
from onorbit.ros.table import topic_table
from onorbit.simulation import Simulation

Choice = Sequence[tuple[Topic, float]]  # topics, each with its rate in Hz


def choose_topics(sim: Simulation) -> Choice:
    """Return the topics that the scenario's `recording` section asks for."""
    scenario, table = sim._scenario, topic_table(sim)
    section, where = scenario.recording, partial(scenario.where, "recording")

    def known_now(patterns: Sequence[str]) -> list[str]:
        """Logged signals have no topics until they are logged."""
        return [
            each for each in patterns if has_such_topics or not f"/{each.strip().lstrip('/')}".startswith(LOG_PREFIX)
        ]

    has_such_topics = any(name.startswith(LOG_PREFIX) for name in table)  # as with a model named `log`
    names = match_topics(known_now(section.topics), table, where("topics"))
    excluded = set(match_topics(known_now(section.exclude), table, where("exclude")))
    rates = {
        name: rate for pattern, rate in section.rates.items() for name in match_topics([pattern], table, where("rates"))
    }
    asked_for = set(
        match_topics([pattern for pattern in known_now(section.topics) if pattern.strip("/ ") != "*"], table)
    )
    for index, pattern in enumerate(section.also):
        try:
            found = match_topics(known_now([pattern]), table)
        except InputError:
            warnings.warn(
                f"{where('also', index)}: onorbit has no topic {pattern} to record", OnorbitWarning, stacklevel=2
            )
        else:
            asked_for.update(found)
            names += [name for name in found if name not in names]
    topics = [table[name] for name in names if name not in excluded]
    topics = [topic for topic in topics if topic.recorded_by_default or topic.name in asked_for]
    if len(topics) > MAX_CHANNELS:
        cause = f"{len(topics)} topics are more than the {MAX_CHANNELS} that MCAP allows"
        raise InputError(cause, where(), "Leave some out with recording.exclude.")
    return [(topic, rates.get(topic.name) or topic.rate or section.rate) for topic in topics]
