#!/usr/bin/env python3
"""usage: generate.py FOLDER    writes each conformance file there, and verdicts.tsv"""

import hashlib
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
import core_cases  # noqa: E402
import profile_cases  # noqa: E402


def generate(folder: Path) -> None:
    rows = [("file", "section", "fails_at", "says", "sha256")]
    for case in (*core_cases.cases(), *profile_cases.cases()):
        # Apart, since a reader may take any file in the folder for a missing shard.
        path = Path(case.name if case.section.startswith("7") or case.shards else "",
                    f"{case.name}.zt")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(case.data)
        for name, data in case.shards.items():
            (folder / path.with_name(f"{case.name}-{name}.zt")).write_bytes(data)
        digest = hashlib.sha256(b"".join([case.data, *case.shards.values()])).hexdigest()
        rows.append((str(path), case.section, case.fails_at, case.says, digest))
    assert len({row[0] for row in rows}) == len(rows), "two cases have one name"
    (folder / "verdicts.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    generate(Path(sys.argv[1]))
