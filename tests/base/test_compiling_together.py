import contextlib
import sys
import time

import pytest
from numba.core import config

from onorbit.base.compiling_together import CompileQueue
from onorbit.base.kernel import Callback
from onorbit.physics.hooks import expect_nothing


class Slow:
    """Keeps this process busy for as long as others have work."""

    awaits_cache = True

    def __init__(self, others):
        self._others = others

    @property
    def address(self):
        deadline = time.monotonic() + 120
        while any(each.awaits_cache for each in self._others) and time.monotonic() < deadline:
            time.sleep(0.05)


def compile_together(callbacks):
    with CompileQueue() as queue:
        queue.add(callbacks)
        queue.finish()


@pytest.fixture
def callbacks(tmp_path, monkeypatch):
    monkeypatch.setenv("ONORBIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(config, "NUMBA_DEFAULT_NUM_THREADS", 2)
    return [Callback(expect_nothing.function) for _ in range(10)]


def was_loaded(callback):
    return bool(callback.address and callback._compiled[0].cache_hits)


def test_another_process_compiles_while_this_one_is_busy(callbacks, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])  # as scripts often leave it
    compile_together([*callbacks, Slow(callbacks)])
    assert all(map(was_loaded, callbacks))


@pytest.mark.parametrize("python", ["false", "no such program"])
def test_all_is_compiled_though_no_other_process_works(callbacks, monkeypatch, python):
    monkeypatch.setattr(sys, "executable", python)
    compile_together(callbacks)
    assert all(each.address for each in callbacks)


def test_no_process_starts_if_it_could_store_nothing(callbacks, tmp_path):
    (tmp_path / "cache").touch()
    assert not any(each.awaits_cache for each in callbacks)


def test_a_scenario_that_fails_halfway_leaves_no_process_behind(callbacks):
    queue = CompileQueue()
    with contextlib.suppress(KeyError), queue:
        queue.add(callbacks)
        raise KeyError
    assert [process.poll() is None for process in queue._others] == [False]


def test_all_is_compiled_though_no_thread_may_start(callbacks, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("threading.Thread.start", refuse)
    compile_together(callbacks)
    assert all(each.address for each in callbacks)
