"""usage: scheme_programs.py FUNCTION ARGUMENT...

Quantizes with the library that defines each scheme, and records how that library decodes the
result. `write_all tests/fixtures/schemes 1` makes the files that `make test` uses.
"""

import hashlib
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors.torch import load_file, save_file

Tensors = dict[str, torch.Tensor]
Case = tuple[str, dict[str, Any], Tensors, Tensors]
"""A name, a quantization_config, the stored tensors, and the library's reading of them."""

TYPES = {torch.float32: "f32", torch.float16: "f16", torch.bfloat16: "bf16"}


def weight(*shape: int) -> torch.Tensor:
    """Magnitudes vary, so that a scale in the wrong place shows."""
    return torch.randn(shape) * torch.rand(*shape[:-1], 1) * torch.linspace(0.1, 1, shape[-1])


def under(module: str, tensors: Tensors) -> Tensors:
    return {f"{module}.{name}": value for name, value in tensors.items()}


def fp8(size: int) -> Iterator[Case]:
    from transformers import FineGrainedFP8Config
    from transformers.integrations.finegrained_fp8 import Fp8Dequantize, Fp8Quantize
    for name, options in {"fp8-blocks": {"weight_block_size": (4 * size, 16)},
                          "fp8-tensor": {"weight_block_size": None},
                          "fp8-ue8m0": {"weight_block_size": (4, 32),
                                        "scale_fmt": "ue8m0"}}.items():
        config = FineGrainedFP8Config(**options)
        owner = SimpleNamespace(quantization_config=config)
        plain = {"up.weight": weight(8 * size, 64 * size),
                 "experts.down_proj": weight(2, 8 * size, 32)}
        stored = Fp8Quantize(owner).convert(plain)
        yield name, config.to_dict(), stored, {
            key: Fp8Dequantize(owner)._dequantize_one(stored[key], stored[f"{key}_scale_inv"],
                                                      torch.float32) for key in plain}


def modelopt(size: int) -> Iterator[Case]:
    from modelopt.torch.quantization.qtensor import FP8QTensor, MXFP4QTensor, NVFP4QTensor
    from transformers.integrations.finegrained_fp8 import Fp8Dequantize
    from transformers.integrations.mxfp4 import convert_moe_packed_tensors
    codes, scale, second = NVFP4QTensor.quantize(weight(6 * size, 48 * size), 16)
    narrow, by_row = FP8QTensor.quantize(weight(6 * size, 20 * size), axis=0)
    stored = {"up.weight": codes._quantized_data, "up.weight_scale": scale,
              "up.weight_scale_2": second, "up.input_scale": torch.tensor(1.0),
              "down.weight": narrow._quantized_data, "down.weight_scale": by_row.flatten()}
    yield "modelopt", {"quant_method": "modelopt", "quant_algo": "MIXED_PRECISION"}, stored, {
        "up.weight": codes.dequantize(scale=scale, double_scale=second, block_sizes={-1: 16}),
        "down.weight": narrow.dequantize(scale=by_row)}

    # transformers packs MXFP4 only on a GPU, but decodes it anywhere.
    rows = 6 * size
    codes, scale = MXFP4QTensor.quantize(weight(2, rows, 64 * size), 32)
    blocks, scales = codes._quantized_data.reshape(2, rows, -1, 16), scale.reshape(2, rows, -1)
    dense = convert_moe_packed_tensors(blocks, scales, dtype=torch.float32)
    stored = {"experts.down_proj_blocks": blocks, "experts.down_proj_scales": scales,
              "mlp1_weight.blocks": blocks, "mlp1_weight.scales": scales}
    yield "mxfp4", {"quant_method": "mxfp4"}, stored, {
        "experts.down_proj": dense, "mlp1_weight": dense.transpose(1, 2)}
    pairs, exponents = blocks[0].flatten(1).view(torch.int8), scales[0].view(torch.float8_e8m0fnu)
    yield ("fp8-with-fp4", {"quant_method": "fp8", "weight_block_size": [128, 128]},
           {"w1.weight": pairs, "w1.scale": exponents},
           {"w1.weight": Fp8Dequantize(None)._dequantize_one(pairs, exponents, torch.float32)})


def compress(layout: str, rows: int, columns: int, **options: Any) -> tuple[Any, Tensors, Any]:
    from compressed_tensors.compressors import BaseCompressor
    from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme
    from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam
    args = QuantizationArgs(**options)
    scheme = QuantizationScheme(targets=["Linear"], weights=args, format=layout)
    plain = weight(rows, columns)
    block = args.block_structure or (rows if args.strategy == "tensor" else 1,
                                     args.group_size or columns)
    high, low = (sign * torch.max_pool2d(sign * plain[None], block, ceil_mode=True)[0]
                 for sign in (1, -1))
    if args.strategy == "tensor":
        high, low = high[0], low[0]
    state = {"weight": plain}
    if args.strategy == "tensor_group":
        state["weight_global_scale"] = generate_gparam(low.min(), high.max())
    state["weight_scale"], state["weight_zero_point"] = calculate_qparams(
        low, high, args, global_scale=state.get("weight_global_scale"))
    compressor = BaseCompressor.get_value_from_registry(layout)
    stored = compressor.compress(state, scheme)
    return scheme, stored, compressor.decompress(stored, scheme)["weight"]


def compressed(size: int) -> Iterator[Case]:
    from compressed_tensors.quantization import QuantizationConfig
    floats, exponents = {"type": "float"}, {"group_size": 32, "scale_dtype": torch.uint8}
    cases: dict[str, list[tuple[str, dict[str, Any]]]] = {
        "8-bits": [("float-quantized", {**floats, "strategy": "tensor"}),
                   ("float-quantized", {**floats, "strategy": "channel"}),
                   ("float-quantized", {**floats, "strategy": "block", "block_structure": [4, 40]}),
                   ("int-quantized", {"strategy": "channel", "symmetric": False})],
        "packed": [("pack-quantized", {"num_bits": bits, "group_size": 32, "symmetric": bits == 6})
                   for bits in range(2, 9)]
        + [("pack-quantized", {"num_bits": 4, "strategy": "channel"})],
        "microscaled": [("nvfp4-pack-quantized", {**floats, "num_bits": 4, "group_size": 16,
                                                  "strategy": "tensor_group",
                                                  "scale_dtype": torch.float8_e4m3fn}),
                        ("mxfp4-pack-quantized", {**floats, **exponents, "num_bits": 4}),
                        ("mxfp8-quantized", {**floats, **exponents})]}
    for name, layers in cases.items():
        groups, stored, read = {}, {}, {}
        for i, (layout, options) in enumerate(layers):
            groups[f"group_{i}"], tensors, read[f"l{i}.weight"] = compress(
                layout, 11 * size, 64 * size, **options)
            stored |= under(f"l{i}", tensors)
        config = QuantizationConfig(config_groups=groups, format="mixed-precision")
        yield f"compressed-{name}", config.model_dump(mode="json"), stored, read


def affine(rows: int, groups: torch.Tensor, bits: int) -> tuple[Any, torch.Tensor, torch.Tensor]:
    """A layer that fits random scales and zero points, which include the least and the greatest."""
    shape = (rows, int(groups.max()) + 1)
    scales, zeros = (torch.rand(shape) / 50 + 0.01).half().float(), torch.randint(2 ** bits, shape)
    zeros[:3, 0] = torch.tensor([0, 0, 2 ** bits - 1])
    layer = torch.nn.Linear(len(groups), rows, bias=False)
    codes = torch.randint(2 ** bits, (rows, len(groups)))
    layer.weight.data = (codes - zeros[:, groups]) * scales[:, groups]
    return layer, scales, zeros


def gptq(size: int) -> Iterator[Case]:
    from gptqmodel.nn_modules.qlinear.torch import TorchLinear
    from gptqmodel.quantization.config import FORMAT
    from gptqmodel.utils.model import convert_gptq_v2_to_v1_format_module
    rows, columns = 32 * min(size, 3), 64 * size
    for layout, widths in {"gptq": range(2, 9), "gptq_v2": (3, 4), "gptq_p": (3,)}.items():
        stored, read, reordered = {}, {}, layout != "gptq_v2"
        for bits in widths:
            groups = ((torch.randperm if reordered else torch.arange)(columns) // 32).int()
            module = TorchLinear(bits, 32, False, reordered, columns, rows, format=FORMAT(layout))
            module.pack_original(*affine(rows, groups, bits), groups)
            module.optimize = lambda: None  # which would call a compiler
            module.post_init()
            read[f"l{bits}.weight"] = module.dequantize_weight().T
            if layout == "gptq":
                convert_gptq_v2_to_v1_format_module(module, module)
            names = ["qweight", "qzeros", "scales"] + ["g_idx"] * (reordered or bits == 3)
            stored |= under(f"l{bits}", {name: getattr(module, name) for name in names})
        yield layout, {"quant_method": "gptq", "checkpoint_format": layout, "bits": 4, "sym": False,
                       "group_size": 32, "desc_act": reordered,
                       "dynamic": {f"+:l{bits}": {"bits": bits} for bits in widths}}, stored, read


def awq(size: int) -> Iterator[Case]:
    from awq.modules.linear.gemm import WQLinear_GEMM
    from awq.utils.packing_utils import dequantize_gemm
    layer, scales, zeros = affine(32 * min(size, 5), torch.arange(96 * size) // 32, 4)
    module = WQLinear_GEMM.from_linear(layer, 4, 32, scales=scales.T, zeros=zeros.T)
    config = {"quant_method": "awq", "bits": 4, "group_size": 32, "version": "gemm"}
    yield "awq", config, under("up", module.state_dict()), {
        "up.weight": dequantize_gemm(module.qweight, module.qzeros, module.scales, 4, 32).T}


def bitsandbytes(size: int) -> Iterator[Case]:
    from bitsandbytes import functional
    stored, read = {}, {}
    for name, kind, nested, storage, shape in [
            ("nf4", "nf4", False, torch.uint8, (7, 33 * size)),
            ("fp4", "fp4", False, torch.bfloat16, (4 * size, 64)),
            ("nested", "nf4", True, torch.uint8, (130 * size, 64))]:
        codes, state = functional.quantize_4bit(weight(*shape), blocksize=32 if nested else 64,
                                                quant_type=kind,
                                                compress_statistics=nested, quant_storage=storage)
        stored |= {f"{name}.weight": codes, **under(f"{name}.weight", state.as_dict(packed=True))}
        read[f"{name}.weight"] = functional.dequantize_4bit(codes, state)
    codes, peaks, _ = functional.int8_vectorwise_quant(weight(4 * size, 32).half())
    stored |= {"int8.weight": codes, "int8.SCB": peaks}
    read["int8.weight"] = functional.int8_vectorwise_dequant(codes, peaks)
    yield "bitsandbytes", {"quant_method": "bitsandbytes"}, stored, read


def stacked_nvfp4(size: int) -> Iterator[Case]:
    """As ModelOpt exports the experts of Llama 4 and gpt-oss."""
    from modelopt.torch.export.quant_utils import maybe_transpose_expert_weight_dimensions
    from modelopt.torch.quantization.qtensor import NVFP4QTensor
    codes, scale, second = NVFP4QTensor.quantize(weight(2, 6 * size, 48 * size), 16)
    read = codes.dequantize(scale=scale, double_scale=second, block_sizes={-1: 16})
    turned, turned_scale = maybe_transpose_expert_weight_dimensions(codes._quantized_data, scale)
    stored = {"e.down_proj": turned, "e.down_proj_weight_scale": turned_scale,
              "e.down_proj_weight_scale_2": second, "e.down_proj_input_scale": torch.tensor(1.0)}
    yield ("modelopt-stacked", {"quant_method": "modelopt", "quant_algo": "NVFP4"}, stored,
           {"e.down_proj": read.transpose(1, 2)})


def auto_round(size: int) -> Iterator[Case]:
    from auto_round.export.export_to_autoround.export import dynamic_import_quant_linear_for_packing
    rows, columns = 32 * min(size, 3), 64 * min(size, 9)
    for name, layout in ("auto-round", "auto_round"), ("auto-round-gptq", "auto_round:auto_gptq"):
        stored, read = {}, {}
        # At 5 bits, it reads back its own zero point of 0 less one as 32.
        for bits in (2, 3, 4, 8) if "gptq" in layout else (2, 3, 4, 5, 8):
            layer, scales, zeros = affine(rows, torch.arange(columns) // 32, bits)
            kind = dynamic_import_quant_linear_for_packing(layout, bits, 32, False)
            module = kind(bits, 32, columns, rows, False)
            module.device = "cpu"
            module.pack(layer, scales, zeros, device="cpu")
            stored |= under(f"l{bits}", {key: getattr(module, key)
                                         for key in ("qweight", "qzeros", "scales")})
            read[f"l{bits}.weight"] = module(torch.eye(columns, dtype=torch.float16)).T
        yield name, {"quant_method": "auto-round", "packing_format": layout, "bits": 4,
                     "group_size": 32, "sym": False, "data_type": "int", "iters": 0,
                     "extra_config": {"head": {"bits": 16, "data_type": "float"},
                                      **{f"l{n}": {"bits": n} for n in (2, 3, 5, 8)}}}, stored, read


def mlx(size: int) -> Iterator[Case]:
    """Two of the layers differ in their settings, and not in the shapes that they store."""
    import mlx.core as mx
    import numpy as np
    layers = {"usual": None, "l8": {"bits": 8, "group_size": 32},
              **{f"l{bits}": {"bits": bits, "group_size": 32} for bits in (2, 3, 5, 6)},
              "mxfp4": {"bits": 4, "group_size": 32, "mode": "mxfp4"},
              "mxfp8": {"bits": 8, "group_size": 32, "mode": "mxfp8"},
              "nvfp4": {"bits": 4, "group_size": 16, "mode": "nvfp4"}}
    usual = {"bits": 4, "group_size": 64, "mode": "affine"}
    stored, read = {}, {}
    for name, own in layers.items():
        shape = (2,) * (name == "l3") + (5 * size, (64 if name == "l8" else 128) * min(size, 19))
        plain = mx.array(weight(*shape).numpy()).astype(mx.float16)
        parts = [part.astype(mx.float32) if part.dtype == mx.float16 else part
                 for part in mx.quantize(plain, **own or usual)]
        values = mx.dequantize(*parts, **own or usual, dtype=mx.float32)
        stored |= under(name, {key: torch.from_numpy(np.array(part))
                               for key, part in zip(("weight", "scales", "biases"), parts)})
        read[f"{name}.weight"] = torch.from_numpy(np.array(values))
    yield "mlx", usual | {name: own for name, own in layers.items() if own}, stored, read


def comfy(size: int) -> Iterator[Case]:
    """The scales fill neither their last row of tiles nor their last column."""
    from comfy_kitchen.backends.eager import quantization as kitchen
    rows, columns = (160, 96) if size == 1 else (32 * size, 2080)
    plain = weight(rows, columns)
    second, whole = plain.abs().max() / (448 * 6), plain.abs().max() / 448
    fp4, fp4_scales = kitchen.quantize_nvfp4(plain, second)
    fp8, exponents = kitchen.quantize_mxfp8(weight(32, 160))
    narrow = kitchen.quantize_per_tensor_fp8(plain[:4], whole)
    layers = {"nvfp4": {"weight": fp4, "weight_scale": fp4_scales, "weight_scale_2": second},
              "mxfp8": {"weight": fp8, "weight_scale": exponents.view(torch.uint8)},
              "float8_e4m3fn": {"weight": narrow, "weight_scale": whole}}
    stored = {}
    for name, tensors in layers.items():
        marker = torch.tensor(list(json.dumps({"format": name}).encode()), dtype=torch.uint8)
        stored |= under(name, {**tensors, "comfy_quant": marker})
    yield "comfy", {}, stored, {
        "nvfp4.weight": kitchen.dequantize_nvfp4(fp4, second, fp4_scales, torch.float32),
        "mxfp8.weight": kitchen.dequantize_mxfp8(fp8, exponents, torch.float32),
        "float8_e4m3fn.weight": kitchen.dequantize_per_tensor_fp8(narrow, whole, torch.float32)}


def write_all(folder: str, size: str) -> None:
    sys.path.append(str(Path(sys.prefix, "packers")))
    torch.manual_seed(0)
    expected = {}
    for scheme in (fp8, modelopt, compressed, gptq, awq, bitsandbytes, stacked_nvfp4, auto_round,
                   mlx, comfy):
        for name, config, stored, read in scheme(int(size)):
            Path(folder, name).mkdir(parents=True, exist_ok=True)
            text = json.dumps({"quantization_config": config}
                              | ({"quantization": config} if name == "mlx" else {}))
            Path(folder, name, "config.json").write_text(text + "\n")
            save_file({key: value.contiguous().clone() for key, value in stored.items()},
                      Path(folder, name, "model.safetensors"))
            expected[name] = {key: describe(value) for key, value in read.items()}
    Path(folder, "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def describe(values: torch.Tensor) -> str:
    """The libraries differ in the sign of zero, which adding zero removes."""
    digest = hashlib.sha256((values.float() + 0.0).contiguous().numpy().tobytes()).hexdigest()
    return f"{TYPES[values.dtype]} {list(values.shape)} {digest[:16]}"


def save_in_4_bits(folder: str) -> None:
    """Whole models as transformers saves them, and the logits of its own dequantizing."""
    import transformers
    options = transformers.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4",
                                              bnb_4bit_use_double_quant=True)
    sizes = {"vocab_size": 96, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    auto = transformers.AutoModelForCausalLM
    for config in (transformers.LlamaConfig(**sizes, intermediate_size=128),
                   transformers.GPT2Config(**sizes, add_cross_attention=True)):
        auto.from_config(config).save_pretrained("plain")
        model = auto.from_pretrained("plain", quantization_config=options, device_map="cpu",
                                     dtype=torch.float32)
        model.save_pretrained(Path(folder, config.model_type))
        torch.save(logits_of(model.dequantize(torch.float32)), f"{config.model_type}.pt")


def save_llama4_in_fp8(folder: str) -> None:
    """The experts are apart as transformers parts them for a quantizer, and compute the logits."""
    import transformers
    from transformers.quantizers.base import SequentialLlama4TextExperts
    config = transformers.Llama4TextConfig(
        vocab_size=96, hidden_size=32, intermediate_size=48, intermediate_size_mlp=48, head_dim=16,
        num_hidden_layers=2, num_attention_heads=2, num_key_value_heads=2, num_local_experts=11)
    model = transformers.Llama4ForCausalLM(config).eval()
    for layer in model.model.layers:
        layer.feed_forward.experts = SequentialLlama4TextExperts(config)
    stored = dict(model.state_dict())
    for name in [name for name in stored if ".0.feed_forward.experts." in name]:
        scale = stored[name].abs().amax(1, keepdim=True) / 448
        codes = (stored[name] / scale).to(torch.float8_e4m3fn)
        stored[name].copy_(codes.float() * scale)
        stored |= {name: codes, f"{name}_scale": scale}
    torch.save(logits_of(model), "llama4_text.pt")
    config.quantization_config = {"quant_method": "compressed-tensors", "format": "float-quantized"}
    config.save_pretrained(Path(folder, "llama4"))
    save_file(stored, Path(folder, "llama4", "model.safetensors"))


def save_neox_in_awq(folder: str) -> None:
    """AutoAWQ scales the activation, and packs the layer after it."""
    import transformers
    sys.path.append(str(Path(sys.prefix, "packers")))
    from awq.modules.act import ScaledActivation
    from awq.modules.linear.gemm import WQLinear_GEMM
    config = transformers.GPTNeoXConfig(vocab_size=96, hidden_size=32, intermediate_size=64,
                                        num_hidden_layers=1, num_attention_heads=2)
    model = transformers.GPTNeoXForCausalLM(config).eval()
    mlp = model.gpt_neox.layers[0].mlp
    mlp.act = ScaledActivation(mlp.act, torch.rand(64) + 0.5)
    layer, scales, zeros = affine(32, torch.arange(64) // 32, 4)
    mlp.dense_4h_to_h.weight.data = layer.weight.data
    torch.save(logits_of(model), "gpt_neox.pt")
    bias = mlp.dense_4h_to_h.bias
    mlp.dense_4h_to_h = WQLinear_GEMM.from_linear(layer, 4, 32, scales=scales.T, zeros=zeros.T)
    stored = {**model.state_dict(), "gpt_neox.layers.0.mlp.dense_4h_to_h.bias": bias.data}
    config.quantization_config = {"quant_method": "awq", "bits": 4, "group_size": 32}
    config.save_pretrained(Path(folder, "neox"))
    save_file({key: value.contiguous() for key, value in stored.items()},
              Path(folder, "neox", "model.safetensors"))


def save_whole_models(folder: str) -> None:
    for save in save_in_4_bits, save_llama4_in_fp8, save_neox_in_awq:
        save(folder)


def logits_of(model: Any) -> torch.Tensor:
    crossed = getattr(model.config, "add_cross_attention", False)
    inputs = {"encoder_hidden_states": torch.linspace(-9, 9, 192).view(1, 3, 64)} if crossed else {}
    return model(torch.arange(16)[None], **inputs).logits


def compare_logits(*folders: str) -> None:
    from transformers import AutoModelForCausalLM
    for folder in folders:
        model, report = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
        assert not any(report.values()) and not getattr(model, "is_quantized", False), report
        torch.testing.assert_close(logits_of(model), torch.load(f"{model.config.model_type}.pt"))


def time_fp8(source: str, out: str = "") -> None:
    """Prints the seconds that torch takes to decode blocks of 128 by 128, and to save them."""
    start = time.perf_counter()
    stored, plain = load_file(source), {}
    for name, codes in stored.items():
        if codes.dtype == torch.float8_e4m3fn:
            scales = stored[f"{name}_scale_inv"]
            blocks = codes.float().view(len(scales), 128, -1, 128).mul_(scales[:, None, :, None])
            plain[name if out else ""] = blocks.bfloat16().view(codes.shape)
    if out:
        save_file(plain, out)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
