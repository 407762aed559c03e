"""What a conformance case is, and the pieces that cases are made of."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import xxhash
from fixtures import zt

DATA = bytes(range(24))
ABSENT = object()


@dataclass
class Case:
    name: str
    section: str  # of the specification, or the profile
    data: bytes
    fails_at: str = "-"  # the first stage that must refuse it
    says: str = "-"  # words in the refusal that ztfs gives
    shards: dict[str, bytes] = field(default_factory=dict)


def changed(fields: zt.Fields, **changes: Any) -> zt.Fields:
    return {key: value for key, value in {**fields, **changes}.items() if value is not ABSENT}


def one(entry: zt.Fields, **options: Any) -> bytes:
    """A file of one object."""
    return zt.build({"w": entry}, **options)


def plain(**options: Any) -> bytes:
    return one(zt.dense(DATA, "f32", [2, 3]), **options)


def setting(*path: Any, value: Any) -> Callable[[zt.Fields], None]:
    """An edit that sets or removes one value of a manifest."""
    def edit(manifest: zt.Fields) -> None:
        for key in path[:-1]:
            manifest = manifest[key]
        if value is ABSENT:
            del manifest[path[-1]]
        else:
            manifest[path[-1]] = value
    return edit


def with_root(key: Any, value: Any) -> bytes:
    return plain(edit=setting(key, value=value))


def with_object(key: Any, value: Any) -> bytes:
    return plain(edit=setting("objects", "w", key, value=value))


def with_part(key: Any, value: Any) -> bytes:
    return plain(edit=setting("objects", "w", "parts", "data", key, value=value))


def with_manifest(text: bytes) -> bytes:
    return zt.Heap().seal(text)


def with_item(item: bytes) -> bytes:
    """A manifest with no objects, and these bytes as the value of an unknown key."""
    return with_manifest(b"\xa2\x61x" + item + b"\x67objects\xa0")


def literal_frame(content: bytes, checksum: bool = True) -> bytes:
    """A zstd frame of uncompressed blocks, so that no compressor's version shapes the corpus."""
    blocks = zt.split(content, 1 << 17) or [b""]
    frame = struct.pack("<IBB", 0xFD2FB528, 4 * checksum, 7 << 3)
    for number, block in enumerate(blocks, 1):
        repeats = len(set(block)) == 1
        header = len(block) << 3 | repeats << 1 | (number == len(blocks))
        frame += header.to_bytes(3, "little") + (block[:1] if repeats else block)
    return frame + xxhash.xxh64(content).digest()[:3:-1] * checksum
