"""What lora= makes of each family and of each program's adapters, against formulas in NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, safetensors
from fixtures.computed import (assert_close, computed, factors, normal, notes, refused, write_model,
                               write_peft)
from fixtures.safetensors import Sparse, Tensor
from fixtures.pretrained import write_files
from support import SANITIZED, SEED, mounted, run, server_memory

EMBED, HEAD = "model.embed_tokens.weight", "lm_head.weight"
QUERY = "model.layers.0.self_attn.q_proj"


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def exported(source, options):
    """The folder that a conversion gives, and its configuration."""
    folder = Path(f"out{len(list(Path().glob('out*')))}")
    run("convert", "-o", options, source, f"{folder}/")
    config = folder / "config.json"
    return folder, json.loads(config.read_text()) if config.exists() else None


def write_llama(rng, tied=False, **config):
    base = {EMBED: normal(rng, 6, 4), f"{QUERY}.weight": normal(rng, 4, 4)}
    base |= {} if tied else {HEAD: normal(rng, 6, 4)}
    write_model("m", base, **{"model_type": "llama", "vocab_size": 6, "tie_word_embeddings": tied,
                              **config})
    return base


def idle():
    """A module that adds nothing, for an adapter that is about something else."""
    return {f"{QUERY}.lora_A.weight": np.zeros((2, 4), "f4"),
            f"{QUERY}.lora_B.weight": np.zeros((4, 2), "f4")}


def embedding_factors(rng, module, tokens=6, width=4):
    down, up = normal(rng, 2, tokens), normal(rng, width, 2)
    return {f"{module}.lora_embedding_A": down, f"{module}.lora_embedding_B": up}, (up @ down).T


# ---- Names -------------------------------------------------------------------------------------

@pytest.mark.parametrize("model_type, stored, trained", [
    ("gemma3", "language_model.model.layers.0.mlp.up_proj",
     "model.language_model.layers.0.mlp.up_proj"),
    ("gemma3", "language_model.model.layers.0.mlp.up_proj", "model.layers.0.mlp.up_proj"),
    ("gemma3", "model.language_model.layers.0.mlp.up_proj",
     "language_model.model.layers.0.mlp.up_proj"),
    ("gemma3_text", "model.layers.0.mlp.up_proj", "model.language_model.layers.0.mlp.up_proj"),
    ("qwen2_5_vl", "visual.blocks.0.attn.qkv", "model.visual.blocks.0.attn.qkv"),
    ("vit", "vit.encoder.layer.0.attention.attention.query", "vit.layers.0.attention.q_proj"),
    ("gpt_neox", "embed_out", "lm_head"),
    ("llava", "model.language_model.model.layers.0.l", "model.language_model.layers.0.l"),
    ("llama", QUERY, "model.layers.0._checkpoint_wrapped_module.self_attn._orig_mod.q_proj"),
])
def test_a_module_is_found_under_its_name_in_training(rng, model_type, stored, trained):
    pair, product = factors(rng, trained, 3, 4)
    write_model("m", {f"{stored}.weight": np.zeros((3, 4), "f4")}, model_type=model_type)
    write_peft("a", pair)
    assert_close(computed("m", "lora=a"), {f"{stored}.weight": 1.5 * product})


def test_an_adapter_of_a_compiled_model(rng):
    base, (pair, product) = write_llama(rng), factors(rng, QUERY, 4, 4)
    safetensors.write(write_peft("a", pair) / "adapter_model.safetensors",
                      {f"_orig_mod.base_model.model.{name}": value for name, value in pair.items()})
    assert_close(computed("m", "lora=a"),
                 base | {f"{QUERY}.weight": base[f"{QUERY}.weight"] + 1.5 * product})


@pytest.mark.parametrize("known", [True, False])
def test_each_square_layer_is_transposed_or_not_on_its_own(rng, known):
    layers = {"encoder.encoder.layer.0.attention.self.query": (4, 4, False),
              "decoder.transformer.h.0.crossattention.q_attn": (4, 4, True),
              "decoder.transformer.h.0.attn.c_attn": (12, 4, True)}
    adapter, expected = {}, {}
    for module, (outputs, inputs, transposed) in layers.items():
        pair, product = factors(rng, module, outputs, inputs)
        adapter |= pair
        expected[f"{module}.weight"] = 1.5 * (product.T if transposed else product)
    parts = {"encoder": {"model_type": "bert"}, "decoder": {"model_type": "gpt2"}} if known else {}
    write_model("m", {name: np.zeros(value.shape, "f4") for name, value in expected.items()},
                model_type="encoder-decoder", **parts)
    write_peft("a", adapter, fan_in_fan_out=True)
    if known:
        assert_close(computed("m", "lora=a"), expected)
    else:
        assert "query.weight' is square, and ztfs cannot tell" in refused("m", "lora=a")


def test_a_weight_that_the_loader_cuts_in_three(rng):
    weight, layer = normal(rng, 12, 5), "encoder.layers.0"
    write_model("m", {f"{layer}.attn.Wqkv.weight": weight}, model_type="nomic_bert",
                architectures=["NomicBertModel"])
    (query, first), (value, last) = (factors(rng, f"layers.0.self_attn.{name}_proj", 4, 5)
                                     for name in "qv")
    write_peft("a", query | value)
    assert_close(computed("m", "lora=a"), {
        f"{layer}.attn.Wqkv.weight": weight + 1.5 * np.vstack([first, 0 * first, last])})


@pytest.mark.parametrize("adapted", ["qkv", "qv", "kv", "k"])
def test_a_weight_that_the_loader_cuts_into_unequal_parts(rng, adapted):
    name, adapter, parts = "model.layers.0.attention.query_key_value.weight", {}, []
    for part, rows in zip("qkv", [6, 2, 2]):
        pair, product = factors(rng, f"model.layers.0.self_attn.{part}_proj", rows, 5)
        adapter |= pair if part in adapted else {}
        parts.append(1.5 * product * (part in adapted))
    write_model("m", {name: np.zeros((10, 5), "f4")}, model_type="sarvam_moe")
    write_peft("a", adapter)
    if adapted == "k":
        assert "do not show which rows" in refused("m", "lora=a")
    else:
        assert_close(computed("m", "lora=a"), {name: np.vstack(parts)})


def test_layers_that_share_weights_are_refused(rng):
    module = "model.layers.2.shared_transf.self_attn.q_proj"
    write_model("m", {f"{module}.weight": normal(rng, 4, 4)}, model_type="zamba")
    write_peft("a", factors(rng, module, 4, 4)[0])
    assert "is shared by several layers" in refused("m", "lora=a")


# ---- Experts -----------------------------------------------------------------------------------

EXPERTS, MIXTURE = 3, "model.layers.0.mlp.experts"


def expert_factors(rng, module, outputs, inputs):
    down, up = normal(rng, EXPERTS, 2, inputs), normal(rng, outputs, 2, EXPERTS)
    return ({f"{module}.lora_A.weight": down.reshape(-1, inputs),
             f"{module}.lora_B.weight": up.reshape(outputs, -1)},
            1.5 * np.einsum("ore,eri->eoi", up, down))


def apart(gate_up, down):
    gate, up = np.split(gate_up, 2, axis=1)
    return {f"{MIXTURE}.{expert}.{name}_proj.weight": value[expert] for expert in range(EXPERTS)
            for name, value in [("gate", gate), ("up", up), ("down", down)]}


def fused(gate_up, down):
    return {f"{MIXTURE}.gate_up_proj": gate_up, f"{MIXTURE}.down_proj": down}


@pytest.mark.parametrize("width, inner", [(7, 5), (8, 4), (4, 4)])
@pytest.mark.parametrize("model_type, store, old_peft", [
    ("qwen3_moe", apart, False), ("qwen3_moe", apart, True), ("qwen3_moe", fused, False),
    ("qwen3_moe", fused, True), ("gpt_oss", fused, False)])
def test_parameters_of_experts(rng, model_type, store, old_peft, width, inner):
    adapter, before, after = {}, [], []
    for module, shape in (f"{MIXTURE}.base_layer", (2 * inner, width)), (MIXTURE, (width, inner)):
        pair, product = expert_factors(rng, module, *shape[::-1 if old_peft else 1])
        product = product.swapaxes(1, 2) if old_peft or model_type == "gpt_oss" else product
        adapter |= pair
        before.append(normal(rng, *product.shape))
        after.append(before[-1] + product)
    write_model("m", store(*before), model_type=model_type)
    write_peft("a", adapter, target_parameters=["down_proj", "mlp.experts.gate_up_proj"])
    assert_close(computed("m", "lora=a"), store(*after))


@pytest.mark.parametrize("store", [apart, fused])
def test_an_adapter_on_single_experts(rng, store):
    gate_up, down = normal(rng, EXPERTS, 10, 4), normal(rng, EXPERTS, 4, 5)
    write_model("m", store(gate_up, down), model_type="qwen3_moe")
    (first, up), (second, gate) = (factors(rng, f"{MIXTURE}.{name}_proj", 5, 4)
                                   for name in ("0.up", "2.gate"))
    write_peft("a", first | second)
    gate_up[0, 5:] += 1.5 * up
    gate_up[2, :5] += 1.5 * gate
    assert_close(computed("m", "lora=a"), store(gate_up, down))


@pytest.mark.parametrize("dropped", ["*.2.*", "*.1.up_proj.*"])
def test_experts_that_the_model_lacks_are_refused(rng, dropped):
    write_model("m", apart(normal(rng, EXPERTS, 10, 4), normal(rng, EXPERTS, 4, 5)),
                model_type="qwen3_moe")
    write_peft("a", expert_factors(rng, MIXTURE, 10, 4)[0], target_parameters=["gate_up_proj"])
    assert "is for 3 experts" in refused("m", f"drop={dropped},lora=a")


def test_the_experts_of_a_gguf(rng):
    name = "blk.0.ffn_up_exps.weight"
    base, down, up = normal(rng, 3, 5, 4), normal(rng, 3, 2, 4), normal(rng, 3, 5, 2)
    gguf.write("m.gguf", {name: base}, {"general.architecture": "llama"})
    gguf.write("a.gguf", {f"{name}.lora_a": down, f"{name}.lora_b": up},
               {"general.architecture": "llama", "adapter.type": "lora"})
    assert_close(computed("m.gguf", "lora=a.gguf"), {name: base + up @ down})


@pytest.mark.parametrize("stacked", [False, True])
def test_128_experts_stay_within_the_cache_the_adapter_and_64_mib(stacked):
    def zeros(code, *shape):
        return Tensor(code, shape, Sparse(int(np.prod(shape)) * 2, {}))
    base, adapter, layers, width, inner = {}, {}, 3 if SANITIZED else 48, 128, 32
    for layer in range(layers):
        module = f"model.layers.{layer}.mlp.experts"
        for name, depth, shape in [("gate_up", ".base_layer", (2 * inner, width)),
                                   ("down", "", (width, inner))]:
            adapter[f"{module}{depth}.lora_A.weight"] = zeros("BF16", 128 * 2, shape[1])
            adapter[f"{module}{depth}.lora_B.weight"] = zeros("BF16", shape[0], 128 * 2)
            base |= {f"{module}.{name}_proj": zeros("BF16", 128, *shape)} if stacked else {
                f"{module}.{expert}.{part}_proj.weight":
                zeros("BF16", shape[0] // len(name.split("_")), shape[1])
                for expert in range(128) for part in name.split("_")}
    write_model("m", base, model_type="qwen3_moe")
    folder = write_peft("a", adapter, target_parameters=["gate_up_proj", "down_proj"])
    with mounted("m", "lora=a,view=source,direct_io,cachesize=16M") as root:
        with open(root / "model.safetensors", "rb", buffering=0) as file:
            while file.read(1 << 20):
                pass
        used = server_memory(root, "RssAnon")
    allowed = (16 + 64 << 20) + (folder / "adapter_model.safetensors").stat().st_size
    assert SANITIZED or used < allowed


# ---- Ties, tokens and labels -------------------------------------------------------------------

@pytest.mark.parametrize("config, embedding, head, others", [
    ({"model_type": "whisper"}, "model.decoder.embed_tokens", "proj_out", []),
    ({"model_type": "gpt_neox", "tie_word_embeddings": True}, "gpt_neox.embed_in", "embed_out", []),
    ({"model_type": "mamba"}, "backbone.embeddings", "lm_head", []),
    ({"model_type": "bart"}, "model.shared", "lm_head",
     ["model.encoder.embed_tokens", "model.decoder.embed_tokens"]),
    ({"model_type": "with_its_own_code"}, "model.embed_tokens", "lm_head", []),
])
def test_an_untied_head_has_its_family_s_name(rng, config, embedding, head, others):
    weight, (pair, product) = normal(rng, 6, 4), embedding_factors(rng, embedding)
    write_model("m", {f"{embedding}.weight": weight}, **config)
    write_peft("a", pair)
    kept = {f"{name}.weight": weight for name in [head, *others]}
    assert_close(computed("m", "lora=a"), kept | {f"{embedding}.weight": weight + 1.5 * product})
    assert exported("m", "lora=a")[1]["tie_word_embeddings"] is False


def test_untying_bert_stores_its_tied_bias_too(rng):
    embedding, bias = "bert.embeddings.word_embeddings", normal(rng, 6)
    write_model("m", {f"{embedding}.weight": normal(rng, 6, 4), "cls.predictions.bias": bias},
                model_type="bert")
    write_peft("a", embedding_factors(rng, embedding)[0])
    assert (computed("m", "lora=a")["cls.predictions.decoder.bias"] == bias).all()


def test_t5_keeps_the_key_that_scales_its_logits(rng):
    weight, (pair, product) = normal(rng, 6, 4), factors(rng, "lm_head", 6, 4)
    write_model("m", {"shared.weight": weight}, model_type="t5")
    write_peft("a", pair)
    assert_close(computed("m", "lora=a,only=lm_head.*"), {HEAD: weight + 1.5 * product})
    assert exported("m", "lora=a")[1] == {"model_type": "t5"}


def test_a_tie_in_an_unknown_architecture_is_refused(rng):
    write_model("m", {"tokens.weight": normal(rng, 6, 4)}, model_type="x", tie_word_embeddings=True)
    write_peft("a", embedding_factors(rng, "tokens")[0])
    assert "may be tied to another tensor" in refused("m", "lora=a")


@pytest.mark.parametrize("how", ["ensured", "resized"])
def test_what_was_trained_as_one_stays_tied(rng, how):
    base = write_llama(rng, tied=True)
    pair, product = embedding_factors(rng, "model.embed_tokens")
    if how == "ensured":
        down, up = pair.values()
        write_peft("a", pair | {"lm_head.lora_A.weight": up.T, "lm_head.lora_B.weight": down.T},
                   ensure_weight_tying=True)
        wanted = base[EMBED] + 1.5 * product
    else:
        wanted = normal(rng, 8, 4)
        write_peft("a", idle() | {EMBED: wanted, HEAD: wanted})
    assert_close(computed("m", "lora=a"), base | {EMBED: wanted})
    config = exported("m", "lora=a")[1]
    assert config["tie_word_embeddings"] and config["vocab_size"] == len(wanted)


def test_a_head_that_is_saved_with_its_parent_module_is_a_copy(rng):
    name, module = "roberta.embeddings.word_embeddings.weight", "roberta.encoder.layer.0.l"
    base = {name: normal(rng, 6, 4), f"{module}.weight": np.zeros((4, 4), "f4")}
    head = {"lm_head.decoder.weight": normal(rng, 6, 4)}
    pair, product = factors(rng, module, 4, 4)
    write_model("m", base, model_type="roberta")
    write_peft("a", pair | head, modules_to_save=["lm_head"])
    assert_close(computed("m", "lora=a"), base | head | {f"{module}.weight": 1.5 * product})


def test_new_tokens_lengthen_bart_s_bias(rng):
    bias, longer = normal(rng, 1, 6), normal(rng, 8, 4)
    write_model("m", {"model.shared.weight": longer[:6], "final_logits_bias": bias,
                      f"{QUERY}.weight": longer[:4]}, model_type="bart")
    write_peft("a", idle() | {"model.shared.weight": longer, HEAD: longer})
    assert_close(computed("m", "lora=a,drop=*layers*"),
                 {"model.shared.weight": longer, "final_logits_bias": np.hstack([bias, [[0, 0]]])})


def test_new_tokens_need_both_the_embedding_and_the_head(rng):
    write_llama(rng)
    write_peft("a", idle() | {EMBED: normal(rng, 8, 4)}, modules_to_save=["embed_tokens"])
    assert "with 8 tokens and 'lm_head.weight' with 6" in refused("m", "lora=a")


ROWS = "model.embed_tokens.token_adapter.trainable_tokens_delta"


@pytest.mark.parametrize("stored_head", [False, True])
@pytest.mark.parametrize("indices", [[5, 0, 1], {"embed_tokens": [7, 2, 6]}])
def test_trained_rows_keep_the_tie(rng, indices, stored_head):
    weight, rows = normal(rng, 6, 4), normal(rng, 3, 4)
    names = [EMBED, HEAD][:1 + stored_head]
    write_model("m", dict.fromkeys(names, weight) | {f"{QUERY}.weight": weight[:4]},
                model_type="llama", vocab_size=6, tie_word_embeddings=True)
    write_peft("a", idle() | {ROWS: rows}, trainable_token_indices=indices)
    places = indices if isinstance(indices, list) else indices["embed_tokens"]
    wanted = np.resize(weight, (max(6, max(places) + 1), 4))
    wanted[places] = rows
    assert_close(computed("m", "lora=a,drop=*layers*"), dict.fromkeys(names, wanted))
    config = exported("m", "lora=a")[1]
    assert config["tie_word_embeddings"] and config["vocab_size"] == len(wanted)


@pytest.mark.parametrize("indices, words", [
    ([1, 1], "must name different rows"), ([1, 7], "must name different rows"),
    ([1, -1], "must name different rows"), ([1, "2"], "must name different rows"),
    ([1], "an index for each row"), (None, "an index for each row")])
def test_bad_indices_are_refused(rng, indices, words):
    write_llama(rng)
    write_peft("a", idle() | {ROWS: normal(rng, 2, 4)}, trainable_token_indices=indices)
    assert words in refused("m", "lora=a")


@pytest.mark.parametrize("labels", [1, 2, 6])
def test_the_labels_follow_the_head(rng, labels):
    write_llama(rng, architectures=["LlamaForCausalLM"])
    write_peft("a", idle() | {"score.weight": normal(rng, labels, 4)}, task_type="SEQ_CLS")
    config = exported("m", "lora=a")[1]
    assert config["architectures"] == ["LlamaForSequenceClassification"]
    assert list(config.get("id2label", "01")) == [str(label) for label in range(labels)]


def test_a_classifier_of_two_layers_as_older_versions_save_it(rng):
    module = "distilbert.transformer.layer.0.attention.q_lin"
    pair, product = factors(rng, module, 4, 4)
    head = {"pre_classifier.weight": normal(rng, 4, 4), "classifier.weight": normal(rng, 3, 4)}
    write_model("m", {f"{module}.weight": np.zeros((4, 4), "f4")}, model_type="distilbert")
    write_peft("a", pair | head, task_type="SEQ_CLS", modules_to_save=["classifier", "score"])
    assert_close(computed("m", "lora=a"), head | {f"{module}.weight": 1.5 * product})
    assert len(exported("m", "lora=a")[1]["label2id"]) == 3


# ---- The adapter's other files -----------------------------------------------------------------

TOOLS, RAG = (f"additional_chat_templates/{name}.jinja" for name in ("tool_use", "rag"))
BASE_FILES = {"tokenizer.json": '{"padding": null, "added_tokens": []}', "tokenizer.model": "old",
              "tokenizer_config.json": "{}", "special_tokens_map.json": "{}",
              "chat_template.jinja": "old", TOOLS: "old", "generation_config.json": "{}"}


@pytest.mark.parametrize("brought, gone", [
    ({}, []),
    ({"generation_config.json": '{"top_k": 1}', "chat_template.jinja": "new"}, [TOOLS]),
    ({"chat_template.jinja": "new", TOOLS: "new tools", RAG: "new sources"}, []),
    ({"tokenizer.json": '{"added_tokens": [1]}', "tokenizer_config.json": '{"a": 1}'},
     ["tokenizer.model", "special_tokens_map.json"]),
    ({"tokenizer.json": '{"padding": 8, "added_tokens": []}'}, []),
    ({"tokenizer.model": "new"}, ["tokenizer.json"]),
    ({"tokenizer_config.json": '{"chat_template": "new"}'},
     ["chat_template.jinja", TOOLS, "special_tokens_map.json"]),
])
def test_the_adapter_s_files_replace_the_model_s(rng, brought, gone):
    write_llama(rng)
    write_files("m", BASE_FILES)
    write_files(write_peft("a", idle()), brought | {"README.md": "of the adapter"})
    folder = exported("m", "lora=a")[0]
    found = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.*")
             if path.name not in ("config.json", "model.safetensors")}
    assert found == {name: text for name, text in (BASE_FILES | brought).items()
                     if name not in gone}
    assert ("are the adapter's" in notes("m", "lora=a")) == bool(brought)


def test_two_adapters_must_agree_on_the_tokenizer(rng):
    write_llama(rng)
    for name, side, end in ("a", "left", "<end>"), ("b", "right", "<end>"), ("c", "left", "<stop>"):
        write_files(write_peft(name, idle()),
                    {"tokenizer_config.json": {"padding_side": side, "eos_token": end}})
    write_peft("plain", idle())
    folder = exported("m", "lora=a,lora=b,lora=plain")[0]
    assert "<end>" in (folder / "tokenizer_config.json").read_text()
    assert "its tokenizer differs from that of" in refused("m", "lora=a,lora=plain,cast=f16,lora=c")
    for name in "ab":
        write_files(name, {"chat_template.jinja": "same", TOOLS: name})
    assert f"in {TOOLS}" in refused("m", "lora=a,lora=b")


# ---- diffusers, ComfyUI and mlx-lm -------------------------------------------------------------

METADATA = {"unet.r": 2, "unet.lora_alpha": 1, "unet.alpha_pattern": {"to_q": 6}, "unet.bias": "no"}


@pytest.mark.parametrize("down, stored, more, metadata, scale", [
    ("unet.b.to_q.lora_A.weight", "b.to_q", {}, None, 1),
    ("unet.b.to_q.lora_A.weight", "b.to_q", {}, METADATA, 3),
    ("b.to_q.lora_A.weight", "b.to_q", {}, {"r": 2, "lora_alpha": 1}, 0.5),
    ("unet.b.to_q.lora.down.weight", "b.to_q", {}, None, 1),
    ("b.processor.to_out_lora.down.weight", "b.to_out.0", {}, None, 1),
    ("text_encoder.text_model.q.lora_linear_layer.down.weight", "q", {}, None, 1),
    ("transformer.b.q.lora_A.weight", "b.q", {}, None, 1),
    ("diffusion_model.b.q.lora_A.weight", "model.diffusion_model.b.q",
     {"diffusion_model.b.q.alpha": np.array(5, "f2")}, None, 2.5),
    ("diffusion_model.b.q.lora_down.weight", "b.q", {}, None, 1),
])
def test_adapters_that_are_one_file(rng, down, stored, more, metadata, scale):
    pair, product = factors(rng, "", 3, 4)
    names = down, down.replace("lora_A", "lora_B").replace("down", "up")
    write_model("m", {f"{stored}.weight": np.zeros((3, 4), "f4")})
    safetensors.write("a.safetensors", dict(zip(names, pair.values())) | more,
                      metadata and {"lora_adapter_metadata": json.dumps(metadata)})
    assert_close(computed("m", "lora=a.safetensors"), {f"{stored}.weight": scale * product})


@pytest.mark.parametrize("more, metadata, words", [
    ({"unet.b.to_q.diff_b": np.ones(3, "f4")}, None, "diff_b' belongs to a feature"),
    ({"unet.b.to_q.alpha": np.array(1.0)}, METADATA, "give an alpha"),
    ({}, METADATA | {"unet.use_new": True}, "lora_adapter_metadata: 'use_new' is a feature"),
    ({}, [], "must be a JSON object"),
])
def test_what_one_file_cannot_say_is_refused(rng, more, metadata, words):
    write_model("m", {"b.to_q.weight": np.zeros((3, 4), "f4")})
    safetensors.write("a.safetensors", factors(rng, "unet.b.to_q", 3, 4)[0] | more,
                      None if metadata is None else {"lora_adapter_metadata": json.dumps(metadata)})
    assert words in refused("m", "lora=a.safetensors")


def write_pipeline():
    for component in "unet", "text_encoder", "text_encoder_2", "vae":
        write_model(f"p/{component}", {"b.q.weight": np.zeros((3, 4), "f4")}, kind=component)
    Path("p/model_index.json").write_text(json.dumps(
        {path.name: ["diffusers", "Model"] for path in Path("p").iterdir()}))


def kohya(rng, stem):
    pair, product = factors(rng, stem, 3, 4)
    return {name.replace("lora_A", "lora_down").replace("lora_B", "lora_up"): value
            for name, value in pair.items()}, product


@pytest.mark.parametrize("write, stems", [
    (kohya, ["lora_unet_b_q", "lora_te2_text_model_b_q"]),
    (lambda rng, stem: factors(rng, stem, 3, 4), ["unet.b.q", "text_encoder_2.b.q"])])
def test_each_tensor_finds_its_component(rng, write, stems):
    write_pipeline()
    (first, unet), (second, encoder) = (write(rng, stem) for stem in stems)
    safetensors.write("a.safetensors", first | second)
    folder = exported("p", "lora=a.safetensors")[0]
    for component, wanted in {"unet": unet, "text_encoder_2": encoder, "text_encoder": 0 * unet,
                              "vae": 0 * unet}.items():
        assert_close(computed(folder / component, "cast=f32"), {"b.q.weight": wanted})


@pytest.mark.parametrize("stem, words", [
    ("lora_te3_b_q", "the pipeline has no text_encoder_3"),
    ("lora_te1_b_k", "lora_te1_b_k.lora_down.weight' has no place"),
    ("lora_unet_input_blocks_1", "does not translate between the names of diffusers"),
    ("lora_other_b_q", "lora_other_b_q.lora_down.weight' has no place")])
def test_a_tensor_with_no_component_fails_the_mount(rng, stem, words):
    write_pipeline()
    safetensors.write("a.safetensors", kohya(rng, "lora_unet_b_q")[0] | kohya(rng, stem)[0])
    assert words in run("convert", "-o", "lora=a.safetensors", "p", "out/", status=1).stderr
    with pytest.raises(AssertionError, match=words), mounted("p", "lora=a.safetensors,view=source"):
        pass


def write_mlx(tensors, **config):
    safetensors.write("a/adapters.safetensors", tensors)
    safetensors.write("a/0000100_adapters.safetensors", {})
    Path("a/adapter_config.json").write_text(json.dumps({
        "fine_tune_type": "lora", "iters": 100, "lora_parameters": {"rank": 2, "scale": 20.0},
        **config}))


@pytest.mark.parametrize("kind", ["lora", "dora"])
def test_mlx(rng, kind):
    base, adapter, expected = write_llama(rng, tied=True), {}, {}
    for name, weight in base.items():
        module = name.removesuffix(".weight")
        down, up = normal(rng, len(weight), 2), normal(rng, 2, 4)
        adapter |= {f"{module}.lora_a": down, f"{module}.lora_b": up}
        expected[name] = weight + 20 * (down @ up if name == EMBED else (down @ up).T)
        if kind == "dora":
            adapter[f"{module}.m"] = lengths = normal(rng, len(weight))
            expected[name] *= (lengths / np.linalg.norm(expected[name], axis=1))[:, None]
    write_mlx(adapter, fine_tune_type=kind)
    assert_close(computed("m", "lora=a"), expected)


@pytest.mark.parametrize("config, words", [
    ({"lora_parameters": {"rank": 2}}, "scale must be a number"),
    ({"lora_parameters": {"rank": 4, "scale": 1}}, "the rank 4"),
    ({"lora_parameters": {"rank": 2, "scale": 1, "shift": 1}}, "'shift' is a feature"),
    ({"lora_parameters": {"rank": 2, "scale": 1, "alpha": 4}, "fine_tune_type": None}, "an alpha"),
    ({"fine_tune_type": "dora"}, "has no magnitudes"), ({"fine_tune_type": "full"}, "'full'"),
    ({"rotate": True}, "'rotate' is a feature")])
def test_what_mlx_adds_is_refused(rng, config, words):
    write_llama(rng)
    write_mlx({f"{QUERY}.lora_a": normal(rng, 4, 2), f"{QUERY}.lora_b": normal(rng, 2, 4)},
              **config)
    assert words in refused("m", "lora=a")
