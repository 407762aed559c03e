"""The real loaders, in the Python that has them. One process serves many loads, since importing
takes longer than loading.

Each line of input is a JSON array of a function's name and a path; the result is printed as JSON.
"""

import json
import sys
import time
from collections.abc import Iterable

import gguf
import numpy as np
import safetensors.torch
import torch
import transformers

WIDTH, HIDDEN, LAYERS, HEADS = 2048, 8192, 4, 16  # 512 MiB of 16-bit weights


def write_transformer(folder: str) -> None:
    config = transformers.LlamaConfig(
        vocab_size=256, hidden_size=WIDTH, intermediate_size=HIDDEN, num_hidden_layers=LAYERS,
        num_attention_heads=HEADS)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder)


def write_llama(path: str) -> None:
    tokens = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256)]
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
    writer.add_token_types([kinds.UNKNOWN] + [kinds.CONTROL] * 2 + [kinds.BYTE] * 256)
    layer = {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,), "ffn_down": (WIDTH, HIDDEN),
             **{f"attn_{name}": (WIDTH, WIDTH) for name in ("q", "k", "v", "output")},
             **{f"ffn_{name}": (HIDDEN, WIDTH) for name in ("gate", "up")}}
    shapes = {"token_embd": (len(tokens), WIDTH), "output_norm": (WIDTH,),
              **{f"blk.{i}.{name}": shape for i in range(LAYERS) for name, shape in layer.items()}}
    rng = np.random.default_rng(1)
    for name, shape in shapes.items():
        values = (rng.random(shape, np.float32) - 0.5) * 0.05
        writer.add_tensor(f"{name}.weight", values.astype("f2" if len(shape) == 2 else "f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def use(tensors: Iterable[torch.Tensor]) -> int:
    """Loaders map the file, so nothing is loaded until it is read."""
    return sum(int(tensor.reshape(-1).view(torch.int16).numpy().sum(dtype=np.int16))
               for tensor in tensors)


def load_file(path: str) -> int:
    return use(safetensors.torch.load_file(path).values())


def from_pretrained(path: str) -> int:
    folder = path.rpartition("/")[0]
    return use(transformers.AutoModelForCausalLM.from_pretrained(folder).state_dict().values())


transformers.logging.disable_progress_bar()
for line in sys.stdin:
    function, argument = json.loads(line)
    start = time.perf_counter()
    result = globals()[function](argument)
    print(json.dumps([time.perf_counter() - start, result]), flush=True)
