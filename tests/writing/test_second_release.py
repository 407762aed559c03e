"""What users stored with release 0.2.0 keeps opening, and takes further commits."""

import json
import os
import shutil
from pathlib import Path

import pytest

from fixtures.staging import writable
from fixtures.written import cat, commit, failure, listed
from support import ROOT, run

FROZEN = ROOT / "tests/fixtures/written-by-0.2.0"
CASES = sorted(path.parent.name for path in FROZEN.glob("*/shown.json"))


def thaw(case):
    """Copy a case here. Return its source, and what the release showed."""
    shutil.copytree(FROZEN / case, ".", dirs_exist_ok=True)
    for spool in Path().glob("*.spool"):
        spool.chmod(0o700)  # git keeps no such mode
    shown = json.loads(Path("shown.json").read_text())
    return shown["source"], shown


def tensors(source):
    return {name: cat(source, name).hex() for name in listed(source)[0]}


@pytest.mark.parametrize("case", CASES)
def test_it_opens_whole_and_can_be_undone(case):
    source, shown = thaw(case)
    run("verify", "--deep", source)
    assert tensors(source) == shown["tensors"]
    assert json.loads(run("meta", source).stdout) == shown["attributes"]
    run("undo", source)
    assert tensors(source) == shown["undone"] != shown["tensors"]


@pytest.mark.parametrize("case", sorted(set(CASES) - {"spool"}))
def test_it_outlasts_a_commit_its_undoing_and_compacting(case):
    source, shown = thaw(case)
    commit(source, {"later": b"later"})
    assert tensors(source) == {**shown["tensors"], "later": b"later".hex()}
    run("undo", source)
    run("compact", source)
    assert tensors(source) == shown["tensors"]


@pytest.mark.parametrize("case", ["safetensors", "index", "gguf", "compacted-overlay"])
def test_an_overlay_is_refused_on_other_weights(case):
    source, _ = thaw(case)
    path = next(path for path in Path().rglob("m*.*") if b"in the source" in path.read_bytes())
    path.write_bytes(path.read_bytes().replace(b"in the source", b"in the sauces"))
    assert "different model" in failure("ls", source)


def test_pending_files_come_back_in_their_states():
    source, _ = thaw("spool")
    with writable(source) as mount:
        assert mount.pending() == {"kept": "closed", "replaced": "closed", "a b": "closed",
                                   "half": "interrupted"}
        assert (mount.staging / "half").read_bytes() == b"ha"
        os.unlink(mount.staging / "kept")
        os.unlink(mount.staging / "half")
        mount.release()
    assert [cat(source, name) for name in ("replaced", "a b", "half")] == [b"held", b"more", None]
    assert not list(Path().glob("*.spool"))
