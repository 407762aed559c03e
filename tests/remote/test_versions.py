"""One remote model is one version, whatever happens to its server and its cache meanwhile."""
import contextlib
import json
import os
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from fixtures import safetensors
from fixtures.remote import MIB, cached_bytes, cat, settle, store, write_model
from fixtures.servers import Server, isolated
from support import SEED, TIMEOUT, ZTFS, eventually, mounted, refusal, run, status

NAMES = ["w0", "w1", "w2"]


@pytest.fixture
def server():
    with isolated(), Server(Path("www")) as made:
        Path("www").mkdir()
        made.lists = True
        made.source = f"{made.url}/m/"
        yield made


def publish(version, size=300_000):
    """Replaces the whole model at once. Each of its bytes is the number of its version."""
    folder = Path(f"www/v{version}")
    folder.mkdir()
    places = {name: f"model-{i + 1:05}-of-00003.safetensors" for i, name in enumerate(NAMES)}
    for name, shard in places.items():
        safetensors.write(folder / shard, {name: np.full(size, version, "u1")})
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    Path("www/next").symlink_to(folder.name)
    Path("www/next").rename("www/m")


def convert(source, options="timeout=1"):
    """The versions in a copy of the model, or None; and what was said."""
    out = f"out{threading.get_ident()}.safetensors"
    done = run("convert", "-o", options, source, out, status=None)
    assert done.returncode in (0, 1), done.stderr
    if done.returncode:
        return None, done.stderr
    content = Path(out).read_bytes()
    data = np.frombuffer(content, "u1", offset=8 + int.from_bytes(content[:8], "little"))
    return set(np.unique(data)), done.stderr


def failing(word, code):
    return lambda request: word in request.name and request.reply(code, headers={
        "Retry-After": 4000})  # so that nobody waits for retries


def test_offline_is_all_or_nothing(server):
    publish(1)
    assert convert(server.source)[0] == {1}
    server.fault = failing("", 503)
    publish(2)
    versions, said = convert(server.source)
    assert versions == {1} and "offline" in said
    server.fault = failing("00002-of", 503)
    assert convert(server.source)[0] is None
    server.fault = failing("", 503)
    assert convert(server.source)[0] in (None, {1})


def test_a_model_that_is_replaced_while_it_opens_is_refused_also_offline(server):
    publish(1, size=100)
    answered, once = threading.Event(), iter([True])

    def replace(request):
        if "00001-of" in request.name and len(request.span) > 1:
            request.send_file(server.file(request))
            answered.set()
            return True
        if "00002-of" in request.name and next(once, False):
            assert answered.wait(TIMEOUT)
            publish(2, size=100)
    server.fault = replace
    versions, said = convert(server.source)
    assert versions is None and "replaced" in said
    settle()
    server.fault = failing("", 503)
    assert convert(server.source)[0] is None


@pytest.mark.parametrize("lists", [True, False])
@pytest.mark.parametrize("code", [403, 503])
def test_an_overlay_that_cannot_be_read_is_not_absent(server, code, lists):
    model = write_model(Path("www/m.safetensors"), size=100)
    url, server.lists = f"{server.url}/m.safetensors", lists
    assert cat(url, "a") == model["a"]
    run("set", "www/m.safetensors", "key", "value")
    server.fault = failing("overlay", code)
    assert "nooverlay" in run("ls", url, status=1).stderr
    assert cat(url, "a", "nooverlay") == model["a"]


@pytest.mark.parametrize("lists", [True, False])
@pytest.mark.parametrize("code", [400, 403])
def test_a_server_may_refuse_every_name_that_it_lacks(server, code, lists):
    publish(1)
    server.lists = lists
    server.fault = lambda request: not server.file(request).exists() and request.reply(code)
    assert convert(server.source + "model.safetensors.index.json")[0] == {1}


def test_a_shard_whose_index_fails_is_not_shown_alone(server):
    publish(1)
    server.fault = failing("index.json", 503)
    assert "503" in run("ls", server.source + "model-00001-of-00003.safetensors", status=1).stderr


def test_one_denial_hides_no_model_for_good(server):
    models = {name: write_model(Path(f"www/{name}.safetensors"), size=100) for name in "xy"}

    def is_read(path):
        with contextlib.suppress(OSError):
            return path.read_bytes() == models["x"]["a"]
    with mounted(f"{server.url}/") as root:
        server.fault = failing("x.safetensors", 403)
        assert not is_read(root / "x.safetensors/a")
        server.fault = None
        eventually(lambda: is_read(root / "x.safetensors/a"))


@pytest.mark.parametrize("etag", [None, 'W/"weak"'])
def test_a_file_without_a_version_comes_in_one_reply(server, etag):
    path, headers = Path("www/m.safetensors"), {"ETag": etag, "Last-Modified": None}
    model, cuts = write_model(path), iter([None, 2 * MIB + 5])
    server.fault = lambda request: request.send_file(server.file(request), headers,
                                                     cut=next(cuts, None))
    done = run("cat", "-o", "cachesize=1M", f"{server.url}/m.safetensors", "c")
    assert done.stdout == model["c"] and "exceeds its bound" in done.stderr
    assert {request["span"].start for request in server.requests if request["span"]} == {0}

    def replace_midway(request):
        is_first = len(request.span or []) > 1 and next(once, False)
        request.send_file(server.file(request), headers, cut=2 * MIB if is_first else None)
        return not is_first or write_model(Path("new"), seed=7) and Path("new").rename(path)
    once, server.fault = iter([True]), replace_midway
    assert "replaced" in run("cat", f"{server.url}/m.safetensors", "c", status=1).stderr


def test_a_stalled_model_holds_up_no_other(server):
    models = {name: write_model(Path(f"www/{name}.safetensors"), ord(name)) for name in "xy"}
    with mounted(f"{server.url}/", "timeout=600") as root, ThreadPoolExecutor() as pool:
        stalled = threading.Event()
        server.fault = lambda request: "/x." in request.name and (stalled.set() or request.stall())
        pool.submit((root / "x.safetensors/b").read_bytes)
        assert stalled.wait(TIMEOUT / 3)
        read = pool.submit((root / "y.safetensors/b").read_bytes)
        assert read.result(TIMEOUT / 3) == models["y"]["b"]
        server.fault = None
        server.resumed.set()


def test_a_crawling_server_holds_up_neither_a_killed_reader_nor_the_unmount(server):
    write_model(Path("www/m.safetensors"))

    def crawl(request):
        request.send_file(server.file(request), cut=0)
        while not server.resumed.wait(0.1):
            request.wfile.write(b"x" * 100)
        return True
    with mounted(f"{server.url}/m.safetensors") as root:
        server.fault, before = crawl, len(server.requests)
        with subprocess.Popen(["cat", root / "c"], stdout=subprocess.DEVNULL) as reader:
            eventually(lambda: len(server.requests) > before)
            reader.kill()
            assert reader.wait(TIMEOUT / 3) == -signal.SIGKILL
        run("umount", root, timeout=TIMEOUT / 3)


def test_a_folder_that_links_to_itself_or_never_ends_takes_few_requests(server):
    Path("www/m").mkdir()
    for name in "abc":
        Path("www/m", name).symlink_to(".")
    assert "no model" in refusal(server.source) and len(server.requests) < 100
    server.fault = lambda request: request.reply(200, "".join(
        f'<a href="{len(server.requests)}{name}/">' for name in "ab").encode(),
        {"Content-Type": "text/html"})
    run("ls", server.source, status=1)
    assert len(server.requests) < 1000


# ---- At random --------------------------------------------------------------------------------

def damage_cache(chance):
    with contextlib.suppress(OSError, IndexError):
        path = chance.choice(sorted(store().iterdir()))
        if chance.random() < 0.3:
            path.unlink()
        else:
            os.truncate(path, chance.choice([0, chance.randrange(path.stat().st_size + 1)]))


def test_republishing_failing_and_truncating_at_random_gives_whole_versions_or_errors(server):
    chance, faults = random.Random(SEED), random.Random(SEED)
    versions, trouble, outcomes = iter(range(1, 256)), 0.0, []

    def fault(request):
        with choosing:
            kind = faults.choice(["503", "403", "cut", "new", "cache"])
            if faults.random() >= trouble:
                return False
            if kind in ("new", "cache"):
                return publish(next(versions)) if kind == "new" else damage_cache(faults)
        if kind == "cut":
            return request.send_file(server.file(request), cut=70_000)
        return failing("", int(kind))(request)

    def read_mount(_):
        with contextlib.suppress(AssertionError), mounted(server.source, "direct_io") as root:
            seen = set()
            for name in NAMES * 2:
                damage_cache(chance)
                with contextlib.suppress(OSError):
                    seen |= set(np.unique(np.frombuffer((root / name).read_bytes(), "u1")))
            return seen or None

    choosing, server.fault = threading.Lock(), fault
    publish(next(versions))
    for _ in range(12):
        trouble = chance.choice([0, 0.03, 0.1, 0.3])
        with ThreadPoolExecutor() as pool:
            mount = pool.submit(read_mount, None)
            outcomes += [convert(server.source)[0] for _ in range(2)] + [mount.result()]
    whole = [found for found in outcomes if found is not None]
    assert all(len(found) == 1 and 0 not in found for found in whole), whole
    trouble = 0
    assert len(whole) > 5 and convert(server.source)[0] == {next(versions) - 1}


def test_processes_that_share_a_tiny_cache_and_are_killed_never_read_a_hole(server):
    chance = random.Random(SEED)
    models = {f"{server.url}/{i}.safetensors":
              write_model(Path(f"www/{i}.safetensors"), 5 * i, 16 * MIB) for i in range(3)}
    first, peak, done = next(iter(models)), [], threading.Event()

    def read(seed):
        own = random.Random(seed)
        for _ in range(5):
            url, name = own.choice(sorted(models)), own.choice("abc")
            with subprocess.Popen([ZTFS, "cat", "-o", "cachesize=1M", url, name],
                                  stdout=subprocess.PIPE) as reader:
                wanted = models[url][name][:own.choice([16 * MIB, own.randrange(16 * MIB)])]
                assert reader.stdout.read(len(wanted)) == wanted
                reader.kill()

    def watch():
        while not done.wait(0.02):
            peak.append(cached_bytes())

    with mounted(first, "cachesize=1M,direct_io") as root, ThreadPoolExecutor(5) as pool:
        pool.submit(watch)
        readers = [pool.submit(read, chance.random()) for _ in range(3)]
        try:
            for name in "abcab":
                reading = pool.submit((root / name).read_bytes)
                time.sleep(chance.random() / 20)
                with contextlib.suppress(ProcessLookupError):  # its successor may not be up yet
                    os.kill(status(root)["remote"]["pid"], signal.SIGKILL)
                assert reading.result() == models[first][name]
            assert [reader.result() for reader in readers] == [None] * 3
        finally:
            done.set()
    assert 16 * MIB < max(peak) <= 65 * MIB
