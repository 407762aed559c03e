"""Remote sources, from an nginx that adds 20 ms to each request and caps each connection."""

import contextlib
import ctypes
import mmap
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench import inputs, merging
from bench.measure import MIB, Row, command, digest, expect, prime, read, take_turns, timed, warm
from bench.mixes import llama_with_tokenizer
from fixtures.remote import settle, write_folder
from fixtures.servers import isolated, nginx
from support import ZTFS, eventually, is_mounted, mount_point, mounted, status

SHARDS, TENSOR_SIZE, THREADS = 8, 32 * MIB, 8
STREAMED_LAYERS = 6
SIZE = SHARDS * 2 * TENSOR_SIZE
RULES = """
    location / { if ($uri ~ /$) { break; } echo_sleep 0.02; echo_exec /late$uri; }
    location /late/ { internal; alias "ROOT/"; limit_rate 40m; sendfile_max_chunk 256k; }"""
MODULE = "load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;"
CACHE = inputs.FOLDER / "remote-cache"
LIBC = ctypes.CDLL(None)


def shards_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.safetensors"))


def load(folder: Path) -> None:
    """Maps one shard after another, and has 8 threads copy an eighth of it each."""
    def copy(address: int, length: int) -> None:
        piece = ctypes.create_string_buffer(MIB)
        for done in range(0, length, MIB):
            LIBC.memcpy(piece, ctypes.c_void_p(address + done), min(MIB, length - done))

    with ThreadPoolExecutor(THREADS) as pool:
        for path in shards_in(folder):
            with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE) as mapped:
                start = ctypes.addressof(ctypes.c_char.from_buffer(mapped))
                share = -(-len(mapped) // THREADS)
                offsets = range(0, len(mapped), share)
                list(pool.map(copy, [start + at for at in offsets],
                              [min(share, len(mapped) - at) for at in offsets]))


def empty_cache() -> None:
    settle(CACHE)
    shutil.rmtree(CACHE, ignore_errors=True)
    CACHE.mkdir()
    os.sync()


@contextlib.contextmanager
def rclone(url: str) -> Iterator[Path]:
    with mount_point() as point, subprocess.Popen(
            ["rclone", "mount", "--config=", "--vfs-cache-mode=full", f"--cache-dir={CACHE}",
             "--read-only", f"--http-url={url}", ":http:", point],
            stderr=subprocess.DEVNULL) as peer:
        try:
            eventually(lambda: is_mounted(point))
            yield point
        finally:
            peer.terminate()


def loading(mount: Callable[[], contextlib.AbstractContextManager[Path]], wanted: str,
            prepare: Callable[[], object]) -> float:
    prepare()
    prime(3 * SIZE)
    with mount() as root:
        shards_in(root)
        seconds = timed(load, root)
        expect(digest(*shards_in(root)), wanted)
    return seconds


def downloading(url: str, folder: Path, wanted: str) -> float:
    """One shard on each of 8 connections."""
    empty_cache()
    prime(3 * SIZE)
    seconds = timed(command, "curl", "--no-progress-meter", "--parallel", "--parallel-immediate",
                    "--parallel-max", THREADS, "--output-dir", CACHE, "--remote-name-all",
                    *(f"{url}/{path.name}" for path in shards_in(folder)))
    expect(digest(*shards_in(CACHE)), wanted)
    return seconds


def fetched(url: str, work: Callable[[Path], object]) -> float:
    empty_cache()
    with mounted(url, f"cachedir={CACHE}") as root:
        work(root)
        return status(root)["remote"]["bytes_fetched"]


def listing(source: str) -> float:
    empty_cache()
    quietly = "sh", "-c", 'exec "$@" 2>/dev/null', "sh"
    return timed(command, *quietly, ZTFS, "ls", "-o", f"cachedir={CACHE}", source)


def remote() -> Iterator[Row]:
    folder = inputs.make_once("remote-model",
                              partial(write_folder, shards=SHARDS, size=TENSOR_SIZE))
    shards = shards_in(folder)
    wanted = digest(*shards)
    headers = sum(path.stat().st_size for path in shards) - SIZE
    rules = RULES.replace("ROOT", str(folder.resolve()))
    with isolated(), nginx(folder, rules, top=MODULE) as url:
        yield Row(f"bytes fetched to list {SHARDS} remote shards", "headers and 1 MiB for each",
                  [fetched(url, os.listdir)], [headers + SHARDS * MIB], 1.0, is_memory=True)
        one = inputs.make_once("remote-shard", partial(write_folder, shards=1, size=TENSOR_SIZE))
        with nginx(one, RULES.replace("ROOT", str(one.resolve())), top=MODULE) as other:
            yield Row(f"ls of {SHARDS} remote shards", "ls of one",
                      *take_turns(partial(listing, url), partial(listing, other)), None)
        yield Row("bytes fetched to mount and read one tensor", "its size and 4 MiB",
                  [fetched(url, lambda root: read(root / "v3"))], [TENSOR_SIZE + 4 * MIB], 1.0,
                  is_memory=True)

        view = partial(mounted, url, f"view=source,cachedir={CACHE}")
        ours, theirs, download = take_turns(
            partial(loading, view, wanted, empty_cache),
            partial(loading, partial(rclone, url), wanted, empty_cache),
            partial(downloading, url, folder, wanted))
        work = "a cold remote view, mapped by 8 threads"
        yield Row(work, "rclone mount", ours, theirs, 2.0, SIZE)
        yield Row(work, "a download on 8 connections", ours, download, 0.9, SIZE)

        loading(view, wanted, empty_cache)
        yield Row("the same again, cached", "a view of the local folder", *take_turns(
            partial(loading, view, wanted, partial(settle, CACHE)),
            partial(loading, partial(mounted, folder, "view=source"), wanted,
                    lambda: list(map(warm, shards)))), 0.9, SIZE)
        empty_cache()


def streaming() -> Iterator[Row]:
    base, adapter = llama_with_tokenizer(STREAMED_LAYERS), merging.adapter(STREAMED_LAYERS)
    size, out = (base / merging.WEIGHTS).stat().st_size, inputs.FOLDER / "streamed.gguf"
    log = (inputs.FOLDER / "streamed.log").resolve()
    rules = RULES.replace("ROOT", str(base.resolve())) + f"access_log {log} sent;"
    traffic: dict[int, list[float]] = {size // 10: [], 2 * size: []}
    results = set()

    def converting(url: str, capacity: int) -> float:
        empty_cache()
        log.write_text("")
        prime(size)
        options = f"lora={adapter},quant=q4_k_m,cachedir={CACHE},cachesize={capacity}"
        seconds = timed(merging.watched, [], ZTFS, "convert", "-o", options, url, out)
        traffic[capacity].append(sum(map(int, log.read_text().split())))
        results.add(digest(out))
        out.unlink()
        return seconds

    with isolated(), nginx(base, rules, top=MODULE) as url:
        seconds = take_turns(*(partial(converting, url, capacity) for capacity in traffic))
        empty_cache()
    expect(len(results), 1)
    work = "a LoRA and Q4_K_M of a remote model, ten times the cache's size"
    yield Row(work, "with room for all", *seconds, 0.9, size)
    yield Row("bytes fetched for that", "1.1 times the model", traffic[size // 10], [1.1 * size],
              1.0, is_memory=True)


GROUPS = [remote, streaming]
