"""An open model."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import json
import logging
import os
import threading
from collections.abc import Iterator, Mapping
from typing import Any, Union

from . import _jobs, _native
from ._tensor import Tensor

Path = Union[str, "os.PathLike[str]"]
SKIPPED_LOGGED = 40  # a checkpoint can have thousands

# Their own loaders map them too. Others are copied: torch.save() and np.savez() rewrite a file in
# place, which would take the bytes away from under a mapping of it.
MAPPED_FORMATS = (b"safetensors", b"gguf", b"zt")

log = logging.getLogger("ztfs")
_reopening = threading.Lock()


def _renew_lock() -> None:
    global _reopening
    _reopening = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


def _notes(info: _native.Info) -> list[str]:
    return [note.decode(errors="replace") for note in info.notes[:info.note_count]]


def _skipped(info: _native.Info) -> dict[str, str]:
    return {entry.name.decode(errors="replace"): entry.reason.decode(errors="replace")
            for entry in info.skipped[:info.skipped_count]}


def _announce(info: _native.Info, known: int = 0) -> None:
    for note in _notes(info)[known:]:
        log.warning("%s", note)
    for name, reason in list(_skipped(info).items())[:SKIPPED_LOGGED]:
        log.warning("skipped %r: %s", name, reason)
    if info.skipped_count > SKIPPED_LOGGED:
        log.warning("skipped %d more; `Model.skipped` names them all",
                    info.skipped_count - SKIPPED_LOGGED)


def _stamps(info: _native.Info) -> list[Any]:
    """Tells one version of a model's local files from another."""
    stamps: list[Any] = [info.object_count]
    for path in info.files[:info.file_count]:
        with contextlib.suppress(OSError):  # a URL
            status = os.stat(path)
            stamps.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return stamps


def encoding_of(zstd: bool | int, digest: str) -> _native.Encoding:
    if digest not in _native.DIGESTS:
        raise ValueError(f"the digest must be 'xxh3' or 'sha256', not {digest!r}")
    return _native.Encoding(bool(zstd), 0 if zstd is True else zstd, _native.DIGESTS.index(digest))


class Model(Mapping[str, Tensor]):
    """The tensors of a model, by name. `ztfs.open` makes one.

    Any number of threads may use it at once. Another process, such as a DataLoader's worker, that
    inherits it or gets it by pickle opens it again by itself.
    """

    def __init__(self, source: Path, options: str = "", *, mmap: bool | None = None) -> None:
        self._source, self._options = _native.text(source), _native.text(options)
        self._may_wait = b"://" in self._source + self._options
        self._folder = os.getcwd()
        if b"://" not in self._source and self._source:
            self._source = os.path.join(os.fsencode(self._folder), self._source)
        self._closed = False
        self._opened: _native.Handle | None = self._open()
        self._stamps = _stamps(self._opened.info)
        self._maps = self._opened.info.format in MAPPED_FORMATS if mmap is None else mmap
        _announce(self._opened.info)

    def _open(self) -> _native.Handle:
        return _jobs.run("opening", lambda _: _native.Handle(
            _native.open(self._source, _native.Options(self._options))))

    def _handle(self) -> _native.Handle:
        handle = self._opened
        if self._closed:
            raise ValueError("the model is closed")
        if handle and handle.pid == os.getpid():
            return handle
        with _reopening:
            if not self._opened or self._opened.pid != os.getpid():
                self._opened = self._open_again()
            return self._opened

    def _open_again(self) -> _native.Handle:
        here = os.getcwd()
        os.chdir(self._folder)  # the options may have relative paths
        try:
            handle = self._open()
        finally:
            os.chdir(here)
        if _stamps(handle.info) != self._stamps:
            raise OSError(errno.ESTALE, f"{os.fsdecode(handle.info.entry)}: has changed since "
                                        "another process opened it; open it again")
        return handle

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": None}

    def close(self) -> None:
        """Arrays stay valid, but no tensor can be read any more."""
        self._closed, self._opened = True, None

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._closed:
            return "<ztfs.Model, closed>"
        handle = self._handle()
        return f"<ztfs.Model {os.fsdecode(handle.info.entry)!r}, {len(self)} tensors>"

    def __len__(self) -> int:
        handle = self._handle()
        return int(handle.info.object_count)

    def __iter__(self) -> Iterator[str]:
        handle = self._handle()
        objects = handle.info.objects[:handle.info.object_count]
        return iter([found.contents.name.decode() for found in objects])

    def __getitem__(self, name: str) -> Tensor:
        handle = self._handle()
        is_name = isinstance(name, str) and "\0" not in name
        found = is_name and _native.find(handle, name.encode(errors="surrogatepass"))
        if not found:
            raise KeyError(name)
        return Tensor(self, found.contents)

    @property
    def format(self) -> str:
        """The source's format, such as "safetensors" or "gguf"."""
        handle = self._handle()
        return str(handle.info.format.decode())

    @property
    def attributes(self) -> dict[str, Any]:
        """What `ztfs meta` shows, such as the keys of a GGUF."""
        handle = self._handle()
        return _native.decode_map(handle.info.attributes)

    @property
    def config(self) -> dict[str, Any] | None:
        """config.json as the steps leave it, or None if the model has none."""
        try:
            content = self.read_file("config.json")
        except FileNotFoundError:
            return None
        try:
            return dict(json.loads(content))
        except (ValueError, TypeError) as error:
            raise ValueError(f"config.json of {self!r} holds no JSON object: {error}") from None

    @property
    def notes(self) -> list[str]:
        """What the user should know, such as what a step left alone. They are also logged."""
        handle = self._handle()
        return _notes(handle.info)

    @property
    def skipped(self) -> dict[str, str]:
        """The source's entries that are not shown, each with the reason."""
        handle = self._handle()
        return _skipped(handle.info)

    def read_file(self, name: str) -> bytes:
        """One of the model's other files as the steps leave it, such as "tokenizer.json"."""
        handle = self._handle()
        return _jobs.run("reading", lambda _: _native.take(
            _native.read_file(handle, _native.text(name))))

    def log(self) -> list[dict[str, Any]]:
        """The generations that `ztfs log` lists, oldest first. Each change is (how, kind, name)."""
        handle, generations = self._handle(), []

        def visit(_: Any, pointer: Any) -> None:
            each = pointer.contents
            changes = [(change.how.decode(), change.kind.decode(), change.name.decode())
                       for change in each.changes[:each.change_count]]
            generations.append({"number": each.number, "time": each.time or None,
                                "size": each.size, "changes": changes})
        _jobs.run("reading", lambda _: _native.log(handle, _native.LogVisitor(visit), None))
        return generations

    def verify(self, deep: bool = False) -> dict[str, Any]:
        """Checks what `ztfs verify` does, and raises on damage. Returns what it counted."""
        handle = self._handle()
        report = _jobs.run("verifying", lambda job: _native.verify(handle, deep, job.progress))
        counts = ("objects", "objects_summed", "files_summed", "bytes")
        calls = [name.decode() for name in report.unknown_calls[:report.unknown_call_count]]
        return {**{name: getattr(report, name) for name in counts}, "unknown_calls": calls}

    def content_id(self) -> str:
        """The digest of `ztfs id`, which is the same however the tensors are stored."""
        handle, digest = self._handle(), ctypes.create_string_buffer(_native.ID_SIZE)
        _jobs.run("hashing", lambda job: _native.content_id(digest, handle, job.progress))
        return digest.value.decode()

    def export(self, path: Path, *, shard_size: int = 0, skip_unsupported: bool = False,
               zstd: bool | int = False, digest: str = "xxh3") -> None:
        """Writes a .safetensors, .gguf or .zt file as `ztfs convert` does, or else a folder.

        The output appears whole or not at all. `zstd`, which may be a level, and `digest` are for a
        .zt. With `skip_unsupported`, it goes on without the entries that it cannot write.
        """
        handle, output = self._handle(), _native.text(path)
        if output.endswith(b".zt"):
            return _write_zt(handle, output, shard_size, skip_unsupported,
                             encoding_of(zstd, digest))
        if zstd or digest != "xxh3":
            raise ValueError("`zstd` and `digest` are for a .zt output")
        if not _native.is_export_path(output):
            output += b"/"
        options = _native.ExportOptions(skip_unsupported=skip_unsupported, shard_size=shard_size)

        def write(job: _jobs.Job) -> None:
            plan = _native.export_plan(handle, output, options)
            try:
                _announce(_native.model_info(_native.export_files(plan)).contents,
                          handle.info.note_count)
                _native.export_commit(plan, job.progress)
            finally:
                _native.export_free(plan)
        _jobs.run("writing", write)


def _write_zt(handle: _native.Handle, output: bytes, shard_size: int, skip_unsupported: bool,
              encoding: _native.Encoding) -> None:
    info = handle.info
    if info.skipped_count and not skip_unsupported:
        raise ValueError(f"{os.fsdecode(info.entry)}: {next(iter(_skipped(info)))!r} would be "
                         "lost; skip_unsupported=True goes on without it")
    if os.path.exists(output) and any(os.path.exists(path) and os.path.samefile(path, output)
                                      for path in info.files[:info.file_count]):
        raise ValueError(f"{os.fsdecode(output)}: is one of the inputs; choose another name")
    if note := _native.take_text(_native.left_behind(handle, False)):
        log.warning("%s", note)
    writer = _native.writer_create(
        output, _native.CreateOptions(shard_size=shard_size, source=handle._as_parameter_))
    try:
        _native.writer_merge_attributes(writer, info.attributes)
        for found in info.objects[:info.object_count]:
            _native.writer_copy(writer, found, None, encoding)
        _jobs.run("writing", lambda job: _native.writer_commit(writer, job.progress))
    finally:
        _native.writer_free(writer)


def open(source: Path, options: str = "", *, mmap: bool | None = None) -> Model:
    """Opens a file, a model's folder or a URL. `options` is the text of the command's -o.

    `mmap` says whether arrays may be private mappings of the source, which must then not be
    rewritten in place while they live. By default they may for safetensors, GGUF and .zt.
    """
    return Model(source, options, mmap=mmap)


def delta(base: Model | Path, tuned: Model | Path, path: Path) -> None:
    """Writes what differs to a new .zt, so that the step add=PATH makes `tuned` of `base`."""
    handles = [(each if isinstance(each, Model) else Model(each))._handle()
               for each in (base, tuned)]
    _jobs.run("writing", lambda job: _native.delta(*handles, _native.text(path), job.progress))
