"""What a mount shows: paths, sidecars, xattrs, listings and the status."""

import errno
import os
import random
import stat
from pathlib import Path

import cbor2
import numpy as np
import pytest

from fixtures import safetensors, zt
from support import SEED, attributes, mounted, refusal, sh, sidecar, status, tensors

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
PATHS = {
    "blk.0.weight": "blk.0.weight",
    "encoder/dense/kernel:0": "encoder/dense/kernel:0",
    "with space, é and 50%": "with space, é and 50%",
    "deep/staging": "deep/staging",
    "a": "a",
    "a/b": "a%2Fb",
    "a%2Fb": "a%252Fb",
    "staging": "%73taging",
    "staging/x": "staging%2Fx",
    "x.meta": "x%2Emeta",
    "x.meta/y": "x.meta%2Fy",
    ".meta": "%2Emeta",
    ".ztfs/status": "%2Eztfs%2Fstatus",
    "..": "%2E.",
    "/lead": "%2Flead",
    "c//d": "c%2F%2Fd",
    "trail/": "trail%2F",
    "": "%00",
    "new\nline\x1b[2J\u009b": "new%0Aline%1B[2J%C2%9B",
    "n" * 250: "n" * 250,
}


def named_model(names):
    """Each tensor holds its own name, and a dot."""
    return safetensors.write("m.safetensors", {
        name: np.frombuffer(f"{name}.".encode(), np.uint8) for name in names})


def assert_each_is_shown_once(root, names):
    shown = tensors(root)
    assert {name: path.read_bytes() for name, path in shown.items()} == {
        name: f"{name}.".encode() for name in names}
    assert sum(path.is_file() for path in root.rglob("*")) == 2 * len(names) + 2


def test_every_name_has_its_documented_path():
    with mounted(named_model(PATHS)) as root:
        assert {name: str(path.relative_to(root)) for name, path in tensors(root).items()} == PATHS
        assert_each_is_shown_once(root, PATHS)


def test_long_and_deep_names_are_shortened():
    names = ["n" * 251, "n" * 252, "é" * 300, "/" * 500, "d/" * 200 + "w", "x" * 100_000]
    with mounted(named_model(names)) as root:
        assert_each_is_shown_once(root, names)
        assert all(path.parent == root and "%~" in path.name for path in tensors(root).values())


def test_random_awkward_names_shadow_nothing():
    rng = random.Random(SEED)
    pieces = ["a", "b", "/", ".", ".meta", "%", "2F", "%~", "staging", ".ztfs", "\n", "é", "n" * 90]
    names = {"".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(3000)}
    with mounted(named_model(names)) as root:
        assert_each_is_shown_once(root, names)


def test_a_commit_moves_no_path():
    with mounted(named_model(["a/b", "c", "c/d"])) as root:
        before = tensors(root)
        sh("printf a. > $S/%61 && printf c/d. > $S/c%2Fd", S=root / "staging")
        assert tensors(root) == {**before, "a": root / "%61"}


def test_roles_are_paths_within_their_object():
    paths = {"data": "data", "meta/extra": "meta/extra", "data/x": "data%2Fx", "..": "%2E.",
             "x.meta": "x%2Emeta"}
    parts = {role: zt.part(role.encode()) for role in paths}
    with mounted(zt.write("m.zt", {"kv": zt.tensor("acme.kv/1", [1], **parts)})) as root:
        (root / "staging/other").write_bytes(b"moves the tree to a new generation")
        assert {path.read_text(): str(path.relative_to(root / "kv"))
                for path in (root / "kv").rglob("*") if path.is_file()} == paths
        assert set(sidecar(root / "kv")["parts"]) == set(paths)


def test_sidecars_are_deterministic_cbor():
    safetensors.write("m.safetensors", {"w": MATRIX, "mask": np.array([True])}, {"k": "v"})
    with mounted("m.safetensors") as root:
        assert (root / "w.meta").read_bytes() == cbor2.dumps(
            {"name": "w", "shape": [2, 3], "layout": "dense", "dtype": "f32", "nbytes": 24},
            canonical=True)
        assert sidecar(root / "mask")["type"] == "bool"
        assert attributes(root) == {"k": "v"}


def test_xattrs_say_where_the_bytes_are():
    source = safetensors.write("m.safetensors", {"w": MATRIX}).absolute()
    with mounted(source) as root:
        facts = {key.removeprefix("user.ztfs."): os.getxattr(root / "w", key).decode()
                 for key in os.listxattr(root / "w")}
        assert facts == {"name": "w", "shape": "2,3", "layout": "dense", "dtype": "f32",
                         "encoding": "raw", "source": str(source),
                         "offset": str(source.stat().st_size - 24)}
        assert os.listxattr(root / "w.meta") == os.listxattr(root) == []
        assert sh("getfattr -n user.ztfs.digest $W", ok=False, W=root / "w").stderr.endswith(
            "No such attribute\n")


def test_attributes_of_files_and_of_the_filesystem():
    source = safetensors.write("m.safetensors", {"d/w": np.zeros(8192, np.uint8)})
    source.chmod(0o640)
    os.utime(source, (1e9, 1e9))
    with mounted(source, "ro") as root:
        file, totals = (root / "d/w").stat(), os.statvfs(root)
        assert (stat.filemode(file.st_mode), file.st_mtime, file.st_blocks) == (
            "-r--r-----", 1e9, 16)
        assert root.stat().st_nlink == 5
        assert (totals.f_blocks * totals.f_frsize, totals.f_bavail) == (8192, 0)
    with mounted(source) as root:
        assert os.statvfs(root).f_bavail > 0


def test_a_large_directory_lists_each_entry_once():
    names = [f"t{number}" for number in range(20_000)]
    with mounted(named_model(names)) as root:
        entries = list(os.scandir(root))
        assert sorted(entry.name for entry in entries) == sorted(
            [".meta", ".ztfs", "staging", *names, *(name + ".meta" for name in names)])
        assert len({entry.inode() for entry in entries}) == len(entries)
        assert all(entry.inode() == entry.stat().st_ino for entry in entries)


CHANGES = {
    "open": lambda w: open(w, "r+b"),
    "create": lambda w: open(f"{w}2", "wb"),
    "truncate": lambda w: os.truncate(w, 0),
    "chmod": lambda w: w.chmod(0o777),
    "unlink": Path.unlink,
    "mkdir": lambda w: os.mkdir(f"{w}2"),
    "rmdir": lambda w: os.rmdir(w.parent / "staging"),
    "mknod": lambda w: os.mkfifo(f"{w}2"),
    "rename": lambda w: w.rename(w.parent / "staging/w2"),
    "link": lambda w: os.link(w, f"{w}2"),
    "symlink": lambda w: os.symlink(w, f"{w}2"),
    "setxattr": lambda w: os.setxattr(w, "user.x", b""),
    "removexattr": lambda w: os.removexattr(w, "user.ztfs.name"),
}


def test_the_tree_refuses_every_change():
    with mounted(named_model(["w"])) as root:
        for name, change in CHANGES.items():
            with pytest.raises(OSError) as caught:
                change(root / "w")
            # For a user other than root, the kernel objects to the permissions first.
            allowed = {errno.EROFS} if os.getuid() == 0 else {errno.EROFS, errno.EACCES}
            assert caught.value.errno in allowed, name
        assert_each_is_shown_once(root, ["w"])


def test_status_is_current_and_safe_on_a_terminal():
    source = Path(os.fsdecode(b"odd\x1b\xff.safetensors"))
    named_model(["w"]).rename(source)
    with mounted(source) as root:
        assert status(root)["counters"]["bytes_read"] == 0
        (root / "w").read_bytes()
        now = status(root)
        assert (now["format"], now["tensors"], now["generation"]) == ("safetensors", 1, 0)
        assert now["counters"]["bytes_read"] == 2
        assert now["source"].endswith(r"/odd\x1b\xff.safetensors")
        assert (root / ".ztfs/status").read_text().replace("\n", "").isprintable()


def test_prefix_keeps_and_strips():
    source = named_model(["module.a", "module.b/c", "optimizer.a"])
    with mounted(source, "prefix=module.") as root:
        assert {name: path.read_bytes() for name, path in tensors(root).items()} == {
            "a": b"module.a.", "b/c": b"module.b/c."}
        sh("echo > $S/x", ok=False, S=root / "staging")
    assert "no name starts with the prefix 'model.'" in refusal(source, "prefix=model.")
