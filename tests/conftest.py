"""Each test runs in a directory of its own, and fails on any sanitizer report, a daemon's too."""

import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import SANITIZED  # noqa: E402

# An instrumented library cannot be loaded into a Python that is not.
collect_ignore = ["python"] if SANITIZED else []

# A run in the background ignores these, and so would every program that a test starts.
for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def own_directory(monkeypatch):
    scratch = Path(tempfile.mkdtemp(prefix="ztfs-work-"))
    monkeypatch.chdir(scratch)
    yield scratch
    shutil.rmtree(scratch, ignore_errors=True)


@pytest.fixture(autouse=True)
def no_sanitizer_reports(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="ztfs-reports-") as reports:
        common = f"log_path={reports}/report:exitcode=99"
        monkeypatch.setenv("ZTFS_REPORTS", reports)
        monkeypatch.setenv("ASAN_OPTIONS", f"{common}:max_allocation_size_mb=2048")
        monkeypatch.setenv("UBSAN_OPTIONS", f"{common}:print_stacktrace=1")
        monkeypatch.setenv("TSAN_OPTIONS", common)
        yield
        assert not "".join(report.read_text() for report in Path(reports).iterdir())
