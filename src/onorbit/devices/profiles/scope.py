"""Finds frames and joints in the scene by the names that a profile writes, wherever its model is placed."""

from collections.abc import Collection, Iterable

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.devices.profiles.catalogue import Catalogue, Instance
from onorbit.model.description import SCOPE
from onorbit.parts.frames.anchors import REFERENCE_FRAMES, Anchor, own_frame
from onorbit.parts.frames.own_frames import OWN_FRAMES

_MODEL_FRAME = "__model__"


class ProfileScope:
    def __init__(self, catalogue: Catalogue, model: str, instance: Instance) -> None:
        self.model, self.instance = model, instance.scoped_name  # as the profile calls it, and as the scene does
        self._catalogue, self._own_names = catalogue, instance.own_names

    def frame(self, name: str, key: str) -> Anchor:
        if name in REFERENCE_FRAMES:
            return REFERENCE_FRAMES[name]
        frames = self._catalogue.frames
        if name in (_MODEL_FRAME, self.model + SCOPE + _MODEL_FRAME):
            return frames[self.instance]
        wanted = name.removesuffix(SCOPE + _MODEL_FRAME)
        if scoped := self._scoped(wanted, frames):
            return frames[scoped]
        if own := own_frame(name, self._catalogue.context.engine, frames[self.instance].body):
            return own
        mend = self._choices(wanted, [*reversed(frames), *REFERENCE_FRAMES, *OWN_FRAMES])
        raise InputError(f"'{self.instance}' has no link or frame '{name}'", Location(key=key), mend)

    def joint_rows(self, joint_names: Iterable[str]) -> dict[int, str]:
        """Return each coordinate's name as it was written, by its row. A joint with several gives them all."""
        mechanism, where = self._catalogue.context.mechanism, Location(key="joint_names")
        known = {one.name: range(row, row + 1) for row, one in enumerate(mechanism.coordinates)}
        known |= {name: joint.coordinates for name, joint in mechanism.joints.items()}
        names: dict[int, str] = {}
        for name in joint_names:
            if (scoped := self._scoped(name, known)) is None:
                raise InputError(f"'{self.instance}' has no moving joint '{name}'", where, self._choices(name, known))
            for row in known[scoped]:
                if cause := self._catalogue.context.servos.why_not_drivable(row):
                    raise InputError(cause, where, "Leave it out; `sim.joint` and /joint_states report it.")
                if row in names:
                    raise InputError(f"joint '{name}' is listed twice", where, "List each joint once.")
                names[row] = name + mechanism.coordinates[row].name.removeprefix(scoped)
        if not names:
            raise InputError("there are no joints to export", where, "List at least one.")
        return names

    def _scoped(self, name: str, known: Collection[str]) -> str | None:
        """Read a name from the profile's `model`, inside it, from the scene, or from another name of the model."""

        def below(own_name: str) -> list[str]:
            is_below = (name + SCOPE).startswith(own_name + SCOPE)
            return [self.instance + name.removeprefix(own_name)] if is_below else []

        candidates = [*below(self.model), self.instance + SCOPE + name, name]
        if name == self.model:  # a link may have its model's name
            candidates.insert(0, self.instance + SCOPE + name)
        candidates += [scoped for own_name in self._own_names for scoped in below(own_name)]
        return next((candidate for candidate in candidates if candidate in known), None)

    def _choices(self, wrong: str, known: Iterable[str]) -> str:
        prefix = self.instance + SCOPE
        own_first = sorted(known, key=lambda name: not name.startswith(prefix))
        written = (
            self.model + SCOPE + name.removeprefix(prefix) if name.startswith(prefix) else name for name in own_first
        )
        return list_choices(wrong, written)
