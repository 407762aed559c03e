"""-o quant and -o imatrix, and the types that llama.cpp requires.

tests/interop/check_mixes.py compares every mix with llama-quantize.
"""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, mixes, safetensors
from fixtures.mixes import types
from support import mounted, run

WEIGHTS = mixes.weights(experts=4)
SUMS = mixes.importance_of(WEIGHTS)
DOWN, EXPERTS = "blk.1.ffn_down.weight", "blk.0.ffn_down_exps.weight"


def keys(source, options=""):
    return json.loads(run("meta", "-o", options, source).stdout)


def values(source, options, name):
    return np.frombuffer(run("cat", "-o", f"{options},dequant=f32", source, name).stdout, "f4")


def refusal(source, options, status=1):
    return run("ls", "-o", options, source, status=status).stderr


@pytest.fixture
def source():
    Path("imatrix.gguf").write_bytes(mixes.imatrix(SUMS))
    return mixes.write("m.gguf", WEIGHTS)


def test_a_mix_favours_the_first_and_last_layers_and_every_third():
    found = types(mixes.write("m.gguf", mixes.weights(layers=16)), "quant=Q4_K_M")
    favoured = [f"blk.{layer}.{name}.weight" for layer in (0, 1, 4, 7, 10, 13, 14, 15)
                for name in ("attn_v", "ffn_down")]
    assert found == {name: "q6_k" if name in [*favoured, "output.weight"]
                     else "f32" if "norm" in name else "q4_k" for name in found}


@pytest.mark.parametrize("mix, width, most, output", [
    ("q3_k_m", 96, "q4_0", "q8_0"), ("q4_k_s", 96, "q5_0", "q8_0"), ("q5_k_s", 96, "q5_1", "q8_0"),
    ("iq4_xs", 96, "iq4_nl", "q8_0"), ("q4_0", 256, "q4_0", "q6_k"), ("q4_k_m", 40, "f16", "f16"),
    ("q8_0", 40, "f16", "f16")])
def test_rows_that_do_not_fit_get_smaller_blocks(mix, width, most, output):
    found = types(mixes.write("m.gguf", mixes.weights(width=width, tied=True)), f"quant={mix}")
    assert (found["blk.0.attn_q.weight"], found["token_embd.weight"]) == (most, output)


def test_those_lose_less_than_plain_rounding():
    weights = mixes.weights(width=288)
    source, name = mixes.write("m.gguf", weights), "blk.0.attn_q.weight"
    searched, rounded = (np.std(values(source, options, name) - weights[name].ravel())
                         for options in ("quant=q3_k_m", "quant=q4_0"))
    assert searched < 0.97 * rounded


def test_the_file_type_is_that_of_the_mix_until_a_later_step_retypes(source):
    run("convert", "-o", "quant=q4_k_m,drop=output.weight", source, "out.gguf")
    assert keys("out.gguf")["general.file_type"] == 15
    assert keys("out.gguf")["general.quantization_version"] == 2
    assert keys("out.gguf", "dequant=f16")["general.file_type"] == 1
    assert keys("out.gguf", "dequant=f16,quant=same")["general.file_type"] == 15
    assert keys("out.gguf", "only=*.1.attn_v.*")["general.file_type"] == 15
    assert keys(source, "quant=q4_k_m,cast=q8_0")["general.file_type"] == 7


def test_arithmetic_is_rounded_once(source):
    halves = mixes.write("half.gguf", {name: each.astype("f2") for name, each in WEIGHTS.items()})
    run("convert", "-o", f"mix={source},cast=f32", halves, "mean.gguf")
    assert (values(halves, f"mix={source},quant=q6_k", DOWN)
            == values("mean.gguf", "quant=q6_k", DOWN)).all()


def test_blocks_are_quantized_again_with_a_note_but_mxfp4_stays():
    source = mixes.write("m.gguf", WEIGHTS | {DOWN: gguf.q8_0(WEIGHTS[DOWN]),
                                              EXPERTS: gguf.random_tensor("mxfp4", (4, 4, 256))})
    found, notes = types(source, "quant=q6_k"), run("ls", "-o", "quant=q6_k", source).stderr
    assert (found[DOWN], found[EXPERTS]) == ("q6_k", "mxfp4")
    assert f"original floats: '{DOWN}'" in notes and f"could only lose: '{EXPERTS}'" in notes


def test_same_gives_changed_tensors_their_types_and_keeps_the_bytes_of_the_others(source):
    run("convert", "-o", "quant=q3_k_m", source, "q.gguf")
    assert types("q.gguf", f"mix={source},quant=same") == types("q.gguf")
    assert types("q.gguf", f"add={source},quant=same") == types("q.gguf")
    run("diff", "-b", "dequant=bf16,quant=same", "q.gguf", "q.gguf")


def test_same_follows_a_tensor_to_its_new_name():
    run("convert", "-o", "quant=q4_k_m", mixes.write("m.gguf", mixes.weights()), "q.gguf")
    assert types("q.gguf")["blk.0.ffn_down.weight"] == "q4_k"
    assert types("q.gguf", "layers=1:2,dequant=f16,quant=same")["blk.0.ffn_down.weight"] == "q6_k"


def test_same_refuses_a_change_to_a_type_without_an_encoder(source):
    other = mixes.write("q.gguf", WEIGHTS | {DOWN: gguf.random_tensor("q2_k", (4, 256))})
    assert types(other, "quant=same")[DOWN] == "q2_k"
    assert f"'{DOWN}' has changed, and cannot be encoded as q2_k" in refusal(
        other, f"mix={source},quant=same")


def test_what_cannot_be_meant_is_refused(source):
    assert "it takes q8_0, q6_k" in refusal(source, "quant=q2_k", status=2)
    assert "general.architecture" in refusal(gguf.write("plain.gguf", WEIGHTS), "quant=q8_0")
    assert "quant=, which is not given" in refusal(source, "imatrix=imatrix.gguf,cast=q4_k")
    assert "twice" in refusal(source, "imatrix=imatrix.gguf,quant=q4_0,imatrix=imatrix.gguf")


# ---- Importance matrices ----

@pytest.mark.parametrize("mix", mixes.MIXES[1:])
def test_importance_lessens_the_error_of_each_expert(source, mix):
    def errors(options):
        miss = values(source, options, EXPERTS).reshape(4, -1, 256) - WEIGHTS[EXPERTS]
        return (miss ** 2 * SUMS[EXPERTS][:, None]).sum(axis=(1, 2))
    assert (errors(f"quant={mix},imatrix=imatrix.gguf") < 0.9 * errors(f"quant={mix}")).all()


def test_both_formats_and_both_orders_give_the_same_model(source):
    Path("old.dat").write_bytes(mixes.old_imatrix(SUMS))
    Path("oldest.dat").write_bytes(mixes.old_imatrix(SUMS, with_dataset=False))
    run("convert", "-o", "quant=iq4_xs,imatrix=imatrix.gguf", source, "out.gguf")
    for name in "imatrix.gguf", "old.dat", "oldest.dat":
        with mounted(source, f"imatrix={name},quant=iq4_xs") as root:
            assert (root / EXPERTS).read_bytes() == run("cat", "out.gguf", EXPERTS).stdout
    for name in "imatrix.gguf", "old.dat":
        found = keys(source, f"quant=q4_0,imatrix={name}")
        assert {key[17:]: found[key] for key in found if key.startswith("quantize.imatrix.")} == {
            "file": name, "dataset": "text.txt", "entries_count": len(SUMS), "chunks_count": 3}


def test_a_matrix_without_an_entry_or_without_inputs_is_not_weighted(source):
    sums = {name: each for name, each in SUMS.items() if name != DOWN}
    sums |= {EXPERTS: 0 * SUMS[EXPERTS], "token_embd.weight": np.ones((1, 7), "f4")}
    Path("imatrix.gguf").write_bytes(mixes.imatrix(sums))
    options = "quant=q6_k,imatrix=imatrix.gguf"
    assert f"has no entry for these: '{DOWN}'\n" in run("ls", "-o", options, source).stderr
    assert (values(source, options, DOWN) == values(source, "quant=q6_k", DOWN)).all()
    assert np.allclose(values(source, options, EXPERTS), WEIGHTS[EXPERTS].ravel(), atol=0.002)


BAD = {
    "has 255 values for": mixes.imatrix({DOWN: np.ones((1, 255), "f4")}),
    "has 256 values for 'blk.0.ffn_down_exps": mixes.old_imatrix({EXPERTS: SUMS[DOWN]}),
    "names none of the matrices": mixes.imatrix({"blk.9.other.weight": SUMS[DOWN]}),
    "it holds nan": mixes.imatrix({DOWN: SUMS[DOWN] * np.float32("nan")}),
    "it holds -": mixes.old_imatrix({DOWN: -SUMS[DOWN]}),
    "must be f32": mixes.imatrix({DOWN: SUMS[DOWN].astype("f2")}),
    "no tensor's name ends in .in_sum2": gguf.encode(WEIGHTS),
    "truncated": mixes.old_imatrix(SUMS)[:2000],
    "truncated: expected": mixes.old_imatrix(SUMS)[:-3],
    "the number of entries is 100001": struct.pack("<i", 100001),
    "the length of a name is 4294967295": struct.pack("<ii", 1, -1),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "is empty": b"",
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_importance_matrix_is_refused(source, words):
    Path("bad.dat").write_bytes(BAD[words])
    message = refusal(source, "quant=q4_k_m,imatrix=bad.dat")
    assert words in message and "bad.dat" in message


# ---- What llama.cpp needs in f32 ----

IN_F32 = {"position_embd.weight": (4, 32), "token_types.weight": (2, 32), "blk.0.ssm_a": (4, 32),
          "blk.0.ssm_conv1d.weight": (4, 32), "blk.0.ssm_norm.weight": (2, 32),
          "blk.0.shortconv.conv.weight": (4, 32), "blk.0.ffn_gate_inp.weight": (4, 32),
          "blk.0.ffn_up_exps.bias": (4, 32), "blk.0.time_mix_lerp_fused.weight": (5, 1, 1, 32),
          "blk.0.time_mix_first.weight": (2, 32), "blk.0.time_mix_ln.weight": (1, 1, 32),
          "output_norm.weight": (32,)}
SMALL = {name: np.random.default_rng(3).normal(size=shape).astype("f4") for name, shape in (
    IN_F32 | {"token_embd.weight": (4, 32), "blk.0.laurel_l.weight": (4, 32)}).items()}


@pytest.mark.parametrize("options, embedding, laurel", [
    ("cast=q8_0", "q8_0", "f32"), ("cast=f16", "f16", "f16"), ("cast=bf16:*", "bf16", "bf16"),
    ("cast=q4_0:*", "q4_0", "f32"), ("quant=q8_0", "q8_0", "f32")])
def test_no_step_rounds_what_llama_needs_in_f32(options, embedding, laurel):
    source = mixes.write("m.gguf", SMALL)
    assert types(source, options) == dict.fromkeys(IN_F32, "f32") | {
        "token_embd.weight": embedding, "blk.0.laurel_l.weight": laurel}
    run("diff", "-a", "drop=token_embd*,drop=*laurel*", "-b",
        f"{options},drop=token_embd*,drop=*laurel*", source, source)


def test_a_cast_before_the_translation_rounds_none_of_them():
    router = "blk.0.ffn_gate_inp.weight"
    rng = np.random.default_rng(4)
    tensors = {"model.layers.0.block_sparse_moe.gate.weight": rng.normal(size=(2, 32)).astype("f4")}
    safetensors.write("model/model.safetensors", tensors)
    Path("model/config.json").write_text(json.dumps({
        "model_type": "mixtral", "architectures": ["MixtralForCausalLM"], "hidden_size": 32,
        "num_hidden_layers": 1, "num_attention_heads": 2, "num_local_experts": 2}))
    assert run("cat", "-o", "cast=q4_0,names=gguf", "model", router).stdout == next(
        iter(tensors.values())).tobytes()


def test_a_glob_that_names_only_such_tensors_is_refused():
    assert "llama.cpp needs" in refusal(mixes.write("m.gguf", SMALL), "cast=f16:*norm*")


def test_whatever_brings_them_in_another_type_they_come_out_in_f32():
    halves = {name: each.astype("f2") for name, each in SMALL.items()}
    wanted = dict.fromkeys(SMALL, "f16") | dict.fromkeys(IN_F32, "f32")
    added = safetensors.write("tuned.safetensors", halves)
    assert types(mixes.write("m.gguf", SMALL), f"add={added}") == wanted

    run("convert", mixes.write("halves.gguf", halves), "halves.zt")
    assert set(types("halves.zt").values()) == {"f16"}
    run("convert", "halves.zt", "out.gguf")
    assert types("out.gguf") == wanted
    assert (values("out.gguf", "nooverlay", "blk.0.ssm_a") == halves["blk.0.ssm_a"].ravel()).all()


def test_a_row_of_a_matrix_keeps_its_type():
    source = mixes.write("m.gguf", {DOWN: gguf.q8_0(WEIGHTS[DOWN])})
    assert types(source, "slice=*[3]") == {DOWN: "q8_0"}


def test_convolution_kernels_stay_f16():
    source = mixes.write("m.gguf", SMALL | {"conv1d.weight": np.ones((2, 4, 7), "f2")})
    assert types(source, "cast=bf16")["conv1d.weight"] == "f16"
