"""The Python module and its peers, in the Python that has them. It is asked as loaders.py is."""

import json
import logging
import sys
import time
from collections.abc import Iterable
from typing import Any

import gguf
import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
import ztensor.numpy

import ztfs

TENSORS, SHAPE = 32, (2048, 4096)  # 512 MiB of f16


def write(folder: str) -> None:
    rng = np.random.default_rng(1)
    arrays = {f"w{i}": rng.standard_normal(SHAPE, np.float32).astype("f2") for i in range(TENSORS)}
    safetensors.numpy.save_file(arrays, f"{folder}/m.safetensors")
    torch.save({name: torch.from_numpy(array) for name, array in arrays.items()}, f"{folder}/m.pt")
    np.savez(f"{folder}/m.npz", **arrays)
    writer = gguf.GGUFWriter(f"{folder}/m.gguf", "bench")
    for name, array in arrays.items():
        writer.add_tensor(name, array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def use(tensors: Iterable[Any]) -> int:
    """Some loaders map the file, so nothing is loaded until it is read."""
    arrays = (each.view(torch.int16).numpy() if torch.is_tensor(each) else each for each in tensors)
    return sum(int(array.reshape(-1).view(np.int16).sum(dtype=np.int16)) for array in arrays)


LOADERS = {
    "ztfs": lambda path, options="": ztfs.load_file(path, "pt", options=options).values(),
    "ztfs, NumPy": lambda path: ztfs.load_file(path).values(),
    "ztfs, mapped": lambda path: ztfs.load_file(path, mmap=True).values(),
    "safetensors": lambda path: safetensors.torch.load_file(path).values(),
    "safetensors, NumPy": lambda path: safetensors.numpy.load_file(path).values(),
    "`torch.load`": lambda path: torch.load(path).values(),
    "numpy": lambda path: list(np.load(path).values()),
    "gguf": lambda path: [tensor.data for tensor in gguf.GGUFReader(path).tensors],
    "ztensor": lambda path: ztensor.numpy.load_file(path).values(),
}

logging.getLogger("ztfs").setLevel(logging.ERROR)
for line in sys.stdin:
    function, *arguments = json.loads(line)
    start = time.perf_counter()
    loaded = write(*arguments) if function == "write" else LOADERS[function](*arguments)
    result = use(loaded or [])
    seconds = time.perf_counter() - start
    del loaded
    print(json.dumps([seconds, result]), flush=True)
