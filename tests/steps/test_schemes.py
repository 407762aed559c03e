"""dequant= on weights that are quantized over several tensors."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, packed, safetensors
from fixtures.computed import (as_bf16, assert_close, computed, factors, normal, notes, refused,
                               write_model, write_peft)
from fixtures.ranges import check_ranges
from fixtures.readers import read_safetensors
from fixtures.safetensors import Tensor
from support import mounted, run, skipped

SCHEMES = list(packed.expected())
FP8 = {"quant_method": "fp8", "weight_block_size": [128, 128]}
CODES = np.arange(256)
E4M3 = (np.where(CODES & 0x78, (8 + CODES % 8) * 2.0 ** ((CODES >> 3 & 15) - 10), CODES % 8 / 512)
        * np.where(CODES & 0x80, -1, 1)).astype("f4")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def edited(scheme, tensors=(), **config):
    """A copy of a library's model. None removes a tensor."""
    folder = packed.FOLDER / scheme
    stored = {**read_safetensors(folder / "model.safetensors")[1], **dict(tensors)}
    before = json.loads((folder / "config.json").read_text())
    return write_model("m", {name: value for name, value in stored.items() if value is not None},
                       **{key: value | config for key, value in before.items()})


def fp8_blocks(rng, rows, columns):
    codes = rng.choice(CODES[CODES % 128 != 127], (rows, columns)).astype("u1")
    scales = rng.uniform(1e-4, 1e-3, (-(-rows // 128), -(-columns // 128))).astype("f4")
    values = E4M3[codes] * scales.repeat(128, 0).repeat(128, 1)[:rows, :columns]
    return {"l.weight": Tensor("F8_E4M3", codes.shape, codes.tobytes()),
            "l.weight_scale_inv": scales}, values


@pytest.mark.parametrize("scheme", SCHEMES)
def test_values_are_those_of_the_library(scheme):
    packed.check_against_its_library(packed.FOLDER, scheme)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_slice_has_the_values_of_the_whole(scheme):
    whole = computed(packed.FOLDER / scheme, "dequant=f32")
    assert_close(computed(packed.FOLDER / scheme, r"dequant=f32,slice=*[1:\,3:]"),
                 {name: values[1:, 3:] for name, values in whole.items()}, 0)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_ls_and_diff_see_real_values(scheme):
    source = packed.FOLDER / scheme
    real = computed(source, "dequant=f32")
    stored = read_safetensors(source / "model.safetensors")[1]
    lines = run("ls", "--stats", source).stdout.decode().splitlines()
    rows = {line.split()[0]: line.split() for line in lines}
    for name, values in real.items():
        assert float(rows[name][-6]) == pytest.approx(values.max(), 1e-2)
        assert (rows[name][1] == "packed") == (name not in stored)
    write_model("near", {name: values * 1.001 for name, values in real.items()})
    assert f"{len(real)} within tolerance, 0 changed, 0 only in A" in run(
        "diff", "--rtol", "0.002", source, "near").stdout.decode()
    run("diff", "--rtol", "0.0005", source, "near", status=1)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_no_arithmetic_before_dequant(scheme):
    source = packed.FOLDER / scheme
    write_model("dense", computed(source, "dequant=f32"))
    for model, options in [(source, "cast=f16"), (source, "cast=f32"), (source, "mix=dense"),
                           ("dense", f"mix={source}")]:
        assert "needs dequant= first" in refused(model, options)


@pytest.mark.parametrize("rows, columns", [(1, 1), (129, 257), (70, 9000)])
def test_any_range_of_partial_blocks(rng, rows, columns):
    tensors, values = fp8_blocks(rng, rows, columns)
    with mounted(write_model("m", tensors, quantization_config=FP8), "dequant=f32") as root:
        check_ranges(rng, root / "l.weight", values.tobytes())


def test_values_stay_f32_for_later_steps(rng):
    tensors, values = fp8_blocks(rng, 130, 140)
    write_model("m", tensors, quantization_config=FP8)
    write_model("other", {"l.weight": -0.99 * values})
    assert_close(computed("m", "dequant=bf16"), {"l.weight": as_bf16(values)}, 0)
    assert_close(computed("m", "dequant=bf16,mix=other,cast=f32"), {"l.weight": values / 200}, 1e-4)
    adapter, product = factors(rng, "l", 130, 140)
    write_peft("adapter", adapter)
    assert_close(computed("m", "dequant=f32,lora=adapter"), {"l.weight": values + 1.5 * product})


@pytest.mark.parametrize("ending", ["qscale_weight", "scale_weight", "weight_scale", "scale"])
def test_fp8_needs_no_configuration(rng, ending):
    tensors, values = fp8_blocks(rng, 201, 256)
    write_model("m",
                {"l.weight": tensors["l.weight"], f"l.{ending}": tensors["l.weight_scale_inv"]})
    assert_close(computed("m", "dequant=f32"), {"l.weight": values}, 0)


def test_an_ambiguous_block_is_not_guessed(rng):
    write_model("m", fp8_blocks(rng, 192, 128)[0])
    assert "leaves the size of a group open" in refused("m", "dequant=f32")


def test_the_view_is_a_plain_model(rng):
    tensors, _ = fp8_blocks(rng, 8, 8)
    one = np.ones(1, "f4")
    write_model("m",
                {**tensors, "l.input_scale": one, "attn.k_scale": one, "l.bias": normal(rng, 8)},
                limit=[0, float("inf")], name='a\\"NaN', text_config={"quantization_config": FP8})
    Path("m/hf_quant_config.json").write_text("{}")
    with mounted("m", "dequant=bf16,view=source") as root:
        assert json.loads((root / "config.json").read_text()) == {
            "limit": [0, float("inf")], "name": 'a\\"NaN', "text_config": {}}
        assert not (root / "hf_quant_config.json").exists()
        assert sorted(read_safetensors(root / "model.safetensors")[1]) == ["l.bias", "l.weight"]


@pytest.mark.parametrize("scheme, file, config", [
    ("gptq", "quantize_config.json",
     {"bits": 2, "dynamic": {str(n): {"bits": n} for n in range(9)[1:]}}),
    ("awq", "quant_config.json", {"w_bit": 4, "q_group_size": 32.0, "version": "GEMM"}),
    ("modelopt", "hf_quant_config.json", {"quantization": {"quant_algo": "NVFP4"}})])
def test_older_quantizers_have_a_file_of_their_own(scheme, file, config):
    shutil.copytree(packed.FOLDER / scheme, "m", ignore=shutil.ignore_patterns("config.json"))
    assert "without a config.json" in refused("m", "dequant=f32")
    Path("m", file).write_text(json.dumps(config))
    assert_close(computed("m", "dequant=f32"), computed(packed.FOLDER / scheme, "dequant=f32"), 0)


@pytest.mark.parametrize("view", ["source", "safetensors"])
def test_a_mirror_leaves_out_such_a_file_once_it_is_untrue(view):
    for name, method in ("known", "gptq"), ("unknown", "other"):
        shutil.copytree(packed.FOLDER / "gptq", f"m/{name}")
        config = json.loads(Path("m", name, "config.json").read_text())["quantization_config"]
        Path("m", name, "config.json").write_text("{}")
        Path("m", name, "quantize_config.json").write_text(
            json.dumps(config | {"quant_method": method}))
    with mounted("m", f"dequant=f16,view={view}") as root:
        assert [path.parent.name for path in root.glob("*/quant*")] == ["unknown"]
        assert not (root / "known/quantize_config.json").exists()
        assert "no longer holds" in skipped(root)["known/quantize_config.json"]


def test_dequant_unpacks_what_is_mixed_in_after_it():
    shutil.copytree(packed.FOLDER / "gptq", "other")
    real = computed("other", "dequant=f32")
    write_model("m", {name: np.zeros(values.shape, "f4") for name, values in real.items()})
    assert_close(computed("m", "dequant=f16,mix=other"),
                 {name: values.astype("f4") / 2 for name, values in real.items()}, 0)
    assert "is still quantized" in refused("m", "mix=other,dequant=f16")


def test_packed_weights_that_are_added_to_a_gguf():
    gguf.write("m.gguf", {"w": gguf.q8_0(np.full((1, 32), 127, "<f4"))})
    write_model("a", {"l.weight": Tensor("F8_E4M3", (1, 2), bytes([0x38, 0x40])),
                      "l.weight_scale": np.full(1, 3, "f4")})
    assert_close(computed("m.gguf", "add=a,dequant=f32,drop=w"), {"l.weight": np.array([[3, 6]])})


@pytest.mark.parametrize("base, added", [("gptq", "gptq_v2"), ("gptq_v2", "gptq"), ("gptq", "awq")])
def test_added_weights_follow_their_own_configuration(base, added):
    both = computed(packed.FOLDER / base, f"rename=^=base.,add={packed.FOLDER / added},dequant=f32")
    alone = computed(packed.FOLDER / base, "dequant=f32,rename=^=base.")
    assert_close(both, alone | computed(packed.FOLDER / added, "dequant=f32"), 0)


def test_compressed_tensors_may_reorder_its_groups(rng):
    codes, groups = rng.integers(0, 256, (3, 8), "u1"), rng.permutation(8).astype("i4") // 4
    scales = normal(rng, 3, 2)
    for stored, used in (groups, groups), (np.full(8, -1, "i4"), np.arange(8) // 4):
        write_model("m", {"l.weight_packed": codes.view("i4"), "l.weight_scale": scales,
                          "l.weight_shape": np.array([3, 8]), "l.weight_g_idx": stored},
                    quantization_config={"quant_method": "compressed-tensors", "config_groups": {
                        "g": {"weights": {"num_bits": 8, "group_size": 4}}}})
        assert_close(computed("m", "dequant=f32"), {"l.weight": (codes - 128.0) * scales[:, used]})


ONE = np.ones(1, "f4")


def marker(**settings):
    return {"mxfp8.comfy_quant": np.frombuffer(json.dumps(settings).encode(), "u1")}


@pytest.mark.parametrize("scheme, tensors, config, words", [
    ("gptq", {}, {"quant_method": "hqq"}, "quant_method 'hqq'"),
    ("gptq", {}, {"checkpoint_format": "marlin"}, "checkpoint_format 'marlin'"),
    ("awq", {}, {"version": "gemv"}, "version 'gemv'"),
    ("awq", {"up.qweight": None}, {"quant_method": "aqlm"}, "quant_method 'aqlm'"),
    ("compressed-packed", {}, {"format": "marlin-24"}, "format 'marlin-24'"),
    ("compressed-packed", {}, {"transform_config": {"config_groups": {"r": {"type": "h"}}}},
     "transform_config"),
    ("modelopt", {"up.pre_quant_scale": ONE}, {}, "'up.weight': ztfs does not know what 'up.pre_q"),
    ("awq", {"x.weight": np.ones((1, 1), "u4"), "x.scales": ONE}, {}, "MLX"),
    ("fp8-blocks", {"up.weight_scale_inv": None}, {}, "'up.weight' is no part of a weight"),
    ("mxfp4", {"experts.down_proj_scales": None}, {}, "_blocks' is no part of a weight"),
    ("gptq", {"l4.qweight": None}, {}, "'l4.g_idx' is no part of a weight"),
    ("gptq", {"l4.weight": ONE}, {}, "what 'l4.weight' does"),
    ("gptq", {"l4.lora_A.weight": ONE}, {}, "what 'l4.lora_A.weight' does"),
    ("gptq", {}, {"rotation": "hadamard"}, "what 'rotation' does"),
    ("gptq", {}, {"is_marlin_format": True}, "what 'is_marlin_format' does"),
    ("gptq", {}, {"dynamic": {"x": {"new": 0}}}, "dynamic 'x': ztfs does not know what 'new'"),
    ("gptq", {}, {"sym": True}, "says sym, but qzeros"),
    ("auto-round", {}, {"data_type": "mx_fp"}, "data_type 'mx_fp'"),
    ("auto-round", {}, {"packing_format": "auto_round:fp8"}, "packing_format"),
    ("awq", {"x.act.scales": ONE}, {}, "'x.act.scales' divides the inputs of no weight"),
    ("awq", {}, {"backend": "llm-awq"}, "backend"),
    ("bitsandbytes", {"int8.weight_format": np.array(2, "u1")}, {}, "stored in tiles"),
    ("fp8-blocks", {}, {"weight_scale_semantics": "inverse"}, "'weight_scale_semantics'"),
    ("fp8-blocks", {"up.weight": np.ones((8, 64), "f4")}, {}, "f32 weights with"),
    ("modelopt", {}, {"quant_algo": "W4A16_AWQ"}, "quant_algo 'W4A16_AWQ'"),
    ("mlx", {}, {"l8": {"mode": "int3"}}, "'l8': ztfs does not know the mode 'int3'"),
    ("mlx", {"nvfp4.global_scale": ONE}, {}, "what 'nvfp4.global_scale' does"),
    ("comfy", marker(format="svdquant_w4a4"), {}, "ComfyUI's format 'svdquant_w4a4'"),
    ("comfy", marker(format="mxfp8", convrot=True), {}, "what 'convrot' does"),
])
def test_what_is_not_known_is_refused_by_name(scheme, tensors, config, words):
    assert words in refused(edited(scheme, tensors, **config), "dequant=f32")
    shown = run("cat", "-o", "only=*,view=source", "m", "config.json").stdout
    assert b"quantization_config" in shown


@pytest.mark.parametrize("section", ["", "text_config"])
def test_an_embedding_in_qweight_is_known_by_its_name_or_its_size(section):
    stored = read_safetensors(packed.FOLDER / "gptq/model.safetensors")[1]
    config = json.loads((packed.FOLDER / "gptq/config.json").read_text())

    def with_layer(name, tokens):
        size = {section: {"vocab_size": tokens}} if section else {"vocab_size": tokens}
        return write_model("m", {name + key[2:]: value for key, value in stored.items()
                                 if key.startswith("l4.")}, **config, **size)

    for name, tokens in ("embed_tokens", 60), ("shared", 64):
        assert "an embedding" in refused(with_layer(name, tokens), "dequant=f32")
    for name, tokens in ("lm_head", 32), ("layers.0.up", 64):
        assert computed(with_layer(name, tokens), "dequant=f32")[f"{name}.weight"].shape == (32, 64)


def state(**changes):
    text = json.dumps({"blocksize": 64, "shape": [7, 33], **changes})
    return {"nf4.weight.quant_state.bitsandbytes__nf4": np.frombuffer(text.encode(), "u1")}


@pytest.mark.parametrize("scheme, tensors, config, words", [
    ("fp8-blocks", {}, {"weight_block_size": [0, 16]},
     "config.json: quantization_config: weight_b"),
    ("fp8-blocks", {}, {"weight_block_size": [2, 16]}, "fits no configured group size"),
    ("fp8-blocks", {}, {"quant_method": 8}, "quant_method must be text"),
    ("fp8-blocks", {"up.weight_scale_inv": np.ones(3, "f4")}, {},
     "does not fit 'up.weight_scale_inv'"),
    ("fp8-blocks", {"up.weight_scale_inv": np.ones((2, 4), "i4")}, {},
     "holds i32 instead of floats"),
    ("fp8-blocks", {"up.weight_scale_inv": np.ones((0, 4), "f4")}, {}, "is empty"),
    ("mxfp4", {"experts.down_proj_scales": np.ones((2, 2, 6), "u1")}, {}, "does not fit"),
    ("modelopt", {"up.weight_scale_2": None}, {}, "'up.weight_scale_2' is missing"),
    ("modelopt", {"up.weight_scale_2": np.ones(2, "f4")}, {}, "does not fit"),
    ("gptq", {"l4.qzeros": None}, {}, "'l4.qzeros' is missing"),
    ("gptq", {"l4.g_idx": None}, {}, "'l4.g_idx' is missing"),
    ("gptq", {"l4.qzeros": np.ones((2, 3), "i4")}, {}, "'l4.qzeros': 24 bytes do not hold"),
    ("gptq", {}, {"dynamic": None}, "no number of bits that is configured"),
    ("gptq", {}, {"bits": "4"}, "bits must be a whole number"),
    ("gptq", {}, {"dynamic": {str(n): {"group_size": n} for n in range(1, 99)}}, "limit of 64"),
    ("awq", {}, {"group_size": 0}, "group_size must be"),
    ("awq", {}, {"group_size": 16}, "fits no configured group size"),
    ("compressed-packed", {"l0.weight_shape": np.array([11, 2 ** 62])}, {},
     "'l0.weight_shape' gives"),
    ("bitsandbytes", state(shape=[2 ** 40, 2 ** 40]), {}, "shape must be"),
    ("bitsandbytes", state(shape=[8, 33]), {}, "116 bytes do not hold 264 codes"),
    ("bitsandbytes", state(blocksize=0), {}, "blocksize must be"),
    ("bitsandbytes", state(blocksize=32), {}, "8 groups, but scales for 4"),
    ("bitsandbytes", {"nf4.weight.quant_map": ONE}, {}, "1 values instead of 16"),
    ("bitsandbytes", {"nf4.weight.absmax": None}, {}, "'nf4.weight.absmax' is missing"),
    ("bitsandbytes", {"nested.weight.nested_absmax": None}, {}, "is missing"),
])
def test_a_malformed_scheme_is_refused(scheme, tensors, config, words):
    assert words in refused(edited(scheme, tensors, **config), "dequant=f32")


@pytest.mark.parametrize("group", [-1, 2])
def test_a_group_that_does_not_exist_fails_the_read(group):
    edited("gptq", {"l4.g_idx": np.array([0] * 63 + [group], "i4")})
    assert f"element 63 of 'l4.g_idx' is {group}, but there are 2 groups" in run(
        "cat", "-o", "dequant=f32", "m", "l4.weight", status=1).stderr


def test_a_broken_configuration_matters_only_to_packed_weights(rng):
    write_model("plain", {"w": ONE})
    write_model("m", fp8_blocks(rng, 2, 2)[0])
    for folder in "plain", "m":
        Path(folder, "config.json").write_text("{")
    assert "config.json" not in notes("plain", "dequant=f32")
    assert "config.json: malformed JSON" in refused("m", "dequant=f32")
    assert "reading the stored numbers instead" in run("ls", "--stats", "m").stderr


@pytest.mark.parametrize("scheme, step", [
    ("fp8-blocks", "only=*.weight"), ("fp8-blocks", "rename=_scale_inv=_s"),
    ("fp8-blocks", "slice=up.weight[1:]"), ("gptq_v2", "drop=*.g_idx"),
    ("compressed-packed", "drop=*zero_point"), ("mxfp4", "only=*blocks"),
    ("bitsandbytes", "only=*.weight")])
def test_parting_a_weight_from_its_scales_is_not_silent(scheme, step):
    source = packed.FOLDER / scheme
    assert "are parted from" in notes(source, step)
    assert "put dequant= before it" in refused(source, f"{step},rename=^=x.,dequant=f32")
    assert "needs dequant= first" in refused(source, f"{step},rename=^=x.,cast=bf16")


def test_whole_modules_can_be_chosen_and_renamed_first():
    source, steps = packed.FOLDER / "gptq", "only=l4.*,rename=^l4=mlp.up"
    assert "parted" not in notes(source, steps)
    assert_close(computed(source, f"{steps},dequant=f32"), computed(source, f"dequant=f32,{steps}"),
                 0)


def test_scales_may_lie_in_another_shard(rng):
    tensors, values = fp8_blocks(rng, 256, 256)
    safetensors.write_sharded("m", tensors)
    assert_close(computed("m", "dequant=f32"), {"l.weight": values}, 0)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_any_shape_or_type_gives_values_or_an_error(scheme, rng):
    """A fuzzer's mutations of these rarely get past the header."""
    stored = read_safetensors(packed.FOLDER / scheme / "model.safetensors")[1]
    widths = {"U8": 1, "I8": 1, "F8_E4M3": 1, "F8_E8M0": 1, "F16": 2, "I32": 4, "U32": 4,
              "F32": 4, "I64": 8}
    for _ in range(20):
        name = rng.choice(sorted(stored))
        dtype = stored[name].dtype
        if dtype not in widths or rng.random() < 0.4:
            dtype = str(rng.choice(list(widths)))
        shape = [int(rng.choice([side] * 4 + [0, 1, side + 1, 2 * side]))
                 for side in (*stored[name].shape, 1)[:rng.choice([None, -1, -1, -1, -2])]]
        data = rng.bytes(widths[dtype] * int(np.prod(shape)))
        edited(scheme, {name: Tensor(dtype, tuple(shape), data)})
        done = run("cat", "-o", "dequant=f32,view=safetensors", "m", "model.safetensors",
                   status=None)
        assert done.returncode == 0 or (done.returncode == 1 and "'" in done.stderr), done.stderr


def test_a_weight_that_is_transposed_in_bands(rng):
    codes, zeros = rng.integers(0, 16, (1024, 2304), "i1"), rng.integers(0, 16, (8, 2304), "i1")
    scales = normal(rng, 8, 2304)

    def pack(values):
        nibbles = values.view("u1").reshape(len(values), -1, 8)[..., [0, 2, 4, 6, 1, 3, 5, 7]]
        return (nibbles[..., ::2] | nibbles[..., 1::2] << 4).reshape(len(values), -1).copy()

    write_model("m", {"l.qweight": pack(codes).view("i4"), "l.qzeros": pack(zeros).view("i4"),
                      "l.scales": scales}, quantization_config={"quant_method": "awq", "bits": 4})
    values = (codes - zeros.repeat(128, 0)) * scales.repeat(128, 0)
    with mounted("m", "dequant=f32") as root:
        check_ranges(rng, root / "l.weight", values.T.tobytes())
