"""Rows of the table, and the ways of reading and timing that they share."""

import contextlib
import mmap
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import xxhash

from support import ROOT, is_mounted, mount_point

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
PASSES = 5
TIMEOUT = 600
MADV_POPULATE_WRITE = 23
PROGRAMS = Path(os.environ.get("INTEROP_PREFIX") or ROOT / "build/interop-env") / "bin"

Pass = Callable[[], float]
"""One pass, with its own set-up and check of the bytes. Returns the seconds that counted."""


@dataclass
class Row:
    """`ours` and `theirs` are seconds, bytes of memory or a loss. Less is better in each."""
    work: str
    peer: str
    ours: list[float]
    theirs: list[float]
    target: float | None
    size: int = 0  # bytes a pass moves, to show a rate
    is_memory: bool = False
    is_loss: bool = False
    remark: str = ""

    @property
    def ratio(self) -> float:
        return statistics.median(self.theirs) / statistics.median(self.ours)

    @property
    def met(self) -> bool:
        return self.target is None or self.ratio >= self.target


def take_turns(*sides: Pass) -> list[list[float]]:
    """Each side's passes, interleaved so that a slow spell of the machine hits all alike."""
    rounds = [[side() for side in sides] for _ in range(PASSES)]
    return [list(column) for column in zip(*rounds)]


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def command(*words: object) -> None:
    # A timeout given to subprocess would make it poll, and so round short times up.
    with tempfile.TemporaryFile() as notes:
        if subprocess.run(["timeout", str(TIMEOUT), *map(str, words)], stdout=subprocess.DEVNULL,
                          stdin=subprocess.DEVNULL, stderr=notes).returncode:
            notes.seek(0)
            raise SystemExit(f"{words} failed: {notes.read().decode()}")


def read(path: Path, consume: Callable[[memoryview], object] = len, start: int = 0,
         length: int = 1 << 62) -> None:
    """Reads pieces of 1 MiB to the start of a page, as cat does. Some processors copy several
    times slower to an address just past it, which is where a bytearray lies."""
    piece = memoryview(mmap.mmap(-1, MIB, mmap.MAP_PRIVATE))
    with open(path, "rb", buffering=0) as file:
        file.seek(start)
        while length > 0 and (count := file.readinto(piece[:length])):
            consume(piece[:count])
            length -= count


def digest(*paths: Path) -> str:
    state = xxhash.xxh3_64()
    for path in paths:
        read(path, state.update)
    return state.hexdigest()


def expect(actual: object, wanted: object) -> None:
    if actual != wanted:
        raise SystemExit(f"wrong bytes: got {actual}, wanted {wanted}")


def chill(path: Path) -> None:
    """Drops the file from the page cache."""
    with open(path, "rb") as file:
        os.fdatasync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def warm(path: Path) -> None:
    read(path)


def prime(size: int) -> None:
    """Touches and frees memory. A virtual machine may have given it back to its host, which would
    make whichever side next fills the page cache several times slower. Files of a disk are cached
    in huge pages and those of a mount in small ones, and the two come from different places."""
    with contextlib.ExitStack() as stack:
        for advice in (mmap.MADV_HUGEPAGE, mmap.MADV_NOHUGEPAGE):
            memory = stack.enter_context(mmap.mmap(-1, size, mmap.MAP_PRIVATE))
            memory.madvise(advice)
            memory.madvise(MADV_POPULATE_WRITE)


def timed_read(path: Path) -> float:
    prime(2 * path.stat().st_size)
    return timed(read, path)


def cached_bytes(paths: Iterable[Path]) -> int:
    sizes = subprocess.check_output(["fincore", "-bno", "RES", *paths], timeout=TIMEOUT)
    return sum(map(int, sizes.split()))


@contextlib.contextmanager
def peer_mounted(*words: object) -> Iterator[Path]:
    with mount_point() as point:
        command(*words, point)
        assert is_mounted(point)
        yield point


def squashfuse(image: Path) -> contextlib.AbstractContextManager[Path]:
    return peer_mounted("squashfuse_ll", image)


def read_through(mount: Callable[[], contextlib.AbstractContextManager[Path]], name: str,
                 wanted: str, prepare: Callable[[], object] = tuple) -> Pass:
    """The first read of one file in a new mount."""
    def one_pass() -> float:
        prepare()
        with mount() as root:
            seconds = timed_read(root / name)
            expect(digest(root / name), wanted)
        return seconds
    return one_pass
