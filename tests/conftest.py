import signal
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of public models and reference cases beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "models").is_dir():
        pytest.skip("../shared is not present")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _hear_ctrl_c():
    """A shell starts a background job with SIGINT ignored, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
