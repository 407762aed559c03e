"""Mounting a model of transformers as a GGUF, which has to read its whole tokenizer."""

import itertools
import json
import statistics
import string
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench import inputs
from bench.measure import PROGRAMS, TIMEOUT, Row, command, expect, take_turns, timed
from fixtures.pretrained import bpe, write_decoder
from support import ZTFS, mount_point, run

TOKENS = 260_000
LOAD = ("import sys, timeit, tokenizers; "
        "print(timeit.timeit(lambda: tokenizers.Tokenizer.from_file(sys.argv[1]), number=1))")


def write_model(folder: Path) -> None:
    """Its tokenizer.json is like Gemma's: with byte fallback, and two merges for most tokens."""
    letters = "▁" + string.ascii_lowercase
    spelled = (itertools.product(letters, repeat=length) for length in itertools.count(1))
    words = list(itertools.islice(map("".join, itertools.chain.from_iterable(spelled)), TOKENS))
    merges = [[word[:cut], word[cut:]] for word in words for cut in (1, 2) if cut < len(word)]
    tokenizer = bpe(" ".join(words), merges, model={"byte_fallback": True}, pre_tokenizer=None,
                    added_tokens=[])
    write_decoder(str(folder), vocab_size=TOKENS,
                  files={"tokenizer.json": json.dumps(tokenizer, indent=2, ensure_ascii=False)})


def vocabulary() -> Iterator[Row]:
    model = inputs.make_once("large-vocabulary", write_model)

    def mount() -> float:
        with mount_point() as point:
            seconds = timed(command, ZTFS, "-o", "view=gguf", model, point)
            keys = json.loads(run("meta", point / "model.gguf").stdout)
            expect(len(keys["tokenizer.ggml.scores"]), TOKENS)
        return seconds

    def load() -> float:
        return float(subprocess.check_output(
            [PROGRAMS / "python3", "-c", LOAD, model / "tokenizer.json"], timeout=TIMEOUT))

    ours, theirs = take_turns(mount, load)
    yield Row("mount as a GGUF, with 260,000 tokens", "tokenizers, loading them", ours, theirs,
              statistics.median(theirs), remark="the target is the ratio that one second has")


GROUPS = [vocabulary]
