"""Finding the last close of each kind of writer."""

import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from errno import EBUSY, EINVAL
from pathlib import Path

import numpy as np
import pytest

from fixtures import daemons
from fixtures.staging import DATA, OTHER, errno_of, isolated, seed, stored, writable
from support import SEED, TIMEOUT, eventually, is_mounted, run

# Each writes the file x to the tensor $T.
SHELL_WRITERS = {
    "cp": "cp x $S/$T",
    "cp -a": "cp -a x $S/$T",
    "mv": "cp x y && mv y $S/$T",
    "install": "install -m 644 x $S/$T",
    "tar": "tar -xf x.tar -C $S ./$T",
    "rsync": "rsync -a x $S/$T",
    "rsync in place": "rsync --inplace x $S/$T",
    "dd": "dd if=x of=$S/$T bs=4k conv=fsync",
    "preallocating": "rsync --preallocate x $S/$T",
    "tee": "cat x | tee $S/$T > /dev/null",
    "redirection": "cat x > $S/$T",
    "redirection in sh": "sh -c 'cat x > $S/$T; true'",
    "two children": "{ head -c 1000 x; tail -c +1001 x; } > $S/$T",
    "a child that fails": "{ head -c 9 x; sh -c 'kill -9 $$'; tail -c +10 x; } > $S/$T",
    "kept open": "exec 3> $S/$T; head -c 9 x >&3; tail -c +10 x >&3; exec 3>&-",
    "opened twice": "exec 3> $S/$T 4>> $S/$T; head -c 9 x >&3; exec 3>&-; tail -c +10 x >&4",
    "also open for reading": "exec 3> $S/$T 4< $S/$T; cat x >&3; exec 3>&-; cmp x $M/$T",
    "in pieces": "dd if=x of=$S/.p bs=8k skip=1 seek=1 && "
                 "dd if=x of=$S/.p bs=8k count=1 conv=notrunc && mv $S/.p $S/$T",
}


def by_tofile(path):
    with open(path, "wb") as file:
        for piece in np.split(np.frombuffer(OTHER, "u1"), 3):
            piece.tofile(file)


def by_threads(path):
    with ThreadPoolExecutor(1) as opener:
        file = opener.submit(open, path, "wb").result()
    file.write(OTHER)
    os.close(os.dup(file.fileno()))
    with ThreadPoolExecutor(1) as closer:
        closer.submit(file.close).result()


def around_an_exec(path):
    with open(path, "wb", 0) as file:
        file.write(OTHER[:9])
        assert os.system("true") == 0  # its exec closes a copy of the descriptor
        file.write(OTHER[9:])


def around_a_child_after_the_opening_thread_has_ended(path):
    with ThreadPoolExecutor(1) as opener:
        file = opener.submit(open, path, "wb", 0).result()
    with file:
        file.write(OTHER[:9])
        subprocess.run("true", check=True, timeout=TIMEOUT)  # it closes its copy
        file.write(OTHER[9:])


def by_a_child_that_outlives_the_descriptor(path):
    with open(path, "wb") as file:
        child = subprocess.Popen(["sh", "-c", "head -c 9 x; cat; true"], stdin=subprocess.PIPE,
                                 stdout=file)
    child.communicate(OTHER[9:], timeout=TIMEOUT)


PYTHON_WRITERS = [by_tofile, by_threads, around_an_exec, by_a_child_that_outlives_the_descriptor,
                  around_a_child_after_the_opening_thread_has_ended,
                  pytest.param(lambda path: shutil.copy("x", path), id="shutil.copy"),
                  pytest.param(lambda path: shutil.copy2("x", path), id="shutil.copy2")]


@pytest.fixture
def mount():
    seed()
    Path("x").write_bytes(OTHER)
    with writable() as mount:
        yield mount


def check_one_generation_each(mount, write):
    """For a new tensor and for one that exists, the commit is done when the writer is."""
    for generation, name in enumerate(("new", "w"), 1):
        write(name)
        assert (mount.get(name), mount.generation()) == (OTHER, generation)
    assert mount.kind("w") == ("f32", [60, 100]) and mount.pending() == {}
    assert mount.report()["commits_at_release"] == mount.report()["failures"] == 0


@pytest.mark.parametrize("writer", SHELL_WRITERS)
def test_shell_writer(mount, writer):
    with tarfile.open("x.tar", "w") as archive:
        for name in ("new", "w"):
            archive.add("x", f"./{name}")
    check_one_generation_each(mount, lambda name: mount.sh(f"export T={name}; "
                                                           + SHELL_WRITERS[writer]))


@pytest.mark.parametrize("writer", PYTHON_WRITERS)
def test_python_writer(mount, writer):
    check_one_generation_each(mount, lambda name: writer(mount.staging / name))


def test_a_tree_is_extracted_twice(mount):
    mount.sh("mkdir -p t/a/b; echo 1 > t/a/b/v; cp x t/w; tar -cf t.tar -C t .; "
             "tar -xf t.tar -C $S && tar -xf t.tar -C $S && rsync -a t/ $S && sync $S")
    assert (mount.get("a/b/v"), mount.get("w"), mount.generation()) == (b"1\n", OTHER, 4)


def test_memmap_creates_and_patches(mount):
    mount.describe("v", "f32", 60, 100)
    array = np.memmap(mount.staging / "v", "f4", "w+", shape=(60, 100))
    array[:] = 2
    array.flush()
    assert mount.generation() == 0
    del array
    mount.sync()
    assert (mount.get("v"), mount.generation()) == (np.full(6000, 2, "f4").tobytes(), 1)

    array = np.memmap(mount.staging / "w", "u1", "r+")
    assert array.tobytes() == DATA
    array[5000:5004] = 7
    del array
    mount.sync()
    assert (mount.get("w"), mount.generation()) == (DATA[:5000] + b"\7" * 4 + DATA[5004:], 2)


def test_a_mapping_outlives_its_descriptor_and_is_committed_before_unmount():
    seed()
    with writable() as mount:
        mount.sh("""$PYTHON -c 'import mmap, os, sys
fd = os.open(sys.argv[1], os.O_RDWR)
pages = mmap.mmap(fd, 0)
pages[:2] = b"ab"
pages.flush()
os.closerange(3, 99)
pages[2:4] = b"cd"
os._exit(0)' $S/w""")
    assert stored("w") == b"abcd" + DATA[4:]


def test_a_descriptor_that_cannot_be_seen_makes_the_file_pending_again(mount):
    sender, receiver = socket.socketpair()
    with sender, receiver:
        with open(mount.staging / "v", "wb") as file:
            file.write(b"first")
            socket.send_fds(sender, [b"."], [file.fileno()])
        assert mount.get("v") == b"first"
        with open(socket.recv_fds(receiver, 1, 1)[1][0], "wb", 0) as file:
            file.write(b", second")
            assert mount.pending() == {"v": "open"}
    assert mount.get("v") == b"first, second"


def test_a_writer_that_cannot_be_inspected_is_committed_at_release():
    seed()
    assert isolated("""
        ztfs m.zt m
        { echo one; /bin/echo two; } > $S/v; sync $S; cat m/v
        echo short > $S/w && echo closed; sync $S
        rm $S/w; sync $S && echo cleared; touch $S/.hold; echo three > $S/u; rm $S/.hold; cat m/u
        grep -oE '"(generation|commits_at_release)": [0-9]+' m/.ztfs/status
        ztfs umount m""", "--pid", "--fork") == [
        "one", "two", "closed", "sync: error syncing 'm/staging': Invalid argument",
        "cleared", "three", '"generation": 2', '"commits_at_release": 1']


def test_a_writer_behind_a_bind_mount_in_another_namespace(mount):
    assert isolated(f"mkdir m; mount --bind {mount.staging} m; "
                    f"{{ head -c 9 x; tail -c +10 x; }} > m/w; cmp x {mount.root}/w") == []
    assert (mount.generation(), mount.report()["commits_at_release"]) == (1, 0)


def test_eight_writers_at_once(mount):
    def write(writer):
        for turn in range(5):
            mount.sh(f"(echo {writer} {turn}; cat x) > y{writer}; cp y{writer} $S/t{writer}")
            assert mount.get(f"t{writer}") == f"{writer} {turn}\n".encode() + OTHER

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert (mount.generation(), mount.pending()) == (40, {})


def test_a_file_is_committed_when_the_last_of_its_writers_closes(mount):
    with open(mount.staging / "w", "r+b", 0) as file:
        file.write(b"ab")
        mount.sh("printf cd | dd of=$S/w bs=1 seek=2 conv=notrunc")
        mount.sync()
        assert mount.pending() == {"w": "open"}
    assert (mount.get("w"), mount.generation()) == (b"abcd" + DATA[4:], 1)


@pytest.mark.parametrize("end", ["kill -9 $$", "kill -TERM $$", "exit 3"])
def test_a_writer_that_dies_commits_nothing(mount, end):
    mount.die_writing("v", "half", end)
    assert errno_of(mount.sync) == EBUSY
    assert mount.pending() == {"v": "interrupted"} and mount.names() == ["w"]
    assert errno_of(mount.patch, "v", 0, b"x") == errno_of(os.truncate, mount.staging / "v", 1)
    assert errno_of(mount.patch, "v", 0, b"x") == EBUSY
    mount.sh("chmod 600 $S/v; mv $S/v $S/u")
    assert errno_of(mount.sync) == EBUSY and mount.names() == ["w"]
    mount.sh("touch $S/u")
    assert mount.get("u") == b"half"


PRELUDE = """
import ctypes, os, sys, threading
mmap = ctypes.CDLL(None).mmap
mmap.restype = ctypes.c_void_p
mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
def opened(): return os.open(sys.argv[1], os.O_RDWR)
def in_a_thread(call):
    results = []
    thread = threading.Thread(target=lambda: results.append(call()))
    thread.start(); thread.join()
    return results[0]
def keep_only_a_mapping(fd):
    pages = mmap(None, 24000, 3, 1, fd, 0)
    os.close(fd)
    ctypes.memset(pages, 1, 12000)
def fork_heir(fd, writes):
    if os.fork() == 0:  # it goes on once the test has seen its parent end
        os.read(0, 1)
        try: os.write(fd, writes)
        finally: os._exit(0)
"""
KILL = "; os.kill(os.getpid(), 9)"
DEATHS = {
    "with only a mapping": "keep_only_a_mapping(opened())" + KILL,
    "with a mapping from a thread": "keep_only_a_mapping(in_a_thread(opened))" + KILL,
    "failing with only a mapping": "keep_only_a_mapping(opened()); os._exit(3)",
    "before its child": "fd = opened(); fork_heir(fd, b''); os.write(fd, b'half')" + KILL,
    "before closing what a thread opened": "fd = in_a_thread(opened); os.write(fd, b'half'); "
                                           "os.fork() or os._exit(0); os.wait()" + KILL,
    "before its child writes": "fork_heir(opened(), b'half')" + KILL,
    "after leaving it to its child": "fd = opened(); fork_heir(fd, b'half'); os.close(fd)" + KILL}
HAS_EXIT_STATUS = [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] >= [6, 15]


def run_writer(mount, script):
    """Returns once its children have ended too."""
    with subprocess.Popen([sys.executable, "-S", "-c", PRELUDE + script, mount.staging / "w"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.wait(TIMEOUT)
        writer.communicate(timeout=TIMEOUT)


@pytest.mark.parametrize("death", DEATHS)
def test_the_death_of_the_opener_interrupts_a_file_that_lives_on(mount, death):
    if not HAS_EXIT_STATUS and not death.startswith("before"):
        pytest.skip("a pidfd tells the exit status from Linux 6.15 on")
    for _ in range(5):
        run_writer(mount, DEATHS[death])
        assert errno_of(mount.sync) == EBUSY
        assert (mount.pending(), mount.get("w")) == ({"w": "interrupted"}, DATA)
        (mount.staging / "w").unlink()


def test_an_opener_may_exit_and_leave_the_file_to_its_child(mount):
    run_writer(mount, "fork_heir(opened(), b'heir'); os._exit(3)")
    mount.sync()
    assert mount.get("w") == b"heir" + DATA[4:]


def test_a_close_fails_if_the_supervisor_dies_before_judging_it():
    seed()
    with writable() as mount:
        daemon = daemons.daemon_of(mount.root)
        file = os.open(mount.staging / "w", os.O_WRONLY)
        os.write(file, b"new")
        os.kill(daemon.supervisor, signal.SIGSTOP)
        killer = threading.Timer(0.1, os.kill, (daemon.supervisor, signal.SIGKILL))
        killer.start()
        failure = errno_of(os.close, file)
        killer.join()
        eventually(lambda: all(map(daemons.has_ended, daemon)))
        run("umount", mount.root)
        assert not is_mounted(mount.root)
    assert stored("w") == (DATA if failure else b"new" + DATA[3:])


def test_a_copy_of_a_descriptor_is_seen_among_many_open_files(mount):
    """The supervisor remembers the descriptors that it has seen, and must notice each change."""
    rng, descriptors = random.Random(SEED), []
    for step in range(400):
        action = rng.choice(["open", "read", "dup", "dup2", "close", "close"]) if step > 20 else ""
        if action in ("", "open") or len(descriptors) < 2:
            name = f".{step}"
            descriptors.append((os.open(mount.staging / name, os.O_WRONLY | os.O_CREAT), name))
        elif action == "read":
            descriptors.append((os.open(mount.staging / ".0", os.O_RDONLY), None))
        elif action == "dup":
            number, name = rng.choice(descriptors)
            descriptors.append((os.dup(number), name))
        else:
            number, _ = descriptors.pop(rng.randrange(len(descriptors)))
            if action == "dup2":
                other, name = rng.choice(descriptors)
                descriptors.append((os.dup2(other, number), name))
            else:
                os.close(number)
            assert {path for path, state in mount.pending().items() if state == "open"} == {
                name for _, name in descriptors if name}, f"ZTFS_SEED={SEED}, step {step}"
    for number, _ in descriptors:
        os.close(number)


def test_fallocate_reserves_and_extends(mount):
    mount.sh("fallocate -l 24000 $S/w && fallocate -l 5000 $S/v && sync $S")
    assert (mount.get("w"), mount.get("v"), mount.generation()) == (DATA, bytes(5000), 1)
    mount.sh("fallocate --punch-hole -l 4096 $S/w", ok=False)
    assert mount.pending() == {}


def test_a_killed_patch_can_be_rewritten_or_removed(mount):
    patch = ("$PYTHON -c 'import mmap, os, sys; "
             "pages = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 0); "
             "pages[0] ^= 1; os.kill(os.getpid(), 9)' $S/w")
    mount.sh(patch, ok=False)
    assert (mount.pending(), mount.get("w")) == ({"w": "interrupted"}, DATA)
    mount.sh("rm $S/w; printf x | dd of=$S/w conv=notrunc")
    assert mount.get("w") == b"x" + DATA[1:]
    mount.sh(patch, ok=False)
    mount.put("w", OTHER)
    assert (mount.pending(), mount.get("w")) == ({}, OTHER)


def test_an_interrupted_file_holds_its_partner_back(mount):
    mount.die_writing("v")
    mount.describe("v", "f32", 1)
    assert "interrupted" in mount.reason("v.meta")
    mount.die_writing("w.meta")
    assert errno_of(mount.put, "w", OTHER) == EBUSY and mount.generation() == 0


def test_sync_fails_for_as_long_as_a_file_is_refused():
    seed()
    with writable() as mount:
        mount.sh("echo short > $S/w")
        mount.put("v", b"fine")
        mount.describe("waits", "f32", 1)
        assert errno_of(mount.sync) == errno_of(mount.sync) == EINVAL
        assert subprocess.run(["sync", mount.staging.parent], timeout=TIMEOUT).returncode == 1
    with writable() as mount:
        assert errno_of(mount.sync) == EINVAL
        mount.rename("w", ".kept")
        mount.sync()
    with writable() as mount:
        mount.sync()
        assert mount.pending() == {".kept": "closed", "waits.meta": "closed"}


def test_all_kinds_of_change_at_once(mount):
    """Each writer has names of its own, so whatever .hold does meanwhile, the outcome is known."""
    def write(name):
        for turn in range(15):
            mount.put(f".{name}", DATA)
            mount.rename(f".{name}", f"{name}.tmp")
            mount.describe(name, "u16", len(DATA) // 2)
            mount.rename(f"{name}.tmp", name)
            mount.patch(name, turn, b"x")
            assert (mount.staging / name).read_bytes() == DATA[:turn] + b"x" + DATA[turn + 1:]

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, name) for name in "abcd"]
        while not all(writer.done() for writer in writers):
            mount.hold()
            while failure := errno_of(mount.release):
                assert failure == EBUSY
            assert errno_of(mount.sync) in (0, EBUSY) and mount.get("w") == DATA
            assert ".hold" not in mount.listed() + list(mount.pending())
        for writer in writers:
            writer.result()
    assert mount.pending() == {}
    assert {mount.get(name) for name in "abcd"} == {DATA[:14] + b"x" + DATA[15:]}
