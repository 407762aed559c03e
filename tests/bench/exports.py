"""Exporting, and editing a key of a large model. Every export ends with its bytes on the disk."""

import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import inputs
from bench.measure import (GIB, KIB, MIB, Row, command, digest, expect, prime, take_turns, timed,
                           warm)
from bench.writes import scratch
from fixtures import gguf, safetensors
from support import ZTFS, mount_point, mounted

MATRICES, SIDE, RANK = 32, 4096, 16


@inputs.kept("matrices.safetensors")
def matrices(path: Path) -> None:
    """1 GiB of bf16."""
    pieces = inputs.bits(inputs.big_files() / "w").view("u1").reshape(MATRICES, -1)
    safetensors.write(path, {f"l{i}.weight": safetensors.Tensor("BF16", (SIDE, SIDE), piece.data)
                             for i, piece in enumerate(pieces)})


@inputs.kept("matrices-adapter")
def adapter(path: Path) -> None:
    rng = np.random.default_rng(1)
    safetensors.write(path / "adapter_model.safetensors", {
        f"base_model.model.l{i}.lora_{half}.weight": rng.normal(0, 0.02, shape).astype("f4")
        for i in range(MATRICES) for half, shape in {"A": (RANK, SIDE), "B": (SIDE, RANK)}.items()})
    (path / "adapter_config.json").write_text(
        f'{{"peft_type": "LORA", "r": {RANK}, "lora_alpha": {RANK}}}')


def peak_memory(*words: object) -> int:
    """Mapped pages of the source count too. GNU time is small, so its own hide nothing."""
    report = subprocess.run(["time", "-f", "%M", *map(str, words)], stderr=subprocess.PIPE,
                            check=True).stderr
    return int(report.split()[-1]) * KIB


def export_rows(work: str, steps: str, name: str, target: float | None) -> Iterator[Row]:
    source = matrices()
    words = [ZTFS, "convert", "-o", f"cache=16M,{steps}", source]
    with mounted(source, f"{steps},view={name.split('.')[1]}") as root:
        wanted = digest(root / name)

    def ours() -> float:
        with scratch() as folder:
            prime(2 * GIB)
            seconds = timed(command, *words, folder / name)
            expect(digest(folder / name), wanted)
        return seconds

    def theirs() -> float:
        with scratch() as folder:
            prime(2 * GIB)
            return timed(command, "sh", "-c", 'cp "$0" "$1" && sync', source, folder)

    warm(source)
    yield Row(work, "`cp` and `sync`", *take_turns(ours, theirs), target, GIB)
    with scratch() as folder:
        peak = peak_memory(*words, folder / name)
    yield Row("peak memory of that export", "64 MiB and a cache of 16", [peak], [80 * MIB], 1.0,
              is_memory=True)


def export() -> Iterator[Row]:
    yield from export_rows("export 1 GiB as GGUF", "noconfig", "model.gguf", 0.9)


def export_merged() -> Iterator[Row]:
    yield from export_rows("export 1 GiB with a LoRA of rank 16", f"lora={adapter()}",
                           "model.safetensors", None)


def write_giant(path: Path) -> None:
    """A sparse 50 GB, with a vocabulary of 150,000 tokens."""
    tokens = [f"token{i}" for i in range(150_000)]
    size = gguf.size_of("q8_0", (8192, 8192))
    tensor = gguf.Tensor("q8_0", (8192, 8192), safetensors.Sparse(size, {}))
    gguf.write(path, {f"blk.{i}.weight": tensor for i in range(50 * 10**9 // size)}, {
        "general.architecture": "llama", "tokenizer.chat_template": "old",
        "tokenizer.ggml.tokens": tokens, "tokenizer.ggml.merges": [f"{t} s" for t in tokens],
        "tokenizer.ggml.token_type": np.ones(len(tokens), "i4")})


def set_template() -> Iterator[Row]:
    source = inputs.make_once("giant.gguf", write_giant)
    overlay = source.with_name("giant.gguf.overlay.zt")

    def set_key() -> float:
        overlay.unlink(missing_ok=True)
        return timed(command, ZTFS, "set", source, "tokenizer.chat_template", "{{ new }}")

    def mount(point: Path) -> float:
        seconds = timed(command, ZTFS, "-o", "view=source", source, point)
        with open(point / source.name, "rb") as file:
            expect(b"{{ new }}" in file.read(KIB), True)
            expect(os.fstat(file.fileno()).st_size > 49 * 10**9, True)
        command(ZTFS, "umount", point)
        return seconds

    with mount_point() as point:
        setting, mounting = take_turns(set_key, partial(mount, point))
    yield Row("`ztfs set` on 50 GB with 150,000 tokens", "1 s", setting, [1.0], 1.0)
    yield Row("mounting that with `view=source`", "1 s", mounting, [1.0], 1.0)


GROUPS = [export, export_merged, set_template]
