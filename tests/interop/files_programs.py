"""Saves files of the rarer kinds with the real programs: files_programs.py FOLDER

Beside each X lies X.expected.json, with the type, shape and SHA-256 of each tensor by name.
"""

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import ml_dtypes
import numpy as np
import onnx
import safetensors.numpy
from onnx import helper, numpy_helper

RANDOM = np.random.default_rng(0)
TYPES = {"float32": "f32", "float16": "f16", "bfloat16": "bf16", "int64": "i64",
         "int4": "onnx.int4/1", "uint4": "onnx.uint4/1"}


def content(array: np.ndarray) -> bytes:
    if "int4" not in array.dtype.name:
        return array.tobytes()
    nibbles = np.append(array.astype(np.int8).ravel() & 15, [0] * (array.size % 2)).astype(np.uint8)
    return bytes(nibbles[::2] | nibbles[1::2] << 4)


def expect(path: str, arrays: Mapping[str, np.ndarray]) -> None:
    Path(f"{path}.expected.json").write_text(json.dumps({
        name: [TYPES[array.dtype.name], array.shape, hashlib.sha256(content(array)).hexdigest()]
        for name, array in arrays.items()}))


def save_keras() -> None:
    os.environ["KERAS_BACKEND"] = "torch"
    import keras
    model = keras.Sequential([keras.Input((9,)), keras.layers.Dense(12, dtype="bfloat16"),
                              keras.layers.Dense(2)])
    model.save_weights("bf16.weights.h5")
    model.save("bf16.keras")
    names = [f"layers/{layer}/vars/{number}" for layer in ("dense", "dense_1") for number in (0, 1)]
    for path in "bf16.weights.h5", "bf16.keras":
        expect(path, dict(zip(names, model.get_weights())))


def save_numpy() -> None:
    matrix = RANDOM.normal(size=(5, 7)).astype(ml_dtypes.bfloat16)
    arrays: dict[str, Any] = {"w": matrix, "transposed": matrix.T, "plain": matrix.astype("f4")}
    np.savez_compressed("bf16.npz", **arrays)
    expect("bf16.npz", arrays)


def save_filters() -> None:
    filters = {"lzf": "lzf", "zstd": hdf5plugin.Zstd(), "zstd22": hdf5plugin.Zstd(22),
               "lz4": hdf5plugin.LZ4(), "lz4_blocks": hdf5plugin.LZ4(nbytes=1000)}
    values = {"smooth": RANDOM.integers(0, 4, (300, 211)).astype("f4"),
              "noise": np.frombuffer(RANDOM.bytes(300 * 211 * 8), "i8").reshape(300, 211)}
    extras: dict[str, dict[str, Any]] = {
        "alone": {}, "checked": {"shuffle": True, "fletcher32": True, "chunks": (128, 100)}}
    arrays = {}
    with h5py.File("filters.h5", "w") as file:
        for filter_name, compression in filters.items():
            for kind, array in values.items():
                for extra, settings in extras.items():
                    name = f"{filter_name}/{kind}/{extra}"
                    file.create_dataset(name, data=array, compression=compression, **settings)
                    arrays[name] = array
    expect("filters.h5", arrays)


def save_onnx() -> None:
    arrays = {"signed": RANDOM.integers(-8, 8, (5, 7)).astype(ml_dtypes.int4),
              "unsigned": RANDOM.integers(0, 16, (4, 6)).astype(ml_dtypes.uint4)}
    raw = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    typed = [helper.make_tensor(one.name, one.data_type, one.dims,
                                arrays[one.name].astype(int).ravel().tolist()) for one in raw]
    assert all(one.int32_data for one in typed)
    nodes = [helper.make_node("Constant", [], [one.name], value=one) for one in raw]
    for path, graph in {"raw.onnx": helper.make_graph([], "g", [], [], raw),
                        "typed.onnx": helper.make_graph([], "g", [], [], typed),
                        "external.onnx": helper.make_graph([], "g", [], [], raw),
                        "constants.onnx": helper.make_graph(nodes, "g", [], [])}.items():
        onnx.save(helper.make_model(graph), path, save_as_external_data=path == "external.onnx",
                  location="external.data", size_threshold=0)
        expect(path, arrays)
    assert os.path.getsize("external.data") > 0


def save_older_variant() -> None:
    """diffusers no longer writes these names, so it is asked whether it reads them."""
    import torch
    from diffusers import AutoencoderKL
    model = AutoencoderKL(block_out_channels=(8,), norm_num_groups=4).to(torch.float16)
    model.save_pretrained("older", variant="fp16", max_shard_size="4KB")
    written = Path("older/diffusion_pytorch_model.safetensors.index.fp16.json")
    index = json.loads(written.read_text())
    written.unlink()
    older = {shard: shard.replace(".fp16", "").replace(".safetensors", ".fp16.safetensors")
             for shard in index["weight_map"].values()}
    for shard, name in older.items():
        os.rename(Path("older", shard), Path("older", name))
    index["weight_map"] = {name: older[shard] for name, shard in index["weight_map"].items()}
    Path("older/diffusion_pytorch_model.safetensors.fp16.index.json").write_text(json.dumps(index))
    loaded = AutoencoderKL.from_pretrained("older", variant="fp16", torch_dtype=torch.float16)
    expect("older", {name: value.numpy() for name, value in loaded.state_dict().items()})


def save_tied() -> None:
    from transformers import LlamaConfig, LlamaForCausalLM
    config = LlamaConfig(vocab_size=32, hidden_size=16, intermediate_size=16, num_hidden_layers=1,
                         num_attention_heads=2, tie_word_embeddings=True)
    LlamaForCausalLM(config).save_pretrained("tied", max_shard_size="4KB")
    path = Path("tied/model.safetensors.index.json")
    index = json.loads(path.read_text())
    index["weight_map"]["lm_head.weight"] = index["weight_map"]["model.embed_tokens.weight"]
    path.write_text(json.dumps(index))
    loaded = LlamaForCausalLM.from_pretrained("tied").state_dict()
    expect("tied", {name: loaded[name].numpy() for shard in Path("tied").glob("*.safetensors")
                    for name in safetensors.numpy.load_file(shard)})


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    os.environ["HF_HUB_OFFLINE"] = "1"
    for save in save_keras, save_numpy, save_filters, save_onnx, save_older_variant, save_tied:
        save()
