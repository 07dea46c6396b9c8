"""Small files in the shapes that trackers write, from known tracks."""

import json
import pickle

import h5py
import numpy as np
import polars as pl

from ethomata.recordings.reading import read_recordings
from ethomata.study.loading import load_study

BODY = {"nose": 30, "left_ear": 20 + 8j, "right_ear": 20 - 8j, "centre": 0, "tail_base": -22}


def read(sources, study=None, **options):
    return list(read_recordings(sources, load_study(study), **options))


def read_one(sources, study=None, **options):
    (recording,) = read(sources, study, **options)
    return recording


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def places_of(recording):
    return recording.table["x"].to_numpy() + 1j * recording.table["y"].to_numpy()


def walk(count=200, seed=0):
    """Positions as complex numbers, and headings."""
    headings = np.random.default_rng(seed).normal(0, 0.15, count).cumsum()
    return 500 + 400j + 300 * seed + 2 * np.exp(1j * headings).cumsum(), np.angle(np.exp(1j * headings))


def tidy(count=200, agents=2):
    tables = []
    for agent in range(agents):
        places, _ = walk(count, agent)
        tables.append(pl.DataFrame({"frame": range(count), "id": f"a{agent}", "x": places.real, "y": places.imag}))
    return pl.concat(tables)


def pose(count=200, seed=0, body=BODY):
    places, headings = walk(count, seed)
    return {name: places + offset * np.exp(1j * headings) for name, offset in body.items()}


def _columns(animals, scores):
    names, columns = [], []
    for animal, points in animals.items():
        for point, places in points.items():
            score = (scores or {}).get(point, np.ones(len(places)))
            names += [("net", *[animal] * bool(animal), point, axis) for axis in ("x", "y", "likelihood")]
            columns += [places.real, places.imag, score]
    return names, np.column_stack(columns)


def deeplabcut_csv(path, animals, scores=None):
    """`animals` holds a pose for each name; the name None stands for a project of one animal."""
    names, values = _columns(animals, scores)
    levels = ["scorer", *["individuals"] * (None not in animals), "bodyparts", "coords"]
    lines = [",".join([level, *row]) for level, row in zip(levels, zip(*names, strict=True), strict=True)]
    lines += [",".join(map(str, [frame, *row])) for frame, row in enumerate(values.tolist())]
    return written(path, "\n".join(lines) + "\n")


def deeplabcut_h5(path, animals, scores=None):
    names, values = _columns(animals, scores)
    rows = np.zeros(len(values), [("index", "i8"), ("values_block_0", "f8", values.shape[1:])])
    rows["index"], rows["values_block_0"] = np.arange(len(values)), values
    with h5py.File(path, "w") as file:
        store = file.create_group("df_with_missing")
        store.attrs["pandas_type"] = np.bytes_("frame_table")
        store.create_dataset("table", data=rows).attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(names, 0))
    return path


def sleap_analysis(path, animals):
    places = np.array([list(points.values()) for points in animals.values()])
    with h5py.File(path, "w") as file:
        file.create_dataset("tracks", data=np.stack([places.real, places.imag], axis=1), compression="gzip")
        file["track_names"] = np.array(list(animals), "S")
        file["node_names"] = np.array(list(next(iter(animals.values()))), "S")
    return path


def sleap_project(path, animals, corrections=(), tracked=True, version=1.2):
    """`corrections` are poses placed by hand: (frame, track, places)."""
    names = list(next(iter(animals.values())))
    places = np.array([list(points.values()) for points in animals.values()])
    count, size = places.shape[2], len(names)
    predicted = [(frame, track, places[track, :, frame]) for frame in range(count) for track in range(len(places))]
    fields = ["instance_type", "frame_id", "skeleton", "track", "point_id_start"]
    instances = [
        (kind, frame + 7, 0, track if tracked else -1, at * size)
        for kind, poses in enumerate([corrections, predicted])
        for at, (frame, track, _) in enumerate(poses)
    ]
    point = [("x", "f8"), ("y", "f8"), ("visible", "?")]
    skeleton = {"nodes": [{"id": size - 1 - at} for at in range(size)]}
    described = {"nodes": [{"name": name} for name in reversed(names)], "skeletons": [skeleton]}
    with h5py.File(path, "w") as file:
        file.create_group("metadata").attrs.update(format_id=version, json=np.bytes_(json.dumps(described)))
        frames = [(frame + 7, 0, frame) for frame in range(count)]
        file["frames"] = np.array(frames, [(name, "u8") for name in ("frame_id", "video", "frame_idx")])
        file["instances"] = np.array(instances, [(name, "i8") for name in fields])
        file["points"] = np.array([(z.real, z.imag, True) for *_, pose in corrections for z in pose], point)
        scored = [(z.real, z.imag, True, 0.5) for *_, pose in predicted for z in pose]
        file["pred_points"] = np.array(scored, [*point, ("score", "f8")])
        file["tracks_json"] = np.array([json.dumps([0, name]) for name in animals], "S")
    return path


def boris(path, bouts, observation="obs", fps=25):
    """The aggregated export, from (subject, behaviour, start, stop)."""
    lines = ["Observation id\tFPS\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)"]
    lines += [f"{observation}\t{fps}\t{who}\t{what}\tSTATE\t{start}\t{stop}" for who, what, start, stop in bouts]
    return written(path, "\n".join(lines) + "\n")
