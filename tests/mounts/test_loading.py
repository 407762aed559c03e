"""One copy in memory, links, and what the status says about reading."""

import os
import random
import tempfile
from pathlib import Path

import numpy as np
import pytest

from fixtures import pytorch, safetensors, zt
from fixtures.pages import cached_bytes, chill, despite_reclaim
from fixtures.patching import stage
from support import BUILD, SEED, mounted, sh, status

MIB = 1 << 20
SIZE = 64 * MIB
LEFT = 16 * MIB  # the trail behind a reader, and the file's ends


def weights(count=16):
    return {f"t{i:02}": np.full(SIZE // count, i, "u1") for i in range(count)}


@pytest.fixture
def disk():
    """Under the build, since /tmp may be in memory, where nothing can be dropped."""
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        yield Path(folder)


def write_pytorch(folder):
    path = folder / "m.pt"
    path.write_bytes(pytorch.save({name: pytorch.tensor(values, "uint8")
                                   for name, values in weights().items()}))
    return path


def write_safetensors(folder):
    return safetensors.write(folder / "m.safetensors", weights())


def write_zt(folder):
    return zt.write(folder / "m.zt", {name: zt.dense(values.tobytes())
                                      for name, values in weights().items()})


def read_all(root):
    return sum(len(path.read_bytes()) for path in sorted(root.iterdir()) if path.is_file())


@pytest.mark.parametrize("write, options", [
    (write_safetensors, "view=source"), (write_safetensors, "ro"), (write_zt, "ro,verify=open"),
    (write_pytorch, "view=safetensors"), (write_zt, "view=npy")])
@despite_reclaim
def test_a_cold_load_leaves_one_copy(disk, write, options):
    source = write(disk)
    chill(source)
    with mounted(source, options) as root:
        assert read_all(root) >= SIZE
        assert cached_bytes(source) <= LEFT
        assert status(root)["counters"]["dropped_bytes"] >= SIZE - LEFT
        assert status(root)["reading"]["source_pages"].startswith("dropped")


@pytest.mark.parametrize("order", [lambda starts: random.Random(SEED).sample(starts, len(starts)),
                                   lambda starts: starts[1::2] + starts[::2]])
@despite_reclaim
def test_the_order_of_reads_does_not_matter(disk, order):
    source = safetensors.write(disk / "m.safetensors", {"w": np.arange(SIZE, dtype="u4")})
    wanted = source.read_bytes()
    chill(source)
    starts = list(range(0, len(wanted), 5 * MIB))
    with mounted(source, "view=source") as root:
        mapped = np.memmap(root / source.name, "u1", "r")
        for start in order(starts[3:]) + starts[:3]:  # so that the trail is in one piece
            assert mapped[start:start + 5 * MIB].tobytes() == wanted[start:start + 5 * MIB]
        del mapped
        assert cached_bytes(source) <= LEFT


@despite_reclaim
def test_pages_that_were_cached_stay(disk):
    source = write_safetensors(disk)
    with mounted(source, "view=source") as root:
        source.read_bytes()
        with open(source, "rb") as file:
            os.fdatasync(file.fileno())
            os.posix_fadvise(file.fileno(), SIZE // 2, 0, os.POSIX_FADV_DONTNEED)
        read_all(root)
        assert SIZE // 2 <= cached_bytes(source) <= SIZE // 2 + LEFT


@pytest.mark.parametrize("option", ["evict=none", "direct_io"])
@despite_reclaim
def test_some_options_keep_the_source(disk, option):
    source = write_safetensors(disk)
    chill(source)
    with mounted(source, f"view=source,{option}") as root:
        read_all(root)
        assert cached_bytes(source) >= SIZE
        assert option in status(root)["reading"]["source_pages"]


def test_the_status_shows_the_read_ahead_in_effect():
    with mounted("m.zt", "create,readahead=64K") as root:
        assert status(root)["reading"]["readahead"] == 64 << 10


# ---- Links ----

def shards():
    """Two shards, their index and a configuration."""
    folder = Path("model").resolve()
    folder.mkdir()
    for name in "ab":
        safetensors.write(f"{folder}/{name}.safetensors", {name: np.zeros(5000, "f4")})
    Path(folder, "model.safetensors.index.json").write_text(
        '{"weight_map": {"a": "a.safetensors", "b": "b.safetensors"}}')
    Path(folder, "config.json").write_text("{}")
    return folder


def links_in(root):
    return {entry.name: Path(os.readlink(entry)) for entry in os.scandir(root)
            if entry.is_symlink()}


def test_only_unchanged_files_are_links():
    folder = shards()
    stage(folder, {"b": np.ones(5000, "f4").tobytes()})
    with mounted(folder, "view=source") as root:
        assert not links_in(root)
        wanted = {path.name: path.read_bytes() for path in root.iterdir() if path.is_file()}
    with mounted(folder, "view=source,links") as root:
        assert links_in(root) == {name: folder / name for name in wanted.keys() - {"b.safetensors"}}
        assert {name: (root / name).read_bytes() for name in wanted} == wanted
        assert (root / "config.json").lstat().st_size == len(bytes(folder / "config.json"))
        files = status(root)["reading"]["files"]
        assert (files["unchanged"]["path"], files["other"]["path"]) == ("link", "ordinary")


def test_a_commit_turns_a_link_into_a_file():
    folder = shards()
    ones = np.ones(5000, "f4").tobytes()
    with mounted(folder, "view=source,links,edit") as root:
        assert (root / "b.safetensors").is_symlink()
        (root / "staging/b").write_bytes(ones)
        assert not (root / "b.safetensors").is_symlink() and (root / "a.safetensors").is_symlink()
        assert (root / "b.safetensors").read_bytes().endswith(ones)


def test_a_descriptor_gives_no_link():
    source = shards() / "a.safetensors"
    with open(source, "rb") as file:
        with mounted(f"/dev/fd/{file.fileno()}", "view=source,links",
                     pass_fds=[file.fileno()]) as root:
            assert not links_in(root) and read_all(root) == source.stat().st_size


def test_passthrough_reads_the_same_whether_or_not_it_can_be_had():
    folder = shards()
    with mounted(folder, "view=source,passthrough") as root:
        assert (root / "a.safetensors").read_bytes() == (folder / "a.safetensors").read_bytes()
        shown = status(root)
        route = shown["reading"]["files"]["unchanged"]
        if shown["counters"]["reads"] > 0:
            assert route["path"] == "ordinary" and route["why"].startswith("passthrough needs")
        else:
            assert route["path"] == "passthrough"


def test_statx_is_answered_with_every_libfuse():
    """Asking for the time of birth is what sends that request, as safetensors does."""
    source = safetensors.write(Path("born.safetensors"), {"w": np.zeros(4, "u1")})
    with mounted(source) as root:
        assert sh("timeout -s KILL 20 stat -c '%s %W' $FILE", FILE=root / "w").stdout == "4 0\n"
