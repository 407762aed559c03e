"""What PyTorch, Keras and Stable-Baselines3 save, ztfs shows as they held it."""

import hashlib
import json
from pathlib import Path

import pytest

from interop.check_programs import program
from support import attributes, mounted, refusal, run, sidecar, skipped, tensors

SOURCES = ["distributed", "exported.pt2", "speech.nemo", "model.keras", "policy.zip", "kinds.pt",
           *(f"protocol{protocol}.pkl" for protocol in range(2, 6))]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    program("python3", "-I", "-B", Path(__file__).with_name("formats_programs.py"), folder)
    return folder


@pytest.mark.parametrize("name", SOURCES)
def test_every_tensor_is_shown_and_right(saved, name):
    expected = json.loads((saved / f"{name}.expected.json").read_text())
    with mounted(saved / name, "ro") as root:
        assert not skipped(root)
        files = {}
        for tensor, path in tensors(root).items():
            if path.is_dir():
                files |= {f"{tensor}/{part.name}": part for part in path.iterdir()}
            else:
                files[tensor] = path
                assert sidecar(path)["shape"] == expected[tensor][0]
        actual = {key: hashlib.sha256(path.read_bytes()).hexdigest() for key, path in files.items()}
    assert actual == {key: digest for key, (_, digest) in expected.items()}
    run("convert", saved / name, "out.zt")


def test_other_values_are_attributes(saved):
    for name, expected in {"distributed": {"step": 7}, "kinds.pt": {"args": {"lr": 0.5}}}.items():
        with mounted(saved / name, "ro") as root:
            assert attributes(root) == expected


def test_a_package_is_refused_by_name(saved):
    assert "torch.package" in refusal(saved / "package.pt")
