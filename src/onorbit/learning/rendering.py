"""Chooses the camera that an environment renders through."""

from collections.abc import Mapping
from typing import Any

from onorbit.base.errors import InputError, list_choices
from onorbit.learning.keys import at
from onorbit.simulation import Simulation

RENDER_MODES = ["rgb_array"]


def camera_name(sim: Simulation, asked: str | None, render_mode: str | None) -> str | None:
    """Return None where nothing is to be rendered."""
    if render_mode is not None and render_mode not in RENDER_MODES:
        raise InputError(f"there is no render mode '{render_mode}'", mend=list_choices(str(render_mode), RENDER_MODES))
    devices: Mapping[str, Any] = sim.devices
    cameras = [
        name for name, each in devices.items() if "image" in each.outputs and each._spec.settings.format == "rgb8"
    ]
    if asked is not None and asked not in cameras:
        raise InputError(f"there is no rgb8 camera '{asked}'", at("camera"), list_choices(asked, cameras))
    if render_mode and not cameras:
        raise InputError("the scenario has no rgb8 camera to render with", mend="Add one under a model's `sensors`.")
    return render_mode and (asked or cameras[0])
