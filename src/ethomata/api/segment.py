"""`segment`: the state and action of every agent at every frame."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ethomata.api.inputs import recordings_for, world_for
from ethomata.machine.machine import Machine
from ethomata.machine.segmenting import frames_table, segment_recording
from ethomata.progress import steps
from ethomata.study.loading import StudySource
from ethomata.threads import own_threads_only


def segmented_tables(machine: Machine, files: Any, study: StudySource = None) -> Iterator[pl.DataFrame]:
    """A table for each recording, made when it is asked for."""
    world = world_for(machine, study)
    for recording in steps(recordings_for(machine, files, world), "Segmenting"):
        with own_threads_only():
            table = frames_table(machine, recording, segment_recording(machine, recording, world))
        yield table
