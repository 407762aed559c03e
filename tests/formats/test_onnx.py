"""ONNX files, from the onnx package and built field by field, read through a mount."""

import os
import struct
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import support
from fixtures import onnx_wire as wire
from fixtures.onnx_wire import (BOOL, DOUBLE, DOUBLE_DATA, FLOAT, FLOAT_DATA, INT8, INT32_DATA,
                                INT64, INT64_DATA, RAW_DATA, UINT8, initializers, number, packed,
                                string, tensor)
from fixtures.ranges import check_ranges, random_array
from support import attributes, mounted, refusal, run, sidecar, skipped, tensors

# A NumPy type, its dtype and logical type, its typed field, and the numbers that go there.
TYPES = [
    ("u1", "u8", None, "int32_data", "u1"), ("i1", "i8", None, "int32_data", "i1"),
    ("u2", "u16", None, "int32_data", "u2"), ("i2", "i16", None, "int32_data", "i2"),
    ("u4", "u32", None, "uint64_data", "u4"), ("i4", "i32", None, "int32_data", "i4"),
    ("u8", "u64", None, "uint64_data", "u8"), ("i8", "i64", None, "int64_data", "i8"),
    ("f2", "f16", None, "int32_data", "u2"), ("?", "u8", "bool", "int32_data", "u1"),
    ("f4", "f32", None, "float_data", "f4"), ("c8", "f32", "complex64", "float_data", "f4"),
    ("f8", "f64", None, "double_data", "f8"), ("c16", "f64", "complex128", "double_data", "f8")]


@pytest.fixture
def rng():
    return np.random.default_rng(support.SEED)


def save(graph, rest=b""):
    Path("m.onnx").write_bytes(wire.model(graph, rest))
    return "m.onnx"


def contents(root):
    return {name: path.read_bytes() for name, path in tensors(root).items()}


def byte_tensor(name, content):
    return tensor(name, UINT8, [len(content)], string(RAW_DATA, content))


@pytest.mark.parametrize("external", [
    {}, {"save_as_external_data": True, "location": "m.data", "size_threshold": 256},
    {"save_as_external_data": True, "all_tensors_to_one_file": False}],
    ids=["inline", "one file", "many files"])
def test_random_tensors(rng, external):
    arrays, protos = {}, []
    for i in range(6 * len(TYPES)):
        kind, dtype, logical, field, stored_as = TYPES[i % len(TYPES)]
        rank = int(rng.integers(0, 5))
        shape = tuple(int(side) for side in rng.integers(0, 30000 ** (1 / max(rank, 1)), rank))
        array = random_array(rng, shape, kind)
        array = np.nan_to_num(array) if stored_as[0] == "f" else array
        proto = numpy_helper.from_array(array, f"t{i}")
        if i // len(TYPES) % 2:
            proto.ClearField("raw_data")
            getattr(proto, field).extend(np.frombuffer(array.tobytes(), stored_as).tolist())
        arrays[proto.name] = array, dtype, logical
        protos.append(proto)
    onnx.save(helper.make_model(helper.make_graph([], "g", [], [], protos)), "m.onnx", **external)
    with mounted("m.onnx", "direct_io") as root:
        assert tensors(root).keys() == arrays.keys()
        for name, (array, dtype, logical) in arrays.items():
            meta = sidecar(root / name)
            assert (meta["shape"], meta["dtype"], meta.get("type")) == (
                list(array.shape), dtype, logical)
            check_ranges(rng, root / name, array.tobytes())


@pytest.mark.parametrize("kind, dtype, field", [
    (INT64, "<i8", INT64_DATA), (INT8, "i1", INT32_DATA), (FLOAT, "<f4", FLOAT_DATA),
    (DOUBLE, "<f8", DOUBLE_DATA)])
@pytest.mark.parametrize("count", [4096, 20000])
def test_values_that_are_unpacked_and_split(rng, kind, dtype, field, count):
    array = random_array(rng, (count,), dtype)
    payload = b""
    for run_ in np.split(array, np.sort([*rng.integers(0, count, 40), 4096])):
        payload += string(12, "a remark")
        if rng.random() < 0.5:
            payload += (packed(field, run_.tolist()) if array.dtype.kind == "i"
                        else string(field, run_.tobytes()))
        else:
            payload += b"".join(number(field, int(value)) if array.dtype.kind == "i"
                                else wire.fixed(field, value.tobytes()) for value in run_)
    with mounted(save(initializers(payload + tensor("w", kind, [count]))), "direct_io") as root:
        check_ranges(rng, root / "w", array.tobytes(), count=100)


def test_small_floats_and_loose_booleans():
    kinds = {16: ("bf16", None, 2), 17: ("u8", "f8_e4m3fn", 4), 18: ("u8", "f8_e4m3fnuz", 4),
             19: ("u8", "f8_e5m2", 4), 20: ("u8", "f8_e5m2fnuz", 4), 23: ("u8", "f4_e2m1", 7),
             24: ("u8", "f8_e8m0", 4)}
    graph = initializers(tensor("mask", BOOL, [3], packed(INT32_DATA, [0, 256, -1])))
    for code, (dtype, _, count) in kinds.items():
        values = [0x81f1, 0x0302] if dtype == "bf16" else [0xf1, 0x81, 2, 3]
        graph += initializers(tensor(f"typed{code}", code, [count], packed(INT32_DATA, values)),
                              tensor(f"raw{code}", code, [count], string(9, b"\xf1\x81\2\3")))
    with mounted(save(graph)) as root:
        assert (root / "mask").read_bytes() == b"\0\1\1"
        for code, (dtype, logical, _) in kinds.items():
            for path in (root / f"typed{code}", root / f"raw{code}"):
                assert (sidecar(path)["dtype"], sidecar(path).get("type")) == (dtype, logical)
                assert path.read_bytes() == b"\xf1\x81\2\3"


@pytest.mark.parametrize("code, layout", [(21, "onnx.uint4/1"), (22, "onnx.int4/1")])
def test_integers_of_four_bits_stay_packed(code, layout):
    content = b"\xf1\x82\x73\x04\x05"
    Path("data").write_bytes(b"?" + content + b"?")
    payloads = {"raw": string(RAW_DATA, content), "typed": packed(INT32_DATA, content),
                "far": wire.external(location="data", offset=1)}
    save(initializers(*(tensor(name, code, [3, 3], payloads[name]) for name in payloads)))
    run("convert", "m.onnx", "m.zt")
    for source in "m.onnx", "m.zt":
        with mounted(source) as root:
            assert contents(root) == dict.fromkeys(payloads, content)
            for name in payloads:
                described = sidecar(root / name)
                assert (described["layout"], described["shape"]) == (layout, [3, 3])
    save(initializers(tensor("w", code, [5], payloads["raw"])))
    assert "tensor 'w': its shape needs 3 bytes, but it has 5" in refusal("m.onnx")


def test_what_has_no_counterpart_is_skipped_and_named():
    graph = initializers(
        byte_tensor("w", b"ab"), tensor("text", 8, [1], string(6, "a")),
        tensor("int2", 26, [2], string(RAW_DATA, b"\1")), tensor("future", 99, []),
        tensor("negative", -1, []), tensor("stripped", FLOAT, [3]),
        byte_tensor("piece", b"a") + string(3, number(1, 0)))
    graph += string(15, string(1, tensor("sparse", FLOAT, [0])))
    says = {"text": "strings", "int2": "2-bit", "future": "type 99", "negative": "type -1",
            "stripped": "not its values", "piece": "segment", "sparse": "sparse"}
    with mounted(save(graph)) as root:
        assert contents(root) == {"w": b"ab"}
        reasons = skipped(root)
    assert reasons.keys() == says.keys()
    for name, word in says.items():
        assert word in reasons[name]


def test_subgraphs_functions_and_training_graphs():
    def holding(name, content):
        return initializers(byte_tensor(name, content))

    graphs = string(1, string(5, string(11, holding("listed", b"l"))))
    graph = wire.branch(holding("w", b"inner") + wire.branch(holding("deep", b"d"))) + graphs
    function = string(7, string(5, string(6, holding("in_function", b"f"))))
    rest = (string(7, holding("merged", b"m")) + string(25, function)
            + string(20, string(1, holding("start", b"s")) + string(2, holding("rate", b"r"))))
    with mounted(save(graph + holding("w", b"outer"), rest)) as root:
        assert contents(root) == {"w": b"outer", "w#2": b"inner", "deep": b"d", "listed": b"l",
                                  "merged": b"m", "in_function": b"f", "start": b"s", "rate": b"r"}


@pytest.mark.parametrize("options", ["ro", "constants"])
def test_constants_of_a_model_without_initializers(options):
    values = {"tensor": {"value": numpy_helper.from_array(np.array([[1, 2]], "u1"), "ignored")},
              "float": {"value_float": 0.5}, "floats": {"value_floats": [1.0, 2.0]},
              "int": {"value_int": -2}, "ints": {"value_ints": [1, 300]},
              "text": {"value_string": "a"}}
    nodes = [helper.make_node("Constant", [], [name], **value) for name, value in values.items()]
    nodes += [helper.make_node("ConstantOfShape", ["int"], ["shaped"], **values["tensor"]),
              helper.make_node("Constant", [], ["custom"], domain="other", **values["tensor"])]
    save(helper.make_graph(nodes, "g", [], []).SerializeToString()
         + wire.constant("zero", "value_int", b""))
    with mounted("m.onnx", options) as root:
        assert contents(root) == {
            "tensor": b"\1\2", "float": struct.pack("<f", 0.5), "floats": struct.pack("<2f", 1, 2),
            "int": struct.pack("<q", -2), "ints": struct.pack("<2q", 1, 300), "zero": bytes(8)}
        assert [sidecar(root / name)["shape"] for name in ("tensor", "int", "ints")] == [
            [1, 2], [], [2]]
        assert list(skipped(root)) == ["text"]


def test_attributes():
    model = helper.make_model(
        helper.make_graph([], "g", [], []), ir_version=7, producer_name="maker", doc_string="a\0b",
        opset_imports=[helper.make_opsetid("", 13), helper.make_opsetid("ai.onnx.ml", 2)])
    helper.set_model_props(model, {"labels": "cat,dog", "": "no key", "k" * 1025: "long key"})
    onnx.save(model, "m.onnx")
    with mounted("m.onnx") as root:
        assert attributes(root) == {"ir_version": 7, "producer_name": "maker", "labels": "cat,dog",
                                    "doc_string": "a\0b",
                                    "opset_import": {"ai.onnx": 13, "ai.onnx.ml": 2}}


def test_a_large_model_is_never_copied():
    size = 5 << 30
    start = tensor("w", UINT8, [size]) + wire.head(RAW_DATA, size)
    start = wire.head(5, len(start) + size) + start
    with open("m.onnx", "wb") as file:
        file.write(number(1, 8) + wire.head(7, len(start) + size) + start)
        file.seek(size - 4, os.SEEK_CUR)
        file.write(b"last")
    with mounted("m.onnx") as root, open(root / "w", "rb") as file:
        assert os.pread(file.fileno(), 9, size - 5) == b"\0last"
        assert support.server_memory(root, "RssAnon") < 64 << 20


def test_many_tensors_and_many_values():
    count = 20 << 20
    graph = initializers(*(byte_tensor(f"t{i}", b"a") for i in range(100000)),
                         tensor("w", UINT8, [count], string(INT32_DATA, bytes(count - 1) + b"\7")))
    with mounted(save(graph)) as root, open(root / "w", "rb") as file:
        assert (root / "t99999").read_bytes() == b"a"
        assert os.pread(file.fileno(), 9, count - 2) == b"\0\7"


def test_external_data_in_a_subfolder_without_a_length():
    Path("data").mkdir()
    Path("data/w").write_bytes(b"0123456789")
    save(initializers(tensor("w", UINT8, [3], wire.external(location="data/w", offset=2))))
    assert run("cat", "m.onnx", "w").stdout == b"234"
    assert "external data" in refusal("m.onnx", "strict")


@pytest.mark.parametrize("entries, says", [
    ({"location": "{here}/data"}, "absolute"), ({"location": "../data"}, "climbs"),
    ({"location": "sub/../../data"}, "climbs"), ({"location": "data\0x"}, "not a valid path"),
    ({"location": "gone"}, "gone is missing"), ({}, "no location"),
    ({"location": "data", "offset": 8}, "truncated"),
    ({"location": "data", "length": 5}, "needs 4 bytes"),
    ({"location": "data", "offset": -1}, "no size"),
    ({"location": "data", "length": 1 << 64}, "overflows"),
    ({"location": "data", "offset": (1 << 64) - 1}, "overflows")])
def test_bad_external_data(entries, says):
    Path("model/sub").mkdir(parents=True)
    for path in ("data", "model/data"):
        Path(path).write_bytes(bytes(10))
    entries = {key: str(value).format(here=Path.cwd()) for key, value in entries.items()}
    Path("model/m.onnx").write_bytes(
        wire.model(initializers(tensor("w", UINT8, [4], wire.external(**entries)))))
    assert says in refusal("model/m.onnx")


BAD_TENSORS = {
    "shape": (tensor("w", FLOAT, [1 << 40, 1 << 40]), "overflows"),
    "size": (tensor("w", FLOAT, [1 << 62]), "overflows"),
    "negative": (tensor("w", FLOAT, [-1]), "negative"),
    "rank": (tensor("w", UINT8, [1] * 65, string(RAW_DATA, b"a")), "limit of 64"),
    "raw size": (tensor("w", FLOAT, [2], string(RAW_DATA, bytes(7))), "needs 8 bytes"),
    "too few": (tensor("w", INT64, [3], packed(INT64_DATA, [1, 2])), "needs 24 bytes"),
    "too many": (tensor("w", INT64, [1], packed(INT64_DATA, [1, 2])), "needs 8 bytes"),
    "cut varint": (tensor("w", INT64, [1], string(INT64_DATA, b"\1\x80")), "malformed"),
    "cut float": (tensor("w", FLOAT, [1], string(FLOAT_DATA, bytes(5))), "malformed"),
    "float as varint": (tensor("w", FLOAT, [1], number(FLOAT_DATA, 1)), "malformed"),
    "raw as varint": (tensor("w", UINT8, [1], number(RAW_DATA, 1)), "malformed"),
    "name as varint": (number(8, 1), "malformed"),
    "past its message": (wire.head(RAW_DATA, 99), "malformed"),
    "group": (b"\x0b", "malformed"),
    "field zero": (b"\0\0", "malformed"),
    "long varint": (b"\x10" + b"\x80" * 10 + b"\0", "malformed"),
    "entries": (string(13, b"") * 1000000, "limit of 64 MiB"),
}


@pytest.mark.parametrize("bad, says", BAD_TENSORS.values(), ids=BAD_TENSORS)
def test_bad_tensors(bad, says):
    assert says in refusal(save(initializers(bad)))


def test_the_limit_on_a_description():
    graph = initializers(byte_tensor("w", b"a"))
    assert run("cat", save(graph, string(6, b"x" * (31 << 20))), "w").stdout == b"a"
    assert "limit of 64 MiB" in refusal(save(graph, string(6, b"x" * (32 << 20))))


def test_an_overlong_value_gives_no_bytes():
    save(initializers(tensor("w", INT64, [1], string(INT64_DATA, b"\x80" * 10 + b"\0"))))
    done = run("cat", "m.onnx", "w", status=1)
    assert done.stdout == b"" and "malformed" in done.stderr


def test_the_limit_on_nesting():
    graph = initializers(byte_tensor("w", b"a"))
    for _ in range(64):
        graph = wire.branch(graph)
    assert run("cat", save(graph), "w").stdout == b"a"
    assert "limit of 64" in refusal(save(wire.branch(graph)))


def test_every_cut_before_the_end_of_the_graph_is_refused():
    content = wire.model(initializers(byte_tensor("w", b"abc")))
    for size in range(2, len(content)):
        Path("m.onnx").write_bytes(content[:size])
        assert "truncated" in run("ls", "m.onnx", status=1).stderr
