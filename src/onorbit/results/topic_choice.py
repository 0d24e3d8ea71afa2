"""Which topics a run records, and how often."""

import warnings
from collections.abc import Sequence
from functools import partial

from onorbit.base.errors import InputError
from onorbit.base.notes import OnorbitWarning
from onorbit.parts.log import LOG_PREFIX
from onorbit.parts.topics import FLEXURE_SIGNAL, Topic
from onorbit.results.flexible_craft import flexible_craft
from onorbit.results.mcap.framing import MAX_CHANNELS
from onorbit.ros.selection import match_topics
from onorbit.ros.table import topic_table
from onorbit.simulation import Simulation

Choice = Sequence[tuple[Topic, float]]  # topics, each with its rate in Hz
SAMPLES_PER_CYCLE, FLEXURE_MULTIPLES = 4, (1, 2, 5, 10)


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
    faster = _flexure_rates(sim, section.rate) if any(topic.quantity == FLEXURE_SIGNAL for topic in topics) else {}

    def usual_rate(topic: Topic) -> float:
        link = topic.subjects[0].rpartition(".")[0] if topic.quantity == FLEXURE_SIGNAL else ""
        return topic.rate or faster.get(link, section.rate)

    return [(topic, rates.get(topic.name) or usual_rate(topic)) for topic in topics]


def _flexure_rates(sim: Simulation, rate: float) -> dict[str, float]:
    """By link. It is a multiple of the recording's rate, so that a long run that records little stays small."""
    rates: dict[str, float] = {}
    for craft in flexible_craft(sim):
        wanted = SAMPLES_PER_CYCLE * max((mode.frequency for mode in craft.modes), default=0.0)
        multiple = next((each for each in FLEXURE_MULTIPLES if each * rate >= wanted), FLEXURE_MULTIPLES[-1])
        rates |= dict.fromkeys(craft.links, min(multiple * rate, 1 / sim.step))
    return rates
