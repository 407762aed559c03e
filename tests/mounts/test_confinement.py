"""The real server is confined, and still reaches what a model needs. See also test_confine.c."""

import os
from pathlib import Path

import h5py
import pytest

from fixtures import safetensors
from fixtures.daemons import DATA, WEIGHTS, daemon_of, model, proc_status
from support import mounted, refusal, run, status

CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 1 << 1, 1 << 2
FOLDERS_MAX = 1000


@pytest.mark.parametrize("options", ["ro", "rw"])
def test_every_thread_of_the_server_is_confined(options):
    with mounted(model(), options) as root:
        assert {"no_new_privs", "capabilities", "seccomp"} <= set(
            status(root)["confinement"].split())
        server = daemon_of(root).server
        inherited = int(proc_status(os.getpid())["Seccomp_filters"])
        for thread in os.listdir(f"/proc/{server}/task"):
            fields = proc_status(int(thread))
            assert fields["NoNewPrivs"] == "1" and int(fields["Seccomp_filters"]) == inherited + 1
            assert int(fields["CapPrm"], 16) in (0, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH)


def test_a_model_cache_is_read_through_its_links():
    snapshot = Path("models--org--name/snapshots/abc")
    safetensors.write_sharded(snapshot, {"v": WEIGHTS[:5], "w": WEIGHTS})
    Path("blobs").mkdir()
    for number, file in enumerate(list(snapshot.iterdir())):
        file.rename(f"blobs/{number}")
        file.symlink_to(f"../../../blobs/{number}")
    Path("models--org--name/refs").mkdir()
    Path("models--org--name/refs/main").write_text("abc")
    Path("link").symlink_to(snapshot)
    for number, source in enumerate(["models--org--name", snapshot, "link",
                                     snapshot / "model.safetensors.index.json"]):
        with mounted(source) as root:
            assert (root / "w").read_bytes() == DATA
            (root / f"staging/new{number}").write_bytes(b"new")
            assert len(list(root.glob("new?"))) == number + 1


def test_an_overlay_may_lie_elsewhere():
    Path("changes").mkdir()
    source = model("home/m.safetensors")
    with mounted(source, "overlay=changes/o.zt") as root:
        (root / "staging/t").write_bytes(b"new")
    with mounted(source, "ro,overlay=changes/o.zt") as root:
        assert (root / "t").read_bytes() == b"new"
    assert os.listdir("home") == ["m.safetensors"]


def test_the_supervisor_lists_hdf5_for_the_source_and_for_imports():
    for name in ("w", "imported"):
        with h5py.File(f"{name}.h5", "w") as file:
            file[name] = WEIGHTS
    with mounted("w.h5") as root:
        (root / "staging/x.h5").write_bytes(Path("imported.h5").read_bytes())
        assert (root / "w").read_bytes() == (root / "imported").read_bytes() == DATA


def shard_behind_a_link(depth: int, crowd: int) -> Path:
    """A model whose shard is a link out of a subfolder, which `crowd` folders come before."""
    inner = Path(*["sub"] * depth)
    Path("home", inner).mkdir(parents=True)
    for number in range(crowd):
        Path("home", f"crowd{number}").mkdir()
    Path("home", inner, "s.safetensors").symlink_to(model("elsewhere/blob"))
    return safetensors.write_index("home/model.safetensors.index.json",
                                   {"w": f"{inner}/s.safetensors"})


def test_links_are_sought_in_a_bounded_number_of_folders():
    index = shard_behind_a_link(depth=2, crowd=FOLDERS_MAX - 3)
    with mounted(index) as root:
        assert (root / "w").read_bytes() == DATA
        has_landlock = "landlock" in status(root)["confinement"]
    Path("home/one_more").mkdir()
    assert run("cat", index, "w").stdout == DATA
    if has_landlock:
        assert "a folder of its own" in refusal("home")
