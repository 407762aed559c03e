"""The reference implementation of .zt reads what ztfs writes, and the other way round."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fixtures import safetensors, written
from fixtures.written import cat, commit, noise, u8
from support import TIMEOUT, run

PREFIX = os.environ.get("INTEROP_PREFIX")
PYTHON = Path(PREFIX).resolve() / "bin/python3" if PREFIX else sys.executable
TENSORS = {"large": noise(300_000) + bytes(300_000), "small": b"abc", "empty": b""}

READ = """
with ztensor.open(path) as source:
    checked, undigested = source.verify(deep=True)
    assert checked == len(source) and undigested == 0
    print(json.dumps([{name: tensor.tobytes().hex() for name, tensor in source.items()},
                      source.attributes]))
"""
WRITE = """
with ztensor.Writer(path, **given["writer"]) as writer:
    for name, data in given["tensors"].items():
        data = bytes.fromhex(data)
        writer.add(name, data, [len(data)], "u8", encoding=given["encoding"])
"""


def reference(code, path, given=None):
    start = "import json, sys, ztensor; path, given = sys.argv[1], json.load(sys.stdin)\n"
    done = subprocess.run([PYTHON, "-I", "-B", "-c", start + code, path], input=json.dumps(given),
                          capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stderr
    return done.stdout


def read(path):
    tensors, attributes = json.loads(reference(READ, path))
    return {name: bytes.fromhex(data) for name, data in tensors.items()}, attributes


def write(path, tensors, encoding=None, **writer):
    reference(WRITE, path, {"writer": writer, "encoding": encoding,
                            "tensors": {name: tensors[name].hex() for name in sorted(tensors)}})


def shown(path, names):
    run("verify", "--deep", path)
    return {name: cat(path, name) for name in names}


def source(attributes=None):
    tensors = {name: u8(data) for name, data in TENSORS.items()}
    return safetensors.write("m.safetensors", tensors, attributes)


@pytest.mark.parametrize("flags", [[], ["--zstd"], ["--digest=sha256"], ["--shard-size=1M"],
                                   ["--zstd", "--shard-size=1", "--digest=sha256"]])
def test_it_reads_a_file_that_is_converted_appended_to_compacted_and_undone(flags):
    run("convert", *flags, source({"key": "value"}), "m.zt")
    assert read("m.zt") == (TENSORS, {"key": "value"})
    edits = {"large": b"replaced", "added": noise(5000), "last": b"last"}
    commit("m.zt", edits)
    assert read("m.zt") == (TENSORS | edits, {"key": "value"})
    assert "compacted" in run("compact", "m.zt").stderr
    assert read("m.zt") == (TENSORS | edits, {"key": "value"})
    run("undo", "m.zt")
    assert set(read("m.zt")[0]) == {*TENSORS, "added"}


def test_it_reads_an_overlay_as_a_plain_file():
    commit(source(), {"small": b"new"})
    assert read("m.safetensors.overlay.zt")[0] == {"small": b"new"}


@pytest.mark.parametrize("encoding", [None, "zt.zstd-seekable/1"])
def test_both_take_turns_at_a_file_that_it_wrote(encoding):
    write("m.zt", TENSORS, encoding, canonical=False)
    assert written.parts("m.zt")["large"].get("encoding") == encoding
    expected = dict(TENSORS)
    assert shown("m.zt", expected) == expected
    for turn in range(2):
        theirs, ours = {f"theirs{turn}": noise(100, turn)}, {"small": b"%d" % turn}
        write("m.zt", theirs, encoding, canonical=False, append=True)
        commit("m.zt", ours)
        expected |= theirs | ours
        assert "compacted" in run("compact", "m.zt").stderr
        assert shown("m.zt", expected) == read("m.zt")[0] == expected


def test_canonical_form_is_the_same_bytes():
    write("theirs.zt", TENSORS)
    run("verify", "--canonical", "theirs.zt")
    run("convert", source(), "ours.zt")
    assert Path("ours.zt").read_bytes() == Path("theirs.zt").read_bytes()
    assert run("id", "--stated", "theirs.zt").stdout == run("id", "m.safetensors").stdout


def test_both_convert_types_alike():
    types = "u1", "i2", "u4", "i8", "f2", "f4", "f8", "bool"
    matrix = np.arange(6).reshape(2, 3)
    safetensors.write("m.safetensors", {kind: matrix.astype(kind) for kind in types})
    reference("ztensor.convert(path, 'theirs.zt')", "m.safetensors")
    assert run("diff", "m.safetensors", "theirs.zt").stdout.startswith(b"8 same")
