"""A commit lands only on the model that it was made from, and an overlay hides no other."""

import os
from errno import ESTALE
from pathlib import Path

import pytest
import xxhash

from fixtures import safetensors, written
from fixtures.staging import errno_of, writable
from fixtures.written import cat, commit, failure, noise, u8
from support import run

SOURCE = "m.safetensors"
OVERLAY = f"{SOURCE}.overlay.zt"


def with_other_values(path):
    return Path(path).read_bytes().replace(b"values", b"VALUES")


def rewrite(path):
    data = with_other_values(path)
    with open(path, "r+b") as file:
        file.write(data)
    os.utime(path, (1, 1))


def rewrite_and_keep_the_time(path):
    before = os.stat(path)
    while os.stat(path).st_ctime_ns == before.st_ctime_ns:
        rewrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace(path):
    Path("new").write_bytes(with_other_values(path))
    os.replace("new", path)


@pytest.mark.parametrize("change", [rewrite, rewrite_and_keep_the_time, replace])
@pytest.mark.parametrize("earlier", ["nothing", "a commit", "an open"])
def test_a_commit_is_stale_once_any_shard_has_changed(change, earlier):
    index = safetensors.write_sharded(".", {"a": u8(b"first"), "b": u8(b"values")})
    with writable(index) as mount:
        if earlier != "nothing":
            mount.put("note" if earlier == "a commit" else ".note", b"1")
        change("model-00002-of-00002.safetensors")
        assert errno_of(mount.put, "a", b"patch") == errno_of(mount.sync) == ESTALE
        assert "model-00002-of-00002" in mount.reason("a")
        assert (mount.staging / "a").read_bytes() == b"patch"
    if earlier == "a commit":
        assert set(written.parts(f"{index}.overlay.zt")) == {"note"}
    else:
        assert (cat(index, "a"), cat(index, "b")) == (b"first", b"VALUES")


def test_the_shard_of_a_zt_counts_too():
    run("convert", "--shard-size=1", safetensors.write(SOURCE, {"b": u8(b"values")}), "m.zt")
    with writable("m.zt") as mount:
        replace("m-00001.zt")
        assert errno_of(mount.put, "c", b"1") == ESTALE


def test_an_import_that_changes_nothing_is_stale_too():
    same = safetensors.write(SOURCE, {"b": u8(b"values")}).read_bytes()
    with writable(SOURCE) as mount:
        replace(SOURCE)
        assert errno_of(mount.put, SOURCE, same) == ESTALE


def test_links_and_modes_change_no_model():
    with writable(safetensors.write(SOURCE, {"b": u8(b"values")})) as mount:
        os.link(SOURCE, "backup")
        mount.put("b", b"first!")
        os.unlink("backup")
        os.chmod(SOURCE, 0o600)
        mount.put("b", b"second")
    assert cat(SOURCE, "b") == b"second"


# ---- The next checkpoint


def save_checkpoint(head):
    """The samples of its file miss the head, and the rest of it is a hole."""
    body = safetensors.Tensor("U8", (33 << 20,), safetensors.Sparse(33 << 20, {}))
    safetensors.write(SOURCE, {"a": body, "head": u8(head), "z": body})


@pytest.mark.parametrize("size, at", [(1, 0), (6144, 5000), (100_000, 0), (100_000, 99_999)])
def test_an_overlay_does_not_hide_a_head_that_was_trained_since(size, at):
    head = bytearray(noise(size))
    save_checkpoint(head)
    commit(SOURCE, {"head": bytes(size)})
    commit(SOURCE, {"later": b"1"})
    run("compact", SOURCE)
    assert cat(SOURCE, "head") == bytes(size)
    head[at] ^= 1
    save_checkpoint(head)
    assert "whose 'head' it would hide" in failure("ls", SOURCE)


def test_undo_does_not_bring_back_an_edit_of_the_earlier_head():
    save_checkpoint(b"1")
    commit(SOURCE, {"head": b"e"})
    run("undo", SOURCE)
    save_checkpoint(b"2")
    assert "would hide" in failure("undo", SOURCE) and cat(SOURCE, "head") == b"2"


def test_the_sample_is_as_the_manual_defines_it():
    """Overlays on people's disks depend on this value."""
    data = noise(20_001)
    offset = safetensors.write(SOURCE, {"w": u8(data)}).read_bytes().index(data)
    commit(SOURCE, {"w": bytes(len(data)), "new": b"1"})
    objects = written.manifest(OVERLAY)["objects"]
    windows = data[:4096] + data[7952:7952 + 4096] + data[-4096:]
    assert objects["w"]["ztfs.replaces"] == [0, offset, 20_001, xxhash.xxh3_64_intdigest(windows)]
    assert "ztfs.replaces" not in objects["new"]


@pytest.mark.parametrize("sample", [[0, 2 ** 64 - 1, 2, 0], [0, 0, 2 ** 64 - 1, 0]])
def test_a_sample_outside_its_file_is_refused(sample):
    commit(safetensors.write(SOURCE, {"w": u8(b"old")}), {"w": b"new"})
    root = written.manifest(OVERLAY)
    root["objects"]["w"]["ztfs.replaces"] = sample
    written.append_manifest(OVERLAY, root)
    assert "different model" in failure("ls", SOURCE)
