"""ztfs verify: what it finds, and that it says how much it could check."""

import hashlib
import os
from pathlib import Path

import numpy as np
import pytest
from fixtures import safetensors, zt
from support import SEED, run


def verdict(*args):
    return run("verify", *args).stdout.decode().strip()


def failure(*args):
    done = run("verify", *args, status=1)
    assert done.stdout == b""
    return done.stderr.splitlines()[-1]


def test_the_report_says_what_had_a_digest():
    summed, bare = zt.dense(bytes(2048)), zt.dense(b"bare", digest=None)
    framed = zt.dense(bytes(1024), digest=None, frame=100)
    assert verdict(zt.write("m.zt", {"a": summed, "b": framed})) == \
        "ok: 2 of 2 tensors have digests; read 3.0 KiB"
    assert verdict(zt.write("m.zt", {"a": summed, "b": bare})) == \
        "ok in part: 1 of 2 tensors have digests; read 2.0 KiB"
    assert verdict(zt.write("m.zt", {"b": bare})) == \
        "ok, structure only: 0 of 1 tensors have digests"


def test_the_first_damaged_tensor_is_named_whichever_thread_finds_it():
    zt.write("m.zt", {f"t{i:03}": zt.dense(b"%04d" % i) for i in range(200)})
    for index in range(150, 200):
        zt.flip("m.zt", 4096 * (index + 1))
    message = failure("m.zt")
    assert "tensor 't150'" in message and "m.zt" in message and "digest mismatch" in message
    assert "digest mismatch" in failure("-o", "verify=off,view=npy", "m.zt")


def test_damage_is_blamed_before_the_rule_that_it_breaks():
    zt.write("m.zt", {"w": zt.dense(b"\2" + bytes(3 << 20), digest=zt.digest_of(b""), type="bool")})
    assert "digest mismatch" in failure("m.zt")


def test_rules_hold_in_every_piece_of_a_large_part():
    data = bytes(5 << 20) + b"\xff" + bytes(99)
    zt.write("m.zt", {"w": zt.dense(data, type="bool", frame=1 << 20)})
    assert failure("m.zt") == \
        f"ztfs: m.zt: tensor 'w': a bool must be 0 or 1, but element {5 << 20} is 255"


def test_other_formats_are_checked_as_far_as_they_allow():
    np.savez("m.npz", w=np.arange(999), labels=np.array(["a"]))
    assert verdict("m.npz") == \
        "ok: 1 of 1 tensors have digests; read 7.8 KiB; 1 skipped and not checked"
    zt.flip("m.npz", 4000)
    assert "tensor 'w'" in failure("m.npz")
    safetensors.write(Path("m.safetensors"), {"w": safetensors.Tensor("BOOL", (2,), b"\1\2")})
    assert "element 1 is 2" in failure("m.safetensors")
    assert "not a .zt" in failure("--manifest", "m.safetensors")


@pytest.mark.parametrize("prefix", ["", "sha256-"])
def test_deep_compares_a_cached_file_with_its_name(prefix):
    safetensors.write(Path("m.safetensors"), {"w": np.arange(99.0)})
    blob = Path("blobs", prefix + hashlib.sha256(Path("m.safetensors").read_bytes()).hexdigest())
    assert "0 of 1 files" in verdict("--deep", "m.safetensors")
    os.renames("m.safetensors", blob)
    os.symlink(blob, "m.safetensors")
    assert "ok: 0 of 1 tensors have digests, and 1 of 1" in verdict("--deep", "m.safetensors")
    zt.flip(blob, 500)
    assert "structure only" in verdict("m.safetensors")
    assert "SHA-256" in failure("--deep", "m.safetensors")


def test_canonical_form_includes_true_digests():
    zt.write("m.zt", {"w": zt.dense(b"abc")}, align=65536)
    assert "canonical" in verdict("--canonical", "m.zt")
    zt.flip("m.zt", 65536)
    assert "manifest only" in verdict("--manifest", "m.zt")
    assert "digest mismatch" in failure("--canonical", "m.zt")
    assert "it is v1" in failure("--canonical", zt.write_v1("m.zt", {}))


def test_modes_exclude_each_other():
    assert "only one" in run("verify", "--deep", "--manifest", "m.zt", status=2).stderr


def test_a_large_csr_is_checked_to_its_end():
    rows, columns = 30_000, 3
    indptr, indices = range(0, rows * columns + 1, columns), list(range(columns)) * rows
    assert "ok:" in verdict(zt.write("m.zt", {"w": zt.csr([rows, columns], indptr, indices)}))
    indices[-1] = 1
    zt.write("m.zt", {"w": zt.csr([rows, columns], indptr, indices, "u64", frame=50_000)})
    assert "row 29999 are not strictly increasing" in failure("m.zt")


@pytest.mark.parametrize("scratch", [".", "missing"])
def test_a_repeat_is_found_among_more_unsorted_coordinates_than_fit_the_table(scratch, monkeypatch):
    monkeypatch.setenv("TMPDIR", scratch)

    def model(cells):
        coords = np.concatenate([cells % 4096, cells // 4096]).astype("<u4").tobytes()
        return zt.write("m.zt", {"w": zt.tensor("zt.sparse_coo/1", [4096, 4096],
                                                values=zt.part(bytes(len(cells))),
                                                coords=zt.part(coords, "u32"))})

    cells = np.arange(4_300_000)
    assert verdict(model(cells)).startswith("ok")
    cells[-1] = np.random.default_rng(SEED).integers(4_000_000)
    assert "value 4299999 repeats" in failure(model(cells))
    assert "value 1 repeats" in failure(model(np.zeros_like(cells)))
