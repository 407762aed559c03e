"""Random sequences of operations through a mount, compared with a small model of the rules."""

import contextlib
import copy
import json
import os
import random
import shutil
from dataclasses import dataclass
from errno import EBUSY, EINVAL
from pathlib import Path

import pytest

from fixtures.staging import errno_of, writable
from support import SEED, run, sh

MODEL = Path("live/m.zt")
CHOSEN = ["a", "b", "c"]
NAMES = CHOSEN + [f"{name}~" for name in CHOSEN]
WIDTHS = {"u8": 1, "u16": 2, "i16": 2}
SEQUENCES, LENGTH = int(os.environ.get("ZTFS_SEQUENCES", "12")), 50


@dataclass
class File:
    data: bytes = b""
    state: str = "closed"
    origin: tuple | None = None  # the name and the tensor that it was renamed from


class Refused(Exception):
    pass


class Reference:
    """Every tensor is one-dimensional: a dtype and bytes. Each method is an operation."""

    def __init__(self):
        self.tensors, self.files, self.sidecars = {}, {}, {}
        self.shown, self.created, self.held = set(), set(), False
        self.former = {}  # for a name that a rename dropped: its dtype, its size and the new name

    def plan(self, name):
        """The tensor that the pending files of this name make, or None while they wait."""
        file, old = self.files.get(name), self.tensors.get(name)
        if name in self.sidecars:
            dtype, size, retype = self.sidecars[name]
            if dtype not in WIDTHS or (file and file.state == "closed" and len(file.data) != size):
                raise Refused(EINVAL)
            if file:
                return (dtype, file.data) if file.state == "closed" else None
            fits = old and len(old[1]) == size and (retype or old[0] in ("u8", dtype))
            return None if not fits else old if old[0] == dtype else (dtype, old[1])
        if file.origin and file.origin[1][0] != "u8" and len(file.origin[1][1]) == len(file.data):
            return file.origin[1][0], file.data
        dtype, size, heir = self.former.get(name, ("u8", 0, ""))
        if not old and dtype != "u8" and (size == len(file.data) or heir.startswith(name)):
            old = dtype, bytes(size)
        if old and old[0] != "u8" and len(old[1]) != len(file.data):
            raise Refused(EINVAL)
        return old[0] if old else "u8", file.data

    def commit(self, *names):
        made = {name: tensor for name in names if (tensor := self.plan(name))}
        for name in made:
            file = self.files.pop(name, None)
            if file:
                self.shown.add(name)
            if self.sidecars.pop(name, None):
                self.shown.add(f"{name}.meta")
            old, tensor = file.origin if file and file.origin else (None, None)
            if old in self.created and old not in made and self.tensors.get(old) is tensor:
                del self.tensors[old]
                self.shown.discard(old)
                self.former[old] = tensor[0], len(tensor[1]), name
        self.created |= made.keys() - self.tensors.keys()
        self.tensors.update(made)

    def finish(self, name):
        if name in NAMES and not self.held:
            self.commit(name)

    def change(self, path, edit):
        file = self.files.get(path)
        if file and file.state == "interrupted":
            raise Refused(EBUSY)
        old = file.data if file else self.tensors.get(path, (None, b""))[1]
        if file or path not in self.tensors or edit(old) != old:
            self.write(path, edit(old))

    def write(self, path, data, state="closed"):
        file = self.files.setdefault(path, File())
        file.data, file.state = data, state
        if state == "closed":
            self.finish(path)

    def die_writing(self, path):
        self.write(path, b"half", "interrupted")

    def patch(self, path, at, data):
        self.change(path, lambda old: old[:at].ljust(at, b"\0") + data + old[at + len(data):])

    def truncate(self, path, size):
        self.change(path, lambda old: old[:size].ljust(size, b"\0"))

    def touch(self, path):
        if path in self.files:
            self.write(path, self.files[path].data)

    def describe(self, name, dtype, size, retype):
        self.sidecars[name] = dtype, size, retype
        self.finish(name)

    def unlink(self, path):
        self.files.pop(path, None)
        self.shown.discard(path)
        if path.endswith(".meta"):
            self.sidecars.pop(path[:-5], None)

    def rename(self, old, new):
        file = self.files.get(old) or File(self.tensors[old][1], origin=(old, self.tensors[old]))
        self.unlink(old)
        self.files[new] = file
        if file.state == "closed":
            self.finish(new)

    def back_up(self, name, data):
        self.rename(name, f"{name}~")
        self.write(name, data)

    def hold(self):
        self.held = True

    def release(self):
        names = [name for name in NAMES if name in self.files]
        if any(self.files[name].state == "interrupted" for name in names):
            raise Refused(EBUSY)
        self.commit(*names, *self.sidecars)
        self.held = False

    def remount(self):
        self.shown, self.created, self.former = set(), set(), {}
        for file in self.files.values():
            file.origin = None

    kill = link = remove_links = compact = remount

    def bloat(self):
        self.shown.add(".meta")

    def pending(self):
        return {**{path: file.state for path, file in self.files.items()},
                **{f"{name}.meta": "closed" for name in self.sidecars}}

    def listed(self):
        return sorted({*self.shown, *self.pending(), *[".hold"] * self.held})

    def allows(self, operation, *args):
        if operation in ("rename", "unlink", "touch", "back_up"):
            return args[0] in self.listed()
        if operation == "bloat":
            return not self.held
        return self.held or operation != "release"


class Real(contextlib.ExitStack):
    """The same operations, through a mount."""

    def __init__(self, reference):
        super().__init__()
        self.reference, self.snapshots = reference, {}

    def remount(self):
        self.close()
        self.mount = self.enter_context(writable(MODEL, "create"))

    def link(self):
        """Takes a snapshot of the mounted model and its spool, as rsnapshot does."""
        errno_of(self.mount.sync)
        folder = Path(f"snapshot{len(self.snapshots)}")
        sh(f"cp -al {MODEL.parent} {folder}")
        self.snapshots[folder] = copy.deepcopy(self.reference)
        self.remount()

    def remove_links(self):
        """Nothing that has happened since may have changed a snapshot."""
        self.close()
        while self.snapshots:
            folder, reference = self.snapshots.popitem()
            with writable(folder / MODEL.name) as snapshot:
                compare(snapshot, reference)
            shutil.rmtree(folder)
        self.remount()

    def compact(self):
        self.close()
        run("compact", MODEL, status=None if self.snapshots else 0)
        self.remount()

    def bloat(self):
        """Leaves so many dead manifests that a commit compacts the target."""
        for size in (3 << 20,) * 4 + (0, 0):
            self.mount.put(".meta", json.dumps({"padding": "x" * size}))

    def back_up(self, name, data):
        self.mount.rename(name, f"{name}~")
        self.mount.put(name, data)

    def kill(self):
        self.mount.kill()
        self.remount()

    def write(self, path, data):
        self.mount.put(path, data)

    def truncate(self, path, size):
        with open(os.open(self.mount.staging / path, os.O_WRONLY | os.O_CREAT), "wb") as file:
            file.truncate(size)

    def touch(self, path):
        os.utime(self.mount.staging / path)

    def describe(self, name, dtype, size, retype):
        self.mount.describe(name, dtype, size // WIDTHS.get(dtype, 1), retype=retype)

    def unlink(self, path):
        (self.mount.staging / path).unlink()

    def __getattr__(self, operation):
        return getattr(self.mount, operation)


def random_step(rng):
    paths = CHOSEN + [".t"]
    path, name, size = rng.choice(paths), rng.choice(CHOSEN), rng.choice([4, 4, 8, 5000])
    weighted = [(6, "write", path, rng.randbytes(size)),
                (3, "patch", path, rng.choice([0, 2, 6]), rng.randbytes(2)),
                (2, "truncate", path, size),
                (5, "describe", name, rng.choice([*WIDTHS] * 3 + ["f33"]), size, rng.random() < .3),
                (6, "rename", *rng.sample(paths, 2)),
                (3, "unlink", rng.choice([path, f"{name}.meta"])),
                (2, "touch", path), (1, "die_writing", path), (1, "hold"), (4, "release"),
                (3, "back_up", name, rng.randbytes(size)), (1, "remount"), (1, "kill"),
                (1, "link"), (.5, "remove_links"), (.5, "compact"), (.5, "bloat")]
    return rng.choices(weighted, [step[0] for step in weighted])[0][1:]


def compare(mount, reference):
    assert {name: (mount.kind(name)[0], mount.get(name))
            for name in mount.names()} == reference.tensors
    assert mount.pending() == reference.pending() and mount.listed() == reference.listed()
    for path in reference.listed():
        if path in reference.files or path in NAMES:
            file = reference.files.get(path) or File(reference.tensors[path][1])
            assert (mount.staging / path).read_bytes() == file.data, path


def disagreement(steps, reference_class=Reference):
    """How the mount first departs from the reference, or None."""
    sh(f"rm -rf {MODEL.parent} snapshot*; mkdir {MODEL.parent}")
    reference = reference_class()
    with Real(reference) as real:
        real.remount()
        for operation, *args in [*steps, ("remove_links",)]:
            if not reference.allows(operation, *args):
                continue
            expected = 0
            try:
                getattr(reference, operation)(*args)
            except Refused as refusal:
                expected = refusal.args[0]
            try:
                assert errno_of(getattr(real, operation), *args) == expected
                compare(real.mount, reference)
            except (AssertionError, OSError) as error:
                return f"at {operation}: {error}"
    run("verify", MODEL)
    return None


def shrink(steps, fails):
    """Leave out ever shorter runs of steps, for as long as the rest still fails."""
    length = len(steps)
    while length := length // 2:
        start = 0
        while start < len(steps):
            if fails(fewer := steps[:start] + steps[start + length:]):
                steps = fewer
            else:
                start += length
    return steps


@pytest.mark.parametrize("sequence", range(SEQUENCES))
def test_the_mount_agrees_with_the_reference(sequence):
    rng = random.Random(f"{SEED} {sequence}")
    steps = [random_step(rng) for _ in range(LENGTH)]
    if disagreement(steps):
        steps = shrink(steps, disagreement)
        pytest.fail(f"ZTFS_SEED={SEED}, sequence {sequence}: {disagreement(steps)}\n"
                    + "\n".join(repr(step)[:200] for step in steps))


def test_a_disagreement_is_found_and_shrunk():
    class Forgetful(Reference):
        def hold(self):
            pass

    steps = [("write", "a", b"1"), ("remount",), ("hold",), ("write", "b", b"2")]
    assert shrink(steps, lambda fewer: disagreement(fewer, Forgetful)) == [("hold",)]
