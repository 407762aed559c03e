"""What check_layers.py asks of transformers and mergekit: ZTFS FUNCTION WORD..."""

import json
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from configurations import sections, shortened, tiny_config

TOKENS = torch.arange(5, 21)[None]
LAYERS = 6
TELLING = {"sliding_window": 4, "initializer_range": 0.1}  # so that each layer and its kind matter
ORDERS = {"drop=*.5.*": [0, 1, 2, 3, 4], "layers=0:2+4:": [0, 1, 4, 5],
          "layers=0:3+1:": [0, 1, 2, 1, 2, 3, 4, 5]}


def convert(source: str, options: str, output: str) -> str:
    """Why it was refused, or nothing."""
    done = subprocess.run([sys.argv[1], "convert", "-o", options, source, output],
                          capture_output=True, text=True, timeout=60)
    assert done.returncode in (0, 1), done.stderr
    return done.stderr if done.returncode else ""


def logits(model: torch.nn.Module) -> torch.Tensor:
    return model.eval()(input_ids=TOKENS, use_cache=False).logits


def load(folder: str, auto: Any = AutoModelForCausalLM) -> torch.nn.Module:
    model, report = auto.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    assert not report["missing_keys"] and not report["unexpected_keys"], report
    return model


def build(model_type: str, auto: Any = AutoModelForCausalLM) -> torch.nn.Module:
    config = shortened(tiny_config(type(AutoConfig.for_model(model_type))), LAYERS, distinct=False)
    for _, part in sections(config):
        vars(part).update({key: value for key, value in TELLING.items() if vars(part).get(key)})
    torch.manual_seed(0)
    with torch.device("meta"):
        assert auto.from_config(config).num_parameters() < 20_000_000
    auto.from_config(config).float().save_pretrained(model_type)
    return load(model_type, auto)


def replayed(model: torch.nn.Module, order: list[int]) -> torch.Tensor:
    """The logits if the layers run in that order, each with the masks that it has in its place."""
    layers = next(module for module in model.modules()
                  if isinstance(module, torch.nn.ModuleList) and len(module) == LAYERS)
    calls: list[tuple[tuple, dict]] = []

    def replay(_: object, __: object, output: Any) -> Any:
        hidden = calls[0][0][0]
        for number in order:
            output = layers[number].forward(hidden, *calls[number][0][1:], **calls[number][1])
            hidden = output[0] if isinstance(output, tuple) else output
        return output

    hooks = [layer.register_forward_pre_hook(lambda _, *call: calls.append(call), with_kwargs=True)
             for layer in layers] + [layers[-1].register_forward_hook(replay)]
    try:
        return logits(model)
    finally:
        for hook in hooks:
            hook.remove()


def reorder(model_type: str) -> dict[str, str]:
    """For each order: "right", "wrong", or why ztfs refused it."""
    model, verdicts = build(model_type), {}
    assert torch.allclose(replayed(model, list(range(LAYERS))), logits(model), atol=1e-5)
    if model_type in ("gemma2", "gpt_oss"):  # as transformers 4 first saved them
        path = Path(model_type, "config.json")
        config = json.loads(path.read_text())
        del config["layer_types"]
        path.write_text(json.dumps(config))
    for number, (options, order) in enumerate(ORDERS.items()):
        output, wanted = f"{model_type}-{number}/", replayed(model, order)
        assert not torch.allclose(wanted, logits(model), atol=1e-4)
        verdicts[options] = convert(model_type, options, output) or (
            "right" if torch.allclose(logits(load(output)), wanted, atol=1e-5) else "wrong")
    return verdicts


def families(*model_types: str) -> dict[str, dict[str, str]]:
    return {model_type: reorder(model_type) for model_type in model_types}


def text_models(*pairs: str) -> list[float]:
    """How far the logits of each text model are from those of the whole."""
    distances = []
    for model_type, options in zip(pairs[::2], pairs[1::2]):
        whole = build(model_type, AutoModelForImageTextToText)
        assert not (why := convert(model_type, options, f"{model_type}-text/")), why
        alone = load(f"{model_type}-text")
        assert not hasattr(alone.config, "vision_config")
        distances.append(float((logits(alone) - logits(whole)).abs().max()))
    return distances


def passthrough(output: str, *ranges: str) -> None:
    from mergekit.config import MergeConfiguration
    from mergekit.merge import MergeOptions, run_merge
    build("llama")
    slices = [{"sources": [{"model": "./llama", "layer_range": text.split(":")}]}
              for text in ranges]
    run_merge(MergeConfiguration(merge_method="passthrough", slices=slices), output,
              MergeOptions(copy_tokenizer=False, write_model_card=False, quiet=True))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    with torch.no_grad():
        print(json.dumps(globals()[sys.argv[2]](*sys.argv[3:])))
