"""The table and the chart."""

import html
import math
import os
import platform
import re
import statistics
from pathlib import Path

from bench.measure import MIB, Row

IMAGE = "![The ratios of the table, as bars](performance.svg)"
HEADER = "| work | ztfs | beside | its figure | ratio | target |\n|---|---|---|---|---|---|"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = platform.release().split("-")[0]
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"{memory:.0f} GiB of memory, Linux {kernel}")


def figure(row: Row, samples: list[float]) -> str:
    if row.is_memory:
        return f"{max(samples) / MIB:.1f} MiB"
    unit, values = (("GB/s", [row.size / seconds / 1e9 for seconds in samples]) if row.size
                    else ("ms", [seconds * 1e3 for seconds in samples]))
    middle = statistics.median(values)
    digits = 0 if middle >= 100 else 1 if middle >= 10 else 2
    return f"{middle:.{digits}f} {unit} ({min(values):.{digits}f}-{max(values):.{digits}f})"


def line(row: Row) -> str:
    target = "" if row.target is None else f"{row.target:g}x{'' if row.met else ' **missed**'}"
    work = row.work + (f" ({row.remark})" if row.remark else "")
    return (f"| {work} | {figure(row, row.ours)} | {row.peer} | {figure(row, row.theirs)} "
            f"| {row.ratio:.2f}x | {target} |")


def table(rows: list[Row]) -> str:
    return "\n".join([f"Measured on {machine()}.", "", HEADER, *map(line, rows)]) + "\n"


def chart(rows: list[Row]) -> str:
    """A bar for each ratio on a logarithmic scale, and a tick at its target."""
    rows = [row for row in rows if not row.is_memory and "times the time" not in row.peer]
    left, octave, step, top = 520, 48, 22, 44
    bottom = top + step * len(rows)

    def x(ratio: float) -> float:
        return round(left + octave * (min(max(math.log2(ratio), -3), 5) + 3), 1)

    def text(at: float, y: float, words: str, anchor: str) -> str:
        return (f'<text x="{at}" y="{y}" text-anchor="{anchor}">'
                f'{html.escape(words.replace("`", ""))}</text>')

    parts = [text(x(2), 16, "speed of ztfs over that of its peer; ticks are targets", "middle")]
    for power in range(-3, 6):
        shade = "555" if power == 0 else "ddd"
        parts += [f'<path d="M{x(2**power)} {top}V{bottom}" stroke="#{shade}"/>',
                  text(x(2**power), top - 6, f"{2**power:g}x", "middle")]
    for number, row in enumerate(rows):
        y = top + step * number + step // 2
        parts += [text(left - 12, y + 4, f"{row.work} / {row.peer}", "end"),
                  f'<path d="M{x(1)} {y}H{x(row.ratio)}" stroke-width="12" '
                  f'stroke="#{"3b7dbf" if row.met else "d9730d"}"/>',
                  text(x(32) + 52, y + 4, f"{row.ratio:.2f}x", "end")]
        if row.target:
            parts.append(f'<path d="M{x(row.target)} {y - 9}v18" stroke="#000" stroke-width="2"/>')
    size = f'width="{x(32) + 64}" height="{bottom + 10}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
                      f'font-size="12"><rect {size} fill="#fff"/>', *parts, "</svg>\n"])


def publish(rows: list[Row], docs: Path) -> None:
    page = docs / "performance.md"
    page.write_text(re.sub(r"(?s)(?<=<!-- table -->\n).*(?=<!-- end of table -->)",
                           lambda _: f"{IMAGE}\n\n{table(rows)}", page.read_text()))
    (docs / "performance.svg").write_text(chart(rows))
