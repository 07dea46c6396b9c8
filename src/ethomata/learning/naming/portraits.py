"""Names, descriptions and examples of actions, from the frames that `path` gives to each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ethomata.arrays import Ints
from ethomata.learning.naming.commands import sketch_commands
from ethomata.learning.naming.movement import sketch_movement
from ethomata.learning.naming.sketch import Sketch, rounded, some_bouts
from ethomata.machine.action import Action, Bout
from ethomata.study.schema import Study
from ethomata.world.episodes import Episodes

_EXAMPLES = 3


def name_actions(
    episodes: Episodes, study: Study, path: Ints, count: int, given: Sequence[str] = ()
) -> tuple[str, ...]:
    """A different name for each action. The first keep the `given` ones."""
    sketches = _sketches(episodes, study, path, count)[len(given) :]
    names = [", ".join(sketch.words) for sketch in sketches]
    for depth in range(2):
        for shared in [name for name, uses in Counter([*given, *names]).items() if uses > 1]:
            details = {
                index: sketches[index].details[depth : depth + 1] for index, name in enumerate(names) if name == shared
            }
            if shared in given or len({tuple(detail) for detail in details.values()}) > 1:
                for index, detail in details.items():
                    names[index] = ", ".join([shared, *detail])
    distinct = list(given)
    for name in names:
        numbered = (f"{name} {number}" if number > 1 else name for number in range(1, count + 2))
        distinct.append(next(one for one in numbered if one not in distinct))
    return tuple(distinct)


def portrayed(actions: Sequence[Action], episodes: Episodes, study: Study, path: Ints) -> tuple[Action, ...]:
    """The actions with their descriptions and examples."""
    lines, bouts = _descriptions(episodes, study, path, len(actions)), _examples(episodes, path, len(actions))
    return tuple(
        replace(action, description=line, examples=own) for action, line, own in zip(actions, lines, bouts, strict=True)
    )


def _descriptions(episodes: Episodes, study: Study, path: Ints, count: int) -> list[str]:
    starts, lengths = episodes.runs(path)
    lines = []
    for action, sketch in enumerate(_sketches(episodes, study, path, count)):
        own = lengths[path[starts] == action]
        if own.size:
            usual = f"{rounded(np.median(own) / study.fps)} s" if study.fps else f"{np.median(own):.0f} frames"
            doing = sketch.description if episodes.layout.motors else "Has no outputs"
            lines.append(f"{doing}. A bout usually lasts {usual}.")
        else:
            lines.append("No frame was assigned to it.")
    return lines


def _examples(episodes: Episodes, path: Ints, count: int) -> list[tuple[Bout, ...]]:
    """For each action a few bouts of ample but not extreme length, from different tracks where there are several."""
    starts, lengths = episodes.runs(path)
    examples = []
    for action in range(count):
        own = np.flatnonzero(path[starts] == action)
        if own.size:
            own = own[np.argsort(np.abs(lengths[own] - np.quantile(lengths[own], 0.6)), kind="stable")]
        own = own[: max(len(own) // 2, _EXAMPLES)]
        firsts = np.sort(np.unique(episodes.tracks[starts[own]], return_index=True)[1])
        chosen = list(dict.fromkeys([*own[firsts], *own[:_EXAMPLES]]))[:_EXAMPLES]
        examples.append(tuple(_bout(episodes, starts[bout], lengths[bout]) for bout in sorted(chosen)))
    return examples


def _bout(episodes: Episodes, start: int, length: int) -> Bout:
    track, first = episodes.tracks[start], int(episodes.frames[start])
    recording = episodes.recording_names[episodes.recordings[track]]
    return Bout(recording, episodes.ids[track], first, first + int(length) - 1)


def _sketches(episodes: Episodes, study: Study, path: Ints, count: int) -> list[Sketch]:
    bouts = some_bouts(episodes, path, count)
    return sketch_movement(episodes, study, bouts) if episodes.layout.spatial else sketch_commands(episodes, bouts)
