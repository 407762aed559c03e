"""The table of families is current, and adapters merge right into every architecture."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from interop.check_programs import program
from support import ROOT, ZTFS

MANUAL = ROOT / "docs/reference/adapters.md"

# What the message of each refusal must say, and how the manual puts that.
CAUSES = {
    "which transformers rearranges as it loads":
        "refused: transformers rearranges a weight as it loads, in a way that ztfs cannot follow",
    "is shared by several layers": "refused: layers share a weight, and PEFT adapts each use apart",
    "PEFT's own merge differs": "not judged: PEFT's own merge differs from its adapter",
}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def script(name, *arguments):
    return program("python3", "-B", Path(__file__).with_name(name), *arguments).decode()


def test_the_table_is_current():
    current = script("families.py") == (ROOT / "lib/families/table.inc").read_text()
    assert current, "run: python3 tests/interop/families.py > lib/families/table.inc"


def summary(verdicts):
    """The end of the manual's page."""
    counts, exceptions = Counter(verdict for verdict, _ in verdicts.values()), defaultdict(list)
    for case, (verdict, detail) in verdicts.items():
        if verdict in ("refused", "left out"):
            cause = next((text for words, text in CAUSES.items() if words in detail), None)
            assert cause, f"{case}: {detail}"
            exceptions[cause].append("`{}` ({})".format(*case.split()))
    alone = sum("weights alone" in detail for _, detail in verdicts.values())
    return "\n".join([
        "| outcome | merges |", "|---|---|",
        f"| right, by weights and logits | {counts['merged'] - alone} |",
        f"| right, by weights alone, since the model needs more than text | {alone} |",
        *(f"| {cause} | {', '.join(cases)} |" for cause, cases in sorted(exceptions.items())),
        f"| not judged: the test cannot build it tiny | {counts['not built']} |", ""])


def test_adapters_merge_into_every_architecture(tmp_path):
    verdicts = json.loads(script("sweep.py", ZTFS, tmp_path).splitlines()[-1])
    assert {case: why for case, (verdict, why) in verdicts.items() if verdict == "wrong"} == {}
    counts = Counter(verdict for verdict, _ in verdicts.values())
    assert counts["merged"] >= 0.97 * (counts["merged"] + counts["refused"]) > 500
    table = summary(verdicts)
    assert MANUAL.read_text().endswith(table), f"{MANUAL.name} must end with:\n{table}"
