"""Arrays in .npy and .npz files."""

import os
from pathlib import Path

import numpy as np
import pytest
from fixtures import npz
from support import SEED, mounted, refusal, run, sidecar, skipped, status, tensors

TYPES = {
    "u1": ("u8", None), "u2": ("u16", None), "u4": ("u32", None), "u8": ("u64", None),
    "i1": ("i8", None), "i2": ("i16", None), "i4": ("i32", None), "i8": ("i64", None),
    "f2": ("f16", None), "f4": ("f32", None), "f8": ("f64", None), "b1": ("u8", "bool"),
    "c8": ("f32", "complex64"), "c16": ("f64", "complex128"),
}
MATRIX = np.arange(6, dtype="<f4").reshape(2, 3)


def random_arrays(rng):
    """Each type in both byte orders, mostly small, and a few that take several blocks."""
    arrays = {}
    for code in [*TYPES] * 4:
        shape = tuple(rng.integers(0 if rng.random() < 0.2 else 1, 9, rng.integers(0, 6)))
        if len(arrays) % 19 == 3:
            shape = (*rng.integers(33, 55, 2), 1024 // np.dtype(code).itemsize + rng.integers(9))
        array = npz.random_array(rng, shape, rng.choice(["<", ">"]) + code)
        arrays[f"{code}-{len(arrays)}"] = np.array(array, order=rng.choice(["C", "F"]))
    return arrays


def check_array(path, array, rng):
    meta, expected = sidecar(path), npz.plain_bytes(array)
    assert (meta["dtype"], meta.get("type")) == TYPES[array.dtype.str[1:]]
    assert meta["shape"] == list(array.shape)
    with path.open("rb", buffering=0) as file:
        for _ in range(12):
            offset = rng.integers(len(expected) + 1)
            length = rng.integers(1 << rng.integers(1, 22))
            assert os.pread(file.fileno(), length, offset) == expected[offset:offset + length]
    assert path.read_bytes() == expected


@pytest.mark.parametrize("options", ["ro", "ro,direct_io,cache=4M"])
@pytest.mark.parametrize("deflate", [False, True])
def test_random_ranges_of_random_arrays(deflate, options):
    rng = np.random.default_rng([SEED, deflate, len(options)])
    arrays = random_arrays(rng)
    Path("m.npz").write_bytes(npz.savez(arrays, deflate))
    with mounted("m.npz", options) as root:
        assert tensors(root).keys() == arrays.keys()
        for name, array in arrays.items():
            check_array(root / name, array, rng)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_a_bare_file_is_one_tensor(version):
    rng = np.random.default_rng([SEED, *version])
    array = np.asfortranarray(npz.random_array(rng, (30, 7, 50), ">c8"))
    Path("a.npy").write_bytes(npz.npy(array, version))
    with mounted("a.npy", "ro") as root:
        assert list(tensors(root)) == ["data"]
        check_array(root / "data", array, rng)


@pytest.mark.parametrize("header", [
    "{u'descr': u'<f4', u'fortran_order': False, u'shape': (2L, 3L), }\n",
    '{"shape":(2,3,),"fortran_order":False,"descr":"f4"}',
    "{ 'descr' : '=f4' ,\n 'fortran_order' : False , 'shape' : ( 2 , 3 ) }" + " " * 70000,
    "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)".ljust(4095) + "}",
], ids=["python 2", "reordered", "padded", "longest"])
def test_headers_of_other_writers(header):
    data = npz.with_header(header, MATRIX.tobytes())
    Path("a.npy").write_bytes(data)
    Path("a.npz").write_bytes(npz.archive([npz.member("data.npy", data, deflate=True)]))
    for source in ("a.npy", "a.npz"):
        assert run("cat", "--npy", source, "data").stdout == npz.npy(MATRIX)


def test_the_highest_rank():
    Path("a.npy").write_bytes(npz.described((1,) * 63 + (6,), MATRIX.tobytes()))
    assert run("cat", "a.npy", "data").stdout == MATRIX.tobytes()


def test_names_lose_one_extension_and_keep_their_folders():
    names = ["layer/", "layer/kernel.npy", "pos.npy.npy", "bare", "twice.npy", "twice.npy"]
    Path("m.npz").write_bytes(npz.archive(
        [npz.member(name, b"" if name.endswith("/") else npz.npy(MATRIX)) for name in names]))
    with mounted("m.npz", "ro") as root:
        assert set(tensors(root)) == {"layer/kernel", "pos.npy", "bare", "twice", "twice#2"}
        assert not skipped(root)


@pytest.mark.parametrize("descr", ["<V2", "|V2"])
def test_two_bytes_of_void_are_bfloat16_with_a_note(descr):
    content = npz.described((2, 3), bytes(range(12)), descr)
    Path("m.npy").write_bytes(content)
    Path("m.npz").write_bytes(npz.archive([
        npz.member("plain.npy", npz.npy(MATRIX)), npz.member("data.npy", content),
        npz.member("deflated.npy", content, deflate=True)]))
    for source, names in ("m.npy", "'data'\n"), ("m.npz", "'data' and 1 more\n"):
        assert f"shown as bf16: {names}" in run("ls", source).stderr
        with mounted(source, "ro") as root:
            assert (root / "data").read_bytes() == bytes(range(12)) and not skipped(root)
            assert [sidecar(root / "data")[key] for key in ("dtype", "shape")] == ["bf16", [2, 3]]


def test_what_is_not_numbers_is_skipped_and_named():
    others = {"strings": np.array(["a"]), "dates": np.zeros(1, "M8[s]"), "objects": np.array([{}]),
              "opaque": np.zeros(1, "V4"), "records": np.zeros(1, "i4,f8")}
    members = [npz.member(f"{name}.npy", npz.npy(array)) for name, array in others.items()]
    members += [npz.member("no counterpart.npy", npz.described((1,), bytes(16), "<f16")),
                npz.member("not an array", b"{}"),
                npz.member("encrypted.npy", b"secret", flags=1),
                npz.member("another method.npy", b"BZh", method=12),
                npz.member("w.npy", npz.npy(MATRIX))]
    Path("m.npz").write_bytes(npz.archive(members))
    with mounted("m.npz", "ro") as root:
        assert list(tensors(root)) == ["w"]
        reasons = skipped(root)
    assert len(reasons) == len(members) - 1
    assert all(name in reason for name, reason in reasons.items())


@pytest.mark.parametrize("content, shown, reason", [
    (npz.npy(np.array(["a"])), [], "strings"),
    (npz.npy(MATRIX) * 2, ["data"], "152 bytes after the first array"),
], ids=["strings", "two arrays"])
def test_what_a_bare_file_cannot_show_is_named(content, shown, reason):
    Path("a.npy").write_bytes(content)
    with mounted("a.npy", "ro") as root:
        assert list(tensors(root)) == shown
        assert [reason in text for text in skipped(root).values()] == [True]


def test_a_confined_mount_reorders_a_large_deflated_array_in_a_temporary_file(monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    array = np.asfortranarray(np.arange(3 << 20, dtype="u4").reshape(1024, -1))
    Path("m.npz").write_bytes(npz.archive([npz.member("w.npy", npz.npy(array), deflate=True)]))
    with mounted("m.npz", "ro,cache=4M") as root, open(root / "w", "rb", buffering=0) as file:
        scratch, = (link for link in Path(f"/proc/{status(root)['pid']}/fd").iterdir()
                    if str(link.readlink()).startswith(f"{Path.cwd()}/ztfs-"))
        start = file.read(100)
        assert scratch.stat().st_size == array.nbytes
        assert start + file.read() == array.tobytes("C")


def test_strict_refuses_only_what_needs_converting():
    np.save("fortran.npy", MATRIX.T)
    np.save("big.npy", MATRIX.astype(">f4"))
    assert "Fortran order" in refusal("fortran.npy", "strict")
    assert "big-endian" in refusal("big.npy", "strict")
    Path("row.npy").write_bytes(npz.with_header(
        "{'descr': '>u1', 'fortran_order': True, 'shape': (1, 3)}", b"abc"))
    assert run("cat", "-o", "strict", "row.npy", "data").stdout == b"abc"


BAD_ARRAYS = {
    "truncated: expected at least 152 bytes, found 151": npz.npy(MATRIX)[:-1],
    "truncated: expected at least 128 bytes, found 100": npz.npy(MATRIX)[:100],
    "truncated: expected at least 10 bytes, found 9": npz.npy(MATRIX)[:9],
    "expected at least 4294967307": b"\x93NUMPY\x02\x00\xff\xff\xff\xff{",
    "version 4": b"\x93NUMPY\x04\x00" + bytes(8),
    "size of its shape overflows": npz.described((1 << 32, 1 << 32)),
    "shape overflows": npz.described((1 << 62,)),
    "dimension of its shape overflows": npz.described((1 << 64,)),
    "rank is past the limit of 64": npz.described((1,) * 65, bytes(4)),
    "bad 'shape'": npz.described((-1,)),
    "header: bad 'shape'": npz.described("(2 3)"),
    ".npy header: bad 'shape'": npz.described("__import__('os')"),
    "bad 'descr'": npz.described((), descr=""),
    "bad 'fortran_order'": npz.with_header("{'fortran_order': 1}"),
    "bad dictionary": npz.with_header("[]"),
    "unknown key 'strides'": npz.with_header("{'strides': (1,)}"),
    "needs descr, fortran_order and shape": npz.with_header("{'descr': '<f4', 'shape': ()}"),
    "within 4096 bytes": npz.with_header(
        "{'descr': '<f4', 'fortran_order': False, 'shape': ()".ljust(4096) + "}", bytes(4)),
}


@pytest.mark.parametrize("cause", BAD_ARRAYS)
def test_a_bad_array_is_refused(cause):
    Path("a.npy").write_bytes(BAD_ARRAYS[cause])
    assert cause in refusal("a.npy")
    Path("m.npz").write_bytes(npz.archive([npz.member("w.npy", BAD_ARRAYS[cause], deflate=True)]))
    message = refusal("m.npz")
    assert cause in message and "w.npy" in message
