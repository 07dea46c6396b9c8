"""Read files for a model that is already learned."""

from collections.abc import Iterator
from typing import Any

from ethomata.machine.machine import Machine
from ethomata.progress import say
from ethomata.recordings.reading import read_recordings
from ethomata.recordings.recording import Recording
from ethomata.study.loading import StudySource, load_study
from ethomata.study.schema import Study

# A place or a kind of object may be moved or changed, but the machine needs its senses.
_AMENDED = ("places", "objects", "agent")


def world_for(machine: Machine, study: StudySource) -> Study:
    """The model's own study, or another world for the same machine. What that leaves out stays as it was."""
    own = machine.study
    if study is None:
        return own
    given = load_study(study)
    if any(own.triggers.get(name) != source for name, source in given.triggers.items()):
        say("The study's triggers differ from the model's, which keeps its own. Learn again to change them.")
    if own.y_axis and given.y_axis and own.y_axis != given.y_axis:
        say(
            f"The model was learned with y pointing {own.y_axis}, and this study has it {given.y_axis}. "
            "If the recordings really differ so, left and right are swapped."
        )
    kept, changes = own.model_dump(exclude_unset=True), given.model_dump(exclude_unset=True)
    changes |= {key: _amended(kept.get(key), changes[key]) for key in _AMENDED if key in changes}
    return load_study(kept | changes | {"triggers": own.triggers})


def _amended(kept: Any, changes: Any) -> Any:
    if not (isinstance(kept, dict) and isinstance(changes, dict)):
        return changes
    return kept | {key: _amended(kept.get(key), value) for key, value in changes.items()}


def reading_options(machine: Machine) -> dict[str, Any]:
    layout = machine.layout
    if layout.spatial:
        return {"fps": machine.study.fps}
    return {"fps": machine.study.fps, "inputs": layout.sense_names, "outputs": layout.motor_names}


def recordings_for(
    machine: Machine, files: Any, world: Study, labels: Any = None, use_labels: bool = False
) -> Iterator[Recording]:
    return read_recordings(files, world, labels=labels, use_labels=use_labels, **reading_options(machine))
