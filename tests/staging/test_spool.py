"""The spool: what survives unmount and crash, who may write, and where."""

import os
import random
import re
import shutil
import signal
import threading
import time
from errno import EBUSY, ELOOP, EPERM, EPROTO, EROFS, ESTALE
from pathlib import Path

import pytest

from fixtures import daemons, safetensors
from fixtures.staging import DATA, OTHER, SPOOL, errno_of, isolated, seed, stored, writable
from support import SEED, eventually, is_mounted, mounted, run, sh, status

JOURNAL = SPOOL / "journal"
ODD_PATH = os.fsdecode(b"dir/.a b%41\n\xff")


def leave_pending(*paths):
    with writable() as mount:
        for path in paths:
            mount.put(path, path)


def test_the_spool_is_private_and_exists_only_while_needed():
    source = daemons.model()
    with writable(source) as mount:
        assert os.listdir() == [source.name]
        mount.put(".v", b"1")
        spool = Path(mount.report()["spool"])
        assert spool.name == "m.safetensors.overlay.zt.spool" and spool.stat().st_mode == 0o40700
        assert {file.stat().st_mode for file in spool.iterdir()} == {0o100600}
        mount.rename(".v", "v")
        mount.sync()
        assert sorted(os.listdir()) == [source.name, "m.safetensors.overlay.zt"]


@pytest.mark.parametrize("end", ["unmount", "terminate", "kill"])
def test_pending_files_come_back(end):
    seed()
    with writable() as mount:
        mount.put("done", b"committed")
        mount.sh("mkdir $S/old; echo short > $S/w; echo victim > $S/.replaced")
        mount.put("old/.first", b"odd")
        mount.rename("old", "dir")
        mount.rename("dir/.first", ODD_PATH)
        mount.sh("cd $S; echo new > .n; mv .n .replaced")
        mount.sh("cd $S; chmod 640 .replaced; touch -d @99 .replaced")
        mount.die_writing("cut")
        mount.hold()
        mount.put("held", DATA)
        if end != "unmount":
            mount.kill(signal.SIGKILL if end == "kill" else signal.SIGTERM)
    with writable() as mount:
        assert mount.listed() == [".hold", ".replaced", "cut", "dir", "held", "w"]
        assert [path for path, state in mount.pending().items() if state != "closed"] == ["cut"]
        assert (mount.staging / ODD_PATH).read_bytes() == b"odd"
        replaced = mount.staging / ".replaced"
        assert (replaced.read_text(), replaced.stat().st_mode, replaced.stat().st_mtime) == (
            "new\n", 0o100640, 99)
        mount.sh("rm -r $S/{cut,w,dir,.replaced}; rm $S/.hold")
        assert (mount.get("held"), mount.names()) == (DATA, ["done", "held", "w"])
    assert not SPOOL.exists()


def test_a_file_that_was_open_at_a_crash_is_interrupted():
    seed()
    with writable() as mount:
        files = [os.open(mount.staging / name, os.O_WRONLY | os.O_CREAT) for name in ("w", "gone")]
        (mount.staging / "gone").unlink()
        for file in files:
            os.write(file, b"half")
        mount.kill()
        for file in files:
            errno_of(os.close, file)
    with writable() as mount:
        assert (mount.pending(), mount.get("w")) == ({"w": "interrupted"}, DATA)
        assert errno_of(mount.patch, "w", 0, b"x") == EBUSY
        os.utime(mount.staging / "w")
        assert mount.get("w") == b"half" + DATA[4:]


@pytest.mark.parametrize("count", [2, 100], ids=["synced one by one", "synced at once"])
def test_after_a_power_cut_only_synced_files_are_trusted(count):
    with writable() as mount:
        for number in range(count):
            mount.put(f".{number}", b"synced")
        mount.sync()
        mount.put(".1", b"changed since")
        mount.put(".late", b"never synced")
        mount.kill()
    JOURNAL.write_text(re.sub(r"(?m)^(\d+ \w+) \w+", r"\1 abc", JOURNAL.read_text()))
    with writable() as mount:
        states = mount.pending()
        assert len(states) == count + 1
        assert sorted(path for path in states if states[path] == "interrupted") == [".1", ".late"]


def test_a_damaged_journal_loses_no_bytes():
    leave_pending(".a", ".b", ".c", ".d", ".e")
    lines = [line for line in JOURNAL.read_bytes().splitlines() if not line.endswith(b".a")]
    text = b"\n".join(lines).replace(b".b", b"../b").replace(b".c", b".d")
    JOURNAL.write_bytes(text + b"\n\0\0\0\n5 synced 0 6")
    with writable() as mount:
        contents = {path: (mount.staging / path).read_text() for path in mount.pending()}
        assert sorted(contents.values()) == [".a", ".b", ".c", ".d", ".e"]
        assert contents[".recovered-1"] == ".a" and contents[".e"] == ".e"
        mount.rename(".recovered-1", ".a")
    with writable() as mount:
        assert mount.pending()[".a"] == "interrupted"


def test_the_journal_does_not_grow_without_bound():
    with writable() as mount:
        mount.put(".kept", b"kept")
        mount.put(".0", b"moved")
        for number in range(2500):
            mount.rename(f".{number}", f".{number + 1}")
        assert JOURNAL.read_text().count("\n") < 1000
        mount.kill()
    with writable() as mount:
        assert mount.pending() == {".kept": "closed", ".2500": "closed"}


def replace_by_link():
    SPOOL.rename("elsewhere")
    SPOOL.symlink_to("elsewhere")


def link_the_journal():
    JOURNAL.rename("elsewhere")
    JOURNAL.symlink_to("../elsewhere")


@pytest.mark.parametrize("spoil, code, says", [
    (replace_by_link, EPERM, "link"),
    (link_the_journal, ELOOP, "journal"),
    (lambda: SPOOL.chmod(0o755), EPERM, "mode 700"),
    (lambda: JOURNAL.write_text("ztfs spool 2\n"), EPROTO, "another version")],
    ids=["link", "linked journal", "public", "newer"])
def test_a_spool_that_cannot_be_trusted_is_left_alone(spoil, code, says):
    seed()
    leave_pending(".a")
    spoil()
    before = {file.name: file.read_bytes() for file in SPOOL.iterdir()}
    with writable() as mount:
        assert mount.get("w") == DATA and mount.listed() == []
        assert errno_of(mount.put, "v", b"x") == code and says in mount.report()["reason"]
    assert {file.name: file.read_bytes() for file in SPOOL.iterdir()} == before


def test_a_link_in_the_spool_is_not_followed():
    leave_pending(".a", ".b")
    Path("outside").write_text("not staged")
    (SPOOL / "1").unlink()
    (SPOOL / "1").symlink_to("../outside")
    with writable() as mount:
        assert mount.listed() == [".b"]


# ---- Hard links ----


def test_pending_files_follow_the_target_as_links_come_and_go():
    seed()
    leave_pending(".a", ".b")
    os.link("m.zt", "backup.zt")
    with writable() as mount:
        assert mount.listed() == [".a", ".b"] and "overlay" in mount.report()["spool"]
    os.unlink("backup.zt")
    with writable() as mount:
        mount.rename(".a", "a")
        mount.rename(".b", "b")
    assert (stored("a"), stored("b"), os.listdir()) == (b".a", b".b", ["m.zt"])


def test_a_linked_copy_of_the_spool_lives_its_own_life():
    os.mkdir("A")
    with writable("A/m.zt", "create") as mount:
        for path in (".patched", ".removed", ".kept"):
            mount.put(path, b"old")
        sh("cp -al A B")
        mount.patch(".patched", 0, b"n")
        (mount.staging / ".removed").unlink()
    with writable("B/m.zt") as mount:
        assert [(mount.staging / path).read_bytes() for path in mount.listed()] == [b"old"] * 3
        mount.put(".kept", b"changed in the backup")
    with writable("A/m.zt") as mount:
        assert {path: (mount.staging / path).read_bytes() for path in mount.listed()} == {
            ".kept": b"old", ".patched": b"nld"}


# ---- One writer ----


def test_a_second_writer_is_busy_until_the_first_unmounts():
    seed()
    with writable() as second:
        with writable() as first:
            first.put(".a", b"first")
            assert errno_of(second.put, "v", b"x") == EBUSY
            assert errno_of(os.mkdir, second.staging / "d") == EBUSY
            assert not second.report()["writable"] and "m.zt" in second.report()["reason"]
            run("undo", "m.zt", status=1)
        second.put("v", b"x")
        assert second.listed() == [".a", "v"] and second.report()["writable"]


def test_pending_files_belong_to_one_mount():
    leave_pending(".a")
    with writable() as first, writable() as second, writable("m.zt", "ro") as reader:
        assert (first.listed(), second.listed(), reader.listed()) == ([".a"], [], [])
        assert errno_of(second.put, "v", b"x") == EBUSY
        first.rename(".a", "a")
        assert first.get("a") == b".a"


@pytest.mark.parametrize("has_written", [False, True])
def test_a_replaced_target_is_stale_and_the_file_stays_pending(has_written):
    seed()
    with writable() as mount:
        if has_written:
            mount.put("u", b"x")
        shutil.copy("m.zt", "copy")
        os.rename("copy", "m.zt")
        assert errno_of(mount.put, "v", OTHER) == ESTALE and "m.zt" in mount.reason("v")
    with writable() as mount:
        (mount.staging / "v").touch()
    assert stored("v") == OTHER


@pytest.mark.parametrize("option, says", [("ro", "read-only"), ("prefix=w", "prefix"),
                                          ("nooverlay", "nooverlay")])
def test_a_mount_that_cannot_commit_says_why(option, says):
    safetensors.write("m.safetensors", {"wv": daemons.WEIGHTS})
    with writable("m.safetensors", option) as mount:
        existing = mount.staging / mount.names()[0]
        assert {errno_of(mount.put, "u", b"x"), errno_of(os.mkdir, mount.staging / "d"),
                errno_of(existing.unlink), errno_of(os.truncate, existing, 0)} == {EROFS}
        assert says in mount.report()["reason"]
    assert os.listdir() == ["m.safetensors"]


def test_a_read_only_folder_names_the_option_that_helps():
    os.mkdir("models")
    daemons.model("models/m.safetensors")
    assert isolated("""
        mount --bind -o ro models models
        ztfs models/m.safetensors m; grep -c 'reason.*-o overlay=PATH' m/.ztfs/status
        touch $S/v; ztfs umount m
        ztfs -o overlay=o.zt models/m.safetensors m 2> /dev/null
        echo x > $S/v; cat m/v; ztfs umount m""") == [
        "1", "touch: cannot touch 'm/staging/v': Read-only file system", "x"]


# ---- Crashes at random ----


def content_of(number):
    return random.Random(number).randbytes(1 + number * 7919 % 40_000)


def write_until_killed(mount, tried, acknowledged):
    """In turn directly, by a rename and under .hold. A write to the bare mount point fails too."""
    try:
        while True:
            number = len(tried)
            name = f"t{number % 7}"
            tried.append(name)
            if number % 3 == 2:
                mount.hold()
            mount.put(".part" if number % 3 == 1 else name, content_of(number))
            if number % 3 == 1:
                mount.rename(".part", name)
            if number % 3 == 2:
                mount.release()
            acknowledged[name] = number
    except OSError:
        pass


def check_after_kill(mount, tried, acknowledged):
    assert set(acknowledged) <= set(mount.names()) <= set(tried)
    if tried and tried[-1] in mount.names() and mount.get(tried[-1]) == content_of(len(tried) - 1):
        acknowledged[tried[-1]] = len(tried) - 1
    for name in mount.names():
        assert mount.get(name) == content_of(acknowledged[name]), name
    for path, state in mount.pending().items():
        data, whole = (mount.staging / path).read_bytes(), content_of(len(tried) - 1)
        assert path in (".part", tried[-1])
        assert data == whole if state == "closed" else whole.startswith(data)
        (mount.staging / path).unlink()
    if mount.report()["hold"]:
        mount.release()


@pytest.mark.timeout(600)
def test_200_kills_lose_nothing_that_was_acknowledged():
    rng = random.Random(SEED)
    tried, acknowledged = [], {}
    for _ in range(200):
        with writable() as mount:
            check_after_kill(mount, tried, acknowledged)
            daemon, count = daemons.daemon_of(mount.root), len(tried) + rng.randrange(2)
            writer = threading.Thread(target=write_until_killed, args=(mount, tried, acknowledged))
            writer.start()
            while len(tried) <= count and writer.is_alive():
                time.sleep(0.0001)
            time.sleep(rng.random() * rng.choice([0.001, 0.01]))
            os.kill(daemon.server, signal.SIGKILL)
            writer.join()
            eventually(lambda: all(map(daemons.has_ended, daemon)) and not is_mounted(mount.root))
        run("verify", "m.zt")
    with writable() as mount:
        check_after_kill(mount, tried, acknowledged)
    assert len(acknowledged) == 7


def test_a_long_journal_is_compacted_without_losing_a_file():
    seed()
    with writable() as mount:
        mount.put(".kept", DATA)
        for number in range(1500):
            mount.put(".busy", str(number).encode())
        assert len(JOURNAL.read_text().splitlines()) < 2100
    with mounted("m.zt") as root:
        assert {file["path"]: file["state"] for file in status(root)["pending"]} == {
            ".kept": "closed", ".busy": "closed"}
        assert (root / "staging/.kept").read_bytes() == DATA
        assert (root / "staging/.busy").read_bytes() == b"1499"
