"""A real process gets a signal when its new output is half written."""

import signal
import subprocess
import sys

import pytest
from taught import walkers

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these signals are POSIX's")

PROGRAM = """
import os, signal, sys
import polars as pl
from ethomata.cli.main import main

def sink_csv(table, file, **options):
    file.write(b"half a ro")
    file.flush()
    signal.raise_signal(int(sys.argv[1]))

pl.LazyFrame.sink_csv = sink_csv
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main(["convert", "day.csv", "-o", "out.csv"]))
"""


@pytest.mark.parametrize(("name", "status", "drafts"), [("SIGINT", 130, 0), ("SIGTERM", 130, 0), ("SIGKILL", -9, 1)])
def test_a_signal_in_the_middle_of_writing_leaves_the_earlier_output_whole(tmp_path, name, status, drafts):
    walkers().write_csv(tmp_path / "day.csv")
    (tmp_path / "out.csv").write_text("earlier")
    words = [sys.executable, "-c", PROGRAM, str(signal.Signals[name].value)]
    assert subprocess.run(words, cwd=tmp_path, capture_output=True).returncode == status
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(list(tmp_path.glob(".*.part"))) == drafts
