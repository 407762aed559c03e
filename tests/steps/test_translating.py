"""From transformers to llama.cpp and back. tests/interop/check_gguf.py runs each family."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, safetensors
from fixtures.computed import (assert_close, computed, factors, normal, notes, refused,
                               write_model, write_peft)
from fixtures.hub import Hub
from fixtures.pretrained import (LAYER, ROWS, SIZES, WIDTH, bpe, keys_of, untranslated,
                                 write_decoder, write_files)
from fixtures.servers import Server, isolated
from support import SEED, mounted, run

QUERY, EXPERTS = LAYER + "self_attn.q_proj.weight", LAYER + "mlp.experts."
GEMMA = {"model_type": "gemma3_text", "query_pre_attn_scalar": 8}
MOE = {"model_type": "qwen3_moe", "num_experts": 11, "norm_topk_prob": True}
OSS = {"model_type": "gpt_oss", "num_local_experts": 3}
LINEAR = {"model_type": "qwen3_5_text", "linear_num_key_heads": 2, "linear_num_value_heads": 6,
          "linear_key_head_dim": 4, "linear_value_head_dim": 16}


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def in_pairs(rows, size=8):
    """The order of llama.cpp: row 2i + j of a head is row j * size / 2 + i of transformers."""
    return rows[[start + j * size // 2 + i for start in range(0, len(rows), size)
                 for i in range(size // 2) for j in (0, 1)]]


def dealt(rows, start=0):
    """Value head 3k + j of LINEAR goes to place 2j + k."""
    heads = np.split(rows[start:], 6)
    return np.concatenate([rows[:start], *(heads[3 * k + j] for j in range(3) for k in range(2))])


def same(values):
    return values


# The settings, a tensor of layer 0 with its shape, and what becomes of it.
CHANGES = [
    ({}, "self_attn.k_proj.bias", [16], {"attn_k.bias": in_pairs}),
    ({"head_dim": None}, "self_attn.k_proj.weight", [16, WIDTH], {"attn_k.weight": in_pairs}),
    ({"model_type": "qwen2"}, "self_attn.k_proj.bias", [16], {"attn_k.bias": same}),
    (GEMMA, "pre_feedforward_layernorm.weight", [WIDTH], {"ffn_norm.weight": lambda x: x + 1}),
    (OSS, "mlp.experts.gate_up_proj", [3, WIDTH, 64], {
        "ffn_gate_exps.weight": lambda x: x.swapaxes(1, 2)[:, ::2],
        "ffn_up_exps.weight": lambda x: x.swapaxes(1, 2)[:, 1::2]}),
    (OSS, "mlp.experts.gate_up_proj_bias", [3, 64], {"ffn_gate_exps.bias": lambda x: x[:, ::2],
                                                     "ffn_up_exps.bias": lambda x: x[:, 1::2]}),
    (LINEAR, "linear_attn.in_proj_qkv.weight", [112, WIDTH],
     {"attn_qkv.weight": lambda x: dealt(x, 16)}),
    (LINEAR, "linear_attn.conv1d.weight", [112, 1, 4],
     {"ssm_conv1d.weight": lambda x: dealt(x[:, 0], 16)}),
    (LINEAR, "linear_attn.out_proj.weight", [WIDTH, 96],
     {"ssm_out.weight": lambda x: dealt(x.T).T}),
    (LINEAR, "linear_attn.A_log", [6], {"ssm_a": lambda x: dealt(-np.exp(x))}),
]


@pytest.mark.parametrize("config, name, shape, results", CHANGES)
def test_each_change_goes_there_and_back(rng, config, name, shape, results):
    own = write_decoder("m", {LAYER + name: normal(rng, *shape)}, **config)
    assert_close(computed("m", "names=gguf," + ",".join(f"only=blk.0.{each}" for each in results)),
                 {f"blk.0.{each}": change(own[LAYER + name]) for each, change in results.items()})
    run("convert", "m", "m.gguf")
    assert_close(computed("m.gguf", "names=hf"), own)
    assert_close(computed("m", "names=gguf,names=hf"), own, 0)


@pytest.mark.parametrize("config, name, shape, results", CHANGES)
def test_any_range_of_the_view_is_that_of_the_export(rng, config, name, shape, results):
    write_decoder("m", {LAYER + name: safetensors.bf16(normal(rng, *shape))}, **config)
    run("convert", "m", "m.gguf")
    whole = Path("m.gguf").read_bytes()
    with mounted("m", "view=gguf,direct_io") as root, open(root / "model.gguf", "rb") as file:
        for start, length in rng.integers([len(whole), 3000], size=(40, 2)):
            assert os.pread(file.fileno(), length, start) == whole[start:start + length]


@pytest.mark.parametrize("config, name, shape, results", CHANGES)
def test_what_no_step_touches_comes_back_bit_for_bit(rng, config, name, shape, results):
    write_decoder("m", {LAYER + name: normal(rng, *shape)}, **config)
    run("convert", "-o", "names=gguf,cast=q4_0", "m", "m.gguf")
    run("convert", "-o", "names=hf,names=hf,names=gguf,names=gguf", "m.gguf", "again.gguf")
    assert Path("again.gguf").read_bytes() == Path("m.gguf").read_bytes()


@pytest.mark.parametrize("output, result", [("out.gguf", "out.gguf"), ("out/", "out/m.gguf")])
def test_a_gguf_gets_its_own_names_back_and_a_true_file_type(output, result):
    write_decoder("m")
    run("convert", "m", "m.gguf")
    run("convert", "-o", "cast=f16", "m.gguf", "direct.gguf")
    run("convert", "-o", "names=hf,cast=f16", "m.gguf", output)
    assert Path(result).read_bytes() == Path("direct.gguf").read_bytes()
    with mounted("m.gguf", "names=hf,cast=f16,view=source") as root:
        assert (root / "m.gguf").read_bytes() == Path("direct.gguf").read_bytes()
    run("convert", "-o", "names=hf,noconfig,view=source", "m.gguf", "plain.gguf")
    assert QUERY in run("ls", "plain.gguf").stdout.decode()


def test_experts_are_stacked_in_the_order_of_their_numbers(rng):
    gate, up, down = normal(rng, 11, 8, WIDTH), normal(rng, 11, 8, WIDTH), normal(rng, 11, WIDTH, 8)
    own = write_decoder("apart", {
        f"{EXPERTS}{number}.{role}_proj.weight": values[number] for number in range(11)
        for role, values in (("gate", gate), ("up", up), ("down", down))}, **MOE)
    write_decoder("fused", {EXPERTS + "gate_up_proj": np.concatenate([gate, up], 1),
                            EXPERTS + "down_proj": down}, **MOE)
    write_decoder("turned", {EXPERTS + "gate_up_proj": np.concatenate([gate, up], 1).swapaxes(1, 2),
                             EXPERTS + "down_proj": down.swapaxes(1, 2)}, **MOE)
    for source in "apart", "fused", "turned":
        assert_close(computed(source, "names=gguf,only=*_exps*"), {
            "blk.0.ffn_gate_exps.weight": gate, "blk.0.ffn_up_exps.weight": up,
            "blk.0.ffn_down_exps.weight": down}, 0)
    run("convert", "fused", "m.gguf")
    assert_close(computed("m.gguf", "names=hf"), own, 0)

    adapter, product = factors(rng, EXPERTS + "10.up_proj", 8, WIDTH)
    write_peft("adapter", adapter)
    up[10] += 1.5 * product
    assert_close(computed("m.gguf", "lora=adapter,only=*up_exps*"),
                 {"blk.0.ffn_up_exps.weight": up})


def test_mxfp4_experts_are_repacked_without_loss(rng):
    write_decoder("m", {
        EXPERTS + "gate_up_proj_blocks": rng.integers(256, size=(3, 6, 2, 16), dtype="u1"),
        EXPERTS + "gate_up_proj_scales": rng.integers(120, 130, size=(3, 6, 2), dtype="u1")},
        **OSS, quantization_config={"quant_method": "mxfp4"})
    assert keys_of("m")["general.file_type"] == 38
    values = computed("m", "dequant=f32")[EXPERTS + "gate_up_proj"].swapaxes(1, 2)
    assert_close(computed("keys.gguf", "only=*_exps*,dequant=f32"), {
        "blk.0.ffn_gate_exps.weight": values[:, ::2],
        "blk.0.ffn_up_exps.weight": values[:, 1::2]}, 0)
    write_peft("adapter", factors(rng, LAYER + "self_attn.q_proj", WIDTH, WIDTH)[0])
    for source in "m", "keys.gguf":
        run("convert", "-o", "lora=adapter,quant=q8_0", source, "tuned.gguf")
        run("diff", "-o", "only=*_exps*", "keys.gguf", "tuned.gguf")


def test_a_quantized_source_needs_dequant():
    weight = safetensors.Tensor("F8_E4M3", (WIDTH, WIDTH), b"\x38" * WIDTH ** 2)
    write_decoder("m", {QUERY: weight, QUERY + "_scale_inv": np.full((1, 1), 3, "f4")},
                  quantization_config={"quant_method": "fp8", "weight_block_size": [128, 128]})
    assert "dequant=" in untranslated("m")
    run("convert", "-o", "dequant=f16", "m", "m.gguf")
    assert (computed("m.gguf", "only=*attn_q*")["blk.0.attn_q.weight"] == 3).all()


def test_matrices_keep_their_type_and_the_rest_is_f32(rng):
    write_decoder("m", {name: normal(rng, *shape).astype("f2") for name, shape in {
        "model.norm.weight": [WIDTH], QUERY: [WIDTH, WIDTH], LAYER + "mlp.gate.weight": [11, WIDTH],
        "model.embed_tokens.weight": [ROWS, WIDTH]}.items()}, **MOE)
    assert keys_of("m")["general.file_type"] == 1
    found = computed("keys.gguf", "only=*")
    assert {name: values.dtype.name for name, values in found.items()} == {
        "token_embd.weight": "float16", "blk.0.attn_q.weight": "float16",
        "output_norm.weight": "float32", "blk.0.ffn_gate_inp.weight": "float32"}


def test_a_last_cast_follows_the_translation(rng):
    router = normal(rng, 3, WIDTH)
    write_decoder("m", {LAYER + "mlp.router.weight": router,
                        EXPERTS + "down_proj": normal(rng, 3, 64, WIDTH)}, **OSS)
    run("convert", "-o", "cast=q4_0", "m", "m.gguf")
    run("convert", "-o", "names=gguf,cast=q4_0", "m", "spelled-out.gguf")
    assert Path("m.gguf").read_bytes() == Path("spelled-out.gguf").read_bytes()
    assert_close(computed("m.gguf", "only=*gate_inp*"), {"blk.0.ffn_gate_inp.weight": router}, 0)


def test_quantized_rows_move_as_they_are(rng):
    values = normal(rng, 32, 64)
    gguf.write("m.gguf", {"blk.0.attn_q.weight": gguf.q8_0(in_pairs(values)),
                          "rope_freqs.weight": normal(rng, 4)},
               {"general.architecture": "llama", "llama.attention.head_count": 4,
                "llama.embedding_length": 64, "llama.attention.key_length": 8})
    done = run("cat", "-o", "names=hf", "m.gguf", QUERY)
    assert done.stdout == gguf.q8_0(values).data
    assert "no other name for: 'rope_freqs.weight'" in done.stderr


# ---- Configurations ----------------------------------------------------------------------------

@pytest.mark.parametrize("family, older, newer, wanted", [
    ({}, {"rope_theta": 5e5, "rope_scaling": {"type": "linear", "factor": 2}},
     {"rope_theta": 5e5, "rope_type": "linear", "factor": 2},
     {"llama.rope.freq_base": 5e5, "llama.rope.scaling.factor": 2}),
    (GEMMA, {"rope_theta": 2e6, "rope_local_base_freq": 500, "rope_scaling": None},
     {"full_attention": {"rope_theta": 2e6}, "sliding_attention": {"rope_theta": 500}},
     {"gemma3.rope.freq_base": 2e6, "gemma3.rope.freq_base_swa": 500}),
])
def test_transformers_4_and_5_give_the_same_keys(family, older, newer, wanted):
    write_decoder("4/m", **family, **older)
    write_decoder("5/m", **family, rope_parameters=newer)
    keys = keys_of("4/m")
    assert keys == keys_of("5/m") and keys.items() >= {**wanted, "general.name": "m"}.items()


@pytest.mark.parametrize("prefix", ["language_model.model.", "model.language_model."])
def test_a_multimodal_model_gives_its_text_model(rng, prefix):
    own = write_decoder("text/m", **GEMMA)
    write_model("whole/m", {"vision_tower.norm.weight": normal(rng, 3), **{
        name.replace("model.", prefix): values for name, values in own.items()}},
        model_type="gemma3", text_config={**SIZES, **GEMMA})
    write_files("whole/m", {"tokenizer.json": bpe()})
    run("convert", "text/m", "text.gguf")
    assert "'vision_tower.norm.weight'" in run("convert", "whole/m", "whole.gguf").stderr
    assert Path("text.gguf").read_bytes() == Path("whole.gguf").read_bytes()


def test_sentence_transformers_chooses_the_pooling():
    modules = [{"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}]
    write_decoder("m", files={"tokenizer.json": bpe(), "modules.json": modules,
                              "1_Pooling/config.json": {"pooling_mode_lasttoken": True}})
    assert keys_of("m")["llama.pooling_type"] == 3
    assert "behind" not in run("convert", "m", "m.gguf").stderr
    write_files("m", {"modules.json": [*modules, {"type": "sentence_transformers.models.Dense"}]})
    assert "no Dense module" in untranslated("m")


def test_a_window_that_llama_cpp_lacks_gets_a_note():
    write_decoder("m", model_type="mistral", sliding_window=16)
    assert "departs from transformers after 16 tokens" in notes("m", "names=gguf")


ONE = np.ones((8, WIDTH), "f4")


@pytest.mark.parametrize("tensors, config, words", [
    ({}, {"model_type": "mamba"}, "model_type 'mamba'"),
    ({"score.weight": ONE}, {}, "has no tensor 'score.weight'"),
    ({"norm.weight": ONE[0]}, {}, "would both be named 'output_norm.weight'"),
    ({"model.norm.weight": np.ones(WIDTH, "i4")}, {}, "does not hold floats"),
    ({QUERY: ONE}, {}, "are not 4 heads of 8"),
    ({"lm_head.weight": ONE}, {}, "has 8 rows, but the embedding 12"),
    ({"model.embed_tokens.weight": None}, {}, "no embedding"),
    ({}, {"tie_word_embeddings": False}, "'lm_head.weight' is missing"),
    ({}, {"num_hidden_layers": 2}, "has 1 layers, but its configuration 2"),
    ({}, {"num_attention_heads": "4"}, "num_attention_heads must be a number"),
    ({}, {"num_attention_heads": 0}, "num_attention_heads must be a whole number"),
    ({}, {"hidden_act": "relu"}, 'hidden_act is "relu"'),
    ({}, {"rope_scaling": {"rope_type": "longrope"}}, 'rope_type is "longrope"'),
    ({}, {"quantization_config": {"quant_method": "new"}}, "quantization_config"),
    ({}, {**MOE, "norm_topk_prob": False}, "norm_topk_prob is false"),
    ({EXPERTS + "0.up_proj.weight": ONE}, MOE, "experts.1.up_proj.weight' is missing"),
    ({EXPERTS + "1.up_proj.weight": ONE}, MOE, "experts.0.up_proj.weight' is missing"),
    ({EXPERTS + "11.up_proj.weight": ONE}, MOE, "beyond the 11 experts"),
    ({}, {**GEMMA, "query_pre_attn_scalar": 9}, "query_pre_attn_scalar to be 8"),
    ({"lm_head.weight": ONE}, {**GEMMA, "model_type": "gemma2", "tie_word_embeddings": False},
     "a head apart from its embedding"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_llama_cpp_would_not_compute_is_refused(tensors, config, words):
    write_decoder("m", tensors, **config)
    message = untranslated("m")
    assert words in message and "noconfig" in message


def test_only_other_weights_are_said_to_stay_behind():
    write_decoder("m", files={"tokenizer.json": bpe(), "README.md": "a"})
    assert "behind" not in run("convert", "m", "m.gguf").stderr
    write_model("m/original", {"w": ONE})
    assert "behind: 'original/'\n" in run("convert", "m", "m.gguf").stderr


def test_a_remote_model_and_one_in_a_mirror_translate_alike():
    write_decoder("models/m", files={"tokenizer.json": bpe(), "chat_template.jinja": "a"})
    write_decoder("models/other")
    run("convert", "models/m", "m.gguf")
    with mounted("models", "all,view=gguf") as root:
        assert (root / "m/model.gguf").read_bytes() == Path("m.gguf").read_bytes()
    with isolated(), Hub() as hub:
        os.environ["HF_ENDPOINT"] = hub.url
        hub.push("org/m", Path("models/m"))
        run("convert", "hf://org/m", "remote.gguf")
    assert Path("remote.gguf").read_bytes() == Path("m.gguf").read_bytes()


@pytest.mark.parametrize("lists", [True, False])
def test_a_web_server_need_not_have_a_folder_of_further_templates(rng, lists):
    write_decoder("www/m", files={"tokenizer.json": bpe(), "chat_template.jinja": "old"})
    write_peft("www/a", factors(rng, QUERY.removesuffix(".weight"), WIDTH, WIDTH)[0])
    write_files("www/a", {"chat_template.jinja": "new"})
    with isolated(), Server(Path("www")) as server:
        server.lists = lists
        source = f"{server.url}/m/model.safetensors"
        assert keys_of(source)["tokenizer.chat_template"] == "old"
        merging = f"lora={server.url}/a/adapter_model.safetensors"
        assert keys_of(source, merging)["tokenizer.chat_template"] == "new"
        server.server_close()
        assert keys_of(source, merging)["tokenizer.chat_template"] == "new"


def test_noconfig_gives_a_plain_container():
    own = write_decoder("m", model_type="mamba")
    assert "general.architecture" not in keys_of("m", "noconfig")
    assert_close(computed("keys.gguf", "only=*"), own, 0)


def test_names_takes_a_part_of_a_model_without_its_tokenizer():
    own = write_decoder("m", files={})
    assert "only token ids" in notes("m", "names=gguf")
    assert_close(computed("m", "only=*q_proj*,names=gguf"),
                 {"blk.0.attn_q.weight": in_pairs(own[QUERY])}, 0)


def test_a_gguf_of_another_architecture_stays_as_it_is():
    gguf.write("m.gguf", {"output.weight": ONE}, {"general.architecture": "mamba"})
    assert_close(computed("m.gguf", "names=gguf"), {"output.weight": ONE}, 0)
    assert "architecture 'mamba'" in refused("m.gguf", "names=hf")


# ---- Inputs that have the names of transformers ------------------------------------------------

@pytest.mark.parametrize("prefix", ["model.", "model.language_model.", "language_model.model."])
def test_an_adapter_merges_into_a_gguf(rng, prefix):
    own = write_decoder("m")
    before = keys_of("m")
    Path("keys.gguf").rename("m.gguf")
    adapter, product = factors(rng, prefix + "layers.0.self_attn.q_proj", WIDTH, WIDTH)
    if "language" in prefix:
        adapter |= factors(rng, "model.vision_tower.layers.0.self_attn.q_proj", WIDTH, WIDTH)[0]
    write_peft("adapter", adapter)
    assert keys_of("m.gguf", "lora=adapter") == before
    assert_close(computed("keys.gguf", "only=blk.*"),
                 {"blk.0.attn_q.weight": in_pairs(own[QUERY] + 1.5 * product)})
    with mounted("m.gguf", "lora=adapter,view=source") as root:
        assert sorted(os.listdir(root)) == [".ztfs", "m.gguf"]


@pytest.mark.parametrize("step, share", [("add=other", 1), ("mix=other", 0.5)])
def test_another_model_meets_a_gguf(rng, step, share):
    own, other = write_decoder("m")[QUERY], normal(rng, WIDTH, WIDTH)
    write_decoder("other", {QUERY: other})
    run("convert", "m", "m.gguf")
    assert_close(computed("m.gguf", f"{step},only=blk.*"),
                 {"blk.0.attn_q.weight": in_pairs(own + share * (other - own))})
    assert json.loads(run("meta", "-o", step, "m.gguf").stdout)["general.name"] == "m"
