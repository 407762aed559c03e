"""Making and reading a delta of a real fine-tune, beside zstd --patch-from."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import inputs
from bench.measure import PROGRAMS, TIMEOUT, Row, command, take_turns, timed, warm
from bench.quantizing import written
from support import ZTFS

BASE, TUNED = "HuggingFaceTB/SmolLM2-135M", "HuggingFaceTB/SmolLM2-135M-Instruct"
DOWNLOAD = "import sys, huggingface_hub as h; print(h.hf_hub_download(sys.argv[1], sys.argv[2]))"


def download(repository: str) -> Path:
    words = [PROGRAMS / "python", "-c", DOWNLOAD, repository, "model.safetensors"]
    return Path(subprocess.check_output(words, text=True, timeout=TIMEOUT).strip()).resolve()


def write_step(base: Path, path: Path) -> None:
    """One in a hundred of the bf16 values moves to its neighbour."""
    data, rng = np.fromfile(base, "u1"), np.random.default_rng(1)
    values = data[8 + int(data[:8].view("<u8")[0]):].view("<u2")
    moved = rng.choice(values.size, values.size // 100, replace=False)
    values[moved] += rng.choice(np.array([1, 0xffff], "<u2"), moved.size)
    data.tofile(path)


def deltas() -> Iterator[Row]:
    base, tuned = download(BASE), download(TUNED)
    step = inputs.make_once("smollm2-step.safetensors", partial(write_step, base))
    ours, theirs = inputs.FOLDER / "delta.zt", inputs.FOLDER / "patch.zst"
    size, zstd = tuned.stat().st_size, ("zstd", "-q", "--long=31", f"--patch-from={base}")
    for work, model, most, targets in (("SmolLM2-135M's Instruct", tuned, 48, (2.0, 1.5)),
                                       ("a step that moves 1% of it", step, 1.5, (None, None))):
        warm(base)
        warm(model)
        seconds = take_turns(partial(written, ours, ZTFS, "delta", base, model, ours),
                             partial(written, theirs, *zstd, "-T2", model, "-o", theirs))
        shares = [100 * path.stat().st_size / size for path in (ours, theirs)]
        yield Row(f"making a delta of {work}", "zstd -T2 --patch-from", *seconds, targets[0], size,
                  remark=f"{shares[0]:.2f}% of the model (target {most}%), and {shares[1]:.1f}%")
        read = ZTFS, "cat", "-o", f"add={ours},view=source", base, base.name
        command("bash", "-c", 'cmp "$0" <("$@")', model, *read)
        seconds = take_turns(partial(timed, command, *read),
                             partial(timed, command, *zstd, "-dc", theirs))
        yield Row(f"reading {work} through its delta", "zstd -d --patch-from", *seconds, targets[1],
                  size)
    ours.unlink()
    theirs.unlink()


GROUPS = [deltas]
