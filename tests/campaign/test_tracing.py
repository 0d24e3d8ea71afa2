import importlib.util

from onorbit.campaign.running import tracing


def test_the_modules_whose_files_are_no_input_are_still_there():
    assert [name for name in tracing._NO_INPUT if importlib.util.find_spec(name) is None] == []
