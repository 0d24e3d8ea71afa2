import pytest

from validation.contact_cases import CHECKS


@pytest.mark.parametrize("check", CHECKS)
def test_contact_latches_and_drives_agree_with_their_independent_source(check):
    for case in check():
        assert case.error <= case.limit, case
