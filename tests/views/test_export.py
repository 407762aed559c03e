"""ztfs convert to .safetensors, .gguf and folders."""

import itertools
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import support
from fixtures import gguf, safetensors
from fixtures.patching import damaged_zt, stage
from fixtures.readers import read_gguf, read_safetensors, read_shards, read_splits
from fixtures.staging import Faults
from fixtures.written import failure
from support import SEED, TIMEOUT, eventually, mounted, run

OUTPUTS = ["out.safetensors", "out.gguf", "out/", "empty/"]


def weights(scale=1):
    """With scale, some are large enough for several threads, and for the kernel to copy."""
    rng = np.random.default_rng(SEED)
    return {name: rng.normal(size=shape).astype("f4") for name, shape in {
        "a": (3,), "b": (9 * scale, 256), "c": (5,), "d": (0,), "e": (4 * scale, 256)}.items()}


def tree(folder="."):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes()
            for path in Path(folder).rglob("*") if ".ztfs" not in path.parts
            and path.name != "faults"}


def write_model(scale=1):
    safetensors.write_sharded("m", weights(scale))
    Path("m/extra").mkdir()
    for name in "config.json", "extra/notes.txt":
        Path("m", name).write_text("{}")


@pytest.mark.parametrize("output, view, steps", [
    ("out.safetensors", "safetensors", "verify=read"), ("out.GGUF", "gguf", "cast=q8_0"),
    ("out/", "source", "cast=f16:b"), ("out//", "npy", "verify=read"), ("out/", "gguf", "drop=a")])
def test_an_export_is_what_the_view_shows(output, view, steps):
    write_model(1000)
    stage("m", {"new": b"1234", "new.meta": {"dtype": "i32", "shape": [1]}})
    named = [f"-oview={view}"] if output.endswith("/") and view != "source" else []
    run("convert", "-o", steps, *named, "m", output)
    with mounted("m", f"{steps},view={view}") as root:
        if output.endswith("/"):
            assert tree(output) == tree(root)
        else:
            assert Path(output).read_bytes() == (root / f"model.{view}").read_bytes()


def test_an_unchanged_model_comes_out_as_it_is_even_on_another_filesystem():
    tensors = weights(100) | {"unknown": gguf.Tensor(99, (4,), b"1234")}
    source = gguf.write("m/model.gguf", tensors, {"k": 1}, version=2)
    other = Path(f"/dev/shm/ztfs-test-{os.getpid()}.gguf")
    try:
        run("convert", source, other)
        assert other.read_bytes() == source.read_bytes()
    finally:
        other.unlink(missing_ok=True)
    run("convert", "m", "out/")
    assert tree("out") == tree("m")


def test_shards_hold_at_most_their_size_and_keep_the_order_of_the_source():
    tensors = {f"t{9 - i}": np.full(size, i, "f4") for i, size in enumerate([4, 4, 1, 20, 8, 0])}
    safetensors.write("m.safetensors", tensors)
    run("convert", "--shard-size", 32, "m.safetensors", "st/")
    assert read_shards("st")[1] == read_safetensors("m.safetensors")[1]
    index = json.loads(Path("st/model.safetensors.index.json").read_text())
    assert [index["weight_map"][name] for name in tensors] == [
        f"model-{number:05}-of-00004.safetensors" for number in (1, 1, 2, 3, 4, 4)]
    run("convert", "--shard-size", "1G", "st", "one/")
    assert os.listdir("one") == ["model.safetensors"]

    gguf.write("tiny.gguf", tensors, {"k": np.int16(1)}, alignment=64)
    run("convert", "--shard-size", 32, "tiny.gguf", "splits/")
    assert read_splits(list(Path("splits").iterdir())) == read_gguf("tiny.gguf")
    run("convert", "splits/tiny-00002-of-00004.gguf", "joined.gguf")
    assert read_gguf("joined.gguf") == read_gguf("tiny.gguf")


@pytest.mark.parametrize("line, words", [
    ("m.gguf out.safetensors", "'q' would be lost"),
    ("-o view=safetensors m.gguf out/", "--skip-unsupported"),
    ("m.gguf m.gguf", "one of the inputs"), ("m.gguf link.gguf", "one of the inputs"),
    ("m.gguf edited.gguf", "has an overlay"), ("m.gguf pending.gguf", "a spool"),
    ("m.gguf folder.gguf", "not a regular file"), ("m.gguf m/", "absent or empty"),
    ("m.gguf m.gguf/", "Not a directory"), ("m.gguf no/out/", "No such file"),
    ("m m/out/", "source's folder"), ("m into/out/", "source's folder"),
    ("--shard-size=1 m.gguf out.gguf", "need a folder"),
    ("--shard-size=1 m.npz out/", "add -o view=safetensors"),
    ("-o view=npy m.gguf out.gguf", "not one gguf file"),
    ("-o view=source m out.safetensors", "not one safetensors file"),
    ("-o view=npy,rename=^a=../a m out/", "'../a.npy' cannot be a path"),
    ("-o view=npy,rename=^b=a.npy/b m out/", "cannot create"),
])
def test_a_refusal_changes_nothing(line, words):
    write_model()
    gguf.write("m.gguf", {"q": gguf.random_tensor("q4_0", (32,)), "w": np.ones(1, "f4")})
    np.savez("m.npz", w=np.ones(1))
    os.symlink("m.gguf", "link.gguf")
    os.symlink("m/extra", "into")
    Path("edited.gguf.overlay.zt").touch()
    for folder in "folder.gguf", "pending.gguf.overlay.zt.spool":
        os.mkdir(folder)
    before = tree()
    assert words in failure("convert", *line.split())
    assert tree() == before


def test_flags_that_cannot_apply_are_refused_and_skipping_is_told():
    gguf.write("m.gguf", {"q": gguf.random_tensor("q4_0", (32,)), "w": np.ones(1, "f4")})
    assert "--zstd is for a .zt" in run("convert", "--zstd", "m.gguf", "o.gguf", status=2).stderr
    assert "skipped 'q'" in run("convert", "--skip-unsupported", "m.gguf", "o.safetensors").stderr
    assert read_safetensors("o.safetensors")[1].keys() == {"w"}


def test_what_may_be_private_stays_out_of_a_folder_and_is_named():
    folder = Path("models--org--name/snapshots/abc")
    safetensors.write("elsewhere.safetensors", weights())
    for name in ("secret", "models--org--name/blobs/1", "models--org--other/blobs/2",
                 folder / ".env", folder / ".git/config", folder / "plain"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(Path(name).name)
    for name, target in {"model.safetensors": "../../../elsewhere.safetensors", "inside": "plain",
                         "blob": "../../blobs/1", "out": "../../../secret", "hidden": ".git/config",
                         "foreign": "../../../models--org--other/blobs/2", "lost": "x"}.items():
        (folder / name).symlink_to(target)
    told = run("convert", folder, "out/").stderr
    assert tree("out") == {"model.safetensors": Path("elsewhere.safetensors").read_bytes(),
                           "plain": b"plain", "inside": b"plain", "blob": b"1"}
    assert not any(path.is_symlink() for path in Path("out").iterdir())
    assert all(f"'{name}'" in told for name in (".env", ".git", "out", "hidden", "foreign", "lost"))


def test_an_export_is_no_more_open_than_the_source_or_the_file_that_it_replaces():
    write_model()
    os.chmod("m/model-00002-of-00002.safetensors", 0o640)
    os.chmod("m/config.json", 0o600)
    Path("old.gguf").touch(0o600)
    for output in "out/", "new.gguf", "old.gguf":
        run("convert", "m/model.safetensors.index.json" if "." in output else "m", output,
            umask=0o022)
    assert {name: os.stat(name).st_mode & 0o777 for name in (
        "out", "out/model-00001-of-00002.safetensors", "out/config.json", "new.gguf", "old.gguf")
    } == {"out": 0o750, "out/model-00001-of-00002.safetensors": 0o640, "out/config.json": 0o600,
          "new.gguf": 0o640, "old.gguf": 0o600}


def test_an_empty_folder_is_filled_and_not_replaced():
    write_model()
    os.mkdir("empty", 0o700)
    before = os.stat("empty")
    run("convert", "../m", "./", cwd="empty")
    assert tree("empty") == tree("m")
    assert (os.stat("empty").st_ino, os.stat("empty").st_mode) == (before.st_ino, before.st_mode)


def limited(limit, most, *args):
    return subprocess.run([support.ZTFS, *args], capture_output=True, text=True, timeout=TIMEOUT,
                          preexec_fn=lambda: resource.setrlimit(limit, (most, most)))


def test_a_folder_may_have_more_files_than_the_process_has_descriptors():
    safetensors.write("m.safetensors", {f"d{i % 3}/{i}": np.array(i) for i in range(100)})
    done = limited(resource.RLIMIT_NOFILE, 32, "convert", "-oview=npy", "m.safetensors", "out/")
    assert done.returncode == 0, done.stderr
    assert all(np.load(f"out/d{i % 3}/{i}.npy") == i for i in range(100))


@pytest.mark.parametrize("size", [1000, 3_000_000])
@pytest.mark.parametrize("output", OUTPUTS[:3])
def test_damage_under_a_checksum_is_not_exported(output, size):
    values = np.random.default_rng(SEED).normal(size=size).astype("f4")
    source = damaged_zt(safetensors.write("m.safetensors", {"w": values}), values.tobytes())
    before = sorted(os.listdir())
    assert "digest mismatch" in failure("convert", source, output)
    assert sorted(os.listdir()) == before


def with_earlier_outputs(scale=1):
    write_model(scale)
    os.mkdir("empty")
    for name in OUTPUTS[:2]:
        Path(name).write_text("earlier")
    return tree()


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_write_that_is_cut_off_leaves_nothing(output):
    before = with_earlier_outputs(1000)
    done = limited(resource.RLIMIT_FSIZE, 5_000_000, "convert", "m", output)
    assert done.returncode == 1 and "File too large" in done.stderr
    assert tree() == before


@pytest.mark.parametrize("output", OUTPUTS[1:])
def test_a_kill_at_any_write_leaves_nothing(output, monkeypatch):
    before, faults = with_earlier_outputs(), Faults(monkeypatch)
    for call in range(1, 2 if "." in output else 6):
        with faults.at("write", call, stall=True):
            process = subprocess.Popen([support.ZTFS, "convert", "m", output])
            try:
                eventually(faults.struck)
            finally:
                process.kill()
                process.wait(TIMEOUT)
        assert tree() == before


@pytest.mark.parametrize("kind", ["allocation", "write", "sync", "open"])
@pytest.mark.parametrize("output", OUTPUTS[1:])
def test_any_one_failure_leaves_all_of_the_output_or_none(output, kind, monkeypatch):
    before = with_earlier_outputs()
    shutil.copytree(".", "copy")
    run("convert", "-odrop=a", "m", output, cwd="copy")
    whole = tree("copy")
    shutil.rmtree("copy")
    faults = Faults(monkeypatch)
    for call in itertools.count(1):
        with faults.at(kind, call):
            done = run("convert", "-odrop=a", "m", output, status=None)
        if not faults.struck():
            break
        assert done.returncode in (0, 1), done.stderr
        if tree() != before or done.returncode == 0:
            assert tree() == whole and (done.returncode == 0 or kind == "sync"), done.stderr
            take_back(output)
    assert call > 1 and done.returncode == 0 and tree() == whole


def take_back(output):
    if output.endswith("/"):
        shutil.rmtree(output)
        Path("empty").mkdir(exist_ok=True)
    else:
        Path(output).write_text("earlier")
