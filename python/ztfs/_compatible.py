"""The interface of the safetensors library, for any source."""

from __future__ import annotations

import json
import os
from typing import Any, Callable

from . import _jobs
from ._arrays import TYPES
from ._model import Model, Path
from ._tensor import Tensor

MAX_THREADS = 8

Reader = Callable[[Tensor], Any]


def _reader(framework: str, device: Any) -> Reader:
    if framework in ("pt", "torch", "pytorch"):
        import torch
        # "cuda" means this thread's current device, which other threads do not share.
        place = torch.empty(0, device="cpu" if device is None else device).device
        return lambda tensor: tensor.torch().to(place)
    if framework not in ("np", "numpy"):
        raise ValueError(f"the framework must be 'pt' or 'np', not {framework!r}")
    if device not in (None, "cpu"):
        raise ValueError(f"NumPy has no device {device!r}")
    return Tensor.numpy


def _read_all(model: Model, read: Reader) -> dict[str, Any]:
    tensors = list(model.values())
    arrays = dict.fromkeys(model)
    waiting, total = iter(tensors), sum(tensor.size for tensor in tensors)

    def work(job: _jobs.Job) -> None:
        job.total = total
        for tensor in waiting:
            job.check()
            arrays[tensor.name] = read(tensor)
            job.done += tensor.size
    _jobs.run("loading", work, min(len(os.sched_getaffinity(0)), MAX_THREADS))
    return arrays


class Slice:
    """What `safe_open.get_slice` gives. Indexing it reads only those elements."""

    def __init__(self, tensor: Tensor, read: Reader) -> None:
        self._tensor, self._read = tensor, read

    def get_shape(self) -> list[int]:
        return list(self._tensor.shape)

    def get_dtype(self) -> str:
        """As safetensors names it. GGUF blocks are "F32", which is what they are read as."""
        return TYPES.get(self._tensor.dtype, TYPES["f32"]).safetensors

    def __getitem__(self, index: Any) -> Any:
        return self._read(self._tensor[index])


class safe_open:
    """As `safetensors.safe_open`, for the frameworks "pt" and "np". See `open` for the rest."""

    def __init__(self, filename: Path, framework: str, device: Any = "cpu", *,
                 options: str = "", mmap: bool | None = None) -> None:
        self._read = _reader(framework, device)
        self._opened: Model | None = Model(filename, options, mmap=mmap)

    @property
    def _model(self) -> Model:
        if self._opened is None:
            raise ValueError("the file is closed")
        return self._opened

    def __enter__(self) -> safe_open:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened = None  # as in safetensors, its slices stay readable

    def keys(self) -> list[str]:
        return list(self._model)

    offset_keys = keys

    def metadata(self) -> dict[str, str] | None:
        """The model's attributes, with JSON for those that are not text; or None if it has none."""
        return {key: value if isinstance(value, str) else json.dumps(value)
                for key, value in self._model.attributes.items()} or None

    def get_tensor(self, name: str) -> Any:
        return self._read(self._model[name])

    def get_tensors(self) -> dict[str, Any]:
        return _read_all(self._model, self._read)

    def get_slice(self, name: str) -> Slice:
        return Slice(self._model[name], self._read)


def load_file(filename: Path, framework: str = "np", device: Any = "cpu", *,
              options: str = "", mmap: bool | None = None) -> dict[str, Any]:
    """Reads every tensor of a source, as arrays of NumPy ("np") or torch ("pt")."""
    read = _reader(framework, device)
    with Model(filename, options, mmap=mmap) as model:
        return _read_all(model, read)
