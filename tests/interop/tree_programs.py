"""What check_trees.py asks of diffusers, transformers and sentence-transformers.

`write` saves each layout twice, with different weights. `judge` loads each folder that it is given,
and prints how far its outputs are from those of the two models' mean, and from the first model's.
"""

import json
import sys
from pathlib import Path
from typing import Any

import diffusers
import sentence_transformers
import torch
import transformers
from sentence_transformers.sentence_transformer import modules

TOKENS = torch.tensor([[1, 2, 3]])


class Pipeline:
    """Latent diffusion, saved as pickles."""

    @staticmethod
    def write(folder: Path) -> None:
        sizes = {"block_out_channels": (8, 16), "norm_num_groups": 4, "layers_per_block": 1}
        diffusers.LDMPipeline(
            unet=diffusers.UNet2DModel(sample_size=8, down_block_types=("DownBlock2D",) * 2,
                                       up_block_types=("UpBlock2D",) * 2, **sizes),
            vqvae=diffusers.VQModel(down_block_types=("DownEncoderBlock2D",) * 2,
                                    up_block_types=("UpDecoderBlock2D",) * 2, **sizes),
            scheduler=diffusers.DDIMScheduler()).save_pretrained(folder, safe_serialization=False)

    def __init__(self, folder: Path) -> None:
        self.pipeline = diffusers.DiffusionPipeline.from_pretrained(folder)
        self.parts = [self.pipeline.unet, self.pipeline.vqvae]

    def run(self) -> torch.Tensor:
        return torch.from_numpy(self.pipeline(
            num_inference_steps=2, generator=torch.manual_seed(1), output_type="np").images)


class Embedder:
    """BERT with pooling and a Dense module."""

    @staticmethod
    def write(folder: Path) -> None:
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "red", "fox"]
        encoder = folder.with_name(f"{folder.name}-encoder")
        transformers.BertModel(transformers.BertConfig(
            vocab_size=len(words), hidden_size=16, intermediate_size=16, num_hidden_layers=1,
            num_attention_heads=2)).save_pretrained(encoder)
        vocabulary = {word: number for number, word in enumerate(words)}
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(encoder)
        sentence_transformers.SentenceTransformer(modules=[
            modules.Transformer(str(encoder)), modules.Pooling(16), modules.Dense(16, 8)],
            device="cpu").save(str(folder), create_model_card=False)

    def __init__(self, folder: Path) -> None:
        self.parts = [sentence_transformers.SentenceTransformer(str(folder), device="cpu")]

    def run(self) -> torch.Tensor:
        return self.parts[0].encode(["red fox"], convert_to_tensor=True)


class Speaker:
    """A sharded language model, with another kind of model in a subfolder."""

    @staticmethod
    def write(folder: Path) -> None:
        sizes = {"vocab_size": 32, "hidden_size": 16, "intermediate_size": 32,
                 "num_hidden_layers": 1, "num_attention_heads": 2}
        transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes)).save_pretrained(
            folder, max_shard_size="4KB")
        transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(
            folder / "speech_tokenizer")

    def __init__(self, folder: Path) -> None:
        self.parts = []
        for kind, subfolder in ((transformers.AutoModelForCausalLM, ""),
                                (transformers.AutoModel, "speech_tokenizer")):
            part, report = kind.from_pretrained(folder, subfolder=subfolder,
                                                output_loading_info=True)
            assert not report["missing_keys"], report
            self.parts.append(part)

    def run(self) -> torch.Tensor:
        return torch.cat([part(TOKENS)[0].flatten() for part in self.parts])


LAYOUTS: dict[str, Any] = {"pipeline": Pipeline, "embedder": Embedder, "speaker": Speaker}


def write() -> None:
    torch.manual_seed(0)
    for name, layout in LAYOUTS.items():
        for folder in name, f"other-{name}":
            layout.write(Path(folder))


@torch.no_grad()
def judge(name: str, folder: str) -> dict[str, float]:
    first, other = LAYOUTS[name](Path(name)), LAYOUTS[name](Path(f"other-{name}"))
    unmixed = first.run()
    for part, other_part in zip(first.parts, other.parts):
        for weight, other_weight in zip(part.parameters(), other_part.parameters()):
            weight.lerp_(other_weight, 0.5)
    got = LAYOUTS[name](Path(folder)).run()
    return {"mean": (got - first.run()).abs().max().item(),
            "first": (got - unmixed).abs().max().item()}


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write()
    else:
        print(json.dumps([judge(*argument.split("=")) for argument in sys.argv[2:]]))
