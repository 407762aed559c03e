"""The pipeline of steps, and those that choose, rename and rearrange tensors."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, quants, safetensors
from fixtures.computed import assert_close, computed, notes, refused, write_model
from fixtures.patching import stage
from support import ROOT, SEED, mount_point, mounted, run, sidecar, tensors

NAMES = ["head.weight", "model.0.bias", "model.0.weight", "model.10.weight", "odd[1]"]


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


@pytest.fixture
def model():
    return write_model("m", {name: np.full(3, i, np.float32) for i, name in enumerate(NAMES)})


def origins(source, options):
    """Each name of the result, and the name that it had."""
    return {name: NAMES[int(values[0])] for name, values in computed(source, options).items()}


@pytest.mark.parametrize("options, kept", [
    ("only=*.weight", [0, 2, 3]),
    ("only=head.*,only=*bias", [0, 1]),
    ("only=model.*,strict,only=head.*", [0, 1, 2, 3]),
    ("only=model.*,drop=*bias,only=*.?.*", [2]),
    ("only=odd[1]", [4]),
    ("drop=model.[0-9].*", [0, 3, 4]),
    ("drop=*", []),
])
def test_globs_choose_from_left_to_right(model, options, kept):
    assert origins(model, options) == {NAMES[i]: NAMES[i] for i in kept}


@pytest.mark.parametrize("options, names", [
    (r"rename=^model\.=", "head.weight 0.bias 0.weight 10.weight odd[1]"),
    (r"rename=([0-9]+)\.(w|b)=\2\1/\0", "head.weight model.b0/0.bias model.w0/0.weight "
                                        "model.w10/10.weight odd[1]"),
    ("rename=e=E", "hEad.weight modEl.0.bias modEl.0.weight modEl.10.weight odd[1]"),
    ("rename=(m|mod|mo)=é", "head.weight éel.0.bias éel.0.weight éel.10.weight odd[1]"),
    (r"rename=^=x.,rename=^x\.(h)?[[:alpha:]]+=\1", "h.weight .0.bias .0.weight .10.weight [1]"),
    ("rename=o[=d]d=x", "head.weight model.0.bias model.0.weight model.10.weight x[1]"),
    ("rename=^=a.b.,prefix=a.,prefix=b.", " ".join(NAMES)),
])
def test_rename_replaces_the_leftmost_longest_match(model, options, names):
    assert origins(model, options) == dict(zip(names.split(), NAMES, strict=True))


@pytest.mark.parametrize("options, words", [
    ("only=head.*,only=tail.*", "'tail.*' matches no name; the first is 'head.weight'"),
    ("drop=head.*,drop=head.*", "'head.*' matches no name"),
    ("rename=^tail=x", "'^tail' matches no name"),
    ("slice=tail[0]", "'tail' matches no name"),
    ("rename=[0-9]+=N", "'model.0.weight' and 'model.10.weight' would both be named 'model.N."),
    ("rename=^head.*=", "'head.weight' would be left with no name"),
    ("slice=head.*[3]", "'head.weight': 3 is out of range for axis 0, of size 3"),
    ("slice=head.*[-4]", "-4 is out of range"),
    ("slice=head.*[0\\,0]", "it has 1 axes, and the index has 2"),
    ("add=absent", "absent: No such file"),
    ("names=hf", "the model's kind is unknown"),
])
def test_nothing_is_ignored(model, options, words):
    assert words in refused(model, options)


@pytest.mark.parametrize("options, words", [
    ("only", "'only' needs a value, as in only=GLOB"),
    ("lora=:0.5", "'lora' needs a value"),
    ("onyl=a", "did you mean 'only'?"),
    ("rename=a", "it takes REGEX=TEXT"),
    ("rename=(a=b", "missing closing parenthesis"),
    (r"rename=(a)=\2", r"no group for \2"),
    ("rename=((a{999}){999}){999}=b", "too large"),
    ("rename=" + "a" * 5000 + "=b", "longer than the limit"),
    ("slice=w", "it takes GLOB[INDEX]"),
    ("slice=w[:,1:2]", "write each of its commas as \\,"),
    ("slice=w[1.5]", "must be integers"),
    ("slice=w[]", "must be integers"),
    ("slice=w[::-1]", "must be positive"),
    ("names=onnx", "it takes hf or gguf"),
    ("dequant=f64", "f32, f16 or bf16"),
    (",".join(["only=*"] * 257), "more than the limit of 256 steps"),
], ids=lambda value: value[:20])
def test_a_malformed_step_is_wrong_usage(model, options, words):
    assert words in run("ls", "-o", options, model, status=2).stderr


@pytest.mark.parametrize("expression", ["(a*)*(a*)*(a|aa)+(b|$)",
                                        r"(a*)*\1b?", "(.?){99}(.*){99}$"])
def test_a_costly_expression_ends(expression):
    write_model("m", {"a" * 3000 + str(i) + "!": np.zeros(1, "u1") for i in range(300)})
    assert re.search("too long to match|not a regular expression that ztfs takes",
                     refused("m", f"rename={expression}=x"))


def test_steps_also_choose_among_skipped_entries():
    np.savez("m.npz", w=np.zeros(2), text=np.array(["a"]))
    assert "skipped 'words'" in notes("m.npz", "rename=text=words")
    run("convert", "-o", "drop=te*", "m.npz", "out.zt")


def test_repeated_steps_apply_from_left_to_right():
    gguf.write("m.gguf", {"a.w": gguf.q8_0(np.ones((1, 32)))})
    found = computed("m.gguf", "dequant=f16,mix=m.gguf,dequant=f32,prefix=a,prefix=.")
    assert {name: values.dtype for name, values in found.items()} == {"w": np.float16}
    with mounted("m.gguf", "dequant=none") as root:
        assert sidecar(root / "a.w")["layout"] == "gguf.q8_0/1"
        assert os.access(root / "staging", os.W_OK)


def test_verify_checks_blocks_as_they_are_stored():
    run("convert", gguf.write("m.gguf", {"a.w": gguf.q8_0(np.ones((1, 32)))}), "m.zt")
    assert b"read 34 B" in run("verify", "-o", "dequant=f32,prefix=a.", "m.zt").stdout


def test_add_takes_another_model_with_its_overlay(model):
    gguf.write("other/o.gguf", {"head.weight": np.ones((2, 2), "f2"), "new": np.zeros(1, "f4")})
    stage("other/o.gguf", {"new": np.float32(7).tobytes()})
    found = computed(model, "add=other/o.gguf")
    assert sorted(found) == sorted([*NAMES, "new"])
    assert found["head.weight"].tolist() == [[1, 1], [1, 1]] and found["new"] == 7


def test_a_tensor_that_no_step_changes_is_served_from_its_file(model):
    write_model("other", {"head.weight": np.ones(3, "f4")})
    with mounted(model, "mix=other,rename=model=m,slice=*bias[1:]") as root:
        encodings = {name: os.getxattr(path, "user.ztfs.encoding")
                     for name, path in tensors(root).items()}
    assert encodings.pop("head.weight") == b"computed" and set(encodings.values()) == {b"raw"}


def test_every_command_takes_steps(model):
    write_model("other", {"head.weight": np.full(3, 4, "f4")})
    write_model("wanted", {"w": np.full(3, 2, "f4")})
    steps = "-o", "only=head.*,mix=other,rename=.*=w"
    assert run("id", *steps, model).stdout == run("id", "wanted").stdout
    assert run("meta", *steps, model, "w").stdout == run("meta", "wanted", "w").stdout
    run("verify", "--deep", *steps, model)
    run("diff", "-a", steps[1], model, "wanted")
    for output in "out.zt", "out.safetensors", "out.gguf", "out/":
        run("convert", *steps, model, output)
        assert run("cat", output, "w").stdout == np.full(3, 2, "f4").tobytes()
    with mounted(model, f"{steps[1]},view=npy") as root:
        assert np.load(root / "w.npy").tolist() == [2] * 3
    assert run("set", *steps, model, "key", "value", status=None).returncode != 0
    assert not list(model.glob("*.zt"))


def test_every_step_is_in_the_manual_and_the_completions():
    text = run("--help").stdout.decode().split("Steps of -o")[1].split("Other options")[0]
    steps = re.findall(r"^  (\w+)=", text, re.M)
    defined = sorted(path.stem for path in ROOT.glob("lib/*/*.c")
                     if "DEFINE_STEP(" in path.read_text())
    assert steps == defined
    for page in ("docs/reference/computed.md", "docs/ztfs.1", "completions/ztfs.bash",
                 "completions/_ztfs"):
        assert [step for step in steps
                if not re.search(rf"\b{step}[=:]", (ROOT / page).read_text())] == [], page


# ---- Inputs of a mount -------------------------------------------------------------------------

@pytest.mark.parametrize("folder, path", [(".", "else/run:2/"), ("else/run:2", "."),
                                          ("m", "../else/run:2/model.safetensors:0.5")])
def test_a_mount_reads_an_input_by_a_relative_path_and_through_links(model, folder, path):
    safetensors.write("blobs/1", {"head.weight": np.full(3, 5, "f4")})
    Path("else/run:2").mkdir(parents=True)
    Path("else/run:2/model.safetensors").symlink_to("../../blobs/1")
    with mounted(model.resolve(), f"mix={path}", cwd=folder) as root:
        assert np.fromfile(root / "head.weight", "f4").tolist() == [2.5] * 3


def test_a_mount_must_not_hide_an_input(model):
    with mount_point() as point:
        safetensors.write(point / "o.safetensors", {"w": np.zeros(1, "f4")})
        message = run("-o", f"add={point}/o.safetensors", model, point, status=1).stderr
        (point / "o.safetensors").unlink()
    assert "a mount here would hide" in message


def test_a_private_input_makes_the_mount_private(model):
    other = write_model("other", {"head.weight": np.ones(3, "f4")}) / "model.safetensors"
    for mode in 0o644, 0o600:
        other.chmod(mode)
        with mounted(model, "mix=other") as root:
            assert (root / "model.0.bias").stat().st_mode & 0o777 == mode & 0o444


def test_an_input_that_changes_gives_an_error(model):
    other = write_model("other", {"head.weight": np.ones(3, "f4")}) / "model.safetensors"
    with mounted(model, "mix=other") as root:
        os.truncate(other, 0)
        with pytest.raises(OSError, match="Input/output"):
            (root / "head.weight").read_bytes()
        assert np.fromfile(root / "model.0.bias", "f4").tolist() == [1] * 3


def test_an_output_never_replaces_an_input(model):
    run("convert", model, "other.zt")
    assert "one of the inputs" in run("convert", "-o", "mix=other.zt", model, "other.zt",
                                      status=1).stderr


def test_remove_tries_a_name_and_then_a_glob():
    write_model("m", {name: np.zeros(1, "u1") for name in ["a*", "ab", "b1", "b2", "c"]})
    run("remove", "m", "out.zt", "a*", "b?")
    assert sorted(computed("out.zt", "")) == ["ab", "c"]
    assert "'d*'" in run("remove", "m", "none.zt", "c", "d*", status=1).stderr


# ---- slice -------------------------------------------------------------------------------------

@pytest.mark.parametrize("dtype", ["u1", "f2", "c8"])
@pytest.mark.parametrize("index", [
    "3", "-1", "1:3", ":, 2:5", "2, 3, 4", "..., 0", "1, ..., -2:", "::2, 1::3", "3:1", "9:",
    "-99:99", "...", ":, :, ::99999999999999999999", ":, -6"])
def test_slice_indexes_as_numpy_does(dtype, index):
    array = np.arange(4 * 6 * 5).astype(dtype).reshape(4, 6, 5)
    write_model("m", {"w[0]": array, "other": array})
    found = computed("m", "slice=w[0][" + index.replace(",", "\\,") + "]")
    np.testing.assert_array_equal(found["w[0]"], eval(f"array[{index}]"), strict=True)
    np.testing.assert_array_equal(found["other"], array)


@pytest.mark.parametrize("index", ["2", "1:3", "::2, 256:"])
def test_whole_blocks_stay_quantized(rng, index):
    data = quants.random_blocks(rng, "q4_k", 4 * 512, tame=True)
    gguf.write("m.gguf", {"w": gguf.Tensor("q4_k", (4, 512), data)})
    expected = eval(f"values[{index}]", {"values": quants.dequantize("q4_k", data).reshape(4, 512)})
    run("convert", "-o", "slice=w[" + index.replace(",", "\\,") + "]", "m.gguf", "out.zt")
    assert "q4_k" in run("ls", "out.zt").stdout.decode()
    assert_close(computed("out.zt", "dequant=f32"), {"w": expected}, 0)
    assert "only between blocks of 256" in refused("m.gguf", "slice=w[:\\,0:32]")
