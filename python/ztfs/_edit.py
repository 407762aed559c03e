"""Changing a model by commits, which go to a .zt itself and to an overlay beside any other."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _arrays, _jobs, _native
from ._model import Model, Path, encoding_of, log
from ._tensor import Tensor

WIDE_FLOATS = ("f16", "bf16", "f32", "f64")


def _to_json(value: Any) -> bytes:
    def plain(item: Any) -> Any:
        if not hasattr(item, "tolist"):
            raise TypeError(f"an attribute cannot hold {type(item).__name__}")
        return item.tolist()
    return json.dumps(value, default=plain).encode()


def _to_cbor(attributes: Mapping[str, Any]) -> bytes:
    text = _to_json(dict(attributes))
    return _native.take(_native.attributes_parse(_native.lend(text)))


def _changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, bytes]:
    """The JSON of each key that is new or different."""
    if gone := before.keys() - after.keys():
        raise ValueError(f"the key {min(gone)!r} can be changed, but not removed")
    return {key: text for key, value in after.items()
            if (text := _to_json(value)) != (_to_json(before[key]) if key in before else None)}


class Changes:
    """The changes of one commit. `ztfs.edit` makes one.

    `changes[name] = array` is `add` with its defaults, and `del changes[name]` removes a tensor
    that a commit has added. `attributes` and `config` are dictionaries to change in place, and
    `files` takes the bytes of files such as "tokenizer.json".
    """

    def __init__(self, writer: ctypes.c_void_p, model: Model | None,
                 encoding: _native.Encoding) -> None:
        self._open_writer: ctypes.c_void_p | None = writer
        self._model, self._encoding = model, encoding
        self._inputs: list[Any] = []  # must live until the commit
        self._has_changes = False
        self._attributes: dict[str, Any] | None = None
        self._config: dict[str, Any] | None = None
        self.files: dict[str, bytes] = {}

    @property
    def _writer(self) -> ctypes.c_void_p:
        if self._open_writer is None:
            raise ValueError("the edit has ended")
        return self._open_writer

    @property
    def attributes(self) -> dict[str, Any]:
        if self._attributes is None:
            self._attributes = {} if self._model is None else self._model.attributes
        return self._attributes

    @property
    def config(self) -> dict[str, Any]:
        if self._config is None and self._model is not None:
            self._config = self._model.config
        if self._config is None:
            raise ValueError("the model has no config.json; `files` can give it one")
        return self._config

    def __setitem__(self, name: str, value: Any) -> None:
        self.add(name, value)

    def __delitem__(self, name: str) -> None:
        try:
            _native.writer_remove(self._writer, _native.text(name))
        except FileNotFoundError as error:
            raise KeyError(error.strerror) from None
        self._has_changes = True

    def add(self, name: str, value: Any, *, attributes: Mapping[str, Any] | None = None,
            retype: bool = False) -> None:
        """Adds or replaces a tensor with a copy of an array of NumPy, torch or SciPy, or a Tensor.

        A tensor keeps its type: floats of its shape are rounded or quantized to it, and anything
        else of another type is refused. With `retype`, it takes the value's type instead.
        """
        writer = self._writer
        old = None if retype or self._model is None else self._model.get(name)
        if isinstance(value, Tensor) and value._whole and attributes is None and (
                old is None or (old.layout, old.dtype) == (value.layout, value.dtype)):
            handle, found = value._find()
            _native.writer_copy(writer, found, _native.text(name), self._encoding)
            self._inputs.append(handle)
        else:
            new = value._stored() if isinstance(value, Tensor) else _arrays.stored(value)
            if old is not None:
                new = _in_type_of(old, new)
                attributes = old.attributes if attributes is None else attributes
            _plan(writer, name, new, attributes or {}, self._encoding)
            self._inputs.append(new)
        self._has_changes = True

    def _attribute_maps(self) -> Iterator[bytes]:
        if self._model is None:
            yield _to_cbor(self.attributes)
        elif self._attributes is not None:
            for key, text in _changed(self._model.attributes, self._attributes).items():
                yield _native.take(_native.attribute_parse(
                    self._model._handle(), _native.text(key), _native.lend(text),
                    _native.VALUE_JSON))

    def _commit(self) -> None:
        writer, maps = self._writer, list(self._attribute_maps())
        keys = {} if self._model is None or self._config is None else _changed(
            self._model.config or {}, self._config)
        if not (self._has_changes or maps or keys or self.files):
            return
        for each in maps:
            _native.writer_merge_attributes(writer, _native.lend(each))
        for name, content in self.files.items():
            self._inputs.append(data := memoryview(content).tobytes())
            _native.writer_put_file(writer, _native.text(name),
                                    _native.Input(bytes=_native.lend(data).data, fd=-1), len(data))
        for key, text in keys.items():
            _native.writer_set_config(writer, _native.text(key), _native.lend(text),
                                      _native.VALUE_JSON, True)
        _jobs.run("writing", lambda job: _native.writer_commit(writer, job.progress))
        if warning := _native.writer_outcome(writer).warning:
            log.warning("%s", warning.contents.message.decode(errors="replace"))

    def _end(self) -> None:
        _native.writer_free(self._writer)
        self._open_writer, self._inputs = None, []


def _plan(writer: ctypes.c_void_p, name: str, new: _arrays.Stored, attributes: Mapping[str, Any],
          encoding: _native.Encoding) -> None:
    count = len(new.parts)
    parts, inputs = (_native.Part * count)(), (_native.Input * count)()
    for at, (role, (kind, data)) in enumerate(sorted(new.parts.items())):
        stored = _arrays.TYPES[kind].stored if kind in _arrays.TYPES else "u8"
        parts[at] = _native.Part(role.encode(), _native.DTYPES.index(stored),
                                 None if kind == stored else kind.encode(), data.nbytes)
        inputs[at] = _native.Input(bytes=data.ctypes.data, fd=-1)
    cbor = _to_cbor(attributes) if attributes else b""
    shape = (ctypes.c_uint64 * len(new.shape))(*new.shape)
    _native.writer_add(writer, _native.Object(_native.text(name), new.layout.encode(), shape,
                                              len(shape), _native.lend(cbor), parts, count),
                       inputs, encoding)


def _in_type_of(old: Tensor, new: _arrays.Stored) -> _arrays.Stored:
    kind = (new.parts.get("data") or new.parts["values"])[0]
    if (new.layout, kind) == (old.layout, old.dtype):
        return new
    handle, like = old._find()
    if not (_native.holds_floats(like) and (new.layout, new.shape) == ("dense", old.shape)
            and kind in WIDE_FLOATS):
        raise ValueError(f"{old!r} would become {new.layout} {kind}{list(new.shape)}; "
                         "`add(name, value, retype=True)` allows that")
    import tempfile
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as encoded:
        # The library encodes from a model's tensor.
        with edit(f"{folder}/values.zt", create=True) as changes:
            _plan(changes._writer, "values", new, {}, changes._encoding)
        with Model(f"{folder}/values.zt") as model:
            keeper, values = model["values"]._find()
            _native.encode(encoded.fileno(), handle, like, values)
        data = np.fromfile(encoded, np.uint8)
    return _arrays.Stored(old.layout, old.shape, {"data": (_arrays.type_of(like.parts[0]), data)})


@contextlib.contextmanager
def _target_of(source: Path, options: str) -> Iterator[tuple[Model, ctypes.c_void_p]]:
    with Model(source, options) as model:
        target = _native.target_open(model._handle())
        try:
            yield model, target
        finally:
            _native.target_close(target)


@contextlib.contextmanager
def edit(source: Path, options: str = "", *, create: bool = False, zstd: bool | int = False,
         digest: str = "xxh3") -> Iterator[Changes]:
    """Makes one commit at the end of the `with` block, or none after an exception.

    `create` starts a .zt if the source does not exist. `zstd`, which may be a level, compresses
    the new tensors, and `digest` is "xxh3" or "sha256". `options` is the text of -o.
    """
    encoding = encoding_of(zstd, digest)
    with contextlib.ExitStack() as stack:
        if create and not os.path.lexists(source):
            if not os.fspath(source).endswith(".zt"):
                raise ValueError(f"{os.fspath(source)}: only a .zt can be created")
            model = None
            writer = _native.writer_create(_native.text(source),
                                           _native.CreateOptions(exclusive=True))
        else:
            model, target = stack.enter_context(_target_of(source, options))
            writer = _native.writer_append(target)
        changes = Changes(writer, model, encoding)
        stack.callback(changes._end)
        yield changes
        changes._commit()


def undo(source: Path, options: str = "", *, to: int = -1) -> None:
    """Takes back the latest commit, or commits the generation `to` of `Model.log` again."""
    with _target_of(source, options) as (_, target):
        _native.undo_to(target, to)
