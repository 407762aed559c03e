"""These tests need root. They run in a mount namespace of their own, and change no machine."""

import ctypes
import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import BUILD

CLONE_NEWNS = 0x20000
DEVICES = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9),
           "tty": (5, 0), "fuse": (10, 229)}
LOOP_DEVICES = 256


def mount(*arguments):
    subprocess.run(["mount", "--no-mtab", *map(str, arguments)], check=True)


def make_device(folder, name):
    os.mknod(Path(folder, name), stat.S_IFCHR, os.makedev(*DEVICES[name]))
    os.chmod(Path(folder, name), 0o666)


def replace_dev():
    with tempfile.TemporaryDirectory() as dev:
        mount("-t", "tmpfs", "-o", "mode=755", "dev", dev)
        for name in DEVICES:
            make_device(dev, name)
        os.mknod(Path(dev, "loop-control"), stat.S_IFCHR | 0o600, os.makedev(10, 237))
        for number in range(LOOP_DEVICES):
            os.mknod(Path(dev, f"loop{number}"), stat.S_IFBLK | 0o600, os.makedev(7, number))
        for name in ("pts", "shm"):
            Path(dev, name).mkdir()
        mount("--rbind", "/dev/pts", f"{dev}/pts")
        Path(dev, "fd").symlink_to("/proc/self/fd")
        Path(dev, "ptmx").symlink_to("pts/ptmx")
        mount("--move", dev, "/dev")


def forget_other_mounts():
    """A copy of someone's FUSE mount here would keep its daemon from ending."""
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, point, kind, *_ = line.split(" ")
        if kind == "fuse.ztfs":
            subprocess.run(["umount", "-lnci", point.encode().decode("unicode_escape")])


@pytest.fixture(scope="session", autouse=True)
def own_namespace():
    """/dev/fuse is open to all here, as on most machines, and ztfs is in /usr/local/bin."""
    assert os.geteuid() == 0, "`make test-system` needs root"
    libc = ctypes.CDLL(None, use_errno=True)
    assert libc.unshare(CLONE_NEWNS) == 0, os.strerror(ctypes.get_errno())
    mount("--make-rprivate", "/")
    forget_other_mounts()
    replace_dev()
    for folder in ("/run", "/usr/local/bin"):
        mount("-t", "tmpfs", "-o", "mode=755", "scratch", folder)
    shutil.copy(BUILD / "ztfs", "/usr/local/bin")


@pytest.fixture(autouse=True)
def open_to_others(own_directory, no_sanitizer_reports):
    own_directory.chmod(0o755)
    os.chmod(os.environ["ZTFS_REPORTS"], 0o1777)
    mask = os.umask(0o022)
    yield
    os.umask(mask)
    Path("/dev/fuse").unlink(missing_ok=True)
    make_device("/dev", "fuse")
