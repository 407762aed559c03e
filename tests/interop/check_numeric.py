"""The block codecs agree with the gguf package, ggml and llama-quantize."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, quants
from interop.check_programs import library, program, speak
from support import mounted, run

EXACT = ["q4_0", "q4_1", "q5_0", "q5_1", "q8_0"]


def ask(function, *args):
    script = Path(__file__).with_name("numeric_programs.py")
    return json.loads(program("python3", "-I", "-B", script, function, *args))


@pytest.fixture(scope="module")
def real_weights(tmp_path_factory):
    """Four kinds of matrix take turns in the model, so these five include each."""
    path = tmp_path_factory.mktemp("weights") / "real.gguf"
    ask("write_real_weights", path, 5)
    return path


def test_the_recorded_values_of_every_block_type_are_ggmls():
    """test_dequant.py holds ztfs to these digests. Nothing here decodes Q8_1."""
    assert ask("digests_of_values", quants.write_fixed_blocks("m.gguf")) == quants.FIXED_DIGESTS
    assert set(ask("block_types")) <= {*quants.FIXED_DIGESTS, "q8_1"}


def awkward_values():
    rng = np.random.default_rng(1)
    shape = (4096, 32)
    normal = rng.normal(size=shape)
    halves = rng.integers(-254, 255, shape) / 2
    halves[:, 7] = 127
    values = {"every magnitude": normal * 2.0 ** rng.integers(-150, 13, (shape[0], 1)),
              "ties": halves, "equal peaks": rng.integers(-16, 17, shape),
              "just below ties": np.nextafter(halves.astype("f4"), 0) + (halves == 127) * 7e-6,
              "positive": abs(normal) + 5, "constant": normal[:, :1] + 0 * normal,
              "zero": np.zeros(shape), "negative zero": -np.zeros(shape)}
    return {name: each.astype("f4").reshape(-1, 256) for name, each in values.items()}


def test_blocks_of_32_are_the_bytes_of_the_gguf_package(real_weights):
    for source in gguf.write("awkward.gguf", awkward_values()), real_weights:
        for kind, expected in ask("digests_of_blocks", source, *EXACT).items():
            with mounted(source, f"cast={kind}") as root:
                assert {name: hashlib.sha256((root / name).read_bytes()).hexdigest()[:16]
                        for name in expected} == expected, kind


@pytest.mark.parametrize("kind", ["q3_k", "q4_k", "q5_k", "q6_k", "iq4_nl", "iq4_xs"])
def test_searched_blocks_lose_no_more_than_those_of_llama_quantize(real_weights, kind):
    program("llama-quantize", "--pure", real_weights, "theirs.gguf", kind)
    assert run("ls", "theirs.gguf").stdout.count(kind.encode()) == 5
    with mounted(real_weights, f"cast={kind},view=source") as root:
        assert run("ls", root / "real.gguf").stdout.count(kind.encode()) == 5
        ours, theirs = ask("errors", real_weights, root / "real.gguf", "theirs.gguf")
    assert max(ours[name] / theirs[name] for name in theirs) <= 1.05


def test_llama_runs_a_cast_model_as_it_runs_that_of_llama_quantize():
    library("write_llama", "tiny.gguf")
    program("llama-quantize", "--pure", "--allow-requantize", "tiny.gguf", "theirs.gguf", "q4_0")
    with mounted("tiny.gguf", "cast=q4_0,view=source") as root:
        run("diff", root / "tiny.gguf", "theirs.gguf")
        assert speak(root / "tiny.gguf") == speak("theirs.gguf")
