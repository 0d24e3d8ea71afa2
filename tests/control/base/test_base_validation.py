import pytest

from validation.base_control_cases import CHECKS


@pytest.mark.parametrize("check", CHECKS)
def test_the_validation_cases_hold(check):
    for case in check():
        assert case.error <= case.limit, case.name
