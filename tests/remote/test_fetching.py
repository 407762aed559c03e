"""Files that are fetched on demand: nothing is read before it is asked for, and little is asked."""
import io
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from fixtures import containers, gguf, npz, onnx_wire as wire, pytorch, safetensors, zt
from support import SEED, TIMEOUT, ZTFS

WANTED = np.random.default_rng(SEED).integers(0, 999, (1000, 320)).astype("f4")
BALLAST = np.random.default_rng(SEED).integers(0, 256, 16 << 20, "u1").view("f4")
ARRAYS = {"a": BALLAST, "w": WANTED}
FLOAT, INT64, INT64_DATA, RAW_DATA = 1, 7, 7, 9


def torch_tensors(make=pytorch.tensor):
    return {name: make(array) for name, array in ARRAYS.items()}


def onnx(kind, values):
    return wire.model(wire.initializers(
        wire.tensor("a", FLOAT, BALLAST.shape, wire.string(RAW_DATA, BALLAST.tobytes())),
        wire.tensor("w", kind, [WANTED.nbytes // (8 if kind == INT64 else 4)], values)))


def hdf5():
    with h5py.File(content := io.BytesIO(), "w") as file:
        file.create_dataset("w", data=WANTED, compression="gzip")
    return content.getvalue()


def distributed():
    checkpoint = containers.Distributed()
    checkpoint.add_tensor("a", BALLAST, containers.grid(BALLAST, []))
    checkpoint.add_tensor("w", WANTED, containers.grid(WANTED, [], [100]))
    return containers.tarred(checkpoint.files())


FILES = {
    "m.safetensors": lambda: safetensors.encode(ARRAYS),
    "m.gguf": lambda: gguf.encode(ARRAYS),
    "big-endian.gguf": lambda: gguf.encode(ARRAYS, order=">"),
    "m.npz": lambda: npz.savez({**ARRAYS, "w": np.asfortranarray(WANTED)}),
    "deflated.npz": lambda: npz.savez(ARRAYS, deflate=True),
    "m.pt": lambda: pytorch.save(torch_tensors()),
    "legacy.pt": lambda: pytorch.save_legacy(torch_tensors()),
    "tar.pt": lambda: pytorch.tar(pytorch.tar_members(ARRAYS)),
    "m.pkl": lambda: pytorch.dumps(torch_tensors(pytorch.embedded), 4)[0],
    "m.onnx": lambda: onnx(FLOAT, wire.string(RAW_DATA, WANTED.tobytes())),
    "varints.onnx": lambda: onnx(INT64, wire.packed(INT64_DATA,
                                                    WANTED.view("i8").ravel().tolist())),
    "m.h5": hdf5,
    "arrays.pkl": lambda: pytorch.dumps(ARRAYS, 5)[0],
    "m.nemo": lambda: containers.tarred({"model_weights.ckpt": pytorch.save(torch_tensors()),
                                         "z": b"ztfs reads no such member"}),
    "m.keras": lambda: containers.zipped({"a": BALLAST.tobytes(), "model.weights.h5": hdf5()}),
    "m.pt2": lambda: containers.zipped(containers.exported_list(
        "weights", {name: containers.exported_entry(name, array) for name, array in ARRAYS.items()},
        {name: array.tobytes() for name, array in ARRAYS.items()})),
    "distributed.tar": distributed,
    "m.zt": lambda: zt.build({name: zt.dense(array.tobytes(), frame=1 << 18)
                              for name, array in ARRAYS.items()}),
    "v1.zt": lambda: zt.build_v1({name: zt.v1_dense(array.tobytes(), zstd=True)
                                  for name, array in ARRAYS.items()}),
}


def cat(path, **variables):
    return subprocess.run([f"{ZTFS}-sparse", "cat", "-o", "cache=16M", path, "w"],
                          env={**os.environ, **variables}, capture_output=True, timeout=TIMEOUT)


@pytest.mark.parametrize("path", FILES)
def test_one_tensor_is_read_without_the_others_and_a_failed_fetch_is_named(path):
    Path(path).write_bytes(FILES[path]())
    result = cat(path, FETCH_LOG="fetches")
    assert result.returncode == 0, result.stderr
    assert result.stdout == WANTED.tobytes()

    fetches = np.loadtxt("fetches", int)
    fetched = np.zeros(os.path.getsize(path), bool)
    for offset, length in fetches:
        fetched[offset:offset + length] = True
    assert fetched.sum() < 3 << 20

    for number in np.geomspace(1, len(fetches), 8, dtype=int) - 1:
        result = cat(path, FETCH_FAULT=str(number))
        if result.returncode == 0:  # a read ahead failed, and was tried again
            assert result.stdout == WANTED.tobytes()
        else:
            assert b"the fetch failed" in result.stderr
            assert WANTED.tobytes().startswith(result.stdout)
