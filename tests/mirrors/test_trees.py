"""A folder as one tree of models and other files, which mounts and exports show alike."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from fixtures import gguf, pytorch, safetensors
from fixtures.many import files, models, put
from fixtures.readers import read_safetensors
from fixtures.written import commit, failure
from support import mounted, refusal, run, sh, skipped, status

UNET = "unet/diffusion_pytorch_model.safetensors"


def floats(value):
    return np.full((2, 4), value, "<f4")


def model(path, config=None, **tensors):
    safetensors.write(path, {name: floats(value) for name, value in tensors.items()})
    if config is not None:
        put(Path(path).with_name("config.json"), json.dumps(config).encode())


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in files(Path(folder))}


def stored(path):
    return {name: tensor.data for name, tensor in read_safetensors(path)[1].items()}


def pipeline(folder="m", value=1):
    put(f"{folder}/model_index.json", b'{"unet": [], "vae": [], "tokenizer": []}')
    model(f"{folder}/{UNET}", {"_class_name": "UNet"}, down=value, up=value)
    model(f"{folder}/vae/diffusion_pytorch_model.safetensors", {"dtype": "float32"}, code=value)
    put(f"{folder}/tokenizer/vocab.json", b"{}")


def speaker(folder="m", value=1):
    model(f"{folder}/model.safetensors", {"model_type": "talker"}, down=value, up=value)
    model(f"{folder}/speech_tokenizer/model.safetensors", {"model_type": "codec"}, code=value)


def embedder(folder="m", value=1):
    model(f"{folder}/model.safetensors", {"model_type": "encoder"}, down=value, up=value)
    model(f"{folder}/2_Dense/model.safetensors", code=value)
    put(f"{folder}/1_Pooling/config.json", b"{}")


def checkpoints(folder="m", value=1):
    model(f"{folder}/a.safetensors", down=value, up=value)
    model(f"{folder}/old/b.safetensors", code=value)
    put(f"{folder}/log.txt", b"loss")


# Each has the tensors down and up in one model, and code in the other.
LAYOUTS = {pipeline: (UNET, "vae/diffusion_pytorch_model.safetensors"),
           speaker: ("model.safetensors", "speech_tokenizer/model.safetensors"),
           embedder: ("model.safetensors", "2_Dense/model.safetensors"),
           checkpoints: ("a.safetensors", "old/b.safetensors")}
each_layout = pytest.mark.parametrize("layout", LAYOUTS)


def shown_and_exported(options):
    """The files of m, once it is certain that both give the same."""
    options += ",all" * Path("m/a.safetensors").exists()
    run("convert", "-o", options, "m", "out/")
    with mounted("m", options) as root:
        assert contents(root) == contents("out")
    return contents("out")


@each_layout
def test_an_unchanged_tree_comes_out_as_it_is(layout):
    layout()
    assert shown_and_exported("view=source") == contents("m")


@each_layout
@pytest.mark.parametrize("view", ["source", "safetensors"])
def test_steps_reach_every_model_and_a_glob_need_match_in_only_one(layout, view):
    layout()
    assert shown_and_exported(f"view={view},cast=f16:code,drop=up").keys() == contents("m").keys()
    first, second = (stored(f"out/{name}") for name in LAYOUTS[layout])
    assert first == {"down": floats(1).tobytes()}
    assert second == {"code": floats(1).astype("<f2").tobytes()}


@each_layout
@pytest.mark.parametrize("step", ["drop=nothing", "only=code,only=nothing", "prefix=nothing",
                                  "cast=f16:nothing", "rename=nothing=x", "slice=nothing[0]"])
def test_a_glob_that_matches_nowhere_fails_the_mount_and_the_export(layout, step):
    layout()
    step += ",all" * (layout is checkpoints)
    assert "'nothing'" in refusal("m", f"view=source,{step}")
    assert "'nothing'" in failure("convert", "-o", step, "m", "out/")
    assert not Path("out").exists()


@pytest.mark.parametrize("layout", [pipeline, speaker, embedder])
def test_each_component_is_mixed_with_its_counterpart(layout):
    layout()
    layout("other", 3)
    shown_and_exported("view=source,mix=other")
    assert {data for name in LAYOUTS[layout] for data in stored(f"out/{name}").values()} == {
        floats(2).tobytes()}


def test_a_component_takes_nothing_that_is_meant_for_the_main_model():
    speaker()
    model("other/model.safetensors", down=3, up=3, code=3)
    told = run("convert", "-o", "mix=other,add=other/model.safetensors", "m", "out/").stderr
    assert stored("out/speech_tokenizer/model.safetensors") == {"code": floats(1).tobytes()}
    assert "speech_tokenizer/model.safetensors: not mixed" in told


def test_a_component_has_its_own_overlay_and_configuration():
    pipeline()
    commit(f"m/{UNET}", {"up": floats(5).tobytes()})
    shown = shown_and_exported("view=source,cast=f16")
    assert stored(f"out/{UNET}")["up"] == floats(5).astype("<f2").tobytes()
    assert json.loads(shown["vae/config.json"]) == {"dtype": "float16"}


def test_a_component_of_pickles_gets_the_name_that_loaders_seek():
    embedder()
    os.unlink("m/2_Dense/model.safetensors")
    put("m/2_Dense/pytorch_model.bin", pytorch.save({"code": pytorch.tensor(floats(1))}))
    assert "2_Dense/pytorch_model.bin" not in shown_and_exported("view=safetensors")
    assert stored("out/2_Dense/model.safetensors") == {"code": floats(1).tobytes()}


def test_copies_and_checkpoints_stay_out_unless_all_are_asked_for():
    speaker()
    copies = {"checkpoint-5": {}, "original": {}, "best": {"model_type": "talker"}, "backup": None}
    for name, config in copies.items():
        model(f"m/{name}/model.safetensors", config, down=7)
    weights = sorted(name for name in shown_and_exported("view=source") if "model." in name)
    assert weights == sorted(LAYOUTS[speaker])
    assert "'backup/model.safetensors' and 3 more" in run("convert", "m", "told/").stderr
    run("convert", "-o", "all", "m", "all/")
    assert contents("all") == contents("m")


@pytest.mark.parametrize("name, config", [("mm_projector", None), ("judge", {"model_type": "t5"})])
def test_a_component_is_known_by_its_name_or_its_configuration(name, config):
    speaker()
    model(f"m/{name}/model.safetensors", config, extra=1)
    shown_and_exported("view=source,rename=extra=more")
    assert stored(f"out/{name}/model.safetensors").keys() == {"more"}


def test_a_pipeline_keeps_its_variants_and_no_other_weights():
    pipeline()
    model("m/unet/diffusion_pytorch_model.fp16.safetensors", down=2)
    wanted = contents("m")
    models("m", "single-file.safetensors", "unet/diffusion_pytorch_model.bin", "vae_2/model.pt")
    put("m/unet/diffusion_flax_model.msgpack", b"")
    assert shown_and_exported("view=source") == wanted
    with mounted("m", "view=source,all") as root:
        assert contents(root) == contents("m")


def test_a_bad_component_fails_an_export_and_is_named_in_a_mount():
    speaker()
    put("m/speech_tokenizer/model.safetensors", b"cut")
    assert "'speech_tokenizer/model.safetensors' would be lost" in failure("convert", "m", "out/")
    run("convert", "--skip-unsupported", "m", "out/")
    with mounted("m", "view=safetensors") as root:
        assert skipped(root).keys() == {"speech_tokenizer/model.safetensors"}
        assert contents(root).keys() == contents("out").keys()


def test_a_component_that_lies_elsewhere_is_mounted_but_not_exported_in_silence():
    pipeline()
    os.rename("m/vae", "shared")
    os.symlink("../shared", "m/vae")
    with mounted("m", "view=source,cast=f16:code") as root:
        assert len(stored(root / LAYOUTS[pipeline][1])["code"]) == 16
    assert "'vae' would be lost (it is a link out of the folder)" in failure("convert", "m", "out/")


def test_a_private_component_stays_private():
    speaker()
    os.chmod("m/speech_tokenizer", 0o700)
    run("convert", "-o", "cast=f16", "m", "out/", umask=0o022)
    assert {os.stat(path).st_mode & 0o777 for path in Path("out/speech_tokenizer").iterdir()} == {
        0o600}


def test_every_listed_file_opens_after_a_step_empties_a_shard():
    for folder in "a", "b":
        safetensors.write_sharded(f"m/{folder}", {name: floats(1) for name in "uvw"}, 3)
    shown = shown_and_exported("view=source,drop=v")
    assert len(shown) == 6 and not any("00002-of" in name for name in shown)


def test_each_model_of_a_folder_gets_shards_of_its_own():
    model("m/a.safetensors", v=1, w=1)
    model("m/b.safetensors", v=2, w=2)
    run("convert", "--shard-size=32", "m", "out/")
    assert run("cat", "out/b.safetensors.index.json", "w").stdout == floats(2).tobytes()
    assert len(files(Path("out"))) == 6


def test_a_folder_of_thousands_of_files_is_whole():
    speaker()
    for number in range(2100):
        put(f"m/samples/{number}", str(number).encode())
    put("m/samples/deep/tokenizer.json", b"{}")
    assert shown_and_exported("view=source") == contents("m")
    with mounted("m", "view=source") as root:
        os.rename(put("next", b"[]"), "m/samples/deep/tokenizer.json")
        with pytest.raises(OSError):
            (root / "samples/deep/tokenizer.json").read_bytes()


@pytest.mark.parametrize("keeps_index", [False, True])
def test_one_shard_opens_but_is_not_exported_as_a_model(keeps_index):
    index = safetensors.write_sharded("m", {"v": floats(1), "w": floats(2)})
    os.unlink("m/model-00002-of-00002.safetensors")
    if not keeps_index:
        index.unlink()
    shard = "m/model-00001-of-00002.safetensors"
    with mounted(shard, "view=safetensors") as root:
        assert any("alone" in note for note in status(root)["notes"])
    for output in "out/", "out.safetensors":
        assert "one shard of a model" in failure("convert", shard, output)
    run("convert", "--skip-unsupported", shard, "out.safetensors")


def test_the_placeholders_of_zero_3_are_not_exported():
    safetensors.write("m.safetensors", {"fc.bias": floats(1), "fc.weight": np.zeros(0, "<f4")})
    assert "'fc.weight' are empty placeholders" in failure("convert", "m.safetensors", "out/")
    assert "ZeRO-3" in run("ls", "-o", "view=safetensors", "m.safetensors").stderr


def test_an_index_whose_shards_are_gone_does_not_hide_the_model():
    safetensors.write_sharded("m", {"v": floats(1), "w": floats(1)})
    model("m/model.safetensors", w=2)
    assert run("cat", "m", "w").stdout == floats(1).tobytes()
    for shard in Path("m").glob("*-of-*"):
        shard.unlink()
    assert shown_and_exported("view=source").keys() == {"model.safetensors"}
    run("convert", "-o", "all,cast=f16", "m", "all/")
    assert stored("all/model.safetensors") == {"w": floats(2).astype("<f2").tobytes()}


@pytest.mark.parametrize("steps, name", [("dequant=f32", "conv.w"), ("prefix=conv.,cast=f32", "w")])
def test_a_tensor_that_comfyui_flattened_gets_its_shape_back_outside_gguf(steps, name):
    values = np.arange(512, dtype="<f4").reshape(2, 256)
    gguf.write("m.gguf", {"conv.w": values},
               {"comfy.gguf.orig_shape.conv.w": np.array([8, 16, 2, 2], "<i4")})
    run("convert", "-o", f"{steps},view=npy", "m.gguf", "out/")
    assert np.array_equal(np.load(f"out/{name}.npy"), values.reshape(8, 16, 2, 2))
    gguf.write("m.gguf", {"conv.w": values}, {"comfy.gguf.orig_shape.conv.w": np.array([3], "<i4")})
    assert "does not fit" in failure("convert", "-o", steps, "m.gguf", "out.safetensors")


@pytest.mark.parametrize("output", ["out.safetensors", "out.zt"])
def test_a_conversion_to_one_file_names_what_it_leaves_behind(output):
    speaker()
    models("m", "optimizer.pt")
    assert "behind: 'optimizer.pt', 'speech_tokenizer/', 'config.json'\n" in run(
        "convert", "m", output).stderr
    assert "behind" not in run("convert", "m/model.safetensors", output).stderr


def test_shards_without_their_index_keep_their_names_in_a_mirror():
    safetensors.write_sharded("m", {"v": floats(1), "w": floats(2)}).unlink()
    for view in "source", "safetensors":
        with mounted("m", f"all,view={view},cast=f16") as root:
            assert [stored(root / name) for name in files(Path("m"))] == [
                {"v": floats(1).astype("<f2").tobytes()}, {"w": floats(2).astype("<f2").tobytes()}]


def test_a_model_that_a_step_passes_by_is_named():
    checkpoints()
    told = run("convert", "-o", "all,prefix=co", "m", "out/").stderr
    assert "a.safetensors: -o prefix changes nothing" in told
    assert stored("out/a.safetensors").keys() == {"down", "up"}
    assert stored("out/old/b.safetensors").keys() == {"de"}


def test_a_folder_keeps_its_files_when_a_commit_grows_its_zt():
    speaker()
    run("convert", "m", "m/model.zt")
    os.unlink("m/model.safetensors")
    with mounted("m", "view=safetensors,edit") as root:
        before = files(root)
        sh('head -c 32 /dev/zero > "$M/staging/up" && sync "$M/staging"', M=root)
        assert stored(root / "model.safetensors")["up"] == bytes(32)
        assert [name for name in files(root) if "staging" not in name] == [
            name for name in before if "staging" not in name]
