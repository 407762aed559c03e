"""dequant= gives the values that the libraries which define each scheme give."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from fixtures import packed
from interop.check_programs import program
from support import mounted


def ask(*words):
    program("python3", "-I", "-B", Path(__file__).with_name("scheme_programs.py"), *words)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Large enough for rows longer than a chunk, and for tensors of several pieces."""
    folder = tmp_path_factory.mktemp("schemes")
    ask("write_all", folder, 67)
    return folder


@pytest.mark.parametrize("scheme", packed.expected())
def test_a_scheme_agrees_with_its_library(written, scheme):
    packed.check_against_its_library(written, scheme)


def test_transformers_loads_a_dequantized_mount():
    ask("save_whole_models", "packed")
    with ExitStack() as stack:
        ask("compare_logits", *(stack.enter_context(mounted(folder, "dequant=f32,view=source"))
                                for folder in sorted(Path("packed").iterdir())))
