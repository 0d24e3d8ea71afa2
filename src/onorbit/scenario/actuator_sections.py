"""The scenario keys of actuators."""

from onorbit.scenario.validation import Section


class ActuatorKeys(Section):
    pass
