import zstandard


def seeds() -> dict[str, bytes]:
    sparse = (2).to_bytes(4, "little") + bytes([1, 2, 0, 0, 3, 255, 7])
    return {"dense": b"\x05\x08\x01" + zstandard.compress(bytes(range(64))),
            "sparse": b"\x05\xff\x02" + zstandard.compress(sparse),
            "halves": b"\x06\x00" + bytes(400) + b"\x01" + bytes(399)}
