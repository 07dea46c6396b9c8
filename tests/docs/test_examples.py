"""The manual's `python` and `sh` blocks run, in order, in a folder of their own."""

import re
import shlex
from pathlib import Path

import pytest

from ethomata.cli.main import main

DOCS = Path(__file__).parents[2] / "docs"


def run_page(name):
    """The names that the page's Python leaves behind."""
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", (DOCS / name).read_text(encoding="utf-8"), re.M | re.S)
    assert blocks
    names = {"__name__": "__main__"}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, name, "exec"), names)  # noqa: S102
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line, comments=True)
            assert (program, main(words)) == ("ethomata", 0), line
    return names


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_animal_tutorial_learns_the_rule_that_it_quotes(folder, capsys):
    names = run_page("tutorial-animals.md")
    assert "when sees_target, go to to_target at once" in capsys.readouterr().out
    assert names["agent"].state == "to_base"
    assert (folder / "report.html").stat().st_size > 100_000
    assert len(run_page("python.md")["frames"]) == 12 * 2500
