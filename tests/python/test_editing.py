"""Commits from Python."""

import json
from pathlib import Path

import numpy as np
import pytest

import ztfs
from fixtures import samples, zt
from support import run


def test_a_new_file_has_compression_digests_and_attributes():
    buffer = np.zeros((100, 100), ">i4").T
    with ztfs.edit("m.zt", create=True, zstd=5, digest="sha256") as changes:
        for name in "ab":
            buffer += 1
            changes[name] = buffer
        changes.add("c", np.array(True), attributes={"unit": "m"})
        changes["empty"] = np.zeros((0, 2), "f2")
        changes.attributes["step"] = np.int64(3)
    model = ztfs.open("m.zt")
    assert [int(each.numpy().sum()) for each in model.values()] == [10000, 20000, 1, 0]
    assert (model.attributes, model["c"].attributes) == ({"step": 3}, {"unit": "m"})
    assert model.verify()["objects_summed"] == 4
    part = zt.manifest_of(Path("m.zt").read_bytes())["objects"]["a"]["parts"]["data"]
    assert "zstd" in part["encoding"] and part["digest"].startswith("sha256:")

    with ztfs.edit("m.zt", create=True) as changes:
        del changes["a"]
        changes["copy"] = model["b"]
        with pytest.raises(KeyError):
            del changes["absent"]
    assert list(ztfs.open("m.zt")) == ["b", "c", "copy", "empty"]
    with pytest.raises(ValueError, match="ended"):
        changes["late"] = buffer


def test_an_edit_is_one_commit_that_can_be_undone():
    samples.write(Path("."))
    original, before = Path("model.gguf").read_bytes(), ztfs.open("model.gguf").content_id()
    with ztfs.edit("model.gguf") as changes:
        changes["output_norm.weight"] = np.ones(64, "f4")
        changes.attributes["general.name"] = "mine"
    assert run("cat", "model.gguf", "output_norm.weight").stdout == np.ones(64, "f4").tobytes()
    assert json.loads(run("meta", "model.gguf").stdout)["general.name"] == "mine"
    ztfs.undo("model.gguf")
    model = ztfs.open("model.gguf")
    assert model.content_id() == before and "general.name" not in model.attributes
    assert Path("model.gguf").read_bytes() == original


@pytest.mark.parametrize("source", ["model.gguf", "new.zt"])
def test_an_exception_commits_nothing(source):
    samples.write(Path("."))
    files = set(Path(".").iterdir())
    with pytest.raises(ZeroDivisionError), ztfs.edit(source, create=True) as changes:
        changes["w"] = np.ones(3)
        raise ZeroDivisionError
    with ztfs.edit("model.gguf") as changes:
        assert changes.attributes["general.architecture"] == "llama"
    assert set(Path(".").iterdir()) == files


def test_a_tensor_keeps_its_type_unless_told_otherwise():
    samples.write(Path("."))
    values = samples.wave(64, 64).astype(float) / 2
    with ztfs.edit("model.gguf") as changes:
        changes["blk.0.attn_q.weight"] = values
        with pytest.raises(ValueError, match="retype=True"):
            changes["token_embd.weight"] = np.zeros((256, 64), "i4")
        changes.add("token_embd.weight", np.zeros((256, 64), "f4"), retype=True)
        changes["rows"] = ztfs.open("model.pt")["embed.weight"][2:4]
    model = ztfs.open("model.gguf")
    assert [each.dtype for each in model.values()] == ["q8_0", "f32", "bf16", "f32"]
    assert np.array_equal(model["rows"].numpy(), samples.wave(256, 64)[2:4])
    np.testing.assert_allclose(model["blk.0.attn_q.weight"].numpy(), values, atol=0.003)


def test_what_cannot_be_committed_is_refused():
    samples.write(Path("."))
    with pytest.raises(ValueError, match="llama.block_count"), ztfs.edit("model.gguf") as changes:
        changes.attributes["llama.block_count"] = "many"
    with pytest.raises(TypeError, match="type str"), ztfs.edit("model.gguf") as changes:
        changes["text"] = np.array(["a"])
    with ztfs.edit("model.gguf"), pytest.raises(OSError), ztfs.edit("model.gguf", "cast=f16"):
        pass
    with pytest.raises(ValueError, match="only a .zt"), ztfs.edit("new.gguf", create=True):
        pass


def test_a_sparse_tensor_gives_its_parts():
    zt.write("m.zt", {"w": zt.csr([2, 3], [0, 1, 2], [2, 0])})
    tensor = ztfs.open("m.zt")["w"]
    assert (tensor.layout, tensor.shape) == ("zt.sparse_csr/1", (2, 3))
    assert tensor.parts["indices"].tolist() == [2, 0]
    with pytest.raises(TypeError, match="`parts`"):
        tensor.numpy()


def test_the_configuration_and_files_are_edited_and_have_a_history():
    samples.write_family(Path("."))
    with ztfs.edit("base") as changes:
        changes.config["rope"] = {"theta": 5}
        changes.files["chat_template.jinja"] = b"{{ text }}"
    with ztfs.edit("base") as changes:
        changes.config["rope"]["theta"] = 6
    model = ztfs.open("base")
    assert model.config == {"hidden_size": 64, "rope": {"theta": 6}}
    assert model.read_file("chat_template.jinja") == b"{{ text }}"
    *_, first, second = model.log()
    assert ("added", "file", "chat_template.jinja") in first["changes"]
    assert second["changes"] == [("changed", "file", "config.json")]
    ztfs.undo("base", to=first["number"])
    assert ztfs.open("base").config["rope"] == {"theta": 5}
    with pytest.raises(ValueError, match="one of the inputs"):
        ztfs.open("base").export(next(Path("base").glob("*.overlay.zt")))


def test_a_delta_makes_the_tuned_model_of_the_base():
    samples.write_family(Path("."))
    tuned = ztfs.open("base", "lora=adapter")
    ztfs.delta("base", tuned, "delta.zt")
    identity = ztfs.open("base", "add=delta.zt").content_id()
    assert identity == tuned.content_id() != ztfs.open("base").content_id()
