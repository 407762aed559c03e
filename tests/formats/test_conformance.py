"""ztfs and the minimal reader against the generated corpus of valid and invalid .zt files."""

import csv
import runpy
import subprocess
import sys

import pytest
from support import ROOT, TIMEOUT, run

VERDICTS = ROOT / "conformance/verdicts.tsv"
ROWS = list(csv.DictReader(VERDICTS.read_text().splitlines(), delimiter="\t"))
STAGES = {"manifest": ["verify", "--manifest"], "open": ["ls"], "data": ["verify"],
          "deep": ["verify", "--deep"], "canonical": ["verify", "--canonical"]}
READER = runpy.run_path(str(ROOT / "conformance/minimal_reader.py"))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    subprocess.run([sys.executable, ROOT / "conformance/generate.py", folder], check=True,
                   timeout=TIMEOUT)
    return folder


def test_the_committed_verdicts_are_what_the_generator_makes(corpus):
    assert (corpus / "verdicts.tsv").read_text().splitlines() == VERDICTS.read_text().splitlines()


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_ztfs_refuses_at_the_stated_stage_and_for_the_stated_reason(corpus, row):
    path, stages = corpus / row["file"], list(STAGES)
    if row["fails_at"] == "-":
        run(*STAGES["canonical" if row["section"] == "6.3" else "deep"], path)
        return
    stage = stages.index(row["fails_at"])
    if stage > 0:
        run(*STAGES[stages[stage - 1]], path)
    message = run(*STAGES[row["fails_at"]], path, status=1).stderr.splitlines()[-1]
    assert str(path.with_suffix("")) in message
    assert row["says"] in message.replace(str(path.with_suffix("")), "")


def test_the_minimal_reader_agrees_on_the_core_specification(corpus):
    def accepts(row):
        try:
            READER["read"](corpus / row["file"])
        except READER["Invalid"]:
            return False
        return True

    def is_beyond_it(row):
        in_profile = not row["section"][0].isdigit() or row["file"] == "unknown-encoding.zt"
        return in_profile and row["fails_at"] != "-"

    wrong = [row["file"] for row in ROWS
             if not is_beyond_it(row) and accepts(row) != (row["fails_at"] in ("-", "canonical"))]
    assert wrong == []
    assert READER["read"](corpus / "minimal.zt")["w"]["parts"]["data"]["data"] == bytes(range(24))
