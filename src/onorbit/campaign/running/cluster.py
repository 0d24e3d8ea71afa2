"""Hands runs to a Dask cluster, and yields each as it finishes."""

import logging
import os
import queue
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, LocalCluster

from onorbit.base.errors import InputError, OnorbitError, SimulationError
from onorbit.campaign.jobs import Job, Row, failed_row
from onorbit.campaign.running.worker import SweepPlugin, run_on_worker

CONNECT_SECONDS = 10

_LOOPBACK = "127.0.0.1"
# Dask's watch on itself would take a share of a core from the runs.
_LOCAL_SETTINGS = {
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.monitor-interval": "10s",
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
}
_POLL_SECONDS = 1.0
_MAX_RETURNS = 20  # of one run, by workers that are going down


@contextmanager
def connected(
    scheduler: Any, workers: int | None, runs: int, dashboard: bool, tell: Callable[[str], None]
) -> Iterator[Client]:
    """`scheduler` is a Client, an address, a scheduler file, or None for a cluster that lasts as long as the block."""
    with ExitStack() as stack:
        if isinstance(scheduler, Client):
            yield scheduler
        elif scheduler is None:
            stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
            cluster = stack.enter_context(_local_cluster(min(workers or CPU_COUNT, runs), dashboard))
            if dashboard:
                tell(f"Dashboard: {cluster.dashboard_link}")
            yield stack.enter_context(Client(cluster, set_as_default=False))
        else:
            logger = logging.getLogger("distributed.client")  # it would print tracebacks of what is then raised
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
            yield stack.enter_context(_client_of(str(scheduler)))


def _local_cluster(workers: int, dashboard: bool) -> LocalCluster:
    """The workers only wait for their runners, so they are threads, and users' scripts need no `__main__` guard."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host=_LOOPBACK,
        dashboard_address=f"{_LOOPBACK}:0",
        scheduler_kwargs={"dashboard": dashboard},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )


def _client_of(scheduler: str) -> Client:
    place = {"scheduler_file" if os.path.isfile(scheduler) else "address": scheduler}
    try:
        if not scheduler.strip() or (scheduler.endswith(".json") and "address" in place):
            raise ValueError("there is no such file")
        with warnings.catch_warnings(action="ignore"):
            return Client(**place, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, KeyError, TypeError) as problem:
        mend = "Start one with `dask scheduler`, and give the address that it prints or its scheduler file."
        raise InputError(f"no Dask scheduler answers at '{scheduler}': {problem}", mend=mend) from None


def finished_runs(
    client: Client,
    name: str,
    plugin: SweepPlugin,
    runs: Iterable[int],
    job_of: Callable[[int], Job],
    tell: Callable[[str], None],
) -> Generator[tuple[int, Row], None, None]:
    """Only about two runs for each thread are handed over at a time, so a driver that dies leaves little behind."""
    waiting, suspects, returns = deque(runs), deque[int](), Counter[int]()
    running: dict[Future, int] = {}
    done, threads = queue.Queue[Future](), -1  # a SimpleQueue can lose its timeout to Ctrl-C

    def submit(run: int) -> None:
        future = client.submit(run_on_worker, name, job_of(run), key=f"onorbit-{uuid.uuid4().hex}")
        future.add_done_callback(done.put)
        running[future] = run

    try:
        client.register_plugin(plugin, name=name)
        while waiting or running or suspects:
            before, threads = threads, sum(client.nthreads().values())
            if before and not threads:
                tell("The scheduler has no workers. Waiting for some.")
            while waiting and len(running) < 2 * max(threads, 1):
                submit(waiting.popleft())
            # Dask blames every run that a lost worker held, so each of those is tried last, and alone.
            if not running:
                submit(suspects[0])
            try:
                future = done.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            run = running.pop(future)
            if was_alone := run in suspects:
                suspects.remove(run)
            try:
                row = future.result()
            except KilledWorker:
                if not was_alone:
                    suspects.append(run)
                    continue
                row = failed_row("it brought down every worker that took it on")
            finally:
                future.release()
            if row is not None:
                yield run, row
            elif returns[run] < _MAX_RETURNS:
                returns[run] += 1
                waiting.append(run)
            else:
                raise SimulationError("the workers no longer have the sweep's files. Resume the sweep.")
    except OnorbitError:
        raise
    except Exception as problem:  # whatever a scheduler or worker raised, or their silence
        mend = "Check that the scheduler and the workers are up and have this onorbit, then resume the sweep."
        cause = f"{type(problem).__name__}: {problem}".splitlines()[0].rstrip(".")
        raise SimulationError(f"the cluster failed: {cause}. {mend}") from problem
    finally:
        if client.status == "running":
            with suppress(Exception):
                client.cancel(list(running))
                client.unregister_worker_plugin(name)
