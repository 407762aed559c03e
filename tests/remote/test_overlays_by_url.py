"""An overlay that lies on a server is checked and read back in few requests."""

from pathlib import Path

import pytest

from fixtures import safetensors, servers
from fixtures.written import cat, commit, failure, history, noise, u8

SOURCE = "m.safetensors"
LAYERS = 1000


@pytest.fixture
def server():
    with servers.isolated(), servers.Server(Path()) as running:
        yield running


def save(head):
    """The small tensors lie far apart, so each would take a request of its own."""
    gap = safetensors.Tensor("U8", (4 << 20,), safetensors.Sparse(4 << 20, {}))
    tensors = {}
    for number in range(LAYERS):
        tensors |= {f"layer.{number}.gap": gap, f"layer.{number}.norm": u8(b"old")}
        if number == 500:
            tensors["head"] = u8(head)
    safetensors.write(SOURCE, tensors)


def test_a_few_samples_are_checked_and_the_head_is_among_them(server):
    save(b"one")
    edits = {f"layer.{number}.norm": u8(b"new") for number in range(LAYERS)} | {"head": u8(b"new")}
    commit(SOURCE, {"x.safetensors": safetensors.encode(edits)})
    assert cat(f"{server.url}/{SOURCE}", "head") == b"new"
    assert len(server.requests) < 250
    save(b"two")
    assert "whose 'head' it would hide" in failure("ls", f"{server.url}/{SOURCE}")


def test_the_history_is_read_without_its_tensors(server):
    safetensors.write(SOURCE, {"w": u8(b"old")})
    commit(SOURCE, {"big": noise(24 << 20), "w": b"one", "later": b"1"})
    url = f"{server.url}/{SOURCE}"
    assert history(url) == history(SOURCE) and cat(url, "w", "at=1") == b"old"
    assert sum(server.sent) < 4 << 20
