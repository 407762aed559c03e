"""Where commits go, and how an overlay finds and knows its source."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xxhash

from fixtures import gguf, safetensors, written
from fixtures.written import cat, commit, failure, u8
from support import SEED, mounted, refusal, run, status

SOURCE = "m.safetensors"
OVERLAY = Path(f"{SOURCE}.overlay.zt")
KEY = "ztfs.overlay"


def tensors(**changes):
    return {name: u8(data) for name, data in ({"a": b"aaa", "b": b"bbb"} | changes).items()}


def patched_source():
    safetensors.write(SOURCE, tensors(), {"kept": "1", "changed": "1"})
    commit(SOURCE, {"b": b"BBB", "c": b"CCC"})


def plain_zt(path):
    run("convert", safetensors.write(SOURCE, tensors()), path)
    return Path(path).read_bytes()


def test_commits_go_to_an_overlay_that_every_command_applies():
    patched_source()
    commit(SOURCE, {".meta": {"changed": "2", "added": "2"}})
    assert Path(SOURCE).read_bytes() == safetensors.encode(tensors(), {"kept": "1", "changed": "1"})
    assert [cat(SOURCE, name) for name in "abc"] == [b"aaa", b"BBB", b"CCC"]
    assert json.loads(run("meta", SOURCE).stdout) == {"kept": "1", "changed": "2", "added": "2"}
    note = f"applying the overlay {OVERLAY.absolute()} (2 tensors)"
    assert all(note in run(command, SOURCE).stderr for command in ("ls", "id", "verify"))
    assert [cat(SOURCE, name, "nooverlay") for name in "abc"] == [b"aaa", b"bbb", None]

    run("convert", SOURCE, "merged.zt")
    assert run("id", "merged.zt").stdout == run("id", SOURCE).stdout
    assert KEY not in written.manifest("merged.zt")


def test_an_overlay_is_a_plain_zt():
    patched_source()
    commit(OVERLAY, {"d": b"DDD"})
    assert [cat(OVERLAY, name) for name in "abd"] == [None, b"BBB", b"DDD"]
    assert json.loads(run("meta", OVERLAY).stdout) == {}
    assert cat(SOURCE, "d") == b"DDD"


def test_an_overlay_is_no_more_public_than_its_source():
    safetensors.write(SOURCE, tensors()).chmod(0o400)
    commit(SOURCE, {"c": b"CCC"})
    assert OVERLAY.stat().st_mode & 0o777 == 0o600


def test_undo_of_the_first_commit():
    safetensors.write(SOURCE, tensors())
    assert "nothing to undo" in failure("undo", SOURCE)
    assert os.listdir() == [SOURCE]
    commit(SOURCE, {"b": b"BBB"})
    for expected in b"bbb", b"BBB":
        run("undo", SOURCE)
        assert cat(SOURCE, "b") == expected


def test_it_is_found_by_folder_index_and_shard_and_survives_a_copy():
    index = safetensors.write_sharded("model", tensors())
    commit("model/model-00002-of-00002.safetensors", {"a": b"AAA"})
    assert Path(f"{index}.overlay.zt").exists()
    subprocess.run(["cp", "-r", "model", "copy"], check=True)
    for spelling in "", index.name, "model-00001-of-00002.safetensors":
        assert cat(f"model/{spelling}", "a") == cat(f"copy/{spelling}", "a") == b"AAA"

    renamed = safetensors.write_sharded("renamed", tensors(), stem="another_name")
    shutil.copy(f"{index}.overlay.zt", f"{renamed}.overlay.zt")
    assert cat("renamed", "a") == b"AAA"


def test_a_split_gguf_has_one_overlay():
    first, second = gguf.write_split(".", {"a": np.zeros(4, np.int8), "b": np.ones(4, np.int8)}, 2)
    commit(second, {"a": b"AAAA"})
    assert cat(first, "a") == b"AAAA"


@pytest.mark.parametrize("change", ["all", "one small tensor", "shape", "size"])
def test_another_model_is_refused(change):
    rng = np.random.default_rng(SEED)
    model = {f"layer.{i}": u8(rng.bytes(16 if i == 3 else 1 << 20)) for i in range(7)}
    commit(safetensors.write(SOURCE, model), {"c": b"CCC"})
    model |= {"all": {name: value + 1 for name, value in model.items()},
              "one small tensor": {"layer.3": model["layer.3"] + 1},
              "shape": {"layer.3": model["layer.3"].reshape(4, 4)},
              "size": {"extra": u8(b"1")}}[change]
    safetensors.write(SOURCE, model)
    message = refusal(SOURCE)
    assert "different model" in message and "-o nooverlay" in message
    assert cat(SOURCE, "layer.0", "nooverlay") == model["layer.0"].tobytes()


def test_a_source_replaced_while_mounted_gets_no_overlay_of_the_old_one():
    with mounted(safetensors.write(SOURCE, {"w": u8(b"old")})) as root:
        safetensors.write("new", {"w": u8(b"new")}).rename(SOURCE)
        with pytest.raises(OSError, match="Stale"):
            (root / "staging/c").write_bytes(b"CCC")
        assert [file["path"] for file in status(root)["pending"]] == ["c"]
    assert cat(SOURCE, "w") == b"new"


def test_the_identity_is_as_the_manual_defines_it():
    """Overlays on people's disks depend on this value."""
    model = {"large": written.noise(17 << 20), "small": written.noise(3 << 20)}
    index = safetensors.write_sharded(".", {name: u8(data) for name, data in model.items()})
    commit(index, {"c": b"CCC"})

    small, large = sorted(map(Path.read_bytes, Path().glob("*.safetensors")), key=len)
    step, edge = len(large) // 64, 128 << 10
    windows = b"".join(large[(at := i * step + (step - 4096) // 2):at + 4096] for i in range(64))
    assert written.manifest(f"{index}.overlay.zt")[KEY] == {"version": 3, "windows": 64, "files": [
        [len(small), "xxh3:" + xxhash.xxh3_64_hexdigest(small)],
        [len(large), "xxh3:" + xxhash.xxh3_64_hexdigest(large[:edge] + large[-edge:] + windows)]]}


def test_an_index_with_a_shard_more_or_less_is_another_model():
    index = safetensors.write_sharded(".", tensors(c=b"ccc"), 3)
    shards = json.loads(index.read_text())["weight_map"]
    index.write_text(json.dumps({"weight_map": {name: shards[name] for name in "ab"}}))
    commit(index, {"d": b"DDD"})
    for names in "a", "abc":
        index.write_text(json.dumps({"weight_map": {name: shards[name] for name in names}}))
        assert "different model" in failure("ls", index)


def test_a_shard_keeps_the_overlay_that_it_got_alone():
    index = safetensors.write_sharded(".", tensors())
    shard = "model-00001-of-00002.safetensors"
    index.rename("away")
    commit(shard, {"a": b"AAA"})
    Path("away").rename(index)
    assert cat(shard, "a") == b"AAA"
    assert f"{shard}.overlay.zt applies only" in run("ls", index).stderr


def test_the_sample_is_bounded():
    """Reading all of this source would outlast the timeout."""
    size = 1 << 40
    huge = safetensors.Tensor("U8", (size,), safetensors.Sparse(size, {}))
    commit(safetensors.write(SOURCE, {"huge": huge}), {"c": b"CCC"})
    assert cat(SOURCE, "c") == b"CCC"


def test_options_that_show_more_keep_the_identity():
    patched_source()
    assert cat(SOURCE, "b", "constants") == b"BBB"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_linked_zt_is_never_modified(link):
    before = plain_zt("m.zt")
    os.rename("m.zt", "blob")
    link("blob", "m.zt")
    commit("m.zt", {"b": b"BBB"})
    assert Path("blob").read_bytes() == before and cat("m.zt", "b") == b"BBB"
    assert "nooverlay" in failure("undo", "-o", "nooverlay", "m.zt")

    os.unlink("m.zt")
    os.rename("blob", "m.zt")
    commit("m.zt", {"c": b"CCC"})
    assert Path("m.zt").read_bytes() == before
    assert set(written.parts("m.zt.overlay.zt")) == {"b", "c"}


def test_the_option_picks_the_file():
    before = plain_zt("m.zt")
    os.mkdir("changes")
    with mounted("m.zt", "overlay=changes/one.zt") as first, \
            mounted("m.zt", "overlay=changes/two.zt") as second:
        for root, data in (first, b"111"), (second, b"222"):
            (root / "staging/b").write_bytes(data)
            assert (root / "b").read_bytes() == data
    assert Path("m.zt").read_bytes() == before and cat("m.zt", "b") == b"bbb"
    assert cat("m.zt", "b", "overlay=changes/one.zt") == b"111"
    assert "does not exist yet" in run("id", "-o", "overlay=mistyped.zt", "m.zt").stderr
    assert "its own overlay" in failure("ls", "-o", "overlay=m.zt", "m.zt")


def test_a_zt_without_a_source_applies_only_by_name_until_it_is_committed_to():
    patched_source()
    run("convert", OVERLAY, "compact.zt")
    os.replace("compact.zt", OVERLAY)
    assert "does not record its source" in refusal(SOURCE)
    commit(SOURCE, {"d": b"DDD"}, f"overlay={OVERLAY}")
    assert [cat(SOURCE, name) for name in "abd"] == [b"aaa", b"BBB", b"DDD"]


def test_an_overlay_that_cannot_be_used_is_never_passed_over():
    patched_source()
    whole = OVERLAY.read_bytes()
    root = written.manifest(OVERLAY)
    root[KEY]["version"] = 4
    written.append_manifest(OVERLAY, root)
    assert "newer ztfs" in refusal(SOURCE)

    for content in b"", b"<html>", whole[:-1]:
        OVERLAY.write_bytes(content)
        assert "nooverlay" in refusal(SOURCE)
    run("repair", OVERLAY)
    assert [cat(SOURCE, name) for name in "bc"] == [b"BBB", None]


def test_skipped_entries_are_covered_and_cover():
    gguf.write("m.gguf", {"odd": gguf.Tensor(999, (4,), bytes(4)), "w": np.ones(4, np.int8)})
    commit("m.gguf", {"odd": b"known"})
    assert "skipped" not in run("ls", "m.gguf").stderr

    root = written.manifest("m.gguf.overlay.zt")
    part = written.parts("m.gguf.overlay.zt")["odd"]
    part |= {"encoding": "acme.lz/1", "decoded_length": 4}
    root["objects"]["w"] = {"shape": [4], "layout": "dense", "parts": {"data": part}}
    written.append_manifest("m.gguf.overlay.zt", root)
    with mounted("m.gguf", "ro") as mount:
        assert [entry["name"] for entry in status(mount)["skipped"]] == ["w"]
        assert not (mount / "w").exists()
