import numpy as np
from fixtures import gguf


def seeds() -> dict[str, bytes]:
    keys = {**{name: np.ones(2, name) for name in gguf.VALUE_TYPES}, "text": "é", b"\xff": b"\xff",
            "nested": [["a"], [], [[1.5]]], "split.no": 0, "split.count": 1}
    tensors = {"dense": np.ones((2, 3), "f4"), "empty": np.ones((0, 2), "i2"),
               "unknown": gguf.Tensor(99, (1,), b"a"),
               **{kind: gguf.random_tensor(kind, (1, 256)) for kind in ("q8_0", "q6_k", "iq1_s")}}
    return {"keys": gguf.encode({}, keys), "tensors": gguf.encode(tensors, version=2, alignment=8),
            "big-endian": gguf.encode(tensors, {"n": [-1]}, order=">")}
