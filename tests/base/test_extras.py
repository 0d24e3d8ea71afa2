import shlex
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from onorbit.base.extras import how_to_install

EXTRAS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize("extra", ["view", "ros2", "sweep", "learn", "decompose", "pandas"])
def test_the_mend_installs_the_versions_that_the_extra_would(extra):
    in_folder, anywhere = (command.removeprefix("pip install ") for command in how_to_install(extra).split("`")[3::2])
    assert in_folder == f"'.[{extra}]'"
    assert list(map(Requirement, shlex.split(anywhere))) == list(map(Requirement, EXTRAS[extra]))
