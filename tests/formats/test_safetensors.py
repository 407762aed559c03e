"""Single safetensors files, through real mounts."""

import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest
import support
from fixtures import safetensors as st
from support import mounted, refusal, sidecar

FILE = Path("m.safetensors")
TYPES = [
    ("U8", 8, "u8", None), ("U16", 16, "u16", None), ("U32", 32, "u32", None),
    ("U64", 64, "u64", None), ("I8", 8, "i8", None), ("I16", 16, "i16", None),
    ("I32", 32, "i32", None), ("I64", 64, "i64", None), ("F16", 16, "f16", None),
    ("BF16", 16, "bf16", None), ("F32", 32, "f32", None), ("F64", 64, "f64", None),
    ("BOOL", 8, "u8", "bool"), ("F8_E4M3", 8, "u8", "f8_e4m3fn"), ("F8_E5M2", 8, "u8", "f8_e5m2"),
    ("F8_E4M3FNUZ", 8, "u8", "f8_e4m3fnuz"), ("F8_E5M2FNUZ", 8, "u8", "f8_e5m2fnuz"),
    ("F8_E8M0", 8, "u8", "f8_e8m0"), ("F4", 4, "u8", "f4_e2m1"), ("C64", 64, "f32", "complex64"),
]


def entry(start=0, end=4, **fields):
    return {"dtype": "U8", "shape": [end - start], "data_offsets": [start, end], **fields}


def framed(header, data=b""):
    FILE.write_bytes(st.frame(header, data))
    return FILE


def test_every_type_keeps_its_bytes_and_gets_its_description():
    random = np.random.default_rng(support.SEED)
    model = {name: st.Tensor(name, (3, 4), random.bytes(12 * bits // 8))
             for name, bits, _, _ in TYPES}
    with mounted(st.write(FILE, model)) as root:
        for name, bits, dtype, logical in TYPES:
            assert (root / name).read_bytes() == model[name].data
            assert sidecar(root / name) == {
                "name": name, "shape": [3, 4], "layout": "dense", "dtype": dtype,
                "nbytes": 12 * bits // 8, **({"type": logical} if logical else {})}


def test_scalars_empty_tensors_and_the_highest_rank():
    model = {"scalar": st.Tensor("I16", (), b"ab"), "empty": st.Tensor("F32", (2**62, 0, 8), b""),
             "deep": st.Tensor("U8", (1,) * 64, b"c")}
    with mounted(st.write(FILE, model)) as root:
        for name, tensor in model.items():
            assert (root / name).read_bytes() == tensor.data
            assert sidecar(root / name)["shape"] == list(tensor.shape)


def test_a_type_with_no_counterpart_is_skipped_and_named():
    st.write(FILE, {"six": st.Tensor("F6_E2M3", (4,), b"abc"), "w": st.Tensor("U8", (1,), b"d")})
    with mounted(FILE) as root:
        assert list(support.tensors(root)) == ["w"]
        assert (root / "w").read_bytes() == b"d"
        assert "F6_E2M3" in support.skipped(root)["six"]


def test_metadata_and_names_survive_every_escape():
    text = 'q"b\\s/\b\f\n\r\t\x01é€😀'
    metadata = {text: text, "": "", "long": "x" * 100_000}
    header = json.dumps({text: entry(), "__metadata__": metadata}).replace("/", "\\/")
    with mounted(framed(header.replace("\\u20ac", "\\u20AC").encode(), b"abcd")) as root:
        assert support.attributes(root) == metadata
        assert support.tensors(root)[text].read_bytes() == b"abcd"


@pytest.mark.parametrize("metadata, attributes", [
    (None, {}), ({}, {}),
    ({"n": -1.5e-9, "l": [True, None]}, {"n": "-1.5e-09", "l": "[true, null]"}),
])
def test_metadata_that_is_not_strings(metadata, attributes):
    with mounted(framed({"__metadata__": metadata})) as root:
        assert support.attributes(root) == attributes
        assert support.tensors(root) == {}


def test_order_white_space_and_unknown_fields_do_not_matter():
    nested = json.loads("[" * 32 + "]" * 32)
    header = {"b": entry(2, 4, extra={"k": [False, 0, 1E+30, "\n"]}), "a": entry(0, 2, x=nested)}
    with mounted(framed(b" \r\n\t" + json.dumps(header, indent=1).encode(), b"abcd")) as root:
        assert [(root / name).read_bytes() for name in "ab"] == [b"ab", b"cd"]


def test_a_name_given_twice_keeps_both_tensors():
    header = json.dumps({"w": entry(0, 2), "x": entry(2, 4)}).replace('"x"', '"w"')
    with mounted(framed(header.encode(), b"abcd")) as root:
        assert (root / "w").read_bytes() == b"ab"
        assert sorted(p.read_bytes() for p in support.tensors(root).values()) == [b"ab", b"cd"]


@pytest.mark.parametrize("header, says", [
    ({"a": entry(0, 3), "b": entry(2, 4)}, "overlap"),
    ({"a": entry(), "b": entry()}, "overlap"),
    ({"a": entry(0, 1), "b": entry(3, 4)}, "2 bytes at byte"),
    ({"a": entry(1, 4)}, "belong to no tensor"),
    ({"a": entry(0, 1)}, "3 trailing bytes belong to no tensor"),
    ({"a": entry(), "b": entry(5, 5)}, "truncated"),
    ({"a": entry(shape=[5])}, "needs 5 bytes"),
    ({"a": entry(shape=[2**32, 2**32])}, "overflows"),
    ({"a": entry(shape=[2**62], dtype="F32")}, "overflows"),
    ({"a": entry(shape=[2**64])}, "overflows"),
    ({"a": entry(shape=[1] * 64 + [4])}, "rank 65"),
    ({"a": entry(shape=[-4])}, "whole number"),
    ({"a": entry(shape=[4.0])}, "whole number"),
    ({"a": entry(shape=4)}, "expected an array"),
    ({"a": entry(dtype=1)}, "expected a string"),
    ({"a": entry(data_offsets=[4, 0])}, "a start and an end"),
    ({"a": entry(data_offsets=[0, 4, 4])}, "a start and an end"),
    ({"a": entry(2**64 - 5, 2**64 - 1)}, "overflow"),
    ({"a": {"dtype": "U8", "shape": [4]}}, "one each"),
    ({"a": [1]}, "expected an object"),
    ({"__metadata__": "x"}, "__metadata__"),
    ({"a": entry(x=json.loads("[" * 33 + "]" * 33))}, "nested too deeply"),
    (b'{"a":{"dtype":"U8","dtype":"I8","shape":[4],"data_offsets":[0,4]}}', "one each"),
    (b'{"a":{"shape":[04]}}', "expected a comma"),
    (b'{"a":{"shape":[4,]}}', "whole number"),
    (b'{"a":{"x":tru}}', "expected a value"),
    (b'{"a":{"x":1.}}', "expected a value"),
    (b'{"a" 1}', "colon"),
    (b'{"\xff":1}', "UTF-8"),
    (b'{"\n":1}', "control character"),
    (b'{"\\x":1}', "unknown escape"),
    (b'{"\\u12g4":1}', "hexadecimal"),
    (b'{"\\ud800":1}', "surrogate"),
    (b'{"\\udc00\\udc00":1}', "surrogate"),
    (b'{"a', "truncated"),
    (b'{} x', "more follows"),
    (b'[]', "expected an object"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_header_is_refused(header, says):
    assert says in refusal(framed(header, b"abcd"))


def test_a_cut_download_is_told_its_whole_size():
    whole = st.encode({name: np.zeros(100, "f4") for name in "abc"})
    FILE.write_bytes(whole[:-700])
    assert f"truncated: expected at least {len(whole)} bytes, found {len(whole) - 700}" \
        in refusal(FILE)
    for size in (3, 8, 9, 40):
        FILE.write_bytes(whole[:size])
        assert "truncated" in refusal(FILE)


def test_a_header_past_the_limit_is_refused():
    FILE.write_bytes(struct.pack("<Q", 2**30 + 1) + b"{")
    os.truncate(FILE, 2**31)
    assert "limit of 1 GiB" in refusal(FILE)


def test_a_large_header_takes_no_memory_of_its_own():
    framed(json.dumps({"w": entry()}).encode()[:-2] + b',"x":[' + b"[]," * 10**7 + b"0]}}", b"abcd")
    with mounted(FILE) as root:
        assert (root / "w").read_bytes() == b"abcd"
        assert support.server_memory(root, "VmHWM") < 2 * FILE.stat().st_size + (32 << 20)


def test_a_hundred_thousand_tensors():
    count = 100_000
    st.write(FILE, {f"layer.{i}": st.Tensor("U32", (), struct.pack("<I", i)) for i in range(count)})
    with mounted(FILE) as root:
        for i in (0, 1, 54_321, count - 1):
            assert (root / f"layer.{i}").read_bytes() == struct.pack("<I", i)
        if not support.SANITIZED:
            # A tensor and its two nodes take about 750 bytes. The rest varies with the threads.
            assert support.server_memory(root, "RssAnon") < (4 << 20) + 800 * count


def test_a_sparse_100_gb_model_reads_exactly_past_4_gib():
    size = 100 * 10**9
    patches = {0: b"first", 2**31 - 2: b"2 GiB", 2**32 - 2: b"4 GiB", size - 5: b"final"}
    st.write(FILE, {"huge": st.Tensor("F16", (50_000, 10**6), st.Sparse(size, patches)),
                    "after": st.Tensor("U8", (3,), b"end")})
    with mounted(FILE) as root, open(root / "huge", "rb") as huge:
        assert (root / "huge").stat().st_size == size
        for offset, patch in patches.items():
            assert os.pread(huge.fileno(), 5, offset) == patch
        assert os.pread(huge.fileno(), 5, 2**33) == bytes(5)
        assert (root / "after").read_bytes() == b"end"
