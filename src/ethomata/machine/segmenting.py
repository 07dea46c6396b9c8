"""Say what each agent of a recording was doing at each frame."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.errors import InputError
from ethomata.machine.decoding import Decoded, decode
from ethomata.machine.machine import Machine
from ethomata.recordings.recording import Recording
from ethomata.study.schema import Study
from ethomata.world.episodes import Episodes
from ethomata.world.observing import observe


class Segmented(NamedTuple):
    episodes: Episodes
    evidence: Floats
    decoded: Decoded


def evidence_of(machine: Machine, episodes: Episodes) -> Floats:
    """Labels are never looked at."""
    if machine.detector is None:
        raise InputError("A hand-written machine has no detector, so it cannot segment. Learn a model first.")
    features = machine.features.of_tracks(episodes.senses, episodes.motors, episodes.lengths)
    return machine.detector.evidence(episodes, features)


def segment_episodes(machine: Machine, episodes: Episodes) -> Segmented:
    evidence = evidence_of(machine, episodes)
    return Segmented(episodes, evidence, decode(machine.switching, machine.action_names, episodes, evidence))


def segment_recording(machine: Machine, recording: Recording, study: Study) -> Segmented:
    return segment_episodes(machine, observe(recording, study, machine.layout))


def frames_table(machine: Machine, recording: Recording, segmented: Segmented) -> pl.DataFrame:
    """A row for each row of the recording: recording, frame, id, state, action and probability."""
    given, decoded = segmented.episodes.rows >= 0, segmented.decoded
    return recording.table.select(
        recording=pl.lit(recording.name),
        frame="frame",
        id=pl.col("id").cast(pl.String),
        state=pl.Series(machine.switching.state_names).gather(decoded.states[given]),
        action=pl.Series(machine.action_names).gather(decoded.actions[given]),
        probability=pl.Series(np.round(decoded.probability[given].astype(np.float64), 4)),
    )
