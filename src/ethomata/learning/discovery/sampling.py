"""Draw the bounded sample on which the search runs."""

from dataclasses import dataclass

import numpy as np

from ethomata.actions.features import LAGS, Features, fit_features, frame_in_track
from ethomata.actions.resolution import DISCRETE, floors_of, scale_floors
from ethomata.arrays import Floats, Ints
from ethomata.learning.discovery.cutting import Sample
from ethomata.learning.discovery.seeding import varied_stretches, window_clusters
from ethomata.machine.paces import individuals
from ethomata.machine.view import View
from ethomata.world.episodes import UNLABELLED, Episodes, rows_of_stretches

# Differences below this share of a motor's spread tell no actions apart.
_FLOOR_SHARE = 0.02
# A smoothed step shares most of its noise with its neighbours.
_SMOOTHED_WEIGHT = 1 / 3


@dataclass(frozen=True)
class Drawn:
    """The sample with the `kinds` of its rows, and the view and features in which it is given."""

    sample: Sample
    kinds: Ints
    view: View
    features: Features


def draw_sample(episodes: Episodes, senses: Floats, view: View, kinds: int, most_rows: int) -> Drawn:
    """`senses` are the features of the senses. Labelled rows count as kinds of their own."""
    layout, motors, labels = episodes.layout, view.motors(episodes), episodes.labels
    width = len(layout.motors)
    floors = scale_floors(motors, False, _FLOOR_SHARE)
    if not view.smoothed:
        floors[:width] = floors_of(layout, motors[:, :width], _FLOOR_SHARE)
    clusters = window_clusters(motors, senses, floors, episodes.lengths, kinds)
    starts, lengths = episodes.starts, episodes.lengths
    if len(episodes) > most_rows:
        marked = np.where(labels == UNLABELLED, clusters, kinds + labels)
        starts, lengths = varied_stretches(marked, lengths, most_rows, np.where(labels == UNLABELLED, 1.0, 4.0))
    rows = rows_of_stretches(starts, lengths)
    recalled = view.recalled(motors, layout, episodes.lengths)
    features = fit_features(layout, episodes.senses[rows], recalled[rows], lengths)
    # Smoothed motors foretell themselves in every action alike, and an earlier setting would foretell a switch.
    forgotten = [
        name for name, floor in zip(layout.motor_names, floors, strict=False) if view.smoothed or floor == DISCRETE
    ]
    pairs = zip(features.sources, features.lags, strict=True)
    features = features.only(np.flatnonzero([not (lag and source in forgotten) for source, lag in pairs]))
    # A stretch keeps the motors that came before it, or its start would look like a switch.
    lead = np.minimum(starts - episodes.starts[episodes.tracks[starts]], LAGS)
    led = rows_of_stretches(starts - lead, lengths + lead)
    encoded = features.of_tracks(episodes.senses[led], recalled[led], lengths + lead)
    sample = Sample(
        features=encoded[frame_in_track(lengths + lead) >= np.repeat(lead, lengths + lead)],
        motors=motors[rows],
        owners=individuals(episodes)[episodes.tracks[rows]],
        labels=labels[rows],
        lengths=lengths,
        floors=floors,
        remembered=np.array(features.lags, np.int64) > 0,
        spatial=layout.spatial,
        anchors=len(episodes.label_names),
        weight=_SMOOTHED_WEIGHT if view.smoothed else 1 / view.period,
        blur=view.blur,
    )
    return Drawn(sample, clusters[rows], view, features)
