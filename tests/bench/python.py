"""The Python module, beside each format's own library and beside a mount."""

import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench import inputs, merging
from bench.loading import rehearse_in_turns
from bench.measure import PROGRAMS, Pass, Row, chill, expect, take_turns, warm
from support import BUILD, mounted

Ask = Callable[..., tuple[float, Any]]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(BUILD / "python"), "PYTHONDONTWRITEBYTECODE": ""}
PEERS = {"pt": ["`torch.load`", "ztensor"], "npz": ["numpy", "ztensor"],
         "gguf": ["gguf", "ztensor"]}


@contextlib.contextmanager
def loaders() -> Iterator[Ask]:
    script = Path(__file__).with_name("python_loaders.py")
    with subprocess.Popen([PROGRAMS / "python", "-P", "-B", script], env=ENVIRONMENT, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        def ask(*words: object) -> tuple[float, Any]:
            print(json.dumps(list(map(str, words))), file=python.stdin, flush=True)
            return tuple(json.loads(python.stdout.readline()))
        yield ask


def contest(ask: Ask, work: str, path: Path, prepare: Callable[[Path], None], ours: str,
            peers: list[str]) -> Iterator[Row]:
    wanted = ask(peers[0], path)[1]

    def one_pass(loader: str) -> float:
        prepare(path)
        seconds, result = ask(loader, path)
        expect(result, wanted)
        return seconds
    own, *theirs = rehearse_in_turns(*(partial(one_pass, loader) for loader in [ours, *peers]))
    for peer, seconds in zip(peers, theirs):
        yield Row(work, peer, own, seconds, 1.0, path.stat().st_size)


def with_a_lora(ask: Ask) -> Row:
    base, step = merging.llama(merging.LAYERS, 1), f"lora={merging.adapter(merging.LAYERS)}"
    wanted = ask("ztfs", base, step)[1]

    def through_a_mount() -> float:
        with mounted(base, f"{step},view=source") as root:
            seconds, result = ask("safetensors", root / merging.WEIGHTS)
        expect(result, wanted)
        return seconds
    seconds = rehearse_in_turns(lambda: ask("ztfs", base, step)[0], through_a_mount)
    return Row("Python: a model with a LoRA, into torch", "safetensors through a mount", *seconds,
               1.5, (base / merging.WEIGHTS).stat().st_size)


def importing() -> Pass:
    script = ("import time, numpy; start = time.perf_counter(); import ztfs;"
              " print(time.perf_counter() - start)")
    return lambda: float(subprocess.check_output([PROGRAMS / "python", "-c", script],
                                                 env=ENVIRONMENT))


def python() -> Iterator[Row]:
    if not (PROGRAMS / "torchrun").exists():
        print("not measured: the Python module's peers are missing; see `make interop-env`")
        return
    with loaders() as ask:
        folder = inputs.make_once("arrays", lambda path: (path.mkdir(), ask("write", path)))
        for state, prepare in ("cold", chill), ("cached", warm):
            for kind, suffix in ("torch", ""), ("NumPy", ", NumPy"):
                yield from contest(ask, f"Python: safetensors into {kind}, {state}",
                                   folder / "m.safetensors", prepare, f"ztfs{suffix}",
                                   [f"safetensors{suffix}"])
        for suffix, peers in PEERS.items():
            yield from contest(ask, f"Python: a .{suffix}, cached", folder / f"m.{suffix}", warm,
                               "ztfs, NumPy", peers)
        for suffix in "pt", "npz":
            yield from contest(ask, f"Python: a .{suffix}, cached, `mmap=True`",
                               folder / f"m.{suffix}", warm, "ztfs, mapped", ["ztensor"])
        yield with_a_lora(ask)
    importing()()  # which compiles the module
    yield Row("`import ztfs`, after NumPy", "30 ms", *take_turns(importing(), lambda: 0.03), 1.0)


GROUPS = [python]
