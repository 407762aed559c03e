"""`make FORMATS=zt FUSE=0 REMOTE=0`"""

from pathlib import Path

import pytest

from fixtures import samples, zt
from fixtures.servers import isolated
from support import ZTFS, run, sh


def test_it_reads_and_writes_zt():
    run("convert", "--zstd", zt.write("m.zt", {"w": zt.dense(b"abcd")}), "out.zt")
    assert run("cat", "out.zt", "w").stdout == b"abcd"


@pytest.mark.parametrize("name, format", [("model.gguf", "gguf"), ("model.pt", "pytorch"),
                                          ("model.safetensors", "safetensors")])
def test_other_formats_are_refused_by_name(name, format):
    samples.write(Path("."))
    message = run("ls", name, status=1).stderr.replace(name, "").lower()
    assert format in message and "build" in message


def test_mounting_says_that_it_was_left_out():
    assert "fuse" in run(zt.write("m.zt", {}), "mnt", status=1).stderr.lower()


def test_remote_sources_say_that_they_were_left_out():
    with isolated():
        assert "REMOTE=0" in run("ls", "s3://bucket/m.zt", status=1).stderr
    assert not ZTFS.with_name("ztfs-fetch").exists()


def test_their_libraries_are_not_linked():
    needed = sh("readelf -d $PROGRAM | grep NEEDED", PROGRAM=ZTFS).stdout
    assert "libzstd" in needed
    for library in ("fuse", "seccomp", "libz.", "deflate", "protobuf", "hdf5"):
        assert library not in needed
