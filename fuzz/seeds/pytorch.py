from fixtures import npz, pytorch


def without_crcs(records: dict[str, bytes], zip64: bool = False) -> bytes:
    return npz.archive([npz.member(f"m/{name}", data, crc=0) for name, data in records.items()],
                       zip64=zip64)


def seeds() -> dict[str, bytes]:
    files = {name: without_crcs(pytorch.records(value))
             for name, value in pytorch.samples().items()}
    tensors = pytorch.samples()["tensors"]
    script = {**pytorch.records(tensors["t"]), "constants/0": bytes(24),
              "constants.pkl": pytorch.dumps((tensors["t"],))[0]}
    return {**files,
            "torchscript": without_crcs(script),
            "big-endian": without_crcs(pytorch.records(tensors, 4, "big"), zip64=True),
            "deflated": pytorch.archive(pytorch.records(tensors), deflate=True)}
