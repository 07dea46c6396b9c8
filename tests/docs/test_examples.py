"""The manual's examples run, in order, in a folder of their own."""

import re
import shlex
import tomllib
from pathlib import Path

import polars as pl
import pytest

from ethomata.cli.main import main
from ethomata.study.loading import load_study

DOCS = Path(__file__).parents[2] / "docs"


def blocks_of(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


def run_page(page, languages="python|sh", **given):
    """The names that the page's Python leaves behind."""
    names = {"__name__": "__main__", **given}
    for language, code in blocks_of(page, languages):
        if language == "python":
            exec(compile(code, page, "exec"), names)  # noqa: S102
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line, comments=True)
            assert (program, main(words)) == ("ethomata", 0), line
    return names


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def test_the_animal_tutorial_runs_and_the_reference_pages_go_on_from_it(capsys):
    assert run_page("tutorial-animals.md")["agent"].state == "to_base"
    assert "when sees_target, go to to_target at once" in capsys.readouterr().out
    assert Path("report.html").stat().st_size > 100_000
    names = run_page("python.md")
    assert len(names["frames"]) == 12 * 2500
    given = {"ethomata": names["ethomata"], "model": names["model"]}
    assert run_page("evaluating.md", "python", **given)["found"]["speed"].model < 0.2
    assert run_page("experiments.md", "python", **given)["found"]["changed", "time_to_deliveries"].value < 600
    assert run_page("exporting.md", **given)["chart"].model.action == "explore"
    days = [pl.read_csv(f"{day}.csv") for day in ("day1", "day2")]
    halves = [day.filter(pl.col("frame") // 1250 == half) for day in days for half in (0, 1)]
    files = [table.with_columns(recording=pl.lit(str(number))) for number, table in enumerate(halves)]
    found = run_page("comparing.md", "python", control_files=files[::3], treated_files=files[1:3], **given)["found"]
    assert not found.differences


def test_the_robot_tutorial_finds_the_plan_that_it_quotes_and_does_the_task(capsys):
    assert run_page("tutorial-robots.md")["world"].collected >= 20
    assert "drive -> brake -> lower -> lift" in capsys.readouterr().out


def test_the_engine_page_recovers_its_made_up_truth():
    names = run_page("engine.md")
    agreement = (names["path"] == names["truth"]).mean()
    assert max(agreement, 1 - agreement) > 0.98


@pytest.mark.parametrize("page", ["study.md", "rules.md"])
def test_every_study_in_the_manual_is_valid(page):
    studies = [load_study(tomllib.loads(text)) for _, text in blocks_of(page, "toml")]
    assert studies
    assert all(study.triggers for study in studies)
