#!/usr/bin/env python3
"""A minimal reader of .zt v2 that shares no code with ztfs, and needs only CBOR and XXH3.

It applies the rules of the container, the manifest and the dense layout. Other layouts come back
as raw parts. An encoded part has `stored` bytes but no `data`, unless `decoders` knows it.
"""

import hashlib
import math
import re
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cbor2
import xxhash

MAGIC = b"\x89ZT2\r\n\x1a\n"
BITS = {"bf16": 16, "i8": 8, "u8": 8, **{f"{kind}{n}": n for kind in "fiu" for n in (16, 32, 64)}}
TYPES = {"bool": ("u8", 8), "f4_e2m1": ("u8", 4), "complex64": ("f32", 64),
         "complex128": ("f64", 128),
         **{f"f8_{kind}": ("u8", 8) for kind in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0")}}
HASHES = {"xxh3": xxhash.xxh3_64, "sha256": hashlib.sha256}


class Invalid(Exception):
    """The file breaks a rule of the specification."""


def require(holds: object, rule: str) -> None:
    if not holds:
        raise Invalid(rule)


def encode(value: Any, depth: int = 0) -> bytes:
    """The one encoding that the format allows for a value."""
    require(depth <= 32, "nesting")
    if isinstance(value, dict):
        items = sorted(encode(k, depth + 1) + encode(v, depth + 1) for k, v in value.items())
    elif isinstance(value, (list, tuple)):
        items = [encode(item, depth + 1) for item in value]
    else:
        require(value is None or isinstance(value, (int, float, str, bytes)), "CBOR type")
        require(not isinstance(value, int) or -2**64 <= value < 2**64, "CBOR tag")
        return cbor2.dumps(value, canonical=True)
    head, major = cbor2.dumps(len(items)), 0xA0 if isinstance(value, dict) else 0x80
    return bytes([head[0] | major]) + head[1:] + b"".join(items)


def named(entries: dict[str, Any]) -> dict[str, Any]:
    for name in entries.keys():
        require(0 < len(name.encode()) <= 1024 and "\0" not in name, "name")
    return entries


def read_footer(data: bytes) -> tuple[int, int, int]:
    require(len(data) >= 48 and data[:8] == data[-8:] == MAGIC, "magic")
    offset, length, hashed, version = struct.unpack_from("<QQQI", data, len(data) - 40)
    require(version == 2, "version")
    return offset, length, hashed


def read_blob(file: bytes, offset: int, length: int) -> bytes:
    require(offset >= 4096 and offset % 4096 == 0, "blob alignment")
    require(0 <= length <= len(file) - 40 - offset, "blob bounds")
    return file[offset:offset + length]


def check_digest(digest: str, data: bytes | None) -> None:
    require(re.fullmatch("[a-z0-9]+:[0-9a-f]+", digest), "digest syntax")
    algorithm, value = digest.split(":")
    if data is not None and algorithm in HASHES:
        require(HASHES[algorithm](data).hexdigest() == value, "digest")


def read_object(entry: dict[str, Any], files: dict[Any, bytes], decoders: dict[str, Any]) -> None:
    shape, parts = entry["shape"], named(entry["parts"])
    require(type(shape) is list and all(type(size) is int and size >= 0 for size in shape), "shape")
    require(len(shape) <= 64 and math.prod(shape) < 2**64 and parts, "rank, overflow or no parts")
    require(type(entry["layout"]) is str, "layout")
    require(entry["layout"] != "dense" or list(parts) == ["data"], "dense parts")
    named(entry.get("attributes", {}))
    for part in parts.values():
        require(part["dtype"] in BITS and type(part.get("type", "")) is str, "dtype")
        require(("encoding" in part) == ("decoded_length" in part), "decoded_length")
        require(type(part.get("encoding", "")) is str, "encoding")
        dtype, bits = TYPES.get(part.get("type"), (part["dtype"], BITS[part["dtype"]]))
        require(part["dtype"] == dtype, "the dtype of a logical type")
        stored = part["stored"] = read_blob(files[part.get("shard")], *part["blob"])
        size = part.get("decoded_length", len(stored))
        if entry["layout"] == "dense" and part.get("type", "bool") in TYPES:
            require(size == (math.prod(shape) * bits + 7) // 8, "dense size")
        if part.get("encoding") in decoders:
            part["data"] = decoders[part.get("encoding")](stored)
            require(len(part["data"]) == size, "decoded size")
        if "digest" in part:
            check_digest(part["digest"], part.get("data"))


def read_model(path: Path, decoders: dict[Any, Any]) -> dict[str, Any]:
    files: dict[Any, bytes] = {None: path.read_bytes()}
    offset, length, hashed = read_footer(files[None])
    if (offset, length, hashed) == (0, 0, 0):
        return {"objects": {}}
    text = read_blob(files[None], offset, length)
    require(length <= 1 << 30 and xxhash.xxh3_64(text).intdigest() == hashed, "manifest hash")
    manifest = cbor2.loads(text)
    require(encode(manifest) == text, "deterministic CBOR")
    named(manifest.get("attributes", {}))
    for name, shard in manifest.get("shards", {}).items():
        require(re.fullmatch(r"(?!\.)[A-Za-z0-9._-]{1,64}", name), "shard name")
        files[name] = path.with_name(f"{path.stem}-{name}.zt").read_bytes()
        read_footer(files[name])
        require(len(files[name]) == shard["size"], "shard size")
        check_digest(shard["digest"], files[name])
    blobs = {("", offset, length)}
    for entry in named(manifest["objects"]).values():
        read_object(entry, files, decoders)
        blobs |= {(p.get("shard", ""), *p["blob"]) for p in entry["parts"].values() if p["blob"][1]}
    pairs = zip(sorted(blobs), sorted(blobs)[1:])
    require(all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in pairs), "overlap")
    return manifest


def read_manifest(path: str | Path,
                  decoders: dict[str, Callable[[bytes], bytes]] | None = None) -> dict[str, Any]:
    """The manifest, in which each part also has its bytes. Raises Invalid."""
    try:
        return read_model(Path(path), {None: bytes, **(decoders or {})})
    except (AttributeError, FileNotFoundError, KeyError, TypeError, ValueError,
            cbor2.CBORError) as error:
        raise Invalid(f"malformed: {error!r}") from error


def read(path: str | Path,
         decoders: dict[str, Callable[[bytes], bytes]] | None = None) -> dict[str, Any]:
    """Each object by name: `read(path)["w"]["parts"]["data"]["data"]` is a tensor's bytes."""
    return read_manifest(path, decoders)["objects"]


if __name__ == "__main__":
    for tensor_name, tensor in sorted(read(sys.argv[1]).items()):
        print(ascii(tensor_name), tensor["layout"], tensor["shape"], *sorted(tensor["parts"]))
