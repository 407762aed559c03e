"""An archive also brings the files that a .pt2's lists and a distributed checkpoint name."""

import json
import tarfile

import numpy as np
from fixtures import containers, gguf, npz, pytorch, safetensors


def seeds() -> dict[str, bytes]:
    array = np.arange(6, dtype="f4").reshape(2, 3)
    several = {"a/m.safetensors": safetensors.encode({"w": array}), "a/m.npy": npz.npy(array),
               "a/m.index.json": json.dumps({"weight_map": {"w": "m.safetensors"}}).encode(),
               "b" * 120: gguf.encode({"w": array}),
               "c.pkl": pytorch.dumps({"a": array, "n": 1})[0]}
    weights = {"w": containers.exported_entry("0", array.T),
               "p": {"path_name": "1", "use_pickle": True}}
    exported = containers.exported_list(
        "weights", weights, {"0": array.tobytes(), "1": containers.state_dict(w=array)})
    return {"zip": containers.zipped(several, crc=0), "pt2": containers.zipped(exported, crc=0),
            "pax": containers.tarred(several),
            "gnu": containers.tarred(several, tarfile.GNU_FORMAT)}
