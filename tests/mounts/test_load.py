"""64 threads read and fault tensors during commits and evictions, and while the mount ends.

`make test-threads` runs this under ThreadSanitizer.
"""

import contextlib
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fixtures import zt
from support import BUILD, TIMEOUT, ZTFS, eventually, is_mounted, mount_point, run, status

NAMES = ["raw", "zstd", "deep/raw", "deep/zstd", *(f"rare{number}" for number in range(28))]


def words(constant):
    return (np.arange(1 << 17, dtype="<u4") + constant).tobytes()


def model():
    return zt.write("m.zt", {name: zt.dense(words(number), frame=65536 * (number % 2))
                             for number, name in enumerate(NAMES)})


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def under_load(options):
    """Yields the mount, its daemon, and a function that stops the readers and reports on them."""
    with mount_point() as root, running(ZTFS, "-f", "-o", options, model(), root) as daemon:
        eventually(lambda: is_mounted(root))
        with running(BUILD / "tests/load", *(root / name for name in NAMES)) as readers:
            def stop_readers():
                readers.terminate()
                report = readers.communicate(timeout=TIMEOUT)[0]
                assert readers.returncode == 0, report
                return report
            assert readers.stdout.readline() == "started\n"
            eventually(lambda: status(root)["counters"]["opens"] > 200)
            yield root, daemon, stop_readers


def keep_replacing(root, name, count):
    deadline = time.monotonic() + TIMEOUT
    for constant in range(100, 100 + count):
        assert time.monotonic() < deadline, "the readers starve the commits"
        (root / "staging" / name).write_bytes(words(constant))
        assert (root / name).read_bytes() == words(constant)


@pytest.mark.parametrize("options", ["evict=all,cache=1M", "evict=map,verify=open"])
def test_no_reader_fails_or_sees_a_wrong_byte(options):
    with under_load(options) as (root, daemon, stop_readers):
        (root / "staging/deep").mkdir(exist_ok=True)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda name: keep_replacing(root, name, 4), NAMES[:4]))
        assert "failed" not in stop_readers()
        assert status(root)["counters"]["evictions"] > 0
        run("umount", root)
        assert daemon.wait(TIMEOUT) == 0
    run("verify", "m.zt")


@pytest.mark.parametrize("end", ["SIGTERM", "unmount"])
def test_the_mount_ends_cleanly_under_load(end):
    with under_load("evict=all,cache=1M") as (root, daemon, stop_readers):
        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(keep_replacing, root, "raw", 10_000)
            eventually(lambda: status(root)["generation"] >= 2)
            if end == "SIGTERM":
                os.kill(daemon.pid, signal.SIGTERM)
            else:
                subprocess.run(["fusermount3", "-uz", root], check=True, timeout=TIMEOUT)
            assert isinstance(writer.exception(TIMEOUT), OSError)
        assert "failed" in stop_readers()
        assert daemon.wait(TIMEOUT) == 0
        assert not is_mounted(root)
    run("verify", "m.zt")
