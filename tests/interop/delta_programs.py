"""What check_deltas.py asks of transformers: train, or logits FOLDER..."""

import sys

import numpy as np
import torch
from transformers import AutoModelForCausalLM, LlamaConfig

TOKENS = torch.arange(512).reshape(16, 32) % 97


def train() -> None:
    """Saves five checkpoints in bf16. The last has more tokens."""
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(LlamaConfig(
        vocab_size=256, hidden_size=128, intermediate_size=384, num_hidden_layers=2,
        num_attention_heads=4))
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5)
    for step in range(5):
        if step == 4:
            model.resize_token_embeddings(260, mean_resizing=False)
        model.bfloat16().save_pretrained(f"step-{step}", max_shard_size="500KB")
        for _ in range(3 if step < 4 else 0):
            model.float()(TOKENS, labels=TOKENS).loss.backward()
            optimizer.step()
            model.zero_grad()


def logits(*folders: str) -> None:
    with torch.no_grad():
        for number, folder in enumerate(folders):
            model, report = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
            assert not any(report.values()), report
            np.save(f"{number}.npy", model(TOKENS).logits.float())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
