"""The models that the benchmark reads. Each is made once, and kept for later runs."""

import functools
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np

from bench.measure import GIB, MIB, command, digest
from fixtures import pytorch, safetensors
from support import BUILD, ZTFS

FOLDER = Path(os.environ.get("BENCH_DIR", BUILD / "bench"))
ENCODED_SIZE = 320 * MIB
ZSTD_FRAME = "128K"  # that of `ztfs convert --zstd`


def make_once(name: str, make: Callable[[Path], object]) -> Path:
    path = FOLDER / name
    if not path.exists():
        partial = FOLDER / f"partial-{name}"
        shutil.rmtree(partial, ignore_errors=True)
        partial.unlink(missing_ok=True)
        FOLDER.mkdir(parents=True, exist_ok=True)
        make(partial)
        partial.rename(path)
        os.sync()
    return path


def kept(name: str) -> Callable[[Callable[[Path], object]], Callable[[], Path]]:
    return lambda make: functools.partial(make_once, name, make)


@functools.cache
def digest_of(path: Path) -> str:
    """Of a file, or of a folder's files in order of name."""
    return digest(*sorted(path.iterdir())) if path.is_dir() else digest(path)


def weights(size: int, seed: int) -> Iterator[np.ndarray]:
    """bfloat16 from a normal distribution, which compresses as trained weights do."""
    rng = np.random.default_rng(seed)
    for done in range(0, size, 16 * MIB):
        values = rng.standard_normal(min(16 * MIB, size - done) // 2, np.float32) * np.float32(0.02)
        yield (values.view("<u4") >> 16).astype("<u2")


def write_files(folder: Path, sizes: dict[str, int]) -> None:
    folder.mkdir()
    for seed, (name, size) in enumerate(sizes.items()):
        with open(folder / name, "wb") as file:
            file.writelines(weights(size, seed))


def bits(path: Path) -> np.ndarray:
    return np.memmap(path, "<u2", "r")


def pack_safetensors(folder: Path, path: Path) -> None:
    safetensors.write(path, {
        file.name: safetensors.Tensor("BF16", (bits(file).size,), bits(file).view("u1").data)
        for file in sorted(folder.iterdir())})


def squash(folder: Path, image: Path, *flags: str) -> None:
    command("mksquashfs", folder, image, "-quiet", "-no-progress", "-no-duplicates", "-no-xattrs",
            *(flags or ("-noI", "-noD", "-noF")))


# ---- One tensor of 1 GiB ----

@kept("big")
def big_files(path: Path) -> None:
    write_files(path, {"w": GIB})


@kept("big.safetensors")
def big_safetensors(path: Path) -> None:
    pack_safetensors(big_files(), path)


@kept("big.zt")
def big_zt(path: Path) -> None:
    command(ZTFS, "convert", big_safetensors(), path)


@kept("big.squashfs")
def big_image(path: Path) -> None:
    squash(big_files(), path)


@kept("big.zip")
def big_zip(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(big_files() / "w", "w")


def big_matrix() -> np.ndarray:
    return bits(big_files() / "w").view("<f4").reshape(16384, 16384)


@kept("fortran.npy")
def big_fortran(path: Path) -> None:
    with open(path, "wb") as file:
        np.save(file, big_matrix().T)


# ---- A transformer of 1.2 billion parameters ----

@kept("llm")
def llm_files(path: Path) -> None:
    width, hidden, heads = 2048, 8192, 512
    layer = {"attn_norm": 1, "attn_q": width, "attn_k": heads, "attn_v": heads, "attn_out": width,
             "ffn_norm": 1, "ffn_gate": hidden, "ffn_up": hidden, "ffn_down": hidden}
    rows = {"token_embd": 128256, "output_norm": 1,
            **{f"blk.{i}.{name}": count for i in range(16) for name, count in layer.items()}}
    write_files(path, {f"{name}.weight": 2 * width * count for name, count in rows.items()})


@kept("llm.safetensors")
def llm_safetensors(path: Path) -> None:
    pack_safetensors(llm_files(), path)


@kept("llm.squashfs")
def llm_image(path: Path) -> None:
    squash(llm_files(), path)


@kept("llm.pt")
def llm_pytorch(path: Path) -> None:
    path.write_bytes(pytorch.save({file.name: pytorch.tensor(bits(file), "bfloat16")
                                   for file in sorted(llm_files().iterdir())}))


# ---- One tensor, encoded in each way ----

@kept("plain")
def plain_files(path: Path) -> None:
    write_files(path, {"w": ENCODED_SIZE})


def plain_matrix() -> np.ndarray:
    return bits(plain_files() / "w").reshape(-1, 4096)


@kept("plain.safetensors")
def plain_safetensors(path: Path) -> None:
    pack_safetensors(plain_files(), path)


@kept("zstd.zt")
def zstd_zt(path: Path) -> None:
    command(ZTFS, "convert", "--zstd=3", plain_safetensors(), path)


@kept("w.zst")
def zstd_stream(path: Path) -> None:
    command("zstd", "-3q", plain_files() / "w", "-o", path)


@kept("zstd.squashfs")
def zstd_image(path: Path) -> None:
    squash(plain_files(), path, "-comp", "zstd", "-Xcompression-level", "3", "-b", ZSTD_FRAME)


@kept("deflated.npz")
def deflated_npz(path: Path) -> None:
    with open(path, "wb") as file:
        np.savez_compressed(file, w=plain_matrix())


@kept("gzip.h5")
def gzip_hdf5(path: Path) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("w", data=plain_matrix(), chunks=True, compression="gzip", shuffle=True)
