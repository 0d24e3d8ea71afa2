import pytest
from scenes import rotor, simulate


@pytest.fixture
def sim():
    return simulate({"xml": rotor(), "joint_velocities": {"j": 1.0}})
