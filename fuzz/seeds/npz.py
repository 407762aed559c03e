import numpy as np
from fixtures import npz


def seeds() -> dict[str, bytes]:
    arrays = {"a": np.arange(6, dtype="<f4"), "b": np.arange(12, dtype=">i2").reshape(3, 4).T}
    members = [npz.member(f"{name}.npy", npz.npy(array), deflate=name == "b")
               for name, array in arrays.items()]
    return {
        "stored": npz.savez(arrays),
        "deflated": npz.savez(arrays, deflate=True),
        "zip64": npz.archive(members, zip64=True, streamed=True, comment=b"note"),
        "several-blocks": npz.savez({"zeros": np.zeros(2 << 20 | 5, "u1")}, deflate=True),
        "empty": npz.savez({}),
    }
