"""Reading bytes that must be decoded."""

import os
import random
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import xxhash

from bench import inputs
from bench.inputs import ENCODED_SIZE
from bench.measure import (GIB, KIB, MIB, PROGRAMS, TIMEOUT, Pass, Row, command, digest, expect,
                           read, read_through, squashfuse, take_turns, timed, warm)
from bench.reads import Mount
from fixtures import gguf, quants
from support import mounted, server_memory

QUANTIZED_ELEMENTS = 64 * MIB
GGUF_PEER = """
import sys, time, gguf
tensor = gguf.GGUFReader(sys.argv[1]).tensors[0]
start = time.perf_counter()
gguf.dequantize(tensor.data, tensor.tensor_type)
print(time.perf_counter() - start)
"""


def decoded(source: Path) -> Pass:
    return read_through(partial(mounted, source), "w", inputs.digest_of(inputs.plain_files()),
                        partial(warm, source))


def random_reads(mount: Mount) -> float:
    offsets = random.Random(1).sample(range(0, ENCODED_SIZE, 4 * KIB), 2000)
    with mount() as root, open(root / "w", "rb", buffering=0) as file:
        pages: list[bytes] = []
        seconds = timed(pages.extend, (os.pread(file.fileno(), 4 * KIB, at) for at in offsets))
    plain = inputs.bits(inputs.plain_files() / "w").view("u1")
    expect(pages == [plain[at:at + 4 * KIB].tobytes() for at in offsets], True)
    return seconds


def zstd() -> Iterator[Row]:
    source, stream, image = inputs.zstd_zt(), inputs.zstd_stream(), inputs.zstd_image()
    for path in (source, stream, image):
        warm(path)
    yield Row("zstd tensor", "`zstd -dc`",
              *take_turns(decoded(source), partial(timed, command, "zstd", "-dc", stream)),
              1.2, ENCODED_SIZE)
    yield Row("2,000 random 4 KiB reads of a zstd tensor", "squashfuse_ll with zstd",
              *take_turns(partial(random_reads, partial(mounted, source)),
                          partial(random_reads, partial(squashfuse, image))), 1.0)


def deflate() -> Iterator[Row]:
    archive, chunked = inputs.deflated_npz(), inputs.gzip_hdf5()
    yield Row("deflated npz", "`unzip -p`",
              *take_turns(decoded(archive), partial(timed, command, "unzip", "-p", archive)),
              1.0, ENCODED_SIZE)
    with h5py.File(chunked) as file:
        yield Row("gzip-chunked HDF5", "h5py",
                  *take_turns(decoded(chunked), partial(timed, file["w"].__getitem__, ())),
                  1.0, ENCODED_SIZE)


def transposed() -> Iterator[Row]:
    source = inputs.big_fortran()
    matrix = np.load(source)
    wanted = xxhash.xxh3_64_hexdigest(np.ascontiguousarray(matrix).data)
    yield Row("transposed 1 GiB tensor", "`np.ascontiguousarray`",
              *take_turns(read_through(partial(mounted, source), "data", wanted,
                                       partial(warm, source)),
                          partial(timed, np.ascontiguousarray, matrix)), 0.5, GIB)


def memory() -> Iterator[Row]:
    cache = ENCODED_SIZE // 10
    peaks = []
    for source, name in [(inputs.zstd_zt(), "w"), (inputs.deflated_npz(), "w"),
                         (inputs.gzip_hdf5(), "w"), (inputs.big_fortran(), "data")]:
        with mounted(source, f"cache={cache}") as root:
            read(root / name, lambda _: peaks.append(server_memory(root, "RssAnon")))
    yield Row("peak memory, decoding tensors ten times the cache", "the cache + 64 MiB",
              [max(peaks)], [cache + 64 * MIB], 1.0, is_memory=True)


def dequantized() -> Iterator[Row]:
    python = PROGRAMS / "python"
    if not python.exists():
        print("not measured: dequantizing needs the gguf package; see `make interop-env`")
        return
    for kind in ("q4_k", "q8_0"):
        rows = 16
        blocks = quants.random_blocks(np.random.default_rng(1), kind, MIB, tame=True)
        source = inputs.make_once(f"{kind}.gguf", lambda path: gguf.write(path, {"w": gguf.Tensor(
            kind, (QUANTIZED_ELEMENTS // rows // 256, rows * 256),
            blocks * (QUANTIZED_ELEMENTS // MIB))}))
        values = inputs.make_once(f"{kind}.f32", lambda path: path.write_bytes(
            quants.dequantize(kind, blocks).tobytes() * (QUANTIZED_ELEMENTS // MIB)))
        ours = read_through(partial(mounted, source, "dequant=f32"), "w", digest(values),
                            partial(warm, source))
        yield Row(f"{kind.upper()} as f32", "the gguf package", *take_turns(ours, lambda: float(
            subprocess.check_output([python, "-Ic", GGUF_PEER, source], timeout=TIMEOUT))),
            3, 4 * QUANTIZED_ELEMENTS)


GROUPS = [zstd, deflate, transposed, dequantized, memory]
