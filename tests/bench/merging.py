"""Merging an adapter and mixing two models, beside peft, torch and mergekit, on a synthetic llama.

The peers' times leave out starting Python and importing. Everything that is written is synced.
"""

import functools
import json
import math
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import inputs
from bench.measure import (MIB, PROGRAMS, TIMEOUT, Pass, Row, command, digest, expect, prime, read,
                           take_turns, timed, warm)
from bench.scaling import mount_then
from fixtures import safetensors
from fixtures.computed import write_peft
from support import ROOT, ZTFS, mounted, server_memory

LAYERS = 16  # which makes a billion parameters; --layers sets it
HIDDEN, INNER, KEYS, TOKENS, RANK = 2048, 8192, 512, 32000, 16
LINEAR = {"self_attn.q_proj": (HIDDEN, HIDDEN), "self_attn.k_proj": (KEYS, HIDDEN),
          "self_attn.v_proj": (KEYS, HIDDEN), "self_attn.o_proj": (HIDDEN, HIDDEN),
          "mlp.gate_proj": (INNER, HIDDEN), "mlp.up_proj": (INNER, HIDDEN),
          "mlp.down_proj": (HIDDEN, INNER)}
NORMS = {"input_layernorm": (HIDDEN,), "post_attention_layernorm": (HIDDEN,)}
WEIGHTS = "model.safetensors"

Shapes = dict[str, tuple[int, ...]]


def in_each_layer(modules: Shapes, layers: int) -> Shapes:
    return {f"model.layers.{layer}.{module}": shape
            for layer in range(layers) for module, shape in modules.items()}


def write_llama(folder: Path, layers: int, seed: int | None) -> None:
    """Every tensor is the start of one random run. Without a seed they are sparse zeros."""
    run = memoryview(b"" if seed is None else b"".join(inputs.weights(2 * TOKENS * HIDDEN, seed)))
    tensors = {}
    for module, shape in {"model.embed_tokens": (TOKENS, HIDDEN), "model.norm": (HIDDEN,),
                          **in_each_layer(LINEAR | NORMS, layers)}.items():
        size = 2 * math.prod(shape)
        data = safetensors.Sparse(size, {}) if seed is None else run[:size]
        tensors[f"{module}.weight"] = safetensors.Tensor("BF16", shape, data)
    safetensors.write(folder / WEIGHTS, tensors, {"format": "pt"})
    (folder / "config.json").write_text(json.dumps({
        "architectures": ["LlamaForCausalLM"], "model_type": "llama", "dtype": "bfloat16",
        "hidden_size": HIDDEN, "intermediate_size": INNER, "num_hidden_layers": layers,
        "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": TOKENS,
        "tie_word_embeddings": True}))


def llama(layers: int, seed: int | None) -> Path:
    return inputs.make_once(f"llama-{layers}-{seed}",
                            partial(write_llama, layers=layers, seed=seed))


def adapter(layers: int) -> Path:
    def write(folder: Path) -> None:
        rng, tensors = np.random.default_rng(1), {}
        for module, (outputs, width) in in_each_layer(LINEAR, layers).items():
            for name, shape in ("lora_A", (RANK, width)), ("lora_B", (outputs, RANK)):
                tensors[f"{module}.{name}.weight"] = rng.standard_normal(shape, np.float32) / 50
        write_peft(str(folder), tensors, r=RANK, lora_alpha=2 * RANK, task_type="CAUSAL_LM",
                   target_modules=[module.split(".")[1] for module in LINEAR])
    return inputs.make_once(f"adapter-{layers}", write)


def watched(peaks: list[float], *words: object) -> bytes:
    """Runs a command, and notes its peak of resident memory, which counts mapped files too."""
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        peak, deadline = 0, time.monotonic() + TIMEOUT
        while process.poll() is None and time.monotonic() < deadline:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) << 10 for line in lines if "VmHWM" in line)])
            time.sleep(0.01)
        process.kill()
        expect(process.wait(), 0)
        peaks.append(peak)
        return process.stdout.read()


class Exports:
    """One computed model, written by ztfs and by a peer."""

    def __init__(self, step: str, peer: str, other: Path) -> None:
        self.base, self.other = llama(LAYERS, 1), other
        self.options, self.peer = f"{step}={other}", peer
        self.ours, self.theirs = inputs.FOLDER / "computed", inputs.FOLDER / peer
        self.size = (self.base / WEIGHTS).stat().st_size
        self.our_peaks: list[float] = []
        self.their_peaks: list[float] = []

    def make_ready(self) -> None:
        for path in [self.base / WEIGHTS, *self.other.glob("*.safetensors")]:
            warm(path)
        prime(2 * self.size)

    def by_ztfs(self) -> float:
        shutil.rmtree(self.ours, ignore_errors=True)
        self.make_ready()
        return timed(watched, self.our_peaks, ZTFS, "convert", "-o", self.options, self.base,
                     f"{self.ours}/")

    def by_peer(self) -> float:
        shutil.rmtree(self.theirs, ignore_errors=True)
        self.make_ready()
        seconds = watched(self.their_peaks, PROGRAMS / "python", "-I", "-B",
                          ROOT / "tests/interop/steps_programs.py", self.peer, self.base,
                          self.other, self.theirs)
        return float(seconds.split()[-1]) + timed(command, "sync", *self.theirs.iterdir())

    def first_read(self) -> float:
        self.make_ready()
        start = time.perf_counter()
        with mounted(self.base, f"{self.options},view=source") as root:
            read(root / WEIGHTS)
            seconds = time.perf_counter() - start
            expect(digest(root / WEIGHTS), digest(self.ours / WEIGHTS))
        return seconds

    def compare(self) -> None:
        """They round at other points, so they may differ by a unit in the last place."""
        command(ZTFS, "diff", "--atol", 1e-6, "--rtol", 2 ** -7, self.ours, self.theirs)
        shutil.rmtree(self.theirs)


@functools.cache
def has_peers() -> bool:
    if not (PROGRAMS / "mergekit-yaml").exists():
        print("not measured: merging needs peft and mergekit; see `make interop-env`")
    return (PROGRAMS / "mergekit-yaml").exists()


def lora() -> Iterator[Row]:
    if not has_peers():
        return
    job, peer = Exports("lora", "time_peft", adapter(LAYERS)), "peft: load, merge, save"
    by_shard = Exports("lora", "time_torch", adapter(LAYERS))
    exports, reads, theirs, shards = take_turns(job.by_ztfs, job.first_read, job.by_peer,
                                                by_shard.by_peer)
    by_shard.compare()
    job.compare()
    shutil.rmtree(job.ours)
    yield Row("export with a rank-16 LoRA on all linear layers", peer, exports, theirs, 2, job.size)
    yield Row("that export", "torch, shard by shard", exports, shards, 1, job.size)
    yield Row("peak memory of that export", peer, job.our_peaks, job.their_peaks, 10,
              is_memory=True)
    yield Row("mount with that LoRA, and read it all once", peer, reads, theirs, 3, job.size)


def mix() -> Iterator[Row]:
    if not has_peers():
        return
    job = Exports("mix", "time_mergekit", llama(LAYERS, 2))
    seconds = take_turns(job.by_ztfs, job.by_peer)
    job.compare()
    shutil.rmtree(job.ours)
    yield Row("export the mean of two models", "mergekit", *seconds, 2, job.size)


def steps() -> Iterator[Row]:
    base, merge = llama(LAYERS, 1), f"lora={adapter(LAYERS)}"

    def mounts(options: str) -> Pass:
        one_pass = mount_then(lambda root: (root / WEIGHTS).stat(), ZTFS, "-o",
                              f"{options},view=source", base)
        return lambda: float(np.median([one_pass() for _ in range(9)]))
    every = (f"only=model.*,drop=*.norm.*,add={base},slice=*embed*[:],mix={llama(LAYERS, 2)},"
             f"{merge},names=gguf,rename=^=x.,cast=f16")
    for what, options in ("`lora=`", merge), ("nine steps", every):
        yield Row(f"mount with {what}", "the plain mount",
                  *take_turns(mounts(options), mounts("ro")), 0.5)

    for layers, seed in (LAYERS, 1), (10 * LAYERS, None):
        source, added, peaks = llama(layers, seed), adapter(layers), []
        with mounted(source, f"mix={source},lora={added},view=source,direct_io") as root:
            read(root / WEIGHTS, lambda _: peaks.append(server_memory(root, "RssAnon")))
        allowed = (256 + 64) * MIB + (added / "adapter_model.safetensors").stat().st_size
        yield Row(f"peak memory, reading {layers} layers through `mix=` and `lora=`",
                  "the cache, the adapter and 64 MiB", [max(peaks)], [allowed], 1.0, is_memory=True)


GROUPS = [lora, mix, steps]
