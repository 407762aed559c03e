"""Threads, forks, signals and terminals, and that the module's idea of ztfs.h is right."""

import contextlib
import ctypes
import os
import pickle
import pty
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ztfs
from fixtures import safetensors, samples
from fixtures.servers import Server, isolated
from support import ROOT, TIMEOUT, sh
from ztfs import _native

VALUES = samples.wave(2048, 1024)


@pytest.fixture(autouse=True)
def source(own_directory):
    safetensors.write("m.safetensors", {"w": VALUES})


def test_the_structures_are_those_of_the_header():
    checks = ["#include <ztfs.h>"]
    for kind in vars(_native).values():
        if isinstance(kind, type) and hasattr(kind, "_fields_"):
            name = "ztfs" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), kind.__name__)
            relation = ">=" if kind in (_native.Info, _native.Generation) else "=="
            checks.append(f"_Static_assert(sizeof({name}) {relation} {ctypes.sizeof(kind)}, \"\");")
            for field in dict(kind._fields_).keys() - {"reserved"}:
                place = getattr(kind, field)
                checks.append(f"_Static_assert(offsetof({name}, {field}) == {place.offset} && "
                              f"sizeof((({name} *)0)->{field}) == {place.size}, \"\");")
    constants = {**{name.upper(): at for at, name in enumerate(_native.DTYPES)},
                 **{f"DIGEST_{name.upper()}": at for at, name in enumerate(_native.DIGESTS)},
                 "VALUE_JSON": _native.VALUE_JSON, "ID_SIZE": _native.ID_SIZE}
    checks += [f"_Static_assert(ZTFS_{name} == {at}, \"\");" for name, at in constants.items()]
    assert len(checks) > 80
    Path("check.c").write_text("\n".join(checks))
    sh("cc -fsyntax-only -I$ROOT/include check.c", ROOT=ROOT)


def test_each_function_has_as_many_parameters_as_in_the_header():
    header = (ROOT / "include/ztfs.h").read_text()
    assert len(_native.functions) > 25
    for name, function in _native.functions.items():
        parameters = re.search(rf"^ZTFS_API [^(]*\b{name}\(([^;]*)\);", header, re.M)[1]
        assert len(function.argtypes) == (parameters != "void") + parameters.count(","), name


def test_threads_read_while_another_closes():
    model = ztfs.open("m.safetensors", "mix=m.safetensors")

    def read(turn):
        if turn == 150:
            model.close()
        try:
            return np.array_equal(model["w"][turn::200].numpy(), VALUES[turn::200])
        except ValueError as error:
            return str(error)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(read, range(200))) == {True, "the model is closed"}


WORKERS = """
import multiprocessing, os, sys, ztfs
model = ztfs.open(sys.argv[1], "mix=m.safetensors")
tensor = model["w"]
first = tensor[:1000].numpy().sum()
os.chdir("/")
def total(start):
    return float(tensor[start::4].numpy().sum(dtype=float))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(sum(pool.map(total, range(4))), tensor.numpy().sum(dtype=float))
"""


@pytest.mark.parametrize("remote", [False, True])
def test_forked_workers_use_a_model_that_was_in_use(remote):
    with isolated(), Server(Path(".")) as server:
        source = f"{server.url}/" * remote + "m.safetensors"
        printed = subprocess.check_output([sys.executable, "-c", WORKERS, source], timeout=TIMEOUT)
    assert list(map(float, printed.split())) == [VALUES.sum(dtype=float)] * 2


def test_a_pickled_model_is_the_same_model_or_an_error():
    pickled = pickle.dumps(ztfs.open("m.safetensors")["w"][5])
    assert np.array_equal(pickle.loads(pickled).numpy(), VALUES[5])
    with ztfs.edit("m.safetensors") as changes:
        changes["w"] = -VALUES
    with pytest.raises(OSError, match="has changed"):
        pickle.loads(pickled).numpy()


@pytest.mark.parametrize("work", ["model['w'].numpy()", "model.export('out.safetensors')",
                                  "ztfs.load_file(sys.argv[1])"])
def test_a_long_wait_shows_progress_lets_others_run_and_stops_at_ctrl_c(work):
    script = f"""
import sys, ztfs
model = ztfs.open(sys.argv[1], "timeout=100")
try:
    {work}
except KeyboardInterrupt:
    print("stopped")
"""
    stalled = threading.Event()

    def stall_after_the_header(request):
        if request.span and request.span.stop > 4 << 20:
            stalled.set()
            return request.stall()

    terminal, inner = pty.openpty()
    with isolated(), Server(Path(".")) as server, contextlib.ExitStack() as stack:
        stack.callback(os.close, terminal)
        server.fault = stall_after_the_header
        process = stack.enter_context(subprocess.Popen(
            [sys.executable, "-c", script, f"{server.url}/m.safetensors"], stdout=subprocess.PIPE,
            stderr=inner))
        stack.callback(process.kill)
        os.close(inner)
        assert stalled.wait(TIMEOUT / 2)
        shown = b""
        while not re.search(rb"ztfs: (reading|writing|loading)", shown):
            shown += os.read(terminal, 100)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=TIMEOUT / 2)[0] == b"stopped\n"
    assert not Path("out.safetensors").exists()


def test_importing_needs_only_numpy():
    script = "import sys, ztfs; ztfs.load_file('m.safetensors'); print(*sys.modules)"
    Path("torch.py").write_text("raise SystemExit('torch was imported')")
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in loaded and not {"torch", "ml_dtypes", "scipy"} & set(loaded)
