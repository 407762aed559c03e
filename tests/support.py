"""Running ztfs and mounting with it, always under a timeout and never leaving a mount behind."""

import contextlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cbor2

ROOT = Path(__file__).resolve().parent.parent
ZTFS = Path(os.environ.get("ZTFS", ROOT / "build/ztfs")).resolve()
BUILD = ZTFS.parent
SANITIZED = "-fsanitize=" in (BUILD / "settings").read_text()
PYTHON_FOLDER = Path(sys.executable).parent
SEED = int(os.environ.get("ZTFS_SEED", "1"))
TIMEOUT = 60
MEMORY_CAP = 2 << 30

Result = subprocess.CompletedProcess


def cap_memory() -> None:
    """Sanitizers reserve terabytes up front, so there the cap is ASan's own, set in conftest."""
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def run(*args: object, status: int | None = 0, timeout: float = TIMEOUT, **kwargs: Any) -> Result:
    """Run ztfs under the memory cap. `stdout` is bytes and `stderr` is text."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        done = subprocess.run([ZTFS, *map(str, args)], stdin=subprocess.DEVNULL, stdout=out,
                              stderr=err, timeout=timeout, preexec_fn=cap_memory, **kwargs)
        out.seek(0)
        err.seek(0)
        done.stdout, done.stderr = out.read(), err.read().decode()
    assert status in (None, done.returncode), f"{args}: status {done.returncode}: {done.stderr}"
    return done


def is_mounted(point: Path) -> bool:
    """Unlike os.path.ismount, this also sees a mount whose daemon is dead."""
    escaped = str(point).replace("\\", "\\134").replace(" ", "\\040")
    return f" {escaped} " in Path("/proc/self/mountinfo").read_text(errors="replace")


@contextlib.contextmanager
def mount_point() -> Iterator[Path]:
    point = Path(tempfile.mkdtemp(prefix="ztfs-test-"))
    try:
        yield point
    finally:
        if is_mounted(point):
            subprocess.run(["fusermount3", "-uqz", point], timeout=TIMEOUT)
        with contextlib.suppress(OSError):
            point.rmdir()


@contextlib.contextmanager
def mounted(source: object, options: str = "", **kwargs: Any) -> Iterator[Path]:
    with mount_point() as point:
        run(*(["-o", options] if options else []), source, point, **kwargs)
        assert is_mounted(point)
        yield point
        if is_mounted(point):
            run("umount", point)


def refusal(source: object, options: str = "") -> str:
    """Check that a mount fails quickly in one line that names the file. Return the rest of it."""
    with mount_point() as point:
        done = run(*(["-o", options] if options else []), source, point, status=1, timeout=30)
        assert not is_mounted(point)
    name = Path(str(source)).name
    assert done.stderr.count("\n") == 1 and name in done.stderr, done.stderr
    return done.stderr.replace(str(source), "").strip()


def status(root: Path) -> dict[str, Any]:
    return json.loads((root / ".ztfs/status").read_text())


def skipped(root: Path) -> dict[str, str]:
    return {entry["name"]: entry["reason"] for entry in status(root)["skipped"]}


def sidecar(path: Path) -> dict[str, Any]:
    """The description of the tensor at `path`."""
    return cbor2.loads(Path(f"{path}.meta").read_bytes())


def attributes(root: Path) -> dict[str, Any]:
    return cbor2.loads((root / ".meta").read_bytes())


def tensors(root: Path) -> dict[str, Path]:
    """Each tensor's name, and its file or directory."""
    bodies = (path.with_name(path.name.removesuffix(".meta")) for path in root.rglob("?*.meta")
              if path.relative_to(root).parts[0] != "staging")
    return {sidecar(body)["name"]: body for body in bodies}


def eventually(condition: Callable[[], object]) -> None:
    """Wait for what the daemon does in the background, such as the work of a last close."""
    deadline = time.monotonic() + TIMEOUT / 2
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def server_memory(root: Path, field: str) -> int:
    """A field of the server's /proc status, such as RssAnon, in bytes."""
    lines = Path(f"/proc/{status(root)['pid']}/status").read_text().splitlines()
    return next(int(line.split()[1]) << 10 for line in lines if line.startswith(field + ":"))


def sh(line: str, ok: bool = True, **variables: object) -> Result:
    """Run a line of bash, with ztfs on the PATH and the keywords as variables."""
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}",
           **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(["bash", "-c", line], env=env, stdin=subprocess.DEVNULL, text=True,
                          capture_output=True, timeout=TIMEOUT)
    assert (done.returncode == 0) == ok, f"`{line}` ended with {done.returncode}: {done.stderr}"
    return done
