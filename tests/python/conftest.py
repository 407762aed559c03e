"""The module is the one that `make python-package` built, also in programs that we start."""

import sys

import pytest

from support import BUILD

sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture(autouse=True)
def package(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
