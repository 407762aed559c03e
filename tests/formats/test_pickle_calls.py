"""What a pickle would call: verify names it, and safetensors views and exports leave it out."""

import argparse
import bz2
import gzip
import lzma
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest
import zstandard

from fixtures import pytorch, safetensors
from fixtures.many import files, models, put
from fixtures.pytorch import Call, Global
from fixtures.written import failure
from support import mounted, run, skipped

WEIGHT = np.ones(2, "f4")


def checkpoint(*extras, save=pytorch.save, protocol=2):
    return put("m.pt", save({"w": pytorch.tensor(WEIGHT), "extras": list(extras)}, protocol))


def test_plain_weights_call_nothing_of_note():
    assert b"calls" not in run("verify", "-o", "strict", checkpoint({1, 2}, b"bytes")).stdout


@pytest.mark.parametrize("save, protocol", [(pytorch.save, 2), (pytorch.save_legacy, 4)])
@pytest.mark.parametrize("module, name", [
    ("posix", "system"), ("subprocess", "Popen"), ("builtins", "eval"), ("builtins", "getattr"),
    ("urllib.request", "urlretrieve"), ("_io", "open"), ("torch.hub", "download_url_to_file"),
    ("torch.serialization", "os.getcwd"), ("numpy", "load")])
def test_a_harmful_call_fails_and_the_others_are_named_with_it(module, name, save, protocol):
    path = checkpoint(Call(Global("my.project", "Net")), Call(Global(module, name), ("x",)),
                      save=save, protocol=protocol)
    message = failure("verify", path)
    assert f"it calls {module}.{name}, which" in message and "also calls my.project.Net" in message
    assert run("cat", path, "w").stdout == WEIGHT.tobytes()


def test_unknown_calls_are_named_once_and_fail_only_with_strict():
    path = checkpoint(*(Call(Global("argparse", "Namespace")) for _ in range(3)),
                      Global("models.code", "Block"))
    assert run("verify", path).stdout.decode().splitlines()[1:] == [
        "  argparse.Namespace", "  models.code.Block"]
    assert "argparse.Namespace, models.code.Block" in failure("verify", "-o", "strict", path)


def test_a_pickle_within_a_pickle_is_read_or_counts_as_harmful():
    put("m.pkl", pytorch.dumps({"w": pytorch.embedded(WEIGHT)}, 4)[0])
    assert b"torch.storage._load_from_bytes" in run("verify", "m.pkl").stdout
    hidden = Call(Global("torch.storage", "_load_from_bytes"), (b"anything",))
    assert "calls torch.storage._load_from_bytes, which can run" in failure(
        "verify", checkpoint(hidden, protocol=4))


def test_a_later_shard_is_looked_at_too():
    put("m/a.bin", pytorch.save({"a": pytorch.tensor(WEIGHT)}))
    put("m/b.bin", pytorch.save({"b": pytorch.tensor(WEIGHT), "c": Call(Global("os", "system"))}))
    safetensors.write_index("m/pytorch_model.bin.index.json", {"a": "a.bin", "b": "b.bin"})
    assert "os.system" in failure("verify", "m")


ARGUMENTS = Call(Global("transformers.training_args", "TrainingArguments"))
REFUSED = {"training_args.bin": pytorch.save(ARGUMENTS),
           "legacy.pt": pytorch.save_legacy(ARGUMENTS),
           "sub/cut.pkl": b"cposix\nsystem\n(S'true'\ntR",
           **{f"args{number}.pickle": pickle.dumps(argparse.Namespace(rate=0.1), number)
              for number in range(6)}}
KEPT = {"scheduler.pt": pytorch.save({"step": pytorch.tensor(WEIGHT), "rates": [0.1]}),
        "labels.bin": b"cat\ndog\nfish\n", "noise.bin": bytes(range(256)), "empty.pkl": b"",
        **{f"names{number}.pkl": pickle.dumps({"cat": [0, 1.5, 1 << 70]}, number)
           for number in range(6)}}


def write_folder():
    for name, content in (REFUSED | KEPT).items():
        put(f"m/{name}", content)
    return models("m", "model.safetensors")


def test_a_safetensors_view_leaves_out_what_weights_only_refuses():
    with mounted(write_folder(), "view=safetensors") as root:
        assert files(root) == sorted([*KEPT, "model.safetensors"])
        assert skipped(root).keys() == REFUSED.keys()
        assert "TrainingArguments" in skipped(root)["training_args.bin"]
    with mounted("m", "view=safetensors,all") as root:
        assert "training_args.bin" not in files(root) and "scheduler.pt" in files(root)
        assert "TrainingArguments" in skipped(root)["training_args.bin"]
    with mounted("m", "view=source") as root:
        assert files(root) == files(Path("m"))


def test_an_export_of_safetensors_leaves_them_out_too():
    assert "skipped 'args0.pickle'" in run("convert", write_folder(), "out/").stderr
    assert files(Path("out")) == sorted([*KEPT, "model.safetensors"])


SYSTEM = Call(Global("posix", "system"), ("true",))


@pytest.mark.parametrize("name, content", [
    ("pytorch_model.bin", pytorch.save({"w": pytorch.tensor(WEIGHT), "x": SYSTEM})),
    ("training_args.bin", pytorch.save_legacy(SYSTEM)),
    ("checkpoint-5/rng_state.pth", pytorch.save(SYSTEM, 4)),
    ("head.joblib", pytorch.dumps(SYSTEM, 4)[0]),
    ("cut.pkl", pytorch.dumps(SYSTEM, 2)[0][:-1]),
    ("oldest.pkl", b"cposix\nsystem\n(S'true'\ntR.")])
def test_verifying_a_folder_fails_for_a_harmful_pickle_beside_the_model(name, content):
    put(f"m/{name}", content)
    message = failure("verify", models("m", "model.safetensors"))
    assert f"m/{name}: " in message and "posix.system" in message
    assert run("verify", "m/model.safetensors").stdout.startswith(b"ok")


def test_verifying_a_folder_names_each_unknown_call_once_with_its_file():
    for name, content in KEPT.items():
        put(f"m/{name}", content)
    weights = {"w": pytorch.tensor(WEIGHT), "x": Global("my", "Net")}
    put("m/pytorch_model.bin", pytorch.save(weights))
    put("m/args.pkl", pickle.dumps(argparse.Namespace(rate=0.1), 5))
    put("m/training_args.bin", pytorch.save([ARGUMENTS, Global("my", "Net")]))
    put("m/checkpoint-5/training_args.bin", pytorch.save(ARGUMENTS))
    put("m/.git/hook.pkl", pytorch.dumps(SYSTEM, 4)[0])
    Path("m/gone.bin").symlink_to("nowhere")
    assert run("verify", "m").stdout.decode().splitlines()[1:] == [
        "  my.Net", "  argparse.Namespace in args.pkl",
        "  transformers.training_args.TrainingArguments in training_args.bin"]


def test_strict_judges_only_what_the_pickles_of_a_folder_call():
    put("m/old.pt", pytorch.save_legacy({"w": pytorch.tensor(WEIGHT)}, 4))
    assert b"calls" not in run("verify", "-o", "strict", models("m", "model.safetensors")).stdout
    put("m/training_args.bin", pytorch.save(ARGUMENTS))
    assert "training_args.bin: it calls transformers" in failure("verify", "-o", "strict", "m")


@pytest.mark.parametrize("content, cause", [
    (pytorch.save({}) + b"\0" * 64 + pytorch.dumps(SYSTEM, 2)[0], "zip archive with more after it"),
    (pytorch.dumps(ARGUMENTS, 4)[0][:-1] + b"\xff" + pytorch.dumps(SYSTEM, 4)[0],
     "ztfs cannot read it all")])
def test_a_folder_with_a_pickle_that_cannot_be_read_whole_is_not_ok(content, cause):
    put("m/extra.pkl", content)
    message = failure("verify", models("m", "model.safetensors"))
    assert "m/extra.pkl: cannot tell whether it is safe" in message and cause in message


@pytest.mark.parametrize("name, compress", [
    ("head.joblib", zlib.compress), ("head.pkl", gzip.compress), ("table.pkl.bz2", bz2.compress),
    ("table.pickle.xz", lzma.compress), ("table.pkl.zst", zstandard.compress),
    ("head.joblib.lzma", lambda data: lzma.compress(data, lzma.FORMAT_ALONE))])
def test_a_compressed_pickle_is_neither_ok_nor_handed_on(name, compress):
    put("m/words.bin", compress(b"other data"))
    assert run("verify", models("m", "model.safetensors")).stdout.startswith(b"ok")
    put(f"m/{name}", compress(pytorch.dumps(SYSTEM, 4)[0]))
    assert f"m/{name}: cannot tell whether it is safe" in failure("verify", "m")
    assert "a compressed pickle" in run("convert", "m", "out/").stderr
    assert files(Path("out")) == ["model.safetensors", "words.bin"]
