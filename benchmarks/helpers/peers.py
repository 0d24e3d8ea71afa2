"""Each library that a benchmark compares with has an environment of its own."""

import subprocess
import venv
from pathlib import Path

BRAHE = "brahe", "brahe==1.8.0"
BASILISK = "basilisk", "bsk==2.12.1"


def python_with(name: str, requirement: str) -> Path:
    """Return the interpreter of `.venv-NAME`. The first call installs the requirement there from PyPI."""
    environment = Path(__file__).parents[2] / f".venv-{name}"
    python, stamp = environment / "bin" / "python", environment / requirement
    if not stamp.exists():
        venv.create(environment, with_pip=True, clear=True, symlinks=True)
        (environment / ".gitignore").write_text("*\n")
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", requirement], check=True
        )
        stamp.touch()
    return python
