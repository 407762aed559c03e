"""What the checks ask of the gguf and safetensors packages, in the Python that has them.

Usage: libraries.py FUNCTION ARGUMENT...   The function's result is printed as JSON.
"""

import hashlib
import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors

WIDTH, HIDDEN, LAYERS, HEADS = 64, 128, 2, 4
NOT_IN_NUMPY = ("BF16", "F8_", "F4")


def write_llama(path):
    """A tiny llama with random Q8_0 weights, whose tokens after the bytes are two-letter words."""
    words = [f"▁{first}{second}" for first in "bdfgklmnprstvz" for second in "aeiou"]
    tokens = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256)] + words
    kinds = gguf.TokenType
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(128)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(LAYERS)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_token_types([kinds.UNKNOWN] + [kinds.CONTROL] * 2 + [kinds.BYTE] * 256
                           + [kinds.NORMAL] * len(words))

    shapes = {"token_embd": (len(tokens), WIDTH), "output": (len(tokens), WIDTH)}
    norms = ["output_norm"]
    for layer in range(LAYERS):
        shapes |= {f"blk.{layer}.attn_{name}": (WIDTH, WIDTH) for name in ("q", "k", "v", "output")}
        shapes |= {f"blk.{layer}.ffn_{name}": (HIDDEN, WIDTH) for name in ("gate", "up")}
        shapes[f"blk.{layer}.ffn_down"] = (WIDTH, HIDDEN)
        norms += [f"blk.{layer}.attn_norm", f"blk.{layer}.ffn_norm"]
    rng, q8_0 = np.random.default_rng(1), gguf.GGMLQuantizationType.Q8_0
    for name, shape in shapes.items():
        values = rng.normal(0, 0.2, shape).astype(np.float32)
        if name == "output":
            values[:-len(words)] = 0  # so that it speaks only in words
        writer.add_tensor(f"{name}.weight", gguf.quantize(values, q8_0), raw_dtype=q8_0)
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    finish(writer)


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def offset_of(path, name):
    """Where the tensor's bytes lie in this one file, or None."""
    return next((int(tensor.data_offset) for tensor in gguf.GGUFReader(path).tensors
                 if tensor.name == name), None)


def digest(data):
    return hashlib.sha256(data).hexdigest()


def load_safetensors(path):
    """Each tensor's dtype, shape and digest: by mapping it, or from bytes if NumPy cannot."""
    found = {name: [tensor["dtype"], tensor["shape"], digest(tensor["data"])]
             for name, tensor in safetensors.deserialize(Path(path).read_bytes())}
    with safetensors.safe_open(path, "numpy") as file:
        assert "format" in file.metadata() and sorted(file.keys()) == sorted(found)
        for name, (dtype, _, _) in found.items():
            if not dtype.startswith(NOT_IN_NUMPY):
                array = file.get_tensor(name)
                found[name] = [dtype, list(array.shape), digest(array.tobytes())]
    return found


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
