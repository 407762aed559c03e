"""ztfs set."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, safetensors
from fixtures.patching import stage
from fixtures.readers import read_gguf
from fixtures.written import failure
from support import mounted, run

KEYS = {"general.architecture": "llama", "text": "old", "count": np.uint8(1), "signed": np.int16(1),
        "real": 0.5, "flag": np.bool_(True), "list": np.ones(2, "i8")}
TEMPLATE = '{% if x %}"é"\n{% endif %}\n'


@pytest.fixture(autouse=True)
def source(own_directory):
    gguf.write("m.gguf", {"w": np.ones(4, "f4")}, KEYS)


def exported():
    run("convert", "m.gguf", "out.gguf")
    return read_gguf("out.gguf").keys


@pytest.mark.parametrize("key, word, value", [
    ("text", "123", "123"), ("text", "null", "null"), ("text", '"q"', '"q"'), ("text", "", ""),
    ("count", "255", np.uint8(255)), ("signed", "-5", np.int16(-5)), ("real", "-1e-5", -1e-5),
    ("real", "2", 2.0), ("flag", "false", np.bool_(False)), ("list", "[3]", np.array([3], "i8")),
    ("new", "123", 123), ("new", "some words", "some words"), ("new", '"123"', "123"),
    ("new", str(2**64 - 1), np.uint64(2**64 - 1)), ("new", str(-2**63), np.int64(-2**63)),
    ("general.version", "1.10", "1.10"), ("llama.rope.freq_base", "500000", 500000.0),
])
def test_a_value_is_read_as_its_key_needs(key, word, value):
    before = Path("m.gguf").read_bytes()
    assert "m.gguf.overlay.zt" in run("set", "m.gguf", key, word).stderr
    assert exported() == {key: gguf.value(each) for key, each in (KEYS | {key: value}).items()}
    assert Path("m.gguf").read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_gives_its_text_however_it_was_saved(encoding):
    for key, text in {"tokenizer.chat_template": TEMPLATE, "new": "[1]", "list": "[1]"}.items():
        Path("value").write_text(text, encoding)
        run("set", "m.gguf", key, "@value")
    keys = exported()
    assert [keys["tokenizer.chat_template"], keys["new"], keys["list"]] == [
        gguf.value(TEMPLATE), gguf.value("[1]"), gguf.value(np.ones(1, "i8"))]


def test_null_leaves_a_key_out_and_it_comes_back_with_its_type_and_place():
    run("set", "--json", "m.gguf", "text", "null")
    run("set", "m.gguf", "count", "null")
    assert exported().keys() == KEYS.keys() - {"text", "count"}
    run("set", "m.gguf", "text", "7")
    run("set", "m.gguf", "count", "7")
    assert list(exported().items())[1:3] == [("text", gguf.value("7")),
                                             ("count", gguf.value(np.uint8(7)))]


@pytest.mark.parametrize("key, word, words", [
    ("count", "256", "uint8"), ("count", "-1", "uint8"), ("count", "many", "uint8"),
    ("flag", "True", "bool"), ("list", "[1,", "malformed JSON"), ("list", "[0.5]", "int64"),
    ("real", "1e39", "float32"), ("new", '{"a": 1}', "does not fit"), ("split.count", "2", "files"),
    ("general.alignment", "24", "power of two"), ("llama.context_length", "8k", "uint32"),
    ("text", "@absent", "No such file"), ("text", "@latin", "not UTF-8"), ("text", "@.", "direc"),
    ("text", "@/dev/zero", "limit"),
])
def test_a_value_that_does_not_fit_is_refused_and_nothing_is_stored(key, word, words):
    Path("latin").write_bytes(b"caf\xe9")
    message = failure("set", "m.gguf", key, word)
    assert words in message and (word[1:] if word[0] == "@" else f"'{key}'") in message
    assert sorted(os.listdir()) == ["latin", "m.gguf"]


def test_it_mends_misfits_that_staging_stored_one_at_a_time():
    stage("m.gguf", {".meta": {"count": "x", "flag": 3}})
    run("set", "m.gguf", "count", "2")
    run("set", "m.gguf", "flag", "true")
    assert exported()["count"] == gguf.value(np.uint8(2))


def test_other_formats_take_any_value_and_a_zt_takes_it_in_place():
    run("convert", safetensors.write("m.safetensors", {"w": np.ones(1)}), "m.zt")
    for source in "m.safetensors", "m.zt":
        run("set", source, "train", '{"steps": [1, 2]}')
        assert json.loads(run("meta", source).stdout) == {"train": {"steps": [1, 2]}}
    assert not Path("m.zt.overlay.zt").exists()


def test_json_keeps_every_integer_of_64_bits():
    value = {"z 1": ['\\', '"2', 2**64 - 1, -0.5e-7], "a": {"-3": 2**53 + 1, "b": [1.0, 0, -2**63]}}
    run("set", safetensors.write("m.safetensors", {"w": np.ones(1, "u1")}), "k", json.dumps(value))
    shown = json.loads(run("meta", "m.safetensors").stdout)["k"]
    assert json.dumps(shown, sort_keys=True) == json.dumps(value, sort_keys=True)
    assert "too big" in failure("set", "--json", "m.safetensors", "k", f"[{2**64}]")


def test_it_is_one_writer_among_others():
    run("set", "m.gguf", "text", "first")
    run("set", "m.gguf", "text", "second")
    run("undo", "m.gguf")
    assert exported()["text"] == gguf.value("first")
    with mounted("m.gguf") as root:
        (root / "staging/v").write_bytes(b"1")
        assert "busy" in failure("set", "m.gguf", "text", "third")
    assert "takes no changes" in failure("set", "-o", "drop=v", "m.gguf", "text", "third")
