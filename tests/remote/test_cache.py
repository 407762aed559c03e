"""The cache: its bound, and whatever happens to its files."""
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fixtures.remote import (MIB, cached_bytes, cat, copies, entries, noise, settle, store,
                             write_model)
from fixtures.servers import Server, isolated
from support import TIMEOUT, ZTFS, eventually, mounted, run

HEADER = 2048  # of an entry's index


@pytest.fixture
def server():
    with isolated(), Server(Path("www")) as made:
        made.model = write_model(Path("www/m.safetensors"))
        made.source = f"{made.url}/m.safetensors"
        yield made


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content[:path.stat().st_size - offset])


def hollow(path):
    size = path.stat().st_size
    os.truncate(path, 0)
    os.truncate(path, size)


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda path: os.truncate(path, 0),
    "cut short": lambda path: os.truncate(path, HEADER + 9),
    "holes, as after a power cut": hollow,
    "overwritten": lambda path: overwrite(path, HEADER, noise(2 * MIB, 99).tobytes()),
}


@pytest.mark.parametrize("files", [entries, copies])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_fetched_again_under_a_mount_and_later(server, files, damage):
    with mounted(server.source, "direct_io") as root:
        assert (root / "a").read_bytes() == server.model["a"]
        DAMAGE[damage](files()[0])
        assert [(root / name).read_bytes() for name in "ca"] == [server.model[n] for n in "ca"]
    settle()
    DAMAGE[damage](files()[0])
    assert [cat(server.source, name) for name in "ca"] == [server.model[name] for name in "ca"]
    assert run("cache").stdout.endswith(b" in 1 file\n")
    cat(server.source, "a", "cachesize=0")
    settle()
    assert entries() == copies() == []


@pytest.mark.parametrize("clear", [lambda: run("cache", "--clear"),
                                   lambda: shutil.rmtree(store().parent, ignore_errors=True)])
def test_clearing_takes_nothing_from_a_reader(server, clear):
    with mounted(server.source, "direct_io") as root, open(root / "b", "rb", 0) as file:
        first = file.read(MIB)
        clear()
        assert first + file.readall() == server.model["b"]
        assert (root / "c").read_bytes() == server.model["c"]
        assert cached_bytes() >= 2 * MIB  # where the bound can see it


def test_borrowed_bytes_are_evicted_by_no_process_until_they_are_released(server):
    with subprocess.Popen([f"{ZTFS}-borrow", server.source, "cachesize=0", "b"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as borrower:
        assert borrower.stdout.readline() == b"\n"
        assert cat(server.source, "a", "cachesize=0") == server.model["a"]
        eventually(lambda: cached_bytes() < 5 * MIB)
        borrower.stdin.write(b"\n")
        borrower.stdin.flush()
        assert borrower.stdout.read(3 * MIB + 1) == server.model["b"] + b"\n"
        cat(server.source, "a", "cachesize=0")
        eventually(lambda: cached_bytes() < MIB)


def test_two_mounts_share_what_either_fetched(server):
    with mounted(server.source) as one, mounted(server.source) as other:
        assert (one / "a").read_bytes() == server.model["a"]
        assert (other / "a").read_bytes() == server.model["a"]
        assert sum(server.sent) < 4 * MIB
        paths = [root / name for name in "bc" for root in (one, other)]
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(Path.read_bytes, paths)) == [server.model[p.name] for p in paths]


def test_the_cache_of_an_earlier_release_is_removed(server):
    older = store().with_name("v1")
    older.mkdir(parents=True)
    for name in ("a" * 64, "a" * 64 + "-0123456789abcdef", "b" * 64 + ".note"):
        (older / name).write_text("ztfs cache 1\n")
    assert cat(server.source, "a") == server.model["a"] and not older.exists()


def on_small_disk(size, script):
    Path("small").mkdir(exist_ok=True)
    return subprocess.run(
        ["unshare", "-rm", "sh", "-ec",
         f'mount -t tmpfs -o size={size} none small; z="{ZTFS} -o cachedir=small"; {script}'],
        capture_output=True, text=True, timeout=TIMEOUT)


def test_a_model_passes_through_a_smaller_disk_unless_it_must_be_fetched_whole(server):
    script = f"$z -o cachesize=1G convert {server.source} out.safetensors"
    done = on_small_disk("7m", script)
    assert done.returncode == 0, done.stderr
    assert cat("out.safetensors", "c") == server.model["c"]
    server.fault = lambda request: setattr(request, "span", None)
    assert "the cache's disk is full" in on_small_disk("7m", script).stderr


def test_by_default_the_cache_leaves_half_of_the_free_space(server):
    write_model(Path("www/m.safetensors"), size=20 * MIB)
    done = on_small_disk("50m", f"""head -c 10M /dev/zero > small/other
        $z id {server.source} > /dev/null; du -sk small/v2""")
    assert 10 << 10 < int(done.stdout.split()[0]) <= 20 << 10, done.stderr
