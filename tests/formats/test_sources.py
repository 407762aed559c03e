"""From a path to a model: telling formats apart, shard indexes, folders and the hub's cache."""

import bz2
import gzip
import io
import json
import lzma
import os
import pickle
import resource
import shlex
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import support
from fixtures import gguf
from fixtures import safetensors as st
from support import mounted, refusal

MODEL = {f"t{i}": np.full(4, i, "i1") for i in range(6)}
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
HDF5 = b"\x89HDF\r\n\x1a\n"
LEGACY_MAGIC = 0x1950A86A20F9469CFC6C


def assert_holds(source, model=MODEL):
    with mounted(source) as root:
        assert {name: path.read_bytes() for name, path in support.tensors(root).items()} == \
            {name: array.tobytes() for name, array in model.items()}


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)
    return Path(path)


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, b"x")
    return content.getvalue()


def by_words(value):
    return value if isinstance(value, str) else ""


# Formats


@pytest.mark.parametrize("name, content, kind", [
    ("blob", st.encode(MODEL), "safetensors"),
    ("m.gguf", st.encode(MODEL), "safetensors"),
    ("m.bin", st.frame(b"{}".ljust(0x280)), "safetensors"),  # its length spells a pickle's start
    ("m.safetensors", gguf.encode({str(i): np.zeros(1) for i in range(ord("{"))}), "gguf"),
    ("blob", b"\x93NUMPY\x01\x00", "numpy"),
    ("m.pt", zipped("w.npy"), "numpy"),
    ("m.pt", zipped(), "numpy"),
    ("blob", zipped("notes.txt", "w.npy"), "numpy"),
    ("m.npz", zipped("archive/data.pkl")[:60], "pytorch"),
    ("blob", zipped("m/version", "m/extra/x.npy", "m/data.pkl"), "pytorch"),
    ("blob", pickle.dumps(LEGACY_MAGIC, 2), "pytorch"),
    ("blob", pickle.dumps(LEGACY_MAGIC, 5), "pytorch"),
    ("blob", pickle.dumps({}, 3), "pytorch"),
    ("m.tar", tarfile.TarInfo("sys_info").tobuf().ljust(2048, b"\0"), "pytorch"),
    ("blob", HDF5, "hdf5"),
    ("m.onnx", b"<html>".ljust(2048) + HDF5, "hdf5"),
    ("blob", b"\x08\x09\x12\x02pt\x28\x81\x01\x3a\x00", "onnx"),
    ("m.ONNX", b"\x3a\x00", "onnx"),
    ("m.Pth", b"\x80\x02}.", "pytorch"),
    ("m.h5", b"\x01\x02", "hdf5"),
], ids=by_words)
def test_content_decides_the_format_and_then_the_extension(name, content, kind):
    assert f"its format is {kind}, which -o formats=zt does not allow" in \
        refusal(put(name, content), "formats=zt")


def test_the_formats_option_takes_aliases_and_no_unknown_name():
    st.write("m.safetensors", MODEL)
    np.save("w.npy", MODEL["t1"])
    allowed = "formats=npz:pt:H5:safetensors"
    assert support.run("cat", "-o", allowed, "m.safetensors", "t1").stdout == b"\1" * 4
    assert support.run("cat", "-o", allowed, "w.npy", "data").stdout == b"\1" * 4
    assert "unknown format, keras" in refusal("m.safetensors", "formats=safetensors:keras")


def test_the_formats_option_reaches_shards_and_splits():
    assert "does not allow" in refusal(st.write_sharded("a", MODEL), "formats=gguf")
    assert "does not allow" in refusal(gguf.write_split("b", MODEL)[1], "formats=safetensors")


@pytest.mark.parametrize("content, says", [
    (b"", "empty"),
    (LFS, "git lfs pull"),
    (b"/annex/objects/SHA256E-s1--00.gguf\n", "git annex get"),
    (b"\xef\xbb\xbf\n <!DOCTYPE html><html>", "HTML"),
    ("<html>".encode() + "€".encode() * 200, "HTML"),
    (b"<html>caf\xe9 and more", "HTML"),
    (b'<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code>', "AccessDenied"),
    (b'{"error":\n  "Invalid credentials"}\n', 'JSON, not a model; it starts: {"error": "Invalid'),
    (b"Entry not found", "text, not a model; it starts: Entry not found"),
    (b"../../blobs/0123", "copied as text"),
    (b"tjgg\3\0\0\0", "old ggml"),
    (bytes(4096), "zeros"),
    (gzip.compress(b"x"), "gzip"),
    (bz2.compress(b"x"), "bzip2"),
    (lzma.compress(b"x"), "xz"),
], ids=by_words)
def test_a_mishap_is_named_whatever_the_extension(content, says):
    assert says in refusal(put("m.safetensors", content))
    assert says in refusal(put("m.onnx", content))


def test_what_is_no_model_is_refused():
    assert "the formats are zt, safetensors" in refusal(put("m.xyz", b"\x08\x01\xff\xfe\x00"))
    assert "No such file" in refusal("absent.gguf")


# Indexes


def test_an_index_its_folder_and_each_shard_give_one_model_and_one_entry():
    index = st.write_sharded("m", MODEL, 3, metadata={"format": "pt"})
    st.write("m/stray.safetensors", {"stray": MODEL["t0"]})
    os.symlink("m", "link")
    shards = Path("m").glob("*-of-*")
    for source in (index, "m", "m/", "link", f"m/../link/./{index.name}", *shards):
        with mounted(source) as root:
            assert sorted(support.tensors(root)) == list(MODEL)
            assert (root / "t5").read_bytes() == b"\5" * 4
            assert support.attributes(root) == {"format": "pt"}
            assert support.status(root)["source"] == str(index.resolve())
    assert_holds("m/stray.safetensors", {"stray": MODEL["t0"]})


def test_a_missing_shard_is_named_and_the_others_still_open_alone():
    index = st.write_sharded("m", MODEL, 2)
    os.unlink("m/model-00002-of-00002.safetensors")
    assert "model-00002-of-00002.safetensors" in refusal(index)
    assert_holds("m/model-00001-of-00002.safetensors", st.deal(MODEL, 2)[0])
    put("m/model-00002-of-00002.safetensors", LFS)
    assert "alone" in support.run("ls", "m/model-00001-of-00002.safetensors").stderr


def test_an_index_may_be_untidy():
    six = st.Tensor("F6_E2M3", (4,), b"abc")
    st.write("sub/é.safetensors", {**MODEL, "six": six, "n\0l": MODEL["t0"]})
    weight_map = {"t0": "sub/é.safetensors", "t1": "./sub/é.safetensors",
                  "six": "sub/é.safetensors", "n\0l": "sub/é.safetensors"}
    text = json.dumps({"weight_map": weight_map, "metadata": {"total_size": 1e3}}, indent=1)
    put("weights", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert_holds("weights", {**MODEL, "n\\x00l": MODEL["t0"]})


def test_the_index_decides_which_of_two_tensors_keeps_the_name():
    for name in "abc":
        own = st.Tensor("U8", (), name.encode())
        st.write(f"{name}.safetensors", {"w": own, name: own})
    weight_map = {name: f"{name}.safetensors" for name in "abc"}
    with mounted(st.write_index("i.json", {**weight_map, "w": "b.safetensors"})) as root:
        assert (root / "w").read_bytes() == b"b"
        assert len(support.tensors(root)) == 6


def test_an_index_with_its_variant_where_diffusers_once_put_it():
    shards = {name: f"model-0000{i + 1}-of-00006.fp16.safetensors" for i, name in enumerate(MODEL)}
    for name, shard in shards.items():
        st.write(Path("m", shard), {name: MODEL[name]})
    index = st.write_index("m/model.safetensors.fp16.index.json", shards)
    for source in "m", index, Path("m", shards["t3"]):
        assert_holds(source, MODEL)


def test_a_tied_weight_that_no_shard_holds_is_noted():
    st.write("a.safetensors", MODEL)
    index = st.write_index("i.json", dict.fromkeys(["head", *MODEL, "tail"], "a.safetensors"))
    assert_holds(index, MODEL)
    assert "tied weights: 'head' and 1 more" in support.run("ls", index).stderr
    strict = support.run("ls", "-o", "strict", index, status=1)
    assert "'head' in a.safetensors, but no shard" in strict.stderr


@pytest.mark.parametrize("weight_map, says", [
    ({"ghost": "a.safetensors"}, "no shard holds any tensor that the index names, such as 'ghost'"),
    ({"t0": "../a.safetensors"}, "../a.safetensors"),
    ({"t0": "/a.safetensors"}, "absolute"),
    ({"t0": ""}, "not a file name"),
    ({"t0": "a.safetensors\0x"}, "not a file name"),
    ({"t0": 1}, "expected a string"),
    ({"t0": "b.gguf"}, "its format is gguf"),
    ({"t0": "pointer.safetensors"}, "pointer.safetensors: a Git LFS pointer"),
    ({"t0": "cut.safetensors"}, "cut.safetensors: truncated"),
    ({"t0": "index.json"}, "is not read here"),
    ({}, "names no shard"),
    ([], "expected an object"),
    ({str(i): f"{i:05}" for i in range(16385)}, "limit of 16384 shards"),
], ids=by_words)
def test_a_bad_index_is_refused(weight_map, says):
    for folder in (".", "m"):
        put(f"{folder}/a.safetensors", st.encode(MODEL))
    put("m/cut.safetensors", st.encode(MODEL)[:-1])
    put("m/pointer.safetensors", LFS)
    gguf.write("m/b.gguf", MODEL)
    assert says in refusal(st.write_index("m/index.json", weight_map))


def test_a_cut_or_oversized_index_is_refused():
    index = st.write_sharded("m", MODEL)
    os.truncate(index, index.stat().st_size - 20)
    assert "truncated" in refusal(index)
    os.truncate(index, 2**30 + 1)
    assert "limit of 1 GiB" in refusal(index)


def test_two_thousand_shards_under_the_usual_limit_on_descriptors():
    model = {f"t{i}": np.full(1, i, "u2") for i in range(2000)}
    index = st.write_sharded("m", model, len(model))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    try:
        assert support.run("cat", index, "t1999").stdout == model["t1999"].tobytes()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


# Folders


def fill(folder, names):
    """Each file is a model whose tensor holds the file's name, since content decides the format."""
    for name in names.split():
        tensors = {"name": np.frombuffer(name.encode(), "u1")}
        if ".index." in name:
            st.write(Path(folder, name + "-shard"), tensors)
            st.write_index(Path(folder, name), {"name": name + "-shard"})
        else:
            st.write(Path(folder, name), tensors)


@pytest.mark.parametrize("chosen, others", [
    ("model.safetensors.index.json", "model.safetensors pytorch_model.bin.index.json a.gguf"),
    ("model.safetensors.index.json", "consolidated.safetensors.index.json"),
    ("model.safetensors.index.json", "model.safetensors.index.fp16.json"),
    ("model.safetensors.index.fp16.json", "model.fp16.safetensors"),
    ("pytorch_model.bin.index.json", "pytorch_model.bin tf_model.h5 tf_model.h5.index.json"),
    ("model.safetensors", "pytorch_model.bin pytorch_model.bin.index.json model.zt model.onnx"),
    ("model.safetensors", "consolidated.safetensors model.fp16.safetensors"),
    ("diffusion_pytorch_model.fp16.safetensors", "diffusion_pytorch_model.non_ema.safetensors"),
    ("adapter_model.bin", "training_args.bin other.gguf"),
    ("model.onnx", "model_quantized.onnx model.q4.onnx"),
    ("a.pt", "optimizer.pt scheduler.pt scaler.pt rng_state_0.pth b.pt.overlay.zt ._a.pt"),
    ("a.GGUF", "a.GGUF.overlay.zt.spool/w.npy sub.gguf/x.gguf b.gguf.part"),
    ("a.safetensors", "a.bin a.fp16.safetensors"),
    ("a.zt", "a-00001.zt a-00002.zt"),
    ("model.safetensors.fp16.index.json", "model.bin.fp16.index.json a.gguf b.gguf"),
    ("model.safetensors.fp16.index.json", "model.safetensors.ema.index.json a.gguf b.gguf"),
    ("model.fp16.safetensors", "model.safetensors.fp16.index.json"),
    ("a.safetensors", "model.bin.fp16.index.json"),
    ("sha256-0123", ""),
    ("sql-optimizer-7b.gguf", "optimizer.safetensors rank_0_optim_states.pt"),
])
def test_a_folder_gives_what_loaders_take_and_says_which(chosen, others):
    fill("m", f"{chosen} {others}")
    put("m/tokenizer.bin", b"\1\2\3")
    put("m/LICENSE", b"Permission is granted")
    done = support.run("cat", "m", "name")
    assert done.stdout.decode() == chosen
    assert (f"m/{chosen}" in done.stderr) == bool(others and "optimizer" not in others)


@pytest.mark.parametrize("names, suggested", [
    ("a.gguf it's.gguf", "a.gguf it's.gguf"),
    ("a.zt a-q4.zt", "a-q4.zt a.zt"),
    ("adapter_model.safetensors model.safetensors x.pt", "adapter_model.safetensors "
                                                         "model.safetensors"),
    ("unet/model.safetensors vae/a.pt vae/b.pt onnx/fp16/a.onnx logs/x.txt", "onnx/fp16 unet vae"),
])
def test_a_folder_of_several_models_lists_a_command_for_each(names, suggested):
    fill("my models", names)
    commands = support.run("ls", "my models", status=1).stderr.split("`")[1::2]
    assert [shlex.split(command) for command in commands] == \
        [["ztfs", f"my models/{name}", "MOUNTPOINT"] for name in suggested.split()]


def test_a_long_list_of_models_is_cut_short():
    fill("many", " ".join(f"{i}.gguf" for i in range(30)))
    assert support.run("ls", "many", status=1).stderr.endswith("and 18 more\n")


def test_a_folder_without_a_model_is_refused():
    put("folder/config.json", b"{}")
    assert "no model file" in refusal("folder")
    put("folder/weights.bin", LFS)
    assert "LFS" in refusal("folder")


def make_cache(revision):
    """A cache keeps each file under its hash, and a snapshot is a folder of links."""
    snapshot = Path("models--org--name/snapshots", revision)
    index = st.write_sharded(snapshot, {revision: MODEL["t1"], **MODEL})
    for number, path in enumerate(list(snapshot.iterdir())):
        put(f"models--org--name/blobs/{revision}{number}", path.read_bytes())
        path.unlink()
        path.symlink_to(f"../../blobs/{revision}{number}")
    return index


def test_a_cache_is_followed_to_its_main_snapshot():
    cache = Path("models--org--name")
    make_cache("aaa")
    assert_holds(cache, {"aaa": MODEL["t1"], **MODEL})
    index = make_cache("bbb")
    assert "snapshots/bbb MOUNTPOINT" in support.run("ls", cache, status=1).stderr
    put(cache / "refs/main", b"bbb\n")
    assert_holds(cache, {"bbb": MODEL["t1"], **MODEL})
    with mounted(cache) as root:
        assert support.status(root)["source"] == str(index.absolute())
    for revision, says in (b"../blobs", "does not name"), (b"", "does not name"), (b"ccc", "ccc"):
        put(cache / "refs/main", revision)
        assert says in refusal(cache)
