"""Outside a zip archive, nothing stands between a mutation and the pickle machine."""

import numpy as np
from fixtures import pytorch


def seeds() -> dict[str, bytes]:
    array = np.arange(6, dtype="f4").reshape(2, 3)
    files = {f"{name}-{protocol}": pytorch.save_legacy(value, protocol)
             for name, value in pytorch.samples().items() for protocol in (2, 5)}
    return {**files,
            "embedded": pytorch.dumps({"w": pytorch.embedded(array)}, 4)[0],
            "tar": pytorch.tar(pytorch.tar_members({"w": array})).rstrip(b"\0") + bytes(512)}
