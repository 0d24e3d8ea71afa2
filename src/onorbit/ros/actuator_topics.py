"""The topics of actuators."""

from collections.abc import Iterable

from onorbit.ros.topic import Subscription, Topic
from onorbit.simulation import Simulation


def topics(sim: Simulation) -> Iterable[Topic]:
    return ()


def subscriptions(sim: Simulation) -> Iterable[Subscription]:
    return ()
