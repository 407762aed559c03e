"""Mounting: how its time and memory grow with the model."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import onnx
import onnx.numpy_helper

from bench import inputs
from bench.measure import GIB, KIB, MIB, Pass, Row, command, expect, take_turns, timed
from fixtures import gguf, pytorch, safetensors
from fixtures.computed import write_model, write_peft
from support import ZTFS, mount_point, mounted, server_memory

MANY = 100_000
VALUES = np.arange(8, dtype=np.float32)

Tensors = dict[str, np.ndarray]


def name_of(number: int) -> str:
    return f"layers.{number // 100}.experts.{number % 100}.weight"


def write_zt(path: Path, tensors: Tensors) -> None:
    command(ZTFS, "convert", "--align", 4096, many("safetensors", len(tensors)), path)


def write_npz(path: Path, tensors: Tensors) -> None:
    with open(path, "wb") as file:
        np.savez(file, **tensors)


def write_pytorch(path: Path, tensors: Tensors) -> None:
    path.write_bytes(pytorch.save({name: pytorch.tensor(array.copy())
                                   for name, array in tensors.items()}))


def write_hdf5(path: Path, tensors: Tensors) -> None:
    with h5py.File(path, "w") as file:
        file.update(tensors)


def write_chunks(path: Path, tensors: Tensors) -> None:
    with h5py.File(path, "w") as file:
        file[name_of(0)] = VALUES
        file.create_dataset("chunked", data=np.stack(list(tensors.values())), chunks=(1, 8))


def write_onnx(path: Path, tensors: Tensors) -> None:
    graph = onnx.helper.make_graph([], "many", [], [], [
        onnx.numpy_helper.from_array(array, name) for name, array in tensors.items()])
    path.write_bytes(onnx.helper.make_model(graph).SerializeToString())


def write_image(path: Path, tensors: Tensors) -> None:
    """The same names as the mount shows: a sidecar beside each tensor."""
    with mounted(many("safetensors", len(tensors)), "ro") as root:
        inputs.squash(root, path, "-noI", "-noD", "-noF", "-e", ".ztfs")


WRITERS: dict[str, Callable[[Path, Tensors], object]] = {
    "zt": write_zt, "safetensors": safetensors.write, "gguf": gguf.write, "npz": write_npz,
    "pt": write_pytorch, "h5": write_hdf5, "chunks.h5": write_chunks, "onnx": write_onnx,
    "squashfs": write_image}


def many(kind: str, count: int) -> Path:
    return inputs.make_once(f"many-{count}.{kind}", lambda path: WRITERS[kind](
        path, {name_of(number): VALUES for number in range(count)}))


def mount_then(use: Callable[[Path], object], *words: object) -> Pass:
    def one_pass() -> float:
        with mount_point() as point:
            start = time.perf_counter()
            command(*words, point)
            use(point)
            seconds = time.perf_counter() - start
            # Unlike a lazy unmount, this leaves no teardown running into the next pass.
            command(*([ZTFS, "umount"] if words[0] == ZTFS else ["fusermount3", "-u"]), point)
        return seconds
    return one_pass


def read_first(root: Path) -> None:
    expect((root / name_of(0)).read_bytes(), VALUES.tobytes())


def listing() -> Iterator[Row]:
    long_list = partial(command, "ls", "-l")
    yield Row("mount, then `ls -l`, 100,000 tensors", "squashfuse_ll", *take_turns(
        mount_then(long_list, ZTFS, many("safetensors", MANY)),
        mount_then(long_list, "squashfuse_ll", many("squashfs", MANY))), 1.0)


def mounting() -> Iterator[Row]:
    tokens = [f"Ġtoken{number}" for number in range(150_000)]
    vocabulary = inputs.make_once("vocabulary.gguf", lambda path: gguf.write(
        path, {name_of(0): VALUES},
        {"tokenizer.ggml.tokens": tokens, "tokenizer.ggml.merges": [f"{t} s" for t in tokens],
         "tokenizer.ggml.token_type": np.ones(len(tokens), np.int32)}))
    yield Row("mount a GGUF of 150,000 tokens, read a tensor", "`python3 -c 'import numpy'`",
              *take_turns(mount_then(read_first, ZTFS, vocabulary),
                          partial(timed, command, sys.executable, "-c", "import numpy")), 1.0)

    def with_filler(size: int) -> Pass:
        filler = safetensors.Tensor("U8", (size,), safetensors.Sparse(size, {}))
        return mount_then(read_first, ZTFS, inputs.make_once(
            f"sparse-{size}.safetensors",
            lambda path: safetensors.write(path, {name_of(0): VALUES, "filler": filler})))
    yield Row("mount a sparse 100 GB model, read a tensor", "a 1 MiB model",
              *take_turns(with_filler(100 * GIB), with_filler(MIB)), 0.9)


def growth() -> Iterator[Row]:
    used = []
    for kind in [kind for kind in WRITERS if kind != "squashfs"]:
        large, small = take_turns(mount_then(read_first, ZTFS, many(kind, MANY)),
                                  mount_then(read_first, ZTFS, many(kind, MANY // 10)))
        what = "chunks, .h5" if kind == "chunks.h5" else f"tensors, .{kind}"
        yield Row(f"mount 100,000 {what}", "12 times the time for 10,000", large,
                  [12 * seconds for seconds in small], 1.0)
        with mounted(many(kind, MANY)) as root:
            os.listdir(root)
            used.append(server_memory(root, "RssAnon"))
    yield Row("memory for 100,000 tensors, in the costliest format", "16 MiB + 1 KiB a tensor",
              [max(used)], [16 * MIB + MANY * KIB], 1.0, is_memory=True)


def reopening() -> Iterator[Row]:
    def reopen(root: Path) -> None:
        for _ in range(200):
            os.close(os.open(root / "model.safetensors", os.O_RDONLY))

    options = "view=safetensors,prefetch=0"  # or each open would read all of the small model
    for kind, which in ("safetensors", ""), ("zt", " with checksums"):
        with mounted(many(kind, 90_000), options) as large, \
                mounted(many(kind, 900), options) as small:
            yield Row(f"open and close a one-file view of 90,000 tensors{which}", "one of 900",
                      *take_turns(partial(timed, reopen, large), partial(timed, reopen, small)),
                      0.5)


def write_experts(folder: Path) -> None:
    """45,000 weights of FP8 with their scales, and an adapter for them all."""
    def zeros(kind: str, width: int, *shape: int) -> safetensors.Tensor:
        return safetensors.Tensor(kind, shape, safetensors.Sparse(width * math.prod(shape), {}))

    modules = [name_of(number).removesuffix(".weight") for number in range(45_000)]
    weight = {"weight": zeros("F8_E4M3", 1, 64, 128), "weight_scale": zeros("F32", 4, 1)}
    factors = {"lora_A.weight": zeros("BF16", 2, 2, 128), "lora_B.weight": zeros("BF16", 2, 64, 2)}
    for write, name, tensors in (write_model, "base", weight), (write_peft, "adapter", factors):
        write(str(folder / name),
              {f"{module}.{key}": value for module in modules for key, value in tensors.items()})


def three_steps() -> Iterator[Row]:
    """With the cache that a container of 512 MiB gets by default."""
    folder = inputs.make_once("experts", write_experts)
    steps = f"dequant=bf16,lora={folder}/adapter,mix={folder}/base"
    with mounted(folder / "base", f"{steps},view=safetensors,cache=64M") as root:
        command("dd", f"if={root}/model.safetensors", "of=/dev/null", "bs=1M", "status=none")
        yield Row("memory for 90,000 tensors with `dequant=`, `lora=` and `mix=`", "512 MiB",
                  [server_memory(root, "VmHWM")], [512 * MIB], 1.0, is_memory=True)


GROUPS = [listing, mounting, growth, reopening, three_steps]
