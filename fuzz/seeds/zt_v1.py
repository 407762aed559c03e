"""Each dialect, layout, encoding and digest of .zt v1, without the magic."""

from fixtures import zt


def seeds() -> dict[str, bytes]:
    def sparse(layout: str, **parts: list[int]) -> zt.Fields:
        return {"shape": [2, 3], "format": layout, "dtype": "uint64", "components": {
            role: zt.v1_component(zt.integers(values, "u64"), None, zstd=True, sized=False)
            for role, values in parts.items()}}

    files = {
        "dense": zt.build_v1({"a": zt.v1_dense(b"\1\0", "bool", digest="crc32c"),
                              "b": zt.v1_dense(bytes(8), "f32", [1], type="complex64")},
                             attributes={"x": [0.1, None, b"y"]}),
        "zstd": zt.build_v1({"w": zt.v1_dense(bytes(99), zstd=True, digest="sha256")}),
        "zstd-blocks": zt.build_v1({"w": zt.v1_dense(b"abc" * 200000, zstd=True)}),
        "csr": zt.build_v1({"w": sparse("sparse_csr", values=[7], indices=[2], indptr=[0, 0, 1])},
                           version="1.0"),
        "coo": zt.build_v1({"w": sparse("sparse_coo", values=[7], coords=[1, 2])}, version="1.1.0"),
    }
    return {name: file[len(zt.V1_MAGIC):] for name, file in files.items()}
