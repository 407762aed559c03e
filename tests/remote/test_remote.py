"""Remote sources while all goes well: every format, step, view and command, and what is fetched."""
import base64
import os
import pty
import shutil
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from fixtures import containers, gguf, many, mixes, pytorch, safetensors
from fixtures.remote import (MIB, cached_bytes, cat, entries, files_of, noise, settle, store,
                             write_folder, write_model)
from fixtures.servers import Server, certificate, isolated, nginx
from remote import same_by_url
from remote.test_fetching import FILES, WANTED
from support import (ROOT, SANITIZED, TIMEOUT, ZTFS, eventually, mount_point, mounted, refusal, run,
                     sh, status, tensors)


@pytest.fixture(autouse=True)
def home():
    with isolated() as folder:
        Path("www").mkdir()
        yield folder


@pytest.fixture
def web():
    with nginx(Path("www")) as url:
        yield url


@pytest.fixture
def server():
    with Server(Path("www")) as made:
        yield made


@pytest.mark.parametrize("name", FILES)
def test_one_tensor_of_each_format_comes_through_a_mount_without_the_others(web, name):
    Path("www", name).write_bytes(FILES[name]())
    with mounted(f"{web}/{name}") as root:
        assert tensors(root)["w"].read_bytes() == WANTED.tobytes()
        assert 0 < status(root)["remote"]["bytes_fetched"] < WANTED.nbytes + 4 * MIB


def test_shards_splits_external_data_and_overlays_read_as_from_disk():
    for name in ("index", "onnx-external", "zt-sharded-zstd"):
        shutil.copytree(ROOT / "tests/fixtures/written-by-0.1.0" / name, f"www/{name}")
    models, different = same_by_url.differences(Path("www"))
    assert models >= 8 and different == []


def test_tls_needs_a_trusted_certificate_for_the_right_name(monkeypatch, home):
    model = write_model(Path("www/m.safetensors"))
    with nginx(Path("www"), tls=certificate(home)) as url:
        assert "certificate" in refusal(f"{url}/m.safetensors")
        monkeypatch.setenv("SSL_CERT_FILE", str(home / "certificate.pem"))
        assert cat(f"{url}/m.safetensors", "b") == model["b"]
    with nginx(Path("www"), tls=certificate(home, "DNS:another.test")) as url:
        assert "certificate" in refusal(f"{url}/m.safetensors")  # though it is all cached


@pytest.mark.parametrize("typed", ["my model", "my%20model/", "my model//"])
def test_a_view_of_a_folder_has_its_other_files(web, typed):
    write_folder(Path("www/my model"))
    with mounted(f"{web}/{typed}", "view=source") as root:
        assert files_of(root) == files_of(Path("www/my model"))


@pytest.mark.parametrize("options", ["", "view=source", "view=safetensors,all"])
def test_a_folder_of_many_models_is_mirrored_as_on_a_disk(web, options):
    write_folder(Path("www/pipe/unet"), size=1000)
    write_model(Path("www/pipe/vae/model.safetensors"), size=1000)
    Path("www/pipe/vae/other.pt").write_bytes(pytorch.save({"w": pytorch.tensor(WANTED)}))
    checkpoint, array = containers.Distributed(), np.arange(4, dtype="f4")
    checkpoint.add_tensor("w", array, containers.grid(array, [1]))
    containers.write_folder("www/pipe/step-1", checkpoint.files())
    Path("www/pipe/model_index.json").write_text("{}")
    with mounted(f"{web}/pipe", options) as remote, mounted("www/pipe", options) as local:
        assert files_of(remote) == files_of(local) and "model_index.json" in files_of(remote)
        assert status(remote)["remote"]["bytes_fetched"] > WANTED.nbytes


def test_a_mirror_of_many_files_lives_within_its_descriptors(web):
    names = [f"{i // 50}/{i}.safetensors" for i in range(400)]
    many.models("www/zoo", *names)
    with mount_point() as root:
        sh(f"ulimit -n 1024 && {ZTFS} -o view=safetensors {web}/zoo {root}")
        for name in names + names[:50]:
            assert many.weights(root / name) == name.encode()


def test_a_model_that_a_mirror_has_closed_can_be_evicted_and_read_again(web):
    models = {name: write_model(Path(f"www/zoo/{name}.safetensors"), ord(name)) for name in "xy"}
    with mounted(f"{web}/zoo", "idle=1,cachesize=1M,direct_io") as root:
        with open(root / "y.safetensors/b", "rb", buffering=0) as held:
            for _ in range(2):
                assert (root / "x.safetensors/a").read_bytes() == models["x"]["a"]
                eventually(lambda: cached_bytes() <= MIB)
            assert held.read() == models["y"]["b"]


def test_hundreds_of_shards_open(web):
    model = write_folder(Path("www/m"), shards=400, size=10)
    assert cat(f"{web}/m", "w399") == model["w399"]


def test_a_shard_leads_to_its_index_and_a_split_to_the_first(web):
    model = write_folder(Path("www/m"))
    assert cat(f"{web}/m/model-00002-of-00003.safetensors", "w0") == model["w0"]
    for i in range(2):
        keys = {"split.no": np.uint16(i), "split.count": np.uint16(2)}
        Path(f"www/s-0000{i + 1}-of-00002.gguf").write_bytes(
            gguf.encode({f"t{i}": np.full(8, i, "f4")}, keys))
    assert cat(f"{web}/s-00002-of-00002.gguf", "t0") == bytes(32)


def test_a_server_without_indexes_serves_an_index_file_but_no_folder(server):
    model = write_folder(Path("www/m"))
    assert cat(f"{server.url}/m/model.safetensors.index.json", "w2") == model["w2"]
    assert "name the model's file or its index" in refusal(f"{server.url}/m/")


def test_every_command_takes_a_url(web):
    values = np.arange(64, dtype="f4").reshape(2, 32)
    Path("www/m.safetensors").write_bytes(safetensors.encode({"v": values, "w": values}))
    run("convert", "www/m.safetensors", "www/m.zt")
    url = f"{web}/m.safetensors"
    for command in (["ls"], ["ls", "--stats"], ["meta"], ["id"]):
        assert (run(*command, url).stdout.replace(web.encode(), b"www")
                == run(*command, "www/m.safetensors").stdout)
    for flags in ([], ["--deep"], ["--canonical"]):
        run("verify", *flags, f"{web}/m.zt")
    run("diff", url, f"{web}/m.zt")
    for out in ("out.zt", "out.safetensors", "out.gguf", "out/"):
        run("convert", url, out)
        assert cat(out, "w") == values.tobytes()
    run("remove", url, "less.zt", "v")
    assert cat("less.zt", "w") == values.tobytes()
    for command in (["convert", url, f"{web}/up.zt"], ["convert", url, f"{web}/up/"],
                    ["convert", url, f"{web}/up.gguf"], ["set", url, "k", "v"], ["undo", url],
                    ["compact", f"{web}/m.zt"], ["repair", f"{web}/m.zt"]):
        assert "uploads nothing" in run(*command, status=1).stderr, command


def test_steps_read_remote_inputs(web):
    for name, value in ("base", 2), ("other", 4):
        Path(f"www/{name}.safetensors").write_bytes(
            safetensors.encode({"w": np.full(300, value, "f4")}))
    expected = np.full(300, 2.5, "f4").tobytes()
    for source in ("www/base.safetensors", f"{web}/base.safetensors"):
        options = f"mix={web}/other.safetensors?key=1:0.25"
        assert cat(source, "w", options) == expected
        with mounted(source, options) as root:
            assert (root / "w").read_bytes() == expected


def test_an_importance_matrix_is_read_by_url(web):
    weights, name = mixes.weights(), "blk.0.attn_q.weight"
    source = mixes.write("m.gguf", weights)
    for file, encode in ("new.gguf", mixes.imatrix), ("old.dat", mixes.old_imatrix):
        Path("www", file).write_bytes(encode(mixes.importance_of(weights)))
        options = f"quant=q4_0,imatrix={web}/{file}?key=secret"
        assert cat(source, name, options) == cat(source, name, f"quant=q4_0,imatrix=www/{file}")
        assert b"secret" not in run("meta", "-o", options, source).stdout


def test_staging_needs_a_local_overlay(web):
    write_model(Path("www/m.safetensors"))
    url = f"{web}/m.safetensors"
    np.save("new.npy", np.arange(4, dtype="f4"))
    with mounted(url) as root:
        assert "Read-only" in sh(f"cp new.npy {root}/staging/", ok=False).stderr
    with mounted(url, "overlay=mine.zt") as root:
        sh(f"cp new.npy {root}/staging/")
    assert cat(url, "new", "overlay=mine.zt") == np.arange(4, dtype="f4").tobytes()
    assert cat("www/m.safetensors", "new", "overlay=mine.zt")  # it is the same model
    assert "local path" in run("ls", "-o", f"overlay={web}/o.zt", url, status=1).stderr


def test_listing_fetches_only_headers_and_those_of_all_shards_at_once(server):
    write_folder(Path("www/m"), shards=4, size=2 * MIB)
    together = threading.Barrier(4, timeout=TIMEOUT / 4)

    def meet(request):
        if request.name.endswith(".safetensors") and request.span.start == 0:
            together.wait()
    server.fault = meet
    run("ls", f"{server.url}/m/model.safetensors.index.json")
    assert not together.broken and sum(server.sent) < MIB


def test_a_long_header_takes_few_requests(server):
    Path("www/m.gguf").write_bytes(gguf.encode(
        {"w": noise(4 * MIB).view("f4")}, {f"key{i}": "x" * 1000 for i in range(4000)}))
    run("ls", f"{server.url}/m.gguf")
    assert len(server.requests) < 20 and sum(server.sent) < 5 * MIB


def test_reading_fetches_ahead_in_parallel_to_the_end_of_the_tensor_and_no_further(server):
    model = write_model(Path("www/m.safetensors"), size=12 * MIB)
    together = threading.Barrier(4, timeout=TIMEOUT / 4)
    waiting = iter(range(4))
    with mounted(f"{server.url}/m.safetensors") as root:
        server.fault = lambda request: (request.span.start > 15 * MIB
                                        and next(waiting, None) is not None and together.wait() < 0)
        assert (root / "b").read_bytes() == model["b"]
    assert not together.broken and sum(server.sent) < 13 * MIB


def test_converting_a_selection_fetches_only_that(server):
    model = write_model(Path("www/m.safetensors"), size=8 * MIB)
    run("convert", "-o", "only=b", f"{server.url}/m.safetensors", "b.safetensors")
    assert cat("b.safetensors", "b") == model["b"] and sum(server.sent) < 9 * MIB


def test_urls_that_differ_only_in_their_query_are_different_models(server):
    models = [write_model(Path(f"www/{i}"), seed=10 * i) for i in range(2)]
    server.fault = lambda request: request.name == "/get" and request.send_file(
        server.root / request.query["id"], {"ETag": '"same"'})
    for i, model in enumerate(models):
        assert cat(f"{server.url}/get?id={i}", "a") == model["a"]
    assert run("diff", f"{server.url}/get?id=0", f"{server.url}/get?id=1", status=1).stdout


@pytest.mark.parametrize("query", ["X-Amz-Signature={0}", "sv=1&se={0}&sig={0}",
                                   "Expires={0}&Signature={0}&Key-Pair-Id=k"])
def test_a_new_signature_finds_the_cache_and_a_denied_overlay_is_none(server, query):
    model = write_model(Path("www/m.safetensors"))
    server.fault = lambda request: request.name != "/m.safetensors" and request.reply(403)
    for signature in "12":
        server.sent.clear()
        assert cat(f"{server.url}/m.safetensors?{query.format(signature)}", "a") == model["a"]
    assert sum(server.sent) == 1


def test_a_proxy_and_netrc_are_used(server, monkeypatch, home):
    model = write_model(Path("www/m.safetensors"))
    (home / ".netrc").write_text("machine 127.0.0.1 login me password word\n")
    with Server(Path("www")) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert cat(f"{server.url}/m.safetensors", "a") == model["a"]
    assert not server.requests
    sent = {request["headers"]["Authorization"] for request in proxy.requests}
    assert sent == {"Basic " + base64.b64encode(b"me:word").decode()}


def test_progress_shows_on_a_terminal(server):
    write_model(Path("www/m.safetensors"))
    server.fault = lambda request: request.span and len(request.span) > 1 and time.sleep(0.6)
    master, terminal = pty.openpty()
    subprocess.run([ZTFS, "ls", f"{server.url}/m.safetensors"], stdout=subprocess.DEVNULL,
                   stderr=terminal, env={**os.environ, "TERM": "vt100"}, timeout=TIMEOUT,
                   check=True)
    os.close(terminal)
    drawn = os.read(master, 1 << 16)
    os.close(master)
    assert b"fetching [" in drawn and drawn.endswith(b"\r\033[K")


# ---- Secrets ----------------------------------------------------------------------------------

SECRETS = [b"PassSecret", b"QuerySecret", b"hf_TokenSecret", b"AwsSecret"]


def memory_of(pid):
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            start, end = (int(bound, 16) for bound in line.split()[0].split("-"))
            if line.split()[1].startswith("rw") and end - start < 64 * MIB:
                yield os.pread(memory.fileno(), end - start, start)


def test_no_secret_is_in_the_daemon_its_mount_or_the_cache(server, monkeypatch):
    model = write_model(Path("www/m.safetensors"))
    expected = "Basic " + base64.b64encode(b"me:PassSecret@").decode()
    server.fault = lambda request: ((request.headers["Authorization"], request.query)
                                    != (expected, {"k": "QuerySecret"}) and request.reply(401))
    monkeypatch.setenv("HF_TOKEN", "hf_TokenSecret")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "AwsSecret")
    if SANITIZED:  # its library binds symbols late, which saves the registers on the stack
        monkeypatch.setenv("LD_BIND_NOW", "1")
    url = server.url.replace("//", "//me:PassSecret%40@") + "/m.safetensors?k=QuerySecret"
    with mounted(url, f"add={url}") as root:
        assert (root / "a").read_bytes() == model["a"]
        pid = status(root)["pid"]
        seen = [(root / ".ztfs/status").read_bytes(), Path("/proc/self/mountinfo").read_bytes(),
                *(os.getxattr(root / "a", key) for key in os.listxattr(root / "a")),
                Path(f"/proc/{pid}/cmdline").read_bytes(), *memory_of(pid),
                *(path.read_bytes() for path in store().iterdir())]
        assert status(root)["source"] == f"{server.url}/m.safetensors"
        assert "seccomp" in status(root)["confinement"]
        assert "libcurl" not in Path(f"/proc/{pid}/maps").read_text()
    sought = SECRETS[:2] if SANITIZED else SECRETS  # ASan keeps a copy of the environment
    assert [secret for secret in sought if any(secret in text for text in seen)] == []


@pytest.mark.parametrize("user", ["me:PassSecret", "PassSecret", "me:PassSecret/x",
                                  "me:a@PassSecret"])
def test_no_secret_is_in_what_a_command_prints(server, user):
    write_model(Path("www/m.safetensors"))
    Path("www/bad").write_text("no model")
    base = server.url.replace("//", f"//{user}@")
    good, bad, missing = (f"{base}/{name}?k=QuerySecret" for name in ("m.safetensors", "bad", "no"))
    write_model(Path("other.safetensors"), seed=9)
    for command in (["ls", bad], ["ls", missing], ["ls", "--json", good], ["cat", good, "none"],
                    ["id", good], ["verify", good], ["meta", good],
                    ["ls", "-o", f"mix={bad}", good],
                    ["diff", good, "other.safetensors"], ["ls", "-o", f"add={good}", good],
                    ["diff", "--json", "other.safetensors", good], ["set", good, "k", "v"],
                    ["convert", good, "out.zt"], ["verify", "--canonical", good], [good],
                    ["ls", f"s3://{user}@bucket/m"], ["cache"], ["ls", "-o", f"view={good}", good]):
        done = run(*command, status=None)
        assert not any(secret in done.stdout + done.stderr.encode() for secret in SECRETS), command


def test_a_model_cannot_lead_the_fetcher_out_of_its_folder(server):
    write_model(Path("www/outside.safetensors"))
    Path("www/m").mkdir()
    for up in ("../", "%2e%2e/", "..\\\\", "..;/"):
        Path("www/m/i.json").write_text('{"weight_map": {"a": "%soutside.safetensors"}}' % up)
        run("ls", f"{server.url}/m/i.json", status=1)
    assert not any(".." in request["name"] for request in server.requests)


# ---- The cache --------------------------------------------------------------------------------

def test_the_cache_is_private_and_can_be_listed_and_cleared(server):
    assert run("cache").stdout == b"0 B in 0 files\n"
    for name in "xy":
        write_model(Path(f"www/{name}.safetensors"))
        cat(f"{server.url}/{name}.safetensors", "a")
    settle()
    assert not any(path.stat().st_mode & 0o077 for path in [store(), *store().iterdir()])
    rows = run("cache").stdout.decode().splitlines()
    assert [row.split()[-1] for row in rows[1:3]] == [f"{server.url}/{n}.safetensors" for n in "xy"]
    assert rows[1].split()[0].startswith("3.") and rows[1].split()[1:4] == ["MiB", "9.0", "MiB"]
    assert run("cache", "--clear", f"{server.url}/x").stdout.endswith(b" in 1 file\n")
    assert len(entries()) == 1 and "nothing" in run("cache", f"{server.url}/x", status=1).stderr
    (store() / "mine").touch()
    run("cache", "--clear")
    assert os.listdir(store()) == ["mine"]


def test_cachedir_may_be_relative_and_cachesize_evicts_the_oldest(server):
    for name in "xyzx":
        if not Path(f"www/{name}.safetensors").exists():
            write_model(Path(f"www/{name}.safetensors"))
        cat(f"{server.url}/{name}.safetensors", "a", "cachedir=deep/cache,cachesize=8M")
        settle("deep/cache")
    rows = run("cache", "-o", "cachedir=deep/cache").stdout.decode().splitlines()[1:-1]
    assert [row[-13] for row in rows] == ["y", "z", "x"] and not store().exists()
    assert [float(row.split()[0]) >= 3 for row in rows] == [False, True, True]
    Path("file").touch()
    assert "cachedir=" in refusal(f"{server.url}/x.safetensors", "cachedir=file/cache")
