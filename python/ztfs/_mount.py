"""Mounting, by the ztfs command that comes with the module."""

from __future__ import annotations

import contextlib
import os
import pathlib
from collections.abc import Iterator

from . import _native
from ._model import Path, log

EXIT_USAGE = 2


def _command(*words: Path) -> None:
    import subprocess  # here, since it would slow `import ztfs`
    done = subprocess.run([os.path.join(_native.FOLDER, "ztfs"), *words], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace")
    lines = [line.removeprefix("ztfs: ") for line in done.stderr.splitlines()]
    if done.returncode:
        raise (ValueError if done.returncode == EXIT_USAGE else OSError)("\n".join(lines))
    for line in lines:
        log.warning("%s", line)


@contextlib.contextmanager
def mount(source: Path, options: str = "", path: Path | None = None) -> Iterator[pathlib.Path]:
    """Mounts a source for the `with` block, on `path` or a new folder. This alone needs FUSE.

    What is still open or mapped at the end, such as a loaded model's weights, stays readable.
    """
    import tempfile
    with contextlib.ExitStack() as stack:
        if path is None:
            path = tempfile.mkdtemp(prefix="ztfs-")
            stack.callback(os.rmdir, path)
        point = pathlib.Path(path).absolute()
        _command("mount", "-o", options, "--", source, point)
        stack.callback(_command, "umount", "--lazy", point)
        yield point
