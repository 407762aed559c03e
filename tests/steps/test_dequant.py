"""-o dequant, against a reference in numpy."""

import errno
import hashlib
import io
import os

import numpy as np
import pytest

from fixtures import gguf, quants
from fixtures.patching import damaged_zt, stage
from support import SEED, mounted, run, sidecar, status

SHAPE = (300, 512)
ELEMENTS = SHAPE[0] * SHAPE[1]


def write_blocks(kinds, tame=False, shape=SHAPE, **others):
    """m.gguf, with a tensor named for each kind. Returns the blocks."""
    rng = np.random.default_rng(SEED)
    blocks = {kind: quants.random_blocks(rng, kind, np.prod(shape), tame) for kind in kinds}
    gguf.write("m.gguf", {kind: gguf.Tensor(kind, shape, blocks[kind]) for kind in kinds} | others)
    return blocks


def test_f32_is_bit_identical_to_the_reference():
    blocks = write_blocks(quants.BLOCKS)
    with mounted("m.gguf", "dequant=f32") as root:
        for kind, data in blocks.items():
            assert sidecar(root / kind) == {"name": kind, "layout": "dense", "dtype": "f32",
                                            "shape": list(SHAPE), "nbytes": 4 * ELEMENTS}
            np.testing.assert_array_equal(np.fromfile(root / kind, "<u4"),
                                          quants.dequantize(kind, data).view("<u4"), kind)


def test_every_type_gives_the_recorded_values_of_ggml():
    assert {*quants.FIXED_DIGESTS, *quants.BLOCKS} == {
        kind for kind, (_, elements, _) in gguf.TYPES.items() if elements > 1}
    with mounted(quants.write_fixed_blocks("m.gguf"), "dequant=f32") as root:
        for kind, expected in quants.FIXED_DIGESTS.items():
            values = np.fromfile(root / kind, "<f4")
            values[np.isnan(values)] = np.nan
            assert hashlib.sha256(values).hexdigest()[:16] == expected, kind


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_narrower_floats_are_rounded_to_nearest_even(dtype):
    blocks = write_blocks(quants.BLOCKS)
    with mounted("m.gguf", f"dequant={dtype}") as root, np.errstate(all="ignore"):
        for kind, data in blocks.items():
            assert sidecar(root / kind)["dtype"] == dtype
            exact, found = quants.dequantize(kind, data), np.fromfile(root / kind, "<u2")
            expected = exact.astype("<f2").view("<u2") if dtype == "f16" else quants.to_bf16(exact)
            numbers = ~np.isnan(exact)
            np.testing.assert_array_equal(found[numbers], expected[numbers], kind)
            assert (found[~numbers] & 0x7fff > (0x7c00 if dtype == "f16" else 0x7f80)).all()


@pytest.mark.parametrize("compressed", [False, True])
def test_any_range_matches_the_whole(compressed):
    blocks = write_blocks(["q5_1", "q6_k"], shape=(1000, 512))
    if compressed:
        run("convert", "--zstd", "m.gguf", "m.zt")
    rng = np.random.default_rng(SEED)
    with mounted("m.zt" if compressed else "m.gguf", "dequant=f16,direct_io") as root:
        for kind, data in blocks.items():
            whole = run("cat", "-o", "dequant=f16", "m.gguf", kind).stdout
            with open(root / kind, "rb", buffering=0) as file:
                assert file.read() == whole
                for _ in range(100):
                    start, length = rng.integers(len(whole)), int(2 ** rng.uniform(0, 20))
                    assert os.pread(file.fileno(), length, start) == whole[start:start + length]


def test_other_types_stay_verbatim_and_are_named():
    write_blocks(["q8_0"], norm=np.ones(3, np.float16))
    stage("m.gguf", quants.future_blocks("a") | quants.future_blocks("b"))
    with mounted("m.gguf", "dequant=f32") as root:
        assert (root / "a").read_bytes() == quants.future_blocks("a")["a"]
        assert sidecar(root / "a")["layout"] == "gguf.q9_9/1"
        assert sidecar(root / "norm")["dtype"] == "f16"
        (note,) = (note for note in status(root)["notes"] if "dequant" in note)
        assert "gguf.q9_9/1" in note and "'a' and 1 more" in note


def test_the_mount_is_read_only():
    write_blocks(["q8_0"])
    with mounted("m.gguf", "dequant=f32") as root, pytest.raises(OSError) as failure:
        (root / "staging/q8_0").write_bytes(bytes(4 * ELEMENTS))
    assert failure.value.errno == errno.EROFS


def test_cat_convert_and_the_views_dequantize_too():
    expected = quants.dequantize("q4_k", write_blocks(["q4_k"], tame=True)["q4_k"])
    run("convert", "-o", "dequant=f32", "m.gguf", "m.zt")
    assert run("cat", "m.zt", "q4_k").stdout == expected.tobytes()
    for option, values in ("f32", expected), ("f16", expected.astype("<f2")), (
            "bf16", quants.widen("bf16", quants.to_bf16(expected).tobytes())):
        done = run("cat", "--npy", "-o", f"dequant={option}", "m.gguf", "q4_k")
        np.testing.assert_array_equal(np.load(io.BytesIO(done.stdout)), values.reshape(SHAPE))
    with mounted("m.gguf", "view=safetensors,dequant=f32") as root:
        assert run("cat", root / "model.safetensors", "q4_k").stdout == expected.tobytes()


def test_an_overlay_is_decoded_and_keeps_its_other_attributes():
    write_blocks(["q8_0"])
    patch = quants.random_blocks(np.random.default_rng(SEED), "q4_0", 32, tame=True)
    attributes = {"elems_per_block": 32, "block_bytes": 18, "origin": "patch"}
    stage("m.gguf", {"w": patch, "w.meta": {"dtype": "u8", "shape": [32], "layout": "gguf.q4_0/1",
                                            "attributes": attributes}})
    with mounted("m.gguf", "dequant=f32") as root:
        assert (root / "w").read_bytes() == quants.dequantize("q4_0", patch).tobytes()
        assert sidecar(root / "w")["attributes"] == {"origin": "patch"}


def test_damaged_blocks_are_not_decoded():
    path = damaged_zt("m.gguf", write_blocks(["q4_0", "q8_0"])["q8_0"])
    with mounted(path, "dequant=f32") as root:
        assert len((root / "q4_0").read_bytes()) == 4 * ELEMENTS
        with pytest.raises(OSError) as failure:
            (root / "q8_0").read_bytes()
        assert failure.value.errno == errno.EIO
