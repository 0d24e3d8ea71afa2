"""SDF's two graphs: where each frame is (`relative_to`), and which link it moves with (`attached_to`).

Each entity's pose is found once, in the frame of its own model, so a far-away model keeps its precision.
"""

from onorbit.base.errors import MAX_NAMES_LISTED, InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.context import Reading
from onorbit.model.description import Settings
from onorbit.model.sdf.documents import FRAME_SEMANTICS
from onorbit.model.sdf.elements import find_or_empty, read_pose
from onorbit.model.sdf.entities import Entity, Scope
from onorbit.model.sdf.names import Names


class FrameGraph:
    def __init__(self, world: Scope, reading: Reading) -> None:
        self.world, self.names, self._reading = world, Names(world, reading), reading
        self._in_scope: dict[Entity, Pose] = {}
        self._links: dict[Entity, Entity | None] = {world: None}
        for entity in world.descendants():
            self._resolve(entity)

    def pose(self, entity: Entity, frame: Entity) -> Pose:
        """Where `entity` is in `frame`."""
        down_to_part, down_to_frame = _route(entity, frame)
        pose = self._compose(down_to_part)
        return self._compose(down_to_frame).inverse() @ pose if down_to_frame else pose

    def attachment_pose(self, element: Settings, owner: Entity, frame: Entity) -> Pose:
        """Where a visual, collision, inertial or sensor of `owner` is in `frame`."""
        pose = find_or_empty(element, "pose")
        if (name := pose.attributes.get("relative_to")) and self.names.find(name, owner.scope) is None:
            # Gazebo lets this pass, and its own examples rely on that.
            problem = f"there is no frame '{name}', so a <{element.tag}> is placed in its {owner.kind}'s frame"
            self._reading.remark("warning", problem, pose.where)
            base = owner
        else:
            base = self._named_base(element, owner.scope) or owner
        return read_pose(element) if base is frame else self.pose(base, frame) @ read_pose(element)

    def link_of(self, entity: Entity) -> Entity | None:
        """The link that `entity` moves with; None is the world."""
        trail: dict[Entity, None] = {}
        while entity.kind != "link" and entity not in self._links:
            if entity in trail:
                raise _cycle(list(trail), entity, "attached to", "Attach one of them to a link.")
            trail[entity] = None
            entity = self._carrier(entity)
        link = self._links.get(entity, entity)
        self._links.update(dict.fromkeys(trail, link))
        return link

    def canonical_link(self, model: Scope) -> Entity | None:
        """The link that a model's frame moves with: the one it names, or its first, or a nested model's."""
        if name := model.element.attributes.get("canonical_link") or (model.urdf and model.urdf.canonical_link):
            return self.names.require(name, model, "canonical_link", model.element.where, ("link",))
        if first := next((entity for entity in model.members() if entity.kind == "link"), None):
            return first
        nested = (self.canonical_link(one) for one in model.members() if isinstance(one, Scope) and not one.merged)
        return next(filter(None, nested), None)

    def _carrier(self, entity: Entity) -> Entity:
        if isinstance(entity, Scope):
            if link := self.canonical_link(entity):
                return link
            if entity.merged or entity.static:
                return entity.scope if entity.merged else self.world
            raise InputError(f"model '{entity.name}' has no links", entity.element.where, "Add one, or make it static.")
        if entity.kind == "joint":
            return self.names.joint_end(entity, "child")
        if name := entity.element.attributes.get("attached_to"):
            return self.names.require(name, entity.scope, "attached_to", entity.element.where)
        return entity.scope

    def _named_base(self, element: Settings, scope: Scope) -> Entity | None:
        pose = find_or_empty(element, "pose")
        if name := pose.attributes.get("relative_to"):
            return self.names.require(name, scope, "relative_to", pose.where)
        if not (name := pose.attributes.get("frame")):
            return None
        # Gazebo Classic never read this older attribute, so files hold all manner of names in it.
        base = self.names.find(name, scope) if scope.version < FRAME_SEMANTICS else None
        if base is None:
            self._reading.remark("warning", "a pose's 'frame' is not followed; use relative_to", pose.where)
        return base

    def _base(self, entity: Entity) -> Entity:
        """The frame that an entity's pose is written in."""
        default = entity.scope if entity.kind in ("link", "model") else self._carrier(entity)
        return self._named_base(entity.element, entity.scope) or default

    def _placement(self, entity: Entity) -> Entity:
        """The frame that an entity's pose places: the entity itself, unless a model names one inside it."""
        if isinstance(entity, Scope) and (name := entity.element.attributes.get("placement_frame")):
            return self.names.require(name, entity, "placement_frame", entity.element.where)
        return entity

    def _resolve(self, start: Entity) -> None:
        """Work depth first on a stack of our own, since chains of frames can be thousands long."""
        stack = {} if start in self._in_scope else {start: None}
        while stack:
            entity = next(reversed(stack))
            base, placed = self._base(entity), self._placement(entity)
            needed = (step for steps in (*_route(base, entity.scope), *_route(placed, entity)) for step in steps)
            missing = next((step for step in needed if step not in self._in_scope), None)
            if missing is None:
                pose = entity.offset if base is entity.scope else self.pose(base, entity.scope) @ entity.offset
                self._in_scope[entity] = pose if placed is entity else pose @ self.pose(entity, placed)
                stack.popitem()
            elif missing in stack:
                raise _cycle(list(stack), missing, "placed relative to", "Place one of them in the model's frame.")
            else:
                stack[missing] = None

    def _compose(self, steps: list[Entity]) -> Pose:
        pose = self._in_scope[steps[0]] if steps else IDENTITY
        for step in steps[1:]:
            pose = self._in_scope[step] @ pose
        return pose


def _route(first: Entity, second: Entity) -> tuple[list[Entity], list[Entity]]:
    """Each entity with the models around it, innermost first, up to but without the one that they share."""
    one, other = _lineage(first), _lineage(second)
    while one and other and one[-1] is other[-1]:
        del one[-1], other[-1]
    return one, other


def _lineage(entity: Entity) -> list[Entity]:
    lineage = []
    while entity.scope is not entity:
        lineage.append(entity)
        entity = entity.scope
    return lineage


def _cycle(trail: list[Entity], repeated: Entity, relation: str, mend: str) -> InputError:
    ring = [entity.element.attributes["name"] for entity in trail[trail.index(repeated) :]]
    shown = ring if len(ring) <= MAX_NAMES_LISTED else [*ring[:MAX_NAMES_LISTED], "..."]
    cause = f"frames are {relation} each other in a cycle: {' -> '.join([*shown, ring[0]])}"
    return InputError(cause, repeated.element.where, mend)
