"""Which recording each video shows, and where its pixels lie."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ethomata.errors import InputError, listing
from ethomata.recordings.matching import most_alike
from ethomata.recordings.recording import Recording
from ethomata.recordings.sheets import Entry
from ethomata.study.text import start_of


class Video(NamedTuple):
    """A pixel lies at (pixel - origin) * scale in the tracks."""

    path: Path
    origin: tuple[float, float]
    scale: float


def matched_videos(
    paths: Sequence[Path], recordings: Sequence[Recording], entries: Mapping[str, Entry]
) -> dict[str, Video]:
    names = [recording.name for recording in recordings]
    videos: dict[str, Video] = {}
    for path in paths:
        start_of(path, 1)
        at = 0 if len(names) == 1 else most_alike([path.stem], names)
        if at is None:
            raise InputError(f"{path}: it is not clear which recording it shows ({listing(names)}). Name it after one.")
        name, entry = names[at], entries[names[at]]
        if name in videos:
            raise InputError(f'{path}: "{name}" already has the video {videos[name].path}. Give one.')
        if recordings[at].fps is None:
            raise InputError(f"{path}: the tracks have no frame rate to play it by. Give fps in the study.")
        videos[name] = Video(path, (entry.origin_x or 0.0, entry.origin_y or 0.0), entry.scale or 1.0)
    return videos
