"""ztfs.h, as ctypes sees it. Every call releases the GIL."""

from __future__ import annotations

import ctypes
import errno
import json
import os
from ctypes import (POINTER, Structure, c_bool, c_char, c_char_p, c_int, c_int64, c_size_t,
                    c_uint64, c_void_p)
from typing import Any, Callable

FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "native")

# Each in the order of its enum.
DTYPES = "u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64".split()
DIGESTS = ["xxh3", "sha256"]
VALUE_JSON = 2
ID_SIZE = 72

Reporter = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint64, c_uint64)


class Error(Structure):
    _fields_ = [("code", c_int), ("message", c_char * 2048)]


class Bytes(Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t)]


class Progress(Structure):
    _fields_ = [("report", Reporter), ("context", c_void_p)]


class Part(Structure):
    _fields_ = [("role", c_char_p), ("dtype", c_int), ("type", c_char_p), ("nbytes", c_uint64),
                ("digest", c_char_p), ("storage", c_void_p)]


class Object(Structure):
    _fields_ = [("name", c_char_p), ("layout", c_char_p), ("shape", POINTER(c_uint64)),
                ("rank", c_size_t), ("attributes", Bytes), ("parts", POINTER(Part)),
                ("part_count", c_size_t)]


class Options(Structure):
    _fields_ = [("text", c_char_p), ("cache_size", c_uint64), ("verify", c_int),
                ("reserved", c_uint64 * 5)]


class Skipped(Structure):
    _fields_ = [("name", c_char_p), ("reason", c_char_p)]


class Info(Structure):
    _fields_ = [("format", c_char_p), ("entry", c_char_p), ("overlay", c_char_p),
                ("target", c_char_p), ("attributes", Bytes),
                ("objects", POINTER(POINTER(Object))), ("object_count", c_size_t),
                ("skipped", POINTER(Skipped)), ("skipped_count", c_size_t),
                ("notes", POINTER(c_char_p)), ("note_count", c_size_t),
                ("files", POINTER(c_char_p)), ("file_count", c_size_t), ("wasted_bytes", c_uint64)]


class Range(Structure):
    _fields_ = [("first", c_uint64), ("count", c_uint64), ("step", c_uint64)]


class VerifyReport(Structure):
    _fields_ = [("objects", c_uint64), ("objects_summed", c_uint64), ("files_summed", c_uint64),
                ("bytes", c_uint64), ("unknown_calls", POINTER(c_char_p)),
                ("unknown_call_count", c_size_t), ("reserved", c_uint64 * 2)]


class Encoding(Structure):
    _fields_ = [("zstd", c_bool), ("level", c_int), ("digest", c_int)]


class Input(Structure):
    _fields_ = [("part", POINTER(Part)), ("bytes", c_void_p), ("fd", c_int), ("path", c_char_p)]


class Outcome(Structure):
    _fields_ = [("has_written", c_bool), ("warning", POINTER(Error))]


class Change(Structure):
    _fields_ = [("kind", c_char_p), ("name", c_char_p), ("how", c_char_p)]


class Generation(Structure):
    _fields_ = [("number", c_uint64), ("time", c_uint64), ("size", c_uint64),
                ("changes", POINTER(Change)), ("change_count", c_size_t)]


LogVisitor = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Generation))


class CreateOptions(Structure):
    _fields_ = [("alignment", c_uint64), ("shard_size", c_uint64), ("exclusive", c_bool),
                ("source", c_void_p), ("reserved", c_uint64 * 3)]


class ExportOptions(Structure):
    _fields_ = [("view", c_int), ("skip_unsupported", c_bool), ("shard_size", c_uint64),
                ("reserved", c_uint64 * 4)]


library = ctypes.CDLL(os.path.join(FOLDER, "libztfs.so"))
functions: dict[str, Any] = {}  # a test compares them with the header


def exception(code: int, message: str) -> Exception:
    """Python's own kind for an errno value."""
    if code in (errno.EINVAL, errno.ERANGE):
        return ValueError(message)
    return MemoryError(message) if code == errno.ENOMEM else OSError(code, message)


def plain(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    function = functions[f"ztfs_{name}"] = library[f"ztfs_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


def fallible(name: str, *parameters: Any, out: Any = None) -> Callable[..., Any]:
    """Raises what the last parameter would get, and returns what a first of type `out` would."""
    function = plain(name, c_int, *([POINTER(out)] if out else []), *parameters, POINTER(Error))

    def call(*arguments: Any) -> Any:
        error, results = Error(), [out()] if out else []
        if function(*results, *arguments, error):
            raise exception(error.code, error.message.decode(errors="replace"))
        return results[0] if out else None
    return call


def text(value: str | os.PathLike[str]) -> bytes:
    """For a parameter that would end at a NUL."""
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded


def lend(data: bytes) -> Bytes:
    """The caller keeps `data` alive."""
    return Bytes(ctypes.cast(c_char_p(data), c_void_p), len(data))


def take(buffer: Bytes) -> bytes:
    """Copies a ztfs_buffer, and frees it."""
    try:
        return ctypes.string_at(buffer.data, buffer.size)
    finally:
        library.free(c_void_p(buffer.data))


_object, _part, _progress = POINTER(Object), POINTER(Part), POINTER(Progress)

open = fallible("open", c_char_p, POINTER(Options), out=c_void_p)
close = plain("close", None, c_void_p)
model_info = plain("model_info", POINTER(Info), c_void_p)
find = plain("find", _object, c_void_p, c_char_p)
read_file = fallible("read_file", c_void_p, c_char_p, out=Bytes)
remote_on_wait = plain("remote_on_wait", None, _progress)

read = fallible("read", _part, c_void_p, c_uint64, c_size_t)
map = fallible("map", _part, POINTER(c_void_p))
unmap = plain("unmap", None, c_void_p, c_uint64)
select = fallible("select", c_void_p, _object, POINTER(Range), c_bool, out=c_void_p)
holds_floats = plain("holds_floats", c_bool, _object)
verify = fallible("verify", c_void_p, c_bool, _progress, out=VerifyReport)
content_id = fallible("content_id", c_char_p, c_void_p, _progress)

cbor_to_json = fallible("cbor_to_json", Bytes, c_size_t, out=Bytes)
attributes_parse = fallible("attributes_parse", Bytes, out=Bytes)
attribute_parse = fallible("attribute_parse", c_void_p, c_char_p, Bytes, c_int, out=Bytes)
encode = fallible("encode", c_int, c_void_p, _object, _object)

target_open = fallible("target_open", c_void_p, out=c_void_p)
target_close = plain("target_close", None, c_void_p)
undo_to = fallible("undo_to", c_void_p, c_int64)
log = fallible("log", c_void_p, LogVisitor, c_void_p)
writer_create = fallible("writer_create", c_char_p, POINTER(CreateOptions), out=c_void_p)
writer_append = fallible("writer_append", c_void_p, out=c_void_p)
writer_add = fallible("writer_add", c_void_p, _object, POINTER(Input), POINTER(Encoding))
writer_copy = fallible("writer_copy", c_void_p, _object, c_char_p, POINTER(Encoding))
writer_remove = fallible("writer_remove", c_void_p, c_char_p)
writer_merge_attributes = fallible("writer_merge_attributes", c_void_p, Bytes)
writer_put_file = fallible("writer_put_file", c_void_p, c_char_p, POINTER(Input), c_uint64)
writer_set_config = fallible("writer_set_config", c_void_p, c_char_p, Bytes, c_int, c_bool)
writer_outcome = plain("writer_outcome", Outcome, c_void_p)
writer_commit = fallible("writer_commit", c_void_p, _progress)
writer_free = plain("writer_free", None, c_void_p)

delta = fallible("delta", c_void_p, c_void_p, c_char_p, _progress)
is_export_path = plain("is_export_path", c_bool, c_char_p)
export_plan = fallible("export_plan", c_void_p, c_char_p, POINTER(ExportOptions), out=c_void_p)
left_behind = plain("left_behind", c_void_p, c_void_p, c_bool)
export_files = plain("export_files", c_void_p, c_void_p)
export_commit = fallible("export_commit", c_void_p, _progress)
export_free = plain("export_free", None, c_void_p)

plain("catch_sigbus", None)()


def take_text(address: int | None) -> str:
    """Copies text that is from malloc(), and frees it."""
    if not address:
        raise MemoryError
    return take(Bytes(address, len(ctypes.string_at(address)))).decode(errors="replace")


def decode_map(cbor: Bytes) -> dict[str, Any]:
    return dict(json.loads(take(cbor_to_json(cbor, 0)))) if cbor.size else {}


class Handle:
    """An open ztfs_model. Whoever uses it holds a reference, so no thread can close it too soon."""

    def __init__(self, pointer: c_void_p) -> None:
        self._as_parameter_ = pointer
        self.pid = os.getpid()
        self.info = model_info(pointer).contents

    # The defaults outlive the modules at exit. After fork(), the model's threads are gone.
    def __del__(self, close: Any = close, getpid: Any = os.getpid) -> None:
        if self.pid == getpid():
            close(self._as_parameter_)
