"""A folder of 10,000 models in one mount."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import inputs
from bench.measure import MIB, Pass, Row, command, expect, take_turns
from fixtures import many
from support import ZTFS, mount_point, mounted, server_memory, status

COUNT = 10_000
LAYOUTS: dict[str, Callable[[int], str]] = {
    "in one folder": lambda number: f"{number}.pt",
    "each in a folder": lambda number: f"{number}/model.pt"}


def folder_of(layout: str) -> Path:
    return inputs.make_once(f"models-{layout.replace(' ', '-')}", lambda path: many.models(
        path, *map(LAYOUTS[layout], range(COUNT))))


def mounting(layout: str) -> Pass:
    def one_pass() -> float:
        folder = folder_of(layout)
        with mount_point() as point:
            start = time.perf_counter()
            command(ZTFS, folder, point)
            seconds = time.perf_counter() - start
            command(ZTFS, "umount", point)
        return seconds
    return one_pass


def read_all(root: Path, layout: str, suffix: str) -> float:
    start = time.perf_counter()
    for name in map(LAYOUTS[layout], range(COUNT)):
        with open(root / Path(name).with_suffix(suffix), "rb") as file:
            expect(name.encode() in file.read(), True)
    return time.perf_counter() - start


@contextlib.contextmanager
def watched(layout: str, memory: list[float], descriptors: list[int]) -> Iterator[Path]:
    with mounted(folder_of(layout), "view=safetensors") as root:
        yield root
        memory.append(server_memory(root, "VmHWM"))
        descriptors.append(len(os.listdir(f"/proc/{status(root)['pid']}/fd")))


def models() -> Iterator[Row]:
    for layout in LAYOUTS:
        yield Row(f"mount 10,000 models, {layout}", "100 ms", *take_turns(mounting(layout)),
                  [0.1], 1.0)
    memory, descriptors = [], []
    for layout in LAYOUTS:
        with watched(layout, memory, descriptors) as root:
            ours = read_all(root, layout, ".safetensors")
        yield Row(f"read 10,000 pickles as safetensors, {layout}", "the files themselves", [ours],
                  [read_all(folder_of(layout), layout, ".pt")], None)
    yield Row("peak memory for that", "48 MiB", [max(memory)], [48 * MIB], 1.0, is_memory=True,
              remark=f"{max(descriptors)} descriptors")


GROUPS = [models]
