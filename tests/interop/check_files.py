"""bfloat16, HDF5's filters, 4-bit ONNX and odd indexes, as the real programs write or read them."""

import hashlib
import json
from pathlib import Path

import pytest

from interop.check_programs import program
from support import mounted, run, sidecar, skipped, tensors

SOURCES = ["bf16.weights.h5", "bf16.keras", "bf16.npz", "filters.h5", "raw.onnx", "typed.onnx",
           "external.onnx", "constants.onnx", "older", "tied"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    program("python3", "-I", "-B", Path(__file__).with_name("files_programs.py"), folder)
    return folder


def describe(path):
    meta = sidecar(path)
    return [meta["dtype" if meta["layout"] == "dense" else "layout"], meta["shape"],
            hashlib.sha256(path.read_bytes()).hexdigest()]


@pytest.mark.parametrize("name", SOURCES)
def test_every_tensor_is_shown_and_right(saved, name):
    expected = json.loads((saved / f"{name}.expected.json").read_text())
    run("convert", saved / name, "out.zt")
    for source in saved / name, "out.zt":
        with mounted(source, "ro") as root:
            assert not skipped(root)
            assert {tensor: describe(path) for tensor, path in tensors(root).items()} == expected
