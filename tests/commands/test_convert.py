"""convert, remove and id."""

import fcntl
import hashlib
import io
import json
import os
import pty
import re
import resource
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import cbor2
import numpy as np
import pytest
import xxhash
import zstandard

from fixtures import gguf, safetensors, written, zt
from fixtures.written import cat, failure, noise, u8
from support import SANITIZED, SEED, TIMEOUT, ZTFS, mounted, run

KIB = 1 << 10
SOURCE = "m.safetensors"


def source(metadata=None, **tensors):
    return safetensors.write(SOURCE, {name: u8(data) for name, data in tensors.items()}, metadata)


def sparse_source(size=1 << 40):
    huge = safetensors.Tensor("U8", (size,), safetensors.Sparse(size, {}))
    return safetensors.write(SOURCE, {"w": huge})


def canonical(tensors, attributes):
    """Canonical form, straight from the specification."""
    file, offsets, objects = bytearray(zt.MAGIC), {}, {}
    for name, data in sorted(tensors.items(), key=lambda item: item[0].encode()):
        if data not in offsets:
            file += bytes(-len(file) % 65536)
            offsets[data] = len(file)
            file += data
        part = {"dtype": "u8", "blob": [offsets[data], len(data)], "digest": zt.digest_of(data)}
        objects[name] = {"shape": [len(data)], "layout": "dense", "parts": {"data": part}}
    root = {"objects": objects, **({"attributes": attributes} if attributes else {})}
    manifest = cbor2.dumps(root, canonical=True)
    file += bytes(-len(file) % 65536)
    return file + manifest + zt.footer(len(file), len(manifest), xxhash.xxh3_64_intdigest(manifest))


@pytest.mark.parametrize("seed", range(12))
def test_the_default_is_canonical_form(seed):
    """The pool has equal blobs, empty ones, and some that differ only after a long equal start."""
    rng = np.random.default_rng([SEED, seed])
    pool = [b"", b"a", b"b", bytes(64 * KIB), bytes(300 * KIB), bytes(300 * KIB - 1) + b"\1",
            noise(300 * KIB), noise(5000)]
    names = rng.permutation(["a", "B", "a.b", "aa", "z", "é", "layer.10", "layer.9", "日本"])[:seed]
    tensors = {str(name): pool[rng.integers(len(pool))] for name in names}
    attributes = {"format": "pt", "a": "b"} if seed % 2 else {}
    assert run("convert", source(attributes, **tensors), "out.zt").stderr == ""
    assert Path("out.zt").read_bytes() == canonical(tensors, attributes)
    run("verify", "--canonical", "out.zt")


def test_names_are_composed():
    run("convert", source({"cle\u0301": "e\u0301"}, **{"e\u0301": b"1", "f": b"2"}), "out.zt")
    assert Path("out.zt").read_bytes() == canonical({"é": b"1", "f": b"2"}, {"clé": "e\u0301"})


@pytest.mark.parametrize("metadata, name, cause", [
    (None, "", "name"), (None, "n" * 1025, "1024"), (None, "\u0958" * 341, "1024"),
    (None, "\u00e9", "NFC"), ({"": "v"}, "w", "key"), ({"e\u0301": "", "é": ""}, "w", "NFC")])
def test_what_zt_cannot_hold_fails_unless_it_may_be_skipped(metadata, name, cause):
    source(metadata, **{name: b"1", "e\u0301": b"2"})
    message = failure("convert", SOURCE, "out.zt")
    assert cause in message and "--skip-unsupported" in message
    assert os.listdir() == [SOURCE]
    assert "skipped" in run("convert", "--skip-unsupported", SOURCE, "out.zt").stderr
    assert cat("out.zt", "é") == b"2"


def test_an_unreadable_entry_is_lost_only_on_request():
    gguf.write("m.gguf", {"odd": gguf.Tensor(999, (4,), bytes(4)), "w": np.ones(2, np.float32)})
    assert "'odd' would be lost" in failure("convert", "m.gguf", "out.zt")
    run("convert", "--skip-unsupported", "m.gguf", "out.zt")
    run("remove", "m.gguf", "removed.zt", "odd")
    assert list(written.parts("out.zt")) == list(written.parts("removed.zt")) == ["w"]


@pytest.mark.parametrize("size", [0, 1, 128 * KIB, 128 * KIB + 1, 8192 * KIB, 9000 * KIB])
def test_zstd_is_seekable_and_any_decoder_reads_it(size):
    data = (u8(noise(size)) & 7).tobytes()
    run("convert", "--zstd=1", source(a=data, b=data), "out.zt")
    part = written.parts("out.zt")["a"]
    assert part == written.parts("out.zt")["b"]
    assert (part["decoded_length"], part["digest"]) == (size, zt.digest_of(data))

    offset, length = part["blob"]
    blob = Path("out.zt").read_bytes()[offset:offset + length]
    decoder = zstandard.ZstdDecompressor()
    assert decoder.stream_reader(io.BytesIO(blob), read_across_frames=True).read() == data
    count = struct.unpack("<I", blob[-9:-5])[0]
    table = list(struct.iter_unpack("<II", blob[-9 - 8 * count:-9]))
    assert [each for _, each in table] == [min(128 * KIB, size - at)
                                           for at in range(0, size, 128 * KIB)]
    assert size == 0 or zstandard.get_frame_parameters(blob).has_checksum
    assert length < size // 2 + 100 and cat("out.zt", "a") == data


def test_zstd_depends_on_its_level_and_not_on_the_processors():
    source(w=" ".join(map(str, range(200_000))).encode())
    run("convert", "--zstd", SOURCE, "all.zt")
    run("convert", "--zstd=9", SOURCE, "nine.zt")
    one = str(min(os.sched_getaffinity(0)))
    subprocess.run(["taskset", "-c", one, ZTFS, "convert", "--zstd=3", SOURCE, "one.zt"],
                   check=True, timeout=TIMEOUT)
    assert Path("one.zt").read_bytes() == Path("all.zt").read_bytes()
    assert written.parts("nine.zt")["w"]["blob"] != written.parts("all.zt")["w"]["blob"]


def test_alignment_and_sha256():
    run("convert", "--align", "12K", "--digest", "sha256", source(a=b"1", b=b"2"), "out.zt")
    parts = written.parts("out.zt")
    assert [parts[name]["blob"][0] for name in "ab"] == [12 * KIB, 24 * KIB]
    assert parts["a"]["digest"] == "sha256:" + hashlib.sha256(b"1").hexdigest()
    run("convert", "--align", "1G", SOURCE, "sparse.zt")
    assert cat("sparse.zt", "b") == b"2"
    assert "1 GiB" in failure("convert", "--align", (1 << 30) + 4096, SOURCE, "no.zt")


@pytest.mark.parametrize("flag", ["--zstd=0", "--zstd=23", "--zstd=x", "--digest=md5", "--align=0",
                                  "--align=100", "--shard-size=0", "--shard-size=x", "-oview=npy"])
def test_wrong_usage(flag):
    failure("convert", flag, source(w=b"1"), "out.zt", status=2)
    assert os.listdir() == [SOURCE]


@pytest.mark.parametrize("digest", ["xxh3", "sha256"])
def test_shards(digest):
    tensors = {"a": noise(90 * KIB, 1), "b": noise(90 * KIB, 2), "c": noise(400 * KIB), "d": b"",
               "e": noise(90 * KIB, 1)}
    run("convert", "--shard-size=300K", "--digest", digest, source(**tensors), "out.zt")
    assert {name: part["shard"] for name, part in written.parts("out.zt").items()} == {
        "a": "00001", "b": "00001", "c": "00002", "d": "00003", "e": "00001"}
    for label, entry in written.manifest("out.zt")["shards"].items():
        content = Path(f"out-{label}.zt").read_bytes()
        assert entry == {"size": len(content), "digest": zt.digest_of(content, digest)}
    run("verify", "--deep", "out.zt")
    assert {name: cat("out.zt", name) for name in tensors} == tensors


def test_shards_replace_no_file_and_unused_ones_are_named():
    Path("out-00002.zt").write_text("someone else's")
    run("convert", "--shard-size=1", source(a=b"1", b=b"2"), "out.zt")
    backup = Path("out.zt").read_bytes()
    said = run("convert", "--shard-size=1", source(a=b"3"), "out.zt").stderr
    assert re.findall(r"(\S+) is now unused", said) == ["out-00001.zt", "out-00002.1.zt"]
    Path("backup.zt").write_bytes(backup)
    assert (cat("backup.zt", "a"), cat("backup.zt", "b")) == (b"1", b"2")
    assert cat("out.zt", "a") == b"3" and Path("out-00002.zt").read_text() == "someone else's"

    Path("alias.zt").write_bytes(Path("out.zt").read_bytes())
    run("convert", "alias.zt", "out.zt")
    assert cat("alias.zt", "a") == b"3"


def test_a_renamed_root_finds_its_own_shards_among_those_of_equal_size():
    run("convert", "--shard-size=1", source(a=b"1", b=b"2"), "out.zt")
    run("convert", "--shard-size=1", source(a=b"1", b=b"3"), "new.zt")
    assert (cat("out.zt", "b", "verify=off"), cat("new.zt", "b", "verify=off")) == (b"2", b"3")
    os.rename("new.zt", "out.zt")
    assert (cat("out.zt", "a", "verify=off"), cat("out.zt", "b", "verify=off")) == (b"1", b"3")
    os.unlink("new-00002.zt")
    assert "belongs to another model" in failure("ls", "out.zt")


def test_a_models_own_shards_of_equal_size_are_not_hashed_at_open():
    run("convert", "--shard-size=1", source(a=b"1", b=b"2"), "out.zt")
    zt.flip("out-00002.zt", written.parts("out.zt")["b"]["blob"][0])
    assert cat("out.zt", "a") == b"1"


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("suffix", [".overlay.zt", ".spool", ".overlay.zt.spool"])
def test_an_output_with_edits_beside_it_is_refused(suffix, exists):
    if exists:
        Path("out.zt").write_text("kept")
    Path(f"out.zt{suffix}").touch()
    assert f"out.zt{suffix}" in failure("convert", source(w=b"1"), "out.zt")
    assert Path("out.zt").read_text() == "kept" if exists else not Path("out.zt").exists()


@pytest.mark.parametrize("mode, expected", [(0o600, 0o600), (0o440, 0o640), (0o777, 0o644)])
def test_outputs_are_no_more_open_than_any_file_of_their_source(mode, expected):
    index = safetensors.write_sharded(".", {"a": u8(b"1"), "b": u8(b"2")})
    os.chmod("model-00002-of-00002.safetensors", mode)
    run("convert", "--shard-size=1", index, "out.zt", umask=0o022)
    run("remove", index, "out-less.zt", "a", "b", umask=0o022)
    assert [path.stat().st_mode & 0o777 for path in Path().glob("out*")] == [expected] * 4


def test_the_limit_on_shards():
    def with_1024_descriptors(*args):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
        return subprocess.run([ZTFS, *args], preexec_fn=limit, capture_output=True, text=True,
                              timeout=TIMEOUT)

    source(**{f"t{i}": b"%d" % i for i in range(1001)})
    flags = "--shard-size=1", "--align=4K"
    assert "over 1000 shards" in with_1024_descriptors("convert", *flags, SOURCE, "out.zt").stderr
    assert os.listdir() == [SOURCE]
    assert with_1024_descriptors("remove", *flags, SOURCE, "out.zt", "t0").returncode == 0
    assert with_1024_descriptors("cat", "out.zt", "t1000").stdout == "1000"


@pytest.mark.parametrize("output", ["hard.zt", "soft.zt", "model-00002-of-00002.safetensors",
                                    "model.safetensors.index.json.overlay.zt"])
def test_no_input_is_ever_the_output(output):
    index = safetensors.write_sharded(".", {"a": u8(b"1"), "b": u8(b"2")})
    written.commit(index, {"c": b"3"})
    os.link("model-00001-of-00002.safetensors", "hard.zt")
    os.symlink("model-00001-of-00002.safetensors", "soft.zt")
    before = Path(output).read_bytes()
    assert "one of the inputs" in failure("convert", index, output)
    assert "one of the inputs" in failure("remove", index, output, "a", "b", "c")
    assert Path(output).read_bytes() == before


def test_an_output_named_like_another_format_is_refused():
    source(w=b"1")
    run("convert", SOURCE, "m.zt")
    before = Path(SOURCE).read_bytes()
    for output in ("new.npz", "new.PT"):
        assert "the ending says" in failure("convert", "m.zt", output)
    assert "writes only .zt" in failure("remove", "m.zt", SOURCE, "w")
    assert "writes only .zt" in failure("-o", "create", "new.safetensors", "point")
    assert Path(SOURCE).read_bytes() == before and sorted(os.listdir()) == [SOURCE, "m.zt"]


def test_only_a_regular_file_is_replaced():
    source(w=b"1")
    os.mkfifo("pipe.zt")
    os.mkdir("folder.zt")
    for output, cause in [("pipe.zt", "regular"), ("folder.zt", "regular"),
                          ("absent/out.zt", "No such file"), ("n" * 253 + ".zt", "too long")]:
        assert cause in failure("convert", SOURCE, output)

    Path("private.zt").write_text("old")
    os.chmod("private.zt", 0o600)
    os.symlink("private.zt", "link.zt")
    os.symlink("nowhere", "dangling.zt")
    for output in "link.zt", "dangling.zt":
        run("convert", SOURCE, output)
        assert not Path(output).is_symlink() and Path("private.zt").read_text() == "old"
    run("convert", SOURCE, "private.zt")
    assert cat("private.zt", "w") == b"1" and os.stat("private.zt").st_mode & 0o777 == 0o600


def test_a_file_that_a_mount_writes_to_is_not_replaced():
    with mounted("out.zt", "create") as root:
        (root / "staging/w").write_bytes(b"mounted")
        assert "busy" in failure("convert", source(w=b"1"), "out.zt")
    assert cat("out.zt", "w") == b"mounted"


@pytest.mark.parametrize("stored", [[], ["--digest=sha256"], ["--zstd"]])
@pytest.mark.parametrize("wanted", [[], ["--digest=sha256"], ["-o", "verify=off"]])
def test_damage_gets_no_fresh_digest(stored, wanted):
    run("convert", *stored, source(a=noise(9000, 1), w=noise(9000)), "damaged.zt")
    zt.flip("damaged.zt", written.parts("damaged.zt")["w"]["blob"][0] + 8000)
    Path("out.zt").write_text("kept")
    message = failure("convert", *wanted, "damaged.zt", "out.zt")
    assert "damaged.zt" in message and "'w'" in message
    assert Path("out.zt").read_text() == "kept" and len(os.listdir()) == 3
    run("remove", *wanted, "damaged.zt", "out.zt", "w")


def test_a_checksum_of_another_format_is_checked_too():
    np.savez("m.npz", w=u8(noise(3 << 20)))
    run("convert", "m.npz", "out.zt")
    zt.flip("m.npz", 2 << 20)
    assert "damaged" in failure("convert", "m.npz", "out.zt")
    assert re.search("'w': .*damaged", failure("id", "m.npz"))


def test_every_layout_is_kept_and_its_data_rules_are_checked():
    objects = {"csr": zt.csr([2, 3], [0, 1, 2], [2, 0], frame=4), "coo": zt.coo([2, 2], [(0, 1)]),
               "own": zt.tensor("acme.page/1", [7], {"k": [1.5]}, b=zt.part(b"1"), aa=zt.part(b""))}
    zt.write("m.zt", objects)
    run("convert", "m.zt", "out.zt")
    run("verify", "--canonical", "out.zt")
    run("diff", "m.zt", "out.zt")
    zt.write("m.zt", {"csr": zt.csr([2, 3], [0, 1, 2], [3, 0])})
    assert "cannot store 'csr'" in failure("convert", "m.zt", "out.zt")


def test_memory_does_not_grow_with_a_tensor():
    """The cap counts every anonymous mapping, the stacks of zstd's threads too."""
    def cap():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (96 << 20, 96 << 20))

    subprocess.run([ZTFS, "convert", "--zstd=1", sparse_source(512 << 20), "out.zt"], check=True,
                   preexec_fn=cap, timeout=TIMEOUT)
    assert written.parts("out.zt")["w"]["decoded_length"] == 512 << 20


def test_prefix_and_dequant_apply():
    values = np.arange(-127, 128, 8, dtype=np.float32)
    gguf.write("m.gguf", {"module.w": gguf.q8_0(values), "other": values})
    run("convert", "-o", "prefix=module.,dequant=f32", "m.gguf", "out.zt")
    assert list(written.parts("out.zt")) == ["w"] and cat("out.zt", "w") == values.tobytes()


def test_remove():
    source({"k": "v"}, a=b"1", b=b"2", c=b"3")
    run("remove", SOURCE, "out.zt", "c", "a", "c")
    assert Path("out.zt").read_bytes() == canonical({"b": b"2"}, {"k": "v"})
    assert "no tensor is named 'd'" in failure("remove", SOURCE, "other.zt", "a", "d")
    assert not Path("other.zt").exists()


def test_convert_reclaims_older_generations():
    run("convert", source(w=bytes(500 * KIB)), "m.zt")
    written.commit("m.zt", {"w": noise(500 * KIB)})
    run("convert", "m.zt", "out.zt")
    assert Path("out.zt").read_bytes() == canonical({"w": noise(500 * KIB)}, {})


def test_a_hundred_thousand_tensors():
    source(**{f"layer.{i}": struct.pack("<I", i % 2000) for i in range(100_000)})
    run("convert", "--align=4K", SOURCE, "out.zt")
    assert len(json.loads(run("ls", "--json", "out.zt").stdout)["tensors"]) == 100_000
    assert cat("out.zt", "layer.99999") == struct.pack("<I", 1999)


def test_id_is_the_content_digest_however_the_tensors_are_stored():
    flags = np.array([True, False])
    safetensors.write(SOURCE, {"flags": flags, "w": u8(b"abc")}, {"not": "counted"})
    objects = {
        "flags": {"shape": [2], "layout": "dense", "parts": {
            "data": {"dtype": "u8", "type": "bool", "digest": zt.digest_of(flags.tobytes())}}},
        "w": {"shape": [3], "layout": "dense", "parts": {
            "data": {"dtype": "u8", "digest": zt.digest_of(b"abc")}}}}
    content = cbor2.dumps(["zt.content/1", objects], canonical=True)
    expected = f"sha256:{hashlib.sha256(content).hexdigest()}\n".encode()
    assert run("id", SOURCE).stdout == expected
    for flag in "--align=4K", "--zstd", "--shard-size=1", "--digest=sha256":
        run("convert", flag, SOURCE, "out.zt")
        assert run("id", "out.zt").stdout == expected
    zt.flip("out.zt", written.parts("out.zt")["w"]["blob"][0])
    assert "out.zt" in failure("id", "out.zt")


def test_a_stated_id_is_the_digest_of_the_specification():
    run("convert", source(w=b"abc"), "xxh3.zt")
    assert run("id", "--stated", "xxh3.zt").stdout == run("id", SOURCE).stdout
    run("convert", "--digest=sha256", SOURCE, "out.zt")
    part = {"dtype": "u8", "digest": zt.digest_of(b"abc", "sha256")}
    objects = {"w": {"shape": [3], "layout": "dense", "parts": {"data": part}}}
    digest = hashlib.sha256(cbor2.dumps(["zt.content/1", objects], canonical=True)).hexdigest()
    assert run("id", "--stated", "out.zt").stdout == f"sha256:{digest}\n".encode()
    assert "'w': states no digest" in failure("id", "--stated", SOURCE)


def test_id_says_that_it_leaves_skipped_entries_out():
    np.savez("m.npz", w=np.ones(3), words=["x"])
    assert "leaves out 1 skipped entry" in run("id", "m.npz").stderr
    assert "'words' is skipped" in failure("id", "--stated", "m.npz")


def read_terminal(master, pattern):
    shown, deadline = b"", time.monotonic() + TIMEOUT
    while not re.search(pattern, shown):
        assert select.select([master], [], [], deadline - time.monotonic())[0], shown
        shown += os.read(master, 4096)
    return shown


def start_on_terminal(columns, *args):
    master, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = subprocess.Popen([ZTFS, *args], stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    return master, process


@pytest.mark.parametrize("columns, start", [
    (80, rb"writing \[#* +\] +\d+% of 1.0 TiB .*B/s .*left"), (30, rb" +\d+% of 1.0 TiB")])
def test_a_terminal_shows_a_bar_and_an_interrupt_leaves_nothing(columns, start):
    master, process = start_on_terminal(columns, "convert", "--zstd=1", sparse_source(), "out.zt")
    try:
        line = read_terminal(master, rb"\x1b\[K").split(b"\x1b")[0]
        process.send_signal(signal.SIGINT)
        process.wait(TIMEOUT)
    finally:
        process.kill()
        os.close(master)
    assert re.match(rb"\r" + start, line) and len(line) <= columns
    assert os.listdir() == [SOURCE]


def test_the_bar_is_cleared_before_an_error():
    master, process = start_on_terminal(80, "id", sparse_source())
    try:
        read_terminal(master, rb"hashing")
        os.truncate(SOURCE, 4096)
        read_terminal(master, rb"\r\x1b\[Kztfs: .*cut short")
        assert process.wait(TIMEOUT) == 1
    finally:
        process.kill()
        process.wait()
        os.close(master)


def test_a_pipe_shows_no_bar():
    """The pause outlasts the quiet start, after which a terminal would be drawn on."""
    with subprocess.Popen([ZTFS, "id", sparse_source()], stderr=subprocess.PIPE) as process:
        time.sleep(0.6)
        process.kill()
        assert process.stderr.read() == b""
