import json

import numpy as np
from fixtures import safetensors

SIZES = {"hidden_size": 4, "intermediate_size": 2, "num_hidden_layers": 2, "head_dim": 2,
         "num_attention_heads": 2, "max_position_embeddings": 8, "num_local_experts": 2,
         "layer_types": ["sliding_attention", "full_attention"], "sliding_window": 4}
ROPE = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,
        "original_max_position_embeddings": 4}


def model(kind: str, shapes: dict[str, tuple[int, ...]], **config: object) -> bytes:
    tensors = {f"model.layers.0.{name}": np.ones(shape, "u1" if "_proj_" in name else "f2")
               for name, shape in shapes.items()}
    text = json.dumps({"model_type": kind, **SIZES, **config})
    return text.encode() + b"\0" + safetensors.encode(tensors)


def seeds() -> dict[str, bytes]:
    return {
        "mixtral": model("mixtral", {"self_attn.q_proj.weight": (4, 4),
                                     "block_sparse_moe.experts.0.w1.weight": (2, 4),
                                     "block_sparse_moe.experts.1.w1.weight": (2, 4)},
                         rope_scaling=ROPE),
        "qwen35": model("qwen3_5_moe", {
            "linear_attn.conv1d.weight": (8, 1, 2), "linear_attn.out_proj.weight": (2, 4),
            "linear_attn.A_log": (4,), "mlp.experts.gate_up_proj": (2, 4, 4)},
            linear_num_key_heads=2, linear_num_value_heads=4, linear_key_head_dim=1,
            linear_value_head_dim=1),
        "gemma3": model("gemma3", {"input_layernorm.weight": (4,)}, query_pre_attn_scalar=2),
        "gemma4": model("gemma4", {"layer_scalar": (1,)}, use_double_wide_mlp=True,
                        per_layer_config={"1": {"head_dim": 4, "num_key_value_heads": 1}},
                        rope_parameters={"full_attention": {"rope_type": "proportional"}}),
        "phi3": model("phi3", {}, rope_scaling={"long_factor": [1], "short_factor": [2]}),
        "gpt-oss": model("gpt_oss", {"mlp.experts.gate_up_proj_blocks": (2, 2, 1, 16),
                                     "mlp.experts.gate_up_proj_scales": (2, 2, 1),
                                     "mlp.experts.down_proj": (2, 2, 4)},
                         rope_scaling={"type": "yarn", "factor": 2})}
