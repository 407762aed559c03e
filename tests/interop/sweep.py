"""Merges adapters into a tiny model of each architecture, and asks transformers about the result.

Usage: sweep.py ZTFS FOLDER [MODEL_TYPE...]

It prints {"CLASS ADAPTER": [VERDICT, DETAIL]} as JSON. The models and PEFT's results stay in
FOLDER, so a second run only merges and judges.
"""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import peft
import torch
import transformers
from transformers.models.auto import modeling_auto

from configurations import tiny_config

AUTO_CLASSES = ("CAUSAL_LM", "IMAGE_TEXT_TO_TEXT", "SEQ_TO_SEQ_CAUSAL_LM", "SPEECH_SEQ_2_SEQ")
ADAPTERS = ("linear", "embedding")
MOST_PARAMETERS = 20_000_000
SECONDS = 120

Verdict = tuple[str, str]  # merged, wrong, refused, "left out" or "not built", and why


def architectures() -> dict[str, str]:
    return {name: model_type for auto in AUTO_CLASSES for model_type, name
            in getattr(modeling_auto, f"MODEL_FOR_{auto}_MAPPING_NAMES").items()}


def logits(model: torch.nn.Module) -> torch.Tensor:
    config, tokens = model.config, torch.arange(5, 13)[None]
    inputs = {"input_ids": tokens}
    if config.is_encoder_decoder:
        inputs["decoder_input_ids"] = tokens
        sound = torch.Generator().manual_seed(0)
        if model.main_input_name == "input_values":
            inputs["input_values"] = torch.randn(1, 4000, generator=sound)
        elif hasattr(config, "num_mel_bins"):
            inputs["input_features"] = torch.randn(
                1, config.num_mel_bins, 2 * config.max_source_positions, generator=sound)
        if len(inputs) > 2:
            del inputs["input_ids"]
    torch.manual_seed(0)
    with torch.no_grad():
        return model.eval()(**inputs, use_cache=False).logits.float().nan_to_num(neginf=0)


def near(ours: torch.Tensor, theirs: torch.Tensor, tolerance: float) -> bool:
    return ours.shape == theirs.shape and (torch.equal(ours, theirs) or bool(
        (ours - theirs).norm() <= tolerance * theirs.norm()))


def build_base(cls: type, folder: Path) -> None:
    config = tiny_config(cls.config_class)
    with torch.device("meta"):
        if (size := cls(config).num_parameters()) > MOST_PARAMETERS:
            raise ValueError(f"it still has {size} parameters")
    torch.manual_seed(0)
    cls(config).float().save_pretrained(folder)


def targets(model: torch.nn.Module, kind: str) -> dict:
    if kind == "embedding":
        embedding = model.get_input_embeddings()
        return {"target_modules": [next(name for name, module in model.named_modules()
                                        if module is embedding)]}
    if "mamba" in model.config.model_type or model.config.model_type in ("falcon_h1", "nemotron_h"):
        return {"target_modules": "all-linear", "exclude_modules": ["out_proj"]}  # PEFT insists
    experts = {".".join(name.split(".")[-2:]) for name, parameter in model.named_parameters()
               if parameter.ndim == 3 and name.rpartition(".")[0].endswith("experts")}
    # Some routers are linear layers that return more than their product, which PEFT cannot wrap.
    routers = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)
               and type(module).__name__.endswith("Router")]
    return {"target_modules": "all-linear", "target_parameters": sorted(experts) or None,
            "exclude_modules": routers or None}


def train(cls: type, folder: Path, kind: str) -> dict:
    """Saves a random adapter. Gives its logits, and the weights of PEFT's own merge."""
    model, report = cls.from_pretrained(folder / "base", output_loading_info=True)
    if report["missing_keys"] or report["unexpected_keys"]:
        raise ValueError("transformers cannot load what it saved")
    torch.manual_seed(1)
    tuned = peft.get_peft_model(model, peft.LoraConfig(r=2, lora_alpha=1, init_lora_weights=False,
                                                       **targets(model, kind)))
    tuned.save_pretrained(folder / kind)
    try:
        wanted = logits(tuned)
    except (TypeError, ValueError, AttributeError):  # it needs more than text, so only weights tell
        wanted = None
    for module in tuned.modules():  # or the merge would change a tied head too
        if isinstance(module, (peft.tuners.lora.Embedding, peft.tuners.lora.Linear)):
            module.base_layer.weight = torch.nn.Parameter(module.base_layer.weight.clone())
    settings = dict(vars(model.config))
    merged = tuned.merge_and_unload()
    vars(merged.config).update(settings)  # PEFT unties, and in T5's kin that key scales the logits
    if wanted is not None and not near(logits(merged), wanted, 1e-3):
        return {"verdict": ("left out", "PEFT's own merge differs from its adapter")}
    return {"logits": wanted, "weights": merged.state_dict()}


def reference(cls: type, folder: Path, kind: str) -> dict:
    path = folder / f"{kind}.pt"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        try:
            if not (folder / "base/model.safetensors").exists():
                build_base(cls, folder / "base")
            result = train(cls, folder, kind)
        except Exception as error:
            result = {"verdict": ("not built", f"{error!r:.200}")}
        torch.save(result, path)
    return torch.load(path)


def judge(ztfs: str, cls: type, folder: Path, kind: str) -> Verdict:
    wanted, output = reference(cls, folder, kind), folder / f"{kind}-merged"
    if "verdict" in wanted:
        return wanted["verdict"]
    shutil.rmtree(output, ignore_errors=True)
    done = subprocess.run([ztfs, "convert", "-o", f"lora={kind}", "base", f"{output.name}/"],
                          cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        cause = done.stderr.strip().rpartition("adapter_model.safetensors: ")[2]
        return "refused" if done.returncode == 1 else "wrong", cause
    model, report = cls.from_pretrained(output, dtype=torch.float32, output_loading_info=True)
    shutil.rmtree(output)
    if report["missing_keys"] or report["unexpected_keys"]:
        return "wrong", f"{report}"
    # The logits alone would not notice a vision tower, or an expert that no token chose.
    for name, weight in model.state_dict().items():
        if not near(weight.float(), wanted["weights"][name].float(), 1e-5):
            return "wrong", name
    if wanted["logits"] is None:
        return "merged", "judged by its weights alone"
    return ("merged", "") if near(logits(model), wanted["logits"], 1e-3) else ("wrong", "logits")


def time_out(*_: object) -> None:
    raise TimeoutError


def sweep_one(job: tuple[str, Path, str]) -> dict[str, Verdict]:
    ztfs, home, name = job
    verdicts = {}
    signal.signal(signal.SIGALRM, time_out)
    for kind in ADAPTERS:
        signal.alarm(SECONDS)
        try:
            verdicts[f"{name} {kind}"] = judge(ztfs, getattr(transformers, name), home / name, kind)
        except Exception as error:
            verdicts[f"{name} {kind}"] = "wrong", f"{error!r:.200}"
    signal.alarm(0)
    return verdicts


def sweep(ztfs: str, home: Path, only: list[str]) -> Iterator[tuple[str, Verdict]]:
    jobs = [(ztfs, home, name) for name, model_type in sorted(architectures().items())
            if not only or model_type in only or name in only]
    with multiprocessing.get_context("fork").Pool(min(os.cpu_count() or 1, 4)) as pool:
        for verdicts in pool.imap(sweep_one, jobs):
            yield from verdicts.items()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    program, cache, *chosen = sys.argv[1:]
    print(json.dumps(dict(sweep(os.path.abspath(program), Path(cache), chosen))))
