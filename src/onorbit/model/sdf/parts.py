"""The models, links, joints and frames of a document. Each is a named frame inside a model or the world."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import SCOPE, Frame, Joint, Link, Model, Settings
from onorbit.model.sdf.documents import IncludedModel, Version
from onorbit.model.sdf.elements import find, flag, name_of, read_pose, renamed


@dataclass(eq=False)
class Part:
    name: str  # its whole path from the world
    element: Settings
    scope: "Scope"
    offset: Pose = IDENTITY  # as written, in the frame that the element names
    from_urdf: Link | Joint | Frame | None = None

    @property
    def kind(self) -> str:
        return self.element.tag


@dataclass(eq=False)
class Scope(Part):
    """A model, or the world, which is its own scope."""

    version: Version = (0, 0)
    prefix: str = ""  # of its parts' names; a merged model shares its parent's
    merged: bool = False
    static: bool = False
    self_collide: bool = False
    urdf: Model | None = None
    parts: list[Part] = field(default_factory=list)

    def local_name(self, part: Part) -> str:
        return part.name.removeprefix(self.prefix)

    def members(self) -> Iterator[Part]:
        """The parts that share this scope's names: its own, and those of merged models."""
        for part in self.parts:
            yield part
            if isinstance(part, Scope) and part.merged:
                yield from part.members()

    def descendants(self) -> Iterator[Part]:
        """Every part at any depth, in the file's order."""
        pending = self.parts[::-1]
        while pending:
            part = pending.pop()
            yield part
            if isinstance(part, Scope):
                pending.extend(reversed(part.parts))


def world_scope(world: Settings, version: Version) -> Scope:
    """Build the tree of parts of a world whose includes have been expanded."""
    scope = Scope("world", world, scope=None, version=version)  # type: ignore[arg-type]
    scope.scope = scope
    _fill(scope)
    return scope


def _fill(scope: Scope) -> None:
    if scope.urdf:
        scope.parts.extend(_urdf_parts(scope.urdf, scope))
    for child in scope.element.children:
        if child.tag == "model":
            scope.parts.append(_model_scope(child, scope))
        elif child.tag in ("joint", "frame") or (child.tag == "link" and scope.kind == "model"):
            scope.parts.append(Part(scope.prefix + name_of(child), child, scope, read_pose(child)))
    if scope.merged and not scope.prefix and any(part.kind == "link" for part in scope.parts):
        raise InputError("a model with links cannot be merged into a world", scope.element.where, "Remove merge.")


def _model_scope(model: Settings, parent: Scope) -> Scope:
    name = parent.prefix + name_of(model)
    scope = Scope(name, model, parent, read_pose(model), version=parent.version, prefix=name + SCOPE)
    if isinstance(model, IncludedModel):
        scope.version, scope.merged, scope.urdf = model.version, model.merged, model.urdf
    if scope.urdf and find(model, "pose") is None:
        scope.offset = scope.urdf.pose
    if scope.merged:
        scope.prefix, scope.static, scope.self_collide = parent.prefix, parent.static, parent.self_collide
    else:
        scope.static = parent.static or flag(model, "static", scope.urdf is not None and scope.urdf.static)
        scope.self_collide = flag(model, "self_collide", parent.self_collide)
    _fill(scope)
    return scope


def _urdf_parts(model: Model, scope: Scope) -> Iterator[Part]:
    """Give each item of a URDF the element that would place it in SDF."""

    attachments = scope.element.attachments if isinstance(scope.element, IncludedModel) else {}

    def part(item: Link | Joint | Frame, element: Settings) -> Part:
        sensors = attachments.get((element.tag, item.name), ())
        element = replace(renamed(element, item.name), children=(*element.children, *sensors))
        return Part(scope.prefix + item.name, element, scope, item.pose, item)

    for link in model.links:
        yield part(link, Settings("link", where=link.where))
    in_model = Settings("pose", attributes={"relative_to": "__model__"})
    for joint in model.joints:
        ends = Settings("parent", joint.parent or ""), Settings("child", joint.child or "")
        yield part(joint, Settings("joint", children=(*ends, in_model), where=joint.where))
    for frame in model.frames:
        yield part(frame, Settings("frame", attributes={"attached_to": frame.link or "world"}, where=model.where))
