import numpy as np
from fixtures import npz


def seeds() -> dict[str, bytes]:
    cube = np.arange(24).reshape(2, 3, 4)
    return {
        "plain": npz.npy(cube.astype("<f4")),
        "fortran-big": npz.npy(np.asfortranarray(cube.astype(">c8")), (2, 0)),
        "scalar": npz.npy(np.array(True), (3, 0)),
        "records": npz.npy(np.zeros(2, "i4,f8")),
        "strings": npz.npy(np.array(["a"])),
        "bfloat16": npz.described((3,), bytes(6), "<V2"),
        "python2": npz.described("(2L, 3L)", bytes(24)),
    }
