"""A simulator for robots that work in orbit.

The names in `__all__` are the public interface. Each is imported when it is first used, so that a command which
needs no physics starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

from onorbit.base.collector import collector_paused
from onorbit.base.errors import InputError, OnorbitError, SimulationError
from onorbit.base.notes import OnorbitWarning

if TYPE_CHECKING:
    from onorbit.base.notes import Note
    from onorbit.base.verdicts import MomentumError, PhaseSpan, Verdict
    from onorbit.campaign.rerun import rerun
    from onorbit.campaign.sweep import SweepResult, sweep
    from onorbit.control.mission.mission import Mission
    from onorbit.devices.dynamics.free_floating import Dynamics
    from onorbit.devices.linear.plant import Plant, PlantMode
    from onorbit.devices.link import Link, Wrench
    from onorbit.devices.model import Model, Momentum
    from onorbit.devices.orbit import Orbit
    from onorbit.devices.profiles.frame_devices import FrameDevice, LinkDevice, MotionSample
    from onorbit.devices.profiles.joint_device import JointsDevice, JointsSample
    from onorbit.devices.profiles.model_devices import RootModelDevice
    from onorbit.devices.profiles.profile import Profile
    from onorbit.devices.state import StateByName
    from onorbit.examples import example_path
    from onorbit.live.run import run_live
    from onorbit.orbit.elements import Elements
    from onorbit.orbit.reference import OrbitEnd, OrbitStates, ReferenceOrbit
    from onorbit.parts.cmgs.cmgs import Cmgs
    from onorbit.parts.commands import Command
    from onorbit.parts.device import Device
    from onorbit.parts.grippers.gripper import Gripper
    from onorbit.parts.magnetorquers.magnetorquers import Magnetorquers
    from onorbit.parts.outputs import Output
    from onorbit.parts.sensors.optical.camera import Camera
    from onorbit.parts.sensors.optical.lidar import Lidar
    from onorbit.parts.servos.group import ServoGroup
    from onorbit.parts.servos.joint import Joint
    from onorbit.parts.tanks.tanks import Tanks
    from onorbit.parts.thrusters.thrusters import Thrusters
    from onorbit.parts.wheels.wheels import Wheels
    from onorbit.physics.frames import State
    from onorbit.physics.samples import SampleNames, Samples
    from onorbit.physics.tap import Tap
    from onorbit.results.execution import resume
    from onorbit.results.recording import Recording, read_recording
    from onorbit.results.run import run
    from onorbit.results.run_result import RunResult
    from onorbit.results.topic_data import RecordedTopic, TopicData
    from onorbit.results.verification import Verification
    from onorbit.simulation import Simulation, load, load_snapshot
    from onorbit.snapshots.snapshot import Snapshot

__version__ = "0.2.0"

_NAMES = {
    "base.notes": ["Note"],
    "base.verdicts": ["MomentumError", "PhaseSpan", "Verdict"],
    "campaign.rerun": ["rerun"],
    "campaign.sweep": ["SweepResult", "sweep"],
    "control.mission.mission": ["Mission"],
    "devices.dynamics.free_floating": ["Dynamics"],
    "devices.linear.plant": ["Plant", "PlantMode"],
    "devices.link": ["Link", "Wrench"],
    "devices.model": ["Model", "Momentum"],
    "devices.orbit": ["Orbit"],
    "devices.profiles.frame_devices": ["FrameDevice", "LinkDevice", "MotionSample"],
    "devices.profiles.joint_device": ["JointsDevice", "JointsSample"],
    "devices.profiles.model_devices": ["RootModelDevice"],
    "devices.profiles.profile": ["Profile"],
    "devices.state": ["StateByName"],
    "examples": ["example_path"],
    "live.run": ["run_live"],
    "orbit.elements": ["Elements"],
    "orbit.reference": ["OrbitEnd", "OrbitStates", "ReferenceOrbit"],
    "parts.cmgs.cmgs": ["Cmgs"],
    "parts.commands": ["Command"],
    "parts.device": ["Device"],
    "parts.grippers.gripper": ["Gripper"],
    "parts.magnetorquers.magnetorquers": ["Magnetorquers"],
    "parts.outputs": ["Output"],
    "parts.sensors.optical.camera": ["Camera"],
    "parts.sensors.optical.lidar": ["Lidar"],
    "parts.servos.group": ["ServoGroup"],
    "parts.servos.joint": ["Joint"],
    "parts.tanks.tanks": ["Tanks"],
    "parts.thrusters.thrusters": ["Thrusters"],
    "parts.wheels.wheels": ["Wheels"],
    "physics.frames": ["State"],
    "physics.samples": ["SampleNames", "Samples"],
    "physics.tap": ["Tap"],
    "results.execution": ["resume"],
    "results.recording": ["Recording", "read_recording"],
    "results.run": ["run"],
    "results.run_result": ["RunResult"],
    "results.verification": ["Verification"],
    "results.topic_data": ["RecordedTopic", "TopicData"],
    "simulation": ["Simulation", "load", "load_snapshot"],
    "snapshots.snapshot": ["Snapshot"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = [
    "Camera",
    "Cmgs",
    "Command",
    "Device",
    "Dynamics",
    "Elements",
    "FrameDevice",
    "Gripper",
    "InputError",
    "Joint",
    "JointsDevice",
    "JointsSample",
    "Lidar",
    "Link",
    "LinkDevice",
    "Magnetorquers",
    "Mission",
    "Model",
    "Momentum",
    "MomentumError",
    "MotionSample",
    "Note",
    "OnorbitError",
    "OnorbitWarning",
    "Orbit",
    "OrbitEnd",
    "OrbitStates",
    "Output",
    "PhaseSpan",
    "Plant",
    "PlantMode",
    "Profile",
    "RecordedTopic",
    "Recording",
    "ReferenceOrbit",
    "RootModelDevice",
    "RunResult",
    "SampleNames",
    "Samples",
    "ServoGroup",
    "Simulation",
    "SimulationError",
    "Snapshot",
    "State",
    "StateByName",
    "SweepResult",
    "Tanks",
    "Tap",
    "Thrusters",
    "TopicData",
    "Verdict",
    "Verification",
    "Wheels",
    "Wrench",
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


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'onorbit' has no attribute '{name}'")
    with collector_paused():
        return getattr(importlib.import_module(f"onorbit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
