"""Models with fewer, more or reordered layers run in transformers and llama.cpp as they should."""

import json
from pathlib import Path

from interop.check_programs import library, program, speak
from support import ZTFS, run

FAMILIES = ["llama", "gpt2", "gemma2", "gemma3_text", "gpt_oss", "qwen3_moe", "qwen3_next",
            "deepseek_v3", "smollm3", "mamba", "dbrx", "bart"]


def ask(*words):
    script = Path(__file__).with_name("layers_programs.py")
    return json.loads(program("python3", "-B", script, ZTFS, *words))


def test_each_layer_computes_what_it_did_in_its_old_place():
    for family, verdicts in ask("families", *FAMILIES).items():
        assert set(verdicts.values()) == {"right"}, (family, verdicts)


def test_a_text_model_alone_gives_the_logits_of_the_whole():
    assert max(ask("text_models", "gemma3", "prefix=language_model.",
                   "llava", "prefix=language_model.")) < 1e-5


def test_the_result_is_that_of_mergekit_s_passthrough():
    ask("passthrough", "theirs", "0:4", "2:6")
    run("convert", "-o", "layers=0:4+2:6", "llama", "ours/")
    run("diff", "ours", "theirs")
    assert [json.loads(Path(folder, "config.json").read_text())["num_hidden_layers"]
            for folder in ("ours", "theirs")] == [8, 8]


def test_llama_cpp_runs_the_layers_that_were_chosen():
    library("write_llama", "tiny.gguf")
    for name, options in {"deep": "layers=1+0+1+0", "back": "layers=1+0+1+0,layers=1:3",
                          "first": "layers=0", "cut": "drop=blk.1.*"}.items():
        run("convert", "-o", options, "tiny.gguf", f"{name}.gguf")
    original = speak("tiny.gguf")
    assert speak("back.gguf") == original != speak("deep.gguf")
    assert speak("first.gguf") == speak("cut.gguf") != original
