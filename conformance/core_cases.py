"""Cases for the core specification: container, manifest, types, canonical form and shards."""

from collections.abc import Iterator
from typing import Any

import xxhash
from case import (ABSENT, DATA, Case, literal_frame, one, plain, setting, with_item, with_manifest,
                  with_object, with_part, with_root)
from fixtures import zt

CANONICAL = 65536


def refused(name: str, section: str, data: bytes, says: str) -> Case:
    return Case(name, section, data, "manifest", says)


def container() -> Iterator[Case]:
    good = plain()
    offset, length = 8192, len(good) - 8192 - 40
    hashed = xxhash.xxh3_64(good[offset:-40]).intdigest()
    empty = zt.encode({"objects": {}})
    empty_hash = xxhash.xxh3_64(empty).intdigest()
    yield Case("minimal", "2.1", good)
    yield Case("no-objects", "3.2", zt.build({}))
    yield Case("data-shard", "7.2", zt.MAGIC + zt.footer())
    yield Case("reserved-field-set", "2.3", plain(reserved=7))
    yield Case("padding-not-zero", "2.4", good[:100] + b"x" + good[101:])
    yield Case("footer-apart-from-manifest", "2.3", plain(gap=300))
    yield Case("coarse-alignment", "2.4", plain(align=3 * 4096))
    yield Case("appended", "2.5", zt.build({"new": zt.dense(b"abc")}, start=good))
    yield Case("append-under-way", "2.5", good + b"half of a blob" * 99 + good[-40:])
    yield refused("too-short", "2.1", zt.MAGIC + zt.footer()[1:], "truncated")
    yield refused("header-magic", "2.2", good[:4] + b"\n\n" + good[6:], "magic")
    yield refused("footer-magic", "2.2", good[:-1] + b"\r", "footer")
    yield refused("cut-short", "2.5", good[:5000], "truncated")
    yield refused("bytes-after-footer", "2.5", good + bytes(64), "ztfs repair")
    for version in (1, 3):
        yield refused(f"version-{version}", "2.3", plain(version=version), f"version {version}")
    for name, footer, says in (
            ("manifest-hash", (offset, length, hashed ^ 1), "hash"),
            ("manifest-reaches-footer", (offset, length + 1, hashed), "outside"),
            ("manifest-offset-overflows", (2**64 - 4096, 8192, hashed), "outside"),
            ("manifest-at-zero", (0, length, hashed), "misaligned"),
            ("manifest-over-1-gib", (offset, 2**30 + 1, hashed), "1 GiB"),
            ("data-shard-with-offset", (offset, 0, 0), "data shard"),
            ("data-shard-with-hash", (0, 0, hashed), "data shard")):
        yield refused(name, "3.6", good[:-40] + zt.footer(*footer), says)
    yield refused("manifest-misaligned", "2.4",
                  zt.MAGIC + bytes(4152) + empty + zt.footer(4160, len(empty), empty_hash),
                  "misaligned")


def blobs() -> Iterator[Case]:
    def placed(*blobs: list[int]) -> bytes:
        return zt.build({f"t{i}": zt.dense(bytes(3 * 4096), shape=[blob[1]], digest=None, blob=blob)
                         for i, blob in enumerate(blobs)})

    yield Case("blobs-identical", "2.4", placed([4096, 5000], [4096, 5000]))
    yield Case("blobs-adjacent", "2.4", placed([4096, 4096], [8192, 1]))
    yield Case("empty-blob-within-another", "2.4", placed([4096, 9000], [8192, 0], [4096, 0]))
    yield refused("blob-misaligned", "2.4", placed([4160, 8]), "misaligned")
    yield refused("blob-at-zero", "2.4", placed([0, 8]), "misaligned")
    yield refused("empty-blob-misaligned", "2.4", placed([4097, 0]), "misaligned")
    yield refused("blob-past-the-end", "2.4", placed([20480, 8]), "outside")
    yield refused("empty-blob-past-the-end", "2.4", placed([20480, 0]), "outside")
    yield refused("blob-end-overflows", "2.4", placed([8192, 2**64 - 4096]), "outside")
    to_footer = len(placed([16384, 100])) - 40 - 16384
    yield refused("blob-reaches-footer", "2.4", placed([16384, to_footer + 1]), "outside")
    yield refused("blobs-overlap", "2.4", placed([4096, 4097], [8192, 8]), "overlap")
    yield refused("blob-is-a-prefix", "2.4", placed([4096, 8], [4096, 9]), "overlap")
    yield refused("blobs-overlap-around-an-empty-one", "2.4",
                  placed([4096, 9000], [8192, 0], [12288, 8]), "overlap")
    yield refused("blob-overlaps-manifest", "2.4", placed([16384, 8]), "overlap")


def nested(levels: int) -> Any:
    return [nested(levels - 1)] if levels else 0


def cbor() -> Iterator[Case]:
    yield Case("attributes-of-every-type", "3.1", plain(attributes={
        "int": [0, 2**64 - 1, -2**64], "float": [0.5, 1e10, 0.1, float("inf"), float("nan")],
        "text": "é\0", "bytes": b"\xff", "others": [True, False, None], "map": {1: 2, "": {}}}))
    yield Case("nesting-at-the-limit", "3.1", plain(attributes={"a": nested(30)}))
    yield refused("nesting-past-the-limit", "3.1", plain(attributes={"a": nested(31)}), "nesting")
    for name, item, says in (
            ("long-integer", "1817", "shortest"), ("long-length", "780161", "shortest"),
            ("indefinite-array", "9f00ff", "indefinite"),
            ("indefinite-text", "7f6161ff", "indefinite"),
            ("unsorted-keys", "a2616200616100", "unsorted"),
            ("keys-in-text-order", "a262616100616200", "unsorted"),
            ("duplicate-key", "a2616100616100", "duplicate"),
            ("wide-float", "fa3f800000", "shortest"),
            ("wide-double", "fb40f86a0000000000", "shortest"),
            ("nan-with-payload", "f97e01", "deterministic"),
            ("wide-nan", "fa7fc00000", "deterministic"),
            ("tag", "c24101", "tags"), ("undefined", "f7", "simple"),
            ("bad-utf-8", "61ff", "UTF-8")):
        yield refused(f"cbor-{name}", "3.1", with_item(bytes.fromhex(item)), says)
    empty = zt.encode({"objects": {}})
    yield refused("cbor-trailing-bytes", "3.1", with_manifest(empty + b"\0"), "trailing")
    yield refused("cbor-cut-short", "3.1", with_manifest(empty[:-1]), "ends within")
    yield refused("root-not-a-map", "3.1", with_manifest(zt.encode(["objects", {}])), "not a map")


def schema() -> Iterator[Case]:
    for level, build in (("root", with_root), ("object", with_object), ("part", with_part)):
        yield Case(f"unknown-key-in-{level}", "3.1", build("future", {"a": [1]}))
        yield Case(f"integer-key-in-{level}", "3.1", build(7, 8))
    for level, build in (("file", with_root), ("object", with_object)):
        yield refused(f"{level}-attributes-not-a-map", "3.1", build("attributes", []), "map")
        yield refused(f"{level}-attribute-key-not-text", "3.1", build("attributes", {1: 2}), "text")
    for build, section, wrong in (
            (with_root, "3.2", {"objects": []}),
            (with_object, "3.3", {"shape": 6, "layout": 1, "parts": []}),
            (with_part, "3.4", {"dtype": 1, "blob": {4096: 24}})):
        for key, value in wrong.items():
            yield refused(f"{key}-missing", section, build(key, ABSENT), f"'{key}'")
            yield refused(f"{key}-of-wrong-kind", section, build(key, value), f"'{key}' must")
    for key in ("type", "digest", "encoding", "shard"):
        yield refused(f"{key}-not-text", "3.4", with_part(key, 1), f"'{key}' must be text")
    yield refused("object-not-a-map", "3.3", with_root("objects", {"w": 1}), "not a map")
    yield refused("part-not-a-map", "3.4", with_object("parts", {"data": 1}), "not a map")
    yield refused("parts-empty", "3.3", one(zt.tensor("acme.x/1", [1])), "no parts")
    yield refused("blob-of-one", "3.4", with_part("blob", [4096]), "'blob'")
    yield refused("blob-of-three", "3.4", with_part("blob", [4096, 24, 0]), "'blob'")
    yield refused("blob-negative", "3.4", with_part("blob", [4096, -24]), "'blob'")
    yield refused("encoding-alone", "3.4", with_part("encoding", zt.SEEKABLE), "decoded_length")
    yield refused("decoded-length-alone", "3.4", with_part("decoded_length", 24), "encoding")

    yield Case("scalar", "3.3", one(zt.dense(DATA[:4], "f32", [])))
    yield Case("no-elements", "3.3", one(zt.dense(b"", "f32", [2**40, 0])))
    yield Case("rank-64", "3.3", with_object("shape", [1] * 63 + [6]))
    yield refused("rank-65", "3.3", with_object("shape", [1] * 64 + [6]), "rank 65")
    yield refused("shape-negative", "3.3", with_object("shape", [-2, -3]), "negative")
    yield refused("shape-float", "3.3", with_object("shape", [6.0]), "float")
    yield refused("shape-overflows", "3.3",
                  one(zt.tensor("acme.x/1", [2**32, 2**32], data=zt.part(b""))), "overflows")


def names() -> Iterator[Case]:
    def files(name: Any) -> dict[str, bytes]:
        stored = {"dtype": "u8", "blob": [4096, 1]}
        return {"object": with_root("objects", {name: zt.tensor("dense", [1], data=stored)}),
                "part": with_root("objects", {"w": {**zt.tensor("acme.x/1", []),
                                                    "parts": {name: stored}}}),
                "attribute": plain(attributes={name: 1})}

    for label, name in (("1024-bytes", "é" * 512), ("not-nfc", "e\u0301"), ("odd", "../\n\x1b")):
        for kind, data in files(name).items():
            yield Case(f"{kind}-name-{label}", "3.5", data)
    for label, name, says in (("empty", "", "empty"), ("1025-bytes", "é" * 512 + "x", "1024"),
                              ("with-nul", "a\0b", "NUL"), ("as-bytes", b"w", "not text")):
        for kind, data in files(name).items():
            yield refused(f"{kind}-name-{label}", "3.5", data, says)


def types() -> Iterator[Case]:
    yield Case("every-dtype", "4.1", zt.build({name: zt.dense(DATA, name) for name in zt.WIDTHS}))
    yield Case("logical-types", "A", zt.build({
        "bool": zt.dense(b"\0\1" * 9, type="bool"), "f8": zt.dense(DATA, type="f8_e5m2"),
        "f4-even": zt.dense(b"\xff", shape=[2], type="f4_e2m1"),
        "f4-odd": zt.dense(b"\xff\x0f", shape=[3], type="f4_e2m1"),
        "complex": zt.dense(DATA, "f32", [3], type="complex64")}))
    yield Case("unknown-type", "4.2", one(zt.dense(DATA, shape=[32], type="acme.f6")))
    yield Case("unknown-layout", "5.2",
               one(zt.tensor("acme.x/1", [9], a=zt.part(DATA), bb=zt.part(b"x"))))
    yield refused("unknown-dtype", "4.1", with_part("dtype", "float32"), "unknown dtype")
    yield refused("bool-as-dtype", "4.1", one(zt.dense(b"\1", dtype="u8"), edit=setting(
        "objects", "w", "parts", "data", "dtype", value="bool")), "unknown dtype")
    yield refused("type-on-wrong-dtype", "4.2", with_part("type", "bool"), "needs dtype u8")
    yield refused("dense-too-long", "5.1", with_object("shape", [5]), "need 20")
    yield refused("dense-too-short", "5.1", with_object("shape", [7]), "need 28")
    yield refused("dense-size-overflows", "5.1", with_object("shape", [2**62 + 6]), "overflows")
    yield refused("dense-complex-size", "5.1", with_part("type", "complex64"), "need 48")
    yield refused("dense-f4-size", "5.1", one(zt.dense(b"\0\0", type="f4_e2m1")), "need 1")
    yield refused("dense-decoded-size", "5.1",
                  one(zt.dense(DATA, encoding="acme.z/1", decoded_length=25)), "need 24")
    yield refused("dense-wrong-role", "5.1",
                  one(zt.tensor("dense", [24], x=zt.part(DATA))), "'data'")
    yield refused("dense-extra-part", "5.1",
                  one(zt.tensor("dense", [24], data=zt.part(DATA), x=zt.part(DATA))), "no part 'x'")
    yield Case("bool-of-two", "A", one(zt.dense(bytes(21) + b"\2\0\0", type="bool")),
               "data", "element 21 is 2")
    yield Case("f4-spare-nibble", "A", one(zt.dense(b"\0\x10", shape=[3], type="f4_e2m1")),
               "data", "nibble")
    yield Case("unknown-encoding", "5.3",
               one(zt.dense(DATA, shape=[99], digest=None, encoding="acme.z/1", decoded_length=99)),
               "data", "unknown encoding")


def digests() -> Iterator[Case]:
    yield Case("digest-absent", "3.4", with_part("digest", ABSENT))
    yield Case("digest-sha256", "3.4", with_part("digest", zt.digest_of(DATA, "sha256")))
    yield Case("digest-of-unknown-kind", "3.4", with_part("digest", "blake3:00ff"))
    for name, digest in (("upper-case", zt.digest_of(DATA).upper()), ("no-colon", "xxh3"),
                         ("no-algorithm", ":00"), ("no-digits", "xxh3:"), ("not-hex", "acme:0g")):
        yield refused(f"digest-{name}", "3.4", with_part("digest", digest), "ALGORITHM:HEX")
    yield Case("digest-too-short", "3.4", with_part("digest", "xxh3:00"), "manifest", "length")
    for kind in ("xxh3", "sha256"):
        yield Case(f"{kind}-mismatch", "6.1", with_part("digest", zt.digest_of(b"", kind)),
                   "data", "digest mismatch")


def canonical_form() -> Iterator[Case]:
    def deviant(name: str, data: bytes, says: str, **shards: bytes) -> Case:
        return Case(f"uncanonical-{name}", "6.3", data, "canonical", says, shards)

    def aligned(objects: zt.Fields, **options: Any) -> bytes:
        return zt.build(objects, align=CANONICAL, **options)

    def blob_of(name: str, offset: int, length: int) -> Any:
        return setting("objects", name, "parts", "data", "blob", value=[offset, length])

    a, b, empty = zt.dense(b"a"), zt.dense(b"b"), zt.dense(b"")
    good = aligned({"a": a})
    yield Case("canonical", "6.3", aligned({"aa": a, "b": empty, "c": b, "d": a, "é": empty}))
    yield Case("canonical-without-objects", "6.3", aligned({}))
    yield deviant("alignment", plain(), "instead of 65536")
    yield deviant("appended", aligned({"a": a}, start=good), "instead of 65536")
    yield deviant("unreferenced-blob", aligned({"a": a, "b": b}, edit=setting(
        "objects", "b", value=ABSENT)), "the manifest")
    yield deviant("order", aligned({"a": a, "b": b}, edit=lambda manifest: manifest.update(
        objects={"b": manifest["objects"]["a"], "a": manifest["objects"]["b"]})), "tensor 'a'")
    twice = aligned({"a": a, "b": zt.dense(b"b", digest=zt.digest_of(b"a"))})
    yield deviant("not-shared", twice[:2 * CANONICAL] + b"a" + twice[2 * CANONICAL + 1:], "twice")
    yield deviant("empty-not-shared", aligned({"a": empty, "b": b, "c": empty},
                                              edit=blob_of("c", 2 * CANONICAL, 0)), "empty blob")
    yield deviant("padding", good[:70000] + b"x" + good[70001:], "padding")
    yield deviant("gap-before-footer", aligned({"a": a}, gap=1), "footer")
    yield deviant("reserved-field", aligned({"a": a}, reserved=1), "reserved")
    yield deviant("no-digest", aligned({"a": zt.dense(b"a", digest=None)}), "xxh3")
    yield deviant("sha256", aligned({"a": zt.dense(b"a", digest="sha256")}), "xxh3")
    yield deviant("encoded", aligned({"a": zt.dense(
        b"a", encoding=zt.SEEKABLE, decoded_length=1,
        stored=zt.seekable([b"a"], compress=literal_frame))}), "encoded")
    yield deviant("name", aligned({"e\u0301": a}), "NFC")
    yield deviant("role", aligned({"a": zt.tensor("acme.x/1", [], **{"e\u0301": zt.part(b"a")})}),
                  "NFC")
    yield deviant("attribute", aligned({"a": a}, attributes={"e\u0301": 1}), "NFC")
    root, shards = zt.build_family({"a": zt.dense(b"a", shard="s")}, align=CANONICAL)
    yield deviant("sharded", root, "shard table", **shards)


def shards() -> Iterator[Case]:
    def family(name: str, fails_at: str = "-", says: str = "-", shard: str = "s",
               **options: Any) -> Case:
        objects = {"a": zt.dense(DATA, shard=shard), "b": zt.dense(b"b", shard=shard),
                   "local": zt.dense(b"local")}
        root, files = zt.build_family(objects, **options)
        return Case(f"shard-{name}", "7.1", root, fails_at, says,
                    {} if fails_at == "manifest" else files)

    def wrong(name: str, says: str, *path: Any, value: Any) -> Case:
        return family(name, "manifest", says, edit=setting(*path, value=value))

    def replaced(name: str, data: bytes | None, fails_at: str, says: str) -> Case:
        case = family(name, fails_at, says)
        case.section, case.shards = "7.3", {"s": data} if data else {}
        return case

    yield family("by-xxh3")
    yield family("by-sha256", shard_digest="sha256")
    yield family("name-of-64-bytes", shard="-aZ0._" + "x" * 58)
    yield family("unknown-key", edit=setting("shards", "s", "future", value=1))
    for label, name in (("empty", ""), ("of-65-bytes", "x" * 65), ("with-leading-dot", ".s"),
                        ("with-slash", "a/b"), ("not-ascii", "é")):
        yield family(f"name-{label}", "manifest", "bad shard name", shard=name)
    entry = {"size": 48, "digest": zt.digest_of(b"")}
    part = ("objects", "b", "parts", "data")
    yield wrong("name-not-text", "not text", "shards", 1, value=entry)
    yield wrong("table-not-a-map", "'shards' must", "shards", value=[])
    yield wrong("entry-not-a-map", "not a map", "shards", "s", value=1)
    yield wrong("table-missing", "not in the shard table", "shards", value=ABSENT)
    yield wrong("not-in-table", "not in the shard table", *part, "shard", value="t")
    yield wrong("without-size", "'size'", "shards", "s", "size", value=ABSENT)
    yield wrong("without-digest", "'digest'", "shards", "s", "digest", value=ABSENT)
    yield wrong("smaller-than-any-file", "as small", "shards", "s", "size", value=47)
    yield wrong("blob-reaches-footer", "outside", "shards", "s", "size", value=8192 + 40)
    yield wrong("blobs-overlap", "overlap", *part, "blob", value=[4096, 1])

    good = family("good").shards["s"]
    yield replaced("missing", None, "open", "missing")
    yield replaced("cut-short", good[:5000], "open", "truncated")
    yield replaced("grown", good + zt.footer(), "open", "grown")
    yield replaced("header-magic", b"x" + good[1:], "open", "not a .zt")
    yield replaced("footer-magic", good[:-1] + b"x", "open", "footer")
    yield replaced("version", good[:-40] + zt.footer(version=3), "open", "version 3")
    yield replaced("digest-mismatch", good[:99] + b"x" + good[100:], "deep", "digest mismatch")

    base = plain()
    yield Case("shard-with-a-manifest", "7.2", zt.build({}, edit=lambda manifest: manifest.update(
        shards={"base": {"size": len(base), "digest": zt.digest_of(base)}},
        objects={"w": zt.tensor("dense", [24], data={
            "dtype": "u8", "shard": "base", "blob": [4096, 24]})})), shards={"base": base})


def cases() -> Iterator[Case]:
    for group in (container, blobs, cbor, schema, names, types, digests, canonical_form, shards):
        yield from group()
