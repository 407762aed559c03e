"""Many models in one mount: which folders mount so, and what each view calls what they hold."""

import errno
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

from fixtures import containers, gguf, many, onnx_wire, readers, safetensors
from fixtures.daemons import mount_entry
from fixtures.many import encoded, files, models, put, weights
from fixtures.written import commit, u8
from support import mounted, refusal, run, sidecar, skipped, status

TWO = {"v": u8(b"first"), "w": u8(b"second")}


def test_each_model_is_a_directory_and_other_files_pass():
    models("m", "a.gguf", "sub/b.ckpt", "sub/c.safetensors")
    others = {"README": b"text", ".hidden": b"", "sub/._b.ckpt": b"resource fork",
              "sub/vocabulary.bin": b"no model", "sub/optimizer.pt": encoded("x.pt", b"state")}
    for name, content in others.items():
        put(f"m/{name}", content)
    with mounted("m", "all") as root:
        assert status(root)["open_models"] == 0
        assert files(root) == sorted([*others, *(f"{model}/{name}" for name in (
            "w", "w.meta", ".meta") for model in ("a.gguf", "sub/b.ckpt", "sub/c.safetensors"))])
        assert {name: (root / name).read_bytes() for name in others} == others
        assert (root / "sub/b.ckpt/w").read_bytes() == b"sub/b.ckpt"
        assert sidecar(root / "a.gguf/w")["shape"] == [6]
        assert os.getxattr(root / "a.gguf/w", "user.ztfs.dtype") == b"i8"
        assert os.listxattr(root / "README") == []
        paths = [root, *root.rglob("*")]
        assert len({path.stat().st_ino for path in paths}) == len(paths)
        assert all(entry.inode() == entry.stat().st_ino for entry in os.scandir(root / "sub"))


@pytest.mark.parametrize("names", ["a.gguf b.gguf", "unet/model.safetensors", "a/b/c/d/e.pt"])
def test_such_a_folder_needs_no_option_and_is_read_only(names):
    with mounted(models("m", *names.split())) as root:
        assert all((root / name / "w").read_bytes() == name.encode() for name in names.split())
        assert "ro" in mount_entry(root).options
        assert status(root)["confinement"].endswith("seccomp landlock")
        with pytest.raises(OSError) as failure:
            (root / "new").touch()
        assert failure.value.errno == errno.EROFS
    assert "mount it to see them all" in run("ls", "m", status=1).stderr


def test_a_folder_with_a_main_model_stays_that_model():
    with mounted(models("m", "model.safetensors", "other.gguf", "sub/x.pt")) as root:
        assert (root / "w").read_bytes() == b"model.safetensors"


@pytest.mark.parametrize("source, options, words", [
    ("two", "overlay=o.zt", "is for one model"), ("two", "view=source,edit", "is for one model"),
    ("two", "formats=gugf", "unknown format"), ("two/a.gguf", "all", "needs a folder"),
    ("absent", "all,create", "No such file"), ("none", "", "holds no model")])
def test_refusals(source, options, words):
    models("two", "a.gguf", "b.gguf")
    put("none/sub/notes.txt", b"")
    assert words in refusal(source, options)


@pytest.mark.parametrize("shown", [
    {"a.safetensors": "a.ckpt", "b.v1.safetensors": "b.v1.pt", "c.safetensors": "c.gguf"},
    {"b.safetensors": "b.safetensors", "b.ckpt.safetensors": "b.ckpt"},
    {"b.pt.safetensors": "b.pt", "b.ckpt.safetensors": "b.ckpt", "b.pth.safetensors": "b.pth"},
    {"b.safetensors": "b.safetensors", "b.pt.safetensors": "b.pt.safetensors",
     "b.pt.safetensors.safetensors": "b.pt"},
    {"model.safetensors": "pytorch_model.bin", "model.fp16.safetensors": "pytorch_model.fp16.bin",
     "model.ckpt.safetensors": "model.ckpt", "adapter_model.safetensors": "adapter_model.bin",
     "diffusion_pytorch_model.safetensors": "diffusion_pytorch_model.bin"},
    {"model.safetensors": "model.safetensors",
     "pytorch_model.bin.safetensors": "pytorch_model.bin"},
    {"caf\udce9\n.safetensors": "caf\udce9\n.pt"},
], ids=["plain", "real", "tied", "twice", "standard", "both", "bytes"])
def test_names_in_the_safetensors_view(shown):
    with mounted(models("m", *shown.values()), "all,view=safetensors") as root:
        assert {name: os.fsdecode(weights(root / name)) for name in files(root)} == shown


def test_a_name_that_would_be_too_long_is_named():
    name = "x" * 250
    with mounted(models("m", f"{name}.pt", "b.pt"), "view=safetensors") as root:
        assert files(root) == ["b.safetensors"]
        assert skipped(root) == {f"{name}.safetensors": "its name would be too long"}


def in_several_files():
    safetensors.write_sharded("m", TWO)
    gguf.write_split("m", {name: data.view("i1") for name, data in TWO.items()}, stem="g")
    safetensors.write("whole.safetensors", TWO)
    run("convert", "--shard-size=1", "whole.safetensors", "m/z.zt")
    return ["g-00001-of-00002.gguf", "model.safetensors.index.json", "z.zt"]


def test_shards_and_splits_are_one_model():
    entries = in_several_files()
    run("convert", "whole.safetensors", "m/z-2.zt")
    with mounted("m", "all") as root:
        assert sorted(os.listdir(root)) == sorted([".ztfs", "z-2.zt", *entries])
        assert all((root / entry / "w").read_bytes() == b"second" for entry in entries)
    with mounted("m", "all,view=safetensors") as root:
        assert files(root) == [f"{stem}.safetensors" for stem in ("g", "model", "z-2", "z")]
        assert all(weights(root / name) == b"second" for name in files(root))


@pytest.mark.parametrize("index", ["model.safetensors.index.fp16.json",
                                   "model.safetensors.fp16.index.json"])
def test_an_index_keeps_its_variant(index):
    safetensors.write_sharded("m", TWO).rename(f"m/{index}")
    with mounted("m", "all,view=safetensors") as root:
        assert files(root) == ["model.fp16.safetensors"]


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_pickle_is_a_model_only_if_it_has_tensors(protocol):
    labels = put("m/labels.pkl", pickle.dumps({"cat": 0, "best": 1.0}, protocol))
    put("m/net.pkl", pickle.dumps({"w": u8(b"net")}, protocol))
    with mounted("m", "view=safetensors") as root:
        assert (root / "labels.pkl").read_bytes() == labels.read_bytes()
        assert weights(root / "net.safetensors") == b"net"


def test_a_zip_or_tar_is_a_model_only_if_it_was_saved_as_one():
    others = {"data.zip": containers.zipped({"x.npy": b""}), "data.tar": containers.tarred({})}
    agent = containers.zipped({"data": b"{}", "policy.pth": encoded("x.pt", b"agent")})
    containers.write_folder("m", {**others, "ppo.zip": agent})
    assert run("cat", "m", "w").stdout == b"agent"
    models("m", "best.pth.tar")
    with mounted("m", "view=safetensors") as root:
        assert files(root) == ["best.safetensors", "data.tar", "data.zip", "ppo.safetensors"]
        assert weights(root / "best.safetensors") == b"best.pth.tar"
        assert weights(root / "ppo.safetensors") == b"agent"


def test_a_distributed_checkpoint_is_one_model():
    array = np.arange(12, dtype="<f4").reshape(3, 4)
    checkpoint = containers.Distributed()
    checkpoint.add_tensor("w", array, containers.grid(array, [1], [2]))
    for name, content in checkpoint.files().items():
        put(f"m/step-1/{name}", content)
    with mounted("m", "view=safetensors") as root:
        assert files(root) == ["step-1/model.safetensors"]
        assert weights(root / "step-1/model.safetensors") == array.tobytes()


def test_the_source_view_is_the_folder_with_its_overlays():
    entries = in_several_files()
    with mounted("m", "all,view=source") as root:
        assert files(root) == files(Path("m"))
        assert all((root / name).read_bytes() == Path("m", name).read_bytes()
                   for name in files(root))
    before = files(Path("m"))
    for entry in entries[:2]:
        commit(f"m/{entry}", {"w": b"SECOND"})
    with mounted("m", "all,view=source") as root:
        assert files(root) == before
        assert [run("cat", root / entry, "w").stdout for entry in entries] == [
            b"SECOND", b"SECOND", b"second"]
    with mounted("m", "all,view=source,nooverlay") as root:
        assert run("cat", root / entries[0], "w").stdout == b"second"


@pytest.mark.parametrize("data", ["m.onnx_data", "weights.raw", "data/weights"])
def test_external_data_never_shows_without_its_overlay(data):
    put(f"m/{data}", b"old!")
    put("m/m.onnx", onnx_wire.model(onnx_wire.initializers(
        onnx_wire.tensor("w", 2, [4], onnx_wire.external(location=data)))))
    commit("m/m.onnx", {"w": b"new!"})
    with mounted("m", "all,view=source") as root:
        if "/" in data:
            run("cat", root / "m.onnx", "w", status=1)
            assert "mount it by itself" in skipped(root)["m.onnx"]
        else:
            assert run("cat", root / "m.onnx", "w").stdout == b"new!"


def test_the_other_views():
    models("m", "a.pt", "b.gguf")
    with mounted("m", "view=npy") as root:
        assert np.load(root / "a.pt/w.npy").tobytes() == b"a.pt"
    with mounted("m", "view=gguf") as root:
        assert files(root) == ["a.gguf", "b.gguf"]
        assert run("cat", root / "b.gguf", "w").stdout == b"b.gguf"
        (root / "a.gguf").read_bytes()
        assert "GGUF has no" in skipped(root)["a.gguf: w"]


def test_steps_apply_to_each_model_and_to_its_config():
    values = np.arange(64, dtype="<f4").reshape(2, 32)
    safetensors.write("m/a/model.safetensors", {"w": values})
    gguf.write("m/b.gguf", {"w": gguf.q8_0(np.full((2, 32), 127, "<f4"))})
    models("m", "c.pt")
    put("m/a/config.json", b'{"torch_dtype": "float32"}')
    with mounted("m", "all,view=safetensors,dequant=f32,cast=f16") as root:
        assert weights(root / "a/model.safetensors") == values.astype("<f2").tobytes()
        assert weights(root / "b.safetensors") == np.full(64, 127, "<f2").tobytes()
        assert weights(root / "c.safetensors") == b"c.pt"
        assert json.loads((root / "a/config.json").read_text()) == {"torch_dtype": "float16"}


def test_a_hugging_face_cache():
    def add(repository, revision, text):
        many.hub_snapshot("hub", repository, revision, {
            "config.json": b"{}", "unet/pytorch_model.bin": encoded("x.bin", text)})
    for repository in "org/a", "org/b", "gpt2", "gpt2/large":
        add(repository, "old", b"old")
        add(repository, "new", repository.encode())
    put("hub/version.txt", b"1")
    with mounted("hub", "view=safetensors") as root:
        assert sorted(os.listdir(root)) == [".ztfs", "gpt2", "gpt2~", "org", "version.txt"]
        assert files(root / "org/b") == ["config.json", "unet/model.safetensors"]
        add("org/later", "only", b"org/later")
        for name in "org/a", "org/b", "org/later", "gpt2", "gpt2~/large":
            assert weights(root / name / "unet/model.safetensors") == name.replace("~", "").encode()
    with mounted("hub/models--org--a") as root:
        assert (root / "unet/pytorch_model.bin/w").read_bytes() == b"org/a"
    assert "blobs" not in run("ls", "hub", status=1).stderr


def test_an_ollama_store():
    def add(manifest, text, **more):
        many.ollama_model("store", manifest, model=encoded(".gguf", text), template=b"{{}}", **more)
    add("registry.ollama.ai/library/llama/7b", b"llama", projector=encoded(".gguf", b"eyes"))
    add("registry.ollama.ai/library/llama/latest", b"llama")
    add("registry.ollama.ai/someone/tuned/v1", b"tuned")
    add("example.org/team/model/q4", b"other")
    put("store/manifests/registry.ollama.ai/library/odd/latest", json.dumps({"layers": [{
        "mediaType": "application/vnd.ollama.image.model", "digest": "sha256:../x"}]}).encode())
    shown = {"example.org/team/model/q4.gguf": b"other", "llama/7b.gguf": b"llama",
             "llama/7b.mmproj.gguf": b"eyes", "llama/latest.gguf": b"llama",
             "someone/tuned/v1.gguf": b"tuned"}
    with mounted("store", "view=source") as root:
        assert files(root) == sorted([*shown, "odd/latest"])
        assert all((root / name).read_bytes() == encoded(name, shown[name]) for name in shown)
        add("registry.ollama.ai/library/llama/later", b"later")
        assert readers.read_gguf(root / "llama/later.gguf").tensors["w"].data == b"later"
    with mounted("store") as root:
        assert {name: (root / name / "w").read_bytes() for name in shown} == shown
    with mounted("store", "view=safetensors") as root:
        assert weights(root / "llama/7b.safetensors") == b"llama"
    assert "blobs" not in run("ls", "store", status=1).stderr


def test_a_manifest_of_very_many_models_is_cut_short_and_shown_itself():
    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:" + "0" * 64}
    put("store/blobs/sha256-" + "0" * 64, encoded(".gguf", b"same"))
    put("store/manifests/registry.ollama.ai/library/x/latest",
        json.dumps({"layers": [layer] * 2000}).encode())
    with mounted("store", "all") as root:
        assert sorted(os.listdir(root / "x")) == [
            "latest", *(f"latest.gguf{'~' * count}" for count in range(16))]
