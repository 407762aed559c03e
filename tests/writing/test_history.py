"""`ztfs log`, `-o at`, `undo --to`, and what compacting keeps of them."""

import datetime
import json
import os
import random
import shutil
import time
from errno import EROFS
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, safetensors, written, zt
from fixtures.staging import errno_of, writable
from fixtures.written import cat, commit, failure, history, noise, u8
from support import ROOT, SEED, mounted, run

SOURCE = "m.safetensors"
MIB = 1 << 20


@pytest.fixture(params=["overlay", "in place"])
def model(request):
    safetensors.write(SOURCE, {"w": u8(b"old"), "u": u8(b"kept")}, {"a": "1"})
    if request.param == "overlay":
        return SOURCE
    run("convert", SOURCE, "m.zt")
    return "m.zt"


def target_of(model):
    return Path(model if model == "m.zt" else f"{model}.overlay.zt")


def numbers(source):
    return [generation["number"] for generation in history(source)]


def changes(source):
    return [[f"{change['how']} {change['kind']} {change['name']}" for change in entry["changes"]]
            for entry in history(source)]


def test_the_log_has_each_generations_number_time_size_and_changes(model):
    start = int(time.time())
    commit(model, {"w": b"new", "v": noise(MIB), ".meta": {"a": "2", "b": "3"}})
    run("undo", "--to", 1, model)
    assert changes(model)[1:] == [
        ["changed tensor w"], ["added tensor v"], ["changed attribute a", "added attribute b"],
        ["removed tensor v", "changed attribute a", "removed attribute b"]]
    log = history(model)
    assert numbers(model) == [0, 1, 2, 3, 4] and log[0]["time"] is None
    assert all(start <= datetime.datetime.fromisoformat(entry["time"]).timestamp() <= time.time()
               for entry in log[1:])
    assert MIB < log[2]["size"] < MIB + 10_000
    assert sum(entry["size"] for entry in log) == target_of(model).stat().st_size
    assert run("log", model).stdout.decode().splitlines()[-1].endswith(
        "removed tensor v; changed attribute a; removed attribute b")


def test_names_stay_text_in_the_log():
    name = 'a"\x1b[2J\n'
    safetensors.write(SOURCE, {"w": u8(b"old")})
    five = {f"{name}{i}": u8(b"1") for i in range(5)}
    commit(SOURCE, {"x.safetensors": safetensors.encode(five)})
    assert changes(SOURCE)[1][0] == f"added tensor {name}0"
    table = run("log", SOURCE).stdout
    assert b"\x1b" not in table and table.count(b"\n") == 3 and table.endswith(b"and 2 more\n")


def test_a_model_without_commits_has_one_generation(model):
    assert numbers(model) == [0] and cat(model, "w", "at=0") == b"old"
    for wanted in 1, -1:
        assert "number 0" in failure("ls", "-o", f"at={wanted}", model)


def test_at_reads_any_generation_and_takes_no_commit(model):
    commit(model, {"w": b"one"})
    commit(model, {"w": b"two"})
    assert [cat(model, "w", f"at={number}") for number in (0, 1, 2, -1, -2)] == [
        b"old", b"one", b"two", b"one", b"old"]
    assert run("diff", "-a", "at=-1", model, model, status=1).stdout.startswith(b"changed")
    for wanted in 3, -3, 2 ** 63 - 1, -2 ** 63:
        assert "from 0 to 2" in failure("ls", "-o", f"at={wanted}", model)
    for wanted in "x", "1.5", "1x", 2 ** 63:
        assert "generation" in run("ls", "-o", f"at={wanted}", model, status=2).stderr
    with writable(model, "at=1") as mount:
        assert mount.get("w") == b"one" and errno_of(mount.put, "w", b"new") == EROFS
        assert "-o at" in mount.report()["reason"]
    with mounted(model, "at=1,view=source") as root:
        assert cat(root / model, "w") == b"one"
    assert "no changes" in failure("undo", "-o", "at=1", model)


def test_at_is_not_for_the_input_of_a_step():
    for name, value in ("a", 1), ("b", 2):
        safetensors.write(f"{name}.safetensors", {"w": np.float32([value])})
        commit(f"{name}.safetensors", {"w": np.float32([10 * value]).tobytes()})
    assert cat("a.safetensors", "w", "at=0,mix=b.safetensors:0.5") == np.float32([10.5]).tobytes()


def test_undo_to_commits_a_generation_again_without_copying_it(model):
    commit(model, {"big": noise(MIB, 1)})
    commit(model, {"big": noise(MIB, 2), "w": b"new"})
    run("undo", "--to", 1, model)
    assert (cat(model, "big"), cat(model, "w")) == (noise(MIB, 1), b"old")
    assert history(model)[4]["size"] < 10_000
    run("undo", "--to=-1", model)
    assert (cat(model, "big"), cat(model, "w")) == (noise(MIB, 2), b"new")
    before = target_of(model).read_bytes()
    assert "from 0 to 5" in failure("undo", "--to", 6, model)
    assert "--to takes" in run("undo", "--to", "last", model, status=2).stderr
    assert target_of(model).read_bytes() == before


def test_numbers_times_and_contents_outlast_compacting(model):
    rng = random.Random(SEED)
    states, times = [{"w": b"old"}], {}
    for _ in range(4):
        with mounted(model) as root:
            for _ in range(12):
                name, data = rng.choice("abc"), noise(rng.choice([1, MIB]), len(states))
                (root / "staging" / name).write_bytes(data)
                states.append({**states[-1], name: data})
        for entry in history(model):
            assert times.setdefault(entry["number"], entry["time"]) == entry["time"]
        back = rng.choice(numbers(model))
        run("undo", "--to", back, model)
        states.append(states[back])
    kept = numbers(model)
    assert kept == list(range(kept[0], len(states))) and kept[0] > 0 and len(kept) > 4
    for number in kept:
        assert all(cat(model, name, f"at={number}") == states[number].get(name) for name in "abc")
    assert f"dropped the generations before {kept[0]}" in run("log", model).stdout.decode()
    assert "compacting has dropped" in failure("ls", "-o", "at=0", model)
    run("compact", model)
    assert numbers(model) == kept[-2:]


def test_automatic_compacting_keeps_what_fits_and_is_not_due_again_at_once(model):
    sizes = []
    with mounted(model) as root:
        while len(sizes) < 2 or sizes[-1] > sizes[-2]:
            (root / "staging/big").write_bytes(noise(MIB // 4, len(sizes)))
            sizes.append(target_of(model).stat().st_size)
    assert len(history(model)) >= 16 and sizes[-1] < 0.6 * sizes[-2]


def test_a_hard_link_costs_no_history():
    safetensors.write(SOURCE, {"w": u8(b"old")})
    commit(SOURCE, {"a": b"1", "b": b"2", "c": b"3"})
    os.link(target_of(SOURCE), "backup")
    commit(SOURCE, {"d": b"4"})
    assert numbers(SOURCE) == [0, 1, 2, 3, 4]


def test_a_record_that_another_writer_carried_over_is_void(model):
    commit(model, {"w": b"one", "v": b"two", "x": b"three"})
    run("compact", model)
    target = target_of(model)
    root = zt.manifest_of(target.read_bytes())
    root["ztfs.generation"] |= {"retracts": True, "number": 0}
    del root["objects"]["v"]
    written.append_manifest(target, root)
    assert numbers(model) == [2, 3, 4] and history(model)[-1]["time"] is None


def test_a_tensor_that_holds_a_zt_adds_no_generation(model):
    commit(model, {"w": b"new"})
    commit(model, {"copy": target_of(model).read_bytes()})
    commit(model, {"copy": b"gone"})
    assert numbers(model) == [0, 1, 2, 3]


@pytest.mark.parametrize("case, count", [("gguf", 5), ("appended", 5), ("compacted", 2)])
def test_files_of_the_last_release_list_the_generations_that_they_have(case, count):
    shutil.copytree(ROOT / "tests/fixtures/written-by-0.2.0" / case, ".", dirs_exist_ok=True)
    source = json.loads(Path("shown.json").read_text())["source"]
    assert [entry["time"] for entry in history(source)] == [None] * count
    commit(source, {"later": b"1"})
    assert changes(source)[count - 1:] == [["changed tensor replaced"], ["added tensor later"]]
    assert cat(source, "replaced", f"at={count - 2}") == b"new?"


def test_canonical_form_has_no_history(model):
    run("convert", model, "before.zt")
    commit(model, {"w": b"new"})
    run("undo", model)
    run("convert", model, "after.zt")
    assert Path("after.zt").read_bytes() == Path("before.zt").read_bytes()
    assert b"ztfs.generation" not in Path("after.zt").read_bytes()


# ---- Imports


def test_an_import_stores_only_what_it_changes(model):
    big = {"big": u8(noise(MIB)), "w": u8(b"old")}
    commit(model, {"first.safetensors": safetensors.encode(big)})
    commit(model, {"again.safetensors": safetensors.encode(big | {"u": u8(b"new!")})})
    assert changes(model)[1:] == [["added tensor big"], ["changed tensor u"]]
    assert history(model)[2]["size"] < 10_000
    with writable(model) as mount:
        mount.put("same.safetensors", safetensors.encode(big))
        mount.sync()
        assert mount.generation() == 0 and mount.listed() == ["same.safetensors"]
        mount.put("shape.safetensors", safetensors.encode({"u": u8(b"new!").reshape(2, 2)}))
        assert mount.kind("u") == ("u8", [2, 2])
    assert len(history(model)) == 4


def test_floats_that_encode_to_the_same_bytes_make_no_overlay():
    values = np.arange(64, dtype="f2")
    gguf.write("m.gguf", {"w": values})
    commit("m.gguf", {"x.safetensors": safetensors.encode({"w": values.astype("f4")})})
    assert os.listdir() == ["m.gguf"]


def test_an_import_mends_a_damaged_tensor():
    run("convert", safetensors.write(SOURCE, {"w": u8(b"old")}), "m.zt")
    zt.flip("m.zt", written.parts("m.zt")["w"]["blob"][0])
    commit("m.zt", {SOURCE: Path(SOURCE).read_bytes()})
    assert cat("m.zt", "w") == b"old"
