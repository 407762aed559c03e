"""Real programs agree with the views. `make interop` runs this; mk/interop.mk tells how."""

import hashlib
import json
import math
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fixtures import quants
from support import mounted, run, sh, sidecar, skipped, tensors

PREFIX = os.environ.get("INTEROP_PREFIX") and Path(os.environ["INTEROP_PREFIX"]).resolve()
SLOW = 500  # seconds: models are downloaded, and converted
PATCHED = "blk.1.ffn_down.weight"
SAFETENSORS_NAMES = {"complex64": "C64", "f4_e2m1": "F4", "f8_e4m3fn": "F8_E4M3"}
NUMPY_NAMES = {"u": "uint", "i": "int", "f": "float"}
NUMPY_1_MAX_RANK = 32


def program(name, *args):
    path = shutil.which(name, path=PREFIX / "bin" if PREFIX else None)
    assert path, f"{name} is missing: run `make interop-env`, or set INTEROP_PREFIX"
    done = subprocess.run([path, *map(str, args)], stdin=subprocess.DEVNULL, capture_output=True,
                          timeout=SLOW)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
    return done.stdout


def library(function, *args):
    script = Path(__file__).with_name("libraries.py")
    return json.loads(program("python3", "-I", "-B", script, function, *args))


def speak(model):
    return program("llama-simple", "-m", model, "-n", 24, "ba")


@pytest.mark.parametrize("split", [False, True])
def test_llama_runs_a_patched_model_as_it_runs_a_copy_patched_with_dd(split):
    Path("model").mkdir()
    library("write_llama", "whole.gguf" if split else "model/tiny.gguf")
    if split:
        program("llama-gguf-split", "--split-max-tensors", 8, "whole.gguf", "model/tiny")
    files = sorted(path.name for path in Path("model").iterdir())
    assert len(files) == (3 if split else 1)
    shutil.copytree("model", "copy")
    original = speak(f"model/{files[0]}")
    with mounted("model", "view=source") as root:
        assert speak(root / files[0]) == original

    patch = quants.random_blocks(np.random.default_rng(2), "q8_0", 64 * 128, tame=True)
    Path("patch").write_bytes(patch)
    with mounted("model") as root:
        sh(f"cp patch {root}/staging/{PATCHED} && sync {root}/staging")
    for name in files:
        if offset := library("offset_of", f"copy/{name}", PATCHED):
            sh(f"dd if=patch of=copy/{name} seek={offset} oflag=seek_bytes conv=notrunc")

    with mounted("model", "view=source") as root:
        assert original != speak(root / files[0]) == speak(f"copy/{files[0]}")
        sh(f"diff -r -x '.*' copy {root}")


def dense_tensors(source):
    """Each one's type, shape and bytes, as the plain tree shows them."""
    with mounted(source, "ro,dequant=f32") as root:
        described = {name: (sidecar(path), path) for name, path in tensors(root).items()}
        return {name: (about.get("type", about["dtype"]), about["shape"], path.read_bytes())
                for name, (about, path) in described.items() if about["layout"] == "dense"}


def check_safetensors(source, dense):
    with mounted(source, "view=safetensors,dequant=f32") as root:
        (file,) = root.glob("*.safetensors")
        loaded, absent = library("load_safetensors", file), skipped(root)
    assert loaded == {
        name: [SAFETENSORS_NAMES.get(kind, kind.upper()), shape, hashlib.sha256(data).hexdigest()]
        for name, (kind, shape, data) in dense.items() if name not in absent}
    for name in absent.keys() & dense.keys():
        kind, shape, _ = dense[name]
        assert kind == "complex128" or "." in kind or kind == "f4_e2m1" and np.prod(shape) % 2


def summary(shape, array):
    """Which NaN a narrow float widens to does not matter."""
    if array.dtype == np.float32:
        array = np.where(np.isnan(array), np.float32("nan"), array)
    return array.dtype.name, tuple(shape), hashlib.sha256(array.tobytes()).hexdigest()


def summary_of_file(path):
    with open(path, "rb") as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if len(shape) > NUMPY_1_MAX_RANK:
            return summary(shape, np.frombuffer(file.read(), dtype))
    return summary(shape, np.load(path, mmap_mode="r"))


def summary_of_tensor(kind, shape, data):
    if kind == "bf16" or kind in quants.NARROW_FLOATS:
        return summary(shape, quants.widen(kind, data)[:math.prod(shape)])
    return summary(shape, np.frombuffer(data, NUMPY_NAMES.get(kind[0], kind[0]) + kind[1:]))


def check_numpy(source, dense):
    with mounted(source, "view=npy,dequant=f32") as root:
        absent = skipped(root)
        loaded = {str(path.relative_to(root)): summary_of_file(path)
                  for path in root.rglob("*.npy") if path.is_file()}
    assert all("." in dense[name][0] for name in absent.keys() & dense.keys())
    expected = {f"{name}.npy": summary_of_tensor(*dense[name]) for name in dense.keys() - absent}
    assert sorted(loaded.values()) == sorted(expected.values())
    assert all(loaded[path] == expected[path] for path in loaded if "%" not in path)


def further_models():
    """Every file under MODELS that is a sound model, or a part of one."""
    folder = os.environ.get("MODELS")
    paths = sorted(Path(folder).absolute().rglob("*")) if folder else []
    return [pytest.param(path, id=str(path.relative_to(Path(folder).absolute())))
            for path in paths
            if path.is_file() and run("verify", path, status=None).returncode == 0]


@pytest.mark.parametrize("source", [pytest.param(None, id="generated"), *further_models()])
def test_safetensors_and_numpy_load_every_dense_tensor(source):
    if not source:
        library("write_llama", source := "tiny.gguf")
    dense = dense_tensors(source)
    check_safetensors(source, dense)
    check_numpy(source, dense)
