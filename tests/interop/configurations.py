"""Configurations from which transformers' architectures can be built, at full size or tiny."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from transformers import PreTrainedConfig

Key = tuple[str, str]  # a section of the configuration, and a key in it

COUNT = re.compile(r"(^|_)(n|num|encoder|decoder|hidden)_(\w+_)?(layers?|blocks)$|^(depth|layers)$")
NOT_COUNT = re.compile(r"shared|_mem_|dense|nextn|mtp|every|per_|window")
LEADING_DENSE = re.compile(r"first_k_dense|dense_layers|moe_layer_start")

# Values for keys that some default configurations leave at None, though a model needs them.
NEEDED = {"vocabulary_map": {"<image>": 3}, "n_routed_experts": 4, "n_shared_experts": 1,
          "num_experts": 4, "num_experts_per_tok": 2, "top_k_experts": 2,
          "moe_intermediate_size": 64, "vocab_size": 64}
# The same for what only one class of configuration gets wrong.
REPAIRS: dict[str, dict[str, Any]] = {
    "AyaVisionConfig": {"vision_config": {"model_type": "siglip_vision_model"}},
    "DbrxConfig": {"attn_config": {"rope_theta": 10000.0, "clip_qkv": 8.0},
                   "ffn_config": {"hidden_size": 2048}},
    "Lfm2MoeConfig": {"layer_types": ["conv", "full_attention"] * 16},
    "Qwen3OmniMoeConfig": {"enable_audio_output": False},
}

# The first expression that matches a key gives its tiny value.
TINY = [(r"^vocab_size|(src|tgt|decoder|encoder|text|unpadded)_vocab_size", 160),
        (r"(qk_rope|qk_nope)_head_dim", 8), (r"qk_head_dim", 16), (r"rotary_dim", 8),
        (r"head_dim$|head_size$|^d_kv$|^d_head$|kv_channels|dim_head", 16),
        (r"(key_value|kv|query)_(heads?|groups)$|kv_n_heads|n_head_kv", 2),
        (r"heads?$|num_heads", 2),
        (r"per_tok|top_?k$|top_k_experts|^moe_k$", 2),
        (r"n_groups?$|topk_group|shared_experts$", 1),
        (r"experts$", 4), (r"lora_rank|_rank$", 16), (r"state_size|d_state|chunk_size", 8),
        (r"intermediate|ffn|d_ff|n_inner|d_inner|^dff$|ff_dim|mlp_dim|feed_forward_size", 48),
        (r"hidden_size|hidden_dim|d_model|n_embd|embed\w*_(dim|size)|emb_dim|_width$|^width$|^dim$|"
         r"(projection|proj|output|input|model|vision|text)_(dim|size)$|d_embed", 32),
        (r"max_\w*position|n_positions|max_seq|context_length", 128)]
SHARING = ["hybrid", "linear_attention", "hybrid"]
# Keys that must agree with those in a way of their own.
TINY_REPAIRS: dict[str, dict[str, Any]] = {
    "mamba2": {"num_heads": 4},
    "led": {"attention_window": 8},
    "xmod": {"default_language": "en_XX"},
    "reformer": {"is_decoder": True, "axial_pos_embds_dim": [16, 16],
                 "axial_pos_shape": [8, 16]},
    "mistral4": {"head_dim": 16},
    "deepseek_v4": {"qk_rope_head_dim": 2, "head_dim": 16, "o_groups": 2, "index_head_dim": 16,
                    "partial_rotary_factor": 0.125},
    "mimo_v2_flash": {"num_attention_heads": 4},
    "glm5_next_text": {"index_topk": 16},
    "kolibri1_1": {"index_layers": [1]},
    "molmo2_adapter": {"vision_feature_layer": [0, 1]},
    "molmo3_adapter": {"vision_feature_layer": [0, 1]},
    "chameleon_vqgan": {"base_channels": 32, "num_embeddings": 16, "latent_channels": 32},
    "janus_vqgan": {"base_channels": 32, "num_embeddings": 16, "latent_channels": 32},
    "zamba": {"num_hidden_layers": 3, "layers_block_type": SHARING,
              "attention_hidden_size": 64, "attention_head_dim": 32, "n_mamba_heads": 2},
    "zamba2": {"num_hidden_layers": 3, "layers_block_type": SHARING,
               "hybrid_layer_ids": [0, 2], "attention_hidden_size": 64, "attention_head_dim": 32,
               "kv_channels": 32},
}


def sections(config: PreTrainedConfig, path: str = "") -> Iterator[tuple[str, PreTrainedConfig]]:
    yield path, config
    for key, value in vars(config).items():
        if isinstance(value, PreTrainedConfig):
            yield from sections(value, f"{path}.{key}".lstrip("."))


def default_config(kind: type) -> PreTrainedConfig:
    config = kind(**copy.deepcopy(REPAIRS.get(kind.__name__, {})))
    for _, part in sections(config):
        keys = vars(part)
        needed = dict(NEEDED)
        heads, width = keys.get("num_attention_heads"), keys.get("hidden_size")
        if type(heads) is int and type(width) is int:
            needed |= {"num_key_value_heads": heads, "head_dim": width // heads}
        keys |= {key: value for key, value in needed.items() if keys.get(key, 0) is None}
    return config


def layer_counts(config: PreTrainedConfig) -> dict[Key, int]:
    return {(path, key): value for path, part in sections(config)
            for key, value in vars(part).items()
            if type(value) is int and value > 0 and COUNT.search(key) and not NOT_COUNT.search(key)}


def lists_by_layer(config: PreTrainedConfig, count: int) -> dict[str, list]:
    return {key: list(value) for key, value in vars(config).items()
            if isinstance(value, (list, tuple)) and len(value) == count
            and not re.search("ratios$|_ids$|_idxs$", key.replace("compress_ratios", ""))
            and (count > 4 or "layer" in key)}


def shortened(config: PreTrainedConfig, least: int, distinct: bool) -> PreTrainedConfig:
    """With few layers, but one of each kind. With `distinct` two, and no counts are alike."""
    config = copy.deepcopy(config)
    parts, taken = dict(sections(config)), set()
    for (path, key), count in layer_counts(config).items():
        part = parts[path]
        lists = lists_by_layer(part, count)
        kinds = {str([entries[layer] for entries in lists.values()
                      if isinstance(entries[layer], str)]): layer
                 for layer in reversed(range(count))}
        new = max(least, (2 if distinct else 1) * len(kinds) + least - 2)
        while distinct and new in taken:
            new += 1
        taken.add(new)
        kept = (sorted(kinds.values()) * new)[:new]
        vars(part).update({name: [entries[i] for i in kept] for name, entries in lists.items()})
        vars(part).update({name: min(value, 1) for name, value in vars(part).items()
                           if type(value) is int and LEADING_DENSE.search(name)})
        vars(part)[key] = new
    return config


def tiny_value(key: str, value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [tiny_value(key, entry) for entry in value]
    if type(value) is not int:
        return value
    if re.search(r"token_(id|index)|_token_ids$", key):
        return value if value < 160 else 100 + value % 60
    return min(value, next((tiny for text, tiny in TINY if re.search(text, key)), value))


def tiny_config(kind: type) -> PreTrainedConfig:
    config = default_config(kind)
    uneven = [path for path, part in sections(config) if part.is_heterogeneous]
    for path in uneven:
        dict(sections(config))[path].per_layer_config = None
    config = shortened(config, 2, distinct=False)
    for _, part in sections(config):
        keys = vars(part)
        keys |= {key: tiny_value(key, value) for key, value in keys.items()}
        if "qk_rope_head_dim" in keys and keys.get("head_dim"):
            keys["head_dim"] = keys["qk_rope_head_dim"]
        # The inner width of a state-space layer is twice the model's.
        keys |= {key: 4 for key in ("mamba_n_heads", "n_mamba_heads") if key in keys}
        keys |= {key: 16 for key in ("mamba_d_head", "mamba_headdim") if key in keys}
        keys |= {key: 64 for key in ["mamba_d_ssm"] if key in keys}
        keys |= {key: 0 for key in ["num_kv_shared_layers"] if key in keys}
        keys |= TINY_REPAIRS.get(part.model_type, {})
        rope = keys.get("rope_parameters")
        if isinstance(rope, dict) and "position" not in part.model_type and (
                "mrope_section" in rope or re.search("vl|omni|glm4v|ocr|image", part.model_type)):
            half = int(8 * rope.get("partial_rotary_factor", 1))
            if "rope_theta" in rope:
                rope["mrope_section"] = [half // 4 or 1] * 2 + [half - 2 * (half // 4 or 1)]
    for path in uneven:  # without the key, loading would bring the default sizes back
        dict(sections(config))[path].per_layer_config = {1: {"head_dim": 32}}
    return config
