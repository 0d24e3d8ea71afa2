"""Steps sub-environments on threads. Each thread takes those of its share that need no Python in one compiled call."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from onorbit.learning import loop
from onorbit.learning.sub_env import SubEnv
from onorbit.physics.guard import Guard


class Pool:
    def __init__(self, count: int, threads: int) -> None:
        self._steppings = np.zeros(count, np.int64)
        self._parts = [range(count * each // threads, count * (each + 1) // threads) for each in range(threads)]
        self._shares = [
            loop.Share(steppings=self._steppings[part.start : part.stop], step_one=loop.step_one.address)
            for part in self._parts
        ]
        self._guards = [Guard() for _ in self._parts]
        self._pool = ThreadPoolExecutor(threads, "onorbit-learning")  # which starts none until it is used

    def step(self, sub_envs: Sequence[SubEnv], rests: Sequence[bool]) -> list[int]:
        """Step each one that does not rest. Return those that came to Python, where alone a run can stop or fail."""
        addresses = [
            0 if is_resting else sub_env.prepare() for sub_env, is_resting in zip(sub_envs, rests, strict=True)
        ]
        self._steppings[:] = addresses
        slow = {index for index, address in enumerate(addresses) if not address and not rests[index]}
        others = [self._pool.submit(self._work, each, sub_envs, rests, slow) for each in range(1, len(self._parts))]
        try:
            failed = self._work(0, sub_envs, rests, slow)
        finally:
            wait(others)
        return [*slow, *failed, *(index for other in others for index in other.result())]

    def close(self) -> None:
        self._pool.shutdown()

    def _work(self, thread: int, sub_envs: Sequence[SubEnv], rests: Sequence[bool], slow: set[int]) -> list[int]:
        part, share, guard, failed = self._parts[thread], self._shares[thread], self._guards[thread], []
        share.current, share.has_failed = 0, False
        while not guard.run(loop.step_share, share, share) or share.has_failed:
            failed.append(part[share.current])
            sub_envs[failed[-1]].recover(guard.message)
            share.current, share.has_failed = share.current + 1, False
        for index in part if slow or sub_envs[0].slow_outputs else ():
            if index in slow:
                sub_envs[index].step()
            if not rests[index]:
                sub_envs[index].read_slow_outputs()
        return failed
