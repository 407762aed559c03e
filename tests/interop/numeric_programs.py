"""What check_numeric.py and the benchmark ask of gguf, ggml and a real model.

Usage: numeric_programs.py FUNCTION ARGUMENT...   The function's result is printed as JSON.
"""

import ctypes
import hashlib
import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

Kind = gguf.GGMLQuantizationType
ONLY_IN_GGML = {"q1_0": "dequantize_row_q1_0", "q8_k": "dequantize_row_q8_K"}


def digest(array: np.ndarray) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()[:16]


def read(path: str) -> dict[str, gguf.ReaderTensor]:
    return {tensor.name: tensor for tensor in gguf.GGUFReader(path).tensors}


def dequantize(tensor: gguf.ReaderTensor) -> np.ndarray:
    function = ONLY_IN_GGML.get(tensor.tensor_type.name.lower())
    if not function:
        return gguf.dequantize(tensor.data, tensor.tensor_type).ravel()
    values = np.empty(tensor.n_elements, np.float32)
    getattr(ctypes.CDLL(str(Path(sys.prefix, "lib/libggml-base.so"))), function)(
        ctypes.c_void_p(tensor.data.ctypes.data), ctypes.c_void_p(values.ctypes.data),
        ctypes.c_int64(len(values)))
    return values


def block_types() -> list[str]:
    return [kind.name.lower() for kind, (size, _) in gguf.GGML_QUANT_SIZES.items() if size > 1]


def digests_of_values(path: str) -> dict[str, str]:
    """Which NaN a sum of two keeps is up to the compiler, so all count as one."""
    values = {name: dequantize(tensor) for name, tensor in read(path).items()}
    return {name: digest(np.where(np.isnan(each), np.float32("nan"), each))
            for name, each in values.items()}


def digests_of_blocks(path: str, *kinds: str) -> dict[str, dict[str, str]]:
    values = {name: dequantize(tensor).reshape(-1, 256) for name, tensor in read(path).items()}
    return {kind: {name: digest(gguf.quantize(each, Kind[kind.upper()]))
                   for name, each in values.items()} for kind in kinds}


def errors(original: str, *paths: str) -> list[dict[str, float]]:
    """The RMS error of each tensor of each file."""
    exact = read(original)
    return [{name: float(np.sqrt(np.mean((dequantize(tensor) - dequantize(exact[name])) ** 2)))
             for name, tensor in read(path).items()} for path in paths]


def write_real_weights(path: str, every: str) -> None:
    """Every so many matrices of distilgpt2, cut into rows that all block types fit, and just
    enough keys for llama-quantize."""
    source = Path(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))
    matrices = sorted((name, tensor["data"]) for name, tensor
                      in safetensors.deserialize(source.read_bytes())
                      if ".c_" in name and len(tensor["shape"]) == 2)[::int(every)]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(128)
    writer.add_embedding_length(256)
    writer.add_block_count(len(matrices))
    writer.add_head_count(4)
    writer.add_layer_norm_rms_eps(1e-5)
    for layer, (_, data) in enumerate(matrices):
        rows = gguf.quantize(np.frombuffer(data, np.float32).reshape(-1, 256), Kind.BF16)
        writer.add_tensor(f"blk.{layer}.ffn_up.weight", rows, raw_dtype=Kind.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
