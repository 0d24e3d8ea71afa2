"""Looks up the names that elements use for one another."""

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.model.description import SCOPE
from onorbit.model.sdf.documents import FRAME_SEMANTICS
from onorbit.model.sdf.elements import find_or_empty, required_text
from onorbit.model.sdf.parts import Part, Scope
from onorbit.model.sdf.reading import Reading

MODEL_FRAME = "__model__"

# Where old files give one name to several kinds of part, a reference means the first of these.
_KINDS = ("link", "model", "frame", "joint")


class Names:
    def __init__(self, world: Scope, reading: Reading) -> None:
        self._world, self._reading = world, reading
        self._parts: dict[tuple[str, str], Part] = {}
        for part in world.descendants():
            if not (isinstance(part, Scope) and part.merged):
                self._register(part)

    def find(self, name: str, scope: Scope, kinds: tuple[str, ...] = _KINDS) -> Part | None:
        for kind in kinds:
            if part := self._parts.get((kind, scope.prefix + name)):
                return part
        if kinds != _KINDS:
            return None
        if name.endswith(SCOPE + MODEL_FRAME):
            return self.find(name.removesuffix(SCOPE + MODEL_FRAME), scope, ("model",))
        return {MODEL_FRAME: scope, "world": self._world}.get(name)

    def require(self, name: str, scope: Scope, use: str, where: Location, kinds: tuple[str, ...] = _KINDS) -> Part:
        """`use` says what the name is for, as in "the parent of joint 'elbow'"."""
        if part := self.find(name, scope, kinds):
            return part
        known = (
            path.removeprefix(scope.prefix)
            for kind, path in self._parts
            if kind in kinds and path.startswith(scope.prefix)
        )
        place = "the world" if scope is self._world else f"model '{scope.name}'"
        raise InputError(f"{use} is '{name}', which is not in {place}", where, list_choices(name, known))

    def joint_end(self, joint: Part, end: str) -> Part:
        """Find a joint's "parent" or "child". Like Gazebo Classic, take a scoped name from an enclosing model."""
        if joint.from_urdf and getattr(joint.from_urdf, end) is None:
            return self._world  # even where the URDF keeps a link named "world"
        name, scope = required_text(joint.element, end), joint.scope
        part = self.find(name, scope)
        while part is None and SCOPE in name and scope is not self._world:
            scope = scope.scope
            part = self.find(name, scope)
        use = f"the {end} of joint '{joint.element.attributes['name']}'"
        return part or self.require(name, joint.scope, use, find_or_empty(joint.element, end).where)

    def _register(self, part: Part) -> None:
        name, where = part.element.attributes["name"], part.element.where
        if first := self._parts.get((part.kind, part.name)):
            mend = "Give one of them another <name>." if part.kind == "model" else "Rename one of them."
            raise InputError(f"two {part.kind}s are named '{name}'; the first is at {first.element.where}", where, mend)
        shared = any((kind, part.name) in self._parts for kind in _KINDS)
        if shared and part.scope.version >= FRAME_SEMANTICS and part.from_urdf is None:
            order = ", ".join(_KINDS)
            self._reading.remark("warning", f"parts of two kinds share a name; references prefer {order}", where)
        if part.kind == "link" and name == "world" and part.from_urdf is None:
            self._reading.remark("warning", "a link named 'world' is an ordinary, free link; remove it", where)
        self._parts[part.kind, part.name] = part
