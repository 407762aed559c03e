"""Read, compute, edit and export models of any format, with no mount.

    with ztfs.open("hf://org/base", "lora=my-adapter,cast=bf16") as model:
        weight = model["lm_head.weight"].torch()

Notes about a model go to the logger "ztfs".
"""

from ._compatible import load_file, safe_open
from ._edit import Changes, edit, undo
from ._model import Model, delta, open
from ._mount import mount
from ._tensor import Tensor

__all__ = ["Changes", "Model", "Tensor", "delta", "edit", "load_file", "mount", "open", "safe_open",
           "undo"]
