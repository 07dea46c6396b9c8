import numpy as np
import polars as pl
import pytest

import ethomata
from ethomata.api.gathering import gather
from ethomata.examples.foraging import STUDY
from ethomata.recordings.bouts import bouts_of
from ethomata.recordings.reading import plan_reading
from ethomata.study.schema import Study


def sample_of(files, study=STUDY, **options):
    return gather(plan_reading(files, study, **options), study, 0, None)


def test_data_that_fit_are_kept_whole(screen):
    gathered = sample_of(screen)
    assert gathered.whole
    assert gathered.episodes.lengths.tolist() == [1000] * 72


def test_the_sample_is_bounded_and_does_not_depend_on_the_order_of_files(screen, small_sample):
    forwards, backwards = sample_of(screen, use_labels=False), sample_of(screen[::-1], use_labels=False)
    assert (forwards.whole, forwards.frames) == (False, 72_000)
    assert 24_000 <= len(forwards.episodes) < 24_200
    np.testing.assert_array_equal(forwards.episodes.senses, backwards.episodes.senses)


def test_a_few_labelled_bouts_all_survive_sampling(screen, small_sample):
    bouts = bouts_of(pl.read_parquet(screen[3])).filter(action="to_target")
    gathered = sample_of(screen, labels=bouts)
    labelled = (bouts["end_frame"] - bouts["start_frame"] + 1).sum()
    assert labelled > 100
    assert np.count_nonzero(gathered.episodes.labels >= 0) == gathered.labelled_frames == labelled


def test_rules_found_in_a_sample_are_counted_in_all_frames(screen, small_sample):
    shown = ethomata.learn(screen, study=STUDY).to_dict()
    agents = pl.concat(map(pl.read_parquet, screen)).filter(kind="agent")
    switches = agents.with_columns(before=pl.col("action").shift().over("recording", "id"))
    for source, target in [("explore", "to_target"), ("to_base", "loiter"), ("loiter", "explore")]:
        counted = sum(rule["count"] for rule in shown["rules"] if (rule["from"], rule["to"]) == (source, target))
        assert counted == len(switches.filter(before=source, action=target))
    for state in shown["states"]:
        assert state["share"] == pytest.approx((agents["action"] == state["name"]).mean())


def test_categories_keep_their_meaning_across_files_that_hold_different_ones():
    logs = [
        pl.DataFrame({"light": lights * 10, "speed": np.arange(20.0)}) for lights in (["red", "off"], ["blue", "red"])
    ]
    episodes = sample_of(logs, Study(), inputs=["light"], outputs=["speed"]).episodes
    levels = episodes.layout.senses[0].levels
    assert [levels[int(code)] for code in episodes.senses[:, 0]] == [*logs[0]["light"], *logs[1]["light"]]


def test_a_column_of_text_in_one_log_and_numbers_in_another_is_refused():
    logs = [pl.DataFrame({"light": lights, "speed": [1.0, 2.0]}) for lights in (["red", "off"], [0.5, 1.5])]
    with pytest.raises(ethomata.InputError, match='"light" holds text in one file and numbers'):
        sample_of(logs, Study(), inputs=["light"], outputs=["speed"])
