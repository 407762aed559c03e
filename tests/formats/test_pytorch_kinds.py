"""What pickles hold besides plain tensors: arrays, sparse and quantized tensors, and settings."""

import argparse
import os
import pickle
import types
from pathlib import Path

import numpy as np
import pytest
from fixtures import npz, pytorch
from fixtures.pytorch import Global, call, instance, module, quantized, sparse, tensor
from fixtures.written import cat, contents, listed
from support import SEED, attributes, mounted, run, sidecar

ARRAY = np.arange(1, 7, dtype="f4").reshape(2, 3)
BYTES = ARRAY.tobytes()
W = tensor(ARRAY)

CONTAINERS = {
    "pickle": lambda value, protocol: pytorch.dumps(value, protocol)[0],
    "legacy": pytorch.save_legacy,
    "zip": pytorch.save,
    "deflated": lambda value, protocol: pytorch.archive(pytorch.records(value, protocol),
                                                        deflate=True),
}


def write(content):
    Path("m.pt").write_bytes(content)
    return "m.pt"


def saved(value):
    return write(pytorch.save(value))


# ---- Bytes within the pickle

@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("container", CONTAINERS)
def test_numpy_arrays_and_embedded_tensors(container, protocol):
    rng = np.random.default_rng(SEED)
    arrays = {code: npz.random_array(rng, (3, 5), code)
              for code in "? i1 u1 <i2 >u2 i4 u4 >i8 u8 f2 >f4 f8 c8 >c16".split()}
    large = rng.bytes(400_000)
    arrays |= {"fortran": np.asfortranarray(ARRAY), "scalar": np.array(2.5), "empty": ARRAY[:0],
               "large": np.frombuffer(large, "u4"),
               "permuted": np.arange(24).reshape(2, 3, 4).transpose(1, 2, 0)}
    value = {**arrays, "tensor": pytorch.embedded(arrays["large"].view("i4"))}
    source = write(CONTAINERS[container](value, protocol))
    assert contents(source) == {name: npz.plain_bytes(array) for name, array in arrays.items()} | {
        "tensor": large}
    with mounted(source, "ro,direct_io") as root, open(root / "large", "rb", buffering=0) as file:
        assert all(sidecar(root / name)["shape"] == list(arrays[name].shape) for name in arrays)
        for start, length in rng.integers(0, 400_000, (50, 2)) // (1, 10):
            assert os.pread(file.fileno(), length, start) == large[start:][:length]


def dtype(code="f4"):
    return call("numpy.dtype", code, 0, 1, state=(3, "<", None, None, None, -1, -1, 0))


def reconstructed(shape, data, code="f4"):
    return call("numpy.core.multiarray._reconstruct", state=(1, shape, dtype(code), 0, data))


def test_arrays_of_other_writers():
    state = reconstructed((2, 3), BYTES).state
    value = {"bf16": reconstructed((12,), BYTES, Global("ml_dtypes", "bfloat16")),
             "jax": call("jax._src.array._reconstruct_array",
                         Global("numpy._core.multiarray", "_reconstruct"), (), state, {}),
             "paddle": call("builtins.tuple", ("linear_0.w_0", ARRAY)),
             "axes": call("numpy._core.numeric._frombuffer", BYTES, dtype(), (2, 3), "K", (1, 0))}
    assert contents(write(pytorch.dumps(value, 4)[0])) == {
        "bf16": BYTES, "jax": BYTES, "paddle": BYTES, "axes": ARRAY.T.tobytes()}
    python_2 = pytorch.dumps(reconstructed((2, 3), BYTES), 3)[0].replace(b"C\x18", b"U\x18")
    assert cat(write(python_2), "data") == BYTES


def test_an_array_that_cannot_be_read_spoils_nothing_else():
    others = {
        "other than numbers": np.array(["text"]),
        "than numbers": np.array([ARRAY, None], object),
        "subclass": np.ma.array(ARRAY),
        "do not fit": reconstructed((7,), BYTES),
        "overflows": reconstructed((1 << 32, 1 << 32), b""),
        "shape is malformed": reconstructed((-1,), BYTES),
        "not in the pickle": reconstructed((1,), 5),
        "not Latin-1": reconstructed((1,), call("_codecs.encode", "€", "latin1")),
        "order": call("numpy.core.numeric._frombuffer", BYTES, dtype(), (2, 3), "K", (1, 1)),
    }
    names, skipped = listed(saved({**others, "w": W}))
    assert names == ["w"] and skipped.keys() == others.keys()
    assert all(name in reason for name, reason in skipped.items())


def test_strict_skips_an_array_that_needs_converting():
    names, skipped = listed(saved({"w": W, "array": ARRAY}), "strict")
    assert names == ["w"] and "stored as text" in skipped["array"]


# ---- Sparse and quantized tensors

VALUES = np.array([1, 2, 3], "f4")
COORDS = np.array([[2, 0, 1], [1, 3, 0]])


@pytest.mark.parametrize("index", ["i4", "i8"])
def test_sparse_tensors_are_those_of_zt(index):
    indptr, indices = np.array([0, 1, 1, 3], index), np.array([3, 0, 2], index)
    source = saved({"coo": sparse("coo", (3, 4), COORDS, VALUES, coalesced=False),
                    "csr": sparse("csr", (3, 4), indptr, indices, VALUES)})
    run("convert", source, "m.zt")
    run("verify", "--deep", "m.zt")
    for path in (source, "m.zt"):
        with mounted(path, "ro") as root:
            assert [sidecar(root / name)["layout"] for name in ("coo", "csr")] == [
                "zt.sparse_coo/1", "zt.sparse_csr/1"]
            assert sidecar(root / "csr")["parts"]["indptr"]["dtype"] == f"u{8 * int(index[1])}"
            for part, array in {"coo/coords": COORDS, "coo/values": VALUES, "csr/indptr": indptr,
                                "csr/indices": indices, "csr/values": VALUES}.items():
                assert (root / part).read_bytes() == array.tobytes()


def test_sparse_tensors_that_zt_lacks_are_skipped():
    others = {"not coalesced": sparse("coo", (3, 4), np.zeros((2, 3), "i8"), VALUES),
              "dense or batch": sparse("coo", (3, 3), COORDS[:1, :2], ARRAY, coalesced=True),
              "cannot express": sparse("coo", (3, 4), COORDS, VALUES[:2], coalesced=True),
              "neither": sparse("csc", (3, 4), COORDS[0], COORDS[1], VALUES)}
    names, skipped = listed(saved(others))
    assert names == [] and all(name in skipped[name] for name in others)


def test_quantized_tensors_have_their_scales_beside_them():
    integers, scales, zeros = ARRAY.astype("i1"), np.array([0.5, 0.25]), np.array([1, -2])
    source = saved({"whole": quantized(integers, "per_tensor_affine", 0.5, 3),
                    "rows": quantized(integers, "per_channel_affine", tensor(scales),
                                      tensor(zeros), 0),
                    "lists": quantized(integers, "per_channel_affine", [0.5, 0.25], [1, -2], 0),
                    "bad": quantized(integers, "per_tensor_affine", None, 3)})
    expected = {"whole": integers, "whole.q_scale": np.array(0.5),
                "whole.q_zero_point": np.array(3)}
    for name in ("rows", "lists"):
        expected |= {name: integers, f"{name}.q_scale": scales, f"{name}.q_zero_point": zeros}
    assert contents(source) == {name: array.tobytes() for name, array in expected.items()}
    assert list(listed(source)[1]) == ["bad"]
    with mounted(source, "ro") as root:
        assert all(sidecar(root / name)["shape"] == list(expected[name].shape) for name in expected)
        assert sidecar(root / "rows")["attributes"] == {"q_axis": 0}


# ---- Subclasses, and tensors on tensors

def with_state(data, state):
    return call("torch._utils._rebuild_parameter_with_state", data, True, {}, state)


def test_subclasses_with_a_rebuild_function_of_their_own():
    kind = Global("m", "Sub")
    value = {"a": call("m._rebuild_from_type", W.function, kind, W.arguments, {"size": W}),
             "b": call("m._rebuild", kind, *W.arguments, {"size": W}),
             "c": call("m._rebuild", *W.arguments)}
    assert contents(saved(value)) == dict.fromkeys(["a", "a.3.size", "b", "b.7.size", "c"], BYTES)
    assert not listed("m.pt")[1]


def test_tensors_that_are_attached_to_tensors():
    tied = with_state(W, {"scale": with_state(tensor(-ARRAY), ({}, {"slot": W})), "n": 1})
    hollow = call("torch._tensor._rebuild_from_type_v2",
                  Global("torch._utils", "_rebuild_wrapper_subclass"), Global("m", "Sub"), (),
                  {"inner": instance("m.State", {"bits": W})})
    source = saved({"a": tied, "a.scale": W, "hollow": hollow})
    assert contents(source) == dict.fromkeys(["a", "a.scale", "a.scale.slot", "hollow.inner.bits"],
                                             BYTES) | {"a.scale#2": (-ARRAY).tobytes()}
    assert list(listed(source)[1]) == ["hollow"]


def test_attachments_that_lead_back_are_not_followed():
    states = [{} for _ in range(30)]
    layers = {str(at): module({"w": with_state(W, state)}) for at, state in enumerate(states)}
    net = module(modules=layers)
    for state in states:
        state.update(net=net, layers=list(layers.values()))
    assert set(listed(saved(net))[0]) == {f"{name}.w" for name in layers}


def test_a_tensor_that_no_name_leads_to_is_skipped():
    assert listed(saved({W: 1, "w": W})) == (["w"], {})
    assert list(listed(saved({tensor(-ARRAY): 1, "w": W}))[1]) == ["(storage 0)"]


@pytest.mark.parametrize("protocol", [2, 5])
def test_namespaces_are_attributes(protocol):
    settings = argparse.Namespace(lr=0.5, dtype=Global("torch", "float16"), mean=W,
                                  inner=types.SimpleNamespace(sizes=[1, 2]))
    plain = {"lr": 0.5, "inner": {"sizes": [1, 2]}}
    for value, expected in ({"args": settings}, {"args": plain}), (settings, plain):
        with mounted(write(pytorch.save(value, protocol)), "ro") as root:
            assert attributes(root) == expected


@pytest.mark.parametrize("protocol", [2, 4])
def test_numbers_of_numpy_are_attributes(protocol):
    numbers = {code: np.dtype(code).type(-0.1) for code in ("f2", "f4", "f8", "?")}
    numbers |= {code: np.dtype(code).type(-100) for code in ("i1", "i2", "i4", "i8")}
    numbers |= {"u1": np.uint8(200), "u8": np.uint64(2**63 - 1)}
    value = {"best": np.float64(0.75), "all": numbers, "complex": np.complex64(1), "w": W}
    with mounted(write(pytorch.save(value, protocol)), "ro") as root:
        assert attributes(root) == {"best": 0.75, "all": {k: v.item() for k, v in numbers.items()}}


def test_settings_that_repeat_each_other_take_bounded_time():
    value = call("m.NotPlain", opcode=pickle.NEWOBJ)
    for _ in range(12):
        value = [instance("argparse.Namespace", {f"k{i}": value for i in range(50)}), W.function]
    assert listed(saved({"args": value, "w": W}))[0] == ["w"]
