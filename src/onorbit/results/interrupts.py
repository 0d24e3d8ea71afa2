"""Holds back Ctrl-C and its kin, so that a run can close its files first."""

import signal
import threading
from typing import Any, Self

_REASONS = {"SIGINT": "Ctrl-C was pressed", "SIGTERM": "it was told to terminate", "SIGHUP": "its terminal was closed"}


class Interrupts:
    """Notes the first signal, and lets a second act as it would have. Signals reach only the main thread."""

    def __init__(self) -> None:
        self.caught: signal.Signals | None = None
        self._previous: dict[signal.Signals, Any] = {}

    @property
    def reason(self) -> str:
        return "" if self.caught is None else _REASONS[self.caught.name]

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (each for each in signal.Signals if each.name in _REASONS):
                handler = signal.getsignal(number)
                is_nohup = number.name == "SIGHUP" and handler is signal.SIG_IGN
                if handler is not None and not is_nohup:
                    self._previous[number] = signal.signal(number, self._catch)
        return self

    def __exit__(self, *_: object) -> None:
        while self._previous:
            signal.signal(*self._previous.popitem())

    def _catch(self, number: int, _frame: object) -> None:
        self.caught = signal.Signals(number)
        self.__exit__()
