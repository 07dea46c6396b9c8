"""`segment`: the state and action of every agent at every frame."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from ethomata.api.inputs import reading_options, world_for
from ethomata.api.sources import over_recordings
from ethomata.machine.machine import Machine
from ethomata.machine.segmenting import frames_table, segment_recording
from ethomata.recordings.reading import plan_reading
from ethomata.recordings.recording import Recording
from ethomata.spreading import Cluster
from ethomata.study.loading import StudySource
from ethomata.study.schema import Study


def segmented_tables(
    machine: Machine, files: Any, study: StudySource = None, client: Cluster = None
) -> Iterator[pl.DataFrame]:
    """A table for each recording, made when it is asked for."""
    world = world_for(machine, study)
    plan = plan_reading(files, world, use_labels=False, **reading_options(machine))
    return over_recordings(plan, partial(_segmented, machine, world), "Segmenting", client)


def _segmented(machine: Machine, world: Study, recording: Recording) -> pl.DataFrame:
    return frames_table(machine, recording, segment_recording(machine, recording, world))
