"""llama.cpp gives a translated model the tokens and the logits that transformers gives it."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import numpy as np
import pytest

from interop.check_programs import PREFIX, program
from support import TIMEOUT, eventually, mounted, run

TINY = ["llama", "mistral", "mixtral", "mistral3", "qwen2", "qwen2-vl", "qwen3", "qwen3-vl",
        "qwen3-moe", "qwen3-vl-moe", "qwen35", "qwen35-moe", "gemma2", "gemma3", "gemma4",
        "gemma4-moe", "phi3", "gpt-oss"]
MODELS = [*TINY, "smollm2", "distilgpt2", "minilm"]
EXACTLY = "--threads", 1, "--no-warmup", "-c", 256, "-fa", "off", "-ctk", "f32", "-ctv", "f32"
OLLAMA = PREFIX / "ollama/bin/ollama" if PREFIX else "ollama"

# Of the range of the values. llama.cpp takes its GELU from a table of f16.
TOLERANCE = 0.002


@pytest.fixture(scope="module")
def models():
    with tempfile.TemporaryDirectory(prefix="ztfs-gguf-") as folder:
        with contextlib.chdir(folder):
            program("python3", "-I", "-B", Path(__file__).with_name("gguf_programs.py"), "prepare")
        yield Path(folder)


def expected(name):
    return json.loads(Path(f"{name}.json").read_text())


def assert_tokens(gguf, name):
    for text, tokens in expected(name)["tokens"].items():
        Path("text").write_bytes(text.encode())
        found = program("llama-tokenize", "-m", gguf, "-f", "text", "--ids", "--no-escape")
        assert json.loads(found) == tokens, text


def distance(found, wanted):
    return abs(np.subtract(found, wanted)).max() / np.ptp(wanted)


def error_of(gguf, name):
    """Between the logits after the prompt or, for BERT, the means of its states."""
    wanted = expected(name)
    embeds = ("--embedding", "--embd-normalize", -1) * ("minilm" in name.name)
    with tempfile.TemporaryDirectory() as folder:
        program("llama-debug", "-m", gguf, "-p", wanted["prompt"], *EXACTLY, *embeds,
                "--save-logits", "--logits-output-dir", folder)
        path, = (path for path in Path(folder).glob("*.bin") if "-tokens" not in path.name)
        found = np.fromfile(path, "<f4")
    return distance(found, wanted["values"])


@pytest.mark.parametrize("name", MODELS)
def test_a_model_has_its_tokens_and_logits(models, name):
    run("convert", "-o", "cast=f32", models / name, "m.gguf")
    assert_tokens("m.gguf", models / name)
    assert error_of("m.gguf", models / name) < TOLERANCE


@pytest.mark.parametrize("name", MODELS)
def test_an_adapter_merges_before_or_after(models, name):
    adapter = models / f"{name}-lora"
    assert distance(expected(models / name)["values"], expected(adapter)["values"]) > 5 * TOLERANCE
    with mounted(models / name, f"lora={adapter},cast=f32,view=gguf") as root:
        assert error_of(root / "model.gguf", adapter) < TOLERANCE
        run("convert", "-o", "cast=f32", models / name, "base.gguf")
        run("diff", "--atol", 1e-6, "-a", f"lora={adapter}", "base.gguf", root / "model.gguf")


@pytest.mark.parametrize("name", ["llama", "mistral"])
@pytest.mark.parametrize("from_gguf", [False, True])
def test_the_tokens_of_an_adapter_arrive(models, name, from_gguf):
    adapter = models / f"{name}-tokens"
    run("convert", models / name, "base.gguf")
    run("convert", "-o", f"lora={adapter}", "base.gguf" if from_gguf else models / name, "m.gguf")
    assert_tokens("m.gguf", adapter)
    assert error_of("m.gguf", adapter) < TOLERANCE
    keys = json.loads(run("meta", "m.gguf").stdout)
    assert keys["tokenizer.chat_template"].endswith("<|tool|>")
    assert keys["tokenizer.ggml.eos_token_id"] == 640


@contextlib.contextmanager
def ollama():
    """A server of its own, on loopback and with its own home. Gives its environment."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    settings = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "OLLAMA_NO_CLOUD": "1",
                "OLLAMA_HOST": "%s:%d" % address}

    def listens():
        with socket.socket() as client:
            return client.connect_ex(address) == 0

    with open("ollama.log", "wb") as log, subprocess.Popen(
            [OLLAMA, "serve"], env=settings, stdout=log, stderr=log) as server:
        try:
            eventually(listens)
            yield settings
        finally:
            server.terminate()


def test_ollama_imports_an_export_and_answers(models):
    run("convert", "-o", "quant=q8_0", models / "smollm2", "m.gguf")
    Path("Modelfile").write_text("FROM ./m.gguf\n")
    question = {"model": "small", "stream": False, "keep_alive": 0,
                "options": {"temperature": 0, "num_predict": 16, "num_ctx": 256, "num_thread": 1},
                "messages": [{"role": "user", "content": "What is the capital of France?"}]}
    with ollama() as settings:
        subprocess.run([OLLAMA, "create", "small"], env=settings, check=True,
                       stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{settings['OLLAMA_HOST']}/api/chat",
                         json.dumps(question).encode(), 2 * TIMEOUT) as reply:
            assert "Paris" in json.load(reply)["message"]["content"]
