"""Each placed model with all its actuators, their topics and the bodies that carry them."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from onorbit.base.errors import InputError, list_choices
from onorbit.model.actuators import Actuators, Propeller, Rocket, Tank, Wheel
from onorbit.parts.commands import TopicNames
from onorbit.parts.kind import DeviceContext
from onorbit.parts.mounts import Mounted
from onorbit.physics.placement import Placement
from onorbit.scenario.building.actuator_parts import Where, gather_actuators
from onorbit.scenario.keys.actuator import ModelActuatorKeys, SubscriberKeys
from onorbit.scenario.scenario import Scenario

Part = TypeVar("Part", bound=Propeller | Rocket | Tank | Wheel)


@dataclass(frozen=True)
class Robot:
    index: int
    placement: Placement
    keys: ModelActuatorKeys
    where: Where
    actuators: Actuators

    def topics(self, kind: str, state: str | None = None, commands: str | None = None) -> TopicNames:
        """The scenario's win over the file's, and those over the given defaults, which go below the model's name."""
        subscriber = self.keys.ros_subscriber or SubscriberKeys()
        return TopicNames(
            self._topic(kind, self.keys.ros_publisher, self.actuators.published, state),
            self._topic(kind, subscriber, self.actuators.subscribed, commands),
            subscriber.thrusters_type,
        )

    def _topic(self, kind: str, in_scenario: object, in_file: object, default: str | None) -> str | None:
        given = getattr(in_scenario, kind, None) or getattr(in_file, kind, None)
        return given or (default and f"/{self.placement.name}/{default}")


def read_robots(scenario: Scenario, context: DeviceContext) -> Iterator[Robot]:
    for index, placement in enumerate(context.mechanism.placements):
        entry = context.entries.get(placement.name)
        keys = ModelActuatorKeys.model_construct() if entry is None else scenario.keys.models[entry]
        where = functools.partial(scenario.where, "models", entry or 0)
        yield Robot(index, placement, keys, where, gather_actuators(placement.description, keys, where, context.notes))


def mount(
    groups: Sequence[Sequence[Part]], robots: Sequence[Robot], context: DeviceContext
) -> tuple[list[Mounted[Part]], list[tuple[Robot, range]]]:
    """Return all robots' parts with their bodies, and the rows of each robot that has any."""
    mounted: list[Mounted[Part]] = []
    spans = []
    for robot, parts in zip(robots, groups, strict=True):
        if parts:
            spans.append((robot, range(len(mounted), len(mounted) + len(parts))))
        for part in parts:
            links, scoped = context.mechanism.links, robot.placement.scoped
            link = links.get(scoped(part.link)) or links.get(scoped(part.link.removeprefix(scoped(""))))
            if link is None:
                mend = list_choices(part.link, (each.name for each in robot.placement.description.links))
                raise InputError(f"'{part.name}' is on '{part.link}', which is no link of its model", part.where, mend)
            mounted.append(Mounted(part, link.body))
    return mounted, spans
