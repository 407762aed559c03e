"""Finding the command, its flags and the options of -o."""

import re
from pathlib import Path

import numpy as np
import pytest

from fixtures import safetensors
from fixtures.daemons import DATA, WEIGHTS, model, mount_entry
from support import mount_point, mounted, run, sh, skipped

COMMANDS = ["mount", "umount", "status", "ls", "meta", "cat", "verify", "convert", "remove", "set",
            "diff", "delta", "id", "log", "undo", "compact", "repair", "cache"]


def test_help_lists_every_command():
    text = run("--help").stdout.decode()
    assert re.findall(r"^  (\w+) ", text.split("Commands:")[1].split("\n\n")[0], re.M) == COMMANDS
    assert run("help").stdout.decode() == run("-h").stdout.decode() == text


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_counts_its_arguments(command):
    text = run(command, "--help").stdout.decode()
    assert text.startswith(f"Usage: ztfs {command} ")
    assert run("help", command).stdout.decode() == text
    wrong, operands = ("many", ["a", "b"]) if command in ("cache", "status") else ("few", [])
    done = run(command, *operands, status=2)
    assert f"too {wrong} arguments; usage: ztfs {command} " in done.stderr


def test_a_command_wins_over_a_folder_of_its_name():
    safetensors.write(Path("cache", "model.safetensors"), {"w": np.arange(4, dtype="u1")})
    done = run("cache", "-o", "cachedir=kept", "--clear", "hf://org/name", status=1)
    assert "nothing in the cache" in done.stderr
    with mounted("./cache") as root:
        assert (root / "w").read_bytes() == bytes(range(4))


def test_version_names_formats_and_libraries():
    first, formats, libraries = run("--version").stdout.decode().splitlines()
    assert re.fullmatch(r"ztfs \d+\.\d+\.\d+", first)
    assert "zt" in formats.split()
    assert re.search(r"zstd \d.*libfuse 3\.\d", libraries)


@pytest.mark.parametrize("line, words", [
    ("", "too few arguments"),
    ("m.safetensors", "too few arguments"),
    ("m.safetensors a b", "too many arguments"),
    ("verfiy m.safetensors", "unknown command 'verfiy'; did you mean 'verify'?"),
    ("unmount somewhere", "did you mean 'umount'?"),
    ("inspect m.safetensors", "unknown command 'inspect'; `ztfs --help`"),
    ("help covert", "did you mean 'convert'?"),
    ("ls --jsno m.safetensors", "unknown option '--jsno'; did you mean '--json'?"),
    ("ls -f m.safetensors", "unknown option '-f'; see `ztfs ls --help`"),
    ("ls --json=1 m.safetensors", "'--json' takes no value"),
    ("ls m.safetensors -o", "'-o' needs a value"),
    ("-o direct-io a.zt b", "unknown option 'direct-io'; did you mean 'direct_io'?"),
    ("-o ro,frobnicate=1 a.zt b", "unknown option 'frobnicate'; `ztfs --help`"),
    ("-o " + "long" * 20 + " a.zt b", "unknown option 'longlong"),
    ("-o \x1b[2J a.zt b", r"unknown option '\x1b[2J'"),
    ("-o evict=some a.zt b", "takes map, all or none, not 'some'"),
    ("-o cache a.zt b", "'cache' needs a value"),
    ("-o overlay= a.zt b", "'overlay' needs a value"),
    ("-o ro=0 a.zt b", "'ro' takes no value"),
    ("-o cache=-1 a.zt b", "takes a size"),
    ("-o cache=1.5G a.zt b", "takes a size"),
    ("-o prefetch=16E a.zt b", "takes a size"),
    ("-o prefetch=18446744073709551616 a.zt b", "takes a size"),
    ("-o uid=4294967295 a.zt b", "takes a number"),
    ("-o umask=8 a.zt b", "takes an octal mask"),
    ("-o overlay=o.zt -o nooverlay a.zt b", "contradict"),
    ("diff -o dequant=f32 -a dequant=none a.zt b.zt", "contradict"),
    ("ls -o passthrough,edit m.safetensors", "'passthrough' is only for mounts"),
    ("diff -b noatime a.zt b.zt", "'noatime' is only for mounts"),
    ("cache -o cast=f16", "'cast' is only for commands that read a source"),
    ("ls -o overlya=o.zt m.safetensors", "did you mean 'overlay'?"),
])
def test_wrong_usage_is_one_line(line, words):
    model()
    done = run(*line.split(), status=2)
    assert words in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


@pytest.mark.parametrize("line", [
    "-o prefix=a\\,b\\\\ cat m.safetensors w",
    "cat m.safetensors -oprefix=a\\,b\\\\ w",
    "cat -o only=a* m.safetensors w -o ,strict,,prefix=a\\,b\\\\,cache=0",
    "cat -o prefix=a\\,b\\\\ -o cache=1GiB,cachesize=4kb,verify=open -- m.safetensors w",
])
def test_options_go_anywhere_and_repeat(line):
    safetensors.write("m.safetensors", {"a,b\\w": WEIGHTS, "w": np.zeros(1)})
    assert run(*line.split()).stdout == DATA


def test_a_source_may_be_named_like_a_mistyped_command():
    model().rename("verfiy")
    with mounted("verfiy") as root:
        assert (root / "w").read_bytes() == DATA


def test_a_bare_name_in_a_mount_is_a_source():
    assert "absent: No such file" in run("-o", "ro", "absent", "mnt", status=1).stderr
    with mounted("covert", "create") as root:
        assert (root / "staging").is_dir()


def test_the_line_of_a_mount_helper_is_taken():
    options = ("rw,dev,suid,noexec,noatime,nofail,_netdev,noauto,user=me,x-systemd.automount,"
               "X-mount.mkdir,defaults,unheard_of")
    with mount_point() as point:
        run(model(), point, "-s", "-n", "-v", "-o", options)
        assert {"rw", "nosuid", "nodev", "noexec"} <= mount_entry(point).options
        run("umount", point)


@pytest.mark.parametrize("options, mode", [
    ("ro", "ro"), ("ro,rw", "rw"), ("prefix=w,rw", "ro"), ("view=npy", "ro"), ("dequant=f32", "ro"),
])
def test_what_makes_a_mount_read_only(options, mode):
    with mounted(safetensors.write("m.safetensors", {"ww": WEIGHTS}), options) as root:
        assert mount_entry(root).options & {"ro", "rw"} == {mode}


@pytest.mark.parametrize("line", ["--help", "ls m.safetensors", "cat m.safetensors w"])
@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
def test_a_failed_write_to_stdout_fails(line, redirection):
    model()
    done = sh(f"ztfs {line} {redirection}", ok=False)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr


def test_skipped_entries_take_a_bounded_number_of_lines():
    np.savez("m.npz", w=WEIGHTS, **{f"text{i}": np.array(["a"]) for i in range(41)})
    with mount_point() as point:
        lines = run(Path("m.npz"), point).stderr.splitlines()
        assert len(skipped(point)) == 41
        run("umount", point)
    assert sum("skipped 'text" in line for line in lines) == 40
    assert "skipped 1 more" in lines[-1]
