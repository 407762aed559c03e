"""config.json and a GGUF's keys follow the tensors; layers=. tests/interop has the logits."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, safetensors
from fixtures.computed import computed, notes, refused, write_model
from fixtures.patching import stage
from support import SEED, run

WEIGHT = "self_attn.q_proj.weight"


def tensors_of(layers, body="model.", head="lm_head.weight"):
    """Each layer is filled with its own number."""
    tensors = {f"{body}layers.{i}.{WEIGHT}": np.full((4, 4), i, "f4") for i in range(layers)}
    rest = [f"{body}embed_tokens.weight"] + [head] * bool(head)
    return tensors | {name: np.ones((6, 4), "f4") for name in rest}


def write(layers=4, **config):
    settings = {"model_type": "llama", "num_hidden_layers": layers, "vocab_size": 6}
    write_model("m", tensors_of(layers), **settings | config)


def config_text(options):
    return run("cat", "-o", f"{options},view=source", "m", "config.json").stdout.decode()


def config(options):
    return json.loads(config_text(options))


def refusal(options, source="m"):
    return run("ls", "-o", f"{options},view=source", source, status=1).stderr


def order(options, body="model."):
    found = computed("m", options)
    return [int(found[f"{body}layers.{i}.{WEIGHT}"][0, 0])
            for i in range(sum(name.startswith(f"{body}layers.") for name in found))]


# ---- layers= -----------------------------------------------------------------------------------

@pytest.mark.parametrize("ranges, expected", [
    ("0:2+1:4", [0, 1, 1, 2, 3]), (":1+3:", [0, 3]), (":-1", [0, 1, 2]), ("-1+0", [3, 0]),
    (":", [0, 1, 2, 3])])
def test_layers_come_in_the_order_given(ranges, expected):
    write()
    assert order(f"layers={ranges}") == expected
    assert config(f"layers={ranges}")["num_hidden_layers"] == len(expected)


def test_any_order_of_layers_keeps_each_one_s_kind():
    rng, kinds = random.Random(SEED), ["full_attention", "sliding_attention"]
    for _ in range(10):
        types, dense = rng.choices(kinds, k=12), sorted(rng.sample(range(12), 4))
        write(12, model_type="qwen2_moe", layer_types=types, mlp_only_layers=dense)
        wanted = rng.choices(range(12), k=rng.randint(1, 24))
        options = "layers=" + "+".join(map(str, wanted))
        found = config(options)
        assert order(options) == wanted
        assert found["layer_types"] == [types[i] for i in wanted]
        assert found["mlp_only_layers"] == [new for new, old in enumerate(wanted) if old in dense]


@pytest.mark.parametrize("ranges, words", [
    ("0:5", "past the model's 4 layers"), ("2:2", "empty"), ("4", "past"), ("-9:", "past"),
    ("0:99999999999999999999", "past")])
def test_layers_that_the_model_lacks_are_refused(ranges, words):
    write()
    assert words in refused("m", f"layers={ranges}")


@pytest.mark.parametrize("ranges", ["a", "0:2+", "+1", "0:1:2", "0-3", "+".join("0" * 257)])
def test_malformed_ranges_are_refused(ranges):
    assert "ranges" in run("ls", "-o", f"layers={ranges}", "m", status=2).stderr


def test_a_default_list_is_written_out_once_it_is_untrue():
    write(model_type="gemma2")
    assert "layer_types" not in config("layers=2:")
    assert config("layers=1:")["layer_types"] == [
        "full_attention", "sliding_attention", "full_attention"]


def test_leading_layers_are_counted_again_and_further_ones_stay_last():
    write_model("m", tensors_of(5), model_type="deepseek_v3", num_hidden_layers=4,
                first_k_dense_replace=2, num_nextn_predict_layers=1)
    assert config("layers=1:")["first_k_dense_replace"] == 1
    assert order("layers=1:") == [1, 2, 3, 4]
    assert "first_k_dense_replace" in refusal("layers=2+0")


@pytest.mark.parametrize("settings, words", [
    ({"decoder_sparse_step": 2}, "decoder_sparse_step"),
    ({"special_layers": [1]}, "special_layers"),
    ({"quantization_config": {"ignore": ["model.layers.1.mlp"]}}, "dequant="),
    ({"attention": {"full_layers": [0]}}, "'attention'")])
def test_keys_that_cannot_follow_refuse_a_move_but_not_a_cut(settings, words):
    write(**settings)
    assert words in refusal("layers=1:") and "noconfig" in refusal("layers=1:")
    assert config("layers=:3")["num_hidden_layers"] == 3
    assert order("layers=1:,noconfig") == [1, 2, 3]


def test_layers_that_depend_on_each_other_are_refused():
    write(num_kv_shared_layers=2)
    assert "num_kv_shared_layers" in refusal("layers=:3")


def test_a_layer_with_tensors_of_its_own_cannot_move_unless_a_key_says_so():
    write_model("m", tensors_of(4) | {"model.layers.0.bias": np.ones(4, "f4")},
                model_type="llama", num_hidden_layers=4)
    assert "different tensors" in refusal("layers=1:")
    assert config("layers=0+2:")["num_hidden_layers"] == 3


def test_an_unknown_family_needs_only_its_count():
    write(model_type="homemade")
    assert order("layers=1:3") == [1, 2] and config("layers=1:3")["num_hidden_layers"] == 2
    write(model_type="homemade", widths=[1, 2, 3, 4])
    assert "widths" in refusal("layers=1:3")
    write_model("m", tensors_of(4), model_type="homemade", depth=4)
    assert "no list of layers" in refused("m", "layers=1:3")
    Path("m/config.json").unlink()
    assert order("layers=1:3") == [1, 2]


def write_gguf(architecture, **keys):
    keys = {"block_count": np.uint32(4), **keys}
    gguf.write("m.gguf", {f"blk.{i}.attn_q.weight": np.full((4, 4), i, "f4") for i in range(4)},
               {"general.architecture": architecture}
               | {f"{architecture}.{key}": value for key, value in keys.items()})


def keys_after(options):
    run("convert", "-o", options, "m.gguf", "out.gguf")
    return json.loads(run("meta", "out.gguf").stdout)


def test_the_keys_of_a_gguf_follow():
    write_gguf("llama", **{"attention.head_count": np.arange(1, 5, dtype="i4"),
                           "rope.dimension_sections": np.arange(4, dtype="i4"),
                           "clamp": np.array([0.1, 0.2, 1, 4], "f4")})
    keys = keys_after("layers=3+0:2")
    assert keys["llama.block_count"] == 3 and keys["llama.attention.head_count"] == [4, 1, 2]
    assert keys["llama.rope.dimension_sections"] == [0, 1, 2, 3]
    assert np.float32(keys["llama.clamp"]).tolist() == np.float32([4, 0.1, 0.2]).tolist()
    assert keys_after("drop=blk.3.*")["llama.attention.head_count"] == [1, 2, 3]
    assert "layers=" in refusal("drop=blk.1.*", "m.gguf")


def test_a_period_that_llama_cpp_has_built_in_is_kept():
    write_gguf("gemma2")
    assert "multiple" in refusal("layers=1:", "m.gguf")
    assert keys_after("layers=2:")["gemma2.block_count"] == 2


# ---- Dropping ----------------------------------------------------------------------------------

def test_dropping_the_last_layers_changes_the_count_and_the_lists():
    write(model_type="qwen3", layer_types=list("abcd"))
    found = config("drop=*.layers.3.*,drop=*.layers.2.*")
    assert (found["num_hidden_layers"], found["layer_types"]) == (2, ["a", "b"])
    assert config("drop=*.layers.2.*,drop=*.layers.3.*") == found
    assert "num_hidden_layers is 3" in notes("m", "drop=*.layers.3.*")


def test_a_gap_is_refused_only_where_the_configuration_is_shown():
    write()
    gap = "drop=*.layers.1.*"
    assert "layer 1" in refusal(gap) and "layers=" in refusal(gap)
    run("convert", "-o", gap, "m", "out/", status=1)
    assert not Path("out").exists()
    run("ls", "-o", gap, "m")
    run("convert", "-o", f"{gap},noconfig", "m", "out/")
    assert [path.name for path in Path("out").iterdir()] == ["model.safetensors"]
    write_model("patch", {f"model.layers.1.{WEIGHT}": np.zeros((4, 4), "f4")})
    assert config(f"{gap},add=patch")["num_hidden_layers"] == 4


def test_layers_that_are_added_behind_the_last_are_counted():
    write()
    write_model("more", {f"model.layers.4.{WEIGHT}": np.zeros((4, 4), "f4")})
    assert config("add=more")["num_hidden_layers"] == 5
    write(model_type="qwen3", layer_types=list("abcd"))
    assert "layer_types" in refusal("add=more")


@pytest.mark.parametrize("options, words", [
    ("drop=lm_head.*", "without: 'lm_head.weight'"), ("only=*.layers.2.*", "no longer fits"),
    ("rename=^lm_=", "without: 'lm_head.weight'"),
    ("slice=*.2.*[:2]", "shape of: 'model.layers.2")])
def test_other_changes_keep_the_configuration_with_a_note(options, words):
    write()
    assert config_text(options) == Path("m/config.json").read_text()
    assert words in notes("m", options)


# ---- The text, the vocabulary and the type -----------------------------------------------------

TEXT = '{\r\n\t"limit": [0.0, Infinity],\r\n\t"text_config": {"vocab_size": %d, "eps": 1e-05},' \
    '\r\n\t"audio": {"vocab_size": 99}, "top": NaN,' \
    ' "most": 1000000000000000019884624838656, "torch_dtype": "%s"\r\n}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_keeps_the_rest_of_the_text(encoding):
    write_model("m", tensors_of(1))
    Path("m/config.json").write_bytes((TEXT % (6, "float32")).encode(encoding))
    assert config_text("cast=f16") == TEXT % (6, "float16")
    files = {"": bytes(128), ".meta": {"dtype": "f32", "shape": [8, 4]}}
    stage("m", {f"{name}.weight{suffix}": content for name in ("model.embed_tokens", "lm_head")
                for suffix, content in files.items()})
    assert config_text("cast=bf16") == TEXT % (8, "bfloat16")


def test_a_head_that_lacks_the_new_tokens_is_named():
    write()
    assert config("slice=*embed*[:5]")["vocab_size"] == 5
    assert "'lm_head.weight' no longer fits" in notes("m", "slice=*embed*[:5]")
    assert config("slice=lm_head*[:5]")["vocab_size"] == 6


def test_a_malformed_configuration_is_an_error_only_where_it_is_needed():
    write()
    Path("m/config.json").write_text("{broken")
    assert config_text("cast=f32") == "{broken"
    run("ls", "-o", "cast=f16", "m")
    assert "m/config.json" in refusal("cast=f16") and "config.json" in refused("m", "layers=:2")
    assert order("layers=:2,noconfig") == [0, 1]


def write_multimodal(body="language_model.model.", head="language_model.lm_head.weight", **more):
    section = {"dtype": "float32", "num_hidden_layers": 2}
    write_model("m", tensors_of(2, body, head) | {
        f"vision_tower.vision_model.encoder.layers.{i}.mlp.fc1.weight": np.ones((4, 4), "f4")
        for i in range(2)}, model_type="llava", architectures=["LlavaForConditionalGeneration"],
        dtype="float32", text_config={"model_type": "llama", "rms_norm_eps": 1e-06, **section},
        vision_config={"model_type": "clip_vision_model", **section}, **more)


@pytest.mark.parametrize("glob, types", [
    (":language_model.*", (32, 16, 32)), (":vision_tower.*", (32, 32, 16)), ("", (16, 16, 16)),
    (":*.layers.0.*", (32, 32, 32))])
def test_a_type_is_stated_only_by_the_sections_that_have_it(glob, types):
    write_multimodal()
    found = config(f"cast=f16{glob}")
    assert [part["dtype"] for part in (found, found["text_config"], found["vision_config"])] == [
        f"float{bits}" for bits in types]


def test_each_list_of_layers_has_its_own_count():
    write_multimodal()
    for options, counts in ("layers=1", [1, 2]), ("drop=vision*.layers.1.*", [2, 1]):
        found = config(options)
        sections = found["text_config"], found["vision_config"]
        assert [section["num_hidden_layers"] for section in sections] == counts


def test_a_prefix_that_leaves_the_text_model_leaves_its_configuration():
    write_multimodal(quantization_config={"ignore": ["language_model.lm_head"]}, eos_token_id=5)
    assert config("prefix=language_model.") == {
        "model_type": "llama", "architectures": ["LlamaForCausalLM"], "dtype": "float32",
        "num_hidden_layers": 2, "rms_norm_eps": 1e-06, "eos_token_id": 5,
        "quantization_config": {"ignore": ["lm_head"]}}
    assert "1e-06" in config_text("prefix=language_model.")
    assert config("prefix=vision_tower.")["model_type"] == "llava"


def test_a_text_model_is_not_given_without_its_head():
    write_multimodal("model.language_model.", "lm_head.weight", tie_word_embeddings=False)
    advice = refusal("prefix=model.language_model.").split("put ")[1].split()[0]
    options = f"{advice},prefix=model.language_model."
    assert config(options)["model_type"] == "llama" and "lm_head.weight" in computed("m", options)


def test_sharded_models_follow_too():
    safetensors.write_sharded("m", tensors_of(4))
    Path("m/config.json").write_text('{"model_type": "llama", "num_hidden_layers": 4}')
    run("convert", "-o", "layers=:+:", "m", "out/")
    assert len(json.loads(Path("out/model.safetensors.index.json").read_text())["weight_map"]) == 10
    assert Path("out/config.json").read_text() == '{"model_type": "llama", "num_hidden_layers": 8}'
