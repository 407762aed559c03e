"""-o cast. tests/unit/test_encoding.c has the encoders' own tests."""

import errno
import json
import os

import numpy as np
import pytest

from fixtures import gguf, quants, safetensors
from support import SEED, mounted, run, sidecar

RNG = np.random.default_rng(SEED)
MATRIX = RNG.normal(0, 0.02, (700, 256)).astype("f4")
TENSORS = {"matrix": MATRIX, "ragged": MATRIX[:3, :40].copy(), "vector": MATRIX[0],
           "ids": np.ones((2, 256), "i4")}


def types(source, options):
    listed = json.loads(run("ls", "--json", "-o", options, source).stdout)["tensors"]
    return {each["name"]: each["dtype"] if each["layout"] == "dense" else each["layout"][5:-2]
            for each in listed}


def failure(*args):
    return run(*args, status=1).stderr


def cat(source, options, name="matrix"):
    return run("cat", "-o", options, source, name).stdout


@pytest.fixture
def source():
    return safetensors.write("m.safetensors", TENSORS)


def test_floats_are_rounded_and_integers_stay(source):
    assert types(source, "cast=bf16") == {"ids": "i32", "matrix": "bf16", "ragged": "bf16",
                                          "vector": "bf16"}
    assert cat(source, "cast=bf16") == quants.to_bf16(MATRIX).tobytes()
    assert cat(source, "cast=f16", "ragged") == TENSORS["ragged"].astype("f2").tobytes()


def test_each_cast_rounds_for_good(source):
    assert cat(source, "cast=f16,cast=f32") == MATRIX.astype("f2").astype("f4").tobytes()
    assert cat(source, "cast=q8_0,dequant=f32") == quants.dequantize(
        "q8_0", gguf.q8_0(MATRIX).data).tobytes()


def test_blocks_take_matrices_whose_rows_fit_and_name_the_others(source):
    assert types(source, "cast=Q4_K") == {"ids": "i32", "matrix": "q4_k", "ragged": "f32",
                                          "vector": "f32"}
    assert "leaves the others: 'ragged'\n" in run("ls", "-o", "cast=q4_k", source).stderr
    with mounted(source, "cast=q8_0") as root:
        assert sidecar(root / "matrix")["attributes"] == {"elems_per_block": 32, "block_bytes": 34}
        assert (root / "matrix").read_bytes() == gguf.q8_0(MATRIX).data


def test_a_cast_that_takes_nothing_says_so(source):
    assert "finds nothing to cast" in run("ls", "-o", "only=vector,cast=q8_0", source).stderr
    assert "finds nothing to cast" not in run("ls", "-o", "cast=q8_0", source).stderr


def test_a_gguf_keeps_its_vectors_unless_a_glob_names_them():
    source = gguf.write("m.gguf", TENSORS | {"blocks": gguf.q8_0(MATRIX)})
    assert types(source, "cast=f16") == {"blocks": "f16", "ids": "i32", "matrix": "f16",
                                         "ragged": "f16", "vector": "f32"}
    assert types(source, "cast=f16:v*,cast=q6_k:blocks") == {
        "blocks": "q6_k", "ids": "i32", "matrix": "f32", "ragged": "f32", "vector": "f16"}


def test_a_tensor_of_that_type_is_served_as_it_is():
    source = gguf.write("m.gguf", {"w": gguf.random_tensor("q4_k", (2, 256))})
    (listed,) = json.loads(run("ls", "--json", "-o", "cast=q4_k", source).stdout)["tensors"]
    assert listed["encoding"] == "raw"


@pytest.mark.parametrize("kind", ["bf16", "q5_1", "q5_k"])
def test_any_range_matches_the_whole(source, kind):
    whole = cat(source, f"cast={kind}")
    with mounted(source, f"cast={kind},direct_io,cache=1M") as root:
        with open(root / "matrix", "rb", buffering=0) as file:
            for _ in range(50):
                start, length = RNG.integers(len(whole)), int(2 ** RNG.uniform(0, 18))
                assert os.pread(file.fileno(), length, start) == whole[start:start + length]


@pytest.mark.parametrize("kind, value, shown", [("f16", 7e4, "70000"), ("q8_0", np.nan, "nan"),
                                                ("q4_k", -np.inf, "-inf"), ("f32", 1e39, "1e+39")])
def test_what_the_type_cannot_hold_fails_the_read(kind, value, shown):
    values = MATRIX.astype("f8")
    values[600, 5] = value
    source = safetensors.write("m.safetensors", {"w": values})
    assert f"element 153605 of 'w' is {shown}, which {kind} cannot hold" in failure(
        "convert", "-o", f"cast={kind}", source, "out.zt")
    assert not os.path.exists("out.zt")
    with mounted(source, f"cast={kind}") as root, pytest.raises(OSError) as refusal:
        (root / "w").read_bytes()
    assert refusal.value.errno == errno.EIO


@pytest.mark.parametrize("value, status, words", [
    ("int8", 2, "it takes f32, f16, bf16, q8_0"), ("q2_k", 2, "it takes"), ("f16:", 2, "pattern"),
    ("f16:absent*", 1, "matches no name"), ("f16:ids", 1, "'ids', but no floats"),
    ("q8_0:vector", 1, "no matrix of floats")])
def test_a_cast_that_would_do_nothing_is_refused(source, value, status, words):
    assert words in run("ls", "-o", f"cast={value}", source, status=status).stderr


def test_scaled_weights_are_neither_cast_nor_widened_in_silence():
    source = safetensors.write("m.safetensors", {
        "x.weight": safetensors.Tensor("F8_E4M3", (1, 2), b"\x38\x7e"),
        "x.weight_scale_inv": np.full((1, 1), 0.5, "f4")})
    assert "needs dequant= first" in failure("ls", "-o", "cast=bf16", source)
    assert "'x.weight' are shown unscaled" in run("cat", "--npy", source, "x.weight").stderr
