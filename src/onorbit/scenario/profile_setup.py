"""Sets up the profiles."""

from onorbit.devices.context import DeviceContext
from onorbit.scenario.scenario import Scenario


def set_up_profiles(scenario: Scenario, context: DeviceContext) -> None:
    pass
