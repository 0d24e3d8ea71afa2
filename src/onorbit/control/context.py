"""What the standard controllers of one simulation share."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import IDENTITY, Pose
from onorbit.control.estimate import Estimate
from onorbit.control.frame import ESTIMATED, ON_LVLH, TrackedFrame, frame_at
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.model.description import SCOPE
from onorbit.parts.frames.anchors import WORLD, Anchor, own_frame, scene_frames
from onorbit.parts.frames.own_frames import CODES_PER_BODY, FIRST_CODE, OWN_FRAMES
from onorbit.parts.kind import DeviceContext


@dataclass(frozen=True)
class ControlContext:
    parts: DeviceContext
    where: Callable[..., Location]  # of a controller's name, and keys below it
    estimates: MutableMapping[str, Estimate] = field(default_factory=dict)  # frames that estimators offer, by name
    subjects: dict[str, list[tuple[Anchor, Estimate]]] = field(default_factory=dict)  # what each of those estimates
    vital: set[str] = field(default_factory=set)  # the estimators by which a controller knows its own craft
    centered: set[str] = field(default_factory=set)  # those that find another craft's centre of mass
    before_forgetting: list[Callable[[], None]] = field(default_factory=list)  # the last uses of an estimate
    believed: Mapping[int, str] = field(default_factory=dict)  # by root body, its key in `estimates`

    @property
    def model_names(self) -> list[str]:
        return [placement.name for placement in self.parts.mechanism.placements]

    def assembly(self, model: str) -> Assembly:
        return Assembly(self.parts.engine, self.model_names.index(model))

    @cached_property
    def anchors(self) -> dict[str, Anchor]:
        return {**scene_frames(self.parts.mechanism), "world": WORLD, "lvlh": Anchor("lvlh", ON_LVLH)}

    def _anchor(self, name: str, model: str | None = None) -> Anchor:
        """Find a frame by its scoped name, its name within `model`, or a short name that only one model has."""
        for known in (name, f"{model}{SCOPE}{name}", name.replace("/", SCOPE)):
            if known in self.anchors:
                return self.anchors[known]
        matches = [known for known in self.anchors if known.endswith(f"{SCOPE}{name}")]
        matches = matches or [known for known in self.anchors if name in _in_tf(known)]
        if len(matches) > 1:
            raise KeyProblem(f"several models have a frame '{name}'", f"Write one of {', '.join(matches)}.")
        if not matches and name == "eci":
            raise KeyProblem("a controller cannot aim at eci", "Write `world`, which has eci's axes.")
        if matches:
            return self.anchors[matches[0]]
        if own := own_frame(name.replace("/", SCOPE), self.parts.engine, self.anchors.get(model or "", WORLD).body):
            return own
        choices = list_choices(name, [*self.anchors, *OWN_FRAMES, *self.subjects])
        raise KeyProblem(f"there is no frame '{name}'", choices)

    def frame(self, name: str, model: str | None = None, offset: Pose = IDENTITY) -> TrackedFrame:
        if name in self.subjects:
            return frame_at(ESTIMATED, offset, name, self.estimates[name])
        anchor = self._anchor(name, model)
        key = self.believed_as(anchor.body)
        return frame_at(anchor.body, anchor.pose @ offset, key, self.estimates[key] if key else None)

    def believed_as(self, body: int) -> str:
        """Return the key of the estimate that places a body or a craft's own frame, if it is another craft's."""
        body = (FIRST_CODE - body) // CODES_PER_BODY if body <= FIRST_CODE else max(body, 0)
        return self.believed.get(int(self.parts.mechanism.model.body_rootid[body]), "")

    def offer(self, name: str, estimate: Estimate, *subjects: tuple[Anchor, Estimate]) -> None:
        """Make an estimate a frame, and let `estimates` name it for the models that carry its subjects."""
        if name in self.anchors:
            raise KeyProblem(f"there is a frame named '{name}' already", "Rename the estimator.")
        self.estimates[name], self.subjects[name] = estimate, list(subjects)


def _in_tf(scoped: str) -> tuple[str, str]:
    """A link's two possible names in /tf: with its model's, and without."""
    return scoped.replace(SCOPE, "/"), scoped.partition(SCOPE)[2].replace(SCOPE, "/").lstrip("/")


@contextmanager
def below(*key: str | int) -> Iterator[None]:
    """Blame any KeyProblem on what lies below this key, and any InputError on the key itself."""
    try:
        yield
    except KeyProblem as problem:
        raise KeyProblem(problem.cause, problem.mend, (*key, *problem.key)) from None
    except InputError as problem:
        raise KeyProblem(problem.cause, problem.mend, key) from None
