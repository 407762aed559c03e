"""Appends, undo and repair."""

import io
import json
import os
import runpy
import shutil
from pathlib import Path

import numpy as np
import zstandard

from fixtures import safetensors, written, zt
from fixtures.written import cat, commit, failure, noise, u8
from support import ROOT, SEED, mounted, run

MODEL = Path("m.zt")


def converted(*flags, path=MODEL):
    safetensors.write("m.safetensors", {"w": u8(b"old")}, {"a": "1"})
    run("convert", *flags, "m.safetensors", path)
    return Path(path).read_bytes()


def test_an_append_changes_no_old_byte_and_carries_everything_over():
    converted("--shard-size=1")
    root = written.manifest(MODEL)
    root |= {"vendor": [1, {"x": None}], 7: "a key need not be text"}
    root["shards"]["00001"]["origin"] = "here"
    root["objects"]["w"]["note"] = 1.5
    root["objects"]["packed"] = {"shape": [9], "layout": "dense", "parts": {"data": {
        **root["objects"]["w"]["parts"]["data"], "encoding": "acme.lz/1", "decoded_length": 9}}}
    written.append_manifest(MODEL, root)
    before = MODEL.read_bytes()

    commit(MODEL, {"v": b"new", ".meta": {"b": 2}})
    after = written.manifest(MODEL)
    added = after["objects"].pop("v")["parts"]["data"]
    assert added["blob"] == [len(before) + -len(before) % 4096, 3]
    assert after == root | {"attributes": {"a": "1", "b": 2}}
    assert MODEL.read_bytes().startswith(before)


def unzstd(stored):
    decoder = zstandard.ZstdDecompressor()
    return decoder.stream_reader(io.BytesIO(stored), read_across_frames=True).read()


def test_the_minimal_reader_agrees_after_every_commit():
    read = runpy.run_path(str(ROOT / "conformance/minimal_reader.py"))["read"]
    rng = np.random.default_rng(SEED)
    converted("--zstd", "--shard-size=1", "--digest=sha256")
    expected = {"w": b"old"}
    with mounted(MODEL) as root:
        for step in range(25):
            name, size = f"t{rng.integers(6)}", int(rng.choice([1, 4095, 4096, 300_000]))
            expected[name] = noise(size, step)
            sidecar = {"dtype": "u8", "shape": [size], "digest": rng.choice(["xxh3", "sha256"]),
                       **({"encoding": "zstd"} if rng.integers(2) else {})}
            (root / f"staging/{name}.meta").write_text(json.dumps(sidecar))
            (root / f"staging/{name}").write_bytes(expected[name])
            objects = read(MODEL, {zt.SEEKABLE: unzstd})
            assert {key: objects[key]["parts"]["data"]["data"] for key in objects} == expected


def test_files_of_the_first_release_keep_working():
    shutil.copytree(ROOT / "tests/fixtures/written-by-0.1.0", ".", dirs_exist_ok=True)
    for source in "appended.zt", "source.safetensors":
        run("verify", source)
        assert [cat(source, name) for name in "abc"] == [b"kept", b"NEW!", b"zstd" * 100]
        run("undo", source)
        commit(source, {"d": b"later"})
        assert [cat(source, name) for name in "bcd"] == [b"NEW!", None, b"later"]


def test_undo_goes_back_one_generation_and_can_be_undone():
    converted()
    assert "only one generation" in failure("undo", MODEL)
    commit(MODEL, {"w": b"new", "v": b"added"})
    for expected in None, b"added", None:
        run("undo", MODEL)
        assert (cat(MODEL, "w"), cat(MODEL, "v")) == (b"new", expected)
    run("verify", MODEL)


def test_undo_of_the_first_commit_to_a_created_file():
    commit(MODEL, {"w": b"new"}, "create")
    run("undo", MODEL)
    assert written.manifest(MODEL) == {"objects": {}}


def test_undo_of_another_writers_generation():
    converted()
    written.append_manifest(MODEL, {"objects": {}})
    run("undo", MODEL)
    assert cat(MODEL, "w") == b"old"


def test_undo_waits_for_no_mount():
    converted()
    with mounted(MODEL) as root:
        (root / "staging/v").write_bytes(b"1")
        assert "busy" in failure("undo", MODEL)
    assert cat(MODEL, "v") == b"1"


def with_a_copy_of_itself_as_a_tensor():
    """Returns the file as it was before that commit. The copy is older still."""
    first = converted("--align=4K")
    commit(MODEL, {"v": b"second"})
    second = MODEL.read_bytes()
    commit(MODEL, {"backup": first + bytes(-len(first) % 4096) + noise(3000)})
    return first, second


def test_undo_is_not_fooled_by_a_nested_file():
    with_a_copy_of_itself_as_a_tensor()
    run("undo", MODEL)
    assert set(written.parts(MODEL)) == {"w", "v"}


def test_repair_of_a_cut_anywhere_keeps_the_torn_end():
    first, second = with_a_copy_of_itself_as_a_tensor()
    whole = MODEL.read_bytes()
    nested_end = written.parts(MODEL)["backup"]["blob"][0] + len(first)
    cuts = [len(second) + 1, nested_end + 1, nested_end + 5000, len(whole) - 40, len(whole) - 1]
    for cut in cuts:
        MODEL.write_bytes(whole[:cut])
        failure("verify", MODEL)
        assert f"the {cut - len(second)} bytes" in run("repair", MODEL).stderr
        assert MODEL.read_bytes() == second
    tails = [f"m.zt.cut.{i}" for i in range(1, len(cuts))] + ["m.zt.cut"]
    assert [second + Path(tail).read_bytes() for tail in tails] == [whole[:cut] for cut in cuts]


def test_repair_of_a_cut_just_after_a_nested_footer():
    """Such a file passes for valid, but shows a generation that is older than its last."""
    first, second = with_a_copy_of_itself_as_a_tensor()
    os.truncate(MODEL, written.parts(MODEL)["backup"]["blob"][0] + len(first))
    run("repair", MODEL)
    assert MODEL.read_bytes() == second


def test_repair_of_a_damaged_manifest():
    first = converted()
    commit(MODEL, {"v": b"new"})
    zt.flip(MODEL, MODEL.stat().st_size - 100)
    run("repair", MODEL)
    assert MODEL.read_bytes() == first


def test_repair_leaves_a_whole_file_alone():
    before = converted("--shard-size=1")
    for path in MODEL, "m-00001.zt":
        assert "nothing to repair" in run("repair", path).stderr
    assert MODEL.read_bytes() == before and len(os.listdir()) == 3


def test_repair_refuses_what_is_not_a_torn_append():
    whole = converted()
    written.append_manifest(MODEL, {"objects": 1})
    invalid = MODEL.read_bytes()
    later_version = invalid[:-16] + b"\3" + invalid[-15:]
    false_footers = bytearray(whole[:-1])
    for _ in range(100):
        false_footers += zt.footer(4096, len(false_footers) - 4096)
    for content, cause in [(whole[:-1], "no whole generation"), (whole[:8], "no whole generation"),
                           (b"", "not a .zt"), (b"GGUF" + whole, "not a .zt"),
                           (invalid, "cannot be repaired"), (later_version, "version"),
                           (false_footers, "too many false footers")]:
        MODEL.write_bytes(content)
        assert cause in failure("repair", MODEL)
        assert MODEL.read_bytes() == content
    assert "No such file" in failure("repair", "absent.zt")
