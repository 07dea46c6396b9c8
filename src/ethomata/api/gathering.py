"""The first pass of `learn`: perceive every recording, and keep a bounded sample to learn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.api.sources import over_recordings
from ethomata.learning.thinning import Keyed, keyed, thinned
from ethomata.machine.training import fingerprint
from ethomata.recordings.reading import study_to_keep
from ethomata.recordings.recording import Recording, Tracks
from ethomata.recordings.sources import Source
from ethomata.simulation.starts import Start, start_of
from ethomata.spreading import Cluster
from ethomata.study.schema import Study
from ethomata.world.conforming import conformed, widened
from ethomata.world.episodes import UNLABELLED, Episodes, joined
from ethomata.world.observing import observe
from ethomata.world.triggers import Triggers

SAMPLE_FRAMES = 400_000
_MOST_STARTS = 16


@dataclass(frozen=True)
class Gathered:
    """`frames` and `labelled_frames` count all that were read; `whole` says that `episodes` has all."""

    study: Study
    episodes: Episodes
    starts: tuple[Start, ...]
    fingerprints: Mapping[str, str]
    frames: int
    labelled_frames: int
    whole: bool


class _Survey(NamedTuple):
    sample: Keyed
    source: str
    fps: float | None
    y_axis: str | None
    start: Start | None
    fingerprint: str
    frames: int
    labelled_frames: int


def gather(plan: list[Source], study: Study, seed: int, cluster: Cluster) -> Gathered:
    parts: list[Keyed] = []
    starts: dict[str, Start] = {}
    layout: Layout | None = None
    fingerprints, frames, labelled, fps, y_axis = {}, 0, 0, study.fps, None
    for one in over_recordings(plan, partial(_survey, study, seed, SAMPLE_FRAMES), "Reading", cluster):
        episodes = one.sample.episodes
        layout = widened(layout or episodes.layout, episodes.layout, one.source)
        fingerprints[episodes.recording_names[0]] = one.fingerprint
        frames, labelled = frames + one.frames, labelled + one.labelled_frames
        fps, y_axis = fps or one.fps, y_axis or one.y_axis
        if one.start and len(starts) < _MOST_STARTS:
            starts[one.start.name] = one.start
        parts.append(one.sample)
        if sum(len(part.keys) for part in parts) > 2 * SAMPLE_FRAMES:
            parts = thinned(parts, SAMPLE_FRAMES)
    assert layout is not None
    parts = sorted(thinned(parts, SAMPLE_FRAMES), key=lambda part: part.episodes.recording_names)
    episodes = joined([conformed(part.episodes, layout) for part in parts])
    return Gathered(
        study_to_keep(study).model_copy(update={"fps": fps, "y_axis": y_axis}),
        episodes,
        tuple(starts[name] for name in sorted(starts)),
        dict(sorted(fingerprints.items())),
        frames,
        labelled,
        whole=int(np.count_nonzero(episodes.rows >= 0)) == frames,
    )


def _survey(study: Study, seed: int, budget: int, recording: Recording) -> _Survey:
    episodes = observe(recording, study)
    # An unknown sense is refused at the first recording, not after the last.
    Triggers.of(study.triggers, episodes.layout.sense_names)
    tracks = recording if isinstance(recording, Tracks) else None
    seen = tracks is not None and tracks.table["x"].is_not_nan().any()
    return _Survey(
        thinned([keyed(episodes, budget, seed)], budget)[0],
        recording.source,
        recording.fps,
        tracks.y_axis if tracks else None,
        start_of(tracks, study, np.random.default_rng(seed)) if tracks and seen else None,
        fingerprint(episodes),
        len(recording.table),
        int(np.count_nonzero(episodes.labels != UNLABELLED)),
    )
