"""One tensor of a model, or some of its elements."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _native
from ._arrays import TYPES

if TYPE_CHECKING:
    from ._model import Model


class Tensor:
    """A tensor that has not been read yet. Indexing it gives another, which reads only its share.

    `dtype` is named as in `ztfs ls`: "f32", "bf16", "f8_e4m3fn", "q4_k" and so on. `layout` is
    "dense" for an ordinary tensor. Each array that it gives is the caller's own, and outlives the
    model.
    """

    def __init__(self, model: Model, found: _native.Object) -> None:
        self._model = model
        self.name: str = found.name.decode()
        self.layout: str = found.layout.decode()
        parts = {part.role: part for part in found.parts[:found.part_count]}
        main = parts.get(b"values" if self._is_sparse else b"data")
        self.dtype = (_arrays.type_of(main) if main and (self._is_sparse or self.layout == "dense")
                      else self.layout.removeprefix("gguf.").partition("/")[0])
        # For each stored axis, the indices that are kept, or the one that took the axis away.
        self._axes: list[range | int] = [range(size) for size in found.shape[:found.rank]]
        self._whole = True

    @property
    def _is_sparse(self) -> bool:
        return self.layout in (_arrays.CSR, _arrays.COO)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis) for axis in self._axes if isinstance(axis, range))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __repr__(self) -> str:
        return f"<ztfs.Tensor {self.name!r} {self.dtype}{list(self.shape)}>"

    def __getitem__(self, index: Any) -> Tensor:
        """Takes integers, slices that go forward and one `...`, as NumPy does."""
        terms = list(index) if isinstance(index, tuple) else [index]
        gaps = [at for at, term in enumerate(terms) if term is Ellipsis]
        if len(gaps) > 1 or len(terms) - len(gaps) > self.ndim:
            raise IndexError(f"too many indices for {self!r}")
        if gaps:
            terms[gaps[0]:gaps[0] + 1] = [slice(None)] * (self.ndim + 1 - len(terms))
        axes = list(self._axes)
        kept = [(at, axis) for at, axis in enumerate(axes) if isinstance(axis, range)]
        for (at, axis), term in zip(kept, terms):
            if isinstance(term, slice):
                if axis[term].step < 0:
                    raise ValueError("the step of a slice must be positive")
                axes[at] = axis[term]
            elif isinstance(term, bool) or not hasattr(term, "__index__"):
                raise TypeError(f"an index must be an integer, a slice or ..., not {term!r}")
            elif -len(axis) <= operator.index(term) < len(axis):
                axes[at] = axis[term]
            else:
                raise IndexError(f"index {term} is out of bounds for {self!r}")
        share = Tensor.__new__(Tensor)
        vars(share).update(vars(self), _axes=axes, _whole=self._whole and axes == self._axes)
        return share

    def _find(self) -> tuple[_native.Handle, _native.Object]:
        """The object lasts as long as the handle."""
        handle = self._model._handle()
        return handle, _native.find(handle, self.name.encode()).contents

    def _bytes_of(self, part: _native.Part) -> NDArray[np.uint8]:
        data = _arrays.mapped(part) if self._model._maps else None
        return _arrays.copied(part, self._model._may_wait) if data is None else data

    def _read(self, as_f32: bool) -> NDArray[np.uint8]:
        handle, found = self._find()
        if not (_native.holds_floats(found) if as_f32 else self.layout == "dense"):
            raise TypeError(f"{self!r} of the layout {self.layout} makes no dense array; "
                            "`parts` has what it stores")
        if as_f32 or not self._whole:
            ranges = (_native.Range * len(self._axes))(*(
                _native.Range(axis.start, len(axis), axis.step) if isinstance(axis, range)
                else _native.Range(axis, 1, 1) for axis in self._axes))
            handle = _native.Handle(_native.select(handle, found, ranges, as_f32))
            found = handle.info.objects[0].contents
        return self._bytes_of(found.parts[0])

    def _stored(self) -> _arrays.Stored:
        known = self.dtype in TYPES
        return _arrays.Stored("dense", self.shape,
                              {"data": (self.dtype if known else "f32", self._read(not known))})

    @property
    def parts(self) -> dict[str, NDArray[Any]]:
        """Reads all that is stored, by role. Each is flat, and bytes if NumPy lacks its type."""
        handle, found = self._find()
        arrays = {}
        for part in found.parts[:found.part_count]:
            kind = TYPES.get(_arrays.type_of(part))
            arrays[part.role.decode()] = self._bytes_of(part).view(
                kind.name if kind and kind.in_numpy else np.uint8)
        return arrays

    @property
    def attributes(self) -> dict[str, Any]:
        """The tensor's own attributes, which only a .zt or an HDF5 file gives it."""
        handle, found = self._find()
        return _native.decode_map(found.attributes)

    def numpy(self) -> NDArray[Any]:
        """Reads it. Floats that NumPy lacks, such as bf16, FP8 and GGUF blocks, become float32."""
        kind = TYPES.get(self.dtype)
        if kind and kind.in_numpy:
            return self._read(False).view(kind.name).reshape(self.shape)
        return self._read(True).view(np.float32).reshape(self.shape)

    def torch(self) -> Any:
        """Reads it into a torch.Tensor of its own type. GGUF blocks and FP4 become float32."""
        if self._is_sparse and self._whole:
            return self._sparse_torch()
        known = self.dtype in TYPES
        return _arrays.to_torch(self._read(not known), self.dtype if known else "f32", self.shape)

    def _sparse_torch(self) -> Any:
        import torch
        parts = self.parts
        data = parts.pop("values")
        values = _arrays.to_torch(data, self.dtype, (-1 if data.size else 0,))
        index = {role: torch.from_numpy(part.astype(np.int64)) for role, part in parts.items()}
        # Without the checks, indices from a stranger's file would be trusted.
        if self.layout == _arrays.CSR:
            return torch.sparse_csr_tensor(index["indptr"], index["indices"], values, self.shape,
                                           check_invariants=True)
        return torch.sparse_coo_tensor(index["coords"].reshape(self.ndim, len(values)), values,
                                       self.shape, check_invariants=True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        """For bf16 and FP8, this needs torch."""
        by_torch = self.dtype in TYPES and not TYPES[self.dtype].in_numpy
        return (self.torch() if by_torch else self.numpy()).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0  # the CPU
