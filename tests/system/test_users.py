"""Ordinary users, other users' models, and who may do what under allow_other."""

import json
import os
import signal
from pathlib import Path

import pytest

from fixtures.daemons import (DATA, cleared, daemon_of, has_ended, listener, model, mount_entry,
                              proc_status, wait_until)
from fixtures.users import MEMBER, NOBODY, OWNER, STRANGER, TEAM, give, may, sh_as
from support import is_mounted, mounted, run, sh


def test_an_ordinary_user_mounts_stages_and_unmounts():
    source = model("a,b.safetensors")
    give(NOBODY, ".", source)
    with cleared("mnt") as root:
        sh_as(NOBODY, "ztfs a,b.safetensors mnt && cp mnt/w read && cp read mnt/staging/t")
        entry = mount_entry(root)
        assert (entry.type, entry.source) == ("fuse.ztfs", str(source))
        assert {"nosuid", "nodev", "default_permissions", f"user_id={NOBODY}"} <= entry.options
        assert "seccomp" in sh_as(NOBODY, "cmp mnt/t read && cat mnt/.ztfs/status").stdout
        assert not may(STRANGER, "cat mnt/w") and not may(STRANGER, "ztfs umount mnt")
        assert ": busy: " in sh_as(NOBODY, "ztfs umount mnt < mnt/w", ok=False).stderr
        sh_as(NOBODY, "ztfs umount mnt")
    assert not root.exists()
    assert Path("read").read_bytes() == run("cat", source, "t").stdout == DATA


def test_a_copy_of_a_read_only_file_can_be_replaced_and_patched():
    give(NOBODY, ".", model())
    with cleared("mnt"):
        sh_as(NOBODY, "ztfs m.safetensors mnt && cp mnt/w mnt/staging/t && cp mnt/w mnt/staging/t")
        sh_as(NOBODY, "printf x | dd of=mnt/staging/t conv=notrunc && ztfs umount mnt")
    assert run("cat", "m.safetensors", "t").stdout == b"x" + DATA[1:]


def test_only_its_own_user_clears_a_stale_mount_by_mounting():
    give(NOBODY, ".", model())
    with cleared("mnt") as root:
        for options, user in ("ro", NOBODY), ("ro,allow_other", 0):
            sh_as(user, f"ztfs -o {options} m.safetensors mnt")
            server = json.loads(sh_as(user, "cat mnt/.ztfs/status").stdout)["pid"]
            os.kill(int(proc_status(server)["PPid"]), signal.SIGKILL)
            wait_until(lambda: has_ended(server))
            done = sh_as(NOBODY, "ztfs m.safetensors mnt && ztfs umount mnt", ok=user == NOBODY)
            assert ("cleared" if user == NOBODY else f"`fusermount3 -uz {root}`") in done.stderr


def test_a_user_is_told_why_roots_mount_stays():
    with mounted(model(), "allow_other") as root:
        assert "the user who mounted it" in sh_as(NOBODY, f"ztfs umount {root}", ok=False).stderr


@pytest.mark.parametrize("ending", ["root unmounts", "the server dies"])
def test_an_ordinary_users_mount_is_cleaned_up(ending):
    give(NOBODY, ".", model())
    with cleared("mnt") as root:
        sh_as(NOBODY, "ztfs m.safetensors mnt")
        if ending == "root unmounts":
            run("umount", root)
        else:
            status = json.loads(sh_as(NOBODY, "cat mnt/.ztfs/status").stdout)
            os.kill(status["pid"], signal.SIGKILL)
        wait_until(lambda: not is_mounted(root) and not root.exists())


def test_what_fusermount_refuses_is_one_line():
    model()
    Path("mnt").mkdir()
    with cleared("mnt"):
        done = sh_as(NOBODY, "ztfs m.safetensors mnt", ok=False)
        assert "no write access" in done.stderr and done.stderr.count("\n") == 1
        done = sh_as(NOBODY, "PATH=/usr/local/bin ztfs m.safetensors mnt", ok=False)
        assert "install the fuse3 package" in done.stderr


def test_a_missing_or_forbidden_device_is_explained():
    give(NOBODY, ".", model())
    line = "ztfs m.safetensors mnt"
    without_capability = sh(f"setpriv --bounding-set -sys_admin {line}", ok=False)
    os.chmod("/dev/fuse", 0o600)
    forbidden = sh_as(NOBODY, line, ok=False)
    os.unlink("/dev/fuse")
    missing = sh(line, ok=False)
    for done, cause in [(without_capability, "cannot mount: Operation not permitted"),
                        (forbidden, "/dev/fuse: Permission denied"),
                        (missing, "/dev/fuse: No such file")]:
        assert cause in done.stderr and "--device /dev/fuse --cap-add SYS_ADMIN" in done.stderr
        assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert not Path("mnt").exists()


@pytest.mark.parametrize("options, capability", [("ro", 1 << 2), ("rw", 1 << 1)])
def test_root_serves_a_private_model_with_one_capability(options, capability):
    source = model("home/m.safetensors")
    give(OWNER, source, "home")
    source.chmod(0o600)
    source.parent.chmod(0o700)
    with mounted(source, options) as root:
        fields = proc_status(daemon_of(root).server)
        assert int(fields["CapPrm"], 16) == capability and int(fields["CapBnd"], 16) == 0
        assert (root / "w").read_bytes() == DATA
        if options == "rw":
            (root / "staging/t").write_bytes(b"new")
    if options == "rw":
        assert sh_as(OWNER, "ztfs cat home/m.safetensors t").stdout == "new"


@pytest.mark.parametrize("folder_mode", [0o777, 0o750, 0o700], ids=oct)
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644, 0o664, 0o666, 0o444, 0o604], ids=oct)
def test_allow_other_admits_nobody_whom_the_model_does_not(mode, folder_mode):
    Path("home").mkdir()
    run("convert", model(), "home/m.zt")
    for path, bits in (("home/m.zt", mode), ("home", folder_mode)):
        os.chown(path, OWNER, TEAM)
        os.chmod(path, bits)
    with mounted("home/m.zt", "allow_other") as root:
        for user in (OWNER, MEMBER, STRANGER):
            reads = may(user, "cat home/m.zt > /dev/null")
            writes = may(user, ": >> home/m.zt")
            assert may(user, f"cat {root}/w > /dev/null") == reads, user
            assert may(user, f"cat {root}/w.meta > /dev/null") == reads, user
            assert may(user, f"echo x | tee {root}/staging/t{user}") <= writes, user
            assert may(user, f"cat {root}/staging/w > /dev/null") <= reads, user
            if user == OWNER:
                assert (root / f"t{user}").exists() == writes


def test_uid_gid_and_umask_are_shown():
    with mounted(model(), f"allow_other,uid={OWNER},gid={TEAM},umask=027") as root:
        shown = (root / "w").stat()
        assert (shown.st_uid, shown.st_gid, shown.st_mode & 0o777) == (OWNER, TEAM, 0o440)
        assert may(MEMBER, f"cat {root}/w > /dev/null") and not may(STRANGER, f"cat {root}/w")


def test_root_raises_the_read_ahead():
    with mounted(model()) as root:
        device = root.stat().st_dev
        setting = Path(f"/sys/class/bdi/{os.major(device)}:{os.minor(device)}/read_ahead_kb")
        assert int(setting.read_text()) > 128


def test_a_daemon_logs_to_the_system():
    with listener("/dev/log") as log, mounted("m.zt", "create") as root:
        sh('echo "{" | tee "$M/staging/bad.meta"', ok=False, M=root)
        line = log.recv(8192).decode()
        assert " ztfs[" in line and f"{root}: " in line and "bad.meta" in line
        os.kill(daemon_of(root).server, signal.SIGKILL)
        while "the server died" not in log.recv(8192).decode():
            pass
        assert not is_mounted(root)


def test_umount_says_when_the_mount_lives_on_elsewhere():
    Path("bound").mkdir()
    with mounted(model()) as root, cleared("bound") as bound:
        sh('mount --bind "$M" bound', M=root)
        assert "the daemon goes on" in run("umount", root).stderr
        assert (bound / "w").read_bytes() == DATA
        run("umount", bound)
