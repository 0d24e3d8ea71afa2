import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_symbol_that_the_output_lacks_is_no_error(encoding):
    command = [sys.executable, "-m", "onorbit", "inspect", "ets7"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": encoding}, capture_output=True, check=True)
    assert b"joint6" in done.stdout
