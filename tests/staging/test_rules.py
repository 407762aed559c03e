"""What a finished file under staging/ means."""

import json
import os
import shutil
from errno import EBUSY, EINVAL, EIO, ENAMETOOLONG, ENODATA, ENOTEMPTY, EPERM
from pathlib import Path

import cbor2
import numpy as np
import pytest

from fixtures import gguf, npz, safetensors, zt
from fixtures.staging import DATA, OTHER, SPOOL, errno_of, seed, stored, writable
from support import attributes, mounted, run, sh, sidecar, tensors

CSR = {"layout": "zt.sparse_csr/1", "shape": [2, 3],
       "parts": {"values": {"dtype": "f32"}, "indices": {"dtype": "u32"},
                 "indptr": {"dtype": "u32"}}}
PARTS = {"values": bytes(range(8)), "indices": zt.integers([0, 2]),
         "indptr": zt.integers([0, 1, 2])}


@pytest.fixture
def mount():
    seed()
    with writable() as mount:
        yield mount


def put_parts(mount, folder="s", parts=PARTS):
    (mount.staging / folder).mkdir(exist_ok=True)
    for role, data in parts.items():
        mount.put(f"{folder}/{role}", data)


def storage(path, fact):
    return os.getxattr(path, f"user.ztfs.{fact}").decode()


# ---- Bytes and sidecars ----


def test_bytes_alone_are_u8_of_any_size(mount):
    for generation, data in enumerate((b"", b"abc", DATA), 1):
        mount.put("v", data)
        assert (mount.get("v"), mount.kind("v")) == (data, ("u8", [len(data)]))
        assert mount.generation() == generation


def test_a_later_sidecar_retypes_without_copying(mount):
    mount.put("v", OTHER)
    offset = storage(mount.root / "v", "offset")
    mount.describe("v", "bfloat16", 120, 100)
    assert (mount.get("v"), mount.kind("v")) == (OTHER, ("bf16", [120, 100]))
    assert storage(mount.root / "v", "offset") == offset


@pytest.mark.parametrize("text", [
    cbor2.dumps({"name": "ignored", "dtype": "i16", "shape": [2], "layout": "dense", "nbytes": 4}),
    b'{"dtype":"i16","shape":[2]}',
    b'\xef\xbb\xbf\r\n{\r\n  "dtype": "int16",\r\n\r\n  "shape": [2]\r\n}\r\n\r\n'],
    ids=["cbor", "json", "bom and crlf"])
def test_a_sidecar_waits_for_its_bytes(mount, text):
    mount.put("v.meta", text)
    assert mount.reason("v.meta") == "waiting for v" and mount.generation() == 0
    mount.put("v", b"abcd")
    assert (mount.kind("v"), mount.generation(), mount.pending()) == (("i16", [2]), 1, {})
    assert (mount.staging / "v.meta").read_bytes() == text


def test_the_second_of_a_pair_to_be_closed_commits_both(mount):
    for first, second, name in ((0, 1, "a"), (1, 0, "b")):
        files = [open(mount.staging / path, "wb") for path in (name, f"{name}.meta")]
        files[0].write(b"abcd")
        files[1].write(b'{"dtype":"f32","shape":[]}')
        files[first].close()
        assert "to be closed" in "".join(mount.pending("reason").values())
        files[second].close()
        assert mount.kind(name) == ("f32", [])
    assert mount.generation() == 2


def test_replacing_keeps_description_and_encoding(mount):
    mount.describe("v", "u16", 500_000, encoding="zstd", level=5, digest="sha256",
                   attributes={"note": "kept"})
    mount.put("v", bytes(1_000_000))
    before = sidecar(mount.root / "v")
    mount.put("v", b"\1" * 1_000_000)
    assert sidecar(mount.root / "v") == before and before["attributes"] == {"note": "kept"}
    assert storage(mount.root / "v", "encoding") == "zstd" and os.path.getsize("m.zt") < 500_000
    assert storage(mount.root / "v", "digest") == zt.digest_of(b"\1" * 1_000_000, "sha256")


def test_another_size_is_refused_until_a_sidecar_fits(mount):
    assert errno_of(mount.put, "w", b"12345678") == EINVAL
    assert "8 bytes" in mount.reason("w") and "24000" in mount.reason("w")
    assert errno_of(mount.describe, "w", "f32", 3) == EINVAL
    assert set(mount.pending()) == {"w", "w.meta"} and mount.get("w") == DATA
    mount.describe("w", "f64", 1)
    assert (mount.get("w"), mount.kind("w"), mount.pending()) == (b"12345678", ("f64", [1]), {})


def test_a_sidecar_alone_reshapes_but_retypes_only_on_request(mount):
    mount.describe("w", "f32", 100, 60)
    mount.describe("w", "f32", 100, 60)
    assert (mount.kind("w"), mount.generation()) == (("f32", [100, 60]), 1)
    mount.describe("w", "i32", 6000)
    assert mount.kind("w")[0] == "f32" and "retype" in mount.reason("w.meta")
    mount.describe("w", "i32", 6000, retype=True)
    assert (mount.kind("w"), mount.get("w")) == (("i32", [6000]), DATA)
    mount.describe("w", "i32", 6000, encoding="zstd")
    assert (storage(mount.root / "w", "encoding"), mount.get("w")) == ("zstd", DATA)


@pytest.mark.parametrize("text", [b"", b'{"dtype":', b'{"dtype":"f33","shape":[1]}', b"\xa1\xff",
                                  b'{"dtype":"f32","shape":"big"}'])
def test_a_malformed_sidecar_commits_and_loses_nothing(mount, text):
    assert errno_of(mount.put, "w.meta", text) == EINVAL
    assert errno_of(mount.put, "w", OTHER) == EINVAL
    assert "w.meta" in mount.reason("w") and "w.meta" in mount.report()["last_error"]
    assert (mount.get("w"), (mount.staging / "w").read_bytes()) == (DATA, OTHER)
    (mount.staging / "w.meta").unlink()
    (mount.staging / "w").touch()
    assert mount.get("w") == OTHER


def test_bytes_must_obey_their_type(mount):
    mount.describe("v", "u8", 2, type="bool")
    assert errno_of(mount.put, "v", b"\1\2") == EINVAL and mount.names() == ["w"]
    mount.put("v", b"\1\0")
    assert sidecar(mount.root / "v")["type"] == "bool"


def test_the_size_of_a_sidecar_is_limited(mount):
    mount.describe("w", "f32", 6000, attributes={"text": "x" * (8 << 20)})
    assert mount.kind("w") == ("f32", [6000])
    assert errno_of(os.truncate, mount.staging / "w.meta", (64 << 20) + 1) == EINVAL
    assert "64 MiB" in mount.reason("w.meta")
    (mount.staging / "w.meta").unlink()


def test_attributes_are_merged(mount):
    mount.put(".meta", '{"a": 1, "b": "old"}')
    mount.put(".meta", cbor2.dumps({"b": [True]}))
    assert errno_of(mount.put, ".meta", "[1]") == EINVAL
    assert attributes(mount.root) == {"a": 1, "b": [True]}


# ---- Names ----


def test_paths_name_tensors_by_the_rules_of_the_tree(mount):
    names = ["a/b/c:0", "staging", "x.meta", ".dot", "..", "/lead", "a//b", "t", "t/u", "%2F",
             "new\nline", "é" * 400]
    zt.write("odd.zt", {name: zt.dense(name.encode().ljust(800), "u16") for name in names})
    with mounted("odd.zt", "ro") as source:
        mount.sh(f'cd {source}; '
                 'for f in *; do [ "$f" = staging ] || cp -r -- "$f" $S || exit; done')
    assert mount.names() == sorted(names + ["w"]) and mount.pending() == {}
    for name in names:
        path = str(tensors(mount.root)[name].relative_to(mount.root))
        mount.patch(path, 799, b"!")
        assert mount.get(path) == name.encode().ljust(799)[:799] + b"!"
        assert mount.kind(path) == ("u16", [400])


def test_what_cannot_be_a_name_stays_pending(mount):
    assert errno_of(mount.put, os.fsdecode(b"bad\xff"), b"x") == EINVAL
    mount.put("short%~0123456789abcdef", b"x")
    assert errno_of(mount.describe, "short%~0123456789abcdef", "u8", 1) == EINVAL
    assert "name" in mount.reason("short%~0123456789abcdef") and "bad\\xff" in mount.pending()
    assert errno_of(mount.put, "x" * 256, b"x") == ENAMETOOLONG and mount.names() == ["w"]


def test_dot_names_wait_for_a_rename(mount):
    (mount.staging / ".d").mkdir()
    for path in (".v", ".d/a", ".d/b", ".d/.meta"):
        mount.put(path, path)
    assert mount.generation() == 0 and "dot" in mount.reason(".d/a")
    mount.rename(".v", "v")
    mount.rename(".d", "d")
    assert (mount.names(), mount.generation()) == (["d/a", "d/b", "v", "w"], 2)
    assert list(mount.pending()) == ["d/.meta"]


# ---- Objects with parts ----


@pytest.mark.parametrize("sidecar_first", [True, False])
def test_an_object_in_either_order(mount, sidecar_first):
    if sidecar_first:
        mount.put("s.meta", json.dumps(CSR))
    put_parts(mount)
    if not sidecar_first:
        offset = storage(mount.root / "s/values", "offset")
        mount.put("s.meta", json.dumps(CSR))
        assert storage(mount.root / "s/values", "offset") == offset
    assert (mount.names(), mount.generation()) == (["s", "w"], 1 if sidecar_first else 4)
    for role, data in PARTS.items():
        assert mount.get(f"s/{role}") == (mount.staging / "s" / role).read_bytes() == data


def test_parts_are_validated_and_replaced_singly(mount):
    mount.put("s.meta", json.dumps(CSR))
    assert errno_of(put_parts, mount, "s", {**PARTS, "indptr": zt.integers([0, 2, 1])}) == EINVAL
    assert len(mount.pending()) == 4
    mount.put("s/indptr", PARTS["indptr"])
    mount.patch("s/values", 0, b"new")
    assert errno_of(mount.put, "s/valuse", b"x") == EINVAL and "no part" in mount.reason("s/valuse")
    assert errno_of(mount.put, "s/indices", b"x") == EINVAL
    assert mount.get("s/values") == b"new" + PARTS["values"][3:] and mount.names() == ["s", "w"]


def test_a_new_description_does_not_mix_old_parts_with_new(mount):
    mount.put("s.meta", json.dumps(CSR))
    put_parts(mount)
    sizes = {"values": 4, "indices": 4, "indptr": 12}
    mount.put("s.meta", json.dumps({**CSR, "parts": {
        role: {**part, "nbytes": sizes[role]} for role, part in CSR["parts"].items()}}))
    put_parts(mount, "s", {"values": b"abcd", "indices": zt.integers([1]),
                           "indptr": zt.integers([0, 0, 1])})
    assert (mount.get("s/values"), mount.generation()) == (b"abcd", 2)


def test_a_tensor_becomes_an_object_and_back(mount):
    mount.put("w.meta", json.dumps(CSR))
    mount.sh("mkdir $S/w")
    put_parts(mount, "w")
    assert mount.get("w/values") == PARTS["values"]
    mount.sh("""rm -r $S/w; echo '{"dtype":"u16","shape":[1]}' > $S/w.meta; printf ab > $S/w""")
    assert mount.get("w") == b"ab"
    mount.put("v.meta", json.dumps(CSR))
    assert errno_of(mount.put, "v", b"x") == EINVAL and "directory" in mount.reason("v")


def test_objects_are_copied_between_mounts(mount):
    zt.write("a.zt", {"csr": zt.csr([2, 3], [0, 1, 2], [0, 2]), "coo": zt.coo([2, 2], [(0, 1)]),
                      "own": zt.tensor("acme.thing/1", [3], {"k": 1},
                                       **{"a/b": zt.part(b"12"), ".c": zt.part(b"3456", "f32"),
                                          "d": zt.part(b"7"), "d/e": zt.part(b"8")})})
    with mounted("a.zt", "ro") as source:
        mount.sh(f"cp -r {source}/{{csr,coo,own}}{{,.meta}} $S && "
                 f"diff -r -x '.*' -x staging -x 'w*' {source} $M")
        mount.sh(f"rm -r $S/*; cp {source}/own.meta $S/two.meta; cp -r {source}/own $S/two")
    mount.patch("own/a/b", 1, b"x")
    assert (mount.get("own/a/b"), mount.get("two/a/b"), mount.pending()) == (b"1x", b"12", {})


# ---- Imports ----


def test_numpy_saves_into_staging(mount):
    array = np.asfortranarray(np.arange(6, dtype=">i2").reshape(2, 3))
    (mount.staging / "layer").mkdir()
    np.save(mount.staging / "layer/v.npy", array)
    assert mount.get("layer/v") == npz.plain_bytes(array) and mount.kind("layer/v")[1] == [2, 3]
    np.savez_compressed(mount.staging / "many.npz", a=array, w=np.zeros(7, "f4"))
    assert (mount.names(), mount.generation()) == (["a", "layer/v", "w"], 2)
    assert mount.kind("w") == ("f32", [7])


def test_a_model_is_imported_once_it_has_its_name(mount):
    mount.put("x.gguf.tmp", gguf.encode({"q": gguf.random_tensor("q8_0", (2, 32))}))
    mount.rename("x.gguf.tmp", "x.gguf")
    with open(mount.staging / ".tmpAbc", "wb") as file:  # as the safetensors library saves
        file.write(safetensors.encode({"a": np.ones(2, "f4"), "b": np.ones(3, "u1")}))
        file.flush()
        mount.rename(".tmpAbc", "y.safetensors")
        assert mount.names() == ["q", "w"]
    assert (mount.names(), mount.generation()) == (["a", "b", "q", "w"], 3)
    mount.rename("x.gguf", "z.gguf")
    assert (mount.listed(), mount.pending()) == (["y.safetensors", "z.gguf"], {})


@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2, shutil.move, "cp", "cp -b", "mv",
                                  "install -m 600", "rsync -I", "rsync -I --inplace",
                                  "rsync -I --inplace --no-whole-file", "rsync -I -b"])
def test_an_import_can_be_repeated(mount, copy):
    staged = mount.staging / "n.npy"
    for value, size in ((1, 9000), (2, 9000), (3, 2)):
        np.save("n.npy", np.full(size, value, "u1"))
        sh(f"{copy} n.npy {staged}") if isinstance(copy, str) else copy("n.npy", staged)
        mount.sync()
        assert (mount.get("n"), mount.pending()) == (bytes([value] * size), {})
    assert (mount.names(), mount.generation()) == (["n", "w"], 3)


def test_an_import_stays_visible_without_its_bytes(mount):
    staged, data = mount.staging / "n.npy", npz.npy(np.ones(2000))
    mount.put("n.npy", data)
    mount.sync()
    assert (mount.listed(), staged.stat().st_size, SPOOL.exists()) == (["n.npy"], len(data), False)
    with open(staged, "r+b", 0) as file:
        assert errno_of(file.read) == errno_of(os.pwrite, file.fileno(), b"x", 200) == ENODATA
    assert errno_of(staged.read_bytes) == errno_of(os.truncate, staged, 200) == ENODATA
    assert {errno_of(mount.rename, "n.npy", name) for name in ("other.npy", "w")} == {ENODATA}
    mount.sh("fallocate -l 100 $S/n.npy", ok=False)
    mount.sync()
    staged.unlink()
    assert (mount.listed(), mount.names(), mount.generation()) == ([], ["n", "w"], 1)


@pytest.mark.parametrize("held", [False, True])
def test_open_memmap_creates_an_array(mount, held):
    if held:
        mount.hold()
    for value in (1, 2):
        array = np.lib.format.open_memmap(mount.staging / "a.npy", "w+", "f4", (30, 100))
        array[:] = value
        del array
        mount.sync()
    if held:
        mount.release()
    assert mount.kind("a") == ("f32", [30, 100])
    assert mount.get("a") == np.full(3000, 2, "f4").tobytes()


def test_the_header_of_an_array_alone_is_no_success(mount):
    mount.put("a.npy", npz.npy(np.ones(4, "u1"))[:-4])
    assert errno_of(mount.sync) == EINVAL and "truncated" in mount.reason("a.npy")
    mount.hold()
    assert errno_of(mount.release) == EINVAL


def test_what_only_looks_like_a_model_is_a_tensor(mount):
    array = npz.npy(np.ones(2, "u1"))
    mount.put("a.npy", b"no array")
    mount.put("a.npy", array)
    mount.describe("b.npy", "i8", len(array))
    mount.put("b.npy", array)
    mount.put("c.bytes", array)
    assert [mount.get(name) for name in ("a.npy", "b.npy", "c.bytes")] == [array] * 3


def split_member():
    gguf.write_split(".", {"a": np.ones(2, "f4"), "b": np.ones(2, "f4")})
    return next(Path().glob("*-00001-of-*.gguf")).read_bytes()


@pytest.mark.parametrize("name, content, says", [
    ("x.npz", lambda: npz.savez({"a": np.ones(1), "labels": np.array(["x"])}), "labels"),
    ("w.npy", lambda: npz.npy(np.ones(6000, "i4")), "type or layout"),
    ("x.npy", lambda: npz.npy(np.ones(100))[:-1], "truncated"),
    ("x.gguf", lambda: gguf.encode({}), "without tensors"),
    ("model-00001-of-00002.gguf", split_member, "gguf")],
    ids=["skips", "retypes", "truncated", "empty", "siblings"])
def test_an_import_that_would_lose_something_stays_pending(mount, name, content, says):
    data = content()
    assert errno_of(mount.put, name, data) == EINVAL and says in mount.reason(name)
    assert mount.reason(name).count(f"{name}: ") == 1
    assert (mount.staging / name).read_bytes() == data and mount.generation() == 0


# ---- .hold ----


def test_emptying_the_directory_gives_up_what_is_held(mount):
    mount.put(".early", b"x")
    mount.hold()
    mount.put("a", b"abcd")
    put_parts(mount)
    mount.sh("find $S -mindepth 1 -delete")
    assert (mount.listed(), mount.names(), mount.generation()) == ([], ["w"], 0)


def test_hold_commits_everything_as_one_generation(mount):
    mount.hold()
    mount.put("a", b"abcd")
    mount.describe("a", "f32", 1)
    mount.patch("w", 0, b"x")
    put_parts(mount)
    mount.put("s.meta", json.dumps(CSR))
    mount.put(".meta", '{"k": 1}')
    np.save(mount.staging / "n.npy", np.ones(2))
    mount.put(".later", b"x")
    assert mount.generation() == 0 and ".hold" in mount.reason("a") and mount.report()["hold"]
    mount.release()
    assert (mount.names(), mount.generation()) == (["a", "n", "s", "w"], 1)
    assert attributes(mount.root) == {"k": 1} and list(mount.pending()) == [".later"]
    mount.hold()
    mount.release()
    assert mount.generation() == 1 and not mount.report()["hold"]


def test_hold_commits_nothing_unless_all_can_be(mount):
    mount.hold()
    mount.put("a", b"1")
    with open(mount.staging / "b", "wb"):
        assert errno_of(mount.release) == EBUSY
        assert "b is still open" in mount.report()["last_error"]
    mount.die_writing("b")
    assert errno_of(mount.release) == EBUSY
    mount.put("b", b"2")
    for path in ("w", "%61"):  # of the wrong size; another spelling of a
        mount.put(path, b"3")
        assert errno_of(mount.release) == EINVAL
        (mount.staging / path).unlink()
    assert errno_of(mount.rename, ".hold", "c") == EINVAL and mount.generation() == 0
    mount.release()
    assert mount.names() == ["a", "b", "w"]
    assert errno_of(os.mkdir, mount.staging / ".hold") == EINVAL


# ---- Patching ----


def test_a_tensor_can_be_looked_up_and_patched(mount):
    assert mount.listed() == [] and (mount.staging / "w").read_bytes() == DATA
    assert not (mount.staging / "w.meta").exists()
    mount.sh("printf abcd | dd of=$S/w bs=1 seek=100 conv=notrunc")
    assert mount.get("w") == DATA[:100] + b"abcd" + DATA[104:] and mount.listed() == ["w"]


def test_no_change_makes_no_commit(mount):
    mount.sh("touch $S/w; chmod 600 $S/w; : >> $S/w; truncate -s 24000 $S/w")
    mount.patch("w", 10, DATA[10:5000])
    assert mount.generation() == 0 and not SPOOL.exists()


def test_damaged_bytes_are_never_patched():
    seed()
    zt.flip("m.zt", Path("m.zt").read_bytes().index(DATA) + 5)
    with writable("m.zt", "verify=off") as mount:
        assert errno_of(mount.patch, "w", 0, b"x") == EIO and mount.generation() == 0
        mount.put("w", OTHER)
    assert stored("w") == OTHER


def test_an_earlier_reader_keeps_its_bytes(mount):
    with open(mount.root / "w", "rb") as old:
        assert mount.get("w") == DATA
        mount.put("w", OTHER)
        assert (mount.get("w"), old.read()) == (OTHER, DATA)


# ---- Committed files ----


def test_committed_files_stay_without_spool_space(mount):
    mount.put("v", OTHER)
    mount.sync()
    assert not SPOOL.exists() and mount.listed() == ["v"]
    with open(mount.staging / "v", "rb") as file:
        (mount.staging / "v").unlink()
        assert (mount.listed(), mount.get("v"), file.read()) == ([], OTHER, OTHER)
    mount.sh("cmp $S/v $M/v")
    mount.patch("v", 0, b"x")
    assert mount.get("v") == b"x" + OTHER[1:]


def test_a_rename_drops_only_a_name_that_this_mount_made(mount):
    mount.put("w.tmp", OTHER)
    offset = storage(mount.root / "w.tmp", "offset")
    mount.rename("w.tmp", "w")
    assert (mount.names(), mount.kind("w")[0], mount.get("w")) == (["w"], "f32", OTHER)
    assert storage(mount.root / "w", "offset") == offset
    mount.rename("w", "copy")
    assert (mount.names(), mount.kind("copy")) == (["copy", "w"], ("f32", [60, 100]))
    mount.put("c.meta.tmp", '{"dtype":"f32","shape":[6000]}')
    mount.rename("c.meta.tmp", "copy.meta")
    assert (mount.names(), mount.kind("copy")) == (["copy", "w"], ("f32", [6000]))


def test_two_tensors_swap_names_under_hold(mount):
    mount.put("a", b"1")
    mount.put("b", b"22")
    mount.sh("cd $S; touch .hold; mv a .t; mv b a; mv .t b; rm .hold")
    assert (mount.get("a"), mount.get("b"), mount.generation()) == (b"22", b"1", 3)


def test_a_name_that_a_held_sidecar_describes_is_not_dropped(mount):
    mount.put("a", b"1")
    mount.hold()
    mount.describe("a", "u8", 1)
    mount.rename("a", "b")
    mount.release()
    assert mount.names() == ["a", "b", "w"]


def test_a_renamed_directory_takes_its_tensors_and_objects(mount):
    (mount.staging / "d").mkdir()
    mount.put("d/v", b"1")
    mount.put("d/s.meta", json.dumps(CSR))
    put_parts(mount, "d/s")
    mount.rename("d", "e")
    mount.rename("e/s", "t")
    assert (mount.names(), mount.pending()) == (["e/v", "t", "w"], {})
    assert mount.get("t/indptr") == PARTS["indptr"] and mount.generation() == 4


def test_a_rename_whose_commit_fails_says_so_and_stands(mount):
    mount.put(".w", b"12345678")
    assert errno_of(mount.rename, ".w", "w") == EINVAL
    assert mount.listed() == ["w"] and (mount.staging / "w").read_bytes() == b"12345678"
    assert errno_of(mount.sync) == EINVAL


BACKUPS = {"cp": "cp -b new $S/v", "numbered": "cp --backup=numbered new $S/v",
           "mv": "mv -b new $S/v", "install": "install -b new $S/v", "rsync": "rsync -Ib new $S/v",
           "rsync to a folder": "rsync -Ib --backup-dir=old new $S/v",
           "sed": "sed -i.bak s/aaaa/AAAA/ $S/v",
           "vim": "vim -u NONE -i NONE -b -es -c 'set backup backupcopy=no backupskip=' "
                  "-c s/aaaa/AAAA/ -c wq $S/v"}


@pytest.mark.parametrize("tool", BACKUPS)
def test_a_backup_keeps_the_description(mount, tool):
    mount.describe("v", "f32", 2, 2, attributes={"k": 1}, digest="sha256")
    mount.put("v", b"aaaabbbbccccdddd")
    before = sidecar(mount.root / "v")
    mount.sh(f"printf AAAAbbbbccccdddd > new; {BACKUPS[tool]} && sync $S")
    assert (mount.get("v"), sidecar(mount.root / "v")) == (b"AAAAbbbbccccdddd", before)
    assert storage(mount.root / "v", "digest").startswith("sha256:")
    (backup,) = set(mount.names()) - {"v", "w"}
    assert (mount.kind(backup), mount.get(backup)) == (("f32", [2, 2]), b"aaaabbbbccccdddd")


def test_another_size_is_refused_after_a_backup_but_not_after_a_rename(mount):
    for name in "uv":
        mount.describe(name, "f32", 1)
        mount.put(name, b"abcd")
    mount.rename("u", "u~")
    mount.rename("v", "moved")
    assert errno_of(mount.put, "u", b"abc") == EINVAL
    mount.put("v", b"abc")
    assert (mount.names(), mount.kind("v")) == (["moved", "u~", "v", "w"], ("u8", [3]))


def test_a_long_directory_is_listed_whole_while_it_is_emptied(mount):
    names = sorted(f".{'n' * (number % 40)}{number}" for number in range(1000))
    for name in names:
        (mount.staging / name).mkdir()
    assert mount.listed() == names
    for entry in os.scandir(mount.staging):
        os.rmdir(entry)
    assert mount.listed() == []


def test_it_is_an_ordinary_directory(mount):
    mount.sh("cd $S; mkdir -p a/b c; echo 1 > a/b/.f; chmod 400 a/b/.f; touch -d @1234 a/b/.f")
    status = (mount.staging / "a/b/.f").stat()
    assert (status.st_mode, status.st_mtime, status.st_size) == (0o100400, 1234, 2)
    assert errno_of(os.rmdir, mount.staging / "a") == errno_of(mount.rename, "c", "a") == ENOTEMPTY
    with open(mount.staging / "gone", "w+b") as file:
        (mount.staging / "gone").unlink()
        os.pwrite(file.fileno(), b"x", 5 << 30)
        assert os.pread(file.fileno(), 9, (5 << 30) - 1) == b"\0x"
    shutil.rmtree(mount.staging / "a")
    mount.sync()
    assert (mount.listed(), mount.generation(), SPOOL.exists()) == (["c"], 0, False)


def test_directories_of_the_model_can_be_entered():
    zt.write("m.zt", {"a/b/v": zt.dense(b"1234", "f32"), "s": zt.csr([2, 3], [0, 1, 2], [0, 2])})
    with writable() as mount:
        assert os.listdir(mount.staging / "a/b") == [] and not (mount.staging / "a/c").exists()
        assert errno_of(mount.rename, "a", "z") == EPERM
        mount.patch("a/b/v", 1, b"x")
        mount.put("s/indices", zt.integers([1, 1]))
        assert (mount.get("a/b/v"), mount.get("s/indices")) == (b"1x34", zt.integers([1, 1]))
        assert mount.listed() == ["a", "s"]
    run("verify", "m.zt")
