"""Histories in the form that fuzz/history.c takes: with records, samples and a model's files."""

import struct
from typing import Any

import xxhash

from fixtures import zt

SOURCE = struct.pack("<Q", 56) + b'{"w":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}}   old!'


def entry(layout: str, **more: Any) -> dict[str, Any]:
    return {"shape": [4], "layout": layout, "parts": {"data": {"dtype": "u8", "blob": [4096, 4]}},
            **more}


def series(records: list[dict[str, Any]]) -> bytes:
    file = [len(SOURCE), "xxh3:" + xxhash.xxh3_64_hexdigest(SOURCE)]
    sample = [0, len(SOURCE) - 4, 4, xxhash.xxh3_64_intdigest(b"old!" * 3)]
    objects = [("w", entry("dense", **{"ztfs.replaces": sample})),
               ("ztfs.file/config.json", entry("ztfs.file/1")),
               ("ztfs.file/a/b", entry("ztfs.file/1", attributes={"removed": True}))]
    manifests = [zt.encode({
        "objects": dict(objects[:number + 1]), "attributes": {"step": number},
        "ztfs.overlay": {"version": 3, "windows": 128, "files": [file]},
        "ztfs.generation": {"offset": 8192 * (number + 1), "time": 1, **record}})
        for number, record in enumerate(records)]
    return b"".join(struct.pack("<H", len(manifest)) + manifest for manifest in manifests)


def seeds() -> dict[str, bytes]:
    return {"compacted": series([{"number": 7}, {}, {}]),
            "retracted": series([{}, {}, {"retracts": True}, {}])}
