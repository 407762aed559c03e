"""Runs the `console` blocks of each page in one shell, and compares what they print."""

import re
import subprocess

import pytest

from fixtures import samples
from support import PYTHON_FOLDER, ROOT, TIMEOUT, is_mounted, sh

PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
         if "```console" in page.read_text()]
SEPARATOR = "-- next command --"


def transcript(page):
    """Each command with its expected output. Lines that start with `> ` continue a command."""
    steps = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for line in block.splitlines():
            if line.startswith("$ "):
                steps.append([line[2:], []])
            elif re.match(r">( |$)", line) and not steps[-1][1]:
                steps[-1][0] += "\n" + line[2:]
            else:
                steps[-1][1].append(line)
    return steps


def matches(expected, output):
    """A line `...` stands for any lines, and the amount of white space does not matter."""
    def squeeze(line):
        return " ".join(line.split())
    pattern = "".join(r"(.*\n)*" if line.strip() == "..." else re.escape(squeeze(line)) + "\n"
                      for line in expected)
    return re.fullmatch(pattern, "".join(squeeze(line) + "\n" for line in output.splitlines()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page_shows_what_really_happens(page, own_directory):
    home, mounts = own_directory / "home", own_directory / "mnt"
    home.mkdir()
    mounts.mkdir()
    samples.write(home)
    samples.write_family(home)
    steps = transcript(page)
    # The separator keeps $? as it was, for a command that shows it.
    script = f"cd home; exec 2>&1; PATH={PYTHON_FOLDER}:$PATH; export LC_ALL=C.UTF-8\n" + "".join(
        f"{command}\n_status=$?; echo '{SEPARATOR}'; (exit $_status)\n" for command, _ in steps)
    try:
        printed = sh(script.replace("/mnt/", f"{mounts}/") + "true").stdout
    finally:
        left = [point for point in mounts.iterdir() if is_mounted(point)]
        for point in left:
            subprocess.run(["fusermount3", "-uqz", point], timeout=TIMEOUT)
    printed = printed.replace(f"{mounts}/", "/mnt/").replace(f"{home}/", "/models/")
    outputs = printed.split(SEPARATOR + "\n")[:-1]
    for (command, expected), output in zip(steps, outputs, strict=True):
        assert matches(expected, output), f"$ {command}\n{output}"
    assert not left


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose, re.M)}


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("conformance/*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page}: {path}"
            assert not anchor or anchor in anchors(target), f"{page}: {path}#{anchor}"


def test_demonstration(own_directory):
    printed = sh("$DEMO", DEMO=ROOT / "examples/demo.sh").stdout
    assert "embed.weight.meta" in printed and "0.25 0.5 0.75 1" in " ".join(printed.split())
    assert not (own_directory / "mnt").exists()
