"""Compacting, on request and by itself, and what hard links and second writers do to a target."""

import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from fixtures import safetensors, written, zt
from fixtures.written import cat, commit, failure, noise, u8
from support import ZTFS, eventually, is_mounted, mount_point, mounted, run, sh, status

MIB = 1 << 20
SOURCE = "m.safetensors"
OVERLAY = Path(f"{SOURCE}.overlay.zt")
ACL = "system.posix_acl_access"


def source():
    return safetensors.write(SOURCE, {"u": u8(noise(70000, 1)), "w": u8(b"old")}, {"a": "1"})


def converted(*flags):
    run("convert", *flags, source(), "m.zt")
    return Path("m.zt")


def rewrite(model, times, size=MIB, options=""):
    with mounted(model, options) as root:
        for turn in range(times):
            (root / "staging/big").write_bytes(noise(size, turn))


def acl_for_user(uid):
    """user::rw-, user:UID:r--, group::---, mask::r--, other::---"""
    entries = (1, 6, -1), (2, 4, uid), (4, 0, -1), (16, 4, -1), (32, 0, -1)
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def access(path):
    about = os.stat(path)
    acl = os.getxattr(path, ACL) if ACL in os.listxattr(path) else None
    return about.st_uid, about.st_gid, about.st_mode, acl


@pytest.mark.parametrize("overlaid", [False, True])
def test_compact_keeps_the_model_and_the_generation_that_undo_needs(overlaid):
    model = source() if overlaid else converted("--zstd")
    target = OVERLAY if overlaid else model
    rewrite(model, 5)
    commit(model, {"empty": b"", "w": b"new"})
    before = run("id", model).stdout
    assert "compacted from 5." in run("compact", model).stderr
    assert MIB < target.stat().st_size < MIB + 120_000
    assert run("id", model).stdout == before
    run("verify", model)

    compacted = target.stat()
    assert "nothing to compact" in run("compact", model).stderr and target.stat() == compacted
    assert "nothing to repair" in run("repair", target).stderr
    for expected in b"old", b"new":
        run("undo", model)
        assert (cat(model, "w"), cat(model, "big")) == (expected, noise(MIB, 4))


def test_compact_leaves_alone_what_has_no_older_commits():
    canonical = converted().read_bytes()
    for model in "m.zt", SOURCE:
        assert "nothing to compact" in run("compact", model).stderr
    assert Path("m.zt").read_bytes() == canonical and sorted(os.listdir()) == [SOURCE, "m.zt"]


@pytest.mark.parametrize("overlaid", [False, True])
def test_compact_refuses_a_file_with_other_links(overlaid):
    model = source() if overlaid else converted()
    rewrite(model, 3)
    os.link(OVERLAY if overlaid else model, "backup")
    assert "hard links" in failure("compact", model) and os.stat("backup").st_nlink == 2


def test_compact_keeps_what_it_does_not_know_and_blesses_no_damage():
    model = converted()
    rewrite(model, 3)
    root = written.manifest(model) | {"vendor": [1, None], 7: "a key need not be text"}
    word = root["objects"]["w"]["parts"]["data"]
    root["objects"]["packed"] = {"shape": [9], "layout": "dense", "note": 1.5, "parts": {"data": {
        **word, "encoding": "acme.lz/1", "decoded_length": 9, "origin": "here"}}}
    written.append_manifest(model, root)
    zt.flip(model, written.parts(model)["u"]["blob"][0])
    run("compact", model)

    after = written.manifest(model)
    offset, length = written.parts(model)["packed"]["blob"]
    assert model.read_bytes()[offset:offset + length] == b"old"
    assert written.parts(model)["w"]["blob"] == [offset, length]
    for manifest in root, after:
        for entry in manifest["objects"].values():
            entry["parts"]["data"]["blob"][0] = 0
    assert after == root
    assert "'u'" in failure("verify", model)


def sharded_with_dead_blobs():
    tensors = {name: u8(noise(60000, seed)) for seed, name in enumerate("abcdef")}
    run("convert", "--shard-size=200K", safetensors.write(SOURCE, tensors), "model/m.zt")
    commit("model", {"a": b"A", "c": b"C", "d": b"D", "later": b"L"})


def test_compact_rewrites_wasteful_shards_and_deletes_none():
    os.mkdir("model")
    sharded_with_dead_blobs()
    os.chmod("model/m-00001.zt", 0o640)
    before, backup = run("id", "model").stdout, Path("model/m.zt").read_bytes()
    unused = re.findall(r"(\S+) is now unused", run("compact", "model").stderr)
    assert unused == ["model/m-00001.zt", "model/m-00002.zt"]
    assert set(written.manifest("model/m.zt")["shards"]) == {"00001.1", "00003"}
    assert access("model/m-00001.1.zt") == access("model/m-00001.zt")
    Path("model/backup.bak").write_bytes(backup)
    assert run("id", "model/backup.bak").stdout == before

    for path in unused:
        os.unlink(path)
    assert run("id", "model").stdout == before
    run("undo", "model")
    run("verify", "--deep", "model")


def test_a_damaged_shard_gets_no_fresh_digest():
    os.mkdir("model")
    sharded_with_dead_blobs()
    zt.flip("model/m-00001.zt", written.parts("model/m.zt")["b"]["blob"][0])
    files = sorted(os.listdir("model"))
    assert "m-00001.zt: is damaged" in failure("compact", "model")
    assert sorted(os.listdir("model")) == files


@pytest.mark.parametrize("overlaid", [False, True])
def test_a_loop_of_commits_stays_within_twice_the_compacted_size(overlaid):
    model = source() if overlaid else converted()
    target = OVERLAY if overlaid else model
    commit(model, {".meta": {"vocabulary": "x" * 200_000}})
    largest = 0
    with mounted(model) as root:
        for turn in range(150):
            (root / f"staging/t{turn}").write_bytes(noise(1000, turn))
            largest = max(largest, target.stat().st_size)
        assert all((root / f"t{turn}").read_bytes() == noise(1000, turn) for turn in range(150))
    run("compact", model)
    assert 8 * MIB < largest <= 2 * target.stat().st_size + 8 * MIB
    run("undo", model)
    assert (cat(model, "t148"), cat(model, "t149")) == (noise(1000, 148), None)


def test_manifests_that_fill_gaps_of_the_size_of_padding_are_dead_too():
    names = [f"t{number}" for number in range(250)]
    safetensors.write(SOURCE, {name: u8(name.encode().ljust(8)) for name in names})
    run("convert", "--align", "4K", SOURCE, "m.zt")
    size = Path("m.zt").stat
    manifest = size().st_size - 4096 * (1 + len(names))
    # With its blob, each commit is to take 64 KiB, and to start at a multiple of that.
    commit("m.zt", {".meta": {"filler": "x" * ((58 << 10) - manifest)}})
    with mounted("m.zt") as root:
        blocks = -(size().st_size // 4096 + 1) % 16
        (root / "staging/shift").write_bytes(noise(blocks * 4096 + 1, 0))
        for turn, name in enumerate(names):
            (root / "staging" / name).write_bytes(noise(8, turn))
    before = size().st_size
    run("compact", "m.zt")
    assert before <= 2 * size().st_size + 8 * MIB


def test_the_log_mentions_hold_once_and_says_why_it_cannot_compact():
    commit(source(), {"w": b"new"})
    OVERLAY.rename("elsewhere")
    OVERLAY.symlink_to("elsewhere")
    with mount_point() as root, open("log", "w") as log, \
            subprocess.Popen([ZTFS, "-f", SOURCE, root], stderr=log) as daemon:
        try:
            eventually(lambda: is_mounted(root))
            for turn in range(22):
                (root / "staging/big").write_bytes(noise(MIB, turn))
        finally:
            daemon.terminate()
    said = Path("log").read_text()
    assert said.count(".hold") == 1 and said.count("is a symbolic link") == 2
    assert OVERLAY.is_symlink() and cat(SOURCE, "big") == noise(MIB, 21)
    assert "symbolic link" in failure("compact", SOURCE)


def test_replacing_large_tensors_by_small_ones_compacts_too():
    with mounted("m.zt", "create") as root:
        for size in 4 * MIB, 1:
            for name in "abcd":
                (root / "staging" / name).write_bytes(noise(size, ord(name)))
        (root / "staging/last").write_bytes(b"1")
        assert os.path.getsize("m.zt") < 9 * MIB


def test_readers_other_mounts_the_spool_and_the_lock_outlast_the_rename():
    model = converted()
    with mounted(model, "ro") as other, mounted(model) as late, mounted(model) as root, \
            open(model, "rb") as old:
        (root / "staging/later.meta").write_text('{"dtype": "u16", "shape": [2]}')
        with open(root / "u", "rb", 0) as reader:
            for turn in range(16):
                (root / "staging/big").write_bytes(noise(MIB, turn))
            assert os.fstat(old.fileno()).st_nlink == 0
            assert reader.read() == (other / "u").read_bytes() == noise(70000, 1)
        assert "busy" in failure("compact", model)
        (root / "staging/later").write_bytes(b"1234")
        assert (root / "big").read_bytes() == noise(MIB, 15) and not status(root)["pending"]
        assert (late / "w").read_bytes() == b"old"
    assert cat(model, "later") == b"1234" and b"u16" in run("meta", model, "later").stdout


def test_an_overlay_in_another_folder_is_compacted_under_confinement():
    os.mkdir("changes")
    rewrite(source(), 16, options="overlay=changes/one.zt")
    assert os.listdir("changes") == ["one.zt"] and os.path.getsize("changes/one.zt") < 12 * MIB


@pytest.mark.parametrize("by_itself", [False, True])
def test_the_owner_the_mode_and_the_acl_are_kept(by_itself):
    model = converted()
    os.setxattr(model, ACL, acl_for_user(1234))
    if os.geteuid() == 0:
        os.chown(model, 4321, 8765)
    before = access(model)
    rewrite(model, 16 if by_itself else 4)
    if not by_itself:
        run("compact", model)
    assert access(model) == before and model.stat().st_size < (12 if by_itself else 3) * MIB


def test_an_overlay_takes_the_acl_of_its_source():
    os.setxattr(source(), ACL, acl_for_user(1234))
    commit(SOURCE, {"w": b"new"})
    assert access(OVERLAY) == access(SOURCE)


# ---- Hard links and second writers


@pytest.mark.parametrize("change", ["commit", "commit in the same mount", "undo"])
def test_a_linked_overlay_is_never_appended_to(change):
    commit(source(), {"w": b"one"})
    with mounted(SOURCE) as root:
        (root / "staging/w").write_bytes(b"two")
        sh("mkdir backup && cp -al m.safetensors m.safetensors.overlay.zt backup")
        frozen = OVERLAY.read_bytes()
        if change == "commit in the same mount":
            (root / "staging/w").write_bytes(b"new")
    if change == "commit":
        commit(SOURCE, {"w": b"new"})
    if change != "undo":
        assert cat(SOURCE, "w") == b"new"
    run("undo", SOURCE)
    assert cat(SOURCE, "w") == (b"one" if change == "undo" else b"two")
    assert ("backup" / OVERLAY).read_bytes() == frozen and cat(f"backup/{SOURCE}", "w") == b"two"


def test_a_zt_that_has_got_an_overlay_is_not_appended_to():
    before = converted().read_bytes()
    with mounted("m.zt") as root:
        os.link("m.zt", "backup")
        commit("m.zt", {"n": b"1"})
        os.unlink("backup")
        with pytest.raises(OSError, match="Stale"):
            (root / "staging/k").write_bytes(b"2")
    assert "nooverlay" in failure("undo", "-o", "nooverlay", "m.zt")
    assert Path("m.zt").read_bytes() == before and cat("m.zt", "n") == b"1"


def test_a_zt_that_has_been_appended_to_gets_no_overlay_of_what_it_was():
    os.link(converted(), "backup")
    with mounted("m.zt") as root:
        os.unlink("backup")
        commit("m.zt", {"n": b"1"})
        with pytest.raises(OSError, match="Stale"):
            (root / "staging/k").write_bytes(b"2")
    assert cat("m.zt", "n") == b"1" and not Path("m.zt.overlay.zt").exists()
