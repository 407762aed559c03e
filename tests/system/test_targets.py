"""The group of what is made from a model, and targets that cannot be replaced."""

import os
from pathlib import Path

import pytest

from fixtures.daemons import cleared, model
from fixtures.users import NOBODY, give
from fixtures.written import cat, commit, failure, noise
from support import run, sh

GROUP, MIB = 100, 1 << 20


def as_nobody(groups, line):
    sh(f'setpriv --reuid={NOBODY} --regid={NOBODY} {groups} bash -c "$LINE"', LINE=line)


@pytest.mark.parametrize("groups, expected", [(f"--groups={GROUP}", (GROUP, 0o640)),
                                              ("--clear-groups", (NOBODY, 0o600))])
def test_outputs_get_the_group_of_their_source_or_no_group_permissions(groups, expected):
    source = model()
    give(NOBODY, ".")
    os.chown(source, NOBODY, GROUP)
    source.chmod(0o640)
    with cleared("mnt"):
        as_nobody(groups, "ztfs m.safetensors mnt && echo 1 > mnt/staging/n && ztfs umount mnt"
                  " && ztfs convert m.safetensors out.zt")
    for about in map(os.stat, ["m.safetensors.overlay.zt", "out.zt"]):
        assert (about.st_gid, about.st_mode & 0o777) == expected


def test_a_bind_mounted_target_keeps_taking_commits():
    run("convert", model(), "real.zt")
    Path("m.zt").touch()
    sh("mount --no-mtab --bind real.zt m.zt")
    try:
        for turn in range(9):
            commit("m.zt", {"big": noise(4 * MIB, turn)})
        assert "bind-mounted" in failure("compact", "m.zt")
        assert cat("m.zt", "big") == noise(4 * MIB, 8)
    finally:
        sh("umount --no-mtab --lazy m.zt")
