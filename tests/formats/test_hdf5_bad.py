"""Bad HDF5 files, and a lister that fails or lies."""

import os
import re
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import cbor2
import h5py
import numpy as np
import pytest
import zstandard

import support
from fixtures import hdf5
from fixtures.hdf5 import (DEFLATE, END, FLETCHER32, LZ4, LZF, SHUFFLE, ZSTD, chunked, compact,
                           contiguous, dataset, name, words)
from support import mounted, refusal, run, skipped, tensors

LISTER = support.BUILD / "ztfs-hdf5"


def write_model(**options):
    with h5py.File("m.h5", "w") as file:
        file.create_dataset("w", data=np.ones((1001, 7), "f4"), **options)
        file["other"] = [1, 2]


@pytest.mark.parametrize("size", [9, 50, 1000, -1])
def test_truncated(size):
    write_model()
    content = Path("m.h5").read_bytes()
    Path("m.h5").write_bytes(content[:size])
    message = refusal("m.h5")
    assert "truncated" in message and f"found {len(content[:size])}" in message
    assert size in (9, 50) or str(len(content)) in message


def test_a_newer_superblock_is_refused_as_such():
    write_model()
    hdf5.patch("m.h5", hdf5.SIGNATURE + b"\0", hdf5.SIGNATURE + b"\x09")
    assert "newer HDF5" in refusal("m.h5")


def test_a_newer_layout_is_skipped_as_such():
    write_model()
    with h5py.File("m.h5") as file:
        place = words(file["w"].id.get_offset(), file["w"].nbytes)
    hdf5.patch("m.h5", b"\3\1" + place, b"\x63\1" + place)
    with mounted("m.h5") as root:
        assert list(tensors(root)) == ["other"]
        assert "newer HDF5" in skipped(root)["w"]


@pytest.mark.parametrize("options", [{}, {"chunks": (10, 7)}], ids=["contiguous", "chunked"])
@pytest.mark.parametrize("shape", [(1 << 62, 1 << 62), (1 << 61, 7), (1 << 58, 8)])
def test_a_shape_that_overflows(options, shape):
    write_model(**options)
    hdf5.patch("m.h5", words(1001, 7), words(*shape))
    # libhdf5 1.14 sees some of these itself, and then only that dataset is skipped.
    done = run("cat", "m.h5", "w", status=1)
    assert done.stdout == b"" and re.search("overflow|invalid dataset size", done.stderr)


def test_a_shape_larger_than_its_storage_shows_no_bytes_of_others():
    write_model()
    hdf5.patch("m.h5", words(1001, 7), words(1002, 7))
    done = run("cat", "m.h5", "w", status=1)
    assert done.stdout == b"" and re.search("damaged|cannot read|truncated", done.stderr)


def test_a_damaged_group_refuses_the_file():
    write_model()
    hdf5.patch("m.h5", b"SNOD", b"XXXX")
    assert "group '/'" in refusal("m.h5")


def test_a_damaged_chunk_index_skips_the_dataset():
    write_model(chunks=(10, 7))
    hdf5.patch("m.h5", b"TREE\1", b"XXXX\1")
    with mounted("m.h5") as root:
        assert list(tensors(root)) == ["other"] and list(skipped(root)) == ["w"]


def test_chunks_that_a_lookup_misses_are_not_read_as_fill():
    write_model(chunks=(100, 7))
    key = struct.pack("<II", 2800, 0)
    hdf5.patch("m.h5", key + words(300, 0, 0), key + words(9000, 0, 0))
    with mounted("m.h5") as root:
        assert "not all chunks" in skipped(root)["w"]


def test_a_link_named_like_a_path_is_not_followed():
    with h5py.File("m.h5", "w") as file:
        file["a/b"], file["a_b"] = [1], [2]
    hdf5.patch("m.h5", b"a_b", b"a/b")
    with mounted("m.h5") as root:
        assert list(tensors(root)) == ["a/b"] and "damaged" in skipped(root)["a/b"]


def test_the_limit_on_nesting():
    for path, depth in {"most.h5": 256, "more.h5": 257}.items():
        with h5py.File(path, "w") as file:
            file["g/" * depth + "w"] = np.uint8(7)
    assert run("cat", "most.h5", "g/" * 256 + "w").stdout == b"\7"
    assert "limit of 256" in refusal("more.h5")


def test_links_that_expand_without_bound():
    with h5py.File("m.h5", "w") as file:
        group = file
        for _ in range(40):
            child = group.create_group("a")
            group["b"] = child
            group = child
        group["w"] = [1]
    assert "repeated names" in refusal("m.h5")


def write_shared_group(names, copies, attribute=b""):
    with h5py.File("m.h5", "w", libver="latest") as file:
        shared = file.create_dataset("g0/w", data=[1])
        shared.attrs["note"] = np.bytes_(attribute)
        for one in names:
            file["g0"][one] = shared
        for i in range(1, copies):
            file[f"g{i}"] = file["g0"]


def test_a_group_under_many_names():
    write_shared_group([f"w{i}" for i in range(199)], 100)
    assert run("ls", "m.h5").stdout.count(b"/w") == 20000


def test_long_names_that_expand_past_the_limit():
    write_shared_group([str(i) + "w" * 60000 for i in range(10)], 300)
    assert "expands past the limit" in refusal("m.h5")


def test_attributes_that_expand_past_the_limit():
    write_shared_group([f"w{i}" for i in range(99)], 10, b"x" * 60000)
    assert "expand past the limit" in refusal("m.h5")


def test_a_heap_that_makes_libhdf5_loop_does_not_hang_ztfs():
    with h5py.File("m.h5", "w") as file:
        file.attrs["text"] = "endless!"
    content = bytearray(Path("m.h5").read_bytes())
    free_space = content.index(b"endless!") + 8
    content[free_space:free_space + 16] = bytes(16)
    Path("m.h5").write_bytes(content)
    done = run("meta", "m.h5", status=None)
    library_copes = done.returncode == 0 and b"endless" not in done.stdout
    assert library_copes or (done.returncode == 1 and "hung" in done.stderr), done.stderr


def test_the_lister_is_confined_when_it_ends():
    write_model()
    with open("m.h5", "rb") as source, open("listing", "wb") as listing:
        with subprocess.Popen([LISTER], stdin=source, stdout=listing) as lister:
            os.waitid(os.P_PID, lister.pid, os.WEXITED | os.WNOWAIT)
            status = Path(f"/proc/{lister.pid}/status").read_text()
            limits = Path(f"/proc/{lister.pid}/limits").read_text()
    assert lister.returncode == 0 and Path("listing").read_bytes().endswith(END)
    for line in ("NoNewPrivs:\t1", "Seccomp:\t2", "CapPrm:\t0000000000000000"):
        assert line in status
    for limit in ["cpu time", "file size"] + ([] if support.SANITIZED else ["address space"]):
        assert re.search(rf"Max {limit} +\d+ +\d+", limits)


def test_the_lister_explains_itself():
    done = subprocess.run([LISTER, "--help"], capture_output=True, timeout=support.TIMEOUT)
    assert done.returncode == 2 and b"usage" in done.stderr


def test_ztfs_itself_does_not_link_libhdf5():
    assert b"libhdf5" in LISTER.read_bytes()
    assert "hdf5" not in support.sh("ldd $program", program=support.ZTFS).stdout.replace(
        str(support.ROOT), "")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("prefix")
    (root / "bin").mkdir()
    (root / "libexec/ztfs").mkdir(parents=True)
    shutil.copy(support.ZTFS, root / "bin")
    yield root
    shutil.rmtree(root)


@pytest.fixture
def stand_in(prefix, monkeypatch):
    """Makes ztfs an installed copy whose lister is a shell script."""
    def install(script, content=bytes(100)):
        Path("m.h5").write_bytes(hdf5.SIGNATURE + content)
        program = prefix / "libexec/ztfs/ztfs-hdf5"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    monkeypatch.setattr(support, "ZTFS", prefix / "bin/ztfs")
    return install


@pytest.mark.parametrize("script, says", [
    ("ulimit -c 0; kill -SEGV $$", "crashed on it (Segmentation fault)"),
    ("kill -PROF $$", "hung"),
    ("echo 'no libhdf5.so' >&2; echo more >&2; exit 127", "status 127: no libhdf5.so"),
    ("/usr/bin/truncate -s 1G /dev/stdout", "expands past the limit"),
    ("echo \"[$SECRET]\" >&2; exit 3", "status 3: []"),
    ("exit 0", "malformed listing")])
def test_a_failing_lister_is_a_clean_refusal(stand_in, monkeypatch, script, says):
    monkeypatch.setenv("SECRET", "token")
    stand_in(script)
    assert says in refusal("m.h5")


def claim(stand_in, listing, content=bytes(100)):
    Path("listing").write_bytes(listing)
    stand_in(f"/bin/cat {Path('listing').resolve()}", content)


def test_the_fixtures_speak_the_listing(stand_in):
    stored = zlib.compress(b"abcd")
    claim(stand_in, dataset([6], chunked([4], [(1, 8, len(stored), 0)], [(DEFLATE, 0)], b"-"))
          + name("w") + END, stored)
    assert run("cat", "m.h5", "w").stdout == b"----ab"


LARGE = 17 << 20
LIES = {
    "past the file": (dataset([200], contiguous(8)), "dataset 'w': truncated"),
    "offset": (dataset([8], contiguous(2**64 - 4)), "overflows"),
    "shape": (dataset([1 << 32, 1 << 32], contiguous(8)), "shape overflows"),
    "chunk grid": (dataset([4, 4], chunked([1 << 32, 1 << 32], [])), "chunk grid overflows"),
    "chunk end": (dataset([4], chunked([4], [(0, 8, 2**64 - 1, 0)])), "overflows"),
    "chunk past the file": (dataset([4], chunked([4], [(0, 106, 4, 0)])), "truncated"),
    "cell": (dataset([4], chunked([4], [(1, 8, 4, 0)])), "outside the grid"),
    "order": (dataset([8], chunked([4], [(1, 8, 4, 0), (1, 12, 4, 0)])), "out of order"),
    "overlap": (dataset([8], chunked([4], [(0, 8, 4, 0), (1, 8, 4, 0)])), "overlap"),
    "shuffle": (dataset([4], chunked([4], [], [(SHUFFLE, 0)])), "element size"),
    "bomb": (dataset([4], chunked([1 << 40], [(0, 8, 99, 0)], [(DEFLATE, 0)])), "cannot expand"),
    "large, short": (dataset([4], chunked([LARGE], [(0, 8, 3, 0)], [(FLETCHER32, 0)])), "short"),
    "large, size": (dataset([4], chunked([LARGE], [(0, 8, 9, 0)], [(SHUFFLE, 2)])), "instead of"),
    "empty chunk": (dataset([4], chunked([0], [])), "malformed"),
    "filter": (dataset([4], chunked([4], [], [(9, 0)])), "malformed"),
    "filters": (dataset([4], chunked([4], [], [(SHUFFLE, 1)] * 33)), "malformed"),
    "chunk count": (dataset([4], chunked([4], [])[:-8] + words(1 << 60)), "malformed"),
    "compact": (dataset([4], compact(b"abc")), "malformed"),
    "placement": (dataset([4], b"\x09"), "malformed"),
    "dtype": (dataset([4], contiguous(8), dtype=12), "malformed"),
    "type": (dataset([4], contiguous(8), kind=hdf5.COMPLEX), "malformed"),
    "rank": (dataset([1] * 33, contiguous(8)), "malformed"),
    "attributes": (dataset([4], contiguous(8), attributes=cbor2.dumps([1])), "malformed"),
    "key": (dataset([4], contiguous(8), attributes=cbor2.dumps({1: 1})), "malformed"),
    "no dataset": (b"", "malformed"),
}


@pytest.mark.parametrize("record, says", LIES.values(), ids=LIES)
def test_a_lying_lister_is_refused(stand_in, record, says):
    claim(stand_in, record + name("w") + END)
    assert says in run("ls", "m.h5", status=1).stderr


@pytest.mark.parametrize("filter, stored, says", [
    (DEFLATE, zlib.compress(bytes(1 << 20)), "deflate"), (DEFLATE, zlib.compress(b"a"), "instead"),
    (LZF, b"\0a\x20\5", "lzf"), (LZF, b"\5ab", "lzf"), (LZF, b"\0a" + b"\xe0\xff\0" * 9, "lzf"),
    (LZF, (b"\x1f" + bytes(32)) * 40, "lzf"), (FLETCHER32, b"abc", "too short"),
    (SHUFFLE, bytes(2000), "larger"), (LZF, b"", "lzf"), (ZSTD, b"", "instead"),
    (ZSTD, zstandard.compress(bytes(1 << 20)), "zstd"), (ZSTD, zstandard.compress(b"a"), "instead"),
    (ZSTD, zstandard.compress(b"abcd")[:-1], "zstd"), (LZ4, b"", "lz4"),
    (LZ4, hdf5.lz4_chunk(4096, 4096, bytes(4096)), "lz4"), (LZ4, hdf5.lz4_chunk(4, 0, b""), "lz4"),
    (LZ4, hdf5.lz4_chunk(4, 2, b"ab"), "lz4"), (LZ4, hdf5.lz4_chunk(4, 4, b"\x20ab"), "lz4"),
    (LZ4, hdf5.lz4_chunk(4, 4, b"\x50abcde"), "lz4"), (LZ4, hdf5.lz4_chunk(1, 4, b"a"), "instead"),
], ids=range(20))
def test_a_chunk_of_the_wrong_size_gives_no_bytes(stand_in, filter, stored, says):
    claim(stand_in, dataset([4], chunked([4], [(0, 8, len(stored), 0)], [(filter, 2)]))
          + name("w") + END, stored)
    done = run("cat", "m.h5", "w", status=1)
    assert done.stdout == b"" and says in done.stderr
