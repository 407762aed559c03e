"""What a real S3 server will not do on request. tests/interop/check_remote.py has the rest."""
import os
import time
from pathlib import Path

import pytest

from fixtures.aws import SETTINGS, Roles, choose_endpoints, write_settings
from fixtures.remote import cat, write_model
from fixtures.servers import Server, isolated
from support import mounted, refusal


@pytest.fixture
def store():
    with isolated(), Server(Path("www")) as server:
        os.environ.update(AWS_ENDPOINT_URL_S3=server.url, AWS_ACCESS_KEY_ID="id\n",
                          AWS_SECRET_ACCESS_KEY="AwsSecret")
        server.model = write_model(Path("www/bucket/m.safetensors"))
        server.fault = denied_listing
        yield server


def error(code):
    return f"<Error><Code>{code}</Code><Token>AwsSecret</Token></Error>".encode()


def denied_listing(request):
    return "list-type" in request.query and request.reply(403, error("AccessDenied"))


def credential(request):
    return request["headers"]["Authorization"].split("Credential=")[1].split("/")


@pytest.mark.parametrize("status", [301, 307, 400])
def test_a_bucket_in_another_region_is_signed_for_anew(store, status):
    def redirect(request):
        if "/eu-north-1/" in request.headers["Authorization"]:
            return denied_listing(request)
        return request.reply(status, error("PermanentRedirect"),
                             {"x-amz-bucket-region": "eu-north-1", "Location": "/elsewhere"})
    store.fault = redirect
    assert cat("s3://bucket/m.safetensors", "b") == store.model["b"]
    assert [credential(request)[2] for request in store.requests].count("us-east-1") == 1


def test_a_mount_follows_a_key_that_is_renewed_in_its_file(store):
    del os.environ["AWS_ACCESS_KEY_ID"]
    os.environ["AWS_SHARED_CREDENTIALS_FILE"] = "keys"
    Path("keys").write_text("[default]\naws_access_key_id=old\naws_secret_access_key=s\n")
    with mounted("s3://bucket/m.safetensors") as root:
        Path("keys").write_text("[default]\naws_access_key_id=new\naws_secret_access_key=s\n")
        assert (root / "c").read_bytes() == store.model["c"]
    assert [credential(store.requests[i])[0] for i in (0, -1)] == ["old", "new"]


@pytest.mark.parametrize("status, body, cause", [
    (400, error("ExpiredToken"), "has expired"),
    (403, error("RequestTimeTooSkewed"), "clock"),
    (400, error("Strange"), "answers Strange"),
    (200, b"<html>log in</html>", "not S3's listing"),
    (200, b"<!DOCTYPE a [<!ENTITY b 'c'>]><ListBucketResult/>", "not S3's listing"),
    (200, b"<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>again"
          b"</NextContinuationToken></ListBucketResult>", "does not end"),
])
def test_a_refusal_is_explained_in_ztfs_own_words(store, status, body, cause):
    store.fault = lambda request: request.reply(status, body)
    message = refusal("s3://bucket/m.safetensors")
    assert cause in message and "Secret" not in message


def test_wrong_settings_are_named(store):
    for name, value, cause in [("AWS_SECRET_ACCESS_KEY", "", "has no secret"),
                               ("AWS_ENDPOINT_URL_S3", "ftp://127.0.0.1", "no HTTP or HTTPS URL"),
                               ("AWS_PROFILE", "absent", "no AWS profile")]:
        os.environ[name] = value
        assert cause in refusal("s3://bucket/m.safetensors")
    assert not store.requests


@pytest.mark.parametrize("config, credentials, variables, wanted", SETTINGS + [
    ("\ufeff[default]\ns3 =\n  endpoint_url = http://s3\n", "", {"AWS_REGION": "r"},
     ["http://s3", "", "r"])])
def test_the_endpoint_and_the_region_are_found(config, credentials, variables, wanted):
    with isolated():
        write_settings(config, credentials)
        assert choose_endpoints(variables).stdout.splitlines() == wanted


@pytest.mark.parametrize("config, variables, cause", [
    ("[default]\nservices = s\n", {}, "[services s]"),
    ("[default]\nservices = s\n[services s]\ns3 =\nendpoint_url = http://s3\n", {}, "indented"),
    ("[default]\nendpoint_url\n", {}, "config: line 2"),
    ("endpoint_url = http://s3\n", {}, "before any [section]"),
    ("[default]\n[default]\n", {}, "repeats a section"),
    ("", {"AWS_CONTAINER_CREDENTIALS_FULL_URI": "http://127.invalid:80/"}, "must use HTTPS")])
def test_settings_that_could_mislead_are_refused(config, variables, cause):
    with isolated():
        write_settings(config)
        done = choose_endpoints(variables)
        assert done.returncode == 1 and cause in done.stderr


def test_the_region_may_be_in_an_error_and_aws_chunked_is_no_compression(store):
    def answer(request):
        if "/eu-north-1/" not in request.headers["Authorization"]:
            return request.reply(400, b"<Error><Region>eu-north-1</Region></Error>")
        return denied_listing(request) or request.send_file(store.file(request),
                                                            {"Content-Encoding": "aws-chunked"})
    store.fault = answer
    assert cat("s3://bucket/m.safetensors", "b") == store.model["b"]


@pytest.mark.parametrize("kind", ["web identity", "container"])
def test_the_key_of_a_role_is_renewed_before_it_expires(store, kind):
    with Roles(lifetime=4) as roles:
        os.environ.update(roles.variables(kind))
        assert cat("s3://bucket/m.safetensors", "a") == store.model["a"] and not roles.requests
        del os.environ["AWS_ACCESS_KEY_ID"]
        with mounted("s3://bucket/m.safetensors") as root:
            roles.token.write_text("second")
            time.sleep(max(0, max(roles.expiries.values()) - 1.9 - time.time()))
            before = set(roles.expiries)
            assert (root / "c").read_bytes() == store.model["c"]
        assert {credential(request)[0] for request in store.requests} - before - {"id"}
        assert store.requests[-1]["headers"]["x-amz-security-token"] == "session"
        roles.fault = lambda request: request.reply(307, headers={"Location": store.url})
        store.requests.clear()
        assert "cannot get the key" in refusal("s3://bucket/m.safetensors") and not store.requests
