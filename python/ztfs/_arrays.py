"""Between the bytes of a part and the arrays of NumPy and torch."""

from __future__ import annotations

import ctypes
import sys
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _jobs, _native

CSR, COO = "zt.sparse_csr/1", "zt.sparse_coo/1"
PIECE = 16 << 20  # bytes that are read between two looks for Ctrl-C
MIN_MAPPED = 64 << 10  # a copy of less is quicker
MAX_MAPPINGS = 16384  # a quarter of what Linux allows a process


class Type(NamedTuple):
    name: str  # in torch and NumPy, or else in ml_dtypes
    stored: str  # the ztfs_dtype that holds it
    safetensors: str
    in_numpy: bool = True


TYPES = {
    **{f"u{bits}": Type(f"uint{bits}", f"u{bits}", f"U{bits}") for bits in (8, 16, 32, 64)},
    **{f"i{bits}": Type(f"int{bits}", f"i{bits}", f"I{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": Type(f"float{bits}", f"f{bits}", f"F{bits}") for bits in (16, 32, 64)},
    "bool": Type("bool", "u8", "BOOL"),
    "complex64": Type("complex64", "f32", "C64"),
    "complex128": Type("complex128", "f64", "C128"),
    "bf16": Type("bfloat16", "bf16", "BF16", False),
    "f8_e4m3fn": Type("float8_e4m3fn", "u8", "F8_E4M3", False),
    "f8_e5m2": Type("float8_e5m2", "u8", "F8_E5M2", False),
    "f8_e4m3fnuz": Type("float8_e4m3fnuz", "u8", "F8_E4M3FNUZ", False),
    "f8_e5m2fnuz": Type("float8_e5m2fnuz", "u8", "F8_E5M2FNUZ", False),
    "f8_e8m0": Type("float8_e8m0fnu", "u8", "F8_E8M0", False),
}
_BY_NAME = {kind.name: key for key, kind in TYPES.items()}


def type_of(part: _native.Part) -> str:
    return str(part.type.decode() if part.type else _native.DTYPES[part.dtype])


class _Mapping:
    """The base of an array, which is unmapped after the last array that uses it."""

    live: weakref.WeakSet[_Mapping] = weakref.WeakSet()

    def __init__(self, address: int, size: int) -> None:
        self.address, self.size = address, size
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,),
                                    "data": (address, False)}
        self.live.add(self)

    def __del__(self, unmap: Any = _native.unmap) -> None:
        unmap(self.address, self.size)


def mapped(part: _native.Part) -> NDArray[np.uint8] | None:
    """The part's bytes as a private mapping of its file, where that is possible and worth it."""
    if part.nbytes < MIN_MAPPED or len(_Mapping.live) >= MAX_MAPPINGS:
        return None
    address = ctypes.c_void_p()
    _native.map(part, address)
    if not address.value:
        return None
    data = np.asarray(_Mapping(address.value, part.nbytes))
    width = 16 if part.type == b"complex128" else 8 if part.type == b"complex64" else int(
        _native.DTYPES[part.dtype].lstrip("uibf")) // 8
    return data if address.value % width == 0 else None


def copied(part: _native.Part, may_wait: bool) -> NDArray[np.uint8]:
    data = np.empty(part.nbytes, np.uint8)

    def read(job: _jobs.Job | None) -> None:
        for start in range(0, len(data), PIECE):
            if job:
                job.check()
            _native.read(part, data.ctypes.data + start, start, min(PIECE, len(data) - start))

    if may_wait or len(data) > PIECE:
        _jobs.run("reading", read)
    else:
        read(None)
    return data


def to_torch(data: NDArray[Any], kind: str, shape: tuple[int, ...]) -> Any:
    import torch
    dtype = getattr(torch, TYPES[kind].name)
    if data.size == 0:
        return torch.empty(shape, dtype=dtype, device="cpu")
    return torch.from_numpy(data.view(np.uint8)).view(dtype).reshape(shape)


class Stored(NamedTuple):
    """An array as ztfs stores it. Each part has a type, and its own copy of the bytes."""
    layout: str
    shape: tuple[int, ...]
    parts: dict[str, tuple[str, NDArray[np.uint8]]]


def _is_torch(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _part_of(value: Any) -> tuple[str, NDArray[np.uint8]]:
    name = str(value.dtype).removeprefix("torch.") if _is_torch(value) else value.dtype.name
    if name not in _BY_NAME:
        raise TypeError(f"a tensor cannot hold the type {name}")
    if _is_torch(value):
        flat = value.new_empty(value.numel(), device="cpu")
        flat.view(value.shape).copy_(value.detach())
        data = flat.view(sys.modules["torch"].uint8).numpy() if len(flat) else np.empty(0, np.uint8)
    else:
        data = np.array(value, value.dtype.newbyteorder("<") if value.dtype.byteorder == ">"
                        else value.dtype, order="C").reshape(-1).view(np.uint8)
    return _BY_NAME[name], data


def _sparse(layout: str, shape: Any, values: Any, **indices: Any) -> Stored:
    parts = {role: _part_of(np.asarray(index.cpu() if _is_torch(index) else index, np.uint64))
             for role, index in indices.items()}
    return Stored(layout, tuple(shape), {**parts, "values": _part_of(values)})


def stored(value: Any) -> Stored:
    """Takes an array of NumPy or torch, or a sparse one of torch or SciPy."""
    if _is_torch(value) and value.is_sparse:
        value = value.detach().coalesce()
        return _sparse(COO, value.shape, value.values(), coords=value.indices())
    if _is_torch(value) and value.is_sparse_csr:
        return _sparse(CSR, value.shape, value.values(), indices=value.col_indices(),
                       indptr=value.crow_indices())
    if hasattr(value, "tocsr"):
        value = value.tocsr(copy=True)
        value.sum_duplicates()
        return _sparse(CSR, value.shape, value.data, indices=value.indices, indptr=value.indptr)
    value = value if _is_torch(value) else np.asarray(value)
    return Stored("dense", tuple(value.shape), {"data": _part_of(value)})
