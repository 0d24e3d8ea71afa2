"""What all kinds of actuator share: one device for those of a kind on a model, with topics as in Stonefish."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from onorbit.base.errors import InputError
from onorbit.base.keys import KeyProblem, Keys, as_named_list
from onorbit.parts.device import Device
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.outputs import Output
from onorbit.parts.ros_names import topic_parts

MAX_PARTS = 1000  # of one kind on one model
ACTUATOR_LIST = (Field(max_length=MAX_PARTS), BeforeValidator(as_named_list))


def _require_length(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if not 1e-9 < math.hypot(*vector) < 1e9:
        raise KeyProblem("is not a direction", "Give a vector with some length, such as [1, 0, 0].")
    return vector


Name = Annotated[str, Field(min_length=1, max_length=200)]
Triple = tuple[float, float, float]
Direction = Annotated[Triple, AfterValidator(_require_length)]


class SharedTopicsKeys(Keys):
    servos: Name | None = None
    """The JointState topic of all the model's servos. By default it is the file's, if that has one."""
    thrusters: Name | None = None
    """The thrusters' topic. By default it is the file's, or else one below the model's name."""
    wheels: Name | None = None
    """The wheels' topic. By default it is below the model's name."""
    cmgs: Name | None = None
    """The CMGs' topic. By default it is below the model's name."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_repeats(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise KeyProblem("is a list", "Give all topics under the one key, as {servos: /a, thrusters: /b}.")
        return given


class PublisherKeys(SharedTopicsKeys):
    tanks: Name | None = None
    """The topic of the propellant that is left. By default it is /<model>/propellant."""


class SubscriberKeys(SharedTopicsKeys):
    thrusters_type: Literal["std_msgs/Float64MultiArray", "cola2_msgs/Setpoints"] = "std_msgs/Float64MultiArray"
    """The message type in which the thrusters' setpoints are listed and recorded. Publishers may use either."""


class ModelTopicKeys(Keys):
    ros_publisher: PublisherKeys | None = None
    """The topics on which the actuators report."""
    ros_subscriber: SubscriberKeys | None = None
    """The topics on which the actuators take commands."""


class ActuatorGroup(Device):
    """It is named `model::kind`, and its vectors are in the order of `names`."""

    def __init__(
        self,
        craft: Craft,
        kind: str,
        names: Sequence[str],
        state: Output[Any],
        default_topics: Mapping[str, str],
    ) -> None:
        """`default_topics` may name a topic for "state" and one for "commands". Both go below the model's name."""
        super().__init__(craft.placement.scoped(kind), {"state": state})
        self.names, self._craft = tuple(names), craft
        state._labels = self.names
        defaults = {role: f"/{craft.name}/{topic}" for role, topic in default_topics.items()}
        self._topic_names = defaults | asked_topics(craft, kind)

    def _layout(self) -> Sequence[str]:
        return self.names

    @property
    def _subjects(self) -> tuple[str, ...]:
        return tuple(map(self._craft.placement.scoped, self.names))


def asked_topics(craft: Craft, kind: str) -> dict[str, str]:
    """Return the topics for "state" and "commands" that the scenario names, or else the model's file."""
    keys, declared = craft.keys, craft.placement.description.actuators
    roles = {"state": (keys.ros_publisher, declared.published), "commands": (keys.ros_subscriber, declared.subscribed)}
    asked = {role: getattr(own, kind, None) or getattr(in_file, kind, None) for role, (own, in_file) in roles.items()}
    return {role: topic for role, topic in asked.items() if topic}


def _build(context: DeviceContext) -> None:
    for craft in context.crafts:
        _check_subjects(craft, context)
    groups = [device for device in context.devices.values() if isinstance(device, ActuatorGroup)]
    for role in ("state", "commands"):
        _settle_names(role, [group for group in groups if role in group._topic_names], context)


def _check_subjects(craft: Craft, context: DeviceContext) -> None:
    """Refuse a scenario's topic for a kind of actuator that the model lacks. A file's topic is only noted."""
    declared = craft.placement.description.actuators
    for kind in (kind for kind in PublisherKeys.model_fields if craft.placement.scoped(kind) not in context.devices):
        for key in ("ros_publisher", "ros_subscriber"):
            if getattr(getattr(craft.keys, key), kind, None):
                mend = f"Give it `{kind}`, or remove this."
                raise InputError(f"'{craft.name}' has no {kind}", craft.where(key, kind), mend)
        for topics in (declared.published, declared.subscribed):
            if topic := getattr(topics, kind, None):
                context.notes.add("ignored", f"the topic {topic}: '{craft.name}' has no {kind}", topics.where)


def _settle_names(role: str, groups: Sequence[ActuatorGroup], context: DeviceContext) -> None:
    """A topic that several models ask for, as two copies of one do, goes below each one's name."""
    asked = [(group._topic_names[role].strip().strip("~/"), group._craft.name) for group in groups]
    askers = Counter(topic for topic, _ in set(asked))
    wanted = [topic if askers[topic] == 1 else f"{model}/{topic}" for topic, model in asked]
    for group, (topic, _), part in zip(groups, asked, topic_parts(wanted), strict=True):
        if part != topic:
            context.notes.add("info", f"{group.name} uses /{part}, since /{topic} is taken or is no ROS name")
        group._topic_names[role] = f"/{part}"


ACTUATOR_TOPICS = Kind(_build, ModelTopicKeys)
