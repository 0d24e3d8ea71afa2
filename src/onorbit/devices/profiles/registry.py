"""A simulation's profiles, by name."""

from onorbit.base.errors import InputError, Location
from onorbit.devices.profiles.catalogue import Catalogue
from onorbit.devices.profiles.profile import Profile
from onorbit.parts.kind import DeviceContext


class Profiles(dict[str, Profile]):
    def __init__(self, context: DeviceContext) -> None:
        super().__init__()
        self._catalogue = Catalogue(context)

    def add(self, name: str, model: str, instance: str | None = None, prefix_device_with_name: bool = True) -> Profile:
        if name in self:
            raise InputError(f"there is a profile named '{name}' already", mend=f"Get it with sim.profile({name!r}).")
        if not isinstance(model, str) or not model.strip():
            raise InputError(f"{model!r} is not a model's name", Location(key="model"), "Give a name or model://NAME.")
        profile = Profile(self._catalogue, name, model, instance, bool(prefix_device_with_name))
        for other in self.values():
            if other.instance == profile.instance:
                mend = (
                    f"A model has one profile. To share it, use the devices of '{other.name}', as in "
                    f"sim.profile({other.name!r}).{next(iter(other.devices))}_dev, and put further exports there."
                )
                where = Location(key="instance" if instance else "model")
                raise InputError(f"profile '{other.name}' uses the model '{other.instance}' already", where, mend)
        self[name] = profile
        return profile
