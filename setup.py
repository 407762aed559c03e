"""Lets pip build ztfs. `make python-package` does the work, and takes its usual variables from the
environment, such as FUSE=0."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

BUILD = Path(os.environ.get("ZTFS_BUILD", "build/pip"))
TOOLS = {"make": "make", os.environ.get("CC", "cc").split()[0]: "build-essential",
         "pkg-config": "pkg-config"}


class BuildWithMake(build_py):
    def run(self) -> None:
        if missing := [package for tool, package in TOOLS.items() if not shutil.which(tool)]:
            raise SystemExit("ztfs is compiled from C. On Debian or Ubuntu, install what is "
                             f"missing with: sudo apt-get install {' '.join(missing)}")
        for stale in BUILD / "python", self.build_lib:
            shutil.rmtree(stale, ignore_errors=True)
        if subprocess.call(["make", "--no-print-directory", f"-j{os.cpu_count()}", f"BUILD={BUILD}",
                            "python-package"]):
            raise SystemExit("ztfs did not build; the lines above say why")
        shutil.copytree(BUILD / "python", self.build_lib)


class HasBinaries(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):
    """The library is loaded with ctypes, and so does not depend on the version of Python."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


BUILD.mkdir(parents=True, exist_ok=True)
setup(version=re.findall(r'ZTFS_VERSION "(.*)"', Path("include/ztfs.h").read_text())[0],
      package_dir={"": "python"}, packages=["ztfs"], distclass=HasBinaries,
      cmdclass={"build_py": BuildWithMake, "bdist_wheel": ForAnyPython},
      options={"build": {"build_base": str(BUILD / "setuptools")},
               "egg_info": {"egg_base": str(BUILD)}})
