"""Real loaders take a folder of several models, mounted or exported, with a step in each."""

import contextlib
import json
from pathlib import Path

import pytest

from interop.check_programs import program
from support import mounted, run

LAYOUTS = ["pipeline", "embedder", "speaker"]
WAYS = ["mounted", "exported"]


def ask(*arguments):
    return program("python3", "-I", "-B", Path(__file__).with_name("tree_programs.py"), *arguments)


@pytest.fixture(scope="module")
def distances(tmp_path_factory):
    """Importing takes long, so one process saves all and one loads all."""
    with contextlib.chdir(tmp_path_factory.mktemp("trees")), contextlib.ExitStack() as stack:
        ask("write")
        folders = {}
        for name in LAYOUTS:
            options = f"view=safetensors,mix=other-{name}"
            folders[name, "mounted"] = stack.enter_context(mounted(name, options))
            folders[name, "exported"] = f"out-{name}/"
            run("convert", "-o", options, name, f"out-{name}/")
        judged = ask("judge", *(f"{name}={folder}" for (name, _), folder in folders.items()))
        return dict(zip(folders, json.loads(judged)))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_model_of_the_folder_is_mixed(distances, layout, way):
    assert distances[layout, way]["mean"] < 1e-4 < 1e-2 < distances[layout, way]["first"]
