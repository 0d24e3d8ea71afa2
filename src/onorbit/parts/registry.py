"""Every built-in kind of part. A new one is a folder and a line here."""

from onorbit.parts.actuator_group import ACTUATOR_TOPICS
from onorbit.parts.cmgs.cmgs import CMGS
from onorbit.parts.drives.drives import DRIVES
from onorbit.parts.flexure.flexure import FLEXURE
from onorbit.parts.grippers.gripper import GRIPPERS
from onorbit.parts.magnetorquers.magnetorquers import MAGNETORQUERS
from onorbit.parts.sensors.setup import SENSORS
from onorbit.parts.servos.setup import SERVOS
from onorbit.parts.tanks.tanks import TANKS
from onorbit.parts.thrusters.setup import THRUSTERS
from onorbit.parts.wheels.wheels import WHEELS

# In order: a later kind may use the devices of an earlier one, and its hooks run later.
PARTS = (SERVOS, DRIVES, FLEXURE, TANKS, THRUSTERS, WHEELS, CMGS, MAGNETORQUERS, ACTUATOR_TOPICS, SENSORS, GRIPPERS)
