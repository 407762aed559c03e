"""The conformance cases, in the compact form that fuzz/zt.c takes."""

import struct

import core_cases
import profile_cases
from fixtures import zt


def compact(file: bytes) -> bytes:
    offset, length = struct.unpack_from("<QQ", file, len(file) - 40)
    pages = zt.split(file[4096:offset], 4096)
    if any(page[256:].strip(b"\0") for page in pages):
        blobs = b"".join(pages).rstrip(b"\0")
        head = len(blobs) | 0x8000
    else:
        blobs = b"".join(page[:256] for page in pages)
        head = len(blobs)
    return struct.pack("<H", head & 0xFFFF) + blobs + file[offset:offset + length]


def seeds() -> dict[str, bytes]:
    files = {case.name: case.data for case in (*core_cases.cases(), *profile_cases.cases())}
    files["compressed"] = zt.build({"w": zt.dense(bytes(range(200)) * 300, frame=9000)})
    files["compressed-coo"] = zt.build({"w": zt.coo([9, 9], [(5, 1), (2, 7)], frame=5)})
    return {"data-shard": files.pop("data-shard"),
            **{name: compact(file) for name, file in files.items() if len(file) > 4096}}
