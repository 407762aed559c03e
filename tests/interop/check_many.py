"""Real programs load from one mount of many models what they saved."""

import contextlib
import json
from pathlib import Path

import pytest

from fixtures.many import files
from interop.check_programs import program
from support import mounted


def ask(*calls):
    script = Path(__file__).with_name("many_programs.py")
    return json.loads(program("python3", "-I", "-B", script, *calls))


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """For each mount: what was saved, what was loaded, and its files. Importing takes long, so
    one process saves all and one loads all."""
    mounts = {"pipeline": ("pipeline", "safetensors", "load_pipeline"),
              "pickles": ("pickles", "safetensors", "load_safetensors"),
              "cache": ("cache", "safetensors", "load_cache"),
              "cache as it is": ("cache", "source", "load_cache")}
    folders = ["pipeline", "pickles", "cache"]
    with contextlib.chdir(tmp_path_factory.mktemp("many")), contextlib.ExitStack() as stack:
        saved = dict(zip(folders, ask(*(f"write_{folder}={folder}" for folder in folders))))
        roots = {key: stack.enter_context(mounted(f"./{folder}", f"all,view={view}"))
                 for key, (folder, view, _) in mounts.items()}
        loaded = ask(*(f"{load}={roots[key]}" for key, (_, _, load) in mounts.items()))
        return {key: (saved[folder], result, files(roots[key]))
                for (key, (folder, _, _)), result in zip(mounts.items(), loaded)}


def test_a_pipeline_of_pickles_gives_the_same_image(outcome):
    saved, loaded, shown = outcome["pipeline"]
    assert loaded == saved
    assert [name for name in shown if not name.endswith(".json")] == [
        f"{part}/diffusion_pytorch_model.safetensors" for part in ("unet", "vqvae")]


def test_a_folder_of_pickles_reads_as_safetensors(outcome):
    saved, loaded, shown = outcome["pickles"]
    assert loaded == saved and shown == sorted(saved)


@pytest.mark.parametrize("key, weights", [("cache", "pickled/model.safetensors"),
                                          ("cache as it is", "pickled/pytorch_model.bin")])
def test_transformers_loads_each_model_of_a_cache_under_its_name(outcome, key, weights):
    saved, loaded, shown = outcome[key]
    assert loaded == saved and weights in shown
