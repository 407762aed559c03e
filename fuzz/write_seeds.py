"""usage: write_seeds.py TARGET FOLDER    writes the seeds of one fuzz target"""

import runpy
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main(target: str, folder: str) -> None:
    sys.path += [str(HERE.parent / "tests"), str(HERE.parent / "conformance")]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in runpy.run_path(str(HERE / "seeds" / f"{target}.py"))["seeds"]().items():
        Path(folder, "seed-" + name.replace("/", "-")).write_bytes(content)


if __name__ == "__main__":
    main(*sys.argv[1:])
