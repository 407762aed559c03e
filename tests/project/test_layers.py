"""The folders of the code depend on each other one way, as their includes show."""
import graphlib
import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GENERATED = {"onnx.pb-c.h", "table.inc"}
MAX_LOOSE_FILES = 6

# The parsers, what picks one for a file, and the .zt writer.
KNOW_FORMATS = ("lib/formats/", "lib/source/", "lib/write/", "helpers/hdf5/")
SEE_LIB = ("lib/", "helpers/")


def sources(root):
    return {str(path.relative_to(root)): path.read_text()
            for top in ("include", "lib", "helpers", "fs", "src")
            for path in (root / top).rglob("*.[ch]")}


def folder_of(path):
    return path.rpartition("/")[0]


def locate(path, name, files):
    """The header that the build finds, or None."""
    folders = [folder_of(path), "include", "lib/base"] + ["lib"] * path.startswith(SEE_LIB)
    places = (os.path.normpath(f"{folder}/{name}") for folder in folders)
    return next((place for place in places if place in files), None)


def escapes(path, name, header):
    """Whether "../" leads to another top folder. The command line may see fs/'s public headers."""
    top = path.partition("/")[0]
    return (".." in name.split("/") and not header.startswith(f"{top}/")
            and (top, folder_of(header)) != ("src", "fs"))


def reached(path, includes):
    seen, waiting = set(), [path]
    while waiting:
        new = includes[waiting.pop()] - seen
        seen |= new
        waiting += new
    return seen


def faults(files):
    found, graph, includes = [], {}, {path: set() for path in files}
    for path, text in files.items():
        for quote, name in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', text, re.MULTILINE):
            header = locate(path, name, files)
            if header is None:
                if quote == '"' and name not in GENERATED:
                    found.append(f"{path} cannot see {name}")
                continue
            if escapes(path, name, header):
                found.append(f"{path} climbs out of the include path to {name}")
            includes[path].add(header)
            if folder_of(header) != folder_of(path):
                graph.setdefault(folder_of(path), set()).add(folder_of(header))
    found += [f"{path} knows a format through {header}"
              for path in files if not path.startswith(KNOW_FORMATS)
              for header in reached(path, includes) if folder_of(header).startswith("lib/formats/")]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as circle:
        found.append("a circle: " + " <- ".join(circle.args[1]))
    return found


def test_the_folders_are_layers():
    assert faults(sources(ROOT)) == []


def test_few_files_lie_loose_in_the_library():
    assert len([path for path in (ROOT / "lib").iterdir() if path.is_file()]) <= MAX_LOOSE_FILES


@pytest.mark.parametrize("path, name, fault", [
    ("lib/storage/new.c", "model/model.h", "a circle"),
    ("fs/tree/new.c", "../staging/staging.h", "a circle"),
    ("src/new.c", "../lib/model/model.h", "climbs out"),
    ("fs/tree/new.c", "model/model.h", "cannot see"),
    ("lib/steps/new.c", "formats/zt/zt.h", "knows a format"),
    ("lib/views/new.c", "write/plan.h", "knows a format"),
])
def test_each_kind_of_fault_is_noticed(path, name, fault):
    assert fault in "\n".join(faults({**sources(ROOT), path: f'#include "{name}"\n'}))
