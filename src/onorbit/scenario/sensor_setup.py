"""Sets up the sensors."""

from onorbit.devices.context import DeviceContext
from onorbit.scenario.scenario import Scenario


def set_up_sensors(scenario: Scenario, context: DeviceContext) -> None:
    pass
