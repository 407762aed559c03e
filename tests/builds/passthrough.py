"""-o passthrough, as root, in the build that `make new-fuse` makes."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from fixtures import pytorch, safetensors
from fixtures.servers import isolated, nginx
from support import TIMEOUT, ZTFS, eventually, mount_point, mounted, run, status

COUNT = 300_001
OPTIONS = "view=source,passthrough"


def write(folder=".", b=2):
    return safetensors.write(Path(folder, "m.safetensors"), {
        name: np.full(COUNT, value, "f4") for name, value in {"a": 1, "b": b, "c": 3}.items()})


def bytes_with(b):
    Path(f"with-{b}").mkdir()
    return write(f"with-{b}", b).read_bytes()


def route(root, kind):
    return status(root)["reading"]["files"][kind]


def test_an_unchanged_file_never_reaches_the_server():
    source = write()
    wanted = source.read_bytes()
    with mounted(source, OPTIONS) as root, ThreadPoolExecutor(8) as pool:
        file = root / source.name
        assert all(pool.map(lambda _: file.read_bytes() == wanted, range(200)))
        assert np.memmap(file, "u1", "c").tobytes() == wanted
        with pytest.raises(OSError):
            open(file, "r+b")
        counters = status(root)["counters"]
        assert (counters["reads"], counters["passthrough_opens"]) == (0, 201)
        assert route(root, "unchanged")["path"] == "passthrough"


def test_many_models_pass_through_too():
    for name in ("all/one", "all/two"):
        Path(name).mkdir(parents=True)
        source = write(name)
    with mounted("all", f"all,{OPTIONS}") as root:
        assert (root / "two/m.safetensors").read_bytes() == source.read_bytes()
        assert status(root)["counters"]["reads"] == 0


def test_a_remote_file_passes_through_once_it_is_whole():
    Path("www").mkdir()
    wanted = write("www").read_bytes()
    with isolated(), nginx(Path("www")) as url:
        with mounted(f"{url}/m.safetensors", OPTIONS) as root:
            file = root / "m.safetensors"
            assert file.read_bytes() == wanted
            assert "not all in the cache" in route(root, "unchanged")["why"]
            eventually(lambda: file.read_bytes() == wanted
                       and route(root, "unchanged")["path"] == "passthrough")
        with mounted(f"{url}/m.safetensors", OPTIONS) as root, \
                open(root / "m.safetensors", "rb") as file:
            run("cache", "--clear")
            assert file.read() == np.memmap(file, "u1", "r").tobytes() == wanted
            assert status(root)["counters"]["reads"] == 0


def test_an_open_file_keeps_its_bytes_through_commits():
    source = write()
    with mounted(source, f"{OPTIONS},edit") as root:
        for old, new in [(2, 4), (4, 5)]:
            with open(root / source.name, "rb") as file:
                (root / "staging/b").write_bytes(np.full(COUNT, new, "f4").tobytes())
                assert file.read() == bytes_with(old)
        assert (root / source.name).read_bytes() == bytes_with(5)
        assert status(root)["counters"]["passthrough_opens"] == 1


def test_verification_comes_first():
    content = bytearray(pytorch.save({"w": pytorch.tensor(np.ones(COUNT, "f4"), "float32")}))
    content[len(content) // 2] ^= 1
    Path("m.pt").write_bytes(content)
    with mounted("m.pt", OPTIONS) as root, pytest.raises(OSError, match="Input/output"):
        open(root / "m.pt", "rb")
    with mounted("m.pt", f"{OPTIONS},verify=off") as root:
        assert (root / "m.pt").read_bytes() == content


def test_each_open_checks_the_source():
    source = write()
    with mounted(source, OPTIONS) as root, open(root / source.name, "rb"):
        os.truncate(source, 100)
        with pytest.raises(OSError, match="Input/output"):
            open(root / source.name, "rb")


def test_a_source_that_has_grown_is_read_as_usual():
    source = write()
    wanted = source.read_bytes()
    with mounted(source, OPTIONS) as root:
        os.truncate(source, len(wanted) + 100)
        assert (root / source.name).read_bytes() == wanted


def test_without_the_privilege_the_status_names_it():
    """A mount that is made for ztfs, as in a container, leaves it without CAP_SYS_ADMIN."""
    source = write()
    with mount_point() as root, open("/dev/fuse", "r+b", buffering=0) as device:
        fd = device.fileno()
        subprocess.run(["mount", "-i", "-t", "fuse.ztfs", "-o",
                        f"fd={fd},rootmode=40000,user_id=0,group_id=0", "ztfs", root],
                       pass_fds=[fd], check=True, timeout=TIMEOUT)
        subprocess.run(["setpriv", "--bounding-set=-sys_admin", ZTFS, "-o", OPTIONS, source,
                        f"/dev/fd/{fd}"], pass_fds=[fd], check=True, timeout=TIMEOUT)
        device.close()
        assert (root / source.name).read_bytes() == source.read_bytes()
        assert "CAP_SYS_ADMIN" in route(root, "unchanged")["why"]
        run("umount", root)
