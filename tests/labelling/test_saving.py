import csv
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ethomata import InputError
from ethomata.labelling.bout_rows import COLUMNS, marked
from ethomata.labelling.stretches import Stretch
from ethomata.recordings.reading import read_recordings
from ethomata.study.loading import load_study
from ethomata.study.schema import Study

HEADER = "recording,id,start_frame,end_frame,action"
marks = st.tuples(st.sampled_from("ab"), st.integers(0, 12), st.integers(0, 5), st.sampled_from(["x", "y", None]))


def mark(desk, start, end, action, agent="a"):
    desk.mark([Stretch("day1", agent, start, end)], action)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def learned_labels(tracks, labels):
    (recording,) = read_recordings(tracks, Study(), labels=labels)
    return recording.table.drop_nulls("action").select("id", "frame", "action").rows()


@given(st.lists(marks, max_size=8))
def test_marks_come_out_as_if_painted_frame_by_frame_in_the_fewest_bouts(strokes):
    table, painted = COLUMNS.to_frame(), {}
    for agent, start, more, action in strokes:
        table = marked(table, Stretch("r", agent, start, start + more), action)
        painted |= {(agent, frame): action for frame in range(start, start + more + 1)}
    expected = sorted((*key, action) for key, action in painted.items() if action)
    found = [(who, at, action) for _, who, start, end, action in table.rows() for at in range(start, end + 1)]
    assert sorted(found) == expected
    assert len(table) == sum(painted.get((agent, frame - 1)) != action for agent, frame, action in expected)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("name", ["run", "<script>", 'a"b', "=1+1", "a, b; c", "Körperpflege", "none"])
def test_learn_reads_what_was_marked(sit, day1, output, name, suffix):
    path = output.with_suffix(suffix)
    mark(sit(output=path), 3, 4, name)
    mark(sit(output=path), 599, 700, "rest", "b")
    assert learned_labels(day1, path) == [("a", 3, name), ("a", 4, name), ("b", 599, "rest")]


@pytest.mark.parametrize("name", ["", " ", "NA", "?", "two\nlines", "x" * 101])
def test_a_name_that_would_not_be_read_back_is_refused(sit, output, name):
    with pytest.raises(InputError, match="name"):
        mark(sit(), 0, 5, name)
    assert not output.exists()


@pytest.mark.parametrize("stretch", [("day1", "c", 0, 5), ("day2", "a", 0, 5), ("day1", "a", 600, 605)])
def test_a_mark_outside_the_tracks_is_refused(sit, stretch):
    with pytest.raises(InputError, match="is not in"):
        sit().mark([Stretch(*stretch)], "run")


def test_other_recordings_columns_and_rows_survive_a_change(sit, output):
    output.write_text(f'{HEADER},note\nday9,z,0,9,fly,007\nday1,a,10,30,run,"fast, très"\n,,,,,to do\n', "utf-8")
    mark(sit(), 15, 19, "spin")
    assert [[*row.values()] for row in rows(output)] == [
        ["day9", "z", "0", "9", "fly", "007"],
        ["day1", "a", "10", "14", "run", "fast, très"],
        ["day1", "a", "20", "30", "run", "fast, très"],
        ["", "", "", "", "", "to do"],
        ["day1", "a", "15", "19", "spin", ""],
    ]


def test_relabelling_a_bout_keeps_its_note(sit, output):
    output.write_text(f"{HEADER},note\nday1,a,10,30,run,'-unsure\n")
    mark(sit(), 10, 30, "spin")
    assert output.read_text() == f"{HEADER},note\nday1,a,10,30,spin,'-unsure\n"


def test_a_file_saved_by_a_spreadsheet_is_resumed(sit, day1, output):
    output.write_text("Subject;Start frame;End frame;Action;;\r\nb;1;2;ruhé;;\r\n;;;;;\r\n", "utf-8-sig")
    mark(sit(), 0, 0, "run")
    assert learned_labels(day1, output) == [("a", 0, "run"), ("b", 1, "ruhé"), ("b", 2, "ruhé")]
    assert [row["recording"] for row in rows(output)] == ["day1", "day1"]


def test_a_change_by_another_program_is_kept_and_cannot_be_undone(sit, output):
    desk = sit()
    mark(desk, 0, 5, "run")
    seen = desk.version()
    output.write_text(output.read_text() + "day1,b,7,9,rest\n")
    assert desk.version() > seen
    with pytest.raises(InputError, match="another program"):
        desk.undo()
    mark(desk, 10, 15, "spin")
    assert [row["action"] for row in rows(output)] == ["run", "rest", "spin"]


def test_nothing_is_saved_over_a_file_that_was_spoilt_meanwhile(sit, output):
    desk = sit()
    output.write_text(spoilt := f"{HEADER}\nday1,a,ten,20,run\n")
    with pytest.raises(InputError, match="row 2"):
        mark(desk, 0, 5, "run")
    assert output.read_text() == spoilt
    assert "row 2" in desk.state(desk.recordings[0])["problem"]


@pytest.mark.parametrize(
    "text",
    [
        "Observation id,Subject,Behavior,Start (s),Stop (s)\nday1,a,run,0.0,1.0\n",
        "id,start_time,end_time,action\na,0,1,run\n",
        "id,frame,x,y,action\na,0,1,1,run\n",
        f"Scored on Monday\n{HEADER}\nday1,a,0,5,run\n",
        f"{HEADER},note,note\nday1,a,0,5,run,one,two\n",
        "A letter that has nothing to do with bouts.\n",
    ],
)
def test_a_file_of_another_form_is_never_overwritten(sit, output, text):
    output.write_text(text)
    with pytest.raises(InputError, match="--labels"):
        sit()
    assert output.read_text() == text


def test_labels_of_another_form_are_copied_once_without_filling_the_rest(sit, output, tmp_path):
    (timed := tmp_path / "timed.csv").write_text("id,start_time,end_time,action\na,1,2,run\n")
    options = {"labels": timed, "study": {"fps": 10, "unlabelled": "other"}}
    mark(sit(**options), 10, 12, None)
    sit(**options)
    assert output.read_text() == f"{HEADER}\nday1,a,13,20,run\n"


def test_undo_and_redo_walk_through_every_earlier_file(sit, output):
    desk, contents = sit(), []
    for change in (
        lambda: mark(desk, 0, 9, "run"),
        lambda: mark(desk, 5, 6, None),
        lambda: desk.rename("run", "go"),
    ):
        change()
        contents.append(output.read_bytes())
    assert len(set(contents)) == 3
    for content in reversed(contents):
        assert output.read_bytes() == content
        desk.undo()
    assert desk.state(desk.recordings[0])["bouts"] == []
    for content in contents:
        desk.redo()
        assert output.read_bytes() == content


def test_labelling_goes_on_after_every_bout_is_cleared(sit, output):
    desk = sit()
    mark(desk, 0, 9, "run")
    mark(desk, 0, 9, None)
    mark(sit(), 1, 2, "spin")
    assert output.read_text() == f"{HEADER}\nday1,a,1,2,spin\n"


def test_marks_made_at_the_same_time_are_all_saved(sit, output):
    desk = sit()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda start: mark(desk, start, start + 3, "run"), range(0, 80, 10)))
    assert sorted(pl.read_csv(output)["start_frame"]) == list(range(0, 80, 10))


def test_an_action_keeps_its_key_while_others_come_and_go(sit):
    desk = sit()
    for start, name in enumerate(["walk", "fly", "bask"]):
        mark(desk, start, start, name)
    desk.rename("fly", "zoom")
    assert [action["name"] for action in desk.state(desk.recordings[0])["actions"]] == [
        "walk",
        "zoom",
        "bask",
    ]


def test_names_and_ids_in_another_spelling_mean_the_same(sit, output):
    output.write_text(f"{HEADER}\nday1,A,0,9,to base\n")
    mark(sit(), 5, 20, "To_Base")
    assert output.read_text() == f"{HEADER}\nday1,a,0,20,to base\n"


def test_marks_fall_on_the_same_moments_through_a_sheets_offset_and_resampling(sit, output, tmp_path):
    (tmp_path / "sheet.csv").write_text("file,fps,labels_offset\nday1.csv,20,2\n")
    (study := tmp_path / "s.toml").write_text('fps = 10\nrecordings = "sheet.csv"\n[cleaning]\nresample = true\n')
    mark(sit(None, study=study), 100, 118, "run")
    (recording,) = read_recordings(None, load_study(study), labels=output)
    assert recording.table.drop_nulls("action")["frame"].to_list() == list(range(50, 60))
    desk = sit(None, study=study)
    assert desk.state(desk.recordings[0])["bouts"] == [("a", 100, 118, "run")]


def test_a_stray_cell_far_down_the_file_is_not_lost(sit, output):
    text = HEADER + "".join(f"\nday9,z,{frame},{frame},fly" for frame in range(400)) + ",a note with no column\n"
    output.write_text(text)
    with pytest.raises(InputError, match=output.stem):
        mark(sit(), 0, 5, "run")
    assert output.read_text() == text
