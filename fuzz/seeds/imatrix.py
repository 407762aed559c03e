import numpy as np
from fixtures import mixes


def seeds() -> dict[str, bytes]:
    sums = {"blk.0.a.weight": np.arange(64, dtype="f4").reshape(2, 32),
            "blk.0.b.weight": np.arange(512, dtype="f4").reshape(2, 256)}
    return {"gguf": mixes.imatrix(sums), "old": mixes.old_imatrix(sums),
            "oldest": mixes.old_imatrix(sums, with_dataset=False)}
