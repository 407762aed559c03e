"""Usage: add_licenses.py WHEEL PREFIX FOLDER

Copies a repaired wheel into FOLDER, with the license of each library that auditwheel took from the
conda environment PREFIX, and with where its source is.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

INTRODUCTION = """\
The libraries in ztfs.libs are conda-forge's builds of these packages. Each folder here has the
package's license, and the recipe and patches from which it was built. They are linked dynamically,
so you may replace any of them with your own build, under the same file name.
"""


def packages_by_file(prefix: Path) -> dict[str, dict[str, Any]]:
    packages = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    return {file: package for package in packages for file in package["files"]}


def add(package: dict[str, Any], prefix: Path, folder: Path) -> str:
    """Returns the package's paragraph of the list."""
    info = Path(package["extracted_package_dir"], "info")
    shutil.copytree(info / "licenses", folder / package["name"])
    for file in package["files"]:  # that of PCRE2 only points to this
        if re.search("/LICEN[CS]E", file):
            shutil.copy(prefix / file, folder / package["name"])
    shutil.copytree(info / "recipe", folder / package["name"] / "recipe")
    recipe = next(path for name in ("rendered_recipe.yaml", "meta.yaml")
                  if (path := info / "recipe" / name).exists())
    source = re.search(r"^\s*source:.*?(\w+://\S+)", recipe.read_text(), re.M | re.S)
    if not source:
        raise SystemExit(f"{recipe} names no source")
    return (f"{package['name']} {package['version']}\n"
            f"  license: {package['license']}\n  source: {source[1]}\n")


def main(wheel: str, prefix: str, out: str) -> None:
    owners = packages_by_file(Path(prefix))
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.check_call([sys.executable, "-m", "wheel", "unpack", "-d", scratch, wheel])
        root = next(Path(scratch).iterdir())
        # auditwheel has put a hash into each name.
        names = [re.sub(r"-[0-9a-f]{8}(?=\.)", "", path.name) for path in root.glob("ztfs.libs/*")]
        bundled = {owners[f"lib/{name}"]["name"]: owners[f"lib/{name}"] for name in names}
        folder = next(root.glob("*.dist-info")) / "licenses/bundled"
        paragraphs = [add(bundled[name], Path(prefix), folder) for name in sorted(bundled)]
        (folder / "README").write_text("\n".join([INTRODUCTION, *paragraphs]))
        Path(out).mkdir(parents=True, exist_ok=True)
        subprocess.check_call([sys.executable, "-m", "wheel", "pack", "-d", out, root])


if __name__ == "__main__":
    main(*sys.argv[1:])
