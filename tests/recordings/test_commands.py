import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recordings.made_files import boris, deeplabcut_csv, places_of, pose, read, read_one, tidy, walk, written

from ethomata.api.check import check
from ethomata.api.convert import convert
from ethomata.api.init import init
from ethomata.cli.main import main
from ethomata.errors import InputError
from ethomata.recordings.reading import study_to_keep
from ethomata.study.loading import load_study


def run(*words):
    return main([str(word) for word in words])


def test_check_counts_what_is_there(tmp_path, capsys):
    frames = np.r_[0:10, 12:50, 100:152]
    x = np.where(frames == 30, 500.0, frames + 1.0)
    table = pl.DataFrame({"frame": frames, "x": x, "y": 5.0, "action": np.where(frames < 5, "walk", "")})
    table.write_csv(tmp_path / "t.csv")
    study = 'fps = 5\n[arena]\nrectangle = [0, 0, 149.5, 10]\n[triggers]\nleft = "wall_distance < 3.5"\n'
    assert run("check", tmp_path / "t.csv", "--study", written(tmp_path / "s.toml", study), "--json") == 0
    (found,) = json.loads(capsys.readouterr().out)["recordings"]
    expected = {
        "agents": 1,
        "frames": 100,
        "fps": 5,
        "missing": 1,
        "gaps": 3,
        "short_gaps": 2,
        "longest_gap": 50,
        "jumps": 1,
        "labels": {"walk": 5},
        "outside_arena": 3,
        "triggers": {"left": pytest.approx(9 / 99)},
    }
    assert {key: found[key] for key in expected} == expected
    assert "jumps out and back: 1" in str(check(table))


def test_a_converted_file_reads_back_as_the_same_recording(tmp_path):
    path = deeplabcut_csv(tmp_path / "m.csv", {"=a": pose(), "b": pose(seed=1)})
    labels = boris(tmp_path / "m.tsv", [("b", "walk", 1, 2)])
    before = read_one(path, labels=labels)
    for name in "out.csv", "out.parquet":
        assert run("convert", path, "--labels", labels, "-o", tmp_path / name) == 0
        after = read_one(tmp_path / name)
        assert_frame_equal(after.table, before.table, check_column_order=False)
        assert (after.name, after.fps, after.y_axis, after.posture) == ("m", 25, "down", before.posture)


def test_a_bad_file_leaves_the_earlier_output_and_exits_2(tmp_path, capsys):
    paths = written(tmp_path / "a.csv", tidy(3).write_csv()), written(tmp_path / "b.csv", "frame,x\n0,1\n")
    assert run("convert", *paths, "-o", written(tmp_path / "out.csv", "earlier")) == 2
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert capsys.readouterr().err.count("\n") == 1


def spread_over(shape, count=3000):
    rng = np.random.default_rng(0)
    if shape == "ring":
        return 50 + 40j + rng.uniform(20, 30, count) * np.exp(2j * np.pi * rng.random(count))
    return rng.uniform(10, 90, count) + 1j * rng.uniform(20, 60, count)


def table_of(places):
    return pl.DataFrame({"frame": range(len(places)), "x": places.real, "y": places.imag})


def test_init_fits_the_arena_and_every_example_in_its_study_is_valid(tmp_path):
    text = init(table_of(spread_over("ring")), tmp_path / "ring.toml")
    arena = load_study(tmp_path / "ring.toml").arena
    found = *arena.circle.at, arena.circle.radius, arena.obstacles[0].circle.radius
    assert found == pytest.approx((50, 40, 30, 20), abs=1)
    examples = [line[2:] for line in text.splitlines() if line.startswith("# [") or line.split()[2:3] == ["="]]
    assert load_study(written(tmp_path / "all.toml", "\n".join(examples))).triggers
    init(table_of(spread_over("box")), tmp_path / "box.toml")
    assert load_study(tmp_path / "box.toml").arena.rectangle == pytest.approx((10, 20, 90, 60), abs=1)


def test_files_in_two_groups_with_their_own_labels_and_cameras_are_one_command(tmp_path):
    corners = {"corner1": 0, "corner2": 900, "corner3": 900 + 900j, "corner4": 900j}
    for number in range(6):
        name = f"{'drug' if number % 2 else 'saline'}_m{number}"
        points = pose() | {corner: np.full(200, at + 1 + 1j) for corner, at in corners.items()}
        seen = {point: at * (1 + number / 10) + 30 * number for point, at in points.items()}
        deeplabcut_csv(tmp_path / f"{name}DLC_resnet50.csv", {None: seen})
        boris(tmp_path / f"{name}.tsv", [("mouse", "walk", 0, (number + 1) / 25)])
    study = tmp_path / "study.toml"
    paths = sorted(tmp_path.glob("*.csv"), key=lambda path: path.name.split("_")[1])
    assert run("init", *paths, "-o", study) == 0
    found = read(None, study)
    assert [tracks.group for tracks in found] == ["saline", "drug"] * 3
    assert [tracks.table["action"].count() for tracks in found] == [2, 3, 4, 5, 6, 7]
    for tracks in found:
        np.testing.assert_allclose(places_of(tracks), walk()[0], atol=0.01)
        np.testing.assert_allclose(tracks.table["posture.length"], 52, atol=0.01)
    kept = study_to_keep(load_study(study))
    assert str(tmp_path) not in str(kept.model_dump())
    with pytest.raises(InputError, match="no row in one"):
        read(paths[1], kept)


def test_cameras_are_lined_up_by_tracks_that_fill_the_arena_and_a_sheet_is_never_replaced(tmp_path):
    for number in range(2):
        table_of(spread_over("box") * (1 + number) + 7j * number).write_csv(tmp_path / f"day{number}.csv")
    earlier = written(tmp_path / "study_recordings.csv", "filled in by hand")
    init(str(tmp_path / "day*.csv"), tmp_path / "study.toml")
    first, second = read(None, tmp_path / "study.toml")
    np.testing.assert_allclose(places_of(second), places_of(first), atol=0.01)
    assert earlier.read_text() == "filled in by hand"


def test_a_sheet_names_calibrates_and_offsets_its_files(tmp_path):
    tidy(10, 1).write_csv(tmp_path / "a.csv")
    written(tmp_path / "bouts.csv", "start_time,end_time,action\n0,0.1,walk\n")
    header = "File;Recording;Group;FPS;Scale;Origin X;Labels;labels_offset;my notes\n"
    written(tmp_path / "sheet.csv", header + "a.csv;rat 1;sham;10;0,5;100;bouts.csv;0,3;limps\n")
    study = written(tmp_path / "study.toml", 'recordings = "sheet.csv"')
    for tracks in read_one(None, study), read_one(tmp_path / "a.csv", study):
        assert (tracks.name, tracks.group, tracks.fps) == ("rat 1", "sham", 10)
        assert tracks.table.drop_nulls()["frame"].to_list() == [3, 4]
        np.testing.assert_allclose(places_of(tracks), (walk(10)[0] - 100) / 2)
    assert run("convert", "--study", study, "-o", tmp_path / "a.csv") == 2
    written(tmp_path / "sheet.csv", "file,scal\na.csv,2\n")
    with pytest.raises(InputError, match='Did you mean "scale"'):
        read(None, study)


def test_an_animal_that_keeps_from_the_walls_is_given_no_camera(tmp_path):
    box = spread_over("box")
    for number, places in enumerate([box, 2 * box, box + 30, box.real / 4 + 1j * box.imag]):
        table_of(places).write_csv(tmp_path / f"day{number}.csv")
    assert "its place is not known for day3" in init(str(tmp_path / "day*.csv"), tmp_path / "s.toml").replace("\n#", "")
    assert pl.read_csv(tmp_path / "s_recordings.csv")["scale"].to_list() == [1, 0.5, 1, None]


def test_a_wall_that_is_seldom_reached_is_no_move_of_the_camera(tmp_path):
    box = spread_over("box")
    shy = (box - 10 - 20j) * 0.95 + 10 + 20j
    table_of(np.r_[shy, box]).write_csv(tmp_path / "day0.csv")
    table_of(np.r_[shy, shy * 0.99]).write_csv(tmp_path / "day1.csv")
    init(str(tmp_path / "day*.csv"), tmp_path / "s.toml")
    assert pl.read_csv(tmp_path / "s_recordings.csv")["scale"].count() == 0


def test_a_draft_does_not_hide_that_y_points_two_ways(tmp_path):
    paths = [deeplabcut_csv(tmp_path / "a.csv", {None: pose()}), written(tmp_path / "b.csv", tidy().write_csv())]
    init(paths, tmp_path / "study.toml")
    with pytest.raises(InputError, match="swap left and right"):
        read(None, tmp_path / "study.toml")


@pytest.mark.parametrize("verb", [init, convert])
def test_a_call_never_replaces_the_labels_that_it_reads(tmp_path, verb):
    labels = boris(tmp_path / "m.csv", [("a0", "walk", 0, 1)])
    before = labels.read_bytes()
    with pytest.raises(InputError, match="also reads that file"):
        verb(tidy(), labels, labels=labels)
    assert labels.read_bytes() == before
