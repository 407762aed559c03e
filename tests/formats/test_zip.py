"""The zip container, through .npz files."""

import dataclasses
import errno
import zlib
from pathlib import Path

import numpy as np
import pytest
from fixtures import npz
from support import SANITIZED, SEED, mounted, refusal, run, server_memory, tensors

ARRAY = np.random.default_rng(SEED).integers(0, 100, 5000, dtype="<i4")
NPY = npz.npy(ARRAY)
MIB = 1 << 20


def one_member(data=NPY, zip64=False, **more):
    return npz.archive([npz.member("w.npy", data, **more)], zip64=zip64)


@pytest.mark.parametrize("form", [{"zip64": True}, {"streamed": True},
                                  {"comment": b"PK\5\6".ljust(65535, b"\0")}],
                         ids=["zip64", "streamed", "comment"])
def test_forms_of_archive(form):
    members = [npz.member("stored.npy", NPY), npz.member("deflated.npy", NPY, deflate=True)]
    Path("m.npz").write_bytes(npz.archive(members, **form))
    with mounted("m.npz", "ro") as root:
        assert {name: path.read_bytes() for name, path in tensors(root).items()} == {
            "stored": ARRAY.tobytes(), "deflated": ARRAY.tobytes()}


def test_a_member_past_4_gib():
    with open("m.npz", "wb") as file:
        file.write(one_member())
        file.seek(5 << 30)
        file.write(npz.archive([npz.member("far.npy", NPY)], zip64=True, start=5 << 30))
    assert run("cat", "m.npz", "far").stdout == ARRAY.tobytes()


def test_100000_deflated_members_take_little_memory():
    count = 100_000
    template = npz.member("", npz.npy(ARRAY[:4]), deflate=True)
    Path("m.npz").write_bytes(npz.archive(
        [dataclasses.replace(template, name=f"{i}.npy") for i in range(count)]))
    with mounted("m.npz", "ro") as root:
        for i in range(count - 1, 0, -97):
            assert (root / str(i)).read_bytes() == ARRAY[:4].tobytes()
        assert SANITIZED or server_memory(root, "RssAnon") < 16 * MIB + 1024 * count


def test_a_member_ten_times_the_cache_takes_bounded_memory():
    array = np.repeat(np.arange(40_000, dtype="<u4"), 1024)
    Path("m.npz").write_bytes(one_member(npz.npy(array), deflate=True))
    with mounted("m.npz", "ro,cache=16M") as root, (root / "w").open("rb") as file:
        crc = 0
        while piece := file.read(MIB):
            crc = zlib.crc32(piece, crc)
        assert crc == zlib.crc32(array)
        assert SANITIZED or server_memory(root, "RssAnon") < (16 + 64) * MIB


def test_the_best_compression_is_no_bomb():
    np.savez_compressed("m.npz", w=np.zeros(32 * MIB, "u1"))
    assert run("cat", "m.npz", "w").stdout == bytes(32 * MIB)


def read_error(source, options="ro"):
    with mounted(source, options) as root, pytest.raises(OSError) as caught:
        (root / "w").read_bytes()
    return caught.value.errno


@pytest.mark.parametrize("deflate", [False, True])
def test_a_wrong_crc_fails_the_read(deflate):
    Path("m.npz").write_bytes(one_member(deflate=deflate, crc=0))
    assert read_error("m.npz") == errno.EIO
    assert "checksum" in run("verify", "m.npz", status=1).stderr
    assert run("cat", "-o", "verify=off", "m.npz", "w").stdout == ARRAY.tobytes()


@pytest.mark.parametrize("repeats", [1, 200], ids=["one block", "several"])
@pytest.mark.parametrize("ending", [b"", b"\x07"], ids=["cut", "invalid"])
def test_a_damaged_stream_fails_even_unverified(repeats, ending):
    data = npz.npy(np.tile(ARRAY, repeats))
    encoder = zlib.compressobj(wbits=-15)
    stored = encoder.compress(data[:-100]) + encoder.flush(zlib.Z_SYNC_FLUSH) + ending
    Path("m.npz").write_bytes(one_member(data, deflate=True, stored=stored))
    assert read_error("m.npz", "ro,verify=off,cache=8M") == errno.EIO


def test_every_cut_is_named_as_truncated():
    inner = npz.member("inner.npy", npz.npy(np.frombuffer(one_member(), "u1")))
    whole = npz.archive([inner, npz.member("w.npy", NPY)], zip64=True)
    for size in (4, 100, len(inner.stored) + 60, len(whole) - 120, len(whole) - 22, len(whole) - 1):
        Path("m.npz").write_bytes(whole[:size])
        assert "truncated" in refusal("m.npz")


def test_a_directory_past_the_limit_is_refused():
    size = (1 << 30) + 1
    whole = one_member()
    end = whole[-22:-10] + size.to_bytes(4, "little") + whole[-6:]
    with open("m.npz", "wb") as file:
        file.write(whole[:-22])
        file.seek(whole.index(b"PK\1\2") + size)
        file.write(end)
    assert "limit of 1 GiB" in refusal("m.npz")


BAD_ARCHIVES = {
    "shared bytes": ("overlaps", npz.archive(
        [npz.member(f"{i}.npy", NPY, deflate=True, offset=0) for i in range(3)])),
    "runs into the next": ("overlaps", npz.archive(
        [npz.member("a.npy", NPY, stored_size=len(NPY) + 1), npz.member("b.npy", NPY)])),
    "runs into the directory": ("overlaps", one_member(stored_size=(1 << 64) - 1, zip64=True)),
    "misplaced": ("not where the directory says", one_member(offset=1)),
    "past the end": ("not where the directory says", one_member(offset=1 << 63, zip64=True)),
    "impossible ratio": ("cannot expand", one_member(deflate=True, size=1 << 50, zip64=True)),
    "stored in two sizes": ("cannot expand", one_member(size=len(NPY) + 1)),
    "padded": ("expands to 8388608 bytes more", one_member(NPY + bytes(8 * MIB), deflate=True)),
    "not deflate": ("damaged deflate stream", one_member(b"\x07" * 200, method=8)),
    "damaged entry": ("entry 1 of the zip directory", b"PK\1\3".join(
        npz.savez({"a": ARRAY, "b": ARRAY}).rsplit(b"PK\1\2", 1))),
    "short zip64 field": ("entry 0 of the zip directory",
                          one_member(zip64=True).replace(b"\0\1\0\x18\0", b"\0\1\0\x10\0")),
    "no zip64 record": ("damaged", one_member(zip64=True).replace(b"PK\6\6", b"PK\0\0")),
}


@pytest.mark.parametrize("case", BAD_ARCHIVES)
def test_a_bad_archive_is_refused(case):
    cause, content = BAD_ARCHIVES[case]
    Path("m.npz").write_bytes(content)
    assert cause in refusal("m.npz")
