"""A live run's options, and the topics and timing that follow from them for one simulation."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

from onorbit.base.errors import InputError, Location
from onorbit.live.controls import CONTROL_TOPICS
from onorbit.live.transports.transport import NODE_NAME
from onorbit.parts.topics import Subscription, Topic
from onorbit.physics.clock import Clock
from onorbit.ros.selection import match_topics
from onorbit.ros.table import subscription_table, topic_table
from onorbit.simulation import Simulation

DEFAULT_RATE, DEFAULT_TIMEOUT = 100.0, 30.0  # Hz, s


@dataclass(frozen=True)
class Settings:
    transport: str | None = None  # None keeps the run off ROS
    real_time_factor: float | None = None
    rate: float | None = None
    lockstep: Sequence[str] = ()  # names or globs of inputs
    timeout: float = DEFAULT_TIMEOUT
    paused: bool = False
    network: bool = False
    node: str = f"/{NODE_NAME}"  # in ROS 2

    @property
    def factor(self) -> float:
        return self.real_time_factor or (math.inf if self.lockstep else 1.0)

    def __post_init__(self) -> None:
        for name, value, mend in (
            ("real-time factor", self.real_time_factor, "1 is real time, and inf is as fast as it goes"),
            ("timeout", self.timeout, "it is in seconds, and inf waits for ever"),
        ):
            if value is not None and not value > 0:
                raise InputError(f"{value:g} is not a {name}", mend=f"Give a positive number: {mend}.")


@dataclass(frozen=True)
class LivePlan:
    """What one simulation puts on the wire and takes from it."""

    sim: Simulation
    clock: Clock
    topics: dict[str, Topic]
    inputs: dict[str, Subscription]
    frame: int  # steps from one published state to the next
    lockstep: list[str]
    timeout: float


def make_plan(sim: Simulation, settings: Settings) -> LivePlan:
    topics, inputs = topic_table(sim), subscription_table(sim)
    if shared := (topics.keys() & inputs.keys()) | ({"/clock", *CONTROL_TOPICS} & {*topics, *inputs}):
        raise InputError(f"two things use the topic {min(shared)}", mend="Give one of them another topic.")
    joints = [topic for topic in topics.values() if topic.quantity == "joint_states"]
    rate = next((topic.rate for topic in joints if topic.rate), DEFAULT_RATE)
    if settings.rate is not None:
        rate = settings.rate
        topics |= {topic.name: dataclasses.replace(topic, rate=None) for topic in joints}
    clock = sim._clock
    frame = clock.period(rate, Location(key="rate"))
    if settings.rate is not None:
        clock.refuse_faster_than_steps(rate, Location(key="rate"))
    lockstep = match_topics(settings.lockstep, inputs, Location(key="lockstep"))
    return LivePlan(sim, clock, topics, inputs, frame, lockstep, settings.timeout)
