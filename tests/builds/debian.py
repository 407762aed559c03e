"""The packages of `make deb`, unpacked outside the checkout."""

from pathlib import Path

from fixtures.installed import assert_examples_work, assert_program_works
from support import BUILD, sh


def test_the_packages_work():
    sh('for package in $DEBS/{ztfs,libztfs1,libztfs-dev}_*.deb; do dpkg -x "$package" root; done',
       DEBS=BUILD / "deb")
    assert_program_works(Path("root/usr/bin/ztfs").absolute())
    assert_examples_work(Path("root").absolute(), "--libs")
