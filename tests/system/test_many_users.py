"""Who may read what in a mount of many models with allow_other."""

import os

import pytest

from fixtures import safetensors
from fixtures.many import hub_snapshot, models, put
from fixtures.users import MEMBER, OWNER, STRANGER, TEAM, may
from fixtures.written import commit, u8
from support import eventually, mounted

USERS = {OWNER, MEMBER, STRANGER}


def restrict(path, mode):
    os.chown(path, OWNER, TEAM)
    os.chmod(path, mode)


def readers(path):
    return {user for user in USERS if may(user, f"cat {path} > /dev/null")}


@pytest.mark.parametrize("view, ending", [("tensors", ".gguf/w"), ("safetensors", ".safetensors"),
                                          ("source", ".gguf")])
def test_each_model_has_the_permissions_of_its_files(view, ending):
    models("m", "all.gguf", "team.gguf", "own.gguf", "edited.gguf", "closed/in.gguf")
    models("vault", "out.gguf")
    commit("m/edited.gguf", {"w": b"private!!!!"})
    os.symlink("../vault/out.gguf", "m/out.gguf")
    os.symlink("closed/in.gguf", "m/in.gguf")
    put("m/notes.txt", b"")
    for path, mode in {"m/team.gguf": 0o640, "m/own.gguf": 0o600, "m/edited.gguf": 0o644,
                       "m/edited.gguf.overlay.zt": 0o600, "m/closed": 0o750, "vault": 0o700,
                       "m/notes.txt": 0o640}.items():
        restrict(path, mode)
    with mounted("m", f"allow_other,view={view}") as root:
        expected = {"all": USERS, "team": {OWNER, MEMBER}, "own": {OWNER}, "edited": {OWNER},
                    "closed/in": {OWNER, MEMBER}, "in": set(), "out": set()}
        assert {stem: readers(root / f"{stem}{ending}") for stem in expected} == expected
        assert readers(root / "notes.txt") == {OWNER, MEMBER}
        assert not may(STRANGER, f"ls {root}/closed") and readers(root / ".ztfs/status") == set()
        os.chmod("m/all.gguf", 0o600)
        eventually(lambda: not may(STRANGER, f"cat {root}/all{ending}"))


def test_a_private_shard_hides_even_the_names_of_the_tensors():
    safetensors.write_sharded("m", {"v": u8(b"1"), "w": u8(b"2")})
    os.chmod("m/model-00002-of-00002.safetensors", 0o600)
    with mounted("m", "all,allow_other") as root:
        assert not may(STRANGER, f"ls {root}/model.safetensors.index.json")
        assert (root / "model.safetensors.index.json/w").read_bytes() == b"2"


def test_a_cache_follows_its_repositories_and_blobs():
    for name in "open", "closed", "blobs":
        hub_snapshot("hub", f"org/{name}", "a",
                     {"model.safetensors": safetensors.encode({"w": u8(b"1")})})
    os.chmod("hub/models--org--closed", 0o700)
    os.chmod("hub/models--org--blobs/blobs", 0o700)
    with mounted("hub", "allow_other") as root:
        assert [may(STRANGER, f"cat {root}/org/{name}/model.safetensors/w")
                for name in ("open", "closed", "blobs")] == [True, False, False]
