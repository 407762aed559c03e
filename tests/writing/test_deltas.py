"""ztfs delta, and add= of its result."""

import errno
import json
import os
import shutil
from pathlib import Path

import cbor2
import numpy as np
import pytest
import xxhash
import zstandard

from fixtures import gguf, safetensors
from fixtures.computed import computed, refused, write_model
from fixtures.servers import isolated, nginx
from support import ROOT, SEED, mounted, run, sh

FRAME = 512 << 10
FROZEN = ROOT / "tests/fixtures/delta-version-1"


def nudged(rng, array, share=1.0, reach=5):
    """Moves that share of the elements by a few representable values."""
    bits = array.view(f"u{array.itemsize}")
    steps = rng.integers(-reach, reach + 1, bits.shape) * (rng.random(bits.shape) < share)
    return (bits + steps.astype(bits.dtype)).view(array.dtype)


def weights(rng, *shape, dtype="f2"):
    return (rng.standard_normal(shape) * 20).astype(dtype)


def manifest(path):
    data = Path(path).read_bytes()
    offset, length = np.frombuffer(data[-40:-24], "<u8").tolist()
    return cbor2.loads(data[offset:offset + length])


def stored_size(path, name):
    return manifest(path)["objects"][name]["parts"]["data"]["blob"][1]


def rewrite_manifest(path, change):
    data, root = Path(path).read_bytes(), manifest(path)
    change(root)
    text, offset = cbor2.dumps(root, canonical=True), int.from_bytes(data[-40:-32], "little")
    footer = np.array([offset, len(text), xxhash.xxh3_64_intdigest(text)], "<u8").tobytes()
    Path(path).write_bytes(data[:offset] + text + footer + data[-16:])


def assert_restores(base, options, tuned):
    shutil.rmtree("out", ignore_errors=True)
    run("convert", "-o", options, base, "out/")
    sh(f"diff -r out {tuned}")


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


@pytest.fixture
def pair(rng):
    """A base, and a tuned model in which only `moved` differs."""
    base = {name: weights(rng, 700, 1024) for name in ("a", "kept", "moved", "n", "z")}
    tuned = base | {"moved": nudged(rng, base["moved"])}
    write_model("base", base)
    write_model("tuned", tuned)
    run("delta", "base", "tuned", "d.zt")
    return base, tuned


# ---- The result is the tuned model -------------------------------------------------------------

@pytest.mark.parametrize("dtype", "f2 f4 f8 i1 u1 i2 u2 i4 u4 i8 u8".split())
def test_every_type_comes_back_bit_for_bit(rng, dtype):
    def noise(count):
        return np.frombuffer(rng.bytes(count * int(dtype[1])), dtype)  # with NaNs, -0 and overflows
    sizes = {"empty": 0, "one": 1, "odd": 1003, "frames": 2 * FRAME // int(dtype[1]) + 7}
    base = {f"{size} {share}": noise(count) for size, count in sizes.items()
            for share in (0, 0.0001, 0.01, 0.2, 1)}
    tuned = {name: nudged(rng, array, float(name.split()[1])) for name, array in base.items()}
    base["unrelated"], tuned["unrelated"] = noise(300_000), noise(300_000)
    write_model("base", base)
    write_model("tuned", tuned)
    run("delta", "base", "tuned", "d.zt")
    assert_restores("base", "add=d.zt", "tuned")
    stored = manifest("d.zt")["objects"]
    assert not any(name.endswith(" 0") for name in stored)
    assert all(stored_size("d.zt", name) <= tuned[name].nbytes for name in stored)
    assert stored_size("d.zt", "frames 0.01") < 0.04 * tuned["frames 1"].nbytes
    assert stored_size("d.zt", "frames 1") < 0.55 * tuned["frames 1"].nbytes


def test_gguf_blocks_and_keys(rng):
    values = weights(rng, 256, 256, dtype="f4")
    gguf.write("base.gguf", {"w": gguf.q8_0(values)}, {"stays": "a" * 9000, "goes": "b", "n": "c"})
    values[::50] += 1
    gguf.write("tuned.gguf", {"w": gguf.q8_0(values)}, {"stays": "a" * 9000, "n": "d", "new": "e"})
    run("delta", "base.gguf", "tuned.gguf", "d.zt")
    assert stored_size("d.zt", "w") < 4000 and set(manifest("d.zt")["attributes"]) == {"n", "new"}
    run("convert", "-o", "add=d.zt", "base.gguf", "out.gguf")
    for command in "id", "meta":
        assert run(command, "out.gguf").stdout == run(command, "tuned.gguf").stdout


def test_tensors_and_files_that_come_go_and_grow(rng):
    embedding = weights(rng, 600, 1024)
    write_model("base", {"embed": embedding, "gone": weights(rng, 4), "retyped": weights(rng, 9)},
                vocab_size=600)
    safetensors.write_sharded("tuned", {
        "embed": np.vstack([embedding, weights(rng, 3, 1024)]), "new": weights(rng, 70, 70),
        "retyped": weights(rng, 9, dtype="f4")})
    for folder, files in {"base": {"same.txt": "s", "old.txt": "o", "edited.txt": "1"},
                          "tuned": {"same.txt": "s", "sub/new.txt": "n" * 9000, "edited.txt": "2",
                                    "config.json": '{"vocab_size":603}', "empty": ""}}.items():
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
    run("delta", "base", "tuned", "d.zt")
    assert stored_size("d.zt", "embed") < 10_000
    assert_restores("base", "add=d.zt", "tuned")
    with mounted("base", "add=d.zt,view=source") as root:
        sh(f"diff -r -x '.*' {root} tuned")
    assert computed("base", "add=d.zt,cast=f32")["embed"].shape == (603, 1024)


def test_a_sub_model_changes_with_the_rest(rng):
    for folder in "base", "tuned":
        write_model(folder, {"w": weights(rng, 8, 8)}, model_type="bert")
        write_model(f"{folder}/2_Dense", {"linear.weight": weights(rng, 8, 8)}, in_features=8)
    run("delta", "base", "tuned", "d.zt")
    assert_restores("base", "add=d.zt", "tuned")


def test_private_files_and_training_state_stay_out(pair):
    Path("secret").write_text("hunter2")
    os.symlink("../secret", "tuned/link")
    for name in ".env", "optimizer.pt":
        Path("tuned", name).write_text("hunter2")
    run("delta", "base", "tuned", "d.zt")
    assert list(manifest("d.zt")["objects"]) == ["moved"]


def test_deltas_chain_and_read_at_any_range(rng):
    steps = [{"w": weights(rng, 1500, 1024), "frozen": weights(rng, 50)}]
    write_model("0", steps[0])
    chain = []
    for step in range(1, 5):
        steps.append(steps[-1] | {"w": nudged(rng, steps[-1]["w"], 0.05 * step)})
        write_model(str(step), steps[-1])
        run("delta", *(["-a", ",".join(chain)] if chain else []), "0", step, f"{step}.zt")
        chain.append(f"add={step}.zt")
    wanted = steps[-1]["w"].tobytes()
    with mounted("0", ",".join(chain) + ",cache=1M,direct_io") as root, open(root / "w") as file:
        for offset, length in rng.integers(0, (len(wanted), 700_000), (30, 2)).tolist():
            assert os.pread(file.fileno(), length, offset) == wanted[offset:offset + length]
    assert "another base" in refused("0", "add=2.zt")


def test_remote_models_and_a_remote_delta(pair):
    with isolated(), nginx(Path.cwd()) as url:
        run("delta", f"{url}/base/", f"{url}/tuned/", "remote.zt")
        assert Path("remote.zt").read_bytes() == Path("d.zt").read_bytes()
        assert_restores(f"{url}/base/", f"add={url}/d.zt", "tuned")


# ---- Never a wrong byte ------------------------------------------------------------------------

@pytest.mark.parametrize("name", ["kept", "moved"])
def test_one_other_value_in_the_base_fails_its_frame_alone(pair, name):
    base, tuned = pair
    base[name] = base[name].copy()
    base[name][300, 0] += 1
    write_model("base", base)
    assert "another base" in run("convert", "-o", "add=d.zt", "base", "out/", status=1).stderr
    assert not Path("out").exists()
    run("verify", "-o", "add=d.zt", "base", status=1)
    with mounted("base", "add=d.zt,direct_io,verify=off") as root, open(root / name) as file:
        assert os.pread(file.fileno(), 8, 0) == tuned[name].tobytes()[:8]
        with pytest.raises(OSError) as fault:
            os.pread(file.fileno(), 1, FRAME)
        assert fault.value.errno == errno.EIO


def test_another_base_is_refused_at_once(pair, rng):
    base, _ = pair
    for other in ({name: nudged(rng, array) for name, array in base.items()},
                  base | {"kept": base["kept"][1:]}, {"a": base["a"]}):
        write_model("other", other)
        assert "another base" in refused("other", "add=d.zt")
    safetensors.write("other/model.safetensors", base, {"trained": "more"})
    run("delta", "other", "other", "same.zt")
    assert "attributes" in refused("base", "add=same.zt")


@pytest.mark.parametrize("text", ["abd", "abcd", None])
def test_a_file_of_the_base_is_checked_too(pair, text):
    for folder in "base", "tuned":
        Path(folder, "tokenizer.model").write_text("abc")
    run("delta", "base", "tuned", "d.zt")
    Path("base/tokenizer.model").write_text(text) if text else os.remove("base/tokenizer.model")
    assert "tokenizer.model" in run("convert", "-o", "add=d.zt", "base", "out/", status=1).stderr


def test_damage_anywhere_gives_an_error_or_the_right_model(rng):
    base = {name: weights(rng, 40, 64) for name in ("dense", "sparse", "plain")}
    write_model("base", base)
    write_model("tuned", {"dense": nudged(rng, base["dense"]), "plain": weights(rng, 2),
                          "sparse": nudged(rng, base["sparse"], 0.02)})
    run("delta", "base", "tuned", "d.zt")
    whole, wanted = Path("d.zt").read_bytes(), Path("tuned/model.safetensors").read_bytes()
    statuses = set()
    for place in rng.choice(np.flatnonzero(np.frombuffer(whole, "u1")), 60):
        Path("bad.zt").write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1:])
        done = run("cat", "-o", "add=bad.zt,view=source", "base", "model.safetensors", status=None)
        assert done.stdout == wanted if done.returncode == 0 else wanted.startswith(done.stdout)
        statuses.add(done.returncode)
    assert statuses - {0} == {1}


@pytest.mark.parametrize("key, value, words", [
    ("version", 2, "newer ztfs"), ("tensors", [], "malformed"),
    ("tensors", {"kept": b"short"}, "malformed"), ("tensors", {"x": bytes(16)}, "malformed"),
    ("files", {"../secret": bytes(16)}, "malformed"), ("files", {".env": bytes(16)}, "malformed"),
    ("saved", {"../out.safetensors": [b""]}, "malformed"),
    ("saved", {"model.safetensors": [b"", "nothing"]}, "malformed")])
def test_a_malformed_record_is_refused(pair, key, value, words):
    rewrite_manifest("d.zt", lambda root: root["ztfs.delta"].update({key: value}))
    assert words in refused("base", "add=d.zt")


def test_a_delta_is_no_model_by_itself(pair):
    assert "add=" in run("ls", "d.zt").stderr
    for output in "alone.zt", "alone.safetensors":
        run("convert", "d.zt", output, status=1)
    assert "inputs" in run("delta", "-a", "add=d.zt", "base", "tuned", "d.zt", status=1).stderr


# ---- The stored format -------------------------------------------------------------------------

def decode_frame(coded, base, is_float):
    """As docs/stored-formats.md says. `base` is of an unsigned type."""
    if not coded or coded[0] == 0:
        return np.frombuffer(coded[1:], base.dtype) if coded else base
    plain, width, bits = zstandard.decompress(coded[1:]), base.itemsize, 8 * base.itemsize

    def planes(data):
        return np.frombuffer(data, "u1").reshape(width, -1).T.copy().view(base.dtype).ravel()

    def rank(values):
        return values ^ (values >> bits - 1) * (2 ** (bits - 1) - 1) if is_float else values

    distances = np.zeros_like(base)
    if coded[0] == 1:
        group = (base >> bits - 9 & 255 if width > 1 else base & 127) * is_float
        distances[np.argsort(group, kind="stable")] = planes(plain)
    else:
        end = 4 + int.from_bytes(plain[:4], "little") * width
        gaps = np.frombuffer(plain[end:], "u1").astype(int)
        distances[(np.cumsum(gaps + (gaps < 255)) - 1)[gaps < 255]] = planes(plain[4:end])
    return rank(rank(base) + (distances >> 1 ^ -(distances & 1)))


def test_the_specification_is_enough_to_decode(rng):
    base = {f"{dtype} {share}": weights(rng, 3000, dtype=dtype)
            for dtype in ("f2", "f4", "i2") for share in (0.003, 1)}
    tuned = {name: nudged(rng, array, float(name[3:])) for name, array in base.items()}
    write_model("base", base)
    write_model("tuned", tuned)
    run("delta", "base", "tuned", "d.zt")
    root, data = manifest("d.zt"), Path("d.zt").read_bytes()
    for name, array in base.items():
        part = root["objects"][name]["parts"]["data"]
        assert part["encoding"] == "ztfs.delta/1"
        blob = data[part["blob"][0]:sum(part["blob"])]
        assert int.from_bytes(blob[-8:], "little") == len(blob) - 8
        found = decode_frame(blob[:-8], array.view(f"u{array.itemsize}"), name[0] == "f").tobytes()
        assert found == tuned[name].tobytes()
        assert root["ztfs.delta"]["tensors"][name][8:] == xxhash.xxh3_64_digest(found)[::-1]


def test_a_frozen_delta_of_version_1_still_applies():
    assert_restores(FROZEN / "base", f"add={FROZEN}/delta.zt", FROZEN / "tuned")
    assert json.loads(Path("out/config.json").read_text()) == {"vocab_size": 34}
