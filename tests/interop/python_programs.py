"""The Python module beside torch, safetensors and transformers. Usage: FUNCTION ARGUMENT..."""

import os
import sys
import types
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

import ztfs

# As a user of safetensors would write it.
SCRIPT = """
with safe_open(path, framework="pt", device="cpu") as file:
    found = {}
    for name in sorted(file.keys()):
        piece = file.get_slice(name)
        rows = piece.get_shape()[0]
        found[name] = [piece.get_dtype(), file.get_tensor(name), piece[:], piece[1],
                       piece[rows // 2:, :3], piece[..., 2:9:2]]
"""


def assert_same(found: torch.Tensor, expected: torch.Tensor) -> None:
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert torch.equal(found.to(torch.complex128), expected.to(torch.complex128))


def script_of_safetensors(url: str) -> None:
    import gguf
    tensors = {"a": torch.randn(256, 128), "b": torch.randn(8, 32).half(),
               "c": torch.randn(8, 32).bfloat16(), "d": torch.arange(64).reshape(4, 16)}
    safetensors.torch.save_file(tensors, "m.safetensors")
    torch.save({**tensors, "a": tensors["a"].T.contiguous().T}, "m.pt")
    writer = gguf.GGUFWriter("m.gguf", "test")
    for name in "abd":
        writer.add_tensor(name, tensors[name].numpy())
    writer.add_tensor("c", tensors["c"].view(torch.uint8).numpy(),
                      raw_dtype=gguf.GGMLQuantizationType.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    def run(module: types.ModuleType, path: str) -> Any:
        variables = {"path": path}
        exec(f"from {module.__name__} import safe_open" + SCRIPT, variables)
        return variables["found"]
    expected = run(safetensors, "m.safetensors")
    for path in "m.safetensors", "m.pt", "m.gguf", f"{url}/m.safetensors":
        found = run(ztfs, path)
        assert list(found) == list(expected) == list("abcd")
        for name, (dtype, *pieces) in expected.items():
            assert found[name][0] == dtype
            for ours, theirs in zip(found[name][1:], pieces, strict=True):
                assert_same(ours, theirs)


def narrow_and_sparse_tensors() -> None:
    import scipy.sparse
    values = torch.randn(6, 8)
    dense = {name: values.abs().to(getattr(torch, name)).T for name in (
        "bfloat16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu bool "
        "complex64 uint16".split())}
    dense |= {"scalar": torch.tensor(2.0, requires_grad=True), "empty": values[:0].bfloat16()}
    holes = values.relu().bfloat16()
    sparse = {"coo": holes.reshape(2, 3, 8).to_sparse(), "csr": holes.to_sparse_csr(),
              "none": torch.zeros(2, 2).to_sparse()}
    with ztfs.edit("m.zt", create=True, zstd=True) as changes:
        for name, tensor in (dense | sparse).items():
            changes[name] = tensor
        changes["scipy"] = scipy.sparse.coo_matrix(holes.float().numpy())
    model = ztfs.open("m.zt")
    for name, tensor in dense.items():
        assert_same(model[name].torch(), tensor)
        assert_same(torch.from_dlpack(model[name]), tensor)
        if name.startswith(("bfloat", "float")):
            assert np.array_equal(model[name].numpy(), tensor.float().numpy())
    assert_same(model["scipy"].torch().to_dense(), holes.float())
    torch.save(sparse, "sparse.pt")
    for found in ztfs.load_file("m.zt", "pt"), ztfs.load_file("sparse.pt", "pt"):
        for name, tensor in sparse.items():
            assert found[name].layout == tensor.layout
            assert_same(found[name].to_dense(), tensor.to_dense())


class Rows(torch.utils.data.Dataset):
    def __init__(self, tensor: ztfs.Tensor) -> None:
        self.tensor = tensor

    def __len__(self) -> int:
        return self.tensor.shape[0]

    def __getitem__(self, row: int) -> torch.Tensor:
        return self.tensor[row].torch()


def data_loader() -> None:
    values = torch.randn(256, 8192)
    with ztfs.edit("rows.zt", create=True, zstd=True) as changes:
        changes["rows"] = values
    rows = Rows(ztfs.open("rows.zt")["rows"])
    assert_same(rows.tensor[:200].torch(), values[:200])  # which starts the model's threads
    loader = torch.utils.data.DataLoader(rows, 16, num_workers=2, multiprocessing_context="fork")
    for _ in range(2):
        assert_same(torch.cat(list(loader)), values)


def transformers_with_a_lora() -> None:
    import peft
    import transformers
    tokens = torch.arange(3, 40, 3)[None]
    base = transformers.LlamaForCausalLM(transformers.LlamaConfig(
        vocab_size=64, hidden_size=64, intermediate_size=128, num_hidden_layers=2,
        num_attention_heads=4, tie_word_embeddings=True)).eval()
    base.save_pretrained("base")
    before = base(tokens).logits
    adapted = peft.get_peft_model(base, peft.LoraConfig(
        r=4, target_modules="all-linear", init_lora_weights=False)).eval()
    adapted.save_pretrained("adapter")
    expected = adapted(tokens).logits
    assert not torch.allclose(before, expected, atol=1e-2)

    files = set(Path(".").rglob("*"))
    with ztfs.open("base", "lora=adapter") as model:
        config = transformers.AutoConfig.for_model(**model.config)
        weights = {name: tensor.torch() for name, tensor in model.items()}
    merged, report = transformers.LlamaForCausalLM.from_pretrained(
        None, config=config, state_dict=weights, output_loading_info=True)
    assert not any(report.values()), report
    assert torch.allclose(merged(tokens).logits, expected, atol=1e-5)
    assert set(Path(".").rglob("*")) == files


def in_one_process(url: str) -> None:
    """Importing takes longer than any of these."""
    torch.manual_seed(1)
    script_of_safetensors(url)
    narrow_and_sparse_tensors()
    data_loader()
    transformers_with_a_lora()


def load_own_rows(source: str, local: str) -> None:
    """For each rank of torchrun. It has a cache of its own, as it would on its own machine."""
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    torch.distributed.init_process_group("gloo")
    with ztfs.open(source, f"cachedir=cache-{rank}") as model:
        for name, expected in safetensors.torch.load_file(local).items():
            rows = model[name].shape[0] // ranks
            own = model[name][rank * rows:(rank + 1) * rows].torch()
            shares = [torch.empty_like(own) for _ in range(ranks)]
            torch.distributed.all_gather(shares, own)
            assert torch.equal(torch.cat(shares), expected)
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
