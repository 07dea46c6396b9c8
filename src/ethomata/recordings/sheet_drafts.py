"""A first sheet of recordings, from the files' names and contents."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.matching import most_alike, video_of
from ethomata.recordings.names import words_of
from ethomata.recordings.opening import holds_labels, labels_of
from ethomata.recordings.outlines import Camera
from ethomata.recordings.sources import Source

_LABEL_SUFFIXES = (".csv", ".tsv", ".xlsx", ".annot")


def drafted_sheet(
    sources: Sequence[Source],
    rates: Sequence[float | None],
    cameras: Sequence[Camera | None],
    labels: Sequence[Path | None],
    folder: Path,
) -> pl.DataFrame:
    """A row for each file, with its path from `folder`. The sequences run alike, or `cameras` is empty."""
    names = [source.name for source in sources]
    files = [source.parts[0] for source in sources]
    if len(set(names)) < len(names):
        names = [f"{file.resolve().parent.name}_{name}" for file, name in zip(files, names, strict=True)]
    groups, rows = _groups(files, [source.name for source in sources]), []
    for at, source in enumerate(sources):
        camera = cameras[at] if cameras else None
        row = {
            "recording": names[at] if names[at] != source.name or len(source.parts) > 1 else None,
            "group": groups[at],
            "animal": None,
            "fps": rates[at],
            "scale": camera and round(camera.scale, 6),
            "origin_x": camera and float(f"{camera.origin.real:.6g}"),
            "origin_y": camera and float(f"{camera.origin.imag:.6g}"),
            "labels": (own := labels[at]) and _from(folder, own),
            "labels_offset": None,
        }
        rows += [{"file": _from(folder, part), **row} for part in source.parts]
    return pl.DataFrame(rows, infer_schema_length=None)


def labels_for(sources: Sequence[Source], given: Sequence[Path]) -> list[Path | None]:
    """Each source's file of labels: among those given, or else among those that lie beside it."""
    files = [source.parts[0].resolve() for source in sources]
    found: list[Path | None] = [None] * len(sources)
    tracks = {part.resolve() for source in sources for part in source.parts}
    beside = (
        []
        if given
        else [
            path
            for folder in sorted({file.parent for file in files})
            for path in sorted(folder.iterdir())
            if path.suffix.lower() in _LABEL_SUFFIXES and path not in tracks
        ]
    )
    for path in given or beside:
        near = [at for at, file in enumerate(files) if file.parent == path.resolve().parent]
        owners = _owners(path, sources, near, bool(given)) or (
            _owners(path, sources, range(len(sources)), True) if given else []
        )
        if given and not owners:
            raise InputError(f"{path}: these labels are not named like any recording. Name the file after its tracks.")
        for at in owners:
            if found[at] and given:
                raise InputError(f"{path}: {found[at]} labels the same recording. Give one file of labels for each.")
            found[at] = found[at] or path
    return found


def _owners(path: Path, sources: Sequence[Source], among: Sequence[int], given: bool) -> list[int]:
    names = [sources[at].name for at in among]
    if given and len(sources) == 1:
        return [0]
    if not names or (not given and most_alike([path.stem], names) is None):
        return []
    with suppress(*() if given else (InputError,)):
        found = labels_of(path, str(path)) if given or holds_labels(path) else []
        stem = [path.stem] * (len(found) == 1)
        owners = {most_alike([bouts.recording] if bouts.recording else [*stem, *bouts.hints], names) for bouts in found}
        return sorted(among[at] for at in owners if at is not None)
    return []


def _groups(files: Sequence[Path], names: Sequence[str]) -> Sequence[str | None]:
    """The folders, or a word of the names, if that parts the files into sets of two or more."""
    words = [[word for word in words_of(video_of(name)) if not word.isdigit()] for name in names]
    candidates = [[file.resolve().parent.name for file in files], *map(list, zip(*words, strict=False))]
    for groups in candidates:
        sizes = Counter(groups).values()
        if len(sizes) > 1 and min(sizes) > 1:
            return groups
    return [None] * len(files)


def _from(folder: Path, path: Path) -> str:
    if path.resolve().anchor != folder.resolve().anchor:
        return path.resolve().as_posix()
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
