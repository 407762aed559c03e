"""Loading a model through a view, beside loading its file. Run it as root and as a user."""

import contextlib
import json
import mmap
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import inputs
from bench.measure import (GIB, PROGRAMS, TIMEOUT, Pass, Row, cached_bytes, chill, command, expect,
                           take_turns, timed, warm)
from support import mounted, status

Loader = Callable[[Path], tuple[float, Any]]
"""Returns the seconds that it took, and something that depends on the bytes."""

IS_ROOT = os.geteuid() == 0
WHO = "" if IS_ROOT else ", as a user"
COLD, CACHED = "the file, cold", "the file, cached"


@contextlib.contextmanager
def python_loaders() -> Iterator[Callable[[str, Path], tuple[float, Any]]]:
    with subprocess.Popen([PROGRAMS / "python", "-I", "-B", Path(__file__).with_name("loaders.py")],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as python:
        def ask(function: str, path: Path) -> tuple[float, Any]:
            print(json.dumps([function, str(path)]), file=python.stdin, flush=True)
            return tuple(json.loads(python.stdout.readline()))
        yield ask


def first_token(path: Path) -> tuple[float, bytes]:
    start = time.perf_counter()
    done = subprocess.run(["timeout", str(TIMEOUT), PROGRAMS / "llama-simple", "-m", path, "-n",
                           "1", "a"], stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def bare_mapping(path: Path) -> tuple[float, int]:
    start = time.perf_counter()
    total = int(np.memmap(path, np.uint8, "r")[::mmap.PAGESIZE].sum())
    return time.perf_counter() - start, total


def rehearse_in_turns(*sides: Pass) -> list[list[float]]:
    """Each pass runs twice, and the second counts. It gets the very pages that the first has freed,
    which a virtual machine cannot have given back to its host yet."""
    return take_turns(*(lambda side=side: (side(), side())[1] for side in sides))


class Contest:
    """One loader and one model. Each pass through a view has a new mount."""

    def __init__(self, name: str, load: Loader, source: Path) -> None:
        self.name, self.load, self.source = name, load, source
        self.size = source.stat().st_size
        self.wanted = load(source)[1]
        self.page_cache: list[float] = []

    def checked(self, path: Path) -> float:
        seconds, result = self.load(path)
        expect(result, self.wanted)
        return seconds

    def plain(self, prepare: Callable[[Path], None]) -> float:
        prepare(self.source)
        return self.checked(self.source)

    def viewed(self, prepare: Callable[[Path], None], options: str) -> float:
        prepare(self.source)
        whole = self.source.parent if self.source.suffix == ".safetensors" else self.source
        with mounted(whole, f"view=source,{options}") as root:
            seconds = self.checked(root / self.source.name)
            self.page_cache.append(cached_bytes([self.source, root / self.source.name]) / self.size)
        return seconds

    def cold(self, target: float = 0.8) -> Iterator[Row]:
        itself, ours = rehearse_in_turns(partial(self.plain, chill),
                                         partial(self.viewed, chill, ""))
        yield Row(f"{self.name} through a view, cold{WHO}", COLD, ours, itself, target, self.size,
                  remark=f"page cache {max(self.page_cache):.2f} times the model")

    def cached(self, shortcuts: list[str]) -> Iterator[Row]:
        itself, ordinary, *ours = rehearse_in_turns(
            partial(self.plain, warm),
            *(partial(self.viewed, warm, way) for way in ["", *shortcuts]))
        yield Row(f"{self.name} through a view, cached{WHO}", CACHED, ordinary, itself, None,
                  self.size)
        for way, seconds in zip(shortcuts, ours):
            yield Row(f"{self.name} through a view, cached, `{way}`{WHO}", CACHED, seconds, itself,
                      0.95, self.size)


def can_pass_through(source: Path) -> bool:
    with mounted(source, "view=source,passthrough") as root:
        route = status(root)["reading"]["files"]["unchanged"]
    if route["path"] != "passthrough":
        print(f"not measured: {route['why']}")
    return route["path"] == "passthrough"


def cold_cat(source: Path, options: str | None) -> Pass:
    def one_pass() -> float:
        chill(source)
        if options is None:
            return timed(command, "cat", source)
        with mounted(source, options) as root:
            return timed(command, "cat", root / "w")
    return one_pass


def loading() -> Iterator[Row]:
    if not (PROGRAMS / "llama-simple").exists():
        print("not measured: loading needs the real programs; see `make interop-env`")
        return
    with python_loaders() as ask:
        folder = inputs.make_once("transformer", partial(ask, "write_transformer"))
        llama = inputs.make_once("llama", lambda path: (path.mkdir(),
                                                        ask("write_llama", path / "model.gguf")))
        model = folder / "model.safetensors"
        shortcuts = ["links", "passthrough"] if can_pass_through(model) else ["links"]
        for name, load, source in [("`load_file`", partial(ask, "load_file"), model),
                                   ("`from_pretrained`", partial(ask, "from_pretrained"), model),
                                   ("llama.cpp's first token", first_token, llama / "model.gguf")]:
            contest = Contest(name, load, source)
            yield from contest.cold(0.7 if name == "`from_pretrained`" else 0.8)
            yield from contest.cached(shortcuts)
        yield from Contest("a bare mapping", bare_mapping, model).cold()
    seconds = rehearse_in_turns(*(cold_cat(inputs.big_safetensors(), options)
                                  for options in ("ro", None)))
    yield Row(f"`cat` of a 1 GiB tensor, cold{WHO}", COLD, *seconds, 0.7, GIB)


GROUPS = [loading]
