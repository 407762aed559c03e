"""Reading through a mount: exact bytes, prefetch and eviction, digests, and a changing source."""

import contextlib
import ctypes
import errno
import mmap
import os
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from fixtures import safetensors, zt
from fixtures.pages import despite_reclaim
from support import BUILD, SEED, eventually, mounted, run, server_memory, sh, status

MIB = 1 << 20
DATA = (np.random.default_rng(SEED).integers(0, 16, 5 * MIB + 123, np.uint8)).tobytes()


def raw_model(data=DATA):
    return safetensors.write("m.safetensors", {"w": np.frombuffer(data, np.uint8)})


@contextlib.contextmanager
def eio():
    with pytest.raises(OSError) as caught:
        yield
    assert caught.value.errno == errno.EIO


@pytest.mark.parametrize("options", ["ro", "direct_io", "cache=256K,evict=all,prefetch=0"])
def test_random_ranges_equal_a_whole_read(options):
    rng = random.Random(SEED)
    source = zt.write("m.zt", {"raw": zt.dense(DATA), "large": zt.dense(DATA, frame=MIB),
                               "odd": zt.dense(DATA, frame=7777, digest="sha256")})
    with mounted(source, options) as root:
        for name in ("raw", "large", "odd"):
            with open(root / name, "rb", buffering=0) as file:
                for _ in range(100):
                    offset, length = rng.randrange(len(DATA) + 9), int(2 ** rng.uniform(0, 21))
                    assert os.pread(file.fileno(), length, offset) == DATA[offset:offset + length]
            assert (root / name).read_bytes() == DATA
        counters = status(root)["counters"]
        assert 0 < counters["cache_misses"] and counters["read_errors"] == 0


@pytest.mark.parametrize("flags", [mmap.MAP_SHARED, mmap.MAP_PRIVATE])
def test_a_mapping_outlives_its_descriptor(flags):
    with mounted(raw_model()) as root:
        with open(root / "w", "rb") as file:
            mapping = mmap.mmap(file.fileno(), 0, flags, mmap.PROT_READ)
        with mapping:
            assert mapping[:] == DATA


@pytest.mark.parametrize("line", ["dd if=$W of=out bs=1M iflag=direct", "cp $W out",
                                  "dd if=$W of=out bs=4099", "rsync $W out"])
def test_everyday_tools_get_exact_bytes(line):
    with mounted(raw_model()) as root:
        sh(line, W=root / "w")
    assert Path("out").read_bytes() == DATA


@despite_reclaim
def test_a_second_read_comes_from_the_kernel_unless_direct():
    for options, reads in (("ro", 1), ("direct_io", 2)):
        with mounted(raw_model(), options) as root:
            assert (root / "w").read_bytes() == (root / "w").read_bytes()
            assert status(root)["counters"]["bytes_read"] == reads * len(DATA)


# ---- Prefetch and eviction ----

SIZE = 32 * MIB


@pytest.fixture
def cold_source():
    """Under the build, since /tmp may be in memory, where nothing can be evicted."""
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        yield zt.write(Path(folder, "m.zt"), {"w": zt.dense(b"x" * SIZE, digest=None)},
                       align=4 * MIB)


def chill(path):
    with open(path, "rb") as file:
        os.fdatasync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert resident(path, 4 * MIB) == 0


def resident(path, offset=0):
    """How many of the tensor's bytes are in the page cache, by mincore."""
    pages = (ctypes.c_ubyte * (SIZE // mmap.PAGESIZE))()
    mapping = np.memmap(path, np.uint8, "r", offset, SIZE)
    assert ctypes.CDLL(None).mincore(ctypes.c_void_p(mapping.ctypes.data), ctypes.c_size_t(SIZE),
                                     pages) == 0
    return sum(page & 1 for page in pages) * mmap.PAGESIZE


@pytest.mark.parametrize("window", [0, MIB // 8, 12 * MIB])
@despite_reclaim
def test_open_prefetches_its_window(cold_source, window):
    with mounted(cold_source, f"prefetch={window}") as root:
        chill(cold_source)
        with open(root / "w", "rb"):
            eventually(lambda: resident(cold_source, 4 * MIB) >= window)
            assert resident(cold_source, 4 * MIB) == window


@pytest.mark.parametrize("mode, stays_mapped, stays_cached",
                         [("none", True, True), ("map", False, True), ("all", False, False)])
@despite_reclaim
def test_the_last_close_evicts_what_the_mode_says(cold_source, mode, stays_mapped, stays_cached):
    chill(cold_source)
    cold_source.read_bytes()  # or its pages would go behind the reader
    with mounted(cold_source, f"evict={mode}") as root:
        idle = server_memory(root, "RssFile")
        with open(root / "w", "rb"):
            assert (root / "w").read_bytes() == b"x" * SIZE
            assert server_memory(root, "RssFile") - idle > 0.9 * SIZE
            assert resident(root / "w") == resident(cold_source, 4 * MIB) == SIZE
            assert status(root)["counters"]["evictions"] == 0
        eventually(lambda: status(root)["counters"]["evictions"] == (mode != "none"))
        assert (server_memory(root, "RssFile") - idle > SIZE / 2) == stays_mapped
        assert resident(cold_source, 4 * MIB) == SIZE * stays_cached
        eventually(lambda: resident(root / "w") == SIZE * stays_cached)


# ---- Digests ----

def damaged_model():
    source = zt.write("m.zt", {"bad": zt.dense(DATA), "good": zt.dense(DATA[::-1])})
    zt.flip(source, 4096 + 10)
    return source


@pytest.mark.parametrize("options", ["ro", "direct_io"])
def test_a_whole_read_never_succeeds_on_damaged_bytes(options):
    with mounted(damaged_model(), options) as root:
        with open(root / "bad", "rb", buffering=0) as early:
            assert early.read(10) == DATA[:10]
            with eio():
                (root / "bad").read_bytes()

            def early_reader_is_cut_off():
                with contextlib.suppress(OSError):
                    return not os.pread(early.fileno(), 10, 0)
                return True
            eventually(early_reader_is_cut_off)
        with eio(), open(root / "bad", "rb", buffering=0) as later:
            later.read(10)
        sh("cp $M/bad out", ok=False, M=root)
        assert (root / "good").read_bytes() == DATA[::-1]
        assert status(root)["counters"]["read_errors"] > 0


def test_verify_open_checks_before_the_first_byte():
    with mounted(damaged_model(), "verify=open") as root:
        with eio():
            open(root / "bad", "rb")
        assert (root / "good").read_bytes() == DATA[::-1]


def test_verify_off_serves_what_is_there():
    with mounted(damaged_model(), "verify=off") as root:
        assert (root / "bad").read_bytes() == DATA[:10] + bytes([DATA[10] ^ 1]) + DATA[11:]


# ---- A source that changes ----

SOURCES = {"raw": raw_model,
           "summed": lambda: zt.write("m.zt", {"w": zt.dense(DATA)}),
           "zstd": lambda: zt.write("m.zt", {"w": zt.dense(DATA, frame=65536)})}


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("change", ["truncate -s 1M $F", "truncate -s -100 $F", ": > $F",
                                    "printf X | dd of=$F bs=1 seek=99999 conv=notrunc"])
def test_a_source_cut_or_rewritten_gives_eio(kind, change):
    source = SOURCES[kind]()
    os.utime(source, (1e9, 1e9))
    with mounted(source) as root, open(root / "w", "rb", buffering=0) as early:
        sh(change, F=source)
        with eio():
            early.read(10)
        with eio():
            (root / "w").read_bytes()
        assert status(root)["tensors"] == 1


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("change", ["rm $F", "echo new > other && mv other $F", "mv $F elsewhere",
                                    "chmod 600 $F && ln $F twin", "echo more >> $F"])
def test_a_source_replaced_or_grown_keeps_serving(kind, change):
    source = SOURCES[kind]()
    with mounted(source) as root:
        sh(change, F=source)
        assert (root / "w").read_bytes() == DATA


def test_the_appends_of_another_mount_are_no_rewrite():
    source = SOURCES["raw"]()
    run("convert", source, "m.zt")
    with mounted("m.zt", "ro,direct_io") as reader, mounted("m.zt") as writer:
        with ThreadPoolExecutor() as pool:
            commits = pool.submit(sh, "for i in {1..30}; do echo > $M/staging/$i; done", M=writer)
            while not commits.done():
                assert (reader / "w").read_bytes() == DATA
        assert status(writer)["generation"] == 30
        assert (reader / "w").read_bytes() == DATA
