"""Whatever a parser does not show is named, and nothing then reports a success that is false."""

import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
from fixtures import gguf, npz, pytorch
from fixtures import onnx_wire as wire
from fixtures.written import listed
from support import run

REST = "(rest of the file)"


def as_hdf5(array):
    with h5py.File("part", "w") as file:
        file["data"] = array
    return Path("part").read_bytes()


def as_gguf(array):
    gguf.write(Path("part"), {"data": array}, {})
    return Path("part").read_bytes()


def as_zip(array, **how):
    return npz.archive([npz.member("data.npy", npz.npy(array))], **how)


SAVES = {
    "npy": npz.npy,
    "npz": as_zip,
    "zip64 with a comment": lambda array: as_zip(array, zip64=True, comment=b"PK"),
    "pytorch": lambda array: pytorch.save(pytorch.tensor(array)),
    "legacy": lambda array: pytorch.save_legacy(pytorch.tensor(array)),
    "pickle": lambda array: pytorch.dumps(pytorch.embedded(array), 4)[0],
    "hdf5": as_hdf5,
    "gguf": as_gguf,
}


@pytest.mark.parametrize("later_sizes", [[8], [50_000, 16, 8]])
@pytest.mark.parametrize("kind", SAVES)
def test_further_saves_in_one_file(kind, later_sizes):
    first = np.arange(8, dtype="f4")
    rest = b"".join(SAVES[kind](np.ones(size, "f4")) for size in later_sizes)
    Path("one").write_bytes(SAVES[kind](first))
    Path("many").write_bytes(SAVES[kind](first) + rest)
    assert listed("one") == (["data"], {})
    names, skipped = listed("many")
    assert names == ["data"] and list(skipped) == [REST] and f"{len(rest)} bytes" in skipped[REST]
    assert run("cat", "many", "data").stdout == first.tobytes()
    assert REST in run("convert", "many", "out.zt", status=1).stderr
    assert not Path("out.zt").exists()


def test_other_bytes_after_an_archive():
    Path("m.npz").write_bytes(as_zip(np.ones(2)) * 2 + pickle.dumps(1))
    assert list(listed("m.npz")[1]) == [REST]


def test_members_of_a_checkpoint_that_nothing_leads_to():
    records = pytorch.records(pytorch.tensor(np.ones(2))) | {"data/9": b"stray", "extra/a": b"a"}
    members = {f"{folder}/{name}": data for folder in "ab" for name, data in records.items()}
    Path("m.pt").write_bytes(pytorch.archive({**members, "__MACOSX/a": b"-"}, folder=""))
    names, skipped = listed("m.pt")
    assert names == ["data"] and set(skipped) == {"a/data/9", *(f"b/{name}" for name in records)}


def test_onnx_constants_that_may_be_weights():
    def constant(name, size, payload=None):
        payload = payload or wire.string(wire.RAW_DATA, bytes(size))
        value = wire.string(5, wire.tensor("", wire.UINT8, [size], payload))
        return wire.constant(name, "value", value)

    Path("data").write_bytes(b"far")
    nodes = (constant("small", 8) + wire.branch(constant("large", 1024))
             + constant("far", 3, wire.external(location="data")))
    weight = wire.initializers(wire.tensor("w", wire.UINT8, [1], wire.string(wire.RAW_DATA, b"w")))
    Path("with.onnx").write_bytes(wire.model(nodes + wire.branch(weight)))
    Path("without.onnx").write_bytes(wire.model(nodes))
    assert list(listed("with.onnx")[1]) == ["large", "far"]
    assert listed("without.onnx") == (["far", "large", "small"], {})
    assert "-o constants" in run("convert", "with.onnx", "out.zt", status=1).stderr
    assert listed("with.onnx", "constants") == (["far", "large", "small", "w"], {})


@pytest.mark.parametrize("kind", ["value_float", "value_ints", "value"])
def test_a_constant_whose_value_a_call_gives(kind):
    attribute = wire.string(1, kind) + wire.string(21, "alpha")
    node = wire.string(2, "c") + wire.string(4, "Constant") + wire.string(5, attribute)
    Path("m.onnx").write_bytes(wire.model(b"", wire.string(25, wire.string(7, node))))
    names, skipped = listed("m.onnx", "constants")
    assert names == [] and "'alpha'" in skipped["c"]


def test_onnx_attributes_that_may_be_weights():
    def write(path, fill):
        large = wire.string(1, "coefficients") + wire.string(7, fill * 1024)
        small = wire.string(1, "intercepts") + wire.string(7, bytes(4))
        node = (wire.string(2, "y") + wire.string(4, "LinearRegressor")
                + wire.string(5, small) + wire.string(5, large))
        Path(path).write_bytes(wire.model(wire.branch(wire.string(1, node))))

    write("a.onnx", b"a")
    write("b.onnx", b"b")
    assert listed("a.onnx") == ([], {"y.coefficients": "an attribute of a LinearRegressor node"})
    run("diff", "a.onnx", "b.onnx", status=1)
    assert "would be lost" in run("convert", "a.onnx", "out.zt", status=1).stderr
