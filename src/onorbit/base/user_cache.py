"""Where compiled kernels and other derived files are kept between runs."""

import os
from pathlib import Path


def cache_folder(purpose: str) -> Path:
    """Return a folder under $ONORBIT_CACHE or the user's cache. It may not exist, nor be writable."""
    if chosen := os.environ.get("ONORBIT_CACHE"):
        return Path(chosen, purpose)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "onorbit", purpose)
