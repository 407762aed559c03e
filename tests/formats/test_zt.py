""".zt v2 through real mounts. Which files are valid is tested in test_conformance.py."""

import errno
import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from fixtures import zt
from support import SANITIZED, SEED, attributes, mounted, refusal, run, sidecar, skipped, tensors

MIB = 1 << 20


def noise(size):
    return random.Random(SEED + size).randbytes(size)


def assert_unreadable(path):
    with pytest.raises(OSError) as caught:
        path.read_bytes()
    assert caught.value.errno == errno.EIO


def test_objects_keep_their_descriptions_and_bytes():
    custom = zt.tensor("acme.paged/1", [5], {"pages": 2}, b=zt.part(b"bb"),
                       aa=zt.part(b"aaaa", "u16", type="acme.f12", frame=3))
    zt.write("m.zt", {"w": zt.dense(noise(24), "bf16", [3, 4]), "tied": zt.dense(noise(24)),
                      "none": zt.dense(b"", "f32", [0, 7]), "custom": custom},
             attributes={"epoch": 3})
    with mounted("m.zt", "ro") as root:
        assert set(tensors(root)) == {"w", "tied", "none", "custom"}
        assert attributes(root) == {"epoch": 3}
        assert sidecar(root / "w") == {"name": "w", "layout": "dense", "shape": [3, 4],
                                       "dtype": "bf16", "nbytes": 24}
        assert sidecar(root / "custom") == {
            "name": "custom", "layout": "acme.paged/1", "shape": [5], "attributes": {"pages": 2},
            "parts": {"aa": {"dtype": "u16", "type": "acme.f12", "nbytes": 4},
                      "b": {"dtype": "u8", "nbytes": 2}}}
        assert (root / "w").read_bytes() == (root / "tied").read_bytes() == noise(24)
        assert (root / "none").read_bytes() == b""
        assert (root / "custom/aa").read_bytes() == b"aaaa"
        assert os.getxattr(root / "w", "user.ztfs.digest").decode() == zt.digest_of(noise(24))
        assert os.getxattr(root / "custom/aa", "user.ztfs.encoding") == b"zstd"


def test_an_unknown_encoding_is_skipped_and_the_rest_is_served():
    odd = zt.tensor("acme.x/1", [], a=zt.part(b"a"),
                    b=zt.part(b"b", encoding="acme.lz/1", decoded_length=9))
    zt.write("m.zt", {"odd": odd, "w": zt.dense(b"abc", digest="blake3:00")})
    with mounted("m.zt", "ro") as root:
        assert skipped(root) == {"odd": "unknown encoding 'acme.lz/1'"}
        assert {name: path.read_bytes() for name, path in tensors(root).items()} == {"w": b"abc"}
    assert "unknown kind" in run("ls", "m.zt").stderr


@pytest.mark.parametrize("sizes", [[1] * 3000, [100] * 5000 + [7], [1000] * 40 + [300_000],
                                   [70_000] * 9, [MIB, MIB, 1]], ids=lambda sizes: str(sizes[0]))
def test_any_range_of_seekable_zstd_is_exact(sizes):
    data, pieces, start = noise(sum(sizes)), [], 0
    for size in sizes:
        pieces.append(data[start:start + size])
        start += size
    zt.write("m.zt", {"w": zt.dense(data, frame=MIB, stored=zt.seekable(pieces, len(sizes) % 2))})
    rng = random.Random(SEED)
    ranges = [(rng.randrange(len(data)), int(2 ** rng.uniform(0, 18))) for _ in range(100)]
    with mounted("m.zt", "ro,direct_io,cache=1M") as root, open(root / "w", "rb") as file:
        with ThreadPoolExecutor(4) as pool:
            got = list(pool.map(lambda span: os.pread(file.fileno(), span[1], span[0]), ranges))
        assert got == [data[offset:offset + length] for offset, length in ranges]
        assert file.read() == data


def test_a_damaged_frame_fails_alone():
    data = noise(3 * MIB)
    zt.write("m.zt", {"w": zt.dense(data, frame=MIB, digest=None), "x": zt.dense(b"x")})
    zt.flip("m.zt", 4096 + MIB + 5000)
    with mounted("m.zt", "ro,direct_io,verify=off") as root, open(root / "w", "rb") as file:
        assert_unreadable(root / "w")
        assert os.pread(file.fileno(), 99, 2 * MIB) == data[2 * MIB:][:99]
        assert (root / "x").read_bytes() == b"x"


def test_a_false_decoded_length_costs_no_memory():
    zt.write("m.zt", {"w": zt.dense(b"abc", shape=[2**60], frame=9, decoded_length=2**60)})
    assert "decoded_length" in run("cat", "m.zt", "w", status=1).stderr
    zt.write("m.zt", {"w": zt.dense(b"abc", shape=[2**63], frame=9, decoded_length=2**63)})
    assert "overflows" in refusal("m.zt")


@pytest.mark.parametrize("digest", ["xxh3", "sha256"])
def test_a_whole_read_of_damaged_bytes_fails(digest):
    zt.write("m.zt", {"w": zt.dense(noise(100_000), digest=digest)})
    zt.flip("m.zt", 5000)
    with mounted("m.zt", "ro") as root:
        assert_unreadable(root / "w")


def test_an_append_by_another_writer_leaves_the_mount_readable():
    old = zt.write("m.zt", {"w": zt.dense(b"old")}).read_bytes()
    with mounted("m.zt", "ro") as root:
        with open("m.zt", "ab") as file:
            file.write(zt.build({"w": zt.dense(b"new")}, start=old)[len(old):])
        assert (root / "w").read_bytes() == b"old"
    assert run("cat", "m.zt", "w").stdout == b"new"


def test_a_mount_made_during_an_append_outlives_its_end():
    old = zt.build({"w": zt.dense(b"old")})
    new = zt.build({"w": zt.dense(noise(9000))}, start=old)
    Path("m.zt").write_bytes(old.ljust(len(new) - 40, b"\0") + old[-40:])
    with mounted("m.zt", "ro") as root:
        with open("m.zt", "r+b") as file:
            file.seek(len(old))
            file.write(new[len(old):])
        assert (root / "w").read_bytes() == b"old"


def test_a_file_without_a_footer_names_both_likely_causes():
    Path("m.zt").write_bytes(zt.build({"w": zt.dense(noise(9000))})[:-1])
    message = refusal("m.zt")
    assert "truncated" in message and "ztfs repair" in message


@pytest.mark.parametrize("align", [4096, 12288, 65536, 2 * MIB])
def test_only_older_generations_count_as_waste(align):
    def wasted(data):
        Path("m.zt").write_bytes(data)
        return json.loads(run("ls", "--json", "m.zt").stdout)["totals"]["wasted_bytes"]

    first = zt.build({"a": zt.dense(noise(3 * align)), "b": zt.dense(b"b")}, align=align, gap=100)
    assert wasted(first) == 0
    assert wasted(first + bytes(9999) + first[-40:]) == 100 + 40 + 9999
    if align <= 65536:
        waste = wasted(zt.build({"c": zt.dense(b"c")}, align=align, start=first))
        assert len(first) - align <= waste <= len(first) + 2 * align


def write_objects(count, entries):
    heap = zt.Heap()
    heap.add(b"x")
    Path("m.zt").write_bytes(heap.seal(b"\xa1\x67objects\xba" + count.to_bytes(4, "big") + entries))


def test_a_million_tensors_open():
    entry = zt.encode(zt.tensor("dense", [1], data={"dtype": "u8", "blob": [4096, 1]}))
    count = 100_000 if SANITIZED else 1_000_000
    write_objects(count, b"".join(b"\x66%06d%b" % (i, entry) for i in range(count)))
    assert run("cat", "m.zt", f"{count - 1:06}").stdout == b"x"


def test_more_tensors_than_the_limit_are_refused():
    entries = np.zeros(10_000_001, [("head", "u1"), ("key", ">u4"), ("value", "u1")])
    entries["head"], entries["key"] = 0x1A, np.arange(len(entries)) + 65536
    write_objects(len(entries), entries.tobytes())
    assert "10000001 tensors are over the limit" in refusal("m.zt")


# ---- Shards -------------------------------------------------------------------------------------

def write_sharded(path, count=2, **options):
    objects = {f"t{i}": zt.dense(b"%04d" % i, shard=f"{i}") for i in range(count)}
    zt.write(path, {**objects, "z": zt.dense(noise(5000), shard="0", frame=1000)}, **options)
    return {**{f"t{i}": b"%04d" % i for i in range(count)}, "z": noise(5000)}


def contents(source):
    with mounted(source, "ro") as root:
        return {name: path.read_bytes() for name, path in tensors(root).items()}


def test_shards_are_sought_beside_the_link_and_not_its_target():
    os.mkdir("store")
    expected = write_sharded("store/x.zt")
    for suffix in (".zt", "-0.zt", "-1.zt"):
        os.rename(f"store/x{suffix}", f"store/{suffix}-blob")
        os.symlink(f"store/{suffix}-blob", "m" + suffix)
    os.rename("m.zt", "m.ZT")
    assert contents("m.ZT") == expected


@pytest.mark.parametrize("digest", ["xxh3", "sha256"])
def test_renamed_shards_are_found_by_size_and_digest(digest):
    expected = write_sharded("old.zt", 4, shard_digest=digest)
    os.rename("old.zt", "m.zt")
    os.mkfifo("a-pipe")
    Path("m-1.zt").write_bytes(b"another file under the usual name")
    Path("a-decoy").write_bytes(bytes(os.path.getsize("old-1.zt")))
    assert contents("m.zt") == expected
    assert "shard '2' was found by its digest, as old-2.zt" in run("ls", "m.zt").stderr
    zt.flip("old-2.zt", 99)
    assert "m-2.zt is missing" in refusal("m.zt")


def test_two_shard_names_may_stand_for_one_file():
    zt.write("old.zt", {"a": zt.dense(b"same", shard="x"), "b": zt.dense(b"same", shard="y")})
    os.rename("old.zt", "m.zt")
    os.remove("old-y.zt")
    assert contents("m.zt") == {"a": b"same", "b": b"same"}


def test_a_shard_with_an_unknown_digest_is_found_by_name_only():
    expected = write_sharded("m.zt", edit=lambda m: m["shards"]["1"].update(digest="blake3:00"))
    assert contents("m.zt") == expected
    assert "1 of 3 files" in run("verify", "--deep", "m.zt").stdout.decode()
    os.rename("m-1.zt", "other.zt")
    assert "m-1.zt is missing" in refusal("m.zt")


def test_a_data_shard_mounts_empty_and_says_why():
    write_sharded("m.zt")
    assert contents("m-0.zt") == {}
    assert "data shard" in run("ls", "m-0.zt").stderr


def test_many_shards_open_and_too_many_are_refused():
    write_sharded("m.zt", 500)
    assert run("cat", "m.zt", "t499").stdout == b"0499"
    table = {str(i): {"size": 48, "digest": "xxh3:" + "0" * 16} for i in range(20_001)}
    zt.write("many.zt", {}, edit=lambda manifest: manifest.update(shards=table))
    assert "20001 shards are over the limit" in refusal("many.zt")
