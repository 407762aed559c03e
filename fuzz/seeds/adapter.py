import json

import numpy as np
from fixtures import gguf, safetensors

QUERY, EMBED = "model.layers.0.self_attn.q_proj", "model.embed_tokens"
FACTORS = {f"{QUERY}.lora_A.weight": (2, 64), f"{QUERY}.lora_B.weight": (8, 2)}


def ones(shapes: dict[str, tuple[int, ...]], prefix: str = "") -> dict[str, np.ndarray]:
    return {prefix + name: np.ones(shape, np.float16) for name, shape in shapes.items()}


def peft(shapes: dict[str, tuple[int, ...]], **config: object) -> bytes:
    text = json.dumps({"peft_type": "LORA", "r": 2, "lora_alpha": 4, **config})
    return text.encode() + b"\0" + safetensors.encode(ones(shapes, "base_model.model."))


def seeds() -> dict[str, bytes]:
    return {
        "patterns": peft(FACTORS, r=9, rank_pattern={"k": 1, r"layers\.\d+\..*(q|v)_proj": 2},
                         alpha_pattern={"q_proj": 0.5}, use_rslora=True, init_lora_weights="eva"),
        "dora": peft({**FACTORS, f"{QUERY}.lora_magnitude_vector": (8,),
                      f"{EMBED}.lora_embedding_A": (2, 5), f"{EMBED}.lora_embedding_B": (64, 2),
                      f"{EMBED}.lora_magnitude_vector": (64,)}, use_dora=True),
        "saved": peft({**FACTORS, f"{QUERY}.lora_B.bias": (8,), f"{EMBED}.weight": (6, 64),
                       "score.weight": (1, 2)}, lora_bias=True, task_type="CAUSAL_LM",
                      modules_to_save=["score", "embed_tokens"]),
        "transposed": peft({f"{QUERY}.lora_A.weight": (2, 8), f"{QUERY}.lora_B.weight": (64, 2),
                            "lm_head.lora_A.weight": (2, 64), "lm_head.lora_B.weight": (5, 2)},
                           fan_in_fan_out=True),
        "rows": peft({**FACTORS, f"{EMBED}.token_adapter.trainable_tokens_delta": (2, 64)},
                     trainable_token_indices={"embed_tokens": [5, 1]}, ensure_weight_tying=True),
        "parameters": peft({"experts.lora_A.weight": (4, 3), "experts.lora_B.weight": (3, 4),
                            **FACTORS}, target_parameters=["experts.up", "q_proj.weight"]),
        "diffusers": b"\0" + safetensors.encode(
            ones(FACTORS, "unet."), {"lora_adapter_metadata": '{"unet.r": 2, "unet.bias": "no"}'}),
        "mlx": b'{"fine_tune_type": "dora", "lora_parameters": {"rank": 2, "scale": 20}}\0'
        + safetensors.encode(ones({"lora_a": (64, 2), "lora_b": (2, 8), "m": (8,)}, f"{QUERY}.")),
        "kohya": b"\0" + safetensors.encode(ones(
            {"lora_down.weight": (1, 2, 3, 3), "lora_up.weight": (2, 1, 1, 1), "alpha": ()},
            "lora_unet_conv.")),
        "gguf": b"\0" + gguf.encode(ones({"lora_a": (2, 64), "lora_b": (8, 2)}, f"{QUERY}.weight."),
                                    {"adapter.type": "lora", "adapter.lora.alpha": 3.0})}
