"""Quantizing real weights, beside llama-quantize."""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import inputs
from bench.measure import PROGRAMS, TIMEOUT, Row, command, take_turns, timed, warm
from support import ROOT, ZTFS

TARGETS = {"q8_0": 1.0, "q4_k": 1.0, "q5_k": None, "q6_k": None}


def ask(*words: object) -> list[dict[str, float]]:
    script = ROOT / "tests/interop/numeric_programs.py"
    return json.loads(subprocess.check_output(
        [PROGRAMS / "python", "-I", "-B", script, *map(str, words)], timeout=TIMEOUT))


def written(out: Path, *words: object) -> float:
    """Only ztfs waits for the disk by itself."""
    out.unlink(missing_ok=True)
    return timed(command, *words) + timed(command, "sync", out)


def quantizing() -> Iterator[Row]:
    if not (PROGRAMS / "llama-quantize").exists():
        print("not measured: quantizing needs llama-quantize; see `make interop-env`")
        return
    source = inputs.make_once("distilgpt2.gguf", lambda path: ask("write_real_weights", path, 1))
    ours, theirs = inputs.FOLDER / "cast.gguf", inputs.FOLDER / "quantized.gguf"
    quietly = "sh", "-c", 'exec "$@" 2>/dev/null', "sh"
    warm(source)
    for kind, target in TARGETS.items():
        seconds = take_turns(
            partial(written, ours, ZTFS, "convert", "-o", f"cast={kind}", source, ours),
            partial(written, theirs, *quietly, PROGRAMS / "llama-quantize", "--pure", source,
                    theirs, kind, len(os.sched_getaffinity(0))))
        our_errors, their_errors = ask("errors", source, ours, theirs)
        ratios = [our_errors[name] / error for name, error in their_errors.items()]
        yield Row(f"distilgpt2's bf16 matrices to {kind.upper()}", "llama-quantize", *seconds,
                  target, source.stat().st_size,
                  remark=f"{statistics.mean(ratios):.3f} times its RMS error, "
                         f"at worst {max(ratios):.3f}")
    ours.unlink()
    theirs.unlink()


GROUPS = [quantizing]
