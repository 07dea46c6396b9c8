import os
import shutil
import subprocess
import sys

import polars as pl
import pytest

import ethomata
from ethomata.api import learn as learning
from ethomata.examples.foraging import STUDY
from ethomata.learning import pipeline, stages


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture
def interrupted(screen, tmp_path, monkeypatch):
    """A file whose `learn` was interrupted at its last step, and the folder of kept stages."""
    monkeypatch.setattr(stages, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(stages, "WORTH_KEEPING_SECONDS", 0)
    file = shutil.copy(screen[0], tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(learning, "tuned", interrupt)
        ethomata.learn(file, study=STUDY)
    return file, tmp_path / "cache"


def saved(model, folder):
    model.save(folder / "model.ethomata")
    return (folder / "model.ethomata").read_bytes()


def test_a_resumed_run_skips_finished_stages_and_gives_the_same_model(interrupted, tmp_path, monkeypatch):
    file, cache = interrupted
    with monkeypatch.context() as patch:
        patch.setattr(learning, "gather", interrupt)
        for done in ("teach_actions", "learn_switching", "learn_repertoire"):
            patch.setattr(pipeline, done, interrupt)
        resumed = ethomata.learn(file, study=STUDY)
    assert not list(cache.rglob("*.npz"))
    assert saved(resumed, tmp_path) == saved(ethomata.learn(file, study=STUDY), tmp_path)


def test_changed_input_is_never_served_earlier_results(interrupted):
    file, _ = interrupted
    pl.read_parquet(file).with_columns(pl.col("action").str.to_uppercase()).write_parquet(file)
    assert "LOITER" in ethomata.learn(file, study=STUDY).machine.action_names


@pytest.mark.parametrize("change", [{"seed": 1}, {"study": STUDY.model_copy(update={"fps": 25.0})}])
def test_changed_settings_are_never_served_earlier_results(interrupted, capsys, change):
    ethomata.learn(interrupted[0], **{"study": STUDY, **change})
    assert "interrupted" not in capsys.readouterr().err


def test_a_damaged_stage_is_done_again(interrupted):
    file, cache = interrupted
    for kept in cache.rglob("*.npz"):
        kept.write_bytes(kept.read_bytes()[:1000])
    assert ethomata.learn(file, study=STUDY).machine.training.frames == 12_000


STOPPED_AFTER_READING = """
import sys, ethomata
from ethomata.api import learn
from ethomata.examples.foraging import STUDY
from ethomata.learning import stages
stages.WORTH_KEEPING_SECONDS = 0
learn.learn_machine = lambda *_: sys.exit()
ethomata.learn(sys.argv[1], study=STUDY)
"""


def test_another_process_finds_the_stages_of_an_interrupted_one(screen):
    words = [sys.executable, "-c", STOPPED_AFTER_READING, screen[1]]
    first, second = (
        subprocess.run(words, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, text=True, check=True)
        for seed in "12"
    )
    assert "already done" not in first.stderr
    assert "reading is already done" in second.stderr
