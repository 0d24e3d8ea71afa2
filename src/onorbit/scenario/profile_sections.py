"""The scenario keys of profiles."""

from onorbit.scenario.validation import Section


class ProfileKeys(Section):
    pass
