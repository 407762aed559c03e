"""Exports every GGUF and safetensors model under a folder, and reads each back.

Usage: ZTFS=PROGRAM python3 round_trip.py FOLDER     in a Python that has gguf and safetensors

Each model is exported unchanged, and then with one more key, so that its files are laid out anew.
`ztfs diff` compares the tensors. So do the real libraries, with the keys, their order and their
types, wherever they can read the source. Nothing is written under FOLDER.
"""

import filecmp
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
import safetensors

ZTFS = os.environ.get("ZTFS", "ztfs")
ADDED = "round.trip"

Content = tuple[list[tuple[str, Any]], dict[str, Any]]


def ztfs(*args: object, check: bool = True) -> subprocess.CompletedProcess:
    done = subprocess.run([ZTFS, *map(str, args)], capture_output=True, timeout=120)
    assert done.returncode == 0 or not check, (done.stderr + done.stdout).decode(errors="replace")
    return done


def native(array: Any) -> bytes:
    return array.astype(array.dtype.newbyteorder("=")).tobytes()


def read_gguf(paths: list[Path]) -> Content:
    """The bytes of big-endian tensors change, so only `ztfs diff` compares those."""
    readers = [gguf.GGUFReader(path) for path in paths]
    keys = [(name, [native(part) for part in field.parts])
            for name, field in readers[0].fields.items()
            if not name.startswith(("GGUF.", "split."))]
    return keys, {
        tensor.name: (tensor.tensor_type, tensor.shape.tolist(),
                      tensor.data.tobytes() if reader.byte_order == "I" else None)
        for reader in readers for tensor in reader.tensors}


def read_safetensors(paths: list[Path]) -> Content:
    metadata, tensors = {}, {}
    for path in paths:
        with safetensors.safe_open(path, "numpy") as file:
            metadata |= file.metadata() or {}
        tensors |= {name: (tensor["dtype"], tensor["shape"], tensor["data"])
                    for name, tensor in safetensors.deserialize(path.read_bytes())}
    return sorted(metadata.items()), tensors


def read(kind: str, path: Path) -> Content:
    files = [path] if path.is_file() else sorted(
        file for file in path.rglob("*") if file.is_file() and file.suffix != ".json")
    return (read_gguf if kind == "gguf" else read_safetensors)(files)


def compare(before: Content, after: Content, skipped: set[str], added: set[str]) -> None:
    added = added - dict(before[0]).keys()
    assert added <= dict(after[0]).keys(), "the new key is missing"
    assert [key for key in after[0] if key[0] not in added] == before[0], "the keys differ"
    assert after[1].keys() == before[1].keys() - skipped, "the names differ"
    for name, (kind, shape, data) in after[1].items():
        assert before[1][name] in [(kind, shape, data), (kind, shape, None)], f"{name} differs"


def round_trip(source: Path, kind: str, skipped: set[str], scratch: Path) -> bool:
    """Returns whether the real library could judge it."""
    is_lone_shard = b"this shard alone" in ztfs("ls", source).stderr
    flags = ["--skip-unsupported"] if skipped or is_lone_shard else []
    ztfs("convert", *flags * is_lone_shard, source, f"{scratch}/same/")
    for copy in filter(Path.is_file, (scratch / "same").rglob("*")):
        original = source.parent / copy.relative_to(scratch / "same")
        assert filecmp.cmp(copy, original, shallow=False), f"{copy.name} is not the source"
    try:
        before = read(kind, scratch / "same")
    except Exception:  # each library raises many kinds
        before = None

    overlay = f"-ooverlay={scratch}/overlay.zt"
    ztfs("set", overlay, source, ADDED, "added")
    for name, added in ("anew/", {ADDED}), (f"one.{kind}", {ADDED, "format"} if kind != "gguf"
                                            else {ADDED}):
        ztfs("convert", overlay, *flags, source, f"{scratch}/{name}")
        output = scratch / name / (source.name if name == "anew/" else "")
        counts = ztfs("diff", source, output, check=False).stdout
        assert b" 0 changed, 0 only in A, 0 only in B" in counts, counts.decode()
        if before:
            compare(before, read(kind, scratch / name), skipped, added)
    return before is not None


def main(folder: str) -> int:
    judged = unjudged = failed = 0
    for path in sorted(Path(folder).absolute().rglob("*")):
        if not path.is_file() or path.name.endswith(".expect.json"):
            continue
        listed = ztfs("ls", "--json", "-oformats=gguf:safetensors", path, check=False)
        if listed.returncode != 0:
            continue
        about = json.loads(listed.stdout)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                real = round_trip(path, about["format"],
                                  {entry["name"] for entry in about["skipped"]}, Path(scratch))
                judged, unjudged = judged + real, unjudged + (not real)
            except Exception as fault:
                failed += 1
                print(f"FAIL {path}: {fault!r}")
    print(f"{judged} came back as the real libraries read them, {unjudged} that those cannot read "
          f"came back as ztfs reads them, {failed} failed")
    return 1 if failed or not judged else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
