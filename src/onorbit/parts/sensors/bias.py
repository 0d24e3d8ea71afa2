"""The key `bias`, which every sensor has: a known offset, added to the mean of the noise that it names."""

from typing import Any, TypeVar

import numpy as np

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem, Keys
from onorbit.parts.sensors.settings import NoiseKeys

Settings = TypeVar("Settings", bound=Keys)


def with_bias(settings: Settings, bias: Any) -> Settings:
    """`bias` maps each `<name>` of a `<name>_noise` to its offset. A bare offset is for `noise`."""
    named = [key.removesuffix("_noise") for key in type(settings).model_fields if key.endswith("_noise")]
    if not isinstance(bias, dict):
        if "noise" not in type(settings).model_fields:
            raise KeyProblem("does not say of what", f"Give a mapping, with some of {', '.join(named)}.")
        return settings.model_copy(update={"noise": _shifted(getattr(settings, "noise"), bias)})  # noqa: B009
    for name in bias.keys() - named:
        raise KeyProblem(f"this sensor has no `{name}_noise`", list_choices(name, named) if named else "Give a number.")
    shifted = {f"{name}_noise": _shifted(getattr(settings, f"{name}_noise"), bias[name]) for name in bias}
    return settings.model_copy(update=shifted)


def _shifted(noise: NoiseKeys | tuple[NoiseKeys, ...], offset: Any) -> Any:
    if isinstance(noise, tuple):
        return tuple(map(_shifted, noise, np.broadcast_to(offset, len(noise)).tolist()))
    if np.ndim(offset):
        raise KeyProblem("is a list, for a noise that is not by axis", "Give one number.")
    return noise.model_copy(update={"mean": noise.mean + offset})
