"""Servers, networks and disks that fail. Each case ends in the right bytes or a clear error."""
import errno
import itertools
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from fixtures import safetensors
from fixtures.remote import MIB, cat, copies, entries, settle, write_model
from fixtures.servers import Server, certificate, closed_port, isolated, nginx
from support import TIMEOUT, eventually, mounted, refusal, run, status

BLOCK = 1 << 16


@pytest.fixture(autouse=True)
def home():
    with isolated() as folder:
        yield folder


@pytest.fixture
def server():
    with Server(Path("www")) as made:
        made.model = write_model(Path("www/m.safetensors"))
        made.source = f"{made.url}/m.safetensors"
        yield made


def on_data(fault, times=None):
    """A fault for requests beyond the header: all of them, or the first few."""
    count = itertools.count()
    return lambda request: (request.span and request.span.start >= MIB
                            and (times is None or next(count) < times) and fault(request))


def cut_at(length):
    return lambda request: request.send_file(request.server.file(request), cut=length)


def failure(server, name="b", options="timeout=1"):
    done = run("cat", "-o", options, server.source, name, status=1)
    assert server.model[name].startswith(done.stdout) and done.stderr.count("\n") == 1
    assert server.source in done.stderr
    return done.stderr


def assert_eio(path):
    with pytest.raises(OSError) as raised:
        path.read_bytes()
    assert raised.value.errno == errno.EIO


def shortened(request):
    request.span = request.span[:3 * BLOCK + 5]


PASSING = {
    "cut in every reply": on_data(cut_at(5 * BLOCK + 17)),
    "cut at once": on_data(cut_at(0), 3),
    "stalled": on_data(lambda request: cut_at(BLOCK + 1)(request) and request.stall(), 1),
    "silent": on_data(lambda request: request.stall(), 1),
    "429": on_data(lambda request: request.reply(429, b"slow down"), 3),
    "503": on_data(lambda request: request.reply(503, b"x" * MIB), 3),
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried_and_counted(server, fault):
    with mounted(server.source, "timeout=1") as root:
        server.fault = PASSING[fault]
        assert (root / "b").read_bytes() == server.model["b"]
        eventually(lambda: status(root)["remote"]["retries"] > 0)  # it may have hit a read ahead


def test_a_server_may_send_less_than_was_asked_for(server):
    server.fault = on_data(shortened)
    assert cat(server.source, "b") == server.model["b"]


def test_pauses_grow_and_retry_after_is_obeyed(server):
    times = []

    def refuse(request):
        times.append(time.monotonic())
        return len(times) < 4 and request.reply(503, headers={"Retry-After": 1 if len(times) == 3
                                                              else None})
    server.fault = refuse
    run("ls", server.source)
    assert all(b - a > least for a, b, least in zip(times, times[1:], [0.18, 0.37, 1.7]))
    server.fault = on_data(lambda request: request.reply(429, headers={"Retry-After": 4000}))
    assert "rate limit" in failure(server) and "4000 seconds" in failure(server)


def with_headers(**headers):
    return lambda request: request.send_file(
        request.server.file(request), {key.replace("_", "-"): v for key, v in headers.items()})


def shifted(request):
    request.span = range(request.span.start - 1, request.span.stop - 1)


def unranged(request):
    request.span = None


def overlong(request):
    claimed = f"bytes {request.span.start}-{request.span.start + 9}/{9 * MIB + request.extra}"
    request.close_connection = True
    return with_headers(Content_Range=claimed, Content_Length=None)(request)


@pytest.mark.parametrize("fault, cause", [
    (cut_at(100), "broke off"),
    (lambda request: request.stall(), "stalled"),
    (lambda request: request.reply(503), "HTTP 503"),
    (lambda request: request.reply(403), "HTTP 403"),
    (lambda request: request.reply(404), "replaced or removed"),
    (lambda request: request.reply(200, b"<html>log in</html>"), "replaced"),
    (lambda request: request.reply(302, headers={"Location": request.path}), "redirects more"),
    (lambda request: request.reply(302, headers={"Location": "file:///dev/zero"}), "no HTTP"),
    (unranged, "ignored the range"),
    (shifted, "wrong range"),
    (with_headers(Content_Range=None), "wrong range"),
    (with_headers(Content_Encoding="gzip"), "compressed"),
    (with_headers(ETag='"other"'), "replaced"),
    (overlong, "more than the range"),
])
def test_a_lasting_fault_is_named_and_leaves_nothing_wrong_in_the_cache(server, fault, cause):
    def faulty(request):
        request.extra = Path("www/m.safetensors").stat().st_size - 9 * MIB
        return fault(request)
    server.fault = on_data(faulty)
    assert cause in failure(server)
    server.fault = None
    assert cat(server.source, "b") == server.model["b"]


def test_a_server_that_never_takes_ranges_sends_the_whole_file(server):
    cuts = iter([None, None, 5 * MIB + 1])
    server.fault = lambda request: unranged(request) or request.send_file(
        server.file(request), cut=next(cuts, None))
    assert cat(server.source, "c") == server.model["c"]


def test_a_file_without_a_version_is_not_kept(server):
    server.fault = with_headers(ETag=None, Last_Modified=None)
    assert cat(server.source, "a") == server.model["a"]
    assert write_model(Path("www/m.safetensors"), seed=7)["a"] == cat(server.source, "a")
    settle()
    assert entries() == copies() == []


def test_a_replaced_file_gives_eio_and_never_the_new_bytes(server):
    with mounted(server.source, "direct_io") as root:
        assert (root / "a").read_bytes() == server.model["a"]
        new = write_model(Path("www/m.safetensors"), seed=7)
        assert_eio(root / "c")
        assert cat(server.source, "c") == new["c"]
        assert_eio(root / "c")
        assert (root / "a").read_bytes() == server.model["a"]


def test_credentials_do_not_follow_a_redirect_to_another_origin(server):
    with Server(Path("www")) as other:
        server.fault = lambda request: request.reply(
            302, headers={"Location": other.url + request.name})
        assert cat(server.source.replace("//", "//me:word@") + "?key=1", "b") == server.model["b"]
    assert all(request["headers"]["Authorization"] for request in server.requests)
    assert not any(request["headers"]["Authorization"] or request["query"]
                   for request in other.requests)


def test_https_is_not_redirected_to_http(server, home, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate(home)))
    with nginx(home, f"return 302 {server.source};", home / "certificate.pem") as url:
        assert "plain HTTP" in refusal(f"{url}/m.safetensors")
    assert not server.requests


def test_what_cannot_mount_says_why_in_one_line(server):
    assert "no such file" in refusal(f"{server.url}/absent.gguf")
    with closed_port() as port:
        assert "network is down" in refusal(f"http://127.0.0.1:{port}/m.gguf")
    for malformed in ("http:///m.gguf", "http://127.0.0.1:x/m.gguf"):
        assert "not a valid URL" in refusal(malformed)
    server.fault = lambda request: request.reply(401)
    assert "credentials" in refusal(server.source)
    server.fault = with_headers(Content_Range=f"bytes 0-0/{10 ** 17}")
    assert "8 TiB" in refusal(server.source)


def test_with_the_server_gone_what_is_cached_still_reads(server):
    with mounted(server.source, "direct_io,timeout=1") as root:
        assert (root / "a").read_bytes() == server.model["a"]
        server.server_close()
        assert_eio(root / "c")
        assert (root / "a").read_bytes() == server.model["a"]
    done = run("cat", server.source, "a")
    assert done.stdout == server.model["a"] and "offline" in done.stderr
    assert "network is down" in run("cat", server.source, "c", status=1).stderr


@pytest.mark.parametrize("options", ["direct_io", "ro"])
def test_a_blocked_read_can_be_interrupted_and_tried_again(server, options):
    with mounted(server.source, f"{options},timeout=600") as root:
        server.fault = on_data(lambda request: request.stall())
        before = len(server.requests)
        with subprocess.Popen(["cat", root / "b"], stdout=subprocess.DEVNULL) as reader:
            eventually(lambda: len(server.requests) > before)
            reader.send_signal(signal.SIGINT)
            assert reader.wait(TIMEOUT / 3) == -signal.SIGINT
        server.fault = None
        server.resumed.set()
        assert (root / "b").read_bytes() == server.model["b"]


def test_a_read_that_waits_for_another_threads_decoding_can_be_interrupted(server):
    run("convert", "--zstd", safetensors.write(
        "f.safetensors", {"w": np.frombuffer(server.model["a"], "u1").astype("f4")}), "www/m.zt")
    with mounted(f"{server.url}/m.zt", "direct_io,timeout=600,prefetch=0") as root:
        server.fault = on_data(lambda request: request.span.start < 2 * MIB and request.stall())
        readers = [subprocess.Popen(["cat", root / "w"], stdout=subprocess.DEVNULL) for _ in "ab"]
        eventually(lambda: any(request["span"] and MIB <= request["span"].start < 2 * MIB
                               for request in server.requests))
        time.sleep(0.5)  # any moment will do, but by now both are likely to be waiting
        for reader in readers:
            reader.kill()
            assert reader.wait(TIMEOUT / 3) == -signal.SIGKILL
        server.fault = None
        server.resumed.set()
        assert (root / "w").read_bytes() == cat("f.safetensors", "w")


def test_a_killed_fetcher_has_a_successor_that_keeps_the_version(server):
    with mounted(server.source, "direct_io") as root, ThreadPoolExecutor() as pool:
        server.fault = on_data(lambda request: cut_at(5 * BLOCK + 9)(request) and request.stall())
        waiting = pool.submit((root / "b").read_bytes)
        eventually(lambda: status(root)["remote"]["bytes_fetched"] > 5 * BLOCK)
        first = status(root)["remote"]["pid"]
        server.fault = None
        os.kill(first, signal.SIGKILL)
        assert waiting.result(TIMEOUT) == server.model["b"]
        assert status(root)["remote"]["pid"] != first
        write_model(Path("www/m.safetensors"), seed=7)
        os.kill(status(root)["remote"]["pid"], signal.SIGKILL)
        assert_eio(root / "c")
        assert (root / "b").read_bytes() == server.model["b"]
