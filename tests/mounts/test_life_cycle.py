"""Mounting, unmounting, signals and deaths."""

import contextlib
import json
import os
import select
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from fixtures.daemons import (DATA, cleared, daemon_of, foreground, has_ended, listener, model,
                              mount_entry, notification, running, wait_until)
from support import TIMEOUT, ZTFS, is_mounted, mount_point, mounted, run, sh


def test_umount_returns_once_the_daemon_has_finished():
    with mounted(model()) as root:
        daemon = daemon_of(root)
        os.kill(daemon.supervisor, signal.SIGSTOP)
        try:
            with running(ZTFS, "umount", root) as command:
                wait_until(lambda: not is_mounted(root))
                with pytest.raises(subprocess.TimeoutExpired):
                    command.wait(0.2)
                os.kill(daemon.supervisor, signal.SIGCONT)
                assert command.wait(TIMEOUT) == 0
        finally:
            if not has_ended(daemon.supervisor):
                os.kill(daemon.supervisor, signal.SIGCONT)
        assert has_ended(daemon.server)


@pytest.mark.parametrize("command", ["ztfs umount", "fusermount3 -u"])
def test_a_created_mount_point_is_removed_and_no_other(command):
    Path("there").mkdir()
    with cleared("there/a b/c") as root:
        run(model(), "there/a b/c/")
        daemon = daemon_of(root)
        sh(f"{command} 'there/a b/c/'")
        wait_until(lambda: has_ended(daemon.supervisor))
    assert os.listdir("there") == []


def test_a_mount_may_follow_fusermount_at_once():
    with cleared("mnt") as root:
        for i in range(10):
            sh(f"ztfs -o create m.zt mnt && echo x | tee mnt/staging/t{i} && fusermount3 -u mnt")
        run("m.zt", root)
        assert len(list(root.glob("t?"))) == 10
        run("umount", root)


def test_a_bad_source_leaves_nothing():
    Path("bad.gguf").write_bytes(b"GGUF")
    for flags in ([], ["-f"]):
        done = run(*flags, "bad.gguf", "new/mnt", status=1)
        assert done.stderr.count("\n") == 1 and "bad.gguf" in done.stderr
        assert os.listdir() == ["bad.gguf"]


@pytest.mark.parametrize("name", ["plain", "a,b\\c,ro", "line\nbreak and blank"])
def test_the_mount_table_names_the_source(name):
    source = model(f"{name}.safetensors")
    for options in ("", "auto_unmount"):  # the second goes through fusermount3
        with mounted(source.name, options) as root:
            entry = mount_entry(root)
            assert (entry.type, entry.source) == ("fuse.ztfs", str(source))
            assert {"rw", "nosuid", "nodev", "default_permissions"} <= entry.options
            assert (root / "w").read_bytes() == DATA


def test_the_daemon_keeps_nothing_of_its_caller():
    reading, writing = os.pipe()
    with mount_point() as point:
        subprocess.run([ZTFS, model().name, point], stdin=reading, stdout=writing, stderr=writing,
                       pass_fds=[writing], check=True, timeout=TIMEOUT)
        os.close(writing)
        assert select.select([reading], [], [], 0)[0] and os.read(reading, 1) == b""
        os.close(reading)
        daemon = daemon_of(point)
        assert [os.readlink(f"/proc/{pid}/cwd") for pid in daemon] == ["/", "/"]
        assert os.getsid(daemon.server) != os.getsid(0)
        run("umount", point)


@pytest.mark.parametrize("line", [
    "ztfs m.safetensors mnt <&- >&- 2>&-",
    "trap '' CHLD TERM; exec ztfs m.safetensors mnt",
    "ztfs /dev/fd/7 mnt 7< m.safetensors",
    "ztfs /dev/stdin mnt < m.safetensors",
    "mkdir mnt && cd mnt && ztfs ../m.safetensors .",
    "mkdir mnt && ln -s mnt link && ztfs ./m.safetensors link",
    "umask 777; ztfs m.safetensors mnt",
])
def test_odd_callers(line):
    model()
    with cleared("mnt") as root:
        sh(line)
        assert (root / "w").read_bytes() == DATA
        os.kill(daemon_of(root).supervisor, signal.SIGTERM)
        wait_until(lambda: not is_mounted(root))


def test_create_starts_a_model_and_replaces_none():
    with mounted("m.zt", "create", umask=0o777) as root:
        (root / "staging/t").write_bytes(DATA)
    assert stat.S_IMODE(os.stat("m.zt").st_mode) == 0o600
    with mounted("m.zt", "create") as root:
        assert (root / "t").read_bytes() == DATA
    assert "absent/m.zt" in run("-o", "create", "absent/m.zt", "mnt", status=1).stderr


@pytest.mark.parametrize("line, words", [
    ("home/m.safetensors home", "would hide"),
    ("home home", "would hide"),
    ("home/m.safetensors .", "would hide"),
    ("into.safetensors home", "would hide"),
    ("home/out/m.safetensors home", "would hide"),
    ("-o overlay=new/o.zt m.safetensors new", "would hide"),
    ("m.safetensors home/m.safetensors", "not a directory"),
    ("m.safetensors m.safetensors/mnt", "Not a directory"),
    ("m.safetensors /proc/absent/mnt", "cannot create the mount point"),
    ("m.safetensors /dev/fd/0", "not an open descriptor of /dev/fuse"),
    ("m.safetensors " + "long/" * 820, "File name too long"),
    ("umount home", "not a ztfs mount"),
    ("umount absent", "not a ztfs mount"),
], ids=lambda value: value[:40])
def test_unfit_mount_points(line, words):
    model()
    model("home/m.safetensors")
    os.symlink("home/m.safetensors", "into.safetensors")
    os.symlink("..", "home/out")
    with cleared("home"), cleared("new"), cleared("."):
        done = run(*line.split(), status=1)
    assert words in done.stderr and done.stderr.count("\n") == 1


def test_a_second_mount_in_one_place_is_refused():
    with mounted(model()) as root:
        assert "already mounted" in run("m.safetensors", root, status=1).stderr


@pytest.mark.parametrize("content", [DATA, b"too short"], ids=["committed", "refused"])
def test_umount_tells_of_a_failed_commit(content):
    with mounted(model()) as root:
        with contextlib.suppress(OSError):
            (root / "staging/w.meta").write_text(json.dumps({"dtype": "u8", "shape": [len(DATA)]}))
            (root / "staging/w").write_bytes(content)
        assert ("has failed" in run("umount", root).stderr) == (content != DATA)


def test_a_busy_mount_is_explained_and_stays():
    with mounted(model()) as root, open(root / "w", "rb") as file:
        assert "busy: a process has a file open" in run("umount", root, status=1).stderr
        assert file.read() == DATA


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_unmounts_even_a_busy_mount(number):
    point = Path("mnt").absolute()
    with foreground(model(), point) as process, open(point / "w", "rb"):
        process.send_signal(number)
        assert process.wait(TIMEOUT) == 0 and process.stderr.read() == ""
        assert not is_mounted(point) and not point.exists()


def test_the_foreground_ends_with_the_mount():
    with mount_point() as point, foreground(model(), point) as process:
        run("umount", point)
        assert process.wait(TIMEOUT) == 0


def test_a_dead_server_is_unmounted():
    point = Path("mnt").absolute()
    with foreground(model(), point) as process:
        os.kill(daemon_of(point).server, signal.SIGKILL)
        assert process.wait(TIMEOUT) == 1 and "the server died: Killed" in process.stderr.read()
        assert not is_mounted(point) and not point.exists()


def test_a_late_supervisor_leaves_the_next_mount_alone():
    with mounted(model()) as root:
        first = daemon_of(root)
        os.kill(first.supervisor, signal.SIGSTOP)
        try:
            sh('fusermount3 -u "$M" && ztfs m.safetensors "$M"', M=root)
        finally:
            os.kill(first.supervisor, signal.SIGCONT)
        wait_until(lambda: has_ended(first.supervisor))
        assert (root / "w").read_bytes() == DATA


@pytest.mark.parametrize("again", [False, True], ids=["umount", "mount"])
def test_a_stale_mount_is_cleared(again):
    with mounted(model()) as root:
        daemon = daemon_of(root)
        held = os.open(root, os.O_PATH)
        os.kill(daemon.supervisor, signal.SIGKILL)
        wait_until(lambda: has_ended(daemon.server))
        if again:
            assert "cleared a stale mount" in run("m.safetensors", f"{root}/").stderr
            assert (root / "w").read_bytes() == DATA
        run("umount", root)
        os.close(held)
        assert not is_mounted(root)


def test_the_daemon_leaves_the_session_and_holds_nothing_of_the_mount_point():
    with mounted(model()) as root:
        for pid in daemon_of(root):
            assert os.getsid(pid) == pid
            assert str(root) not in map(os.readlink, Path(f"/proc/{pid}/fd").iterdir())


def test_auto_unmount_outlives_the_supervisor():
    with mounted(model(), "auto_unmount") as root:
        os.kill(daemon_of(root).supervisor, signal.SIGKILL)
        wait_until(lambda: not is_mounted(root))


def test_a_commit_does_not_wait_for_ever_on_the_supervisor():
    with mounted("m.zt", "create") as root:
        supervisor = daemon_of(root).supervisor
        os.kill(supervisor, signal.SIGSTOP)
        try:
            sh('printf late > "$M/staging/a" && sync "$M/staging"', M=root)
        finally:
            os.kill(supervisor, signal.SIGCONT)
        (root / "staging/b").write_bytes(DATA)
        assert (root / "a").read_bytes() == b"late" and (root / "b").read_bytes() == DATA


@pytest.mark.parametrize("kind", ["path", "abstract"])
def test_the_service_manager_hears_of_readiness_and_stopping(kind):
    address = os.path.abspath("notify") if kind == "path" else f"@ztfs-test-{os.getpid()}"
    env = {**os.environ, "NOTIFY_SOCKET": address}
    with (listener(address) as manager, cleared("mnt") as root,
          running(ZTFS, "-f", model("a\nb"), root, env=env) as process):
        heard = notification(manager)
        assert heard.keys() == {"READY", "STATUS"} and heard["READY"] == "1"
        assert (root / "w").read_bytes() == DATA
        process.terminate()
        assert notification(manager) == {"STOPPING": "1"}
        assert process.wait(TIMEOUT) == 0


def test_the_service_manager_hears_of_failure():
    address = os.path.abspath("notify")
    with listener(address) as manager:
        done = run("-f", "absent.gguf", "mnt", status=1,
                   env={**os.environ, "NOTIFY_SOCKET": address})
        assert notification(manager) == {"STATUS": done.stderr[len("ztfs: "):-1], "ERRNO": "2"}
