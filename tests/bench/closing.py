"""What the other files that a writer has open cost each close."""

import os
import resource
import time
from collections.abc import Iterator
from functools import partial

from bench.measure import Row, expect, take_turns
from bench.writes import scratch
from support import mounted, status

FILES = 2000


def close_files(at_once: int) -> float:
    seconds = 0.0
    with scratch() as folder, mounted(folder / "m.zt", "create") as root:
        (root / "staging/.hold").touch()
        for first in range(0, FILES, at_once):
            files = [os.open(root / f"staging/t{number}", os.O_WRONLY | os.O_CREAT)
                     for number in range(first, first + at_once)]
            start = time.perf_counter()
            for file in files:
                os.close(file)
            seconds += time.perf_counter() - start
        expect([file["state"] for file in status(root)["pending"]], ["closed"] * FILES)
        (root / "staging/.hold").unlink()
    return seconds


def many_open_files() -> Iterator[Row]:
    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    yield Row("closing 2,000 staged files that are all open", "ten at a time",
              *take_turns(partial(close_files, FILES), partial(close_files, 10)), 0.5)


GROUPS = [many_open_files]
