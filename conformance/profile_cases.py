"""Cases for the registered layout and encoding profiles."""

from collections.abc import Callable, Iterator
from typing import Any

from case import ABSENT, DATA, Case, changed, literal_frame, one
from fixtures import zt


def zeros(count: int, dtype: str = "u8", **fields: Any) -> zt.Fields:
    return zt.part(bytes(count * zt.WIDTHS[dtype]), dtype, **fields)


def variants(profile: str, prefix: str, base: zt.Fields) -> Callable[..., Case]:
    """Makes cases from `base`. A keyword replaces its shape, an attribute or a part."""
    def variant(name: str, says: str = "-", stage: str = "manifest", **changes: Any) -> Case:
        entry = changed(base, shape=changes.pop("shape", base["shape"]))
        roles = {"data", "scales", "zeros", "values", "indices", "indptr", "coords", "extra"}
        entry["parts"] = changed(base["parts"], **{k: changes[k] for k in changes if k in roles})
        entry["attributes"] = changed(base.get("attributes", {}),
                                      **{k: changes[k] for k in changes if k not in roles})
        return Case(f"{prefix}-{name}", profile, one(entry), "-" if says == "-" else stage, says)
    return variant


def indices(*values: int, dtype: str = "u32", **fields: Any) -> zt.Fields:
    return zt.part(zt.integers(values, dtype), dtype, **fields)


def csr() -> Iterator[Case]:
    case = variants("zt.sparse_csr/1", "csr", zt.csr([3, 4], [0, 2, 2, 3], [1, 3, 0]))
    yield case("u32")
    yield case("u64", indices=indices(1, 3, 0, dtype="u64"),
               indptr=indices(0, 2, 2, 3, dtype="u64"))
    yield case("without-values", values=zeros(0), indices=indices(), indptr=indices(0, 0, 0, 0))
    yield case("f4-values", values=zeros(2, type="f4_e2m1"))
    yield case("rank-3", "rank 2", shape=[3, 4, 1])
    yield case("part-missing", "'indptr'", indptr=ABSENT)
    yield case("part-extra", "'extra'", extra=zeros(1))
    yield case("indices-signed", "plain u32", indices=indices(1, 3, 0, dtype="i32"))
    yield case("indices-typed", "plain u32", indices=indices(1, 3, 0, type="acme.index"))
    yield case("indices-ragged", "multiple", indices=zt.part(bytes(13), "u32"))
    yield case("indptr-dtype", "dtype of 'indices'", indptr=indices(0, 2, 2, 3, dtype="u64"))
    yield case("indptr-typed", "dtype of 'indices'", indptr=indices(0, 2, 2, 3, type="acme.index"))
    yield case("indptr-size", "need 16", indptr=indices(0, 2, 3))
    yield case("indptr-size-overflows", "overflows", shape=[2**64 - 1, 1], indptr=indices())
    yield case("values-size", "need 12", values=zeros(4, "f32"))
    yield case("indptr-start", "start at 0", "data", indptr=indices(1, 2, 2, 3))
    yield case("indptr-decreases", "decreases", "data", indptr=indices(0, 2, 1, 3))
    yield case("indptr-ends-early", "reaches 2", "data", indptr=indices(0, 2, 2, 2))
    yield case("indptr-ends-late", "reaches 4", "data", indptr=indices(0, 2, 2, 4))
    yield case("column-repeats", "increasing", "data", indices=indices(1, 1, 0))
    yield case("column-decreases", "increasing", "data", indices=indices(3, 1, 0))
    yield case("column-too-large", "column 4", "data", indices=indices(1, 4, 0))
    yield case("f4-spare-nibble", "nibble", "data", values=zt.part(b"\0\x10", type="f4_e2m1"))


def coo() -> Iterator[Case]:
    case = variants("zt.sparse_coo/1", "coo", zt.coo([3, 4], [(0, 1), (0, 3), (2, 0)]))
    yield case("sorted")
    yield case("unsorted", coords=indices(2, 0, 0, 0, 3, 1, dtype="u64"))
    yield case("without-values", values=zeros(0), coords=indices())
    yield case("rank-0", "rank 1", shape=[])
    yield case("part-missing", "'values'", values=ABSENT)
    yield case("part-extra", "'extra'", extra=zeros(1))
    yield case("coords-narrow", "plain u32", coords=indices(0, 0, 2, 1, 3, 0, dtype="u16"))
    yield case("coords-typed", "plain u32", coords=indices(0, 0, 2, 1, 3, 0, type="acme.index"))
    yield case("coords-ragged", "multiple", coords=indices(0, 0, 2, 1, 3, 0, 0))
    yield case("values-size", "need 12", values=zeros(2, "f32"))
    yield case("row-too-large", "axis 0", "data", coords=indices(0, 0, 3, 1, 3, 0))
    yield case("column-too-large", "axis 1", "data", coords=indices(0, 0, 2, 1, 4, 0))
    yield case("repeat-adjacent", "repeats", "data", coords=indices(0, 0, 2, 1, 1, 0))
    yield case("repeat-apart", "repeats", "data", coords=indices(2, 0, 2, 1, 3, 1))
    yield case("f4-spare-nibble", "nibble", "data", values=zt.part(b"\0\x10", type="f4_e2m1"))


def gguf() -> Iterator[Case]:
    case = variants("gguf.*/1", "gguf", zt.tensor(
        "gguf.q8_0/1", [2, 32], {"elems_per_block": 32, "block_bytes": 34}, data=zeros(68)))
    yield case("blocks")
    yield case("part-extra", "'extra'", extra=zeros(1))
    yield case("dtype", "plain u8", data=zeros(68, "i8"))
    yield case("typed", "plain u8", data=zeros(68, type="f8_e5m2"))
    for key in ("elems_per_block", "block_bytes"):
        yield case(f"{key}-missing", key, **{key: ABSENT})
        yield case(f"{key}-zero", "at least 1", **{key: 0})
    yield case("partial-block", "fill blocks", shape=[2, 33])
    yield case("size", "need 68", data=zeros(69))
    yield case("size-overflows", "overflows", block_bytes=2**63 + 34)


def mx() -> Iterator[Case]:
    case = variants("zt.mx/1", "mx", zt.tensor(
        "zt.mx/1", [3, 32], {"block_size": 32, "scale_form": "e8m0_exponent"},
        data=zeros(48, type="f4_e2m1"), scales=zeros(3, type="f8_e8m0")))
    yield case("f4")
    yield case("f8-on-axis-0", shape=[32, 3], axis=0, data=zeros(96, type="f8_e4m3fn"))
    yield case("i8", data=zeros(96, "i8"))
    yield case("unknown-element", data=zeros(72, type="acme.f6"))
    yield case("part-missing", "'scales'", scales=ABSENT)
    yield case("element-u8", "part 'data'", data=zeros(96))
    yield case("element-bool", "part 'data'", data=zeros(96, type="bool"))
    yield case("scales-untyped", "f8_e8m0", scales=zeros(3))
    yield case("scale-form-missing", "scale_form", scale_form=ABSENT)
    yield case("scale-form-other", "e8m0_exponent", scale_form="f32_factors")
    yield case("block-size-missing", "block_size", block_size=ABSENT)
    yield case("block-size-1", "at least 2", block_size=1)
    yield case("block-spans-rows", "divide", block_size=48)
    yield case("axis-too-large", "rank", axis=2)
    yield case("scalar", "rank", shape=[])
    yield case("data-size", "need 48", data=zeros(96, type="f4_e2m1"))
    yield case("scales-size", "need 3", scales=zeros(4, type="f8_e8m0"))


def quant_group() -> Iterator[Case]:
    packing = {"word": "u32", "order": "lsb_first", "per_word": 8}
    attributes = {"bits": 4, "group_size": 16, "axis": 1, "packing": packing,
                  "scale_form": "f32_factors",
                  "zero_point": {"form": "tensor", "packing": "same_as_data"}}
    case = variants("zt.quant_group/1", "quant", zt.tensor(
        "zt.quant_group/1", [4, 32], attributes,
        data=zeros(16, "u32"), scales=zeros(8, "f16"), zeros=zeros(1, "u32")))
    plain, none = {"form": "tensor", "packing": "plain"}, {"form": "none"}
    yield case("packed-zeros")
    yield case("plain-zeros", zero_point=plain, zeros=zeros(8, "f16"), scale_form="f16_factors")
    yield case("implied-zero", zero_point={"form": "implied", "value": -8}, zeros=ABSENT)
    yield case("signed-words", data=zeros(16, "i32"))
    yield case("exponent-scales", scale_form="e8m0_exponent", scales=zeros(8, type="f8_e8m0"))
    for count in (4, 32, 128):
        yield case(f"per-channel-{count}-scales", group_size=0, zero_point=none, zeros=ABSENT,
                   scales=zeros(count, "f32"))
    for key in attributes:
        yield case(f"{key}-missing", f"'{key}' is missing", **{key: ABSENT})
    for key in packing:
        yield case(f"{key}-missing", f"'{key}' is missing",
                   packing=changed(packing, **{key: ABSENT}))
    yield case("zeros-missing", "needs a part 'zeros'", zeros=ABSENT)
    yield case("zeros-unwanted", "no part 'zeros'", zero_point=none)
    yield case("zero-form-unknown", "'form'", zero_point={"form": "other"})
    yield case("zero-value-missing", "'value'", zero_point={"form": "implied"}, zeros=ABSENT)
    yield case("zero-packing-missing", "'packing'", zero_point={"form": "tensor"})
    yield case("bits-3", "'bits'", bits=3)
    yield case("bits-16", "'bits'", bits=16, packing=changed(packing, per_word=2))
    yield case("word-narrower", "word", data=zeros(32, "u16"))
    yield case("word-float", "integer", data=zeros(16, "f32"))
    yield case("order-unknown", "'order'", packing=changed(packing, order="middle"))
    yield case("per-word-wrong", "must be 8", packing=changed(packing, per_word=4))
    yield case("scale-form-unknown", "'scale_form'", scale_form="other")
    yield case("scales-not-float", "float", scales=zeros(8, "u16"))
    yield case("scales-not-exponents", "f8_e8m0", scale_form="e8m0_exponent")
    yield case("axis-too-large", "rank", axis=2)
    yield case("group-spans-rows", "divide", group_size=64)
    yield case("data-size", "need 64", data=zeros(15, "u32"))
    yield case("partial-word", "whole words", shape=[1, 4], group_size=4)
    yield case("scales-size", "need 16", scales=zeros(9, "f16"))
    yield case("per-channel-scales-size", "need 8", group_size=0)
    yield case("packed-zeros-size", "need 4", zeros=zeros(8, "u32"))
    yield case("plain-zeros-size", "need 32", zero_point=plain)


def seekable() -> Iterator[Case]:
    def case(name: str, stored: bytes, says: str = "-", data: bytes = DATA) -> Case:
        digest = "xxh3" if says == "-" else None
        file = one(zt.dense(data, digest=digest, encoding=zt.SEEKABLE, decoded_length=len(data),
                            stored=stored))
        return Case(f"zstd-{name}", zt.SEEKABLE, file, "-" if says == "-" else "data", says)

    def frames(*sizes: int, data: bytes = DATA, column: bool = False) -> bytes:
        pieces = [data[sum(sizes[:i]):][:size] for i, size in enumerate(sizes)]
        return zt.seekable(pieces, column, literal_frame)

    def listed(stream: bytes, *entry: int, descriptor: int = 0) -> bytes:
        return stream + zt.seek_table([entry or (len(stream), len(DATA))], descriptor)

    whole, largest = literal_frame(DATA), bytes(16 << 20)
    good = listed(whole)
    yield case("frames", frames(10, 10, 4))
    yield case("checksum-column", frames(10, 10, 4, column=True))
    yield case("last-frame-longest", frames(2, 2, 20))
    yield case("last-frame-empty", frames(12, 12, 0))
    yield case("no-frames", frames(), data=b"")
    yield case("frame-of-16-mib", frames(len(largest), data=largest), data=largest)
    yield case("frame-over-16-mib", frames(len(largest) + 1, data=largest + b"\0"), "16 MiB",
               largest + b"\0")
    yield case("frames-unequal", frames(10, 9, 5), "unequal")
    yield case("frame-without-checksum", listed(literal_frame(DATA, False)), "no checksum")
    yield case("frame-damaged", good[:12] + b"x" + good[13:], "checksum")
    yield case("frame-magic", b"x" + good[1:], "no frame")
    yield case("two-frames-listed-as-one",
               listed(literal_frame(DATA[:9]) + literal_frame(DATA[9:])), "not as long")
    yield case("decodes-short", listed(literal_frame(DATA[1:])), "fewer")
    yield case("decodes-long", listed(literal_frame(DATA + b"x")), "more")
    yield case("decoded-length-differs", frames(10, 10), "decoded_length")
    yield case("table-missing", whole, "seek table")
    yield case("too-short-for-a-table", b"abc", "seek table")
    yield case("table-header", whole + b"x" + good[len(whole) + 1:], "header")
    yield case("table-larger-than-blob", good[:-9] + b"\xff" * 4 + good[-5:], "header")
    yield case("table-reserved-bits", listed(whole, descriptor=4), "reserved")
    yield case("table-misses-bytes", listed(whole + b"x", len(whole), 24), "do not end")
    yield case("table-checksum", listed(whole, len(whole), 24, 1, descriptor=0x80), "checksum")
    empty = case("empty-without-table", b"", "seek table", b"")
    empty.fails_at = "open"
    yield empty


def cases() -> Iterator[Case]:
    for group in (csr, coo, gguf, mx, quant_group, seekable):
        yield from group()
