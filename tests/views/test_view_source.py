"""-o view=source, and the other files of a model's folder."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from fixtures import gguf, pytorch, safetensors
from fixtures.patching import stage
from support import SEED, mounted, refusal, run, skipped, status


def weights(seed=SEED):
    rng = np.random.default_rng(seed)
    return {name: rng.normal(size=size).astype("f4")
            for name, size in {"a": 7, "b": 50_000, "c": 1, "d": 3000, "none": 0}.items()}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*")
            if path.is_file() and ".ztfs" not in path.parts}


def write_files(folder, names):
    for name in names:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(f"{name}\r\n")


def write_hdf5(folder, tensors):
    Path(folder).mkdir()
    with h5py.File(f"{folder}/m.h5", "w") as file:
        between = file.create_dataset("between", (9,), "f4", chunks=(1,), track_times=False)
        for chunk, (name, values) in enumerate(tensors.items()):
            between[chunk] = 1
            file.flush()
            file.create_dataset(name, data=values, track_times=False)
        file.create_dataset("text", data=np.array(b"skipped"), track_times=False)
    return Path(folder, "m.h5")


WRITERS = {
    "gguf": lambda folder, tensors: gguf.write(f"{folder}/m.gguf", tensors, {"k": "v"}),
    "split": lambda folder, tensors: gguf.write_split(folder, tensors, 3)[1],
    "safetensors": lambda folder, tensors: safetensors.write(f"{folder}/m.safetensors", tensors),
    "sharded": lambda folder, tensors: safetensors.write_sharded(folder, tensors, 3),
    "hdf5": write_hdf5,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_patched_model_is_the_file_that_its_writer_would_have_made(kind):
    source = WRITERS[kind]("model", weights())
    original = contents("model")
    with mounted(source, "view=source") as root:
        assert contents(root) == original and skipped(root) == {}

    patches = {name: weights(SEED + 1)[name] for name in "abd"}
    stage(source, {name: values.tobytes() for name, values in patches.items()})
    WRITERS[kind]("expected", weights() | patches)
    with mounted(source, "view=source") as root:
        assert contents(root) == contents("expected") != original
    with mounted(source, "view=source,nooverlay") as root:
        assert contents(root) == original


def test_shards_keep_the_paths_that_the_index_gives():
    safetensors.write("m/parts/one.safetensors", {"a": np.ones(2)})
    index = safetensors.write_index("m/model.safetensors.index.json",
                                    {"a": "./parts//one.safetensors"})
    for source in index, "m":
        with mounted(source, "view=source") as root:
            assert contents(root) == contents("m")


@pytest.mark.parametrize("files, words", [
    ({"fresh": b"x"}, "'fresh': it is new"),
    ({"a": bytes(8), "a.meta": {"dtype": "f32", "shape": [2]}}, "'a': it has another size"),
    ({"a": bytes(28), "a.meta": {"dtype": "i32", "shape": [7]}}, "'a': it has another type"),
    ({"a": bytes(28), "a.meta": {"dtype": "f32", "shape": [7, 1]}}, "'a': it has another shape"),
    ({"a": bytes(28), "a.meta": {"dtype": "f32", "shape": [7], "layout": "x.y/1"}},
     "'a': it has another layout"),
    ({"a": bytes(28), "a.meta": {"dtype": "f32", "shape": [7], "attributes": {"x": 1}}},
     "'a': it has other attributes"),
    ({".meta": {"added": 1}}, "attribute 'added'"),
])
def test_a_change_that_cannot_be_spliced_is_refused_by_name(files, words):
    source = write_hdf5("m", weights())
    stage(source, files)
    message = refusal(source, "view=source")
    assert words in message and "ztfs convert" in message


@pytest.mark.parametrize("save, words", [(np.savez, "checksum"), (np.savez_compressed, "encoded")])
def test_bytes_that_are_encoded_or_summed_are_refused(save, words):
    save("m.npz", **weights())
    with mounted("m.npz", "view=source") as root:
        assert (root / "m.npz").read_bytes() == Path("m.npz").read_bytes()
    stage("m.npz", {"a": bytes(28)})
    message = refusal("m.npz", "view=source")
    assert "'a'" in message and words in message


def test_a_dataset_inside_an_object_header_is_refused():
    with h5py.File("m.h5", "w") as file:
        layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        layout.set_layout(h5py.h5d.COMPACT)
        file.create_dataset("a", data=np.arange(4, dtype="u1"), dcpl=layout, track_order=True)
    stage("m.h5", {"a": b"abcd"})
    assert "'a'" in refusal("m.h5", "view=source")


def test_tied_tensors_are_spliced_only_when_patched_alike():
    with h5py.File("m.h5", "w") as file:
        file["embed"] = np.zeros(4, "u1")
        file["head"] = file["embed"]
    stage("m.h5", {"head": b"efgh", "embed": b"wxyz"})
    message = refusal("m.h5", "view=source")
    assert "shares its bytes" in message and "'embed'" in message and "'head'" in message
    stage("m.h5", {"embed": b"abcd", "head": b"abcd"})
    with mounted("m.h5", "view=source") as root, h5py.File(root / "m.h5", locking=False) as file:
        assert file["embed"][:].tobytes() == file["head"][:].tobytes() == b"abcd"


@pytest.mark.parametrize("geometry, shares", [((2, (4,), (1,)), True), ((0, (4,), (2,)), True),
                                              ((4, (4,), (1,)), False), ((4, (2,), (2,)), False)])
def test_a_tensor_that_another_overlaps_is_refused(geometry, shares):
    base = pytorch.storage(np.arange(8, dtype="u1"))
    Path("m.pt").write_bytes(pytorch.save_legacy({"a": pytorch.view(base, 0, (4,), (1,)),
                                                  "b": pytorch.view(base, *geometry)}))
    stage("m.pt", {"a": b"abcd"})
    if shares:
        assert "'a': it shares its bytes with 'b'" in refusal("m.pt", "view=source")
    else:
        with mounted("m.pt", "view=source") as root:
            assert run("diff", "m.pt", root / "m.pt").stdout.startswith(b"2 same")


def test_a_zt_shows_its_appends_and_refuses_an_overlay_under_its_digests():
    run("convert", WRITERS["gguf"](".", weights()), "m.zt")
    stage("m.zt", {"fresh": b"x"})
    with mounted("m.zt", "view=source") as root:
        assert contents(root) == {"m.zt": Path("m.zt").read_bytes()}
    stage("m.zt", {"a": bytes(28)}, "overlay=patch.zt")
    assert "checksum" in refusal("m.zt", "view=source,overlay=patch.zt")


@pytest.mark.parametrize("option, words", [("drop=a", "'a': it is left out"),
                                           ("drop=text", "'text': it is left out"),
                                           ("prefix=no", "'ne': it is new")])
def test_steps_that_would_change_the_header_are_refused(option, words):
    assert words in refusal(write_hdf5("m", weights()), f"view=source,{option}")


PASSED = ["config.json", "tokenizer.model", "training_args.bin", ".gitattributes", "100%.meta",
          "staging/notes.txt", "1_Pooling/config.json"]
WITHHELD = ["pytorch_model.bin.index.json", "pytorch_model-00001-of-00002.bin", "tf_model.h5",
            "model.safetensors.index.fp16.json", "onnx/model.onnx", "original/consolidated.00.pth",
            ".git/config", "x.overlay.zt.spool/w"]


@pytest.mark.parametrize("view", ["source", "safetensors"])
def test_a_folder_is_loadable_and_shows_no_other_weights(view):
    safetensors.write_sharded("m", weights())
    own = set(contents("m")) if view == "source" else {"model.safetensors"}
    write_files("m", PASSED + WITHHELD)
    Path("m/empty").touch()
    stage("m", {"a": bytes(28)})
    with mounted("m", f"view={view}") as root:
        shown = contents(root)
        assert shown.keys() == own | {*PASSED, "empty"}
        assert all(shown[name] == Path("m", name).read_bytes() for name in PASSED)
        assert any("other weights" in note and "5 more" in note for note in status(root)["notes"])
        assert run("cat", root, "a").stdout == bytes(28)
    with mounted("m/model.safetensors.index.json", f"view={view}") as root:
        assert contents(root).keys() == own


def test_an_overlay_of_any_name_stays_out():
    safetensors.write("m/model.safetensors", weights())
    stage("m", {"a": bytes(28)}, "overlay=m/changes")
    with mounted("m", "view=source,overlay=m/changes") as root:
        assert contents(root).keys() == {"model.safetensors"}


def test_a_model_cache_passes_through_its_links():
    snapshot = Path("models--org--name/snapshots/abc")
    safetensors.write(snapshot / "model.safetensors", weights())
    write_files(snapshot, ["config.json", "1_Pooling/config.json"])
    expected = contents(snapshot)
    write_files("models--org--name", ["blobs/unused", "refs/main"])
    Path("models--org--name/refs/main").write_text("abc")
    for number, name in enumerate(expected):
        blob = shutil.move(snapshot / name, f"models--org--name/blobs/{number}")
        (snapshot / name).symlink_to(os.path.relpath(blob, (snapshot / name).parent))
    with mounted("models--org--name", "view=source") as root:
        assert contents(root) == expected


def test_what_is_not_a_file_is_named_and_the_mount_may_lie_in_the_folder():
    safetensors.write("m/model.safetensors", weights())
    Path("m/dangling").symlink_to("nothing")
    Path("m/loop").symlink_to(".")
    os.mkfifo("m/pipe")
    run("-o", "view=safetensors", "m", "m/view")
    try:
        assert skipped(Path("m/view")).keys() == {"dangling", "loop", "pipe"}
        assert b"1 tensor," in run("ls", "-o", "view=source", "m").stdout
    finally:
        run("umount", "m/view")
