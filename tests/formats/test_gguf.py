"""GGUF files and split sets, through real mounts."""

import math
import os
import struct
from pathlib import Path

import cbor2
import numpy as np
import pytest
import support
from fixtures import gguf
from fixtures.safetensors import Sparse
from support import mounted, refusal, sidecar

FILE = Path("m.gguf")
MODEL = {f"t{i}": np.arange(i, i + 6, dtype="f4").reshape(2, 3) for i in range(5)}
ONE = gguf.Tensor("i8", (64,), bytes(64))

# ggml's block structs, for the types that are converted from big-endian.
BLOCKS = {
    "q4_0": "H16s", "q4_1": "HH16s", "q8_0": "H32s", "q8_1": "HH32s", "q2_k": "16s64sHH",
    "q3_k": "32s64s12sH", "q4_k": "HH12s128s", "q5_k": "HH12s32s128s", "q6_k": "128s64s16sH",
    "iq4_nl": "H16s", "tq1_0": "48s4sH", "tq2_0": "64sH", "q1_0": "H16s", "q2_0": "H16s",
    "mxfp4": "B16s", "nvfp4": "4s32s",
    "f16": "H", "bf16": "H", "f32": "I", "f64": "Q", "i8": "B", "i16": "H", "i32": "I", "i64": "Q",
}


def assert_holds(root, model):
    assert {name: path.read_bytes() for name, path in support.tensors(root).items()} == \
        {name: gguf.tensor(value).data for name, value in model.items()}


def nest(depth):
    return [nest(depth - 1)] if depth else 7


def test_every_type_keeps_its_bytes_and_gets_its_description():
    model = {kind: gguf.random_tensor(kind, (2, 3, 512), support.SEED) for kind in gguf.TYPES}
    with mounted(gguf.write(FILE, model)) as root:
        assert_holds(root, model)
        for kind, (_, elements, size) in gguf.TYPES.items():
            typed = {"layout": "dense", "dtype": kind} if elements == 1 else {
                "layout": f"gguf.{kind}/1", "dtype": "u8",
                "attributes": {"elems_per_block": elements, "block_bytes": size}}
            assert sidecar(root / kind) == {
                "name": kind, "shape": [2, 3, 512], "nbytes": len(model[kind].data), **typed}


@pytest.mark.parametrize("options", [
    {"version": 2}, {"alignment": 1}, {"alignment": 24}, {"alignment": 4096},
    {"order": ">", "version": 2},
], ids=str)
def test_versions_and_alignments(options):
    model = {**MODEL, "scalar": np.array(5, "i2"), "deep": np.ones((1,) * 32, "i1")}
    with mounted(gguf.write(FILE, model, **options)) as root:
        assert_holds(root, model)


@pytest.mark.parametrize("order", "<>")
def test_keys_become_canonical_attributes(order):
    limits = {f"{kind}{size}.{end}": np.dtype(f"{kind}{size}").type(
        getattr(np.iinfo(f"{kind}{size}"), end))
        for kind in "ui" for size in (1, 2, 4, 8) for end in ("min", "max")}
    plain = {"text": "é\n", "yes": True, "half": 1.5, "inf": -math.inf, "nan": math.nan,
             "none": [], "words": ["a", ""], "nested": nest(16), "ragged": [[1, 2], ["x"], []],
             "token": b"\xff\xfe"}
    keys = {**limits, **plain, "single": 0.1, "double": np.float64(0.1),
            "scores": np.array([-1, 2], "i2"), b"bad\xff": 1}
    expected = {**{key: int(value) for key, value in limits.items()}, **plain, "double": 0.1,
                "single": float(np.float32(0.1)), "scores": [-1, 2], "bad\\xff": 1}
    with mounted(gguf.write(FILE, {}, keys, order=order)) as root:
        assert (root / ".meta").read_bytes() == cbor2.dumps(expected, canonical=True)


def test_the_deepest_arrays_still_convert():
    support.run("convert", gguf.write(FILE, MODEL, {"nested": nest(16)}), "m.zt")
    with mounted("m.zt") as root:
        assert support.attributes(root) == {"nested": nest(16)}


def test_a_vocabulary_of_ten_times_the_usual_size():
    count = 1_500_000
    tokens = np.zeros(count, [("length", "<u8"), ("text", "S7")])
    tokens["length"], tokens["text"] = 7, (np.arange(count) + 10**6).astype("S7")
    raw = gguf.Raw(gguf.ARRAY, struct.pack("<IQ", gguf.STRING, count) + tokens.tobytes())
    with mounted(gguf.write(FILE, MODEL, {"tokens": raw})) as root:
        assert_holds(root, MODEL)
        assert support.attributes(root)["tokens"] == [str(i + 10**6) for i in range(count)]


def test_big_endian_blocks_are_converted_or_skipped():
    little = {kind: gguf.random_tensor(kind, (9, 512), support.SEED) for kind in gguf.TYPES}
    stored = dict(little)
    for kind, layout in BLOCKS.items():
        blocks = struct.iter_unpack("<" + layout, little[kind].data)
        stored[kind] = gguf.Tensor(kind, (9, 512),
                                   b"".join(struct.pack(">" + layout, *each) for each in blocks))
    random = np.random.default_rng(support.SEED)
    with mounted(gguf.write(FILE, stored, order=">"), "direct_io") as root:
        assert_holds(root, {kind: little[kind] for kind in BLOCKS})
        assert set(support.skipped(root)) == set(gguf.TYPES) - set(BLOCKS)
        for kind in BLOCKS:
            with open(root / kind, "rb") as file:
                for start, length in random.integers(1, 600, (20, 2)).tolist():
                    assert os.pread(file.fileno(), length, start) == \
                        little[kind].data[start:start + length]
    assert "big-endian" in refusal(FILE, "strict")


def test_an_unknown_type_is_skipped_and_named():
    odd = {"withdrawn": gguf.Tensor(4, (32,), bytes(20)), "new": gguf.Tensor(999, (7,), bytes(7))}
    with mounted(gguf.write(FILE, {**odd, **MODEL})) as root:
        assert_holds(root, MODEL)
        assert support.skipped(root) == {"withdrawn": "ggml type 4 is unknown",
                                         "new": "ggml type 999 is unknown"}


def test_tensors_may_share_their_bytes_or_be_empty_past_the_end():
    model = {"a": gguf.Tensor("i8", (3,), b"abc"), "tied": gguf.Tensor("i8", (3,), b"", offset=0),
             "empty": gguf.Tensor("q8_0", (0, 32), b"")}
    FILE.write_bytes(gguf.encode(model).rstrip(b"\0"))
    with mounted(FILE) as root:
        assert [(root / name).read_bytes() for name in model] == [b"abc", b"abc", b""]


def counts(tensors, keys):
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, keys)


def array_of(kind, count):
    return gguf.encode({}, {"k": gguf.Raw(gguf.ARRAY, struct.pack("<IQ", kind, count))})


@pytest.mark.parametrize("content, says", [
    (b"\x01\x02\x03\x04\x05\x06\x07\x08", "magic"),
    (gguf.encode({}, version=1), "version 1"),
    (gguf.encode({}, version=4, order=">"), "version 4"),
    (counts(10**7 + 1, 0), "tensors are over the limit"),
    (counts(0, 10**7 + 1), "keys are over the limit"),
    (counts(10**7, 0), "truncated"),
    (array_of(0, 10**6), "truncated"),
    (array_of(gguf.STRING, 2**61), "limit of 1 GiB"),
    (array_of(13, 0), "value type 13"),
    (gguf.encode({}, {"k": nest(17)}), "nest deeper"),
    (gguf.encode({}, {"general.alignment": 0}), "alignment"),
    (gguf.encode({}, {"general.alignment": 12}), "alignment"),
    (gguf.encode({}, {"general.alignment": "32"}), "not an integer"),
    (gguf.encode({"w": gguf.Tensor("i8", (1,) * 65, b"a")}), "rank 65"),
    (gguf.encode({"w": gguf.Tensor("q8_0", (2, 16), bytes(34))}), "not whole q8_0 blocks"),
    (gguf.encode({"w": gguf.Tensor("i8", (2**32, 2**32), b"")}), "overflows"),
    (gguf.encode({"w": gguf.Tensor("f32", (2**62,), b"")}), "overflows"),
    (gguf.encode({"w": gguf.Tensor("i8", (64,), b"", offset=2**64 - 32)}), "overflow"),
    (gguf.encode({"w": gguf.Tensor("i8", (1,), bytes(8), offset=4)}), "multiple of the alignment"),
    (gguf.encode({"a": ONE, "b": gguf.Tensor("i8", (64,), bytes(64), offset=32)}), "overlap"),
    (gguf.encode({"a": ONE, "b": gguf.Tensor(999, (64,), b"")}), "truncated"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_file_is_refused(content, says):
    FILE.write_bytes(content)
    assert says in refusal(FILE)


def test_a_cut_anywhere_is_called_truncated():
    whole = gguf.encode({"a": ONE, "b": ONE}, {"words": ["one", "two"]})
    for size in range(1, len(whole), 9):
        FILE.write_bytes(whole[:size])
        assert "truncated" in support.run("ls", FILE, status=1).stderr
    FILE.write_bytes(whole[:-100])
    assert f"at least {len(whole)} bytes, found {len(whole) - 100}" in refusal(FILE)


def test_a_header_past_the_limit_is_refused():
    FILE.write_bytes(array_of(0, 2**30))
    os.truncate(FILE, 2**31)
    assert "limit of 1 GiB" in refusal(FILE)


def test_a_sparse_100_gb_model_reads_exactly_past_4_gib():
    shape = (100_000, 2**20)
    size = gguf.size_of("q8_0", shape)
    patches = {2**32 - 2: b"4 GiB", size - 5: b"final"}
    gguf.write(FILE, {"huge": gguf.Tensor("q8_0", shape, Sparse(size, patches)), **MODEL})
    with mounted(FILE) as root, open(root / "huge", "rb") as huge:
        for offset, patch in patches.items():
            assert os.pread(huge.fileno(), 5, offset) == patch
        assert (root / "t4").read_bytes() == MODEL["t4"].tobytes()


def test_any_split_or_their_folder_gives_the_whole_model():
    paths = gguf.write_split("set", MODEL, 3, stem="tiny", keys={"general.name": "tiny"})
    for source in (*paths, "./set"):
        with mounted(source) as root:
            assert_holds(root, MODEL)
            assert support.attributes(root) == {
                "general.name": "tiny", "split.no": 0, "split.count": 3, "split.tensors.count": 5}


@pytest.mark.parametrize("lost, opened", [(0, 2), (1, 0), (2, 1)])
def test_a_missing_split_is_named(lost, opened):
    paths = gguf.write_split("set", MODEL, 3, stem="tiny")
    paths[lost].unlink()
    assert paths[lost].name in refusal(paths[opened])
    assert paths[lost].name in support.run("ls", "set", status=1).stderr


def test_splits_that_do_not_belong_together_are_refused():
    first, second, third = gguf.write_split("set", MODEL, 3)
    second.write_bytes(third.read_bytes())
    assert "says split 3 of 3, not 2 of 3" in refusal(first)
    second.write_bytes(gguf.write_split("other", {}, 3)[1].read_bytes())
    assert "split.tensors.count is 5" in refusal(first)
    second.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert f"{second.name}: a Git LFS pointer" in refusal(first)
    assert "must end in -00003-of-00003.gguf" in refusal(third.rename(FILE))


@pytest.mark.parametrize("keys", [{}, {"split.no": 0, "split.count": 0}])
def test_a_whole_file_may_have_the_name_of_a_split(keys):
    with mounted(gguf.write("m-00002-of-00003.gguf", MODEL, keys)) as root:
        assert_holds(root, MODEL)
