import struct
import zlib

import cbor2
import zstandard

from fixtures import hdf5
from fixtures.hdf5 import DEFLATE, END, FLETCHER32, LZ4, LZF, SHUFFLE, ZSTD, blob, dataset, name

START = len(hdf5.SIGNATURE)


def seed(listing: bytes, content: bytes = b"", flags: int = 0) -> bytes:
    return struct.pack("<BH", flags, len(listing + END)) + listing + END + content


def chunks(shape: list[int], chunk_shape: list[int], cells: list[int], stored: bytes,
           filters: list[tuple[int, int]], flags: int = 0) -> bytes:
    table = [(cell, START + i * len(stored), len(stored), 0) for i, cell in enumerate(cells)]
    placement = hdf5.chunked(chunk_shape, table, filters, fill=b"\1\2")
    return seed(dataset(shape, placement, hdf5.U16) + name("w"), stored * len(cells), flags)


def seeds() -> dict[str, bytes]:
    attributes = cbor2.dumps({"a": [1, "b"]})
    content = bytes(range(120))
    return {
        "plain": seed(b"A" + blob(attributes)
                      + dataset([2], hdf5.contiguous(START), hdf5.F32, hdf5.COMPLEX, True,
                                attributes) + name("a/b") + name("c")
                      + dataset([2], hdf5.compact(b"\0\1"), kind=hdf5.BOOL) + name("d", 1)
                      + dataset([3, 9], hdf5.unallocated(b"ab"), hdf5.U16) + name("e", 2)
                      + b"U" + blob(b"strings") + name("f", 3), bytes(16)),
        "refusal": seed(b"R" + blob(b"truncated")),
        "unfiltered": chunks([5, 7, 6], [3, 4, 5], [0, 2, 7], content, []),
        "deflate": chunks([7, 20], [6, 10], [0, 1, 2, 3], zlib.compress(content),
                          [(SHUFFLE, 2), (DEFLATE, 0)]),
        "wide": chunks([9, 5000], [6, 10], [1, 600], zlib.compress(content), [(DEFLATE, 0)], 2),
        "lzf": chunks([60], [60], [0], b"\1ab\xe0\x6d\1", [(SHUFFLE, 4), (LZF, 0)]),
        "zstd": chunks([7, 20], [6, 10], [0, 3], zstandard.compress(content[:12] * 10),
                       [(SHUFFLE, 2), (ZSTD, 0)]),
        "lz4": chunks([60], [60], [0], hdf5.lz4_chunk(120, 50, b"\x1fa\1\0\x19\x50bcdef",
                                                      content[:50], hdf5.lz4_literals(bytes(20))),
                      [(LZ4, 0)]),
        "bfloat16": seed(dataset([2], hdf5.contiguous(START), hdf5.BF16, hdf5.OPAQUE,
                                 attributes=cbor2.dumps({"dtype": "bfloat16"})) + name("w"),
                         bytes(4)),
        "fletcher32": chunks([2], [2], [0], b"\1\2\3\4\6\4\x08\5", [(FLETCHER32, 0)], 1),
        "large": chunks([3, 700], [2, 301], [0, 4], zlib.compress(bytes(1204 + 4)),
                        [(FLETCHER32, 0), (SHUFFLE, 16), (DEFLATE, 0)], 1),
    }
