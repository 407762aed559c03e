"""The program for arm64, whose command line is $EMULATED, gives the bytes of this machine's."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fixtures import packed, quants, safetensors, samples
from fixtures.computed import factors, normal, write_model, write_peft
from support import SEED, TIMEOUT, ZTFS

PROGRAMS = {"native": [ZTFS], "arm64": shlex.split(os.environ["EMULATED"])}
ENCODED = "f16 bf16 q8_0 q4_0 q4_1 q5_0 q5_1 q4_k q5_k q6_k q3_k iq4_nl iq4_xs".split()


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def outcome(program, commands):
    """What the commands print and leave behind, in a copy of the current folder."""
    shutil.copytree(".", "copy", ignore=shutil.ignore_patterns("copy"))
    printed = []
    for command in commands:
        done = subprocess.run([*program, *shlex.split(command)], cwd="copy", capture_output=True,
                              timeout=TIMEOUT)
        assert done.returncode == 0, f"{program} {command}: {done.stderr}"
        printed.append(done.stdout)
    files = {str(path): path.read_bytes() for path in Path("copy").rglob("*") if path.is_file()}
    shutil.rmtree("copy")
    return dict(zip(enumerate(commands), printed)) | files


def assert_alike(*commands, dated=None):
    """The file `dated` holds the times of commits."""
    native, arm64 = (outcome(program, commands) for program in PROGRAMS.values())
    keys = (native.keys() | arm64.keys()) - {f"copy/{dated}"}
    assert [key for key in keys if native.get(key) != arm64.get(key)] == []


def test_the_program_is_for_arm64():
    assert Path(PROGRAMS["arm64"][-1]).read_bytes()[18:20] == (183).to_bytes(2, "little")


@pytest.mark.parametrize("source", ["model.gguf", "model.safetensors", "model.pt", "model.npz"])
def test_reading_and_converting(source, rng):
    samples.write(Path("."))
    np.savez_compressed("model.npz", turned=normal(rng, 70, 90).T, big=np.arange(99, dtype=">i4"))
    assert_alike(f"ls --stats {source}", f"meta {source}", f"verify {source}", f"id {source}",
                 f"convert --zstd {source} out.zt", f"diff {source} out.zt",
                 f"convert -o dequant=f32 {source} out.safetensors")


def test_editing():
    samples.write(Path("."))
    assert_alike("convert model.gguf m.zt", "set m.zt general.name tiny", "undo m.zt", "undo m.zt",
                 "compact m.zt", "repair m.zt", "remove m.zt out.zt output_norm.weight",
                 "cat out.zt token_embd.weight", "convert m.zt out.gguf", "verify m.zt",
                 "id -o at=-1 m.zt", "delta model.gguf out.zt delta.zt", dated="m.zt")


@pytest.mark.parametrize("target, word, infinity", [
    ("f32", "u4", 0x7f800000), ("f16", "u2", 0x7c00), ("bf16", "u2", 0x7f80)])
def test_decoding_blocks(target, word, infinity):
    """Some scales are not finite, and processors differ in the bits of the NaN that those give."""
    quants.write_fixed_blocks("m.gguf")
    command = f"convert -o dequant={target} m.gguf out.safetensors"
    native, arm64 = (np.frombuffer(outcome(program, [command])["copy/out.safetensors"], word)
                     for program in PROGRAMS.values())
    magnitude = np.iinfo(word).max >> 1
    both_nan = (native & magnitude > infinity) & (arm64 & magnitude > infinity)
    assert ((native == arm64) | both_nan).all() and both_nan.mean() < 0.1


def test_decoding_quantized_safetensors():
    assert_alike(*(f"id -o dequant=f32 '{packed.FOLDER / scheme}'" for scheme in packed.expected()))


def test_encoding(rng):
    """Rows of very different sizes reach the subnormal scales too."""
    values = normal(rng, 64, 512) * np.logspace(-12, 2, 64, dtype="f4")[:, None]
    safetensors.write("m.safetensors", {"w": values})
    assert_alike(*(f"cat -o cast={kind} m.safetensors w" for kind in ENCODED))


@pytest.mark.parametrize("steps", ["mix=a:0.3,mix=b", "lora=plain", "lora=dora:0.7"])
def test_merging(steps, rng):
    for folder, kind in ("m", "f4"), ("a", "f2"), ("b", "f4"):
        write_model(folder, {"layer.weight": normal(rng, 301, 77).astype(kind)})
    pair = factors(rng, "layer", 301, 77, 8)[0]
    magnitude = {"layer.lora_magnitude_vector": normal(rng, 301)}
    write_peft("plain", pair, r=8, lora_alpha=16)
    write_peft("dora", pair | magnitude, r=8, lora_alpha=16, use_dora=True)
    assert_alike(f"cat -o {steps} m layer.weight", f"cat -o {steps},cast=bf16 m layer.weight")
