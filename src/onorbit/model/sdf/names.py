"""Looks up the names that elements use for one another."""

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.model.context import Reading
from onorbit.model.description import SCOPE
from onorbit.model.sdf.documents import FRAME_SEMANTICS
from onorbit.model.sdf.elements import find_or_empty, required_text
from onorbit.model.sdf.entities import Entity, Scope

MODEL_FRAME = "__model__"

# Where old files give one name to several kinds of entity, a reference means the first of these.
_KINDS = ("link", "model", "frame", "joint")


class Names:
    def __init__(self, world: Scope, reading: Reading) -> None:
        self._world, self._reading = world, reading
        self._entities: dict[tuple[str, str], Entity] = {}
        for entity in world.descendants():
            if not (isinstance(entity, Scope) and entity.merged):
                self._register(entity)

    def find(self, name: str, scope: Scope, kinds: tuple[str, ...] = _KINDS) -> Entity | None:
        for kind in kinds:
            if entity := self._entities.get((kind, scope.prefix + name)):
                return entity
        if kinds != _KINDS:
            return None
        if name.endswith(SCOPE + MODEL_FRAME):
            return self.find(name.removesuffix(SCOPE + MODEL_FRAME), scope, ("model",))
        return {MODEL_FRAME: scope, "world": self._world}.get(name)

    def require(self, name: str, scope: Scope, use: str, where: Location, kinds: tuple[str, ...] = _KINDS) -> Entity:
        """`use` says what the name is for, as in "the parent of joint 'elbow'"."""
        if entity := self.find(name, scope, kinds):
            return entity
        known = (
            path.removeprefix(scope.prefix)
            for kind, path in self._entities
            if kind in kinds and path.startswith(scope.prefix)
        )
        place = "the world" if scope is self._world else f"model '{scope.name}'"
        raise InputError(f"{use} is '{name}', which is not in {place}", where, list_choices(name, known))

    def joint_end(self, joint: Entity, end: str) -> Entity:
        """Find a joint's "parent" or "child". Like Gazebo Classic, take a scoped name from an enclosing model."""
        if joint.from_urdf and getattr(joint.from_urdf, end) is None:
            return self._world  # even where the URDF keeps a link named "world"
        name, scope = required_text(joint.element, end), joint.scope
        entity = self.find(name, scope)
        while entity is None and SCOPE in name and scope is not self._world:
            scope = scope.scope
            entity = self.find(name, scope)
        use = f"the {end} of joint '{joint.element.attributes['name']}'"
        return entity or self.require(name, joint.scope, use, find_or_empty(joint.element, end).where)

    def _register(self, entity: Entity) -> None:
        name, where = entity.element.attributes["name"], entity.element.where
        if first := self._entities.get((entity.kind, entity.name)):
            mend = "Give one of them another <name>." if entity.kind == "model" else "Rename one of them."
            cause = f"two {entity.kind}s are named '{name}'; the first is at {first.element.where}"
            raise InputError(cause, where, mend)
        shared = any((kind, entity.name) in self._entities for kind in _KINDS)
        if shared and entity.scope.version >= FRAME_SEMANTICS and entity.from_urdf is None:
            order = ", ".join(_KINDS)
            self._reading.remark("warning", f"parts of two kinds share a name; references prefer {order}", where)
        if entity.kind == "link" and name == "world" and entity.from_urdf is None:
            self._reading.remark("warning", "a link named 'world' is an ordinary, free link; remove it", where)
        self._entities[entity.kind, entity.name] = entity
