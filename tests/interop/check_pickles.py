"""ztfs allows in a pickle just what torch.load(weights_only=True) does."""

from pathlib import Path

import numpy as np

from fixtures import pytorch
from interop.check_programs import program
from support import run

LIST_ALLOWED = """
from torch._weights_only_unpickler import _get_allowed_globals
print(*_get_allowed_globals())
"""


def test_verify_names_nothing_that_weights_only_allows_and_all_that_is_nearly_so():
    allowed = program("python3", "-I", "-c", LIST_ALLOWED).decode().split()
    others = {changed for name in allowed for changed in (name + "2", name[:-1])} - set(allowed)
    names = [pytorch.Global(*name.rsplit(".", 1)) for name in [*allowed, *others]]
    Path("m.pt").write_bytes(pytorch.save({"w": pytorch.tensor(np.ones(1, "f4")), "all": names}))
    listed = run("verify", "m.pt").stdout.decode().splitlines()[1:]
    assert len(allowed) > 100 and {line.strip() for line in listed} == others


TRAIN = """
import transformers as t
model = t.GPT2LMHeadModel(t.GPT2Config(vocab_size=8, n_embd=8, n_layer=1, n_head=1))
arguments = t.TrainingArguments("out", max_steps=1, save_steps=1, report_to=[], use_cpu=True)
t.Trainer(model, arguments, train_dataset=[{"input_ids": [1, 2], "labels": [1, 2]}]).train()
"""


def test_a_trainers_checkpoint_verifies_and_its_pickles_are_named():
    program("python3", "-I", "-c", TRAIN)
    report = run("verify", "out/checkpoint-1").stdout.decode()
    assert "  transformers.training_args.TrainingArguments in training_args.bin\n" in report
    assert " in rng_state.pth" in report and "optimizer.pt" not in report
