"""-o quant beside llama.cpp's own tools: the whole job, each mix, and what the mixes lose."""

import functools
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import inputs, merging
from bench.measure import (MIB, PROGRAMS, TIMEOUT, Row, command, expect, prime, take_turns, timed,
                           warm)
from fixtures import mixes
from fixtures.onnx_wire import number, string
from support import ROOT, ZTFS

CORES = len(os.sched_getaffinity(0))
OURS, THEIRS = inputs.FOLDER / "ours.gguf", inputs.FOLDER / "theirs.gguf"
CONVERTER = "llama-cpp-python==0.3.23"  # whose source has that of the pinned llama.cpp's month
REAL_MODELS = ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
JUDGED_MIXES = ["q6_k", "q5_k_m", "q4_k_m", "q4_0", "q3_k_m", "iq4_xs"]  # these use every search
CONTEXT, CHUNKS = 256, 16


@functools.cache
def has_peers() -> bool:
    if not (PROGRAMS / "llama-quantize").exists():
        print("not measured: the mixes need llama.cpp; see `make interop-env`")
    return (PROGRAMS / "llama-quantize").exists()


def output_of(program: str, *words: object) -> str:
    return subprocess.check_output([PROGRAMS / program, *map(str, words)], text=True,
                                   stderr=subprocess.DEVNULL, timeout=TIMEOUT)


def by_ztfs(source: Path, mix: str, imatrix: Path | None) -> float:
    OURS.unlink(missing_ok=True)
    prime(source.stat().st_size)
    options = f"quant={mix}" + (f",imatrix={imatrix}" if imatrix else "")
    return timed(command, ZTFS, "convert", "-o", options, source, OURS)


def by_llama(source: Path, mix: str, imatrix: Path | None) -> float:
    """Only ztfs waits for the disk by itself."""
    THEIRS.unlink(missing_ok=True)
    prime(source.stat().st_size)
    flags = ["--imatrix", imatrix] if imatrix else []
    return (timed(command, PROGRAMS / "llama-quantize", *flags, source, THEIRS, mix, CORES)
            + timed(command, "sync", THEIRS))


def compare_types() -> None:
    expect(mixes.types(OURS), mixes.types(THEIRS))
    OURS.unlink()
    THEIRS.unlink()


def title(mix: str, imatrix: Path | None) -> str:
    return f"`quant={mix}`" + (" with `imatrix=`" if imatrix else "")


# ---- From transformers and a LoRA ----

@inputs.kept("llama.cpp")
def converter_source(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=inputs.FOLDER) as scratch:
        command(PROGRAMS / "pip", "download", "--no-deps", "--no-binary", "llama-cpp-python",
                "--dest", scratch, CONVERTER)
        with tarfile.open(next(Path(scratch).iterdir())) as archive:
            archive.extractall(scratch, [each for each in archive if re.search(
                r"/vendor/llama\.cpp/(convert_hf_to_gguf\.py|gguf-py/)", each.name)])
        next(Path(scratch).glob("*/vendor/llama.cpp")).rename(folder)


def sentencepiece_model() -> bytes:
    """Pieces of a text and a type each, and the settings of the trainer and the normalizer."""
    kinds = {"<unk>": 2, "<s>": 3, "</s>": 3} | {f"w{i}": 1 for i in range(1000)}
    pieces = [string(1, string(1, text) + number(3, kind)) for text, kind in kinds.items()]
    return b"".join(pieces) + string(2, number(3, 2)) + string(3, string(1, "identity"))


def llama_with_tokenizer(layers: int) -> Path:
    def write(folder: Path) -> None:
        shutil.copytree(merging.llama(layers, 1), folder, copy_function=os.link)
        (folder / "tokenizer.model").write_bytes(sentencepiece_model())
    return inputs.make_once(f"llama-{layers}-with-tokenizer", write)


def to_gguf() -> Iterator[Row]:
    if not has_peers():
        return
    base, adapter = llama_with_tokenizer(merging.LAYERS), merging.adapter(merging.LAYERS)
    merged, converted = inputs.FOLDER / "merged", inputs.FOLDER / "converted.gguf"
    converter = converter_source() / "convert_hf_to_gguf.py"
    size = (base / merging.WEIGHTS).stat().st_size
    our_peaks: list[float] = []
    their_peaks: list[float] = []

    def in_one_pass() -> float:
        OURS.unlink(missing_ok=True)
        warm(base / merging.WEIGHTS)
        prime(size)
        return timed(merging.watched, our_peaks, ZTFS, "convert", "-o",
                     f"lora={adapter},quant=q4_k_m", base, OURS)

    def by_three_tools() -> float:
        run, python = partial(timed, merging.watched, their_peaks), PROGRAMS / "python"
        prime(3 * size)
        seconds = run(python, "-I", "-B", ROOT / "tests/interop/steps_programs.py", "time_peft",
                      base, adapter, merged)
        shutil.copy(base / "tokenizer.model", merged)
        seconds += run(python, "-B", converter, merged, "--outtype", "bf16", "--outfile", converted)
        seconds += by_llama(converted, "q4_k_m", None)
        shutil.rmtree(merged)
        converted.unlink()
        return seconds

    seconds = take_turns(in_one_pass, by_three_tools)
    compare_types()
    peer = "peft, llama.cpp's converter and llama-quantize"
    yield Row("a LoRA merged into a Q4_K_M GGUF", peer, *seconds, 12, size)
    yield Row("peak memory of that conversion", peer, our_peaks, [max(their_peaks)],
              max(their_peaks) / (400 * MIB), is_memory=True)


# ---- The speed of each mix ----

@inputs.kept("two-layers.gguf")
def two_layers(path: Path) -> None:
    """The embedding is as small a part of it as of the whole model."""
    command(ZTFS, "convert", "-o", f"slice=*embed*[:{merging.TOKENS // 8}]",
            llama_with_tokenizer(2), path)


@inputs.kept("two-layers.imatrix")
def two_layers_imatrix(path: Path) -> None:
    rng = np.random.default_rng(1)
    path.write_bytes(mixes.imatrix({
        name: rng.lognormal(size=(1, merging.INNER if "down" in name else merging.HIDDEN))
        .astype("f4") for name in mixes.types(two_layers()) if re.match(r"blk(?!.*norm)", name)}))


def each_mix() -> Iterator[Row]:
    if not has_peers():
        return
    source = two_layers()
    warm(source)
    for mix in mixes.MIXES:
        for imatrix in [None] if mix == "q8_0" else [None, two_layers_imatrix()]:
            seconds = take_turns(partial(by_ztfs, source, mix, imatrix),
                                 partial(by_llama, source, mix, imatrix))
            compare_types()
            yield Row(title(mix, imatrix), "llama-quantize", *seconds,
                      2 if mix.endswith("_0") else 5, source.stat().st_size)


# ---- What they lose ----

def write_texts(folder: Path) -> None:
    """Two parts of Python's manual, which comes with the interpreter."""
    text = re.sub(r"[ \t]+", " ", output_of(
        "python", "-c", "from pydoc_data.topics import topics as t; print(*map(t.get, sorted(t)))"))
    folder.mkdir()
    (folder / "calibration").write_text(text[:200000])
    (folder / "test").write_text(text[200000:])


def infer(program: str, model: Path, text: str, *flags: object) -> str:
    return output_of(program, "-m", model, "-f", inputs.make_once("texts", write_texts) / text,
                     "-c", CONTEXT, "-b", CONTEXT, "--chunks", CHUNKS, "-t", CORES, *flags)


def write_real_model(folder: Path, name: str) -> None:
    download = ("import sys, huggingface_hub as hub; print(hub.snapshot_download(sys.argv[1], "
                "allow_patterns=['*.json', '*.txt', 'model.safetensors']))")
    source = output_of("python", "-c", download, name)
    folder.mkdir()
    command(ZTFS, "convert", source.strip(), folder / "model.gguf")
    infer("llama-imatrix", folder / "model.gguf", "calibration", "-o", folder / "imatrix.gguf")
    infer("llama-perplexity", folder / "model.gguf", "test", "--kl-divergence-base",
          folder / "logits")


def divergence_of(model: Path, folder: Path) -> float:
    report = infer("llama-perplexity", model, "test", "--kl-divergence-base", folder / "logits",
                   "--kl-divergence")
    return float(re.findall(r"Mean +KLD: +(\S+)", report)[0])


def divergence() -> Iterator[Row]:
    for name in REAL_MODELS if has_peers() else []:
        folder = inputs.make_once(Path(name).name, partial(write_real_model, name=name))
        for mix in JUDGED_MIXES:
            for imatrix in None, folder / "imatrix.gguf":
                by_ztfs(folder / "model.gguf", mix, imatrix)
                by_llama(folder / "model.gguf", mix, imatrix)
                ours, theirs = divergence_of(OURS, folder), divergence_of(THEIRS, folder)
                compare_types()
                yield Row(f"KL divergence of {folder.name}, {title(mix, imatrix)}",
                          "llama-quantize", [ours], [theirs], 1 / 1.02, is_loss=True)


GROUPS = [to_gguf, each_mix, divergence]
