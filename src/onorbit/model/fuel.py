"""Gazebo Fuel's local cache, laid out as HOST/OWNER/models/NAME/VERSION in lower case."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

_FUEL_URL = re.compile(
    r"(?P<model>https?://(?P<host>[^/]+)/(?:\d+\.\d+/)?(?P<owner>[^/]+)/(?P<kind>models|worlds)/(?P<name>[^/]+))"
    r"(?:/(?P<version>\d+|tip))?(?:/files/(?P<inside>.*))?/*",
    re.IGNORECASE,
)
# The public server was renamed, and models still give either name.
_PUBLIC_HOSTS = ("fuel.gazebosim.org", "fuel.ignitionrobotics.org")


def fuel_paths(url: str) -> list[Path]:
    """Return where the cache would hold `url`, newest version first."""
    match = _FUEL_URL.fullmatch(url)
    if match is None:
        return []
    chosen = os.environ.get("GZ_FUEL_CACHE_PATH") or os.environ.get("IGN_FUEL_CACHE_PATH")
    caches = [chosen] if chosen else [os.path.expanduser(cache) for cache in ("~/.gz/fuel", "~/.ignition/fuel")]
    host, name = match["host"].lower(), unquote(match["name"]).lower()
    folders = [
        Path(cache, server, unquote(match["owner"]).lower(), match["kind"].lower(), spelling)
        for cache in caches
        for server in (_PUBLIC_HOSTS if host in _PUBLIC_HOSTS else (host,))
        for spelling in dict.fromkeys((name, quote(name)))
    ]
    return [
        folder / version / (match["inside"] or "")
        for folder in folders
        for version in _versions(folder, match["version"] or "tip")
    ]


def fuel_advice(url: str) -> str:
    if match := _FUEL_URL.fullmatch(url):
        return f'onorbit downloads nothing: fetch it once with `gz fuel download -u "{match["model"]}"`.'
    return "onorbit downloads nothing: save the file, and give its path instead."


def _versions(folder: Path, wanted: str) -> list[str]:
    if wanted.isdecimal():
        return [wanted]
    cached = [entry.name for entry in folder.glob("*") if entry.name.isdecimal()]
    return sorted(cached, key=int, reverse=True) or ["1"]
