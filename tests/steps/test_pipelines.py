"""Random ranges of random pipelines, read by several threads and compared with NumPy.

NumPy does each operation in f32 and in the order that ztfs does, so the bits must be the same.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pytest

from fixtures import gguf, quants
from fixtures.computed import as_bf16, factors, normal, write_peft
from support import SEED, mounted, run, sidecar

CONFIG = {"general.architecture": "llama", "llama.attention.head_count": 6,
          "llama.attention.key_length": 20}
QUERY = {"hf": "model.layers.0.self_attn.q_proj.weight", "gguf": "blk.0.attn_q.weight"}


@dataclass
class Expected:
    values: np.ndarray  # before the last rounding
    type: str  # "blocks" stands for any type of GGUF blocks

    def rounded(self):
        return {"f16": lambda values: values.astype("f2").astype("f4"), "bf16": as_bf16,
                "f32": np.asarray}[self.type](self.values)

    def stored(self):
        values = np.ascontiguousarray(self.values).ravel()
        return (quants.to_bf16(values) if self.type == "bf16"
                else values.astype("f2" if self.type == "f16" else "f4")).tobytes()


class Pipeline:
    """Each step writes the inputs that it needs, changes `tensors`, and returns its options."""

    def __init__(self, rng):
        self.rng, self.inputs, self.tensors = rng, 0, {}

    def pick(self, choices):
        return list(choices)[self.rng.integers(len(choices))]

    def some(self):
        first = self.pick(self.tensors)
        return [name for name in self.tensors if name == first or self.rng.random() < 0.6]

    def folder(self):
        self.inputs += 1
        return f"input{self.inputs}"

    def random_tensor(self, shape):
        kind = self.pick(["f32", "f16", "bf16"] + ["q8_0"] * (shape[1] % 32 == 0))
        values = normal(self.rng, *shape)
        if kind == "q8_0":
            tensor = gguf.q8_0(values)
            return tensor, Expected(quants.dequantize(kind, tensor.data).reshape(shape), "blocks")
        expected = Expected(Expected(values, kind).rounded(), kind)
        return gguf.Tensor(kind, shape, expected.stored()), expected

    def write(self, shapes):
        made = {name: self.random_tensor(shape) for name, shape in shapes.items()}
        path = gguf.write(f"{self.folder()}/m.gguf",
                          {name: tensor for name, (tensor, _) in made.items()}, CONFIG)
        if self.rng.random() < 0.3:
            run("convert", "--zstd", path, path := path.with_suffix(".zt"))
        return path, {name: expected for name, (_, expected) in made.items()}

    def random_shape(self):
        columns = self.pick([1, 7, 33, 64, 1000, 2048, 40001])
        return int(self.rng.integers(1, 400000 // columns + 1)) % 5000 + 1, columns

    def start(self):
        shapes = {f"t{i}.weight": self.random_shape() for i in range(3)}
        with_names = self.rng.random() < 0.3
        path, self.tensors = self.write({QUERY["gguf"]: (120, 1504)} if with_names else shapes)
        return path

    def mix(self):
        options, bases = [], {name: each.values for name, each in self.tensors.items()}
        for _ in range(self.rng.integers(1, 3)):
            path, others = self.write({name: bases[name].shape for name in self.some()})
            weight = round(self.rng.uniform(-1, 1), 2) or 1
            options.append(f"mix={path}:{weight}")
            for name, other in others.items():
                own = self.tensors[name]
                own.values = own.values + (other.values - bases[name]) * np.float32(weight)
        return ",".join([*options, "rename=^="])  # which parts it from the next mix

    def lora(self):
        adapter, rank, dora = {}, int(self.rng.integers(1, 9)), self.rng.random() < 0.3
        for name in self.some():
            own, module, turned = self.tensors[name], name[:-7], self.rng.random() < 0.3
            pair, _ = factors(self.rng, module, *own.values.shape[::-1 if turned else 1], rank)
            down, up = pair.values()
            product = sum(up[:, k, None] * down[k] for k in range(rank)) * np.float32(0.5 / rank)
            own.values = own.values + (product.T if turned else product)
            adapter |= {f"{module}.lora_embedding_A": down,
                        f"{module}.lora_embedding_B": up} if turned else pair
            if dora:
                lengths = adapter[f"{module}.lora_magnitude_vector"] = normal(self.rng, len(up))
                norms = np.linalg.norm(own.values.astype(float), axis=0 if turned else 1)
                own.values = own.values * np.expand_dims((lengths / norms).astype("f4"), 1 - turned)
        return f"lora={write_peft(self.folder(), adapter, r=rank, lora_alpha=1, use_dora=dora)}:0.5"

    def cast(self):
        name, kind = self.pick(self.tensors), self.pick(["f32", "f16", "bf16"])
        self.tensors[name] = Expected(replace(self.tensors[name], type=kind).rounded(), kind)
        return f"cast={kind}:{name}"

    def slice(self):
        name = self.pick(self.tensors)
        own = self.tensors[name]
        index = [slice(int(self.rng.integers(size // 3 + 1)), None, self.pick([1, 1, 2]))
                 for size in own.values.shape[:1 if own.type == "blocks" else 2]]
        own.values = own.values[tuple(index)]
        return f"slice={name}[" + "\\,".join(f"{each.start}::{each.step}" for each in index) + "]"

    def rename(self):
        self.tensors = {f"x.{name}": each for name, each in self.tensors.items()}
        return "rename=^=x."

    def add(self):
        shapes = {self.pick(self.tensors): self.random_shape(), "new.weight": self.random_shape()}
        path, added = self.write(shapes)
        self.tensors |= added
        return f"add={path}"

    def only(self):
        self.tensors = {name: self.tensors[name] for name in self.some()}
        return ",".join([*(f"only={name}" for name in self.tensors), "rename=^="])

    def names(self):
        (name, own), = self.tensors.items()
        naming = "hf" if name == QUERY["gguf"] else "gguf"
        heads = own.values.reshape(6, *((10, 2) if naming == "hf" else (2, 10)), -1)
        self.tensors = {QUERY[naming]: Expected(heads.swapaxes(1, 2).reshape(120, -1), own.type)}
        return f"names={naming}"

    def options(self):
        steps = [self.mix, self.lora, self.lora, self.cast]
        steps += ([self.names] * 3 if QUERY["gguf"] in self.tensors
                  else [self.slice, self.slice, self.rename, self.add, self.only])
        options = [self.pick(steps)() for _ in range(self.rng.integers(2, 7))]
        kind = self.pick(["f32", "f16", "bf16"])
        for each in self.tensors.values():
            each.type = kind if each.type == "blocks" else each.type
        return ",".join([*options, f"dequant={kind}", f"cache={self.pick(['0', '2M', '256M'])}"])


def read_ranges(seed, files):
    rng = np.random.default_rng(seed)
    for _ in range(12):
        path, expected = files[rng.integers(len(files))]
        start, length = int(rng.integers(len(expected))), int(2 ** rng.uniform(0, 20))
        with open(path, "rb", buffering=0) as file:
            same = os.pread(file.fileno(), length, start) == expected[start:start + length]
        assert same, f"{path.name}: {length} bytes at {start}"


@pytest.mark.parametrize("number", range(30))
def test_any_range_of_any_pipeline(number):
    pipeline = Pipeline(np.random.default_rng([SEED, number]))
    source, options = pipeline.start(), pipeline.options()
    with mounted(source, f"{options},direct_io") as root, ThreadPoolExecutor(4) as pool:
        files = [(root / name, each.stored()) for name, each in pipeline.tensors.items()]
        list(pool.map(read_ranges, [[SEED, number, i] for i in range(4)], [files] * 4))
        for (path, expected), each in zip(files, pipeline.tensors.values()):
            assert sidecar(path)["shape"] == list(each.values.shape), options
            same = path.read_bytes() == expected
            assert same, f"{path.name} with {options}"
