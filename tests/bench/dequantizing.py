"""FP8 blocks to bf16, beside torch, on the linear layers of a synthetic llama.

torch's time leaves out starting Python and importing. Everything that is written is synced.
"""

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import inputs, merging
from bench.measure import PROGRAMS, TIMEOUT, Row, command, expect, prime, take_turns, timed, warm
from fixtures import safetensors
from support import ROOT, ZTFS

STEP = "dequant=bf16"


def write_fp8(folder: Path) -> None:
    rng = np.random.default_rng(1)
    codes = rng.integers(0, 256, merging.HIDDEN * merging.INNER, np.uint8)
    codes[codes % 128 == 127] = 0  # which would be NaN
    run = memoryview(codes.tobytes())
    tensors: dict[str, safetensors.Tensor | np.ndarray] = {}
    for module, (rows, columns) in merging.in_each_layer(merging.LINEAR, merging.LAYERS).items():
        tensors[f"{module}.weight"] = safetensors.Tensor("F8_E4M3", (rows, columns),
                                                         run[:rows * columns])
        tensors[f"{module}.weight_scale_inv"] = rng.random((rows // 128, columns // 128), "f") / 99
    safetensors.write(folder / merging.WEIGHTS, tensors, {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(
        {"quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}}))


def torch_seconds(*paths: Path) -> float:
    script = ROOT / "tests/interop/scheme_programs.py"
    return float(subprocess.check_output(
        [PROGRAMS / "python", "-I", "-B", script, "time_fp8", *paths], timeout=TIMEOUT))


def dequantizing() -> Iterator[Row]:
    if not (PROGRAMS / "python").exists():
        print("not measured: dequantizing needs torch; see `make interop-env`")
        return
    source = inputs.make_once(f"fp8-{merging.LAYERS}", write_fp8) / merging.WEIGHTS
    ours, theirs = inputs.FOLDER / "ours.safetensors", inputs.FOLDER / "theirs.safetensors"
    size = 2 * source.stat().st_size

    def prepare(out: Path) -> None:
        out.unlink(missing_ok=True)
        warm(source)
        prime(2 * size)

    def our_export() -> float:
        prepare(ours)
        return timed(command, ZTFS, "convert", "-o", STEP, source, ours)

    def their_export() -> float:
        prepare(theirs)
        return torch_seconds(source, theirs) + timed(command, "sync", theirs)

    exporting = take_turns(our_export, their_export)
    expect(subprocess.run([ZTFS, "diff", "-a", STEP, source, theirs], timeout=TIMEOUT,
                          stdout=subprocess.PIPE).stdout.split()[:2],
           [b"%d" % (merging.LAYERS * len(merging.LINEAR)), b"same,"])
    ours.unlink()
    theirs.unlink()
    warm(source)
    reading = take_turns(partial(timed, command, ZTFS, "cat", "-o", f"{STEP},view=safetensors",
                                 source, merging.WEIGHTS),
                         partial(torch_seconds, source))
    yield Row("FP8 blocks to bf16", "torch", *reading, 2.0, size, remark="neither keeps the result")
    yield Row("FP8 blocks to a bf16 file", "torch, safetensors", *exporting, None, size)


GROUPS = [dequantizing]
