import numpy as np
from fixtures import containers, pytorch


def seeds() -> dict[str, bytes]:
    array = np.arange(12, dtype="f4").reshape(3, 4)
    files = {}
    for name, cuts in {"rows": ([1], []), "grid": ([2], [1])}.items():
        checkpoint = containers.Distributed(ranks=1)
        checkpoint.add_tensor("w", array, containers.grid(array, *cuts))
        checkpoint.add_value("state", {"step": 1, "t": pytorch.tensor(array)})
        files[name] = b"".join(checkpoint.files().values())
    return files
