"""Views that lay a GGUF or safetensors model out anew, read back by independent readers."""

import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, safetensors
from fixtures.patching import stage
from fixtures.readers import read_gguf, read_safetensors, read_shards, read_splits
from support import SEED, mounted, refusal, run, skipped, status

KEYS = {
    "general.architecture": "llama", "z.last.by.name": np.int8(-3), "u16": np.uint16(7),
    "u64": np.uint64(5), "f64": np.float64(0.5), "f32": np.float32(0.1), "flag": np.bool_(True),
    "bytes": np.arange(3, dtype="u1"), "none": np.zeros(0, "i2"), "words": ["a", b"\xff", ""],
    "nested": [np.arange(2, dtype="i8"), np.ones(1, "f4"), ["x"]], b"bad\xff": 1,
}
STORED = {key.decode(errors="surrogateescape") if isinstance(key, bytes) else key: gguf.value(item)
          for key, item in KEYS.items()}
TENSORS = {"z": gguf.random_tensor("q4_k", (2, 256)), "odd": gguf.random_tensor("i8", (3,)),
           "empty": gguf.random_tensor("f32", (0, 4)), "a": gguf.random_tensor("f16", (3, 5))}


def notes(root):
    return "\n".join(status(root)["notes"])


def shown_keys(source, options="view=source"):
    with mounted(source, options) as root:
        (path,) = root.glob("*.gguf")
        return read_gguf(path).keys


def test_gguf_keys_keep_their_order_and_types():
    odd_nan = {"nan": gguf.Raw(6, b"\x01\x00\xa0\xff")}
    gguf.write("m.gguf", TENSORS, KEYS | odd_nan)
    stage("m.gguf", {".meta": {"u16": 65535, "f64": 3, "f32": 1e-5, "u64": 1e6, "bytes": [255],
                               "none": [-1], "flag": None, "a.new": "text"}})
    expected = STORED | odd_nan | {key: gguf.value(item) for key, item in {
        "u16": np.uint16(65535), "f64": np.float64(3), "f32": 1e-5, "u64": np.uint64(10 ** 6),
        "bytes": np.array([255], "u1"), "none": np.array([-1], "i2"), "a.new": "text"}.items()}
    del expected["flag"]
    with mounted("m.gguf", "view=source") as root:
        shown = read_gguf(root / "m.gguf")
    assert list(shown.keys.items()) == list(expected.items())
    assert list(shown.tensors.items()) == list(TENSORS.items())


def test_a_new_key_takes_the_type_that_llama_cpp_expects_or_else_the_natural_one():
    new = {
        "llama.rope.freq_base": (500000, np.float32(500000)),
        "llama.context_length": (8192.0, np.uint32(8192)),
        "llama.attention.head_count_kv": ([1, 2], np.array([1, 2], "i4")),
        "general.sampling.top_k": (40, np.int32(40)), "general.sampling.temp": (1, np.float32(1)),
        "tokenizer.ggml.scores": ([0, -1], np.array([0, -1], "f4")),
        "tokenizer.ggml.token_type": ([1, 3], np.array([1, 3], "i4")),
        "tokenizer.ggml.merges": ([], []), "my.sample_count": (1 << 40, np.uint64(1 << 40)),
        "small": (3, np.uint32(3)), "negative": (-3, np.int32(-3)), "real": (0.25, 0.25),
        "huge": (1e300, np.float64(1e300)), "mixed": ([1, 0.5], np.array([1, 0.5], "f4")),
        "flags": ([True], np.array([True])),
        "rows": ([[1], []], [np.ones(n, "i4") for n in (1, 0)]),
    }
    gguf.write("m.gguf", {}, {"general.architecture": "llama"})
    stage("m.gguf", {".meta": {key: given for key, (given, _) in new.items()}})
    assert shown_keys("m.gguf") == {"general.architecture": gguf.value("llama")} | {
        key: gguf.value(stored) for key, (_, stored) in new.items()}


@pytest.mark.parametrize("key, value", [
    ("u16", 65536), ("u16", -1), ("u16", 1.5), ("u16", "7"), ("u16", [7]), ("f32", 1e39),
    ("f32", 1e-60), ("flag", 1), ("bytes", [1, 256]), ("words", "a"), ("new", {"a": 1}),
    ("new", [1, "a"]), ("llama.block_count", "many"), ("general.alignment", 48),
])
def test_a_stored_value_that_does_not_fit_is_refused_by_name(key, value):
    gguf.write("m.gguf", TENSORS, KEYS)
    stage("m.gguf", {".meta": {key: value}})
    message = refusal("m.gguf", "view=source")
    assert f"'{key}'" in message and "ztfs set" in message


def test_a_big_endian_gguf_comes_out_little_endian():
    values = np.arange(6, dtype="f4")
    gguf.write("m.gguf", {"w": values, "v": values}, KEYS, order=">")
    stage("m.gguf", {"v": bytes(24)})
    with mounted("m.gguf", "view=source") as root:
        shown = read_gguf(root / "m.gguf")
    assert shown.keys == STORED
    assert shown.tensors == {"w": gguf.tensor(values), "v": gguf.tensor(0 * values)}


def test_view_gguf_joins_splits_into_the_file_that_was_split():
    tensors = TENSORS | {"last": gguf.random_tensor("f32", (16,))}
    first = gguf.write_split("m", tensors, 3, "tiny", KEYS, alignment=64)[0]
    with mounted(first, "view=gguf") as root:
        assert (root / "tiny.gguf").read_bytes() == gguf.encode(tensors, KEYS, alignment=64)
        assert not notes(root)


def test_view_gguf_of_another_format_is_a_plain_container():
    safetensors.write("m.safetensors", {"w": np.ones((2, 3), "f2"), "mask": np.ones(2, "bool")},
                      {"general.alignment": "wide", "by": "me"})
    with mounted("m.safetensors", "view=gguf") as root:
        shown = read_gguf(root / "model.gguf")
        assert "no runtime will know" in notes(root) and "'general.alignment'" in notes(root)
        assert "GGUF has no type bool" in skipped(root)["mask"]
    assert shown.keys == {"by": gguf.value("me")}
    assert shown.tensors == {"w": gguf.tensor(np.ones((2, 3), "f2"))}


@pytest.mark.parametrize("name, rank, noted", [("n" * 63, 4, False), ("n" * 64, 1, True),
                                               ("n", 5, True)])
def test_a_tensor_that_ggml_cannot_load_is_named(name, rank, noted):
    safetensors.write("m.safetensors", {name: np.ones([1] * rank, "f4")})
    assert (f"'{name}'" in run("convert", "m.safetensors", "m.gguf").stderr) == noted
    assert list(read_gguf("m.gguf").tensors) == [name]


def test_a_gguf_that_went_through_zt_comes_back_with_the_types_of_llama_cpp():
    keys = {"general.architecture": "llama", "llama.block_count": 2, "llama.rope.freq_base": 1e4,
            "tokenizer.ggml.token_type": np.ones(2, "i4")}
    run("convert", gguf.write("m.gguf", TENSORS, keys), "m.zt")
    with mounted("m.zt", "view=gguf") as root:
        assert read_gguf(root / "model.gguf") == read_gguf("m.gguf") and not notes(root)


@pytest.mark.parametrize("view", ["safetensors", "npy"])
def test_strict_refuses_a_view_that_would_skip_a_tensor(view):
    gguf.write("m/model.gguf", TENSORS)
    Path("m/dangling").symlink_to("nothing")
    assert "'z' would be lost" in refusal("m", f"view={view},strict")
    run("ls", "-o", f"view={view},strict,dequant=f32", "m")
    assert run("cat", "--npy", "-o", "strict", "m", "a").stdout.endswith(TENSORS["a"].data)


def test_a_tensor_of_an_unknown_type_is_named_once_the_file_is_laid_out_anew():
    gguf.write("m.gguf", {"known": np.ones(8, "f4"), "unknown": gguf.Tensor(99, (4,), bytes(32))})
    with mounted("m.gguf", "view=source,strict,drop=unknown") as root:
        assert read_gguf(root / "m.gguf").tensors.keys() == {"known"}
    stage("m.gguf", {".meta": {"k": 1}})
    with mounted("m.gguf", "view=source") as root:
        assert skipped(root).keys() == {"unknown"}
    assert "'unknown' would be lost" in refusal("m.gguf", "view=source,strict")


def test_the_file_type_follows_steps_that_retype_the_weights():
    gguf.write("m.gguf", TENSORS, {"general.file_type": 15})
    assert shown_keys("m.gguf", "view=source,drop=z") == {"general.file_type": gguf.value(15)}
    assert shown_keys("m.gguf", "view=source,dequant=bf16") == {"general.file_type": gguf.value(32)}


def test_a_shard_that_no_change_touches_stays_and_an_emptied_one_goes():
    for name in "abc":
        Path(f"{name}.safetensors").write_bytes(safetensors.frame(
            {name: {"dtype": "U8", "shape": [2], "data_offsets": [0, 2]}}, b"12"))
    Path("m.index.json").write_text(json.dumps({
        "metadata": {"total_size": 6, "total_parameters": 6, "by": ["me"]},
        "weight_map": {name: f"{name}.safetensors" for name in "abc"}}))
    stage("m.index.json", {"new": b"xyz"})
    with mounted("m.index.json", "view=source,drop=b") as root:
        assert read_shards(root)[1].keys() == {"a", "c", "new"}
        assert (root / "a.safetensors").read_bytes() == Path("a.safetensors").read_bytes()
        assert json.loads((root / "m.index.json").read_text())["metadata"] == {
            "total_size": 7, "total_parameters": 7, "by": ["me"]}


def test_safetensors_holds_other_values_as_their_json():
    safetensors.write("m.safetensors", {"w": np.ones(1)}, {"gone": "x", "kept": "y"})
    stage("m.safetensors", {".meta": {"gone": None, "epoch": 3, "sizes": [1, 2]}})
    with mounted("m.safetensors", "view=source") as root:
        assert read_safetensors(root / "m.safetensors")[0] == {
            "kept": "y", "epoch": "3", "sizes": "[1, 2]"}


CONFIG = '{\r\n\t"limit": [0.0, Infinity],\r\n\t"text_config": {"vocab_size": %d, "eps": 1e-05},' \
    '\r\n\t"audio": {"vocab_size": 99}, "torch_dtype": "%s"\r\n}'


def test_config_json_names_the_type_that_steps_gave_the_weights():
    gguf.write("m/model.gguf", TENSORS)
    Path("m/config.json").write_text(CONFIG % (4, "bfloat16"))
    with mounted("m", "view=safetensors,dequant=f16") as root:
        assert (root / "config.json").read_bytes().decode() == CONFIG % (4, "float16")


WIDTHS = {"f32": 4, "f16": 2, "bf16": 2, "i8": 1, "i64": 8}


def random_dense(rng):
    """A type that both formats have, a shape and bytes."""
    kind = rng.choice(list(WIDTHS))
    shape = tuple(rng.choice([0, 1, 2, 3, 17, 40]) for _ in range(rng.randint(1, 3)))
    return kind, shape, rng.randbytes(math.prod(shape) * WIDTHS[kind])


def edit_at_random(rng, source, tensors, keys):
    """Change the source and both dicts alike. Return the steps that are part of the change."""
    files = {".meta": {}}
    for name in rng.sample([*tensors, "new.0", "new.é"], rng.randint(0, 4)):
        kind, shape, data = tensors[name] if name in tensors and rng.random() < 0.3 \
            else random_dense(rng)
        tensors[name] = kind, shape, rng.randbytes(len(data))
        files |= {name: tensors[name][2], f"{name}.meta": {"dtype": kind, "shape": shape}}
    for key in rng.sample(["k0", "k1", "k2", "k3"], rng.randint(0, 2)):
        keys[key] = files[".meta"][key] = rng.choice([None, '"é\n' * rng.randrange(30)])
    stage(source, files)

    steps = []
    for number, name in enumerate(rng.sample(sorted(tensors), rng.randint(0, 3))):
        tensor = tensors.pop(name)
        if rng.random() < 0.5:
            tensors[f"moved{number}"] = tensor
        steps.append(f"rename=^{name}$=moved{number}" if f"moved{number}" in tensors
                     else f"drop={name}")
    return steps


@pytest.mark.parametrize("case", range(24))
def test_random_edits_come_back_out(case):
    rng = random.Random(SEED * 1000 + case)
    tensors = {f"t{i}": random_dense(rng) for i in rng.sample(range(99), rng.randint(4, 9))}
    keys, files, is_gguf = {"k1": "one", "k0": "zero"}, rng.randint(1, 3), case % 2

    def stored():
        return {name: gguf.Tensor(kind, shape, data) if is_gguf
                else safetensors.Tensor(kind.upper(), shape, data)
                for name, (kind, shape, data) in tensors.items()}

    if is_gguf and files > 1:
        gguf.write_split("m", stored(), files, keys=KEYS | keys)
    elif is_gguf:
        gguf.write("m/model.gguf", stored(), KEYS | keys)
    else:
        safetensors.write_sharded("m", stored(), files, metadata=keys)
    steps = edit_at_random(rng, "m", tensors, keys)
    keys = {key: value for key, value in keys.items() if value is not None}

    for view in "source", "gguf" if is_gguf else "safetensors":
        with mounted("m", ",".join([*steps, f"view={view}", "strict"])) as root:
            if is_gguf:
                shown = read_splits(list(root.glob("*.gguf")))
                assert shown.tensors == stored()
                assert shown.keys == STORED | {key: gguf.value(keys[key]) for key in keys}
            else:
                metadata = keys if view == "source" else keys | {"format": "pt"}
                assert read_shards(root) == (metadata or None, stored())
