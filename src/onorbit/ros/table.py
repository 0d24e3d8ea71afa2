"""The one topic table, which recordings and transports share. A new family of topics is one more line here."""

from onorbit.ros.body_topics import gazebo_topics, joint_topics, model_topics, wrench_topics
from onorbit.ros.orbit_topics import orbit_topics
from onorbit.ros.topic import Topic
from onorbit.ros.transform_topics import transform_topics
from onorbit.simulation import Simulation


def topic_table(sim: Simulation) -> dict[str, Topic]:
    """Return every topic that the simulation offers, by name."""
    topics = (
        *joint_topics(sim.names),
        *transform_topics(sim.names, {name: model.description for name, model in sim.models.items()}),
        *gazebo_topics(sim.names),
        *orbit_topics(sim.scenario.orbit),
        *model_topics(sim.names),
        *wrench_topics(sim.names),
    )
    return {topic.name: topic for topic in topics}
