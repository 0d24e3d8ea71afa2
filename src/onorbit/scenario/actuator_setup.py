"""Sets up the actuators."""

from onorbit.devices.context import DeviceContext
from onorbit.scenario.scenario import Scenario


def set_up_actuators(scenario: Scenario, context: DeviceContext) -> None:
    pass
