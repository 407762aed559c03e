"""What check_editing.py asks of the gguf package, in the Python that has it.

Usage: editing_programs.py FUNCTION ARGUMENT...   The function's result is printed as JSON.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np


def write_wide_llama(path: str) -> None:
    """The tiny llama, with rows that hold whole K blocks."""
    sys.path.append(str(Path(__file__).parent))
    import libraries
    libraries.WIDTH, libraries.HIDDEN = 256, 512
    libraries.write_llama(path)


def save_values(path: str, name: str, out: str) -> str:
    """Returns the tensor's type."""
    tensor = next(tensor for tensor in gguf.GGUFReader(path).tensors if tensor.name == name)
    np.save(out, gguf.dequantize(tensor.data, tensor.tensor_type))
    return str(tensor.tensor_type.name)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
