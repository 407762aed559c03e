"""What check_exports.py asks of transformers, in the Python that has it.

Usage: export_programs.py ZTFS     It works in the current folder, and prints its findings as JSON.
"""

import json
import subprocess
import sys
from pathlib import Path

import torch
import transformers
from safetensors.torch import save_file

TOKENS = torch.tensor([[1, 5, 99, 7]])


def ztfs(*args: str) -> None:
    subprocess.run([sys.argv[1], *args], check=True, timeout=60, stdout=sys.stderr)


def stage(source: str, files: dict[str, bytes]) -> None:
    Path("point").mkdir()
    ztfs(source, "point")
    try:
        Path("point/staging/.hold").touch()
        for name, content in files.items():
            Path("point/staging", name).write_bytes(content)
        Path("point/staging/.hold").unlink()
    finally:
        ztfs("umount", "point")


def findings(folder: str, expected: transformers.PreTrainedModel, tokens: torch.Tensor) -> dict:
    model, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder, output_loading_info=True)
    with torch.no_grad():
        same = torch.equal(model(tokens).logits, expected(tokens).logits)
    return {"same logits": same, "dtype": str(model.dtype), "tokens": model.config.vocab_size,
            "complaints": sum(map(len, report.values())),
            "shards": len(list(Path(folder).glob("*.safetensors")))}


def main() -> dict:
    torch.manual_seed(1)
    config = transformers.LlamaConfig(vocab_size=100, hidden_size=32, intermediate_size=64,
                                      num_hidden_layers=2, num_attention_heads=4)
    model = transformers.LlamaForCausalLM(config).bfloat16()
    model.save_pretrained("source", max_shard_size="20KB")
    model = transformers.AutoModelForCausalLM.from_pretrained("source")
    model.resize_token_embeddings(108, mean_resizing=False)
    weights = model.state_dict()
    save_file({name: weights[name] for name in ("model.embed_tokens.weight", "lm_head.weight")},
              "resized.safetensors")
    stage("source", {"resized.safetensors": Path("resized.safetensors").read_bytes()})

    tokens = torch.cat([TOKENS, torch.tensor([[107]])], 1)
    ztfs("convert", "source", "resized/")
    ztfs("convert", "-o", "cast=f32", "--shard-size", "100K", "source", "wide/")
    wide = transformers.AutoModelForCausalLM.from_pretrained("resized", dtype=torch.float32)
    return {"source": len(list(Path("source").glob("*.safetensors"))),
            "resized": findings("resized", model, tokens), "wide": findings("wide", wide, tokens)}


if __name__ == "__main__":
    print(json.dumps(main()))
