import pytest
from launch_samples import write_workspace


@pytest.fixture
def main(tmp_path):
    return write_workspace(tmp_path)
