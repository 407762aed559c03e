"""A writer that closes its file and then dies of SIGINT has not finished it."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from errno import EBUSY

import pytest

from fixtures.staging import DATA, OTHER, SPOOL, errno_of, seed, stored, writable
from fixtures.written import history
from support import TIMEOUT, eventually, run

HALF = OTHER[:12_000] + DATA[12_000:]
PATCH = "f = open('w', 'r+b'); f.write(half); "
WRITERS = {
    "descriptor": PATCH + "f.close()",
    "mapping": "f = open('w', 'r+b'); m = mmap.mmap(f.fileno(), 0); f.close(); "
               "m[:len(half)] = half; m.close()",
    "thread": PATCH + "t = threading.Thread(target=f.close); t.start(); t.join()",
    "write after fsync": PATCH + "f.flush(); os.fsync(f); f.seek(0); f.write(half); f.close()",
}


@pytest.fixture
def mount():
    seed()
    with writable() as mounted:
        yield mounted


@contextlib.contextmanager
def writer(mount, script, end=signal.SIGINT):
    """Runs the script in staging/, then the block, and then ends the process with that signal."""
    code = ("import mmap, os, signal, sys, threading; signal.signal(2, signal.SIG_DFL); "
            f"half = sys.stdin.buffer.read(12_000)\n{script}\nprint(flush=True); signal.pause()")
    with subprocess.Popen([sys.executable, "-c", code], cwd=mount.staging, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        try:
            process.stdin.write(OTHER[:12_000])
            process.stdin.close()
            assert process.stdout.readline()
            yield
        finally:
            process.send_signal(end)
        assert process.wait(TIMEOUT) == -end


def interrupt(mount, script):
    with writer(mount, script):
        pass


@pytest.mark.parametrize("kind", WRITERS)
def test_the_tensor_is_as_it_was_and_the_bytes_are_kept(mount, kind):
    interrupt(mount, WRITERS[kind])
    assert errno_of(mount.sync) == EBUSY and mount.pending() == {"w": "interrupted"}
    assert (mount.get("w"), (mount.staging / "w").read_bytes()) == (DATA, HALF)
    os.utime(mount.staging / "w")
    assert mount.get("w") == HALF


def test_dd_is_taken_back_unasked_and_undo_cannot_reach_it():
    seed()
    with writable() as mount:
        mount.put("note", b"1")
        with subprocess.Popen(["dd", f"of={mount.staging}/w", "conv=notrunc", "bs=12000"],
                              stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as dd:
            dd.stdin.write(OTHER[:12_000])
            dd.stdin.flush()
            eventually(lambda: (mount.staging / "w").read_bytes() == HALF)
            dd.send_signal(signal.SIGINT)
            assert dd.wait(TIMEOUT) == -signal.SIGINT
        eventually(lambda: mount.pending() == {"w": "interrupted"})
        assert (mount.get("w"), mount.get("note")) == (DATA, b"1")
    assert [entry["number"] for entry in history("m.zt")] == [0, 1, 2]
    for _ in range(2):
        run("undo", "m.zt")
        assert stored("w") == DATA
    with writable() as mount:
        assert mount.pending() == {"w": "interrupted"}
        assert (mount.staging / "w").read_bytes() == HALF


def test_a_commit_that_has_compacted_the_target_is_taken_back_too(mount):
    size, before = os.stat("m.zt").st_size, 0
    for turn in range(40):
        with writer(mount, f"open('big', 'wb').write(bytes([{turn}]) * (3 << 20))",
                    signal.SIGINT if turn % 2 else signal.SIGTERM):
            before, size = size, os.stat("m.zt").st_size
        if turn % 2:
            assert errno_of(mount.sync) == EBUSY and mount.get("big")[0] == turn - 1
            if size < before:
                return
    pytest.fail("no interrupted commit compacted it")


def fsync(path):
    with open(path, "rb") as file:
        os.fsync(file)


@pytest.mark.parametrize("confirm", [
    lambda mount: mount.sync(), lambda mount: fsync(mount.staging / "w"),
    lambda mount: mount.put("other", b"1"), lambda mount: time.sleep(2.3)],
    ids=["sync", "fsync", "a later commit", "time"])
def test_what_has_been_confirmed_stays(mount, confirm):
    with writer(mount, WRITERS["descriptor"]):
        confirm(mount)
    mount.sync()
    assert mount.get("w") == HALF and not SPOOL.exists()


@pytest.mark.parametrize("script", [
    PATCH + "f.flush(); os.fsync(f); f.close()",
    "import shutil; shutil.copy('w', '.new'); f = open('.new', 'r+b'); f.write(half); f.close(); "
    "os.rename('.new', 'w')"], ids=["fsync", "rename"])
def test_the_writer_can_confirm_its_own_file(mount, script):
    interrupt(mount, script)
    mount.sync()
    assert mount.get("w") == HALF


def test_another_signal_after_the_close_changes_nothing(mount):
    with writer(mount, WRITERS["descriptor"], signal.SIGKILL):
        pass
    mount.sync()
    assert mount.get("w") == HALF


def test_the_writers_earlier_tensors_stay(mount):
    interrupt(mount, "open('done', 'wb').write(b'1')\n" + WRITERS["descriptor"])
    mount.put("next", b"2")
    assert [mount.get(name) for name in ("done", "w", "next")] == [b"1", DATA, b"2"]
    assert mount.pending() == {"w": "interrupted"}


def test_the_sidecar_of_a_new_tensor_is_pending_again(mount):
    mount.describe("v", "f32", 3000)
    interrupt(mount, "open('v', 'wb').write(half)")
    assert errno_of(mount.sync) == EBUSY and mount.names() == ["w"]
    assert mount.pending() == {"v": "interrupted", "v.meta": "closed"}
    mount.put("v", DATA[:12_000])
    assert mount.kind("v") == ("f32", [3000]) and not mount.pending()


def test_an_import_keeps_its_bytes(mount):
    interrupt(mount, "from numpy.lib.format import open_memmap\n"
                     "a = open_memmap('w.npy', 'w+', 'f4', (60, 100)); a[:30] = 1; del a")
    assert errno_of(mount.sync) == EBUSY and mount.get("w") == DATA
    assert (mount.staging / "w.npy").read_bytes().endswith(b"\0\0\x80\x3f" + bytes(12_000))


def test_a_held_file_keeps_the_rest_back(mount):
    mount.hold()
    interrupt(mount, "open('done', 'wb').write(b'1')\n" + WRITERS["descriptor"])
    assert errno_of(mount.release) == EBUSY
    assert mount.pending() == {"done": "closed", "w": "interrupted"} and mount.get("w") == DATA


def test_a_writer_that_removes_its_file_on_the_way_out(mount):
    interrupt(mount, WRITERS["descriptor"] + "; os.unlink('w')")
    mount.sync()
    assert mount.get("w") == DATA and not SPOOL.exists()
