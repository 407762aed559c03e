"""The `ztfs` command of the wheel. It is outside the package so that it need not import NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "ztfs", "native", "ztfs")
    os.execv(program, ["ztfs", *sys.argv[1:]])
