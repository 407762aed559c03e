"""Writes lib/families/table.inc, by building transformers' architectures on the meta device.

Usage: families.py [MODEL_TYPE...] > lib/families/table.inc
"""

import copy
import inspect
import json
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import torch
import transformers
from transformers import PreTrainedConfig, PreTrainedModel, conversion_mapping
from transformers import core_model_loading as loading
from transformers.models.auto import modeling_auto
from transformers.pytorch_utils import Conv1D

from configurations import (Key, default_config, layer_counts, lists_by_layer, sections,
                            shortened)

# The auto classes, with PEFT's name for the task. A model type's first class is its main one.
TASKS = {
    "IMAGE_TEXT_TO_TEXT": None, "SEQ_TO_SEQ_CAUSAL_LM": "SEQ_2_SEQ_LM", "SPEECH_SEQ_2_SEQ": None,
    "MULTIMODAL_LM": None, "MASKED_LM": None, "CAUSAL_LM": "CAUSAL_LM", "PRETRAINING": None,
    "CTC": None, "IMAGE_CLASSIFICATION": None, "AUDIO_CLASSIFICATION": None,
    "": "FEATURE_EXTRACTION", "SEQUENCE_CLASSIFICATION": "SEQ_CLS",
    "TOKEN_CLASSIFICATION": "TOKEN_CLS", "QUESTION_ANSWERING": "QUESTION_ANS",
}
LABELS = 37  # no other axis of a head has this length
CONVERSIONS = {
    "MergeModulelist0": "STACK", "MergeModulelist0 Concatenate1": "STACK", "Concatenate0": "JOIN",
    "Chunk0": "CHUNK", "Split0": "SPLIT", "Transpose01": "TRANSPOSE",
    "Transpose12": "TRANSPOSE", "Transpose12?": "FIT", "Interleave1": "INTERLEAVE",
}


def classes_by_type() -> dict[str, dict[str, str | None]]:
    found: dict[str, dict[str, str | None]] = {}
    for auto, task in TASKS.items():
        mapping = getattr(modeling_auto, f"MODEL_{f'FOR_{auto}_' if auto else ''}MAPPING_NAMES")
        for model_type, names in mapping.items():
            for name in [names] if isinstance(names, str) else names:
                known = found.setdefault(model_type, {})
                known[name] = known.get(name) or task
    return found


def build(cls: type, config: PreTrainedConfig) -> PreTrainedModel:
    config = copy.deepcopy(config)
    config.num_labels = 2 if "QuestionAnswering" in cls.__name__ else LABELS
    for _, part in sections(config):
        vars(part)["tie_word_embeddings"] = True
    if hasattr(sys.modules[cls.__module__], "Conv1D"):
        config.add_cross_attention = True  # which has transposed layers of its own
    with torch.device("meta"):
        return cls(config)


def starred(name: str) -> str:
    return re.sub(r"(?<=\.)\d+(?=\.)", "*", name)


def outer_lists(model: PreTrainedModel) -> dict[str, int]:
    return {name: len(module) for name, module in model.named_modules()
            if isinstance(module, torch.nn.ModuleList) and not re.search(r"\.\d+\.", name)}


class Prober:
    """Builds the classes of one configuration, and finds which key counts which list of layers."""

    def __init__(self, config: PreTrainedConfig):
        self.config = config
        self.short, self.longer = shortened(config, 2, True), shortened(config, 3, True)
        self.lengths: dict[tuple[type, str, int], int | None] = {}

    def build(self, cls: type) -> tuple[PreTrainedModel, dict[str, Key]]:
        try:
            model = build(cls, self.short)
            return model, self.follow(cls, model)
        except Exception:  # other keys depend on the count, so only its value can tell the key
            model, counts = build(cls, self.config), layer_counts(self.config)
            keys = {name: [key for key, count in counts.items() if count == length]
                    for name, length in outer_lists(model).items()}
            return model, {name: found[0] for name, found in keys.items() if len(found) == 1}

    def follow(self, cls: type, model: PreTrainedModel) -> dict[str, Key]:
        """A list's key is the one that has its length in both configurations."""
        places = {}
        for name, length in outer_lists(model).items():
            owner, _, attribute = name.rpartition(".")
            places[name] = type(model.get_submodule(owner)), attribute, length
        if any(place not in self.lengths for place in places.values()):
            longer = outer_lists(build(cls, self.longer))
            self.lengths |= {place: longer.get(name) for name, place in places.items()}
        first, second = layer_counts(self.short), layer_counts(self.longer)
        return {name: key for name, place in places.items() for key in first
                if (first[key], second[key]) == (place[2], self.lengths[place])}


def weight_name(model: PreTrainedModel, getter: str) -> str | None:
    try:
        module = getattr(model, getter)()
    except (NotImplementedError, AttributeError):
        return None
    return next((f"{name}.weight" for name, other in model.named_modules()
                 if other is module and hasattr(module, "weight")), None)


def submodels(model: PreTrainedModel) -> Iterator[tuple[str, PreTrainedModel, str]]:
    """Each with its prefix and its section."""
    paths = {id(part): path for path, part in sections(model.config)}
    kinds = {type(part): path for path, part in reversed(list(sections(model.config)))}
    for name, module in model.named_modules(remove_duplicate=False):
        if isinstance(module, PreTrainedModel):
            section = paths.get(id(module.config), kinds.get(type(module.config), ""))
            yield f"{name}." if name else "", module, section


def own_rules(model: PreTrainedModel) -> list[loading.WeightTransform]:
    return conversion_mapping.get_model_conversion_mapping(model, add_legacy=False)


def saved_name(model: PreTrainedModel, name: str) -> str | None:
    """The name in a file that transformers writes, if that is another and loads as this one."""
    renamings = [rule for rule in own_rules(model) if isinstance(rule, loading.WeightRenaming)]
    saved = loading.apply_renamings(name, [rule.reverse_transform() for rule in renamings[::-1]
                                           if not isinstance(rule, loading.PrefixChange)])
    return saved if saved != name == loading.apply_renamings(saved, renamings) else None


def is_always_tied(model: PreTrainedModel, config: PreTrainedConfig) -> bool:
    """Whether the key scales the output, as it does in T5, or cannot be turned off."""
    if "tie_word_embeddings" in inspect.unwrap(type(model).forward).__code__.co_names:
        return True
    try:
        return not config.sub_configs and type(config)(
            tie_word_embeddings=False).tie_word_embeddings
    except Exception:
        return False


def find_ties(model: PreTrainedModel, config: PreTrainedConfig) -> list[dict]:
    defaults, ties = dict(sections(config)), {}
    names = dict(model.named_parameters(remove_duplicate=False))
    for prefix, module, section in submodels(model):
        part = defaults.get(section, config)
        for name, source in module.get_expanded_tied_weights_keys().items():
            if prefix + name in names:
                ties[starred(prefix + name)] = dict(
                    copy=starred(prefix + name), source=starred(prefix + source), section=section,
                    by_default=bool(getattr(part, "tie_word_embeddings", False)),
                    stored=saved_name(model, prefix + name), always=is_always_tied(model, part))
    shares_layers = any("*" in name for name in ties)
    return [tie | {"always": tie["always"] or shares_layers} for tie in ties.values()]


def describe_layer_key(name: str, entries: list) -> dict:
    for period in range(1, len(entries) // 2 + 1):
        if entries[period:] == entries[:-period]:
            return dict(name=name, pattern=json.dumps(entries[:period]), period=period)
    return dict(name=name)


def find_experts(model: PreTrainedModel) -> list[dict]:
    found = {}
    for path, module in model.named_modules():
        for name, parameter in module.named_parameters(recurse=False):
            if parameter.ndim == 3 and re.search("expert|moe", path + type(module).__name__, re.I) \
                    and not isinstance(module, torch.nn.Conv1d):
                full = starred(f"{path}.{name}")
                found[full] = dict(name=full, transposed=getattr(module, "is_transposed", False))
    return list(found.values())


def expression(pattern: str) -> str:
    """As transformers compiles it, but an expert's number is a group."""
    pattern = pattern.replace("*.", r"(\d+)\.") if ".*." in pattern else pattern
    return pattern + r"(?!\w)" * bool(re.search(r"[a-zA-Z0-9]$", pattern))


def describe_operation(operation: Any) -> str:
    axes = sorted(getattr(operation, key) for key in ("dim", "dim0", "dim1")
                  if hasattr(operation, key))
    unusual = any(getattr(operation, key, None)
                  for key in ("check_dims", "num_shards_attribute", "inverse"))
    return type(operation).__name__ + "".join(map(str, axes)) + "?" * unusual


def describe_rule(rule: loading.WeightTransform) -> dict:
    sources = [rule.pattern.pattern] if hasattr(rule, "pattern") else rule.source_patterns
    described = {"from": [expression(source) for source in sources], "to": rule.target_patterns}
    if isinstance(rule, loading.WeightConverter):
        operations = " ".join(map(describe_operation, rule.operations))
        return described | {"conversion": Symbol("CONVERT_" + CONVERSIONS.get(operations, "OTHER"))}
    if isinstance(rule, loading.GroupWeightRename):
        return described | {"paired": True}
    if type(rule).rename_source_key is not loading.WeightTransform.rename_source_key:
        return described | {"to": None}  # it computes the name
    return described


class Symbol(str):
    """Text that stands in C as it is."""


class Table:
    """Definitions in C. Each is written once, and is named after the first class that has it."""

    def __init__(self) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.lines: list[str] = []
        self.owner = ""

    def literal(self, value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f".{key} = {self.literal(item)}" for key, item in value.items()
                                   if item or item == "") + "}"
        if isinstance(value, list):
            return f"LIST({', '.join(map(self.literal, value))})"
        return value if isinstance(value, Symbol) else json.dumps(value)

    def define(self, struct: str, value: dict | list[dict]) -> Symbol | None:
        if isinstance(value, dict):
            body = f" = {self.literal(value)};"
        elif value:
            body = "[] = {" + "".join(f"\n    {self.literal(item)}," for item in value) + " {0}};"
        else:
            return None
        if struct + body not in self.symbols:
            name = f"{self.owner}_{struct}"
            while name in self.symbols.values():
                name += "_"
            self.symbols[struct + body] = Symbol(name)
            self.lines.append(f"static const struct {struct} {name}{body}")
        return self.symbols[struct + body]

    def names(self, model: PreTrainedModel) -> Symbol | None:
        runs: list[tuple[str | None, list[dict]]] = []
        names = " ".join(f"{model.base_model_prefix}.{name}" for name in model.state_dict())
        # These rules hold for all models, but only concern those that have such names.
        legacy = [rule for rule in conversion_mapping.get_checkpoint_conversion_mapping("legacy")
                  if rule.target_patterns[0] in names]
        for rule in own_rules(model) + legacy:
            scope = rule.scope_prefix and f"{rule.scope_prefix}."
            if not runs or runs[-1][0] != scope:
                runs.append((scope, []))
            runs[-1][1].append(describe_rule(rule))
        return self.define("scoped_rules", [dict(rules=self.define("name_rule", rules), scope=scope)
                                            for scope, rules in runs])

    def layers(self, counted: dict[str, Key], config: PreTrainedConfig, text: str) -> Symbol | None:
        found, parts = [], dict(sections(config))
        for name, (section, key) in counted.items():
            lists = lists_by_layer(parts[section], vars(parts[section])[key])
            keys = [describe_layer_key(*item) for item in sorted(lists.items())]
            found.append(dict(prefix=f"{name}.", section=section, count=key,
                              by_layer=self.define("layer_key", keys)))
        found.sort(key=lambda it: (it["section"] != text, "decoder" not in it["prefix"]))
        return self.define("layer_list", found)

    def family(self, prober: Prober, cls: type) -> Symbol | None:
        model, counted = prober.build(cls)
        self.owner = cls.__name__
        try:
            text_config = model.config.get_text_config(decoder=True)
        except ValueError:
            text_config = model.config
        text = next((path for path, part in sections(model.config) if part is text_config), "")
        inner = [prefix for prefix, _, section in submodels(model) if text and section == text]
        weights = {name: module for name, module in model.named_modules()
                   if isinstance(module, (torch.nn.Linear, Conv1D))}
        return self.define("family", dict(
            base_prefix=model.base_model_prefix,
            embedding=weight_name(model, "get_input_embeddings"),
            head=weight_name(model, "get_output_embeddings"),
            classifier=next((f"{name}.weight" for name, module in weights.items()
                             if module.weight.shape[0] == LABELS), None),
            ties=self.define("tie", find_ties(model, prober.config)),
            layers=self.layers(counted, prober.config, text),
            experts=self.define("experts", find_experts(model)),
            transposed=sorted({starred(f"{name}.weight") for name, module in weights.items()
                               if isinstance(module, Conv1D)}),
            names=self.names(model),
            text_prefix=inner[0] if inner else None, text_section=text if inner else None))


def write_table(only: list[str]) -> str:
    table, rows, failed = Table(), [], []
    for model_type, classes in sorted(classes_by_type().items()):
        if (only and model_type not in only) or model_type.endswith("encoder-decoder"):
            continue  # the latter joins any two families
        probers: dict[type, Prober] = {}
        for name, task in classes.items():
            try:
                cls = getattr(transformers, name)
                kind = transformers.CONFIG_MAPPING[model_type]
                is_part = kind.sub_configs and cls.config_class not in (kind, None)
                kind = cls.config_class if is_part else kind
                if kind not in probers:
                    config = default_config(kind)
                    if not is_part:  # some model types borrow a class, but have their own rules
                        config.model_type = model_type
                    probers[kind] = Prober(config)
                family = table.family(probers[kind], cls)
            except Exception as error:
                print(f"{name}: {error!r:.150}", file=sys.stderr)
                failed.append(name)
                continue
            rows.append(f'    {{"{model_type}", "{name}", {json.dumps(task) if task else "NULL"}, '
                        f"&{family}}},")
    return "\n".join([
        f"/* Written by tests/interop/families.py from transformers {transformers.__version__}. */",
        *table.lines, "", "static const struct architecture architectures[] = {", *rows, "};", "",
        "/* These cannot be built from their default configuration:",
        *(f" * {name}" for name in failed), " */", ""])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    # Weights on the meta device need no values.
    PreTrainedModel.init_weights = lambda model: None
    # Towers from timm have no rules and no ties, so the rest can be built without that package.
    from_config = transformers.AutoModel.from_config
    transformers.AutoModel.from_config = lambda config, **more: (
        torch.nn.Identity() if config.model_type == "timm_wrapper" else from_config(config, **more))
    sys.stdout.write(write_table(sys.argv[1:]))
