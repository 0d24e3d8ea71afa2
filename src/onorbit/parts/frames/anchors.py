"""The frames that a device can measure from or against."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import SCOPE
from onorbit.parts.frames.own_frames import OWN_FRAMES, own_frame_code
from onorbit.parts.frames.relative_motion import ECI, LVLH
from onorbit.physics.engine import Engine
from onorbit.physics.mechanism import Mechanism

WORLD_BODY = 0


@dataclass(frozen=True)
class Anchor:
    """A frame, as a pose on one of MuJoCo's bodies."""

    name: str  # scoped
    body: int  # or LVLH, ECI or the code of a craft's own frame
    pose: Pose = IDENTITY


WORLD = Anchor("world", WORLD_BODY)
REFERENCE_FRAMES = {"world": WORLD, "lvlh": Anchor("lvlh", LVLH), "eci": Anchor("eci", ECI)}


def own_frame(name: str, engine: Engine, owner: int = WORLD_BODY) -> Anchor | None:
    """Find a frame such as `model::sun`. Without a model, it is that of the body `owner`, or else of the only one.

    Look here last, so that a user's own frame of such a name keeps it.
    """
    mechanism, (model, _, kind) = engine.mechanism, name.rpartition(SCOPE)
    roots = {placement.name: mechanism.links[placement.root_link].body for placement in mechanism.placements}
    if kind not in OWN_FRAMES or name in REFERENCE_FRAMES or (model and model not in roots):
        return None
    if model or owner <= WORLD_BODY:
        if not model and len(roots) > 1:
            mend = f"Say which, as in '{next(iter(roots))}{SCOPE}{kind}'."
            raise InputError(f"each model has a frame '{kind}' of its own", mend=mend)
        owner = roots[model or next(iter(roots))]
    return Anchor(name, own_frame_code(kind, owner, engine))


def find_frame(name: str, other: str, frames: Mapping[str, Anchor], engine: Engine) -> Anchor | None:
    """Find one end of a measurement. A bare `sun` or `nadir` is that of the craft at the `other` end."""
    return frames.get(name) or own_frame(name, engine, frames.get(other, WORLD).body)


def moved_by(anchor: Anchor, offset: Pose, mechanism: Mechanism) -> Anchor:
    """On a beam, the frame then rides on the section where it sits."""
    anchor = replace(anchor, pose=anchor.pose @ offset)
    if anchor.body <= WORLD_BODY:
        return anchor
    return replace(anchor, body=mechanism.section_at(mechanism.link_name(anchor.body), anchor.pose.position).body)


def scene_frames(mechanism: Mechanism) -> dict[str, Anchor]:
    """Return all that SDF counts as a frame. Where names clash, a link wins over a model, a <frame> and a joint."""
    found = {}
    for placement in mechanism.placements:
        model = placement.description
        links = {link.name: link for link in model.links}
        in_model = [
            *((placement.scoped(joint.name), joint.child, joint.pose) for joint in model.joints if joint.child),
            *(
                (placement.scoped(one.name), one.link, links[one.link].pose @ one.pose)
                for one in model.frames
                if one.link
            ),
            *((placement.scoped(one.name), one.canonical_link, one.pose) for one in model.submodels),
            (placement.name, model.canonical_link, IDENTITY),
        ]
        for frame in model.frames:
            if frame.link is None:
                found[placement.scoped(frame.name)] = Anchor(placement.scoped(frame.name), WORLD_BODY, frame.pose)
        for name, link, pose in in_model:
            if link:
                own = links[link].pose.inverse() @ pose
                found[name] = Anchor(name, mechanism.section_at(placement.scoped(link), own.position).body, own)
    return found | {name: Anchor(name, link.body) for name, link in mechanism.links.items()}
