import numpy as np
from fixtures import safetensors as st


def seeds() -> dict[str, bytes]:
    arrays = {name: np.ones((2, 1), name) for name in st.DTYPES}
    odd = {"é/😀": st.Tensor("F4", (4,), b"ab"), "six": st.Tensor("F6_E2M3", (4,), b"abc"),
           "scalar": st.Tensor("BF16", (), b"ab"), "empty": st.Tensor("F8_E4M3", (0, 3), b"")}
    entry = {"dtype": "U8", "shape": [1], "extra": [-1.5e30, True, None, {"k": "😀\n"}]}
    shuffled = {"b": {**entry, "data_offsets": [1, 2]}, "a": {**entry, "data_offsets": [0, 1]},
                "__metadata__": {"n": 1}}
    return {"arrays": st.encode(arrays, {"format": "pt"}), "odd": st.encode(odd),
            "shuffled": st.frame(shuffled, b"ab")}
