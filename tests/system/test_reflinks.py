"""Staging on filesystems that share blocks between files."""

import os
import subprocess
from pathlib import Path

import pytest

from fixtures import safetensors, zt
from fixtures.disks import bytes_written
from fixtures.pages import loop_mounted
from fixtures.written import cat, commit, noise, u8
from support import TIMEOUT, mounted, run

SIZE = (24 << 20) + 1234  # it ends within a block
LITTLE = 4 << 20


@pytest.fixture(params=["xfs", "btrfs"])
def disk(request):
    with loop_mounted(request.param) as root:
        yield root


def patch(root, expected, offset):
    """Changes 4 KiB of the tensor w, and of the bytes that it should have."""
    page = noise(4096, seed=offset)
    expected[offset:offset + len(page)] = page
    with open(root / "staging/w", "r+b") as file:
        file.seek(offset)
        file.write(page)


def test_a_new_file_is_written_once(disk):
    before = bytes_written(disk)
    with mounted(disk / "m.zt", "create") as root, open(root / "staging/w", "wb") as file:
        file.write(noise(SIZE))
        file.flush()
        os.fsync(file.fileno())
    assert SIZE <= bytes_written(disk) - before < SIZE + LITTLE
    assert cat(disk / "m.zt", "w") == noise(SIZE)


def test_patches_write_little_even_when_they_compact(disk):
    model, expected = disk / "m.zt", bytearray(noise(SIZE))
    commit(model, {"w": noise(SIZE)}, "create")
    with mounted(model) as root, open(root / "w", "rb") as earlier:
        for offset in 0, 12345, 1 << 20, 5 << 20, SIZE - 4096:
            before = bytes_written(disk)
            patch(root, expected, offset)
            assert bytes_written(disk) - before < LITTLE
            assert (root / "w").read_bytes() == expected
        assert earlier.read() == noise(SIZE)
    assert model.stat().st_size < 5 * SIZE
    run("verify", model)


def test_an_unaligned_tensor_is_written_by_its_first_patch_alone(disk):
    model = safetensors.write(disk / "m.safetensors", {"w": u8(noise(SIZE))})
    original, expected = model.read_bytes(), bytearray(noise(SIZE))
    with mounted(model) as root:
        for offset, limit in (100, SIZE + LITTLE), (1 << 20, LITTLE):
            before = bytes_written(disk)
            patch(root, expected, offset)
            assert bytes_written(disk) - before < limit
    assert cat(model, "w") == expected and model.read_bytes() == original


def test_a_source_on_another_filesystem_is_copied(disk):
    model, expected = zt.write("m.zt", {"w": zt.dense(noise(SIZE))}), bytearray(noise(SIZE))
    option = f"overlay={disk}/changes.zt"
    with mounted(model, option) as root:
        patch(root, expected, 100)
    assert cat(model, "w", option) == expected


def test_cutting_a_tensor_short_keeps_its_start(disk):
    commit(disk / "m.zt", {"w": noise(SIZE)}, "create")
    with mounted(disk / "m.zt") as root:
        os.truncate(root / "staging/w", SIZE // 2)
    assert cat(disk / "m.zt", "w") == noise(SIZE)[:SIZE // 2]


def test_a_closed_patch_survives_a_power_cut(disk):
    """The image holds only what the filesystem has sent to its disk."""
    expected = bytearray(noise(SIZE))
    with mounted(disk / "m.zt", "create") as root:
        (root / "staging/w").write_bytes(expected)
        patch(root, expected, 5 << 20)
        subprocess.run(["cp", "--sparse=always", disk.parent / "image", "cut"], check=True,
                       timeout=TIMEOUT)
    subprocess.run(["umount", disk], check=True, timeout=TIMEOUT)
    subprocess.run(["mount", "-o", "loop", Path("cut"), disk], check=True, timeout=TIMEOUT)
    assert cat(disk / "m.zt", "w") == expected
    run("verify", disk / "m.zt")
