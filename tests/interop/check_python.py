"""The Python module works with the real torch, safetensors, transformers and S3."""

from pathlib import Path

import numpy as np
import pytest

from fixtures import safetensors
from fixtures.servers import Server, free_port, isolated
from interop.check_programs import program
from interop.check_remote import ask, s3, seaweed  # noqa: F401
from support import BUILD, run

PROGRAMS = Path(__file__).with_name("python_programs.py")


@pytest.fixture(autouse=True)
def package(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")


def test_safetensors_scripts_torch_types_data_loaders_and_transformers():
    with isolated(), Server(Path(".")) as server:
        program("python3", "-B", "-P", PROGRAMS, "in_one_process", server.url)


def test_each_rank_of_torchrun_fetches_little_more_than_its_half(s3):  # noqa: F811
    rng = np.random.default_rng(1)
    local = safetensors.write("up/m.safetensors", {
        f"w{i}": rng.standard_normal((4096, 2048), np.float32) for i in range(4)})
    ask("upload", "up", "ranks")
    program("torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", "--local-addr=127.0.0.1",
            f"--master-port={free_port()}", PROGRAMS, "load_own_rows", "s3://ranks/m.safetensors",
            local)
    for rank in range(2):
        total = run("cache", "-o", f"cachedir=cache-{rank}").stdout.splitlines()[-1].split()
        assert total[1] == b"MiB" and 0.49 < float(total[0]) * 2**20 / local.stat().st_size < 0.58
