"""What a commit costs those who only read."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench import inputs
from bench.measure import TIMEOUT, Row, expect, take_turns
from bench.scaling import MANY, VALUES, many, mount_then, name_of, read_first
from fixtures import safetensors
from support import ZTFS, mounted, server_memory


def longest_lookup(replacement: Path) -> float:
    """While one commit replaces every tensor, all of which the kernel has looked up."""
    with tempfile.TemporaryDirectory(dir=inputs.FOLDER) as folder, \
            mounted(many("safetensors", MANY), f"overlay={folder}/overlay.zt") as root:
        os.listdir(root)
        longest = 0.0
        with subprocess.Popen(["timeout", str(TIMEOUT), "cp", replacement, root / "staging"]) as cp:
            while cp.poll() is None:
                start = time.perf_counter()
                os.path.exists(root / "absent")
                longest = max(longest, time.perf_counter() - start)
                time.sleep(0.001)
        expect((root / name_of(MANY - 1)).read_bytes(), (VALUES + 1).tobytes())
    return longest


def memory_after_commits(keep_open: bool) -> float:
    with tempfile.TemporaryDirectory(dir=inputs.FOLDER) as folder, \
            mounted(shutil.copy(many("zt", 30_000), folder)) as root:
        files = []
        for name in map(name_of, range(100)):
            if keep_open:
                files.append(open(root / name, "rb"))
            (root / "staging" / name).write_bytes((VALUES + 1).tobytes())
        used = server_memory(root, "RssAnon")
        for file in files:
            with file:
                expect(file.read(), VALUES.tobytes())
    return used


def commits() -> Iterator[Row]:
    replacement = inputs.make_once("replacement.safetensors", lambda path: safetensors.write(
        path, {name_of(number): VALUES + 1 for number in range(MANY)}))
    yield Row("longest lookup while a commit replaces 100,000 tensors", "mounting them",
              *take_turns(lambda: longest_lookup(replacement),
                          mount_then(read_first, ZTFS, many("safetensors", MANY))), 0.5)
    yield Row("memory after 100 commits to 30,000 tensors, with the replaced files open",
              "with none open", [memory_after_commits(True)], [memory_after_commits(False)], 0.5,
              is_memory=True)


GROUPS = [commits]
