"""The shipped units under a running systemd. Only the guest that `boot` starts may run these."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[3] / "systemd/examples"
UNITS = Path("/etc/systemd/system")
SOURCE, POINT = Path("/srv/models/llama.gguf"), Path("/mnt/llama")
DATA = b"the bytes of w"
USER = 1000
TIMEOUT = 45


def sh(line, user=0):
    done = subprocess.run(["timeout", "-sKILL", str(TIMEOUT), "sh", "-c", line], user=user,
                          group=user, capture_output=True, text=True,
                          env={**os.environ, "XDG_RUNTIME_DIR": f"/run/user/{user}"})
    assert done.returncode == 0, f"`{line}` ended with {done.returncode}: {done.stderr}"
    return done.stdout.strip()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)


def mounts():
    return Path("/proc/self/mounts").read_text().count(" fuse.ztfs ")


def daemons():
    return subprocess.run(["pgrep", "-x", "ztfs"], capture_output=True).stdout.split()


def reads(point=POINT, user=0):
    return sh(f"cat {point}/w", user) == DATA.decode()


def settings(path, point, options=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"SOURCE={SOURCE}\nMOUNTPOINT={point}\nOPTIONS={options}\n")


@pytest.fixture(scope="module", autouse=True)
def machine():
    assert "User Mode Linux" in Path("/proc/cpuinfo").read_text()
    SOURCE.parent.mkdir()
    Path("/tmp/w").write_bytes(DATA)
    sh("ztfs -o create /tmp/m.zt /tmp/m && cp /tmp/w /tmp/m/staging && ztfs umount /tmp/m")
    shutil.copy("/tmp/m.zt", SOURCE)  # its content tells the format
    for unit in EXAMPLES.glob("*.*mount"):
        shutil.copy(unit, UNITS)
    # The shipped ten minutes are too long to wait for.
    (UNITS / "mnt-llama.automount.d").mkdir()
    (UNITS / "mnt-llama.automount.d/idle.conf").write_text("[Automount]\nTimeoutIdleSec=3s\n")
    # There is no logind here to set a user's manager up.
    (UNITS / "user@.service.d").mkdir()
    (UNITS / "user@.service.d/bare.conf").write_text(
        "[Service]\nPAMName=\nEnvironment=XDG_RUNTIME_DIR=/run/user/%i\n")
    (UNITS / "user-runtime-dir@.service").write_text(
        "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=install -d -o %i /run/user/%i\n")
    sh("systemctl daemon-reload")


@pytest.fixture(autouse=True)
def nothing_stays_behind():
    yield
    print(sh("journalctl --no-pager --lines=30"))
    sh(f"systemctl stop mnt-llama.automount mnt-llama.mount ztfs@llama user@{USER}")
    wait_until(lambda: not mounts() and not daemons())


def test_the_mount_unit():
    sh("systemctl start mnt-llama.mount")
    assert reads(user=USER)


def test_the_automount_mounts_on_use_and_ends_when_idle():
    sh("systemctl start mnt-llama.automount")
    for _ in range(2):
        assert not mounts()
        assert reads(user=USER)
        wait_until(lambda: not mounts() and not daemons())
    assert sh("journalctl -u mnt-llama.automount | grep -c 'Got automount request'") == "2"


def test_umount_does_not_set_the_automount_off():
    sh("systemctl start mnt-llama.automount")
    sh(f"cat {POINT}/w && ztfs umount {POINT}")
    assert not mounts() and not daemons()


@pytest.mark.parametrize("victim", ["supervisor", "server"])
@pytest.mark.parametrize("user", [0, USER], ids=["system", "user"])
def test_the_service_recovers_from_a_kill(user, victim):
    systemctl, point = ("systemctl --user", Path("/home/user/m")) if user else ("systemctl", POINT)
    if user:
        settings(Path("/home/user/.config/ztfs/llama.conf"), point)
        sh(f"chown -R {USER} /home/user && systemctl start user@{USER}")
    else:
        settings(Path("/etc/ztfs/llama.conf"), point, "ro,allow_other")
    sh(f"{systemctl} start ztfs@llama", user)
    assert reads(point, USER)

    def state(key):
        return sh(f"{systemctl} show --value -p {key} ztfs@llama", user)
    supervisor = int(state("MainPID"))
    os.kill(supervisor if victim == "supervisor" else int(sh(f"pgrep -P {supervisor}")),
            signal.SIGKILL)
    wait_until(lambda: state("NRestarts") == "1" and state("ActiveState") == "active")
    assert reads(point, USER) and mounts() == 1


def test_the_service_says_why_it_failed():
    Path("/etc/ztfs").mkdir(exist_ok=True)
    Path("/etc/ztfs/absent.conf").write_text(f"SOURCE=/srv/absent.gguf\nMOUNTPOINT={POINT}\n")
    sh("! systemctl start ztfs@absent")
    wait_until(lambda: "No such file" in sh("systemctl show -p StatusText ztfs@absent"))
    sh("systemctl stop ztfs@absent")
