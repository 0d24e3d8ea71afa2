"""The topics of joints, links and models."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.pose import IDENTITY
from onorbit.model.description import SCOPE, Model
from onorbit.parts.ros_names import frame_names, short_names, topic_parts
from onorbit.parts.topics import JOINT_STATE, Topic, joint_constants, joint_fields
from onorbit.physics.frames import motion_in_frame
from onorbit.physics.samples import ORIENTATION, VELOCITY, SampleNames, Samples
from onorbit.ros.relative_poses import poses_from

POSE, TWIST = slice(0, ORIENTATION.stop), slice(VELOCITY.start, None)
_IN_WORLD, _IN_LVLH = {"header": {"frame_id": "world"}}, {"header": {"frame_id": "lvlh"}}


def joint_topics(names: SampleNames) -> Iterator[Topic]:
    if names.joints:
        values, constants = partial(joint_fields, slice(None)), joint_constants(short_names(names.joints))
        yield Topic("/joint_states", JOINT_STATE, "joint_states", values, constants, names.joints)


def gazebo_topics(names: SampleNames, descriptions: Mapping[str, Model]) -> Iterator[Topic]:
    """As in Gazebo, these are in world, and a model has the pose of its own frame but the twist of its root link."""
    in_root = {  # the model's frame, where that is not the link's
        name: link.pose.inverse()
        for name, model in descriptions.items()
        for link in model.links
        if link.name == model.canonical_link and link.pose != IDENTITY
    }

    def values(subjects: Sequence[str], links: list[int], samples: Samples) -> Mapping[str, ArrayLike]:
        motion = samples.links[:, links]
        for index, name in enumerate(subjects):
            if name in in_root:
                motion[:, index, POSE] = poses_from(motion[:, index], in_root[name])
        return {"pose": motion[..., POSE], "twist": motion[..., TWIST]}

    index_of = {link: index for index, link in enumerate(names.links)}
    for kind, subjects, links in (("Link", names.links, names.links), ("Model", names.models, names.root_links)):
        quantity, blanks = f"{kind.lower()}_states", [None] * len(subjects)
        yield Topic(
            f"/gazebo/{quantity}",
            f"gazebo_msgs/msg/{kind}States",
            quantity,
            partial(values, subjects, [index_of[link] for link in links]),
            {"name": subjects, "pose": blanks, "twist": blanks},
            subjects,
        )


def model_topics(names: SampleNames) -> Iterator[Topic]:
    def center(model: int, samples: Samples) -> NDArray[np.float64]:
        return motion_in_frame(samples.models[:, [model]], samples.orbit, "lvlh")[:, 0]

    def pose(model: int, samples: Samples) -> Mapping[str, ArrayLike]:
        return {"pose": center(model, samples)[:, POSE]}

    def twist(model: int, samples: Samples) -> Mapping[str, ArrayLike]:
        return {"twist": center(model, samples)[:, TWIST]}

    def momentum(model: int, samples: Samples) -> Mapping[str, ArrayLike]:
        return {"twist": samples.momentum[:, model]}

    for prefix, kind, quantity, values, constants in (
        ("centerOfMass", "PoseStamped", "center_pose", pose, _IN_LVLH),
        ("centerOfMassTwist", "TwistStamped", "center_twist", twist, _IN_LVLH),
        ("momentum", "TwistStamped", "momentum", momentum, _IN_WORLD),
    ):
        for index, (model, part) in enumerate(zip(names.models, topic_parts(names.models), strict=True)):
            name, message_type = f"/{prefix}/{part}", f"geometry_msgs/msg/{kind}"
            yield Topic(name, message_type, quantity, partial(values, index), constants, (model,))


def wrench_topics(names: SampleNames) -> Iterator[Topic]:
    def values(source: str, link: int, samples: Samples) -> Mapping[str, ArrayLike]:
        return {"wrench": samples.wrenches[source][:, link]}

    parts = topic_parts(frame_names(names.links))
    for source in (source for source in names.wrench_sources if SCOPE not in source):  # a part has topics of its own
        first, *others = source.split("_")
        prefix = first + "".join(word.title() for word in others)
        for index, (link, part) in enumerate(zip(names.links, parts, strict=True)):
            name, message_type = f"/{prefix}/{part}", "geometry_msgs/msg/WrenchStamped"
            yield Topic(name, message_type, source, partial(values, source, index), _IN_WORLD, (link,))
