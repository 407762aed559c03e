"""Five checkpoints of a training run, kept as one base and four chained deltas."""

import contextlib
from pathlib import Path

import numpy as np

from interop.check_programs import program
from support import mounted, run, sh

STEPS = range(1, 5)


def library(*words):
    program("python3", "-I", "-B", Path(__file__).with_name("delta_programs.py"), *words)


def test_each_checkpoint_loads_through_its_chain():
    library("train")
    size = sum(path.stat().st_size for path in Path("step-0").iterdir())
    with contextlib.ExitStack() as stack:
        chain, roots = "", []
        for step in STEPS:
            run("delta", f"step-{step - 1}", f"step-{step}", f"{step}.zt")
            assert Path(f"{step}.zt").stat().st_size < 0.45 * size
            chain += f"add={step}.zt,"
            roots.append(stack.enter_context(mounted("step-0", f"{chain}view=source")))
            sh(f"diff -r -x '.*' {roots[-1]} step-{step}")
        library("logits", *roots, *(f"step-{step}" for step in STEPS))
    found = [np.load(f"{number}.npy") for number in range(8)]
    assert all(np.array_equal(found[i], found[i + 4]) for i in range(4))
    assert not np.array_equal(found[0], found[1])
