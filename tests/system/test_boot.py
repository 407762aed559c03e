"""fstab, mount(8) and the systemd units."""

import configparser
import contextlib
import os
import re
import shutil
from pathlib import Path

import pytest

from fixtures.daemons import DATA, cleared, listener, model, mount_entry, notification, running
from fixtures.users import NOBODY, give, sh_as
from support import ROOT, TIMEOUT, is_mounted, sh

EXAMPLES = ROOT / "systemd/examples"
FSTAB_LINES = [line.split() for line in (EXAMPLES / "fstab").read_text().splitlines()
               if line.startswith("/")]


@contextlib.contextmanager
def fstab(options):
    Path("mnt").mkdir()
    Path("fstab").write_text(f"{model()} {os.getcwd()}/mnt fuse.ztfs {options} 0 0\n")
    sh("mount --bind fstab /etc/fstab")
    try:
        with cleared("mnt") as root:
            yield root
    finally:
        sh("umount /etc/fstab")


@pytest.mark.parametrize("options", [fields[3] for fields in FSTAB_LINES] + [
    "defaults", "ro,uid=1,gid=1,umask=022,auto_unmount,noatime,comment=x",
    "drop_privileges,nosuid,nodev,default_permissions"])
def test_root_mounts_from_fstab(options):
    with fstab(options) as root:
        sh("mount $PWD/mnt")
        assert {"nosuid", "nodev"} <= mount_entry(root).options
        tensor = "model.safetensors" if "view=" in options else "w"
        assert (root / tensor).read_bytes().endswith(DATA)
        sh("umount mnt")
        assert not is_mounted(root)


def test_mount_all_twice_mounts_once():
    with fstab("ro,nofail") as root:
        assert sh("mount -a && mount -a").stderr == ""
        sh("umount mnt")
        assert not is_mounted(root)


def test_a_user_mounts_from_fstab():
    with fstab("user,noauto") as root:
        give(NOBODY, root)
        sh_as(NOBODY, "mount $PWD/mnt && test -s mnt/w && umount $PWD/mnt")
        assert not is_mounted(root)


def test_mount_names_an_unknown_option():
    with fstab("ro,evcit=all"):
        assert "unknown option 'evcit'; did you mean" in sh("mount $PWD/mnt", ok=False).stderr


def installed_unit(scope):
    text = (ROOT / "systemd" / scope / "ztfs@.service").read_text()
    Path("ztfs@.service").write_text(text.replace("@BINDIR@", "/usr/local/bin"))
    return Path("ztfs@.service")


@pytest.mark.parametrize("scope", ["system", "user"])
def test_systemd_accepts_the_units(scope):
    units = [installed_unit(scope)]
    if scope == "system":
        units += [shutil.copy(path, ".") for path in EXAMPLES.glob("*.*mount")]
    done = sh(f"systemd-analyze --{scope} --man=no verify {' '.join(map(str, units))}",
              XDG_RUNTIME_DIR=os.getcwd())
    assert not re.search("ztfs|llama", done.stdout + done.stderr)


@pytest.mark.parametrize("scope, options", [("system", "ro,allow_other"), ("user", "")])
def test_the_command_of_a_unit_reports_readiness(scope, options):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(installed_unit(scope))
    assert unit["Service"]["Type"] == "notify"
    address = os.path.abspath("notify")
    with listener(address) as manager, cleared("a b") as root:
        values = {"${OPTIONS}": options, "${SOURCE}": model(), "${MOUNTPOINT}": root}
        command = [values.get(word, word) for word in unit["Service"]["ExecStart"].split()]
        with running(*command, env={**os.environ, "NOTIFY_SOCKET": address}) as service:
            assert notification(manager)["READY"] == "1"
            assert (root / "w").read_bytes() == DATA
            service.terminate()
            assert service.wait(TIMEOUT) == 0 and not is_mounted(root)
