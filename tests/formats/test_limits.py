"""Limits of the manual that take a large or odd file. The rest are tested beside their features."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from fixtures import gguf, hdf5, npz, onnx_wire, pytorch, safetensors, zt
from support import (BUILD, MEMORY_CAP, SANITIZED, attributes, mounted, refusal, run, sh, skipped,
                     tensors)

MIB, GIB = 1 << 20, 1 << 30
MAX_TENSORS = 10_000_000
ARRAY = np.arange(6, dtype="<f4")
W = pytorch.tensor(ARRAY)
PUSH_W = pytorch.dumps(W)[0][2:-1]


def write(path, content):
    Path(path).write_bytes(content)
    return path


# ---- Tensors ------------------------------------------------------------------------------------
# They are counted before any is read, so the entries can be mere stubs.

def test_too_many_tensors_in_safetensors():
    header = b"{" + b'"":0,' * MAX_TENSORS + b'"":0}'
    assert "limit of 10000000 tensors" in refusal(write("m.safetensors", safetensors.frame(header)))


def test_too_many_tensors_in_onnx():
    graph = onnx_wire.initializers(b"") * (MAX_TENSORS + 1)
    assert "limit of 10000000 tensors" in refusal(write("m.onnx", onnx_wire.model(graph)))


def test_too_many_tensors_in_zt_v1():
    entries = np.zeros(MAX_TENSORS + 1, [("head", "u1"), ("key", ">u4"), ("value", "u1")])
    entries["head"], entries["key"] = 0x1A, np.arange(len(entries)) + 65536
    manifest = (b"\xa2\x67objects\xba" + struct.pack(">I", len(entries)) + entries.tobytes()
                + b"\x67version\x651.2.0")
    write("m.zt", zt.V1_MAGIC + manifest + struct.pack("<Q", len(manifest)) + zt.V1_MAGIC)
    assert "10000001 tensors are over the limit" in refusal("m.zt")


def write_hdf5(arrays):
    with h5py.File("m.h5", "w") as file:
        file.update(arrays)
    return "m.h5"


WRITERS = {
    "gguf": lambda arrays: gguf.write("m.gguf", arrays),
    "hdf5": write_hdf5,
    "index": lambda arrays: safetensors.write_sharded("m", arrays, 100),
    "zt v1": lambda arrays: zt.write_v1(
        "m.zt", {name: zt.v1_dense(array.tobytes()) for name, array in arrays.items()}),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_ten_times_the_tensors_of_a_usual_model(kind):
    model = WRITERS[kind]({f"t{i}": np.array([i], "<i4") for i in range(10_000)})
    assert run("cat", model, "t9999").stdout == struct.pack("<i", 9999)


# ---- Headers, names and nesting -----------------------------------------------------------------

def test_a_safetensors_header_long_enough_to_be_counted_first():
    header = b'{"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}'.ljust(50 * MIB)
    assert run("cat", write("m.safetensors", safetensors.frame(header, b"x")), "w").stdout == b"x"


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def test_the_nesting_of_safetensors_metadata():
    def model(levels):
        return write("m.safetensors", safetensors.frame({"__metadata__": {"k": nested(levels)}}))

    assert json.loads(run("meta", model(32)).stdout) == {"k": json.dumps(nested(32))}
    assert "nested too deeply" in refusal(model(33))


def test_the_nesting_of_an_index():
    def index(levels):
        content = {"metadata": nested(levels), "weight_map": {"w": "a.safetensors"}}
        return write("index.json", json.dumps(content).encode())

    safetensors.write("a.safetensors", {"w": ARRAY})
    assert run("cat", index(32), "w").stdout == ARRAY.tobytes()
    assert "nested too deeply" in refusal(index(33))


def test_the_rank_in_zt_v1():
    def model(rank):
        return zt.write_v1("m.zt", {"w": zt.v1_dense(b"x", shape=[1] * rank)})

    assert run("cat", model(64), "w").stdout == b"x"
    assert "rank 65" in refusal(model(65))


def test_the_longest_npy_dictionary():
    text = "{'descr': '<f4', 'fortran_order': False, 'shape': (6,)".ljust(4095) + "}"
    model = write("a.npy", npz.with_header(text, ARRAY.tobytes()))
    assert run("cat", model, "data").stdout == ARRAY.tobytes()


def test_the_ratio_of_a_deflated_member():
    content = npz.savez({"w": np.zeros(32 * MIB, "u1")}, deflate=True)
    assert len(content) * 1000 < 32 * MIB
    assert run("cat", write("m.npz", content), "w").stdout == bytes(32 * MIB)
    member = npz.member("w.npy", npz.npy(ARRAY), deflate=True)
    member.size = 1032 * len(member.stored) + 1
    assert "cannot expand" in refusal(write("m.npz", npz.archive([member])))


def test_the_length_of_an_onnx_metadata_key():
    properties = b"".join(onnx_wire.entry(14, "k" * size, "v") for size in (1024, 1025))
    found = json.loads(run("meta", write("m.onnx", onnx_wire.model(b"", properties))).stdout)
    assert "k" * 1024 in found and "k" * 1025 not in found


@pytest.mark.parametrize("most", ["c" * 250, "d/" * 63 + "w", ("p" * 199 + "/") * 14 + "w" * 200],
                         ids=["component", "levels", "path"])
def test_a_name_is_shortened_only_past_the_limit(most):
    more = "d/" + most if most.startswith("d/") else most + "x"
    with mounted(safetensors.write("m.safetensors", {most: ARRAY, more: ARRAY}), "ro") as root:
        paths = tensors(root)
        assert paths[most] == root / most and paths[more].parent == root
        assert paths[more].name != more and paths[more].read_bytes() == ARRAY.tobytes()


# ---- Pickles ------------------------------------------------------------------------------------

def checkpoint(program, padding=0):
    """A file with these opcodes, and the storage that PUSH_W needs."""
    members = {"data.pkl": b"\x80\x02" + program + b".", "data/0": ARRAY.tobytes(),
               "padding": bytes(padding)}
    return write("m.pt", pytorch.archive(members))


def test_a_large_file_gives_its_pickle_1_gib_at_most():
    def with_memo_of(size):
        slots = size // 12  # of 8 bytes, with half as many to spare
        return checkpoint(PUSH_W + b"r" + struct.pack("<I", slots), padding=32 * MIB)

    assert run("cat", with_memo_of(256 * MIB), "data").stdout == ARRAY.tobytes()
    assert "memory limit of 1024 MiB" in refusal(with_memo_of(GIB))


def test_a_pickle_that_fills_1_gib_stays_under_the_cap():
    assert "memory limit of 1024 MiB" in refusal(checkpoint(b"N" * 40 * MIB))


def repeated(names, idle_opcodes=0):
    """Idle opcodes count as tensors do towards the allowance of names."""
    return checkpoint(b"(" + PUSH_W + b"20" * (idle_opcodes // 2) + b"2" * (names - 1) + b"l")


def test_the_names_that_any_pickle_may_have():
    assert run("cat", repeated(200_000), 199_999).stdout == ARRAY.tobytes()
    assert "refers to the same values too often" in refusal(repeated(300_000))


def test_the_names_that_the_largest_pickle_may_have():
    count = 400_000 if SANITIZED else 1_700_000
    assert run("cat", repeated(count, 8 * MIB), count - 1).stdout == ARRAY.tobytes()
    assert "refers to the same values too often" in refusal(repeated(1_800_000, 8 * MIB))


def test_the_values_of_a_pickle_counting_repetitions():
    def beside_w(rows):
        row = b"(N" + b"2" * 9998 + b"l"
        return checkpoint(PUSH_W + b"(" + row + b"2" * (rows - 1) + b"l\x86")

    assert run("cat", beside_w(9999), "0").stdout == ARRAY.tobytes()
    assert "limit of 100000000 values" in refusal(beside_w(10_000))


def test_the_longest_storage_key():
    key = b"k" * 255
    program = PUSH_W.replace(b"X\1\0\0\0" b"0", b"X\xff\0\0\0" + key)
    members = {"data.pkl": program + b".", f"data/{key.decode()}": ARRAY.tobytes()}
    assert run("cat", write("m.pt", pytorch.archive(members)), "data").stdout == ARRAY.tobytes()


def test_the_wrappers_and_flags_of_a_tensor():
    values = {"0": W}
    for count in range(1, 10):
        values[str(count)] = pytorch.parameter(values[str(count - 1)])
    for count in (64, 65):
        values[str(count)] = pytorch.tensor(ARRAY, **{f"flag{i}": False for i in range(count)})
    with mounted(write("m.pt", pytorch.save(values)), "ro") as root:
        assert set(skipped(root)) == {"9", "65"}
        assert (root / "8").read_bytes() == (root / "64").read_bytes() == ARRAY.tobytes()


# ---- HDF5 ---------------------------------------------------------------------------------------

@pytest.mark.parametrize("size, listing, seconds", [
    (MIB, 64 * MIB, 22), (30 * MIB, 992 * MIB, 80), (100 * GIB, GIB, 3600)])
def test_the_listers_limits_follow_the_size_of_the_file(size, listing, seconds):
    os.truncate(write_hdf5({"w": ARRAY}), size)
    with open("m.h5", "rb") as source, open("listing", "wb") as out:
        with subprocess.Popen([BUILD / "ztfs-hdf5"], stdin=source, stdout=out) as lister:
            os.waitid(os.P_PID, lister.pid, os.WEXITED | os.WNOWAIT)
            text = Path(f"/proc/{lister.pid}/limits").read_text()
    limits = {name: int(soft) for name, soft in re.findall(r"Max (\D+?) +(\d+) ", text)}
    assert (limits["cpu time"], limits["file size"]) == (seconds, listing)
    assert SANITIZED or limits["address space"] == listing + 512 * MIB


def with_heap_of_names(size):
    """libhdf5 loads a group's heap of names whole. This one is moved to a sparse end."""
    content = bytearray(Path(write_hdf5({"w": ARRAY})).read_bytes())
    heap, start = content.index(b"HEAP") + 8, len(content)
    used, free, address = struct.unpack_from("<3Q", content, heap)
    struct.pack_into("<3Q", content, heap, size, free, start)
    struct.pack_into("<Q", content, 40, start + size)  # the superblock's end of file
    os.truncate(write("m.h5", content + content[address:address + used]), start + size)
    return "m.h5"


@pytest.mark.skipif(SANITIZED, reason="a sanitized lister has no limit on its memory")
def test_the_listers_memory():
    assert run("cat", with_heap_of_names(32 * MIB), "w").stdout == ARRAY.tobytes()
    assert "alloc" in refusal(with_heap_of_names(GIB + 512 * MIB))


def with_lost_chunks(count):
    """Vast grids, each with one chunk that its index puts outside."""
    with h5py.File("m.h5", "w") as file:
        file["other"] = ARRAY
        for i in range(count):
            file.create_dataset(f"w{i}", (1 << 40,), "u1", chunks=(1,))[1 << 39] = 1
    key = struct.pack("<II", 1, 0)
    hdf5.patch("m.h5", key + hdf5.words(1 << 39, 0), key + hdf5.words(1 << 41, 0))
    return "m.h5"


def test_a_lister_that_keeps_working_is_stopped_at_its_total_time():
    """The lister keeps a lower limit that it inherits, which spares the test 20 seconds."""
    cap = "unlimited" if SANITIZED else MEMORY_CAP >> 10
    done = sh("ulimit -S -t 1 -d $cap; ztfs ls $model", ok=False, cap=cap,
              model=with_lost_chunks(100))
    assert "m.h5: libhdf5 hung on it and was stopped" in done.stderr


@pytest.mark.skipif(SANITIZED, reason="a sanitized lister needs nearly all its time for it")
def test_the_search_for_a_lost_chunk_ends():
    done = run("ls", with_lost_chunks(1))
    assert b"other" in done.stdout and "'w0': not all chunks" in done.stderr


def test_a_search_finds_chunks_that_libhdf5_may_misreport():
    with h5py.File("m.h5", "w", libver="latest") as file:
        dataset = file.create_dataset("w", (400, 500), "u1", chunks=(1, 1), maxshape=(400, None))
        dataset[399, 498] = 7
    assert run("cat", "m.h5", "w").stdout == bytes(400 * 500 - 2) + b"\7\0"


def test_the_shape_name_and_sum_of_hdf5_attributes():
    with h5py.File("m.h5", "w", libver="latest") as file:
        file.attrs.update({"most": np.ones((1,) * 8, "u1"), "more": np.ones((1,) * 9, "u1"),
                           "k" * 1024: 1, "k" * 1025: 1, "a": "x" * 8 * MIB, "b": "x" * 8 * MIB})
    with mounted("m.h5", "ro") as root:
        assert set(attributes(root)) in ({"most", "k" * 1024, one} for one in "ab")
