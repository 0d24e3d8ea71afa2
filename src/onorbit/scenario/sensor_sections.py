"""The scenario keys of sensors."""

from onorbit.scenario.validation import Section


class SensorKeys(Section):
    pass
