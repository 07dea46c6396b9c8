"""The way in: files, data frames and labels become checked recordings, a file at a time."""

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ethomata.errors import InputError
from ethomata.progress import say
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.drafts import Request
from ethomata.recordings.formats import lerobot, ros
from ethomata.recordings.matching import most_alike, owner_of
from ethomata.recordings.opening import grids_of, holds_labels, labels_of, refusing_damage, shared_name
from ethomata.recordings.recording import Recording
from ethomata.recordings.sheets import Entry, entries_of
from ethomata.recordings.sources import Roll, Source, heading_of
from ethomata.study.schema import Study

__all__ = [
    "Roll",
    "Source",
    "apart_from_labels",
    "files_of",
    "heading_of",
    "listed",
    "plan_reading",
    "read_plan",
    "read_recordings",
    "refuse_to_replace",
    "study_to_keep",
]


def read_recordings(
    sources: Any,
    study: Study,
    *,
    labels: Any = None,
    use_labels: bool = True,
    inputs: Iterable[str] = (),
    outputs: Iterable[str] = (),
    fps: float | None = None,
) -> Iterator[Recording]:
    """The recordings, a file at a time. Labels that match none are refused after the last."""
    return read_plan(
        plan_reading(sources, study, labels=labels, use_labels=use_labels, inputs=inputs, outputs=outputs, fps=fps)
    )


def read_plan(plan: list[Source], aloud: bool = True) -> Iterator[Recording]:
    roll = Roll(plan, aloud)
    for source in plan:
        for recording in source.read():
            roll.add(heading_of(recording))
            yield recording
    roll.close()


def plan_reading(
    sources: Any,
    study: Study,
    *,
    labels: Any = None,
    use_labels: bool = True,
    inputs: Iterable[str] = (),
    outputs: Iterable[str] = (),
    fps: float | None = None,
) -> list[Source]:
    """A source for each file. Labels are read now, tracks only by `Source.read`.

    `labels` replace those of the sheet and every action column. `fps` is the rate of a model to be applied.
    """
    label_files = listed(labels) if use_labels else []
    sheet = _sheet_of(study)
    study = _knowing(study, sheet)
    request = Request(study, column_names(inputs), column_names(outputs), use_labels and not label_files)
    plan: list[Source] = []
    joining: dict[tuple[Path, str, Entry], int] = {}
    for given, entry in _with_entries(listed(sources), sheet, study):
        shared = shared_name(given) if isinstance(given, Path) else None
        at = len(plan)
        if shared:
            at = joining.setdefault((given.parent, shared, replace(entry, file=None, labels=None, animal=None)), at)
        if at == len(plan):
            name = entry.recording or shared or _name_of(given, len(plan) + 1)
            plan.append(Source((), str(given) if isinstance(given, Path) else name, name, request, entry, fps=fps))
        plan[at] = replace(plan[at], parts=(*plan[at].parts, given))
        if request.actions and entry.labels:
            plan[at] = _with_own_labels(plan[at], entry.labels)
    for given in label_files:
        _share_out(given, plan)
    return plan


def listed(given: Any) -> list[Any]:
    """One thing or several as a list, with paths as Path and wildcards filled in, as not every shell does."""
    items = [] if given is None else list(given) if isinstance(given, list | tuple | Iterator) else [given]
    found: list[Any] = []
    for item in items:
        if not isinstance(item, str | os.PathLike):
            found.append(item)
        elif "*" in str(item) and not Path(item).exists():
            found += [Path(name) for name in sorted(glob.glob(str(item), recursive=True)) or [str(item)]]  # noqa: PTH207
        else:
            found.append(Path(item))
    return found


def apart_from_labels(files: Any) -> tuple[list[Any], list[Path]]:
    """The tracks and logs among these files, and the files of labels."""
    given = listed(files)
    labels = [item for item in given if isinstance(item, Path) and item.is_file() and holds_labels(item)]
    return [item for item in given if not isinstance(item, Path) or item not in labels], labels


def files_of(plan: list[Source]) -> list[Path]:
    """Every file that the plan reads."""
    sheet = plan[0].request.study.recordings
    files = [Path(sheet)] if sheet else []
    for one in plan:
        for part in (part for part in one.parts if isinstance(part, Path)):
            files += ros.files_of(part) if part.is_dir() else filter(None, [part, lerobot.info_above(part)])
        files += filter(None, [one.entry.labels, *(bouts.file for bouts in one.labels)])
    return list(dict.fromkeys(files))


def refuse_to_replace(output: str | os.PathLike[str] | None, inputs: Iterable[Any]) -> None:
    """`inputs` are what a command reads, of which only the paths matter."""
    if output is not None and Path(output).exists():
        paths = (Path(given) for given in inputs if isinstance(given, str | os.PathLike))
        if any(path.exists() and path.samefile(output) for path in paths):
            raise InputError(f"{output}: this command also reads that file. Give the output another name.")


def study_to_keep(study: Study) -> Study:
    """The study for a model: without its sheet, but knowing whether its lengths came from one."""
    return _knowing(study, _sheet_of(study)).without_files()


def _knowing(study: Study, sheet: list[Entry]) -> Study:
    calibrated = study.calibrated or any(entry.calibrates for entry in sheet)
    return study.model_copy(update={"calibrated": calibrated})


def _sheet_of(study: Study) -> list[Entry]:
    if study.recordings is None:
        return []
    with refusing_damage(study.recordings):
        path = Path(study.recordings)
        return entries_of(grids_of(path, str(path))[0], path.parent)


def column_names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, given.split(",")))) if isinstance(given, str) else tuple(given)


def _name_of(given: Any, number: int) -> str:
    if isinstance(given, Path):
        return given.resolve().name if given.is_dir() else given.stem
    return given.name if isinstance(given, Recording) else f"table{number}"


def _with_entries(sources: list[Any], sheet: list[Entry], study: Study) -> Iterator[tuple[Any, Entry]]:
    by_path = {entry.file.resolve(): entry for entry in sheet if entry.file}
    pairs = [
        (given, by_path.get(given.resolve(), Entry()) if isinstance(given, Path) else Entry()) for given in sources
    ]
    if not sources and not sheet:
        raise InputError("There are no files to read. Give some, or a study with a sheet of recordings.")
    for given, entry in pairs or [(entry.file, entry) for entry in sheet]:
        if isinstance(given, Path) and not given.exists():
            where = f"the path in {study.recordings}" if entry.file else "the path"
            raise InputError(f"{given}: there is no such file. Check {where}.")
        tables: list[Any] = lerobot.tables_of(given) if isinstance(given, Path) else []
        yield from ((table, entry) for table in tables or [given])


def _with_own_labels(source: Source, path: Path) -> Source:
    """A file that the sheet names for one recording may hold the labels of others too."""
    found = labels_of(path, str(path))
    names = [source.name, *(part.stem for part in source.parts)]
    if len(found) > 1:
        own = [bouts for bouts in found if bouts.recording in names]
        found = (
            own
            or [bouts for bouts in found if not bouts.recording and most_alike(bouts.hints, names[:1]) == 0]
            or [bouts for bouts in found if bouts.recording]
        )
        if not found:
            raise InputError(
                f'{path}: it holds several observations, and none is named like "{source.name}". '
                "Export one a file, or give the recording its observation's name in the sheet."
            )
    found = [replace(bouts, recording=None) if len(found) == 1 else bouts for bouts in found]
    if any(bouts.place == known.place for bouts in found for known in source.labels):
        return source
    return replace(
        source,
        labels=(*source.labels, *found),
        request=replace(source.request, actions=source.request.actions and len(found) > 1),
    )


def _share_out(given: Any, plan: list[Source]) -> None:
    """Labels that name their recording go to every source, as any may hold it. Others go by likeness."""
    place = str(given) if isinstance(given, Path) else "the labels"
    found: list[Bouts] = labels_of(given, place)
    names = [source.name for source in plan]
    for bouts in found:
        if len(found) == 1:
            bouts = replace(bouts, hints=(Path(place).stem, *bouts.hints))
        elif not bouts.recording and bouts.format != "table" and most_alike(bouts.hints, names) is None:
            if all(most_alike(other.hints, names) is None for other in found):
                raise InputError(
                    f"{place}: it holds several observations, and none is named like a recording. Export one "
                    "a file, or give each recording its observation's name in the study's sheet."
                )
            say(f'{place}: the observation "{bouts.hints[-1]}" matches no recording, and is left out.')
            continue
        owners = range(len(plan)) if bouts.recording else [owner_of(bouts, names)]
        if not bouts.recording and len(plan) > 1:
            say(f'{place}: taken as the labels of "{names[owners[0]]}", by name.')
        for at in owners:
            plan[at] = replace(plan[at], labels=(*plan[at].labels, bouts))
