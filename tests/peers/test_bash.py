"""Compares the knowledge shell with real bash, GNU tools, gawk, ripgrep and jq."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import REPOSITORY

LINES = (Path(__file__).parent / "shell_commands.txt").read_text("utf-8").splitlines()
PRELUDE = "R=寿险/青松终身寿险/rates.md T=寿险/青松终身寿险/terms.md; "
NOTES = {
    "faq.md": (
        "# Questions\n\n\n## Fees\nA shelf is $4.50, or US$5 (see [x]).\nThe café takes a+b and a/b.\n\n## Kilns\n"
        "Cone -5 suits the small kiln.\n*kilns* cool in C:\\yard {x\n"
    ),
    "windows.tsv": "\ufeffpot\tglazed\r\n碗\tyes\r\n",
    "open.txt": "one\ntwo",
    "pots.json": '{"pots": [{"name": "碗", "cone": 6}, {"name": "jug", "cone": 4}]}\n',
    "image.bin": "PNG\0\n",
    ".hidden": "",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("bash") / "knowledge"
    shutil.copytree(REPOSITORY / "skills/rag-knowledge-explorer/knowledge", root)
    (root / "notes").mkdir()
    for name, text in NOTES.items():
        (root / "notes" / name).write_bytes(text.encode())
    return root


def run(command, folder):
    environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=120, check=False
    )
    return (done.stdout.decode(errors="backslashreplace"), done.returncode), done.stderr.decode(errors="replace")


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_it_answers_as_bash_does(jineng, folder, line):
    expected, _ = run(["bash", "-c", 'awk() { gawk "$@"; }; ' + PRELUDE + line], folder)
    actual, errors = run([jineng, "sh", "--root", ".", "--raw", "--timeout", "100", "-c", PRELUDE + line], folder)
    assert actual == expected, errors


def test_a_range_of_chinese_characters_goes_by_code_point(jineng, folder):
    """GNU grep orders a range by the locale, and refuses this one under C.UTF-8. With -P it goes by code point."""
    expected, _ = run(["bash", "-c", PRELUDE + "grep -oP '[一-龥]+险' $T"], folder)
    actual, errors = run([jineng, "sh", "--root", ".", "--raw", "-c", PRELUDE + "grep -oE '[一-龥]+险' $T"], folder)
    assert actual == expected and expected[1] == 0, errors
