"""Commits to a model's configuration and other files, and what edits of tensors do to those."""

import json
import os
import shutil
from errno import EINVAL
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, npz, pytorch, safetensors, written, zt
from fixtures.staging import errno_of, writable
from fixtures.written import cat, commit, failure, history, listed
from support import run

CONFIG = ('{\n "model_type": "llama",\n "vocab_size": 4,\n "eps":  1e-06,\n "name": "m",\n'
          ' "dtype": "float32",\n "rope": {"factor": 1},\n "tie_word_embeddings": true\n}\n')
EMBEDDING, HEAD = "model.embed_tokens.weight", "lm_head.weight"
VALUES = np.arange(8, dtype="f4").reshape(4, 2)
OVERLAY = "m/model.safetensors.overlay.zt"


def folder(tensors=None, **files):
    os.mkdir("m")
    safetensors.write("m/model.safetensors", tensors or {EMBEDDING: VALUES})
    for name, text in {"config_json": CONFIG, **files}.items():
        Path("m", ".".join(name.rsplit("_", 1))).write_text(text)
    return "m"


def exported(name="config.json", *options):
    shutil.rmtree("out", ignore_errors=True)
    run("convert", *options, "m", "out/")
    return Path("out", name).read_text()


def save(mount, name, values):
    mount.put(f"{name}.npy", npz.npy(values))


# ---- ztfs set


@pytest.mark.parametrize("key, value, before, after", [
    ("eps", "1e-5", "1e-06", "1e-5"), ("rope.factor", "2.5", ": 1}", ": 2.5}"),
    ("name", "12", '"m"', '"12"'), ("name", 'a "é"', '"m"', '"a \\"é\\""'),
    ("rope", "null", '{"factor": 1}', "null"), ("tie_word_embeddings", "false", "true", "false")])
def test_set_changes_one_value_and_keeps_the_rest_of_the_text(key, value, before, after):
    run("set", folder(), key, value)
    assert exported() == CONFIG.replace(before, after)
    assert Path("m/config.json").read_text() == CONFIG and run("meta", "m").stdout.strip() == b"{}"
    assert "(config.json)" in run("ls", "m").stderr and listed("m")[0] == [EMBEDDING]
    assert history("m")[1]["changes"] == [{"kind": "file", "name": "config.json", "how": "changed"}]


def test_settings_add_up_and_can_be_undone():
    run("set", folder(), "eps", "2")
    Path("value").write_bytes(b"\xef\xbb\xbf[1, 2]\r\n")
    run("set", "--config", "m", "rope.sections", "@value")
    run("set", "--config", "m", "new", "some text")
    run("compact", "m")
    assert json.loads(exported()) == json.loads(CONFIG) | {
        "eps": 2, "rope": {"factor": 1, "sections": [1, 2]}, "new": "some text"}
    run("undo", "m")
    assert "new" not in exported() and exported("config.json", "-o", "nooverlay") == CONFIG


def test_a_key_that_the_configuration_lacks_is_an_attribute():
    assert "--config" in run("set", folder(), "author", "me").stderr
    assert exported() == CONFIG and json.loads(run("meta", "m").stdout) == {"author": "me"}


@pytest.mark.parametrize("arguments, says", [
    (["m", "vocab_size", "many"], "takes JSON"), (["m", "tie_word_embeddings", "False"], "JSON"),
    (["m", "eps", ""], "takes JSON"), (["--config", "m", "no.such", "1"], "no"),
    (["--json", "m", "chat_template", "1"], "takes text")])
def test_a_value_that_cannot_be_meant_is_refused(arguments, says):
    folder()
    assert says in failure("set", *arguments) and not os.path.exists(OVERLAY)


def test_a_configuration_that_is_malformed_or_missing_is_named():
    assert "config.json" in failure("set", folder(config_json="{"), "eps", "1")
    os.unlink("m/config.json")
    assert "no config.json" in failure("set", "--config", "m", "eps", "1")


@pytest.mark.parametrize("files, expected", [
    ({"tokenizer_config_json": '{"a": 1}'}, {"tokenizer_config.json": "T"}),
    ({}, {"chat_template.jinja": "T"}),
    ({"tokenizer_config_json": "{}", "chat_template_jinja": "old"},
     {"chat_template.jinja": "T", "tokenizer_config.json": None}),
    ({"tokenizer_config_json": '{"chat_template": "old"}', "chat_template_jinja": "old",
      "chat_template_json": '{"chat_template": "old"}'},
     {"chat_template.jinja": "T", "tokenizer_config.json": "T", "chat_template.json": "T"}),
    ({"tokenizer_config_json": '{"chat_template": [{"name": "tools", "template": "t"},'
                               ' {"name": "default", "template": "old"}]}'},
     {"tokenizer_config.json": [{"name": "tools", "template": "t"},
                                {"name": "default", "template": "T"}]})])
def test_the_chat_template_goes_wherever_a_loader_looks(files, expected):
    run("set", folder(**files), "chat_template", "T")
    for name, template in expected.items():
        text = exported(name)
        assert (json.loads(text).get("chat_template") if "json" in name else text) == template


def test_the_chat_template_of_a_gguf_is_its_key():
    run("set", gguf.write("m.gguf", {"w": VALUES}), "chat_template", "{{ 1 }}")
    assert json.loads(run("meta", "m.gguf").stdout)["tokenizer.chat_template"] == "{{ 1 }}"


def test_a_zt_in_a_folder_holds_the_files_itself():
    run("convert", folder() + "/model.safetensors", "model.zt")
    os.unlink("m/model.safetensors")
    os.rename("model.zt", "m/model.zt")
    with writable("m", "view=safetensors,edit") as mount:
        for name in "one", "two":
            mount.put("config.json", CONFIG.replace('"m"', f'"{name}"'))
            assert name.encode() in mount.get("config.json")
        save(mount, EMBEDDING, np.zeros((6, 2), "f4"))
    run("set", "m", "eps", "3")
    config = json.loads(exported("config.json", "-o", "view=safetensors"))
    assert (config["name"], config["eps"], config["vocab_size"]) == ("two", 3, 6)
    assert listed("m")[0] == [EMBEDDING]


# ---- Staged files


def test_a_staged_file_replaces_the_models_and_is_no_tensor():
    folder(notes_txt="old")
    Path("m/sub").mkdir()
    Path("m/sub/vocab.txt").write_text("old")
    files = {"notes.txt": "new", "sub/vocab.txt": "words", "chat_template.jinja": "added"}
    with writable("m", "view=source,edit") as mount:
        (mount.staging / "sub").mkdir()
        for name, text in files.items():
            mount.put(name, text)
            mount.sync()
            assert mount.get(name) == (mount.staging / name).read_bytes() == text.encode()
        mount.sh("echo -n er >> $S/notes.txt && sed -i s/words/WORDS/ $S/sub/vocab.txt")
        mount.put("other.txt", "a tensor")
    assert [exported(name) for name in files] == ["newer", "WORDS", "added"]
    assert listed("m")[0] == [EMBEDDING, "other.txt"] and Path("m/notes.txt").read_text() == "old"


def test_weights_are_imported_and_neighbours_of_a_lone_file_are_tensors():
    with writable(folder()) as mount:
        mount.put("model.safetensors", safetensors.encode({EMBEDDING: VALUES + 1}))
        assert mount.get(EMBEDDING) == (VALUES + 1).tobytes()
    Path("note").write_text("beside it")
    commit(safetensors.write("one.safetensors", {"w": VALUES}), {"note": b"1", "config.json": b"2"})
    assert listed("one.safetensors")[0] == ["config.json", "note", "w"]


@pytest.mark.parametrize("text", ["", '{"a": ', "[]"])
def test_a_malformed_configuration_stays_pending(text):
    with writable(folder()) as mount:
        assert errno_of(mount.put, "config.json", text) == EINVAL and mount.generation() == 0
        assert "config.json" in mount.reason("config.json")


def test_a_damaged_file_is_never_served():
    run("set", folder(), "eps", "2")
    zt.flip(OVERLAY, written.parts(OVERLAY)["ztfs.file/config.json"]["blob"][0] + 20)
    assert "config.json" in failure("verify", "m")
    failure("convert", "m", "out/")


@pytest.mark.parametrize("path", ["../escaped", "/escaped", "a/../../escaped", ".git/config",
                                  "model.safetensors", "config.json/x"])
def test_a_stored_name_leads_nowhere_and_replaces_no_weights(path):
    commit(folder(notes_txt="old"), {"notes.txt": b"stored"})
    root = written.manifest(OVERLAY)
    root["objects"] = {f"ztfs.file/{path}": root["objects"]["ztfs.file/notes.txt"]}
    written.append_manifest(OVERLAY, root)
    done = run("convert", "--skip-unsupported", "m", "out/", status=None)
    assert done.returncode in (0, 1) and set(os.listdir()) <= {"m", "out"}
    assert all(file.read_bytes() != b"stored" for file in Path().glob("out/**/*") if file.is_file())


# ---- Edits of tensors


def test_the_configuration_follows_a_new_vocabulary_and_type_also_after_set():
    with writable(folder(), "view=source,edit") as mount:
        save(mount, EMBEDDING, np.zeros((6, 2), "f4"))
        assert json.loads(mount.get("config.json"))["vocab_size"] == 6
    run("set", "m", "eps", "2")
    commit("m", {f"{EMBEDDING}.meta": {"dtype": "f16", "shape": [7, 2]}, EMBEDDING: bytes(28)})
    assert json.loads(exported()) == json.loads(CONFIG) | {
        "vocab_size": 7, "dtype": "float16", "eps": 2}


@pytest.mark.parametrize("name", [EMBEDDING, HEAD])
@pytest.mark.parametrize("stored", [[EMBEDDING], [EMBEDDING, HEAD]])
def test_an_edit_keeps_a_tie_that_the_configuration_declares(name, stored):
    with writable(folder({key: VALUES for key in stored})) as mount:
        for turn in 1, 2:
            save(mount, name, VALUES + turn)
            assert {mount.get(key) for key in mount.names()} == {(VALUES + turn).tobytes()}
    assert exported() == CONFIG
    assert len({tuple(part["blob"]) for part in written.parts(OVERLAY).values()}) == 1


def test_a_commit_of_two_different_values_unties_them():
    with writable(folder({EMBEDDING: VALUES, HEAD: VALUES})) as mount:
        mount.put("x.safetensors", safetensors.encode({EMBEDDING: VALUES, HEAD: VALUES + 1}))
        save(mount, EMBEDDING, VALUES + 2)
    assert cat("m", HEAD) == (VALUES + 1).tobytes()
    assert cat("m", EMBEDDING) == (VALUES + 2).tobytes()
    assert exported() == CONFIG.replace("true", "false")


@pytest.mark.parametrize("head, config", [(VALUES + 5, CONFIG),
                                          (VALUES, CONFIG.replace("true", "false"))])
def test_tensors_that_are_not_tied_stay_apart(head, config):
    with writable(folder({EMBEDDING: VALUES, HEAD: head}, config_json=config)) as mount:
        save(mount, EMBEDDING, VALUES + 1)
        assert mount.get(HEAD) == head.tobytes()


def test_an_edit_keeps_a_tie_in_the_file_and_says_so():
    one, other = pytorch.tensor(VALUES), pytorch.tensor(VALUES)
    Path("m.pt").write_bytes(pytorch.save({"a": one, "b": one, "c": one, "equal": other}))
    with writable("m.pt") as mount:
        for turn, name in enumerate("ab", 1):
            save(mount, name, VALUES + turn)
            assert {mount.get(key) for key in "abc"} == {(VALUES + turn).tobytes()}
            assert f"'{name}' is tied to" in mount.report()["last_warning"]
        assert mount.get("equal") == VALUES.tobytes()


def test_equal_tensors_of_a_zt_are_not_taken_for_tied():
    run("convert", safetensors.write("m.safetensors", {"a": VALUES, "b": VALUES}), "m.zt")
    with writable("m.zt") as mount:
        save(mount, "a", VALUES + 1)
        assert mount.get("b") == VALUES.tobytes()
        assert "'a' was equal to 'b'" in mount.report()["last_warning"]
