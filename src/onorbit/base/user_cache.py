"""Where compiled kernels and other derived files are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(purpose: str) -> Path:
    """Return a folder under $ONORBIT_CACHE or the user's cache. It may not exist, nor be writable."""
    return Path(os.environ.get("ONORBIT_CACHE") or user_cache_path("onorbit", appauthor=False), purpose)
