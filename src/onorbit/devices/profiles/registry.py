"""A simulation's profiles, by name."""

from collections.abc import Sequence
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.stateful import Stateful, saved
from onorbit.devices.profiles.catalogue import Catalogue
from onorbit.devices.profiles.profile import Profile
from onorbit.parts.kind import DeviceContext


class Profiles(Stateful):
    _saved = saved(profiles="by_name", additions="additions", wrenches="_catalogue.wrenches")

    def __init__(self, context: DeviceContext) -> None:
        self._catalogue = Catalogue(context)
        self.by_name: dict[str, Profile] = {}
        self.additions = self._catalogue.additions

    def add_again(self, additions: Sequence[tuple[str, str, dict[str, Any]]]) -> None:
        """Make the profiles and exports that another simulation of the scenario had, where they are not here yet."""
        for profile, method, arguments in additions:
            if method == "add_profile":
                if profile not in self.by_name:
                    self.add(profile, **arguments)
            elif arguments["name"] not in self.by_name[profile].devices:
                getattr(self.by_name[profile], method)(**arguments)

    def add(self, name: str, model: str, instance: str | None = None, prefix_device_with_name: bool = True) -> Profile:
        if name in self.by_name:
            raise InputError(f"there is a profile named '{name}' already", mend=f"Get it with sim.profile({name!r}).")
        if not isinstance(model, str) or not model.strip():
            raise InputError(f"{model!r} is not a model's name", Location(key="model"), "Give a name or model://NAME.")
        profile = Profile(self._catalogue, name, model, instance, bool(prefix_device_with_name))
        for other in self.by_name.values():
            if other.instance == profile.instance:
                mend = (
                    f"A model has one profile. To share it, use the devices of '{other.name}', as in "
                    f"sim.profile({other.name!r}).{next(iter(other.devices))}_dev, and put further exports there."
                )
                where = Location(key="instance" if instance else "model")
                raise InputError(f"profile '{other.name}' uses the model '{other.instance}' already", where, mend)
        self.by_name[name] = profile
        call = {"model": model, "instance": instance, "prefix_device_with_name": bool(prefix_device_with_name)}
        self.additions.append((name, "add_profile", call))
        return profile
