import pytest

from validation.actuator_cases import CHECKS


@pytest.mark.parametrize("check", CHECKS)
def test_actuators_agree_with_their_independent_source(check):
    for case in check():
        assert case.error <= case.limit, case
