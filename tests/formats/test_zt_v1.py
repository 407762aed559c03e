""".zt v1, in the dialects of its three generations of writers."""

import os
import random
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import zstandard
from fixtures import zt
from support import (SANITIZED, SEED, attributes, mounted, refusal, run, server_memory, sidecar,
                     skipped, tensors)

MIB = 1 << 20
CSR = {"values": struct.pack("<3f", 1, 2, 3), "indices": zt.integers([1, 3, 0], "u64"),
       "indptr": zt.integers([0, 2, 3], "u64")}
COO = {"values": struct.pack("<2f", 1, 2), "coords": zt.integers([0, 1, 3, 2], "u64")}


def counting(size, start=0):
    """Compressible bytes in which no two places look alike."""
    return np.arange(start, start + size // 8, dtype="<u8").tobytes()


def test_names_and_types_become_those_of_v2():
    quantized = {"shape": [8], "format": "quantized_group", "attributes": {"bits": 4, "a": 0.1},
                 "components": {"packed_weight": zt.v1_component(b"wwww", "i32"),
                                "zeros": zt.v1_component(b"zz", "f16", encoding="raw", type=None)}}
    zt.write_v1("m.zt", {"flags": zt.v1_dense(b"\1\0", "bool"), "q": quantized,
                         "c": zt.v1_dense(bytes(8), "f32", [1], type="complex64"),
                         "same": zt.v1_dense(bytes(8), "f32", type="f32"),
                         "odd": zt.v1_dense(b"abc", encoding="lz4")},
                attributes={"zz": 1, "a": [1.5, None]}, future=1)
    with mounted("m.zt", "ro") as root:
        described = {name: sidecar(path) for name, path in tensors(root).items()}
        types = {name: (meta.get("dtype"), meta.get("type")) for name, meta in described.items()}
        assert types == {"flags": ("u8", "bool"), "c": ("f32", "complex64"), "same": ("f32", None),
                         "q": (None, None)}
        assert described["q"]["layout"] == "quantized_group"
        assert described["q"]["attributes"] == {"bits": 4, "a": 0.1}
        assert (root / "q/packed_weight").read_bytes() == b"wwww"
        assert attributes(root) == {"zz": 1, "a": [1.5, None]}
        assert skipped(root) == {"odd": "unknown encoding 'lz4'"}


@pytest.mark.parametrize("zstd", [False, True])
@pytest.mark.parametrize("version", ["1.0", "1.1.0", "1.2.0"])
def test_each_dialect_gives_the_same_tensors(version, zstd):
    def entry(layout, parts):
        def dtype(role):
            return None if version == "1.0" else "f32" if role in ("values", "data") else "u64"
        return {"shape": [2, 4], "format": layout,
                **({"dtype": "float32"} if version == "1.0" else {}),
                "components": {role: zt.v1_component(data, dtype(role), zstd, "crc32c",
                                                     sized=version == "1.2.0")
                               for role, data in parts.items()}}

    zt.write_v1("m.zt", {"csr": entry("sparse_csr", CSR), "coo": entry("sparse_coo", COO),
                         "w": entry("dense", {"data": counting(32)})}, version=version)
    with mounted("m.zt", "ro") as root:
        assert (root / "w").read_bytes() == counting(32)
        assert sidecar(root / "w")["dtype"] == "f32"
        for name, parts in (("csr", CSR), ("coo", COO)):
            assert sidecar(root / name)["layout"] == f"zt.sparse_{name}/1"
            assert {path.name: path.read_bytes() for path in (root / name).iterdir()} == parts
    assert b"3 of 3 tensors" in run("verify", "m.zt").stdout


@pytest.mark.parametrize("zstd", [False, True])
@pytest.mark.parametrize("digest", ["crc32c", "sha256"])
def test_digests_cover_the_stored_bytes(digest, zstd):
    data = random.Random(SEED).randbytes(3000)
    zt.write_v1("m.zt", {"w": zt.v1_dense(data, zstd=zstd, digest=digest)})
    assert run("cat", "m.zt", "w").stdout == data
    zt.flip("m.zt", 2000)
    assert "digest mismatch" in run("cat", "m.zt", "w", status=1).stderr


def test_an_unknown_digest_is_reported_as_unchecked():
    zt.write_v1("m.zt", {"w": zt.v1_dense(b"abc", digest="md5:" + "0" * 99)})
    done = run("verify", "m.zt")
    assert b"0 of 1 tensors" in done.stdout and "unknown kind" in done.stderr


@pytest.mark.parametrize("cache", ["1", "1M", "64M"])
def test_any_range_of_a_plain_frame_is_exact(cache):
    data = counting(5 * MIB + 8)
    zt.write_v1("m.zt", {"w": zt.v1_dense(data, zstd=True)})
    rng = random.Random(SEED)
    ranges = [(rng.randrange(len(data)), int(2 ** rng.uniform(0, 20))) for _ in range(40)]
    with mounted("m.zt", f"ro,direct_io,cache={cache}") as root, open(root / "w", "rb") as file:
        with ThreadPoolExecutor(4) as pool:
            got = list(pool.map(lambda span: os.pread(file.fileno(), span[1], span[0]), ranges))
        assert got == [data[offset:offset + length] for offset, length in ranges]
        assert file.read() == data


def test_a_frame_far_larger_than_the_cache_is_served_in_bounded_memory():
    piece, count = counting(MIB // 8) * 8, 256
    compressor = zstandard.ZstdCompressor(level=1).compressobj()
    stored = b"".join(compressor.compress(piece) for _ in range(count)) + compressor.flush()
    zt.write_v1("m.zt", {"w": zt.v1_dense(stored, shape=[count * MIB], encoding="zstd")})
    with mounted("m.zt", "ro,cache=4M") as root, open(root / "w", "rb") as file:
        assert all(file.read(MIB) == piece for _ in range(count))
        assert SANITIZED or server_memory(root, "RssAnon") < 32 * MIB


def test_more_readers_than_kept_decoders_get_exact_bytes():
    parts = {f"t{i}": counting(MIB, i) for i in range(48)}
    zt.write_v1("m.zt", {name: zt.v1_dense(data, zstd=True) for name, data in parts.items()})
    with mounted("m.zt", "ro,direct_io,cache=1M") as root:
        for offset in (99, MIB // 2, MIB - 99):
            for name, data in parts.items():
                with open(root / name, "rb", buffering=0) as file:
                    assert os.pread(file.fileno(), 99, offset) == data[offset:offset + 99]


@pytest.mark.parametrize("size", [1000, MIB])
@pytest.mark.parametrize("fault, says", [("long", "more bytes"), ("short", "fewer bytes"),
                                         ("cut", "damaged"), ("junk", "damaged")])
def test_a_frame_that_is_not_as_declared_fails(size, fault, says):
    actual = size + {"long": 8, "short": -8}.get(fault, 0)
    stored = zt.v1_component(counting(actual), zstd=True)["stored"]
    stored = {"cut": stored[:-1], "junk": stored + b"some junk"}.get(fault, stored)
    zt.write_v1("m.zt", {"w": zt.v1_dense(stored, shape=[size], encoding="zstd")})
    assert says in run("cat", "m.zt", "w", status=1).stderr


def test_the_window_of_a_frame_is_limited():
    def model(window_log):
        frame = struct.pack("<IBB", 0xFD2FB528, 0, window_log - 10 << 3)
        for last in (0, 0, 0, 1):
            frame += ((1 << 17) << 3 | 2 | last).to_bytes(3, "little") + b"x"
        return zt.write_v1("m.zt", {"w": zt.v1_dense(frame, shape=[4 << 17], encoding="zstd")})

    assert run("cat", model(27), "w").stdout == b"x" * (4 << 17)
    assert "128 MiB" in run("cat", model(28), "w", status=1).stderr


def test_measuring_unstated_sizes_is_bounded():
    def opaque(size):
        return {**zt.v1_dense(bytes(size), zstd=True, sized=False), "format": "custom"}

    zt.write_v1("m.zt", {"a": opaque(60 * MIB), "b": opaque(5 * MIB), "c": zt.v1_dense(b"c")})
    with mounted("m.zt", "ro") as root:
        assert {name: path.stat().st_size for name, path in tensors(root).items()} == {
            "a": 60 * MIB, "c": 1}
        assert "too large to measure" in skipped(root)["b"]


def broken(**fields):
    return zt.build_v1({"w": {**zt.v1_dense(b"abcd", **fields.pop("component", {})), **fields}})


@pytest.mark.parametrize("says, data", [
    ("truncated", zt.V1_MAGIC), ("truncated", broken()[:-1]), ("truncated", broken()[:-8]),
    ("truncated", broken()[:70]),
    ("1 GiB", broken()[:-16] + struct.pack("<Q", 2**30 + 1) + zt.V1_MAGIC),
    ("do not fit", broken()[:-16] + struct.pack("<Q", 9999) + zt.V1_MAGIC),
    ("CBOR", broken()[:-16] + struct.pack("<Q", 9) + zt.V1_MAGIC),
    ("ZTEN0001", b"ZTEN0001" + bytes(99)), ("version '2.0'", zt.build_v1({}, "2.0")),
    ("'attributes' must", zt.build_v1({}, attributes=[])),
    ("not text", zt.build_v1({7: zt.v1_dense(b"a")})),
    ("need 5", broken(shape=[5])), ("no parts", broken(components={})),
    ("'format' must", broken(format=1)), ("rank 2", broken(format="sparse_csr")),
    ("misaligned", broken(component={"offset": 65})), ("outside", broken(component={"length": 5})),
    ("unknown dtype", broken(component={"dtype": "f128"})),
    ("damaged zstd", broken(format="custom", component={"encoding": "zstd"})),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_malformed_file_is_refused(says, data):
    Path("m.zt").write_bytes(data)
    assert says in refusal("m.zt")
    assert says in run("verify", "--manifest", "m.zt", status=1).stderr


def test_a_manifest_that_is_an_array_is_refused():
    manifest = zt.encode(["version", "1.2.0", "objects"])
    Path("m.zt").write_bytes(zt.V1_MAGIC + manifest + zt.integers([len(manifest)], "u64")
                             + zt.V1_MAGIC)
    assert "manifest" in refusal("m.zt")
