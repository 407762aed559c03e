"""Check that every file and folder under FOLDER reads the same from nginx as from the disk.

Usage: ZTFS=build/ztfs python3 tests/remote/same_by_url.py FOLDER
"""
import os
import sys
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fixtures.servers import isolated, nginx
from support import run


def reading(source: str) -> tuple[object, ...]:
    """All names, types, shapes and attributes, and a digest of all bytes; or that it is refused."""
    results = [run(*command, source, status=None, timeout=600)
               for command in (["ls"], ["meta"], ["id"], ["verify"])]
    assert all(done.returncode in (0, 1) for done in results), f"{source}: ztfs crashed"
    return tuple((done.returncode, done.stdout.replace(source.encode(), b"") if i < 3 else b"")
                 for i, done in enumerate(results))


def differences(folder: Path) -> tuple[int, list[Path]]:
    """How many paths were readable models, and those that read differently."""
    folder = folder.resolve()
    paths = sorted(path for path in folder.rglob("*") if (path.is_file() or path.is_dir())
                   and not any(part.startswith(".") for part in path.relative_to(folder).parts))
    with isolated(), nginx(folder, "index .none;") as url, \
            ThreadPoolExecutor(os.cpu_count()) as pool:
        urls = [f"{url}/{urllib.parse.quote(os.fsencode(path.relative_to(folder)))}"
                for path in paths]
        local, remote = list(pool.map(reading, map(str, paths))), list(pool.map(reading, urls))
    return (sum(result[0][0] == 0 for result in local),
            [path for path, a, b in zip(paths, local, remote) if a != b])


if __name__ == "__main__":
    models, different = differences(Path(sys.argv[1]))
    for path in different:
        print(f"differs by URL: {path}")
    print(f"{models} models read, {len(different)} paths differ")
    sys.exit(bool(different) or not models)
