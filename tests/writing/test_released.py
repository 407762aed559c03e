"""What users stored with release 0.1.0 keeps working."""

import json
import os
import shutil
from pathlib import Path

import pytest

from fixtures import written
from fixtures.written import cat, commit, failure
from support import ROOT, mounted, run, status

FROZEN = ROOT / "tests/fixtures/written-by-0.1.0"
CASES = sorted(path.parent.name for path in FROZEN.glob("*/shown.json"))
OVERLAID = sorted(path.parent.name for path in FROZEN.glob("*/*.overlay.zt"))


def thaw(case):
    """Copy a case here. Return its source, and the tensors that the release showed."""
    shutil.copytree(FROZEN / case, ".", dirs_exist_ok=True)
    shown = json.loads(Path("shown.json").read_text())
    return shown["source"], {name: bytes.fromhex(data) for name, data in shown["tensors"].items()}


def edits(tensors):
    return {name: tensors[name] for name in ("added", "replaced") if name in tensors}


@pytest.mark.parametrize("case", CASES)
def test_it_opens_whole(case):
    source, tensors = thaw(case)
    run("verify", "--deep", source)
    assert tensors and {name: cat(source, name) for name in tensors} == tensors


@pytest.mark.parametrize("case", OVERLAID)
def test_an_overlay_outlasts_options_a_commit_and_its_undoing(case):
    source, tensors = thaw(case)
    expected = edits(tensors)
    assert expected and {name: cat(source, name, "constants") for name in expected} == expected
    commit(source, {"later": b"later"}, "constants")
    assert written.manifest(next(Path().glob("*.overlay.zt")))["ztfs.overlay"]["version"] == 3
    assert cat(source, "later") == b"later"
    run("undo", source)
    assert {name: cat(source, name) for name in expected} == expected


@pytest.mark.parametrize("case", OVERLAID)
def test_an_overlay_is_refused_on_other_weights(case):
    source, _ = thaw(case)
    mark = b"\0\0\xe0\x40" if case == "onnx-constants" else b"kept in the source"
    path = next(path for path in Path().iterdir() if mark in path.read_bytes())
    path.write_bytes(path.read_bytes().replace(mark, mark[:-1] + b"?"))
    assert "different model" in failure("ls", source)


@pytest.mark.parametrize("case, names", [
    ("hdf5", ["bf16", "lz4", "zstd"]), ("npz", ["bf16"]), ("onnx", ["int4", "uint4"]),
    ("onnx-external", ["int4", "uint4"]), ("onnx-constants", ["constant"])])
def test_an_overlay_applies_beside_tensors_that_the_release_left_out(case, names):
    source, tensors = thaw(case)
    assert not tensors.keys() & names and all(cat(source, name) for name in names)
    assert {name: cat(source, name) for name in edits(tensors)} == edits(tensors)


def test_an_overlay_of_a_lone_shard_can_be_named_once_its_index_is_known():
    source, _ = thaw("index-old-variant")
    os.rename(f"{source}.overlay.zt", "edits.zt")
    assert cat(source, "other", "overlay=edits.zt")
    assert cat(source, "replaced", "overlay=edits.zt") == b"NEW!"


def test_a_lone_shard_keeps_its_pending_files():
    source, _ = thaw("index-old-variant")
    os.unlink(f"{source}.overlay.zt")
    shutil.copytree(FROZEN / "spool/m.zt.spool", f"{source}.overlay.zt.spool")
    os.chmod(f"{source}.overlay.zt.spool", 0o700)
    with mounted(source) as root:
        assert {"added", "replaced"} <= {file["path"] for file in status(root)["pending"]}
        (root / "staging/.hold").unlink()
    assert cat(source, "added") == b"added"


def test_pending_files_are_recovered_and_committed():
    source, _ = thaw("spool")
    os.chmod("m.zt.spool", 0o700)  # git keeps no such mode
    with mounted(source) as root:
        assert {"added", "replaced"} <= {file["path"] for file in status(root)["pending"]}
        (root / "staging/.hold").unlink()
    assert [cat(source, name) for name in ("added", "replaced")] == [b"added", b"NEW!"]
    assert not Path("m.zt.spool").exists()
