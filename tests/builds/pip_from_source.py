"""pip builds ztfs from a clone, or says what to install."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fixtures import samples
from support import ROOT, sh


@pytest.fixture(autouse=True)
def environment(own_directory):
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)


def pip_install(source, **variables):
    return subprocess.run(["env/bin/pip", "install", source], env={**os.environ, **variables},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_it_builds_from_git():
    done = pip_install(f"git+file://{ROOT}")
    assert done.returncode == 0, done.stdout
    samples.write(Path("."))
    assert sh("env/bin/ztfs convert model.pt m.zt && env/bin/python -c"
              " 'import ztfs; print(*ztfs.open(\"m.zt\"))'").stdout == "embed.weight norm.weight\n"


def test_a_missing_library_is_named_with_its_package(own_directory):
    done = pip_install(ROOT, PKG_CONFIG_LIBDIR="/nowhere", ZTFS_BUILD=str(own_directory / "build"))
    assert done.returncode != 0
    assert "apt-get install" in done.stdout and "libzstd-dev" in done.stdout
