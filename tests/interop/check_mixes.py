"""-o quant agrees with llama-quantize."""

import json
from pathlib import Path

import numpy as np
import pytest

from fixtures import mixes
from interop.check_programs import library, program, speak
from support import run

FUSED = ("attn_qkv", "attn_output", "ffn_up", "ffn_down")
LEFT = ("ssm_conv1d", "shortconv.conv", "time_mix_w1", "time_mix_a2", "time_mix_g1", "altup_router",
        "laurel_l", "attn_rel_b", "ssm_norm", "time_mix_first")

# The arguments of mixes.weights(), and those of mixes.write().
MODELS = {
    "dense": ({"layers": 19}, {}),
    "tied, with grouped heads": ({"layers": 11, "tied": True}, {"shared_heads": 2}),
    "heads by layer": ({}, {"shared_heads": np.array([1, 8], "u4")}),
    "ragged": ({"layers": 9, "width": 96, "tied": True}, {"shared_heads": 1}),
    "four experts": ({"layers": 17, "experts": 4}, {}),
    "eight experts": ({"layers": 9, "experts": 8}, {}),
    "70 billion": ({"layers": 80, "matrices": ("attn_v",)}, {"shared_heads": 4}),
    "65 billion": ({"layers": 80, "matrices": ("attn_v",)}, {}),
    "falcon": ({"layers": 17, "matrices": FUSED}, {"architecture": "falcon"}),
    "exceptions": ({"matrices": (*LEFT, "attn_kv_b", "attn_v", "ssm_in")}, {}),
}


@pytest.mark.parametrize("model", MODELS)
def test_each_mix_gives_every_tensor_the_type_that_llama_quantize_gives_it(model):
    shapes, keys = MODELS[model]
    weights = mixes.weights(**shapes)
    source = mixes.write("m.gguf", weights, **keys)
    Path("imatrix.gguf").write_bytes(mixes.imatrix(mixes.importance_of(weights)))
    for mix in mixes.MIXES:
        for weighted in {False, mix in ("q4_0", "iq4_nl", "iq4_xs")}:
            Path("ours.gguf").unlink(missing_ok=True)
            program("llama-quantize", *["--imatrix", "imatrix.gguf"] * weighted, source,
                    "theirs.gguf", mix, 1)
            run("convert", "-o", f"quant={mix}" + ",imatrix=imatrix.gguf" * weighted,
                source, "ours.gguf")
            assert mixes.types("ours.gguf") == mixes.types("theirs.gguf"), (mix, weighted)
            assert json.loads(run("meta", "ours.gguf").stdout) == json.loads(
                run("meta", "theirs.gguf").stdout)


def test_llama_runs_models_weighted_by_either_format_of_llama_imatrix():
    library("write_llama", "tiny.gguf")
    words = np.random.default_rng(1).choice(["ba", "do", "ki", "mu"], 300)
    Path("text").write_text(" ".join(words))
    for name, form in ("imatrix.gguf", "gguf"), ("imatrix.dat", "dat"):
        program("llama-imatrix", "-m", "tiny.gguf", "-f", "text", "-c", 64, "-t", 1, "--no-ppl",
                "--output-format", form, "-o", name)
        run("convert", "-o", f"quant=iq4_nl,imatrix={name}", "tiny.gguf", f"from-{form}.gguf")
    run("convert", "-o", "quant=iq4_nl", "tiny.gguf", "plain.gguf")
    name = "blk.1.attn_q.weight"
    new, old, plain = (np.frombuffer(run("cat", f"{model}.gguf", name).stdout, "u1")
                       for model in ("from-gguf", "from-dat", "plain"))
    assert (new == old).mean() > 0.99 > 0.9 > (new == plain).mean()
    assert len(speak("from-gguf.gguf").split()) > 20
