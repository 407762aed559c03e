"""Floats that are encoded to a tensor's type, `-o edit`, and the warnings of a commit."""

import mmap
import os
from errno import EINVAL, EROFS
from pathlib import Path

import numpy as np
import pytest

from fixtures import daemons, gguf, npz, quants, safetensors
from fixtures.staging import Mount, errno_of, writable
from support import TIMEOUT, attributes, mounted, run, sidecar, status

VALUES = np.random.default_rng(1).normal(size=(4, 256)).astype("f4")


def save(mount, name, values):
    mount.put(f"{name}.npy", npz.npy(values))


def write_blocks(kind):
    data = quants.random_blocks(np.random.default_rng(2), kind, VALUES.size, tame=True)
    gguf.write("m.gguf", {"w": gguf.Tensor(kind, VALUES.shape, data)})
    return data


def small_gguf():
    return gguf.write("m.gguf", {"a": VALUES, "b": VALUES + 1}, {"llama.block_count": 2})


# ---- Floats ----


@pytest.mark.parametrize("kind", ["q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q4_k", "q5_k", "q6_k"])
def test_floats_are_encoded_and_unchanged_blocks_keep_their_bytes(kind):
    old = write_blocks(kind)
    values = quants.dequantize(kind, old).astype("f4").reshape(VALUES.shape)
    with writable("m.gguf") as mount:
        description = sidecar(mount.root / "w")
        save(mount, "w", values)
        assert mount.get("w") == old
        values[0] = VALUES[0]
        save(mount, "w", np.asfortranarray(values))
        new = mount.get("w")
        assert sidecar(mount.root / "w") == description
        assert new[len(old) // 4:] == old[len(old) // 4:]
        assert quants.dequantize(kind, new)[:256] == pytest.approx(VALUES[0], abs=0.4)
        mount.sync()
    assert sorted(os.listdir()) == ["m.gguf", "m.gguf.overlay.zt"]


def test_floats_of_any_width_become_the_tensors_own():
    safetensors.write("m.safetensors", {"b": safetensors.bf16(0 * VALUES),
                                        "h": np.zeros_like(VALUES, "f2"), "s": np.float32(0)})
    with writable("m.safetensors") as mount:
        mount.put("x.safetensors", safetensors.encode({"b": VALUES, "h": VALUES.astype("f8")}))
        save(mount, "s", np.array(1.5))
        assert mount.get("b") == quants.to_bf16(VALUES).tobytes()
        assert mount.get("h") == VALUES.astype("f2").tobytes()
        assert (mount.get("s"), mount.kind("s")) == (np.float32(1.5).tobytes(), ("f32", []))


@pytest.mark.parametrize("kind, values, says", [
    ("q8_0", VALUES * np.nan, "'w'"), ("q2_k", VALUES, "sidecar"),
    ("q8_0", VALUES.T.copy(), "shape"), ("q8_0", VALUES.astype("i4"), "sidecar")],
    ids=["nan", "no encoder", "another shape", "integers"])
def test_floats_that_cannot_be_encoded_stay_pending(kind, values, says):
    old = write_blocks(kind)
    with writable("m.gguf") as mount:
        assert errno_of(save, mount, "w", values) == EINVAL and says in mount.reason("w.npy")
        assert (mount.get("w"), mount.generation()) == (old, 0)
        (mount.staging / "w.npy").unlink()
        mount.sync()
    assert os.listdir() == ["m.gguf"]


# ---- -o edit ----


@pytest.mark.parametrize("view, file", [("source", "m.gguf"), ("gguf", None),
                                        ("safetensors", "model.safetensors"), ("npy", "a.npy")])
def test_new_opens_get_the_new_file_and_open_ones_keep_the_old(view, file):
    with writable(small_gguf(), f"view={view},edit") as mount:
        path = mount.root / file if file else next(mount.root.glob("*.gguf"))
        before = path.read_bytes()
        with open(path, "rb") as old, mmap.mmap(old.fileno(), 0, prot=mmap.PROT_READ) as pages:
            for values in (VALUES * 2, VALUES * 3):
                save(mount, "a", values)
                assert path.read_bytes() == before.replace(VALUES.tobytes(), values.tobytes())
            assert old.read() == pages[:] == before
        assert status(mount.root)["target"] and os.statvfs(mount.staging).f_bavail > 0


def test_a_view_follows_changes_of_its_header():
    with writable(small_gguf(), "view=source,edit") as mount:
        shown = mount.root / "m.gguf"
        for count in (3, 4):
            mount.put(".meta", f'{{"llama.block_count": {count}}}')
            assert f'"llama.block_count": {count}'.encode() in run("meta", shown).stdout
        save(mount, "c", VALUES[:2])
        mount.patch("b", 0, bytes(4))
        assert run("cat", shown, "c").stdout == VALUES[:2].tobytes()
        assert run("cat", shown, "b").stdout == bytes(4) + (VALUES + 1).tobytes()[4:]


def test_a_folder_shows_neither_its_overlay_nor_its_spool():
    Path("model").mkdir()
    safetensors.write_sharded("model", {"a": VALUES, "b": VALUES + 1})
    Path("model/config.json").write_text("{}")
    with writable("model", "view=source,edit") as mount:
        before = sorted(os.listdir(mount.root))
        save(mount, "a", VALUES[:1])
        assert sorted(os.listdir(mount.root)) == before
        assert run("cat", mount.root, "a").stdout == VALUES[:1].tobytes()


def test_an_attribute_that_does_not_fit_is_refused_with_edit_and_else_stored_with_a_warning():
    text = '{"llama.block_count": "many"}'
    with writable(small_gguf(), "view=source,edit") as mount:
        assert errno_of(mount.put, ".meta", text) == EINVAL and mount.generation() == 0
        assert "llama.block_count" in mount.reason(".meta")
    with writable("m.gguf") as mount:
        os.utime(mount.staging / ".meta")
        assert attributes(mount.root)["llama.block_count"] == "many"
        assert "llama.block_count" in mount.report()["last_warning"]


def test_a_change_that_the_view_cannot_show_is_never_written():
    npz_file = Path("m.npz")
    npz_file.write_bytes(npz.savez({"a": VALUES}))
    with writable(npz_file, "view=safetensors,strict,edit") as mount:
        assert errno_of(save, mount, "odd", VALUES.astype("c16")) == EINVAL
        assert "could not show" in mount.reason("odd.npy")
        assert not Path("m.npz.overlay.zt").exists()
        save(mount, "a", VALUES * 2)
        assert run("cat", mount.root / "model.safetensors", "a").stdout == (VALUES * 2).tobytes()


def test_a_tensor_that_the_view_skips_is_named():
    with writable(small_gguf(), "view=safetensors,edit") as mount:
        save(mount, "odd", VALUES.astype("c16"))
        assert "'odd' is stored, but the view skips it" in mount.report()["last_warning"]


def test_edit_is_refused_with_a_step_and_yields_to_ro():
    done = run("-o", "view=source,edit,cast=f16", small_gguf(), "m", status=2)
    assert "'edit'" in done.stderr and "'cast'" in done.stderr
    with writable("m.gguf", "view=source,edit,ro") as mount:
        assert errno_of(mount.put, "a", b"x") == EROFS
    with mounted("m.gguf", "view=source") as root:
        assert not (root / "staging").exists()


# ---- Warnings ----


def test_a_loop_that_leads_to_compacting_is_told_of_hold_once():
    with daemons.foreground(daemons.model(), Path("m").absolute()) as daemon:
        mount, overlay, sizes = Mount(Path("m")), Path("m.safetensors.overlay.zt"), []
        mount.put("a", b"renamed across it")
        mount.rename("a", ".moving")
        mount.put(".meta", f'{{"vocabulary": "{"x" * 2_000_000}"}}')
        for number in range(16):
            mount.put(f"t{number}", b"x")
            sizes.append(overlay.stat().st_size)
        assert sum(after < before for before, after in zip(sizes, sizes[1:])) >= 2
        mount.rename(".moving", "b")
        assert mount.get("b") == b"renamed across it" and "a" not in mount.names()
        run("umount", "m")
        assert daemon.communicate(timeout=TIMEOUT)[1].count(".hold") == 1
