"""The order of names, the summary of a diff, and what is said or left unsaid."""

import json
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, safetensors, samples
from fixtures.many import hub_snapshot, models
from support import run

ORDERED = ["head", "layers.02.w", "layers.2.w", "layers.2.w10", "layers.9.w", "layers.10.w",
           f"layers.{10 ** 30}.w", "layers.a"]


def write(path, values):
    return safetensors.write(path, {name: np.full(2, value, "f4")
                                    for name, value in zip(ORDERED, values)})


def test_layer_2_comes_before_layer_10():
    write("a.safetensors", [1] * 8)
    lines = run("ls", "a.safetensors").stdout.decode().splitlines()
    assert [line.split()[0] for line in lines[1:-1]] == ORDERED
    compared = json.loads(run("diff", "--json", "a.safetensors", "a.safetensors").stdout)
    assert [tensor["name"] for tensor in compared["tensors"]] == ORDERED


def test_a_long_diff_ends_with_its_largest_changes():
    write("a.safetensors", [1] * 8)
    write("b.safetensors", [2, 9, 1, 3, np.nan, 1.5, 5, 1.25])
    lines = run("diff", "a.safetensors", "b.safetensors", status=1).stdout.decode().splitlines()
    assert [line.split() for line in lines[8:-1]] == [
        ["inf", "layers.9.w"], ["8", "layers.02.w"], ["4", ORDERED[6]], ["2", "layers.2.w10"],
        ["1", "head"]]
    write("b.safetensors", [2, 2, 2, 2, 2, 1, 1, 1])
    assert b"largest" not in run("diff", "a.safetensors", "b.safetensors", status=1).stdout


@pytest.mark.parametrize("output", ["merged-model", "out.bin", "zt"])
def test_an_output_of_no_known_kind_is_refused(output):
    told = run("convert", write("a.safetensors", [1]), output, status=1).stderr
    assert f"'{output}/' for a folder" in told and not Path(output).exists()


def test_the_model_of_a_folder_is_named_only_if_there_was_a_choice():
    safetensors.write_sharded("m", {"v": np.ones(1), "w": np.ones(1)})
    models("m", "optimizer.pt")
    assert run("ls", "m").stderr == ""
    models("m", "pytorch_model.bin")
    assert "using m/model.safetensors.index.json" in run("ls", "m").stderr
    for revision, told in ("old", False), ("new", True):
        hub_snapshot("hub", "a/b", revision, {"model.safetensors": safetensors.encode({})})
        assert (f"snapshots/{revision}" in run("ls", "hub/models--a--b").stderr) == told


def test_quiet_drops_the_notes_and_keeps_what_is_skipped():
    models("m", "model.safetensors", "pytorch_model.bin")
    Path("m/.env").touch()
    assert run("ls", "m").stderr != "" and run("-q", "ls", "m").stderr == ""
    assert run("convert", "--quiet", "m", "out.zt").stderr == ""
    assert run("convert", "-q", "m", "out/").stderr == (
        "ztfs: skipped '.env': its name starts with a dot\n")
    try:
        assert run("-qo", "ro", "m", "point").stderr == ""
    finally:
        run("umount", "point")


@pytest.mark.parametrize("words", [
    "cat --npy model.gguf output_norm.weight", "ls --stats model.gguf", "id model.gguf",
    "diff model.gguf model.gguf", "meta model.gguf", "verify model.gguf", "log model.gguf",
    "undo model.gguf", "compact model.gguf", "delta model.gguf model.gguf out.zt"])
def test_every_command_can_be_quiet(words):
    samples.write(Path("."))
    assert "stored in" in run("set", "model.gguf", "general.name", "mine").stderr
    assert run("-q", *words.split()).stderr == ""


@pytest.mark.parametrize("source, key, meant", [
    ("m.gguf", "llama.context_lenght", "llama.context_length"), ("m.gguf", "general.name", None),
    ("m.gguf", "llama.context_length", None), ("m", "rope.thetta", "rope.theta"),
    ("m", "rope.theta", None)])
def test_set_remarks_on_a_new_key_that_is_nearly_an_old_one(source, key, meant):
    gguf.write("m.gguf", {"w": np.ones(1, "f4")}, {"llama.context_length": np.uint32(8)})
    (models("m", "model.safetensors") / "config.json").write_text('{"rope": {"theta": 1}}')
    told = run("set", source, key, "16").stderr
    assert f"if you meant '{meant}'" in told if meant else "if you meant" not in told
