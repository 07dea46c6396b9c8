"""Whether real files are read, how fast, and whether the positions agree with the field's own loaders.

    python -m benchmarks.reading samples
    python -m benchmarks.reading tidy
    python -m benchmarks.reading poses PYTHON

PYTHON is an interpreter that has movement and sleap-io. It writes the pose files, so that they are in their
makers' layouts, and loads them, in turns with this process.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).parents[2] / "shared" / "formats"
FRAMES = 30_000
PARTS = ["nose", "left_ear", "right_ear", "neck", "centre", "left_hip", "right_hip", "tail_base", "tail_tip"]


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def read(path, study=None):
    from ethomata.progress import quiet
    from ethomata.recordings.reading import read_recordings
    from ethomata.study.loading import load_study

    with quiet():
        return list(read_recordings(path, load_study(study)))


def samples(_):
    """Each converts or is refused, and those of 500 frames or more are learned and segmented with no study."""
    import polars as pl

    import ethomata

    listed = pl.read_csv(SAMPLES / "SOURCES.tsv", separator="\t", quote_char=None, infer_schema=False)
    for name, individuals, frames in listed.select("file", "individuals", "frames").rows():
        with ethomata.quiet():
            try:
                table = ethomata.convert(path := SAMPLES / name)
            except ethomata.InputError as error:
                print(name, "is refused" + str(error).removeprefix(str(path)))
                continue
            if "frame" not in table.columns:
                print(f"{name}: {len(table)} bouts (listed: {frames})")
                continue
            count = table["frame"].n_unique()
            found = f"{name}: {table['id'].n_unique()} agents, {count} frames (listed: {individuals}; {frames})"
            if count >= 500:
                actions = ethomata.learn(path).segment(path)["action"]
                found += f"; an action for {actions.count()} of {len(table)} rows"
        print(found, flush=True)


def tidy(folder):
    import polars as pl

    rng, agents, frames = np.random.default_rng(0), 20, 500_000
    x, y = (500 + rng.normal(size=(2, frames, agents)).cumsum(axis=1)).round(3).reshape(2, -1)
    ids = pl.Series([f"a{number}" for number in range(agents)]).gather(np.tile(np.arange(agents), frames))
    path = folder / "tracks.csv"
    pl.DataFrame({"frame": np.repeat(np.arange(frames), agents), "id": ids, "x": x, "y": y}).write_csv(path)
    pairs = [(seconds(pl.read_csv, path), seconds(read, path)) for _ in range(5)]
    theirs, ours = np.min(pairs, axis=0)
    print(f"10,000,000 rows: polars {theirs:.2f} s, ethomata {ours:.2f} s, {ours / theirs:.2f} times as long")


def write_poses(folder):
    import sleap_io
    from movement.io import load_poses, save_poses

    rng = np.random.default_rng(0)
    turns = np.exp(1j * rng.normal(0, 0.1, (FRAMES, 1, 2)).cumsum(axis=0))
    body = np.array([30, 20 + 8j, 20 - 8j, 12, 0, -12 + 9j, -12 - 9j, -22, -60])[:, None]
    places = 2 * turns.cumsum(axis=0) + body * turns + rng.normal(size=(FRAMES, len(PARTS), 2))
    scores = rng.beta(8, 1, places.shape)
    dataset = load_poses.from_numpy(np.stack([places.real, places.imag], 1), scores, ["a", "b"], PARTS)
    for name in "dlc.csv", "dlc.h5":
        save_poses.to_dlc_file(dataset, folder / name, split_individuals=False)
    points = np.stack([places.real, places.imag, scores], -1).transpose(0, 2, 1, 3)
    video = sleap_io.Video("video.mp4", backend_metadata={"shape": (FRAMES, 8, 8, 1)}, open_backend=False)
    skeleton, tracks = sleap_io.Skeleton(PARTS), [sleap_io.Track("a"), sleap_io.Track("b")]

    def instance(pose, track):
        return sleap_io.PredictedInstance.from_numpy(pose[:, :2], skeleton, pose[:, 2], 1.0, track)

    frames = [
        sleap_io.LabeledFrame(video, frame, list(map(instance, poses, tracks))) for frame, poses in enumerate(points)
    ]
    labels = sleap_io.Labels(frames, [video], [skeleton], tracks)
    sleap_io.save_slp(labels, str(folder / "sleap.slp"), verbose=False)
    sleap_io.save_analysis_h5(labels, str(folder / "sleap.analysis.h5"))


def load_with_movement(path):
    from movement.io import load_poses

    return (load_poses.from_sleap_file if "sleap" in str(path) else load_poses.from_dlc_file)(path)


def pose_files(folder):
    real = [path for kind in ("dlc_*", "sleap_*h5", "sleap_slp") for path in SAMPLES.glob(f"{kind}/*")]
    # movement does not read this one's layout.
    real = [path for path in real if path.name != "multi_deepof.h5"]
    return [*sorted(folder.glob("dlc.*")), *sorted(folder.glob("sleap.*")), *sorted(real)]


def peer(folder):
    """Run by the other interpreter. For each path that it is sent, it times a load and saves the tracks."""
    import sleap_io

    if not (folder / "sleap.slp").exists():
        write_poses(folder)
    print("ready", flush=True)
    for line in sys.stdin:
        path, start = Path(line.strip()), time.perf_counter()
        position = load_with_movement(path)["position"]
        seconds = time.perf_counter() - start
        places = {"movement": position.values.T}
        if path.suffix == ".slp" and path.parent != folder:
            places["sleap_io"] = sleap_io.load_slp(str(path)).numpy().transpose(1, 2, 3, 0)
        points, ids = (position[axis].values.astype(str) for axis in position.dims[2:])
        np.savez(folder / "loaded.npz", points=points, ids=ids, **places)
        print(seconds, flush=True)


def worst_difference(path, saved):
    """Over every point of every animal, each taken in turn as the centre, with cleaning off."""
    worst = 0.0
    for at, point in enumerate(saved["points"].tolist()):
        study = {"agent": {"centre": point}, "cleaning": {"confidence": 0, "jumps": False, "swaps": False}}
        table = read(path, study)[0].table
        for (agent,), rows in table.partition_by("id", as_dict=True).items():
            animal = saved["ids"].tolist().index(agent) if len(saved["ids"]) > 1 else 0
            for loader in {"movement", "sleap_io"} & set(saved):
                theirs = saved[loader][animal, at][:, rows["frame"].to_numpy()].T.astype(float)
                theirs[(theirs == 0).all(axis=1)] = np.nan
                ours = rows.select("x", "y").to_numpy()
                assert (np.isnan(ours) == np.isnan(theirs)).all(), (path, point)
                worst = max(worst, np.nan_to_num(np.abs(ours - theirs)).max())
    return worst


def poses(folder, python):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, __file__, "peer", str(folder)], **pipes) as other:

        def theirs(path):
            print(path, file=other.stdin, flush=True)
            return float(other.stdout.readline())

        other.stdout.readline()
        print(f"{'file':30} {'movement':>9} {'ethomata':>9} {'faster':>7}  largest difference")
        for path in pose_files(folder):
            study = {"cleaning": {"confidence": 0}} if path.name == "single_mouse.csv" else None
            rounds = range(2 if path.name == "sleap.slp" else 9)
            slow, fast = np.min([(theirs(path), seconds(read, path, study)) for _ in rounds], axis=0)
            with np.load(folder / "loaded.npz") as saved:
                worst = worst_difference(path, dict(saved))
            print(f"{path.name:30} {slow:8.3f}s {fast:8.3f}s {slow / fast:6.1f}x  {worst:.0e} px")
    path = str(folder / "sleap.analysis.h5")
    load = "import sys, movement.io.load_poses as poses; poses.from_sleap_file(sys.argv[1])"
    check = "import sys, ethomata.cli.main as cli; cli.main(['check', sys.argv[1]])"
    commands = [python, "-c", load, path], [sys.executable, "-c", check, path]
    slow, fast = np.min([[seconds(subprocess.check_output, words) for words in commands] for _ in range(2)], 0)
    print(f"{'the analysis file, new process':30} {slow:8.3f}s {fast:8.3f}s {slow / fast:6.1f}x")


if __name__ == "__main__":
    if sys.argv[1] == "peer":
        peer(Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            {"samples": samples, "tidy": tidy, "poses": poses}[sys.argv[1]](Path(scratch), *sys.argv[2:])
