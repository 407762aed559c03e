import json


def seeds() -> dict[str, bytes]:
    config = json.dumps({"model_type": "llama", "num_attention_heads": 2, "head_dim": 4,
                         "num_key_value_heads": 1, "hidden_size": 8})
    pipelines = {
        "choose": ["only=model.*", "only=*[!x]", "drop=*bias", "prefix=model.", "add=m"],
        "options": ["view=npy", "cache=1GiB", "umask=027", "x-y", "mix=http://u:p@[::1]:80:2"],
        "rename": [r"rename=^(model|lm)\.([a-z_]{2,9})+(\d*)=\2-\1"],
        "slice": ["mix=m", "slice=*embed*[1:-1:2,...,32:]", "slice=*bias[-1]"],
        "blocks": ["cast=q8_0:*embed*", "slice=*embed*[::3,32:]", "mix=m", "dequant=f16"],
        "names": ["drop=conv*", "cast=q4_0", "names=gguf", "names=hf", "mix=m", "mix=m"]}
    return {name: (",".join(step.replace(",", "\\,") for step in steps) + "\0" + config).encode()
            for name, steps in pipelines.items()}
