import json

import h5py
import numpy as np
import polars as pl
import pytest
import xlsxwriter
from recordings import made_files
from recordings.made_files import places_of, pose, read, read_one, walk, written
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ethomata.api.convert import convert
from ethomata.errors import InputError
from ethomata.recordings.reading import files_of, plan_reading
from ethomata.study.schema import Study

PAIR = {"black": pose(40), "white": pose(40, 1)}
CENTRES = np.r_[walk(40)[0], walk(40, 1)[0]]
SIDE_BY_SIDE = np.stack([CENTRES.real, CENTRES.imag], -1).reshape(2, 40, 2).transpose(1, 0, 2)


@pytest.mark.parametrize("writer", ["deeplabcut_csv", "deeplabcut_h5", "sleap_analysis", "sleap_project"])
def test_a_pose_format_is_recognised_from_its_content(tmp_path, writer):
    tracks = read_one(getattr(made_files, writer)(tmp_path / "file.dat", PAIR))
    assert (tracks.table["id"].unique().to_list(), tracks.y_axis) == (["black", "white"], "down")
    np.testing.assert_allclose(places_of(tracks), CENTRES)
    np.testing.assert_allclose(tracks.table["heading"][:40], walk(40)[1], atol=1e-5)


def test_a_large_compressed_file_is_unpacked_exactly(tmp_path):
    tracks = read_one(made_files.sleap_analysis(tmp_path / "a.h5", {"a": pose(20_001)}))
    np.testing.assert_array_equal(places_of(tracks), walk(20_001)[0])


def test_deeplabcut_s_unique_parts_are_no_animal(tmp_path):
    path = made_files.deeplabcut_csv(tmp_path / "a.csv", {**PAIR, "single": {"led": np.full(40, 5 + 5j)}})
    tracks = read_one(path)
    np.testing.assert_allclose(places_of(tracks), CENTRES)
    assert tracks.landmarks == {"led": (5, 5)}


def test_a_name_that_a_spreadsheet_merged_covers_its_columns(tmp_path):
    text = "scorer,net,,\nbodyparts,nose,,\ncoords,x,y,likelihood\n0,3,4,1\n"
    assert read_one(written(tmp_path / "a.csv", text)).table.select("x", "y").rows() == [(3, 4)]


def test_deeplabcut_s_images_are_frames_by_their_numbers(tmp_path):
    text = "scorer,net,net\nbodyparts,nose,nose\ncoords,x,y\nday2/img010.png,3,4\nday2/img009.png,1,2\n"
    assert read_one(written(tmp_path / "a.csv", text)).table.select("frame", "x").rows() == [(9, 1), (10, 3)]


def test_sleap_s_files_give_the_rate_that_they_hold(tmp_path):
    with h5py.File(made_files.sleap_project(tmp_path / "a.slp", PAIR), "a") as file:
        file["videos_json"] = np.array([json.dumps({"backend": {"filename": "a.mp4", "fps": 50}})], "S")
    with h5py.File(made_files.sleap_analysis(tmp_path / "b.h5", PAIR), "a") as file:
        file.attrs["video_backend_metadata"] = json.dumps({"fps": 50})
    assert [tracks.fps for tracks in read(str(tmp_path / "*"))] == [50, 50]


def test_in_sleap_a_correction_replaces_the_prediction_and_old_files_are_shifted(tmp_path):
    corrected = [(3, 0, np.array([at[3] + 1 for at in PAIR["black"].values()]))]
    tracks = read_one(made_files.sleap_project(tmp_path / "a.slp", PAIR, corrected, version=1.0))
    np.testing.assert_allclose(places_of(tracks), CENTRES + (np.arange(80) == 3) - 0.5 - 0.5j)


def test_untracked_instances_are_one_animal_or_refused(tmp_path):
    alone = made_files.sleap_project(tmp_path / "a.slp", {"a": pose(40)}, tracked=False)
    np.testing.assert_allclose(places_of(read_one(alone)), CENTRES[:40])
    with pytest.raises(InputError, match="without identities"):
        read(made_files.sleap_project(tmp_path / "b.slp", PAIR, tracked=False))


def test_idtracker_s_files_agree(tmp_path):
    np.save(tmp_path / "bare.npy", SIDE_BY_SIDE)
    np.save(
        tmp_path / "dict.npy",
        {"trajectories": np.asfortranarray(SIDE_BY_SIDE), "frames_per_second": np.float64(28), "seen": {1, 2}},
    )
    with h5py.File(tmp_path / "new.h5", "w") as file:
        file["trajectories"], file.attrs["frames_per_second"] = SIDE_BY_SIDE, 28
    rows = SIDE_BY_SIDE.reshape(40, 4).tolist()
    written(
        tmp_path / "ai.csv",
        "seconds,x1,y1,x2,y2\n" + "".join(f"{at / 28:.3f},{a},{b},{c},{d}\n" for at, (a, b, c, d) in enumerate(rows)),
    )
    written(
        tmp_path / "old.txt",
        "X1\tY1\tProbId1\tX2\tY2\tProbId2\t\n" + "".join(f"{a}\t{b}\tNaN\t{c}\t{d}\t1\n" for a, b, c, d in rows),
    )
    long = made_files.tidy(40).rename({"id": "individual"})
    long.with_columns(time=pl.col("frame") / 28, probability=np.nan).write_parquet(tmp_path / "tidy.parquet")
    found = read(str(tmp_path / "*"))
    assert {tracks.name: tracks.fps for tracks in found} == {
        "ai": 28,
        "bare": None,
        "dict": 28,
        "new": 28,
        "old": None,
        "tidy": 28,
    }
    for tracks in found:
        np.testing.assert_allclose(places_of(tracks), CENTRES)


@pytest.mark.parametrize("suffix", [".npz", ".csv"])
def test_trex_s_files_join_into_one_recording_of_centres(tmp_path, suffix):
    for number, points in enumerate(PAIR.values()):
        frames, head, centre = np.arange(40.0) + 5 * number, points["nose"], points["centre"].copy()
        centre[7] = complex(np.inf, np.inf)
        fields = {
            "frame": frames,
            "time": frames / 30,
            "missing": 1.0 * (np.arange(40) == 9),
            "X": head.real,
            "Y": head.imag,
            "X#wcentroid": centre.real,
            "Y#wcentroid": centre.imag,
        }
        if suffix == ".npz":
            np.savez(tmp_path / f"run_id{number}", **fields)
        else:
            pl.DataFrame(fields).rename({"X": "X (cm)"}).write_csv(tmp_path / f"run_id{number}.csv")
    tracks = read_one(sorted(tmp_path.iterdir()))
    assert (tracks.name, tracks.fps, tracks.table["frame"][40]) == ("run", 30, 5)
    np.testing.assert_allclose(places_of(tracks), np.where(np.isin(np.arange(80) % 40, [7, 9]), np.nan, CENTRES))


def test_tidy_files_that_are_named_like_trex_s_stay_apart(tmp_path):
    for number in range(2):
        made_files.tidy(5, 1).write_csv(tmp_path / f"trial_fish{number}.csv")
    assert len(read(sorted(tmp_path.iterdir()))) == 2


def ethovision_rows(arena, subject, seed):
    rows = [
        ["Number of header lines:", "6"],
        ["Trial name", "Trial     1"],
        ["Arena name", arena],
        ["Subject name", subject],
    ]
    rows += [["Trial time", "Recording time", "X center", "Y center"], ["s", "s", "cm", "cm"]]
    rows += [[round(2 + at / 25, 3), at / 25, z.real, z.imag] for at, z in enumerate(walk(40, seed)[0].tolist())]
    rows[6][2:] = "-", "-"
    return rows


def test_ethovision_s_arenas_are_recordings_and_its_subjects_agents(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "raw.xlsx") as book:
        for seed, (arena, subject) in enumerate([("A", "Subject 1"), ("A", "Subject 2"), ("B", "Subject 1")]):
            sheet = book.add_worksheet()
            for at, row in enumerate(ethovision_rows(arena, subject, seed)):
                sheet.write_row(at, 0, row)
        empty = book.add_worksheet()
        for at, row in enumerate([*ethovision_rows("C", "Subject 1", 0)[:6], ["No samples logged for this track!"]]):
            empty.write_row(at, 0, row)
    for seed in range(2):
        lines = [
            ";".join(f'"{cell}"' if isinstance(cell, str) else str(cell).replace(".", ",") for cell in row)
            for row in ethovision_rows("A", f"Subject {seed + 1}", seed)
        ]
        written(tmp_path / f"Track-Trial 1-A-Subject {seed + 1}.txt", ";\r\n".join(lines) + ";\r\n", "utf-16")
    both, other = read(tmp_path / "raw.xlsx")
    assert (both.name, other.name, both.fps, both.table["frame"][0]) == ("raw_A", "raw_B", 25, 50)
    for tracks in both, read_one(sorted(tmp_path.glob("*.txt"))):
        np.testing.assert_allclose(places_of(tracks), np.where(np.arange(80) % 40, CENTRES, np.nan))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            "1,1,10,20,4,6,1,-1,-1,-1\n1,2,1,1,2,2,0,-1,-1,-1\n2,1,11,20,4,6,1,-1,-1,-1\n",
            [("1", 1, 12, 23), ("1", 2, 13, 23)],
        ),
        ("1,1,10,20,NaN,6\n2,1,11,20,4,6\n", [("1", 1, -1, -1), ("1", 2, 13, 23)]),
        ("frame,id,bb_left,bb_top,bb_width,bb_height\n1,3,10,20,4,6\n", [("3", 1, 12, 23)]),
        (
            "366\t0\t1\t12.5\t29.5\t1\n368\t0\t1\t13.5\t29.5\t0\n",
            [("1", 366, 12.5, 29.5), ("1", 368, -1, -1)],
        ),
        (
            "ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_T,FRAME\nSpot ID,Track ID,X,Y,T,Frame\n"
            ",,(µm),(µm),(sec),\n"
            "7,1,3,4,1,2\n8,,9,9,0,0\n9,1,1,2,0,0\n10,1,5,5,2,4\n11,1,6,6,2,4\n",
            [("1", 0, 1, 2), ("1", 2, 3, 4), ("1", 4, -1, -1)],
        ),
        (
            "track,frame_idx,instance.score,A.score,A.x,A.y\nt,4,1,0.5,7,7\nt,4,,,2,3\nt,5,1,0.1,2,3\n",
            [("t", 4, 2, 3), ("t", 5, -1, -1)],
        ),
        (
            "timestamp,location-long,location-lat,visible,tag-local-identifier,individual-local-identifier\n"
            "2009-02-11 00:00:00.000,-73.9,42.7,true,74,Leroy\n2009-02-11 00:00:00.000,,,true,74,Leroy\n"
            "2009-02-11 00:15:00.000,10,10,false,74,Leroy\n2009-02-11 00:30:00.000,10,10,true,74,\n",
            [("Leroy", 0, 0, 0), ("Leroy", 1, -1, -1)],
        ),
    ],
    ids=["MOT", "MOT of six columns", "MOT with a header", "ToxTrac", "TrackMate", "SLEAP", "Movebank"],
)
def test_a_text_format_gives_its_sightings_and_nothing_else(tmp_path, request, text, rows):
    tracks = read_one(written(tmp_path / "file.txt", text))
    assert tracks.format == request.node.callspec.id.split()[0]
    assert tracks.table.select("id", "frame", "x", "y").fill_nan(-1).rows() == rows


def test_a_lerobot_set_has_named_joints_and_a_recording_for_each_episode(tmp_path):
    for folder in "meta", "data/chunk-000":
        (tmp_path / folder).mkdir(parents=True)
    features = {"action": {"names": {"motors": ["hip", "knee"]}}, "observation.state": {"names": ["hip"]}}
    (tmp_path / "meta/info.json").write_text(json.dumps({"fps": 50, "features": features}))
    table = {
        "episode_index": [0, 0, 1],
        "frame_index": [0, 1, 0],
        "action": [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]],
    }
    pl.DataFrame({**table, "observation.state": [[7.0], [8.0], [9.0]]}).write_parquet(
        tmp_path / "data/chunk-000/f.parquet"
    )
    first, second = read(tmp_path)
    assert (first.inputs, first.outputs, first.fps) == (("state.hip",), ("command.hip", "command.knee"), 50)
    assert (second.name, second.table.row(0)) == ("episode_000001", ("0", 0, None, 9, 5, 6))
    assert read(tmp_path, outputs=["command.k*"])[0].outputs == ("command.knee",)
    assert {path.name for path in files_of(plan_reading(tmp_path, Study()))} == {"f.parquet", "info.json"}


@pytest.mark.parametrize("version", [1, 2])
def test_a_ros_bag_is_a_log_of_commands_held_on_the_pose_s_clock(tmp_path, version):
    store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.LATEST)
    encode = store.serialize_ros1 if version == 1 else store.serialize_cdr

    def made(name, *fields):
        return store.types[name if "/" in name else f"geometry_msgs/msg/{name}"](*fields)

    path = tmp_path / ("run.bag" if version == 1 else "run")
    with rosbag1.Writer(path) if version == 1 else rosbag2.Writer(path, version=9) as bag:
        kinds = {
            "/pose": "geometry_msgs/msg/PoseStamped",
            "/cmd_vel": "geometry_msgs/msg/Twist",
            "/scan": "sensor_msgs/msg/LaserScan",
        }
        topics = {topic: bag.add_connection(topic, kind, typestore=store) for topic, kind in kinds.items()}
        for step in range(6):
            stamp = made("builtin_interfaces/msg/Time", 900, step * 10**8)
            header = made("std_msgs/msg/Header", *[step] * (version == 1), stamp, "map")
            turned = made("Quaternion", 0, 0, np.sin(0.25), np.cos(0.25))
            ranges = np.array([1, np.inf, 3, 4], np.float32)
            messages = {
                "/scan": made(kinds["/scan"], header, 0, 5, np.pi / 2, 0, 0, 0.1, 8, ranges, ranges),
                "/pose": made("PoseStamped", header, made("Pose", made("Point", step, 1, 0), turned)),
                "/cmd_vel": made("Twist", made("Vector3", step, 0, 0), made("Vector3", 0, 0, 0.2)),
            }
            for delay, (topic, message) in enumerate(messages.items()):
                if topic != "/cmd_vel" or step % 2 == 0:
                    bag.write(topics[topic], 10**18 + step * 10**8 + delay * 10**6, encode(message, kinds[topic]))
    log = read_one(path)
    assert (log.fps, log.table["cmd_vel.forward"].fill_nan(-1).to_list()) == (10, [-1, 0, 0, 2, 2, 4])
    assert log.table.select("heading", "scan.front", "scan.left", "scan.right").row(0) == pytest.approx((0.5, 1, 8, 4))


SAMPLES = {
    "dlc_csv/multi_deepof.csv": (2, 97, None),
    "dlc_csv/single_epm15.csv": (1, 962, None),
    "dlc_h5/multi_deepof.h5": (2, 100, None),
    "dlc_h5/single_openfield.h5": (1, 2330, None),
    "ethovision/v3_rtrack_track1.csv": (1, 1500, (220.9763, 140.4269)),
    "ethovision/xt_export.xlsx": (1, 8992, (-18.7118, 19.4994)),
    "idtracker/trajectories.txt": (6, 1500, (774.49, 395.24)),
    "idtrackerai/pickled_dict.npy": (8, 508, (878.927447, 323.1074606)),
    "idtrackerai/trajectories.csv": (8, 508, (853.333, 173.355)),
    "idtrackerai/trajectories.h5": (8, 508, (853.3333333, 173.3551913)),
    "lerobot/v2_g1": (1, 479, None),
    "mot/TUD-Campus_gt.txt": (8, 71, (459.5, 296.5)),
    "movebank/leroy.csv": (1, 1990, (-73.8987953, 42.7437001)),
    "ros/nav2_turtlebot.mcap": (1, 2639, (-2.801916634, 1.097790149)),
    "ros/walker_odom_cmd_vel.db3": (1, 766, (-1.999999971, -0.5000000064)),
    "sleap_analysis_csv/minimal_instance.analysis.csv": (1, 1, (205.9300539, 187.8896402)),
    "sleap_analysis_h5/three_mice_aeon.analysis.h5": (3, 601, (773.1893311, 1061.692017)),
    "sleap_slp/deepof_single.slp": (1, 101, None),
    "toxtrac/Tracking_0.txt": (1, 17811, (125.288, 299.639)),
    "toxtrac/Tracking_RealSpace_1.txt": (1, 17811, (619.288, 443.639)),
    "trackmate/v7_spots.csv": (10, 180, None),
    "trex/beetle.csv": (1, 19, (9.419, 3.909)),
    "trex/locusts*.npz": (2, 2845, (46.25693893, 13.76284504)),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_real_sample_converts_with_its_individuals_frames_and_first_position(shared, name):
    agents, frames, first = SAMPLES[name]
    table = convert(shared / "formats" / name)
    assert (table["id"].n_unique(), table["frame"].n_unique()) == (agents, frames)
    if first:
        axes = ["longitude", "latitude"] if "longitude" in table.columns else ["x", "y"]
        assert table.select(axes).drop_nans().row(0) == pytest.approx(first)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("mot/TUD-Campus_det.txt", "without identities"), ("dlc_csv/single_mouse.csv", "confident")],
)
def test_a_real_sample_without_tracks_is_refused_with_the_cause(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        convert(shared / "formats" / name)


@pytest.mark.parametrize(
    ("name", "count", "bout"),
    [
        ("boris/aggregated_1.tsv", 10, (None, 1.8, 8.125, "s")),
        ("boris/tabular_flat_2023.csv", 10, (None, 5.355, 9.626, "behavior1")),
        ("boris/tabular_with_header_block.tsv", 4, ("subject1", 3.3, 7.75, "s")),
        ("bento/Together_1.annot", 29, ("Ch1", 3.0, 5.2, "Attack")),
    ],
)
def test_a_real_file_of_labels_converts_to_bouts(shared, name, count, bout):
    bouts = convert(shared / "formats" / name).rows()
    assert len(bouts) == count
    assert bout in bouts
