"""How a live run keeps time, checked against its simulation."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

from onorbit.base.errors import InputError, Location
from onorbit.live.controls import CONTROL_TOPICS
from onorbit.ros.selection import match_topics
from onorbit.ros.table import subscription_table, topic_table
from onorbit.ros.topic import Subscription, Topic
from onorbit.simulation import Simulation

DEFAULT_RATE, DEFAULT_TIMEOUT = 100.0, 30.0  # Hz, s


@dataclass(frozen=True)
class Settings:
    real_time_factor: float | None
    rate: float | None
    lockstep: Sequence[str]  # names or globs of inputs
    timeout: float

    def __post_init__(self) -> None:
        for name, value, mend in (
            ("real-time factor", self.real_time_factor, "1 is real time, and inf is as fast as it goes"),
            ("timeout", self.timeout, "it is in seconds, and inf waits for ever"),
        ):
            if value is not None and not value > 0:
                raise InputError(f"{value:g} is not a {name}", mend=f"Give a positive number: {mend}.")


@dataclass(frozen=True)
class Plan:
    """The settings, as they apply to one simulation."""

    topics: dict[str, Topic]
    inputs: dict[str, Subscription]
    frame: int  # steps from one published state to the next
    lockstep: list[str]
    factor: float  # simulated seconds in one of wall time
    timeout: float


def make_plan(sim: Simulation, settings: Settings) -> Plan:
    topics, inputs = topic_table(sim), subscription_table(sim)
    for name in sorted((topics.keys() & inputs.keys()) | ({"/clock", *CONTROL_TOPICS} & {*topics, *inputs})):
        raise InputError(f"two things use the topic {name}", mend="Give one of them another topic.")
    joints = [topic for topic in topics.values() if topic.quantity == "joint_states"]
    rate = next((topic.rate for topic in joints if topic.rate), DEFAULT_RATE)
    if settings.rate is not None:
        rate = settings.rate
        topics |= {topic.name: dataclasses.replace(topic, rate=None) for topic in joints}
    frame = sim._clock.period(rate, Location(key="rate"))
    if settings.rate is not None and rate * sim.step > 1 + 1e-9:
        cause = f"{rate:g} Hz is more than once per step of {sim.step:g} s"
        raise InputError(cause, Location(key="rate"), f"Lower it, or add `--set step={1 / rate:g}`.")
    lockstep = match_topics(settings.lockstep, inputs, Location(key="lockstep"))
    factor = settings.real_time_factor or (math.inf if lockstep else 1.0)
    return Plan(topics, inputs, frame, lockstep, factor, settings.timeout)
