"""Long work, which shows its progress on a terminal and stops at Ctrl-C.

Python handles signals only on the main thread, and not while that is in C. So the work runs on
other threads, while the main one waits for it.
"""

from __future__ import annotations

import contextlib
import errno
import sys
import threading
from typing import Any, Callable, TypeVar

from . import _native

T = TypeVar("T")
TICK = 0.25  # seconds between updates of the progress, and before the first

_local = threading.local()


class Job:
    """What the working threads and the waiting one share."""

    def __init__(self) -> None:
        self.done = self.total = 0
        self.cancelled = False
        self.progress = _native.Progress(_native.Reporter(self._report))
        self.waiting = _native.Progress(_native.Reporter(lambda *_: self.cancelled))

    def _report(self, _: Any, done: int, total: int) -> bool:
        self.done, self.total = done, total
        return self.cancelled

    def check(self) -> None:
        if self.cancelled:
            raise OSError(errno.ECANCELED, "cancelled")


def _show(line: str) -> bool:
    shown = sys.stderr is not None and sys.stderr.isatty()
    if shown:
        print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
    return shown


def _wait(label: str, job: Job, ends: list[threading.Event]) -> None:
    shown = False
    try:
        for end in ends:
            while not end.wait(TICK):
                share = f" {100 * job.done // job.total}%" if job.total else "..."
                shown = _show(f"ztfs: {label}{share}")
    finally:
        if shown:
            _show("")


def _stop(job: Job, busy: list[threading.Lock]) -> None:
    """The caller is about to free what the work uses, so not even another Ctrl-C may hurry this."""
    job.cancelled = True
    while busy:
        with contextlib.suppress(KeyboardInterrupt), busy[-1]:
            busy.pop()


def run(label: str, work: Callable[[Job], T], threads: int = 1) -> T:
    """Calls `work` on each of so many threads, and returns one result. Jobs within one share it."""
    if outer := getattr(_local, "job", None):
        return work(outer)
    job = Job()
    results: list[T] = []
    errors: list[BaseException] = []

    def attempt(lock: threading.Lock, end: threading.Event) -> None:
        _local.job = job
        with lock:
            _native.remote_on_wait(job.waiting)
            try:
                job.check()
                results.append(work(job))
            except BaseException as error:
                errors.append(error)
                job.cancelled = True
            _native.remote_on_wait(None)
        end.set()

    busy = [threading.Lock() for _ in range(threads)]
    ends = [threading.Event() for _ in range(threads)]
    try:
        for pair in zip(busy, ends):
            threading.Thread(target=attempt, args=pair, name="ztfs").start()
        _wait(label, job, ends)
    finally:
        _stop(job, busy)
    if errors:
        raise errors[0]
    return results[0]
