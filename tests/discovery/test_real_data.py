"""Discovered actions agree with those that people labelled."""

import polars as pl
from discovery.finding import found_in

from benchmarks.made_logs import matched


def test_honeybee_dances_fall_into_their_three_phases(shared):
    dances = sorted((shared / "data/honeybee").glob("dance?.csv"))
    path = found_in(dances, 3, shared / "data/honeybee/study.toml")[1]
    assert matched(pl.concat(pl.read_csv(dance)["action"] for dance in dances), path) >= 0.78


def test_motion_capture_falls_into_its_exercises(shared):
    log = pl.read_csv(shared / "data/mocap6/log.csv")
    assert matched(log["action"], found_in(log, 12, outputs=log.columns[2:-1])[1]) >= 0.7
