"""Shares the rows of an image or scan among threads. The result does not depend on how many there are."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

MAX_THREADS = 16
RAYS_PER_THREAD = 16_000  # with fewer, starting a thread costs more than it saves

Share = TypeVar("Share")


def thread_count(rays: int) -> int:
    """At most one for each core that the process may use, or NUMBA_NUM_THREADS if that is set."""
    return max(1, min(numba.config.NUMBA_NUM_THREADS, MAX_THREADS, rays // RAYS_PER_THREAD))


def run_shares(job: Callable[[Share], None], shares: Sequence[Share]) -> None:
    """No thread outlives the call, so the process may fork afterwards."""
    if len(shares) == 1:
        job(shares[0])
        return
    with ThreadPoolExecutor(len(shares) - 1) as pool:
        others = pool.map(job, shares[1:])
        job(shares[0])
        list(others)
