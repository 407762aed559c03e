"""The table of figures."""

import os
import platform
import re
import statistics
from pathlib import Path

from bench.measure import MIB, Row

HEADER = "| work | ztfs | beside | its figure | ratio | target | remark |\n" + "|---" * 7 + "|"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = platform.release().split("-")[0]
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"{memory:.0f} GiB of memory, Linux {kernel}")


def figure(row: Row, samples: list[float]) -> str:
    if row.is_memory:
        return f"{max(samples) / MIB:.1f} MiB"
    if row.is_loss:
        return f"{max(samples):.4f}"
    unit, values = (("GB/s", [row.size / seconds / 1e9 for seconds in samples]) if row.size
                    else ("ms", [seconds * 1e3 for seconds in samples]))
    middle = statistics.median(values)
    digits = 0 if middle >= 100 else 1 if middle >= 10 else 2
    return f"{middle:.{digits}f} {unit} ({min(values):.{digits}f}-{max(values):.{digits}f})"


def cells(row: Row) -> str:
    return (f"| {row.work} | {figure(row, row.ours)} | {row.peer} | {figure(row, row.theirs)} "
            f"| {row.ratio:.2f}x |")


def line(row: Row) -> str:
    target = "" if row.target is None else f"{row.target:.3g}x{'' if row.met else ' **missed**'}"
    return f"{cells(row)} {target} | {row.remark} |"


def publish(rows: list[Row], page: Path) -> None:
    """The page chooses its rows: those with a row's work and peer get that row's figures."""
    text = re.sub(r"(?m)^Measured on .*", lambda _: f"Measured on {machine()}.", page.read_text())
    for row in rows:
        pattern = rf"(?m)^\| {re.escape(row.work)} \|[^|]*\| {re.escape(row.peer)} \|.*"
        text = re.sub(pattern, lambda _: cells(row), text)
    page.write_text(text)
