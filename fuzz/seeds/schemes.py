from fixtures import packed


def seeds() -> dict[str, bytes]:
    return {scheme: b"\0".join((packed.FOLDER / scheme / name).read_bytes()
                               for name in ("config.json", "model.safetensors"))
            for scheme in packed.expected()}
