"""-o view=safetensors and -o view=npy."""

import errno
import io
import json
import mmap
import os
from pathlib import Path

import h5py
import numpy as np
import pytest

from fixtures import gguf, quants, safetensors
from fixtures.patching import add_sparse, damaged_zt, stage
from support import SEED, mounted, refusal, run, skipped

HEADER_MAX = 100_000_000
SPELLINGS = {"bf16": "BF16", "f8_e4m3fn": "F8_E4M3", "f8_e5m2": "F8_E5M2", "f8_e8m0": "F8_E8M0",
             "f8_e4m3fnuz": "F8_E4M3FNUZ", "f8_e5m2fnuz": "F8_E5M2FNUZ", "f4_e2m1": "F4"}


def arrays():
    """Every type that both formats have, in sizes that would misalign what follows."""
    rng = np.random.default_rng(SEED)
    return {dtype: rng.integers(0, 2 if dtype == "bool" else 100, (3, 5)).astype(dtype)
            for dtype in safetensors.DTYPES} | {
        "scalar": np.array(2.5), "empty": np.zeros((0, 4), "f4"), "deep/er": np.ones(7, "i2")}


def narrow_floats():
    """Every code of each type."""
    tensors = {kind: safetensors.Tensor(spelling, (512 if spelling == "F4" else 256,),
                                        bytes(range(256))) for kind, spelling in SPELLINGS.items()}
    codes = np.arange(65536 + 3).astype("<u2")
    return tensors | {"bf16": safetensors.Tensor("BF16", codes.shape, codes.tobytes())}


def load(path):
    """The metadata and tensors of a file that is mapped, aligned and tiled exactly."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        start = end = 8 + int.from_bytes(content[:8], "little")
        header = json.loads(content[8:start])
        metadata, tensors = header.pop("__metadata__"), {}
        for name, entry in header.items():
            first, last = (start + offset for offset in entry["data_offsets"])
            width = (last - first) // max(int(np.prod(entry["shape"])), 1)
            assert first == end and first % max(width, 1) == 0
            tensors[name] = safetensors.Tensor(entry["dtype"], tuple(entry["shape"]),
                                               content[first:last])
            end = last
        assert end == len(content)
    return metadata, tensors


def plain(tensors):
    return {name: safetensors.tensor(value) for name, value in tensors.items()}


def listing(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*")
                  if path.is_file() and ".ztfs" not in path.parts)


def test_safetensors_holds_every_type_aligned():
    tensors = arrays() | narrow_floats() | {'"\\\n\x1b\u202e é🦀': np.ones(1, "u1")}
    safetensors.write("m.safetensors", tensors)
    with mounted("m.safetensors", "view=safetensors") as root:
        assert listing(root) == ["model.safetensors"]
        assert load(root / "model.safetensors") == ({"format": "pt"}, plain(tensors))


def test_safetensors_is_the_same_file_from_any_format_and_by_any_range():
    rng = np.random.default_rng(SEED)
    tensors = {f"t{i}": rng.normal(size=rng.integers(1, 200, 2)).astype(rng.choice(["f2", "f8"]))
               for i in range(40)}
    safetensors.write("m.safetensors", tensors)
    np.savez_compressed("m.npz", **{name: np.asfortranarray(tensors[name])
                                    for name in reversed(tensors)})
    whole = run("cat", "-o", "view=safetensors", "m.safetensors", "model.safetensors").stdout
    for source in "m.safetensors", "m.npz":
        with mounted(source, "view=safetensors,direct_io") as root:
            with open(root / "model.safetensors", "rb", buffering=0) as file:
                for _ in range(200):
                    start, length = rng.integers(len(whole)), int(2 ** rng.uniform(0, 19))
                    assert os.pread(file.fileno(), length, start) == whole[start:start + length]
                assert file.read() == whole


@pytest.mark.parametrize("keys, metadata", [
    ({"name": 'a "b"\n', "layers": 2, "list": ["x"]}, {"format": "pt", "name": 'a "b"\n'}),
    ({"format": "mlx"}, {"format": "mlx"}),
    ({"format": 3}, {"format": "pt"}),
])
def test_text_attributes_become_metadata(keys, metadata):
    gguf.write("m.gguf", {}, keys)
    with mounted("m.gguf", "view=safetensors") as root:
        assert load(root / "model.safetensors") == (metadata, {})


@pytest.mark.parametrize("source, shown", [
    ("adapter_model.npz", "adapter_model"),
    ("diffusion_pytorch_model.fp16.npz", "diffusion_pytorch_model"),
    ("adapter_models.npz", "model"),
])
def test_stems_that_loaders_seek_are_kept(source, shown):
    np.savez(source, w=np.ones(1))
    with mounted(source, "view=safetensors") as root:
        assert listing(root) == [f"{shown}.safetensors"]


def test_overlay_and_prefix_apply():
    safetensors.write("m.safetensors", {"net.a": np.zeros(2, "u1"), "other": np.zeros(2)})
    stage("m.safetensors", {"net.a": b"ab", "net.new": b"xyz"})
    with mounted("m.safetensors", "view=safetensors,prefix=net.") as root:
        assert load(root / "model.safetensors")[1] == {
            "a": safetensors.Tensor("U8", (2,), b"ab"),
            "new": safetensors.Tensor("U8", (3,), b"xyz")}


def test_offsets_past_4_gib_are_exact():
    size = 5 << 30
    giant = safetensors.Tensor("U16", (size // 2,), safetensors.Sparse(size, {size - 4: b"last"}))
    safetensors.write("m.safetensors", {"after": np.frombuffer(b"next", "u1"), "giant": giant})
    with mounted("m.safetensors", "view=safetensors") as root:
        with open(root / "model.safetensors", "rb") as file:
            file.seek(-8, os.SEEK_END)
            assert file.read() == b"lastnext"


def test_a_header_that_no_loader_would_read_is_refused():
    room = HEADER_MAX - len('{"__metadata__":{"format":"pt","x":""}}')
    gguf.write("m.gguf", {}, {"x": "x" * room})
    listed = json.loads(run("ls", "--json", "-o", "view=safetensors", "m.gguf").stdout)
    assert listed["totals"]["nbytes"] == 8 + HEADER_MAX
    gguf.write("m.gguf", {}, {"x": "x" * (room + 1)})
    assert "-o prefix" in refusal("m.gguf", "view=safetensors")


def test_npy_files_are_those_that_numpy_maps():
    tensors = arrays() | {"wide": np.full(3, 1 + 2j), "tall": np.ones((1,) * 30, "u1")}
    np.savez("m.npz", **tensors)
    with mounted("m.npz", "view=npy") as root:
        assert listing(root) == sorted(f"{name}.npy" for name in tensors)
        for name, expected in tensors.items():
            found = np.load(root / f"{name}.npy", mmap_mode="r")
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            assert found.tobytes() == expected.tobytes() and found.offset % 64 == 0
            del found


def test_npy_widens_every_code_exactly():
    tensors = narrow_floats()
    safetensors.write("m.safetensors", tensors)
    with mounted("m.safetensors", "view=npy") as root:
        for kind, tensor in tensors.items():
            found, expected = np.load(root / f"{kind}.npy"), quants.widen(kind, tensor.data)
            np.testing.assert_array_equal(found, expected, kind, strict=True)
            assert (np.signbit(found) == np.signbit(expected))[expected == 0].all()
    assert [np.nanmax(quants.NARROW_FLOATS[kind]) for kind in
            ("f8_e4m3fn", "f8_e4m3fnuz", "f8_e5m2fnuz", "f4_e2m1")] == [448, 240, 57344, 6]


def test_npy_gives_every_name_one_file():
    names = ["a", "a.npy/b", "../up", "/lead", "", ".ztfs/status", "x" * 300, "staging", "n\n"]
    safetensors.write("m.safetensors", {name: np.array(i) for i, name in enumerate(names)})
    with mounted("m.safetensors", "view=npy") as root:
        files = [path for path in root.rglob("*.npy") if path.is_file()]
        assert sorted(int(np.load(path)) for path in files) == list(range(len(names)))


@pytest.mark.parametrize("view", ["safetensors", "npy"])
def test_what_a_view_cannot_express_is_named_with_what_would_help(view):
    gguf.write("m.gguf", {"blocks": gguf.random_tensor("q4_k", (256,)), "w": np.ones(2, "f4")})
    stage("m.gguf", quants.future_blocks("exotic"))
    add_sparse("m.gguf", "graph")
    with mounted("m.gguf", f"view={view}") as root:
        reasons = skipped(root)
    assert reasons.keys() == {"blocks", "exotic", "graph"}
    assert "add -o dequant" in reasons["blocks"] and "cannot decode" in reasons["exotic"]
    assert "zt.sparse_csr/1; without -o view" in reasons["graph"]


def test_what_only_safetensors_lacks_is_in_the_npy_view():
    with h5py.File("m.h5", "w") as file:
        file["__metadata__"], file["complex"] = np.ones(1), np.ones(1, "c16")
    stage("m.h5", {"odd": b"\x21\x03",
                   "odd.meta": {"dtype": "u8", "type": "f4_e2m1", "shape": [3]}})
    with mounted("m.h5", "view=safetensors") as root:
        assert skipped(root).keys() == {"__metadata__", "complex", "odd"}
        assert load(root / "model.safetensors")[1] == {}
    with mounted("m.h5", "view=npy") as root:
        assert skipped(root) == {}
        assert np.load(root / "odd.npy").tolist() == [0.5, 1, 1.5]


@pytest.mark.parametrize("view, name", [("safetensors", "model.safetensors"), ("npy", "w.npy"),
                                        ("source", "damaged.zt")])
def test_views_verify_digests_and_take_no_writes(view, name):
    tensor = safetensors.bf16(np.random.default_rng(SEED).normal(size=100_000))
    path = damaged_zt(safetensors.write("m.safetensors", {"w": tensor}), tensor.data)
    with mounted(path, f"view={view}") as root:
        for _ in range(2):
            with pytest.raises(OSError) as failure:
                (root / name).read_bytes()
            assert failure.value.errno == errno.EIO
        for target in root / name, root / "new":
            with pytest.raises(OSError) as failure:
                target.write_bytes(b"x")
            assert failure.value.errno == errno.EROFS
    with mounted(path, f"view={view},verify=off") as root:
        assert len((root / name).read_bytes()) > len(tensor.data)


def test_verify_open_refuses_to_open_a_damaged_npy():
    values = np.random.default_rng(SEED).normal(size=100_000)
    path = damaged_zt(safetensors.write("m.safetensors", {"w": values}), values.tobytes())
    with mounted(path, "view=npy,verify=open") as root, pytest.raises(OSError) as failure:
        open(root / "w.npy", "rb").close()
    assert failure.value.errno == errno.EIO


def test_a_source_cut_short_gives_eio_even_for_what_was_read_before():
    path = safetensors.write("m.safetensors", {"w": safetensors.bf16(np.ones(1 << 20))})
    with mounted(path, "view=npy") as root:
        assert np.load(root / "w.npy").sum() == 1 << 20
        os.truncate(path, 4096)
        with pytest.raises(OSError) as failure:
            (root / "w.npy").read_bytes()
        assert failure.value.errno == errno.EIO


def test_100000_tensors():
    tensors = {f"layer.{i}": np.array(i, "<u4") for i in range(100_000)}
    safetensors.write("m.safetensors", tensors)
    Path("out").write_bytes(
        run("cat", "-o", "view=safetensors", "m.safetensors", "model.safetensors").stdout)
    assert run("diff", "m.safetensors", "out").stdout.startswith(b"100000 same")
    assert np.load(io.BytesIO(run("cat", "--npy", "out", "layer.99999").stdout)) == 99999
