"""`learn`, `show`, `segment` and `simulate` through the command."""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from taught import walker_model, walkers

from ethomata.cli.main import main

BOUTS = "id,start_frame,end_frame,action\na0,0,39,run\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = walkers()
    table.write_csv("day1.csv")
    table.write_csv("day2.csv")
    table.drop("y").write_csv("no_y.csv")
    pl.concat([table, table.slice(5, 1).with_columns(x=99.0)]).write_csv("twice.csv")
    walker_model().save("model")
    Path("cut").write_bytes(Path("model").read_bytes()[:-100])
    texts = {
        "stranger.csv": BOUTS + "a13,40,79,mill\n",
        "overlap.csv": BOUTS + "a0,30,79,mill\n",
        "sense.toml": '[triggers]\nnear = "wal_distance < 1"\n',
        "sheet.toml": 'recordings = "sheet.csv"\n',
        "sheet.csv": "file\nday1.csv\nday2.csv\n",
        "earlier": "an earlier model",
        "earlier.csv": "an earlier table",
    }
    for name, text in texts.items():
        Path(name).write_text(text)


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


def test_the_main_job_runs_from_the_command_line(capsys):
    assert main(["learn", "day1.csv", "-o", "earlier"]) == 0
    learned = capsys.readouterr()
    assert "800 labelled frames" in learned.err
    assert main(["show", "earlier"]) == 0
    assert capsys.readouterr().out == learned.out
    assert main(["show", "earlier", "--json"]) == 0
    assert {state["name"] for state in json.loads(capsys.readouterr().out)["states"]} == {"run", "mill"}
    assert main(["simulate", "earlier", "--start", "day1.csv", "--frames", "300", "-o", "run.parquet"]) == 0
    assert main(["segment", "earlier", "run.parquet", "-o", "frames.csv"]) == 0
    run, frames = pl.read_parquet("run.parquet").sort("id", "frame"), pl.read_csv("frames.csv")
    assert frames.columns == ["recording", "frame", "id", "state", "action", "probability"]
    assert (run["action"] == frames.sort("id", "frame")["action"]).mean() > 0.9


def test_files_may_stand_among_the_options():
    assert main(["segment", "model", "-o", "frames.csv", "day1.csv", "-q", "day2.csv"]) == 0
    assert set(pl.read_csv("frames.csv")["recording"]) == {"day1", "day2"}
    with pytest.raises(SystemExit, match="2"):
        main(["segment", "model", "day1.csv", "--studdy", "-o", "frames.csv"])


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("learn no_y.csv -o earlier", ["no_y.csv", '"y"']),
        ("learn twice.csv -o earlier", ["twice.csv", "a0", "frame 5"]),
        ("learn day1.csv --labels stranger.csv -o earlier", ["stranger.csv", "a13"]),
        ("learn day1.csv --labels overlap.csv -o earlier", ["overlap.csv", "overlap"]),
        ("learn day1.csv --study sense.toml -o earlier", ["wal_distance", "wall_distance"]),
        ("learn day3.csv -o earlier", ["day3.csv", "no such file"]),
        ("learn day1.csv --states 0 -o earlier", ["states"]),
        ("learn day1.csv -o nowhere/model", ["no folder"]),
        ("learn -o day1.csv day2.csv", ["day1.csv", "would replace"]),
        ("show cut", ["cut", "damaged"]),
        ("show day1.csv", ["not an ethomata model"]),
        ("show .", ["cannot be read"]),
        ("segment cut day1.csv -o earlier.csv", ["damaged"]),
        ("segment model day1.csv twice.csv -o earlier.csv --bouts new.csv", ["twice.csv"]),
        ("segment model day1.csv -o ./day1.csv", ["also reads"]),
        ("segment model day*.csv -o day2.csv", ["also reads"]),
        ("segment model --study sheet.toml -o day2.csv", ["also reads"]),
        ("segment model --study sheet.toml -o sheet.csv", ["also reads"]),
        ("simulate model --start no_y.csv -o earlier.csv", ["no_y.csv"]),
        ("simulate model --agents 2 --objects seed=3 -o earlier.csv", ["seed"]),
        ("simulate model --agents 2 -o run.txt", [".csv or .parquet"]),
    ],
)
def test_bad_input_gets_one_message_and_nothing_is_lost(command, words, capsys):
    before = contents()
    assert main([*command.split(), "-q"]) == 2
    printed = capsys.readouterr()
    (message,) = printed.err.splitlines()
    assert [word for word in words if word not in message] == []
    assert printed.out == ""
    assert contents() == before


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "ethomata", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "simulate" in done.stdout
    assert [name for name in ("numpy", "polars", "numba", "pydantic") if name in done.stderr] == []


def test_a_file_cannot_send_commands_to_the_terminal_through_a_message(capsys):
    Path("odd.csv").write_text("frame,x,\x1b[2Jz\n0,1,2\n1,2,3\n")
    assert main(["learn", "odd.csv", "-o", "out"]) == 2
    said = capsys.readouterr().err
    assert "\x1b" not in said
    assert r"\x1b[2Jz" in said
