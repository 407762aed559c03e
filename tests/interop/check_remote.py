"""A real S3 server and botocore agree with s3://, and the real client with the tests' Hub."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from fixtures.aws import SETTINGS, Roles, choose_endpoints, write_settings
from fixtures.hub import Hub, digests
from fixtures.remote import cat, files_of, write_folder, write_model
from fixtures.servers import Server, free_port, isolated, running
from interop.check_programs import PREFIX, program
from support import mounted, refusal, run, status

KEYS = {"AWS_ACCESS_KEY_ID": "owner", "AWS_SECRET_ACCESS_KEY": "Owner/Secret+1"}
MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def ask(function, *args):
    script = Path(__file__).with_name("remote_programs.py")
    return json.loads(program("python3", "-I", "-B", script, function, *args))


def identity(name, secret, *actions):
    return {"name": name, "credentials": [{"accessKey": name, "secretKey": secret}],
            "actions": actions}


@pytest.fixture(scope="module")
def seaweed():
    with tempfile.TemporaryDirectory(prefix="ztfs-s3-") as home:
        Path(home, "s3.json").write_text(json.dumps({"identities": [
            identity(*KEYS.values(), "Admin", "Read", "Write", "List"),
            identity("reader", "word", "Read")]}))
        ports = {f"{part}.port{kind}": free_port()
                 for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")}
        command = [shutil.which("weed", path=PREFIX and PREFIX / "bin"), "server", "-s3",
                   "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", f"-dir={home}",
                   f"-s3.config={home}/s3.json", "-s3.port.iceberg=0", "-volume.max=100",
                   "-master.volumeSizeLimitMB=64", f"-filer.localSocket={home}/filer",
                   f"-s3.localSocket={home}/s3", *(f"-{k}={port}" for k, port in ports.items())]
        with running(command, ports["s3.port"], cwd=home, env={"HOME": home}):
            yield f"http://127.0.0.1:{ports['s3.port']}"


@pytest.fixture
def s3(seaweed):
    with isolated():
        os.environ.update(KEYS, AWS_ENDPOINT_URL=seaweed, AWS_EC2_METADATA_DISABLED="true")
        yield


def test_folders_with_odd_keys_and_many_pages_read_from_s3(s3):
    model = write_folder(Path("up/a b=é+~"))
    for i in range(1100):
        Path(f"up/a b=é+~/a{i}.h5").touch()  # which a view leaves out
    ask("upload", "up", "models")
    for path in Path("up").rglob("*.h5"):
        path.unlink()
    with mounted("s3://models/a b=é+~", "view=source") as root:
        assert files_of(root) == files_of(Path("up/a b=é+~"))
    assert cat("s3://models/a b=é+~/model-00002-of-00003.safetensors", "w0") == model["w0"]


def test_s3_checks_the_key_and_a_replaced_object_is_noticed(s3):
    model = write_model(Path("up/m.safetensors"))
    presigned = ask("upload", "up", "second")
    assert cat(presigned, "a") == model["a"]
    with mounted("s3://second/") as root:
        model = write_model(Path("up/m.safetensors"), seed=7)
        ask("upload", "up", "second")
        with pytest.raises(OSError):
            (root / "c").read_bytes()
    assert "no such bucket" in refusal("s3://absent/m.gguf")
    assert "no such file" in refusal("s3://second/m.gguf")

    for key, secret, cause in [("owner", "wrong", "secret of your AWS key is wrong"),
                               ("nobody", "word", "does not know your AWS key"),
                               ("", "", "an AWS key is missing")]:
        os.environ.update(AWS_ACCESS_KEY_ID=key, AWS_SECRET_ACCESS_KEY=secret)
        assert cause in refusal("s3://second/m.safetensors")
    Path("~/.aws").expanduser().mkdir()
    Path("~/.aws/credentials").expanduser().write_text(
        "[default]\naws_access_key_id = reader\naws_secret_access_key = word\n")
    assert cat("s3://second/m.safetensors", "c") == model["c"]  # who may not list


@pytest.mark.parametrize("variables", [
    {}, {"AWS_PROFILE": "work"}, {"AWS_PROFILE": "both", "AWS_DEFAULT_REGION": "ap-south-1"},
    {**KEYS, "AWS_SESSION_TOKEN": "to/k+en=", "AWS_PROFILE": "work"}])
def test_the_key_the_region_and_the_signature_are_botocores(variables):
    with isolated() as home, Server(Path(".")) as server:
        (home / ".aws").mkdir()
        (home / ".aws/credentials").write_text(
            "# keys\r\n[default]\r\naws_access_key_id=A\r\naws_secret_access_key=a=1\r\n"
            "[both]\nAWS_ACCESS_KEY_ID = B\naws_secret_access_key: b\naws_session_token = t\n")
        (home / ".aws/config").write_text(
            "[default]\nregion = eu-west-1\n[profile both]\naws_access_key_id = X\n"
            "aws_secret_access_key = x\n[profile work]\ns3 =\n  addressing_style = path\n"
            "region=us-west-2\naws_access_key_id = W\naws_secret_access_key = w\n")
        os.environ.update(variables, AWS_ENDPOINT_URL=server.url, AWS_EC2_METADATA_DISABLED="true")
        seen = []
        server.fault = lambda request: seen.append(request.path) or request.reply(403)
        run("ls", "s3://bucket/a b/é=+.gguf", status=1)
        headers = [request["headers"] for request in server.requests]
        requests = [(server.url + path, sent["x-amz-date"]) for path, sent in zip(seen, headers)]
        assert len(requests) >= 3
        assert ask("sign", json.dumps(requests)) == [sent["Authorization"] for sent in headers]


def test_the_endpoints_are_botocores():
    cases, ours = [], []
    with isolated() as homes:
        for i, (config, credentials, variables, _) in enumerate(SETTINGS):
            (homes / str(i)).mkdir()
            os.environ["HOME"] = str(homes / str(i))
            write_settings(config, credentials)
            cases.append({"HOME": os.environ["HOME"], **variables})
            ours.append(choose_endpoints(variables).stdout.splitlines())
        assert ask("endpoints", json.dumps(cases)) == ours


@pytest.mark.parametrize("kind", ["web identity", "container"])
def test_botocore_gets_a_roles_key_from_the_same_server_and_signs_alike(kind):
    with isolated(), Roles(lifetime=3600) as roles, Server(Path(".")) as server:
        os.environ.update(roles.variables(kind), AWS_ENDPOINT_URL=server.url,
                          AWS_DEFAULT_REGION="eu-west-1", AWS_EC2_METADATA_DISABLED="true")
        seen = []
        server.fault = lambda request: seen.append(request.path) or request.reply(403)
        run("ls", "s3://bucket/m.gguf", status=1)
        sent = server.requests[0]["headers"]
        roles.expiries.clear()  # so that it gives the same key again
        requests = [(server.url + seen[0], sent["x-amz-date"])]
        assert ask("sign", json.dumps(requests)) == [sent["Authorization"]]
        assert len(roles.requests) == 2


def test_the_real_client_accepts_the_test_hub_and_ztfs_reads_what_it_reads():
    folder = Path(shutil.copytree(ask("download", MODEL), "model"))
    weights = folder / "model.safetensors"
    with isolated(), Hub() as hub:
        os.environ.update(HF_ENDPOINT=hub.url, HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_TELEMETRY="1")
        commit = hub.push(MODEL, folder)
        hub.push("org/gated", folder)
        hub.gated.add("org/gated")
        hub.renamed["org/renamed"] = MODEL

        with mounted(f"hf://{MODEL}", "view=source") as root:
            assert ask("logits_agree", folder, root)
            assert files_of(root) == files_of(folder)
            assert status(root)["remote"]["bytes_fetched"] > weights.stat().st_size

        limits = iter([1])
        hub.fault = lambda request: "cursor" in request.query and setattr(
            hub, "limited", next(limits, 0))
        seen = ask("use_hub", MODEL, hub.member, hub.stranger)
        assert next(limits, None) is None
        assert files_of(Path(seen["snapshot"])) == files_of(folder)
        assert seen["tree"] == [str(path.relative_to(folder)) for path in sorted(folder.rglob("*"))]
        assert seen["metadata"] == [commit, digests(weights.resolve())[1], weights.stat().st_size]
        assert seen["piece"] == weights.read_bytes()[1000:1016].hex()
        assert seen["outcomes"] == [
            "RepositoryNotFoundError", "RevisionNotFoundError", "RemoteEntryNotFoundError",
            "GatedRepoError", "GatedRepoError", "downloaded", "downloaded"]

        run("cache", "--clear")
        os.environ["HF_HUB_OFFLINE"] = "1"
        assert run("id", f"hf://{MODEL}").stdout[:71] == run("id", folder).stdout[:71]
