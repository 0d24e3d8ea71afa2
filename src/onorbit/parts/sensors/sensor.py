"""What a kind of sensor declares, what it is given, and the base of the device that it makes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from onorbit.base.errors import Location
from onorbit.base.keys import Keys
from onorbit.base.pose import Pose
from onorbit.base.stateful import saved
from onorbit.parts.device import Device
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import Output
from onorbit.parts.sensors.noise import NoiseStream
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.topics import (
    Fields,
    Topic,
)

KindSettings = TypeVar("KindSettings", bound=Keys)


@dataclass(frozen=True)
class SensorSpec(Generic[KindSettings]):
    """One sensor, whichever file it came from."""

    name: str  # of the device, as in `wet_paint_camera_sensor`
    scoped_name: str  # as in `wet_paint::camera`, or `wet_paint::mast::camera` where the link is needed to tell
    type: str  # as it was written
    model: str
    link: str  # scoped
    body: int  # the link's MuJoCo body
    pose: Pose  # in the link's frame
    joint: str | None  # scoped; `link` is then its child
    rate: float | None  # Hz; None leaves it to the recorder or transport
    topic: str | None  # as they were asked for; ros_names.py gives those that are used
    frame_id: str | None
    where: Location
    stream: NoiseStream
    settings: KindSettings
    plugin_topics: Sequence[tuple[str, str]] = ()  # the names that gazebo_ros plugins give, each after its topic's key
    misalignment: Pose | None = None  # only the measurement knows of it, and not /tf or a controller

    @property
    def true_pose(self) -> Pose:
        return self.pose @ self.misalignment if self.misalignment else self.pose


@dataclass(frozen=True)
class SensorFrame:
    """A frame that is fixed in a sensor's, such as a camera's optical frame."""

    suffix: str  # its name is the sensor frame's, then `_`, then this
    pose: Pose  # in the sensor's frame
    frame_id: str | None = None  # the name that the user asked for instead


@dataclass(frozen=True)
class SensorNames:
    topic: str  # absolute and valid. Further topics of the sensor go below it
    frame_id: str
    frame_ids: Mapping[str, str]  # of the device's further `frames`, by suffix
    transforms: tuple[tuple[str, str, Pose], ...]  # the parent, name and pose of each frame that no link provides
    aliases: Mapping[str, tuple[str, ...]]  # the plugins' names for its topics, by key


class SensorDevice(Device):
    _saved = saved(noise_salt="_spec.stream._salt")
    _scoped_name: str
    _names: SensorNames  # given once all sensors are known
    _frames: tuple[SensorFrame, ...] = ()

    def __init__(self, spec: SensorSpec[Any], outputs: Mapping[str, Output[Any]]) -> None:
        super().__init__(spec.name, outputs)
        self._spec, self._scoped_name = spec, spec.scoped_name

    def _reseed(self, salt: int) -> None:
        self._spec.stream.reseed(salt)

    def _fixed_frames(self) -> Sequence[tuple[str, str, Pose]]:
        return self._names.transforms

    def _topic(
        self, below: str, message: str, quantity: str, values: Callable[[Any], Fields], **constants: Any
    ) -> Topic:
        """Return one of its topics, with its frame, rate and first output. `below` follows the sensor's own topic."""
        output = next(iter(self.outputs.values()))
        constants = {"header": {"frame_id": self._names.frame_id}} | constants
        name, subjects = self._names.topic + below, (self._scoped_name,)
        aliases = self._names.aliases.get(quantity, ())
        return Topic(name, message, quantity, values, constants, subjects, output.rate, source=output, aliases=aliases)


@dataclass(frozen=True)
class SensorKind:
    """`from_sdf` gives the keys of `settings`. The scenario's are laid over them, and the whole is validated.

    `make` is usually the device's class. It runs before the engine starts. If it raises `InputError`, a model file's
    sensor is left out with a warning, so it must check before it attaches anything.
    """

    settings: type[Keys]
    from_sdf: Callable[[SdfSensor], dict[str, Any]]
    make: Callable[[SensorSpec[Any], DeviceContext], SensorDevice]
    on_joint: bool = False
    has_axes: bool = True  # whether a turn of it changes what it reads
    default_rate: float | None = None  # Hz, where none is given
