"""A simulator for robots that work in orbit.

The names in `__all__` are the public interface. Each is imported when it is first used, so that a command which
needs no physics starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

from onorbit.base.errors import InputError, OnorbitError, SimulationError
from onorbit.base.notes import OnorbitWarning

if TYPE_CHECKING:
    from onorbit.campaign.rerun import rerun
    from onorbit.campaign.sweep import sweep
    from onorbit.devices.profiles.frame_devices import MotionSample
    from onorbit.devices.profiles.joint_device import JointsSample
    from onorbit.devices.profiles.profile import Profile
    from onorbit.examples import example_path
    from onorbit.live.run import run_live
    from onorbit.orbit.reference import OrbitEnd, OrbitStates, ReferenceOrbit
    from onorbit.results.execution import resume
    from onorbit.results.recording import read_recording
    from onorbit.results.run import run
    from onorbit.simulation import Simulation, load, load_snapshot
    from onorbit.snapshots.snapshot import Snapshot

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "JointsSample",
    "MotionSample",
    "OnorbitError",
    "OnorbitWarning",
    "OrbitEnd",
    "OrbitStates",
    "Profile",
    "ReferenceOrbit",
    "Simulation",
    "SimulationError",
    "Snapshot",
    "example_path",
    "load",
    "load_snapshot",
    "read_recording",
    "rerun",
    "resume",
    "run",
    "run_live",
    "sweep",
]

_MODULES = {
    "JointsSample": "devices.profiles.joint_device",
    "MotionSample": "devices.profiles.frame_devices",
    "OrbitEnd": "orbit.reference",
    "OrbitStates": "orbit.reference",
    "Profile": "devices.profiles.profile",
    "ReferenceOrbit": "orbit.reference",
    "Simulation": "simulation",
    "example_path": "examples",
    "load": "simulation",
    "read_recording": "results.recording",
    "resume": "results.execution",
    "run": "results.run",
    "rerun": "campaign.rerun",
    "sweep": "campaign.sweep",
    "load_snapshot": "simulation",
    "Snapshot": "snapshots.snapshot",
    "run_live": "live.run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'onorbit' has no attribute '{name}'")
    return getattr(importlib.import_module(f"onorbit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
