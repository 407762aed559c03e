"""What check_steps.py and the benchmark ask of peft, diffusers and mergekit: FUNCTION WORD..."""

import copy
import importlib
import json
import os
import shutil
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import peft
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from transformers import (AutoModelForCausalLM, AutoTokenizer, CLIPTextConfig, CLIPTextModel,
                          LlamaConfig)

TOKENS = torch.arange(100, 2500, 100)[None]
ADAPTERS = {
    "llama-plain": {"r": 16, "lora_alpha": 32, "target_modules": "all-linear"},
    "llama-dora": {"r": 4, "use_dora": True, "use_rslora": True, "modules_to_save": ["norm"],
                   "target_modules": ["k_proj", "o_proj"], "rank_pattern": {r"1\d\..*k_proj": 6},
                   "alpha_pattern": {"o_proj": 3}},
    "llama-tied": {"r": 4, "target_modules": ["embed_tokens", "v_proj"]},
    "gpt2-dora": {"r": 4, "use_dora": True, "target_modules": ["c_attn", "c_proj"]},
    "gpt2-tied": {"r": 4, "target_modules": ["c_fc", "c_proj", "lm_head"]},
}


def adapt(model: torch.nn.Module, folder: str, **settings: Any) -> peft.PeftModel:
    """Saves an adapter in which everything that can be trained has moved."""
    adapted = peft.get_peft_model(copy.deepcopy(model), peft.LoraConfig(**settings)).eval()
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            parameter += 0.02 * torch.randn_like(parameter)
    adapted.save_pretrained(folder)
    return adapted


def merge_adapter(base: str, adapter: str, out: str) -> None:
    model = AutoModelForCausalLM.from_pretrained(base, dtype=torch.bfloat16)
    peft.PeftModel.from_pretrained(model, adapter).merge_and_unload().save_pretrained(out)


def download(repository: str, folder: str) -> None:
    Path(folder).symlink_to(snapshot_download(
        repository, allow_patterns=["*.json", "*.txt", "model.safetensors"]))


def random_llama(folder: str) -> None:
    """Like small pretrained ones, it has tied embeddings, and queries that share their keys."""
    tokenizer = AutoTokenizer.from_pretrained("gpt2")
    tokenizer.save_pretrained(folder)
    config = LlamaConfig(
        vocab_size=len(tokenizer), hidden_size=256, intermediate_size=512, num_hidden_layers=12,
        num_attention_heads=4, num_key_value_heads=2, tie_word_embeddings=True,
        bos_token_id=tokenizer.bos_token_id, eos_token_id=tokenizer.eos_token_id)
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)


def base_models() -> None:
    download("distilbert/distilgpt2", "gpt2")
    if repository := os.environ.get("LLAMA"):
        download(repository, "llama")
    else:
        random_llama("llama")


def language_models() -> None:
    """PEFT's merge of a tied weight changes both of its uses, so there the adapter itself runs."""
    for name in "llama", "gpt2":
        model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        np.save(f"{name}.npy", model(TOKENS).logits)
        for folder in (folder for folder in ADAPTERS if folder.startswith(name)):
            adapted = adapt(model, folder, task_type="CAUSAL_LM", **ADAPTERS[folder])
            reference = adapted if folder.endswith("tied") else adapted.merge_and_unload()
            np.save(f"{folder}.npy", reference(TOKENS).logits)
    merge_adapter("llama", "llama-plain", "merged")


def other_layers() -> None:
    layers = torch.nn.ModuleDict({"conv": torch.nn.Conv2d(3, 5, 3), "fc": torch.nn.Linear(6, 4),
                                  "table": torch.nn.Embedding(9, 7)})
    save_file(layers.state_dict(), "layers.safetensors")
    for folder, settings in [
            ("layers-dora", {"use_dora": True, "target_modules": ["conv", "fc", "table"]}),
            ("layers-bias", {"lora_bias": True, "target_modules": ["conv", "fc"]})]:
        merged = adapt(layers, folder, r=2, **settings).merge_and_unload()
        save_file(merged.state_dict(), f"{folder}.safetensors")


def kohya() -> None:
    from diffusers import StableDiffusionPipeline, UNet2DConditionModel
    unet = UNet2DConditionModel(
        block_out_channels=(32, 64), layers_per_block=1, cross_attention_dim=24,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"))
    unet.save_pretrained("unet")
    adapter = {}
    for name, layer in unet.named_modules():
        if name.endswith(("to_k", "to_out.0", "proj_in", "net.0.proj", "conv1")):
            stem, shape = "lora_unet_" + name.replace(".", "_"), layer.weight.shape
            adapter[f"{stem}.lora_down.weight"] = torch.randn(4, *shape[1:]) / 10
            adapter[f"{stem}.lora_up.weight"] = torch.randn(shape[0], 4, *[1] * len(shape[2:]))
            adapter[f"{stem}.alpha"] = torch.tensor(3.0)
    save_file(adapter, "kohya.safetensors")
    state, alphas = StableDiffusionPipeline.lora_state_dict(adapter)[:2]
    unet.load_lora_adapter(state, prefix="unet", network_alphas=alphas)
    unet.fuse_lora(lora_scale=0.7)
    unet.unload_lora()
    save_file(unet.state_dict(), "fused.safetensors")


def mergekit(method: str, weights: dict[str, float], out: str, **recipe: str) -> None:
    from mergekit.config import MergeConfiguration
    from mergekit.merge import MergeOptions, run_merge
    models = [{"model": path, "parameters": {"weight": weight}} for path, weight in weights.items()]
    run_merge(MergeConfiguration(merge_method=method, models=models, **recipe), out,
              MergeOptions(copy_tokenizer=False, write_model_card=False, quiet=True))


def pipeline() -> None:
    """One file that diffusers saves for two components, and the pipeline that it fuses."""
    from diffusers import StableDiffusionPipeline, UNet2DConditionModel
    parts = {"unet": UNet2DConditionModel.from_pretrained("unet"),
             "text_encoder": CLIPTextModel(CLIPTextConfig(
                 vocab_size=50, hidden_size=24, intermediate_size=32, num_hidden_layers=2,
                 num_attention_heads=2))}
    whole = StableDiffusionPipeline(vae=None, tokenizer=None, scheduler=None, safety_checker=None,
                                    feature_extractor=None, requires_safety_checker=False, **parts)
    whole.save_pretrained("pipeline")
    saved = {}
    for alpha, (name, part) in enumerate(copy.deepcopy(parts).items(), 3):
        config = peft.LoraConfig(r=2, lora_alpha=alpha, init_lora_weights=False,
                                 target_modules=["to_q", "to_out.0", "v_proj", "fc1"])
        part.add_adapter(config)
        saved |= {f"{name}_lora_layers": peft.get_peft_model_state_dict(part),
                  f"{name}_lora_adapter_metadata": config.to_dict()}
    whole.save_lora_weights("style", **saved)
    whole.load_lora_weights("style", weight_name="pytorch_lora_weights.safetensors")
    whole.fuse_lora()
    whole.unload_lora_weights()
    whole.save_pretrained("styled")


def mixes() -> None:
    """The models lack GPT-2's stored attention masks, which mergekit would leave out."""
    weights = {name: weight for name, weight in load_file("gpt2/model.safetensors").items()
               if not name.endswith(".attn.bias")}
    for folder, noise in ("base", 0), ("a", 0.01), ("b", 0.01):
        Path(folder).mkdir()
        shutil.copy("gpt2/config.json", folder)
        save_file({name: each + noise * torch.randn_like(each) for name, each in weights.items()},
                  f"{folder}/model.safetensors", {"format": "pt"})
    mergekit("linear", {"./base": 1, "./a": 1, "./b": 1}, "linear", dtype="float32")
    mergekit("task_arithmetic", {"./a": 0.7, "./b": -0.25}, "task_arithmetic", dtype="float32",
             base_model="./base")


def prepare() -> None:
    torch.manual_seed(1)
    for write in base_models, language_models, other_layers, kohya, pipeline, mixes:
        write()


def logits(*pairs: str) -> None:
    for folder, output in zip(pairs[::2], pairs[1::2]):
        np.save(output, AutoModelForCausalLM.from_pretrained(folder)(TOKENS).logits)


def time_peft(base: str, adapter: str, out: str) -> None:
    importlib.import_module("transformers.models.llama.modeling_llama")
    print(timeit.timeit(lambda: merge_adapter(base, adapter, out), number=1))


def merge_by_shard(base: str, adapter: str, out: str) -> None:
    """The least that torch can do: it builds no model, and widens only a few rows at a time."""
    settings = json.loads(Path(adapter, "adapter_config.json").read_text())
    scale = settings["lora_alpha"] / settings["r"]
    factors = load_file(Path(adapter, "adapter_model.safetensors"))
    shutil.copytree(base, out, ignore=shutil.ignore_patterns("*.safetensors"))
    for shard in Path(base).glob("*.safetensors"):
        tensors = load_file(shard)
        for name, weight in tensors.items():
            stem = f"base_model.model.{name.removesuffix('.weight')}.lora_"
            if f"{stem}A.weight" in factors:
                down, up = factors[f"{stem}A.weight"], factors[f"{stem}B.weight"]
                for rows, part in zip(weight.split(256), up.split(256)):
                    rows.copy_(rows.float().addmm_(part, down, alpha=scale))
        save_file(tensors, Path(out, shard.name), {"format": "pt"})


def time_torch(base: str, adapter: str, out: str) -> None:
    print(timeit.timeit(lambda: merge_by_shard(base, adapter, out), number=1))


def time_mergekit(base: str, other: str, out: str) -> None:
    importlib.import_module("mergekit.merge")
    print(timeit.timeit(lambda: mergekit("linear", {base: 1, other: 1}, out), number=1))


if __name__ == "__main__":
    with torch.no_grad():
        globals()[sys.argv[1]](*sys.argv[2:])
