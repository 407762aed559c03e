"""Staging when memory, the disk or descriptors fail, and while a commit takes long."""

import itertools
import os
import random
import resource
from concurrent.futures import ThreadPoolExecutor, wait
from errno import EIO, EMFILE, ENOMEM, ENOSPC
from pathlib import Path

import numpy as np
import pytest

from fixtures import daemons, npz
from fixtures.staging import DATA, OTHER, SPOOL, Faults, errno_of, isolated, seed, stored, writable
from support import TIMEOUT, eventually, run

ERRORS = {"allocation": ENOMEM, "write": ENOSPC, "sync": EIO, "open": EMFILE}


@pytest.fixture
def faults(monkeypatch):
    seed()
    return Faults(monkeypatch)


# Each prepares to give w the bytes `new`. It returns the step that is to meet the fault, and the
# file that holds those bytes before that step, if one does.


def whole_write(mount, new):
    return lambda: mount.put("w", new), None


def patch(mount, new):
    return lambda: mount.patch("w", 0, new), None


def last_close(mount, new):
    file = os.open(mount.staging / "w", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.write(file, new)
    return lambda: os.close(file), "w"


def rename(mount, new):
    mount.put("w.tmp", new)
    mount.sync()
    return lambda: mount.rename("w.tmp", "w"), None


def release(mount, new):
    mount.hold()
    mount.describe("w", "f32", 6000, encoding="zstd")
    mount.put("w", new)
    mount.put("v.npy", npz.npy(np.ones(3)))
    mount.put(".meta", '{"k": 1}')
    return mount.release, "w"


def clear(mount):
    errno_of(mount.sync)
    for path in mount.pending():
        (mount.staging / path).unlink()
    if mount.report()["hold"]:
        mount.release()
    errno_of(mount.sync)


def meet_fault(mount, faults, scenario, kind, call):
    """Returns the bytes that w may hold afterwards."""
    old, new = run("cat", "m.zt", "w").stdout, random.Random(f"call {call}").randbytes(len(DATA))
    step, holder = scenario(mount, new)
    with faults.at(kind, call):
        failure = errno_of(step)
    assert failure in (0, ERRORS[kind]), f"call {call}"
    if not failure:
        assert mount.get("w") == new, f"call {call}"
        assert kind != "sync" or not faults.struck(), "a failed sync was reported as success"
        return [new]
    if holder:
        assert (mount.staging / holder).read_bytes() == new and holder in mount.pending()
    if kind == "sync":
        retry = mount.release if mount.report()["hold"] else lambda: mount.put("u", b"x")
        assert errno_of(mount.sync) == errno_of(retry) == EIO
    elif holder:  # it takes only another try
        mount.release() if mount.report()["hold"] else os.utime(mount.staging / holder)
        assert mount.get("w") == new
    return [old, new]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("kind", ERRORS)
@pytest.mark.parametrize("scenario", [whole_write, patch, last_close, rename, release])
def test_each_call_of_a_commit_fails_in_turn(faults, scenario, kind):
    calls = itertools.count(1)
    while faults.struck():  # as it is before the first
        with writable() as mount:
            for call in calls:
                clear(mount)
                allowed = meet_fault(mount, faults, scenario, kind, call)
                assert run("cat", "m.zt", "w").stdout in allowed, f"call {call}"
                if kind == "sync" or not faults.struck():
                    break
        assert stored("w") in allowed
    assert call > 1


def test_a_failed_write_interrupts_the_file_whatever_follows(faults):
    with writable() as mount:
        file = os.open(mount.staging / "w", os.O_WRONLY)
        with faults.at("write", 3):  # that of the copy which a patch starts from
            assert errno_of(os.pwrite, file, b"first", 0) == ENOSPC
        os.pwrite(file, b"second", 100)
        os.utime(file)
        assert errno_of(os.close, file) == errno_of(mount.sync) == ENOSPC
        assert (mount.pending(), mount.get("w")) == ({"w": "interrupted"}, DATA)


def test_sync_reports_a_change_that_never_reached_the_spool(faults):
    with writable() as mount:
        with faults.at("write", 1):
            assert errno_of(mount.patch, "w", 0, b"lost") == ENOSPC
        assert errno_of(mount.sync) == errno_of(mount.sync) == ENOSPC
        os.utime(mount.staging / "w")
        mount.sync()
        assert (mount.pending(), mount.get("w"), mount.generation()) == ({}, DATA, 0)


@pytest.mark.parametrize("call", [1, 2, 3, 4])
def test_a_failed_sync_of_the_spool_is_never_taken_back(faults, call):
    with writable() as mount:
        mount.put(".a", b"1")
        with open(mount.staging / ".b", "wb", 0) as file:
            file.write(b"2")
            with faults.at("sync", call):
                assert errno_of(mount.sync) == EIO
            assert errno_of(os.fsync, file) == errno_of(os.fsync, file) == EIO
            assert errno_of(file.close) == EIO
        assert mount.pending()[".b"] == "interrupted"
    with writable() as mount:
        assert mount.pending() == {".a": "interrupted" if call == 1 else "closed",
                                   ".b": "interrupted"}


def test_nothing_else_waits_for_a_commit(faults):
    with writable() as mount, ThreadPoolExecutor(3) as pool:
        mount.put("u", b"earlier")
        with faults.at("sync", 2, stall=True):
            writer = pool.submit(mount.put, "v", OTHER)
            eventually(faults.struck)

            def look_around():
                mount.put(".next", b"x")
                return (mount.get("w"), (mount.staging / "w").read_bytes(), mount.listed(),
                        (mount.staging / "v").read_bytes(), mount.reason("v"), mount.names())

            assert pool.submit(look_around).result(TIMEOUT / 2) == (
                DATA, DATA, [".next", "u", "v"], OTHER, "it is being committed", ["u", "w"])
            syncer = pool.submit(mount.sync)
            assert not wait([writer, syncer], timeout=0.1).done
        syncer.result(TIMEOUT)
        assert mount.get("v") == OTHER
        writer.result(TIMEOUT)


def test_a_full_disk():
    Path("x").write_bytes(random.Random(3).randbytes(600_000))
    assert isolated("""
        state() { grep -oE '"state": "[a-z]+"|No space left' m/.ztfs/status | uniq | xargs; }
        mkdir disk; mount -t tmpfs -o size=2m tmpfs disk
        ztfs -o create disk/m.zt m; echo kept > $S/old
        head -c 3000000 /dev/zero > $S/big 2> /dev/null; state; rm $S/big; sync $S 2> /dev/null
        head -c 1000000 /dev/zero > disk/ballast
        cp x $S/v; state; ztfs verify disk/m.zt > /dev/null && echo valid
        cat /dev/zero >> disk/ballast 2> /dev/null; touch $S/.new 2> /dev/null
        ztfs umount m 2>&1 | grep -o 'has failed'
        ztfs disk/m.zt m 2> /dev/null; cmp x $S/v; cat m/old
        rm -f disk/ballast $S/.new; touch $S/v; cmp x m/v; ztfs umount m; ls disk""") == [
        "state: interrupted No space left",
        "cp: failed to close 'm/staging/v': No space left on device", "state: closed No space left",
        "valid", "has failed", "kept", "m.zt"]


def limit_descriptors(mount, limit):
    server = daemons.daemon_of(mount.root).server
    resource.prlimit(server, resource.RLIMIT_NOFILE, (limit, limit))


def test_descriptors_run_out():
    with writable() as mount:
        limit_descriptors(mount, 48)
        files = []
        while not (failure := errno_of(lambda: files.append(
                open(mount.staging / f"t{len(files)}", "wb", 0)))):
            files[-1].write(DATA)
        assert failure == EMFILE and 10 < len(files) < 48
        results = [errno_of(file.close) for file in files]
        assert results[0] == EMFILE and set(results) == {0, EMFILE}
        for path in mount.pending():
            os.utime(mount.staging / path)
        assert [mount.get(name) for name in mount.names()] == [DATA] * len(files)


@pytest.mark.timeout(600)
def test_ten_thousand_held_files_need_few_descriptors():
    with writable() as mount:
        limit_descriptors(mount, 200)
        mount.hold()
        for number in range(10_000):
            data = b"%d" % number
            if number % 25:
                mount.put(f"t{number}", data)
            else:
                mount.put(f"t{number}.npy", npz.npy(np.frombuffer(data, "u1")))
        mount.release()
        assert mount.generation() == 1 and len(mount.listed()) == 10_000
        for number in range(0, 10_000, 35):
            assert mount.get(f"t{number}") == b"%d" % number
    assert "10000 tensors" in run("verify", "m.zt").stdout.decode().replace(",", "")
    assert not SPOOL.exists()
