"""ztfs status, and what a mount's status says of its errors and its cache."""

import errno
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fixtures import safetensors, servers
from fixtures.daemons import daemon_of, has_ended, wait_until
from support import TIMEOUT, ZTFS, mounted, run, status


def model(path="m.safetensors", count=1):
    """Each tensor has a value that f16 cannot hold."""
    return safetensors.write(path, {f"w{n}": np.array([1, 70000 + n], "f4") for n in range(count)})


def shown(*paths):
    return run("status", *paths).stdout.decode()


def fail_to_read(path):
    with pytest.raises(OSError) as raised:
        path.read_bytes()
    assert raised.value.errno == errno.EIO


def test_mounts_are_listed_without_asking_their_daemons():
    source = Path(model("a b\x1b.safetensors")).resolve()
    with mounted(source, "ro") as first, mounted(model()) as second:
        server = daemon_of(first).server
        os.kill(server, signal.SIGSTOP)
        try:
            lines = shown().splitlines()
        finally:
            os.kill(server, signal.SIGCONT)
    assert f"{first}  {source.parent}/a b\\x1b.safetensors  (read-only)" in lines
    assert f"{second}  {source.parent}/m.safetensors" in lines
    assert str(first) not in shown()


def test_the_cause_of_a_failed_read_is_shown():
    with mounted(model(), "only=w*,cast=f16,view=safetensors") as root:
        assert "errors   none\n" in shown(root)
        fail_to_read(root / "model.safetensors")
        text = shown(root / "model.safetensors")
    assert text.startswith(f"source   {Path.cwd()}/m.safetensors\n"
                           "steps    only=w*\n         cast=f16\nview     safetensors\n")
    assert "reading 'model.safetensors': " in text and "is 70000, which f16 cannot hold" in text


def test_the_latest_errors_stay_and_repeats_are_counted():
    with mounted(model(count=20), "cast=f16,direct_io") as root:
        for number in [*range(20), 10, 10]:
            fail_to_read(root / f"w{number}")
        errors = status(root)["errors"]
        assert "(3 times)\n" in shown(root)
    assert [entry["message"].split("'")[1] for entry in errors] == [
        f"w{number}" for number in [*range(4, 10), *range(11, 20), 10]]


def test_a_pending_file_is_shown_with_its_reason():
    with mounted(model()) as root:
        (root / "staging/.hold").touch()
        (root / "staging/new").write_bytes(b"1234")
        assert "new: staging/.hold exists" in shown(root).partition("pending  ")[2]
        (root / "staging/new").unlink()


def test_a_mirror_shows_why_a_model_fails():
    Path("zoo").mkdir()
    data = Path(model("zoo/good.safetensors")).read_bytes()
    Path("zoo/cut.safetensors").write_bytes(data[:-1])
    with mounted("zoo", "all") as root:
        with pytest.raises(OSError):
            os.listdir(root / "cut.safetensors")
        assert "truncated" in shown(root).partition("errors   ")[2]


def test_what_was_fetched_is_shown_without_the_secrets_of_urls():
    Path("www").mkdir()
    model("www/m.safetensors")
    with servers.isolated(), servers.nginx(Path("www")) as url, \
            mounted(model(), f"mix={url}/m.safetensors?key=Secret") as root:
        text = shown(root)
        assert "Secret" not in text + json.dumps(status(root))
    assert f"mix={url}/m.safetensors" in text and "\nfetched  " in text


def test_what_is_no_live_mount_is_named():
    assert "not a ztfs mount" in run("status", ".", status=1).stderr
    with mounted(model()) as root:
        daemon = daemon_of(root)
        os.kill(daemon.supervisor, signal.SIGKILL)
        wait_until(lambda: has_ended(daemon.server))
        assert "its daemon has died" in run("status", root, status=1).stderr


@pytest.mark.parametrize("limit, options, mebibytes", [
    (512 << 20, "ro", 64), (1 << 20, "ro", 16), (8 << 30, "ro", 256), ("max", "ro", 256),
    (512 << 20, "all", 64), (512 << 20, "cache=100M", 100)])
def test_the_cache_is_sized_by_the_containers_memory(limit, options, mebibytes):
    """The limit is a file in a mount namespace of our own, as either version of cgroups has it."""
    Path("m").mkdir()
    model("m/model.safetensors")
    script = f"""mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory &&
        echo {limit} > /sys/fs/cgroup/memory.max &&
        echo {limit} > /sys/fs/cgroup/memory/memory.limit_in_bytes &&
        "$0" -o {options} m mnt && trap '"$0" umount mnt' EXIT && cat mnt/.ztfs/status"""
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script, ZTFS], check=True,
                          stdout=subprocess.PIPE, timeout=TIMEOUT)
    assert json.loads(done.stdout)["counters"]["cache_capacity"] == mebibytes << 20
