"""Packed weights from step to step, what is refused, and what dequant= rebuilds."""

import json
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, packed, safetensors
from fixtures.computed import (as_bf16, assert_close, computed, factors, normal, notes, refused,
                               write_model, write_peft)
from fixtures.readers import read_safetensors
from fixtures.safetensors import Tensor
from support import run

ONE = np.ones(1, "f4")
CODES, SCALES = np.ones((4, 8), "i1"), np.ones((4, 1), "f4")
FP8_METHOD = {"quant_method": "fp8"}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fp8(rng, *shape):
    """Powers of two, and their values."""
    exponents = rng.integers(1, 15, shape)
    return Tensor("F8_E4M3", shape, (exponents << 3).astype("u1").tobytes()), 2.0 ** (exponents - 7)


def stored(scheme):
    return read_safetensors(packed.FOLDER / scheme / "model.safetensors")[1]


def config_of(source, options):
    return json.loads(run("cat", "-o", f"{options},view=source", source, "config.json").stdout)


def export_failure(source, options):
    return run("convert", "-o", options, source, "out/", status=1).stderr


# ---- One rule for every step that computes -----------------------------------------------------

@pytest.mark.parametrize("options", ["dequant=f32", "cast=f16", "lora=adapter", "mix=plain"])
@pytest.mark.parametrize("file, content, words", [
    ("config.json", {"quantization_config": {"quant_method": "new"}}, "quant_method 'new'"),
    ("config.json", {"thinker_config": {"text_config": {
        "quantization_config": FP8_METHOD | {"twist": 0}}}},
     "text_config.quantization_config: ztfs does not know what 'twist'"),
    ("config.json", {"quantization_config": {"bits": 4}}, "names no quant_method"),
    ("quantize_config.json", {"rotation": "hadamard"}, "quantize_config.json: ztfs does not")])
def test_floats_of_an_unknown_scheme_are_not_computed_with(rng, options, file, content, words):
    for name in "plain", "m":
        write_model(name, {"l.weight": normal(rng, 4, 8)}, quantization_config=FP8_METHOD)
    write_peft("adapter", factors(rng, "l", 4, 8)[0])
    Path("m", file).write_text(json.dumps(content))
    assert words in refused("m", options)
    assert words in refused("plain", "mix=m")
    assert list(computed("m", "rename=^l=k")) == ["k.weight"]


def test_an_unknown_key_that_says_nothing_is_ignored(rng):
    codes, values = fp8(rng, 4, 8)
    write_model("m", {"l.weight": codes, "l.weight_scale": 2 * ONE, "layer_scales": ONE},
                quantization_config=FP8_METHOD | {"a": None, "b": False, "c": "", "d": {"e": []}})
    assert_close(computed("m", "dequant=f32"), {"l.weight": 2 * values, "layer_scales": ONE}, 0)


@pytest.mark.parametrize("tensors", [
    {"l.weight._data": CODES, "l.weight._scale": SCALES},
    {"l.weight._data._data": CODES, "l.weight._shift": SCALES, "l.weight._scale": SCALES},
    {"l.weight._data": Tensor("F8_E4M3", (1, 1), b"8"), "l.weight._scale": ONE},
    {"l.W_q": CODES, "l.zero": SCALES},
    {"l.codes": CODES.astype("i2"), "l.codebooks": SCALES},
    {"l.B": CODES.astype("i4"), "l.s": SCALES},
    {"l.weight": CODES, "l.step": SCALES},
    {"w_quantized": CODES, "w_scale": ONE},
], ids=lambda tensors: list(tensors)[0])
def test_an_unknown_scheme_shows_without_a_configuration(tensors):
    write_model("m", tensors | {"norm.weight": ONE})
    for options in "dequant=f32", "cast=f16", "mix=m", "rename=^=x.,cast=f16":
        assert "ztfs does not know" in refused("m", options)
    assert computed("m", "only=norm.*,cast=f16")["norm.weight"].dtype == "f2"


def test_masks_tables_and_plain_scales_are_no_packings():
    tensors = {"attn.bias": CODES.view("u1"), "attn.scale_attn": ONE, "logit_scale": ONE,
               "position_ids": CODES.astype("i8"), "images": CODES.view("u1"),
               "gate.tid2eid": CODES.astype("i4"), "gate.weight": SCALES, "norm.scale": ONE,
               "norm.weight": ONE, "block.scale_shift_table": Tensor("F8_E4M3", (1, 1), b"8"),
               "block.audio_scale_shift_table": Tensor("F8_E4M3", (1, 1), b"8")}
    write_model("m", tensors)
    assert computed("m", "dequant=f32,mix=m,cast=f16").keys() == tensors.keys()


# ---- From step to step -------------------------------------------------------------------------

def test_added_weights_are_decoded_after_dequant():
    write_model("m", {"w": ONE}, model_type="none")
    added = packed.FOLDER / "awq"
    assert_close(computed("m", f"dequant=bf16,add={added}"),
                 {"w": ONE} | computed(added, "dequant=bf16"), 0)
    assert "config.json does not describe" in export_failure("m", f"add={added}")
    assert "quantization_config" not in config_of("m", f"add={added},dequant=f16")
    assert "quantization_config" in config_of(added, f"rename=^up=down,add={added}")


def test_a_repeated_layer_stays_packed(rng):
    codes, values = fp8(rng, 4, 8)
    name = "model.layers.{}.mlp.up_proj.weight"
    write_model("m", {name.format(0): codes, name.format(0) + "_scale": 3 * ONE},
                model_type="llama", num_hidden_layers=1, quantization_config=FP8_METHOD)
    assert_close(computed("m", "layers=0:1+0:1,dequant=f32"),
                 {name.format(layer): 3 * values for layer in (0, 1)}, 0)


def test_a_weight_keeps_its_own_settings_under_a_new_name():
    source = packed.FOLDER / "mlx"
    assert_close(computed(source, "rename=^=x,dequant=f32"),
                 computed(source, "dequant=f32,rename=^=x"), 0)
    assert config_of(source, "dequant=f32") == {}


def test_a_scale_for_the_inputs_can_be_dropped():
    source = packed.FOLDER / "modelopt"
    assert_close(computed(source, "drop=*input_scale,dequant=f32"),
                 computed(source, "dequant=f32"), 0)


def test_a_packing_is_recognised_where_its_names_first_appear(rng):
    codes, values = fp8(rng, 4, 8)
    write_model("m", {"l.weight": codes, "s": 2 * ONE})
    write_model("scales", {"l.weight_scale": 2 * ONE})
    for step in "rename=^s=l.weight_scale", "drop=s,add=scales":
        assert_close(computed("m", f"{step},dequant=f32"), {"l.weight": 2 * values}, 0)


# ---- What dequant= rebuilds --------------------------------------------------------------------

def test_awqs_divisors_go_into_the_next_weight(rng):
    plain = computed(packed.FOLDER / "awq", "dequant=f32")["up.weight"]
    divisors = rng.uniform(0.5, 2, plain.shape[1]).astype("f4")
    write_model("m", {name.replace("up", f"mlp.{layer}"): value for layer in ("c_fc", "c_proj")
                      for name, value in stored("awq").items()} | {"mlp.act.scales": divisors},
                quantization_config={"quant_method": "awq", "bits": 4, "group_size": 32})
    for steps in "dequant=f32", "only=mlp.c_*,dequant=f32":
        assert_close(computed("m", steps),
                     {"mlp.c_fc.weight": plain, "mlp.c_proj.weight": plain / divisors}, 0)


def test_every_zero_point_of_a_symmetric_gptq_is_checked(rng):
    codes, zeros = rng.integers(0, 256, (8, 8), "u1"), np.full((1, 8), 127, "u1")
    tensors = {"l.qweight": codes.view("i4").T.copy(), "l.scales": np.ones((1, 8), "f4")}
    config = {"quant_method": "gptq", "bits": 8, "sym": True}
    write_model("m", tensors | {"l.qzeros": zeros.view("i4")}, quantization_config=config)
    assert_close(computed("m", "dequant=f32"), {"l.weight": codes - 128.0}, 0)
    zeros[0, 7] = 128
    write_model("m", tensors | {"l.qzeros": zeros.view("i4")}, quantization_config=config)
    assert "of 129 instead of 128" in run("cat", "-odequant=f32", "m", "l.weight", status=1).stderr


@pytest.mark.parametrize("config, module, turned", [
    ({"model_type": "gpt2"}, "transformer.h.0.mlp.c_fc", True),
    ({"model_type": "gpt2"}, "h.0.crossattention.q_attn", True),
    ({"model_type": "gpt2"}, "lm_head", False),
    ({"model_type": "gpt_bigcode"}, "transformer.h.0.mlp.c_fc", False),
    ({"decoder": {"model_type": "gpt2"}}, "decoder.transformer.h.0.mlp.c_fc", True),
    ({"encoder": {"model_type": "gpt_neo"}, "decoder": {"model_type": "gpt2"}},
     "encoder.h.0.mlp.c_fc", False)])
def test_a_conv1d_is_turned_round_again(config, module, turned):
    write_model("m", {f"{module}.weight": CODES, f"{module}.SCB": np.ones(4, "f4"),
                      f"{module}.weight_format": np.array(0, "u1")},
                quantization_config={"load_in_8bit": True}, **config)
    weight, = computed("m", "rename=^=x,dequant=f32").values()
    assert weight.shape == ((8, 4) if turned else (4, 8))


def test_kohyas_scales_for_parts_of_a_row(rng):
    (codes, values), scales = fp8(rng, 4, 192), normal(rng, 4, 2, 1)
    write_model("m", {"l.weight": codes, "l.scale_weight": scales})
    assert_close(computed("m", "dequant=f32"), {"l.weight": values * scales[..., 0].repeat(96, 1)})


def test_comfys_list_of_layers_does_a_markers_job_and_then_goes(rng):
    tensors = {f"model.{name}": value for name, value in stored("comfy").items()
               if "comfy_quant" not in name}
    layers = {name: {"format": name} for name in ("nvfp4", "mxfp8", "float8_e4m3fn")}
    listed = json.dumps({"layers": layers | {"int8": {"format": "int8_tensorwise"}}})
    codes, scales = rng.integers(-127, 128, (4, 8), "i1"), normal(rng, 4, 1)
    safetensors.write("m.safetensors",
                      tensors | {"model.int8.weight": codes, "model.int8.weight_scale": scales},
                      {"_quantization_metadata": listed, "title": "kept"})
    assert_close(computed("m.safetensors", "prefix=model.,dequant=f32"),
                 computed(packed.FOLDER / "comfy", "dequant=f32") | {"int8.weight": codes * scales})
    run("convert", "-o", "dequant=bf16", "m.safetensors", "out.safetensors")
    metadata = read_safetensors(Path("out.safetensors"))[0]
    assert metadata["title"] == "kept" and "_quantization_metadata" not in metadata


def test_a_ggufs_factor_belongs_to_its_blocks():
    values = np.full((2, 32), 127, "<f4")
    gguf.write("m.gguf", {"blk.0.ffn_up.weight": gguf.q8_0(values), "blk.0.ffn_up.scale": 3 * ONE})
    assert "needs dequant= first" in refused("m.gguf", "mix=m.gguf")
    assert_close(computed("m.gguf", "dequant=f32,mix=m.gguf"), {"blk.0.ffn_up.weight": 3 * values})


def test_llama4s_experts_are_stacked_again(rng):
    module, tensors, real = "model.layers.0.feed_forward.experts.", {}, {}
    for expert in range(11):
        for name, shape in ("gate", (6, 4)), ("up", (6, 4)), ("down", (4, 6)):
            key = f"{module}{expert}.{name}_proj.weight"
            tensors[key], real[expert, name] = fp8(rng, *shape)
            tensors[f"{key}_scale"] = ONE
    write_model("m", tensors, model_type="llama4_text", quantization_config=FP8_METHOD)
    assert_close(computed("m", "dequant=f32"), {
        f"{module}gate_up_proj": np.stack([np.vstack([real[n, "gate"], real[n, "up"]]).T
                                           for n in range(11)]),
        f"{module}down_proj": np.stack([real[n, "down"].T for n in range(11)])}, 0)
    assert "are missing" in export_failure("m", "drop=*.3.up_proj.*,dequant=f32")


def test_experts_that_a_plain_model_would_not_load_are_refused(rng):
    for kind, name in ("gpt_oss", "down_projs.0"), ("qwen3_moe", "0.down_proj"):
        key = f"model.layers.0.mlp.experts.{name}.weight"
        write_model(kind, {key: fp8(rng, 4, 4)[0], f"{key}_scale": ONE}, model_type=kind,
                    quantization_config=FP8_METHOD)
    assert "cannot stack" in export_failure("gpt_oss", "dequant=f32")
    assert config_of("qwen3_moe", "dequant=f32") == {"model_type": "qwen3_moe"}


# ---- Arithmetic --------------------------------------------------------------------------------

def test_arithmetic_on_fp8_ends_in_bf16(rng):
    (codes, values), (adapter, product) = fp8(rng, 4, 8), factors(rng, "l", 4, 8)
    write_model("m", {"l.weight": codes, "k.weight": codes})
    write_peft("adapter", adapter)
    assert_close(computed("m", "lora=adapter:0.01,only=l.*"),
                 {"l.weight": as_bf16(values + 0.015 * product)}, 0)
    assert "as bf16, which keeps the change: 'l.weight'\n" in notes("m", "lora=adapter")
    assert "keeps the change" in notes("m", "mix=m,slice=*[1:]")
    assert "keeps the change" not in notes("m", "lora=adapter,cast=f16")


@pytest.mark.parametrize("kind, embedding, head", [
    ("llama", "model.embed_tokens.weight", "lm_head.weight"),
    ("gpt_neox", "gpt_neox.embed_in.weight", "embed_out.weight"),
    (None, "token_embd.weight", "output.weight")])
def test_mix_pairs_a_head_with_a_tied_embedding(rng, kind, embedding, head):
    shared, own, own_head = normal(rng, 3, 4, 8)
    write_model("tied", {embedding: shared}, model_type=kind, tie_word_embeddings=True)
    write_model("apart", {embedding: own, head: own_head}, model_type=kind,
                tie_word_embeddings=False)
    mean = {embedding: (shared + own) / 2, head: (shared + own_head) / 2}
    for base, other in ("tied", "apart"), ("apart", "tied"):
        assert_close(computed(base, f"mix={other}"), mean)
        assert "not mixed" not in notes(base, f"mix={other}")
        assert not kind or config_of(base, f"mix={other}")["tie_word_embeddings"] is False
    assert list(computed("tied", "mix=tied")) == [embedding]


def test_adapters_are_not_mixed_but_models_with_their_own_are(rng):
    adapter = factors(rng, "l", 4, 8)[0]
    write_peft("adapter", adapter)
    write_model("kohya", {"lora_unet_l.lora_down.weight": ONE})
    write_model("whole", adapter | {"l.base_layer.weight": normal(rng, 4, 8)})
    for name in "adapter", "kohya":
        assert "lora=A:0.5,lora=B:0.5" in refused(name, f"mix={name}")
    assert len(computed("whole", "mix=whole")) == 3
