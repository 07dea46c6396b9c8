"""BENTO's .annot files: for each channel and behaviour, a list of starts and stops."""

import re
from pathlib import Path, PureWindowsPath

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.grids import Grid
from ethomata.recordings.limits import MAX_DESCRIPTION_BYTES
from ethomata.recordings.names import plain, tidied
from ethomata.study.text import decoded, start_of


def is_annot(grid: Grid) -> bool:
    return any("bentoannotationfile" in plain("".join(row)) for row in grid.top[:5])


def read(path: Path) -> list[Bouts]:
    content = start_of(path, MAX_DESCRIPTION_BYTES + 1)
    if len(content) > MAX_DESCRIPTION_BYTES:
        raise InputError(f"{path}: a BENTO file may hold at most 16 MiB. Split it.")
    header: dict[str, str] = {}
    rows, channel, behaviour = [], None, None
    for row, line in enumerate(map(str.strip, str(decoded(content, path)).splitlines()), 1):
        if line.endswith("-----"):
            channel, behaviour = line.rstrip("-"), None
        elif channel is None:
            key, _, value = line.partition(":")
            header[plain(key)] = value.strip()
        elif line.startswith(">"):
            behaviour = tidied(line[1:])
        elif line and not line.lower().startswith("start"):
            numbers = line.replace(",", ".").split()
            if (
                not behaviour
                or len(numbers) != 3
                or not all(re.fullmatch(r"\d+\.?\d*([eE]-?\d+)?", cell) for cell in numbers)
            ):
                raise InputError(f'{path}, row {row}: "{line[:40]}" is not a start, stop and duration. Correct it.')
            rows.append((row, channel, behaviour, *map(float, numbers)))
    if not rows:
        raise InputError(f"{path}: the file has no bouts. Save it again from BENTO.")
    table = pl.DataFrame(rows, ["row", "id", "action", "start", "end", "duration"], orient="row")
    fps = float(header.get("annotationframerate", "0").replace(",", ".")) or None
    in_frames = table.select(
        ((pl.col("end") - pl.col("start") + 1 == pl.col("duration")) & (pl.col("start") % 1 == 0)).all()
    ).item()
    # Other programs write frames whose duration leaves the last one out. As seconds, they would outlast the video.
    last_second = float(header.get("annotationstoptime", "inf").replace(",", "."))
    in_frames |= table.select((pl.col("end") % 1 == 0).all() & (pl.col("end") > last_second + 1).any()).item()
    if not in_frames and fps is None:
        raise InputError(f"{path}: its header has no frame rate. Add a line like Annotation framerate: 30.")
    # Frames count from 1 at the start of the annotation, and seconds are those frames over the rate.
    shift = float(header["annotationstartframe"]) - 2 if "annotationstartframe" in header else -float(in_frames)
    ends = pl.col("start", "end")
    ends = (ends + shift).cast(pl.Int64) if in_frames else ends + shift / (fps or 1)
    movie = PureWindowsPath(header.get("moviefiles", "")).stem
    table = table.select(pl.col("row").cast(pl.UInt32), "id", "action", ends)
    return [
        Bouts(
            place=str(path),
            table=table,
            unit="frames" if in_frames else "seconds",
            format="BENTO",
            fps=fps,
            hints=(movie,) if movie else (),
        )
    ]
