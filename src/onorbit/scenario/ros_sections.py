"""The scenario keys of ross."""

from onorbit.scenario.validation import Section


class RosKeys(Section):
    pass
