"""SDF's two graphs: where each frame is (`relative_to`), and which link it moves with (`attached_to`).

Each part's pose is found once, in the frame of its own model, so a far-away model keeps its precision.
"""

from onorbit.base.errors import MAX_NAMES_LISTED, InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Settings
from onorbit.model.sdf.documents import FRAME_SEMANTICS
from onorbit.model.sdf.elements import find_or_empty, read_pose
from onorbit.model.sdf.names import Names
from onorbit.model.sdf.parts import Part, Scope
from onorbit.model.sdf.reading import Reading


class FrameGraph:
    def __init__(self, world: Scope, reading: Reading) -> None:
        self.world, self.names, self._reading = world, Names(world, reading), reading
        self._in_scope: dict[Part, Pose] = {}
        self._links: dict[Part, Part | None] = {world: None}
        for part in world.descendants():
            self._resolve(part)

    def pose(self, part: Part, frame: Part) -> Pose:
        """Where `part` is in `frame`."""
        down_to_part, down_to_frame = _route(part, frame)
        pose = self._compose(down_to_part)
        return self._compose(down_to_frame).inverse() @ pose if down_to_frame else pose

    def attachment_pose(self, element: Settings, owner: Part, frame: Part) -> Pose:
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

    def link_of(self, part: Part) -> Part | None:
        """The link that `part` moves with; None is the world."""
        trail: dict[Part, None] = {}
        while part.kind != "link" and part not in self._links:
            if part in trail:
                raise _cycle(list(trail), part, "attached to", "Attach one of them to a link.")
            trail[part] = None
            part = self._carrier(part)
        link = self._links.get(part, part)
        self._links.update(dict.fromkeys(trail, link))
        return link

    def canonical_link(self, model: Scope) -> Part | None:
        """The link that a model's frame moves with: the one it names, or its first, or a nested model's."""
        if name := model.element.attributes.get("canonical_link") or (model.urdf and model.urdf.canonical_link):
            return self.names.require(name, model, "canonical_link", model.element.where, ("link",))
        if first := next((part for part in model.members() if part.kind == "link"), None):
            return first
        nested = (self.canonical_link(part) for part in model.members() if isinstance(part, Scope) and not part.merged)
        return next(filter(None, nested), None)

    def _carrier(self, part: Part) -> Part:
        if isinstance(part, Scope):
            if link := self.canonical_link(part):
                return link
            if part.merged or part.static:
                return part.scope if part.merged else self.world
            raise InputError(f"model '{part.name}' has no links", part.element.where, "Add one, or make it static.")
        if part.kind == "joint":
            return self.names.joint_end(part, "child")
        if name := part.element.attributes.get("attached_to"):
            return self.names.require(name, part.scope, "attached_to", part.element.where)
        return part.scope

    def _named_base(self, element: Settings, scope: Scope) -> Part | None:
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

    def _base(self, part: Part) -> Part:
        """The frame that a part's pose is written in."""
        default = part.scope if part.kind in ("link", "model") else self._carrier(part)
        return self._named_base(part.element, part.scope) or default

    def _placement(self, part: Part) -> Part:
        """The frame that a part's pose places: the part itself, unless a model names one inside it."""
        if isinstance(part, Scope) and (name := part.element.attributes.get("placement_frame")):
            return self.names.require(name, part, "placement_frame", part.element.where)
        return part

    def _resolve(self, start: Part) -> None:
        """Work depth first on a stack of our own, since chains of frames can be thousands long."""
        stack = {} if start in self._in_scope else {start: None}
        while stack:
            part = next(reversed(stack))
            base, placed = self._base(part), self._placement(part)
            needed = (step for steps in (*_route(base, part.scope), *_route(placed, part)) for step in steps)
            missing = next((step for step in needed if step not in self._in_scope), None)
            if missing is None:
                pose = part.offset if base is part.scope else self.pose(base, part.scope) @ part.offset
                self._in_scope[part] = pose if placed is part else pose @ self.pose(part, placed)
                stack.popitem()
            elif missing in stack:
                raise _cycle(list(stack), missing, "placed relative to", "Place one of them in the model's frame.")
            else:
                stack[missing] = None

    def _compose(self, steps: list[Part]) -> Pose:
        pose = self._in_scope[steps[0]] if steps else IDENTITY
        for step in steps[1:]:
            pose = self._in_scope[step] @ pose
        return pose


def _route(first: Part, second: Part) -> tuple[list[Part], list[Part]]:
    """Each part with the models around it, innermost first, up to but without the one that they share."""
    one, other = _lineage(first), _lineage(second)
    while one and other and one[-1] is other[-1]:
        del one[-1], other[-1]
    return one, other


def _lineage(part: Part) -> list[Part]:
    lineage = []
    while part.scope is not part:
        lineage.append(part)
        part = part.scope
    return lineage


def _cycle(trail: list[Part], repeated: Part, relation: str, mend: str) -> InputError:
    ring = [part.element.attributes["name"] for part in trail[trail.index(repeated) :]]
    shown = ring if len(ring) <= MAX_NAMES_LISTED else [*ring[:MAX_NAMES_LISTED], "..."]
    cause = f"frames are {relation} each other in a cycle: {' -> '.join([*shown, ring[0]])}"
    return InputError(cause, repeated.element.where, mend)
