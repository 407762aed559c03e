"""Saves models with the real programs: formats_programs.py FOLDER

Beside each X lies X.expected.json, with the shape and SHA-256 of what the program held by name.
"""

import argparse
import hashlib
import json
import os
import pickle
import sys
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import torch
import torch.distributed.checkpoint as dcp
from torch import nn
from torch.distributed.tensor import Replicate, Shard, distribute_tensor, init_device_mesh


def expect(path: str, tensors: Mapping[str, Any]) -> None:
    described = {}
    for name, value in tensors.items():
        if isinstance(value, torch.Tensor):
            flat = value.detach().as_subclass(torch.Tensor).reshape(-1).clone()
            data = flat.view(torch.uint8).numpy().tobytes()
        else:
            data = value.tobytes("C")
        described[name] = [list(value.shape), hashlib.sha256(data).hexdigest()]
    Path(f"{path}.expected.json").write_text(json.dumps(described))


def network() -> nn.Module:
    torch.manual_seed(1)
    return nn.Sequential(nn.Linear(6, 17), nn.BatchNorm1d(17), nn.Linear(17, 5))


def flatten(value: Any, name: str = "") -> dict[str, Any]:
    if isinstance(value, dict):
        return {path: leaf for key, item in value.items()
                for path, leaf in flatten(item, f"{name}.{key}".lstrip(".")).items()}
    return {name: value} if isinstance(value, (torch.Tensor, np.ndarray)) else {}


def save_rank(rank: int) -> None:
    torch.distributed.init_process_group("gloo", f"file://{Path.cwd()}/rendezvous", rank=rank,
                                         world_size=2)
    mesh = init_device_mesh("cpu", (2,))
    whole = network().state_dict() | {"cube": torch.randn(3, 5, 4).bfloat16(),
                                      "thin": torch.randn(1, 3)}
    cuts = {"0.weight": Shard(0), "2.weight": Shard(1), "cube": Shard(1), "thin": Shard(0),
            "0.bias": Replicate()}
    held = {name: distribute_tensor(tensor, mesh, [cuts[name]]) if name in cuts else tensor
            for name, tensor in whole.items()}
    dcp.save({"model": held, "step": 7, f"rank{rank}": torch.full((2,), rank)},
             checkpoint_id="distributed")
    if rank == 0:
        expect("distributed", flatten({"model": whole, "rank0": torch.full((2,), 0),
                                       "rank1": torch.full((2,), 1)}))
    torch.distributed.destroy_process_group()


class Scaled(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.net = network().eval()
        self.tied = self.net[0].weight
        self.turned = nn.Parameter(torch.randn(3, 5).t())
        self.register_buffer("half_scale", torch.randn(3).bfloat16())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.net(x) @ self.turned * self.half_scale


def save_exported() -> None:
    torch.export.save(torch.export.export(Scaled(), (torch.randn(2, 6),)), "exported.pt2")
    expect("exported.pt2", torch.export.load("exported.pt2").state_dict)


def save_package() -> None:
    with torch.package.PackageExporter("package.pt") as exporter:
        exporter.extern("torch.**")
        exporter.save_pickle("net", "data.pkl", network())


def save_nemo() -> None:
    """The steps of NeMo's SaveRestoreConnector.save_to, whose package is too large to install."""
    os.mkdir("unpacked")
    Path("unpacked/model_config.yaml").write_text("target: net\n")
    torch.save(network().state_dict(), "unpacked/model_weights.ckpt")
    with tarfile.open("speech.nemo", "w:") as tar:
        tar.add("unpacked", arcname=".")
    expect("speech.nemo", network().state_dict())


def save_keras() -> None:
    os.environ["KERAS_BACKEND"] = "torch"
    import keras
    model = keras.Sequential([keras.Input((9,)), keras.layers.Dense(12), keras.layers.Dense(2)])
    model.save("model.keras")
    names = [f"layers/{layer}/vars/{number}" for layer in ("dense", "dense_1") for number in (0, 1)]
    expect("model.keras", dict(zip(names, model.get_weights())))


def save_policy() -> None:
    from stable_baselines3 import PPO
    agent = PPO("MlpPolicy", "CartPole-v1", n_steps=4, batch_size=4, n_epochs=1).learn(4)
    agent.save("policy.zip")
    expect("policy.zip", flatten(agent.get_parameters()))


def rebuild(function: Any, kind: type, arguments: tuple[Any, ...], state: dict[str, Any]) -> Any:
    return function(*arguments).as_subclass(kind)


class Own(torch.Tensor):
    def __reduce_ex__(self, protocol: Any) -> Any:
        function, arguments = self.as_subclass(torch.Tensor).__reduce_ex__(protocol)
        return rebuild, (function, Own, arguments, self.__dict__)


def save_kinds() -> None:
    dense = torch.randn(4, 6).relu()
    whole = torch.quantize_per_tensor(dense, 0.1, 3, torch.quint8)
    rows = torch.quantize_per_channel(dense, torch.rand(4).double(), torch.arange(4), 0,
                                      torch.qint8)
    coo, csr, weight = dense.to_sparse(), dense.to_sparse_csr(), nn.Parameter(dense)
    weight.scale = torch.rand(4)
    torch.save({"whole": whole, "rows": rows, "coo": coo, "csr": csr, "weight": weight,
                "own": dense.as_subclass(Own), "args": argparse.Namespace(lr=0.5, type=torch.half)},
               "kinds.pt")
    expect("kinds.pt", {
        "whole": whole.int_repr(), "whole.q_scale": np.array(0.1),
        "whole.q_zero_point": np.array(3), "rows": rows.int_repr(),
        "rows.q_scale": rows.q_per_channel_scales(),
        "rows.q_zero_point": rows.q_per_channel_zero_points(),
        "coo/coords": coo.indices(), "coo/values": coo.values(), "csr/indptr": csr.crow_indices(),
        "csr/indices": csr.col_indices(), "csr/values": csr.values(), "weight": dense,
        "weight.scale": weight.scale, "own": dense})


def save_pickles() -> None:
    cube = np.arange(24.0).reshape(2, 3, 4)
    value = {"net": network().state_dict(), "permuted": cube.transpose(1, 2, 0), "turned": cube.T,
             "bf16": cube.astype(ml_dtypes.bfloat16)}
    for protocol in range(2, 6):
        Path(f"protocol{protocol}.pkl").write_bytes(pickle.dumps(value, protocol))
        expect(f"protocol{protocol}.pkl", flatten(value))


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.multiprocessing.start_processes(save_rank, nprocs=2, start_method="fork")
    for save in (save_exported, save_package, save_nemo, save_keras, save_policy, save_kinds,
                 save_pickles):
        save()
