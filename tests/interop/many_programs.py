"""What check_many.py asks of diffusers, transformers and huggingface_hub. Prints JSON."""

import hashlib
import http.server
import json
import sys
import threading
from pathlib import Path

import torch


def digest(tensor: torch.Tensor) -> str:
    return hashlib.sha256(tensor.detach().contiguous().view(torch.uint8).numpy()).hexdigest()


# ---- diffusers


def draw(pipeline) -> str:
    image = pipeline(num_inference_steps=2, generator=torch.manual_seed(1), output_type="np").images
    assert image.std() > 0
    return digest(torch.from_numpy(image))


def write_pipeline(folder: str) -> str:
    """Latent diffusion with random weights, saved as pickles."""
    import diffusers
    torch.manual_seed(0)
    sizes = {"block_out_channels": (8, 16), "norm_num_groups": 4, "layers_per_block": 1}
    pipeline = diffusers.LDMPipeline(
        unet=diffusers.UNet2DModel(sample_size=8, down_block_types=("DownBlock2D",) * 2,
                                   up_block_types=("UpBlock2D",) * 2, **sizes).eval(),
        vqvae=diffusers.VQModel(down_block_types=("DownEncoderBlock2D",) * 2,
                                up_block_types=("UpDecoderBlock2D",) * 2, **sizes).eval(),
        scheduler=diffusers.DDIMScheduler())
    pipeline.save_pretrained(folder, safe_serialization=False)
    return draw(pipeline)


def load_pipeline(folder: str) -> str:
    import diffusers
    return draw(diffusers.DiffusionPipeline.from_pretrained(folder, use_safetensors=True))


# ---- Pickles


def write_pickles(folder: str) -> dict[str, dict[str, str]]:
    torch.manual_seed(0)
    weights = {"a": torch.randn(3, 5).T, "b": torch.randn(4).bfloat16(), "c": torch.arange(6)}
    Path(folder, "sub").mkdir(parents=True)
    torch.save(weights, f"{folder}/plain.pt")
    torch.save({"a": weights["a"] * 2}, f"{folder}/sub/old.ckpt",
               _use_new_zipfile_serialization=False)
    return {"plain.safetensors": {name: digest(value) for name, value in weights.items()},
            "sub/old.safetensors": {"a": digest(weights["a"] * 2)}}


def load_safetensors(folder: str) -> dict[str, dict[str, str]]:
    from safetensors.torch import load_file
    return {str(path.relative_to(folder)): {name: digest(value)
                                            for name, value in load_file(path).items()}
            for path in Path(folder).rglob("*.safetensors")}


# ---- The cache


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves /REPOSITORY/resolve/REVISION/FILE from hub/REPOSITORY/FILE."""

    def do_HEAD(self) -> bytes:
        repository, _, rest = self.path.partition("/resolve/")
        content = Path(f"hub{repository}", rest.partition("/")[2]).read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", hashlib.sha1(repository.encode()).hexdigest())
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self) -> None:
        self.wfile.write(self.do_HEAD())


def predict(model) -> str:
    return digest(model.eval()(torch.tensor([[1, 2, 3]])).logits)


def write_cache(cache: str) -> dict[str, str]:
    """Has huggingface_hub download a sharded model and a pickled one from a hub on loopback."""
    import huggingface_hub
    import transformers
    torch.manual_seed(0)
    config = transformers.LlamaConfig(vocab_size=32, hidden_size=16, intermediate_size=32,
                                      num_hidden_layers=1, num_attention_heads=2)
    models = {name: transformers.LlamaForCausalLM(config) for name in ("org/sharded", "pickled")}
    models["org/sharded"].save_pretrained("hub/org/sharded", max_shard_size="4KB")
    config.save_pretrained("hub/pickled")
    torch.save(models["pickled"].state_dict(), "hub/pickled/pytorch_model.bin")

    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in models:
            for path in Path("hub", name).iterdir():
                huggingface_hub.hf_hub_download(name, path.name, cache_dir=cache, token=False,
                                                endpoint=f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    return {name: predict(model) for name, model in models.items()}


def load_cache(folder: str) -> dict[str, str]:
    from transformers import AutoModelForCausalLM
    return {str(config.parent.relative_to(folder)):
            predict(AutoModelForCausalLM.from_pretrained(config.parent))
            for config in Path(folder).rglob("config.json")}


if __name__ == "__main__":
    calls = (argument.split("=") for argument in sys.argv[1:])
    print(json.dumps([globals()[function](path) for function, path in calls]))
