import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recordings.made_files import places_of, read, read_one, tidy, walk

from ethomata.errors import InputError
from ethomata.recordings.projection import to_degrees, to_metres
from ethomata.recordings.writing import as_given


def table_of(*tracks, **columns):
    places = np.concatenate(tracks)
    ids, frames = np.divmod(np.arange(len(places)), len(tracks[0]))
    return pl.DataFrame({"frame": frames, "id": ids, "x": places.real, "y": places.imag, **columns})


def lost(recording):
    return np.flatnonzero(np.isnan(places_of(recording))).tolist()


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_jumps_that_come_back_go_and_a_long_step_stays_in_any_unit(unit):
    places, _ = walk()
    places[[20, 23]] += 100
    places[50:54] += 80j
    places[80], places[81] = np.nan, 900
    places[120:] += 150
    tracks = read_one(table_of(places * unit))
    assert (lost(tracks), tracks.mended["jumps"]) == ([20, 23, 50, 51, 52, 53, 80, 81], 4)
    np.testing.assert_array_equal(places_of(tracks)[100:], places[100:] * unit)
    assert lost(read_one(table_of(places * unit), {"cleaning": {"jumps": False}})) == [80]


def test_a_dart_out_and_back_by_a_resting_animal_is_behaviour():
    places = 50 + 50j + np.random.default_rng(0).normal(0, 0.1, 300)
    places[100:105] += [20, 40, 60, 40, 20]
    assert lost(read_one(table_of(places))) == []


def test_a_swap_of_identities_is_never_read_as_a_step():
    one, other = walk()[0], walk(seed=1)[0]
    tracks = read_one(table_of(np.r_[one[:90], other[90:]], np.r_[other[:90], one[90:]]))
    assert (lost(tracks), tracks.mended) == ([90, 290], {"swaps": 1})


def test_a_swap_that_is_swapped_back_is_undone_and_the_labels_stay():
    true = np.array([walk()[0], walk(seed=1)[0], walk(seed=2)[0]])
    tracked = true.copy()
    tracked[:2, 60:100], tracked[1:, 130:150] = true[1::-1, 60:100], true[:0:-1, 130:150]
    actions = np.repeat(["a", "b", "c"], 200)
    tracks = read_one(table_of(*tracked, action=actions))
    assert (lost(tracks), tracks.mended) == (
        [60, 100, 260, 300, 330, 350, 530, 550],
        {"swapped_frames": 120, "swaps": 4},
    )
    np.testing.assert_array_equal(np.delete(places_of(tracks), lost(tracks)), np.delete(true, lost(tracks)))
    assert tracks.table["action"].to_list() == actions.tolist()


def test_an_agent_that_leaps_to_another_which_stays_has_not_swapped():
    one, other = walk()[0], walk(seed=1)[0]
    assert lost(read_one(table_of(np.r_[one[:90], other[90:] + 1], other))) == []


def test_zero_and_infinity_are_missing_but_a_start_at_the_origin_is_not():
    places, _ = walk()
    start_at_origin = np.r_[0, 0, places[2:] - places[1]]
    places[:15], places[100:130], places[150] = 0, 0, np.inf
    tracks = read_one(table_of(places, start_at_origin))
    assert lost(tracks) == [*range(15), *range(100, 130), 150]
    assert tracks.mended == {"positions_at_zero": 45, "infinite_positions": 1}


@pytest.mark.parametrize("name", ["honeybee/dance*.csv", "elk/tracks.csv", "foraging/first.parquet"])
def test_clean_data_comes_through_unchanged(shared, name):
    for path in sorted((shared / "data").glob(name)):
        given = pl.read_csv(path) if path.suffix == ".csv" else pl.read_parquet(path).filter(kind="agent")
        kept = pl.concat(recording.table.select("x", "y") for recording in read(path))
        assert_frame_equal(kept, given.select("x", "y").cast(pl.Float64), check_row_order=False, check_exact=True)


@pytest.mark.parametrize(("fps", "digits"), [(30, 3), (30, 2), (28, 3), (29.97, 3), (0.5, 0)])
def test_rounded_times_give_the_true_frames_and_rate(fps, digits):
    frames = np.r_[40:1500, 1620:3000]
    places = walk(len(frames))[0]
    tracks = read_one(table_of(places, time=(frames / fps).round(digits)).drop("frame"))
    assert (tracks.table["frame"].to_list(), tracks.fps) == (frames.tolist(), pytest.approx(fps, rel=1e-4))
    np.testing.assert_array_equal(places_of(tracks), places)


@pytest.mark.parametrize(
    "times",
    [
        {"time_ms": [0, 500, 1000]},
        {"time": ["00:00:00.0", "00:00:00.5", "00:00:01.0"]},
        {"timestamp": ["2024-01-31T14:05:00Z", "2024-01-31 14:05:00.5", "2024-01-31T15:05:01+01:00"]},
        {"Time (minutes)": [0.0, 0.5 / 60, 1 / 60]},
        {"time_hours": [0.0, 0.5 / 3600, 1 / 3600]},
        {"time (min)": ["0:00", "0:00.5", "0:01"]},
        {"time": ["31.01.2024 23:59:59,5", "01.02.2024 00:00:00", "01.02.2024 00:00:00,5"]},
        {"time": ["1/31/2024 11:59:59.5 PM", "2/1/2024 12:00 AM", "2/1/2024 12:00:00.5 AM"]},
        {"time": ["31-Jan-2024 23:59:59.5", "01-Feb-2024", "01-Feb-2024 00:00:00.5"]},
        {"timestamp": [1706709900000, 1706709900500, 1706709901000]},
    ],
)
def test_times_are_read_as_people_write_them(times):
    tracks = read_one(pl.DataFrame({"x": [1, 2, 3], "y": 1, **times}))
    assert (tracks.fps, tracks.table["frame"].to_list()) == (2, [0, 1, 2])


def test_dates_that_a_spreadsheet_turned_into_days_are_refused():
    steps = np.arange(50)
    with pytest.raises(InputError, match="metres a second"):
        read(pl.DataFrame({"time": 45000 + steps / 96, "lon": 10 + steps / 1000, "lat": 50.0}))


def test_frames_without_a_time_keep_the_rate():
    times = pl.when(pl.col("frame") % 7 > 0).then(pl.col("frame") / 25)
    tracks = read_one(tidy(60, 1).with_columns(time=times))
    assert (tracks.fps, len(tracks.table)) == (25, 60)


def test_uneven_sampling_keeps_the_speed_and_leaves_gaps_open():
    times = np.random.default_rng(0).uniform(0.07, 0.13, 400).cumsum()
    times = times[(times < 20) | (times > 22)]
    tracks = read_one(pl.DataFrame({"time": times, "x": 5 + 3 * times, "y": 1.0}), {"fps": 10})
    seen = tracks.table.drop_nans("x")
    np.testing.assert_allclose(seen["x"], 5 + 0.3 * seen["frame"].to_numpy(), atol=0.08)
    assert np.median(np.abs(np.diff(seen["x"]) - 0.3)) < 1e-9
    assert not seen["frame"].is_between(202, 218).any()
    assert len(seen) > 370


def timed(fps, name):
    return tidy(60, 1).with_columns(time=pl.col("frame") / fps, recording=pl.lit(name))


@pytest.mark.parametrize(
    ("others", "study", "model"), [([timed(30, "a")], None, None), ([], {"fps": 30}, None), ([], None, 30)]
)
def test_another_frame_rate_is_refused_by_name(others, study, model):
    with pytest.raises(InputError, match='"slow" has 25 frames a second'):
        read([*others, timed(25, "slow")], study, fps=model)


@pytest.mark.parametrize("own", [15, 25, 60])
def test_resampling_keeps_speeds_labels_and_gaps(own):
    table = timed(own, "a").with_columns(
        x=1 + 6 * pl.col("time"), y=1.0, action=pl.when(pl.col("frame") < 30).then(pl.lit("early"))
    )
    table = table.filter(~pl.col("frame").is_between(40, 49))
    rows = read_one(table, {"fps": 30, "cleaning": {"resample": True}}).table.drop_nans("x")
    old = rows["frame"].to_numpy() * own / 30
    np.testing.assert_allclose(rows["x"], 1 + 0.2 * rows["frame"].to_numpy(), atol=0.05)
    assert not ((old > 39.5) & (old < 49.5)).any()
    assert rows["action"].filter(old <= 29).to_list() == ["early"] * (int(29 * 30 / own) + 1)


@pytest.mark.parametrize("origin", [(-73.9, 42.7), (179.99, -65.0)])
def test_degrees_become_metres_and_come_back(origin):
    longitude = (origin[0] + np.array([0, 0.05, 0.05]) + 180) % 360 - 180
    latitude = origin[1] + np.array([0, 0, 0.03])
    tracks = read_one(pl.DataFrame({"frame": range(3), "lon": longitude, "lat": latitude}))
    expected = np.array([0.05 * np.cos(np.radians(origin[1])), 0.03j]) * 111_195
    np.testing.assert_allclose(np.diff(places_of(tracks)), expected, rtol=2e-3)
    back = as_given(tracks, tracks.table).select("longitude", "latitude").to_numpy().T
    np.testing.assert_allclose(back, [longitude, latitude], atol=1e-8)
    far = np.array([10.0]), np.array([-20.0])
    np.testing.assert_allclose(to_degrees(*to_metres(*far, origin), origin), far)
