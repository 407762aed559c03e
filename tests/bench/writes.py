"""Staging and converting. Every side ends with its bytes on the disk."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import xxhash

from bench import inputs
from bench.measure import (GIB, KIB, MIB, PASSES, Row, command, digest, expect, take_turns, timed,
                           warm)
from fixtures import zt
from fixtures.disks import bytes_written
from fixtures.pages import loop_mounted
from support import ZTFS, mounted


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder on the same disk as the inputs, with nothing left to write back."""
    with tempfile.TemporaryDirectory(dir=inputs.FOLDER) as folder:
        os.sync()
        yield Path(folder)


def staged_write() -> Iterator[Row]:
    size = 512 * MIB
    source = inputs.make_once("half", lambda path: inputs.write_files(path, {"w": size})) / "w"
    dd = partial(timed, command, "dd", f"if={source}", "bs=1M", "status=none")

    def ours() -> float:
        with scratch() as folder, mounted(folder / "m.zt", "create") as root:
            seconds = dd(f"of={root}/staging/w")
            expect(digest(root / "w"), inputs.digest_of(source))
        return seconds

    def theirs() -> float:
        with scratch() as folder:
            return dd(f"of={folder}/w", "conv=fsync")

    warm(source)
    yield Row("512 MiB into `staging/`", "`dd conv=fsync`", *take_turns(ours, theirs), 0.8, size)


def write_sparse_zt(path: Path, size: int) -> None:
    each = size // 100 // 4096 * 4096
    manifest = zt.encode({"objects": {
        f"t{i}": {"shape": [each], "layout": "dense",
                  "parts": {"data": {"dtype": "u8", "blob": [4096 + i * each, each]}}}
        for i in range(100)}})
    with open(path, "wb") as file:
        file.write(zt.MAGIC)
        offset = file.seek(4096 + 100 * each)
        file.write(manifest + zt.footer(offset, len(manifest), xxhash.xxh3_64_intdigest(manifest)))
        os.fsync(file.fileno())


def small_commits(model_size: int) -> float:
    count, page = 50, os.urandom(4 * KIB)
    with scratch() as folder:
        write_sparse_zt(folder / "m.zt", model_size)
        with mounted(folder / "m.zt") as root:
            seconds = sum(timed((root / f"staging/new{i}").write_bytes, page) for i in range(count))
            expect({(root / f"new{i}").read_bytes() for i in range(count)}, {page})
    return seconds / count


def small_commit() -> Iterator[Row]:
    yield Row("a 4 KiB commit to a 10 GB model", "to a 10 MB model",
              *take_turns(partial(small_commits, 10**10), partial(small_commits, 10**7)), 0.9)


def held_files() -> Iterator[Row]:
    source = inputs.make_once("small", lambda path: inputs.write_files(
        path, {f"t{number}": 4 * KIB for number in range(10_000)}))

    def ours() -> float:
        with scratch() as folder, mounted(folder / "m.zt", "create") as root:
            seconds = timed(command, "sh", "-c", 'touch "$1/.hold" && cp -r "$0" "$1" && '
                            'rm "$1/.hold"', source, root / "staging")
            expect(digest(*sorted((root / "small").glob("t*[0-9]"))), inputs.digest_of(source))
        return seconds

    def theirs() -> float:
        with scratch() as folder:
            return timed(command, "sh", "-c", 'cp -r "$0" "$1" && sync', source, folder)

    inputs.digest_of(source)
    yield Row("10,000 small files under `.hold`", "`cp -r` and `sync`",
              *take_turns(ours, theirs), 0.4)


def reflinked_patch() -> Iterator[Row]:
    if os.geteuid() != 0:
        print("The patch on XFS is left out, since its loop image needs root.", file=sys.stderr)
        return
    page, written = os.urandom(4 * KIB), []
    with loop_mounted("xfs", 6 * GIB) as disk:
        command(ZTFS, "convert", inputs.big_safetensors(), disk / "m.zt")
        with mounted(disk / "m.zt") as root:
            for offset in range(0, PASSES * MIB, MIB):  # enough for a compaction
                before = bytes_written(disk)
                with open(root / "staging/w", "r+b") as file:
                    os.pwrite(file.fileno(), page, offset)
                written.append(bytes_written(disk) - before)
                with open(root / "w", "rb") as file:
                    expect(os.pread(file.fileno(), len(page), offset), page)
        command(ZTFS, "verify", disk / "m.zt")
    yield Row("written by a 4 KiB patch of a 1 GiB tensor on XFS", "16 MiB", [max(written)],
              [16 * MIB], 1.0, is_memory=True)


def peak_anonymous_memory(*words: object) -> int:
    peak = 0
    with subprocess.Popen([*map(str, words)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("RssAnon:"):
                    peak = max(peak, int(line.split()[1]) * KIB)
            time.sleep(0.005)
    expect(process.returncode, 0)
    return peak


def convert() -> Iterator[Row]:
    source = inputs.big_safetensors()

    def ours() -> float:
        with scratch() as folder:
            seconds = timed(command, ZTFS, "convert", source, folder / "m.zt")
            with mounted(folder / "m.zt") as root:
                expect(digest(root / "w"), inputs.digest_of(inputs.big_files()))
        return seconds

    def theirs() -> float:
        with scratch() as folder:
            return timed(command, "sh", "-c", 'cp --reflink=never "$0" "$1" && sync',
                         source, folder)

    warm(source)
    yield Row("`ztfs convert` of 1 GiB", "`cp` and `sync`", *take_turns(ours, theirs), 0.7, GIB)
    with scratch() as folder:
        peak = peak_anonymous_memory(ZTFS, "convert", source, folder / "m.zt")
    yield Row("peak memory of that conversion", "64 MiB", [peak], [64 * MIB], 1.0, is_memory=True)


GROUPS = [staged_write, small_commit, held_files, reflinked_patch, convert]
