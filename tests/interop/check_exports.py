"""Edited models run in llama.cpp and load in transformers, from a view and from an export."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from fixtures import safetensors
from interop.check_programs import library, program, speak
from support import ZTFS, mounted, run

HERE = Path(__file__).parent


def prompt_of(model):
    """What llama.cpp makes of one message with the model's own template."""
    program("llama-completion", "-m", model, "--jinja", "--single-turn", "-p", "ba", "-n", 1,
            "--verbose-prompt", "--log-file", "log")
    return Path("log").read_text(errors="replace")


def test_llama_uses_a_chat_template_that_was_set():
    library("write_llama", "tiny.gguf")
    for word in "first", "second":
        Path("t.jinja").write_text(
            "{% for m in messages %}{{ '" + word + "' | upper }}:{{ m.content }}\n{% endfor %}")
        run("set", "tiny.gguf", "tokenizer.chat_template", "@t.jinja")
        with mounted("tiny.gguf", "view=source") as root:
            assert f"{word.upper()}:" in prompt_of(root / "tiny.gguf")
    assert Path("tiny.gguf.overlay.zt").stat().st_size < 20_000


def logits(model):
    program("llama-debug", "-m", model, "-p", "ba be bi", "--save-logits",
            "--logits-output-dir", "logits")
    (path,) = (path for path in Path("logits").glob("*.bin") if "tokens" not in path.name)
    values = np.fromfile(path, "f4")
    path.unlink()
    assert values.std() > 0
    return values.tobytes()


def test_llama_gives_the_same_logits_however_the_files_are_joined_or_split():
    library("write_llama", "whole.gguf")
    Path("m").mkdir()
    program("llama-gguf-split", "--split-max-tensors", 8, "whole.gguf", "m/tiny")
    expected = logits("m/tiny-00001-of-00003.gguf")
    with mounted("m", "view=gguf") as root:
        assert logits(root / "tiny.gguf") == expected
        assert (root / "tiny.gguf").read_bytes() == Path("whole.gguf").read_bytes()
    run("convert", "--shard-size", "40K", "m", "out/")
    assert logits(min(Path("out").iterdir())) == expected and len(os.listdir("out")) > 3
    run("convert", "whole.gguf", "m.zt")
    run("convert", "m.zt", "back.gguf")
    assert logits("back.gguf") == expected

    run("set", "m", "llama.rope.freq_base", "3")
    with mounted("m", "view=source") as root:
        assert logits(root / "tiny-00001-of-00003.gguf") != expected
        assert speak(root / "tiny-00001-of-00003.gguf")


def test_transformers_loads_a_model_whose_embedding_was_resized():
    found = json.loads(program("python3", "-I", "-B", HERE / "export_programs.py", ZTFS))
    sound = {"same logits": True, "tokens": 108, "complaints": 0}
    assert found["source"] > 2
    assert found["resized"] == sound | {"dtype": "torch.bfloat16", "shards": found["source"]}
    assert found["wide"] == sound | {"dtype": "torch.float32", "shards": 2}


@pytest.mark.parametrize("folder", [".", *filter(None, [os.environ.get("MODELS")])],
                         ids=lambda folder: "generated" if folder == "." else "MODELS")
def test_every_model_comes_back_from_its_export(folder):
    library("write_llama", "tiny.gguf")
    safetensors.write_sharded("m", {"a": np.ones(3, "i1"), "b": np.ones(2)}, metadata={"k": ""})
    root = HERE.parent.parent if folder != "." else Path.cwd()
    program("python3", "-I", "-B", HERE / "round_trip.py", root / folder)
