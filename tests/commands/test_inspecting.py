"""ztfs ls, meta, cat and diff."""

import contextlib
import json
import math
import os
import pty
import subprocess
from pathlib import Path

import cbor2
import numpy as np
import pytest

from fixtures import gguf, quants, safetensors
from fixtures.patching import add_sparse, damaged_zt, stage
from support import SEED, TIMEOUT, ZTFS, run, sh

HOSTILE = 'a"\\\n\x1b[2J\x7f\x9b\u202e🦀'


def text(*args, **kwargs):
    return run(*args, **kwargs).stdout.decode()


def strict_json(*args, **kwargs):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")
    output = text(*args, **kwargs)
    assert all(character.isprintable() for character in output.replace("\n", ""))
    return json.loads(output, parse_constant=refuse)


def on_terminal(*args):
    """The exit status, and what stdout and stderr showed."""
    master, slave = pty.openpty()
    with open(master, "rb", buffering=0) as screen:
        done = subprocess.run([ZTFS, *args], stdout=slave, stderr=slave, timeout=TIMEOUT)
        os.close(slave)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := screen.read(4096):
                shown += piece
    return done.returncode, shown.decode()


def statistics(source):
    listed = strict_json("ls", "--json", "--stats", source)["tensors"]
    return {tensor["name"]: tensor.get("stats") for tensor in listed}


@pytest.fixture
def model():
    return gguf.write("m.gguf", {"blk.0.attn_q.weight": gguf.random_tensor("q8_0", (64, 64)),
                                 "norm[0]": np.arange(4, dtype="f4"), "層": np.array(1, "i1")},
                      {"general.name": "tiny", "tokens": [str(i) for i in range(100)]})


def test_ls_prints_an_aligned_table_and_totals(model):
    assert text("ls", model) == (
        "NAME                 TYPE  SHAPE          SIZE\n"
        "blk.0.attn_q.weight  q8_0  [64,64]     4.2 KiB\n"
        "norm[0]              f32   [4]            16 B\n"
        "層                   i8    []              1 B\n"
        "3 tensors, 4101 elements, 4.3 KiB (gguf)\n")


@pytest.mark.parametrize("glob, names", [("*.weight", ["blk.0.attn_q.weight"]),
                                         ("norm[0]", ["norm[0]"]), ("[!b]*", ["norm[0]", "層"])])
def test_ls_selects_by_glob(model, glob, names):
    listed = strict_json("ls", "--json", model, glob)["tensors"]
    assert [tensor["name"] for tensor in listed] == names
    assert f"{len(names)} of 3 tensors" in text("ls", model, glob)


def test_ls_fails_only_when_a_glob_matches_nothing(model):
    assert "no tensor matches 'x*'" in run("ls", model, "x*", status=1).stderr
    assert strict_json("ls", "--json", gguf.write("none.gguf", {}))["tensors"] == []


def test_ls_json_tells_of_parts_skipped_entries_and_the_overlay():
    np.savez("m.npz", flag=np.ones((2, 3), bool), words=np.array(["x"]))
    add_sparse("m.npz", "graph")
    listed = strict_json("ls", "--json", "m.npz")
    flag, graph = listed["tensors"]
    assert flag == {"name": "flag", "shape": [2, 3], "layout": "dense", "dtype": "u8",
                    "type": "bool", "nbytes": 6, "encoding": "raw"}
    assert graph["nbytes"] == 16 and graph["parts"]["indptr"]["nbytes"] == 8
    assert graph["parts"]["values"]["digest"].startswith("xxh3:")
    assert [entry["name"] for entry in listed["skipped"]] == ["words"]
    assert listed["overlay"].endswith("m.npz.overlay.zt") and listed["format"] == "numpy"
    assert listed["totals"] | {"wasted_bytes": 0} == {"tensors": 2, "elements": 8, "nbytes": 22,
                                                      "wasted_bytes": 0}
    assert "1 skipped" in text("ls", "m.npz")


def test_ls_tells_what_older_generations_waste(model):
    run("convert", model, "m.zt")
    assert "waste" not in text("ls", "m.zt")
    stage("m.zt", {"blk.0.attn_q.weight": bytes(4352)})
    assert "older generations waste" in text("ls", "m.zt")
    assert strict_json("ls", "--json", "m.zt")["totals"]["wasted_bytes"] >= 4352


def test_names_stay_text():
    names = [HOSTILE, "é" * 5000 + "!"]
    source = safetensors.write(os.fsdecode(b"m\xff.safetensors"), dict.fromkeys(names, np.ones(1)))
    assert [tensor["name"] for tensor in strict_json("ls", "--json", source)["tensors"]] == names
    assert strict_json("meta", source, HOSTILE)["name"] == HOSTILE
    for output in text("ls", source), text("diff", source, gguf.write("e.gguf", {}), status=1):
        assert names[1] in output and not set(output) & set("\x1b\x7f\x9b")
        assert len(output.splitlines()) <= 4


def test_statistics_are_those_of_numpy():
    rng = np.random.default_rng(SEED)
    values = {dtype: rng.normal(50, 12, 40_000).astype(dtype)
              for dtype in safetensors.DTYPES if dtype != "complex64"}
    values["offset"] = rng.normal(1e9, 1, 40_000)
    values["holes"] = np.concatenate([[np.nan] * 20_000, [np.inf, -np.inf], rng.normal(size=99)])
    tensors = values | {"bf16": safetensors.bf16(rng.normal(size=1001))}
    values["bf16"] = quants.widen("bf16", tensors["bf16"].data)
    blocks = quants.random_blocks(rng, "q4_k", 256 * 100, tame=True)
    values["q4_k"] = quants.dequantize("q4_k", blocks)
    found = statistics(safetensors.write("m.safetensors", tensors)) | statistics(
        gguf.write("m.gguf", {"q4_k": gguf.Tensor("q4_k", (100, 256), blocks)}))

    for name, array in values.items():
        finite, stats = array[np.isfinite(array)].astype(float), found[name]
        assert [stats[key] for key in ("min", "max", "nan", "inf")] == [
            finite.min(), finite.max(), np.isnan(array).sum(), np.isinf(array).sum()]
        assert [stats["mean"], stats["std"]] == pytest.approx([finite.mean(), finite.std()])
        if finite.min() < finite.max():
            assert stats["histogram"] == np.histogram(finite, 16)[0].tolist(), name


def test_statistics_at_the_edges():
    top = np.finfo(float).max
    source = safetensors.write("m.safetensors", {
        "huge": np.array([-top, top, top, -top]), "tiny": np.array([0, 1e-323]),
        "constant": np.full(3, 0.1), "empty": np.zeros(0), "nan": np.array([np.nan]),
        "complex": np.ones(1, "c8")})
    found = statistics(source)
    assert (found["huge"]["mean"], found["huge"]["std"]) == (0, pytest.approx(top))
    assert found["tiny"]["histogram"] == [1] + [0] * 14 + [1]
    assert (found["constant"]["mean"], found["constant"]["std"]) == (0.1, 0)
    assert found["empty"]["min"] is found["nan"]["mean"] is found["complex"] is None
    table = text("ls", "--stats", source).splitlines()
    rows = {line.split()[0]: line.split()[5:] for line in table}
    assert rows["constant"] == ["0.1", "0.1", "0.1", "0", "0", "0", "█" + "·" * 15]
    assert rows["nan"] == ["-"] * 4 + ["1", "0"] and rows["complex"] == ["-"] * 6


def test_meta_prints_attributes_and_descriptions(model):
    assert strict_json("meta", model) == {"general.name": "tiny",
                                          "tokens": [str(i) for i in range(100)]}
    assert text("meta", model, "norm[0]") == (
        '{\n  "dtype": "f32",\n  "layout": "dense",\n  "name": "norm[0]",\n  "nbytes": 16,\n'
        '  "shape": [4]\n}\n')
    assert text("meta", gguf.write("none.gguf", {})) == "{}\n"


def test_meta_shortens_arrays_on_a_terminal(model):
    status, shown = on_terminal("meta", model)
    assert status == 0
    assert json.loads(shown)["tokens"] == [str(i) for i in range(16)] + ["... 84 more"]


def test_any_cbor_value_becomes_valid_json():
    same = {"integers": [0, 2**64 - 1, -2**63, -2**64], "text": HOSTILE + "\0\u2028\U000e0001",
            "floats": [0.1, 1e300, 5e-324, 1e16, 100.0, 1 / 3], "nested": [[], {}, [None, True]]}
    Path("x.meta").write_bytes(cbor2.dumps(same | {
        "zero": -0.0, "odd": [math.nan, math.inf, -math.inf, b"\0\xff"],
        "keys": {1: 0, -2.5: 1, None: 2, False: 3, b"k": 4, (1, 2): 5, math.inf: 6}}))
    found = strict_json("meta", "x.meta")
    assert math.copysign(1, found.pop("zero")) == -1
    assert all(type(number) is float for number in found["floats"])
    assert found == same | {
        "odd": ["NaN", "Infinity", "-Infinity", {"$bytes": "00ff"}],
        "keys": {"1": 0, "-2.5": 1, "null": 2, "false": 3, "$bytes:6b": 4, "$cbor:820102": 5,
                 "Infinity": 6}}


def test_random_floats_read_back_exactly():
    numbers = np.frombuffer(np.random.default_rng(SEED).bytes(8 * 5000))
    numbers = numbers[np.isfinite(numbers)].tolist()
    Path(".meta").write_bytes(cbor2.dumps({"x": numbers}))
    assert strict_json("meta", ".meta") == {"x": numbers}


def test_meta_reads_a_json_sidecar():
    Path("w.meta").write_text('{"dtype": "f32", "shape": [2]}\r\n')
    assert strict_json("meta", "w.meta") == {"dtype": "f32", "shape": [2]}


@pytest.mark.parametrize("content", [b"", b"\xa1\x61k", b"\xa1\x61k" + b"\x81" * 10**5, b"{", None],
                         ids=["empty", "cut short", "too deep", "bad JSON", "too large"])
def test_meta_refuses_a_bad_sidecar(content):
    Path("w.meta").write_bytes(content or b"")
    if content is None:
        os.truncate("w.meta", (1 << 30) + 1)
    done = run("meta", "w.meta", status=1)
    assert done.stdout == b"" and done.stderr.count("\n") == 1 and "w.meta" in done.stderr


def test_cat_writes_exact_bytes_however_they_are_stored():
    data = np.random.default_rng(SEED).integers(0, 4, (35 << 20) + 1, "u1")
    safetensors.write("m.safetensors", {"w": data, "empty": data[:0]})
    run("convert", "--zstd=1", "m.safetensors", "m.zt")
    Path("expected").write_bytes(data)
    for source in "m.safetensors", "m.zt":
        sh(f"set -o pipefail; ztfs cat {source} w | cmp - expected")
        assert run("cat", source, "empty").stdout == b""


def test_cat_takes_a_part():
    add_sparse("m.zt", "graph", b"\0\0\x80?")
    assert run("cat", "m.zt", "graph", "values").stdout == b"\0\0\x80?"
    assert "one of: indices, indptr, values" in run("cat", "m.zt", "graph", status=1).stderr
    assert "no part 'x'" in run("cat", "m.zt", "graph", "x", status=1).stderr
    run("cat", "--npy", "m.zt", "graph", "values", status=2)


@pytest.mark.parametrize("flags", [[], ["--npy"]])
@pytest.mark.parametrize("name, advice", [
    ("blk.0.atn_q.weight", "did you mean 'blk.0.attn_q.weight'?"),
    ("attn_q", "did you mean 'blk.0.attn_q.weight'?"),
    ("NORM[0]", "did you mean 'norm[0]'?"),
    ("unheard of", "`ztfs ls`"),
    ("x" * 300, "`ztfs ls`"),
])
def test_cat_hints_at_a_near_name(model, flags, name, advice):
    done = run("cat", *flags, "-o", "dequant=f32", model, name, status=1)
    assert advice in done.stderr and done.stderr.count("\n") == 1


def test_cat_says_why_an_entry_is_skipped_and_nothing_of_the_others(model):
    assert "-o dequant" in run("cat", "--npy", model, "blk.0.attn_q.weight", status=1).stderr
    assert run("cat", "--npy", model, "norm[0]").stderr == ""


def test_cat_spares_a_terminal(model):
    status, shown = on_terminal("cat", model, "norm[0]")
    assert status == 1 and shown.startswith("ztfs: not writing binary") and shown.count("\n") == 1


@pytest.mark.parametrize("command", ["cat m.gguf 層", "ls m.gguf", "meta m.gguf"])
def test_a_full_disk_is_a_failure(model, command):
    assert "No space left" in sh(f"ztfs {command} > /dev/full", ok=False).stderr


def test_cat_fails_if_the_source_is_cut_short_under_it():
    safetensors.write("m.safetensors", {"w": np.ones(4 << 20, "u1")})
    done = sh("set -o pipefail; ztfs cat m.safetensors w | "
              "{ head -c 1; truncate -s 4096 m.safetensors; cat; } | wc -c", ok=False)
    assert "m.safetensors" in done.stderr and int(done.stdout) < 4 << 20


def test_nothing_succeeds_on_damaged_bytes():
    values = np.random.default_rng(SEED).normal(size=300_000)
    path = damaged_zt(safetensors.write("m.safetensors", {"w": values}), values.tobytes())
    for args in (["cat", path, "w"], ["cat", "--npy", path, "w"], ["ls", "--stats", path],
                 ["diff", path, path], ["diff", "m.safetensors", path]):
        done = run(*args, status=1)
        assert "damaged.zt" in done.stderr and len(done.stdout) < values.nbytes
        assert args[0] == "cat" or "'w'" in done.stderr
    assert run("cat", "-o", "verify=open", path, "w", status=1).stdout == b""
    assert len(run("cat", "-o", "verify=off", path, "w").stdout) == values.nbytes


def test_diff_finds_one_model_in_two_formats_the_same(model):
    run("convert", "--zstd", model, "m.zt")
    done = run("diff", model, "m.zt")
    assert (done.stdout, done.stderr) == (b"3 same, 0 changed, 0 only in A, 0 only in B\n", "")


def test_diff_tells_each_kind_of_change():
    late = np.zeros(100_000, "f4")
    a = {"same": np.array([np.nan]), "late": late, "type": np.array([1, 2], "f2"),
         "shape": np.zeros(6), "nan": np.array([np.nan, np.nan, np.inf, 1]),
         "complex": np.ones(1, "c8"), "gone": np.ones(1, "u1")}
    b = a | {"late": np.append(late[1:], np.float32(2)), "type": np.array([1, 5], "i4"),
             "shape": np.zeros((2, 3)), "nan": np.array([np.nan, 0, np.inf, 4]),
             "complex": np.zeros(1, "c8"), "new": np.ones(2, bool)}
    del b["gone"]
    np.savez("b.npz", **b, words=np.array(["x"]))
    assert text("diff", safetensors.write("a.safetensors", a), "b.npz", status=1).splitlines() == [
        "changed    complex  complex64 [1]  bytes differ",
        "only in A  gone  u8 [1]",
        "changed    late  f32 [100000]  1 of 100000 values differ, max error 2, mean error 2e-05",
        "changed    nan  f64 [4]  relative error 3, cosine 1, "
        "2 of 4 values differ (1 by NaN or Inf), max error 3, mean error 3",
        "only in B  new  bool [2]",
        "changed    shape  f64 [6] -> f64 [2,3]",
        "changed    type  f16 [2] -> i32 [2]  relative error 1.34164, cosine 0.96476382, "
        "1 of 2 values differ, max error 3, mean error 1.5",
        "not compared: 1 skipped",
        "1 same, 5 changed, 1 only in A, 1 only in B"]


def test_diff_takes_skipped_entries_for_the_same_only_in_equal_files():
    for name, word in ("a", "x"), ("b", "y"):
        np.savez(f"{name}.npz", w=np.ones(3), words=[word])
    Path("copy.npz").write_bytes(Path("a.npz").read_bytes())
    assert "not compared: 2 skipped" in text("diff", "a.npz", "b.npz", status=1)
    assert text("diff", "a.npz", "copy.npz").startswith("1 same")


def test_diff_sees_attributes_and_every_part():
    for source, value in ("a.zt", b"\0\0\0\0"), ("b.zt", b"\0\0\x80?"):
        add_sparse(source, "graph", value)
        stage(source, {"w": b"x", "w.meta": {"dtype": "u8", "shape": [1],
                                             "attributes": {"from": source}}})
    graph, w, _ = text("diff", "a.zt", "b.zt", status=1).splitlines()
    assert graph.endswith("bytes differ") and "attributes differ" in w


def test_diff_measures_quantization_under_a_prefix_for_each_side():
    values = np.random.default_rng(SEED).normal(size=(300, 64)).astype("f4")
    blocks = gguf.q8_0(values)
    errors = abs(quants.dequantize("q8_0", blocks.data).astype(float) - values.ravel())
    safetensors.write("a.safetensors", {"module.w": values, "optimizer.step": np.ones(1)})
    gguf.write("b.gguf", {"blk.w": blocks})
    change, counts = text("diff", "--prefix-a", "module.", "--prefix-b=blk.", "a.safetensors",
                          "b.gguf", status=1).splitlines()
    assert change.startswith("changed    w  f32 [300,64] -> q8_0 [300,64]")
    assert change.endswith(f"max error {errors.max():.6g}, mean error {errors.mean():.6g}")
    assert counts == "0 same, 1 changed, 0 only in A, 0 only in B"


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_diff_gives_its_figures_as_json_at_any_magnitude(scale):
    a, noise = np.random.default_rng(SEED).normal(size=(2, 40_000))
    b = a + noise / 10
    np.savez("a.npz", w=a * scale, zero=np.zeros(2), same=a, **{HOSTILE: a})
    np.savez("b.npz", w=b * scale, zero=np.ones(2, "f2"), same=a)
    found = strict_json("diff", "--json", "a.npz", "b.npz", status=1)
    gone, same, w, zero = found["tensors"]
    assert gone == {"name": HOSTILE, "status": "only_in_a", "a": {"type": "f64", "shape": [40_000]}}
    assert same["status"] == "same" and not found["same"]
    norm = np.linalg.norm
    assert [w["max_error"] / scale, w["mean_error"] / scale, w["relative_error"], w["cosine"]] == (
        pytest.approx([abs(a - b).max(), abs(a - b).mean(), norm(a - b) / norm(a),
                       a @ b / norm(a) / norm(b)], rel=1e-9))
    assert (zero["differing"], zero["relative_error"], zero["cosine"]) == (2, None, None)
    assert found["totals"] == {"same": 1, "within_tolerance": 0, "changed": 2, "only_in_a": 1,
                               "only_in_b": 0, "packing": 0, "skipped": 0}


@pytest.mark.parametrize("flags, b, status", [
    ("--atol 0", [1, 100], 0), ("", [1, 100], 1), ("--atol 1", [1.5, 101], 0),
    ("--atol 0.9", [1.5, 101], 1), ("--rtol 0.01", [1, 101], 0), ("--rtol 0.01", [1.5, 101], 1),
    ("--rtol 0.01 --atol 0.5", [1.5, 101.5], 0), ("--atol 1e9", [1, np.nan], 1),
    ("--atol 1e9", [[1, 100]], 1), ("--atol -1", [], 2), ("--rtol nan", [], 2),
    ("--atol 0,1", [], 2), ("-a cast=q9", [], 2)])
def test_diff_accepts_values_within_a_tolerance(flags, b, status):
    np.savez("a.npz", w=np.array([1, 100], "f4"))
    np.savez("b.npz", w=np.array(b, "f2"))
    output = text("diff", *flags.split(), "a.npz", "b.npz", status=status)
    assert output.startswith("0 same, 1 within tolerance") == (status == 0)


def test_diff_gives_each_side_its_own_steps_after_the_shared_ones():
    np.savez("a.npz", **{"m.w": np.ones(2, "f4"), "m.step": 1})
    np.savez("b.npz", **{"m.w": np.ones(2, "f2"), "m.extra": 1})
    assert text("diff", "-a", "drop=step", "-b", "only=w", "-acast=f16", "-o", "prefix=m.", "a.npz",
                "b.npz").startswith("1 same, 0 changed")
    np.savez("c.npz", w=np.ones(2, "f2"), words=["x"])
    assert "2 skipped" in text("diff", "-a", "cast=f16", "c.npz", "c.npz", status=1)


def test_ls_finds_the_tensors_that_are_not_finite():
    late = np.ones(100_000, "f2")
    late[-1] = np.inf
    gguf.write("m.gguf", {"fine": np.ones(3, "f4"), "ids": np.ones(3, "i4"), "late": late,
                          "blocks": gguf.Tensor("q8_0", (32,), b"\0\x7e" + bytes(32))})
    listed = strict_json("ls", "--nonfinite", "--json", "m.gguf", status=1)
    assert [(each["name"], each["stats"]["nan"], each["stats"]["inf"])
            for each in listed["tensors"]] == [("blocks", 32, 0), ("late", 0, 1)]
    assert "0 of 4 tensors" in text("ls", "--nonfinite", "m.gguf", "fine")
    np.savez("c.npz", z=np.array([np.nan], "c8"))
    assert "not examined: 1" in run("ls", "--nonfinite", "c.npz").stderr


@pytest.mark.parametrize("args", [["ls", "absent"], ["meta", "absent"], ["cat", "absent", "w"],
                                  ["diff", "m.gguf", "absent"], ["meta", "m.gguf", "absent"]])
def test_what_is_absent_is_named(model, args):
    done = run(*args, status=1)
    assert done.stdout == b"" and "absent" in done.stderr and done.stderr.count("\n") == 1
