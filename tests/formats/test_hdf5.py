"""HDF5 files written by h5py, read through a mount."""

import ctypes
import errno
import json
import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest
import zstandard

import support
from fixtures import hdf5
from fixtures.ranges import check_ranges, little_endian, random_array
from support import attributes, mounted, run, sidecar, skipped, tensors

MIB = 1 << 20
DTYPES = ["u1", "i1", "?"] + [order + kind for order in "<>" for kind in
                              "u2 u4 u8 i2 i4 i8 f2 f4 f8 c8 c16".split()]
PIPELINES = [[], ["deflate"], ["shuffle"], ["fletcher32"], ["lzf"], ["shuffle", "lzf"],
             ["shuffle", "deflate"], ["shuffle", "deflate", "fletcher32"],
             ["fletcher32", "shuffle", "deflate"], ["deflate", "shuffle"]]


@pytest.fixture
def rng():
    return np.random.default_rng(support.SEED)


def write_random_dataset(rng, file, name):
    rank = int(rng.integers(1, 6))
    shape = tuple(int(side) for side in rng.integers(1, 60000 ** (1 / rank) + 2, rank))
    array = random_array(rng, shape, rng.choice(DTYPES))
    if rng.random() < 0.1:
        file[name] = array
        return
    chunks = [int(rng.choice([size, rng.integers(size // 12 + 1, 2 * size + 1)])) for size in shape]
    chunks[0] = 1 if rank > 2 and rng.random() < 0.3 else chunks[0]
    dataset = file.create_dataset(
        name, shape, array.dtype, chunks=tuple(chunks),
        maxshape=[None if chunk > size or rng.random() < 0.2 else size
                  for size, chunk in zip(shape, chunks)],
        fillvalue=array.dtype.type(rng.integers(0, 100)) if array.dtype.kind != "c" else None,
        dcpl=hdf5.creation(chunks, PIPELINES[rng.integers(len(PIPELINES))]))
    if rng.random() < 0.6:
        dataset[...] = array
        return
    for _ in range(rng.integers(0, 4)):
        starts = [int(rng.integers(size)) for size in shape]
        box = tuple(slice(start, start + 1 + size // 4) for start, size in zip(starts, shape))
        dataset[box] = array[box]


@pytest.mark.parametrize("libver, user_block, cache", [
    ("earliest", 0, "256M"), ("latest", 512, "256M"), ("earliest", 2048, "64K"),
    ("latest", 0, "16K")])
def test_random_datasets_read_as_h5py_reads_them(libver, user_block, cache):
    rng = np.random.default_rng([support.SEED, user_block, len(libver)])
    with h5py.File("m.h5", "w", libver=libver, userblock_size=user_block) as file:
        for i in range(80):
            write_random_dataset(rng, file, f"t{i}")
    with h5py.File("m.h5") as file, mounted("m.h5", f"direct_io,cache={cache}") as root:
        assert skipped(root) == {}
        for name, dataset in file.items():
            assert sidecar(root / name)["shape"] == list(dataset.shape)
            check_ranges(rng, root / name, little_endian(dataset[...]))


def test_types_are_named_by_their_bits():
    stored = bytes(range(48))
    colours = h5py.enum_dtype({"red": 0, "blue": 1}, basetype="<i2")
    big_bf16 = hdf5.float_type(2, 8, 127)
    big_bf16.set_order(h5py.h5t.ORDER_BE)
    kinds = {"bf16": hdf5.float_type(2, 8, 127), "e4m3": hdf5.float_type(1, 4, 7),
             "e5m2": hdf5.float_type(1, 5, 15), "bits": h5py.h5t.STD_B16LE, "big": big_bf16}
    with h5py.File("m.h5", "w") as file:
        for name, kind in kinds.items():
            hdf5.create(file, name, kind, [48 // kind.get_size()], stored=stored)
        for name, dtype in {"enum": colours, "c8": "c8", "c16": "c16", "f2": "f2"}.items():
            file.create_dataset(name, data=np.frombuffer(stored, dtype), dtype=dtype)
        file["bool"] = np.array([True, False])
        file["no_yes"] = np.array([1, 0], h5py.enum_dtype({"NO": 0, "YES": 1}, basetype="i1"))
    with mounted("m.h5") as root:
        found = {name: (sidecar(path)["dtype"], sidecar(path).get("type"))
                 for name, path in tensors(root).items()}
        assert found == {
            "bf16": ("bf16", None), "big": ("bf16", None), "e4m3": ("u8", "f8_e4m3fn"),
            "e5m2": ("u8", "f8_e5m2"), "bits": ("u16", None), "enum": ("i16", None),
            "c8": ("f32", "complex64"), "c16": ("f64", "complex128"), "f2": ("f16", None),
            "bool": ("u8", "bool"), "no_yes": ("i8", None)}
        for name in found.keys() - {"big", "bool", "no_yes"}:
            assert (root / name).read_bytes() == stored
        assert (root / "big").read_bytes() == np.frombuffer(stored, "u2").byteswap().tobytes()


def test_what_has_no_counterpart_is_skipped_and_named():
    twelve_bits = h5py.h5t.STD_I16LE.copy()
    twelve_bits.set_precision(12)
    Path("outside.bin").write_bytes(bytes(16))
    with h5py.File("m.h5", "w") as file:
        file["w"] = np.arange(4, dtype="f4")
        file["named_type"] = np.dtype("f4")
        hdf5.create(file, "twelve_bits", twelve_bits, [2])
        hdf5.create(file, "odd_bias", hdf5.float_type(2, 5, 14), [2])
        hdf5.create(file, "arrays", h5py.h5t.array_create(h5py.h5t.IEEE_F32LE, (3,)), [2])
        for name, dtype in {
                "long": np.longdouble, "text": h5py.string_dtype(), "opaque": "V4",
                "records": [("x", "f4"), ("y", "f4")], "swapped": [("i", "f4"), ("r", "f4")],
                "half_complex": [("r", "f2"), ("i", "f2")], "ragged": h5py.vlen_dtype("i4"),
                "references": h5py.ref_dtype}.items():
            file.create_dataset(name, (2,), dtype)
        file["null"] = h5py.Empty("f4")
        file.create_dataset("outside", (4,), "f4", external=[("outside.bin", 0, 16)])
        file.create_dataset("scaled", data=np.arange(9), scaleoffset=0)
        hdf5.write(file, "twice", np.arange(9), hdf5.creation([4], ["deflate", "lzf"]))
        layout = h5py.VirtualLayout((4,), "f4")
        layout[:] = h5py.VirtualSource(file["w"])
        file.create_virtual_dataset("virtual", layout)
    says = {"twelve_bits": "precision", "odd_bias": "precision", "long": "precision",
            "half_complex": "precision", "arrays": "arrays", "text": "strings", "opaque": "opaque",
            "records": "records", "swapped": "records", "ragged": "variable-length",
            "references": "references", "null": "null", "outside": "external",
            "scaled": "scaleoffset", "twice": "more than once", "virtual": "virtual"}
    with mounted("m.h5") as root:
        assert list(tensors(root)) == ["w"]
        reasons = skipped(root)
    assert reasons.keys() == says.keys()
    for name, word in says.items():
        assert word in reasons[name], name


def test_compact_unallocated_scalar_and_empty_datasets():
    array = np.arange(12, dtype=">i4").reshape(3, 4)
    in_header = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    in_header.set_layout(h5py.h5d.COMPACT)
    unfilled = hdf5.creation([2])
    unfilled.set_fill_value(np.array(7, "u1"))
    unfilled.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with h5py.File("m.h5", "w", userblock_size=512) as file:
        hdf5.write(file, "compact", array, in_header)
        hdf5.create(file, "unfilled", h5py.h5t.STD_U8LE, [4], unfilled)[:2] = 1
        file.create_dataset("filled", (5,), ">i2", fillvalue=258)
        file.create_dataset("vast", (1 << 30, 1 << 20), "<u4", fillvalue=0x04030201)
        file.create_dataset("unwritten_scalar", (), "f8")
        file.create_dataset("empty", (0, 3), "f4", maxshape=(None, 3))
        file["scalar"] = np.int16(5)
    with mounted("m.h5", "direct_io") as root:
        for name, content in {"compact": little_endian(array), "filled": b"\2\1" * 5, "empty": b"",
                              "unfilled": b"\1\1\0\0", "unwritten_scalar": bytes(8),
                              "scalar": b"\5\0"}.items():
            assert (root / name).read_bytes() == content, name
        with open(root / "vast", "rb") as vast:
            assert os.pread(vast.fileno(), 99, (1 << 52) - 7) == b"\2\3\4\1\2\3\4"
    assert "big-endian" in support.refusal("m.h5", "strict")


def test_contiguous_data_is_served_from_the_file():
    with h5py.File("m.h5", "w", userblock_size=1024) as file:
        file["w"] = np.frombuffer(b"weights!", "u1")
    with mounted("m.h5", "strict") as root:
        offset = int(os.getxattr(root / "w", "user.ztfs.offset"))
    assert Path("m.h5").read_bytes()[offset:offset + 8] == b"weights!"


def test_links():
    with h5py.File("other.h5", "w") as file:
        file["w"] = [9]
    with h5py.File("m.h5", "w") as file:
        file["a/b/w"] = np.arange(3, dtype="u1")
        file["hard"] = file["a/b"]
        file["soft"] = h5py.SoftLink("/a/b/w")
        file["a/relative"] = h5py.SoftLink("b/w")
        file["a/b/root"] = file["/"]
        file["a/b/itself"] = h5py.SoftLink(".")
        file["dangling"] = h5py.SoftLink("/no/such")
        file["circle"] = h5py.SoftLink("/circle")
        file["external"] = h5py.ExternalLink("other.h5", "/w")
        file["by_external"] = h5py.SoftLink("/external")
    with mounted("m.h5") as root:
        assert {name: path.read_bytes() for name, path in tensors(root).items()} == dict.fromkeys(
            ["a/b/w", "hard/w", "soft", "a/relative"], b"\0\1\2")
        assert skipped(root).keys() == {"dangling", "circle", "external", "by_external"}


def test_attributes_of_a_keras_file():
    config = json.dumps({"layers": [{"name": f"dense_{i}"} for i in range(50000)]})
    with h5py.File("m.h5", "w") as file:
        file.attrs.update(model_config=config, names=np.array([b"a", b"bcd"]), rate=np.float16(0.5),
                          texts=["x", "é"], grid=np.array([[1, -2], [3, 4]], ">i2"), done=True,
                          largest=np.uint64(2**64 - 1), none=np.zeros((2, 0)),
                          latin=np.bytes_(b"\xe9"))
        file.attrs.update({"complex": 1j, "null": h5py.Empty("f4"), "deep": np.zeros([1] * 9),
                           "k" * 1025: 1, "k" * 1024: 1})
        file.create_dataset("model_weights/dense/kernel:0", data=[1.0]).attrs["unit"] = "m"
    with mounted("m.h5") as root:
        assert attributes(root) == {
            "model_config": config, "names": ["a", "bcd"], "rate": 0.5, "texts": ["x", "é"],
            "grid": [[1, -2], [3, 4]], "done": True, "largest": 2**64 - 1, "none": [[], []],
            "latin": b"\xe9", "k" * 1024: 1}
        assert sidecar(root / "model_weights/dense/kernel:0")["attributes"] == {"unit": "m"}


def test_attributes_past_their_limits_are_left_out():
    with h5py.File("m.h5", "w", libver="latest") as file:
        file.attrs.update(most=np.zeros(65536, "u1"), more=np.zeros(65537, "u1"),
                          long="x" * 16 * MIB)
    with mounted("m.h5") as root:
        assert attributes(root) == {"most": [0] * 65536}


def test_filter_masks():
    content = np.arange(24, dtype="<u2").tobytes()
    shuffled = content[32::2] + content[33::2]
    with h5py.File("m.h5", "w") as file:
        dataset = file.create_dataset("w", (24,), "<u2", chunks=(8,), shuffle=True, compression=1)
        dataset.id.write_direct_chunk((0,), content[:16], filter_mask=3)
        dataset.id.write_direct_chunk((8,), zlib.compress(content[16:32]), filter_mask=1)
        dataset.id.write_direct_chunk((16,), shuffled, filter_mask=2)
    assert run("cat", "m.h5", "w").stdout == content


def test_edge_chunks_that_the_writer_left_unfiltered(rng):
    array = random_array(rng, (10, 11), "<u4")
    properties = hdf5.creation([4, 4], ["shuffle", "deflate"])
    library = ctypes.CDLL(h5py.h5p.__file__)
    assert library.H5Pset_chunk_opts(ctypes.c_int64(properties.id), 2) == 0
    with h5py.File("m.h5", "w", libver="latest") as file:
        hdf5.write(file, "w", array, properties)
    assert run("cat", "m.h5", "w").stdout == array.tobytes()


def test_fletcher32_of_sums_at_their_modulus_and_of_old_libraries():
    with h5py.File("m.h5", "w") as file:
        for name, content in {"zeros": bytes(6), "ones": b"\xff" * (2 * MIB + 2)}.items():
            file.create_dataset(name, data=np.frombuffer(content, "u1"), chunks=(len(content),),
                                fletcher32=True)
        old = file.create_dataset("old", (4,), "u1", chunks=(4,), fletcher32=True)
        old.id.write_direct_chunk((0,), b"\1\2\3\4" + b"\4\6\5\x08")
    with h5py.File("m.h5") as file, mounted("m.h5") as root:
        for name in file:
            assert (root / name).read_bytes() == file[name][...].tobytes()


@pytest.mark.parametrize("filter, says", [("fletcher32", "checksum"), ("deflate", "deflate")])
def test_a_damaged_chunk_gives_eio_and_spares_other_bands(rng, filter, says):
    array = random_array(rng, (3, MIB), "u1")
    with h5py.File("m.h5", "w") as file:
        chunk = hdf5.write(file, "w", array, hdf5.creation([1, MIB], [filter])).id.get_chunk_info(1)
    hdf5.flip("m.h5", chunk.byte_offset + chunk.size - 1)
    with mounted("m.h5", "direct_io") as root, open(root / "w", "rb", buffering=0) as file:
        assert os.pread(file.fileno(), 100, 2 * MIB) == array[2, :100].tobytes()
        with pytest.raises(OSError) as failure:
            os.pread(file.fileno(), 100, MIB)
        assert failure.value.errno == errno.EIO
    assert says in run("verify", "m.h5", status=1).stderr
    if filter == "fletcher32":
        assert run("cat", "-o", "verify=off", "m.h5", "w").stdout == array.tobytes()


@pytest.mark.parametrize("libver, maxshape", [
    ("earliest", None), ("latest", (None, None)), ("latest", (None, 1000)), ("latest", (60, None))])
def test_a_grid_with_few_chunks(rng, libver, maxshape):
    with h5py.File("m.h5", "w", libver=libver) as file:
        dataset = file.create_dataset("w", (60, 1000), "u1", chunks=(2, 3), maxshape=maxshape)
        for row, column in rng.integers(0, (60, 1000), (40, 2)):
            dataset[row, column] = 1 + row
        expected = dataset[...].tobytes()
    assert run("cat", "m.h5", "w").stdout == expected


@pytest.mark.parametrize("spacing", [1, 1 << 30])
def test_many_chunks_are_listed_within_the_time_limit(spacing):
    """A listing that scanned the index for each chunk would be stopped."""
    count = 100000
    with h5py.File("m.h5", "w") as file:
        dataset = file.create_dataset("w", (count * spacing,), "u1", chunks=(1,))
        for i in range(count):
            dataset.id.write_direct_chunk((i * spacing,), bytes([i % 255 + 1]))
    with mounted("m.h5", "direct_io") as root, open(root / "w", "rb", buffering=0) as file:
        for i in (0, 777, count - 1):
            assert os.pread(file.fileno(), 1, i * spacing)[0] == i % 255 + 1


LARGE = (1027, 2043)  # of 8 bytes: just over 16 MiB


@pytest.mark.parametrize("filters, shape", [
    (["shuffle", "deflate", "fletcher32"], (1100, 2100)),
    (["fletcher32", "shuffle", "deflate"], LARGE), (["deflate"], (1000, 2043))])
def test_chunks_too_large_to_decode_whole(rng, filters, shape):
    array = np.arange(np.prod(shape), dtype="<u8").reshape(shape) * 257
    with h5py.File("m.h5", "w") as file:
        dataset = file.create_dataset("w", data=array, chunks=LARGE, maxshape=(None, None),
                                      dcpl=hdf5.creation(LARGE, filters))
        chunk = dataset.id.get_chunk_info(0)
    with mounted("m.h5", "direct_io,cache=32M") as root:
        check_ranges(rng, root / "w", array.tobytes())
    hdf5.flip("m.h5", chunk.byte_offset + chunk.size - 1)
    assert "checksum" in run("cat", "m.h5", "w", status=1).stderr


def compress_lz4(content, block=1000):
    """Every other block is stored as it is."""
    pieces = [content[at:at + block] for at in range(0, len(content), block)]
    return hdf5.lz4_chunk(len(content), block, *(
        piece if i % 2 else hdf5.lz4_literals(piece) for i, piece in enumerate(pieces)))


COMPRESSORS = {"zstd": zstandard.compress, "lz4": compress_lz4}


@pytest.mark.parametrize("plugin", COMPRESSORS)
def test_chunks_of_a_plugin(rng, plugin):
    array = random_array(rng, (90, 70), "<u4")
    with h5py.File("m.h5", "w") as file:
        dataset = hdf5.create(file, "w", h5py.h5t.STD_U32LE, array.shape,
                              hdf5.creation([30, 70], ["shuffle", plugin]))
        for row in 0, 30, 60:
            shuffled = array[row:row + 30].view("u1").reshape(-1, 4).T.tobytes()
            dataset.id.write_direct_chunk((row, 0), COMPRESSORS[plugin](shuffled))
    with mounted("m.h5", "direct_io,strict") as root:
        check_ranges(rng, root / "w", array.tobytes())


@pytest.mark.parametrize("filter", ["lzf", *COMPRESSORS])
def test_chunks_that_are_decoded_whole_have_a_limit(filter):
    with h5py.File("m.h5", "w") as file:
        for name, size in {"most": 16 * MIB, "more": 16 * MIB + 1}.items():
            dataset = hdf5.create(file, name, h5py.h5t.STD_U8LE, [size],
                                  hdf5.creation([size], [filter]))
            if filter == "lzf":
                dataset[...] = np.ones(size, "u1")
            else:
                dataset.id.write_direct_chunk((0,), COMPRESSORS[filter](b"\1" * size))
    with mounted("m.h5") as root:
        assert (root / "most").read_bytes() == b"\1" * 16 * MIB
        assert "16 MiB" in skipped(root)["more"]


def test_opaque_bytes_are_bfloat16_where_keras_says_so(rng):
    array = random_array(rng, (5, 6), "<u2").view("V2")
    with h5py.File("m.h5", "w") as file:
        file.update(plain=array, unmarked=array, other=array, wide=array.view("V4"))
        file.create_dataset("chunked", data=array, chunks=(2, 4), compression="gzip")
        for name in "plain", "chunked", "wide":
            file[name].attrs["dtype"] = "bfloat16"
        file["other"].attrs["dtype"] = "float16"
    with mounted("m.h5", "strict") as root:
        assert set(skipped(root)) == {"unmarked", "other", "wide"}
        for path in root / "plain", root / "chunked":
            assert (sidecar(path)["dtype"], sidecar(path)["shape"]) == ("bf16", [5, 6])
            assert path.read_bytes() == array.tobytes()
    with h5py.File("m.h5", "a") as file:
        file.attrs["keras_version"] = "3.0.0"
    with mounted("m.h5") as root:
        assert set(skipped(root)) == {"other", "wide"}
        assert sidecar(root / "unmarked")["dtype"] == "bf16"


def test_threads_keep_no_memory_for_the_chunks_that_they_decoded():
    with h5py.File("m.h5", "w") as file:
        file.create_dataset("w", data=np.ones((16, 4 * MIB), "u1"), chunks=(16, MIB // 4),
                            compression=1)
    with mounted("m.h5", "direct_io,cache=1M") as root, open(root / "w", "rb") as file:
        with ThreadPoolExecutor(16) as pool:
            read = pool.map(lambda i: os.pread(file.fileno(), 1, i * MIB + 1), range(48))
            assert set(read) == {b"\1"}
        assert support.SANITIZED or support.server_memory(root, "RssAnon") < 16 * MIB


@pytest.mark.parametrize("chunks", [(64, 1024), (1280, 512), (1280, 16384)],
                         ids=["bands", "one band", "one chunk"])
def test_memory_is_bounded_for_a_dataset_ten_times_the_cache(chunks):
    array = np.add.outer(np.arange(1280, dtype="u4"), np.arange(16384, dtype="u4") // 1024)
    with h5py.File("m.h5", "w") as file:
        file.create_dataset("w", data=array, chunks=chunks, compression=1)
    peak = 0
    with mounted("m.h5", "cache=8M") as root, open(root / "w", "rb") as file:
        for rows in np.split(array, 40):
            same = file.read(rows.nbytes) == rows.tobytes()
            assert same
            peak = max(peak, support.server_memory(root, "RssAnon"))
    assert support.SANITIZED or peak < (8 + 32) * MIB
