import pickle
import re
import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from recordings.made_files import read, read_one, tidy, written

from ethomata.errors import InputError
from ethomata.recordings.reading import plan_reading, read_recordings
from ethomata.recordings.writing import write_table
from ethomata.study.schema import Study

CLEAN = "frame,id,x,y,action\n0,a10,1.5,1200.25,walk\n1,a10,-2.5,1201.5,rést\n0,a2,0.5,4.125,walk\n1,a2,,,\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = pl.DataFrame(
    {
        "id": pl.Series(["a2", "a2", "a10", "a10"], dtype=pl.Enum(["a2", "a10"])),
        "frame": [0, 1, 0, 1],
        "action": ["walk", None, "walk", "rést"],
        "x": [0.5, np.nan, 1.5, -2.5],
        "y": [4.125, np.nan, 1200.25, 1201.5],
    }
)
SPELLINGS = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200").replace("1201", "1.201"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "a byte order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "capitals": f"{HEADER.upper()}\n{BODY}",
    "a title": f"Ants, day 1\n\n{CLEAN}",
    "empty rows": CLEAN.replace("walk\n", "walk\n\n,,,,\n  \n"),
    "spaces": CLEAN.replace(",", " , "),
    "a row of units": f"{HEADER}\n,,cm,cm,\n{BODY}",
    "a repeated header": CLEAN.replace("0,a2", f"{HEADER}\n0,a2"),
    "usual titles": f"Frame No,Track ID,Position X (px),Position Y (px),Behaviour\n{BODY}",
    "a row of dashes": f"{HEADER}\n-,,-,-,\n{BODY}",
    "a line of spaces before the ids": "id,frame,x,y,action\n  \n" + re.sub(r"(?m)^(\d),(\w+)", r"\2,\1", BODY),
    "R's blanks": CLEAN.replace(",,,", ",NA,NA,NA"),
    "a typographic minus": CLEAN.replace("-", "\u2212"),
    "frames with points": CLEAN.replace("\n0,", "\n0.0,").replace("\n1,", "\n1.0,"),
    "a row of totals": CLEAN + "2,Total,-0.5,2405.875,\n",
    "a full stop in one label": CLEAN.replace("walk", "walk.", 1),
    "a capital in one label": CLEAN.replace("walk", "Walk", 1),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, spelling):
    assert_frame_equal(read_one(written(tmp_path / "t.csv", SPELLINGS[spelling])).table, EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_the_encodings_of_windows_are_read(tmp_path, encoding):
    assert_frame_equal(read_one(written(tmp_path / "t.csv", CLEAN, encoding)).table, EXPECTED)


@given(st.text(st.characters(categories=["L", "S"], min_codepoint=128), min_size=1, max_size=4))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, name):
    path = written(tmp_path_factory.getbasetemp() / "names.csv", f"frame,id,x,y\n0,{name},\u22121,2\n")
    assert read_one(path).table.row(0) == (unicodedata.normalize("NFC", name), 0, None, -1, 2)


@pytest.mark.parametrize(("frames", "meant"), [("1.000 2.000", [1, 2]), ("999 1.000", [999, 1000])])
def test_a_point_in_a_frame_number_is_read_by_its_neighbours(tmp_path, frames, meant):
    text = "frame;x;y\n" + "".join(f"{frame};1;2\n" for frame in frames.split())
    assert read_one(written(tmp_path / "t.csv", text)).table["frame"].to_list() == meant


def test_frames_parquet_and_workbooks_read_alike(tmp_path):
    table = tidy(30)
    table.write_parquet(tmp_path / "t.parquet")
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "Filmed on Monday")
        sheet = book.add_worksheet("tracks")
        sheet.write(1, 1, "Day 1")
        for row, cells in enumerate([table.columns, *table.rows()], 3):
            sheet.write_row(row, 1, cells)
    expected = read_one(table).table
    indexed = pd.DataFrame(table.to_dict(as_series=False)).set_index(["frame", "id"])
    for source in tmp_path / "t.parquet", tmp_path / "t.xlsx", indexed, table.lazy():
        assert_frame_equal(read_one(source).table, expected, rel_tol=1e-14, abs_tol=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,x\n0,1\n", r't.csv: there is no column "y"'),
        ("x,y\n0,1\n", r'no column "frame"'),
        (CLEAN + "0,a2,1,1,\n", r'row 6: a second row for agent "a2" at frame 0 \(the first is row 4\)'),
        (
            "Title\n\n" + CLEAN.replace("0.5", "about 1"),
            r'row 6: "about 1" in the column "x" is not a number',
        ),
        (CLEAN.replace("\n1,a2", "\n1.5,a2"), r"row 5.*not a whole number"),
        (CLEAN.replace("1,a2", "1,"), r"row 5: the id is empty"),
        (CLEAN.replace("0.5,4.125", "0,5,4,125"), r"more cells than the header"),
        ('frame,x,y\n0,"1,234",2\n1,3,4\n', r"row 2.*decimals or thousands"),
        ("frame;x;y\n0;769.928;2,5\n1;3;4\n", r"row 2.*decimals or thousands"),
        (CLEAN[:-16], r"cut short"),
        ("frame,x,y,x\n0,1,2,3\n", r'two columns are called "x"'),
        ("frame,x,y,carrying\n0,1,2,3\n", r"row 2: carrying is 3"),
        ("time,x,y\n01/02/2024,1,2\n", r"row 2.*the day or with the month"),
        ("frame,x,y\n0,,\n", r"no row has a position"),
        (HEADER, r"no rows under the header"),
        ("", r"the file is empty"),
    ],
)
def test_bad_input_gets_a_message_with_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(written(tmp_path / "t.csv", text))


@pytest.mark.parametrize(("cells", "message"), [("1,5,2", "more cells"), ("oops,2", "not a number")])
def test_a_fault_deep_in_a_large_file_is_found_by_its_row(tmp_path, cells, message):
    rows = [f"{frame},{cells if frame == 30_000 else '1.25,2.5'}" for frame in range(31_000)]
    with pytest.raises(InputError, match=f"row 30002: .*{message}"):
        read(written(tmp_path / "t.csv", "\n".join(["frame,x,y", *rows])))


def test_a_late_accent_in_another_encoding_is_named_as_the_cause(tmp_path):
    text = "frame,x,y,action\n" + "".join(f"{frame},1,2,walk\n" for frame in range(80_000)) + "80000,1,2,rést\n"
    with pytest.raises(InputError, match="not UTF-8"):
        read(written(tmp_path / "t.csv", text, "cp1252"))


def test_the_order_of_rows_does_not_matter():
    table = tidy(50_000, 3).with_columns(action=pl.when(pl.col("frame") % 7 < 3).then(pl.lit("walk")))
    for shuffled in table.sample(fraction=1, shuffle=True, seed=0), table.sort("frame"):
        assert_frame_equal(read_one(shuffled).table, read_one(table).table)


def test_the_study_can_name_the_columns():
    table = tidy(5).rename({"x": "east", "y": "north", "id": "who"}).with_columns(x=0.0, light=1)
    study = {"columns": {"x": "east", "y": "north", "id": "who"}, "senses": {"columns": ["light"]}}
    assert_frame_equal(read_one(table, study).table, read_one(tidy(5)).table.with_columns(light=1.0))


def test_a_heading_in_degrees_is_converted_if_so_named_and_else_refused():
    table = tidy(40, 1).with_columns(heading=pl.col("frame") * 20.0 % 360)
    named = read_one(table.rename({"heading": "Heading (deg)"}))
    np.testing.assert_allclose(named.table["heading"], np.radians(table["heading"].to_numpy()))
    with pytest.raises(InputError, match="in degrees"):
        read(table)
    assert read_one(table.with_columns(heading=pl.col("frame") * 1.0)).table["heading"].max() == 39


def test_objects_are_kept_apart_and_an_undeclared_kind_is_refused():
    table = pl.DataFrame({"frame": 0, "id": ["a", "a"], "kind": [None, "Food"], "x": [1, 2], "y": [3, 4]})
    tracks = read_one(table, {"objects": {"food": {}}})
    assert (tracks.objects.rows(), len(tracks.table)) == ([("food", "a", 0, 2.0, 4.0)], 1)
    assert "[objects.Food]" in read_one(table).notes[0]
    with pytest.raises(InputError, match=r"row 2.*add \[objects.Food\]"):
        read(table, {"objects": {"nest": {}}})


def test_a_log_takes_wildcards_categories_and_its_row_numbers(tmp_path):
    text = "Robot 7\nrecording,time,us1,us2,gear,left,action\na,0,1,2,low,0.5,go\n"
    text += "a,0.1,3,,high,1,\nb,0,5,6,low,2,go\n"
    first, second = read(written(tmp_path / "log.csv", text), inputs=["us*"], outputs=["*"])
    assert (first.inputs, first.outputs, first.fps) == (("us1", "us2"), ("gear", "left"), 10)
    assert first.table.fill_nan(-1).rows() == [
        ("0", 0, "go", 1, 2, "low", 0.5),
        ("0", 1, None, 3, -1, "high", 1),
    ]
    assert (second.name, second.table["frame"].to_list()) == ("b", [0])
    with pytest.raises(InputError, match='Did you mean "left"'):
        read(tmp_path / "log.csv", outputs=["lefft"])


def test_numbers_that_are_oddly_written_in_a_log_are_no_categories():
    with pytest.raises(InputError, match=r'row 1: "\(0.8\)".*not a number'):
        read(pl.DataFrame({"left": ["(0.8)", "(0.3)", "0.5"]}), outputs=["left"])


def test_two_recordings_of_one_name_are_refused():
    with pytest.raises(InputError, match='"day" is also in'):
        read([tidy(3).with_columns(recording=pl.lit("day"))] * 2)


def test_files_are_read_one_at_a_time_and_a_source_can_travel(tmp_path):
    paths = [written(tmp_path / "good.csv", CLEAN), written(tmp_path / "bad.csv", "")]
    assert next(read_recordings(paths, Study())).name == "good"
    source = pickle.loads(pickle.dumps(plan_reading(paths, Study())[0]))  # noqa: S301
    assert_frame_equal(source.read()[0].table, EXPECTED)


def test_reading_imports_no_heavy_library():
    code = "import sys, ethomata.recordings.reading\n"
    code += "print({'numba', 'h5py', 'pandas', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@given(st.from_regex(r"'{0,2}[=+@-][A-Z(\",;][a-z0-9)]{0,4}", fullmatch=True))
def test_a_formula_stays_text_in_a_spreadsheet_and_reads_back_unchanged(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "formula.csv"
    write_table(tidy(2, 1).with_columns(id=pl.lit(name), action=pl.lit(name), **{name: 1.0}), path)
    assert {cell[0] for cell in pl.read_csv(path).select("id", "action").row(0)} == {"'"}
    assert read_one(path, outputs=[name]).table.row(0) == (name, 0, name, 1.0)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_pieces_are_written_whole_or_not_at_all(tmp_path, suffix):
    def failing():
        yield pl.DataFrame({"a": [9]})
        raise InputError("bad")

    path = tmp_path / f"out{suffix}"
    write_table(iter([pl.DataFrame({"a": [np.nan]}), pl.DataFrame({"a": [2.0], "b": ["x"]})]), path)
    with pytest.raises(InputError):
        write_table(failing(), path)
    assert (pl.read_csv if suffix == ".csv" else pl.read_parquet)(path).rows() == [(None, None), (2.0, "x")]
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="CSV or Parquet"):
        write_table(pl.DataFrame(), tmp_path / "out.txt")
