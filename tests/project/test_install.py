"""The copy that `make install` puts under build/installed, moved out of the checkout."""

import re
import shutil
from pathlib import Path

import pytest

from fixtures import samples
from fixtures.installed import assert_examples_work, assert_program_works
from support import BUILD, ROOT, run, sh


@pytest.fixture
def root(own_directory):
    return shutil.copytree(BUILD / "installed", own_directory / "root", symlinks=True)


def test_the_program_mounts_reads_and_commits(root):
    assert_program_works(next(root.rglob("bin/ztfs")))


def test_the_examples_run_with_the_shared_library(root):
    assert_examples_work(root, "--libs", instrumented=True)
    assert "libztfs.so.1" in sh("readelf -d sum").stdout


def test_the_examples_run_with_the_static_library(root):
    for shared in list(root.rglob("libztfs.so*")):
        shared.unlink()
    assert_examples_work(root, "--libs --static", instrumented=True)


@pytest.mark.parametrize("listing", ["-D $(find root -name libztfs.so)",
                                     "$(find root -name libztfs.a)"])
def test_exactly_the_public_functions_are_exported(root, listing):
    header = (ROOT / "include/ztfs.h").read_text()
    declared = set(re.findall(r"^ZTFS_API [^(]*?(\w+)\(", header, re.M))
    symbols = sh(f"nm --extern-only --defined-only {listing}").stdout
    assert set(re.findall(r" [B-Z] ([^_]\w+)", symbols)) == declared


def test_uninstall_leaves_no_file(root):
    assert not sh("grep -rIE '@[A-Z_]+@' root", ok=False).stdout
    sh("make -s -C $ROOT uninstall DESTDIR=$PWD/root", ROOT=ROOT)
    assert [path for path in root.rglob("*") if not path.is_dir()] == []


def commands_in(general):
    return re.findall(r"^  ([a-z]+) ", general.split("Steps of -o")[0], re.M)


def words_of_help():
    """Every command, flag and option that the program mentions."""
    general = run("--help").stdout.decode()
    commands = commands_in(general)
    pages = general + "".join(run(command, "--help").stdout.decode() for command in commands)
    options = re.findall(r"^  ([a-z_]+)", general.split("Steps of -o")[1], re.M)
    assert {"mount", "repair"} <= set(commands) and "evict" in options
    return {*commands, *options, *re.findall(r"--[a-z][a-z-]+", pages)}


@pytest.mark.parametrize("file", ["docs/ztfs.1", "completions/ztfs.bash", "completions/_ztfs"])
def test_the_man_page_and_completions_know_all_of_help(file):
    text = (ROOT / file).read_text().replace("\\-", "-")
    assert {word for word in words_of_help() if word not in text} == set()


def test_the_man_page_renders_cleanly(root):
    done = sh("man --warnings -l $(find root -name ztfs.1)", LC_ALL="C.UTF-8")
    assert "SYNOPSIS" in done.stdout and not done.stderr


def completed(line):
    return sh('source $SCRIPT; COMP_LINE=$LINE COMP_POINT=${#LINE}; COMP_WORDS=($LINE);'
              ' COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _ztfs ztfs "${COMP_WORDS[-1]}";'
              ' echo "${COMPREPLY[@]}"', SCRIPT=ROOT / "completions/ztfs.bash", LINE=line).stdout


@pytest.mark.parametrize("line, offered", [
    ("ztfs ve", "verify"), ("ztfs ls --j", "--json"), ("ztfs -o ro,dir", "ro,direct_io"),
    ("ztfs cat model.gguf blk", "blk.0.attn_q.weight"), ("ztfs ls model.g", "model.gguf")])
def test_bash_completes(line, offered):
    samples.write(Path("."))
    assert completed(line) == offered + "\n"


def test_bash_offers_each_command_its_own_flags():
    for command in commands_in(run("--help").stdout.decode()):
        flags = re.findall(r"--[a-z][a-z-]+", run(command, "--help").stdout.decode())
        offered = completed(f"ztfs {command} --").split()
        assert set(offered) == {"--help", "--quiet", *flags}, command


def test_zsh_accepts_its_completions():
    sh("zsh -n $SCRIPT", SCRIPT=ROOT / "completions/_ztfs")
