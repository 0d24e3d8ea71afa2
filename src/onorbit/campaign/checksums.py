"""JSON that carries its own checksum, since a changed digit in a sweep's folder would otherwise pass for a result."""

import json
import zlib
from typing import Any

_KEY = "checksum"


def dump_with_checksum(data: dict[str, Any], indent: int | None = None) -> bytes:
    return json.dumps(data | {_KEY: _checksum(data)}, indent=indent).encode()


def load_checked(text: bytes) -> dict[str, Any] | None:
    """Return None for anything that `dump_with_checksum` did not write."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) and data.pop(_KEY, None) == _checksum(data) else None


def _checksum(data: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(data).encode())
