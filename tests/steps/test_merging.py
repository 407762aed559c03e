"""The steps mix and lora, against formulas in NumPy. tests/interop has the real libraries."""

import json
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, quants, safetensors
from fixtures.computed import (as_bf16, assert_close, computed, factors, normal, notes, refused,
                               write_model, write_peft)
from fixtures.safetensors import Sparse, Tensor
from support import SANITIZED, SEED, mounted, run, server_memory, status

EMBED, HEAD = "model.embed_tokens.weight", "lm_head.weight"


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


# ---- mix ---------------------------------------------------------------------------------------

@pytest.mark.parametrize("options, formula", [
    ("mix=a", lambda m, a, b: (m + a) / 2),
    ("mix=a,mix=b", lambda m, a, b: (m + a + b) / 3),
    ("mix=a:0.7,mix=b:-2.5e-1", lambda m, a, b: m + 0.7 * (a - m) - 0.25 * (b - m)),
    ("mix=a:0,mix=b", lambda m, a, b: m + (b - m) / 3),
    ("mix=a,only=*,mix=b", lambda m, a, b: (m + a) / 4 + b / 2),
])
def test_adjacent_mixes_measure_from_one_base(rng, options, formula):
    m, a, b = normal(rng, 301, 77), normal(rng, 301, 77).astype("f2"), as_bf16(normal(rng, 301, 77))
    for folder, value in ("m", m), ("a", a), ("b", safetensors.bf16(b)):
        write_model(folder, {"w": value})
    assert_close(computed("m", options), {"w": formula(m.astype(float), a.astype(float), b)})


def test_values_are_rounded_once(rng):
    m, a = as_bf16(normal(rng, 64, 64)), normal(rng, 64, 64)
    write_model("m", {"w": safetensors.bf16(m)})
    write_model("a", {"w": a})
    write_model("t", {"v": a[:, 1::2].copy()})
    half, quarter = np.float32(0.5), np.float32(0.25)
    first = (m + (a - m) * half)[:, ::2]
    options = "mix=a,%s slice=w[:\\,::2],rename=w=v,mix=t:0.25".replace(" ", "")
    for cast, middle in ("", first), ("cast=bf16,", as_bf16(first)):
        expected = as_bf16(middle + (a[:, 1::2] - middle) * quarter)
        assert_close(computed("m", options % cast), {"v": expected}, 0)
    assert_close(computed("m", "mix=a,cast=f32"), {"w": m + (a - m) * half}, 0)


def test_blocks_come_out_as_q8_0_with_a_note(rng):
    data = quants.random_blocks(rng, "q4_k", 1024, tame=True)
    base, other = quants.dequantize("q4_k", data).reshape(4, 256), normal(rng, 4, 256)
    gguf.write("m.gguf", {"w": gguf.Tensor("q4_k", (4, 256), data)})
    write_model("a", {"w": other})
    mean = base + (other - base) * np.float32(0.5)
    assert "shown as Q8_0" in run("convert", "-o", "mix=a", "m.gguf", "out.zt").stderr
    assert "q8_0" in run("ls", "out.zt").stdout.decode()
    assert_close(computed("out.zt", "dequant=f32"), {"w": mean}, 1 / 200)
    for options in "mix=a,dequant=bf16", "dequant=bf16,mix=a":
        assert "Q8_0" not in notes("m.gguf", options)
        assert_close(computed("m.gguf", options), {"w": as_bf16(mean)}, 0)


def test_mix_names_what_it_leaves_alone():
    mask = np.array([0, -np.inf] * 20, "f4")
    write_model("m", {"ids": np.arange(3), "mask": mask, "own": np.ones(2, "f4"),
                      "wide": np.ones(2), "none": np.ones((0, 2), "f2")})
    write_model("a", {"ids": np.arange(3) * 3, "mask": mask, "theirs": np.ones(2, "f4"),
                      "wide": np.ones(2) * 2, "none": np.ones((0, 2), "f2")})
    assert {name: values.tolist() for name, values in computed("m", "mix=a").items()} == {
        "ids": [0, 1, 2], "mask": mask.tolist(), "own": [1, 1], "wide": [1.5, 1.5], "none": []}
    said = notes("m", "mix=a")
    for words in ("lacks them: 'own'", "has them: 'theirs'", "never mixed: 'ids'", "f32: 'wide'"):
        assert words in said


@pytest.mark.parametrize("other, words", [
    ({"w": np.ones((3, 2), "f4")}, "'w' has the shape [3,2] there, and [2,3] here"),
    ({"w": np.ones((2, 3), "i4")}, "'w' does not hold floats"),
    ({"v": np.ones((2, 3), "f4")}, "no tensor of floats in common"),
])
def test_mix_refuses_what_does_not_match(other, words):
    write_model("m", {"w": np.ones((2, 3), "f4")})
    write_model("a", other)
    assert words in refused("m", "mix=a")


def test_a_result_beyond_its_type_is_an_error():
    write_model("m", {"w": np.full(4, 60000, "f2")})
    write_model("a", {"w": np.zeros(4, "f2")})
    assert "f16 cannot hold" in run("cat", "-o", "mix=a:-1", "m", "w", status=1).stderr


BYTES, SCALE = np.zeros((4, 8), "u1"), np.ones((1, 1), "f4")


@pytest.mark.parametrize("packed", [
    {"l.weight": Tensor("F8_E4M3", (4, 8), bytes(32)), "l.weight_scale_inv": SCALE},
    {"l.qweight": np.zeros((1, 4), "i4"), "l.scales": SCALE},
    {"l.weight_packed": np.zeros((4, 1), "i4"), "l.weight_scale": SCALE},
    {"l.weight": BYTES, "l.weight.absmax": SCALE},
    {"l.weight": np.zeros((4, 1), "f4"), "l.weight.quant_map": SCALE},
    {"l.weight": np.zeros((4, 1), "u4"), "l.scales": SCALE, "l.biases": SCALE},
], ids=lambda packed: list(packed)[1])
def test_no_arithmetic_on_packed_weights(rng, packed):
    write_model("packed", {**packed, "norm.weight": np.ones(8, "f4")})
    write_model("dense", {"l.weight": np.ones((4, 8), "f4"), "norm.weight": np.ones(8, "f4")})
    write_peft("adapter", factors(rng, "l", 4, 8)[0])
    for source, options in [("packed", "mix=dense"), ("dense", "mix=packed"),
                            ("packed", "lora=adapter")]:
        assert "is still quantized" in refused(source, options)
    assert "is still quantized" in refused("packed", f"drop={list(packed)[1]},mix=dense")


# ---- PEFT --------------------------------------------------------------------------------------

def by_length(matrix, lengths, axis):
    return matrix * np.expand_dims(lengths, axis) / np.linalg.norm(matrix, axis=axis, keepdims=True)


@pytest.mark.parametrize("config, strength, scales", [
    ({}, "", [1.5] * 3),
    ({}, ":-0.5", [-0.75] * 3),
    ({"use_rslora": True}, "", [3 / 2 ** 0.5] * 3),
    ({"alpha_pattern": {"q": 4, "roj": 9}}, "", [2, 2, 1.5]),
    ({"alpha_pattern": {r"layers\.\d{2}\..*": 5.5, "q": 4, "^layers.1.(?:k|v)": 1}}, "",
     [2, 2.75, 0.5]),
])
def test_the_scale_of_each_module(rng, config, strength, scales):
    modules = ["layers.1.q", "layers.11.q", "layers.1.k"]
    base = {f"{module}.weight": normal(rng, 70, 45) for module in [*modules, "untouched"]}
    adapter, expected = {}, dict(base)
    for module, scale in zip(modules, scales):
        pair, product = factors(rng, module, 70, 45)
        adapter |= pair
        expected[f"{module}.weight"] = base[f"{module}.weight"] + scale * product
    write_model("m", base)
    write_peft("a", adapter, **config)
    assert_close(computed("m", f"lora=a{strength}"), expected)


@pytest.mark.parametrize("dora", [False, True])
@pytest.mark.parametrize("kind, shape", [
    ("linear", (37, 5003)), ("linear", (3, 70001)), ("linear", (40000, 3)), ("conv", (6, 5, 3, 3)),
    ("fan_in", (300, 300)), ("fan_in", (90, 1700)), ("embedding", (5000, 33))], ids=str)
def test_each_kind_of_layer(rng, kind, shape, dora):
    weight, transposed = normal(rng, *shape), kind in ("fan_in", "embedding")
    matrix = weight.reshape(shape[0], -1)
    pair, product = factors(rng, "l", *(matrix.T if transposed else matrix).shape, rank=5)
    down, up = pair.values()
    if kind == "embedding":
        pair = {"l.lora_embedding_A": down, "l.lora_embedding_B": up}
    if kind == "conv":
        pair = dict(zip(pair, [down.reshape(5, *shape[1:]), up.reshape(-1, 5, 1, 1)]))
    expected = matrix + 0.6 * (product.T if transposed else product)
    if dora:
        pair["l.lora_magnitude_vector"] = normal(rng, len(up))
        expected = by_length(expected, pair["l.lora_magnitude_vector"], 0 if transposed else 1)
    write_model("m", {"l.weight": weight})
    write_peft("a", pair, rank_pattern={"l": 5}, use_dora=dora, fan_in_fan_out=kind == "fan_in")
    assert_close(computed("m", "lora=a"), {"l.weight": expected.reshape(shape)})


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize("transposed", [False, True])
def test_square_weights_follow_the_others_and_not_a_stale_flag(rng, transposed, flag):
    (wide, first), (square, second) = factors(rng, "wide", 9, 4), factors(rng, "square", 4, 4)
    products = {name: product.T if transposed else product
                for name, product in [("wide.weight", first), ("square.weight", second)]}
    write_model("m", {name: np.zeros(product.shape, "f4") for name, product in products.items()})
    write_peft("a", wide | square, lora_alpha=2, fan_in_fan_out=flag)
    assert_close(computed("m", "lora=a"), products)


def test_saved_modules_and_biases(rng):
    base = {"l.weight": normal(rng, 4, 4), "l.bias": normal(rng, 4),
            "norm.weight": np.ones(4, "f2"), EMBED: normal(rng, 6, 4), HEAD: normal(rng, 6, 4)}
    pair, product = factors(rng, "l", 4, 4)
    saved = {"l.lora_B.bias": normal(rng, 4), "l.base_layer.bias": normal(rng, 4),
             "norm.weight": normal(rng, 4), EMBED: normal(rng, 8, 4), HEAD: normal(rng, 8, 4),
             "score.weight": normal(rng, 2, 4)}
    write_model("m", base)
    write_peft("a", pair | saved, lora_bias=True, bias="all", modules_to_save=["norm", "score"])
    found = computed("m", "lora=a")
    assert found["norm.weight"].dtype == np.float16
    assert_close(found, {
        "l.weight": base["l.weight"] + 1.5 * product,
        "norm.weight": saved["norm.weight"].astype("f2"),
        "l.bias": saved["l.base_layer.bias"] + 1.5 * saved["l.lora_B.bias"],
        **{name: saved[name] for name in (EMBED, HEAD, "score.weight")}})
    said = notes("m", "lora=a")
    assert "lacks: 'score.weight'" in said and "number of rows" in said


@pytest.mark.parametrize("listed", [None, ["score"]])
def test_a_head_as_older_versions_save_it(rng, listed):
    pair, product = factors(rng, "l", 4, 4)
    head = normal(rng, 2, 4)
    write_model("m", {"l.weight": np.zeros((4, 4), "f4")})
    write_peft("a", pair | {"score.original_module.weight": normal(rng, 2, 4),
                            "score.modules_to_save.default.weight": head},
               task_type="SEQ_CLS", modules_to_save=listed)
    assert_close(computed("m", "lora=a"), {"l.weight": 1.5 * product, "score.weight": head})


@pytest.mark.parametrize("kind", ["bias", "weight"])
def test_a_saved_module_under_three_names(rng, kind):
    pair, product = factors(rng, "l", 4, 4)
    old, new = normal(rng, 2, 3)
    write_model("m", {"l.weight": np.zeros((4, 4), "f4"), f"c.{kind}": old})
    write_peft("a", pair | {f"c.original_module.{kind}": old, f"c.modules_to_save.{kind}": new,
                            f"c.{kind}": new}, bias="all", modules_to_save=["c"])
    assert_close(computed("m", "lora=a"), {"l.weight": 1.5 * product, f"c.{kind}": new})


def test_multihead_attention(rng):
    inner, inner_product = factors(rng, "att", 12, 4)
    outer, outer_product = factors(rng, "att.base_layer.out_proj", 4, 4)
    write_model("m", {"att.in_proj_weight": np.zeros((12, 4), "f4"),
                      "att.out_proj.weight": np.zeros((4, 4), "f4")})
    write_peft("a", inner | outer)
    assert_close(computed("m", "lora=a"), {"att.in_proj_weight": 1.5 * inner_product,
                                           "att.out_proj.weight": 1.5 * outer_product})


@pytest.mark.parametrize("changed", ["head", "embedding", "saved"])
def test_changing_one_of_a_tied_pair_unties_them(rng, changed):
    weight, other = normal(rng, 6, 4), normal(rng, 6, 4)
    down, up = normal(rng, 2, 6), normal(rng, 4, 2)
    pair, product = factors(rng, "lm_head", 6, 4)
    adapter, embedding, head = {
        "head": (pair, weight, weight + 1.5 * product),
        "embedding": ({"model.embed_tokens.lora_embedding_A": down,
                       "model.embed_tokens.lora_embedding_B": up,
                       "model.embed_tokens.base_layer.weight": other},
                      other + 1.5 * (up @ down).T, other),
        "saved": ({EMBED: other}, other, weight)}[changed]
    write_model("m", {EMBED: weight, "l.weight": np.ones((1, 1), "f4")}, tie_word_embeddings=True)
    write_peft("a", adapter | {"l.lora_A.weight": np.zeros((2, 1), "f4"),
                               "l.lora_B.weight": np.zeros((1, 2), "f4")},
               modules_to_save=["embed_tokens"] if changed == "saved" else None)
    assert_close(computed("m", "lora=a,drop=l.*"), {EMBED: embedding, HEAD: head})
    done = run("cat", "-o", "lora=a,view=source", "m", "config.json")
    assert "no longer tied" in done.stderr
    assert json.loads(done.stdout) == {"tie_word_embeddings": False}


@pytest.mark.parametrize("module, stays_tied", [("lm_head", False), ("l", True)])
def test_a_head_that_is_stored_though_tied_is_untied_too(rng, module, stays_tied):
    base = dict.fromkeys([EMBED, HEAD, "l.weight"], normal(rng, 6, 4))
    pair, product = factors(rng, module, 6, 4)
    write_model("m", base, tie_word_embeddings=True)
    write_peft("a", pair)
    assert_close(computed("m", "lora=a"), base | {f"{module}.weight": base[HEAD] + 1.5 * product})
    done = run("cat", "-o", "lora=a,view=source", "m", "config.json")
    assert json.loads(done.stdout) == {"tie_word_embeddings": stays_tied}


@pytest.mark.parametrize("stored, trained", [("h.0", "transformer.h.0"), ("bert.h.0", "h.0")])
def test_names_may_differ_by_a_level(rng, stored, trained):
    pair, product = factors(rng, trained, 3, 4)
    write_model("m", {f"{stored}.weight": np.zeros((3, 4), "f4")})
    write_peft("a", pair)
    assert_close(computed("m", "lora=a"), {f"{stored}.weight": 1.5 * product})
    assert "a level more or fewer" in notes("m", "lora=a")


ONES = np.ones((2, 4), "f4")


@pytest.mark.parametrize("extra, config, words", [
    ({"x.lora_A.weight": ONES, "x.lora_B.weight": ONES.T}, {}, "x.lora_A.weight' has no place"),
    ({"t.lora_A.weight": ONES, "t.lora_B.weight": ONES.T}, {}, "fits both 'a.t.weight' and 'b.t"),
    ({"l.lora_E": ONES}, {}, "l.lora_E' has no place"),
    ({"k.lora_A.weight": ONES}, {}, "'k' lacks its up (B) factor"),
    ({"l.lora_A.default.weight": ONES}, {}, "are for the same place"),
    ({"l.lora_B.weight": ONES}, {}, "cannot be multiplied: [2,4] by [2,4]"),
    ({"l.lora_B.weight": ONES.T}, {}, "do not fit the shape of 'l.weight', [3,4]"),
    ({"l.lora_B.weight": np.ones((3, 2), "i4")}, {}, "does not hold floats"),
    ({"l.weight": ONES}, {}, "has the shape [2,4], which does not fit 'l.weight'"),
    ({"l.lora_magnitude_vector": ONES[0]}, {}, "use_dora is not set"),
    ({"l.lora_magnitude_vector": ONES[0]}, {"use_dora": True}, "does not fit"),
    ({}, {"use_dora": True}, "use_dora is set, but 'l' has no tensor"),
    ({}, {"use_rslora": "true"}, "use_rslora must be true or false"),
    ({}, {"r": 4}, "the rank 4, but its tensors have 2"),
    ({}, {"lora_alpha": "16"}, "lora_alpha must be a number"),
    ({}, {"lora_alpha": 1e300}, "overflows"),
    ({}, {"peft_type": "LOHA"}, "peft_type is 'LOHA'"),
    ({}, {"init_lora_weights": "pissa_niter_4"}, "altered base model"),
    ({}, {"target_parameters": [1]}, "target_parameters must be a list of names"),
    ({}, {"trainable_token_indices": [1]}, "no tensor has those rows"),
    ({"score.weight": ONES[0, :0]}, {"task_type": "SEQ_CLS"}, "has the shape [0]"),
    ({"score.weight": ONES[0]}, {"task_type": "SEQ_CLS"}, "a head is a matrix"),
    ({"score.lora_E": ONES}, {"task_type": "SEQ_CLS"}, "score.lora_E' has no place"),
    ({"l.alpha": np.array(2.0)}, {}, "l.alpha' has no place"),
    ({}, {"layer_replication": [[0, 1]]}, "'layer_replication' is a feature"),
    ({}, {"use_something_new": True}, "'use_something_new' is a feature"),
    ({}, {"alpha_pattern": {"(": 1}}, "alpha_pattern: '(': it is not a regular expression"),
    ({}, {"alpha_pattern": {f"(.?){{99}}(?!){i}|(|||){{40}}(?=x)": 1 for i in range(9999)}},
     "too long"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_an_adapter_that_does_not_fit_is_refused(rng, extra, config, words):
    write_model("m", {name: np.ones((3, 4), "f4")
                      for name in ["l.weight", "a.t.weight", "b.t.weight"]})
    write_peft("a", factors(rng, "l", 3, 4)[0] | extra, **config)
    assert words in refused("m", "lora=a")


def test_the_configuration_as_editors_save_it(rng):
    pair, product = factors(rng, "l", 3, 4)
    write_model("m", {"l.weight": np.zeros((3, 4), "f4")})
    config = write_peft("a", pair, r=2.0, future_feature=None) / "adapter_config.json"
    text = config.read_text()
    for encoding in "utf-8-sig", "utf-16":
        config.write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert_close(computed("m", "lora=a/adapter_model.safetensors"), {"l.weight": 1.5 * product})
    config.write_text(text.replace("\n}", ",\n}"))
    assert "adapter_config.json: malformed JSON at line 6" in refused("m", "lora=a")
    config.unlink()
    assert "no adapter_config.json is beside it" in refused("m", "lora=a")
    assert "it is no LoRA adapter" in refused("m", "lora=m")


# ---- kohya and llama.cpp -----------------------------------------------------------------------

def test_kohya(rng):
    base = {"model.diffusion_model.up_blocks.1.to_q.weight": normal(rng, 6, 4),
            "model.diffusion_model.up_blocks.1.conv.weight": normal(rng, 6, 4, 3, 3),
            "text_model.fc1.weight": normal(rng, 6, 4)}
    adapter, expected = {}, {}
    for (name, weight), stem, alpha in zip(base.items(), [
            "lora_unet_up_blocks_1_to_q", "lora_unet_up_blocks_1_conv", "lora_te_text_model_fc1"],
            [np.array(1, "f2"), np.array(6), None]):
        down, up = normal(rng, 3, *weight.shape[1:]), normal(rng, 6, 3, *[1] * (weight.ndim - 2))
        adapter |= {f"{stem}.lora_down.weight": down, f"{stem}.lora_up.weight": up}
        adapter |= {} if alpha is None else {f"{stem}.alpha": alpha}
        scale = 0.8 * (1 if alpha is None else float(alpha) / 3)
        expected[name] = weight + scale * np.tensordot(up.reshape(6, 3), down, 1)
    write_model("m", base)
    safetensors.write("a.safetensors", adapter)
    assert_close(computed("m", "lora=a.safetensors:0.8"), expected)
    assert "lora_te_text_model_fc1.lora_down.weight' has no place" in refused(
        "m", "drop=text*,lora=a.safetensors")
    safetensors.write("a.safetensors", adapter | {"lora_te_text_model_fc1.dora_scale": ONES})
    assert "dora_scale' belongs to a feature" in refused("m", "lora=a.safetensors")


def test_weights_that_an_alpha_of_0_leaves_alone_are_named(rng):
    base = {"fc.weight": normal(rng, 6, 4)}
    write_model("m", base)
    safetensors.write("a.safetensors", {"lora_te_fc.lora_down.weight": normal(rng, 3, 4),
                                        "lora_te_fc.lora_up.weight": normal(rng, 6, 3),
                                        "lora_te_fc.alpha": np.array(0, "f2")})
    assert_close(computed("m", "lora=a.safetensors"), base, 0)
    assert "add nothing to: 'fc.weight'" in run("ls", "-o", "lora=a.safetensors", "m").stderr


@pytest.mark.parametrize("alpha, scale", [(6.0, 3), (0.0, 1)])
def test_an_adapter_of_llama_cpp(rng, alpha, scale):
    base = {"token_embd.weight": normal(rng, 9, 4), "blk.0.attn_v.weight": normal(rng, 3, 4)}
    tokens, width, down, up = (normal(rng, *shape) for shape in [(9, 2), (4, 2), (2, 4), (3, 2)])
    adapter = {"token_embd.weight.lora_a": tokens, "token_embd.weight.lora_b": width,
               "blk.0.attn_v.weight.lora_a": down, "blk.0.attn_v.weight.lora_b": up}
    keys = {"general.architecture": "llama", "adapter.type": "lora", "adapter.lora.alpha": alpha}
    gguf.write("m.gguf", base, {"general.architecture": "llama"})
    gguf.write("a.gguf", adapter, keys)
    assert_close(computed("m.gguf", "lora=a.gguf"), {
        "token_embd.weight": base["token_embd.weight"] + scale * tokens @ width.T,
        "blk.0.attn_v.weight": base["blk.0.attn_v.weight"] + scale * up @ down})
    for key, value in ("general.architecture", "qwen2"), ("adapter.alora.invocation_tokens", [1]):
        gguf.write("a.gguf", adapter, keys | {key: value})
        assert key in refused("m.gguf", "lora=a.gguf")


# ---- Cost --------------------------------------------------------------------------------------

def test_mounting_computes_nothing_and_reading_stays_within_the_cache(rng):
    rows, columns = 1 << 20, 1 << 14
    write_model("m", {"l.weight": Tensor("BF16", (rows, columns), Sparse(2 * rows * columns, {}))})
    down = normal(rng, 2, columns)
    write_peft("a", {"l.lora_A.weight": down, "l.lora_B.weight": np.ones((rows, 2), "f2")})
    with mounted("m", "mix=m,lora=a,cache=16M,direct_io") as root:
        assert status(root)["counters"]["cache_misses"] == 0
        with open(root / "l.weight", "rb", buffering=0) as file:
            file.seek(-(256 << 20), 2)
            while piece := file.read(1 << 20):
                last = piece
        expected = (down[0] + down[1]) * np.float32(1.5)
        assert last[-2 * columns:] == quants.to_bf16(expected).tobytes()
        assert SANITIZED or server_memory(root, "RssAnon") < 32 << 20


def test_one_pass_over_many_tensors_leaves_the_cache_nearly_empty():
    write_model("m", {f"w{i}": Tensor("BF16", (1 << 21,), Sparse(4 << 20, {})) for i in range(16)})
    with mounted("m", "mix=m,view=source,direct_io") as root:
        with open(root / "model.safetensors", "rb", buffering=0) as file:
            while file.read(1 << 20):
                continue
        assert status(root)["counters"]["cache_bytes"] <= 12 << 20


def test_a_damaged_input_is_noticed(rng):
    pair, _ = factors(rng, "l", 300, 400)
    write_model("m", {"l.weight": normal(rng, 300, 400)})
    run("convert", write_peft("a", pair), "a/adapter.zt")
    run("verify", "-o", "lora=a/adapter.zt", "m")
    data = Path("a/adapter.zt").read_bytes()
    start = pair["l.lora_A.weight"].tobytes()[:16]
    Path("a/adapter.zt").write_bytes(data.replace(start, bytes(16)))
    for command in ["verify", "m"], ["cat", "m", "l.weight"]:
        assert "adapter.zt" in run("-o", "lora=a/adapter.zt", *command, status=1).stderr
