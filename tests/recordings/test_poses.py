import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recordings.made_files import BODY, deeplabcut_csv, deeplabcut_h5, places_of, pose, read_one, walk

from ethomata.errors import InputError


def from_pose(tmp_path, points, study=None, scores=None):
    return read_one(deeplabcut_h5(tmp_path / "pose.h5", {None: points}, scores), study)


def test_a_maze_corner_is_not_a_body_part_whatever_its_name(tmp_path):
    rng = np.random.default_rng(0)
    marks = {"p1": 100 + 100j, "p2": 900 + 100j, "middle": walk()[0][100]}
    points = {name: at + rng.normal(0, 0.5, 200) for name, at in marks.items()}
    tracks = from_pose(tmp_path, points | pose(body={**BODY, "p3": -10}) | {"ball": walk(seed=2)[0]})
    assert tracks.points.left_out == ("p1", "p2", "middle", "ball")
    assert tracks.landmarks["p2"] == pytest.approx((900, 100), abs=0.3)
    np.testing.assert_allclose(places_of(tracks), walk()[0])
    np.testing.assert_allclose(tracks.table["heading"], walk()[1], atol=1e-5)


def test_points_without_telling_names_are_told_by_their_motion(tmp_path):
    points = pose(body={"a": -20, "b": 0, "c": 25, "d": 3 + 6j, "e": -3 - 6j}) | {"f": np.full(200, 9 + 9j)}
    chosen = from_pose(tmp_path, points).points
    assert (chosen.centre, chosen.head, chosen.left_out) == (("b",), ("c",), ("f",))


def test_the_study_can_choose_the_points(tmp_path):
    study = {"agent": {"centre": "nose", "head": ["Left ear", "right_ear"], "tail": "centre"}}
    tracks = from_pose(tmp_path, pose(), study)
    np.testing.assert_allclose(places_of(tracks), pose()["nose"])
    np.testing.assert_allclose(tracks.table["posture.length"], 20, rtol=1e-5)
    with pytest.raises(InputError, match=r'agent.head names "nos".*Did you mean "nose"'):
        from_pose(tmp_path, pose(), {"agent": {"head": "nos"}})


def test_posture_tells_grooming_from_walking_wherever_the_camera_is(tmp_path):
    points = pose(9000)
    points["left_ear"][6000::2] += 3 * np.exp(1j * walk(9000)[1][6000::2])
    tracks = from_pose(tmp_path, points)
    motion = tracks.table["posture.left_ear_motion"].to_numpy()
    np.testing.assert_allclose(motion, np.r_[np.nan, np.zeros(5999), np.full(3000, 3)], atol=1e-4)
    np.testing.assert_allclose(tracks.table["posture.length"], 52, rtol=1e-5)
    moved = from_pose(tmp_path, {name: at * np.exp(0.7j) + 333 for name, at in points.items()})
    assert_frame_equal(moved.table.select(tracks.posture), tracks.table.select(tracks.posture), abs_tol=1e-4)


def test_bend_is_the_angle_between_the_two_halves_of_the_body(tmp_path):
    tracks = from_pose(tmp_path, pose(body={**BODY, "nose": 30 * np.exp(-0.4j)}))
    np.testing.assert_allclose(tracks.table["posture.bend"], 0.4, rtol=1e-5)


def test_unsure_zero_and_stray_points_are_missing_and_counted(tmp_path):
    points, scores = pose(), np.ones(200)
    scores[10:13] = 0.3
    points["centre"][50], points["nose"][70] = 0, 5000
    tracks = from_pose(tmp_path, points, scores={"centre": scores})
    assert tracks.table["x"].is_nan().arg_true().to_list() == [10, 11, 12, 50]
    assert tracks.mended == {"unsure_points": 3, "points_at_zero": 1, "stray_points": 1}
    assert tracks.table["heading"][70] == pytest.approx(walk()[1][70], abs=1e-5)
    with pytest.raises(InputError, match="no point on the body is confident"):
        from_pose(tmp_path, points, {"cleaning": {"confidence": 1.5}})


def test_poses_in_a_pandas_frame_or_a_plain_table_read_like_the_file(tmp_path):
    path = deeplabcut_csv(tmp_path / "pose.csv", {None: pose()})
    expected = read_one(path).table
    plain = {
        f"{name}_{axis}": part(at) for name, at in pose().items() for axis, part in (("x", np.real), ("y", np.imag))
    }
    for source in (
        pd.read_csv(path, header=[0, 1, 2], index_col=0),
        pl.DataFrame({"frame": range(200), **plain}),
    ):
        assert_frame_equal(read_one(source).table, expected, abs_tol=1e-4)


def test_a_row_for_each_point_reads_like_the_file(tmp_path):
    rows = [(frame, name, z.real, z.imag) for name, places in pose().items() for frame, z in enumerate(places)]
    long = pl.DataFrame(rows, ["frame", "keypoint", "x", "y"], orient="row")
    assert_frame_equal(read_one(long).table, from_pose(tmp_path, pose()).table, check_column_order=False)
    with pytest.raises(InputError, match="repeated in that frame"):
        read_one(pl.concat([long, long[:1]]))


def test_numbered_noses_are_several_animals(tmp_path):
    points = {f"{name}_{seed + 1}": at for seed in range(2) for name, at in pose(seed=seed).items()}
    tracks = from_pose(tmp_path, points)
    assert tracks.table["id"].unique().to_list() == ["1", "2"]
    np.testing.assert_allclose(places_of(tracks), np.r_[walk()[0], walk(seed=1)[0]])
