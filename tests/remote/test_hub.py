"""hf:// against a Hub on loopback."""
import hashlib
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from fixtures import pytorch, safetensors
from fixtures.hub import Hub, digests
from fixtures.remote import (MIB, cat, copies, entries, files_of, noise, settle, store,
                             write_folder, write_model)
from fixtures.servers import isolated
from support import mounted, refusal, run, status


@pytest.fixture
def hub():
    with isolated(), Hub() as made:
        os.environ["HF_ENDPOINT"] = made.url + "/"
        made.model = write_folder(Path("v1"))
        made.commit = made.push("org/m", Path("v1"))
        yield made


def resolves(hub):
    return [request for request in hub.requests if "/resolve/" in request["name"]]


def test_a_repository_mounts_as_its_folder_with_one_signed_url_for_each_file(hub):
    with mounted("hf://org/m", "view=source") as root:
        assert files_of(root) == files_of(Path("v1"))
        assert status(root)["source"] == "hf://org/m/model.safetensors.index.json"
    large = [request for request in resolves(hub) if request["name"].endswith(".safetensors")]
    assert len(large) == 3 and not any(request["span"] for request in large)
    assert all(hub.commit in request["name"] for request in resolves(hub))


@pytest.mark.parametrize("name, revision", [
    ("hf://org/n@dev/deep/x.safetensors", "dev"), ("hf://models/org/n/deep/", "main"),
    ("hf://datasets/org/n@refs/pr/3/deep", "refs/pr/3"), ("HF://org/n@a%2Fb/deep", "a/b"),
    ("hf://old/name/deep/x.safetensors", "main")])
def test_names_have_types_revisions_and_paths(hub, name, revision):
    model = write_model(Path("n/deep/x.safetensors"))
    hub.push("org/n", Path("n"), revision)
    hub.renamed["old/name"] = "org/n"
    assert cat(name, "b") == model["b"]


def test_a_mount_stays_at_its_commit_and_a_new_commit_reuses_unchanged_files(hub):
    with mounted("hf://org/m") as root:
        new = write_folder(Path("v2"), seed=50)
        shutil.copy("v1/model-00001-of-00003.safetensors", "v2")
        hub.push("org/m", Path("v2"))
        assert all((root / name).read_bytes() == hub.model[name] for name in ("w0", "w2"))
        assert cat("hf://org/m", "w2") == new["w2"]
        hub.cdn.sent.clear()
        assert cat("hf://org/m", "w0") == hub.model["w0"] and sum(hub.cdn.sent) == 0
        del hub.revisions["org/m"][hub.commit]
        hub.cdn.expire()
        with pytest.raises(OSError):
            (root / "w1").read_bytes()


def test_the_https_url_of_a_file_is_signed_for_all_ranges_too(hub):
    model = write_model(Path("n/x.safetensors"), size=8 * MIB)
    hub.push("org/n", Path("n"))
    assert cat(f"{hub.url}/org/n/resolve/main/x.safetensors", "b") == model["b"]
    assert sum(request["name"].endswith("x.safetensors") for request in hub.requests) == 2


def test_an_expired_url_is_renewed_and_a_rate_limit_waited_out(hub):
    with mounted("hf://org/m") as root:
        hub.cdn.expire()
        hub.limited = 1
        assert (root / "w1").read_bytes() == hub.model["w1"]
        assert hub.limited == 0 and status(root)["remote"]["retries"] >= 2
    hub.cdn.fault = lambda request: request.reply(403)
    assert "HTTP 403" in run("cat", "hf://org/m", "w2", status=1).stderr


@pytest.mark.parametrize("place", ["HF_TOKEN", "HF_TOKEN_PATH", "HF_HOME", "default"])
def test_the_token_is_found_and_goes_to_the_hub_alone(hub, place):
    hub.private.add("org/m")
    folder = Path(os.environ["XDG_CACHE_HOME"], "huggingface") if place == "default" else Path("hf")
    folder.mkdir(parents=True)
    (folder / "token").write_text(f" {hub.member}\r\n")
    values = {"HF_TOKEN": hub.member + "\n", "HF_TOKEN_PATH": "hf/token"}
    os.environ[place] = values.get(place, "hf")
    assert cat("hf://org/m", "w1") == hub.model["w1"]
    assert not any(request["headers"]["Authorization"] for request in hub.cdn.requests)
    kept = b"".join(path.read_bytes() for path in store().iterdir())
    assert hub.member.encode() not in kept and b"Signature" not in kept
    os.environ["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "yes"
    assert "token is missing" in refusal("hf://org/m")


def test_the_token_does_not_follow_a_link_to_a_page_elsewhere(hub):
    os.environ["HF_TOKEN"] = hub.member
    hub.cdn.fault = lambda request: request.reply(200, b"[]")
    hub.fault = lambda request: "/tree/" in request.name and request.reply(
        200, b"[]", {"Link": f'<{hub.cdn.url}/more>; rel="next"'})
    assert "empty" in refusal("hf://org/m")
    assert [request["headers"]["Authorization"] for request in hub.cdn.requests] == [None]


@pytest.mark.parametrize("name, token, cause", [
    ("org/absent", "", "the name is wrong, or the model is private and a token is missing"),
    ("org/absent", "hf_MemberSecret", "the name is wrong, or your token may not see"),
    ("org/gated", "", "gated, and a token is missing"),
    ("org/gated", "hf_StrangerSecret", "gated, and your token has no access"),
    ("org/m", "hf_RevokedSecret", "refused your token"),
    ("org/m@absent", "", "no such branch"),
    ("org/m/absent", "", "no such file"),
    ("buckets/org/m", "", "buckets are not supported"),
    ("gpt2", "", "write hf://ORG/NAME"),
    ("../api", "", "write hf://ORG/NAME"),
])
def test_what_cannot_mount_says_why_in_one_line(hub, name, token, cause):
    hub.push("org/gated", Path("v1"))
    hub.gated.add("org/gated")
    os.environ["HF_TOKEN"] = token
    message = refusal(f"hf://{name}")
    assert cause in message and "Secret" not in message


@pytest.mark.parametrize("how", ["gone", "HF_HUB_OFFLINE"])
def test_what_is_cached_reads_offline(hub, how):
    hub.push("org/never", Path("v1"))
    cat("hf://org/m", "w1")
    hub.requests.clear()
    if how == "gone":
        hub.server_close()
    os.environ[how] = "On"
    assert cat("hf://org/m", "w1") == hub.model["w1"]
    assert ("network is down" if how == "gone" else how) in refusal("hf://org/never")
    assert not hub.requests


def test_files_in_the_clients_own_cache_are_used_as_they_are(hub):
    repository = Path(os.environ["XDG_CACHE_HOME"], "huggingface/hub/models--org--m")
    shutil.copytree("v1", repository / "snapshots" / hub.commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(hub.commit)
    assert cat("hf://org/m", "w1") == hub.model["w1"]
    assert not resolves(hub) and entries() == []
    run("cache", "--clear")
    hub.server_close()
    with mounted("hf://org/m", "view=source") as root:
        assert files_of(root) == files_of(Path("v1"))


def test_a_file_that_becomes_whole_must_have_its_sha256(hub):
    model = write_model(Path("n/model.safetensors"))
    hub.push("org/n", Path("n"))
    path = Path("n/model.safetensors").resolve()
    digests(path)
    sound = path.read_bytes()
    path.write_bytes(sound[:5 * MIB] + b"\0" + sound[5 * MIB + 1:])
    assert "SHA-256" in run("convert", "hf://org/n", "out.safetensors", status=1).stderr
    assert not Path("out.safetensors").exists() and entries() == []
    settle()
    path.write_bytes(sound)
    run("convert", "hf://org/n", "out.safetensors")
    assert cat("out.safetensors", "b") == model["b"]


@pytest.mark.parametrize("page", [b"", b"<html>", b'[{"path": 1}]',
                                  b'[{"type": "file", "path": "m.gguf", "size": -1}]'])
def test_a_reply_that_is_no_listing_is_refused(hub, page):
    hub.fault = lambda request: "/tree/" in request.name and request.reply(200, page)
    assert "not the Hub's listing" in refusal("hf://org/m")


def test_a_commit_may_have_64_digits(hub):
    hub.commit_hash = hashlib.sha256
    commit = hub.push("org/m", Path("v1"))
    assert cat("hf://org/m", "w1") == cat(f"hf://org/m@{commit}", "w1") == hub.model["w1"]


def test_a_mount_follows_a_token_that_is_renewed_in_its_file(hub):
    hub.private.add("org/m")
    os.environ["HF_TOKEN_PATH"] = "token"
    Path("token").write_text(hub.member)
    with mounted("hf://org/m") as root:
        hub.member = "hf_NextSecret"
        Path("token").write_text(hub.member)
        hub.cdn.expire()
        assert (root / "w1").read_bytes() == hub.model["w1"]


@pytest.mark.parametrize("code", [400, 404, 503, 618])
def test_any_failure_of_a_signed_url_gets_a_new_one(hub, code):
    with mounted("hf://org/m") as root:
        hub.cdn.fault = lambda request: request.query["Expires"] == "0" and request.reply(code)
        hub.cdn.expire()
        assert (root / "w1").read_bytes() == hub.model["w1"]


@pytest.mark.parametrize("out, traffic", [("out.safetensors", 1.1), ("out.zt", 2.1)])
def test_a_file_larger_than_the_cache_is_still_checked(hub, out, traffic):
    arrays = {f"t{i:02}": noise(4 * MIB, i) for i in reversed(range(20))}
    Path("n").mkdir()
    path = Path("n/model.safetensors").resolve()
    path.write_bytes(sound := safetensors.encode(arrays))
    hub.push("org/n", Path("n"))
    command = "convert", "-o", "cachesize=1M", "hf://org/n", out
    run(*command)
    assert sum(hub.cdn.sent) <= traffic * len(sound)
    assert all(cat(out, name) == arrays[name].tobytes() for name in ("t00", "t07", "t19"))
    settle()
    run("cache", "--clear")
    Path(out).unlink()
    path.write_bytes(sound[:5 * MIB] + b"\0" + sound[5 * MIB + 1:])
    assert "SHA-256" in run(*command, status=1).stderr and not Path(out).exists()


def test_verify_finds_a_harmful_pickle_without_fetching_its_tensors(hub):
    write_model(Path("n/model.safetensors"))
    state = {"w": pytorch.tensor(np.ones(8 * MIB, "f4")),
             "x": pytorch.Call(pytorch.Global("posix", "system"), ("true",))}
    Path("n/optimizer.pt").write_bytes(pytorch.save(state))
    hub.push("org/n", Path("n"))
    assert "optimizer.pt: unsafe to unpickle" in run("verify", "hf://org/n", status=1).stderr
    assert sum(hub.cdn.sent) < 8 * MIB


def test_verify_checks_a_cached_file_against_its_sha256(hub):
    model = write_model(Path("n/model.safetensors"))
    commit = hub.push("org/n", Path("n"))
    run("verify", "hf://org/n")
    assert sum(hub.cdn.sent) < MIB
    run("verify", "--deep", "hf://org/n")
    settle()
    with copies()[0].open("r+b") as copy:
        os.pwrite(copy.fileno(), b"\0", 5 * MIB)
    run("verify", "hf://org/n")
    assert copies()[0].read_bytes() == Path("n/model.safetensors").read_bytes()
    assert cat("hf://org/n", "b") == model["b"]

    theirs = Path(os.environ["XDG_CACHE_HOME"], "huggingface/hub/models--org--n/snapshots", commit)
    write_model(theirs / "model.safetensors", seed=9)
    assert "SHA-256" in run("verify", "hf://org/n", status=1).stderr
