"""All that a scenario can put into a simulation, in the order in which it is built."""

from onorbit.control.setup import CONTROL
from onorbit.custom.kind import OWN_PARTS
from onorbit.forces.registry import PLUMES, SURROUNDINGS
from onorbit.importers.gazebo.kind import GAZEBO_PLUGINS
from onorbit.importers.ros_control import ROS_CONTROL
from onorbit.importers.stonefish_worlds import STONEFISH_WORLDS
from onorbit.parts.command_delays import COMMAND_DELAYS
from onorbit.parts.registry import PARTS

KINDS = (
    SURROUNDINGS,
    GAZEBO_PLUGINS,
    ROS_CONTROL,
    *PARTS,
    PLUMES,
    STONEFISH_WORLDS,
    CONTROL,
    OWN_PARTS,
    COMMAND_DELAYS,
)
