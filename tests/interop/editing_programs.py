"""What check_editing.py asks of gguf and transformers, in the Python that has them.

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


def load_edited(folder: str, embedding: str) -> dict[str, object]:
    """What transformers makes of a tied llama whose embedding was replaced by that array."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer
    model, report = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    rows, tokens = torch.from_numpy(np.load(embedding)), torch.tensor([[1, 2, 3]])
    with torch.no_grad():
        wanted = model.model(inputs_embeds=rows[tokens]).last_hidden_state @ rows.T
        error = float((model(tokens).logits - wanted).abs().max())
    chat = AutoTokenizer.from_pretrained(folder).apply_chat_template(
        [{"role": "user", "content": "a"}], tokenize=False)
    return {"error": error, "unfit": sum(map(len, report.values())), "chat": chat,
            "layers": len(model.model.layers), "eps": model.config.rms_norm_eps,
            "tied": model.lm_head.weight is model.model.embed_tokens.weight}


def write_tied_llama(folder: str) -> None:
    """It stores both tensors of the tie, as older checkpoints do."""
    import safetensors.torch
    import tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
    model = LlamaForCausalLM(LlamaConfig(
        vocab_size=8, hidden_size=16, intermediate_size=16, num_hidden_layers=2,
        num_attention_heads=2, tie_word_embeddings=True))
    model.save_pretrained(folder)
    safetensors.torch.save_file({name: value.clone() for name, value in model.state_dict().items()},
                                f"{folder}/model.safetensors", {"format": "pt"})
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0, "b": 1}, "a"))
    PreTrainedTokenizerFast(tokenizer_object=words, chat_template="old").save_pretrained(folder)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
