"""The versions that recordings, snapshots and sweeps note, so that a difference in results can be traced."""

from functools import cache
from importlib.metadata import version

_PACKAGES = ("onorbit", "mujoco", "numba", "numpy", "scipy")
_version = cache(version)


def installed_versions() -> dict[str, str]:
    """Return the version of each package that can change a result's bits."""
    return {name: _version(name) for name in _PACKAGES}
