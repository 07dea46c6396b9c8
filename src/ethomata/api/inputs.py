"""Read files for a model that is already learned."""

from collections.abc import Iterator
from typing import Any

from ethomata.machine.machine import Machine
from ethomata.recordings.reading import read_recordings
from ethomata.recordings.recording import Recording
from ethomata.study.loading import StudySource, load_study
from ethomata.study.schema import Study


def world_for(machine: Machine, study: StudySource) -> Study:
    """The model's own study, or another world for the same machine."""
    return machine.study if study is None else load_study(study)


def reading_options(machine: Machine) -> dict[str, Any]:
    layout = machine.layout
    if layout.spatial:
        return {"fps": machine.study.fps}
    return {"fps": machine.study.fps, "inputs": layout.sense_names, "outputs": layout.motor_names}


def recordings_for(
    machine: Machine, files: Any, world: Study, labels: Any = None, use_labels: bool = False
) -> Iterator[Recording]:
    return read_recordings(files, world, labels=labels, use_labels=use_labels, **reading_options(machine))
