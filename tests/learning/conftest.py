import pytest
from scenes import LOW_ORBIT, write_scenario

from onorbit.learning import Task
from tests.learning.craft import ACTIONS, BALL, CRAFT, OBSERVATIONS


@pytest.fixture
def make_task(tmp_path):
    def make(scenario=(), models=(CRAFT, BALL), **fields):
        path = write_scenario(tmp_path, *models, **{"orbit": LOW_ORBIT, **dict(scenario)})
        return Task(path, **{"actions": ACTIONS, "observations": OBSERVATIONS, **fields})

    return make
