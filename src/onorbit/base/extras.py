"""Says how to get an optional part of the package."""

import shlex
from importlib import metadata


def how_to_install(extra: str) -> str:
    """Return a mend. Its second command is for those who installed a wheel or from git, and so have no folder."""
    mend = f"Install the extra `{extra}`: run `pip install '.[{extra}]'` in onorbit's folder"
    packages = _requirements_of(extra)
    return f"{mend}, or `pip install {shlex.join(packages)}` anywhere." if packages else f"{mend}."


def _requirements_of(extra: str) -> list[str]:
    try:
        lines = metadata.requires("onorbit") or []
    except metadata.PackageNotFoundError:  # run from its sources
        return []
    parts = (line.replace('"', "'").partition(";") for line in lines)
    return [package.strip() for package, _, marker in parts if marker.strip() == f"extra == '{extra}'"]
