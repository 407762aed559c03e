"""Opening, indexing and exporting models from Python."""

import gc
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

import ztfs
from fixtures import gguf, pytorch, safetensors, samples, zt
from fixtures.computed import as_bf16, computed
from fixtures.servers import Server, isolated
from support import ROOT, SEED, is_mounted, run

LARGE = samples.wave(300, 256)  # enough to be mapped


def write(kind, **arrays):
    path = Path(f"m.{kind}")
    if kind == "pt":
        path.write_bytes(pytorch.save({name: pytorch.tensor(a) for name, a in arrays.items()}))
    elif kind == "npz":
        np.savez(path, **arrays)
    else:
        {"safetensors": safetensors, "gguf": gguf}[kind].write(path, arrays)
    return path


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def test_a_model_is_a_mapping_of_tensors():
    samples.write(Path("."))
    with ztfs.open("model.gguf") as model:
        assert list(model) == ["blk.0.attn_q.weight", "output_norm.weight", "token_embd.weight"]
        assert [(each.dtype, each.shape) for each in model.values()] == [
            ("q8_0", (64, 64)), ("f32", (64,)), ("f16", (256, 64))]
        assert (model.format, model.config) == ("gguf", None)
        assert model.attributes["llama.block_count"] == 1
        assert not {"absent", 3, "output_norm.weight\0", "\udcff"} & model.keys()
        assert model.content_id() == run("id", "model.gguf").stdout.decode().split()[0]
        tensor = model["output_norm.weight"]
    with pytest.raises(ValueError, match="closed"):
        tensor.numpy()


def test_every_type_of_numpy_comes_back():
    arrays = {code: np.arange(6).reshape(2, 3).astype(code)
              for code in "u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8 c8 c16 ?".split()}
    arrays |= {"scalar": np.array(3.0), "empty": np.zeros((0, 4), "f4")}
    found = ztfs.load_file(write("npz", **arrays))
    for name, array in arrays.items():
        assert_same(found[name], array)


def test_floats_that_numpy_lacks_become_float32():
    samples.write(Path("."))
    assert_same(ztfs.open("model.pt")["embed.weight"].numpy(), samples.wave(256, 64))
    blocks = ztfs.open("model.gguf")["blk.0.attn_q.weight"]
    expected = computed("model.gguf", "dequant=f32")[blocks.name]
    assert_same(blocks.numpy(), expected)
    assert_same(blocks[3, 5:40].numpy(), expected[3, 5:40])
    assert blocks.parts["data"].nbytes == 64 * 2 * 34


def random_term(rng, size):
    if size and rng.random() < 0.3:
        return int(rng.integers(-size, size))
    start, stop = (None if rng.random() < 0.3 else int(rng.integers(-12, 12)) for _ in "ab")
    return slice(start, stop, int(rng.integers(1, 4)))


@pytest.mark.parametrize("narrow", [False, True])
def test_indexing_agrees_with_numpy(narrow):
    rng = np.random.default_rng(SEED)
    whole = as_bf16(rng.standard_normal((5, 9, 7)))
    tensor = ztfs.open(write("safetensors", w=safetensors.bf16(whole) if narrow else whole))["w"]
    for _ in range(200):
        found, expected = tensor, whole
        for _ in range(2):
            terms = [random_term(rng, size) for size in expected.shape]
            cut = rng.integers(len(terms) + 1)
            index = (*terms[:cut],) if rng.random() < 0.5 else (..., *terms[cut:])
            found, expected = found[index], np.asarray(expected[index])
        assert found.shape == expected.shape
        assert_same(np.asarray(found), expected)


@pytest.mark.parametrize("index, kind", [
    (2, IndexError), (-3, IndexError), ((0, 0, 0), IndexError), ((..., ...), IndexError),
    (slice(None, None, -1), ValueError), (None, TypeError), ([0], TypeError), (True, TypeError)])
def test_a_wrong_index_is_refused(index, kind):
    with pytest.raises(kind):
        ztfs.open(write("npz", w=np.zeros((2, 3))))["w"][index]


@pytest.mark.parametrize("kind, mmap, mapped", [
    ("safetensors", None, True), ("gguf", None, True), ("pt", None, False), ("npz", None, False),
    ("pt", True, True), ("gguf", False, False)])
def test_an_array_is_its_callers_own_and_outlives_the_model(kind, mmap, mapped):
    path = write(kind, w=LARGE)
    before = path.read_bytes()
    with ztfs.open(path, mmap=mmap) as model:
        first = model["w"].numpy()
        first[:] = 7
        second = np.from_dlpack(model["w"])
    del model
    gc.collect()
    assert (first == 7).all() and path.read_bytes() == before
    assert_same(second, LARGE)
    maps = Path("/proc/self/maps")
    assert (str(path.resolve()) in maps.read_text()) == mapped
    del first, second
    assert str(path.resolve()) not in maps.read_text()


def test_arrays_can_be_saved_over_their_source():
    np.savez("m.npz", **ztfs.load_file(write("npz", w=LARGE)))
    assert_same(np.load("m.npz")["w"], LARGE)


def test_a_misaligned_tensor_gives_an_aligned_array():
    array = ztfs.open(write("safetensors", a=np.zeros(1, "u1"), w=LARGE))["w"].numpy()
    assert array.flags.aligned
    assert_same(array, LARGE)


@pytest.mark.parametrize("size", [100, 1 << 20])
def test_damage_is_an_error_and_never_an_array(size):
    zt.flip(zt.write("m.zt", {"w": zt.dense(bytes(size))}), 4096 + 50)
    for attempt in lambda model: model["w"].numpy(), ztfs.Model.verify:
        with pytest.raises(OSError, match="m.zt.*xxh3"):
            attempt(ztfs.open("m.zt"))
    assert ztfs.open("m.zt", "verify=off")["w"].numpy().sum() > 0


@pytest.mark.parametrize("kind", ["safetensors", "pt"])
def test_a_source_that_was_cut_short_is_an_error(kind):
    model = ztfs.open(path := write(kind, w=LARGE))
    os.truncate(path, 100)
    with pytest.raises(OSError, match=path.name):
        model["w"].numpy()


@pytest.mark.parametrize("source, options, kind, words", [
    ("absent.gguf", "", FileNotFoundError, "absent.gguf"), ("bad.gguf", "", ValueError, "bad.gguf"),
    ("m.npz", "lroa=x", ValueError, "did you mean 'lora'"), ("m.npz\0x", "", ValueError, "null"),
    ("m.npz", "direct_io", ValueError, "only for mounts")])
def test_errors_are_pythons_own_kinds(source, options, kind, words):
    write("npz", w=LARGE)
    Path("bad.gguf").write_bytes(b"GGUF\3\0\0\0")
    with pytest.raises(kind, match=words):
        ztfs.open(source, options)


def test_notes_and_skipped_entries_are_logged(caplog):
    model = ztfs.open(write("npz", w=np.arange(3), text=np.array(["a"])), "cast=f16")
    assert list(model.skipped) == ["text"] and "finds nothing to cast" in model.notes[0]
    assert [(record.name, record.message[:14]) for record in caplog.records] == [
        ("ztfs", model.notes[0][:14]), ("ztfs", "skipped 'text'")]
    with pytest.raises(ValueError, match="'text' would be lost"):
        model.export("out.zt")


@pytest.mark.parametrize("output", ["out.zt", "out.safetensors", "out/", Path("out")])
def test_steps_apply_and_their_result_is_exported(output):
    samples.write_family(Path("."))
    Path("base/config.json").write_text(json.dumps({"hidden_size": 64, "dtype": "bfloat16"}))
    options = "lora=adapter,cast=f16"
    with ztfs.open("base", options) as model:
        assert model.config == {"hidden_size": 64, "dtype": "float16"}
        for name, expected in computed("base", options).items():
            assert_same(model[name].numpy(), expected)
        model.export(output)
    run("diff", "-a", options, "base", output)
    assert ztfs.open("base", "noconfig").config is None


def test_the_interface_of_safetensors_fetches_only_a_slice():
    rows = samples.wave(64, 1 << 17)
    safetensors.write("m.safetensors", {"w": rows}, {"format": "pt"})
    with isolated(), Server(Path(".")) as server:
        with ztfs.safe_open(f"{server.url}/m.safetensors", framework="np") as file:
            assert (file.keys(), file.metadata()) == (["w"], {"format": "pt"})
            piece = file.get_slice("w")
        assert (piece.get_shape(), piece.get_dtype()) == ([64, 1 << 17], "F32")
        assert_same(piece[40:44], rows[40:44])
        assert sum(server.sent) < rows.nbytes / 4


def test_a_mount_ends_with_its_block_even_if_a_file_is_still_mapped():
    with ztfs.mount(write("npz", w=LARGE), "view=npy") as path:
        array = np.load(path / "w.npy", mmap_mode="r")
    assert not is_mounted(path) and not path.exists()
    assert np.array_equal(array, LARGE)
    with pytest.raises(OSError, match="absent.gguf"), ztfs.mount("absent.gguf"):
        pass


def test_the_examples_of_the_manual_run(capsys):
    samples.write(Path("."))
    samples.write_family(Path("."))
    page = (ROOT / "docs/reference/python.md").read_text()
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)), {})
    first, listed = capsys.readouterr().out.splitlines()
    assert first.startswith("(64, 64) bf16 {'hidden_size': 64") and "'config.json'" in listed


@pytest.mark.parametrize("step", ["cast=f16", "mix=m.npz:0.5"])
def test_large_reads_of_a_computed_tensor_give_what_small_ones_do(step):
    values = np.random.default_rng(SEED).standard_normal((2600, 1001), np.float32)
    tensor = ztfs.open(write("npz", w=values), step)["w"]
    expected = computed("m.npz", step)["w"]
    for rows in slice(None), slice(4, None), slice(0, 1500), slice(8, 2001), slice(1, 2001):
        assert_same(tensor[rows].numpy(), expected[rows])
    values[2000, 5] = 1e9
    with pytest.raises(OSError, match="f16"):
        ztfs.load_file(write("safetensors", w=values), options="cast=f16")
