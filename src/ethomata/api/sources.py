"""Work through the recordings of many files, a few at a time, here or on a cluster."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from ethomata.progress import steps
from ethomata.recordings.recording import Recording
from ethomata.recordings.sources import Heading, Roll, Source, heading_of
from ethomata.spreading import Cluster, spread

Result = TypeVar("Result")

# Two files of this size may be in memory at once.
_SMALL_BYTES = 32 * 2**20


def over_recordings(
    plan: list[Source], work: Callable[[Recording], Result], doing: str, cluster: Cluster, aloud: bool = True
) -> Iterator[Result]:
    """`work` of each recording. Each file is read where its work is done, and only the result travels."""
    roll = Roll(plan, aloud)
    sources = plan if cluster is None else map(_from_anywhere, plan)
    overlap = len(plan) > 1 and all(map(_is_small, plan))
    for results in steps(spread(partial(_work_on, work), sources, cluster, overlap), doing, len(plan)):
        for heading, result in results:
            roll.add(heading)
            yield result
    roll.close()


def _is_small(source: Source) -> bool:
    files = [part for part in source.parts if isinstance(part, Path) and part.is_file()]
    return len(files) == len(source.parts) and sum(file.stat().st_size for file in files) <= _SMALL_BYTES


def _from_anywhere(source: Source) -> Source:
    """Workers have working folders of their own."""
    return replace(source, parts=tuple(one.absolute() if isinstance(one, Path) else one for one in source.parts))


def _work_on(work: Callable[[Recording], Result], source: Source) -> list[tuple[Heading, Result]]:
    return [(heading_of(recording), work(recording)) for recording in source.read()]
