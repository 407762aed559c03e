"""Many models in one mount: bad and slow ones, links, changes, and what stays open."""

import concurrent.futures
import contextlib
import errno
import itertools
import os
import random
import shutil
import signal
import threading
import time
from pathlib import Path

import h5py
import pytest

from fixtures import safetensors, written, zt
from fixtures.daemons import cleared, daemon_of, running, wait_until
from fixtures.many import encoded, files, models, put, weights
from fixtures.written import commit, noise, u8
from support import (SANITIZED, SEED, TIMEOUT, ZTFS, eventually, is_mounted, mounted, run,
                     server_memory, sh, skipped, status)

VIEWS = {"": lambda root, stem: (root / f"{stem}.pt/w").read_bytes(),
         "view=safetensors": lambda root, stem: weights(root / f"{stem}.safetensors")}
in_both_views = pytest.mark.parametrize("view", VIEWS, ids=["tensors", "safetensors"])


def code_of(action, *arguments):
    with pytest.raises(OSError) as failure:
        action(*arguments)
    return failure.value.errno


def descriptors(root):
    return len(os.listdir(f"/proc/{status(root)['pid']}/fd"))


@in_both_views
@pytest.mark.parametrize("content", [b"", encoded("x.pt", b"cut short")[:99]], ids=["empty", "cut"])
def test_a_bad_model_gives_eio_until_it_is_mended(view, content):
    put(models("m", "good.pt") / "bad.pt", content)
    with mounted("m", view) as root:
        sh('ls -l "$M"', M=root)
        assert code_of(VIEWS[view], root, "bad") == errno.EIO
        assert VIEWS[view](root, "good") == b"good.pt"
        sh('tar -cf all.tar -C "$M" .', ok=False, M=root)
        [(name, reason)] = skipped(root).items()
        assert name.startswith("bad.") and "m/bad.pt: " in reason
        models("m", "bad.pt")
        eventually(lambda: not os.system(f"ls -R {root}/bad.* > /dev/null 2>&1"))
        assert VIEWS[view](root, "bad") == b"bad.pt" and skipped(root) == {}


def test_a_missing_shard_may_arrive():
    safetensors.write_sharded("m", {"v": u8(b"1"), "w": u8(b"2")})
    os.rename("m/model-00002-of-00002.safetensors", "late")
    with mounted("m", "all,view=safetensors") as root:
        assert code_of(weights, root / "model.safetensors") == errno.EIO
        os.rename("late", "m/model-00002-of-00002.safetensors")
        eventually(lambda: run("cat", root / "model.safetensors", "w", status=None).stdout == b"2")


def test_damage_is_found_as_in_any_mount():
    safetensors.write("s.safetensors", {"w": u8(noise(300_000))})
    run("convert", "s.safetensors", models("m", "a.pt") / "z.zt")
    zt.flip("m/z.zt", written.parts("m/z.zt")["w"]["blob"][0])
    with mounted("m", "view=safetensors") as root:
        assert [code_of(weights, root / "z.safetensors") for _ in range(2)] == [errno.EIO] * 2


@contextlib.contextmanager
def stopped(pid):
    """Not for ever, since a test that fails may be waiting where no signal reaches it."""
    rescue = threading.Timer(TIMEOUT, os.kill, (pid, signal.SIGCONT))
    rescue.start()
    os.kill(pid, signal.SIGSTOP)
    try:
        wait_until(lambda: all("stopped" in path.read_text()
                               for path in Path(f"/proc/{pid}/task").glob("*/status")))
        yield
    finally:
        rescue.cancel()
        os.kill(pid, signal.SIGCONT)


def waits_for_a_mount(pid):
    return any(path.read_text().startswith("request_wait")
               for path in Path(f"/proc/{pid}/task").glob("*/wchan"))


@in_both_views
def test_a_model_on_a_stalled_disk_blocks_no_other(view):
    """The disk is another mount, whose server is stopped."""
    safetensors.write("disk.safetensors", {"slow.pt": u8(encoded("x.pt", b"slow"))})
    with mounted("disk.safetensors", "ro") as disk:
        (models("m", "a.pt", "b.pt") / "slow.pt").symlink_to(disk / "slow.pt")
        with mounted("m", view) as root, concurrent.futures.ThreadPoolExecutor() as pool:
            os.listdir(root)
            with stopped(daemon_of(disk).server):
                slow = [pool.submit(VIEWS[view], root, "slow") for _ in range(3)]
                wait_until(lambda: waits_for_a_mount(status(root)["pid"]))
                assert pool.submit(VIEWS[view], root, "a").result(TIMEOUT) == b"a.pt"
                assert len(pool.submit(os.listdir, root).result(TIMEOUT)) == 4
                assert not any(each.done() for each in slow)
            assert [each.result(TIMEOUT) for each in slow] == [b"slow"] * 3


def test_a_slow_hdf5_lister_blocks_no_other():
    """A copy of the program finds this stand-in beside it, which holds its first caller back."""
    Path("m").mkdir()
    for name in "slow", "quick":
        with h5py.File(f"m/{name}.h5", "w") as file:
            file["w"] = u8(name.encode())
    here = Path.cwd()
    os.mkfifo("gate")
    put("ztfs-hdf5", f"#!/bin/sh\nif /bin/mkdir {here}/first; then read -r _ < {here}/gate; fi\n"
                     f"exec {ZTFS}-hdf5\n".encode()).chmod(0o755)
    shutil.copy(ZTFS, "ztfs")
    with cleared("mnt") as root, concurrent.futures.ThreadPoolExecutor() as pool:
        sh("./ztfs m mnt")
        slow = pool.submit((root / "slow.h5/w").read_bytes)
        with open("gate", "w"):
            assert pool.submit((root / "quick.h5/w").read_bytes).result(TIMEOUT) == b"quick"
            assert not slow.done()
        assert slow.result(TIMEOUT) == b"slow"
        run("umount", root)


def test_links_are_followed_unless_they_do_harm():
    models("m", "a.pt", "sub/b.pt")
    models("outside", "c.pt", "folder/d.pt")
    links = {"c.pt": "../outside/c.pt", "folder": "../outside/folder", "again": "sub",
             "self": "self", "sub/up": "..", "top": "/", "dangling.pt": "absent",
             "into.pt": "mnt/a.pt/w", "into": "mnt/sub", "shard": "mnt/a.pt/w"}
    for name, target in links.items():
        os.symlink(target, f"m/{name}")
    os.symlink("../../m", "outside/folder/back")
    os.mkfifo("m/pipe.pt")
    safetensors.write_index("m/x.safetensors.index.json", {"w": "shard"})
    with cleared("m/mnt") as root:
        run("-o", "all,view=safetensors", "m", root)
        assert files(root) == [f"{stem}.safetensors" for stem in
                               ("a", "again/b", "c", "folder/d", "sub/b", "x")]
        assert weights(root / "folder/d.safetensors") == b"folder/d.pt"
        assert code_of(weights, root / "x.safetensors") == errno.EIO
        assert set(skipped(root)) == {
            "self", "sub/up", "again/up", "top", "dangling.pt", "into.pt", "into", "shard", "mnt",
            "pipe.pt", "folder/back", "x.safetensors"}
        run("umount", root)


def test_a_later_link_cannot_lead_out_of_the_confinement():
    put("secret.txt", b"secret")
    with mounted(models("m", "a.pt", "b.pt")) as root:
        os.symlink("../secret.txt", "m/later.txt")
        assert code_of((root / "later.txt").read_bytes) == errno.EACCES
        assert "mount again" in skipped(root)["later.txt"]


def test_a_signal_ends_a_mirror_that_lies_in_its_own_folder():
    models("m", "a.pt", "b.pt")
    with cleared("m/mnt") as root, running(ZTFS, "-f", "m", root) as process:
        wait_until(lambda: is_mounted(root))
        with open(root / "a.pt/w"), open(root / ".ztfs/status"), os.scandir(root), \
                running("sh", "-c", f"while ls {root}/a.pt; do ls {root}; done > /dev/null"):
            process.terminate()
            assert process.wait(TIMEOUT) == 0


@in_both_views
def test_files_come_change_and_go(view):
    with mounted(models("m", "a.pt", "b.pt"), view) as root:
        assert code_of(VIEWS[view], root, "new/c") == errno.ENOENT
        models("m", "new/c.pt")
        assert VIEWS[view](root, "new/c") == b"new/c.pt"

        path = root / ("a.safetensors" if view else "a.pt/w")
        with open(path, "rb") as old:
            os.rename(put("next", encoded("x.pt", b"a longer successor")), "m/a.pt")
            eventually(lambda: VIEWS[view](root, "a") == b"a longer successor")
            assert old.read().endswith(b"a.pt")

        assert VIEWS[view](root, "b") == b"b.pt"
        commit("m/b.pt", {"w": b"edit"})
        eventually(lambda: VIEWS[view](root, "b") == b"edit")
        os.unlink("m/a.pt")
        assert len(os.listdir(root)) == 3
        eventually(lambda: not path.exists())


def test_each_open_of_another_file_sees_it_as_it_is():
    with mounted(models("m", "a.pt", "b.pt")) as root:
        for size in 5, 9000, 0, 7:
            put("m/log.txt", noise(size, size))
            assert (root / "log.txt").read_bytes() == noise(size, size)


@contextlib.contextmanager
def repeating(action):
    """Calls it on another thread, as often as it can."""
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            action()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        done = pool.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        done.result()


def test_a_file_that_is_being_appended_to_gives_what_it_had():
    put(models("m", "a.pt", "b.pt") / "log", b"")
    with mounted("m") as root, open("m/log", "ab", 0) as log, \
            repeating(lambda: log.write(b"x")):
        end = time.monotonic() + 3
        while time.monotonic() < end:
            before = os.path.getsize("m/log")
            read = (root / "log").read_bytes()
            assert len(read) >= before and not read.strip(b"x")


@in_both_views
def test_a_model_that_is_being_replaced_is_the_old_or_the_new(view):
    versions = [b"short", b"a much longer one"]
    contents = itertools.cycle([encoded("x.pt", version) for version in versions])

    def replace():
        os.rename(put("next", next(contents)), "m/a.pt")
    models("m", "b.pt")
    replace()
    with mounted("m", view) as root, repeating(replace), \
            concurrent.futures.ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: VIEWS[view](root, "a"), range(600))) <= set(versions)


def test_shards_whose_folder_is_swapped_are_of_one_version():
    for version in "ab":
        safetensors.write_sharded(f"m/{version}", {name: u8(version.encode()) for name in "uvw"}, 3)
    targets = itertools.cycle("ab")

    def swap():
        os.symlink(next(targets), "next")
        os.rename("next", "m/latest")
        time.sleep(0.003)
    swap()
    with mounted("m", "view=safetensors") as root, repeating(swap):
        for _ in range(300):
            assert (root / "latest/model.safetensors").read_bytes()[-3:] in (b"aaa", b"bbb")


def test_an_unused_model_is_closed_and_comes_back():
    with mounted(models("m", "a.pt", "b.pt"), "idle=0") as root:
        before = descriptors(root)
        folder = os.open(root / "a.pt", os.O_RDONLY)
        with open(root / "b.pt/w", "rb") as held:
            eventually(lambda: status(root)["open_models"] == 1)
            assert held.read() == b"b.pt"
        eventually(lambda: status(root)["open_models"] == 0 and descriptors(root) == before)
        with open(f"/proc/self/fd/{folder}/w", "rb") as file:
            assert file.read() == b"a.pt"

        eventually(lambda: status(root)["open_models"] == 0)
        put("m/a.pt", encoded("x.pt", b"other"))
        assert code_of(open, f"/proc/self/fd/{folder}/w") == errno.ESTALE
        assert (root / "a.pt/w").read_bytes() == b"other"
        os.close(folder)


@in_both_views
def test_many_readers_of_many_models_stay_within_bounds(view):
    stems = [f"{number % 3}/{number}" for number in range(600)]
    rng = random.Random(SEED)
    with mounted(models("m", *(f"{stem}.pt" for stem in stems)), view) as root, \
            concurrent.futures.ThreadPoolExecutor(8) as pool:
        order = rng.sample(stems * 2, 2 * len(stems))
        read = pool.map(lambda stem: VIEWS[view](root, stem), order)
        assert list(read) == [f"{stem}.pt".encode() for stem in order]
        assert descriptors(root) < 200
        assert SANITIZED or server_memory(root, "RssAnon") < 16 << 20
