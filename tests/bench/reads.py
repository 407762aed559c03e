"""Reading bytes that are stored as they are."""

import mmap
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np

from bench import inputs
from bench.measure import (GIB, Pass, Row, cached_bytes, chill, command, digest, expect,
                           peer_mounted, prime, read, read_through, squashfuse, take_turns, timed,
                           timed_read, warm)
from support import ZTFS, mounted

Mount = Callable[[], AbstractContextManager[Path]]


def big_read(source: Path, options: str, prepare: Callable[[Path], None]) -> Pass:
    return read_through(partial(mounted, source, options), "w",
                        inputs.digest_of(inputs.big_files()), partial(prepare, source))


def file_read(path: Path, prepare: Callable[[Path], None]) -> Pass:
    def one_pass() -> float:
        prepare(path)
        return timed_read(path)
    return one_pass


def cached() -> Iterator[Row]:
    source, image, archive = inputs.big_safetensors(), inputs.big_image(), inputs.big_zip()
    wanted = inputs.digest_of(inputs.big_files())
    paged, direct, squashed, zipped = take_turns(
        big_read(source, "", warm), big_read(source, "direct_io", warm),
        read_through(partial(squashfuse, image), "w", wanted, partial(warm, image)),
        read_through(partial(peer_mounted, "fuse-zip", "-r", archive), "w", wanted,
                     partial(warm, archive)))
    yield Row("1 GiB tensor, source cached", "squashfuse_ll", paged, squashed, 1.3, GIB)
    yield Row("1 GiB tensor, source cached", "fuse-zip", paged, zipped, None, GIB)
    yield Row("1 GiB tensor, source cached, `direct_io`", "squashfuse_ll", direct, squashed, 2, GIB)
    with mounted(source) as root:
        again, itself = take_turns(file_read(root / "w", warm), file_read(source, warm))
        expect(digest(root / "w"), wanted)
    yield Row("1 GiB tensor, second read", "the source file", again, itself, 0.5, GIB)


def cold() -> Iterator[Row]:
    source = inputs.big_safetensors()
    paged, direct, itself = take_turns(
        big_read(source, "", chill), big_read(source, "direct_io", chill), file_read(source, chill))
    yield Row("1 GiB tensor, cold", "the source file, cold", paged, itself, 0.6, GIB)
    yield Row("1 GiB tensor, cold, `direct_io`", "the source file, cold", direct, itself, 0.85, GIB)


def cat_all(mount: Mount, source: Path, prepare: Callable[[Path], None]) -> Pass:
    def one_pass() -> float:
        prepare(source)
        with mount() as root:
            files = [root / file.name for file in sorted(inputs.llm_files().iterdir())]
            prime(2 * source.stat().st_size)
            seconds = timed(command, "cat", *files)
            expect(digest(*files), inputs.digest_of(inputs.llm_files()))
        return seconds
    return one_pass


def whole_model() -> Iterator[Row]:
    source, image = inputs.llm_safetensors(), inputs.llm_image()
    ours = partial(cat_all, partial(mounted, source), source)
    theirs = partial(cat_all, partial(squashfuse, image), image)
    paged, direct, squashed = take_turns(
        ours(warm), cat_all(partial(mounted, source, "direct_io"), source, warm), theirs(warm))
    work, size = "`cat` of every tensor of the model", source.stat().st_size
    yield Row(f"{work}, cached", "squashfuse_ll", paged, squashed, 1.1, size)
    yield Row(f"{work}, cached, `direct_io`", "squashfuse_ll", direct, squashed, 2, size)
    yield Row(f"{work}, cold", "squashfuse_ll", *take_turns(ours(chill), theirs(chill)), 1.1, size)


def view() -> Iterator[Row]:
    source, plain = inputs.llm_pytorch(), inputs.llm_safetensors()
    size = plain.stat().st_size
    page_cache = {}

    def load(prepare: Callable[[Path], None]) -> float:
        prepare(source)
        with mounted(source, "view=safetensors") as root:
            file = root / "model.safetensors"
            seconds = timed_read(file)
            page_cache[prepare] = cached_bytes([source, file])
            with mounted(file, "ro") as inner:
                expect(digest(*sorted(inner.glob("*.weight"))),
                       inputs.digest_of(inputs.llm_files()))
        return seconds

    yield Row("`view=safetensors` of a PyTorch file, cached", "its tensors in the tree",
              *take_turns(partial(load, warm), cat_all(partial(mounted, source), source, warm)),
              0.9, size)
    viewed, itself = take_turns(partial(load, chill), file_read(plain, chill))
    yield Row("`view=safetensors` of a PyTorch file, cold", "a real safetensors file, cold",
              viewed, itself, 0.6, size, remark=f"page cache {page_cache[chill] / GIB:.1f} GiB "
              f"beside {cached_bytes([plain]) / GIB:.1f} GiB")


def digests() -> Iterator[Row]:
    source = inputs.big_zt()
    yield Row("1 GiB tensor, `verify=read`", "`verify=off`",
              *take_turns(big_read(source, "verify=read", warm),
                          big_read(source, "verify=off", warm)), 0.85, GIB)
    yield Row("`ztfs verify`", "`xxhsum -H3`",
              *take_turns(partial(timed, command, ZTFS, "verify", source),
                          partial(timed, command, "xxhsum", "-q", "-H3", source)), 1.0, GIB)


def read_share(path: Path, number: int, count: int) -> None:
    read(path, start=GIB // count * number, length=GIB // count)


def fault_share(path: Path, number: int, count: int) -> None:
    """NumPy lets other threads run while it touches the pages."""
    pages = np.memmap(path, np.uint8, "r", GIB // count * number, GIB // count)
    pages[::mmap.PAGESIZE].max()


def in_threads(share: Callable[[Path, int, int], None], count: int,
               prepare: Callable[[Path], None]) -> Pass:
    def one_pass() -> float:
        prepare(inputs.big_safetensors())
        with mounted(inputs.big_safetensors()) as root, ThreadPoolExecutor(count) as pool:
            prime(2 * GIB)
            seconds = timed(lambda: list(pool.map(partial(share, root / "w", count=count),
                                                  range(count))))
            expect(digest(root / "w"), inputs.digest_of(inputs.big_files()))
        return seconds
    return one_pass


def parallel() -> Iterator[Row]:
    yield Row("16 readers at once", "one reader",
              *take_turns(in_threads(read_share, 16, warm), in_threads(read_share, 1, warm)),
              1.0, GIB)
    yield Row("8 threads faulting a mapped tensor, cold", "one reader, cold",
              *take_turns(in_threads(fault_share, 8, chill), in_threads(read_share, 1, chill)),
              0.7, GIB)


GROUPS = [cached, cold, whole_model, view, digests, parallel]
