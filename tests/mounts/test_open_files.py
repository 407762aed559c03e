"""Files of the tree that stay open while commits pass."""

import contextlib
import errno
import json
import os

import pytest

from fixtures import safetensors, written, zt
from fixtures.written import noise, u8
from support import SANITIZED, attributes, mounted, run, server_memory, sidecar, status

SOURCES = {"appended": "m.zt", "overlay": "m.safetensors"}


def model(tensors, *flags):
    safetensors.write("m.safetensors", {name: u8(data) for name, data in tensors.items()})
    run("convert", "--align=4K", *flags, "m.safetensors", "m.zt")


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize("encoding", [{}, {"encoding": "zstd"}], ids=["raw", "zstd"])
def test_each_open_file_keeps_the_generation_that_it_saw(source, encoding):
    versions = [noise(200_000, seed) for seed in range(5)]
    model({"a/w": versions[0], "kept": b"kept"})
    with mounted(source) as root, contextlib.ExitStack() as stack:
        (root / "staging/a").mkdir(exist_ok=True)
        seen = []
        for step, data in enumerate(versions[1:]):
            files = [stack.enter_context(open(root / name, "rb", buffering=0))
                     for name in ("a/w", "kept", ".meta")]
            handle = os.open(root / "a/w.meta", os.O_PATH)
            stack.callback(os.close, handle)
            seen.append((files, handle, (root / ".meta").read_bytes(),
                         (root / "a/w.meta").read_bytes()))
            (root / "staging/a/w.meta").write_text(json.dumps(
                {"dtype": "u8", "shape": [len(data)], "attributes": {"step": step}, **encoding}))
            (root / "staging/a/w").write_bytes(data)
            (root / "staging/.meta").write_text(json.dumps({"step": step}))
        assert sidecar(root / "a/w")["attributes"] == attributes(root) == {"step": 3}
        for version, (files, handle, metadata, description) in zip(versions, seen):
            assert [file.read() for file in files] == [version, b"kept", metadata]
            assert os.getxattr(files[0].fileno(), "user.ztfs.name") == b"a/w"
            with open(f"/proc/self/fd/{handle}", "rb") as file:
                assert file.read() == description


def test_a_replaced_file_is_still_verified():
    model({"w": noise(9000)})
    zt.flip("m.zt", written.parts("m.zt")["w"]["blob"][0])
    with mounted("m.zt") as root, open(root / "w", "rb") as file:
        (root / "staging/w").write_bytes(noise(9000, 1))
        with pytest.raises(OSError) as failure:
            file.read()
        assert failure.value.errno == errno.EIO


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_open_files_keep_no_generation_in_memory(source):
    """The commits are also enough to have the target compacted."""
    count = 6000
    model({"first": b"1"})
    safetensors.write("all.safetensors", {f"t{i}": u8(b"%04d" % i) for i in range(count)})
    written.commit(source, {"all.safetensors": open("all.safetensors", "rb").read()})
    with mounted(source) as root, contextlib.ExitStack() as stack:
        before = server_memory(root, "RssAnon")
        files, first_target = {}, os.stat(status(root)["target"])
        for i in range(70):
            for number in i, count - 1 - i:
                files[number] = stack.enter_context(open(root / f"t{number}", "rb"))
            (root / f"staging/t{i}").write_bytes(b"new!")
        assert not os.path.samestat(first_target, os.stat(status(root)["target"]))
        assert SANITIZED or server_memory(root, "RssAnon") < 4 * before
        assert all(file.read() == b"%04d" % number for number, file in files.items())
