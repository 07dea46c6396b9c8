"""A limit on the size of files stands in for a full disk: a write past it fails in the same way."""

from pathlib import Path

import pytest
from taught import walker_model, walkers

from ethomata.cli.main import main

resource = pytest.importorskip("resource")

COMMANDS = [
    "learn day.csv -o out.ethomata",
    "segment model day.csv -o out.csv",
    "segment model day.csv -o out.parquet",
    "simulate model --start day.csv -o out.csv",
    "simulate model --start day.csv -o out.parquet",
    "convert day.csv -o out.csv",
    "export model --to python -o out.py",
    "report model day.csv -o out.html",
]


@pytest.mark.parametrize("room", [0.02, 0.98])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_leaves_the_earlier_output_whole(command, room, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    walkers().write_csv("day.csv")
    walker_model().save("model")
    words = [*command.split(), "--quiet"]
    assert main(words) == 0
    before = {path: path.read_bytes() for path in Path().iterdir()}
    capsys.readouterr()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * len(before[Path(words[-2])])), limits[1]))
    try:
        status = main(words)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2
    assert "free space" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
