import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings.made_files import boris, read, read_one, tidy, written

from ethomata.errors import InputError
from ethomata.recordings.bouts import bouts_of

HEADER = "id,start_frame,end_frame,action\n"
TRACKS = tidy(10)


def spelt(recording):
    return "".join(action[0] if action else "." for action in recording.table["action"])


def named(name):
    return TRACKS.with_columns(recording=pl.lit(name), action=pl.lit("own"))


@given(st.text("ab.", min_size=20, max_size=20).filter(lambda text: text.strip(".")), st.booleans())
def test_bouts_come_out_in_the_form_in_which_they_go_in(text, in_seconds):
    frames = named("day").with_columns(action=pl.Series(list(text)).replace(".", None))
    bouts = bouts_of(frames.sample(fraction=1, shuffle=True, seed=0))
    runs = sum(now != "." and (at % 10 == 0 or now != text[at - 1]) for at, now in enumerate(text))
    assert len(bouts) == runs
    if in_seconds:
        bouts = bouts.select("id", "action", start_time=pl.col("start_frame") / 30, end_time=pl.col("end_frame") / 30)
    assert spelt(read_one(named("day"), {"fps": 30}, labels=bouts)) == text


def test_a_bout_ends_at_a_frame_that_is_absent():
    bouts = bouts_of(named("day").filter(pl.col("frame") != 4, id="a0"))
    assert bouts.select("start_frame", "end_frame").rows() == [(0, 3), (5, 9)]


def test_bouts_in_seconds_may_touch_and_the_later_has_the_shared_frame():
    bouts = pl.DataFrame({"start_time": [0.5, 0], "end_time": [0.8, 0.5], "action": ["a", "b"]})
    assert spelt(read_one(tidy(10, 1), {"fps": 10}, labels=bouts)) == "bbbbbaaaa."
    with pytest.raises(InputError, match="need the frame rate"):
        read(tidy(10, 1), labels=bouts)


def test_seconds_follow_the_file_s_own_clock_even_if_it_is_uneven():
    table = tidy(10, 1).with_columns(time=pl.Series([5.0, 5.1, 5.2, 5.3, 5.4, 7, 7.1, 7.2, 7.3, 7.4]))
    bouts = pl.DataFrame({"start_time": 7.1, "end_time": 7.3, "action": "a"})
    assert spelt(read_one(table, labels=bouts)) == "......aaa."


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a0,0,1,a\na13,0,1,a\n", r'labels.csv, row 3: no agent "a13" in table1 \(it has a0, a1\)'),
        ("a0,0,4,a\na1,0,9,b\na0,4,6,b\n", r'row 4: "b" overlaps "a" \(row 2\) for agent "a0" at frame 4'),
        ("a0,5,4,a\n", r"row 2: the bout ends before it starts"),
        ("a0,0,1,a\na0,50,60,a\n", r"row 3: frames 50 to 60 lie outside the track"),
        (",0,1,a\n", r"row 2: the bout names none of the agents"),
        ("a0,0,1,a\na0,2,3,\n", r"row 3: the bout has no action"),
    ],
)
def test_bad_labels_get_a_message_with_their_row(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(TRACKS, labels=written(tmp_path / "labels.csv", HEADER + rows))


def test_labels_replace_every_action_column_and_scoring_in_full_fills_only_scored_recordings():
    bouts = pl.DataFrame({"recording": "one", "id": "a0", "start_frame": 0, "end_frame": 1, "action": "a"})
    one, two = read([named("one"), named("two")], {"unlabelled": "rest"}, labels=bouts)
    assert (spelt(one), spelt(two)) == ("aa" + "r" * 18, "." * 20)
    assert spelt(read_one(named("one"), labels=bouts, use_labels=False)) == "." * 20
    with pytest.raises(InputError, match='no recording "one"'):
        read(named("two"), labels=bouts)


def test_labels_without_a_recording_go_by_the_file_s_name_or_are_refused(tmp_path):
    paths = [written(tmp_path / f"{name}.csv", TRACKS.write_csv()) for name in ("day1", "day11")]
    found = read(paths, labels=written(tmp_path / "day1_bouts.csv", HEADER + "a0,0,0,a\n"))
    assert [recording.table["action"].count() for recording in found] == [1, 0]
    with pytest.raises(InputError, match="which recording"):
        read(paths, labels=written(tmp_path / "bouts.csv", HEADER + "a0,0,0,a\n"))


def test_boris_subjects_are_matched_by_name_or_by_the_study(tmp_path):
    path = boris(tmp_path / "b.tsv", [("A1", "walk", 0, 0.2), ("resident", "rest", 0.5, 0.6)], fps=10)
    with pytest.raises(InputError, match=r'row 3: no agent "resident".*\[labels.subjects\]'):
        read(TRACKS, labels=path)
    tracks = read_one(TRACKS, {"labels": {"subjects": {"resident": "a0"}}}, labels=path)
    assert (spelt(tracks), tracks.fps) == (".....rr...www.......", 10)
    assert spelt(read_one(TRACKS, {"labels": {"subjects": {"resident": []}}}, labels=path)).count("r") == 0


@pytest.mark.parametrize(
    ("choice", "expected"),
    [({}, "ww..wwwooo"), ({"priority": ["sniff"]}, "wwsswwwooo"), ({"ignore": "sniff"}, "wwwwwwwooo")],
)
def test_overlapping_behaviours_are_unknown_until_the_study_chooses(tmp_path, choice, expected):
    path = boris(tmp_path / "b.tsv", [("", "walk", 0, 0.6), ("", "sniff", 0.2, 0.4)], fps=10)
    assert spelt(read_one(tidy(10, 1), {"unlabelled": "other", "labels": choice}, labels=path)) == expected


def test_boris_events_are_paired_and_lose_their_offset(tmp_path):
    text = "Observation id,one\n\nTime offset (s),10\n\nTime,FPS,Subject,Behavior,Status\n"
    events = ["10.1,10,m,walk,START", "10.2,10,m,peck,POINT", "10.4,10,m,rest,START", "10.4,10,m,walk,STOP"]
    whole = written(tmp_path / "b.csv", text + "\n".join([*events, "10.6,10,m,rest,STOP"]))
    assert spelt(read_one(tidy(10, 1), labels=whole)) == ".wwwrrr..."
    with pytest.raises(InputError, match="row 8: the bout has no stop"):
        read(tidy(10, 1), labels=written(tmp_path / "b.csv", text + "\n".join(events)))


@pytest.mark.parametrize("bout", ["2\t4\t3", "0.2\t0.4\t0.3"])
def test_bento_counts_from_one_in_frames_and_in_seconds(tmp_path, bout):
    header = "Bento annotation file\nAnnotation start frame: 1\nAnnotation framerate: 10.0\n\n"
    path = written(tmp_path / "a.annot", f"{header}Ch1----------\n>attack\nStart\tStop\tDuration\n{bout}\n")
    assert spelt(read_one(tidy(10, 1), labels=path)) == ".aaa......"


def test_whole_numbers_that_outlast_a_bento_video_are_frames(tmp_path):
    header = "Bento\xa0annotation file\nAnnotation stop time: 1.0e+00\nAnnotation framerate: 10.0\n\n"
    path = written(tmp_path / "a.annot", f"{header}Ch1----------\n>attack\nStart\tStop\tDuration\n2\t4\t2\n")
    assert spelt(read_one(tidy(10, 1), labels=path)) == ".aaa......"
