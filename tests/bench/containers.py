"""Reading tensors that lie within archives."""

import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import inputs
from bench.inputs import ENCODED_SIZE
from bench.measure import Pass, Row, read_through, take_turns, timed, warm
from support import mounted


@inputs.kept("plain.tar")
def plain_tar(path: Path) -> None:
    with tarfile.open(path, "w:") as tar:
        tar.add(inputs.plain_safetensors(), "model.safetensors")


@inputs.kept("fortran.npz")
def deflated_fortran(path: Path) -> None:
    with open(path, "wb") as file:
        np.savez_compressed(file, w=np.asfortranarray(inputs.plain_matrix()))


def first_read(source: Path, options: str = "") -> Pass:
    return read_through(partial(mounted, source, options), "w",
                        inputs.digest_of(inputs.plain_files()), partial(warm, source))


def archived() -> Iterator[Row]:
    yield Row("a tensor within a tar archive", "the same file unpacked",
              *take_turns(first_read(plain_tar()), first_read(inputs.plain_safetensors())),
              0.9, ENCODED_SIZE)


def spilled() -> Iterator[Row]:
    source = deflated_fortran()
    yield Row("deflated Fortran-order npz, 20 times the cache", "NumPy, all in memory",
              *take_turns(first_read(source, f"cache={ENCODED_SIZE // 20}"),
                          partial(timed, lambda: np.ascontiguousarray(np.load(source)["w"]))),
              None, ENCODED_SIZE)


GROUPS = [archived, spilled]
