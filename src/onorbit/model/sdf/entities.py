"""The models, links, joints and frames of a document. Each is a named frame inside a model or the world."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import SCOPE, Frame, Joint, Link, Model, Settings
from onorbit.model.sdf.documents import IncludedModel, Version
from onorbit.model.sdf.elements import find, flag, name_of, read_pose, renamed


@dataclass(eq=False)
class Entity:
    name: str  # its whole path from the world
    element: Settings
    scope: "Scope"
    offset: Pose = IDENTITY  # as written, in the frame that the element names
    from_urdf: Link | Joint | Frame | None = None

    @property
    def kind(self) -> str:
        return self.element.tag


@dataclass(eq=False)
class Scope(Entity):
    """A model, or the world, which is its own scope."""

    version: Version = (0, 0)
    prefix: str = ""  # of its entities' names; a merged model shares its parent's
    merged: bool = False
    static: bool = False
    self_collide: bool = False
    urdf: Model | None = None
    entities: list[Entity] = field(default_factory=list)

    def local_name(self, entity: Entity) -> str:
        return entity.name.removeprefix(self.prefix)

    def members(self) -> Iterator[Entity]:
        """The entities that share this scope's names: its own, and those of merged models."""
        for entity in self.entities:
            yield entity
            if isinstance(entity, Scope) and entity.merged:
                yield from entity.members()

    def descendants(self) -> Iterator[Entity]:
        """Every entity at any depth, in the file's order."""
        pending = self.entities[::-1]
        while pending:
            entity = pending.pop()
            yield entity
            if isinstance(entity, Scope):
                pending.extend(reversed(entity.entities))


def world_scope(world: Settings, version: Version) -> Scope:
    """Build the tree of entities of a world whose includes have been expanded."""
    scope = Scope("world", world, scope=None, version=version)  # type: ignore[arg-type]
    scope.scope = scope
    _fill(scope)
    return scope


def _fill(scope: Scope) -> None:
    if scope.urdf:
        scope.entities.extend(_urdf_entities(scope.urdf, scope))
    for child in scope.element.children:
        if child.tag == "model":
            scope.entities.append(_model_scope(child, scope))
        elif child.tag in ("joint", "frame") or (child.tag == "link" and scope.kind == "model"):
            scope.entities.append(Entity(scope.prefix + name_of(child), child, scope, read_pose(child)))
    if scope.merged and not scope.prefix and any(entity.kind == "link" for entity in scope.entities):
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


def _urdf_entities(model: Model, scope: Scope) -> Iterator[Entity]:
    """Give each item of a URDF the element that would place it in SDF."""

    attachments = scope.element.attachments if isinstance(scope.element, IncludedModel) else {}

    def entity(item: Link | Joint | Frame, element: Settings) -> Entity:
        sensors = attachments.get((element.tag, item.name), ())
        element = replace(renamed(element, item.name), children=(*element.children, *sensors))
        return Entity(scope.prefix + item.name, element, scope, item.pose, item)

    for link in model.links:
        yield entity(link, Settings("link", where=link.where))
    in_model = Settings("pose", attributes={"relative_to": "__model__"})
    for joint in model.joints:
        ends = Settings("parent", joint.parent or ""), Settings("child", joint.child or "")
        yield entity(joint, Settings("joint", children=(*ends, in_model), where=joint.where))
    for frame in model.frames:
        yield entity(frame, Settings("frame", attributes={"attached_to": frame.link or "world"}, where=model.where))
