"""Writing to a disk that is really full, or really read-only."""

import errno
import json
import os
import subprocess
from pathlib import Path

import pytest

from fixtures import safetensors, zt
from fixtures.written import cat, commit, failure, noise, u8
from support import TIMEOUT, mounted, status


@pytest.fixture
def small_disk():
    disk = Path("disk").absolute()
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], check=True,
                   timeout=TIMEOUT)
    yield disk
    subprocess.run(["umount", "-l", disk], check=True, timeout=TIMEOUT)


def test_a_full_disk_fails_a_commit_and_gets_its_space_back(small_disk):
    model = small_disk / "m.zt"
    before = zt.write(model, {"w": zt.dense(b"old")}).read_bytes()
    (small_disk / "ballast").write_bytes(bytes(400_000))
    blocks = model.stat().st_blocks
    with mounted(model) as root:
        with pytest.raises(OSError) as caught:
            (root / "staging/v").write_bytes(noise(400_000))
        assert caught.value.errno == errno.ENOSPC
        assert model.read_bytes() == before and model.stat().st_blocks == blocks
        assert (root / "w").read_bytes() == b"old"

        (small_disk / "ballast").unlink()
        (root / "staging/v").write_bytes(noise(400_000))
    assert cat(model, "v") == noise(400_000)


def test_a_full_disk_fails_convert_and_repair_without_loss(small_disk):
    model = small_disk / "m.zt"
    before = zt.write(model, {"w": zt.dense(b"old")}).read_bytes()
    safetensors.write("large.safetensors", {"w": u8(noise(2 << 20))})
    for flag in "--align=4K", "--zstd", "--shard-size=1":
        assert "No space left" in failure("convert", flag, "large.safetensors", model)
    model.write_bytes(before + noise(600_000))
    assert f"truncate -s {len(before)}" in failure("repair", model)
    assert model.read_bytes() == before + noise(600_000) and os.listdir(small_disk) == ["m.zt"]


def test_a_read_only_disk_names_the_way_out(small_disk):
    sources = [zt.write(small_disk / "m.zt", {}),
               safetensors.write(small_disk / "m.safetensors", {})]
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True, timeout=TIMEOUT)
    for source in sources:
        with mounted(source) as root:
            with pytest.raises(OSError) as caught:
                (root / "staging/w").write_bytes(b"new")
            assert caught.value.errno == errno.EROFS and "overlay=" in json.dumps(status(root))
        option = f"overlay={source.name}.changes"
        commit(source, {"w": b"new"}, option)
        assert cat(source, "w", option) == b"new"


@pytest.mark.parametrize("output", ["earlier.safetensors", "new.gguf", "out/"])
def test_a_full_disk_fails_an_export_and_harms_no_earlier_file(small_disk, output):
    safetensors.write_sharded("m", {name: safetensors.Tensor("I8", (600_000,), noise(600_000))
                                    for name in "ab"})
    (small_disk / "earlier.safetensors").write_text("earlier")
    free = os.statvfs(small_disk).f_bfree
    assert "No space left" in failure("convert", "m", f"{small_disk}/{output}")
    assert os.listdir(small_disk) == ["earlier.safetensors"]
    assert (small_disk / "earlier.safetensors").read_text() == "earlier"
    assert os.statvfs(small_disk).f_bfree == free
