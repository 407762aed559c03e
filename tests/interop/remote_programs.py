"""botocore and huggingface_hub, for check_remote.py. Usage: FUNCTION ARGUMENT...; prints JSON."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import botocore.session
import huggingface_hub
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.configprovider import ConfiguredEndpointProvider
from huggingface_hub.errors import HfHubHTTPError


def s3_client() -> Any:
    assert os.environ["AWS_ENDPOINT_URL"].startswith("http://127.0.0.1:")
    return botocore.session.get_session().create_client("s3", "us-east-1", config=Config(
        signature_version="s3v4", request_checksum_calculation="when_required"))


def upload(folder: str, bucket: str) -> str:
    """Returns a presigned URL of the first shard."""
    client = s3_client()
    if bucket not in [found["Name"] for found in client.list_buckets()["Buckets"]]:
        client.create_bucket(Bucket=bucket)
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    keys = [str(path.relative_to(folder)) for path in files]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path, key: client.put_object(
            Bucket=bucket, Key=key, Body=path.read_bytes()), files, keys))
    shard = next(key for key in keys if key.endswith(".safetensors"))
    return client.generate_presigned_url("get_object", {"Bucket": bucket, "Key": shard})


def sign(requests: str) -> list[str]:
    """The Authorization header of each (URL, time), with the key and region that botocore finds."""
    session = botocore.session.get_session()
    key = session.get_credentials().get_frozen_credentials()
    signer = S3SigV4Auth(key, "s3", session.get_config_variable("region"))
    headers = []
    for url, time in json.loads(requests):
        request = AWSRequest("GET", url)
        request.context["timestamp"] = time
        signer._modify_request_before_signing(request)
        text = signer.string_to_sign(request, signer.canonical_request(request))
        signer._inject_signature_to_request(request, signer.signature(text, request))
        headers.append(request.headers["Authorization"])
    return headers


def endpoints(cases: str) -> list[list[str]]:
    """Those of S3 and STS, and the region, for each set of variables. It makes no client."""
    found = []
    for variables in json.loads(cases):
        with mock.patch.dict(os.environ, variables, clear=True):
            session = botocore.session.get_session()
            ignored = session.get_config_variable("ignore_configured_endpoint_urls")
            urls = [not ignored and ConfiguredEndpointProvider(
                session.full_config, session.get_scoped_config(), service).provide()
                for service in ("s3", "sts")]
            found.append([value or "" for value in (*urls, session.get_config_variable("region"))])
    return found


def download(name: str) -> str:
    return huggingface_hub.snapshot_download(
        name, allow_patterns=["*.json", "*.txt", "model.safetensors"], token=False)


def use_hub(name: str, member: str, stranger: str) -> dict[str, Any]:
    """What the real client makes of the test Hub."""
    assert os.environ["HF_ENDPOINT"].startswith("http://127.0.0.1:")

    def outcome(repository: str, file: str = "config.json", **options: Any) -> str:
        try:
            huggingface_hub.hf_hub_download(repository, file, **options)
        except HfHubHTTPError as error:
            return type(error).__name__
        return "downloaded"

    metadata = huggingface_hub.get_hf_file_metadata(
        huggingface_hub.hf_hub_url(name, "model.safetensors"))
    with huggingface_hub.HfFileSystem().open(f"{name}/model.safetensors") as file:
        file.seek(1000)
        piece = file.read(16)
    return {
        "snapshot": huggingface_hub.snapshot_download(name),
        "tree": [entry.path for entry in huggingface_hub.list_repo_tree(name, recursive=True)],
        "metadata": [metadata.commit_hash, metadata.etag, metadata.size],
        "piece": piece.hex(),
        "outcomes": [outcome("org/absent"), outcome(name, revision="absent"),
                     outcome(name, "absent"), outcome("org/gated"),
                     outcome("org/gated", token=stranger), outcome("org/gated", token=member),
                     outcome("org/renamed")]}


def logits_agree(folder: str, mount: str) -> bool:
    import torch
    import transformers
    ids = torch.tensor([[101, 7592, 2088, 102]])
    a, b = (transformers.AutoModel.from_pretrained(path)(ids).last_hidden_state
            for path in (folder, mount))
    return torch.equal(a, b)


print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
