"""Measures ztfs beside its peers, and prints one table."""

import argparse
import os

from bench import (closing, commits, containers, decoding, deltas, dequantizing, exports, inputs,
                   loading, many, measure, merging, mixes, python, quantizing, reads, remote,
                   report, scaling, translating, writes)
from support import ROOT

GROUPS = {group.__name__: group
          for module in (reads, decoding, containers, quantizing, dequantizing, merging, mixes,
                         scaling, writes, closing, loading, exports, commits, many, remote, python,
                         translating, deltas)
          for group in module.GROUPS}


def empty_page_cache() -> None:
    """So that no group measures the kernel reclaiming the pages of the one before."""
    os.sync()
    for path in inputs.FOLDER.rglob("*"):
        if path.is_file() and path.stat().st_size > 1 << 20:
            measure.chill(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        "bench", description=__doc__,
        epilog="The inputs take about 40 GB, in BENCH_DIR or else build/bench, and are kept.")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of: {', '.join(GROUPS)}")
    parser.add_argument("--publish", action="store_true",
                        help="renew the figures of the manual's rows")
    parser.add_argument("--layers", type=int, default=merging.LAYERS,
                        help="of the llama that is merged; the default makes a billion parameters")
    parser.add_argument("--passes", type=int, default=measure.PASSES, help="of each side")
    arguments = parser.parse_args()
    measure.PASSES = arguments.passes
    merging.LAYERS = arguments.layers
    if set(arguments.groups) - set(GROUPS):
        parser.error("name groups from --help")

    print(f"Measured on {report.machine()}.\n\n{report.HEADER}")
    rows = []
    for name in arguments.groups or GROUPS:
        empty_page_cache()
        for row in GROUPS[name]():
            print(report.line(row), flush=True)
            rows.append(row)
    print(f"\n{sum(not row.met for row in rows)} of {len(rows)} rows miss their target.")
    if arguments.publish:
        report.publish(rows, ROOT / "docs/reference/performance.md")


main()
